//! A [`RowResult`] is one line of a results file. It holds a [`GraderResult`] for each grader, which
//! holds one for each part in turn.

use std::borrow::Cow;
use std::sync::Arc;

use serde::{Deserialize, Serialize, Serializer};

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
    /// Facts particular to the grader's type.
    #[serde(skip_serializing_if = "Object::is_empty")]
    pub details: Object,
    /// Named counts, such as verdicts or tokens, that a summary adds up.
    #[serde(skip)]
    pub tallies: Vec<(Cow<'static, str>, u64)>,
    /// Its weight in the row's score, or `None` if a fallback speaks for it.
    #[serde(skip)]
    pub(super) share: Option<f64>,
}

impl GraderResult {
    /// Roughly the bytes of text held.
    pub(crate) fn weight(&self) -> usize {
        self.logs.len()
            + self.reason.as_ref().map_or(0, String::len)
            + self.error.as_ref().map_or(0, |error| error.message.len())
            + self.details.iter().map(|(_, value)| value.weight()).sum::<usize>()
            + self.parts.iter().map(Self::weight).sum::<usize>()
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
}

impl RowResult {
    pub(crate) fn combining(id: Option<Value>, graders: Vec<GraderResult>) -> Self {
        let counted = || graders.iter().filter_map(|grader| Some((grader, grader.share?)));
        let total: f64 = counted().map(|(_, share)| share).sum();
        let sum_over = |divisor: f64| -> Option<f64> {
            counted().map(|(grader, share)| Some(grader.score? * (share / divisor))).sum()
        };
        // Dividing last is more exact, but huge scores can overflow their sum.
        let mean = sum_over(1.0).map(|sum| sum / total).filter(|mean| mean.is_finite());
        Self {
            row: 0,
            id,
            status: counted().map(|(grader, _)| grader.status).max().unwrap_or(Status::Pass),
            score: mean.or_else(|| sum_over(total)),
            error: graders.iter().find_map(|grader| grader.error.clone()),
            graders,
        }
    }

    pub(crate) fn ungraded(id: Option<Value>, error: GradeError) -> Self {
        let (status, error) = (Status::Error, Some(error));
        Self { row: 0, id, status, score: None, error, graders: Vec::new() }
    }

    /// This result as a line of a results file, newline included.
    #[expect(clippy::missing_panics_doc, reason = "nothing in a result can fail to serialise")]
    pub fn to_line(&self) -> Vec<u8> {
        let mut line = Vec::with_capacity(256);
        serde_json::to_writer(&mut line, self).expect("results have only string keys");
        line.push(b'\n');
        line
    }
}

fn by_name<S: Serializer>(results: &[GraderResult], serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_map(results.iter().map(|result| (&*result.name, result)))
}
