//! An [`Allowance`] is what one process may take of its call's limits. Most may take all that is left.

use std::sync::Arc;

use super::Call;
use super::admission::MOST_CHILDREN;
use super::call::{Claim, Resource};

#[derive(Clone, Copy)]
pub(super) struct Allowance<'a> {
    pub(super) call: &'a Arc<Call>,
    /// The memory to leave to other processes. Whoever must leave any also leaves a quarter of each other limit.
    pub(super) headroom: usize,
}

impl Allowance<'_> {
    /// Takes `amount` if the limit allows it, after waiting for the machine if need be.
    pub(super) async fn take(self, resource: Resource, amount: usize) -> Option<Claim> {
        let (mut claim, spared) = (self.call.claim(resource), self.spared(resource));
        if !claim.grow_now(amount.saturating_add(spared)) {
            return None;
        }
        claim.shrink(spared);
        self.call.cover().await;
        Some(claim)
    }

    fn spared(self, resource: Resource) -> usize {
        match resource {
            _ if self.headroom == 0 => 0,
            // Only half, so that a process whose own memory is full can still write to a pipe.
            Resource::Memory => self.headroom / 2,
            Resource::Disk => self.call.limits.disk / 4,
            Resource::Files => self.call.limits.files / 4,
            Resource::Children => MOST_CHILDREN / 4,
            Resource::Stack => 0,
        }
    }
}
