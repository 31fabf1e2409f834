//! A [`Layout`] says where in a row the tests are. Reading a row with it gives its [`Cases`].

use std::borrow::Cow;

use crate::graders::path::{Path, list_in};
use crate::graders::setup::{ConfigError, Fields};
use crate::graders::{Stop, both};
use crate::json::{Text, Value};
use crate::outcome::{ErrorKind, GradeError};
use crate::python::Context;
use crate::row::Row;

pub(super) struct Layout {
    style: Style,
    entry_point: Option<Field>,
    prompt: Option<Field>,
    setup: Option<Field>,
}

enum Style {
    Pairs { inputs: Field, expected: Field },
    Script(Field),
}

/// One row's tests. There is at least one.
pub(super) enum Cases<'a> {
    /// Equally many of each. They are strings for a program; for a call, each input is a list.
    Pairs {
        inputs: Cow<'a, [Value]>,
        expected: Cow<'a, [Value]>,
    },
    Script(Cow<'a, [Value]>),
}

impl Layout {
    pub(super) fn read(fields: &mut Fields) -> Result<Self, ConfigError> {
        let mut field = |key| Field::read(fields, key);
        let (tests, inputs, expected) = (field("tests_field")?, field("test_inputs_field")?, field("expected_field")?);
        let (entry_point, prompt, setup) = (field("entry_point_field")?, field("prompt_field")?, field("setup_field")?);
        let style = match (tests, inputs, expected) {
            (Some(tests), None, None) => Style::Script(tests),
            (Some(_), ..) => {
                let message = "give `tests_field`, or `test_inputs_field` and `expected_field`, not both";
                return Err(fields.error("tests_field", message));
            }
            (None, None, None) => {
                let hint = "name the tests with `tests_field`, or with `test_inputs_field` and `expected_field`";
                return Err(fields.missing("tests_field").with_hint(hint));
            }
            (None, None, _) => return Err(fields.missing("test_inputs_field")),
            (None, _, None) => return Err(fields.missing("expected_field")),
            (None, Some(inputs), Some(expected)) => Style::Pairs { inputs, expected },
        };
        if let (Style::Pairs { .. }, Some(field)) = (&style, prompt.as_ref().or(setup.as_ref())) {
            return Err(fields.error(field.key, "this key needs `tests_field`"));
        }
        Ok(Self { style, entry_point, prompt, setup })
    }

    pub(super) fn is_script(&self) -> bool {
        matches!(self.style, Style::Script(_))
    }

    pub(super) fn of<'a>(&self, row: &'a Row) -> Result<(Cases<'a>, Context), Stop> {
        let text = |field: &Option<Field>| field.as_ref().map_or(Ok(Text::default()), |field| field.text(row));
        let context =
            Context { entry_point: text(&self.entry_point)?, prompt: text(&self.prompt)?, setup: text(&self.setup)? };
        let cases = match &self.style {
            Style::Script(tests) => {
                let is_test = |test: &Value| test.as_str().is_some_and(|source| !source.trim().is_empty());
                // Run as one test, a list of them in a string would assert nothing.
                Cases::Script(tests.list(row, true, "Python source", is_test)?)
            }
            // A data set that mixes the two styles leaves the entry point of its programs empty.
            Style::Pairs { inputs, expected } if context.entry_point.is_empty() => {
                // A program may print a list, so a cell holds several tests only if the inputs do.
                let unpack = row.from_table
                    && inputs.listed(row).is_some_and(|count| count > 0 || expected.listed(row) == Some(0));
                let [inputs, expected] =
                    [inputs, expected].map(|it| it.list(row, unpack, "a string", |it| it.as_str().is_some()));
                let (inputs, expected) = both(inputs, expected)?;
                Cases::Pairs { inputs, expected }
            }
            Style::Pairs { inputs, expected } => {
                let (inputs, expected) = both(
                    inputs.list(row, row.from_table, "a list of arguments", |it| it.as_array().is_some()),
                    expected.list(row, row.from_table, "a value", |_| true),
                )?;
                Cases::Pairs { inputs, expected }
            }
        };
        if let (Style::Pairs { inputs: first, expected: second }, Cases::Pairs { inputs, expected }) =
            (&self.style, &cases)
            && inputs.len() != expected.len()
        {
            let (inputs, expected) = (inputs.len(), expected.len());
            let blamed = if first.path.in_sample { first } else { second };
            return Err(
                blamed.fault(format!("the numbers of inputs ({inputs}) and expected results ({expected}) differ"))
            );
        }
        Ok((cases, context))
    }
}

struct Field {
    key: &'static str,
    name: String,
    path: Path,
}

impl Field {
    fn read(fields: &mut Fields, key: &'static str) -> Result<Option<Self>, ConfigError> {
        let Some(name) = fields.optional::<&str>(key)? else { return Ok(None) };
        let path = Path::field(name).map_err(|problem| fields.error(key, problem))?;
        Ok(Some(Self { key, name: name.to_owned(), path }))
    }

    /// A string, a list of lines, or null for nothing.
    fn text(&self, row: &Row) -> Result<Text, Stop> {
        let value = self.path.resolve(row)?;
        let lines: Option<Vec<_>> = match &*value {
            Value::Null => Some(Vec::new()),
            Value::Array(lines) => lines.iter().map(Value::as_str).collect(),
            other => other.as_str().map(|text| vec![text]),
        };
        let wrong = || self.fault(format!("`{}` must be a string, not {}", self.name, value.kind()));
        Ok(lines.ok_or_else(wrong)?.join("\n").into())
    }

    /// A list of what `fits`, or one string that stands for such a list. To `unpack` is to look for a list in that.
    fn list<'a>(
        &self,
        row: &'a Row,
        unpack: bool,
        what: &str,
        fits: fn(&Value) -> bool,
    ) -> Result<Cow<'a, [Value]>, Stop> {
        let name = &self.name;
        let list: Cow<[Value]> = match self.path.resolve(row)? {
            Cow::Borrowed(Value::Array(items)) => items.into(),
            Cow::Owned(Value::Array(items)) => items.into(),
            one if one.as_str().is_some() => {
                let packed = one
                    .as_str()
                    .filter(|_| unpack)
                    .map(|text| list_in(text, name, |it| it.as_str().is_some() || fits(it)))
                    .transpose();
                packed
                    .map_err(|problem| self.fault(problem))?
                    .flatten()
                    .unwrap_or_else(|| vec![one.into_owned()])
                    .into()
            }
            other => return Err(self.fault(format!("`{name}` must be a list, not {}", other.kind()))),
        };
        if let Some(at) = list.iter().position(|item| !fits(item)) {
            let found =
                if list[at].as_str().is_some_and(|text| text.trim().is_empty()) { "blank" } else { list[at].kind() };
            return Err(self.fault(format!("test {} in `{name}` must be {what}, not {found}", at + 1)));
        }
        if list.is_empty() { Err(self.fault(format!("`{name}` holds no tests"))) } else { Ok(list) }
    }

    /// How many strings the field lists, if it is a list or spells one.
    fn listed(&self, row: &Row) -> Option<usize> {
        match &*self.path.resolve(row).ok()? {
            Value::Array(items) => Some(items.len()),
            // One that is spelt wrongly counts, so that `list` says what is wrong.
            other => list_in(other.as_str()?, &self.name, |it| it.as_str().is_some())
                .map_or(Some(1), |items| Some(items?.len())),
        }
    }

    /// Blames the model if it wrote this field, and otherwise the row.
    fn fault(&self, message: String) -> Stop {
        if self.path.in_sample { Stop::miss(message) } else { GradeError::new(ErrorKind::BadRow, message).into() }
    }
}
