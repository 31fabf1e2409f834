//! Reads a judge's `sampling_params` into [`Sampling`].

use serde_json::Value;

use crate::graders::setup::{ConfigError, Fields};
use crate::json;

/// Parameters under the names that the chat API gives them.
pub(super) type Sampling = Vec<(&'static str, Value)>;

const TOKEN_LIMITS: [&str; 3] = ["max_completions_tokens", "max_completion_tokens", "max_tokens"];
const EFFORTS: [&str; 7] = ["none", "minimal", "low", "medium", "high", "xhigh", "max"];

pub(super) fn read(outer: &mut Fields, default_temperature: Option<f64>) -> Result<Sampling, ConfigError> {
    static NONE: json::Value = json::Value::Object(json::Object::new());
    let given = outer.optional("sampling_params")?.unwrap_or(&NONE);
    let mut fields = outer.nested(outer.place("sampling_params"), given)?;
    let mut sampling = Sampling::new();
    for (key, default, highest) in [("temperature", default_temperature, 2.0), ("top_p", None, 1.0)] {
        match fields.optional(key)?.or(default) {
            Some(number) if (0.0..=highest).contains(&number) => sampling.push((key, number.into())),
            Some(_) => return Err(fields.error(key, format!("expected a number from 0 to {highest}"))),
            None => {}
        }
    }
    if let Some(seed) = fields.optional::<&json::Value>("seed")? {
        sampling.push(("seed", seed.as_i64().ok_or_else(|| fields.error("seed", "expected an integer"))?.into()));
    }
    let mut limit = None;
    for key in TOKEN_LIMITS {
        match fields.optional::<usize>(key)? {
            Some(0) => return Err(fields.error(key, "expected 1 or more")),
            Some(count) if *limit.get_or_insert(count) != count => {
                return Err(fields.error(key, "the token limit is given twice, and differs"));
            }
            _ => {}
        }
    }
    sampling.extend(limit.map(|count| ("max_completion_tokens", count.into())));
    let effort = fields.optional_choice("reasoning_effort", &EFFORTS.map(|effort| (effort, effort)))?;
    sampling.extend(effort.map(|effort| ("reasoning_effort", effort.into())));
    fields.finish()?;
    Ok(sampling)
}
