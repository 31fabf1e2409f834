//! A [`Table`] reads CSV into flat rows of strings.
//!
//! The `csv` crate would hold a row of any size, and take an unclosed quote to the end of the file
//! without a word. So [`Quoting`] finds each row's end first, and the crate sees only whole rows.

use std::collections::{HashSet, VecDeque};
use std::io;

use csv::{ByteRecord, Reader, ReaderBuilder};

use super::input::{Input, Span};
use crate::json::{Object, Value};
use crate::run::record::Content;

/// Of separators that fit equally well, the last wins.
const SEPARATORS: [u8; 4] = *b"|;\t,";
const ROWS_SAMPLED: usize = 20;

pub(super) struct Table {
    separator: u8,
    /// Whether spaces after a separator are padding, as they are if the header has them throughout.
    padded: bool,
    parser: Reader<VecDeque<u8>>,
    cells: ByteRecord,
    header: Vec<String>,
}

fn parser<R: io::Read>(separator: u8, source: R) -> Reader<R> {
    ReaderBuilder::new().delimiter(separator).has_headers(false).flexible(true).from_reader(source)
}

/// How well `separator` explains `start`: how many rows are as wide as the first that it splits,
/// and that width. It is `None` unless that row could be the header of most of the others.
fn fit(separator: u8, start: &[u8]) -> Option<(usize, usize)> {
    let rows = parser(separator, start).into_byte_records().take(ROWS_SAMPLED).flatten();
    let widths: Vec<_> = rows.map(|row| row.len()).collect();
    let width = *widths.iter().find(|&&width| width > 1)?;
    let agreeing = widths.iter().filter(|&&other| other == width).count();
    (widths[0] > 1 || agreeing * 2 >= widths.len() && agreeing > 1).then_some((agreeing, width))
}

impl Table {
    /// Reads up to and including the header.
    pub fn new(input: &mut Input) -> io::Result<Self> {
        let start = input.peek()?;
        let best = SEPARATORS.iter().filter_map(|&separator| Some((fit(separator, start)?, separator)));
        let best = best.max_by_key(|(fit, _)| *fit).map(|(_, separator)| separator);
        let separator = best.unwrap_or(b',');
        let parser = parser(separator, VecDeque::new());
        let mut table = Self { separator, padded: false, parser, cells: ByteRecord::new(), header: Vec::new() };
        while let Some(cells) = table.next_cells(input)? {
            let names = cells.map_err(|problem| io::Error::other(format!("line {}: {problem}", input.span_line)))?;
            let is_title = best.is_some() && names.iter().skip(1).all(|name| name.trim().is_empty());
            if !is_title {
                table.header = names.iter().map(|name| name.trim().to_owned()).collect();
                break;
            }
        }
        let mut seen = HashSet::new();
        match table.header.iter().find(|name| !name.is_empty() && !seen.insert(*name)) {
            Some(name) => Err(io::Error::other(format!("two columns are named `{name}`"))),
            None => Ok(table),
        }
    }

    pub fn next_row(&mut self, input: &mut Input) -> io::Result<Option<Content>> {
        let row = self.next_cells(input)?.map(|cells| self.name_cells(cells?));
        Ok(row.map(|row| row.map_or_else(Content::Refused, Content::Value)))
    }

    fn name_cells(&self, cells: Vec<String>) -> Result<Value, String> {
        let filled = |cells: &[String]| cells.iter().rposition(|cell| !cell.is_empty()).map_or(0, |at| at + 1);
        if cells.len() < filled(&self.header) || filled(&cells) > self.header.len() {
            return Err(format!("the row has {} cells, and the header has {}", cells.len(), self.header.len()));
        }
        let named = self.header.iter().zip(cells).filter(|(name, _)| !name.is_empty());
        Ok(named.map(|(name, cell)| (name.as_str(), cell.into())).collect::<Object>().into())
    }

    /// The cells of the next row that is not blank, or what is wrong with it.
    fn next_cells(&mut self, input: &mut Input) -> io::Result<Option<Result<Vec<String>, String>>> {
        loop {
            input.skip_while(|byte| matches!(byte, b'\r' | b'\n'))?;
            let mut quoting = Quoting::CellStart;
            let mut bytes =
                match input.span(|chunk| chunk.iter().position(|&byte| quoting.take(byte, self) == Byte::RowEnd))? {
                    Span::End => return Ok(None),
                    _ if quoting == Quoting::Quoted => {
                        let line = input.span_line;
                        return Err(io::Error::other(format!("a quote in the row on line {line} is never closed")));
                    }
                    Span::TooLarge(problem) => return Ok(Some(Err(problem))),
                    Span::Bytes(bytes) => bytes,
                };
            if bytes.iter().all(|&byte| byte == self.separator || byte == b' ') {
                continue;
            }
            if self.header.is_empty() {
                let mut later_cells = bytes.split(|&byte| byte == self.separator).skip(1).peekable();
                self.padded = later_cells.peek().is_some() && later_cells.all(|cell| cell.starts_with(b" "));
            }
            if self.padded {
                let mut quoting = Quoting::CellStart;
                bytes.retain(|&byte| quoting.take(byte, self) != Byte::Padding);
            }
            self.parser.get_mut().extend(&bytes);
            self.parser.get_mut().push_back(b'\n');
            self.parser.read_byte_record(&mut self.cells)?;
            let cells: Result<_, _> = self.cells.iter().map(|cell| String::from_utf8(cell.to_vec())).collect();
            return Ok(Some(cells.map_err(|_| "the row is not UTF-8; save the file as CSV UTF-8".to_owned())));
        }
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Quoting {
    CellStart,
    Bare,
    Quoted,
    /// After a quote that either closed the cell or is the first of a pair.
    AfterQuote,
}

#[derive(PartialEq)]
enum Byte {
    Kept,
    Padding,
    RowEnd,
}

impl Quoting {
    fn take(&mut self, byte: u8, table: &Table) -> Byte {
        *self = match (*self, byte) {
            (Self::Quoted, b'"') => Self::AfterQuote,
            (Self::Quoted, _) | (Self::CellStart | Self::AfterQuote, b'"') => Self::Quoted,
            (Self::CellStart, b' ') if table.padded => return Byte::Padding,
            (_, b'\r' | b'\n') => return Byte::RowEnd,
            _ if byte == table.separator => Self::CellStart,
            _ => Self::Bare,
        };
        Byte::Kept
    }
}
