//! A [`ConfigError`] points at a [`Place`] in a config. Given the config's text, an [`Outline`]
//! turns that place into a line.

use std::fmt::{self, Display};
use std::path::PathBuf;

use serde::de::{Deserialize, Deserializer, MapAccess, SeqAccess, Visitor};
use serde_saphyr::Spanned;

use crate::json::Value;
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
        self.message = format!("{}\nhint: {hint}", self.message);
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
enum Step {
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

    pub(super) fn depth(&self) -> usize {
        self.0.len()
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

/// The line of each key and element in a document.
#[derive(Default)]
pub(super) struct Outline(Vec<(Step, u64, Outline)>);

impl Outline {
    /// Reads YAML, and so JSON. Text that it cannot read has no lines.
    pub fn of(text: &str) -> Self {
        serde_saphyr::from_str(text).unwrap_or_default()
    }

    /// The line of `place`, or of as much of it as exists.
    pub fn line(&self, place: &Place) -> Option<u64> {
        let mut outline = self;
        let lines = place.0.iter().map_while(|wanted| {
            let (_, line, inner) = outline.0.iter().find(|(step, ..)| step == wanted)?;
            outline = inner;
            Some(*line)
        });
        lines.last()
    }
}

impl<'de> Deserialize<'de> for Outline {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(Self::default())
    }
}

macro_rules! leaves {
    ($($method:ident($($scalar:ty)?)),*) => {$(
        fn $method<E>(self $(, _: $scalar)?) -> Result<Self, E> {
            Ok(self)
        }
    )*};
}

impl<'de> Visitor<'de> for Outline {
    type Value = Self;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("any value")
    }

    leaves!(visit_unit(), visit_none(), visit_bool(bool), visit_str(&str));
    leaves!(visit_i64(i64), visit_u64(u64), visit_i128(i128), visit_u128(u128), visit_f64(f64));

    fn visit_seq<A: SeqAccess<'de>>(mut self, mut access: A) -> Result<Self, A::Error> {
        while let Some(element) = access.next_element::<Spanned<Self>>()? {
            self.0.push((Step::Index(self.0.len()), element.referenced.line(), element.value));
        }
        Ok(self)
    }

    fn visit_map<A: MapAccess<'de>>(mut self, mut access: A) -> Result<Self, A::Error> {
        while let Some((key, inner)) = access.next_entry::<Spanned<Value>, Self>()? {
            let step = Step::Key(key.value.as_str().unwrap_or_default().to_owned());
            self.0.push((step, key.referenced.line(), inner));
        }
        Ok(self)
    }
}
