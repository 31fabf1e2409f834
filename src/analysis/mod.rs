//! Answers from results files, without grading anything again.
//!
//! A file is read into a [`Table`](table::Table) of compact columns. From one table come a
//! [`Calibration`](calibrate::Calibration) and a [`Report`](report::Report), and from two a
//! [`Comparison`](compare::Comparison). Each serialises as its command's `--json`.

pub(crate) mod calibrate;
pub(crate) mod compare;
mod field;
mod labels;
mod line;
pub(crate) mod report;
mod scale;
mod sidecar;
mod table;

pub(crate) use sidecar::Sidecar;
pub(crate) use table::{Case, Outcome};

/// Why there is no answer, worded for the user.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub(crate) struct Refusal(String);

macro_rules! refusal {
    ($($message:tt)*) => { $crate::analysis::Refusal(format!($($message)*)) };
}
use refusal;

#[expect(clippy::cast_precision_loss, reason = "counts stay far below 2^53")]
fn float(count: usize) -> f64 {
    count as f64
}

fn share(part: usize, whole: usize) -> Option<f64> {
    (whole > 0).then(|| float(part) / float(whole))
}
