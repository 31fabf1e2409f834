//! A [`ConfigError`] points at a [`Place`] in a config.

use std::fmt::{self, Display};
use std::path::PathBuf;

use crate::outcome::ErrorKind;

/// What is wrong with a grader's config, and where.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct ConfigError {
    /// The file, if the config came from one.
    pub file: Option<PathBuf>,
    /// The line in that file, from 1.
    pub line: Option<u64>,
    /// The key at fault.
    pub place: Place,
    /// The cause, which may end with a `hint:` line.
    pub message: String,
    /// As a warning, this lets the config load but no row be graded.
    pub(crate) stops_grading: bool,
    /// Set where the config has the right shape, and its code, its formula or gradebox failed.
    pub(crate) kind: Option<ErrorKind>,
}

impl ConfigError {
    pub(crate) fn of_kind(self, kind: ErrorKind) -> Self {
        Self { kind: Some(kind), ..self }
    }

    pub(crate) fn stopping_grading(self) -> Self {
        Self { stops_grading: true, ..self }
    }

    pub(crate) fn with_hint(mut self, hint: impl Display) -> Self {
        // One that is there already is the more particular.
        if !self.message.contains("\nhint: ") {
            self.message = format!("{}\nhint: {hint}", self.message);
        }
        self
    }
}

impl Display for ConfigError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (&self.file, self.line) {
            (Some(file), Some(line)) => write!(f, "{}:{line}: ", file.display())?,
            (Some(file), None) => write!(f, "{}: ", file.display())?,
            (None, _) => {}
        }
        if !self.place.0.is_empty() {
            write!(f, "{}: ", self.place)?;
        }
        f.write_str(&self.message)
    }
}

impl std::error::Error for ConfigError {}

/// The way from the top of a config to one value. It displays as `graders[0].operation`.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Place(Vec<Step>);

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Step {
    Key(String),
    Index(usize),
}

impl Place {
    pub(crate) fn key(mut self, key: &str) -> Self {
        self.0.push(Step::Key(key.to_owned()));
        self
    }

    pub(crate) fn index(mut self, index: usize) -> Self {
        self.0.push(Step::Index(index));
        self
    }

    pub(crate) fn steps(&self) -> &[Step] {
        &self.0
    }

    pub(crate) fn error(&self, message: impl Display) -> ConfigError {
        let (place, message) = (self.clone(), message.to_string());
        ConfigError { file: None, line: None, place, message, stops_grading: false, kind: None }
    }
}

impl Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.iter().enumerate().try_for_each(|(position, step)| match step {
            Step::Key(key) if position == 0 => f.write_str(key),
            Step::Key(key) => write!(f, ".{key}"),
            Step::Index(index) => write!(f, "[{index}]"),
        })
    }
}
