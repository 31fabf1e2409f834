//! [`Grading`] is the arguments for how to grade, which `run`, `validate` and `serve` share.

use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::judging::Judging;
use super::{Failure, terminal};
use crate::files::read_text;
use crate::limits::Limits;
use crate::python::{Runtime, RuntimeOptions};
use crate::{Grader, Options, RowFormat, StreamOptions};

/// Room to walk the deepest row, whichever library does it.
const STACK_BYTES: usize = 16 << 20;

#[derive(clap::Args)]
#[command(next_help_heading = "Grading")]
pub(super) struct Grading {
    /// How many rows to compute at once [default: one for each core]
    #[arg(long, short, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=1024))]
    jobs: Option<u16>,
    /// A TOML file that overrides the default limits
    #[arg(long, value_name = "FILE")]
    pub limits: Option<PathBuf>,
    /// Fixes the random numbers that graders draw
    #[arg(long, value_name = "N", default_value_t = 0)]
    pub seed: u64,
    #[command(flatten)]
    judging: Judging,
}

impl Grading {
    pub(super) fn jobs(&self) -> NonZeroUsize {
        let given = self.jobs.and_then(|jobs| NonZeroUsize::new(jobs.into()));
        given.unwrap_or_else(|| StreamOptions::default().jobs)
    }

    pub(super) fn stream_options(&self, format: RowFormat) -> StreamOptions {
        StreamOptions { jobs: self.jobs(), format, ..StreamOptions::for_judge(&self.judging.client()) }
    }

    /// Runs `work` with a thread for each job.
    pub(super) fn block_on<T>(&self, work: impl Future<Output = Result<T, Failure>>) -> Result<T, Failure> {
        let mut builder = tokio::runtime::Builder::new_multi_thread();
        builder.worker_threads(self.jobs().get()).thread_stack_size(STACK_BYTES).enable_all();
        builder.build()?.block_on(work)
    }

    pub(super) fn options(&self) -> Result<Options, Failure> {
        let read = |path: &PathBuf| -> Result<_, Failure> {
            Ok(Limits::default().overridden(&read_text(path, 1 << 20, "a limits file may be")?)?)
        };
        let limits = match &self.limits {
            Some(path) => read(path).map_err(|error| format!("{}: {error}", path.display()))?,
            None => Limits::default(),
        };
        Ok(Options { runtime: python_runtime(), limits, judge: self.judging.client(), ..Options::default() })
    }

    /// Loads a grader, and prints its warnings.
    pub(super) async fn load(&self, path: &Path, options: &Options) -> Result<Grader, Failure> {
        let grader = Grader::load(path, options).await?.with_seed(self.seed);
        grader.warnings().iter().for_each(terminal::warn);
        Ok(grader)
    }
}

/// The interpreter, set to say when it is about to take a while.
pub(super) fn python_runtime() -> Runtime {
    let progress = Arc::new(|step: &str| terminal::note(step));
    Runtime::new(RuntimeOptions { progress: Some(progress), ..RuntimeOptions::default() })
}
