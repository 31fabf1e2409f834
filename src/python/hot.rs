//! The second snapshot layer: a grader after its imports and module body. It is only a shortcut, so it is
//! taken once it would have paid for itself, and the oldest are dropped when there are too many.
//!
//! It begins as a patch on the first layer, which is quick to take but must be copied into every row, and
//! later becomes a whole snapshot.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex, Weak};
use std::time::Duration;

use super::layer::Layer;
use crate::sandbox::{Patch, lock};

const MOST_BYTES: usize = 2 << 30;
/// Taking a snapshot briefly needs four times its size.
const LARGEST: usize = 512 << 20;
/// Each holds a file descriptor.
const MOST_SNAPSHOTS: usize = 48;
/// For each MiB of memory, the work that must be wasted before a patch is taken, and then before a snapshot.
const PATCH_AFTER: Duration = Duration::from_micros(100);
const SNAPSHOT_AFTER: Duration = Duration::from_millis(1);

/// Roughly what it takes to copy `patch` into a row and undo that again.
pub(super) fn cost_of(patch: &Patch) -> Duration {
    Duration::from_nanos(patch.len() as u64 / 8)
}

/// One grader's second layer, and what going without a better one has cost so far.
#[derive(Default)]
pub(super) struct Slot(Mutex<Heat>);

#[derive(Default)]
struct Heat {
    layer: Option<Arc<Layer>>,
    wasted: Duration,
    taking: bool,
}

impl Slot {
    pub(super) fn layer(&self) -> Option<Arc<Layer>> {
        lock(&self.0).layer.clone()
    }

    /// Counts work that a snapshot of `bytes` would have saved. Says, to one caller, that it is time for the
    /// next form.
    pub(super) fn is_due(&self, wasted: Duration, bytes: usize) -> bool {
        let mut heat = lock(&self.0);
        let per_mib = match &heat.layer {
            _ if heat.taking || bytes > LARGEST => return false,
            None => PATCH_AFTER,
            Some(layer) if layer.patch.is_some() => SNAPSHOT_AFTER,
            Some(_) => return false,
        };
        heat.wasted += wasted;
        heat.taking = heat.wasted >= per_mib * u32::try_from(bytes >> 20).unwrap_or(u32::MAX);
        heat.taking
    }
}

/// The slots that hold a layer, oldest first, with its size.
#[derive(Default)]
pub(super) struct Shelf(Mutex<VecDeque<(Weak<Slot>, usize)>>);

impl Shelf {
    /// Fills a slot that was due. Without a layer it starts counting again.
    pub(super) fn put(&self, slot: &Arc<Slot>, take: impl FnOnce() -> Option<Layer>) {
        // Locked first, so that snapshots are taken one at a time.
        let mut slots = lock(&self.0);
        let layer = take();
        let bytes = layer.as_ref().map(|layer| layer.patch.as_ref().map_or(layer.snapshot.len(), Patch::len));
        *lock(&slot.0) = Heat { layer: layer.map(Arc::new), ..Heat::default() };
        slots.retain(|(other, _)| other.strong_count() > 0 && other.as_ptr() != Arc::as_ptr(slot));
        slots.extend(bytes.map(|bytes| (Arc::downgrade(slot), bytes)));
        while slots.len() > MOST_SNAPSHOTS || slots.iter().map(|(_, bytes)| bytes).sum::<usize>() > MOST_BYTES {
            if let Some(oldest) = slots.pop_front().and_then(|(slot, _)| slot.upgrade()) {
                *lock(&oldest.0) = Heat::default();
            }
        }
    }
}
