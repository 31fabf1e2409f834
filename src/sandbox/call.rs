//! A [`Call`] is one allowance of time, memory and disk. Its processes draw on it through [`Claim`]s, which
//! give back what they hold when dropped.

use std::sync::{Arc, Mutex, MutexGuard};
use std::time::Duration;

use tokio::sync::OwnedSemaphorePermit;

use super::admission::{Admission, LIGHT_BYTES, LIGHT_CHILDREN, MOST_CHILDREN, Permit};
use super::clock::Clock;
use super::engine::{Engine, WASM_STACK};
use super::scheduler::Turn;
use super::{Errno, Sink, Stop, lock};
use crate::limits::Limits;

/// A limit that said no. The guest saw an ordinary error, and may have handled it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Refused {
    Memory,
    Disk,
    Files,
    OpenFiles,
}

#[derive(Clone, Copy)]
pub(super) enum Resource {
    Memory,
    /// Native stack, apart from the memory limit. Children share what one process may use, less what the first
    /// has used. The first is never refused.
    Stack,
    Disk,
    Files,
    Children,
}

pub(crate) struct Call {
    pub(super) engine: Arc<Engine>,
    pub(crate) limits: Limits,
    /// Where standard output and error go unless a process is given others.
    pub(crate) logs: Arc<Sink>,
    state: Mutex<State>,
    /// Held while host work runs for one of the processes.
    pub(super) offloading: tokio::sync::Mutex<()>,
    _seat: Permit,
    _ticking: Arc<()>,
}

pub(super) struct State {
    pub(super) clock: Clock,
    pub(super) turn: Turn,
    /// A failure of the host. It ends the call, so that no guest can take it for an answer.
    pub(super) fault: Option<Stop>,
    held: [usize; 5],
    refused: Option<Refused>,
    spare: Permit,
    room: Share,
    crowd: Share,
    last_id: u32,
}

/// A permit that the call asks for at most once, however many of its processes need it.
#[derive(Default)]
enum Share {
    #[default]
    Unasked,
    Asked,
    Held(#[expect(dead_code, reason = "kept for its drop")] Permit),
}

impl Call {
    /// Waits until the machine can take another call.
    pub(crate) async fn admit(engine: &Arc<Engine>, limits: Limits) -> Arc<Self> {
        Self::new(engine, limits, engine.admission.seat().await)
    }

    /// A call for our own code, which admitted calls may be waiting on and so must never wait for them.
    pub(crate) fn admit_setup(engine: &Arc<Engine>, limits: Limits) -> Arc<Self> {
        let call = Self::new(engine, limits, engine.admission.setup_seat());
        call.state().room = Share::Held(None);
        call
    }

    fn new(engine: &Arc<Engine>, limits: Limits, seat: Permit) -> Arc<Self> {
        let state = State {
            clock: Clock::new(limits.time),
            turn: Turn::default(),
            fault: None,
            held: [0; 5],
            refused: None,
            spare: None,
            room: Share::Unasked,
            crowd: Share::Unasked,
            last_id: 0,
        };
        let logs = Sink::truncating(limits.logs);
        Arc::new(Self {
            engine: engine.clone(),
            limits,
            logs,
            state: Mutex::new(state),
            offloading: tokio::sync::Mutex::default(),
            _seat: seat,
            _ticking: engine.keep_ticking(),
        })
    }

    pub(super) fn state(&self) -> MutexGuard<'_, State> {
        lock(&self.state)
    }

    /// CPU time plus sleep so far.
    pub(crate) fn elapsed(&self) -> Duration {
        self.state().clock.elapsed()
    }

    pub(crate) fn time_left(&self) -> Duration {
        let clock = &self.state().clock;
        clock.deadline.saturating_sub(clock.elapsed())
    }

    pub(crate) fn memory_left(&self) -> usize {
        self.limits.memory.saturating_sub(self.state().held(Resource::Memory))
    }

    /// Begins a new stage with `time` of its own, and forgets the last stage's logs and refusals.
    pub(crate) fn restart(&self, time: Duration) {
        self.logs.take();
        let mut state = self.state();
        state.clock.deadline = state.clock.elapsed().saturating_add(time);
        state.refused = None;
    }

    /// The latest limit that said no.
    pub(crate) fn refused(&self) -> Option<Refused> {
        self.state().refused
    }

    pub(crate) fn note_refusal(&self, refused: Refused) {
        self.state().refused = Some(refused);
    }

    /// Ends the call after this turn. The guest is given the returned error meanwhile.
    pub(super) fn fail(&self, cause: &std::io::Error) -> Errno {
        self.state().fault = Some(Stop::internal(format_args!("a library could not be read: {cause}")));
        Errno::Io
    }

    /// Whether the host has failed the guest in this turn, so that its state cannot be trusted.
    pub(crate) fn has_failed(&self) -> bool {
        self.state().fault.is_some()
    }

    /// A process id or inode number that is new within this call.
    pub(super) fn next_id(&self) -> u32 {
        let mut state = self.state();
        state.last_id = state.last_id.wrapping_add(1);
        state.last_id
    }

    pub(super) fn claim(self: &Arc<Self>, resource: Resource) -> Claim {
        Claim { call: self.clone(), resource, amount: 0 }
    }

    /// Waits, if need be, until the machine can afford what the call holds.
    pub(super) async fn cover(&self) {
        let (heavy, crowded) = {
            let mut state = self.state();
            (!state.borrow_spare(&self.engine.admission), state.held(Resource::Children) > LIGHT_CHILDREN)
        };
        if heavy || crowded {
            // Boxed, since this rare path would otherwise swell the future of every call.
            Box::pin(async {
                self.take_room().await;
                if crowded {
                    self.take(|state| &mut state.crowd, self.engine.admission.crowd()).await;
                }
            })
            .await;
        }
    }

    /// Waits until the machine has room for all that this call's limits allow.
    pub(crate) async fn take_room(&self) {
        let most = self.limits.memory.saturating_add(self.limits.disk).saturating_add(2 * WASM_STACK);
        self.take(|state| &mut state.room, self.engine.admission.room(most)).await;
    }

    async fn take(&self, share: fn(&mut State) -> &mut Share, permit: impl Future<Output = Permit>) {
        /// Lets another process ask if the one that was asking is killed.
        struct Asking<'a>(&'a Call, fn(&mut State) -> &mut Share);
        impl Drop for Asking<'_> {
            fn drop(&mut self) {
                let mut state = self.0.state();
                if let share @ Share::Asked = self.1(&mut state) {
                    *share = Share::Unasked;
                }
                state.turn.changed = true;
            }
        }
        let is_ours_to_ask = || match share(&mut self.state()) {
            Share::Asked => None,
            Share::Held(_) => Some(false),
            unasked @ Share::Unasked => {
                *unasked = Share::Asked;
                Some(true)
            }
        };
        if self.block(None, is_ours_to_ask).await == Some(true) {
            let _asking = Asking(self, share);
            let permit = self.queue(permit).await;
            *share(&mut self.state()) = Share::Held(permit);
        }
    }
}

impl State {
    fn held(&self, resource: Resource) -> usize {
        self.held[resource as usize]
    }

    /// Says whether the call's seat and what it can borrow cover all that it holds.
    fn borrow_spare(&mut self, admission: &Admission) -> bool {
        let covered = LIGHT_BYTES + (self.spare.as_ref().map_or(0, OwnedSemaphorePermit::num_permits) << 20);
        let held = [Resource::Memory, Resource::Stack, Resource::Disk].map(|resource| self.held(resource));
        let missing = held.into_iter().fold(0, usize::saturating_add).saturating_sub(covered);
        if missing > 0 {
            match (admission.spare(missing), &mut self.spare) {
                (None, _) => return false,
                (Some(more), Some(spare)) => spare.merge(more),
                (more, none) => *none = more,
            }
        }
        true
    }
}

pub(super) struct Claim {
    call: Arc<Call>,
    resource: Resource,
    amount: usize,
}

impl Claim {
    /// Takes `more` if the call's limit allows it, after waiting for the machine if need be.
    pub(super) async fn grow(&mut self, more: usize) -> bool {
        let allowed = self.grow_now(more);
        if allowed {
            self.call.cover().await;
        }
        allowed
    }

    /// Takes `more` if the call's limit allows it. [`Call::cover`] must follow.
    pub(super) fn grow_now(&mut self, more: usize) -> bool {
        let limits = &self.call.limits;
        let (limit, refused) = match self.resource {
            Resource::Memory => (limits.memory, Some(Refused::Memory)),
            Resource::Stack => (WASM_STACK, None),
            Resource::Disk => (limits.disk, Some(Refused::Disk)),
            Resource::Files => (limits.files, Some(Refused::Files)),
            Resource::Children => (MOST_CHILDREN, None),
        };
        let mut state = self.call.state();
        if state.held(self.resource).saturating_add(more) > limit {
            state.refused = refused.or(state.refused);
            return false;
        }
        state.held[self.resource as usize] += more;
        self.amount += more;
        true
    }

    pub(super) fn shrink(&mut self, less: usize) {
        let less = less.min(self.amount);
        self.amount -= less;
        self.call.state().held[self.resource as usize] -= less;
    }

    /// Takes over what `other`, a claim on the same resource, holds.
    pub(super) fn absorb(&mut self, mut other: Self) {
        self.amount += std::mem::take(&mut other.amount);
    }
}

impl Drop for Claim {
    fn drop(&mut self) {
        if self.amount > 0 {
            self.shrink(self.amount);
        }
    }
}
