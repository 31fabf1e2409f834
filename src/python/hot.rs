//! The second snapshot layer: a grader after its imports and module body. It is only a shortcut, so it is
//! taken once it would have paid for itself, and the oldest are dropped when there are too many.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex, Weak};
use std::time::Duration;

use super::layer::Layer;
use crate::sandbox::lock;

const MOST_BYTES: usize = 2 << 30;
/// Taking a snapshot briefly needs four times its size.
const LARGEST: usize = 512 << 20;
/// Each holds a file descriptor.
const MOST_SNAPSHOTS: usize = 48;
/// Roughly what a snapshot costs to take.
const COST_PER_MIB: Duration = Duration::from_micros(500);

/// One grader's snapshot, or what going without one has cost so far.
#[derive(Default)]
pub(super) struct Slot(Mutex<Heat>);

enum Heat {
    Cold(Duration),
    Taking,
    Hot(Arc<Layer>),
}

impl Default for Heat {
    fn default() -> Self {
        Self::Cold(Duration::ZERO)
    }
}

impl Slot {
    pub(super) fn layer(&self) -> Option<Arc<Layer>> {
        match &*lock(&self.0) {
            Heat::Hot(layer) => Some(layer.clone()),
            _ => None,
        }
    }

    /// Counts work that a snapshot of `bytes` would have saved. Says, to one caller, that it is time for one.
    pub(super) fn is_due(&self, wasted: Duration, bytes: usize) -> bool {
        let mut heat = lock(&self.0);
        let Heat::Cold(total) = &mut *heat else { return false };
        *total += wasted;
        let due = bytes <= LARGEST && *total >= COST_PER_MIB * u32::try_from(bytes >> 20).unwrap_or(u32::MAX);
        if due {
            *heat = Heat::Taking;
        }
        due
    }
}

/// The slots that hold a snapshot, oldest first, with its size.
#[derive(Default)]
pub(super) struct Shelf(Mutex<VecDeque<(Weak<Slot>, usize)>>);

impl Shelf {
    /// Fills a slot that was due. Without a layer it starts counting again.
    pub(super) fn put(&self, slot: &Arc<Slot>, take: impl FnOnce() -> Option<Layer>) {
        // Locked first, so that snapshots are taken one at a time.
        let mut slots = lock(&self.0);
        let layer = take();
        let bytes = layer.as_ref().map(|layer| layer.snapshot.len());
        *lock(&slot.0) = layer.map_or_else(Heat::default, |layer| Heat::Hot(Arc::new(layer)));
        slots.retain(|(slot, _)| slot.strong_count() > 0);
        slots.extend(bytes.map(|bytes| (Arc::downgrade(slot), bytes)));
        while slots.len() > MOST_SNAPSHOTS || slots.iter().map(|(_, bytes)| bytes).sum::<usize>() > MOST_BYTES {
            if let Some(oldest) = slots.pop_front().and_then(|(slot, _)| slot.upgrade()) {
                *lock(&oldest.0) = Heat::default();
            }
        }
    }
}
