//! Finds what the model said, a [`Reply`], in what APIs and trainers save: a chat or text completion, a
//! Responses API object, one message, or a list of messages.
//!
//! A model's own structured answer may be saved in the same place, so each shape is known by more than one key.

use crate::json::{Object, Text, Value};

const ROLES: [&str; 5] = ["assistant", "user", "system", "developer", "tool"];
/// The types of the parts that make up an answer.
const SAID: [&str; 2] = ["text", "output_text"];

#[derive(Default)]
pub(super) struct Reply {
    pub text: Text,
    /// As chat completions give them.
    pub tools: Vec<Value>,
}

impl Reply {
    pub(super) fn in_sample(sample: &Value) -> Option<Self> {
        if is_completion(sample) {
            let choice = first_choice(sample).unwrap_or(&Value::Null);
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
            } else {
                whole.tools.extend(call_in_response(entry));
            }
        }
        whole
    }

    fn of_message(message: &Value) -> Self {
        let list = |key| message.get(key).and_then(Value::as_array).unwrap_or_default().iter();
        let in_content = list("content").filter(|part| has(part, "type", "tool_use"));
        let tools = list("tool_calls").map(with_text_arguments);
        let tools = tools.chain(in_content.filter_map(|part| tool_call(part, "id", "input")));
        let older = message.get("function_call").and_then(|call| tool_call(call, "id", "arguments"));
        Self { text: text(message.get("content")), tools: tools.chain(older).collect() }
    }
}

pub(super) fn is_envelope(value: &Value) -> bool {
    is_completion(value) || is_response(value) || (has(value, "role", "assistant") && is_message(value))
}

/// A chat in which the model never spoke is one too: its answer is empty, and the prompt must not be graded.
pub(super) fn is_chat(entries: &[Value]) -> bool {
    let is_turn = |entry: &Value| ROLES.iter().any(|role| has(entry, "role", role)) && is_message(entry);
    let is_known = |entry: &Value| is_turn(entry) || call_in_response(entry).is_some() || is_reasoning(entry);
    entries.iter().any(is_known) && entries.iter().all(|entry| entry.get("role").or(entry.get("type")).is_some())
}

/// What a message's content says, without its reasoning. Content that was parsed is spelt as JSON.
pub(super) fn text(content: Option<&Value>) -> Text {
    let is_part = |part: &Value| part.as_str().is_some() || part.get("type").or(part.get("text")).is_some();
    match content {
        None | Some(Value::Null) => Text::default(),
        Some(Value::String(text)) => text.clone(),
        Some(Value::Array(parts)) if parts.iter().all(is_part) => {
            let is_said = |part: &&Value| part.get("type").is_none() || SAID.iter().any(|it| has(part, "type", it));
            let texts = parts.iter().filter(is_said).map(|part| match part.get("text").unwrap_or(part) {
                Value::String(text) => text.wtf8(),
                _ => &[],
            });
            Text::from_wtf8(texts.collect::<Vec<_>>().concat())
        }
        Some(other) => other.to_string().into(),
    }
}

fn has(value: &Value, key: &str, text: &str) -> bool {
    value.get(key).and_then(Value::as_str) == Some(text)
}

fn is_response(value: &Value) -> bool {
    has(value, "object", "response") && value.get("output").is_some_and(|output| output.as_array().is_some())
}

fn is_completion(value: &Value) -> bool {
    let is_choice = |choice: &Value| match choice.get("message") {
        Some(message) => message.get("role").is_some() || is_message(message),
        None => choice.get("text").is_some() && choice.get("finish_reason").is_some(),
    };
    ["chat.completion", "text_completion"].iter().any(|it| has(value, "object", it))
        || first_choice(value).is_some_and(is_choice)
}

fn is_message(value: &Value) -> bool {
    ["content", "tool_calls", "function_call", "refusal"].iter().any(|key| value.get(key).is_some())
}

fn is_reasoning(entry: &Value) -> bool {
    has(entry, "type", "reasoning") && entry.get("summary").is_some_and(|summary| summary.as_array().is_some())
}

fn first_choice(completion: &Value) -> Option<&Value> {
    completion.get("choices")?.as_array()?.first()
}

fn call_in_response(entry: &Value) -> Option<Value> {
    match entry.get("type")?.as_str()? {
        "function_call" => tool_call(entry, "call_id", "arguments"),
        "custom_tool_call" => tool_call(entry, "call_id", "input"),
        _ => None,
    }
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
