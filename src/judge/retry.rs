//! When to try again. Each request has its own [`Retries`], and all share the server's [`Health`].

use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU64};
use std::time::{Duration, Instant, SystemTime};

use reqwest::header::HeaderMap;

use super::server::Setback;

const FIRST_PAUSE: Duration = Duration::from_millis(500);
const LONGEST_PAUSE: Duration = Duration::from_secs(30);
/// A request that is told to wait longer than this fails instead.
const LONGEST_RETRY_AFTER: Duration = Duration::from_mins(5);

#[derive(Default)]
pub(super) struct Health {
    answers: AtomicU64,
    /// Some request has used all its retries without connecting.
    found_unreachable: AtomicBool,
}

impl Health {
    pub(super) fn note_answer(&self) {
        self.answers.fetch_add(1, Relaxed);
    }
}

pub(super) struct Retries<'a> {
    health: &'a Health,
    left: u16,
    pause: Duration,
    stalled: bool,
    answers_seen: u64,
    began: Instant,
    patience: Duration,
}

impl<'a> Retries<'a> {
    /// `patience` bounds the time spent on retries that do not count towards `allowed`.
    pub(super) fn new(health: &'a Health, allowed: u16, patience: Duration) -> Self {
        let (answers_seen, began) = (health.answers.load(Relaxed), Instant::now());
        Self { health, left: allowed, pause: FIRST_PAUSE, stalled: false, answers_seen, began, patience }
    }

    /// How long to wait before the next attempt, if there is to be one.
    pub(super) fn pause_after(&mut self, setback: &Setback) -> Option<Duration> {
        let answers = self.health.answers.load(Relaxed);
        let others_got_through = std::mem::replace(&mut self.answers_seen, answers) != answers;
        let (mut counts, mut asked) = (true, Duration::ZERO);
        let may_pass = match setback {
            Setback::Unusable(_) => false,
            Setback::Dropped(_) => true,
            // Each stall costs a whole timeout.
            Setback::Stalled(_) => !std::mem::replace(&mut self.stalled, true),
            // A wrong address should cost one round of retries, and not one for every row.
            Setback::Unreachable(_) => answers > 0 || !self.health.found_unreachable.fetch_or(self.left == 0, Relaxed),
            Setback::Rejected(rejection) => {
                let status = rejection.status.as_u16();
                // Under a rate limit requests take turns, and losing a turn is no failure.
                counts = !(status == 429 && others_got_through && self.began.elapsed() < self.patience);
                asked = rejection.retry_after.unwrap_or_default();
                matches!(status, 408 | 429 | 500..) && !rejection.is_out_of_credit() && asked <= LONGEST_RETRY_AFTER
            }
        };
        if !may_pass || self.left == 0 {
            return None;
        }
        self.left -= u16::from(counts);
        // Jitter keeps requests that failed together from returning together.
        let pause = self.pause.mul_f64(1.0 - fastrand::f64() / 2.0);
        self.pause = LONGEST_PAUSE.min(self.pause * 2);
        Some(pause.max(asked))
    }
}

/// The wait that a reply asks for.
pub(super) fn asked_for(headers: &HeaderMap) -> Option<Duration> {
    let header = |name| headers.get(name)?.to_str().ok();
    let seconds = |name| Duration::try_from_secs_f64(header(name)?.parse().ok()?).ok();
    let until_date = || httpdate::parse_http_date(header("retry-after")?).ok()?.duration_since(SystemTime::now()).ok();
    seconds("retry-after-ms").map(|wait| wait / 1000).or_else(|| seconds("retry-after")).or_else(until_date)
}

#[cfg(test)]
mod tests {
    use super::super::server::Rejection;
    use super::*;

    fn rejected(status: u16, retry_after: Option<Duration>) -> Setback {
        let (status, (message, code, param)) = (status.try_into().unwrap(), Default::default());
        Setback::Rejected(Rejection { status, retry_after, message, code, param })
    }

    fn pauses(health: &Health, setback: &Setback) -> Vec<Duration> {
        let mut retries = Retries::new(health, 8, Duration::MAX);
        std::iter::from_fn(|| retries.pause_after(setback)).collect()
    }

    #[test]
    fn pauses_double_up_to_a_cap_and_honour_the_server() {
        let health = Health::default();
        let doubling = pauses(&health, &rejected(503, None));
        assert_eq!(doubling.len(), 8);
        for (pause, longest) in doubling.iter().zip([0.5, 1.0, 2.0, 4.0, 8.0, 16.0, 30.0, 30.0]) {
            assert!((longest / 2.0..=longest).contains(&pause.as_secs_f64()), "{doubling:?}");
        }
        let minute = Duration::from_mins(1);
        assert_eq!(pauses(&health, &rejected(429, Some(minute))), [minute; 8]);
        assert_eq!(pauses(&health, &rejected(429, Some(minute * 60))), []);
        assert_eq!(pauses(&health, &rejected(400, None)), []);
    }

    #[test]
    fn a_rate_limit_uses_no_retries_while_others_get_through() {
        let health = Health::default();
        let mut retries = Retries::new(&health, 1, Duration::MAX);
        let mut again = || retries.pause_after(&rejected(429, None)).is_some();
        for _ in 0..20 {
            health.note_answer();
            assert!(again());
        }
        assert_eq!([again(), again()], [true, false]);
    }

    #[test]
    fn a_server_that_never_answered_is_waited_for_once() {
        let (health, unreachable) = (Health::default(), Setback::Unreachable(String::new()));
        assert_eq!([(); 2].map(|()| pauses(&health, &unreachable).len()), [8, 0]);
        health.note_answer();
        assert_eq!(pauses(&health, &unreachable).len(), 8);
    }

    #[test]
    fn retry_after_is_seconds_milliseconds_or_a_date() {
        let asked = |name: &str, value: &str| {
            asked_for(&HeaderMap::from_iter([(name.parse().unwrap(), value.parse().unwrap())]))
        };
        assert_eq!(asked("retry-after", "2"), Some(Duration::from_secs(2)));
        assert_eq!(asked("retry-after-ms", "250"), Some(Duration::from_millis(250)));
        let in_an_hour = httpdate::fmt_http_date(SystemTime::now() + Duration::from_hours(1));
        assert!((3500..=3600).contains(&asked("retry-after", &in_an_hour).unwrap().as_secs()));
        assert_eq!(["-1", "nan", "soon"].map(|value| asked("retry-after", value)), [None; 3]);
    }
}
