//! Splits text into words, and numbers them.
//!
//! A tokeniser writes words parted by spaces. [`Numbered`] then gives equal words equal numbers,
//! which is all that the n-gram metrics need.

mod nist;
mod punkt;
mod treebank;

use rustc_hash::FxHashMap;

pub use punkt::Punkt;

use super::{Budget, Refusal};

/// The words of `text` as the hosted service split them for BLEU.
///
/// One line of Latin-1 goes through NLTK's `word_tokenize`, and anything else through NIST's rules.
pub(super) fn tokenise(text: &str, punkt: &Punkt, budget: &Budget) -> Result<String, Refusal> {
    if !text.chars().all(|c| matches!(c, ' '..='~' | '\u{A0}'..='\u{FF}')) {
        return nist::tokenise(text, budget);
    }
    let mut words = String::with_capacity(text.len() * 3 / 2);
    let mut splitter = treebank::Splitter::default();
    for sentence in punkt.sentences(text, budget)? {
        splitter.split(sentence, &mut words, budget)?;
    }
    Ok(words)
}

/// The words of `text` as `rouge-score` splits them: runs of ASCII letters and digits, lower-cased.
pub(super) fn alphanumeric(text: &str) -> Vec<u8> {
    let simplify = |text: &str| {
        let simple = |byte: u8| if byte.is_ascii_alphanumeric() { byte | 0x20 } else { b' ' };
        text.bytes().map(simple).collect()
    };
    // Only these two lower-case into ASCII from outside it.
    if !text.is_ascii() && text.contains(['\u{130}', '\u{212A}']) {
        return simplify(&text.to_lowercase());
    }
    simplify(text)
}

/// Two texts as word numbers, all below `distinct`.
pub(super) struct Numbered {
    pub(super) candidate: Vec<u32>,
    pub(super) reference: Vec<u32>,
    pub(super) distinct: usize,
}

impl Numbered {
    /// The number of every word that the reference lacks.
    pub(super) const UNKNOWN: u32 = 0;

    pub(super) fn new(candidate: &[u8], reference: &[u8], budget: &Budget) -> Result<Self, Refusal> {
        let expected = (reference.len() / 4).min(4096);
        let mut numbers = FxHashMap::with_capacity_and_hasher(expected, rustc_hash::FxBuildHasher);
        let mut last = Self::UNKNOWN;
        let reference = number(reference, budget, |word| {
            *numbers.entry(word).or_insert_with(|| {
                last += 1;
                last
            })
        })?;
        let candidate = number(candidate, budget, |word| numbers.get(word).copied().unwrap_or(Self::UNKNOWN))?;
        Ok(Self { candidate, reference, distinct: numbers.len() + 1 })
    }
}

fn number<'a>(
    words: &'a [u8],
    budget: &Budget,
    mut number_of: impl FnMut(&'a [u8]) -> u32,
) -> Result<Vec<u32>, Refusal> {
    let mut numbers = Vec::with_capacity(words.len() / 4);
    let mut start = 0;
    for end in memchr::memchr_iter(b' ', words).chain([words.len()]) {
        if start < end {
            budget.spend(16)?;
            numbers.push(number_of(&words[start..end]));
        }
        start = end + 1;
    }
    Ok(numbers)
}
