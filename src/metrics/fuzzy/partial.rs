//! The best [`Alignment`] of a short sequence, the needle, with a stretch of a longer one.

use std::collections::VecDeque;
use std::ops::Range;

use super::ratio_of;
use crate::metrics::edit::{lcs, reversed};
use crate::metrics::{Budget, Refusal, fraction};

/// The stretches of the two sequences that were compared, and their ratio.
pub(crate) struct Alignment {
    pub(crate) score: f64,
    pub(crate) source: Range<usize>,
    pub(crate) target: Range<usize>,
}

impl Alignment {
    fn whole(score: f64, length: usize) -> Self {
        Self { score, source: 0..length, target: 0..length }
    }

    fn swapped(self) -> Self {
        Self { source: self.target, target: self.source, ..self }
    }
}

pub(crate) fn partial_alignment(a: &[u32], b: &[u32], cutoff: f64, budget: &Budget) -> Result<Alignment, Refusal> {
    if a.len() > b.len() {
        return partial_alignment(b, a, cutoff, budget).map(Alignment::swapped);
    }
    if cutoff > 100.0 || a.is_empty() {
        let score = if cutoff <= 100.0 && b.is_empty() { 100.0 } else { 0.0 };
        return Ok(Alignment::whole(score, a.len()));
    }
    let best = find(a, b, cutoff, budget)?;
    if a.len() == b.len() && best.score < 100.0 {
        let other = find(b, a, cutoff.max(best.score), budget)?;
        if other.score > best.score {
            return Ok(other.swapped());
        }
    }
    Ok(best)
}

/// Tries the needle inside the haystack, then hanging over its start, then over its end.
fn find(needle: &[u32], haystack: &[u32], mut cutoff: f64, budget: &Budget) -> Result<Alignment, Refusal> {
    let size = needle.len();
    let mut best = Alignment::whole(0.0, size);
    if let Some((start, common)) = best_window(needle, haystack, cutoff, budget)? {
        best.target = start..start + size;
        let score = ratio_of(common, 2 * size, 0.0);
        if score >= cutoff {
            (best.score, cutoff) = (score, score);
        }
    }
    let end = haystack.len();
    let heads = lcs::of_prefixes(&haystack[..size - 1], needle, budget)?;
    let tails = lcs::of_prefixes(&reversed(&haystack[end - size..]), &reversed(needle), budget)?;
    let heads = heads.into_iter().enumerate().map(|(last, common)| (0..last + 1, common));
    let tails = tails.into_iter().rev().zip(end - size..).map(|(common, start)| (start..end, common));
    for (stretch, common) in heads.chain(tails) {
        let score = ratio_of(common, size + stretch.len(), cutoff);
        if score > best.score {
            (best.score, best.target, cutoff) = (score, stretch, score);
        }
    }
    Ok(best)
}

/// The start and common length of the best needle-sized window but the last, if it nears `cutoff`.
///
/// Moving a window one place changes its common length by at most one, so a bisection can skip
/// most of them. Its order decides which of several equal windows is reported.
fn best_window(
    needle: &[u32],
    haystack: &[u32],
    cutoff: f64,
    budget: &Budget,
) -> Result<Option<(usize, usize)>, Refusal> {
    let Some(last) = (haystack.len() - needle.len()).checked_sub(1) else {
        return Ok(None);
    };
    let total = fraction(2 * needle.len(), 1);
    let too_far = (total * (1.0 - cutoff / 100.0 + 1e-5).min(1.0)).ceil();
    lcs::with_pattern(needle, budget, |common_with| {
        let beats = |best: Option<(usize, usize)>, common: usize| match best {
            Some((_, longest)) => common.min(needle.len()) > longest,
            None => total - fraction(2 * common, 1) < too_far,
        };
        let measure = |best: &mut Option<(usize, usize)>, start: usize| {
            let window = (start, common_with(&haystack[start..start + needle.len()])?);
            if beats(*best, window.1) {
                *best = Some(window);
            }
            Ok(window)
        };
        let mut best = None;
        let mut gaps = VecDeque::from([(measure(&mut best, 0)?, measure(&mut best, last)?)]);
        while let Some((left, right)) = gaps.pop_front() {
            let width = right.0 - left.0;
            if width > 1 && beats(best, usize::midpoint(left.1 + right.1, width)) {
                let middle = measure(&mut best, left.0 + width / 2)?;
                gaps.extend([(left, middle), (middle, right)]);
            }
        }
        Ok(best)
    })
}
