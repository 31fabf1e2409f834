//! A call's own time: the CPU it used plus the sleep it asked for. Waiting for a core does not move it, so
//! limits, and the timeouts that guests set themselves, mean the same on a busy machine.

use std::task::Poll;
use std::time::{Duration, SystemTime};

use rustix::time::{ClockId, clock_gettime};

/// What the wall clock reads while it is stopped: the start of 2026.
pub(super) const STOPPED_DATE: Duration = Duration::from_hours(490_896);
/// Above any reading of a stopped clock, so that time never runs backwards from a snapshot.
const MONOTONIC_START: Duration = Duration::from_secs(1000);

pub(super) struct Clock {
    /// Since the Unix epoch.
    started: Duration,
    computed: Duration,
    slept: Duration,
    /// The thread's CPU time when the running turn began.
    turn: Option<Duration>,
    pub(super) deadline: Duration,
}

impl Clock {
    pub(super) fn new(deadline: Duration) -> Self {
        let started = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default();
        Self { started, computed: Duration::ZERO, slept: Duration::ZERO, turn: None, deadline }
    }

    pub(super) fn begin_turn(&mut self) {
        self.turn = Some(thread_cpu_time());
    }

    pub(super) fn end_turn(&mut self) {
        self.computed = self.computed();
        self.turn = None;
    }

    pub(super) fn add_computed(&mut self, time: Duration) {
        self.computed = self.computed.saturating_add(time);
    }

    pub(super) fn add_slept(&mut self, time: Duration) {
        self.slept = self.slept.saturating_add(time);
    }

    pub(super) fn computed(&self) -> Duration {
        self.computed + self.turn.map_or(Duration::ZERO, |began| thread_cpu_time().saturating_sub(began))
    }

    pub(super) fn elapsed(&self) -> Duration {
        self.computed().saturating_add(self.slept)
    }

    pub(super) fn monotonic(&self) -> Duration {
        MONOTONIC_START.saturating_add(self.elapsed())
    }

    pub(super) fn wall(&self) -> Duration {
        self.started.saturating_add(self.elapsed())
    }
}

/// Gives up on `work`, which may span many calls, at its first pause after `limit` of CPU time.
pub(crate) async fn within_cpu_time<T>(limit: Duration, work: impl Future<Output = T>) -> Option<T> {
    let (mut work, mut clock) = (std::pin::pin!(work), Clock::new(limit));
    std::future::poll_fn(|context| {
        clock.begin_turn();
        let polled = work.as_mut().poll(context);
        clock.end_turn();
        if polled.is_pending() && clock.elapsed() > limit { Poll::Ready(None) } else { polled.map(Some) }
    })
    .await
}

pub(crate) fn thread_cpu_time() -> Duration {
    Duration::try_from(clock_gettime(ClockId::ThreadCPUTime)).unwrap_or_default()
}

pub(super) fn nanoseconds(time: Duration) -> u64 {
    u64::try_from(time.as_nanos()).unwrap_or(u64::MAX)
}
