//! [`Labels`] reads a field as verdicts, however they were typed, and even once redacted.

use std::sync::LazyLock;

use rustc_hash::FxHashMap;

use super::field::Field;
use super::line::fingerprint;
use super::table::Table;
use super::{Refusal, refusal};

const SPELLINGS: [(Option<bool>, &[&str]); 3] = [
    (Some(true), &["true", "t", "1", "1.0", "yes", "y", "pass", "passed"]),
    (Some(false), &["false", "f", "0", "0.0", "no", "n", "fail", "failed"]),
    (None, &["", "null", "nan", "n/a"]),
];

/// Redaction leaves only a hash, so every spelling is hashed in every letter case.
static BY_FINGERPRINT: LazyLock<FxHashMap<u64, Option<bool>>> = LazyLock::new(|| {
    let in_every_case = |word: &'static str| {
        (0..1 << word.len()).map(move |capitals: u32| {
            let letter =
                |(place, c): (usize, char)| if capitals >> place & 1 == 1 { c.to_ascii_uppercase() } else { c };
            fingerprint(&word.chars().enumerate().map(letter).collect::<String>())
        })
    };
    let verdicts = SPELLINGS.iter().flat_map(|(verdict, words)| words.iter().map(move |word| (*word, *verdict)));
    verdicts.flat_map(|(word, verdict)| in_every_case(word).map(move |print| (print, verdict))).collect()
});

pub(super) struct Labels<'a> {
    field: &'a Field,
    /// The verdict for each of the field's values.
    verdicts: Vec<Option<bool>>,
}

impl<'a> Labels<'a> {
    pub(super) fn read(table: &'a Table, name: &str) -> Result<Self, Refusal> {
        let field = table.field(name)?;
        let verdict = |(code, text): (usize, &str)| {
            BY_FINGERPRINT.get(&fingerprint(text.trim())).copied().ok_or_else(|| {
                let case = table.case((0..table.len()).find(|&index| field.code(index) == code).unwrap_or(0));
                let text: String = text.chars().take(80).collect();
                refusal!(
                    "the `{name}` of {case} is `{text}`, which is not a label\n\
                     hint: a label is true or false, 1 or 0, yes or no, or pass or fail; leave it blank to skip the row"
                )
            })
        };
        let verdicts = field.values.iter().map(|text| &**text).enumerate().map(verdict).collect::<Result<_, _>>()?;
        Ok(Self { field, verdicts })
    }

    /// Whether the row should pass, if it has a label.
    pub(super) fn get(&self, index: usize) -> Option<bool> {
        self.verdicts[self.field.code(index)]
    }
}
