//! `gradebox runtime`: installs, lists and removes the Python interpreter.

use std::path::PathBuf;

use bytesize::ByteSize;

use super::args::python_runtime;
use super::{Exit, Failure, terminal};

#[derive(clap::Args)]
pub(super) struct Args {
    #[command(subcommand)]
    action: Action,
}

#[derive(clap::Subcommand)]
enum Action {
    /// Download and compile the interpreter now, instead of on first use
    Install {
        /// Take the packages from this folder instead of downloading them
        #[arg(long, value_name = "DIR")]
        from: Option<PathBuf>,
    },
    /// Show what is installed, and where
    List,
    /// Remove everything that is installed
    Clean,
}

pub(super) fn run(args: &Args) -> Result<Exit, Failure> {
    let runtime = python_runtime();
    match &args.action {
        Action::Install { from } => {
            runtime.install(from.as_deref())?;
            terminal::note("The runtime is ready");
        }
        Action::List => terminal::print(runtime.list()?),
        Action::Clean => terminal::note(format_args!("Freed {}", ByteSize(runtime.clean()?))),
    }
    Ok(Exit::Success)
}
