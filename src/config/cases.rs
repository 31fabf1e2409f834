//! [`Cases`] are a suite's inline `test_cases`: rows that mostly lack an output, found by a [`Key`].

use std::collections::HashMap;

use super::named;
use super::spelling::Texts;
use crate::graders::setup::{ConfigError, Fields};
use crate::json::{Text, Value};
use crate::row::{Row, RowFormat};

pub(crate) struct Cases {
    pub rows: Vec<Row>,
    /// How many of them hold their own response.
    pub answered: usize,
    by_id: HashMap<Key, usize>,
    /// It holds `None` for an input that several cases have.
    by_input: HashMap<Key, Option<usize>>,
}

/// A value as text, since the `7` of a config is the `"7"` of a CSV file.
#[derive(PartialEq, Eq, Hash)]
struct Key(Text);

impl Key {
    /// A YAML block ends in a newline that data seldom repeats, so outer spaces do not count.
    fn of(value: Option<&Value>) -> Option<Self> {
        match value? {
            Value::Null => None,
            Value::String(text) => Some(text.trim()).filter(|text| !text.is_empty()).map(|text| Self(text.into())),
            other => Some(Self(other.to_string().into())),
        }
    }
}

impl Cases {
    /// Reads a suite's `test_cases`, if it has any, for its `graders`.
    pub(super) fn read(fields: &mut Fields, graders: &[&Value]) -> Result<Option<Self>, ConfigError> {
        let Some(list) = fields.optional::<&[Value]>("test_cases")? else { return Ok(None) };
        let place = fields.place("test_cases");
        if list.is_empty() {
            return Err(place.error("the list has no test cases"));
        }
        let as_typed = fields.as_typed("test_cases").and_then(Value::as_array).unwrap_or(list);
        let (expected_fields, response_fields) = (named(graders, "expected_field"), named(graders, "response_field"));
        let texts = Texts::of(graders);
        let mut cases = Self { rows: Vec::new(), answered: 0, by_id: HashMap::new(), by_input: HashMap::new() };
        for (index, (value, as_typed)) in list.iter().zip(as_typed).enumerate() {
            let refusal = |problem| place.clone().index(index).error(problem);
            let row =
                texts.respell(value, as_typed).and_then(|case| read_case(case, &expected_fields)).map_err(refusal)?;
            if let Some(id) = Key::of(row.id.as_ref())
                && let Some(earlier) = cases.by_id.insert(id, index)
            {
                return Err(refusal(format!("it has the same id as test_cases[{earlier}]")));
            }
            if let Some(input) = Key::of(row.field("input")) {
                cases.by_input.entry(input).and_modify(|only| *only = None).or_insert(Some(index));
            }
            let has_response = response_fields.iter().any(|name| row.field(name).is_some());
            cases.answered += usize::from(row.has_output() || has_response);
            cases.rows.push(row);
        }
        Ok(Some(cases))
    }

    /// The position of the case that a row of data answers.
    pub(crate) fn find(&self, row: &Row) -> Result<usize, String> {
        let id = Key::of(row.id.as_ref());
        if let Some(&index) = id.as_ref().and_then(|id| self.by_id.get(id)) {
            return Ok(index);
        }
        let input = Key::of(row.field("input"));
        match (input.as_ref().and_then(|input| self.by_input.get(input)), id) {
            // Two different ids are two different cases, whatever their inputs.
            (Some(&Some(index)), id) if id.is_none() || self.rows[index].id.is_none() => Ok(index),
            (Some(None), _) => Err("several test cases have this row's `input`\nhint: give each an `id`".to_owned()),
            (_, Some(Key(id))) if !self.by_id.is_empty() => Err(format!("no test case has the id `{id:.80}`")),
            _ if input.is_some() => Err("no test case has this row's `input`".to_owned()),
            _ => Err("the row needs the `id` or the `input` of a test case".to_owned()),
        }
    }
}

/// A field that graders expect of the response is not the response, even if it is called `output`.
fn read_case(value: Value, expected_fields: &[&str]) -> Result<Row, String> {
    let Value::Object(mut fields) = value else { return Err(format!("expected an object, found {}", value.kind())) };
    let outputs = expected_fields.iter().filter(|name| crate::row::is_output_field(name));
    let set_aside: Vec<_> = outputs.filter_map(|&name| Some((name, fields.remove(name)?))).collect();
    let mut row = RowFormat::default().read(fields.into()).map_err(|error| error.headline())?;
    if let Value::Object(item) = &mut row.item {
        for (name, value) in set_aside {
            item.insert(name, value);
        }
    }
    Ok(row)
}
