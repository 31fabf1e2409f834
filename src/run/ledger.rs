//! A [`Ledger`] is a results file that one run holds, with its [`Journal`].
//!
//! The file only ever grows by lines, or is replaced whole. So whenever a run is killed, the file
//! holds the results of the first rows, and at worst a torn line.

use std::fs::{self, File, OpenOptions, TryLockError};
use std::io::{self, BufRead, BufReader, BufWriter, Seek, SeekFrom, Write};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::journal::{Entries, Journal};
use super::{Grader, Record};
use crate::graders::{RowResult, Status};
use crate::row::RowFormat;

pub(crate) struct Ledger {
    path: PathBuf,
    file: File,
    journal: Arc<Journal>,
    /// Results in the journal for rows past the end of the file.
    ahead: Option<Entries>,
    furthest_ahead: Option<u64>,
}

impl Ledger {
    /// Opens or makes the file, changing nothing in it, and locks it until this is dropped.
    pub(crate) fn lock(path: &Path) -> io::Result<Self> {
        let file = OpenOptions::new().read(true).write(true).create(true).truncate(false).open(path)?;
        let path = fs::canonicalize(path)?;
        // Some network file systems have no locks, which is no reason to refuse them. A run that
        // replaces the file leaves the old one unlocked.
        if matches!(file.try_lock(), Err(TryLockError::WouldBlock)) || path.metadata()?.ino() != file.metadata()?.ino()
        {
            return Err(io::Error::other("another run is writing it"));
        }
        Ok(Self { journal: Journal::beside(&path).into(), path, file, ahead: None, furthest_ahead: None })
    }

    /// The file, placed where the next line goes.
    pub(crate) fn file(&self) -> &File {
        &self.file
    }

    pub(crate) fn journal(&self) -> &Arc<Journal> {
        &self.journal
    }

    /// Drops all results, for a run from the start.
    pub(crate) fn clear(&mut self) -> io::Result<()> {
        self.journal.remove()?;
        self.file.set_len(0)
    }

    /// Refuses a data file that is not the one that an unfinished run began with.
    pub(crate) fn check_data(&self, hash: blake3::Hash) -> io::Result<()> {
        if self.file.metadata()?.len() > 0 && self.journal.data()?.is_some_and(|noted| noted != hash) {
            return Err(io::Error::other(format!(
                "the data has changed since the run began\nhint: if only rows with no result changed, delete {}",
                self.journal.path().display()
            )));
        }
        Ok(())
    }

    pub(crate) fn note_data(&self, hash: blake3::Hash) {
        // In a folder that takes no new files, each result's own hashes have to do.
        let _best_effort = self.journal.note_data(hash);
    }

    /// Ends a run that has written all its `rows`. The journal stays only if an earlier run got further.
    pub(crate) fn close(self, rows: u64) -> io::Result<()> {
        if self.furthest_ahead.is_some_and(|row| row >= rows) {
            return Ok(());
        }
        if self.journal.has_results()? {
            self.file.sync_all()?;
        }
        self.journal.remove()
    }

    /// Puts the journal's retried rows in place of their errors, and notes its rows that lie ahead.
    fn settle(&mut self) -> io::Result<()> {
        if !self.journal.has_results()? {
            return Ok(());
        }
        let mut erred = Vec::new();
        self.walk(|result, _| {
            erred.push(result.status == Status::Error);
            Ok(())
        })?;
        let is_open = |row| usize::try_from(row).ok().and_then(|row| erred.get(row)) != Some(&false);
        let entries = self.journal.entries(is_open)?;
        if entries.rows().next().is_some_and(|row| row < erred.len() as u64) {
            self.rewrite(&entries)?;
        }
        self.furthest_ahead = entries.rows().next_back();
        self.ahead = Some(entries);
        Ok(())
    }

    /// Settles the journal. Then takes a record for each result in the file, checks that `grader` made that
    /// result of it, and shows the result to `visit`. Only when all agree is a torn last line cut off.
    pub(crate) fn verify(
        &mut self,
        grader: &Grader,
        records: &mut dyn Iterator<Item = io::Result<Record>>,
        format: &RowFormat,
        mut visit: impl FnMut(&RowResult) -> io::Result<()>,
    ) -> io::Result<()> {
        self.settle()?;
        let (end, unended) = self.walk(|result, _| {
            let ended = || io::Error::other(format!("the data has changed: it ends before row {}", result.row));
            let row = records.next().ok_or_else(ended)??.into_row(format).ok();
            grader.mismatch(&result, row.as_ref()).map_or_else(|| visit(&result), |why| Err(io::Error::other(why)))
        })?;
        self.file.set_len(end)?;
        self.file.seek(SeekFrom::End(0))?;
        if unended { self.file.write_all(b"\n") } else { Ok(()) }
    }

    /// Gives each of the remaining `records` the result that it may already have, unless that is an error to retry.
    pub(crate) fn recall<I>(
        &mut self,
        records: I,
        retry_errors: bool,
    ) -> impl Iterator<Item = io::Result<Record>> + use<I>
    where
        I: Iterator<Item = io::Result<Record>>,
    {
        let ahead = self.ahead.take();
        records.map(move |record| {
            let record = record?;
            let earlier = ahead.as_ref().map_or(Ok(None), |ahead| ahead.result(record.row))?;
            let earlier = earlier.filter(|earlier| !(retry_errors && earlier.status == Status::Error));
            Ok(Record { earlier: earlier.map(Box::new), ..record })
        })
    }

    /// Shows `visit` each result and its line. Gives where the last one ends, and whether it lacks its newline.
    fn walk(&self, mut visit: impl FnMut(RowResult, &[u8]) -> io::Result<()>) -> io::Result<(u64, bool)> {
        let (mut reader, mut line) = (BufReader::with_capacity(128 << 10, &self.file), Vec::new());
        reader.rewind()?;
        let (mut row, mut end, mut unended) = (0, 0, false);
        while reader.read_until(b'\n', &mut line)? > 0 {
            let text = line.strip_prefix(b"\xEF\xBB\xBF").unwrap_or(&line);
            match RowResult::from_line(text) {
                Some(result) if result.row == row => {
                    visit(result, text)?;
                    row += 1;
                }
                None if text.trim_ascii().is_empty() => {}
                None if is_torn(text, row) => break,
                None if line.starts_with(b"\xFF\xFE") => {
                    return Err(io::Error::other("it is UTF-16, as PowerShell's > saves it\nhint: save it as UTF-8"));
                }
                _ => {
                    return Err(io::Error::other(format!(
                        "it has something else where the result of row {row} belongs"
                    )));
                }
            }
            (end, unended) = (end + line.len() as u64, !line.ends_with(b"\n"));
            line.clear();
        }
        Ok((end, unended))
    }

    fn rewrite(&mut self, entries: &Entries) -> io::Result<()> {
        // The name is fixed, so that a killed rewrite leaves no more than one stray file.
        let draft = self.path.with_added_extension("journal.tmp");
        let _absent = fs::remove_file(&draft);
        let file = OpenOptions::new().read(true).write(true).create_new(true).open(&draft)?;
        file.set_permissions(self.file.metadata()?.permissions())?;
        let _unsupported = file.try_lock();
        let mut writer = BufWriter::new(&file);
        self.walk(|result, line| {
            let is_of_same_row = |new: &RowResult| super::audit::mismatch(&result, new).is_none();
            match entries.result(result.row)?.filter(is_of_same_row) {
                Some(retried) => writer.write_all(&retried.to_line()),
                None => writer.write_all(line),
            }
        })?;
        writer.into_inner()?.sync_all()?;
        fs::rename(draft, &self.path)?;
        self.file = file;
        Ok(())
    }
}

/// Whether `line` is the start of the result of `row`. A crash of the machine may leave zeros after it.
fn is_torn(line: &[u8], row: u64) -> bool {
    let start = format!("{{\"row\":{row},");
    let mut written = line.iter().take_while(|&&byte| byte != 0).zip(start.as_bytes());
    !line.ends_with(b"\n") && crate::json::parse(line).is_err() && written.all(|(found, expected)| found == expected)
}
