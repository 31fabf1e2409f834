//! Keeps one greedy row from slowing all that follow it.
//!
//! When an instance is dropped, the pool restores every page that was ever written in its memory slot, and
//! keeps those pages for the next. So their number only grows. Once a thread has spent a while restoring, the
//! next memory that it drops is given back to the kernel instead. So is any that grew large, or in time
//! every slot would hold the pages of some greedy row.

use std::cell::Cell;
use std::time::{Duration, Instant};

/// Faulting an ordinary row's pages in again takes about a hundredth of this.
const BETWEEN_RELEASES: Duration = Duration::from_millis(40);
/// For rows that all use many pages, faulting them in costs as much as several restores.
const FEWEST_BETWEEN_RELEASES: u32 = 128;
/// Restoring in place would save little of the time that it took to grow by this much.
const LARGE_GROWTH: usize = 48 << 20;

thread_local! {
    static RESTORING: Cell<Duration> = const { Cell::new(Duration::ZERO) };
    static RESTORED: Cell<u32> = const { Cell::new(0) };
}

/// Counts the time from [`begin`](Self::begin) until it is dropped.
pub(super) struct Reset {
    first_len: usize,
    pub(super) discard: bool,
    began: Option<Instant>,
}

impl Reset {
    pub(super) fn new(first_len: usize) -> Self {
        Self { first_len, discard: false, began: None }
    }

    /// `memory` is a whole guest memory, which is about to be dropped.
    pub(super) fn begin(&mut self, memory: &mut [u8]) {
        RESTORED.set(RESTORED.get().saturating_add(1));
        let due = RESTORING.get() > BETWEEN_RELEASES && RESTORED.get() > FEWEST_BETWEEN_RELEASES;
        if due || self.discard || memory.len() > self.first_len + LARGE_GROWTH {
            RESTORING.set(Duration::ZERO);
            RESTORED.set(0);
            release(memory);
        }
        self.began = Some(Instant::now());
    }
}

impl Drop for Reset {
    fn drop(&mut self) {
        RESTORING.set(RESTORING.get() + self.began.map_or(Duration::ZERO, |began| began.elapsed()));
    }
}

/// Elsewhere the pool keeps no pages.
#[cfg(not(target_os = "linux"))]
pub(super) fn release(_: &mut [u8]) {}

/// `memory` is a whole guest memory, which is about to be dropped.
#[cfg(target_os = "linux")]
#[expect(unsafe_code)]
pub(super) fn release(memory: &mut [u8]) {
    // SAFETY: a guest memory is whole pages of a private mapping, borrowed here exclusively. Discarding them
    // only changes their bytes, back to the snapshot's. If it fails, the pool restores them as usual.
    let _ = unsafe { rustix::mm::madvise(memory.as_mut_ptr().cast(), memory.len(), rustix::mm::Advice::LinuxDontNeed) };
}
