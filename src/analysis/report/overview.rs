//! An [`Overview`] is all that a report says about a run as a whole: [`Counts`] and a [`Histogram`]
//! for each grader, counts for each slice, and errors by kind.

use std::cmp::Reverse;

use indexmap::IndexMap;
use serde::Serialize;

use crate::analysis::Refusal;
use crate::analysis::calibrate::Calibration;
use crate::analysis::field::Field;
use crate::analysis::scale::round_steps;
use crate::analysis::table::{Column, Table};
use crate::graders::Status;
use crate::outcome::ErrorKind;
use crate::run::{Counts, GraderSummary, Slices, Summary};

const BARS: usize = 20;
const MESSAGES_FOR_EACH_KIND: usize = 5;

#[derive(Serialize)]
pub(crate) struct Overview {
    file: String,
    audit: Option<serde_json::Value>,
    /// The whole row first.
    graders: Vec<ForGrader>,
    pub(super) slices: Vec<ForField>,
    errors: Vec<ForKind>,
    pub calibration: Option<Calibration>,
    pub warnings: Vec<String>,
    /// The same totals, as `run` prints them.
    #[serde(skip)]
    pub summary: Summary,
}

#[derive(Serialize)]
struct ForGrader {
    grader: Vec<String>,
    threshold: Option<f64>,
    #[serde(flatten)]
    counts: Counts,
    histogram: Histogram,
}

/// A bar holds its lower edge, and the last holds both.
#[derive(Serialize)]
struct Histogram {
    edges: Vec<f64>,
    passed: Vec<u64>,
    failed: Vec<u64>,
}

#[derive(Serialize)]
pub(super) struct ForField {
    field: String,
    values: Vec<ForValue>,
    /// Each row's place in `values`.
    #[serde(skip)]
    pub of_row: Vec<usize>,
}

#[derive(Serialize)]
struct ForValue {
    value: Option<String>,
    #[serde(flatten)]
    counts: Counts,
}

#[derive(Serialize)]
struct ForKind {
    kind: ErrorKind,
    rows: u64,
    /// The commonest.
    messages: Vec<serde_json::Value>,
}

impl Overview {
    /// `summary` has the errors, and gets the counts.
    pub(super) fn of(
        table: &Table,
        by: &[&Field],
        mut summary: Summary,
        audit: Option<serde_json::Value>,
        calibration: Option<Calibration>,
    ) -> Result<Self, Refusal> {
        let graders: Vec<_> = table.row_and_graders().map(ForGrader::of).collect();
        (summary.rows, summary.graders) = (graders[0].counts, summaries(&graders, &[]));
        let cautions = calibration.iter().flat_map(|calibration| &calibration.warnings);
        Ok(Self {
            file: table.name.clone(),
            audit,
            graders,
            slices: by.iter().map(|field| ForField::of(field, &table.columns[0])).collect::<Result<_, _>>()?,
            errors: by_kind(&summary),
            warnings: table.warnings.iter().chain(cautions).cloned().collect(),
            calibration,
            summary,
        })
    }

    pub(crate) fn slice_counts(&self) -> Vec<Slices> {
        let counts = |it: &ForField| it.values.iter().map(|slice| (slice.value.clone(), slice.counts)).collect();
        self.slices.iter().map(|it| Slices { field: it.field.clone(), counts: counts(it) }).collect()
    }
}

fn summaries(graders: &[ForGrader], parent: &[String]) -> Vec<GraderSummary> {
    let summary = |it: &ForGrader| {
        let (name, _) = it.grader.split_last().filter(|(_, above)| *above == parent)?;
        let (counts, parts) = (it.counts, summaries(graders, &it.grader));
        Some(GraderSummary { name: name.as_str().into(), counts, tallies: std::collections::BTreeMap::new(), parts })
    };
    graders.iter().filter_map(summary).collect()
}

impl ForGrader {
    fn of(column: &Column) -> Self {
        let extreme = |pick: fn(f64, f64) -> f64| column.scores.iter().copied().reduce(pick).filter(|it| !it.is_nan());
        let edges = round_steps(extreme(f64::min).unwrap_or(0.0), extreme(f64::max).unwrap_or(0.0), BARS);
        let bars = edges.len() - 1;
        let (mut counts, mut passed, mut failed) = (Counts::default(), vec![0; bars], vec![0; bars]);
        for outcome in (0..column.scores.len()).map(|index| column.get(index)) {
            counts.add(outcome.status, outcome.score);
            if let Some(score) = outcome.score {
                let heights = if outcome.status == Status::Pass { &mut passed } else { &mut failed };
                heights[edges[1..bars].partition_point(|&edge| edge <= score)] += 1;
            }
        }
        let histogram = Histogram { edges, passed, failed };
        Self { grader: column.path.clone(), threshold: column.threshold, counts, histogram }
    }
}

impl ForField {
    fn of(field: &Field, column: &Column) -> Result<Self, Refusal> {
        let outcomes = (0..column.scores.len()).map(|index| (index, column.get(index)));
        let slices =
            field.slices(outcomes, |counts: &mut Counts, outcome| counts.add(outcome.status, outcome.score))?;
        let (mut places, mut values) = (vec![0; field.values.len()], Vec::new());
        for (code, counts) in slices {
            places[code] = values.len();
            values.push(ForValue { value: field.value(code).map(str::to_owned), counts });
        }
        let of_row = (0..column.scores.len()).map(|index| places[field.code(index)]).collect();
        Ok(Self { field: field.name.clone(), values, of_row })
    }
}

fn by_kind(summary: &Summary) -> Vec<ForKind> {
    let mut kinds = IndexMap::new();
    for error in summary.errors() {
        let entry = kinds.entry(error.kind).or_insert(ForKind { kind: error.kind, rows: 0, messages: Vec::new() });
        entry.rows += error.count;
        if entry.messages.len() < MESSAGES_FOR_EACH_KIND {
            let (headline, first_row) = (&error.headline, error.first_row);
            entry.messages.push(serde_json::json!({"headline": headline, "rows": error.count, "first_row": first_row}));
        }
    }
    let mut kinds: Vec<_> = kinds.into_values().collect();
    kinds.sort_by_key(|kind| Reverse(kind.rows));
    kinds
}
