//! Finds what the model said, a [`Reply`], in what APIs and trainers save: a chat or text completion, a
//! Responses API object, one message, or a list of messages.
//!
//! A model's own structured answer may be saved in the same place, so each shape is known by more than one key.

use crate::json::{Object, Text, Value};

#[derive(Default)]
pub(super) struct Reply {
    pub text: Text,
    /// As chat completions give them.
    pub tools: Vec<Value>,
}

impl Reply {
    pub(super) fn in_sample(sample: &Value) -> Option<Self> {
        if let Some(choice) = first_choice(sample) {
            return Some(match choice.get("message") {
                Some(message) => Self::of_message(message),
                None => Self { text: text(choice.get("text")), ..Self::default() },
            });
        }
        if has(sample, "role", "assistant") {
            return Some(Self::of_message(sample));
        }
        match sample.get("output")? {
            Value::Array(messages) if is_chat(messages) || is_response(sample) => Some(Self::of_chat(messages)),
            _ => None,
        }
    }

    /// The text is the model's last message, never a tool's reply. The tool calls are those of every turn.
    pub(super) fn of_chat(messages: &[Value]) -> Self {
        let mut whole = Self::default();
        for entry in messages {
            if has(entry, "role", "assistant") {
                let Self { text, tools } = Self::of_message(entry);
                whole.text = text;
                whole.tools.extend(tools);
            } else if has(entry, "type", "function_call") {
                whole.tools.extend(tool_call(entry, "call_id", "arguments"));
            }
        }
        whole
    }

    fn of_message(message: &Value) -> Self {
        let list = |key| message.get(key).and_then(Value::as_array).unwrap_or_default().iter();
        let in_content = list("content").filter(|part| has(part, "type", "tool_use"));
        let tools = list("tool_calls").map(with_text_arguments);
        let tools = tools.chain(in_content.filter_map(|part| tool_call(part, "id", "input")));
        Self { text: text(message.get("content")), tools: tools.collect() }
    }
}

pub(super) fn is_envelope(value: &Value) -> bool {
    let is_message =
        has(value, "role", "assistant") && ["content", "tool_calls"].iter().any(|it| value.get(it).is_some());
    first_choice(value).is_some() || is_response(value) || is_message
}

/// Whether this is the `response` in a line of the Batch API's output.
pub(super) fn is_batched(fields: &Object) -> bool {
    fields.get("status_code").is_some()
        && fields.get("body").is_some_and(|body| is_envelope(body) || fields.get("request_id").is_some())
}

pub(super) fn is_chat(entries: &[Value]) -> bool {
    let is_own = |entry: &Value| has(entry, "role", "assistant") || (has(entry, "type", "function_call"));
    entries.iter().any(is_own) && entries.iter().all(|entry| entry.get("role").or(entry.get("type")).is_some())
}

/// A message's content: a string, or a list of parts.
pub(super) fn text(content: Option<&Value>) -> Text {
    match content {
        Some(Value::String(text)) => text.clone(),
        Some(Value::Array(parts)) => {
            let texts = parts.iter().filter_map(|part| part.get("text").unwrap_or(part).as_str());
            texts.collect::<String>().into()
        }
        _ => Text::default(),
    }
}

fn has(value: &Value, key: &str, text: &str) -> bool {
    value.get(key).and_then(Value::as_str) == Some(text)
}

fn is_response(value: &Value) -> bool {
    has(value, "object", "response") && value.get("output").is_some_and(|output| output.as_array().is_some())
}

fn first_choice(completion: &Value) -> Option<&Value> {
    let choice = completion.get("choices")?.as_array()?.first()?;
    let is_text = choice.get("text").is_some() && choice.get("finish_reason").is_some();
    (is_text || choice.get("message").is_some()).then_some(choice)
}

fn tool_call(call: &Value, id: &str, arguments: &str) -> Option<Value> {
    let function = [("name", call.get("name")?.clone()), ("arguments", call.get(arguments)?.clone())];
    let id = call.get(id).cloned().unwrap_or_default();
    let call = [("id", id), ("type", "function".into()), ("function", Object::from_iter(function).into())];
    Some(with_text_arguments(&Object::from_iter(call).into()))
}

/// Trainers parse a call's arguments, where graders expect JSON text.
fn with_text_arguments(call: &Value) -> Value {
    let spelt = || {
        let mut function = call.get("function")?.as_object()?.clone();
        let arguments = function.get("arguments").filter(|arguments| arguments.as_str().is_none())?.to_string();
        function.insert("arguments", arguments);
        let mut call = call.as_object()?.clone();
        call.insert("function", function);
        Some(call.into())
    };
    spelt().unwrap_or_else(|| call.clone())
}
