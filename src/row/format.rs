//! A [`RowFormat`] finds the item, the output and the id among a record's fields.

use super::{Row, Sample, column, follow, reply};
use crate::json::{Object, Text, Value};
use crate::outcome::{ErrorKind, GradeError};

/// Where a flat row's output is looked for.
const OUTPUT_FIELDS: [&str; 5] = ["output_text", "completion", "response", "output", "candidate"];
/// The second is how the hosted service exported a run.
const ITEM_FIELDS: [&str; 2] = ["item", "datasource_item"];

/// How to read rows.
#[derive(Clone, Debug, Default)]
pub struct RowFormat {
    /// The field that holds the model's output. By default it is the only one present of
    /// `output_text`, `completion`, `response`, `output` and `candidate`.
    pub output_field: Option<String>,
    /// Which of those is the output in a row that has several.
    pub preferred_output: Option<String>,
    /// The field that holds the row's id, in place of `id` and `case_id`.
    pub id_field: Option<String>,
}

impl RowFormat {
    /// Reads `{"item", "sample"}`, `{"item", "model_sample"}` or a flat row.
    pub fn read(&self, value: Value) -> Result<Row, GradeError> {
        let Value::Object(mut fields) = value else {
            return Err(bad_row(format!("a row must be an object, not {}", value.kind())));
        };
        let (sample, output_field) = self.take_sample(&mut fields)?;
        let row = match (item_field(&fields), fields.get("item")) {
            (Some(name), _) => Row::assemble(fields.remove(name).unwrap_or_default(), sample, fields),
            (None, Some(item)) if fields.len() == 1 && self.output_field.is_none() => {
                return Err(bad_row(format!("`item` must be an object, not {}", item.kind())));
            }
            (None, _) => Row::assemble(fields.into(), sample, Object::new()),
        };
        let id = match &self.id_field {
            Some(name) => row.field(name).cloned(),
            // An exported row's own `id` is new in each run.
            None => row.extra.get("datasource_item_id").cloned().or(row.id),
        };
        Ok(Row { id: id.filter(|id| !id.is_null()), output_field, ..row })
    }

    /// Refuses a row in which several fields could be the output.
    pub fn check_unambiguous(&self, value: &Value) -> Result<(), GradeError> {
        match value.as_object() {
            Some(fields) if self.output_field.is_none() && !has_sample(fields) => self.usual_output(fields).map(drop),
            _ => Ok(()),
        }
    }

    /// Also gives the field that the sample was made from, if that stays in the row.
    fn take_sample(&self, fields: &mut Object) -> Result<(Sample, Option<Text>), GradeError> {
        if let Some(name) = &self.output_field {
            let in_item = |key: &str| fields.get(item_field(fields)?)?.get(key);
            let output = follow(name, |key| column(fields, key).or_else(|| in_item(key))).ok_or_else(|| {
                GradeError::new(ErrorKind::Template, format!("the row has no `{name}`, which was named as its output"))
            })?;
            return Ok((sample_of(fields, output), Some(name.as_str().into())));
        }
        if !has_sample(fields) {
            let (name, output) = self.usual_output(fields)?.unzip();
            return Ok((output.map(|output| sample_of(fields, output)).unwrap_or_default(), name.cloned()));
        }
        let sample = match fields.remove("model_sample") {
            Some(output) => Sample::of_output(output).with_choice(),
            None => match fields.remove("sample").unwrap_or_default() {
                Value::Object(sample) => Sample::new(sample),
                Value::Null => Sample::default(),
                other => {
                    let kind = other.kind();
                    return Err(bad_row(format!(
                        "`sample` must be an object, not {kind}; plain text goes in `model_sample`"
                    )));
                }
            },
        };
        Ok((sample, None))
    }

    fn usual_output<'a>(&self, fields: &'a Object) -> Result<Option<(&'a Text, &'a Value)>, GradeError> {
        let outputs = || fields.iter().filter(|(key, _)| is_output_field(key));
        if outputs().nth(1).is_none() {
            return Ok(outputs().next());
        }
        let is_preferred = |key: &str| self.preferred_output.as_ref().is_some_and(|it| it.eq_ignore_ascii_case(key));
        outputs().find(|(key, _)| is_preferred(key)).map(Some).ok_or_else(|| {
            let names: Vec<_> = outputs().map(|(key, _)| format!("`{key}`")).collect();
            bad_row(format!(
                "several fields could be the model's output: {}\nhint: choose one with --output-field",
                names.join(", ")
            ))
        })
    }
}

pub(crate) fn is_output_field(key: &str) -> bool {
    OUTPUT_FIELDS.iter().any(|name| key.eq_ignore_ascii_case(name))
}

/// In a line of the Batch API's output the reply lies a level deeper, and a request that failed has none.
fn sample_of(fields: &Object, output: &Value) -> Sample {
    let failed = output.is_null() && fields.get("error").is_some_and(|error| !error.is_null());
    if fields.get("custom_id").is_some() && (failed || output.get("status_code").is_some()) {
        let body = output.get("body").filter(|body| reply::is_envelope(body));
        return body.cloned().map(Sample::of_output).unwrap_or_default();
    }
    Sample::of_output(output.clone())
}

fn bad_row(message: String) -> GradeError {
    GradeError::new(ErrorKind::BadRow, message)
}

fn has_object(fields: &Object, key: &str) -> bool {
    matches!(fields.get(key), Some(Value::Object(_)))
}

/// Where the item is, unless the row is flat.
fn item_field(fields: &Object) -> Option<&'static str> {
    ITEM_FIELDS.into_iter().find(|name| has_object(fields, name))
}

/// In a flat row, a `sample` that is no object is ordinary data, such as a sample's number.
fn has_sample(fields: &Object) -> bool {
    has_object(fields, "sample")
        || fields.get("model_sample").is_some()
        || (item_field(fields).is_some() && fields.get("sample").is_some())
}
