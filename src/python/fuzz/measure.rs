//! What a request measures: a `fuzz` scorer, or a [`Distance`] in one of four [`Form`]s.

use super::request::Request;
use crate::metrics::edit::{common_prefix, common_suffix, jaro, lcs, levenshtein, script};
use crate::metrics::fuzzy::{Scorer, Text};
use crate::metrics::{Budget, Refusal, fraction};

#[derive(Clone, Copy)]
pub(super) enum Measure {
    Fuzz(Scorer),
    Distance(Distance, Form),
}

#[derive(Clone, Copy)]
pub(super) enum Distance {
    Levenshtein,
    Indel,
    Hamming,
    Lcs,
    Osa,
    Damerau,
    Prefix,
    Postfix,
    /// Also plain Jaro, whose prefix weight is 0.
    JaroWinkler,
}

#[derive(Clone, Copy)]
pub(super) enum Form {
    Distance,
    Similarity,
    NormalizedDistance,
    NormalizedSimilarity,
}

impl Measure {
    /// In the order of their numbers in a request, as are [`Distance::ALL`] and [`Form::ALL`].
    pub(super) const SCORERS: [Scorer; 10] = [
        Scorer::Ratio,
        Scorer::Partial,
        Scorer::TokenSort,
        Scorer::TokenSet,
        Scorer::Token,
        Scorer::PartialTokenSort,
        Scorer::PartialTokenSet,
        Scorer::PartialToken,
        Scorer::Weighted,
        Scorer::Quick,
    ];

    pub(super) fn score(self, a: &Text, b: &Text, request: &Request, budget: &Budget) -> Result<f64, Refusal> {
        match self {
            Self::Fuzz(scorer) => scorer.score(a, b, request.cutoff, budget),
            Self::Distance(distance, form) => distance.score(form, &a.symbols, &b.symbols, request, budget),
        }
    }
}

impl Distance {
    pub(super) const ALL: [Self; 9] = [
        Self::Levenshtein,
        Self::Indel,
        Self::Hamming,
        Self::Lcs,
        Self::Osa,
        Self::Damerau,
        Self::Prefix,
        Self::Postfix,
        Self::JaroWinkler,
    ];

    /// Gives NaN where Hamming's distance, asked not to pad, meets unequal lengths.
    fn score(self, form: Form, a: &[u32], b: &[u32], request: &Request, budget: &Budget) -> Result<f64, Refusal> {
        let (cutoff, [option, ..]) = (request.cutoff, request.parameters);
        let longer = a.len().max(b.len());
        let out_of = |distance, most| (fraction(distance, 1), fraction(most, 1));
        let (distance, most) = match self {
            Self::Levenshtein => {
                let weights = request.weights();
                #[expect(clippy::cast_precision_loss, reason = "exact below 2^53")]
                (weights.distance(a, b, budget)? as f64, weights.maximum(a.len(), b.len()) as f64)
            }
            Self::Indel => out_of(lcs::indel(a, b, budget)?, a.len() + b.len()),
            Self::Hamming if matches!(form, Form::Similarity) && cutoff > fraction(longer, 1) => return Ok(0.0),
            Self::Hamming if option == 0.0 && a.len() != b.len() => return Ok(f64::NAN),
            Self::Hamming => out_of(script::hamming(a, b).count(), longer),
            Self::Lcs => out_of(longer - lcs::length(a, b, budget)?, longer),
            Self::Osa => out_of(levenshtein::unit::<true>(a, b, budget)?, longer),
            Self::Damerau => out_of(levenshtein::damerau(a, b, budget)?, longer),
            Self::Prefix => out_of(longer - common_prefix(a, b), longer),
            Self::Postfix => out_of(longer - common_suffix(a, b), longer),
            Self::JaroWinkler => {
                let similarity = |least| jaro::similarity(a, b, option, least, budget);
                return Ok(match form {
                    Form::Similarity => similarity(cutoff)?,
                    Form::Distance => Form::NormalizedDistance.of(1.0 - similarity(1.0 - cutoff)?, 1.0, cutoff),
                    _ => form.of(1.0 - similarity(0.0)?, 1.0, cutoff),
                });
            }
        };
        Ok(form.of(distance, most, cutoff))
    }
}

impl Form {
    pub(super) const ALL: [Self; 4] =
        [Self::Distance, Self::Similarity, Self::NormalizedDistance, Self::NormalizedSimilarity];

    /// Expresses a `distance` that could have been `most`, hiding a result worse than `cutoff`.
    fn of(self, distance: f64, most: f64, cutoff: f64) -> f64 {
        let share = if most == 0.0 { 0.0 } else { distance / most };
        match self {
            Self::Distance => distance.min(cutoff + 1.0),
            Self::Similarity if most - distance >= cutoff => most - distance,
            Self::NormalizedDistance if share <= cutoff => share,
            Self::NormalizedSimilarity if 1.0 - share >= cutoff => 1.0 - share,
            Self::NormalizedDistance => 1.0,
            Self::Similarity | Self::NormalizedSimilarity => 0.0,
        }
    }
}
