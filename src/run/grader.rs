//! A [`Grader`] is a loaded config. Every front end grades a row through [`Grader::grade`].

use std::io;
use std::panic::AssertUnwindSafe;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use futures_util::FutureExt;

use super::Record;
use super::dataset::Joined;
use crate::config::{Config, ConfigError, Document, Options};
use crate::graders::{Fatal, RowResult, grade_all, prepare_all};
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
        prepare_all(&mut config.graders, &mut warnings).await.map_err(locate)?;
        let (obstacles, warnings): (Vec<_>, _) = warnings.into_iter().map(locate).partition(|w| w.stops_grading);
        let obstacle = obstacles.first().map(|obstacle| Fatal(obstacle.to_string()));
        Ok(Self { config: Arc::new(config), warnings: warnings.into(), obstacle, seed: 0 })
    }

    /// Sets the seed which, with a row's content, fixes the random numbers that graders draw.
    #[must_use]
    pub fn with_seed(self, seed: u64) -> Self {
        Self { seed, ..self }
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
    /// answered. It gives the records to grade and their format: with no cases, those it was given.
    pub fn with_cases(
        &self,
        records: impl Iterator<Item = io::Result<Record>> + Send + 'static,
        format: RowFormat,
    ) -> (Box<dyn Iterator<Item = io::Result<Record>> + Send>, RowFormat) {
        match &self.config.cases {
            Some(cases) => (Box::new(Joined::new(records, format, cases.clone())), RowFormat::default()),
            None => (Box::new(records), format),
        }
    }

    /// The field that the config takes as the output, for data in which several could be.
    pub(crate) fn output_field(&self) -> Option<&str> {
        self.config.output_field.as_deref()
    }

    /// Grades one row, on the thread that polls the future. Dropping the future cancels the work.
    ///
    /// Whatever goes wrong with this row alone is in its result.
    pub async fn grade(&self, row: &Row) -> Result<RowResult, Fatal> {
        self.check_ready()?;
        let ungraded = |kind, message| Ok(RowResult::ungraded(row.id.clone(), GradeError::new(kind, message)));
        if let Some(schema) = &self.config.item_schema
            && let Some(violation) = schema.violation(&row.item)
        {
            return ungraded(ErrorKind::BadRow, format!("the item breaks item_schema: {violation}"));
        }
        let grading = AssertUnwindSafe(grade_all(&self.config.graders, row, self.seed));
        match grading.catch_unwind().await {
            Ok(results) => Ok(RowResult::combining(row.id.clone(), results?)),
            Err(_) => ungraded(ErrorKind::Internal, "gradebox panicked on this row".to_owned()),
        }
    }
}
