//! A [`Record`] is one row as it was found. Parsing it is left to the thread that grades it.

use crate::graders::RowResult;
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
    /// What a run that was cut short made of it.
    pub(super) earlier: Option<Box<RowResult>>,
}

#[derive(Clone, Debug)]
pub(super) enum Content {
    Json(Vec<u8>),
    Value(Value),
    Cells(Value),
    Row(Box<Row>),
    Refused(String),
}

impl Record {
    /// A record that is still JSON text.
    pub fn from_json(row: u64, json: Vec<u8>) -> Self {
        Self::new(row, None, Content::Json(json))
    }

    /// A record that is already a value.
    pub fn from_value(row: u64, value: Value) -> Self {
        Self::new(row, None, Content::Value(value))
    }

    pub(super) fn new(row: u64, line: Option<u64>, content: Content) -> Self {
        Self { row, line, content, earlier: None }
    }

    /// A record that could not be read, and so will be a `bad_row`.
    pub fn refused(row: u64, problem: String) -> Self {
        Self::new(row, None, Content::Refused(problem))
    }

    /// Parses the record. An error names its line.
    pub fn into_value(self) -> Result<Value, GradeError> {
        let problem = match self.content {
            Content::Value(value) | Content::Cells(value) => return Ok(value),
            Content::Row(row) => {
                let parts = [("item".into(), row.item), ("sample".into(), row.sample.given().clone())];
                return Ok(Value::Object(row.extra.into_iter().chain(parts).collect()));
            }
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
        if let Content::Row(row) = self.content {
            return Ok(*row);
        }
        let (line, from_table) = (self.line, matches!(self.content, Content::Cells(_)));
        let row = format.read(self.into_value()?).map_err(|error| on_line(line, error))?;
        Ok(Row { from_table, ..row })
    }

    /// Roughly the bytes of memory held.
    pub(super) fn weight(&self) -> usize {
        size_of::<Self>()
            + match &self.content {
                Content::Json(bytes) => bytes.len(),
                Content::Value(value) | Content::Cells(value) => value.weight(),
                Content::Row(row) => {
                    row.item.weight()
                        + row.sample.given().weight()
                        + row.extra.iter().map(|(_, value)| value.weight()).sum::<usize>()
                }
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
