//! [`Texts`] are the fields of a test case that graders compare as text. They keep the spelling that they were typed
//! in, since YAML would turn the answer `1.10` into `1.1`, and `True` into `true`.

use super::named;
use crate::json::Value;
use crate::row::{is_output_field, label};

const TYPES_THAT_COMPARE_TEXT: [&str; 7] =
    ["choice", "exact_match", "fact", "fuzzy", "includes", "regex", "semantic_similarity"];
const TYPES_THAT_RUN_CODE: [&str; 3] = ["code_exec", "python", "wasm"];

pub(super) struct Texts<'a> {
    names: Vec<&'a str>,
    /// Whether some grader's code may want the same field as a number or a boolean.
    seen_by_code: bool,
}

impl<'a> Texts<'a> {
    pub(super) fn of(graders: &[&'a Value]) -> Self {
        let is_among = |types: &[&str], grader: &Value| {
            grader.get("type").and_then(Value::as_str).is_some_and(|name| types.contains(&name))
        };
        let comparing = graders.iter().filter(|grader| is_among(&TYPES_THAT_COMPARE_TEXT, grader));
        let expected = comparing.map(|grader| grader.get("expected_field").and_then(Value::as_str).unwrap_or("ideal"));
        let names = expected.chain(named(graders, "response_field")).map(|name| name.trim_start_matches("item."));
        Self { names: names.collect(), seen_by_code: graders.iter().any(|it| is_among(&TYPES_THAT_RUN_CODE, it)) }
    }

    /// `case`, with its texts as they are in `as_typed`, which has the same shape.
    pub(super) fn respell(&self, case: &Value, as_typed: &Value) -> Result<Value, String> {
        let Value::Object(fields) = case else { return Ok(case.clone()) };
        let respelt = fields.iter().map(|(key, value)| {
            let is_named = self.names.iter().any(|name| name.eq_ignore_ascii_case(key));
            let as_typed = || as_typed.get(key).unwrap_or(value);
            let value = match value {
                _ if &**key == "item" => self.respell(value, as_typed())?,
                Value::Array(answers) if is_named => {
                    let pairs = answers.iter().zip(as_typed().as_array().unwrap_or(answers));
                    Value::Array(pairs.map(|(answer, typed)| self.text(key, answer, typed)).collect::<Result<_, _>>()?)
                }
                _ if is_named || is_output_field(key) => self.text(key, value, as_typed())?,
                _ => value.clone(),
            };
            Ok((key.clone(), value))
        });
        respelt.collect::<Result<_, _>>().map(Value::Object)
    }

    fn text(&self, key: &str, value: &Value, as_typed: &Value) -> Result<Value, String> {
        match as_typed.as_str().filter(|typed| label(value) != *typed) {
            None => Ok(value.clone()),
            Some(typed) if self.seen_by_code => Err(format!(
                "`{key}: {typed}` is text to one grader, and {} to another's code\nhint: quote it, or write {value}",
                value.kind()
            )),
            Some(typed) => Ok(typed.into()),
        }
    }
}
