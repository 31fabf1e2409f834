//! [`Gates`] are bounds that a run must keep to, as a whole and in each of its [`Slices`]. Holding
//! one bound against one set of rows gives a [`Check`].

use std::fmt;

use serde::Serialize;

use super::{Counts, Slices};
use crate::wording::slice_name;

/// Ten scores of 0.1 must meet a bound of 0.1, though their sum in floating point falls short of 1.
const ROUNDING: f64 = 1e-9;

#[derive(Clone, Copy)]
pub(crate) struct Gates {
    pub min_pass_rate: Option<f64>,
    pub min_score: Option<f64>,
    pub max_errors: Option<u64>,
}

#[derive(Serialize)]
pub(crate) struct Check<'a> {
    /// The name of its option.
    pub gate: &'static str,
    /// The slice's field, or `None` for the whole run.
    pub field: Option<&'a str>,
    pub value: Option<&'a str>,
    pub bound: f64,
    pub actual: f64,
    pub met: bool,
}

impl Gates {
    pub(crate) fn any(&self) -> bool {
        self.min_pass_rate.is_some() || self.min_score.is_some() || self.max_errors.is_some()
    }

    pub(crate) fn check<'a>(&self, all: &Counts, slices: &'a [Slices]) -> Vec<Check<'a>> {
        let mut checks = self.check_rows(all, None, None);
        for slices in slices {
            checks.extend(
                slices
                    .in_order()
                    .into_iter()
                    .flat_map(|(value, rows)| self.check_rows(rows, Some(&slices.field), value)),
            );
        }
        checks
    }

    #[expect(clippy::cast_precision_loss, reason = "counts stay far below 2^53")]
    fn check_rows<'a>(&self, rows: &Counts, field: Option<&'a str>, value: Option<&'a str>) -> Vec<Check<'a>> {
        let check = |gate, bound, actual, met| Check { gate, field, value, bound, actual, met };
        let (rate, errors) = (rows.pass_rate().unwrap_or(0.0), rows.errored);
        // Where scores are negative, counting an error as 0 would make it a way out.
        let score = [rows.mean(), rows.mean_with_errors()].into_iter().flatten().reduce(f64::min).unwrap_or(0.0);
        let reaches = |bound: f64| rows.mean().is_some() && score >= bound - bound.abs() * ROUNDING;
        let checks = [
            self.min_pass_rate.map(|bound| check("min-pass-rate", bound, rate, rate >= bound)),
            self.min_score.map(|bound| check("min-score", bound, score, reaches(bound))),
            self.max_errors.map(|bound| check("max-errors", bound as f64, errors as f64, errors <= bound)),
        ];
        checks.into_iter().flatten().collect()
    }
}

impl Check<'_> {
    /// The bound and its slice, which stay the same from run to run.
    pub(crate) fn name(&self) -> String {
        let slice = self.field.map(|field| format!(" for {field} = {:.80}", slice_name(self.value)));
        format!("--{} {}{}", self.gate, self.bound, slice.unwrap_or_default())
    }
}

impl fmt::Display for Check<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        // A near miss must not be rounded up to its bound.
        let rounded = (self.actual * 1e4).round() / 1e4;
        let shown = if (rounded - self.bound).abs() < 1e-4 && !self.met { self.actual } else { rounded };
        write!(f, "{} {}: got {shown}", if self.met { "met" } else { "missed" }, self.name())
    }
}
