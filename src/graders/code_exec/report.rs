//! A [`Report`] holds each test's verdict, and turns them into a score, a reason, details and tallies.

use std::collections::BTreeMap;
use std::fmt::Write;
use std::time::Duration;

use crate::graders::Call;
use crate::json::{Object, Value};
use crate::outcome::Scored;
use crate::python::{Failure, Trial};

#[derive(Default)]
pub(super) struct Report(Vec<(Option<Failure>, Duration)>);

impl Report {
    /// For a candidate that no test could run.
    pub(super) fn failing(tests: usize, failure: &Failure) -> Self {
        Self(vec![(Some(failure.clone()), Duration::ZERO); tests])
    }

    /// `check` judges the answer, if the trial gave one.
    pub(super) fn add(&mut self, trial: Trial, check: impl FnOnce(&[u8]) -> Result<(), Failure>) {
        self.0.push((trial.result.and_then(|answer| check(&answer)).err(), trial.time));
    }

    pub(super) fn conclude(self, call: &mut Call, all_or_nothing: bool) -> Scored {
        let total = self.0.len();
        let passed = self.0.iter().filter(|(failure, _)| failure.is_none()).count();
        let mut failures = (1..).zip(&self.0).filter_map(|(number, (failure, _))| Some((number, failure.as_ref()?)));
        let reason = failures.next().map(|(number, Failure { message, expected, actual, .. })| {
            let mut reason = format!("passed {passed} of {total}; test {number}: {message}");
            for (label, text) in [("expected", expected), ("got", actual)].iter().filter(|(_, text)| !text.is_empty()) {
                let _ = write!(reason, "; {label} `{text}`");
            }
            reason
        });

        let mut counts = BTreeMap::new();
        let tests = self.0.into_iter().map(|(failure, time)| {
            let verdict = failure.as_ref().map_or("passed", |failure| failure.verdict.name());
            *counts.entry(verdict).or_default() += 1;
            let seconds = (time.as_secs_f64() * 1e6).round() / 1e6;
            let mut test = Object::from_iter([("verdict", verdict.into()), ("cpu_time", seconds.into())]);
            if let Some(Failure { message, expected, actual, .. }) = failure {
                for (key, text) in [("message", message), ("expected", expected), ("actual", actual)] {
                    if !text.is_empty() {
                        test.insert(key, text);
                    }
                }
            }
            Value::from(test)
        });
        call.details.insert("tests", tests.collect::<Vec<_>>());
        call.tallies.extend(counts.into_iter().map(|(verdict, count)| (verdict.into(), count)));

        #[expect(clippy::cast_precision_loss, reason = "a row has far fewer tests")]
        let share = passed as f64 / total as f64;
        Scored { score: if all_or_nothing { share.floor() } else { share }, reason }
    }
}
