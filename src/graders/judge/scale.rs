//! A [`Scale`] is the set of results that a judge may give, and what each one scores.

use std::collections::HashSet;

use serde_json::json;

use crate::graders::Call;
use crate::graders::setup::{ConfigError, Fields, OneOrMore};
use crate::json::Value;
use crate::judge::Client;
use crate::suggest;

pub(super) enum Scale {
    Range { low: f64, high: f64 },
    Labels { all: Vec<String>, passing: Vec<String> },
}

impl Scale {
    pub(super) fn read_range(fields: &mut Fields) -> Result<Self, ConfigError> {
        let Some(ends) = fields.optional::<&[Value]>("range")? else { return Ok(Self::Range { low: 0.0, high: 1.0 }) };
        let ends: Vec<_> = ends.iter().map(|end| end.as_f64().filter(|end| end.is_finite())).collect();
        match ends[..] {
            [Some(low), Some(high)] if low < high => Ok(Self::Range { low, high }),
            _ => Err(fields.error("range", "expected two numbers, the lower first")),
        }
    }

    pub(super) fn read_labels(fields: &mut Fields) -> Result<Self, ConfigError> {
        let (all, OneOrMore(passing)): (Vec<&str>, _) =
            (fields.required("labels")?, fields.required("passing_labels")?);
        if all.is_empty() {
            return Err(fields.error("labels", "the list has no labels"));
        }
        let known: HashSet<_> = all.iter().collect();
        if let Some(stray) = passing.iter().find(|label| !known.contains(label)) {
            let error = fields.error("passing_labels", format!("`{stray}` is not one of `labels`"));
            return Err(error.with_hint(suggest::hint(stray, &all)));
        }
        let [all, passing] = [all, passing].map(|labels| labels.into_iter().map(str::to_owned).collect());
        Ok(Self::Labels { all, passing })
    }

    /// What a suite's judge calls its result.
    pub(super) fn key(&self) -> &'static str {
        match self {
            Self::Range { .. } => "score",
            Self::Labels { .. } => "label",
        }
    }

    /// The results allowed, in words.
    pub(super) fn wanted(&self) -> String {
        match self {
            Self::Range { low, high } => format!("a number from {low} to {high}"),
            Self::Labels { all, .. } => format!("one of {}", json!(all)),
        }
    }

    /// The JSON Schema of a result. As on the hosted service, it does not bound a number.
    pub(super) fn schema(&self) -> serde_json::Value {
        match self {
            Self::Range { .. } => json!({"type": "number"}),
            Self::Labels { all, .. } => json!({"type": "string", "enum": all}),
        }
    }

    /// The score of a `result` that is on this scale. The result itself goes in the call's details.
    pub(super) fn score(&self, result: &Value, call: &mut Call, client: &Client) -> Option<f64> {
        let text = crate::row::label(result);
        match self {
            Self::Range { low, high } => {
                let number = text.trim().parse().ok().filter(|number: &f64| number.is_finite())?;
                call.details.insert("result", number);
                if !(*low..=*high).contains(&number) {
                    call.tallies.push(("clamped".into(), 1));
                    client.say_once("a judge scored outside its `range`, and was clamped; the prompt may use another");
                }
                Some(number.clamp(*low, *high))
            }
            Self::Labels { all, passing } => {
                let lowered = text.trim().to_lowercase();
                let mut alike = all.iter().filter(|label| label.to_lowercase() == lowered);
                let only_alike = alike.next().filter(|_| alike.next().is_none());
                let label = all.iter().find(|label| **label == text).or(only_alike)?;
                call.details.insert("result", &**label);
                call.tallies.push((label.clone().into(), 1));
                Some(passing.contains(label).into())
            }
        }
    }
}
