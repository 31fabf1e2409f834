//! Lays a [`Summary`], and what else is known of its [`Run`], out as JSON.

use serde_json::{Map, Value, json};

use crate::graders::Audit;
use crate::run::{Check, Duplicates, Slices};
use crate::{CommonError, Counts, GraderSummary, Summary};

/// How every summary begins.
pub(super) const START: &str = "{\n  \"summary_format\":";

pub(super) struct Run {
    pub complete: bool,
    pub seconds: f64,
    /// That of any row.
    pub audit: Option<Audit>,
    pub duplicates: Option<Duplicates>,
}

pub(super) fn render(run: &Run, summary: &Summary, slices: &[Slices], checks: &[Check]) -> Value {
    let error = |error: &CommonError| json!({"kind": error.kind, "message": error.headline, "rows": error.count, "first_row": error.first_row});
    let slices = slices.iter().map(|Slices { field, counts }| {
        let slices = counts.iter().map(|(value, rows)| with_counts(rows, json!({"value": value})));
        (field.clone(), slices.collect())
    });
    let audit = run.audit.as_ref();
    json!({
        "summary_format": 1,
        "complete": run.complete,
        "seconds": run.seconds,
        "audit": audit.map(|it| json!({"grader": it.grader, "runtime": it.runtime, "seed": it.seed})),
        "all": with_counts(&summary.rows, json!({})),
        "graders": graders(&summary.graders),
        "slices": slices.collect::<Map<_, _>>(),
        "errors": summary.errors().into_iter().map(error).collect::<Value>(),
        "duplicate_ids": run.duplicates,
        "gates": checks,
    })
}

fn graders(summaries: &[GraderSummary]) -> Map<String, Value> {
    let one = |grader: &GraderSummary| {
        with_counts(&grader.counts, json!({"tallies": grader.tallies, "parts": graders(&grader.parts)}))
    };
    summaries.iter().map(|grader| (grader.name.to_string(), one(grader))).collect()
}

fn with_counts(counts: &Counts, mut object: Value) -> Value {
    object["rows"] = counts.total().into();
    object["passed"] = counts.passed.into();
    object["failed"] = counts.failed.into();
    object["errored"] = counts.errored.into();
    object["pass_rate"] = counts.pass_rate().into();
    object["mean"] = counts.mean().into();
    object["mean_with_errors"] = counts.mean_with_errors().into();
    object
}
