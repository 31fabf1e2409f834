//! The arguments that commands share: [`Grading`] for how to grade, [`Reading`] for how to read rows.

use std::io;
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::AtomicU64;

use super::judging::Judging;
use super::{Failure, terminal};
use crate::files::read_text;
use crate::limits::Limits;
use crate::python::{Runtime, RuntimeOptions};
use crate::{Dataset, Format, Grader, Options, Record, RowFormat, StreamOptions};

/// Room to walk the deepest row, whichever library does it.
const STACK_BYTES: usize = 16 << 20;

#[derive(clap::Args)]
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
    pub fn jobs(&self) -> NonZeroUsize {
        let given = self.jobs.and_then(|jobs| NonZeroUsize::new(jobs.into()));
        given.unwrap_or_else(|| StreamOptions::default().jobs)
    }

    /// Runs `work` with a thread for each job.
    pub fn block_on<T>(&self, work: impl Future<Output = Result<T, Failure>>) -> Result<T, Failure> {
        let mut builder = tokio::runtime::Builder::new_multi_thread();
        builder.worker_threads(self.jobs().get()).thread_stack_size(STACK_BYTES).enable_all();
        builder.build()?.block_on(work)
    }

    pub fn options(&self) -> Result<Options, Failure> {
        let read = |path: &PathBuf| -> Result<_, Failure> {
            Ok(Limits::default().overridden(&read_text(path, 1 << 20, "a limits file may be")?)?)
        };
        let limits = match &self.limits {
            Some(path) => read(path).map_err(|error| format!("{}: {error}", path.display()))?,
            None => Limits::default(),
        };
        let wasm_compiler = crate::WasmCompiler::chosen_default();
        Ok(Options { runtime: python_runtime(), limits, judge: self.judging.client(), wasm_compiler })
    }

    /// Loads a grader, and prints its warnings.
    pub async fn load(&self, path: &Path, options: &Options) -> Result<Grader, Failure> {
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

#[derive(clap::Args)]
pub(super) struct Reading {
    /// The field that holds the model's output in a flat row
    #[arg(long, value_name = "FIELD")]
    output_field: Option<String>,
    /// The field that holds each row's id [default: `id`, else `case_id`]
    #[arg(long, value_name = "FIELD")]
    pub id_field: Option<String>,
    /// The layout of the data [default: told from its name and start]
    #[arg(long, value_enum)]
    format: Option<Format>,
}

type Records = Box<dyn Iterator<Item = io::Result<Record>> + Send>;

/// An open data set that has at least one record.
pub(super) struct Data {
    pub records: Records,
    pub bytes_read: Arc<AtomicU64>,
    pub options: StreamOptions,
}

impl Data {
    pub fn map<I>(self, change: impl FnOnce(Records) -> I) -> Self
    where
        I: Iterator<Item = io::Result<Record>> + Send + 'static,
    {
        Self { records: Box::new(change(self.records)), ..self }
    }

    pub fn only(self, wanted: impl Fn(&Record) -> bool + Send + 'static) -> Self {
        self.map(|records| records.filter(move |record| record.as_ref().map_or(true, &wanted)))
    }
}

impl Reading {
    /// Opens the data at `path`, joined with the grader's test cases, or else those cases alone.
    pub fn open(
        &self,
        path: Option<&Path>,
        grader: &Grader,
        grading: &Grading,
        limits: &Limits,
    ) -> Result<Data, Failure> {
        let mut format = RowFormat { output_field: self.output_field.clone(), id_field: self.id_field.clone() };
        let data = |(records, format), bytes_read| {
            let in_flight = StreamOptions::default().in_flight.max(grading.judging.rows_in_flight());
            let options = StreamOptions { jobs: grading.jobs(), in_flight, format };
            Ok(Data { records, bytes_read, options })
        };
        let path = match (path, grader.answered_cases()) {
            (None, None) => return Err("no DATA was given, and the grader has no `test_cases`".into()),
            (None, Some(0)) => return Err("the `test_cases` hold no outputs\nhint: give those as DATA".into()),
            (None, Some(_)) => return data(grader.with_cases(std::iter::empty(), format), Arc::default()),
            (Some(path), None | Some(0)) => path,
            (Some(path), Some(count)) => {
                terminal::warn(format_args!(
                    "{count} of the test cases hold their own output, which the data does not replace"
                ));
                path
            }
        };
        let name = if path == "-" { "standard input".into() } else { path.to_string_lossy() };
        let unreadable = |error| format!("cannot read {name}: {error}");
        let mut dataset = Dataset::open(path, self.format, limits).map_err(unreadable)?;
        let first = dataset.next().ok_or_else(|| format!("{name} has no rows"))?.map_err(unreadable)?;
        if let Ok(Err(error)) = first.clone().into_value().map(|value| format.check_unambiguous(&value)) {
            format.output_field =
                Some(grader.output_field().ok_or_else(|| format!("{name}: {}", error.message))?.into());
        }
        let bytes_read = dataset.bytes_read();
        data(grader.with_cases(std::iter::once(Ok(first)).chain(dataset), format), bytes_read)
    }
}
