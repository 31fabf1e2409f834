//! The metrics that count shared runs of words: BLEU, GLEU and ROUGE.

use rustc_hash::{FxBuildHasher, FxHashMap};

use super::edit::lcs;
use super::words::Numbered;
use super::{Budget, Refusal, fraction};

/// BLEU and GLEU count runs of up to this many words.
const ORDERS: usize = 4;

fn runs(words: &[u32], order: usize) -> usize {
    (words.len() + 1).saturating_sub(order)
}

/// The candidate's runs of `order` words that pair off with a run in the reference.
fn shared(words: &Numbered, order: usize, budget: &Budget) -> Result<usize, Refusal> {
    let take = |left: &mut u32| left.checked_sub(1).map(|fewer| *left = fewer).is_some();
    if order == 1 {
        let mut left = vec![0; words.distinct];
        for &word in &words.reference {
            left[word as usize] += 1;
        }
        return Ok(words.candidate.iter().filter(|&&word| take(&mut left[word as usize])).count());
    }
    // The candidate goes into the table, since its unknown words rule many runs out.
    let mut left = FxHashMap::with_capacity_and_hasher(runs(&words.candidate, order), FxBuildHasher);
    for known in words.candidate.split(|&word| word == Numbered::UNKNOWN) {
        for run in known.windows(order) {
            budget.spend(16)?;
            *left.entry(run).or_insert(0) += 1;
        }
    }
    let mut count = 0;
    for run in words.reference.windows(order) {
        budget.spend(16)?;
        count += usize::from(left.get_mut(run).is_some_and(take));
    }
    Ok(count)
}

/// NLTK's `sentence_bleu` with Chen and Cherry's fourth smoothing method.
pub(super) fn bleu(words: &Numbered, budget: &Budget) -> Result<f64, Refusal> {
    let length = words.candidate.len();
    let mut logarithms = [0.0; ORDERS];
    let mut damping = 5.0;
    for (order, logarithm) in (1..).zip(&mut logarithms) {
        let matches = match shared(words, order, budget)? {
            0 if order == 1 => return Ok(0.0),
            0 if length == 1 => continue,
            0 => {
                damping *= 2.0;
                1.0 / (damping / fraction(length, 1).ln())
            }
            matches => fraction(matches, 1),
        };
        *logarithm = 0.25 * (matches / fraction(runs(&words.candidate, order).max(1), 1)).ln();
    }
    let brevity = (1.0 - fraction(words.reference.len(), length)).exp().min(1.0);
    Ok(brevity * rounded_once(logarithms).exp())
}

/// A sum that carries its rounding errors along, to agree with Python's `math.fsum`.
fn rounded_once(terms: [f64; ORDERS]) -> f64 {
    let (sum, error) = terms.into_iter().fold((0.0, 0.0), |(sum, error), term| {
        let next: f64 = sum + term;
        let added = next - sum;
        (next, error + ((sum - (next - added)) + (term - added)))
    });
    sum + error
}

/// NLTK's `sentence_gleu`: the lesser of precision and recall over all orders.
pub(super) fn gleu(words: &Numbered, budget: &Budget) -> Result<f64, Refusal> {
    let matches = (1..=ORDERS).map(|order| shared(words, order, budget)).sum::<Result<_, _>>()?;
    let all = |words| (1..=ORDERS).map(|order| runs(words, order)).sum::<usize>();
    Ok(fraction(matches, all(&words.candidate).max(all(&words.reference))))
}

pub(super) fn rouge_n(words: &Numbered, order: usize, budget: &Budget) -> Result<f64, Refusal> {
    Ok(f_measure(shared(words, order, budget)?, words, order))
}

pub(super) fn rouge_l(words: &Numbered, budget: &Budget) -> Result<f64, Refusal> {
    Ok(f_measure(lcs::length(&words.candidate, &words.reference, budget)?, words, 1))
}

fn f_measure(matches: usize, words: &Numbered, order: usize) -> f64 {
    if matches == 0 {
        return 0.0;
    }
    let precision = fraction(matches, runs(&words.candidate, order));
    let recall = fraction(matches, runs(&words.reference, order));
    2.0 * precision * recall / (precision + recall)
}
