//! A [`Path`] leads to one value in a row, by [`Step`]s. Placeholders and `*_field` keys hold one.

use std::borrow::Cow;

use super::{Cause, Stop};
use crate::json::{self, Value};
use crate::row::{self, Row};
use crate::suggest;

pub(super) const NAMESPACES: [&str; 2] = ["item", "sample"];
const OUTPUT_KEYS: [&str; 4] = ["output_text", "output_json", "output_tools", "output_audio"];
/// How many of an object's keys a message lists.
const KEYS_SHOWN: usize = 12;

/// A way into a row, such as `sample.output_tools[0].function.name`.
#[derive(Clone)]
pub(super) struct Path {
    pub text: String,
    pub in_sample: bool,
    /// Whether a `*_field` key named this, and not a placeholder.
    pub is_field: bool,
    /// A field of the row that is taken, if it exists, without following the steps.
    field: Option<String>,
    /// Each step, with the length of the text that leads up to it.
    steps: Vec<(Step, usize)>,
}

#[derive(Clone)]
enum Step {
    Key(String),
    Index(usize),
}

impl Path {
    pub(super) fn parse(text: &str) -> Result<Self, String> {
        let (namespace, mut rest) = split_name(text);
        if !NAMESPACES.contains(&namespace) {
            let hint = suggest::hint(namespace, &NAMESPACES);
            return Err(format!("unknown namespace `{namespace}` in `{text}`\nhint: {hint}"));
        }
        let mut steps = Vec::new();
        while !rest.is_empty() {
            let (step, after) = Step::parse(rest).ok_or_else(|| {
                format!("cannot read `{rest}` in `{text}`\nhint: a path has only .key, [0] and [\"key\"]")
            })?;
            steps.push((step, text.len() - rest.len()));
            rest = after;
        }
        let in_sample = namespace == "sample";
        // Left alone, such a slip would fail every row without an error.
        if in_sample
            && let Some((Step::Key(key), _)) = steps.first()
            && let Some(meant) = suggest::nearest(key, &OUTPUT_KEYS)
            && meant != key
            && strsim::osa_distance(&key.to_lowercase(), meant) <= 2
        {
            return Err(format!("a sample has no `{key}`\nhint: did you mean `{meant}`?"));
        }
        Ok(Self { text: text.to_owned(), in_sample, is_field: false, field: None, steps })
    }

    /// As [`Self::parse`], but `completion` is the model's output, and any other bare name is in the item.
    pub(super) fn parse_bare(text: &str) -> Result<Self, String> {
        match split_name(text) {
            ("item" | "sample", _) => Self::parse(text),
            ("completion", rest) => Self::parse(&format!("sample.output_text{rest}")),
            // A flat row's output is in its item too, but a prompt that shows it must be known to.
            (name, "") if row::is_output_field(name) => Self::response(name),
            _ => Self::parse(&format!("item.{text}")),
        }
    }

    /// The value of a `*_field` key: a field's name as it stands, or else a path.
    pub(super) fn field(name: &str) -> Result<Self, String> {
        let path = match split_name(name) {
            ("item" | "sample", rest) if !rest.is_empty() => return Ok(Self { is_field: true, ..Self::parse(name)? }),
            _ => Self::parse(&format!("item.{name}")).unwrap_or_else(|_| Self::of_key("item", name)),
        };
        Ok(Self { is_field: true, field: Some(name.to_owned()), ..path })
    }

    /// The value of a `response_field`. In a row of another shape, the usual names still mean the output.
    pub(super) fn response(name: &str) -> Result<Self, String> {
        if row::is_output_field(name) {
            Ok(Self { field: Some(name.to_owned()), ..Self::output() })
        } else {
            Self::field(name)
        }
    }

    pub(super) fn output() -> Self {
        Self::of_key("sample", "output_text")
    }

    fn of_key(namespace: &str, key: &str) -> Self {
        let steps = vec![(Step::Key(key.to_owned()), namespace.len())];
        Self {
            text: format!("{namespace}.{key}"),
            in_sample: namespace == "sample",
            is_field: false,
            field: None,
            steps,
        }
    }

    /// The value in `row`. What the model's output lacks is a miss; anything else is an error.
    pub(super) fn resolve<'a>(&self, row: &'a Row) -> Result<Cow<'a, Value>, Stop> {
        if let Some(value) = self.field.as_deref().and_then(|name| row.field(name)) {
            return Ok(Cow::Borrowed(value));
        }
        let key = match self.steps.first() {
            Some((Step::Key(key), _)) => key,
            _ => "output_json",
        };
        let is_usual = !self.steps.is_empty() && key.starts_with("output_");
        if self.in_sample && !(if is_usual { row.sample.has_usual_keys() } else { row.has_output() }) {
            return Err(Stop::template(format!(
                "`{}` needs the model's output, and the row has none\n\
                 hint: give it a `sample`, or name its output with --output-field",
                self.text
            )));
        }
        let mut value = Cow::Borrowed(if self.in_sample { row.sample.holding(key) } else { &row.item });
        for (step, reached) in &self.steps {
            let next = match (&value, step) {
                (Cow::Borrowed(Value::Object(item)), Step::Key(key)) if &self.text[..*reached] == "item" => {
                    row::column(item, key).map(Cow::Borrowed)
                }
                (Cow::Borrowed(value), _) => step.follow(value),
                (Cow::Owned(value), _) => step.follow(value).map(|next| Cow::Owned(next.into_owned())),
            };
            value = next.ok_or_else(|| {
                let (path, parent) = (&self.text, &self.text[..*reached]);
                let (cause, absence) = match step {
                    Step::Key(key) if parent == "sample" && key == "output_json" => {
                        (Cause::OutputNotJson, "the output is not JSON".to_owned())
                    }
                    _ => (Cause::Unresolved, step.absence(parent, &value)),
                };
                self.fault(format!("`{path}` does not resolve: {absence}"), Some(cause))
            })?;
        }
        Ok(value)
    }

    /// Blames the model or the data, whichever this leads into.
    pub(super) fn fault(&self, message: String, cause: Option<Cause>) -> Stop {
        if self.in_sample { Stop::Miss(message, cause) } else { Stop::template(message) }
    }
}

/// The list that the text of the field `name` spells, if all its items are what `fits`. A CSV cell can hold no other.
pub(super) fn list_in(text: &str, name: &str, fits: impl Fn(&Value) -> bool) -> Result<Option<Vec<Value>>, String> {
    let Some(inside) = text.trim().strip_prefix('[').and_then(|rest| rest.strip_suffix(']')) else { return Ok(None) };
    let quotes = ['\'', '"'];
    match json::parse_str(text) {
        Ok(Value::Array(items)) => Ok(items.iter().all(fits).then_some(items)),
        Err(_) if inside.trim().starts_with(quotes) && inside.trim().trim_end_matches(',').ends_with(quotes) => {
            Err(format!(
                "`{name}` holds a list as Python prints it, which is not JSON\nhint: write it with json.dumps, inside another list if it is itself the answer"
            ))
        }
        _ => Ok(None),
    }
}

fn split_name(text: &str) -> (&str, &str) {
    text.split_at(text.find(['.', '[', ']', '|', '(', '\n']).unwrap_or(text.len()))
}

impl Step {
    fn parse(text: &str) -> Option<(Self, &str)> {
        if let Some(after_dot) = text.strip_prefix('.') {
            let (key, rest) = split_name(after_dot);
            return (!key.is_empty()).then(|| (Self::Key(key.to_owned()), rest));
        }
        let (inside, rest) = text.strip_prefix('[')?.split_once(']')?;
        let unquoted = |quote| inside.trim().strip_prefix(quote)?.strip_suffix(quote);
        match unquoted('"').or_else(|| unquoted('\'')) {
            Some(key) => Some((Self::Key(key.to_owned()), rest)),
            None => Some((Self::Index(inside.trim().parse().ok()?), rest)),
        }
    }

    fn follow<'a>(&self, value: &'a Value) -> Option<Cow<'a, Value>> {
        // A tool call's arguments, and any nested value in a CSV cell, are JSON inside a string.
        match value {
            Value::String(text) => self.child(&json::parse_str(text).ok()?).cloned().map(Cow::Owned),
            _ => self.child(value).map(Cow::Borrowed),
        }
    }

    fn child<'a>(&self, value: &'a Value) -> Option<&'a Value> {
        match (self, value) {
            (Self::Index(index), _) => value.as_array()?.get(*index),
            (Self::Key(key), Value::Array(elements)) => elements.get(key.parse::<usize>().ok()?),
            (Self::Key(key), _) => value.get(key),
        }
    }

    fn absence(&self, parent: &str, value: &Value) -> String {
        match (self, value) {
            (Self::Key(key), Value::Object(object)) => {
                let keys: Vec<&str> = object.iter().take(100).map(|(key, _)| &**key).collect();
                let present = match suggest::nearest(key, &keys) {
                    Some(near) => format!(", but has `{near:.80}`"),
                    None if keys.is_empty() || keys.len() > KEYS_SHOWN => String::new(),
                    None => format!(", only `{:.400}`", keys.join("`, `")),
                };
                format!("`{parent}` has no key `{key}`{present}")
            }
            (Self::Index(_), Value::Array(elements)) => format!("`{parent}` has length {}", elements.len()),
            _ => format!("`{parent}` is {}", value.kind()),
        }
    }
}
