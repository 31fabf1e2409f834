//! What a grader may return: any [`Outcome`], which comes to a [`Score`] or to an error's message.

use std::fmt::Display;

/// A score, and the grader's word on it.
#[derive(Clone, Debug, PartialEq)]
pub struct Score {
    /// A finite number, on the grader's own scale.
    pub score: f64,
    /// Shown beside the score in results.
    pub reason: Option<String>,
}

impl Score {
    /// A score with no reason. `true` is 1 and `false` is 0.
    pub fn new(score: impl Into<f64>) -> Self {
        Self { score: score.into(), reason: None }
    }

    /// This score, with a reason.
    #[must_use]
    pub fn because(self, reason: impl Into<String>) -> Self {
        Self { reason: Some(reason.into()), ..self }
    }
}

/// A number, a `bool`, a [`Score`], or a `Result` of one of them.
///
/// An `Err` makes the row an error, so keep it for rows that cannot be graded. A bad answer is a low score.
pub trait Outcome {
    /// The score, or the message of the error.
    fn into_score(self) -> Result<Score, String>;
}

impl Outcome for Score {
    fn into_score(self) -> Result<Score, String> {
        Ok(self)
    }
}

impl<T: Outcome, E: Display> Outcome for Result<T, E> {
    fn into_score(self) -> Result<Score, String> {
        // The alternate form adds an error's causes, where it has them.
        self.map_err(|error| format!("{error:#}"))?.into_score()
    }
}

macro_rules! plain {
    ($($number:ty),*) => {$(
        impl Outcome for $number {
            fn into_score(self) -> Result<Score, String> {
                Ok(Score::new(self))
            }
        }
    )*};
}

plain!(bool, f32, f64, i32, u32);
