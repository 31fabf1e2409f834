//! Bounds on work that runs on the host, where neither epochs nor the memory limiter reach.
//!
//! A kernel reports its steps to a [`Budget`], and stops with a [`Refusal`] once that is spent.

use std::cell::Cell;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Weak};
use std::time::Duration;

use crate::sandbox::thread_cpu_time;

/// A step takes about a nanosecond, and reading a thread's clock is a system call.
const STEPS_BETWEEN_CHECKS: usize = 200_000;

/// Why a computation gave no result.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub(crate) enum Refusal {
    /// The time was spent, or the work was cancelled.
    #[error("comparing the texts passed the time limit")]
    OutOfTime,
    /// The work needs more memory than is allowed.
    #[error("comparing the texts needs more than the memory limit")]
    OutOfMemory,
    /// The request does not follow the protocol.
    #[error("the request is malformed")]
    Malformed,
}

/// The CPU time and memory that one computation may use.
///
/// The clock starts at the first check. So short work never reads it, and a budget may be made on
/// one thread and then spent on another.
#[derive(Debug)]
pub(crate) struct Budget {
    time: Duration,
    memory: Cell<usize>,
    steps: Cell<usize>,
    started: Cell<Option<Duration>>,
    interest: Option<Weak<AtomicU64>>,
}

/// Cancels the work of a [`Budget`] when dropped.
#[derive(Debug)]
pub(crate) struct Interest(Arc<AtomicU64>);

impl Interest {
    /// The CPU time that the work had used at its last check.
    pub(crate) fn spent(&self) -> Duration {
        Duration::from_nanos(self.0.load(Relaxed))
    }
}

/// Memory taken from a [`Budget`], and given back when this is dropped.
#[must_use]
pub(crate) struct Held<'a> {
    budget: &'a Budget,
    bytes: usize,
}

impl Budget {
    /// Allows `time` on the spending thread's CPU clock, and `memory` bytes at once.
    pub(crate) fn new(time: Duration, memory: usize) -> Self {
        Self { time, memory: Cell::new(memory), steps: Cell::new(0), started: Cell::new(None), interest: None }
    }

    /// Makes the work stop soon after the result is dropped, as a cancelled future drops it.
    pub(crate) fn while_wanted(&mut self) -> Interest {
        let token = Arc::default();
        self.interest = Some(Arc::downgrade(&token));
        Interest(token)
    }

    /// Counts `steps` of work, each about a nanosecond.
    #[inline]
    pub(crate) fn spend(&self, steps: usize) -> Result<(), Refusal> {
        self.steps.set(self.steps.get().saturating_add(steps));
        if self.steps.get() < STEPS_BETWEEN_CHECKS {
            return Ok(());
        }
        self.check()
    }

    #[cold]
    fn check(&self) -> Result<(), Refusal> {
        self.steps.set(0);
        let now = thread_cpu_time();
        let started = self.started.get().unwrap_or(now);
        self.started.set(Some(started));
        let spent = now.saturating_sub(started);
        if let Some(interest) = &self.interest {
            let shown = interest.upgrade().ok_or(Refusal::OutOfTime)?;
            shown.store(u64::try_from(spent.as_nanos()).unwrap_or(u64::MAX), Relaxed);
        }
        if spent >= self.time {
            return Err(Refusal::OutOfTime);
        }
        Ok(())
    }

    /// Takes the memory for `count` things of `size` bytes, before they are allocated.
    pub(crate) fn hold(&self, count: usize, size: usize) -> Result<Held<'_>, Refusal> {
        let bytes = count.saturating_mul(size);
        let left = self.memory.get().checked_sub(bytes).ok_or(Refusal::OutOfMemory)?;
        self.memory.set(left);
        Ok(Held { budget: self, bytes })
    }

    /// Sorts in pieces, since one sort of millions of items could outlast the time limit.
    pub(crate) fn sort<T: Ord>(&self, items: &mut [T]) -> Result<(), Refusal> {
        self.spend(items.len() * 32)?;
        if items.len() <= 1 << 14 {
            items.sort_unstable();
            return Ok(());
        }
        let (low, _, high) = items.select_nth_unstable(items.len() / 2);
        self.sort(low)?;
        self.sort(high)
    }
}

impl Drop for Held<'_> {
    fn drop(&mut self) {
        self.budget.memory.set(self.budget.memory.get() + self.bytes);
    }
}

#[cfg(test)]
impl Budget {
    pub(crate) fn unlimited() -> Self {
        Self::new(Duration::MAX, usize::MAX)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn endless_work_runs_out_of_time() {
        let budget = Budget::new(Duration::from_millis(2), 0);
        let refusal = std::iter::repeat_with(|| budget.spend(1000)).find_map(Result::err);
        assert_eq!(refusal, Some(Refusal::OutOfTime));
    }

    #[test]
    fn unwanted_work_stops() {
        let mut budget = Budget::unlimited();
        let interest = budget.while_wanted();
        assert_eq!(budget.spend(STEPS_BETWEEN_CHECKS), Ok(()));
        drop(interest);
        assert_eq!(budget.spend(STEPS_BETWEEN_CHECKS), Err(Refusal::OutOfTime));
    }

    #[test]
    fn held_memory_counts_until_dropped() {
        let budget = Budget::new(Duration::MAX, 100);
        let held = budget.hold(10, 6).unwrap();
        assert_eq!(budget.hold(10, 6).err(), Some(Refusal::OutOfMemory));
        drop(held);
        assert!(budget.hold(10, 10).is_ok());
    }

    #[test]
    fn sorting_in_pieces_sorts() {
        let mut random = fastrand::Rng::with_seed(1);
        let mut items: Vec<u16> = (0..40_000).map(|_| random.u16(..)).collect();
        Budget::unlimited().sort(&mut items).unwrap();
        assert!(items.is_sorted());
    }
}
