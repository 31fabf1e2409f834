//! [`Saving`] is the arguments for where results go. A plain file is held as a [`ResultsFile`], which
//! can be resumed. Lines are written through an [`Output`].

use std::fs::File;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::destination::{Contents, Destination};
use super::reading::Data;
use super::signals::{Ending, Signals};
use super::{Failure, terminal};
use crate::digest::Digest;
use crate::run::{Journal, Ledger};
use crate::wording::rows;
use crate::{Grader, RowResult, Status};

const RESULTS: Contents = Contents { format: "JSON Lines", extensions: &["jsonl", "json"], start: None };

#[derive(clap::Args)]
#[group(skip)]
pub(super) struct Saving {
    /// Write a line of JSON for each row; - is standard output
    #[arg(long, short, value_name = "FILE")]
    out: Option<PathBuf>,
    /// Replace files that exist
    #[arg(long, alias = "force")]
    pub overwrite: bool,
    /// Go on with the results file, grading only the rows that it lacks
    #[arg(long, requires = "out", conflicts_with = "overwrite")]
    resume: bool,
    /// As --resume, and grade the rows that erred again
    #[arg(long, requires = "out", conflicts_with = "overwrite")]
    pub retry_errors: bool,
}

impl Saving {
    pub(super) fn resumes(&self) -> bool {
        self.resume || self.retry_errors
    }

    pub(super) fn destination(&self) -> Option<Destination<'_>> {
        Some(Destination { path: self.out.as_deref()?, overwrite: self.overwrite || self.resumes(), contents: RESULTS })
    }

    pub(super) fn is_to_file(&self) -> bool {
        self.destination().is_some_and(|results| results.is_file())
    }

    /// Refuses what cannot be done with these results and this `data`, without opening either.
    pub(super) fn check(&self, data: Option<&Path>) -> Result<(), Failure> {
        if self.resumes() && !self.is_to_file() {
            return Err("only a results file can be resumed\nhint: give one to --out".into());
        }
        if self.retry_errors && data.is_some_and(|data| !is_file(data)) {
            return Err("--retry-errors reads the data twice, so it must be a file".into());
        }
        Ok(())
    }

    /// Takes hold of the results file, if there is one, and changes nothing in it.
    pub(super) fn lock(&self, data: Option<&Path>) -> Result<Option<ResultsFile>, Failure> {
        let Some(results) = self.destination().filter(Destination::is_file) else { return Ok(None) };
        let (name, existed) = (results.name(), results.path.exists());
        let ledger = Ledger::lock(results.path).map_err(|error| results.unwritable(&error))?;
        // A run that was stopped at its first row may have paid for many later ones.
        if existed && !results.overwrite && ledger.journal().has_results()? {
            return Err(results.taken());
        }
        let data_hash = data.filter(|data| is_file(data)).map(Digest::whole).transpose()?;
        let file = ResultsFile { ledger, name, data_hash };
        if let Some(hash) = data_hash.filter(|_| self.resumes()) {
            file.ledger.check_data(hash).map_err(|error| file.unresumable(&error))?;
        }
        Ok(Some(file))
    }

    /// Makes ready to write. Unless the run resumes, this is where earlier results are lost.
    pub(super) fn open(&self, held: Option<ResultsFile>) -> Result<Option<Output>, Failure> {
        let Some(ResultsFile { mut ledger, name, data_hash }) = held else {
            let open = |to: Destination| Ok(Output { file: to.create()?, name: to.name(), ledger: None, length: 0 });
            return self.destination().map(open).transpose();
        };
        if !self.resumes() {
            ledger.clear()?;
        }
        if let Some(hash) = data_hash {
            ledger.note_data(hash);
        }
        let file = ledger.file().try_clone()?;
        Ok(Some(Output { length: file.metadata()?.len(), file, name, ledger: Some(ledger) }))
    }
}

fn is_file(data: &Path) -> bool {
    data != "-" && data.is_file()
}

pub(super) struct ResultsFile {
    ledger: Ledger,
    name: String,
    /// Only data in a file has one. To resume, it must be the same as before.
    data_hash: Option<blake3::Hash>,
}

impl ResultsFile {
    /// Grades the rows that erred again. Each new result goes to the journal, and replaces its error when the
    /// file is next resumed. Until then the file is untouched.
    pub(super) async fn retry(
        &mut self,
        grader: &Grader,
        open_data: impl Fn() -> Result<Data, Failure>,
        signals: &mut Signals,
    ) -> Result<Ending, Failure> {
        let mut erred = Vec::new();
        self.verify(grader, &mut open_data()?, |result| {
            erred.push(result.status == Status::Error);
            Ok(())
        })?;
        terminal::note(format_args!("Retrying {}", rows(erred.iter().filter(|erred| **erred).count())));

        let Data { records, options, .. } = open_data()?;
        let records = records.zip(erred).filter_map(|(record, erred)| (erred || record.is_err()).then_some(record));
        let journal = self.ledger.journal().clone();
        let mut results =
            grader.grade_stream_with(records, &options, move |result, _| journal.append(&result.to_line()));
        loop {
            let noted: io::Result<()> = match signals.or_next(&mut results).await? {
                Ok(batch) => batch.into_iter().collect(),
                Err(ending) => return Ok(ending),
            };
            noted.map_err(|error| format!("cannot write the journal: {error}"))?;
        }
    }

    /// Shows `visit` each result that the file has, and gives the rest of `data`.
    pub(super) fn resume(
        &mut self,
        grader: &Grader,
        mut data: Data,
        retry_errors: bool,
        visit: impl FnMut(&RowResult) -> io::Result<()>,
    ) -> Result<Data, Failure> {
        self.verify(grader, &mut data, visit)?;
        Ok(data.map(|records| self.ledger.recall(records, retry_errors)))
    }

    fn verify(
        &mut self,
        grader: &Grader,
        data: &mut Data,
        visit: impl FnMut(&RowResult) -> io::Result<()>,
    ) -> Result<(), Failure> {
        let verified = self.ledger.verify(grader, &mut data.records, &data.options.format, visit);
        verified.map_err(|error| self.unresumable(&error))
    }

    fn unresumable(&self, error: &io::Error) -> Failure {
        let message = format!("cannot resume {}: {error}", self.name);
        let hint = if message.contains("\nhint:") { "" } else { "\nhint: undo that, or start anew with another --out" };
        (message + hint).into()
    }
}

pub(super) struct Output {
    file: File,
    name: String,
    /// It is there if the file is ours.
    ledger: Option<Ledger>,
    /// Of the whole lines in the file.
    length: u64,
}

impl Output {
    pub(super) fn journal(&self) -> Option<Arc<Journal>> {
        self.ledger.as_ref().map(|ledger| ledger.journal().clone())
    }

    /// Writes whole lines, and says whether anyone is still reading.
    pub(super) fn write(&mut self, lines: &[u8]) -> Result<bool, Failure> {
        match self.file.write_all(lines) {
            Ok(()) => {
                self.length += lines.len() as u64;
                Ok(true)
            }
            Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(false),
            Err(error) => {
                // A full disk may have taken half a line.
                let _best_effort = self.ledger.as_ref().map(|_| self.file.set_len(self.length));
                Err(format!("cannot write {}: {error}", self.name).into())
            }
        }
    }

    /// Ends a run that has written all its `rows`.
    pub(super) fn close(self, rows: u64) -> io::Result<()> {
        self.ledger.map_or(Ok(()), |ledger| ledger.close(rows))
    }
}
