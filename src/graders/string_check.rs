//! `string_check`: compares two rendered templates.

use futures_util::future::BoxFuture;
use memchr::memmem;

use super::template::{Template, both};
use super::{Call, Kind, Stop};
use crate::config::{ConfigError, Fields};
use crate::json::Text;
use crate::outcome::Scored;

type Operation = fn(input: &Text, reference: &Text) -> bool;

const OPERATIONS: &[(&str, Operation)] = &[
    ("eq", Text::eq),
    ("ne", Text::ne),
    ("neq", Text::ne),
    ("like", |input, reference| memmem::find(input.wtf8(), reference.wtf8()).is_some()),
    ("ilike", |input, reference| input.to_lowercase().contains(&reference.to_lowercase())),
];

struct StringCheck {
    input: Template,
    reference: Template,
    operation: Operation,
}

pub(super) fn read(fields: &mut Fields) -> Result<Box<dyn Kind>, ConfigError> {
    Ok(Box::new(StringCheck {
        input: Template::read(fields, "input")?,
        reference: Template::read(fields, "reference")?,
        operation: fields.choice("operation", OPERATIONS)?,
    }))
}

impl Kind for StringCheck {
    fn grade<'a>(&'a self, call: &'a mut Call<'_>) -> BoxFuture<'a, Result<Scored, Stop>> {
        let row = call.row;
        Box::pin(async move {
            let (input, reference) = both(self.input.render(row), self.reference.render(row))?;
            let score = (self.operation)(&input, &reference).into();
            Ok(Scored { score, reason: None })
        })
    }
}
