//! A [`Journal`] lies beside a results file, and holds results that have no place there yet: those
//! that were paid for while an earlier row was still under way, and those of retried rows.
//!
//! Its lines are in the order in which rows finished. The last line for a row is the one that counts.
//! Each run also notes a hash of its data file, which covers the rows that have no result yet.

use std::collections::BTreeMap;
use std::fs::{self, File, OpenOptions};
use std::io::{self, BufRead, BufReader, Write};
use std::ops::Range;
use std::os::unix::fs::{FileExt, OpenOptionsExt};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

use crate::graders::RowResult;

const DATA_NOTE: &str = "data ";

pub(crate) struct Journal {
    path: PathBuf,
    /// Most runs never need it, so it is made by the first line.
    file: Mutex<Option<File>>,
}

/// Some lines of a journal, by row.
pub(super) struct Entries {
    file: File,
    spans: BTreeMap<u64, Range<u64>>,
}

impl Journal {
    pub(super) fn beside(results: &Path) -> Self {
        Self { path: results.with_added_extension("journal"), file: Mutex::new(None) }
    }

    pub(crate) fn append(&self, line: &[u8]) -> io::Result<()> {
        let mut file = self.file.lock().unwrap_or_else(PoisonError::into_inner);
        let open = || OpenOptions::new().append(true).create(true).mode(0o600).open(&self.path);
        let opened = file.take().map_or_else(open, Ok)?;
        file.insert(opened).write_all(line)
    }

    pub(super) fn note_data(&self, hash: blake3::Hash) -> io::Result<()> {
        self.append(format!("{DATA_NOTE}{hash}\n").as_bytes())
    }

    /// The latest hash of the data that was noted.
    pub(super) fn data(&self) -> io::Result<Option<blake3::Hash>> {
        let hash = |line: Vec<u8>| blake3::Hash::from_hex(line.strip_prefix(DATA_NOTE.as_bytes())?).ok();
        self.lines()?.try_fold(None, |latest, line| Ok(hash(line?).or(latest)))
    }

    pub(crate) fn has_results(&self) -> io::Result<bool> {
        Ok(self.lines()?.any(|line| !line.is_ok_and(|line| line.starts_with(DATA_NOTE.as_bytes()))))
    }

    pub(super) fn path(&self) -> &Path {
        &self.path
    }

    fn lines(&self) -> io::Result<impl Iterator<Item = io::Result<Vec<u8>>>> {
        let file = self.path.exists().then(|| File::open(&self.path)).transpose()?;
        Ok(file.into_iter().flat_map(|file| BufReader::new(file).split(b'\n')))
    }

    /// Finds the lines of the rows that are `wanted`, and cuts off a torn last line.
    pub(super) fn entries(&self, wanted: impl Fn(u64) -> bool) -> io::Result<Entries> {
        let file = OpenOptions::new().read(true).write(true).open(&self.path)?;
        let (mut reader, mut line) = (BufReader::new(&file), Vec::new());
        let (mut spans, mut end) = (BTreeMap::new(), 0);
        while reader.read_until(b'\n', &mut line)? > 0 && line.ends_with(b"\n") {
            let span = end..end + line.len() as u64;
            end = span.end;
            if let Some(result) = RowResult::from_line(&line).filter(|result| wanted(result.row)) {
                spans.insert(result.row, span);
            }
            line.clear();
        }
        file.set_len(end)?;
        Ok(Entries { file, spans })
    }

    pub(super) fn remove(&self) -> io::Result<()> {
        *self.file.lock().unwrap_or_else(PoisonError::into_inner) = None;
        if self.path.exists() { fs::remove_file(&self.path) } else { Ok(()) }
    }
}

impl Entries {
    pub(super) fn rows(&self) -> impl DoubleEndedIterator<Item = u64> {
        self.spans.keys().copied()
    }

    pub(super) fn result(&self, row: u64) -> io::Result<Option<RowResult>> {
        let Some(span) = self.spans.get(&row) else { return Ok(None) };
        let mut line = vec![0; usize::try_from(span.end - span.start).map_err(io::Error::other)?];
        self.file.read_exact_at(&mut line, span.start)?;
        Ok(RowResult::from_line(&line))
    }
}
