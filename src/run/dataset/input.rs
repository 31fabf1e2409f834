//! [`Input`] cuts a byte stream into [`Span`]s, wherever a format says that one ends.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read};
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use bytesize::ByteSize;

use super::mistaken;
use crate::files::decoded;

pub(super) const BYTE_ORDER_MARK: &[u8] = b"\xEF\xBB\xBF";
const BUFFER_BYTES: usize = 128 << 10;

pub(super) struct Input {
    reader: BufReader<Box<dyn Read + Send>>,
    row_limit: usize,
    line: u64,
    /// The last that was taken, since a chunk may end between CR and LF.
    last_byte: u8,
    /// The line on which the latest span began.
    pub span_line: u64,
    pub bytes_read: Arc<AtomicU64>,
}

pub(crate) enum Span {
    Bytes(Vec<u8>),
    /// The span passed the row limit, and was dropped.
    TooLarge,
    End,
}

pub(super) fn ends_line(byte: u8) -> bool {
    matches!(byte, b'\r' | b'\n')
}

/// A file, or standard input for `-`.
pub(super) fn open(path: &Path) -> io::Result<Box<dyn Read + Send>> {
    Ok(if path == "-" { Box::new(io::stdin()) } else { Box::new(File::open(path)?) })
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

/// Ends no read inside a byte order mark, so that one look at the bytes at hand finds it.
struct WholeMarks<R>(R);

impl<R: Read> Read for WholeMarks<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let room = buffer.len() - BYTE_ORDER_MARK.len();
        let mut count = self.0.read(&mut buffer[..room])?;
        let is_cut = |bytes: &[u8]| (1..BYTE_ORDER_MARK.len()).any(|len| bytes.ends_with(&BYTE_ORDER_MARK[..len]));
        while count < buffer.len() && is_cut(&buffer[..count]) {
            match self.0.read_exact(&mut buffer[count..=count]) {
                Err(error) if error.kind() == io::ErrorKind::UnexpectedEof => break,
                read => read?,
            }
            count += 1;
        }
        Ok(count)
    }
}

impl Input {
    pub(super) fn new(source: Box<dyn Read + Send>, row_limit: usize) -> io::Result<Self> {
        let mut source = decoded(source);
        let start = read_start(&mut source)?;
        if let Some(problem) = mistaken::not_text(&start) {
            return Err(io::Error::other(problem));
        }
        let source: Box<dyn Read + Send> = Box::new(WholeMarks(io::Cursor::new(start).chain(source)));
        let reader = BufReader::with_capacity(BUFFER_BYTES, source);
        let mut input = Self { reader, row_limit, line: 1, last_byte: 0, span_line: 1, bytes_read: Arc::default() };
        input.skip_while(ends_line)?;
        Ok(input)
    }

    /// The bytes at hand. It is empty only at the end.
    pub(super) fn peek(&mut self) -> io::Result<&[u8]> {
        while let Err(error) = self.reader.fill_buf() {
            if error.kind() != io::ErrorKind::Interrupted {
                return Err(error);
            }
        }
        Ok(self.reader.buffer())
    }

    pub(super) fn advance(&mut self, count: usize) {
        let bytes = &self.reader.buffer()[..count];
        let follows_cr = |at: usize| *bytes[..at].last().unwrap_or(&self.last_byte) == b'\r';
        let ends = memchr::memchr2_iter(b'\r', b'\n', bytes).filter(|&at| bytes[at] == b'\r' || !follows_cr(at));
        self.line += ends.count() as u64;
        self.last_byte = *bytes.last().unwrap_or(&self.last_byte);
        self.bytes_read.fetch_add(count as u64, Ordering::Relaxed);
        self.reader.consume(count);
    }

    /// Skips bytes, and gives the first that is wanted without taking it.
    pub(super) fn skip_while(&mut self, unwanted: impl Fn(u8) -> bool) -> io::Result<Option<u8>> {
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
    pub(super) fn span(&mut self, mut end: impl FnMut(&[u8]) -> Option<usize>) -> io::Result<Span> {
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
            _ => Span::TooLarge,
        })
    }

    pub(super) fn too_large(&self) -> String {
        format!("the row is larger than the `row` limit, {}", ByteSize(self.row_limit as u64))
    }
}
