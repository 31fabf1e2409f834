//! A [`Tally`] adds up pairs of outcomes, and gives the [`Change`] from one run to the other: flips,
//! and a [`Shift`] with its confidence interval for each measure.

use distrs::StudentsT;
use serde::Serialize;

use crate::analysis::{Outcome, float};
use crate::graders::Status;

#[derive(Serialize)]
pub(crate) struct Change {
    #[serde(flatten)]
    pub flips: Flips,
    pub pass_rate: Shift,
    /// Over the rows that have a score in both runs.
    pub mean: Shift,
    /// Over all rows, with each error as 0.
    pub mean_with_errors: Shift,
}

#[derive(Clone, Copy, Default, Serialize)]
pub(crate) struct Flips {
    pub rows: usize,
    /// Passed before, and now fail or err.
    pub regressed: usize,
    /// Failed or erred before, and now pass.
    pub improved: usize,
    pub scored_lower: usize,
    pub scored_higher: usize,
    pub errored_before: usize,
    pub errored_after: usize,
    pub newly_errored: usize,
}

#[derive(Serialize)]
pub(crate) struct Shift {
    pub before: Option<f64>,
    pub after: Option<f64>,
    pub change: Option<f64>,
    /// Student's t interval for the mean of the paired differences. It needs two rows.
    pub interval: Option<[f64; 2]>,
}

#[derive(Default)]
pub(super) struct Tally {
    flips: Flips,
    passes: Differences,
    scores: Differences,
    scores_with_errors: Differences,
}

impl Tally {
    pub(super) fn add(&mut self, (before, after): (Outcome, Outcome)) {
        let (did_pass, passes) = (before.status == Status::Pass, after.status == Status::Pass);
        let flips = &mut self.flips;
        flips.rows += 1;
        flips.regressed += usize::from(did_pass && !passes);
        flips.improved += usize::from(!did_pass && passes);
        flips.errored_before += usize::from(before.score.is_none());
        flips.errored_after += usize::from(after.score.is_none());
        flips.newly_errored += usize::from(before.score.is_some() && after.score.is_none());
        if let (Some(before), Some(after)) = (before.score, after.score) {
            flips.scored_lower += usize::from(after < before);
            flips.scored_higher += usize::from(after > before);
            self.scores.add(before, after);
        }
        self.passes.add(did_pass.into(), passes.into());
        self.scores_with_errors.add(before.score.unwrap_or(0.0), after.score.unwrap_or(0.0));
    }

    pub(super) fn change(&self, confidence: f64) -> Change {
        Change {
            flips: self.flips,
            pass_rate: self.passes.shift(confidence),
            mean: self.scores.shift(confidence),
            mean_with_errors: self.scores_with_errors.shift(confidence),
        }
    }
}

#[derive(Default)]
struct Differences {
    count: usize,
    before: f64,
    after: f64,
    /// Summed as they are, so that flips which cancel give exactly 0.
    sum: f64,
    /// Welford's sum of squares about the mean.
    squares: f64,
}

impl Differences {
    fn add(&mut self, before: f64, after: f64) {
        let difference = after - before;
        let old_mean = self.sum / float(self.count.max(1));
        self.count += 1;
        self.before += before;
        self.after += after;
        self.sum += difference;
        self.squares += (difference - old_mean) * (difference - self.sum / float(self.count));
    }

    fn shift(&self, confidence: f64) -> Shift {
        let count = float(self.count);
        let [before, after, change] = [self.before, self.after, self.sum].map(|sum| (count > 0.0).then(|| sum / count));
        let interval = change.filter(|_| count > 1.0).map(|change| {
            let standard_error = (self.squares.max(0.0) / (count - 1.0) / count).sqrt();
            let margin = StudentsT::ppf(confidence.midpoint(1.0), count - 1.0) * standard_error;
            [change - margin, change + margin]
        });
        Shift { before, after, change, interval }
    }
}
