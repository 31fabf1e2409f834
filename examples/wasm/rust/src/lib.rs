//! Scores the share of the expected fields that the model's JSON answer got right.

use std::collections::BTreeMap;

use gradebox_guest::Value;
use serde::Deserialize;

/// An answer that is not a JSON object does not fit this type, and so scores 0.
#[derive(Deserialize)]
struct Sample {
    output_json: BTreeMap<String, Value>,
}

#[derive(Deserialize)]
struct Item {
    expected: BTreeMap<String, Value>,
}

fn grade(sample: Sample, item: Item) -> Result<f64, &'static str> {
    if item.expected.is_empty() {
        return Err("the item expects no fields");
    }
    let given = |name| sample.output_json.get(name).unwrap_or(&Value::Null);
    let right = item.expected.iter().filter(|(name, value)| given(*name) == *value).count();
    Ok(right as f64 / item.expected.len() as f64)
}

gradebox_guest::grader!(grade);

#[test]
fn half_right_scores_half() {
    let row = r#"{"sample": {"output_json": {"a": 1, "b": 2}}, "item": {"expected": {"a": 1, "b": 3}}}"#;
    assert_eq!(gradebox_guest::grade_row(row, grade), Ok(gradebox_guest::Score::new(0.5)));
}
