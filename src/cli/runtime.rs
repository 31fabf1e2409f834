//! `gradebox runtime`: installs, lists and removes the Python interpreter and packages for it.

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
    /// Save the files that `install --from` needs on a machine with no network
    Download {
        /// The folder to save them in
        #[arg(value_name = "DIR")]
        folder: PathBuf,
    },
    /// Add pure-Python packages, with their dependencies, for graders to import
    Add {
        /// A name, with extras or versions if you like: humanize, 'math-verify==0.8.0'
        #[arg(required = true, value_name = "PACKAGE")]
        packages: Vec<String>,
        /// Take the wheels from this folder instead of downloading them
        #[arg(long, value_name = "DIR")]
        from: Option<PathBuf>,
    },
    /// Remove added packages, and the dependencies that only they need
    Remove {
        /// The name of an added package
        #[arg(required = true, value_name = "PACKAGE")]
        packages: Vec<String>,
    },
    /// Show what is installed, and where
    List,
    /// Empty the cache; added packages stay
    Clean,
}

pub(super) fn run(args: &Args) -> Result<Exit, Failure> {
    let runtime = python_runtime();
    match &args.action {
        Action::Install { from } => {
            runtime.install(from.as_deref())?;
            terminal::note("The runtime is ready");
        }
        Action::Download { folder } => {
            runtime.download(folder)?;
            terminal::note(format_args!("Saved in {}", folder.display()));
        }
        Action::Add { packages, from } => runtime.add(packages, from.as_deref())?.iter().for_each(terminal::note),
        Action::Remove { packages } => runtime.remove(packages)?.iter().for_each(terminal::note),
        Action::List => terminal::print(runtime.list()?)?,
        Action::Clean => terminal::note(format_args!("Freed {}", ByteSize(runtime.clean()?))),
    }
    Ok(Exit::Success)
}
