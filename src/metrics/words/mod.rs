//! Splits text into words, and numbers them.
//!
//! A tokeniser writes words parted by spaces. [`Numbered`] then gives equal words equal numbers,
//! which is all that the n-gram metrics need.

mod nist;
mod punkt;
mod treebank;

use rustc_hash::{FxBuildHasher, FxHashMap};

pub(crate) use punkt::Punkt;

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
        let mut short = FxHashMap::with_capacity_and_hasher((reference.len() / 4).min(3500), FxBuildHasher);
        let mut long = FxHashMap::default();
        let mut last = Self::UNKNOWN;
        let mut next = || {
            last += 1;
            last
        };
        let reference = number(reference, budget, |word| match word {
            Word::Short(key) => *short.entry(key).or_insert_with(&mut next),
            Word::Long(key) => *long.entry(key).or_insert_with(&mut next),
        })?;
        let candidate = number(candidate, budget, |word| {
            let known = match word {
                Word::Short(key) => short.get(&key),
                Word::Long(key) => long.get(key),
            };
            known.copied().unwrap_or(Self::UNKNOWN)
        })?;
        Ok(Self { candidate, reference, distinct: last as usize + 1 })
    }
}

/// Nearly every word fits an integer, which hashes and compares with no branch on its length.
enum Word<'a> {
    Short(u128),
    Long(&'a [u8]),
}

impl<'a> Word<'a> {
    /// The first `length` bytes of `rest`.
    fn at(rest: &'a [u8], length: usize) -> Self {
        if length >= 16 {
            return Self::Long(&rest[..length]);
        }
        let bytes = rest.first_chunk().copied().unwrap_or_else(|| {
            let mut padded = [0; 16];
            padded[..rest.len()].copy_from_slice(rest);
            padded
        });
        // UTF-8 has no byte of all ones, so that can fill the remainder.
        Self::Short(u128::from_le_bytes(bytes) | u128::MAX << (8 * length))
    }
}

fn number<'a>(
    words: &'a [u8],
    budget: &Budget,
    mut number_of: impl FnMut(Word<'a>) -> u32,
) -> Result<Vec<u32>, Refusal> {
    let mut numbers = Vec::with_capacity(words.len() / 4);
    let mut start = 0;
    let (blocks, rest) = words.as_chunks::<64>();
    let mut last = [b' '; 64];
    last[..rest.len()].copy_from_slice(rest);
    let mut inside = 0;
    for (index, block) in blocks.iter().chain([&last]).enumerate() {
        budget.spend(256)?;
        let letters = letters(block);
        let mut edges = letters ^ (letters << 1 | inside);
        while edges != 0 {
            let place = 64 * index + edges.trailing_zeros() as usize;
            edges &= edges - 1;
            if inside == 1 {
                numbers.push(number_of(Word::at(&words[start..], place - start)));
            }
            (start, inside) = (place, inside ^ 1);
        }
    }
    Ok(numbers)
}

/// A bit for each byte that is not a space.
fn letters(block: &[u8; 64]) -> u64 {
    // The product gathers the lowest bit of each of eight bytes into the top byte.
    let gather = |flags: &[u8; 8]| u64::from_le_bytes(*flags).wrapping_mul(0x0102_0408_1020_4080) >> 56;
    let flags = block.map(|byte| u8::from(byte != b' '));
    flags.as_chunks().0.iter().rev().fold(0, |bits, flags| bits << 8 | gather(flags))
}
