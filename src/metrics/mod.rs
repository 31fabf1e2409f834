//! Pure functions that compare texts.
//!
//! A [`Metric`] scores a candidate against a reference, with any language data ([`Punkt`],
//! [`WordNet`]) that it needs. `edit` and `fuzzy` also serve the guest package `rapidfuzz`. All
//! work is charged to a [`Budget`], and ends in a [`Refusal`] when that is spent.

mod budget;
pub(crate) mod edit;
pub(crate) mod fuzzy;
mod meteor;
mod ngram;
#[cfg(test)]
mod tests;
mod words;

pub(crate) use budget::Held;
pub(crate) use budget::{Budget, Refusal};
pub(crate) use meteor::WordNet;
use words::Numbered;
pub(crate) use words::Punkt;

/// A similarity from 0 to 1.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Metric<'a> {
    /// `RapidFuzz`'s `fuzz.ratio`, over 100.
    FuzzyMatch,
    /// NLTK's `sentence_bleu`, with smoothing method 4.
    Bleu(&'a Punkt),
    /// NLTK's `sentence_gleu`.
    Gleu(&'a Punkt),
    /// NLTK's `meteor_score`.
    Meteor(&'a Punkt, &'a WordNet),
    /// The F-measure of `rouge-score` over runs of this many words.
    RougeN(std::num::NonZeroU8),
    /// The F-measure of `rouge-score` over the longest common subsequence of words.
    RougeL,
}

impl Metric<'_> {
    /// How like `reference` the `candidate` is.
    pub(crate) fn score(self, candidate: &str, reference: &str, budget: &Budget) -> Result<f64, Refusal> {
        let size = candidate.len() + reference.len();
        let _held = budget.hold(size, self.bytes_per_byte())?;
        budget.spend(100 + size)?;
        let tokenised =
            |punkt| Ok([words::tokenise(candidate, punkt, budget)?, words::tokenise(reference, punkt, budget)?]);
        let numbered =
            |[candidate, reference]: [String; 2]| Numbered::new(candidate.as_bytes(), reference.as_bytes(), budget);
        let simplified = || Numbered::new(&words::alphanumeric(candidate), &words::alphanumeric(reference), budget);
        match self {
            Self::FuzzyMatch if candidate.is_ascii() && reference.is_ascii() => {
                Ok(fuzzy::ratio(candidate.as_bytes(), reference.as_bytes(), 0.0, budget)? / 100.0)
            }
            Self::FuzzyMatch => {
                let [a, b] = [candidate, reference].map(|text| {
                    let mut symbols = Vec::with_capacity(text.len());
                    symbols.extend(text.chars().map(u32::from));
                    symbols
                });
                Ok(fuzzy::ratio(&a, &b, 0.0, budget)? / 100.0)
            }
            Self::Bleu(punkt) => ngram::bleu(&numbered(tokenised(punkt)?)?, budget),
            Self::Gleu(punkt) => ngram::gleu(&numbered(tokenised(punkt)?)?, budget),
            Self::Meteor(punkt, wordnet) => {
                let [candidate, reference] = tokenised(punkt)?.map(|words| words.to_lowercase());
                meteor::score(&candidate, &reference, wordnet, budget)
            }
            Self::RougeN(order) => ngram::rouge_n(&simplified()?, order.get().into(), budget),
            Self::RougeL => ngram::rouge_l(&simplified()?, budget),
        }
    }

    /// The memory needed for each byte of text, when every word is as short as can be.
    fn bytes_per_byte(self) -> usize {
        match self {
            Self::FuzzyMatch => 5,
            Self::Meteor(..) => 128,
            Self::Bleu(_) | Self::Gleu(_) => 64,
            Self::RougeN(_) | Self::RougeL => 32,
        }
    }
}

/// `part` over `whole`, or 0 if that is empty.
#[expect(clippy::cast_precision_loss, reason = "counts stay far below 2^53")]
pub(crate) fn fraction(part: usize, whole: usize) -> f64 {
    if whole == 0 { 0.0 } else { part as f64 / whole as f64 }
}

/// Python's `str.isspace`.
fn is_python_space(c: char) -> bool {
    c.is_whitespace() || matches!(c, '\x1C'..='\x1F')
}
