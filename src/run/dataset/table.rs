//! A [`Table`] reads CSV into rows of strings.
//!
//! The `csv` crate would hold a row of any size, and make what it can of a stray quote without a
//! word. So [`Quoting`] finds each row's end first, and the crate sees only whole, sound rows.

use std::collections::{HashSet, VecDeque};
use std::io;

use csv::{ByteRecord, Reader};

use super::input::{BYTE_ORDER_MARK, Input, Span, ends_line};
use super::layout::{Layout, parser};
use crate::json::{Object, Value};
use crate::run::record::Content;

const PARTS: [&str; 2] = ["item", "sample"];
const STRAY_QUOTE: &str = "a cell goes on after its closing quote\n\
                           hint: put quotes around the whole cell, and double those inside it";

pub(super) struct Table {
    pub input: Input,
    layout: Layout,
    parser: Reader<VecDeque<u8>>,
    cells: ByteRecord,
    header: Vec<String>,
    header_line: u64,
    /// Whether the names are such as `item.answer` and `sample.output_text`, as pandas flattens rows.
    is_flattened: bool,
}

impl Table {
    /// Reads up to and including the header.
    pub(super) fn new(mut input: Input) -> io::Result<Self> {
        let layout = Layout::of(input.peek()?);
        input.advance(layout.header_at);
        let parser = parser(layout.separator, VecDeque::new());
        let mut table = Self {
            input,
            layout,
            parser,
            cells: ByteRecord::new(),
            header: Vec::new(),
            header_line: 0,
            is_flattened: false,
        };
        let names = table.next_cells()?.unwrap_or(Ok(Vec::new()));
        let line = table.input.span_line;
        let refusal = |problem| io::Error::other(format!("line {line}: {problem}"));
        table.header = names.map_err(refusal)?.iter().map(|name| name.trim().to_owned()).collect();
        table.header_line = line;
        table.is_flattened = table.header.iter().any(|name| name.starts_with("item."))
            && !table.header.iter().any(|name| PARTS.contains(&name.as_str()));
        let mut seen = HashSet::new();
        match table.header.iter().find(|name| !name.is_empty() && !seen.insert(*name)) {
            Some(name) => Err(refusal(format!("two columns are named `{name:.80}`"))),
            None => Ok(table),
        }
    }

    pub(super) fn next_row(&mut self) -> io::Result<Option<Content>> {
        while let Some(cells) = self.next_cells()? {
            if !cells.as_ref().is_ok_and(|cells| self.is_header(cells)) {
                let row = cells.and_then(|cells| self.name_cells(cells));
                return Ok(Some(row.map_or_else(Content::Refused, Content::Cells)));
            }
        }
        Ok(None)
    }

    /// Files that were joined end to end each bring their own header.
    fn is_header(&self, cells: &[String]) -> bool {
        cells.len() > 1 && cells.iter().map(|cell| cell.trim()).eq(&self.header)
    }

    fn name_cells(&self, cells: Vec<String>) -> Result<Value, String> {
        let filled = |cells: &[String]| cells.iter().rposition(|cell| !cell.is_empty()).map_or(0, |at| at + 1);
        if cells.len() < filled(&self.header) || filled(&cells) > self.header.len() {
            let (line, wanted, found) = (self.header_line, self.header.len(), cells.len());
            return Err(format!("the header on line {line} has {wanted} cells, and this row has {found}"));
        }
        let named = self.header.iter().zip(cells).filter(|(name, _)| !name.is_empty());
        let fields = named.map(|(name, cell)| (name.as_str(), Value::from(cell)));
        Ok(if self.is_flattened { nested(fields) } else { fields.collect() }.into())
    }

    /// The cells of the next row that is not blank, or what is wrong with it.
    fn next_cells(&mut self) -> io::Result<Option<Result<Vec<String>, String>>> {
        loop {
            self.input.skip_while(ends_line)?;
            if self.input.peek()?.starts_with(BYTE_ORDER_MARK) {
                self.input.advance(BYTE_ORDER_MARK.len());
                continue;
            }
            let mut quoting = Quoting::new(self.layout);
            let row =
                match self.input.span(|chunk| chunk.iter().position(|&byte| quoting.take(byte) == Byte::RowEnd))? {
                    Span::End => return Ok(None),
                    _ if quoting.place == Place::Quoted => {
                        let line = self.input.span_line;
                        return Err(io::Error::other(format!("a quote in the row on line {line} is never closed")));
                    }
                    _ if quoting.has_stray_quote => return Ok(Some(Err(STRAY_QUOTE.to_owned()))),
                    Span::TooLarge => return Ok(Some(Err(self.input.too_large()))),
                    Span::Bytes(row) if self.layout.padded => unpadded(&row, self.layout),
                    Span::Bytes(row) => row,
                };
            if row.iter().all(|&byte| byte == self.layout.separator || byte.is_ascii_whitespace()) {
                continue;
            }
            self.parser.get_mut().extend(&row);
            self.parser.get_mut().push_back(b'\n');
            self.parser.read_byte_record(&mut self.cells)?;
            let cells: Result<_, _> = self.cells.iter().map(|cell| String::from_utf8(cell.to_vec())).collect();
            return Ok(Some(cells.map_err(|_| "the row is not UTF-8; save the file as CSV UTF-8".to_owned())));
        }
    }
}

fn nested<'a>(fields: impl Iterator<Item = (&'a str, Value)>) -> Object {
    let (mut beside, mut parts) = (Vec::new(), PARTS.map(|part| (part, Vec::new())));
    for (name, value) in fields {
        let (first, rest) = name.split_once('.').unwrap_or_default();
        match parts.iter_mut().find(|(part, _)| *part == first) {
            Some((_, inside)) => inside.push((rest, value)),
            None => beside.push((name, value)),
        }
    }
    let parts = parts.into_iter().filter(|(_, inside)| !inside.is_empty());
    beside.into_iter().chain(parts.map(|(part, inside)| (part, Object::from_iter(inside).into()))).collect()
}

fn unpadded(row: &[u8], layout: Layout) -> Vec<u8> {
    let (mut quoting, mut kept) = (Quoting::new(layout), Vec::new());
    for &byte in row.iter().chain(b"\n") {
        match quoting.take(byte) {
            Byte::Padding => continue,
            Byte::Separator | Byte::RowEnd => while kept.pop_if(|last| *last == b' ').is_some() {},
            Byte::Text => {}
        }
        kept.push(byte);
    }
    kept.pop();
    kept
}

/// Follows one row's quotes, a byte at a time.
struct Quoting {
    layout: Layout,
    place: Place,
    has_stray_quote: bool,
}

#[derive(Clone, Copy, PartialEq)]
enum Place {
    CellStart,
    Bare,
    Quoted,
    /// After a quote that either closed the cell or is the first of a pair.
    AfterQuote,
    /// In the padding after a closing quote.
    Closed,
}

#[derive(PartialEq)]
enum Byte {
    Text,
    Padding,
    Separator,
    RowEnd,
}

impl Quoting {
    fn new(layout: Layout) -> Self {
        Self { layout, place: Place::CellStart, has_stray_quote: false }
    }

    fn take(&mut self, byte: u8) -> Byte {
        let kind;
        (self.place, kind) = match (self.place, byte) {
            (Place::Quoted, b'"') => (Place::AfterQuote, Byte::Text),
            (Place::Quoted, _) | (Place::CellStart | Place::AfterQuote, b'"') => (Place::Quoted, Byte::Text),
            (_, b'\r' | b'\n') => (Place::CellStart, Byte::RowEnd),
            _ if byte == self.layout.separator => (Place::CellStart, Byte::Separator),
            (Place::CellStart, b' ') if self.layout.padded => (Place::CellStart, Byte::Padding),
            (Place::AfterQuote | Place::Closed, b' ') if self.layout.padded => (Place::Closed, Byte::Padding),
            (place, _) => {
                self.has_stray_quote |= matches!(place, Place::AfterQuote | Place::Closed);
                (Place::Bare, Byte::Text)
            }
        };
        kind
    }
}
