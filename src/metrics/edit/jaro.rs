//! Jaro's similarity, and Winkler's bonus for a shared start.

use super::common_prefix;
use crate::metrics::{Budget, Refusal, fraction};

/// Winkler's bonus applies above this similarity.
const BONUS_FROM: f64 = 0.7;

/// The Jaro-Winkler similarity, or 0 below `cutoff`. A `prefix_weight` of 0 gives plain Jaro.
pub(crate) fn similarity(
    a: &[u32],
    b: &[u32],
    prefix_weight: f64,
    cutoff: f64,
    budget: &Budget,
) -> Result<f64, Refusal> {
    let bonus = fraction(common_prefix(a, b).min(4), 1) * prefix_weight;
    // Rounding here decides scores that equal the cutoff, so it follows RapidFuzz.
    let plain_cutoff = match cutoff > BONUS_FROM {
        true if bonus >= 1.0 => BONUS_FROM,
        true => BONUS_FROM.max((bonus - cutoff) / (bonus - 1.0)),
        false => cutoff,
    };
    let mut score = jaro(a, b, budget)?;
    if score < plain_cutoff {
        return Ok(0.0);
    }
    if score > BONUS_FROM {
        score = (score + bonus * (1.0 - score)).min(1.0);
    }
    Ok(if score >= cutoff { score } else { 0.0 })
}

fn jaro(a: &[u32], b: &[u32], budget: &Budget) -> Result<f64, Refusal> {
    if a == b {
        return Ok(1.0);
    }
    let reach = (a.len().max(b.len()) / 2).saturating_sub(1);
    // A symbol pairs with the first free equal one in reach. Sorted, that is a single merge.
    let sorted = |symbols: &[u32]| {
        let mut places: Vec<(u32, usize)> = symbols.iter().copied().zip(0..).collect();
        budget.sort(&mut places).map(|()| places.into_iter().peekable())
    };
    let (mut in_a, mut in_b) = (sorted(a)?, sorted(b)?);
    let (mut paired_a, mut paired_b) = (vec![false; a.len()], vec![false; b.len()]);
    let mut pairs = 0;
    while let (Some(&(x, i)), Some(&(y, j))) = (in_a.peek(), in_b.peek()) {
        if x == y && i.abs_diff(j) <= reach {
            (paired_a[i], paired_b[j]) = (true, true);
            pairs += 1;
            in_a.next();
            in_b.next();
        } else if (x, i) < (y, j) {
            in_a.next();
        } else {
            in_b.next();
        }
    }
    let in_order = paired(a, &paired_a).zip(paired(b, &paired_b));
    let swaps = in_order.filter(|(x, y)| x != y).count() / 2;
    Ok((fraction(pairs, a.len()) + fraction(pairs, b.len()) + fraction(pairs - swaps, pairs)) / 3.0)
}

fn paired<'a>(symbols: &'a [u32], flags: &'a [bool]) -> impl Iterator<Item = &'a u32> {
    symbols.iter().zip(flags).filter_map(|(symbol, flag)| flag.then_some(symbol))
}
