//! Compares what a candidate printed or returned with what was expected.

use std::collections::HashMap;

use num_bigint::BigInt;
use num_traits::FromPrimitive;

use crate::json::{self, Value};
use crate::python::Failure;

/// How much of a line is shown before the first difference.
const LEAD: usize = 40;

/// Line by line, without white space at line ends or blank lines at the end.
pub(super) fn output(actual: &[u8], expected: &[u8], tolerance: Option<f64>) -> Result<(), Failure> {
    let (mut ours, mut theirs) = (lines(expected), lines(actual));
    for number in 1u64.. {
        match (ours.next(), theirs.next()) {
            (None, None) => break,
            (Some(expected), Some(actual)) if expected == actual => {}
            (Some(expected), Some(actual)) if tolerance.is_some_and(|it| same_tokens(actual, expected, it)) => {}
            (expected, actual) => {
                let problem = match (expected, actual) {
                    (_, None) => "is missing",
                    (None, _) => "is one too many",
                    _ => "differs",
                };
                let (expected, actual) = (expected.unwrap_or_default(), actual.unwrap_or_default());
                return Err(difference(&format!("line {number} of the output {problem}"), expected, actual));
            }
        }
    }
    Ok(())
}

/// `actual` is JSON text from the candidate.
pub(super) fn value(actual: &[u8], expected: &Value, tolerance: Option<f64>) -> Result<(), Failure> {
    let spelt = expected.to_string();
    // No right answer is spelt so much longer, and parsing would take many times its size in memory.
    let plausible = actual.len() <= spelt.len().saturating_mul(32).saturating_add(1 << 16);
    if plausible && json::parse(actual).is_ok_and(|actual| same_value(&actual, expected, tolerance)) {
        return Ok(());
    }
    Err(difference("the result differs", spelt.as_bytes(), actual))
}

fn difference(message: &str, expected: &[u8], actual: &[u8]) -> Failure {
    let agreed = expected.iter().zip(actual).take_while(|(ours, theirs)| ours == theirs).count();
    let skipped = if agreed > 2 * LEAD { agreed - LEAD } else { 0 };
    let extract = |text: &[u8]| {
        let rest = text[skipped..].iter().skip_while(|&&byte| skipped > 0 && byte & 0xC0 == 0x80).take(2000);
        b"...".iter().filter(|_| skipped > 0).chain(rest).copied().collect::<Vec<_>>()
    };
    Failure::wrong(message, extract(expected), extract(actual))
}

fn lines(text: &[u8]) -> impl Iterator<Item = &[u8]> {
    let text = text.trim_ascii_end();
    text.split(|&byte| byte == b'\n').filter(|_| !text.is_empty()).map(<[u8]>::trim_ascii_end)
}

fn same_tokens(actual: &[u8], expected: &[u8], tolerance: f64) -> bool {
    fn tokens(line: &[u8]) -> impl Iterator<Item = &[u8]> {
        line.split(u8::is_ascii_whitespace).filter(|token| !token.is_empty())
    }
    let number = |token| {
        let text = str::from_utf8(token).ok()?;
        text.parse().map(Value::Int).or_else(|_| text.parse().map(Value::Float)).ok()
    };
    let same = |(actual, expected)| {
        actual == expected || number(actual).zip(number(expected)).is_some_and(|(a, e)| is_close(&a, &e, tolerance))
    };
    tokens(actual).count() == tokens(expected).count() && tokens(actual).zip(tokens(expected)).all(same)
}

/// Relative to the expected number alone, so that a huge answer does not widen its own margin.
#[expect(clippy::cast_precision_loss, reason = "the difference is exact, and only then rounded")]
fn is_close(actual: &Value, expected: &Value, tolerance: f64) -> bool {
    let Some((found, wanted)) = actual.as_f64().zip(expected.as_f64()) else { return false };
    let gap = actual.as_i64().zip(expected.as_i64()).map_or((found - wanted).abs(), |(a, e)| a.abs_diff(e) as f64);
    gap.is_finite() && gap <= tolerance * wanted.abs().max(1.0)
}

fn same_value(actual: &Value, expected: &Value, tolerance: Option<f64>) -> bool {
    match (actual, expected) {
        (Value::Array(actual), Value::Array(expected)) => {
            actual.len() == expected.len() && actual.iter().zip(expected).all(|(a, e)| same_value(a, e, tolerance))
        }
        (Value::Object(actual), Value::Object(expected)) => {
            let found: HashMap<_, _> = actual.iter().collect();
            let matches = |(key, wanted)| found.get(key).is_some_and(|found| same_value(found, wanted, tolerance));
            actual.len() == expected.len() && expected.iter().all(matches)
        }
        _ if actual == expected || tolerance.is_some_and(|it| is_close(actual, expected, it)) => true,
        (Value::Float(float), whole @ (Value::Int(_) | Value::BigInt(_)))
        | (whole @ (Value::Int(_) | Value::BigInt(_)), Value::Float(float)) => {
            float.fract() == 0.0 && BigInt::from_f64(*float).is_some_and(|it| it.to_string() == whole.to_string())
        }
        _ => false,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn values_agree(actual: &str, expected: &str, tolerance: Option<f64>) -> bool {
        value(actual.as_bytes(), &json::parse_str(expected).unwrap(), tolerance).is_ok()
    }

    #[test]
    fn values_compare_as_json() {
        for (actual, expected, same) in [
            ("[1.0, {\"b\": 2, \"a\": -0.0}]", "[1, {\"a\": 0, \"b\": 2.0}]", true),
            ("1e22", "10000000000000000000000", true),
            ("9007199254740992.0", "9007199254740993", false),
            ("true", "1", false),
            ("0", "false", false),
            ("{\"a\": 1, \"b\": 2}", "{\"a\": 1}", false),
            ("[1]", "[1, 1]", false),
            ("Infinity", "Infinity", true),
            ("NaN", "NaN", false),
            ("nonsense", "null", false),
        ] {
            assert_eq!(values_agree(actual, expected, None), same, "{actual} and {expected}");
        }
    }

    #[test]
    fn a_tolerance_is_absolute_or_relative_to_the_expected_number() {
        for (actual, expected, close) in [
            ("0.0009", "0", true),
            ("1000999", "1000000", true),
            ("1001001", "1000000", false),
            ("Infinity", "1", false),
            ("1", "Infinity", false),
            ("NaN", "1", false),
            ("true", "1", false),
        ] {
            assert_eq!(values_agree(actual, expected, Some(1e-3)), close, "{actual} and {expected}");
            assert_eq!(output(actual.as_bytes(), expected.as_bytes(), Some(1e-3)).is_ok(), close, "{actual}");
        }
        assert!(output(b"1000000000000000001", b"1000000000000000000", Some(0.0)).is_err());
        assert!(output(b"1 2\n3", b"1\n2 3", Some(1e-3)).is_err());
    }

    #[test]
    fn a_long_line_is_shown_near_its_first_difference() {
        let same = "é".repeat(500);
        let failure = output(format!("a\n{same}x").as_bytes(), format!("a\n{same}y").as_bytes(), None).unwrap_err();
        assert_eq!(failure.message, "line 2 of the output differs");
        assert_eq!(failure.expected, format!("...{}y", "é".repeat(20)));
        assert_eq!(failure.actual, format!("...{}x", "é".repeat(20)));
    }

    #[test]
    fn only_white_space_at_the_ends_is_ignored() {
        let mut random = fastrand::Rng::with_seed(2);
        for _ in 0..2000 {
            let lines: Vec<_> = (0..random.usize(..5)).map(|_| ["", "1", "a b", " 2"][random.usize(..4)]).collect();
            let expected = lines.join("\n");
            let padded = lines.iter().map(|line| [*line, ["\n", " \n", "\t\r\n"][random.usize(..3)]].concat());
            let mut actual = padded.collect::<String>() + &"\n".repeat(random.usize(..3));
            assert_eq!(output(actual.as_bytes(), expected.as_bytes(), None), Ok(()));
            actual.insert(random.usize(..=actual.len()), 'x');
            assert!(output(actual.as_bytes(), expected.as_bytes(), Some(0.1)).is_err(), "{actual:?}");
        }
    }
}
