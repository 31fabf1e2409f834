//! A [`Chat`] is one question for a model. The parameters that a server has [`Refused`] are left out of it.

use std::collections::HashSet;
use std::sync::Mutex;

use serde_json::{Value, json};

use super::server::{Rejection, Server, Setback};
use super::{Cause, Client, Failure, Receipt};
use crate::sandbox::lock;

/// How servers say that they do not take a parameter. Naming it is not enough: a prompt that is too long draws a
/// complaint about the token limit, which other rows must keep.
const NOT_TAKEN: [&str; 8] = [
    "unsupported",
    "not support",
    "unrecognized",
    "unknown",
    "not permitted",
    "not allowed",
    "unavailable",
    "deprecated",
];

pub(crate) struct Chat<'a> {
    pub model: &'a str,
    pub messages: Vec<Value>,
    pub sampling: &'a [(&'static str, Value)],
    /// The JSON Schema of the reply.
    pub schema: Value,
}

/// Pairs of a model and a parameter.
#[derive(Default)]
pub(super) struct Refused(Mutex<HashSet<(String, &'static str)>>);

impl Client {
    /// The text of the model's whole reply.
    pub(crate) async fn chat(&self, chat: &Chat<'_>, receipt: &mut Receipt) -> Result<String, Failure> {
        let server = self.server()?;
        let sent = Mutex::new(Vec::new());
        let body = || {
            let mut body = json!({"model": chat.model, "messages": chat.messages});
            let parameters = chat.parameters(&self.0.refused);
            *lock(&sent) = parameters.iter().map(|(name, _)| *name).collect();
            for (name, value) in parameters {
                body[name] = value;
            }
            body
        };
        // Each round leaves out one more parameter, so this ends.
        loop {
            let setback = match server.post("chat/completions", body, receipt).await {
                Ok(reply) => return content(server, &reply),
                Err(setback) => setback,
            };
            let Setback::Rejected(rejection) = &setback else { return Err(server.explain(setback)) };
            let Some(name) = not_taken(rejection, &lock(&sent)) else { return Err(server.explain(setback)) };
            lock(&self.0.refused.0).insert((chat.model.to_owned(), name));
            let remedy = if name == "max_completion_tokens" { "sent as `max_tokens`" } else { "left out" };
            self.say_once(&format!("the server does not take `{name}` for {}, so it is {remedy}", chat.model));
        }
    }
}

impl Chat<'_> {
    fn parameters(&self, refused: &Refused) -> Vec<(&'static str, Value)> {
        let is_taken = |name| !lock(&refused.0).contains(&(self.model.to_owned(), name));
        let format =
            json!({"type": "json_schema", "json_schema": {"name": "grade", "strict": true, "schema": self.schema}});
        let wanted = self.sampling.iter().cloned().chain([("response_format", format)]);
        let respelt = wanted.map(|(name, value)| match name {
            "max_completion_tokens" if !is_taken(name) => ("max_tokens", value),
            _ => (name, value),
        });
        respelt.filter(|(name, _)| is_taken(name)).collect()
    }
}

/// The parameter, of those `sent`, that the server says it does not take.
fn not_taken(rejection: &Rejection, sent: &[&'static str]) -> Option<&'static str> {
    let said = format!("{} {}", rejection.code, rejection.message).to_lowercase();
    if !matches!(rejection.status.as_u16(), 400 | 422) || !NOT_TAKEN.iter().any(|words| said.contains(words)) {
        return None;
    }
    let words = said.split(|character: char| !character.is_alphanumeric() && character != '_');
    std::iter::once(&*rejection.param).chain(words).find_map(|word| sent.iter().copied().find(|name| *name == word))
}

fn content(server: &Server, reply: &Value) -> Result<String, Failure> {
    let choice = &reply["choices"][0];
    let text = |key: &str| choice["message"][key].as_str().unwrap_or_default();
    if !text("refusal").is_empty() {
        return Err(Cause::Refusal.because(format!("the judge refused: {}", server.quote(text("refusal")))));
    }
    match choice["finish_reason"].as_str() {
        Some("content_filter") => Err(Cause::Refusal.because("the server's content filter stopped the judge's reply")),
        // Even a reply that parses may have lost digits.
        Some("length") => Err(Cause::CutOff.because(
            "the judge ran out of tokens before it finished\nhint: raise sampling_params.max_completion_tokens",
        )),
        _ if choice["message"].is_object() => Ok(server.redact(text("content"))),
        _ => {
            let fault = format!("not a chat completion: {}", server.quote(&reply.to_string()));
            Err(server.explain(Setback::Unusable(fault)))
        }
    }
}
