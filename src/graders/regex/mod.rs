//! `regex`: searches the response for a [`Pattern`], and may compare a group with the expected answers.

mod pattern;
mod twin;

use futures_util::future::BoxFuture;
pub(super) use pattern::Pattern;

use super::setup::{ConfigError, Fields, Place};
use super::template::Template;
use super::{Call, Kind, Stop, both};
use crate::json::Value;
use crate::outcome::Scored;

struct Search {
    response: Template,
    pattern: Pattern,
    /// Without this, any match will do.
    expected: Option<Template>,
    place: Place,
}

pub(super) fn read(fields: &mut Fields) -> Result<Box<dyn Kind>, ConfigError> {
    let group = match (fields.optional::<&Value>("group")?, fields.optional::<&Value>("expected_field")?) {
        (Some(Value::String(name)), _) => name.parse().map_or_else(|_| name.clone().into(), Value::Int),
        (Some(&Value::Int(number)), _) => Value::Int(number),
        (Some(other), _) => {
            return Err(fields.error("group", format!("expected a number or a name, found {}", other.kind())));
        }
        (None, Some(_)) => Value::Int(0),
        (None, None) => Value::Null,
    };
    let source = fields.required("pattern")?;
    if let Some(slip) = slip_in(source) {
        return Err(fields.error("pattern", slip));
    }
    Ok(Box::new(Search {
        response: Template::response(fields)?,
        expected: (!group.is_null()).then(|| Template::expected(fields)).transpose()?,
        pattern: Pattern::new(source, group, fields),
        place: fields.place("pattern"),
    }))
}

/// What JSON or YAML made of a pattern against its writer's wish, so that it would match nothing.
pub(super) fn slip_in(source: &str) -> Option<&'static str> {
    let flags = source.trim_start().strip_prefix("(?").and_then(|rest| rest.split([')', ':']).next());
    let is_verbose = flags.is_some_and(|flags| flags.contains('x') && flags.chars().all(char::is_alphabetic));
    if source.contains('\u{8}') {
        Some("the pattern holds a backspace\nhint: in double quotes, a word boundary is written `\\\\b`")
    } else if source.ends_with('\n') && !is_verbose {
        Some(
            "the pattern ends in a line break\nhint: begin a YAML block with `|-`, or write the escape `\\n` if it is meant",
        )
    } else {
        None
    }
}

impl Kind for Search {
    fn grade<'a>(&'a self, call: &'a mut Call<'_>) -> BoxFuture<'a, Result<Scored, Stop>> {
        Box::pin(async move {
            let accepted = self.expected.as_ref().map(|expected| expected.render_each(call.row)).transpose();
            let (response, accepted) = both(self.response.render(call.row), accepted)?;
            let found = self.pattern.search(&response).await?;
            let found = found.ok_or_else(|| Stop::miss("the pattern was not found"))?;
            Ok(match accepted {
                Some(answers) if !answers.iter().any(|answer| **answer == found) => {
                    Scored { score: 0.0, reason: Some(format!("found `{found:.200}`")) }
                }
                _ => Scored { score: 1.0, reason: None },
            })
        })
    }

    fn prepare<'a>(&'a mut self, _warnings: &'a mut Vec<ConfigError>) -> BoxFuture<'a, Result<(), ConfigError>> {
        Box::pin(async move { self.pattern.check().await.map_err(|problem| self.place.error(problem)) })
    }
}
