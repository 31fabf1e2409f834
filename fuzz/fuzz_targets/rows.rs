//! Bytes as one JSON value, as a data set of each format, and as cells to be saved as CSV.

#![no_main]

use std::io::{self, Cursor, Read};

use gradebox::json::{self, Object, Value};
use gradebox::{Dataset, Format, Record, RowFormat};
use gradebox_fuzz::OPTIONS;
use libfuzzer_sys::fuzz_target;
use serde::de::IgnoredAny;
use serde_json::Value as Strict;

/// A reader tells a file's kind from its first row, so what follows this is only ever data.
const FIRST_ROW: &str = "{\"an ordinary row\": 1}\n";

fuzz_target!(|data: &[u8]| {
    check_any_file(data);
    let Ok(text) = str::from_utf8(data) else { return assert!(json::parse(data).is_err()) };
    check_json(text);
    check_lines(text);
    check_table(text);
});

/// Each row as JSON, or what is wrong with it or with the file.
fn rows(source: impl Read + Send + 'static, format: Option<Format>) -> Vec<Result<String, String>> {
    let spell = |record: io::Result<Record>| {
        let value = record.map_err(|error| error.to_string())?.into_value().map_err(|error| error.message)?;
        let text = value.to_string();
        assert!(RowFormat::default().read(value).ok().is_none_or(|row| row.item.as_object().is_some()));
        Ok(text)
    };
    match Dataset::from_reader(source, format, &OPTIONS.limits) {
        Ok(dataset) => dataset.map(spell).collect(),
        Err(error) => vec![Err(error.to_string())],
    }
}

fn file(bytes: impl AsRef<[u8]>) -> Cursor<Vec<u8>> {
    Cursor::new(bytes.as_ref().to_vec())
}

/// Hands its bytes over a few at a time, as a pipe may.
struct Trickle<R>(R);

impl<R: Read> Read for Trickle<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.0.by_ref().take(5).read(buffer)
    }
}

fn check_any_file(data: &[u8]) {
    assert!(rows(file(data), None).len() <= data.len() + 1);
    let piped = || file(FIRST_ROW).chain(file(data));
    for format in [Format::Jsonl, Format::Json] {
        assert_eq!(
            rows(Trickle(piped()), Some(format)),
            rows(file([FIRST_ROW.as_bytes(), data].concat()), Some(format))
        );
    }
}

fn check_json(text: &str) {
    let strict = text.replace("-Infinity", "[]").replace("Infinity", "[]").replace("NaN", "[]");
    let is_json = serde_json::from_str::<IgnoredAny>(&strict).is_ok();
    let value = match json::parse_str(text) {
        Ok(value) => value,
        Err(error) => {
            let line = text.split('\n').nth(error.line - 1).unwrap();
            assert!(error.column <= line.chars().count() + 1, "{error}");
            return assert!(!is_json || error.problem.contains("nesting"), "{error}");
        }
    };
    assert!(is_json);
    // Not `==`, since NaN differs from itself.
    assert_eq!(format!("{:?}", json::parse_str(&value.to_string()).unwrap()), format!("{value:?}"));
    // serde_json gives one key a meaning of its own.
    if let Ok(theirs) = serde_json::from_str(text)
        && !text.contains("$serde_json")
    {
        assert!(agree(&value, &theirs), "{value} is not {theirs}");
    }
    if let Value::Array(elements) = &value {
        let expected: Vec<_> = elements.iter().map(|element| Ok(element.to_string())).collect();
        assert_eq!(rows(file(text), Some(Format::Json)), expected);
        if elements.iter().all(|element| element.as_object().is_some()) {
            assert_eq!(rows(file(text), None), expected);
        }
    }
}

fn agree(ours: &Value, theirs: &Strict) -> bool {
    match (ours, theirs) {
        (Value::Array(ours), Strict::Array(theirs)) => {
            ours.len() == theirs.len() && ours.iter().zip(theirs).all(|(a, b)| agree(a, b))
        }
        (Value::Object(ours), Strict::Object(theirs)) => {
            ours.len() == theirs.len() && ours.iter().zip(theirs).all(|(a, b)| **a.0 == **b.0 && agree(a.1, b.1))
        }
        // serde_json reads `-0` and long integers as floats.
        (Value::Int(0) | Value::BigInt(_), Strict::Number(theirs)) => ours.as_f64() == theirs.as_f64(),
        _ => *ours == Value::from(theirs.clone()),
    }
}

/// No line is lost, and a bad one spoils no other.
fn check_lines(text: &str) {
    if text.contains('\u{feff}') {
        return;
    }
    let text = [FIRST_ROW, text].concat();
    let lines = text.split(['\r', '\n']).filter(|line| !line.trim_ascii().is_empty());
    let lines =
        lines.map(|line| line.trim_ascii_end().strip_suffix(',').filter(|rest| rest.ends_with('}')).unwrap_or(line));
    let expected: Vec<_> = lines.map(|line| json::parse_str(line).ok().map(|value| value.to_string())).collect();
    assert_eq!(rows(file(&text), None).into_iter().map(Result::ok).collect::<Vec<_>>(), expected);
}

/// Whatever the cells hold, the separator is found and they come back the same.
fn check_table(text: &str) {
    let mut table = csv::WriterBuilder::new().delimiter(b",;\t|"[text.len() % 4]).from_writer(Vec::new());
    table.write_record(["id", "text"]).unwrap();
    let mut expected = Vec::new();
    for cell in text.split('\0') {
        table.write_record(["7", cell]).unwrap();
        expected.push(Ok(Value::from(Object::from_iter([("id", "7".into()), ("text", cell.into())])).to_string()));
    }
    assert_eq!(rows(file(table.into_inner().unwrap()), Some(Format::Csv)), expected);
}
