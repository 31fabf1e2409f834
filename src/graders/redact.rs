//! Takes all text that may come from a row out of a [`RowResult`].
//!
//! Results are taken apart field by field, so that a new field does not compile until it is dealt with here.

use super::{GraderResult, RowResult};
use crate::digest::Digester;
use crate::json::{Object, Value};
use crate::outcome::GradeError;

/// Details that are only ever counts and flags.
const HARMLESS_DETAILS: [&str; 3] = ["attempts", "usage", "skipped"];

/// What stands for `text` in redacted results.
pub(crate) fn masked(text: &str) -> String {
    let mut digester = Digester::default();
    digester.bytes(b's', text.as_bytes());
    format!("#{}", digester.finish())
}

/// A number may be as private as a name, so only flags are kept.
fn masked_value(value: Value) -> Value {
    match value {
        Value::Null | Value::Bool(_) => value,
        other => masked(&crate::row::label(&other)).into(),
    }
}

fn without_message(error: Option<GradeError>) -> Option<GradeError> {
    error.map(|error| GradeError::new(error.kind, ""))
}

impl RowResult {
    pub(crate) fn redacted(self) -> Self {
        let Self { row, id, status, score, error, graders, output, reference, fields, mut audit } = self;
        audit.redacted = true;
        Self {
            row,
            id: id.map(masked_value),
            status,
            score,
            error: without_message(error),
            graders: graders.into_iter().map(GraderResult::redacted).collect(),
            output: output.as_deref().map(masked),
            reference: reference.as_deref().map(masked),
            fields: fields.into_iter().map(|(name, value)| (name, masked_value(value))).collect(),
            audit,
        }
    }
}

impl GraderResult {
    fn redacted(self) -> Self {
        Self {
            name: self.name,
            status: self.status,
            score: self.score,
            error: without_message(self.error),
            reason: None,
            logs: String::new(),
            parts: self.parts.into_iter().map(Self::redacted).collect(),
            threshold: self.threshold,
            input: self.input.as_deref().map(masked),
            reference: self.reference.as_deref().map(masked),
            details: self.details.into_iter().filter(|(key, _)| HARMLESS_DETAILS.contains(&&**key)).collect::<Object>(),
            tallies: self.tallies,
            cause: self.cause,
            share: self.share,
        }
    }
}
