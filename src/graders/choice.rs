//! `choice`: reads the response and the expected answer each as one of a few choices, and compares
//! those. Every name of a choice is in [`Spellings`].

use std::collections::HashMap;

use futures_util::future::BoxFuture;

use super::setup::{ConfigError, Fields};
use super::template::{Items, Template};
use super::{Call, Kind, Stop, both};
use crate::json::{Object, Value};
use crate::outcome::Scored;
use crate::row::label;
use crate::suggest;

/// What may surround a choice. Signs are not here, since `A+` is not `A`.
const WRAPPERS: &str = ".,;:!?\"'`*_()[]{}“”‘’«»。！";

struct Choice {
    response: Template,
    expected: Template,
    choices: Vec<String>,
    spellings: Spellings,
}

/// The position of the choice that each name stands for.
#[derive(Default)]
struct Spellings {
    exact: HashMap<String, usize>,
    /// By folded name. It holds `None` where only the exact names tell two choices apart.
    loose: HashMap<String, Option<usize>>,
}

impl Spellings {
    fn add(&mut self, name: &str, choice: usize) -> Result<(), String> {
        if self.exact.insert(name.trim().to_owned(), choice).is_some_and(|other| other != choice) {
            return Err(format!("`{name}` stands for two choices"));
        }
        let folded = fold(name);
        if !folded.is_empty() {
            self.loose.entry(folded).or_insert(Some(choice)).take_if(|other| *other != choice);
        }
        Ok(())
    }

    fn find(&self, text: &str) -> Option<usize> {
        let exact = self.exact.get(text.trim()).or_else(|| self.exact.get(unwrapped(text)));
        exact.copied().or_else(|| *self.loose.get(&fold(text))?)
    }
}

fn unwrapped(text: &str) -> &str {
    text.trim_matches(|mark: char| mark.is_whitespace() || WRAPPERS.contains(mark))
}

fn fold(text: &str) -> String {
    unwrapped(text).to_lowercase()
}

/// One name, or a list of them.
fn names(value: &Value) -> Vec<String> {
    let values = value.as_array().unwrap_or(std::slice::from_ref(value));
    values.iter().map(|name| label(name).into_owned()).collect()
}

pub(super) fn read(fields: &mut Fields) -> Result<Box<dyn Kind>, ConfigError> {
    let choices = names(fields.optional_text("choices")?.ok_or_else(|| fields.missing("choices"))?);
    if choices.len() < 2 {
        return Err(fields.error("choices", "expected a list of at least two choices"));
    }
    let mut spellings = Spellings::default();
    for (index, name) in choices.iter().enumerate() {
        spellings.add(name, index).map_err(|problem| fields.error("choices", problem))?;
    }
    let aliases = fields.optional::<&Object>("aliases")?;
    let aliases = fields.as_typed("aliases").and_then(Value::as_object).or(aliases);
    for (choice, aliases) in aliases.into_iter().flat_map(Object::iter) {
        let place = fields.place("aliases").key(choice);
        let index = spellings.find(choice).ok_or_else(|| place.error(not_a_choice(choice, &choices)))?;
        for alias in names(aliases) {
            spellings.add(&alias, index).map_err(|problem| place.error(problem))?;
        }
    }
    let (response, expected) = (Template::response(fields)?, Template::expected(fields)?);
    Ok(Box::new(Choice { response, expected, choices, spellings }))
}

fn not_a_choice(text: &str, choices: &[String]) -> String {
    let known: Vec<_> = choices.iter().map(String::as_str).collect();
    format!("`{text:.80}` is not one of the choices\nhint: {}", suggest::hint(text, &known))
}

impl Choice {
    fn accepted(&self, call: &Call) -> Result<Vec<usize>, Stop> {
        let Items { texts: answers, cell } = self.expected.render_items(call.row)?;
        if let Some(choice) = cell.and_then(|cell| self.spellings.find(cell)) {
            return Ok(vec![choice]);
        }
        let find = |answer: &str| {
            self.spellings.find(answer).ok_or_else(|| {
                self.expected.fault(format!("the expected answer {}", not_a_choice(answer, &self.choices)))
            })
        };
        answers.iter().map(|answer| find(answer)).collect()
    }
}

impl Kind for Choice {
    fn grade<'a>(&'a self, call: &'a mut Call<'_>) -> BoxFuture<'a, Result<Scored, Stop>> {
        Box::pin(async move {
            let (response, accepted) = both(self.response.render(call.row), self.accepted(call))?;
            let chosen = self.spellings.find(&response);
            let chosen = chosen.ok_or_else(|| Stop::miss("the response is not one of the choices"))?;
            call.details.insert("choice", self.choices[chosen].as_str());
            Ok(Scored { score: accepted.contains(&chosen).into(), reason: None })
        })
    }
}
