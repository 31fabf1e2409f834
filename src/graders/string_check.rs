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

type Operation = fn(input: &Text, reference: &Text) -> bool;

const IGNORING_CASE: Tidying = Tidying { lower: true, ..Tidying::NONE };
const OPERATIONS: &[(&str, (Operation, Tidying))] = &[
    ("eq", (Text::eq, Tidying::NONE)),
    ("ne", (Text::ne, Tidying::NONE)),
    ("neq", (Text::ne, Tidying::NONE)),
    ("like", (contains, Tidying::NONE)),
    ("ilike", (contains, IGNORING_CASE)),
];

struct StringCheck {
    input: Template,
    reference: Template,
    /// Whether a list stands for several accepted answers. The hosted format compared it whole.
    any_of_list: bool,
    operation: Operation,
    tidying: Tidying,
}

pub(super) fn read(fields: &mut Fields) -> Result<Box<dyn Kind>, ConfigError> {
    let (input, reference) = (Template::read(fields, "input")?, Template::read(fields, "reference")?);
    let (operation, tidying) = fields.choice("operation", OPERATIONS)?;
    Ok(Box::new(StringCheck { input, reference, any_of_list: false, operation, tidying }))
}

pub(super) fn read_exact_match(fields: &mut Fields) -> Result<Box<dyn Kind>, ConfigError> {
    read_suite(fields, Text::eq)
}

pub(super) fn read_includes(fields: &mut Fields) -> Result<Box<dyn Kind>, ConfigError> {
    read_suite(fields, contains)
}

fn read_suite(fields: &mut Fields, operation: Operation) -> Result<Box<dyn Kind>, ConfigError> {
    let (input, reference) = (Template::response(fields)?, Template::expected(fields)?);
    Ok(Box::new(StringCheck { input, reference, any_of_list: true, operation, tidying: Tidying::read(fields)? }))
}

fn contains(input: &Text, reference: &Text) -> bool {
    memmem::find(input.wtf8(), reference.wtf8()).is_some()
}

impl Kind for StringCheck {
    fn grade<'a>(&'a self, call: &'a mut Call<'_>) -> BoxFuture<'a, Result<Scored, Stop>> {
        let row = call.row;
        Box::pin(async move {
            let references = if self.any_of_list {
                self.reference.render_each(row)
            } else {
                self.reference.render(row).map(|only| vec![only])
            };
            let (input, references) = both(self.input.render(row), references)?;
            let input = self.tidying.apply(input);
            let holds = |reference: Cow<Text>| (self.operation)(&input, &self.tidying.apply(reference));
            Ok(Scored { score: references.into_iter().any(holds).into(), reason: None })
        })
    }
}
