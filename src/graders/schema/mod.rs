//! A [`Schema`] is a JSON Schema that can refer to no file and no address, and is checked within the limits.
//!
//! The library knows no limits. So its [`Patterns`] are ours, and it gets a stack to suit the schema and the value.

mod patterns;
mod slips;

use jsonschema::error::ValidationErrorKind;
use jsonschema::{ReferencingError, Validator};
use patterns::{Engines, KeyPatterns, Patterns, Searches};
use serde_json::{Value as Strict, json};
pub(super) use slips::slip_in;

use super::setup::{ConfigError, Fields, Place};
use crate::json::Value;
use crate::limits::Limits;
use crate::outcome::{ErrorKind, GradeError};
use crate::sandbox::within_cpu_time;

/// Keywords that apply another schema to the same value. A check may pass through all of them at each level.
#[rustfmt::skip]
const HOPS: [&str; 10] = [
    "$ref", "$dynamicRef", "$recursiveRef", "allOf", "anyOf", "oneOf", "not", "if", "dependentSchemas", "dependencies",
];
/// Compiling a chain takes time that grows with the square of this.
const MAX_HOPS: usize = 10_000;
const STACK_PER_HOP: usize = 4 << 10;
const STACK_TO_COMPILE_A_HOP: usize = 64 << 10;
/// What any thread has to spare.
const SPARE_STACK: usize = 512 << 10;

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Formats {
    Checked,
    Ignored,
}

pub(crate) struct Schema {
    validator: Validator,
    /// Says what is wrong. The validator would try to say it of every branch of every `anyOf`, which in a
    /// recursive schema doubles the work at each level of the value.
    explainer: Option<Validator>,
    patterns: Patterns,
    key_patterns: KeyPatterns,
    hops: usize,
    limits: Limits,
    place: Place,
}

impl Schema {
    /// Compiles the `schema` at `place`, within the limits of `fields`.
    pub(crate) fn compile(
        schema: &Value,
        formats: Formats,
        place: Place,
        fields: &Fields,
    ) -> Result<Self, ConfigError> {
        let (mut schema, limits) = (Strict::from(schema), fields.limits().clone());
        let hops = parts(&schema).flat_map(keys).filter(|key| HOPS.contains(key)).count();
        if hops > MAX_HOPS {
            return Err(place.error(format!("the schema has more than {MAX_HOPS} keywords such as `$ref` and `anyOf`")));
        }
        let engines = Engines::within(limits.memory);
        let key_patterns = parts(&schema).filter_map(|part| part.get("patternProperties")).flat_map(keys);
        let key_patterns = engines.for_keys(key_patterns).map_err(|problem| place.error(problem))?;
        let built = with_stack((hops + depth(&schema)) * STACK_TO_COMPILE_A_HOP, || {
            let options = engines.options(&key_patterns).should_validate_formats(formats == Formats::Checked).offline();
            let validator = options.build(&schema).map_err(|error| unusable(&error))?;
            hide_branches(&mut schema);
            Ok((validator, options.build(&schema).ok()))
        });
        let (validator, explainer) = built.flatten().map_err(|problem| place.error(problem))?;
        Ok(Self { validator, explainer, patterns: engines.finish(fields), key_patterns, hops, limits, place })
    }

    pub(crate) async fn prepare(&self) -> Result<(), ConfigError> {
        self.patterns.check().await.map_err(|problem| self.place.error(problem))
    }

    /// The first way in which `value` breaks the schema, if it does.
    pub(crate) async fn violation(&self, value: &Value) -> Result<Option<String>, GradeError> {
        let value = Strict::from(value);
        let stack = (self.hops + 1) * (depth(&value) + 1) * STACK_PER_HOP;
        if stack > self.limits.memory {
            let message = "a value this deep could take the schema past the memory limit";
            return Err(GradeError::new(ErrorKind::MemoryLimit, message));
        }
        if self.key_patterns.could_outlast(self.limits.time, parts(&value).flat_map(keys)) {
            let message = "the schema's `patternProperties` could pass the time limit on keys this long";
            return Err(GradeError::new(ErrorKind::TimeLimit, message));
        }
        let too_slow = || GradeError::new(ErrorKind::TimeLimit, "the schema's patterns passed the time limit");
        let checking = async {
            let mut searches = Searches::within(self.limits.time);
            loop {
                let checked = with_stack(stack, || searches.lend(|| self.check(&value)));
                let violation = checked.map_err(|problem| GradeError::new(ErrorKind::Internal, problem))?;
                if searches.is_late() {
                    return Err(too_slow());
                }
                if !self.patterns.answer(&mut searches).await? {
                    return Ok(violation);
                }
            }
        };
        within_cpu_time(self.limits.time, checking).await.ok_or_else(too_slow)?
    }

    fn check(&self, value: &Strict) -> Option<String> {
        if self.validator.is_valid(value) {
            return None;
        }
        let error = self.explainer.as_ref().and_then(|explainer| explainer.validate(value).err());
        // The value is left out of the message, since it may be huge.
        let specific = error.as_ref().filter(|error| !matches!(error.kind(), ValidationErrorKind::FalseSchema));
        let problem =
            specific.map_or_else(|| "the schema does not allow this value".to_owned(), |it| it.masked().to_string());
        Some(match error.map(|error| error.instance_path().to_string()).unwrap_or_default().as_str() {
            "" => format!("{problem:.500}"),
            path => format!("at {path:.200}: {problem:.500}"),
        })
    }
}

fn unusable(error: &jsonschema::ValidationError) -> String {
    match error.kind() {
        ValidationErrorKind::Referencing(ReferencingError::Unretrievable { uri, .. }) => {
            format!("the schema refers to `{uri}`, outside itself\nhint: copy that part under `$defs`")
        }
        ValidationErrorKind::Format { format } if format == "regex" => {
            format!("cannot use the pattern {}", error.instance())
        }
        _ => match error.instance_path().as_str() {
            "" => format!("not a usable JSON Schema: {error}"),
            path => format!("not a usable JSON Schema: at {path}: {error}"),
        },
    }
}

/// Does `work` on a stack with `bytes` to spare, since overflowing one ends the process.
fn with_stack<T: Send>(bytes: usize, work: impl FnOnce() -> T + Send) -> Result<T, String> {
    if bytes <= SPARE_STACK {
        return Ok(work());
    }
    std::thread::scope(|scope| {
        let thread = std::thread::Builder::new().stack_size(bytes + SPARE_STACK).spawn_scoped(scope, work);
        let thread = thread.map_err(|error| format!("cannot start a thread for the schema: {error}"))?;
        thread.join().map_err(|_| "gradebox panicked on the schema".to_owned())
    })
}

fn children(value: &Strict) -> impl Iterator<Item = &Strict> {
    value.as_array().into_iter().flatten().chain(value.as_object().into_iter().flat_map(serde_json::Map::values))
}

fn depth(value: &Strict) -> usize {
    let mut level = vec![value];
    let deeper = || {
        level = level.iter().flat_map(|value| children(value)).collect();
        (!level.is_empty()).then_some(())
    };
    std::iter::from_fn(deeper).count()
}

/// `value`, and every value within it.
fn parts(value: &Strict) -> impl Iterator<Item = &Strict> {
    let mut unseen = vec![value];
    std::iter::from_fn(move || unseen.pop().inspect(|part| unseen.extend(children(part))))
}

fn keys(value: &Strict) -> impl Iterator<Item = &str> {
    value.as_object().into_iter().flat_map(serde_json::Map::keys).map(String::as_str)
}

/// Moves each `anyOf` and `oneOf` into an `if`, whose reasons are never asked for.
fn hide_branches(schema: &mut Strict) {
    match schema {
        Strict::Array(elements) => elements.iter_mut().for_each(hide_branches),
        Strict::Object(keywords) => {
            keywords.values_mut().for_each(hide_branches);
            for keyword in ["anyOf", "oneOf"] {
                if keywords.get(keyword).is_some_and(Strict::is_array) {
                    let hidden = json!({"if": {keyword: keywords.remove(keyword)}, "else": false});
                    if let Strict::Array(all) = keywords.entry("allOf").or_insert(json!([])) {
                        all.push(hidden);
                    }
                }
            }
        }
        _ => {}
    }
}
