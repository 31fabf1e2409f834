//! `json_schema`: checks the response, as strict JSON, against a [`Schema`].
//!
//! The host runs only patterns that take linear time. For any other, a [`PatternKeyword`] leaves its
//! question in [`Searches`] and guesses. The sandbox answers, and the check is repeated until nothing
//! is guessed.

use std::cell::RefCell;
use std::collections::HashMap;
use std::sync::mpsc;

use futures_util::future::BoxFuture;
use jsonschema::{Keyword, PatternOptions, ValidationError, ValidationOptions, Validator};
use serde_json::{Value as Strict, json};

use super::regex::Pattern;
use super::setup::{ConfigError, Fields, Place};
use super::template::Template;
use super::{Call, Kind, Schema, Stop};
use crate::json::Value;
use crate::outcome::{ErrorKind, GradeError, Scored};
use crate::sandbox::within_cpu_time;

struct JsonSchema {
    response: Template,
    schema: Schema,
    /// The patterns that may backtrack, by their source.
    patterns: HashMap<String, Pattern>,
    time: std::time::Duration,
    place: Place,
}

/// Whether a pattern is found in a text, for each such pair that was asked about.
type Searches = HashMap<(String, String), Option<bool>>;

thread_local! {
    /// Those of the check that this thread is running: the library gives keywords no context.
    static SEARCHES: RefCell<Searches> = RefCell::default();
}

struct PatternKeyword {
    source: String,
    linear: Option<Validator>,
}

impl<'i> Keyword<'i> for PatternKeyword {
    fn is_valid(&self, instance: &'i Strict) -> bool {
        match (&self.linear, instance.as_str()) {
            (Some(linear), _) => linear.is_valid(instance),
            (None, None) => true,
            (None, Some(text)) => SEARCHES.with_borrow_mut(|searches| {
                searches.entry((self.source.clone(), text.to_owned())).or_default().unwrap_or(true)
            }),
        }
    }

    fn validate(&self, instance: &'i Strict) -> Result<(), ValidationError<'i>> {
        let mismatch = || ValidationError::custom(format!("value does not match \"{}\"", self.source));
        self.is_valid(instance).then_some(()).ok_or_else(mismatch)
    }
}

fn linear_options() -> ValidationOptions<'static> {
    jsonschema::options().with_pattern_options(PatternOptions::regex())
}

pub(super) fn read(fields: &mut Fields) -> Result<Box<dyn Kind>, ConfigError> {
    let (sender, backtracking) = mpsc::channel();
    let options = linear_options().should_validate_formats(true).with_keyword("pattern", move |_, source, _| {
        let source = source.as_str().unwrap_or_default().to_owned();
        let linear = linear_options().build(&json!({ "pattern": source })).ok();
        if linear.is_none() {
            _ = sender.send(source.clone());
        }
        Ok(Box::new(PatternKeyword { source, linear }))
    });
    let place = fields.place("schema");
    let schema = Schema::compile(fields.required("schema")?, options).map_err(|problem| place.error(problem))?;
    let in_sandbox = |source: String| (source.clone(), Pattern::new(&source, Value::Null, fields));
    let patterns = backtracking.try_iter().map(in_sandbox).collect();
    Ok(Box::new(JsonSchema {
        response: Template::response(fields)?,
        schema,
        patterns,
        time: fields.limits().time,
        place,
    }))
}

impl JsonSchema {
    async fn violation(&self, value: &Strict) -> Result<Option<String>, Stop> {
        let mut searches = Searches::new();
        loop {
            SEARCHES.set(searches);
            let violation = self.schema.strict_violation(value);
            searches = SEARCHES.take();
            if searches.values().all(Option::is_some) {
                return Ok(violation);
            }
            for ((source, text), found) in searches.iter_mut().filter(|(_, found)| found.is_none()) {
                *found = Some(self.patterns[source].search(&text.as_str().into()).await?.is_some());
                // Quick searches never pause, and the time limit is heard only in a pause.
                tokio::task::yield_now().await;
            }
        }
    }
}

impl Kind for JsonSchema {
    fn grade<'a>(&'a self, call: &'a mut Call<'_>) -> BoxFuture<'a, Result<Scored, Stop>> {
        Box::pin(async move {
            let value = serde_json::from_str(&self.response.render(call.row)?)
                .map_err(|error| Stop::miss(format!("the response is not JSON: {error}")))?;
            let too_slow = || GradeError::new(ErrorKind::TimeLimit, "the schema's patterns passed the time limit");
            let reason = within_cpu_time(self.time, self.violation(&value)).await.ok_or_else(too_slow)??;
            Ok(Scored { score: reason.is_none().into(), reason })
        })
    }

    fn prepare<'a>(&'a mut self, _warnings: &'a mut Vec<ConfigError>) -> BoxFuture<'a, Result<(), ConfigError>> {
        Box::pin(async move {
            for pattern in self.patterns.values() {
                pattern.check().await.map_err(|problem| self.place.error(problem))?;
            }
            Ok(())
        })
    }
}
