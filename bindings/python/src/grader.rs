//! [`load`] makes a [`Grader`] from a [`Config`] and [`Settings`]. It serves one process only.

use std::num::{NonZeroU16, NonZeroUsize};
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use gradebox::judge::{Client, ClientOptions};
use gradebox::limits::Limits;
use gradebox::{Dataset, Options, Recording, RowFormat, StreamOptions};
use pyo3::prelude::*;

use crate::host::{Host, Local, say};
use crate::rows::{Converter, answer};
use crate::stream::{Feed, Stream};
use crate::{config_error, fatal_error};

#[derive(FromPyObject)]
pub(crate) enum Config<'py> {
    File(PathBuf),
    Object(Bound<'py, PyAny>),
}

#[derive(FromPyObject)]
pub(crate) struct Settings {
    /// The text of a limits file.
    limits: String,
    seed: u64,
    judge: Judge,
    id_field: Option<String>,
    keep: Vec<String>,
    redact: bool,
}

#[derive(FromPyObject)]
struct Judge {
    base_url: Option<String>,
    api_key: Option<String>,
    concurrency: Option<NonZeroU16>,
    timeout: Option<f64>,
    retries: Option<u16>,
}

impl Judge {
    fn options(self) -> PyResult<ClientOptions> {
        let usual = ClientOptions::default();
        Ok(ClientOptions {
            base_url: self.base_url.unwrap_or(usual.base_url),
            api_key: self.api_key.or(usual.api_key),
            concurrency: self.concurrency.unwrap_or(usual.concurrency),
            timeout: self.timeout.map_or(Ok(usual.timeout), timeout)?,
            retries: self.retries.unwrap_or(usual.retries),
            notice: Some(Arc::new(say)),
        })
    }
}

pub(crate) fn timeout(seconds: f64) -> PyResult<Duration> {
    let timeout = Duration::try_from_secs_f64(seconds).ok().filter(|timeout| !timeout.is_zero());
    timeout.ok_or_else(|| config_error(format!("a timeout must be a number of seconds above zero, not {seconds}")))
}

pub(crate) fn limits(toml: &str) -> PyResult<Limits> {
    Limits::default().overridden(toml).map_err(config_error)
}

#[pyfunction]
pub(crate) fn load(py: Python, config: Config, settings: Settings) -> PyResult<Py<PyAny>> {
    let (host, judge) = (Host::get(py)?, Client::new(settings.judge.options()?));
    let streaming = StreamOptions::for_judge(&judge);
    let (runtime, lanes, limits) = (host.interpreter.clone(), host.lanes.clone(), limits(&settings.limits)?);
    let options = Options { runtime, lanes, limits, judge, ..Options::default() };
    let (path, value) = match config {
        Config::File(path) => (Some(path), gradebox::json::Value::Null),
        Config::Object(object) => {
            let mut converter = Converter::new(options.limits.row);
            let value = converter.value(&object, 0);
            (None, value.map_err(|error| converter.problem(py, error).map_or_else(|other| other, config_error))?)
        }
    };
    host.run(py, None, async move {
        let loaded = match path {
            Some(path) => gradebox::Grader::load(path, &options).await,
            None => gradebox::Grader::from_value(value, &options).await,
        };
        let recording = Recording { keep: settings.keep, redact: settings.redact };
        let grader = Local::new(loaded.map_err(config_error)?.with_seed(settings.seed).with_recording(recording));
        Ok(Grader { grader, host, limits: options.limits, streaming, id_field: settings.id_field })
    })
}

#[pyclass(frozen, module = "gradebox._native")]
pub(crate) struct Grader {
    #[expect(clippy::struct_field_names, reason = "this wraps it")]
    grader: Local<gradebox::Grader>,
    host: &'static Host,
    limits: Limits,
    streaming: StreamOptions,
    id_field: Option<String>,
}

#[pymethods]
impl Grader {
    fn names(&self) -> PyResult<Vec<&str>> {
        Ok(self.grader.get()?.names().collect())
    }

    fn warnings(&self) -> PyResult<Vec<String>> {
        Ok(self.grader.get()?.warnings().iter().map(ToString::to_string).collect())
    }

    fn inputs(&self) -> PyResult<&[PathBuf]> {
        Ok(self.grader.get()?.inputs())
    }

    fn grade(&self, row: &Bound<PyAny>, output_field: Option<String>, ticket: Option<u64>) -> PyResult<Py<PyAny>> {
        let (grader, format) = (self.grader.get()?.clone(), self.format(output_field));
        let record = Converter::new(self.limits.row).record(0, row)?;
        self.host.run(row.py(), ticket, async move {
            let (mut joined, format) = grader.with_cases(std::iter::once(Ok(record)), format);
            let record = joined.next().ok_or_else(|| fatal_error("the row was lost"))??;
            Ok(answer(&match record.into_row(&format) {
                Ok(row) => grader.grade(&row).await.map_err(fatal_error)?,
                Err(error) => grader.refuse(error),
            }))
        })
    }

    /// One result for each row that the stream is fed.
    fn stream(&self, output_field: Option<String>, jobs: Option<NonZeroUsize>) -> PyResult<Stream> {
        let (feed, records) = Feed::new(self.limits.row);
        let total = feed.total.clone();
        let (joined, format) = self.grader.get()?.with_cases(records, self.format(output_field));
        // Past the last row come the test cases that none answered.
        let asked = joined.take_while(move |record| {
            record.as_ref().is_ok_and(|record| total.get().is_none_or(|total| record.row < *total))
        });
        self.start(asked, format, jobs, Some(feed))
    }

    /// The results that `gradebox run` gives.
    fn stream_file(
        &self,
        py: Python,
        path: Option<PathBuf>,
        output_field: Option<String>,
        jobs: Option<NonZeroUsize>,
    ) -> PyResult<Stream> {
        let grader = self.grader.get()?;
        if path.is_none() && grader.answered_cases().unwrap_or(0) == 0 {
            return Err(config_error("no file was given, and the grader has no `test_cases` that hold outputs"));
        }
        let open = |path: PathBuf| {
            let named =
                |error: std::io::Error| std::io::Error::new(error.kind(), format!("{}: {error}", path.display()));
            py.detach(|| Dataset::open(&path, None, &self.limits)).map_err(named)
        };
        let records = path.map(open).transpose()?.into_iter().flatten();
        let (joined, format) = grader.with_cases(records, self.format(output_field));
        self.start(joined, format, jobs, None)
    }
}

impl Grader {
    fn format(&self, output_field: Option<String>) -> RowFormat {
        RowFormat { output_field, id_field: self.id_field.clone(), ..RowFormat::default() }
    }

    fn start(
        &self,
        records: impl Iterator<Item = std::io::Result<gradebox::Record>> + Send + 'static,
        format: RowFormat,
        jobs: Option<NonZeroUsize>,
        feed: Option<Feed>,
    ) -> PyResult<Stream> {
        let cores = self.streaming.jobs;
        let options = StreamOptions { jobs: jobs.unwrap_or(cores).min(cores), format, ..self.streaming };
        let _inside = self.host.threads.enter();
        let results = self.grader.get()?.grade_stream_with(records, &options, |result, _| answer(&result));
        Ok(Stream::new(self.host, results, feed))
    }
}
