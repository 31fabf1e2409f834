//! A [`HoldOut`] says which families of rows take no part in choosing a threshold.

use super::ranking::Example;
use crate::analysis::field::Field;
use crate::analysis::line::fingerprint;
use crate::analysis::{Refusal, float, refusal};

pub(crate) struct HoldOut {
    pub field: String,
    /// The families to hold out. With none, they are drawn until they have `share` of the labelled rows.
    pub named: Vec<String>,
    pub share: f64,
    pub seed: u64,
}

impl HoldOut {
    /// Says for each value of `field` whether it is held out. Rows with no family never are.
    pub(super) fn choose(&self, field: &Field, examples: &[Example]) -> Result<Vec<bool>, Refusal> {
        let mut sizes = vec![0; field.values.len()];
        for example in examples {
            sizes[field.code(example.index as usize)] += 1;
        }
        let labelled = (1..sizes.len()).filter(|&code| sizes[code] > 0);
        let mut families: Vec<_> = labelled.map(|code| (fingerprint(&field.values[code]), code)).collect();
        let mut held = vec![false; sizes.len()];
        let name = &self.field;
        for family in &self.named {
            let print = fingerprint(family);
            let found = families.iter().find(|(other, _)| *other == print);
            held[found.ok_or_else(|| refusal!("no labelled row has `{family}` as its `{name}`"))?.1] = true;
        }
        if self.named.is_empty() {
            // The draw depends on names alone, so that it is the same in any order of rows.
            let lot = |print: u64| *blake3::hash([print, self.seed].map(u64::to_le_bytes).as_flattened()).as_bytes();
            families.sort_by_cached_key(|&(print, _)| lot(print));
            let mut wanted = self.share * float(examples.len());
            for (drawn, &(_, code)) in families.iter().skip(1).enumerate() {
                held[code] = drawn == 0 || wanted >= float(sizes[code]) / 2.0;
                wanted -= if held[code] { float(sizes[code]) } else { 0.0 };
            }
        }
        if !held.contains(&true) || sizes.iter().zip(&held).all(|(&size, &held)| held || size == 0) {
            return Err(refusal!("a hold-out needs labelled families on both sides, and `{name}` has too few"));
        }
        Ok(held)
    }
}
