//! A [`Dataset`] splits a file of some [`Format`] into [`Record`]s as it reads.
//!
//! Each format only has to say where a row ends. The shared [`Input`] collects the bytes, counts
//! lines, and drops a row that is too large without holding it.

mod input;
mod joined;
mod json;
mod table;
#[cfg(test)]
mod tests;

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::AtomicU64;

use input::Input;
pub(super) use joined::Joined;
use table::Table;

use super::record::{Content, Record};
use crate::limits::Limits;

/// How a data set is laid out.
#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum Format {
    /// JSON Lines: a row on each line.
    Jsonl,
    /// A JSON array of rows, or rows that each span several lines.
    Json,
    /// A header and rows, separated by commas, semicolons, tabs or bars.
    Csv,
}

/// The records of a file, read as they are asked for.
pub struct Dataset {
    input: Input,
    splitter: Splitter,
    rows: u64,
}

enum Splitter {
    Lines,
    Values { in_array: bool },
    Table(Box<Table>),
}

impl Dataset {
    /// Opens a file, or standard input for `-`. With no `format`, its name and start decide.
    pub fn open(path: &Path, format: Option<Format>, limits: &Limits) -> io::Result<Self> {
        let source: Box<dyn Read + Send> =
            if path == "-" { Box::new(io::stdin()) } else { Box::new(File::open(path)?) };
        let extension = path.extension().unwrap_or_default().to_string_lossy().to_lowercase();
        Self::new(source, format, &extension, limits)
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
        let splitter = match format.unwrap_or_else(|| guess(extension, start.trim_ascii_start())) {
            Format::Jsonl => Splitter::Lines,
            Format::Json => Splitter::Values { in_array: false },
            Format::Csv => Splitter::Table(Box::new(Table::new(&mut input)?)),
        };
        Ok(Self { input, splitter, rows: 0 })
    }

    /// A count of the bytes taken so far, which another thread may watch to show progress.
    pub fn bytes_read(&self) -> Arc<AtomicU64> {
        self.input.bytes_read.clone()
    }
}

impl Iterator for Dataset {
    type Item = io::Result<Record>;

    fn next(&mut self) -> Option<Self::Item> {
        let content: io::Result<Option<Content>> = match &mut self.splitter {
            Splitter::Lines => json::next_line(&mut self.input),
            Splitter::Values { in_array } => json::next_value(&mut self.input, in_array),
            Splitter::Table(table) => table.next_row(&mut self.input),
        };
        Some(content.transpose()?.map(|content| {
            self.rows += 1;
            Record::new(self.rows - 1, Some(self.input.span_line), content)
        }))
    }
}

/// A JSON Lines file whose first line is bad must still be read as lines.
fn guess(extension: &str, start: &[u8]) -> Format {
    let mut lines = start.split(|&byte| byte == b'\n');
    let (first, second) = (lines.next().unwrap_or_default().trim_ascii(), lines.next().unwrap_or_default());
    let named_lines = matches!(extension, "jsonl" | "ndjson");
    let indented = second.first().is_some_and(u8::is_ascii_whitespace);
    let opens_a_row = |text: &[u8]| text.trim_ascii_start().starts_with(b"{");
    match first {
        _ if matches!(extension, "csv" | "tsv") => Format::Csv,
        [b'[', .., b']'] if opens_a_row(second) => Format::Jsonl,
        [b'[', ..] if !named_lines || opens_a_row(&start[1..]) => Format::Json,
        [b'{'] if indented || !named_lines => Format::Json,
        [] | [b'{', ..] => Format::Jsonl,
        _ if named_lines || extension == "json" || opens_a_row(second) => Format::Jsonl,
        _ => Format::Csv,
    }
}
