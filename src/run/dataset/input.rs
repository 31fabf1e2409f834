//! [`Input`] cuts a byte stream into [`Span`]s, wherever a format says that one ends.

use std::io::{self, BufRead, BufReader, Read};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use bytesize::ByteSize;

use crate::files::decoded;

pub(super) const BYTE_ORDER_MARK: &[u8] = b"\xEF\xBB\xBF";
const BUFFER_BYTES: usize = 128 << 10;

/// How files that are often mistaken for text begin, and what to do with them.
const NOT_TEXT: [(&[u8], &str); 3] = [
    (b"\x1F\x8B", "it is compressed\nhint: pipe it through zcat, and give - as the data"),
    (b"PK\x03\x04", "it is a workbook or a zip archive\nhint: export it as CSV"),
    (b"PAR1\x15", "it is Parquet\nhint: export it as JSON Lines"),
];

pub(super) struct Input {
    reader: BufReader<Box<dyn Read + Send>>,
    row_limit: usize,
    line: u64,
    /// The line on which the latest span began.
    pub span_line: u64,
    pub bytes_read: Arc<AtomicU64>,
}

pub(super) enum Span {
    Bytes(Vec<u8>),
    /// The span passed the row limit, as the message says, and was dropped.
    TooLarge(String),
    End,
}

/// Enough to tell the layout by, however a pipe or the decoder cuts it up, yet without waiting for
/// more once a line of JSON is whole.
fn read_start(source: &mut impl Read) -> io::Result<Vec<u8>> {
    let mut start = Vec::new();
    let mut chunk = vec![0; BUFFER_BYTES];
    let has_a_row = |start: &[u8]| start.ends_with(b"\n") && start.trim_ascii_end().ends_with(b"}");
    while start.len() < BUFFER_BYTES / 4 && !has_a_row(&start) {
        match source.read(&mut chunk) {
            Ok(0) => break,
            Ok(count) => start.extend_from_slice(&chunk[..count]),
            Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
            Err(error) => return Err(error),
        }
    }
    Ok(start)
}

impl Input {
    pub fn new(source: Box<dyn Read + Send>, row_limit: usize) -> io::Result<Self> {
        let mut source = decoded(source);
        let start = read_start(&mut source)?;
        if let Some((_, problem)) = NOT_TEXT.iter().find(|(magic, _)| start.starts_with(magic)) {
            return Err(io::Error::other(*problem));
        }
        let source: Box<dyn Read + Send> = Box::new(io::Cursor::new(start).chain(source));
        let reader = BufReader::with_capacity(BUFFER_BYTES, source);
        let mut input = Self { reader, row_limit, line: 1, span_line: 1, bytes_read: Arc::default() };
        input.skip_while(|byte| matches!(byte, b'\r' | b'\n'))?;
        Ok(input)
    }

    /// The bytes at hand. It is empty only at the end.
    pub fn peek(&mut self) -> io::Result<&[u8]> {
        while let Err(error) = self.reader.fill_buf() {
            if error.kind() != io::ErrorKind::Interrupted {
                return Err(error);
            }
        }
        Ok(self.reader.buffer())
    }

    pub fn advance(&mut self, count: usize) {
        self.line += memchr::memchr_iter(b'\n', &self.reader.buffer()[..count]).count() as u64;
        self.bytes_read.fetch_add(count as u64, Ordering::Relaxed);
        self.reader.consume(count);
    }

    /// Skips bytes, and gives the first that is wanted without taking it.
    pub fn skip_while(&mut self, unwanted: impl Fn(u8) -> bool) -> io::Result<Option<u8>> {
        loop {
            let bytes = self.peek()?;
            let skipped = bytes.iter().take_while(|&&byte| unwanted(byte)).count();
            let next = bytes.get(skipped).copied();
            self.advance(skipped);
            if next.is_some() || skipped == 0 {
                return Ok(next);
            }
        }
    }

    /// Takes bytes until `end`, shown each chunk in turn, says how much of one finishes the span.
    pub fn span(&mut self, mut end: impl FnMut(&[u8]) -> Option<usize>) -> io::Result<Span> {
        self.span_line = self.line;
        let limit = self.row_limit;
        let (mut bytes, mut length) = (Vec::new(), 0_usize);
        loop {
            let chunk = self.peek()?;
            let ending = if chunk.is_empty() { Some(0) } else { end(chunk) };
            let taken = ending.unwrap_or(chunk.len());
            length = length.saturating_add(taken);
            if length <= limit {
                bytes.extend_from_slice(&chunk[..taken]);
            } else {
                bytes = Vec::new();
            }
            self.advance(taken);
            if ending.is_some() {
                break;
            }
        }
        Ok(match length {
            0 => Span::End,
            _ if length <= limit => Span::Bytes(bytes),
            _ => Span::TooLarge(format!("the row is larger than the `row` limit, {}", ByteSize(limit as u64))),
        })
    }
}
