//! A [`Record`] is one row as it was found. Parsing it is left to the thread that grades it.

use crate::json::{self, Value};
use crate::outcome::{ErrorKind, GradeError};
use crate::row::{Row, RowFormat};

/// One entry of a data set, which may yet prove not to be a row.
#[derive(Clone, Debug)]
pub struct Record {
    /// The number that its result carries.
    pub row: u64,
    /// The line of its file on which it starts.
    pub(super) line: Option<u64>,
    pub(super) content: Content,
}

#[derive(Clone, Debug)]
pub(super) enum Content {
    Json(Vec<u8>),
    Value(Value),
    Refused(String),
}

impl Record {
    /// A record that is still JSON text.
    pub fn from_json(row: u64, json: Vec<u8>) -> Self {
        Self { row, line: None, content: Content::Json(json) }
    }

    /// A record that is already a value.
    pub fn from_value(row: u64, value: Value) -> Self {
        Self { row, line: None, content: Content::Value(value) }
    }

    /// Parses the record. An error names its line.
    pub fn into_value(self) -> Result<Value, GradeError> {
        let problem = match self.content {
            Content::Value(value) => return Ok(value),
            Content::Refused(problem) => problem,
            Content::Json(bytes) => match json::parse(&bytes) {
                Ok(value) => return Ok(value),
                Err(mut error) => {
                    error.line += self.line.map_or(0, |line| usize::try_from(line - 1).unwrap_or(0));
                    return Err(GradeError::new(ErrorKind::BadRow, format!("not JSON: {error}")));
                }
            },
        };
        Err(on_line(self.line, GradeError::new(ErrorKind::BadRow, problem)))
    }

    /// Parses the record as a row. An error names its line.
    pub fn into_row(self, format: &RowFormat) -> Result<Row, GradeError> {
        let line = self.line;
        format.read(self.into_value()?).map_err(|error| on_line(line, error))
    }

    /// Roughly the bytes of memory held.
    pub(super) fn weight(&self) -> usize {
        size_of::<Self>()
            + match &self.content {
                Content::Json(bytes) => bytes.len(),
                Content::Value(value) => value.weight(),
                Content::Refused(problem) => problem.len(),
            }
    }
}

fn on_line(line: Option<u64>, error: GradeError) -> GradeError {
    match line {
        Some(line) => GradeError::new(error.kind, format!("line {line}: {}", error.message)),
        None => error,
    }
}
