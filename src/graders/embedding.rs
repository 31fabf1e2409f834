//! `semantic_similarity`, and the `cosine` of `text_similarity`: the angle between the embeddings of an input and
//! of its references.

use futures_util::future::BoxFuture;

use super::judge::Model;
use super::setup::{ConfigError, Fields};
use super::template::Template;
use super::{Call, Kind, Stop, both};
use crate::json::Value;
use crate::judge::{Cause, Failure, Receipt};
use crate::outcome::Scored;

struct Embedding {
    model: Model,
    input: Template,
    reference: Template,
    /// With one, the score says whether the similarity reached it.
    threshold: Option<f64>,
}

pub(super) fn read(fields: &mut Fields) -> Result<Box<dyn Kind>, ConfigError> {
    let threshold = fields.optional("threshold")?.unwrap_or(0.85);
    if !(-1.0..=1.0).contains(&threshold) {
        return Err(fields.error("threshold", "a cosine lies between -1 and 1, so its threshold must too"));
    }
    Ok(Box::new(Embedding {
        model: Model::read(fields, "embeddings_model", Some("text-embedding-3-small"))?,
        input: Template::response(fields)?,
        reference: Template::expected(fields)?,
        threshold: Some(threshold),
    }))
}

/// Reads the rest of a `text_similarity` whose metric is `cosine`.
pub(super) fn cosine(fields: &mut Fields, input: Template, reference: Template) -> Result<Box<dyn Kind>, ConfigError> {
    let model = Model::read(fields, "embeddings_model", Some("text-embedding-3-large"))?;
    Ok(Box::new(Embedding { model, input, reference, threshold: None }))
}

impl Kind for Embedding {
    fn grade<'a>(&'a self, call: &'a mut Call<'_>) -> BoxFuture<'a, Result<Scored, Stop>> {
        Box::pin(async move {
            let (input, references) = both(self.input.render(call.row), self.reference.render_each(call.row))?;
            // Servers refuse empty text, and an empty answer must not escape as an error.
            if references.iter().any(|reference| reference.trim().is_empty()) {
                return Err(self.reference.fault("a reference is empty, so it has no embedding"));
            }
            if input.trim().is_empty() {
                return Err(Stop::miss("the response is empty"));
            }
            let mut receipt = Receipt::default();
            let texts: Vec<&str> = std::iter::once(&input).chain(&references).map(|text| &***text).collect();
            let vectors = self.model.client.embed(&self.model.name, &texts, &mut receipt).await;
            let similarities =
                vectors.and_then(|vectors| vectors[1..].iter().map(|other| similarity(&vectors[0], other)).collect());
            let similarities: Vec<f64> = self.model.settle(call, receipt, similarities)?;
            let best = similarities.iter().copied().fold(-1.0, f64::max);
            call.details.insert("similarity", best);
            if similarities.len() > 1 {
                call.details.insert("scores", Value::Array(similarities.into_iter().map(Value::Float).collect()));
            }
            let missed = self.threshold.filter(|&threshold| best < threshold);
            let reason = missed.map(|threshold| format!("the similarity, {best}, is below {threshold}"));
            Ok(Scored { score: if self.threshold.is_some() { missed.is_none().into() } else { best }, reason })
        })
    }

    fn prepare<'a>(&'a mut self, warnings: &'a mut Vec<ConfigError>) -> BoxFuture<'a, Result<(), ConfigError>> {
        self.model.prepare(warnings)
    }
}

fn similarity(a: &[f64], b: &[f64]) -> Result<f64, Failure> {
    let dot = |a: &[f64], b: &[f64]| a.iter().zip(b).map(|(a, b)| a * b).sum::<f64>();
    // One root of the product gives exactly 1 for equal vectors.
    let lengths = (dot(a, a) * dot(b, b)).sqrt();
    if a.len() != b.len() || !lengths.is_normal() {
        return Err(Cause::Parse.because("the server gave embeddings that are zero, or differ in size"));
    }
    Ok(dot(a, b) / lengths)
}
