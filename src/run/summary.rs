//! A [`Summary`] adds results up in bounded memory: [`Counts`] for the rows, a [`GraderSummary`]
//! for each grader and part, and the [`CommonError`]s.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde::ser::{Serialize, SerializeStruct, Serializer};

use crate::graders::{GraderResult, RowResult, Status};
use crate::outcome::{ErrorKind, GradeError};

/// Past this many different messages, errors are told apart by kind alone.
const MAX_DISTINCT_ERRORS: usize = 1000;

/// The totals of a run.
#[derive(Clone, Debug, Default)]
pub struct Summary {
    /// Whole rows.
    pub rows: Counts,
    /// Each grader. A row that reached no grader is an error for all of them.
    pub graders: Vec<GraderSummary>,
    errors: BTreeMap<(ErrorKind, String), CommonError>,
}

/// The totals of one grader or part.
#[derive(Clone, Debug)]
pub struct GraderSummary {
    /// Its name.
    pub name: Arc<str>,
    /// How its rows came out.
    pub counts: Counts,
    /// The sums of its results' tallies.
    pub tallies: BTreeMap<String, u64>,
    /// A `multi`'s parts.
    pub parts: Vec<GraderSummary>,
}

/// How many rows passed, failed and erred.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Counts {
    /// Rows that passed.
    pub passed: u64,
    /// Rows that failed.
    pub failed: u64,
    /// Rows with no score.
    pub errored: u64,
    score_sum: f64,
}

/// Errors whose messages differ in numbers at most.
#[derive(Clone, Debug)]
pub struct CommonError {
    /// Their kind.
    pub kind: ErrorKind,
    /// The telling line of the first one's message.
    pub headline: String,
    /// The first row to have it.
    pub first_row: u64,
    /// How many rows had it.
    pub count: u64,
}

#[expect(clippy::cast_precision_loss, reason = "counts stay far below 2^53")]
fn ratio(amount: f64, count: u64) -> Option<f64> {
    (count > 0).then(|| amount / count as f64)
}

impl Counts {
    /// Counts one row.
    pub fn add(&mut self, status: Status, score: Option<f64>) {
        match status {
            Status::Pass => self.passed += 1,
            Status::Fail => self.failed += 1,
            Status::Error => self.errored += 1,
        }
        self.score_sum += score.unwrap_or(0.0);
    }

    /// All rows.
    pub fn total(&self) -> u64 {
        self.passed + self.failed + self.errored
    }

    /// The share of all rows that passed, errored ones included.
    #[expect(clippy::cast_precision_loss, reason = "counts stay far below 2^53")]
    pub fn pass_rate(&self) -> Option<f64> {
        ratio(self.passed as f64, self.total())
    }

    /// The mean of the rows that have a score.
    pub fn mean(&self) -> Option<f64> {
        ratio(self.score_sum, self.passed + self.failed)
    }

    /// The mean of all rows, with each error as 0.
    pub fn mean_with_errors(&self) -> Option<f64> {
        ratio(self.score_sum, self.total())
    }
}

/// With the total, the rate and the means.
impl Serialize for Counts {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut fields = serializer.serialize_struct("Counts", 7)?;
        fields.serialize_field("rows", &self.total())?;
        fields.serialize_field("passed", &self.passed)?;
        fields.serialize_field("failed", &self.failed)?;
        fields.serialize_field("errored", &self.errored)?;
        fields.serialize_field("pass_rate", &self.pass_rate())?;
        fields.serialize_field("mean", &self.mean())?;
        fields.serialize_field("mean_with_errors", &self.mean_with_errors())?;
        fields.end()
    }
}

impl Summary {
    /// Counts one result.
    pub fn add(&mut self, result: &RowResult) {
        add_graders(&mut self.graders, &result.graders, self.rows.total());
        self.rows.add(result.status, result.score);
        if let Some(error) = &result.error {
            self.add_error(error, result.row);
        }
    }

    /// The errors, commonest first.
    pub fn errors(&self) -> Vec<&CommonError> {
        let mut errors: Vec<_> = self.errors.values().collect();
        errors.sort_by_key(|error| (std::cmp::Reverse(error.count), error.first_row));
        errors
    }

    pub(crate) fn add_error(&mut self, error: &GradeError, first_row: u64) {
        let kind = error.kind;
        let mut headline = error.headline();
        let mut key = (kind, headline.replace(|c: char| c.is_ascii_digit(), ""));
        if self.errors.len() >= MAX_DISTINCT_ERRORS && !self.errors.contains_key(&key) {
            (key.1, headline) = (String::new(), "other messages".to_owned());
        }
        self.errors.entry(key).or_insert(CommonError { kind, headline, first_row, count: 0 }).count += 1;
    }
}

fn add_graders(summaries: &mut Vec<GraderSummary>, results: &[GraderResult], earlier_rows: u64) {
    summaries.extend(results.iter().skip(summaries.len()).map(|result| GraderSummary {
        name: result.name.clone(),
        counts: Counts { errored: earlier_rows, ..Counts::default() },
        tallies: BTreeMap::new(),
        parts: Vec::new(),
    }));
    for (index, summary) in summaries.iter_mut().enumerate() {
        let Some(result) = results.get(index) else {
            summary.counts.add(Status::Error, None);
            add_graders(&mut summary.parts, &[], earlier_rows);
            continue;
        };
        summary.counts.add(result.status, result.score);
        for (name, count) in &result.tallies {
            let sum = summary.tallies.entry(name.to_string()).or_default();
            *sum = sum.saturating_add(*count);
        }
        add_graders(&mut summary.parts, &result.parts, earlier_rows);
    }
}
