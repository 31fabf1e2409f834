//! How messages and tables spell counts, files, ids and slices.

use std::borrow::Cow;
use std::path::Path;

use indicatif::HumanCount;

use crate::json::Value;
use crate::row::label;

/// "1,200".
pub(crate) fn count(number: impl TryInto<u64>) -> String {
    HumanCount(number.try_into().unwrap_or(u64::MAX)).to_string()
}

/// "1 row", "1,200 rows".
pub(crate) fn rows(number: impl TryInto<u64>) -> String {
    let number = count(number);
    format!("{number} row{}", if number == "1" { "" } else { "s" })
}

pub(crate) fn input_name(path: &Path) -> String {
    if path == "-" { "standard input".to_owned() } else { path.display().to_string() }
}

/// An id or a field as text, unless it is blank. NaN is how pandas leaves a blank, and results hold it as null.
pub(crate) fn filled(value: &Value) -> Option<Cow<'_, str>> {
    match value {
        Value::Null => None,
        Value::Float(number) if !number.is_finite() => None,
        _ => Some(label(value)).filter(|text| !text.is_empty()),
    }
}

/// A slice's value, which the rows that lack the field do not have.
pub(crate) fn slice_name(value: Option<&str>) -> &str {
    value.unwrap_or("(none)")
}
