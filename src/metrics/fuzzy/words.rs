//! The scorers that ignore the order of words.
//!
//! [`Words`] holds the sorted words of two texts, and [`Sets`] those that they share or do not.

use std::cmp::Ordering;

use super::{Text, partial_ratio};
use crate::metrics::edit::lcs;
use crate::metrics::{Budget, Refusal, fraction, is_python_space};

type Word<'a> = &'a [u32];
type Comparison = fn(&[u32], &[u32], f64, &Budget) -> Result<f64, Refusal>;

pub(super) struct Words<'a> {
    a: Vec<Word<'a>>,
    b: Vec<Word<'a>>,
    budget: &'a Budget,
}

/// Distinct words, in order and joined by spaces.
#[derive(Default)]
struct Sets {
    shared: Vec<u32>,
    only_a: Vec<u32>,
    only_b: Vec<u32>,
}

fn append(joined: &mut Vec<u32>, word: Word) {
    if !joined.is_empty() {
        joined.push(' '.into());
    }
    joined.extend_from_slice(word);
}

impl<'a> Words<'a> {
    pub(super) fn of(a: &'a Text, b: &'a Text, budget: &'a Budget) -> Result<Self, Refusal> {
        let sorted = |text: &'a Text| {
            let parts =
                |&symbol: &u32| (text.wide || symbol < 0x80) && char::from_u32(symbol).is_some_and(is_python_space);
            let mut words = Vec::with_capacity(text.symbols.len() / 4);
            words.extend(text.symbols.split(parts).filter(|word| !word.is_empty()));
            budget.sort(&mut words).map(|()| words)
        };
        Ok(Self { a: sorted(a)?, b: sorted(b)?, budget })
    }

    fn sets(&self) -> Result<Sets, Refusal> {
        let distinct = |words| <[Word]>::chunk_by(words, PartialEq::eq).map(|run| run[0]).peekable();
        let (mut a, mut b) = (distinct(&self.a), distinct(&self.b));
        let mut sets = Sets::default();
        loop {
            self.budget.spend(32)?;
            let (order, word) = match (a.peek(), b.peek()) {
                (Some(&x), Some(&y)) => (x.cmp(y), x.min(y)),
                (Some(&x), None) => (Ordering::Less, x),
                (None, Some(&y)) => (Ordering::Greater, y),
                (None, None) => return Ok(sets),
            };
            match order {
                Ordering::Less => append(&mut sets.only_a, word),
                Ordering::Equal => append(&mut sets.shared, word),
                Ordering::Greater => append(&mut sets.only_b, word),
            }
            a.next_if(|_| order.is_le());
            b.next_if(|_| order.is_ge());
        }
    }

    pub(super) fn compare_sorted(&self, compare: Comparison, cutoff: f64) -> Result<f64, Refusal> {
        let space = u32::from(' ');
        compare(&self.a.join(&space), &self.b.join(&space), cutoff, self.budget)
    }

    /// The best ratio among the shared words, and those followed by either text's other words.
    pub(super) fn set_ratio(&self, cutoff: f64) -> Result<f64, Refusal> {
        if self.a.is_empty() || self.b.is_empty() {
            return Ok(0.0);
        }
        let Sets { shared, only_a, only_b } = self.sets()?;
        if only_a.is_empty() || only_b.is_empty() {
            return Ok(100.0);
        }
        let score = |distance: usize, total: usize| 100.0 - fraction(100 * distance, total);
        let lead = shared.len() + usize::from(!shared.is_empty());
        let (all_a, all_b) = (lead + only_a.len(), lead + only_b.len());
        let best = score(lcs::indel(&only_a, &only_b, self.budget)?, all_a + all_b)
            .max(score(all_a - shared.len(), all_a + shared.len()))
            .max(score(all_b - shared.len(), all_b + shared.len()));
        Ok(if best >= cutoff { best } else { 0.0 })
    }

    pub(super) fn partial_set_ratio(&self, cutoff: f64) -> Result<f64, Refusal> {
        let sets = self.sets()?;
        if self.a.is_empty() || self.b.is_empty() {
            Ok(0.0)
        } else if sets.shared.is_empty() {
            partial_ratio(&sets.only_a, &sets.only_b, cutoff, self.budget)
        } else {
            Ok(100.0)
        }
    }

    /// The better of the partial ratios with and without repeated words.
    pub(super) fn partial_ratio(&self, cutoff: f64) -> Result<f64, Refusal> {
        let sets = self.sets()?;
        if !sets.shared.is_empty() {
            return Ok(100.0);
        }
        let best = self.compare_sorted(partial_ratio, cutoff)?;
        if [&self.a, &self.b].iter().all(|words| words.is_sorted_by(|x, y| x != y)) {
            return Ok(best);
        }
        Ok(best.max(partial_ratio(&sets.only_a, &sets.only_b, cutoff.max(best), self.budget)?))
    }
}
