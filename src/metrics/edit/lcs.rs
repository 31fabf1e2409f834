//! The longest common subsequence, by Hyyrö's bit-parallel recurrence.
//!
//! The state has a bit for each place in the pattern, which is clear where taking one more symbol
//! of the pattern lengthens the subsequence.

use super::{Masks, STRIDE, Symbol, WIDE, bit, by_length, differing};
use crate::metrics::{Budget, Refusal};

#[inline]
fn advance<const W: usize>(state: &mut [u64; W], mask: &[u64; W], mut carry: bool) -> bool {
    for (word, mask) in state.iter_mut().zip(mask) {
        let matched = *word & mask;
        let sum;
        (sum, carry) = word.carrying_add(matched, carry);
        *word = sum | (*word - matched);
    }
    carry
}

fn clear_bits(state: &[u64]) -> usize {
    state.iter().map(|word| word.count_zeros() as usize).sum()
}

/// Returns the last state, and shows `visit` each strip's first word, text place and state.
pub(super) fn sweep<T: Symbol>(
    pattern: &[T],
    text: &[T],
    budget: &Budget,
    mut visit: impl FnMut(usize, usize, [u64; WIDE]),
) -> Result<Vec<u64>, Refusal> {
    let mut last = Vec::with_capacity(pattern.len() / 64 + WIDE);
    let mut carries = vec![false; text.len()];
    for strip in pattern.chunks(64 * WIDE) {
        let mut masks = Masks::<WIDE>::EMPTY;
        masks.fill(strip);
        let mut state = [u64::MAX; WIDE];
        let mut place = 0;
        for (text, carries) in text.chunks(STRIDE).zip(carries.chunks_mut(STRIDE)) {
            budget.spend(strip.len() + text.len() * WIDE)?;
            for (&symbol, carry) in text.iter().zip(carries) {
                *carry = advance(&mut state, masks.get(symbol), *carry);
                visit(last.len(), place, state);
                place += 1;
            }
        }
        last.extend(state);
    }
    Ok(last)
}

/// Lends `measure` a function from a text to its common length with `pattern`.
///
/// A pattern that fits one strip is prepared only once.
pub(crate) fn with_pattern<T: Symbol, R>(
    pattern: &[T],
    budget: &Budget,
    measure: impl FnOnce(&dyn Fn(&[T]) -> Result<usize, Refusal>) -> R,
) -> R {
    match pattern.len().div_ceil(64) {
        0 | 1 => with_strip::<1, T, R>(pattern, budget, measure),
        2 => with_strip::<2, T, R>(pattern, budget, measure),
        3 => with_strip::<3, T, R>(pattern, budget, measure),
        WIDE => with_strip::<WIDE, T, R>(pattern, budget, measure),
        _ => measure(&|text| Ok(clear_bits(&sweep(pattern, text, budget, |_, _, _| ())?))),
    }
}

fn with_strip<const W: usize, T: Symbol, R>(
    strip: &[T],
    budget: &Budget,
    measure: impl FnOnce(&dyn Fn(&[T]) -> Result<usize, Refusal>) -> R,
) -> R {
    let mut masks = Masks::<W>::EMPTY;
    masks.fill(strip);
    measure(&|text| {
        budget.spend(text.len() * W)?;
        let mut state = [u64::MAX; W];
        for &symbol in text {
            advance(&mut state, masks.get(symbol), false);
        }
        Ok(clear_bits(&state))
    })
}

/// The length of the longest common subsequence.
pub(crate) fn length<T: Symbol>(a: &[T], b: &[T], budget: &Budget) -> Result<usize, Refusal> {
    let (pattern, text) = by_length(differing(a, b));
    let shared = a.len().min(b.len()) - pattern.len();
    if pattern.is_empty() {
        return Ok(shared);
    }
    Ok(shared + with_pattern(pattern, budget, |common| common(text))?)
}

/// The insertions and deletions that turn `a` into `b`.
pub(crate) fn indel<T: Symbol>(a: &[T], b: &[T], budget: &Budget) -> Result<usize, Refusal> {
    Ok(a.len() + b.len() - 2 * length(a, b, budget)?)
}

/// The common length of `text` with the first 1, 2, 3... symbols of `pattern`.
pub(crate) fn of_prefixes(pattern: &[u32], text: &[u32], budget: &Budget) -> Result<Vec<usize>, Refusal> {
    let state = sweep(pattern, text, budget, |_, _, _| ())?;
    let mut length = 0;
    let lengths = (0..pattern.len()).map(|place| {
        length += usize::from(!bit(state[place / 64], place));
        length
    });
    Ok(lengths.collect())
}
