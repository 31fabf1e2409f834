//! Lays a [`Summary`], and what else is known of its [`Run`], out as JSON.

use serde_json::{Map, Value, json};

use super::destination::Contents;
use crate::graders::Audit;
use crate::run::{Check, Duplicates, Slices};
use crate::{CommonError, Counts, GraderSummary, Summary};

pub(super) const CONTENTS: Contents =
    Contents { format: "JSON", extensions: &["json"], start: Some("{\n  \"summary_format\":") };

pub(super) struct Run {
    pub complete: bool,
    pub seconds: f64,
    /// That of any row.
    pub audit: Option<Audit>,
    pub duplicates: Option<Duplicates>,
}

pub(super) fn render(run: &Run, summary: &Summary, slices: &[Slices], checks: &[Check]) -> Value {
    let error = |error: &CommonError| json!({"kind": error.kind, "message": error.headline, "rows": error.count, "first_row": error.first_row});
    let slices = slices.iter().map(|slices| {
        let counted = slices.in_order().into_iter().map(|(value, rows)| with_counts(rows, json!({"value": value})));
        (slices.field.clone(), counted.collect())
    });
    let audit = run.audit.as_ref();
    json!({
        "summary_format": 1,
        "complete": run.complete,
        "seconds": run.seconds,
        "audit": audit.map(|it| json!({"grader": it.grader, "runtime": it.runtime, "seed": it.seed})),
        "all": summary.rows,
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

fn with_counts(counts: &Counts, rest: Value) -> Value {
    #[derive(serde::Serialize)]
    struct Both<'a> {
        #[serde(flatten)]
        counts: &'a Counts,
        #[serde(flatten)]
        rest: Value,
    }
    json!(Both { counts, rest })
}
