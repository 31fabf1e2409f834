//! A [`Sample`] is a model's output under the keys that graders know: `output_text`, `output_tools` and
//! `output_json`.

use std::sync::OnceLock;

use super::reply::{self, Reply};
use crate::json::{self, Object, Text, Value};

/// What a model gave for one item.
#[derive(Clone, Debug)]
pub struct Sample {
    given: Value,
    /// `given` and the `output_json` of its text, if that is JSON. Most graders never ask, so it is made late.
    with_json: OnceLock<Option<Value>>,
}

impl Sample {
    /// A sample with these keys. Where they hold an API's reply, the missing `output_*` keys come from that.
    pub fn new(fields: Object) -> Self {
        let given = Value::from(fields);
        let reply = Reply::in_sample(&given);
        let Value::Object(mut fields) = given else { return Self::default() };
        if let Some(Reply { text, tools }) = reply {
            for (key, derived) in [("output_text", Value::from(text)), ("output_tools", tools.into())] {
                if fields.get(key).is_none_or(Value::is_null) {
                    fields.insert(key, derived);
                }
            }
        }
        if fields.get("output_text").is_some_and(Value::is_null) {
            fields.insert("output_text", "");
        }
        Self { given: fields.into(), with_json: OnceLock::new() }
    }

    /// A reply of text alone.
    pub fn of_text(text: impl Into<Text>) -> Self {
        Self::new(Object::from_iter([("output_text", text.into().into()), ("output_tools", Vec::new().into())]))
    }

    /// What a row holds as its output: text, an API's reply, a chat, or any other value, which is spelt as JSON.
    pub(super) fn of_output(output: Value) -> Self {
        match output {
            Value::String(text) => Self::of_text(text),
            // Were this an error, saying nothing would escape a bad score.
            Value::Null => Self::of_text(""),
            Value::Array(messages) if reply::is_chat(&messages) => Self::of_chat(messages),
            other => match (reply::is_envelope(&other), other) {
                (true, Value::Object(envelope)) => Self::new(envelope),
                (_, other) => Self::of_text(other.to_string()),
            },
        }
    }

    fn of_chat(messages: Vec<Value>) -> Self {
        let Reply { text, tools } = Reply::of_chat(&messages);
        let fields = [("output_text", text.into()), ("output_tools", tools.into()), ("messages", messages.into())];
        Self::new(Object::from_iter(fields)).with_choice()
    }

    /// Graders written for the hosted endpoint may read a `model_sample` through `choices`.
    pub(super) fn with_choice(mut self) -> Self {
        if let Value::Object(fields) = &mut self.given
            && let (Some(text), None) = (fields.get("output_text"), fields.get("choices"))
        {
            let mut message = Object::from_iter([("role", "assistant".into()), ("content", text.clone())]);
            if let Some(tools @ [_, ..]) = fields.get("output_tools").and_then(Value::as_array) {
                message.insert("tool_calls", tools.to_vec());
            }
            let choice = [("index", Value::Int(0)), ("message", message.into()), ("finish_reason", "stop".into())];
            fields.insert("choices", vec![Value::from(Object::from_iter(choice))]);
        }
        self
    }

    /// The value under `key`.
    pub fn get(&self, key: &str) -> Option<&Value> {
        self.holding(key).get(key)
    }

    /// The object that a grader's code is given.
    pub fn whole(&self) -> &Value {
        let with_json = || {
            let fields = self.given.as_object().filter(|fields| fields.get("output_json").is_none())?;
            let Value::String(text) = fields.get("output_text")? else { return None };
            let parsed = json::parse_str(&text.with_surrogates_escaped()).ok()?;
            let mut fields = fields.clone();
            fields.insert("output_json", parsed);
            Some(fields.into())
        };
        self.with_json.get_or_init(with_json).as_ref().unwrap_or(&self.given)
    }

    /// What [`Self::whole`] adds to [`Self::given`].
    pub(crate) fn derived_json(&self) -> Option<&Value> {
        self.whole().get("output_json").filter(|_| self.given.get("output_json").is_none())
    }

    /// As much of [`Self::whole`] as is needed to look up `key`.
    pub(crate) fn holding(&self, key: &str) -> &Value {
        if key == "output_json" { self.whole() } else { &self.given }
    }

    /// The sample without an `output_json` that only repeats its text.
    pub(crate) fn given(&self) -> &Value {
        &self.given
    }

    /// Whether it has any of the `output_*` keys, and not only keys of the data's own.
    pub(crate) fn has_usual_keys(&self) -> bool {
        self.given.as_object().is_some_and(|fields| fields.iter().any(|(key, _)| key.starts_with("output_")))
    }
}

impl Default for Sample {
    fn default() -> Self {
        Self { given: Object::new().into(), with_json: OnceLock::new() }
    }
}

impl PartialEq for Sample {
    fn eq(&self, other: &Self) -> bool {
        self.given == other.given
    }
}
