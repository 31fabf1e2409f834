//! What one call of a grader comes to: a [`Scored`], or a [`GradeError`] of some [`ErrorKind`].

use std::fmt;

use serde::{Deserialize, Serialize};

/// A score, and the grader's own word on it.
#[derive(Clone, Debug, PartialEq)]
pub struct Scored {
    /// A finite number, on the grader's own scale.
    pub score: f64,
    /// Why, if the grader said.
    pub reason: Option<String>,
}

/// Why a row has no score. A bad answer is never an error: it is a low score.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, thiserror::Error)]
#[error("{kind}: {message}")]
pub struct GradeError {
    /// The class of cause, for programs.
    pub kind: ErrorKind,
    /// The cause, for people. It may hold text from the row or the grader.
    pub message: String,
}

impl GradeError {
    /// An error of `kind`.
    pub fn new(kind: ErrorKind, message: impl Into<String>) -> Self {
        Self { kind, message: message.into() }
    }

    /// The line of the message that names the cause, cut to fit a summary.
    pub fn headline(&self) -> String {
        let mut lines = self.message.lines().filter(|line| !line.trim().is_empty());
        let line = if self.message.starts_with("Traceback") { lines.next_back() } else { lines.next() };
        line.unwrap_or_default().chars().take(200).collect()
    }
}

/// The classes of [`GradeError`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ErrorKind {
    /// The grader raised, exited or trapped.
    Exception,
    /// The grader returned something that is not a score.
    InvalidResult,
    /// The call ran out of time.
    TimeLimit,
    /// The call failed after memory was refused.
    MemoryLimit,
    /// The call failed after scratch space or a descriptor was refused.
    DiskLimit,
    /// The grader used something that works on the hosted service and cannot work here.
    Unsupported,
    /// The row lacks something that the grader's config names.
    Template,
    /// A `multi`'s formula gave no finite number.
    Formula,
    /// A model call failed for good, or its reply was unusable.
    Judge,
    /// The data is not a row, is too large or deep, or breaks `item_schema`.
    BadRow,
    /// A fault in gradebox.
    Internal,
}

/// The name that results files use.
impl fmt::Display for ErrorKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

/// What one call of a grader's code gave.
#[derive(Clone, Debug)]
pub struct Graded {
    /// The score, or why there is none.
    pub result: Result<Scored, GradeError>,
    /// What it printed, up to the `logs` limit.
    pub logs: String,
}
