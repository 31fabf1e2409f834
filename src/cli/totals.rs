//! [`Reporting`] is the arguments for what a run keeps, checks and reports. [`Totals`] gathers
//! that from each result, and in the end becomes a [`Verdict`] and the [`Reports`].

use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use super::destination::Destination;
use super::junit::{self, Junit};
use super::reading::Preview;
use super::values::{finite, rate};
use super::{Exit, Failure, summary, summary_json};
use crate::graders::Audit;
use crate::run::{Gates, Ids, Recording, Slices};
use crate::wording::{filled, rows};
use crate::{RowResult, Summary};

#[derive(clap::Args)]
#[group(skip)]
#[command(next_help_heading = "Gates and reports")]
pub(super) struct Reporting {
    /// Exit with 1 if a smaller share of the rows pass, such as 0.9 or 90%
    #[arg(long, value_name = "RATE", value_parser = rate)]
    min_pass_rate: Option<f64>,
    /// Exit with 1 if the mean score is lower
    #[arg(long, value_name = "SCORE", value_parser = finite, allow_negative_numbers = true)]
    min_score: Option<f64>,
    /// Exit with 1 if more rows err; fewer no longer exit with 3
    #[arg(long, value_name = "N")]
    max_errors: Option<u64>,
    /// Also sum up, and hold to the gates, the rows with each value of this field; it may be repeated
    #[arg(long, value_name = "FIELD")]
    by: Vec<String>,
    /// Copy this field of each row into its result; it may be repeated
    #[arg(long, value_name = "FIELD")]
    keep: Vec<String>,
    /// Leave all text from rows, logs and messages out of the results and reports
    #[arg(long)]
    redact: bool,
    /// Write a JUnit XML report
    #[expect(clippy::doc_markdown, reason = "this is the help text")]
    #[arg(long, value_name = "FILE")]
    junit: Option<PathBuf>,
    /// Write the summary as JSON; - is standard output
    #[arg(long, value_name = "FILE")]
    summary: Option<PathBuf>,
}

impl Reporting {
    pub(super) fn recording(&self) -> Recording {
        let mut keep: Vec<_> = self.keep.iter().chain(&self.by).cloned().collect();
        keep.sort();
        keep.dedup();
        Recording { keep, redact: self.redact }
    }

    /// Where the JUnit report and the JSON summary go.
    #[expect(clippy::doc_markdown, reason = "it is a name")]
    pub(super) fn destinations(&self, overwrite: bool) -> [Option<Destination<'_>>; 2] {
        [(&self.junit, junit::CONTENTS), (&self.summary, summary_json::CONTENTS)]
            .map(|(path, contents)| Some(Destination { path: path.as_deref()?, overwrite, contents }))
    }

    /// Whether a run is of use even if nobody reads its results.
    pub(super) fn needs_every_row(&self) -> bool {
        self.gates().any() || self.junit.is_some() || self.summary.is_some()
    }

    fn gates(&self) -> Gates {
        Gates { min_pass_rate: self.min_pass_rate, min_score: self.min_score, max_errors: self.max_errors }
    }
}

/// The report files. They are emptied before grading, so that one from an earlier run cannot pass for this run's.
pub(super) struct Reports([Option<std::fs::File>; 2]);

impl Reports {
    pub(super) fn create(reporting: &Reporting) -> Result<Self, Failure> {
        let [junit, json] = reporting.destinations(true).map(|it| it.as_ref().map(Destination::create).transpose());
        Ok(Self([junit?, json?]))
    }
}

pub(super) struct Totals {
    pub summary: Summary,
    slices: Vec<Slices>,
    gates: Gates,
    ids: Ids,
    junit: Option<Junit>,
    /// The fields that were asked for, and that no row has had so far.
    unseen: Vec<String>,
    unseen_id_field: Option<String>,
    preview: Preview,
    /// The latest row's.
    audit: Option<Audit>,
}

pub(super) struct Verdict {
    /// The summary, for a terminal.
    pub text: String,
    pub warnings: Vec<String>,
    /// What the status is, if the run is complete.
    pub exit: Result<Exit, Failure>,
}

impl Totals {
    pub(super) fn new(
        reporting: &Reporting,
        grader: &Path,
        id_field: Option<String>,
        preview: Preview,
    ) -> io::Result<Self> {
        let suite = || grader.file_stem().unwrap_or_default().to_string_lossy().into_owned();
        let by: indexmap::IndexSet<_> = reporting.by.iter().collect();
        Ok(Self {
            summary: Summary::default(),
            slices: by.into_iter().map(|field| Slices::by(field)).collect(),
            gates: reporting.gates(),
            ids: Ids::default(),
            junit: reporting.junit.as_ref().map(|_| Junit::new(suite())).transpose()?,
            unseen: reporting.recording().keep,
            unseen_id_field: id_field,
            // In a file with no header, even the names of fields are text from a row.
            preview: if reporting.redact { Preview::default() } else { preview },
            audit: None,
        })
    }

    pub(super) fn add(&mut self, result: &RowResult) -> io::Result<()> {
        self.summary.add(result);
        if let Some(id) = result.id.as_ref().and_then(filled) {
            self.ids.add(&id, result.row);
            self.unseen_id_field = None;
        }
        self.unseen.retain(|field| result.fields.get(field).and_then(filled).is_none());
        self.audit = Some(result.audit.clone());
        self.junit.as_mut().map_or(Ok(()), |junit| junit.add(result))?;
        self.slices.iter_mut().try_for_each(|slices| slices.add(result)).map_err(io::Error::other)
    }

    /// Writes the reports. Gates are checked only if the run is `complete`.
    pub(super) fn conclude(self, reports: Reports, complete: bool, seconds: f64) -> Verdict {
        let (summary, slices, gates) = (&self.summary, &self.slices, self.gates);
        let checks = if complete { gates.check(&summary.rows, slices) } else { Vec::new() };
        let mut warnings = Vec::new();
        let duplicates = self.ids.duplicates().unwrap_or_else(|error| {
            warnings.push(format!("ids were not checked for duplicates: {error}"));
            None
        });
        if let Some(found) = &duplicates {
            let (rows, id, [first, second]) = (rows(found.rows), &found.first_id, found.first_rows);
            warnings.push(format!("duplicate ids in {rows}, first `{id}` at rows {first} and {second}"));
        }
        if complete {
            let unseen = self.unseen.iter().chain(&self.unseen_id_field);
            warnings.extend(unseen.map(|field| format!("no row has the field `{field}`{}", self.preview.hint(field))));
            warnings.extend(self.preview.missing_output().filter(|_| summary.rows.passed == 0));
        }

        let write = || -> io::Result<()> {
            let [junit_file, json_file] = reports.0.map(|file| file.map(BufWriter::new));
            if let Some((junit, mut file)) = self.junit.zip(junit_file) {
                junit.write(&mut file, &summary.rows, &checks, complete, seconds)?;
                file.flush()?;
            }
            let Some(mut file) = json_file else { return Ok(()) };
            let run = summary_json::Run { complete, seconds, audit: self.audit, duplicates };
            writeln!(file, "{:#}", summary_json::render(&run, summary, slices, &checks))?;
            file.flush()
        };
        let unwritten = write().err().filter(|error| error.kind() != io::ErrorKind::BrokenPipe);

        let exit = if let Some(error) = unwritten {
            Err(format!("cannot write a report: {error}").into())
        } else if gates.any() && slices.iter().any(|slices| self.unseen.contains(&slices.field)) {
            Err("the gates cannot be checked by a field that no row has".into())
        } else if checks.iter().any(|check| !check.met) {
            Ok(Exit::GateMissed)
        } else if summary.rows.errored > 0 && gates.max_errors.is_none() {
            Ok(Exit::RowsErred)
        } else {
            Ok(Exit::Success)
        };
        Verdict { text: summary::render(summary, slices, &checks), warnings, exit }
    }
}
