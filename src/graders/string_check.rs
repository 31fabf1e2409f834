//! `string_check`, and the suite's `exact_match` and `includes`: each is a [`StringCheck`], which
//! compares two rendered templates after some [`Tidying`].

use std::borrow::Cow;

use futures_util::future::BoxFuture;
use memchr::memmem;

use super::setup::{ConfigError, Fields};
use super::template::Template;
use super::tidy::Tidying;
use super::{Call, Kind, Stop, both};
use crate::json::Text;
use crate::outcome::Scored;
use crate::row::Row;

type Operation = fn(input: &Text, reference: &Text) -> bool;

const IGNORING_CASE: Tidying = Tidying { lower: true, ..Tidying::NONE };
const OPERATIONS: &[(&str, (Operation, Tidying))] = &[
    ("eq", (Text::eq, Tidying::NONE)),
    ("ne", (Text::ne, Tidying::NONE)),
    ("neq", (Text::ne, Tidying::NONE)),
    ("like", (contains, Tidying::NONE)),
    ("ilike", (contains, IGNORING_CASE)),
];

#[derive(Clone, Copy, PartialEq)]
enum References {
    /// The hosted format compared even a list as one text.
    One,
    Answers,
    /// As `Answers`, but every response would contain an empty one.
    Phrases,
}

struct StringCheck {
    input: Template,
    reference: Template,
    references: References,
    operation: Operation,
    tidying: Tidying,
}

pub(super) fn read(fields: &mut Fields) -> Result<Box<dyn Kind>, ConfigError> {
    let (input, reference) = (Template::read(fields, "input")?, Template::read(fields, "reference")?);
    let (operation, tidying) = fields.choice("operation", OPERATIONS)?;
    Ok(Box::new(StringCheck { input, reference, references: References::One, operation, tidying }))
}

pub(super) fn read_exact_match(fields: &mut Fields) -> Result<Box<dyn Kind>, ConfigError> {
    read_suite(fields, Text::eq, References::Answers)
}

pub(super) fn read_includes(fields: &mut Fields) -> Result<Box<dyn Kind>, ConfigError> {
    read_suite(fields, contains, References::Phrases)
}

fn read_suite(fields: &mut Fields, operation: Operation, references: References) -> Result<Box<dyn Kind>, ConfigError> {
    let (input, reference) = (Template::response(fields)?, Template::expected(fields)?);
    Ok(Box::new(StringCheck { input, reference, references, operation, tidying: Tidying::read(fields)? }))
}

fn contains(input: &Text, reference: &Text) -> bool {
    memmem::find(input.wtf8(), reference.wtf8()).is_some()
}

impl StringCheck {
    fn references<'a>(&'a self, row: &'a Row) -> Result<Vec<Cow<'a, Text>>, Stop> {
        let texts = match self.references {
            References::One => vec![self.reference.render(row)?],
            References::Answers | References::Phrases => self.reference.render_each(row)?,
        };
        let texts: Vec<_> = texts.into_iter().map(|text| self.tidying.apply(text)).collect();
        if self.references == References::Phrases && texts.iter().any(|text| text.is_empty()) {
            return Err(self.reference.fault("an expected phrase is empty, so any response would include it"));
        }
        Ok(texts)
    }
}

impl Kind for StringCheck {
    fn grade<'a>(&'a self, call: &'a mut Call<'_>) -> BoxFuture<'a, Result<Scored, Stop>> {
        let row = call.row;
        Box::pin(async move {
            let (input, references) = both(self.input.render(row), self.references(row))?;
            let input = self.tidying.apply(input);
            let holds = references.iter().any(|reference| (self.operation)(&input, reference));
            Ok(Scored { score: holds.into(), reason: None })
        })
    }
}
