//! A [`Verdict`] is what a judge's reply says.
//!
//! Only a whole reply is read. A number or JSON picked out of prose could be the judge quoting the response, and
//! would let a response score itself.

use crate::json::{self, Value};
use crate::judge::{Cause, Failure, excerpt};

pub(super) struct Verdict {
    /// Null if an object had none.
    pub result: Value,
    /// A list of steps, a text, or null.
    pub reasoning: Value,
}

impl Verdict {
    /// Reads a bare result, or an object that holds one under `result` or `key`.
    pub(super) fn read(reply: &str, key: &str) -> Self {
        match parse(reply) {
            Value::Object(mut object) => {
                let mut first_of = |keys: &[&str]| keys.iter().find_map(|key| object.remove(key)).unwrap_or_default();
                let reasoning = first_of(&["steps", "reason", "reasoning", "explanation"]);
                Self { result: first_of(&["result", key]), reasoning }
            }
            result => Self { result, reasoning: Value::Null },
        }
    }

    /// The reasoning as text, with a line for each step.
    pub(super) fn reason(&self) -> Option<String> {
        let line = |step: &Value| {
            let parts = [Some(step), step.get("description"), step.get("conclusion")];
            parts.into_iter().filter_map(|part| part?.as_str()).collect::<Vec<_>>().join(" -> ")
        };
        let steps = self.reasoning.as_array().unwrap_or(std::slice::from_ref(&self.reasoning));
        Some(steps.iter().map(line).collect::<Vec<_>>().join("\n")).filter(|text| !text.trim().is_empty())
    }
}

/// A reply's JSON, or else its text, less the wrapping that models add when nothing holds them to a schema.
pub(super) fn parse(reply: &str) -> Value {
    let reply = reply.trim();
    let after_thinking = reply.strip_prefix("<think>").and_then(|rest| rest.split_once("</think>"));
    let answer = after_thinking.map_or(reply, |(_, answer)| answer.trim());
    let fenced = answer.strip_prefix("```").and_then(|rest| rest.strip_suffix("```"));
    let answer = fenced.map_or(answer, |inside| inside.strip_prefix("json").unwrap_or(inside).trim());
    json::parse_str(answer).unwrap_or_else(|_| answer.into())
}

pub(super) fn unusable(reply: &str, wanted: &str) -> Failure {
    Cause::Parse.because(format!("the judge's reply does not give {wanted}\nit was: {}", excerpt(reply)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn wrapping_never_changes_a_verdict() {
        let pieces = ["```", "json", "</think>", "<think>", "\"score\": 1", "{", "}", "\n", "\\", "é", " ", "0"];
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..2000 {
            let reason: String = (0..random.usize(..8)).map(|_| random.choice(pieces).unwrap()).collect();
            let score = random.f64();
            let mut reply = serde_json::json!({"reason": reason, "score": score}).to_string();
            if random.bool() {
                reply = format!("```{}\r\n{reply}\n```", random.choice(["", "json"]).unwrap());
            }
            if random.bool() {
                reply = format!("<think>{{\"score\": 9}}</think>\n{reply}\n");
            }
            let verdict = Verdict::read(&reply, "score");
            assert_eq!((verdict.result, verdict.reasoning), (score.into(), reason.into()), "{reply}");
        }
    }
}
