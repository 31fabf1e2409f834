//! What one store draws from its call: memories and tables through a [`Limiter`], and its native [`Stack`].

use std::ops::Range;
use std::sync::Arc;

use wasmtime::ResourceLimiterAsync;

use super::call::{Claim, Resource};
use super::engine::TABLE_ELEMENTS;
use super::{Call, Process};

/// The native stack that a guest has touched, which stays resident until it ends. Touching much of it takes
/// longer than a slice, so looking once in each is close enough.
pub(super) struct Stack {
    seen: Option<Range<usize>>,
    held: Claim,
}

impl Stack {
    pub(super) fn new(call: &Arc<Call>) -> Self {
        Self { seen: None, held: call.claim(Resource::Stack) }
    }

    /// Says whether the call can afford the stack as deep as it is here.
    pub(super) fn measure(&mut self) -> bool {
        let marker = 0u8;
        let here = (&raw const marker).addr();
        let seen = self.seen.get_or_insert(here..here);
        let wider = seen.start.min(here)..seen.end.max(here);
        let affordable = self.held.grow_now(wider.len() - seen.len());
        if affordable {
            *seen = wider;
        }
        affordable
    }
}

/// Sums a store's memories and tables into the call's memory.
pub(super) struct Limiter {
    memory: Claim,
    pub(super) refused: bool,
    cap: Option<usize>,
    /// The most that may be added, for a process that must leave headroom.
    room: Option<usize>,
}

impl Limiter {
    pub(super) fn new(call: &Arc<Call>) -> Self {
        Self { memory: call.claim(Resource::Memory), refused: false, cap: None, room: None }
    }

    /// Takes up the bounds that `process` has at this moment.
    pub(super) fn following(&mut self, process: &Process) -> &mut Self {
        self.cap = process.memory_cap;
        self.room = (process.headroom > 0).then(|| process.call.memory_left().saturating_sub(process.headroom));
        self
    }

    async fn grow(&mut self, bytes: usize) -> bool {
        let allowed = self.room.is_none_or(|room| bytes <= room) && self.memory.grow(bytes).await;
        self.refused |= !allowed;
        allowed
    }
}

#[wasmtime_wasi::async_trait]
impl ResourceLimiterAsync for Limiter {
    async fn memory_growing(
        &mut self,
        current: usize,
        desired: usize,
        maximum: Option<usize>,
    ) -> wasmtime::Result<bool> {
        if self.cap.is_some_and(|cap| desired > cap) {
            return Ok(false);
        }
        let possible = maximum.is_none_or(|maximum| desired <= maximum);
        Ok(self.grow(if possible { desired.saturating_sub(current) } else { usize::MAX }).await)
    }

    async fn table_growing(
        &mut self,
        current: usize,
        desired: usize,
        maximum: Option<usize>,
    ) -> wasmtime::Result<bool> {
        let possible = desired <= maximum.unwrap_or(usize::MAX).min(TABLE_ELEMENTS);
        Ok(self.grow(if possible { desired.saturating_sub(current) * size_of::<usize>() } else { usize::MAX }).await)
    }
}
