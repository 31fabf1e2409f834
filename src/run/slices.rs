//! [`Slices`] are the rows of a run, counted apart by their value of one kept field.

use std::cmp::Ordering;
use std::collections::HashMap;

use super::Counts;
use crate::graders::RowResult;
use crate::wording::filled;

pub(crate) const MAX_SLICES: usize = 10_000;

pub(crate) struct Slices {
    pub field: String,
    /// `None` is for rows that lack the field, or leave it blank.
    pub counts: HashMap<Option<String>, Counts>,
}

impl Slices {
    pub(crate) fn by(field: &str) -> Self {
        Self { field: field.to_owned(), counts: HashMap::new() }
    }

    pub(crate) fn add(&mut self, result: &RowResult) -> Result<(), String> {
        let value = result.fields.get(&self.field).and_then(filled).map(String::from);
        self.counts.entry(value).or_default().add(result.status, result.score);
        if self.counts.len() > MAX_SLICES {
            let field = &self.field;
            return Err(format!("`{field}` has over {MAX_SLICES} values\nhint: --resume with --keep in place of --by"));
        }
        Ok(())
    }

    pub(crate) fn in_order(&self) -> Vec<(Option<&str>, &Counts)> {
        let mut slices: Vec<_> = self.counts.iter().map(|(value, counts)| (value.as_deref(), counts)).collect();
        slices.sort_by(|a, b| slice_order(a.0, b.0));
        slices
    }
}

/// Numbers in order, then texts, then no value.
pub(crate) fn slice_order(a: Option<&str>, b: Option<&str>) -> Ordering {
    let number = |value: Option<&str>| value.and_then(|text| text.parse().ok()).unwrap_or(f64::INFINITY);
    a.is_none().cmp(&b.is_none()).then(number(a).total_cmp(&number(b))).then(a.cmp(&b))
}
