//! Knows the files that get mistaken for rows, and says what to do with each.

use crate::json::{Object, Value};
use crate::row::RowFormat;

const NOT_TEXT: [(&[&[u8]], &str); 4] = [
    (&[b"\x1F\x8B"], "it is compressed\nhint: pipe it through zcat, and give - in its place"),
    (&[b"\x28\xB5\x2F\xFD", b"\xFD7zXZ", b"BZh91AY"], "it is compressed\nhint: unpack it first"),
    (&[b"PK\x03\x04", b"\xD0\xCF\x11\xE0"], "it is a workbook or a zip archive\nhint: export it as CSV"),
    (&[b"PAR1\x15", b"ARROW1\0", b"\xFF\xFF\xFF\xFF"], "it is Parquet or Arrow\nhint: export it as JSON Lines"),
];

/// What is wrong with a file that begins with `start`, if it is not text.
pub(super) fn not_text(start: &[u8]) -> Option<&'static str> {
    let known = NOT_TEXT.iter().find(|(magics, _)| magics.iter().any(|magic| start.starts_with(magic)));
    let has_zero = start.iter().take(16).any(|&byte| byte == 0);
    known.map(|(_, problem)| *problem).or(has_zero.then_some("it is not text\nhint: save it as UTF-8"))
}

/// What is wrong with a file whose first row is `first`, if it holds results.
pub(super) fn results(first: &Object) -> Option<String> {
    let is_result = ["row", "status", "graders", "audit"].iter().all(|key| first.get(key).is_some());
    is_result.then(|| "it holds results, not rows\nhint: `report`, `calibrate` and `compare` read results".into())
}

/// What is wrong with a file that is the one object `only`, if that is a whole table and would be graded as a row.
pub(super) fn whole_table(only: &Object) -> Option<String> {
    let is_numbered = |object: &Object| !object.is_empty() && object.iter().all(|(key, _)| key.parse::<u64>().is_ok());
    let is_by_column = only.len() > 1 && only.iter().all(|(_, column)| column.as_object().is_some_and(is_numbered));
    let is_by_index = is_numbered(only) && only.iter().all(|(_, row)| row.as_object().is_some());
    let is_split = ["columns", "data"].iter().all(|key| only.get(key).and_then(Value::as_array).is_some());
    let lengths: Vec<_> = only.iter().map(|(_, column)| column.as_array().map_or(0, <[Value]>::len)).collect();
    let is_by_list = lengths.len() > 1 && lengths.iter().all(|&length| length > 1 && length == lengths[0]);
    if is_by_column || is_by_index || is_split || is_by_list {
        let hint =
            r#"in pandas, save it with to_json(orient="records", lines=True); if it is one row, pass --format json"#;
        return Some(format!("it is one object that holds a whole table\nhint: {hint}"));
    }
    let holds_rows = |list: &Value| list.as_array().and_then(<[Value]>::first).is_some_and(is_plainly_a_row);
    let key = Value::from(only.iter().find(|(_, value)| holds_rows(value))?.0.clone());
    (!is_plainly_a_row(&only.clone().into())).then(|| {
        format!(
            "it is one object, with its rows under {key}\nhint: pipe it through jq '.{key}', and give - in its place"
        )
    })
}

/// Whether `value` has an `item`, or an output.
fn is_plainly_a_row(value: &Value) -> bool {
    let has_output = || RowFormat::default().read(value.clone()).map_or(true, |row| row.has_output());
    value.as_object().is_some() && (value.get("item").is_some() || has_output())
}
