//! The scorers of `RapidFuzz`'s `fuzz` module, which give 0 to 100 for two [`Text`]s.
//!
//! Each gives 0 below its cutoff. Scores are equal to those of the C++ library to the last bit,
//! so the order of floating-point operations here is not free to change.

mod partial;
mod words;

use unicode_general_category::{GeneralCategory as Category, get_general_category};

pub(crate) use partial::partial_alignment;
use words::Words;

use super::edit::{Symbol, lcs};
use super::{Budget, Refusal, fraction};

/// Code points, or numbers that stand for the items of a sequence.
pub(crate) struct Text {
    pub(crate) symbols: Vec<u32>,
    /// False if Python keeps the string in single bytes. Only ASCII spaces part its words then.
    pub(crate) wide: bool,
}

#[derive(Clone, Copy)]
pub(crate) enum Scorer {
    Ratio,
    Partial,
    TokenSort,
    TokenSet,
    Token,
    PartialTokenSort,
    PartialTokenSet,
    PartialToken,
    Weighted,
    Quick,
}

impl Text {
    /// Lower-cases letters, turns all but letters and numbers into spaces, and trims the ends.
    pub(crate) fn simplify(&mut self) {
        for symbol in &mut self.symbols {
            *symbol = char::from_u32(*symbol).map_or(' ', simplified).into();
        }
        let is_space = |symbol: &&u32| **symbol == u32::from(' ');
        let trailing = self.symbols.iter().rev().take_while(is_space).count();
        self.symbols.truncate(self.symbols.len() - trailing);
        self.symbols.drain(..self.symbols.iter().take_while(is_space).count());
    }
}

fn simplified(c: char) -> char {
    if c.is_ascii() {
        return if c.is_ascii_alphanumeric() { c.to_ascii_lowercase() } else { ' ' };
    }
    match get_general_category(c) {
        Category::UppercaseLetter
        | Category::LowercaseLetter
        | Category::TitlecaseLetter
        | Category::ModifierLetter
        | Category::OtherLetter
        | Category::DecimalNumber
        | Category::LetterNumber
        | Category::OtherNumber => c.to_lowercase().next().unwrap_or(c),
        _ => ' ',
    }
}

impl Scorer {
    pub(crate) fn score(self, a: &Text, b: &Text, cutoff: f64, budget: &Budget) -> Result<f64, Refusal> {
        if cutoff > 100.0 {
            return Ok(0.0);
        }
        let words = || Words::of(a, b, budget);
        match self {
            Self::Weighted | Self::Quick if a.symbols.is_empty() || b.symbols.is_empty() => Ok(0.0),
            Self::Ratio | Self::Quick => ratio(&a.symbols, &b.symbols, cutoff, budget),
            Self::Partial => partial_ratio(&a.symbols, &b.symbols, cutoff, budget),
            Self::TokenSort => words()?.compare_sorted(ratio, cutoff),
            Self::TokenSet => words()?.set_ratio(cutoff),
            Self::Token => {
                let words = words()?;
                Ok(words.set_ratio(cutoff)?.max(words.compare_sorted(ratio, cutoff)?))
            }
            Self::PartialTokenSort => words()?.compare_sorted(partial_ratio, cutoff),
            Self::PartialTokenSet => words()?.partial_set_ratio(cutoff),
            Self::PartialToken => words()?.partial_ratio(cutoff),
            Self::Weighted => weighted(a, b, cutoff, budget),
        }
    }
}

/// The share of the two sequences that their longest common subsequence covers.
pub(crate) fn ratio<T: Symbol>(a: &[T], b: &[T], cutoff: f64, budget: &Budget) -> Result<f64, Refusal> {
    let total = a.len() + b.len();
    if ratio_of(a.len().min(b.len()), total, cutoff) == 0.0 {
        return Ok(0.0);
    }
    Ok(ratio_of(lcs::length(a, b, budget)?, total, cutoff))
}

fn ratio_of(common: usize, total: usize, cutoff: f64) -> f64 {
    let similarity = 1.0 - fraction(total - 2 * common, total);
    if similarity >= cutoff / 100.0 { similarity * 100.0 } else { 0.0 }
}

fn partial_ratio(a: &[u32], b: &[u32], cutoff: f64, budget: &Budget) -> Result<f64, Refusal> {
    Ok(partial_alignment(a, b, cutoff, budget)?.score)
}

/// The best of several scorers, each discounted by how much it forgives.
fn weighted(a: &Text, b: &Text, cutoff: f64, budget: &Budget) -> Result<f64, Refusal> {
    const REORDERED: f64 = 0.95;
    let lengths = (a.symbols.len(), b.symbols.len());
    let imbalance = fraction(lengths.0.max(lengths.1), lengths.0.min(lengths.1));
    let best = ratio(&a.symbols, &b.symbols, cutoff, budget)?;
    if imbalance < 1.5 {
        let cutoff = cutoff.max(best) / REORDERED;
        return Ok(best.max(Scorer::Token.score(a, b, cutoff, budget)? * REORDERED));
    }
    let partial = if imbalance < 8.0 { 0.9 } else { 0.6 };
    let cutoff = cutoff.max(best) / partial;
    let best = best.max(Scorer::Partial.score(a, b, cutoff, budget)? * partial);
    let cutoff = cutoff.max(best) / REORDERED;
    Ok(best.max(Scorer::PartialToken.score(a, b, cutoff, budget)? * REORDERED * partial))
}
