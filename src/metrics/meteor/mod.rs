//! METEOR, as NLTK computes it: words pair off when equal, then by stem, then as synonyms.

mod porter;
mod wordnet;

use std::borrow::Cow;

use rustc_hash::FxHashMap;

pub(crate) use wordnet::WordNet;

use super::{Budget, Refusal, fraction};

/// The weight of precision against recall.
const ALPHA: f64 = 0.9;

/// Words not yet paired, each with its place in the text.
type Unpaired<'a> = Vec<(usize, Cow<'a, str>)>;

/// Scores lower-cased words that are parted by spaces.
pub(super) fn score(candidate: &str, reference: &str, wordnet: &WordNet, budget: &Budget) -> Result<f64, Refusal> {
    let [mut candidate, mut reference] = [candidate, reference]
        .map(|text| text.split_ascii_whitespace().map(Cow::from).enumerate().collect::<Unpaired>());
    let reference_length = reference.len();
    let mut partners = vec![None; candidate.len()];
    let no_synonyms = |_: &str| Vec::new();
    pair_off(&mut candidate, &mut reference, &mut partners, no_synonyms, budget)?;
    for (_, word) in candidate.iter_mut().chain(&mut reference) {
        budget.spend(100 + 20 * word.len())?;
        *word = porter::stem(word).into();
    }
    pair_off(&mut candidate, &mut reference, &mut partners, no_synonyms, budget)?;
    // NLTK looks up the stems here, not the words.
    pair_off(&mut candidate, &mut reference, &mut partners, |stem| wordnet.synonyms(stem), budget)?;

    let matches = partners.iter().flatten().count();
    if matches == 0 {
        return Ok(0.0);
    }
    let continues = |pair: &&[Option<usize>]| pair[0].is_some_and(|place| pair[1] == Some(place + 1));
    let chunks = matches - partners.windows(2).filter(continues).count();
    let (precision, recall) = (fraction(matches, partners.len()), fraction(matches, reference_length));
    let mean = precision * recall / (ALPHA * precision + (1.0 - ALPHA) * recall);
    Ok((1.0 - 0.5 * fraction(chunks, matches).powf(3.0)) * mean)
}

/// From the end, pairs each candidate word with the last free one that is it or a synonym.
fn pair_off<'w>(
    candidate: &mut Unpaired,
    reference: &mut Unpaired,
    partners: &mut [Option<usize>],
    synonyms: impl Fn(&str) -> Vec<&'w str>,
    budget: &Budget,
) -> Result<(), Refusal> {
    // Each word's free places form a chain, from `last` back through `earlier`.
    let mut last = FxHashMap::with_capacity_and_hasher(reference.len(), rustc_hash::FxBuildHasher);
    let mut earlier = Vec::with_capacity(reference.len());
    for (index, (_, word)) in reference.iter().enumerate() {
        budget.spend(32)?;
        earlier.push(last.insert(&**word, index));
    }
    let mut taken = vec![false; reference.len()];
    for (place, word) in candidate.iter().rev() {
        if last.is_empty() {
            break;
        }
        budget.spend(500)?;
        let names = synonyms(word).into_iter().chain([&**word]);
        let Some(index) = names.filter_map(|name| last.get(name).copied()).max() else {
            continue;
        };
        let (partner, name) = &reference[index];
        match earlier[index] {
            Some(previous) => last.insert(name, previous),
            None => last.remove(&**name),
        };
        (partners[*place], taken[index]) = (Some(*partner), true);
    }
    candidate.retain(|(place, _)| partners[*place].is_none());
    let mut taken = taken.into_iter();
    reference.retain(|_| taken.next() == Some(false));
    Ok(())
}
