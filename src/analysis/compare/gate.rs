//! [`Gates`] decide whether a [`Comparison`] is a regression, overall or in any slice.

use super::{Change, Comparison};
use crate::wording::{rows, slice_name};

/// Sums of scores are inexact, and a drop of exactly the limit is allowed.
const ROUNDING: f64 = 1e-9;

pub(crate) struct Gates {
    pub significant: bool,
    pub max_regressions: Option<usize>,
    pub max_drop: Option<f64>,
    pub allow_missing: bool,
}

impl Gates {
    pub(crate) fn any(&self) -> bool {
        self.significant || self.max_regressions.is_some() || self.max_drop.is_some()
    }

    /// A sentence for each gate that was missed.
    pub(super) fn missed(&self, comparison: &Comparison) -> Vec<String> {
        let mut missed = self.missed_by(&comparison.overall);
        // Otherwise a run that died early would pass on the rows that it reached.
        if self.any() && !self.allow_missing && comparison.only_before > 0 {
            let (count, [before, after]) = (rows(comparison.only_before), &comparison.files);
            missed.push(format!("{after} lacks {count} of {before}; --allow-missing accepts that"));
        }
        for slice in &comparison.slices {
            let (field, value) = (&slice.field, slice_name(slice.value.as_deref()));
            missed.extend(self.missed_by(&slice.change).iter().map(|miss| format!("{field} = {value}: {miss}")));
        }
        missed
    }

    fn missed_by(&self, change: &Change) -> Vec<String> {
        let mut missed = Vec::new();
        if let Some(limit) = self.max_regressions.filter(|&limit| change.flips.regressed > limit) {
            missed.push(format!("{} regressed, and the limit is {limit}", rows(change.flips.regressed)));
        }
        let mut means = vec![("the mean score", &change.mean)];
        if change.flips.errored_before + change.flips.errored_after > 0 {
            means.push(("the mean score with errors as 0", &change.mean_with_errors));
        }
        for (name, shift) in &means {
            let drop = -shift.change.unwrap_or(0.0);
            if let Some(limit) = self.max_drop.filter(|limit| drop > limit + ROUNDING) {
                missed.push(format!("{name} fell by {drop:.4}, and the limit is {limit}"));
            }
        }
        for (name, shift) in [("the pass rate", &change.pass_rate)].iter().chain(&means) {
            if self.significant && shift.interval.is_some_and(|[_, high]| high < -ROUNDING) {
                missed.push(format!("{name} fell by more than chance explains"));
            }
        }
        missed
    }
}
