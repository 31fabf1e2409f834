//! [`JsonTexts`] finds where each row of JSON ends, without parsing it: with its line, or where [`Nesting`] closes.

use std::io;
use std::path::Path;

use super::input::{self, BYTE_ORDER_MARK, Input, Span, ends_line};
use super::{Format, guess};

pub(crate) struct JsonTexts {
    pub(super) input: Input,
    by_line: bool,
    in_array: bool,
}

impl JsonTexts {
    /// Opens a file, or standard input for `-`, that should be JSON Lines but may have been saved as other JSON.
    pub(crate) fn open(path: &Path, row_limit: usize) -> io::Result<Self> {
        let mut input = Input::new(input::open(path)?, row_limit)?;
        let format = guess("jsonl", input.peek()?);
        Ok(Self::new(input, format))
    }

    pub(super) fn new(input: Input, format: Format) -> Self {
        Self { input, by_line: format == Format::Jsonl, in_array: false }
    }

    pub(crate) fn next_text(&mut self) -> io::Result<Span> {
        if self.by_line { self.next_line() } else { self.next_value() }
    }

    /// The line on which the latest text began.
    pub(crate) fn text_line(&self) -> u64 {
        self.input.span_line
    }

    /// Whether nothing follows the latest text, not even the end of its line.
    pub(crate) fn is_unended(&mut self) -> io::Result<bool> {
        Ok(self.input.peek()?.is_empty())
    }

    fn next_line(&mut self) -> io::Result<Span> {
        loop {
            self.input.skip_while(ends_line)?;
            let mut line = match self.input.span(|chunk| memchr::memchr2(b'\r', b'\n', chunk))? {
                Span::Bytes(line) => line,
                other => return Ok(other),
            };
            // Files that were joined end to end each bring their own mark.
            if line.starts_with(BYTE_ORDER_MARK) {
                line.drain(..BYTE_ORDER_MARK.len());
            }
            // Lines that were copied out of an array keep their commas.
            if line.trim_ascii_end().ends_with(b"},") {
                line.truncate(line.trim_ascii_end().len() - 1);
            }
            if !line.trim_ascii().is_empty() {
                return Ok(Span::Bytes(line));
            }
        }
    }

    /// The next element of an array, or the next value outside one.
    fn next_value(&mut self) -> io::Result<Span> {
        loop {
            match (self.input.skip_while(separates)?, self.in_array) {
                (Some(b'['), false) | (Some(b']'), true) => {
                    self.in_array = !self.in_array;
                    self.input.advance(1);
                }
                (Some(0xEF), false) if self.input.peek()?.starts_with(BYTE_ORDER_MARK) => {
                    self.input.advance(BYTE_ORDER_MARK.len());
                }
                (None, true) => {
                    self.in_array = false;
                    return Err(io::Error::other("it ends before its array is closed"));
                }
                _ => break,
            }
        }
        let mut nesting = Nesting::default();
        self.input.span(|chunk| nesting.end(chunk))
    }
}

fn separates(byte: u8) -> bool {
    byte == b',' || byte.is_ascii_whitespace()
}

#[derive(Default)]
struct Nesting {
    depth: usize,
    started: bool,
    in_string: bool,
    escaped: bool,
}

impl Nesting {
    fn end(&mut self, chunk: &[u8]) -> Option<usize> {
        let mut at = 0;
        while at < chunk.len() {
            if self.in_string && !self.escaped {
                at += memchr::memchr2(b'"', b'\\', &chunk[at..])?;
            }
            match chunk[at] {
                _ if self.escaped => self.escaped = false,
                b'\\' => self.escaped = self.in_string,
                b'"' => self.in_string = !self.in_string,
                b'[' | b'{' => self.depth += 1,
                b']' | b'}' if self.depth == 1 => return Some(at + 1),
                b']' | b'}' if self.depth > 1 => self.depth -= 1,
                byte if self.depth == 0 && self.started && (separates(byte) || byte == b']') => return Some(at),
                _ => {}
            }
            self.started = true;
            at += 1;
        }
        None
    }
}
