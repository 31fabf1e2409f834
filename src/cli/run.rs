//! `gradebox run`: grades a data set, writes the results and prints a summary.

use std::io::{self, IsTerminal};
use std::path::PathBuf;
use std::time::Instant;

use tokio::signal::unix::{SignalKind, signal};

use super::args::{Grading, Reading};
use super::output::{Destination, Output};
use super::progress::Progress;
use super::{Exit, Failure, summary, terminal};
use crate::{Results, RowResult, Summary};

#[derive(clap::Args)]
pub(super) struct Args {
    /// A .py or .wasm file, or a JSON or YAML config
    grader: PathBuf,
    /// JSON Lines, a JSON array or CSV; - is standard input [default: the config's `test_cases`]
    data: Option<PathBuf>,
    /// Write a line of JSON for each row; - is standard output
    #[arg(long, short, value_name = "FILE")]
    out: Option<PathBuf>,
    /// Replace the results file if it exists
    #[arg(long, alias = "force", requires = "out")]
    overwrite: bool,
    #[command(flatten)]
    grading: Grading,
    #[command(flatten)]
    reading: Reading,
}

enum Ending {
    Finished,
    Interrupted,
    ReaderLeft,
}

pub(super) fn run(args: &Args) -> Result<Exit, Failure> {
    args.grading.block_on(grade(args))
}

async fn grade(args: &Args) -> Result<Exit, Failure> {
    let destination = args.out.as_deref().map(|path| Destination { path, overwrite: args.overwrite });
    let check_destination = |read_by_grader: &[PathBuf]| {
        let named = args.data.iter().chain([&args.grader]).chain(&args.grading.limits);
        let inputs = named.chain(read_by_grader).map(PathBuf::as_path);
        destination.as_ref().map_or(Ok(()), |destination| destination.check(inputs))
    };
    // Loading may install the interpreter, which is a long wait before hearing of a slip.
    check_destination(&[])?;
    if let Some(data) = args.data.as_deref().filter(|data| *data != "-") {
        data.metadata().map_err(|error| format!("cannot read {}: {error}", data.display()))?;
    }
    let options = args.grading.options()?;
    let grader = args.grading.load(&args.grader, &options).await?;
    grader.check_ready()?;
    let mut data = args.reading.open(args.data.as_deref(), &grader, &args.grading, &options.limits)?;
    check_destination(grader.inputs())?;
    let output = destination.as_ref().map(Destination::open).transpose()?;
    let to_stdout = destination.as_ref().is_some_and(Destination::is_stdout);

    let started = Instant::now();
    let progress =
        Progress::watch(&mut data, &args.data.clone().unwrap_or_default(), !(to_stdout && io::stdout().is_terminal()));
    let wants_lines = output.is_some();
    let results = grader.grade_stream_with(data.records, &data.options, move |result, _| {
        (if wants_lines { result.to_line() } else { Vec::new() }, result)
    });
    let mut summary = Summary::default();
    let ending = collect(results, output, &mut summary, progress).await;

    let (verb, exit) = match ending {
        Ok(Ending::ReaderLeft) => return Ok(Exit::Success),
        Ok(Ending::Interrupted) => ("Interrupted after", Ok(Exit::Interrupted)),
        Ok(Ending::Finished) if summary.rows.errored > 0 => ("Graded", Ok(Exit::RowsErred)),
        Ok(Ending::Finished) => ("Graded", Ok(Exit::Success)),
        Err(failure) if summary.rows.total() == 0 => return Err(failure),
        Err(failure) => ("Stopped after", Err(failure)),
    };
    let (rows, took) = (terminal::rows(summary.rows.total()), started.elapsed().as_secs_f64());
    let report = format!("{verb} {rows} in {took:.2} s\n\n{}", summary::render(&summary));
    if to_stdout {
        terminal::note(report);
    } else {
        terminal::print(report);
    }
    if !wants_lines && summary.rows.errored > 0 {
        terminal::note("hint: --out FILE keeps each row's whole error and logs");
    }
    exit
}

/// Signals are heard only between writes, so the output always ends with a whole line.
async fn collect(
    mut results: Results<(Vec<u8>, RowResult)>,
    mut output: Option<Output>,
    summary: &mut Summary,
    progress: Progress,
) -> Result<Ending, Failure> {
    let mut interrupt = signal(SignalKind::interrupt())?;
    let mut terminate = signal(SignalKind::terminate())?;
    let mut lines = Vec::new();
    loop {
        let batch = tokio::select! {
            biased;
            _ = interrupt.recv() => return Ok(Ending::Interrupted),
            _ = terminate.recv() => return Ok(Ending::Interrupted),
            batch = results.next_batch() => batch?,
        };
        let Some(batch) = batch else { return Ok(Ending::Finished) };
        lines.clear();
        for (line, result) in batch {
            lines.extend_from_slice(&line);
            summary.add(&result);
        }
        if let Some(output) = &mut output
            && !output.write(&lines)?
        {
            return Ok(Ending::ReaderLeft);
        }
        progress.show(&summary.rows);
    }
}
