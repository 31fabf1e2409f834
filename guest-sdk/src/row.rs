//! Reads a row into a grader's own types, and decides whose fault it is when the row does not fit them.

use std::borrow::Cow;

use serde::Deserialize;
use serde::de::{DeserializeOwned, IgnoredAny};
use serde_json::Deserializer;
use serde_json::de::StrRead;

use crate::{Outcome, Score};

/// The parts of a sample whose shape the model chose.
const MODEL_MADE: [&str; 2] = ["output_json", "output_tools"];
/// An integer with this many digits may not fit in an `f64`.
const TOO_MANY_DIGITS: usize = 309;

#[derive(Deserialize)]
struct Row<S, I> {
    sample: S,
    item: I,
}

/// Grades `row`, the JSON text of `{"sample": ..., "item": ...}`, just as the compiled grader would.
///
/// If `sample.output_json` or `sample.output_tools` does not fit the grader's type, the model answered badly:
/// the score is 0, with a reason. Any other misfit is an error.
pub fn grade_row<S, I, R>(row: &str, grade: impl FnOnce(S, I) -> R) -> Result<Score, String>
where
    S: DeserializeOwned,
    I: DeserializeOwned,
    R: Outcome,
{
    // Finding the path to a misfit is slow, so it waits until there is one.
    let read = Row::deserialize(&mut reader(row))
        .or_else(|_| serde_path_to_error::deserialize(&mut reader(&clamp_integers(row))));
    match read {
        Ok(Row { sample, item }) => grade(sample, item).into_score(),
        Err(misfit) => {
            let (path, cause) = (misfit.path().to_string(), misfit.inner().to_string());
            // Lines and columns are those of the host's encoding, which the user never sees.
            let cause = cause.rsplit_once(" at line ").map_or(&*cause, |(cause, _)| cause);
            let message = format!("`{path}` does not fit the grader's type: {cause}");
            if is_model_made(&path, cause) && has_output(row) {
                Ok(Score::new(0).because(message))
            } else {
                Err(message)
            }
        }
    }
}

/// The host has bounded the depth, and a deeply nested answer must not be an error.
fn reader(row: &str) -> Deserializer<StrRead<'_>> {
    let mut reader = Deserializer::from_str(row);
    reader.disable_recursion_limit();
    reader
}

fn has_output(row: &str) -> bool {
    #[derive(Deserialize)]
    #[serde(deny_unknown_fields)]
    struct Empty {}
    Row::<Empty, IgnoredAny>::deserialize(&mut reader(row)).is_err()
}

fn is_model_made(path: &str, cause: &str) -> bool {
    let field = match path.strip_prefix("sample.") {
        Some(inside) => inside.split(['.', '[']).next(),
        None if path == "sample" => cause.strip_prefix("missing field ").map(|name| name.trim_matches('`')),
        None => None,
    };
    field.is_some_and(|field| MODEL_MADE.contains(&field))
}

/// Replaces integers that `serde_json` would refuse with the nearest that it takes.
fn clamp_integers(row: &str) -> Cow<'_, str> {
    let (mut clamped, mut copied) = (String::new(), 0);
    let (mut in_string, mut escaped, mut digits) = (false, false, 0);
    for (at, byte) in row.bytes().enumerate() {
        if !in_string && byte.is_ascii_digit() {
            digits += 1;
            continue;
        }
        if digits >= TOO_MANY_DIGITS && row[at - digits..at].parse().is_ok_and(f64::is_infinite) {
            clamped.extend([&row[copied..at - digits], "1.7976931348623157e308"]);
            copied = at;
        }
        in_string ^= byte == b'"' && !escaped;
        (escaped, digits) = (byte == b'\\' && !escaped, 0);
    }
    if copied == 0 { row.into() } else { (clamped + &row[copied..]).into() }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Value, json};

    #[derive(Deserialize)]
    struct Sample {
        output_json: Answer,
    }

    #[derive(Deserialize)]
    struct Answer {
        total: u32,
    }

    fn typed(sample: &str, item: &str) -> Result<Score, String> {
        let row = format!(r#"{{"sample":{sample},"item":{item}}}"#);
        grade_row(&row, |sample: Sample, item: Answer| sample.output_json.total == item.total)
    }

    #[test]
    fn an_answer_of_the_wrong_shape_scores_zero() {
        let item = r#"{"total":3}"#;
        assert_eq!(typed(r#"{"output_json":{"total":3}}"#, item), Ok(Score::new(1)));
        for (sample, reason) in [
            (r#"{"output_text":"3"}"#, "`sample` does not fit the grader's type: missing field `output_json`"),
            (r#"{"output_json":{}}"#, "`sample.output_json` does not fit the grader's type: missing field `total`"),
        ] {
            assert_eq!(typed(sample, item), Ok(Score::new(0).because(reason)));
        }
    }

    #[test]
    fn any_other_misfit_is_an_error() {
        assert!(typed(r#"{"output_json":{"total":3}}"#, r#"{"total":"3"}"#).unwrap_err().starts_with("`item.total`"));
        assert!(typed("{}", r#"{"total":3}"#).is_err());
        let misnamed = grade_row(r#"{"sample":{"output_text":""},"item":{}}"#, |_: Answer, _: Value| true);
        assert!(misnamed.unwrap_err().contains("missing field `total`"));
    }

    #[test]
    fn deep_and_huge_answers_reach_the_grader() {
        let (deep, huge) = ("[".repeat(300) + &"]".repeat(300), "9".repeat(400));
        let row = format!(r#"{{"sample":{{"deep":{deep},"text":"\\\"{huge}\\","huge":[-{huge},7]}},"item":{{}}}}"#);
        let graded = grade_row(&row, |sample: Value, _: Value| {
            sample["text"] == format!("\\\"{huge}\\") && sample["huge"] == json!([f64::MIN, 7])
        });
        assert_eq!(graded, Ok(Score::new(true)));
    }

    #[test]
    fn a_returned_error_keeps_its_message() {
        let graded = grade_row(r#"{"sample":{},"item":{}}"#, |_: Value, _: Value| "x".parse::<f64>());
        assert_eq!(graded, Err("invalid float literal".into()));
    }
}
