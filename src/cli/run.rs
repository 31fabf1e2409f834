//! `gradebox run`: grades a data set, writes the results and prints a summary.

use std::io::{self, IsTerminal};
use std::path::{Path, PathBuf};
use std::time::Instant;

use tokio::signal::unix::{Signal, SignalKind, signal};

use super::args::{Data, Grading, Reading};
use super::output::{self, Destination, Output};
use super::progress::Progress;
use super::select::Selection;
use super::totals::{Reporting, Reports, Totals};
use super::{Exit, Failure, replay, terminal};
use crate::digest::Digest;
use crate::run::Ledger;
use crate::{Grader, GraderResult, Results, Status};

#[derive(clap::Args)]
pub(super) struct Args {
    /// A .py or .wasm file, or a JSON or YAML config
    grader: PathBuf,
    /// JSON Lines, a JSON array or CSV; - is standard input [default: the config's `test_cases`]
    data: Option<PathBuf>,
    /// Write a line of JSON for each row; - is standard output
    #[arg(long, short, value_name = "FILE")]
    out: Option<PathBuf>,
    /// Replace files that exist
    #[arg(long, alias = "force")]
    overwrite: bool,
    /// Go on with the results file, grading only the rows that it lacks
    #[arg(long, requires = "out", conflicts_with = "overwrite")]
    resume: bool,
    /// As --resume, and grade the rows that erred again
    #[arg(long, requires = "out", conflicts_with = "overwrite")]
    retry_errors: bool,
    #[command(flatten)]
    grading: Grading,
    #[command(flatten)]
    reading: Reading,
    #[command(flatten)]
    selection: Selection,
    #[command(flatten)]
    reporting: Reporting,
}

impl Args {
    fn resumes(&self) -> bool {
        self.resume || self.retry_errors
    }

    fn results(&self) -> Option<Destination<'_>> {
        Some(Destination { path: self.out.as_deref()?, overwrite: self.overwrite || self.resumes(), own_start: None })
    }

    fn destinations(&self) -> Vec<Destination<'_>> {
        self.results().into_iter().chain(self.reporting.destinations(self.overwrite).into_iter().flatten()).collect()
    }

    fn check_files(&self, read_by_grader: &[PathBuf]) -> Result<(), Failure> {
        let named = self.data.iter().chain([&self.grader]).chain(&self.grading.limits);
        let inputs: Vec<_> = named.chain(read_by_grader).map(PathBuf::as_path).collect();
        output::check_all(&self.destinations(), &inputs)?;
        if self.resumes() && !self.results().is_some_and(|results| results.is_file()) {
            return Err("only a results file can be resumed\nhint: give one to --out".into());
        }
        let Some(data) = self.data.as_deref() else { return Ok(()) };
        let unreadable = |error| format!("cannot read {}: {error}", data.display());
        let is_file = data != "-" && data.metadata().map_err(unreadable)?.is_file();
        if self.retry_errors && !is_file {
            return Err("--retry-errors reads the data twice, so it must be a file".into());
        }
        Ok(())
    }

    /// The hash of the data, if it is a file. To resume, it must be the same as before.
    fn check_data(&self, ledger: &Ledger) -> Result<Option<blake3::Hash>, Failure> {
        let hash = self.data.as_deref().filter(|data| *data != "-" && data.is_file()).map(Digest::whole).transpose()?;
        if let Some(hash) = hash.filter(|_| self.resumes()) {
            ledger.check_data(hash).map_err(|error| self.unresumable(&error))?;
        }
        Ok(hash)
    }

    fn unresumable(&self, error: &io::Error) -> Failure {
        let name = self.results().map(|results| results.name()).unwrap_or_default();
        let hint = if error.to_string().contains("\nhint:") {
            ""
        } else {
            "\nhint: undo that, or start anew with another --out"
        };
        format!("cannot resume {name}: {error}{hint}").into()
    }

    fn watch(&self, data: &mut Data) -> Progress {
        let path = self.data.as_deref().filter(|_| self.selection.is_everything()).unwrap_or(Path::new(""));
        let prints_results = self.out.as_deref().is_some_and(|out| out == "-") && io::stdout().is_terminal();
        Progress::watch(data, path, !prints_results && !self.selection.is_replay())
    }

    /// Prints for people, wherever no data goes.
    fn say(&self, text: &str) {
        if self.destinations().iter().any(Destination::is_stdout) {
            terminal::note(text);
        } else {
            terminal::print(text);
        }
    }
}

#[derive(PartialEq)]
enum Ending {
    Finished,
    Interrupted,
    ReaderLeft,
}

pub(super) fn run(args: &Args) -> Result<Exit, Failure> {
    args.grading.block_on(grade(args))
}

async fn grade(args: &Args) -> Result<Exit, Failure> {
    // Loading may install the interpreter, which is a long wait before hearing of a slip.
    args.check_files(&[])?;
    let options = args.grading.options()?;
    let grader = args.grading.load(&args.grader, &options).await?.with_recording(args.reporting.recording());
    grader.check_ready()?;
    let open_data = || args.reading.open(args.data.as_deref(), &grader, &args.grading, &options.limits);
    let mut data = args.selection.find(open_data()?)?;
    args.check_files(grader.inputs())?;
    let lock = |results: Destination| Ledger::lock(results.path).map_err(|error| results.unwritable(&error));
    let mut ledger = args.results().filter(Destination::is_file).map(lock).transpose()?;
    let data_hash = ledger.as_ref().map(|ledger| args.check_data(ledger)).transpose()?.flatten();

    let (started, mut signals) = (Instant::now(), Signals::default());
    if let Some(ledger) = ledger.as_mut().filter(|_| args.retry_errors)
        && retry(args, &grader, ledger, open_data, &mut signals).await? == Ending::Interrupted
    {
        return Ok(Exit::Interrupted);
    }
    let mut totals = Totals::new(&args.reporting, &args.grader, args.reading.id_field.clone())?;
    let progress = args.watch(&mut data);
    if let Some(ledger) = ledger.as_mut().filter(|_| args.resumes()) {
        let verified = ledger.verify(&grader, &mut data.records, &data.options.format, |result| totals.add(result));
        verified.map_err(|error| args.unresumable(&error))?;
        data = data.map(|records| ledger.recall(records));
    }
    let kept = totals.summary.rows.total();
    let reports = Reports::create(&args.reporting)?;
    ledger.as_mut().filter(|_| !args.resumes()).map_or(Ok(()), Ledger::clear)?;
    if let Some((ledger, hash)) = ledger.as_ref().zip(data_hash) {
        ledger.note_data(hash);
    }
    let output = args.results().map(|results| results.open(ledger.as_ref())).transpose()?;

    let data = args.selection.cut(data, kept);
    let ending = collect(args, &grader, data, (output, ledger), &mut totals, progress, &mut signals).await;
    let rows = totals.summary.rows;
    let (verb, cut_short) = match ending {
        Ok(Ending::ReaderLeft) => return Ok(Exit::Success),
        Ok(Ending::Finished) => ("Graded", None),
        Ok(Ending::Interrupted) => ("Interrupted after", Some(Ok(Exit::Interrupted))),
        Err(failure) if rows.total() == 0 => return Err(failure),
        Err(failure) => ("Stopped after", Some(Err(failure))),
    };
    let took = started.elapsed().as_secs_f64();
    let verdict = totals.conclude(reports, cut_short.is_none(), took);
    let earlier = if kept > 0 { format!(", after {} from before", terminal::rows(kept)) } else { String::new() };
    args.say(&format!("{verb} {} in {took:.2} s{earlier}\n\n{}", terminal::rows(rows.total() - kept), verdict.text));
    if cut_short.is_some() && args.results().is_some_and(|results| results.is_file()) {
        terminal::note("hint: --resume goes on from here");
    } else if args.out.is_none() && rows.errored > 0 && !args.selection.is_replay() {
        terminal::note("hint: --row N shows a row's whole error and logs, and --out FILE keeps them all");
    }
    cut_short.unwrap_or(verdict.exit)
}

/// Grades the rows that erred again. Each new result goes to the journal, and replaces its error when the
/// ledger is next verified. Until then the file is untouched.
async fn retry(
    args: &Args,
    grader: &Grader,
    ledger: &mut Ledger,
    open_data: impl Fn() -> Result<Data, Failure>,
    signals: &mut Signals,
) -> Result<Ending, Failure> {
    let (mut data, mut erred) = (open_data()?, Vec::new());
    let verified = ledger.verify(grader, &mut data.records, &data.options.format, |result| {
        erred.push(result.status == Status::Error);
        Ok(())
    });
    verified.map_err(|error| args.unresumable(&error))?;
    terminal::note(format_args!("Retrying {}", terminal::rows(erred.iter().filter(|erred| **erred).count() as u64)));

    let data = open_data()?;
    let records = data.records.zip(erred).filter_map(|(record, erred)| (erred || record.is_err()).then_some(record));
    let journal = ledger.journal().clone();
    let mut results =
        grader.grade_stream_with(records, &data.options, move |result, _| journal.append(&result.to_line()));
    loop {
        match signals.or_next(&mut results).await? {
            Ok(batch) => batch
                .into_iter()
                .collect::<io::Result<()>>()
                .map_err(|error| format!("cannot write the journal: {error}"))?,
            Err(ending) => return Ok(ending),
        }
    }
}

async fn collect(
    args: &Args,
    grader: &Grader,
    data: Data,
    (mut output, ledger): (Option<Output>, Option<Ledger>),
    totals: &mut Totals,
    progress: Progress,
    signals: &mut Signals,
) -> Result<Ending, Failure> {
    let (wants_lines, journal) = (output.is_some(), ledger.as_ref().map(|ledger| ledger.journal().clone()));
    let mut results = grader.grade_stream_with(data.records, &data.options, move |result, _| {
        let line = if wants_lines { result.to_line() } else { Vec::new() };
        if let Some(journal) = journal.as_ref().filter(|_| result.graders.iter().any(GraderResult::asked_a_model)) {
            // Without it, the worst is paying twice for this row.
            let _best_effort = journal.append(&line);
        }
        (line, result)
    });
    let mut lines = Vec::new();
    let ending = loop {
        let batch = match signals.or_next(&mut results).await? {
            Ok(batch) => batch,
            Err(ending) => break ending,
        };
        lines.clear();
        for (line, _) in &batch {
            lines.extend_from_slice(line);
        }
        if !output.as_mut().map_or(Ok(true), |output| output.write(&lines))? {
            if !args.reporting.needs_every_row() {
                break Ending::ReaderLeft;
            }
            output = None;
        }
        for (_, result) in batch {
            totals.add(&result)?;
            if args.selection.is_replay() {
                args.say(&replay::render(&result));
                args.say("");
            }
        }
        progress.show(&totals.summary.rows);
    };
    if let Some(ledger) = ledger.filter(|_| ending == Ending::Finished) {
        ledger.close(totals.summary.rows.total())?;
    }
    Ok(ending)
}

/// Signals are heard only between writes, so the output always ends with a whole line. Until the
/// first wait they keep their usual effect.
#[derive(Default)]
struct Signals(Option<[Signal; 2]>);

impl Signals {
    /// The next batch of `results`, or why there is none.
    async fn or_next<T>(&mut self, results: &mut Results<T>) -> Result<Result<Vec<T>, Ending>, Failure> {
        let [interrupt, terminate] = match &mut self.0 {
            Some(signals) => signals,
            unset => unset.insert([signal(SignalKind::interrupt())?, signal(SignalKind::terminate())?]),
        };
        Ok(tokio::select! {
            biased;
            _ = interrupt.recv() => Err(Ending::Interrupted),
            _ = terminate.recv() => Err(Ending::Interrupted),
            batch = results.next_batch() => batch?.ok_or(Ending::Finished),
        })
    }
}
