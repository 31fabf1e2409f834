//! [`Metrics`] counts what the server does, for Prometheus. No label holds a client's text, so the series are few.

use std::collections::BTreeMap;
use std::fmt::{self, Display, Write};
use std::sync::{Arc, Mutex};

use axum::extract::State;
use axum::http::header;
use axum::response::IntoResponse;

use super::{Answer, ApiError, App};
use crate::outcome::ErrorKind;
use crate::sandbox::lock;
use crate::{RowResult, Status};

/// In seconds.
const BUCKETS: [f64; 13] = [0.000_25, 0.001, 0.002_5, 0.01, 0.025, 0.1, 0.25, 1.0, 2.5, 10.0, 30.0, 120.0, 600.0];

#[derive(Default)]
pub(super) struct Metrics(Mutex<Counts>);

#[derive(Clone, Default)]
struct Counts {
    routes: BTreeMap<String, Route>,
    rows: BTreeMap<(Status, Option<ErrorKind>), u64>,
    programs: BTreeMap<&'static str, u64>,
    loads: u64,
}

#[derive(Clone, Default)]
struct Route {
    statuses: BTreeMap<u16, u64>,
    within: [u64; BUCKETS.len()],
    seconds: f64,
}

impl Metrics {
    pub(super) fn count_request(&self, route: &str, status: u16, seconds: f64) {
        let mut counts = lock(&self.0);
        let route = counts.routes.entry(route.to_owned()).or_default();
        *route.statuses.entry(status).or_default() += 1;
        route.seconds += seconds;
        route.within.iter_mut().zip(BUCKETS).for_each(|(count, bound)| *count += u64::from(seconds <= bound));
    }

    pub(super) fn count_row(&self, result: &RowResult) {
        *lock(&self.0).rows.entry((result.status, result.error.as_ref().map(|error| error.kind))).or_default() += 1;
    }

    pub(super) fn count_program(&self, ending: &'static str) {
        *lock(&self.0).programs.entry(ending).or_default() += 1;
    }

    pub(super) fn count_load(&self) {
        lock(&self.0).loads += 1;
    }
}

pub(super) async fn show(State(app): State<Arc<App>>) -> Answer {
    let mut page = Page::default();
    page.fill(&app).map_err(ApiError::internal)?;
    Ok(([(header::CONTENT_TYPE, "text/plain; version=0.0.4")], page.text).into_response())
}

#[derive(Default)]
struct Page {
    text: String,
    family: &'static str,
}

impl Page {
    fn fill(&mut self, app: &App) -> fmt::Result {
        let counts = lock(&app.metrics.0).clone();
        self.begin("requests_total", "counter", "Requests that are over. Status 499 is a client that hung up.")?;
        for (name, route) in &counts.routes {
            for (status, count) in &route.statuses {
                self.add(format_args!(r#"{{route="{name}",status="{status}"}}"#), count)?;
            }
        }
        self.begin("request_seconds", "histogram", "The time from a request's head to the end of its answer.")?;
        for (name, route) in &counts.routes {
            let total: u64 = route.statuses.values().sum();
            for (bound, count) in BUCKETS.iter().zip(route.within) {
                self.add(format_args!(r#"_bucket{{route="{name}",le="{bound}"}}"#), count)?;
            }
            self.add(format_args!(r#"_bucket{{route="{name}",le="+Inf"}}"#), total)?;
            self.add(format_args!(r#"_sum{{route="{name}"}}"#), route.seconds)?;
            self.add(format_args!(r#"_count{{route="{name}"}}"#), total)?;
        }
        self.begin("rows_total", "counter", "Rows graded, by outcome: pass, fail or the kind of error.")?;
        for ((status, kind), count) in &counts.rows {
            let scored = if *status == Status::Pass { "pass" } else { "fail" };
            let outcome = kind.map_or_else(|| scored.to_owned(), |kind| kind.to_string());
            self.add(format_args!(r#"{{outcome="{outcome}"}}"#), count)?;
        }
        self.begin("programs_total", "counter", "Programs run through /run_code, by how they ended.")?;
        for (ending, count) in &counts.programs {
            self.add(format_args!(r#"{{ending="{ending}"}}"#), count)?;
        }
        for (family, kind, help, value) in [
            ("queue_length", "gauge", "Requests that are waiting or running.", app.queue.len() as u64),
            ("graders_cached", "gauge", "Graders in the cache.", app.cache.len() as u64),
            ("grader_loads_total", "counter", "Graders that were not in the cache.", counts.loads),
            ("log_lines_dropped_total", "counter", "Lines lost to a slow reader of the log.", app.log.dropped()),
        ] {
            self.begin(family, kind, help)?;
            self.add("", value)?;
        }
        Ok(())
    }

    fn begin(&mut self, family: &'static str, kind: &str, help: &str) -> fmt::Result {
        self.family = family;
        writeln!(self.text, "# HELP gradebox_{family} {help}\n# TYPE gradebox_{family} {kind}")
    }

    fn add(&mut self, series: impl Display, value: impl Display) -> fmt::Result {
        writeln!(self.text, "gradebox_{}{series} {value}", self.family)
    }
}
