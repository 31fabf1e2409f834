//! A [`Row`] is what graders see: an `item` from the data set and a [`Sample`] from the model.
//! [`RowFormat`] makes one from any of the shapes that data comes in.

mod format;
mod reply;
mod sample;

use std::borrow::Cow;

pub use format::RowFormat;
pub(crate) use format::is_output_field;
pub use sample::Sample;

use crate::json::{Object, Text, Value};

const ID_FIELDS: [&str; 2] = ["id", "case_id"];

/// One thing to grade.
#[derive(Clone, Debug, PartialEq)]
pub struct Row {
    /// The row's `id` or `case_id`, or the field that its format names.
    pub id: Option<Value>,
    /// The test case, an object.
    pub item: Value,
    /// The model's output. It is empty if the row has none.
    pub sample: Sample,
    /// Fields that stood beside `item` and `sample`. Only a `*_field` key of a config reaches them.
    pub extra: Object,
    /// The field that the sample was made from, if it is still in `item` or `extra`.
    pub output_field: Option<Text>,
    /// Whether its fields are the cells of a table, where a list can only be JSON inside a string.
    pub from_table: bool,
}

impl Row {
    /// A row in which the model answered `item` with `output`.
    pub fn new(item: Object, output: impl Into<Text>) -> Self {
        Self::assemble(item.into(), Sample::of_text(output), Object::new())
    }

    /// A field beside `item`, else inside it. A name such as `a.b[0]` leads into objects and lists.
    pub fn field(&self, name: &str) -> Option<&Value> {
        follow(name, |key| match key {
            "item" if self.item.get(key).is_none() => Some(&self.item),
            "sample" if self.item.get(key).is_none() => Some(self.sample.whole()),
            _ => self.extra.get(key).or_else(|| column(self.item.as_object()?, key)),
        })
    }

    /// Whether the row holds any output of a model.
    pub fn has_output(&self) -> bool {
        self.sample.given().as_object().is_some_and(|sample| !sample.is_empty())
    }

    fn assemble(item: Value, sample: Sample, extra: Object) -> Self {
        let id = ID_FIELDS.iter().find_map(|key| extra.get(key).or_else(|| column(item.as_object()?, key)));
        Self { id: id.cloned(), item, sample, extra, output_field: None, from_table: false }
    }
}

/// The field `name` that `top` finds, or else where `name` leads as a path.
fn follow<'a>(name: &str, top: impl Fn(&str) -> Option<&'a Value>) -> Option<&'a Value> {
    top(name).or_else(|| {
        let (first, rest) = name.split_once(['.', '['])?;
        let mut steps = rest.split(['.', '[', ']']).filter(|step| !step.is_empty());
        steps.try_fold(top(first)?, |value, step| match value {
            Value::Array(elements) => elements.get(step.parse::<usize>().ok()?),
            _ => value.get(step),
        })
    })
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

/// The text of a field that holds a model's output.
pub(crate) fn output_text(output: Value) -> Text {
    reply::text(Sample::of_output(output).get("output_text"))
}
