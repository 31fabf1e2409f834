//! `code_exec`: runs the model's output against the tests that a [`Layout`] finds in the row.
//!
//! An [`Exam`] runs each test in fresh sandboxes. What a program printed or a function returned is compared
//! here, on the host. A [`Report`] gathers the verdicts.

mod compare;
mod extract;
mod layout;
mod report;

use std::time::Duration;

use futures_util::future::BoxFuture;

use self::layout::{Cases, Layout};
use self::report::Report;
use super::setup::{ConfigError, Fields, Place};
use super::template::Template;
use super::{Call, Fatal, Kind, Stop, both};
use crate::json::Value;
use crate::limits::Limits;
use crate::outcome::{ErrorKind, GradeError, Scored};
use crate::python::{Context, Exam, Runtime, SetupError};
use crate::sandbox::Lane;

/// In native seconds.
const DEFAULT_TIMEOUT: f64 = 5.0;

struct CodeExec {
    runtime: Runtime,
    limits: Limits,
    lane: Lane,
    place: Place,
    response: Template,
    layout: Layout,
    timeout: Duration,
    tolerance: Option<f64>,
    all_or_nothing: bool,
}

pub(super) fn read(fields: &mut Fields) -> Result<Box<dyn Kind>, ConfigError> {
    fields.optional_choice("runtime", &[("python", ()), ("python3", ())])?;
    let all_or_nothing = fields.optional_choice("scoring", &[("share", false), ("all", true)])?.unwrap_or(false);
    let (seconds, tolerance) = (fields.optional("timeout")?.unwrap_or(DEFAULT_TIMEOUT), fields.optional("tolerance")?);
    let (response, layout) = (Template::response(fields)?, Layout::read(fields)?);
    if seconds <= 0.0 {
        return Err(fields.error("timeout", "expected a number of seconds above 0"));
    }
    if tolerance.is_some_and(|tolerance| tolerance < 0.0) {
        return Err(fields.error("tolerance", "expected a number that is not negative"));
    }
    if tolerance.is_some() && layout.is_script() {
        return Err(fields.error("tolerance", "the tests in `tests_field` make their own comparisons"));
    }
    let (runtime, limits) = (fields.options().runtime.clone(), fields.limits().clone());
    let timeout = Duration::try_from_secs_f64(seconds * limits.native_slowdown).unwrap_or(Duration::MAX);
    let (place, lane) = (fields.place("type"), fields.options().lanes.lane());
    Ok(Box::new(CodeExec { runtime, limits, lane, place, response, layout, timeout, tolerance, all_or_nothing }))
}

impl Kind for CodeExec {
    fn grade<'a>(&'a self, call: &'a mut Call<'_>) -> BoxFuture<'a, Result<Scored, Stop>> {
        Box::pin(async move {
            let ((cases, context), output) = both(self.layout.of(call.row), self.response.render(call.row))?;
            let (source, seed) = (extract::candidate(&output), call.seed);
            let sit = || async {
                let mut exam = self.begin(&context, seed).await.map_err(|error| Fatal(error.to_string()))?;
                Ok::<_, Stop>((self.examine(&mut exam, &cases, &source).await?, exam.logs()))
            };
            let (report, logs) = self.lane.run(sit).await?;
            call.logs = logs;
            Ok(report.conclude(call, self.all_or_nothing))
        })
    }

    fn prepare<'a>(&'a mut self, _: &'a mut Vec<ConfigError>) -> BoxFuture<'a, Result<(), ConfigError>> {
        Box::pin(async {
            self.begin(&Context::default(), 0)
                .await
                .map(drop)
                .map_err(|error| self.place.error(error).of_kind(ErrorKind::Internal))
        })
    }

    fn default_threshold(&self) -> f64 {
        1.0
    }
}

impl CodeExec {
    async fn begin<'a>(&'a self, context: &'a Context, seed: u64) -> Result<Exam<'a>, SetupError> {
        Exam::begin(&self.runtime, &self.limits, context, self.timeout, seed).await
    }

    async fn examine(&self, exam: &mut Exam<'_>, cases: &Cases<'_>, source: &str) -> Result<Report, GradeError> {
        let mut report = Report::default();
        match cases {
            Cases::Script(sources) => {
                // Before the candidate, so that it has no say in whether the row is an error.
                let tests = exam.compile_tests(sources).await?;
                let candidate = match exam.compile(source, Some(&tests)).await? {
                    Ok(candidate) => candidate,
                    Err(failure) => return Ok(Report::failing(sources.len(), &failure)),
                };
                for index in 0..sources.len() {
                    report.add(exam.run_test(&candidate, &tests, index).await?, |_| Ok(()));
                }
            }
            Cases::Pairs { inputs, expected } => {
                let candidate = match exam.compile(source, None).await? {
                    Ok(candidate) => candidate,
                    Err(failure) => return Ok(Report::failing(inputs.len(), &failure)),
                };
                for (input, expected) in inputs.iter().zip(expected.iter()) {
                    if let (Value::String(input), Value::String(expected)) = (input, expected) {
                        let trial = exam.run_program(&candidate, input.wtf8()).await?;
                        report.add(trial, |printed| compare::output(printed, expected.wtf8(), self.tolerance));
                    } else {
                        let trial = exam.call(&candidate, input).await?;
                        report.add(trial, |returned| compare::value(returned, expected, self.tolerance));
                    }
                }
            }
        }
        Ok(report)
    }
}
