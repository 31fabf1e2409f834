//! Edit scripts: which [`Edit`]s turn one sequence into another.
//!
//! Many scripts are equally short. These are the ones that `RapidFuzz` picks, so they split long
//! sequences at the same places, and walk back through a [`Band`] with the same preferences.

use super::levenshtein::{self, Slopes};
use super::{WIDE, bit, common_prefix, differing, lcs, reversed};
use crate::metrics::{Budget, Refusal};

/// A table with this many cells is split in two (Hirschberg's method).
const SPLIT_AT: usize = 4 << 20;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Kind {
    Replace,
    Insert,
    Delete,
}

/// One edit, with its places in the source and in the target.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Edit {
    pub(crate) kind: Kind,
    pub(crate) source: usize,
    pub(crate) target: usize,
}

/// The part of the distance table that a script of at most `reach` edits can cross.
struct Band {
    reach: usize,
    width: usize,
    words: Vec<Slopes>,
}

impl Band {
    fn new(source: usize, target: usize, edits: usize, budget: &Budget) -> Result<Self, Refusal> {
        let reach = edits + 2;
        let width = source.min(2 * reach) / 64 + 2;
        // The caller's allowance covers what is linear, and nothing else is taken meanwhile.
        drop(budget.hold(target, width * size_of::<Slopes>())?);
        let words = vec![Slopes::default(); target * width];
        Ok(Self { reach, width, words })
    }

    fn slot(&self, word: usize, target: usize) -> Option<usize> {
        let offset = word.checked_sub(target.saturating_sub(self.reach) / 64)?;
        (offset < self.width).then_some(target * self.width + offset)
    }

    fn record(&mut self, first_word: usize, target: usize, state: [Slopes; WIDE]) {
        for (word, slopes) in (first_word..).zip(state) {
            if let Some(slot) = self.slot(word, target) {
                self.words[slot] = slopes;
            }
        }
    }

    fn at(&self, source: usize, target: usize) -> Slopes {
        let slot = self.slot(source / 64, target);
        slot.map(|slot| self.words[slot]).unwrap_or_default()
    }

    /// Appends the script for `a` and `b`, which start at `origin` in the whole sequences.
    fn walk_back(&self, a: &[u32], b: &[u32], origin: (usize, usize), edits: &mut Vec<Edit>) {
        let first = edits.len();
        let (mut i, mut j) = (a.len(), b.len());
        while i > 0 || j > 0 {
            let kind = if j == 0 || (i > 0 && bit(self.at(i - 1, j - 1).rises, i - 1)) {
                Kind::Delete
            } else if i == 0 || (j > 1 && bit(self.at(i - 1, j - 2).falls, i - 1)) {
                Kind::Insert
            } else {
                Kind::Replace
            };
            i -= usize::from(kind != Kind::Insert);
            j -= usize::from(kind != Kind::Delete);
            if kind != Kind::Replace || a[i] != b[j] {
                edits.push(Edit { kind, source: origin.0 + i, target: origin.1 + j });
            }
        }
        edits[first..].reverse();
    }
}

/// Replaces what differs at the same place, then evens out the lengths.
pub(crate) fn hamming(a: &[u32], b: &[u32]) -> impl Iterator<Item = Edit> {
    (0..a.len().max(b.len())).filter_map(|place| {
        let kind = match (a.get(place), b.get(place)) {
            (x, y) if x == y => return None,
            (None, _) => Kind::Insert,
            (_, None) => Kind::Delete,
            _ => Kind::Replace,
        };
        Some(Edit { kind, source: place.min(a.len()), target: place.min(b.len()) })
    })
}

/// A shortest script of insertions and deletions.
pub(crate) fn indel(a: &[u32], b: &[u32], budget: &Budget) -> Result<Vec<Edit>, Refusal> {
    let start = common_prefix(a, b);
    let (a, b) = differing(a, b);
    let mut band = Band::new(a.len(), b.len(), lcs::indel(a, b, budget)?, budget)?;
    lcs::sweep(a, b, budget, |word, place, state| {
        band.record(word, place, state.map(|rises| Slopes { rises, falls: !rises }));
    })?;
    let mut edits = Vec::new();
    band.walk_back(a, b, (start, start), &mut edits);
    Ok(edits)
}

/// A shortest script of insertions, deletions and replacements.
///
/// A `hint` of its length changes where long sequences are split, and so which script is found.
pub(crate) fn levenshtein(a: &[u32], b: &[u32], hint: u64, budget: &Budget) -> Result<Vec<Edit>, Refusal> {
    let mut most = a.len().max(b.len());
    if hint.max(31).saturating_mul(2) < most as u64 {
        most = levenshtein::unit::<false>(a, b, budget)?;
    }
    let mut edits = Vec::new();
    align(a, b, (0, 0), most, &mut edits, budget)?;
    Ok(edits)
}

fn align(
    a: &[u32],
    b: &[u32],
    origin: (usize, usize),
    most: usize,
    edits: &mut Vec<Edit>,
    budget: &Budget,
) -> Result<(), Refusal> {
    let start = common_prefix(a, b);
    let origin = (origin.0 + start, origin.1 + start);
    let (a, b) = differing(a, b);
    if a.len().min(2 * most + 1).saturating_mul(b.len()) < SPLIT_AT || a.len() <= 64 || b.len() < 10 {
        let mut band = Band::new(a.len(), b.len(), most, budget)?;
        levenshtein::sweep::<WIDE, false>(a, b, budget, |word, place, state| band.record(word, place, state))?;
        band.walk_back(a, b, origin, edits);
        return Ok(());
    }
    let (b_head, b_tail) = b.split_at(b.len() / 2);
    let tails: Vec<usize> = levenshtein::of_prefixes::<false>(&reversed(a), &reversed(b_tail), budget)?.collect();
    let splits = levenshtein::of_prefixes::<false>(a, b_head, budget)?.zip(tails.into_iter().rev());
    let cheapest = splits.enumerate().min_by_key(|(_, (head, tail))| head + tail);
    let (middle, (head, tail)) = cheapest.unwrap_or_default();
    align(&a[..middle], b_head, origin, head, edits, budget)?;
    let origin = (origin.0 + middle, origin.1 + b_head.len());
    align(&a[middle..], b_tail, origin, tail, edits, budget)
}
