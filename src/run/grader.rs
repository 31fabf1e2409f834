//! A [`Grader`] is a loaded config. Every front end grades a row through [`Grader::grade`].

use std::io;
use std::panic::AssertUnwindSafe;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use futures_util::FutureExt;

use super::Record;
use super::audit::{self, Recording};
use super::dataset::Joined;
use crate::config::{Config, Document};
use crate::graders::setup::{ConfigError, Options};
use crate::graders::{Audit, Fatal, GraderResult, RowResult, grade_all};
use crate::json::{Object, Value};
use crate::outcome::{ErrorKind, GradeError};
use crate::row::{Row, RowFormat};

/// One or more graders, ready to grade. Clones are cheap, and share what was loaded.
#[derive(Clone)]
pub struct Grader {
    config: Arc<Config>,
    warnings: Arc<[ConfigError]>,
    obstacle: Option<Fatal>,
    seed: u64,
    recording: Arc<Recording>,
}

impl Grader {
    /// Loads a `.py` or `.wasm` file, or JSON or YAML holding a grader, a list of them, an eval definition or
    /// a suite.
    pub async fn load(path: impl AsRef<Path>, options: &Options) -> Result<Self, ConfigError> {
        Self::prepare(Document::open(path.as_ref())?, options).await
    }

    /// Loads a config held in memory. It cannot name files, so it may come from anyone.
    pub async fn from_value(config: Value, options: &Options) -> Result<Self, ConfigError> {
        Self::prepare(Document::in_memory(config), options).await
    }

    /// Loads Python source that defines `grade(sample, item)`.
    pub async fn from_python(source: &str, options: &Options) -> Result<Self, ConfigError> {
        let config = Object::from_iter([("type", "python".into()), ("source", source.into())]);
        Self::from_value(config.into(), options).await
    }

    async fn prepare(document: Document, options: &Options) -> Result<Self, ConfigError> {
        let locate = |error| document.locate(error);
        let mut config = document.read(options).map_err(locate)?;
        let mut warnings = Vec::new();
        config.prepare(&mut warnings).await.map_err(locate)?;
        let (obstacles, warnings): (Vec<_>, _) = warnings.into_iter().map(locate).partition(|w| w.stops_grading);
        let obstacle = obstacles.first().map(|obstacle| Fatal(obstacle.to_string()));
        Ok(Self { config: Arc::new(config), warnings: warnings.into(), obstacle, seed: 0, recording: Arc::default() })
    }

    /// Sets the seed which, with a row's content, fixes the random numbers that graders draw.
    #[must_use]
    pub fn with_seed(self, seed: u64) -> Self {
        Self { seed, ..self }
    }

    /// Sets what results keep of their rows.
    #[must_use]
    pub fn with_recording(self, recording: Recording) -> Self {
        Self { recording: recording.into(), ..self }
    }

    /// The names under which results list the graders.
    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.config.graders.iter().map(|node| &*node.name)
    }

    /// What looked wrong while loading, but may not matter.
    pub fn warnings(&self) -> &[ConfigError] {
        &self.warnings
    }

    /// Says why no row can be graded although the config loaded, such as a missing API key.
    pub fn check_ready(&self) -> Result<(), Fatal> {
        self.obstacle.clone().map_or(Ok(()), Err)
    }

    /// The files that the grader was read from.
    pub fn inputs(&self) -> &[PathBuf] {
        &self.config.inputs
    }

    /// How many inline `test_cases` hold their own output, if the config has any cases.
    pub fn answered_cases(&self) -> Option<usize> {
        self.config.cases.as_ref().map(|cases| cases.answered)
    }

    /// Joins `records`, read by `format`, with the config's `test_cases`, and adds the cases that none
    /// answered. It gives the records to grade, and their format.
    pub fn with_cases(
        &self,
        records: impl Iterator<Item = io::Result<Record>> + Send + 'static,
        format: RowFormat,
    ) -> (Box<dyn Iterator<Item = io::Result<Record>> + Send>, RowFormat) {
        let format = self.row_format(format);
        match &self.config.cases {
            Some(cases) => (Box::new(Joined::new(records, format.clone(), cases.clone())), format),
            None => (Box::new(records), format),
        }
    }

    /// `format`, preferring the field that the config grades in rows where several could be the output.
    pub(crate) fn row_format(&self, format: RowFormat) -> RowFormat {
        RowFormat { preferred_output: self.config.output_field.clone(), ..format }
    }

    /// Grades one row, on the thread that polls the future. Dropping the future cancels the work.
    ///
    /// Whatever goes wrong with this row alone is in its result.
    pub async fn grade(&self, row: &Row) -> Result<RowResult, Fatal> {
        self.check_ready()?;
        let mut result = match self.score(row).await {
            Ok(graders) => self.blank(Some(row)).combining(graders?),
            Err(error) => self.blank(Some(row)).ungraded(error),
        };
        result.show_texts(row);
        Ok(self.recording.apply(result))
    }

    /// The result for data that is not a row.
    pub fn refuse(&self, error: GradeError) -> RowResult {
        self.recording.apply(self.blank(None).ungraded(error))
    }

    /// Why `earlier` is not this grader's result for `row`, if it is not.
    pub(super) fn mismatch(&self, earlier: &RowResult, row: Option<&Row>) -> Option<String> {
        audit::mismatch(earlier, &self.recording.apply(self.blank(row)))
    }

    async fn score(&self, row: &Row) -> Result<Result<Vec<GraderResult>, Fatal>, GradeError> {
        self.config.check_item(&row.item).await?;
        let grading = AssertUnwindSafe(grade_all(&self.config.graders, row, self.seed));
        grading.catch_unwind().await.map_err(|_| GradeError::new(ErrorKind::Internal, "gradebox panicked on this row"))
    }

    fn blank(&self, row: Option<&Row>) -> RowResult {
        let (item, sample) = row.map(|row| audit::digests(row, &self.config.response_fields)).unzip();
        let audit = Audit { item, sample, ..Audit::new(self.config.digest, self.seed) };
        RowResult::blank(row.and_then(|row| row.id.clone()), self.recording.fields(row), audit)
    }
}
