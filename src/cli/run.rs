//! `gradebox run`: grades a data set, writes the results and prints a summary.

use std::io::{self, IsTerminal};
use std::path::{Path, PathBuf};
use std::time::Instant;

use super::args::Grading;
use super::destination::{self, Destination};
use super::progress::Progress;
use super::reading::{self, Data, Reading};
use super::saving::{Output, Saving};
use super::select::Selection;
use super::signals::{Ending, Signals};
use super::totals::{Reporting, Reports, Totals};
use super::{Exit, Failure, replay, terminal};
use crate::wording::rows;
use crate::{Grader, GraderResult};

const AFTER_HELP: &str = "\
Examples:
  gradebox run grader.py rows.jsonl --out results.jsonl
  gradebox run suite.yaml outputs.csv --min-pass-rate 90% --junit junit.xml

Exit status:
  0 graded, failing rows included; 1 a gate was missed; 2 refused or stopped; 3 some rows erred";

#[derive(clap::Args)]
#[command(after_help = AFTER_HELP)]
pub(super) struct Args {
    /// A .py or .wasm file, or a JSON or YAML config
    grader: PathBuf,
    /// JSON Lines, a JSON array or CSV; - is standard input [default: the config's `test_cases`]
    data: Option<PathBuf>,
    #[command(flatten)]
    saving: Saving,
    #[command(flatten)]
    reading: Reading,
    #[command(flatten)]
    selection: Selection,
    #[command(flatten)]
    reporting: Reporting,
    #[command(flatten)]
    grading: Grading,
}

impl Args {
    fn destinations(&self) -> Vec<Destination<'_>> {
        let reports = self.reporting.destinations(self.saving.overwrite).into_iter().flatten();
        self.saving.destination().into_iter().chain(reports).collect()
    }

    fn check_destinations(&self, read_by_grader: &[PathBuf]) -> Result<(), Failure> {
        let named = self.data.iter().chain([&self.grader]).chain(&self.grading.limits);
        let inputs: Vec<_> = named.chain(read_by_grader).map(PathBuf::as_path).collect();
        destination::check_all(&self.destinations(), &inputs)
    }

    fn watch(&self, data: &mut Data) -> Progress {
        let path = self.data.as_deref().filter(|_| self.selection.is_everything()).unwrap_or(Path::new(""));
        let prints_results = self.saving.destination().is_some_and(|out| out.is_stdout()) && io::stdout().is_terminal();
        Progress::watch(data, path, !prints_results && !self.selection.is_replay())
    }

    /// Prints for people, wherever no data goes.
    fn say(&self, text: &str) -> Result<(), Failure> {
        if self.destinations().iter().any(Destination::is_stdout) {
            terminal::note(text);
            return Ok(());
        }
        terminal::print(text)
    }
}

pub(super) fn run(args: &Args) -> Result<Exit, Failure> {
    // Loading may install the interpreter, which is a long wait before hearing of a slip.
    reading::check_paths(&args.grader, args.data.as_deref())?;
    args.saving.check(args.data.as_deref())?;
    args.check_destinations(&[])?;
    args.grading.block_on(grade(args))
}

async fn grade(args: &Args) -> Result<Exit, Failure> {
    let Args { saving, reading, selection, reporting, grading, .. } = args;
    let options = grading.options()?;
    let grader = grading.load(&args.grader, &options).await?.with_recording(reporting.recording());
    grader.check_ready()?;
    args.check_destinations(grader.inputs())?;
    let open_data = reading.opener(args.data.as_deref(), &grader, grading, &options.limits)?;
    let mut data = selection.find(open_data()?)?;
    let mut file = saving.lock(args.data.as_deref())?;

    let (started, mut signals) = (Instant::now(), Signals::default());
    if let Some(file) = file.as_mut().filter(|_| saving.retry_errors)
        && file.retry(&grader, open_data, &mut signals).await? == Ending::Interrupted
    {
        terminal::note("Interrupted\nhint: --retry-errors goes on from here");
        return Ok(Exit::Interrupted);
    }
    let mut totals = Totals::new(reporting, &args.grader, reading.id_field.clone(), std::mem::take(&mut data.preview))?;
    let progress = args.watch(&mut data);
    if let Some(file) = file.as_mut().filter(|_| saving.resumes()) {
        data = file.resume(&grader, data, saving.retry_errors, |result| totals.add(result))?;
    }
    let kept = totals.summary.rows.total();
    let reports = Reports::create(reporting)?;
    let output = saving.open(file)?;

    let ending = collect(args, &grader, selection.cut(data, kept), output, &mut totals, progress, &mut signals).await;
    let (counts, took) = (totals.summary.rows, started.elapsed().as_secs_f64());
    if matches!(ending, Ok(Ending::ReaderLeft)) {
        return Ok(Exit::Success);
    }
    let verdict = totals.conclude(reports, matches!(ending, Ok(Ending::Finished)), took);
    let (verb, cut_short) = match ending {
        Ok(Ending::Interrupted) => ("Interrupted after", Some(Ok(Exit::Interrupted))),
        Ok(_) => ("Graded", None),
        Err(failure) if counts.total() == 0 => return Err(failure),
        Err(failure) => ("Stopped after", Some(Err(failure))),
    };
    let earlier = if kept > 0 { format!(", after {} from before", rows(kept)) } else { String::new() };
    args.say(&format!("{verb} {} in {took:.2} s{earlier}\n\n{}", rows(counts.total() - kept), verdict.text))?;
    verdict.warnings.iter().for_each(terminal::warn);
    if cut_short.is_some() && saving.is_to_file() {
        terminal::note("hint: --resume goes on from here");
    } else if saving.destination().is_none() && counts.errored > 0 && !selection.is_replay() {
        terminal::note("hint: --row N shows a row's whole error and logs, and --out FILE keeps them all");
    }
    cut_short.unwrap_or(verdict.exit)
}

async fn collect(
    args: &Args,
    grader: &Grader,
    data: Data,
    mut output: Option<Output>,
    totals: &mut Totals,
    progress: Progress,
    signals: &mut Signals,
) -> Result<Ending, Failure> {
    let (wants_lines, journal) = (output.is_some(), output.as_ref().and_then(Output::journal));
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
                args.say(&replay::render(&result))?;
                args.say("")?;
            }
        }
        progress.show(&totals.summary.rows);
    };
    if let Some(output) = output.filter(|_| ending == Ending::Finished) {
        output.close(totals.summary.rows.total())?;
    }
    Ok(ending)
}
