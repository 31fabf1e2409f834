//! A [`Ranking`] is labelled [`Example`]s in order of score, from which the [`Point`] for any
//! threshold can be read off.

use serde::Serialize;

use crate::analysis::scale::round_between;
use crate::analysis::{float, share};
use crate::graders::Status;

#[derive(Clone, Copy)]
pub(super) struct Example {
    /// NaN if the row erred.
    pub score: f64,
    pub index: u32,
    pub status: Status,
    pub label: bool,
}

impl Example {
    /// With no threshold, the verdict is the one that the run gave.
    pub(super) fn passes(self, threshold: Option<f64>) -> bool {
        threshold.map_or(self.status == Status::Pass, |threshold| self.score >= threshold)
    }
}

/// How a grader's verdicts at one threshold stand to the labels.
#[derive(Clone, Copy, Serialize)]
pub(crate) struct Point {
    pub threshold: Option<f64>,
    pub true_passes: usize,
    pub false_passes: usize,
    pub false_fails: usize,
    pub true_fails: usize,
    /// The share of rows labelled fail that pass.
    pub false_pass_rate: Option<f64>,
    /// The share of rows labelled pass that fail.
    pub false_fail_rate: Option<f64>,
    pub agreement: Option<f64>,
    /// The agreement when each row that erred counts as a disagreement.
    pub agreement_with_errors: Option<f64>,
    pub kappa: Option<f64>,
}

pub(super) struct Ranking {
    /// Only those that have a score.
    pub examples: Vec<Example>,
    pub errored: usize,
    /// How many of the first so many examples are labelled pass.
    passes_below: Vec<u32>,
}

impl Ranking {
    pub(super) fn new(mut examples: Vec<Example>) -> Self {
        let labelled = examples.len();
        examples.retain(|example| example.status != Status::Error);
        examples.sort_unstable_by(|a, b| a.score.total_cmp(&b.score).then(a.index.cmp(&b.index)));
        let running = examples.iter().scan(0, |passes, example| {
            *passes += u32::from(example.label);
            Some(*passes)
        });
        Self { errored: labelled - examples.len(), passes_below: [0].into_iter().chain(running).collect(), examples }
    }

    /// How many scored rows are labelled pass, and how many fail.
    pub(super) fn labels(&self) -> (usize, usize) {
        let passes = self.passes_below[self.examples.len()] as usize;
        (passes, self.examples.len() - passes)
    }

    /// How many examples score less than `threshold`.
    pub(super) fn below(&self, threshold: f64) -> usize {
        self.examples.partition_point(|example| example.score < threshold)
    }

    pub(super) fn at(&self, threshold: Option<f64>) -> Point {
        if let Some(threshold) = threshold {
            return self.cut(self.below(threshold), threshold);
        }
        let failed = |label| self.examples.iter().filter(|e| e.label == label && !e.passes(None)).count();
        self.point(None, failed(true), failed(false))
    }

    fn cut(&self, below: usize, threshold: f64) -> Point {
        let false_fails = self.passes_below[below] as usize;
        self.point(Some(threshold), false_fails, below - false_fails)
    }

    fn point(&self, threshold: Option<f64>, false_fails: usize, true_fails: usize) -> Point {
        let (passes, fails) = self.labels();
        let (true_passes, false_passes) = (passes - false_fails, fails - true_fails);
        let beyond_chance = float(true_passes * true_fails) - float(false_passes * false_fails);
        let room = (true_passes + false_passes) * fails + (false_fails + true_fails) * passes;
        Point {
            threshold,
            true_passes,
            false_passes,
            false_fails,
            true_fails,
            false_pass_rate: share(false_passes, fails),
            false_fail_rate: share(false_fails, passes),
            agreement: share(true_passes + true_fails, passes + fails),
            agreement_with_errors: share(true_passes + true_fails, passes + fails + self.errored),
            kappa: (room > 0).then(|| 2.0 * beyond_chance / float(room)),
        }
    }

    /// Where each run of equal scores starts and ends.
    pub(super) fn ties(&self) -> impl Iterator<Item = (usize, usize)> {
        self.examples.chunk_by(|a, b| a.score >= b.score).scan(0, |end, tied| {
            *end += tied.len();
            Some((*end - tied.len(), *end))
        })
    }

    /// The point of highest kappa, and the strictest among equals. If `preferred` gives the same
    /// verdicts, it is the threshold.
    pub(super) fn best(&self, max_false_pass_rate: f64, preferred: Option<f64>) -> Option<Point> {
        let (passes, fails) = self.labels();
        // Scores that differ only by rounding mean the same, so no threshold should part them.
        let is_gap = |&(start, _): &(usize, usize)| match self.examples[..=start] {
            [.., lower, upper] => upper.score - lower.score > upper.score.abs() * 1e-12,
            _ => true,
        };
        let cuts = self.ties().filter(is_gap).map(|(start, _)| (start, self.cut(start, 0.0)));
        let allowed = cuts.filter(|(_, point)| point.false_pass_rate <= Some(max_false_pass_rate));
        let kappas = allowed.filter_map(|(below, point)| Some((below, point.kappa?)));
        let (below, _) = kappas.max_by(|a, b| a.1.total_cmp(&b.1)).filter(|_| passes > 0 && fails > 0)?;
        let lowest_pass = self.examples[below].score;
        let between = below.checked_sub(1).map_or(lowest_pass, |i| round_between(self.examples[i].score, lowest_pass));
        Some(self.cut(below, preferred.filter(|&threshold| self.below(threshold) == below).unwrap_or(between)))
    }

    /// The chance that a row labelled pass outscores one labelled fail, with a tie as half.
    pub(super) fn auc(&self) -> Option<f64> {
        let twice_the_wins = self.ties().map(|(start, end)| {
            let (before, through) = (self.passes_below[start] as usize, self.passes_below[end] as usize);
            (through - before) * ((start - before) + (end - through))
        });
        let (passes, fails) = self.labels();
        share(twice_the_wins.sum(), 2 * passes * fails)
    }
}
