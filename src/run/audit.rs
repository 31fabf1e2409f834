//! What ties a result to its row: the row's [`digests`], and the fields that a [`Recording`] keeps.

use crate::digest::{Digest, Digester};
use crate::graders::RowResult;
use crate::json::{Object, Text, Value};
use crate::row::Row;

/// What results keep of their rows.
#[derive(Clone, Debug, Default)]
pub struct Recording {
    /// Fields to copy into each result, such as labels and slices.
    pub keep: Vec<String>,
    /// Whether to leave out all text that may come from a row.
    pub redact: bool,
}

impl Recording {
    pub(super) fn fields(&self, row: Option<&Row>) -> Object {
        let value = |name| row.and_then(|row| row.field(name)).cloned().unwrap_or_default();
        self.keep.iter().map(|name| (name.as_str(), value(name))).collect()
    }

    pub(super) fn apply(&self, result: RowResult) -> RowResult {
        if self.redact { result.redacted() } else { result }
    }
}

/// The hashes of the item and of the sample. Each field of the row goes into one of them.
pub(super) fn digests(row: &Row, response_fields: &[String]) -> (Digest, Digest) {
    let is_source = |key: &Text| row.output_field.as_ref().is_some_and(|name| key.eq_ignore_ascii_case(name));
    let is_output = |key: &Text| is_source(key) || response_fields.iter().any(|name| key.eq_ignore_ascii_case(name));
    let in_item = || row.item.as_object().into_iter().flat_map(Object::iter);

    let mut item = Digester::default();
    item.entries(in_item().filter(|(key, _)| !is_output(key)));
    if row.extra.iter().any(|(key, _)| !is_output(key)) {
        item.entries(row.extra.iter().filter(|(key, _)| !is_output(key)));
    }

    let mut sample = Digester::default();
    sample.value(row.sample.given());
    let is_repeat = |key, value| is_source(key) && row.sample.get("output_text") == Some(value);
    sample.entries(in_item().chain(row.extra.iter()).filter(|&(key, value)| is_output(key) && !is_repeat(key, value)));
    (item.finish(), sample.finish())
}

/// Why an `earlier` result does not belong where `expected` does. The runtime may differ, since each line names its own.
pub(super) fn mismatch(earlier: &RowResult, expected: &RowResult) -> Option<String> {
    let (was, now, row) = (&earlier.audit, &expected.audit, earlier.row);
    // As written, since JSON has no room for some values, such as NaN.
    let same = |a: &Value, b: &Value| a == b || serde_json::to_vec(a).ok() == serde_json::to_vec(b).ok();
    let kept = &earlier.fields;
    let same_fields = kept.len() == expected.fields.len()
        && expected.fields.iter().all(|(name, value)| kept.get(name).is_some_and(|kept| same(kept, value)));
    Some(if was.format != now.format {
        format!("it is in format {}, and this release writes format {}", was.format, now.format)
    } else if was.grader != now.grader {
        "the grader, a file that it names or the limits have changed".to_owned()
    } else if was.seed != now.seed {
        format!("it was graded with --seed {}", was.seed)
    } else if was.redacted != now.redacted {
        format!("it was written {} --redact", if was.redacted { "with" } else { "without" })
    } else if was.item != now.item {
        format!("the data has changed at row {row}")
    } else if was.sample != now.sample {
        format!("the data has changed: row {row} has another output")
    } else if !same(earlier.id.as_ref().unwrap_or(&Value::Null), expected.id.as_ref().unwrap_or(&Value::Null)) {
        "it was written with another --id-field".to_owned()
    } else if !same_fields {
        let names: Vec<_> = kept.iter().map(|(name, _)| &**name).collect();
        format!("it was written with other fields for --keep and --by: [{}]", names.join(", "))
    } else {
        return None;
    })
}
