//! A [`Model`] is what every grader that calls a server holds. It writes the cost and outcome of a call into the result.

use futures_util::future::BoxFuture;

use crate::graders::setup::{ConfigError, Fields, Place};
use crate::graders::{self, Call, Fatal, Stop};
use crate::json::Object;
use crate::judge::{Cause, Client, Failure, Receipt};
use crate::outcome::{ErrorKind, GradeError};

pub(in crate::graders) struct Model {
    pub name: String,
    pub client: Client,
    place: Place,
}

impl Model {
    pub(crate) fn read(fields: &mut Fields, key: &'static str, default: Option<&str>) -> Result<Self, ConfigError> {
        let name = fields.optional::<&str>(key)?.or(default).ok_or_else(|| fields.missing(key))?;
        Ok(Self { name: name.to_owned(), client: fields.options().judge.clone(), place: fields.place("type") })
    }

    /// A config loads without a key, so that it can be checked anywhere.
    pub(crate) fn prepare(&self, warnings: &mut Vec<ConfigError>) -> BoxFuture<'static, Result<(), ConfigError>> {
        warnings.extend(self.client.check().err().map(|problem| self.place.error(problem).stopping_grading()));
        Box::pin(async { Ok(()) })
    }

    /// Records a call's `receipt` and the cause of any failure, and passes its `outcome` on.
    pub(crate) fn settle<T>(&self, call: &mut Call, receipt: Receipt, outcome: Result<T, Failure>) -> Result<T, Stop> {
        call.details.insert("model", receipt.model.unwrap_or_else(|| self.name.clone()));
        call.details.insert("attempts", receipt.attempts);
        if let Some(usage) = receipt.usage {
            let counts = [
                ("prompt_tokens", usage.prompt),
                ("completion_tokens", usage.completion),
                ("total_tokens", usage.total),
                ("cached_tokens", usage.cached),
            ];
            call.details.insert("usage", Object::from_iter(counts.map(|(name, count)| (name, count.into()))));
        }
        let usage = receipt.usage.unwrap_or_default();
        let tallies = [
            ("prompt tokens", usage.prompt),
            ("completion tokens", usage.completion),
            ("retries", receipt.attempts.saturating_sub(1)),
        ];
        let tallies = tallies.into_iter().filter(|(_, count)| *count > 0);
        call.tallies.extend(tallies.map(|(name, count)| (name.into(), count)));
        outcome.map_err(|Failure { cause, message }| {
            let failure = match cause {
                Cause::Fatal => return Fatal(message).into(),
                Cause::Server => "server_error",
                Cause::Refusal => "refusal",
                Cause::Parse => "parse_error",
                Cause::CutOff => "exceeded_max_tokens",
            };
            call.details.insert("failure", failure);
            call.cause = Some(graders::Cause::Judge(cause));
            GradeError::new(ErrorKind::Judge, message).into()
        })
    }
}
