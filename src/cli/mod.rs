//! The `gradebox` command: a thin front over the library.
//!
//! Each [`Command`] is a file with its `Args` and a `run` that gives an [`Exit`]. Data goes to
//! standard output, and everything else to standard error.

mod analysing;
mod args;
mod calibrate;
mod compare;
mod compile;
mod destination;
mod grid;
mod judging;
mod junit;
mod progress;
mod reading;
mod replay;
mod report;
mod run;
mod runtime;
mod saving;
mod select;
mod serve;
mod signals;
mod summary;
mod summary_json;
mod terminal;
mod totals;
mod validate;
mod values;

use std::ffi::OsString;

use clap::{Parser, Subcommand};

/// Score model output with graders that nobody has to trust.
#[derive(Parser)]
#[command(name = "gradebox", version)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Grade every row of a data set
    Run(Box<run::Args>),
    /// Check a grader, and try it on a few rows
    Validate(validate::Args),
    /// Grade over HTTP
    Serve(serve::Args),
    /// Hold a run's scores against labels, and find the best threshold
    Calibrate(calibrate::Args),
    /// Say what changed between two runs, and why
    Compare(compare::Args),
    /// Make a web page of a run
    Report(report::Args),
    /// Manage the Python interpreter that graders run on
    Runtime(runtime::Args),
    #[command(name = crate::wasm::SUBCOMMAND, hide = true)]
    Compile(compile::Args),
}

/// The exit statuses.
#[derive(Clone, Copy)]
enum Exit {
    Success = 0,
    GateMissed = 1,
    Refused = 2,
    RowsErred = 3,
    Interrupted = 130,
}

/// Anything that stops a command. It is printed, and the status is [`Exit::Refused`].
type Failure = Box<dyn std::error::Error + Send + Sync>;

/// Runs the command line `args`, the program's name first, and gives its exit status.
pub fn main(args: impl IntoIterator<Item = OsString>) -> u8 {
    let command = match Cli::try_parse_from(args) {
        Ok(cli) => cli.command,
        Err(usage) => {
            let _closed = usage.print();
            return if usage.use_stderr() { Exit::Refused } else { Exit::Success } as u8;
        }
    };
    let outcome = match command {
        Command::Run(args) => run::run(&args),
        Command::Validate(args) => validate::run(&args),
        Command::Serve(args) => serve::run(&args),
        Command::Calibrate(args) => calibrate::run(&args),
        Command::Compare(args) => compare::run(&args),
        Command::Report(args) => report::run(&args),
        Command::Runtime(args) => runtime::run(&args),
        Command::Compile(args) => compile::run(&args),
    };
    outcome.unwrap_or_else(|failure| {
        terminal::note(format_args!("error: {failure}"));
        Exit::Refused
    }) as u8
}
