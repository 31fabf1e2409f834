//! A [`Stop`] is why a grader gave no score of its own. Of several, the gravest counts.

use super::{Cause, Fatal};
use crate::outcome::{ErrorKind, GradeError};

#[derive(Debug)]
pub(super) enum Stop {
    /// The model's output lacks what was asked for: a fail with 0 and this reason, whatever the threshold.
    Miss(String, Option<Cause>),
    /// This row cannot be graded.
    Error(GradeError),
    /// No row can be graded.
    Fatal(Fatal),
}

impl Stop {
    pub(super) fn miss(reason: impl Into<String>) -> Self {
        Self::Miss(reason.into(), None)
    }

    /// The row lacks something that the config names.
    pub(super) fn template(message: impl Into<String>) -> Self {
        GradeError::new(ErrorKind::Template, message).into()
    }
}

impl From<GradeError> for Stop {
    fn from(error: GradeError) -> Self {
        Self::Error(error)
    }
}

impl From<Fatal> for Stop {
    fn from(fatal: Fatal) -> Self {
        Self::Fatal(fatal)
    }
}

/// Both values, or the graver stop: a fault in the data must not hide behind a poor answer.
pub(super) fn both<A, B>(first: Result<A, Stop>, second: Result<B, Stop>) -> Result<(A, B), Stop> {
    match (first, second) {
        (Ok(first), Ok(second)) => Ok((first, second)),
        (Err(Stop::Miss(..)), Err(stop @ Stop::Error(_))) | (Err(stop), _) | (_, Err(stop)) => Err(stop),
    }
}

/// Every value, or the gravest stop.
pub(super) fn all<T>(results: impl Iterator<Item = Result<T, Stop>>) -> Result<Vec<T>, Stop> {
    let (mut values, mut miss) = (Vec::new(), None);
    for result in results {
        match result {
            Ok(value) => values.push(value),
            Err(stop @ Stop::Miss(..)) => miss = miss.or(Some(stop)),
            Err(stop) => return Err(stop),
        }
    }
    miss.map_or(Ok(values), Err)
}
