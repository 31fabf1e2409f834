//! Levenshtein's distance and its relatives.
//!
//! Unit costs use Myers' bit-parallel recurrence, whose state is the [`Slopes`] of a column of the
//! distance table. Other costs, and unrestricted transpositions, fill the table a row at a time.

use super::{Masks, STRIDE, WIDE, bit, by_length, differing, lcs};
use crate::metrics::{Budget, Refusal};

/// Where the distance rises and falls as each of 64 pattern symbols is added.
#[derive(Clone, Copy, Default)]
pub(super) struct Slopes {
    pub(super) rises: u64,
    pub(super) falls: u64,
}

/// What one word of the state hands to the next, each as a single bit.
#[derive(Clone, Copy)]
struct Carry {
    rise: u8,
    fall: u8,
    swap: u8,
}

/// The cost of each kind of edit.
#[derive(Clone, Copy)]
pub(crate) struct Weights {
    pub(crate) insert: u64,
    pub(crate) delete: u64,
    pub(crate) replace: u64,
}

/// Returns the last state, and shows `visit` each strip's first word, text place and state.
///
/// With `SWAPS`, exchanging two neighbours is one edit (Hyyrö's extension).
pub(super) fn sweep<const W: usize, const SWAPS: bool>(
    pattern: &[u32],
    text: &[u32],
    budget: &Budget,
    mut visit: impl FnMut(usize, usize, [Slopes; W]),
) -> Result<Vec<Slopes>, Refusal> {
    let top_bit = |word: u64| u8::from(bit(word, 63));
    let mut last = Vec::with_capacity(pattern.len() / 64 + W);
    let mut carries = vec![Carry { rise: 1, fall: 0, swap: 0 }; text.len()];
    for strip in pattern.chunks(64 * W) {
        let mut masks = Masks::<W>::EMPTY;
        masks.fill(strip);
        let mut state = [Slopes { rises: u64::MAX, falls: 0 }; W];
        let (mut last_mask, mut last_level) = (&[0; W], [0; W]);
        let mut place = 0;
        for (text, carries) in text.chunks(STRIDE).zip(carries.chunks_mut(STRIDE)) {
            budget.spend(strip.len() + text.len() * W * 3)?;
            for (&symbol, stored) in text.iter().zip(carries) {
                let mask = masks.get(symbol);
                let mut carry = *stored;
                for word in 0..W {
                    let Slopes { rises, falls } = state[word];
                    let matched = mask[word] | u64::from(carry.fall);
                    // Set where the distance equals that of its diagonal neighbour.
                    let mut level = ((matched & rises).wrapping_add(rises) ^ rises) | matched | falls;
                    if SWAPS {
                        let swappable = !last_level[word] & mask[word];
                        level |= (swappable << 1 | u64::from(carry.swap)) & last_mask[word];
                        carry.swap = top_bit(swappable);
                        last_level[word] = level;
                    }
                    let (up, down) = (falls | !(level | rises), level & rises);
                    let shifted_up = up << 1 | u64::from(carry.rise);
                    let shifted_down = down << 1 | u64::from(carry.fall);
                    (carry.rise, carry.fall) = (top_bit(up), top_bit(down));
                    state[word] = Slopes { rises: shifted_down | !(level | shifted_up), falls: shifted_up & level };
                }
                (*stored, last_mask) = (carry, mask);
                visit(last.len(), place, state);
                place += 1;
            }
        }
        last.extend(state);
    }
    Ok(last)
}

/// The distance of `text` from the first 0, 1, 2... symbols of `pattern`.
pub(super) fn of_prefixes<const SWAPS: bool>(
    pattern: &[u32],
    text: &[u32],
    budget: &Budget,
) -> Result<impl Iterator<Item = usize> + use<SWAPS>, Refusal> {
    let state = if pattern.len() <= 64 {
        sweep::<1, SWAPS>(pattern, text, budget, |_, _, _| ())?
    } else {
        sweep::<WIDE, SWAPS>(pattern, text, budget, |_, _, _| ())?
    };
    let later = (0..pattern.len()).scan(text.len(), move |distance, place| {
        let Slopes { rises, falls } = state[place / 64];
        *distance = *distance + usize::from(bit(rises, place)) - usize::from(bit(falls, place));
        Some(*distance)
    });
    Ok(std::iter::once(text.len()).chain(later))
}

/// Levenshtein's distance, or with `SWAPS` the optimal string alignment distance.
pub(crate) fn unit<const SWAPS: bool>(a: &[u32], b: &[u32], budget: &Budget) -> Result<usize, Refusal> {
    let (pattern, text) = by_length(differing(a, b));
    Ok(of_prefixes::<SWAPS>(pattern, text, budget)?.last().unwrap_or_default())
}

impl Weights {
    /// The largest distance between sequences of these lengths.
    pub(crate) fn maximum(self, from: usize, to: usize) -> u64 {
        let (from, to) = (from as u64, to as u64);
        let rewriting = |kept: u64| kept * self.replace + (from - kept) * self.delete + (to - kept) * self.insert;
        rewriting(0).min(rewriting(from.min(to)))
    }

    /// The cheapest way to turn `a` into `b`.
    pub(crate) fn distance(self, a: &[u32], b: &[u32], budget: &Budget) -> Result<u64, Refusal> {
        if self.insert == self.delete && self.insert == self.replace {
            return Ok(unit::<false>(a, b, budget)? as u64 * self.insert);
        }
        if self.replace >= self.insert + self.delete {
            let kept = lcs::length(a, b, budget)?;
            return Ok((a.len() - kept) as u64 * self.delete + (b.len() - kept) as u64 * self.insert);
        }
        let (a, b) = differing(a, b);
        let mut row: Vec<u64> = (0..=a.len() as u64).map(|n| n * self.delete).collect();
        for y in b {
            budget.spend(2 * row.len())?;
            let mut diagonal = row[0];
            row[0] += self.insert;
            let mut left = row[0];
            for (x, cell) in a.iter().zip(&mut row[1..]) {
                let replaced = diagonal + if x == y { 0 } else { self.replace };
                diagonal = *cell;
                left = replaced.min(diagonal + self.insert).min(left + self.delete);
                *cell = left;
            }
        }
        Ok(row[a.len()])
    }
}

/// The Damerau-Levenshtein distance, in linear space after Zhao and Sahni.
///
/// A transposition pays off only if it has nothing between its symbols in one of the sequences.
pub(crate) fn damerau(a: &[u32], b: &[u32], budget: &Budget) -> Result<usize, Refusal> {
    let (a, b) = by_length(differing(a, b));
    let far = a.len() + b.len() + 1;
    let mut row: Vec<usize> = (0..=a.len()).collect();
    let (mut above, mut two_above) = (vec![far; row.len()], vec![far; row.len()]);
    // For each column: the last row that matched it, and the distance before a swap from there.
    let mut column_match = vec![(0, far); row.len()];
    for (i, y) in (1..).zip(b) {
        budget.spend(4 * row.len())?;
        std::mem::swap(&mut two_above, &mut above);
        std::mem::swap(&mut above, &mut row);
        row[0] = i;
        let mut row_match = (0, far);
        for (j, x) in (1..).zip(a) {
            let mut best = (above[j - 1] + usize::from(x != y)).min(above[j].min(row[j - 1]) + 1);
            if x == y {
                column_match[j] = (i, if j > 1 { above[j - 2] } else { far });
                row_match = (j, two_above[j - 1]);
            } else if j > 1 && a[j - 2] == *y {
                best = best.min(column_match[j].1 + i - column_match[j].0);
            } else if i > 1 && b[i - 2] == *x {
                best = best.min(row_match.1 + j - row_match.0);
            }
            row[j] = best;
        }
    }
    Ok(row[a.len()])
}
