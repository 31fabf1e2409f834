//! A [`RowResult`] is one line of a results file. It holds a [`GraderResult`] for each grader, which
//! holds one for each part in turn, and an [`Audit`] that ties it to what was graded.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::sync::Arc;

use serde::{Deserialize, Serialize, Serializer};

use crate::digest::Digest;
use crate::json::{Object, Value};
use crate::outcome::GradeError;

/// A failure that every other row would meet too, such as a refused API key. It stops a run.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{0}")]
pub struct Fatal(pub String);

/// How a row, or one grader on it, came out. Later variants outrank earlier ones.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Status {
    /// The score reached the pass threshold.
    Pass,
    /// The score fell short.
    Fail,
    /// There is no score.
    Error,
}

/// Why a grader failed or erred, where that is finer than an error's kind. Results files do not hold it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Cause {
    /// A `sample` path needs JSON, and the model's output is not.
    OutputNotJson,
    /// A `sample` path names something else that the output lacks.
    Unresolved,
    /// A call of a model failed.
    Judge(crate::judge::Cause),
    /// The outcome is that of a part, or of a grader that this one waited for.
    HandedOn,
}

/// What one grader made of one row.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct GraderResult {
    /// The grader's name, or a part's key in its `multi`.
    #[serde(skip)]
    pub name: Arc<str>,
    /// Pass, fail or error.
    pub status: Status,
    /// The score, unless there was an error.
    pub score: Option<f64>,
    /// The error, if there is no score.
    pub error: Option<GradeError>,
    /// Why it scored so, if the grader said.
    pub reason: Option<String>,
    /// What the grader printed.
    pub logs: String,
    /// The results of a `multi`'s parts.
    #[serde(serialize_with = "by_name")]
    pub parts: Vec<GraderResult>,
    /// The score at which it passes.
    pub threshold: f64,
    /// The text that it looked at, if that is not the row's `output`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub input: Option<String>,
    /// The text that it compared against, if that is not the row's `reference`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reference: Option<String>,
    /// Facts particular to the grader's type.
    #[serde(skip_serializing_if = "Object::is_empty")]
    pub details: Object,
    /// Named counts, such as verdicts or tokens, that a summary adds up.
    #[serde(skip_serializing_if = "Vec::is_empty", serialize_with = "summed")]
    pub tallies: Vec<(Cow<'static, str>, u64)>,
    #[serde(skip)]
    pub(crate) cause: Option<Cause>,
    /// Its weight in the row's score, or `None` if a fallback speaks for it.
    #[serde(skip)]
    pub(super) share: Option<f64>,
}

impl GraderResult {
    /// Roughly the bytes of text held.
    fn weight(&self) -> usize {
        self.logs.len()
            + [&self.reason, &self.input, &self.reference].into_iter().flatten().map(String::len).sum::<usize>()
            + self.error.as_ref().map_or(0, |error| error.message.len())
            + self.details.iter().map(|(_, value)| value.weight()).sum::<usize>()
            + self.parts.iter().map(Self::weight).sum::<usize>()
    }

    /// Whether it, or a part, sent a request to a model.
    pub(crate) fn asked_a_model(&self) -> bool {
        self.details.get("attempts").is_some() || self.parts.iter().any(Self::asked_a_model)
    }
}

/// What was graded, and by what.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Audit {
    /// The version of the results format.
    pub format: u64,
    /// A hash of the row without the model's output, unless the data was not a row.
    pub item: Option<Digest>,
    /// A hash of the model's output, unless the data was not a row.
    pub sample: Option<Digest>,
    /// A hash of the config, the files that it names and the limits.
    pub grader: Digest,
    /// The version of gradebox.
    pub runtime: Cow<'static, str>,
    /// The seed.
    pub seed: u64,
    /// Whether text was taken out of the result.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub redacted: bool,
}

impl Audit {
    pub(crate) fn new(grader: Digest, seed: u64) -> Self {
        let runtime = env!("CARGO_PKG_VERSION").into();
        Self { format: 1, item: None, sample: None, grader, runtime, seed, redacted: false }
    }
}

/// What all the graders made of one row.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct RowResult {
    /// The row's place in its data set, from 0.
    pub row: u64,
    /// The row's own id, if it has one.
    pub id: Option<Value>,
    /// An error if any grader erred, else a pass if all passed, or their fallbacks did.
    pub status: Status,
    /// The weighted mean of the graders' scores, unless there was an error.
    pub score: Option<f64>,
    /// The first error, if there is no score.
    pub error: Option<GradeError>,
    /// Each grader's result. It is empty if the row reached none.
    #[serde(serialize_with = "by_name")]
    pub graders: Vec<GraderResult>,
    /// The model's output, cut if it is long.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub output: Option<String>,
    /// The first text that a grader compared against, cut if it is long.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reference: Option<String>,
    /// The fields of the row that were asked to be kept.
    #[serde(skip_serializing_if = "Object::is_empty")]
    pub fields: Object,
    /// What was graded, and by what.
    pub audit: Audit,
}

impl RowResult {
    /// A result that says only what is to be graded.
    pub(crate) fn blank(id: Option<Value>, fields: Object, audit: Audit) -> Self {
        let (status, graders) = (Status::Error, Vec::new());
        Self { row: 0, id, status, score: None, error: None, graders, output: None, reference: None, fields, audit }
    }

    pub(crate) fn combining(self, graders: Vec<GraderResult>) -> Self {
        let counted = || graders.iter().filter_map(|grader| Some((grader, grader.share?)));
        let total: f64 = counted().map(|(_, share)| share).sum();
        let sum_over = |divisor: f64| -> Option<f64> {
            counted().map(|(grader, share)| Some(grader.score? * (share / divisor))).sum()
        };
        // Dividing last is more exact, but huge scores can overflow their sum.
        let mean = sum_over(1.0).map(|sum| sum / total).filter(|mean| mean.is_finite());
        Self {
            status: counted().map(|(grader, _)| grader.status).max().unwrap_or(Status::Pass),
            score: mean.or_else(|| sum_over(total)),
            error: graders.iter().find_map(|grader| grader.error.clone()),
            graders,
            ..self
        }
    }

    pub(crate) fn ungraded(self, error: GradeError) -> Self {
        Self { error: Some(error), ..self }
    }

    /// Roughly the bytes of text held.
    pub(crate) fn weight(&self) -> usize {
        [&self.output, &self.reference].into_iter().flatten().map(String::len).sum::<usize>()
            + self.fields.iter().map(|(_, value)| value.weight()).sum::<usize>()
            + self.graders.iter().map(GraderResult::weight).sum::<usize>()
    }

    /// This result as a line of a results file, newline included.
    #[expect(clippy::missing_panics_doc, reason = "nothing in a result can fail to serialise")]
    pub fn to_line(&self) -> Vec<u8> {
        let mut line = Vec::with_capacity(512);
        serde_json::to_writer(&mut line, self).expect("results have only string keys");
        line.push(b'\n');
        line
    }
}

fn by_name<S: Serializer>(results: &[GraderResult], serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_map(results.iter().map(|result| (&*result.name, result)))
}

/// A grader that makes several calls has the same tally more than once.
fn summed<S: Serializer>(tallies: &[(Cow<str>, u64)], serializer: S) -> Result<S::Ok, S::Error> {
    let mut sums = BTreeMap::<&str, u64>::new();
    for (name, count) in tallies {
        let sum = sums.entry(name).or_default();
        *sum = sum.saturating_add(*count);
    }
    sums.serialize(serializer)
}
