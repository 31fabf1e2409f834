//! Finds where each row of JSON ends, without parsing it: at a newline, or where [`Nesting`] closes.

use std::io;

use super::input::{BYTE_ORDER_MARK, Input, Span};
use crate::run::record::Content;

pub(super) fn next_line(input: &mut Input) -> io::Result<Option<Content>> {
    loop {
        input.skip_while(|byte| byte == b'\n')?;
        let mut line = match input.span(|chunk| memchr::memchr(b'\n', chunk))? {
            Span::Bytes(line) => line,
            other => return Ok(content(other)),
        };
        // Files that were joined end to end each bring their own mark.
        if line.starts_with(BYTE_ORDER_MARK) {
            line.drain(..BYTE_ORDER_MARK.len());
        }
        if !line.trim_ascii().is_empty() {
            return Ok(Some(Content::Json(line)));
        }
    }
}

/// The next element of an array, or the next value outside one.
pub(super) fn next_value(input: &mut Input, in_array: &mut bool) -> io::Result<Option<Content>> {
    loop {
        match (input.skip_while(separates)?, *in_array) {
            (Some(b'['), false) | (Some(b']'), true) => {
                *in_array = !*in_array;
                input.advance(1);
            }
            (None, true) => {
                *in_array = false;
                return Err(io::Error::other("it ends before its array is closed"));
            }
            _ => break,
        }
    }
    let mut nesting = Nesting::default();
    input.span(|chunk| nesting.end(chunk)).map(content)
}

fn separates(byte: u8) -> bool {
    byte == b',' || byte.is_ascii_whitespace()
}

fn content(span: Span) -> Option<Content> {
    match span {
        Span::Bytes(bytes) => Some(Content::Json(bytes)),
        Span::TooLarge(problem) => Some(Content::Refused(problem)),
        Span::End => None,
    }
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
