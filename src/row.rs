//! A [`Row`] is what graders see: an `item` from the data set and a `sample` from the model.
//! [`RowFormat`] makes one from any of the shapes that data comes in.

use std::borrow::Cow;

use crate::json::{self, Object, Text, Value};
use crate::outcome::{ErrorKind, GradeError};

/// Where a flat row's output is looked for.
const OUTPUT_FIELDS: [&str; 5] = ["output_text", "completion", "response", "output", "candidate"];
const ID_FIELDS: [&str; 2] = ["id", "case_id"];

/// One thing to grade.
#[derive(Clone, Debug, PartialEq)]
pub struct Row {
    /// The row's `id` or `case_id`, or the field that its format names.
    pub id: Option<Value>,
    /// The test case, an object.
    pub item: Value,
    /// The model's output, an object. It is empty if the row has none.
    pub sample: Value,
    /// Fields that stood beside `item` and `sample`. Only a `*_field` key of a config reaches them.
    pub extra: Object,
    /// The field that the sample was made from, if it is still in `item` or `extra`.
    pub output_field: Option<Text>,
}

impl Row {
    /// A row in which the model answered `item` with `output`.
    pub fn new(item: Object, output: impl Into<Text>) -> Self {
        Self::assemble(item.into(), text_sample(output.into()), Object::new())
    }

    /// A field beside `item`, else inside it. Dots lead into objects.
    pub fn field(&self, name: &str) -> Option<&Value> {
        let top = |key: &str| match key {
            "item" if self.item.get(key).is_none() => Some(&self.item),
            "sample" if self.item.get(key).is_none() => Some(&self.sample),
            _ => self.extra.get(key).or_else(|| column(self.item.as_object()?, key)),
        };
        top(name).or_else(|| {
            let (first, rest) = name.split_once('.')?;
            rest.split('.').try_fold(top(first)?, Value::get)
        })
    }

    /// Whether the row holds any output of a model.
    pub fn has_output(&self) -> bool {
        self.sample.as_object().is_some_and(|sample| !sample.is_empty())
    }

    fn assemble(item: Value, mut sample: Object, extra: Object) -> Self {
        derive_outputs(&mut sample);
        let id = ID_FIELDS.iter().find_map(|key| extra.get(key).or_else(|| column(item.as_object()?, key)));
        Self { id: id.cloned(), item, sample: sample.into(), extra, output_field: None }
    }
}

/// How to read rows.
#[derive(Clone, Debug, Default)]
pub struct RowFormat {
    /// The field that holds the model's output. By default it is the only one present of
    /// `output_text`, `completion`, `response`, `output` and `candidate`.
    pub output_field: Option<String>,
    /// The field that holds the row's id, in place of `id` and `case_id`.
    pub id_field: Option<String>,
}

impl RowFormat {
    /// Reads `{"item", "sample"}`, `{"item", "model_sample"}` or a flat row.
    pub fn read(&self, value: Value) -> Result<Row, GradeError> {
        let Value::Object(mut fields) = value else {
            return Err(bad_row(format!("a row must be an object, not {}", value.kind())));
        };
        let output_field = match &self.output_field {
            Some(name) => Some(name.as_str().into()),
            None if has_sample(&fields) => None,
            None => fields.iter().map(|(key, _)| key).find(|key| is_output_field(key)).cloned(),
        };
        let sample = self.take_sample(&mut fields)?;
        let nested = has_object(&fields, "item");
        let row = match fields.get("item") {
            Some(item) if !nested && fields.len() == 1 && self.output_field.is_none() => {
                return Err(bad_row(format!("`item` must be an object, not {}", item.kind())));
            }
            _ if nested => {
                let item = fields.remove("item").unwrap_or_default();
                Row::assemble(item, sample, fields)
            }
            _ => Row::assemble(fields.into(), sample, Object::new()),
        };
        let id = match &self.id_field {
            Some(name) => row.field(name).cloned(),
            None => row.id,
        };
        Ok(Row { id: id.filter(|id| !id.is_null()), output_field, ..row })
    }

    /// Refuses a row in which several fields could be the output.
    pub fn check_unambiguous(&self, value: &Value) -> Result<(), GradeError> {
        match value.as_object() {
            Some(fields) if self.output_field.is_none() && !has_sample(fields) => usual_output(fields).map(drop),
            _ => Ok(()),
        }
    }

    fn take_sample(&self, fields: &mut Object) -> Result<Object, GradeError> {
        if let Some(name) = &self.output_field {
            let output = column(fields, name).or_else(|| fields.get("item")?.get(name));
            return output.cloned().map(output_sample).ok_or_else(|| {
                let message = format!("the row has no `{name}`, which was named as its output");
                GradeError::new(ErrorKind::Template, message)
            });
        }
        if !has_sample(fields) {
            return Ok(usual_output(fields)?.cloned().map(output_sample).unwrap_or_default());
        }
        if let Some(output) = fields.remove("model_sample") {
            return Ok(with_choice(output_sample(output)));
        }
        match fields.remove("sample").unwrap_or_default() {
            Value::Object(sample) => Ok(sample),
            Value::Null => Ok(Object::new()),
            other => Err(bad_row(format!(
                "`sample` must be an object, not {}; plain text goes in `model_sample`",
                other.kind()
            ))),
        }
    }
}

/// The value under `key`, or else under the only key that differs from it in letter case alone, as
/// the headers of spreadsheets often do.
pub(crate) fn column<'a>(fields: &'a Object, key: &str) -> Option<&'a Value> {
    fields.get(key).or_else(|| {
        let mut alike = fields.iter().filter(|(other, _)| other.eq_ignore_ascii_case(key));
        alike.next().filter(|_| alike.next().is_none()).map(|(_, value)| value)
    })
}

/// An id or a slice as text, in which the `7` of JSON is the `"7"` of CSV.
pub(crate) fn label(value: &Value) -> Cow<'_, str> {
    value.as_str().map_or_else(|| value.to_string().into(), Cow::Borrowed)
}

fn bad_row(message: String) -> GradeError {
    GradeError::new(ErrorKind::BadRow, message)
}

fn has_object(fields: &Object, key: &str) -> bool {
    matches!(fields.get(key), Some(Value::Object(_)))
}

/// In a flat row, a `sample` that is no object is ordinary data, such as a sample's number.
fn has_sample(fields: &Object) -> bool {
    has_object(fields, "sample")
        || fields.get("model_sample").is_some()
        || (has_object(fields, "item") && fields.get("sample").is_some())
}

pub(crate) fn is_output_field(key: &str) -> bool {
    OUTPUT_FIELDS.iter().any(|name| key.eq_ignore_ascii_case(name))
}

/// The text of a field that holds a model's output.
pub(crate) fn output_text(output: Value) -> Text {
    let mut sample = output_sample(output);
    derive_outputs(&mut sample);
    content_text(sample.get("output_text"))
}

fn usual_output(fields: &Object) -> Result<Option<&Value>, GradeError> {
    let outputs: Vec<_> = fields.iter().filter(|(key, _)| is_output_field(key)).collect();
    if outputs.len() > 1 {
        let names: Vec<_> = outputs.iter().map(|(key, _)| format!("`{key}`")).collect();
        return Err(bad_row(format!(
            "several fields could be the model's output: {}\nhint: choose one with --output-field",
            names.join(", ")
        )));
    }
    Ok(outputs.first().map(|(_, value)| *value))
}

fn text_sample(text: Text) -> Object {
    Object::from_iter([("output_text", text.into()), ("output_tools", Value::Array(Vec::new()))])
}

/// A `null` output is an empty answer: were it an error, saying nothing would escape a bad score.
fn output_sample(output: Value) -> Object {
    match output {
        Value::String(text) => text_sample(text),
        Value::Null => text_sample(Text::default()),
        Value::Object(completion) if first_message(&completion).is_some() => completion,
        other => text_sample(other.to_string().into()),
    }
}

/// Graders written for the hosted endpoint may read a `model_sample` through `choices`.
fn with_choice(mut sample: Object) -> Object {
    if let Some(text) = sample.get("output_text") {
        let message = Object::from_iter([("role", "assistant".into()), ("content", text.clone())]);
        let choice = Object::from_iter([
            ("index", Value::Int(0)),
            ("message", message.into()),
            ("finish_reason", "stop".into()),
        ]);
        sample.insert("choices", vec![Value::from(choice)]);
    }
    sample
}

fn first_message(completion: &Object) -> Option<&Value> {
    completion.get("choices")?.as_array()?.first()?.get("message")
}

fn derive_outputs(sample: &mut Object) {
    let given = |sample: &Object, key| sample.get(key).is_some_and(|value| !value.is_null());
    if let Some(message) = first_message(sample) {
        let text = content_text(message.get("content"));
        let tools = message.get("tool_calls").and_then(Value::as_array).unwrap_or_default().to_vec();
        for (key, derived) in [("output_text", Value::from(text)), ("output_tools", tools.into())] {
            if !given(sample, key) {
                sample.insert(key, derived);
            }
        }
    }
    if sample.get("output_text").is_some_and(Value::is_null) {
        sample.insert("output_text", "");
    }
    if sample.get("output_json").is_none()
        && let Some(text) = sample.get("output_text").and_then(Value::as_str)
        && let Ok(parsed) = json::parse_str(text)
    {
        sample.insert("output_json", parsed);
    }
}

fn content_text(content: Option<&Value>) -> Text {
    match content {
        Some(Value::String(text)) => text.clone(),
        Some(Value::Array(parts)) => {
            let texts = parts.iter().filter_map(|part| part.get("text").unwrap_or(part).as_str());
            texts.collect::<String>().into()
        }
        _ => Text::default(),
    }
}
