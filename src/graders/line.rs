//! Reads a [`RowResult`] back from its line, so that writing it again gives the same line.
//!
//! Serde is of no use here: it would round large integers and refuse deep ids and fields.

use serde::de::DeserializeOwned;
use serde::de::value::{Error, StrDeserializer};

use super::{Audit, GraderResult, RowResult};
use crate::digest::Digest;
use crate::json::{self, Object, Value};
use crate::outcome::GradeError;

impl RowResult {
    /// Reads a line of a results file, unless it is not a result with an `audit`.
    pub fn from_line(line: &[u8]) -> Option<Self> {
        let line = json::parse(line).ok()?;
        Some(Self {
            row: count(line.get("row")?)?,
            id: line.get("id").filter(|id| !id.is_null()).cloned(),
            status: word(line.get("status")?)?,
            score: line.get("score")?.as_f64(),
            error: error(&line),
            graders: graders(line.get("graders")?)?,
            output: text(&line, "output"),
            reference: text(&line, "reference"),
            fields: object(&line, "fields"),
            audit: audit(line.get("audit")?)?,
        })
    }
}

fn graders(by_name: &Value) -> Option<Vec<GraderResult>> {
    let grader = |name: &str, result: &Value| {
        let tallies = object(result, "tallies").into_iter();
        Some(GraderResult {
            name: name.into(),
            status: word(result.get("status")?)?,
            score: result.get("score")?.as_f64(),
            error: error(result),
            reason: text(result, "reason"),
            logs: text(result, "logs")?,
            parts: graders(result.get("parts")?)?,
            threshold: result.get("threshold")?.as_f64()?,
            input: text(result, "input"),
            reference: text(result, "reference"),
            details: object(result, "details"),
            tallies: tallies.filter_map(|(name, tally)| Some((name.to_string().into(), count(&tally)?))).collect(),
            cause: None,
            share: None,
        })
    };
    by_name.as_object()?.iter().map(|(name, result)| grader(name, result)).collect()
}

fn audit(audit: &Value) -> Option<Audit> {
    let digest = |key| Digest::from_hex(audit.get(key)?.as_str()?);
    Some(Audit {
        format: count(audit.get("format")?)?,
        item: digest("item"),
        sample: digest("sample"),
        grader: digest("grader")?,
        runtime: text(audit, "runtime")?.into(),
        seed: count(audit.get("seed")?)?,
        redacted: audit.get("redacted").and_then(Value::as_bool).unwrap_or(false),
    })
}

fn error(result: &Value) -> Option<GradeError> {
    let error = result.get("error")?;
    Some(GradeError::new(word(error.get("kind")?)?, text(error, "message")?))
}

fn word<T: DeserializeOwned>(value: &Value) -> Option<T> {
    T::deserialize(StrDeserializer::<Error>::new(value.as_str()?)).ok()
}

fn count(value: &Value) -> Option<u64> {
    match value {
        Value::BigInt(digits) => digits.parse().ok(),
        other => other.as_i64()?.try_into().ok(),
    }
}

fn text(parent: &Value, key: &str) -> Option<String> {
    parent.get(key)?.as_str().map(str::to_owned)
}

fn object(parent: &Value, key: &str) -> Object {
    parent.get(key).and_then(Value::as_object).cloned().unwrap_or_default()
}
