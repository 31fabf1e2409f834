//! `json_schema`: checks the response, as strict JSON, against a [`Schema`].

use futures_util::future::BoxFuture;

use super::schema::{Formats, Schema, slip_in};
use super::setup::{ConfigError, Fields};
use super::template::Template;
use super::{Call, Kind, Stop};
use crate::json::{self, Value};
use crate::outcome::{ErrorKind, Scored};

struct JsonSchema {
    response: Template,
    schema: Schema,
}

pub(super) fn read(fields: &mut Fields) -> Result<Box<dyn Kind>, ConfigError> {
    let schema = fields.required("schema")?;
    if let Some(slip) = slip_in(schema) {
        return Err(fields.error("schema", slip));
    }
    let schema = Schema::compile(schema, Formats::Checked, fields.place("schema"), fields)?;
    Ok(Box::new(JsonSchema { response: Template::response(fields)?, schema }))
}

/// Whether `value` is free of what only Python's JSON has.
fn is_strict(value: &Value) -> bool {
    let mut unseen = vec![value];
    while let Some(value) = unseen.pop() {
        match value {
            Value::Float(number) if !number.is_finite() => return false,
            Value::Array(elements) => unseen.extend(elements),
            Value::Object(object) => unseen.extend(object.iter().map(|(_, inner)| inner)),
            _ => {}
        }
    }
    true
}

impl Kind for JsonSchema {
    fn grade<'a>(&'a self, call: &'a mut Call<'_>) -> BoxFuture<'a, Result<Scored, Stop>> {
        Box::pin(async move {
            let value = json::parse_str(&self.response.render(call.row)?)
                .map_err(|error| Stop::miss(format!("cannot read the response as JSON: {error}")))?;
            if !is_strict(&value) {
                return Err(Stop::miss("the response is not JSON: it has a number that is not finite"));
            }
            let reason = self.schema.violation(&value).await.map_err(|error| match error.kind {
                // A response must not escape its fail by being too long or too deep.
                ErrorKind::TimeLimit | ErrorKind::MemoryLimit => {
                    Stop::miss(format!("the response cannot be checked: {}", error.message))
                }
                _ => error.into(),
            })?;
            Ok(Scored { score: reason.is_none().into(), reason })
        })
    }

    fn prepare<'a>(&'a mut self, _warnings: &'a mut Vec<ConfigError>) -> BoxFuture<'a, Result<(), ConfigError>> {
        Box::pin(self.schema.prepare())
    }
}
