//! A [`Reply`] is the body of `graders/run`, with its keys in the hosted service's order. [`Errors`] are its flags,
//! gathered from a grader and all its parts.

use std::time::Duration;

use indexmap::IndexMap;
use serde::Serialize;

use crate::graders::Cause;
use crate::json::Value;
use crate::judge::Cause as Judge;
use crate::outcome::{ErrorKind, GradeError};
use crate::server::ApiError;
use crate::{ConfigError, GraderResult, RowResult};

/// The types that run a user's code.
const CODE_TYPES: [&str; 3] = ["python", "wasm", "code_exec"];

#[derive(Default, Serialize)]
pub(super) struct Reply {
    reward: f64,
    metadata: Metadata,
    sub_rewards: IndexMap<String, f64>,
    model_grader_token_usage_per_model: IndexMap<String, Usage>,
}

#[derive(Default, Serialize)]
struct Metadata {
    name: String,
    r#type: String,
    errors: Errors,
    execution_time: f64,
    scores: IndexMap<String, f64>,
    token_usage: Option<Usage>,
    sampled_model_name: Option<String>,
}

#[derive(Default, Serialize)]
#[expect(clippy::struct_field_names, reason = "the protocol names them")]
struct Usage {
    prompt_tokens: i64,
    total_tokens: i64,
    completion_tokens: i64,
    cached_tokens: i64,
}

#[derive(Default, Serialize)]
#[expect(clippy::struct_excessive_bools, reason = "the protocol has them")]
pub(super) struct Errors {
    formula_parse_error: bool,
    sample_parse_error: bool,
    sample_parse_error_details: Option<String>,
    truncated_observation_error: bool,
    unresponsive_reward_error: bool,
    invalid_variable_error: bool,
    invalid_variable_error_details: Option<String>,
    other_error: bool,
    python_grader_server_error: bool,
    python_grader_server_error_type: Option<String>,
    python_grader_runtime_error: bool,
    python_grader_runtime_error_details: Option<String>,
    model_grader_server_error: bool,
    model_grader_refusal_error: bool,
    model_grader_refusal_error_details: Option<String>,
    model_grader_parse_error: bool,
    model_grader_parse_error_details: Option<String>,
    model_grader_exceeded_max_tokens_error: bool,
    model_grader_server_error_details: Option<String>,
    endpoint_grader_internal_error: bool,
    endpoint_grader_internal_error_details: Option<String>,
    endpoint_grader_server_error: bool,
    endpoint_grader_server_error_details: Option<String>,
    endpoint_grader_safety_check_error: bool,
}

impl Reply {
    pub(super) fn new(name: String, config: &Value) -> Self {
        Self {
            metadata: Metadata { name, r#type: type_of(config).to_owned(), ..Metadata::default() },
            ..Self::default()
        }
    }

    pub(super) fn errors(&mut self) -> &mut Errors {
        &mut self.metadata.errors
    }

    pub(super) fn took(&mut self, time: Duration) {
        self.metadata.execution_time = time.as_secs_f64();
    }

    pub(super) fn record(&mut self, result: &RowResult, config: &Value) -> Result<(), ApiError> {
        let [graded] = &result.graders[..] else {
            return Err(ApiError::internal(result.error.as_ref().map_or("no grader ran", |error| &error.message)));
        };
        self.reward = graded.score.unwrap_or(0.0);
        self.sub_rewards = graded.parts.iter().map(|part| (part.name.to_string(), part.score.unwrap_or(0.0))).collect();
        self.gather(graded, config)
    }

    fn gather(&mut self, result: &GraderResult, config: &Value) -> Result<(), ApiError> {
        for part in &result.parts {
            self.gather(part, config.get("graders").and_then(|parts| parts.get(&part.name)).unwrap_or(config))?;
        }
        if let Some(model) = result.details.get("model").and_then(Value::as_str) {
            self.metadata.sampled_model_name.get_or_insert_with(|| model.to_owned());
            if let Some(usage) = result.details.get("usage") {
                self.metadata.token_usage.get_or_insert_default().add(usage);
                self.model_grader_token_usage_per_model.entry(model.to_owned()).or_default().add(usage);
            }
        }
        let (errors, reason) = (self.errors(), result.reason.as_deref().unwrap_or_default());
        match (&result.error, result.cause) {
            (Some(error), _) if error.kind == ErrorKind::Internal => return Err(ApiError::internal(&error.message)),
            (None, Some(Cause::OutputNotJson)) => {
                raise(&mut errors.sample_parse_error, &mut errors.sample_parse_error_details, reason);
            }
            (None, Some(Cause::Unresolved)) => errors.unresolved(reason),
            (None, _) | (_, Some(Cause::HandedOn)) => {}
            (Some(error), cause) => errors.failed(error, cause, config),
        }
        Ok(())
    }
}

impl Usage {
    fn add(&mut self, usage: &Value) {
        for (total, key) in [
            (&mut self.prompt_tokens, "prompt_tokens"),
            (&mut self.total_tokens, "total_tokens"),
            (&mut self.completion_tokens, "completion_tokens"),
            (&mut self.cached_tokens, "cached_tokens"),
        ] {
            *total = total.saturating_add(usage.get(key).and_then(Value::as_i64).unwrap_or(0));
        }
    }
}

impl Errors {
    pub(super) fn unloadable(&mut self, error: &ConfigError) {
        if error.kind == Some(ErrorKind::Formula) {
            self.formula_parse_error = true;
        } else {
            self.code_failed(&error.message);
        }
    }

    fn code_failed(&mut self, message: &str) {
        raise(&mut self.python_grader_runtime_error, &mut self.python_grader_runtime_error_details, message);
    }

    fn unresolved(&mut self, message: &str) {
        raise(&mut self.invalid_variable_error, &mut self.invalid_variable_error_details, message);
    }

    fn failed(&mut self, GradeError { kind, message }: &GradeError, cause: Option<Cause>, config: &Value) {
        match (kind, cause) {
            (ErrorKind::Template, _) => self.unresolved(message),
            (_, Some(Cause::Judge(Judge::Refusal))) => {
                raise(&mut self.model_grader_refusal_error, &mut self.model_grader_refusal_error_details, message);
            }
            (_, Some(Cause::Judge(Judge::Parse))) => {
                raise(&mut self.model_grader_parse_error, &mut self.model_grader_parse_error_details, message);
            }
            (_, Some(Cause::Judge(Judge::CutOff))) => self.model_grader_exceeded_max_tokens_error = true,
            (ErrorKind::Judge, _) => {
                raise(&mut self.model_grader_server_error, &mut self.model_grader_server_error_details, message);
            }
            (ErrorKind::Unsupported, _) => {
                raise(&mut self.python_grader_server_error, &mut self.python_grader_server_error_type, "unsupported");
                self.code_failed(message);
            }
            _ if CODE_TYPES.contains(&type_of(config)) => self.code_failed(message),
            _ => self.other_error = true,
        }
    }
}

fn raise(flag: &mut bool, details: &mut Option<String>, message: &str) {
    *flag = true;
    details.get_or_insert_with(|| message.to_owned());
}

fn type_of(config: &Value) -> &str {
    config.get("type").and_then(Value::as_str).unwrap_or_default()
}
