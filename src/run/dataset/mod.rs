//! A [`Dataset`] splits a file of some [`Format`] into [`Record`]s as it reads.
//!
//! Each format only has to say where a row ends. The shared [`Input`] collects the bytes, counts
//! lines, and drops a row that is too large without holding it.

mod input;
mod joined;
mod json;
mod layout;
mod mistaken;
mod table;
#[cfg(test)]
mod tests;

use std::io::{self, Read};
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::AtomicU64;

pub(crate) use input::Span;
use input::{Input, ends_line};
pub(super) use joined::Joined;
pub(crate) use json::JsonTexts;
use table::Table;

use super::record::{Content, Record};
use crate::json::{Object, Value};
use crate::limits::Limits;

/// How a data set is laid out.
#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum Format {
    /// JSON Lines: a row on each line.
    #[value(alias = "ndjson")]
    Jsonl,
    /// A JSON array of rows, or rows that each span several lines.
    Json,
    /// A header and rows, separated by commas, semicolons, tabs or bars.
    #[value(alias = "tsv")]
    Csv,
}

/// The records of a file, read as they are asked for.
pub struct Dataset {
    splitter: Splitter,
    rows: u64,
    /// Whether the next value may be something other than a row. Once one is a row, all are taken to be.
    in_doubt: bool,
    /// The rest of a value that was a page of rows.
    page: std::vec::IntoIter<Value>,
}

enum Splitter {
    Json(JsonTexts),
    Table(Box<Table>),
}

impl Dataset {
    /// Opens a file, or standard input for `-`. With no `format`, its name and start decide.
    pub fn open(path: &Path, format: Option<Format>, limits: &Limits) -> io::Result<Self> {
        let extension = path.extension().unwrap_or_default().to_string_lossy().to_lowercase();
        Self::new(input::open(path)?, format, &extension, limits)
    }

    /// Reads from anything. With no `format`, its start decides.
    pub fn from_reader(
        reader: impl Read + Send + 'static,
        format: Option<Format>,
        limits: &Limits,
    ) -> io::Result<Self> {
        Self::new(Box::new(reader), format, "", limits)
    }

    fn new(source: Box<dyn Read + Send>, format: Option<Format>, extension: &str, limits: &Limits) -> io::Result<Self> {
        let mut input = Input::new(source, limits.row)?;
        let start = input.peek()?;
        let splitter = match format.unwrap_or_else(|| guess(extension, start)) {
            Format::Csv => Splitter::Table(Box::new(Table::new(input)?)),
            json => Splitter::Json(JsonTexts::new(input, json)),
        };
        Ok(Self { splitter, rows: 0, in_doubt: format.is_none(), page: Vec::new().into_iter() })
    }

    /// A count of the bytes taken so far, which another thread may watch to show progress.
    pub fn bytes_read(&self) -> Arc<AtomicU64> {
        self.input().bytes_read.clone()
    }

    fn input(&self) -> &Input {
        match &self.splitter {
            Splitter::Json(texts) => &texts.input,
            Splitter::Table(table) => &table.input,
        }
    }

    fn next_content(&mut self) -> io::Result<Option<Content>> {
        let texts = match &mut self.splitter {
            Splitter::Json(texts) => texts,
            Splitter::Table(table) => return table.next_row(),
        };
        loop {
            if let Some(row) = self.page.next() {
                return Ok(Some(Content::Value(row)));
            }
            let in_doubt = std::mem::take(&mut self.in_doubt);
            let text = match texts.next_text()? {
                Span::Bytes(text) => text,
                Span::TooLarge => return Ok(Some(Content::Refused(texts.input.too_large()))),
                Span::End => return Ok(None),
            };
            if in_doubt && let Ok(Value::Object(mut first)) = crate::json::parse(&text) {
                if let Some(rows) = take_page(&mut first) {
                    (self.page, self.in_doubt) = (rows.into_iter(), true);
                    continue;
                }
                check_first(&first, &mut texts.input)?;
            }
            return Ok(Some(Content::Json(text)));
        }
    }
}

impl Iterator for Dataset {
    type Item = io::Result<Record>;

    fn next(&mut self) -> Option<Self::Item> {
        Some(self.next_content().transpose()?.map(|content| {
            self.rows += 1;
            Record::new(self.rows - 1, Some(self.input().span_line), content)
        }))
    }
}

/// The rows of `object`, if it is a page of a list as the hosted service gives them.
fn take_page(object: &mut Object) -> Option<Vec<Value>> {
    let is_page = object.get("object")?.as_str() == Some("list") && object.get("data")?.as_array().is_some();
    match is_page.then(|| object.remove("data"))?? {
        Value::Array(rows) => Some(rows),
        _ => None,
    }
}

/// Refuses JSON whose `first` value would pass for a row, and is none.
fn check_first(first: &Object, rest: &mut Input) -> io::Result<()> {
    // Only a suspect waits for what follows it, so a pipe's first row is not held up.
    let problem = match mistaken::whole_table(first) {
        Some(problem) if rest.skip_while(|byte| byte.is_ascii_whitespace())?.is_none() => Some(problem),
        _ => mistaken::results(first),
    };
    problem.map_or(Ok(()), |problem| Err(io::Error::other(problem)))
}

/// A JSON Lines file whose first line is bad must still be read as lines.
fn guess(extension: &str, start: &[u8]) -> Format {
    let start = start.trim_ascii_start();
    let mut lines = start.split(|&byte| ends_line(byte)).map(<[u8]>::trim_ascii).filter(|line| !line.is_empty());
    let (first, second) = (lines.next().unwrap_or_default(), lines.next().unwrap_or_default());
    let named_lines = matches!(extension, "jsonl" | "ndjson");
    let opens_a_row = |text: &[u8]| text.trim_ascii_start().starts_with(b"{");
    match first {
        _ if matches!(extension, "csv" | "tsv") => Format::Csv,
        [b'[', .., b']'] if opens_a_row(second) => Format::Jsonl,
        [b'[', ..] if !named_lines || opens_a_row(&start[1..]) => Format::Json,
        [b'{'] | [b'{', .., b'[' | b'{' | b','] if second.starts_with(b"\"") => Format::Json,
        [b'{'] | [b'{', .., b'[' | b'{'] if !named_lines => Format::Json,
        [] | [b'{', ..] => Format::Jsonl,
        _ if named_lines || extension == "json" || opens_a_row(second) => Format::Jsonl,
        _ => Format::Csv,
    }
}
