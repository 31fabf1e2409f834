//! Keeps the calls in flight within this machine's memory and the engine's pools, by making them wait.
//!
//! Every call takes a *seat*. Beyond [`LIGHT_BYTES`] it borrows *spare* memory, which it never waits for. If
//! there is none it takes *room* for all that its limits allow, and one that outgrows [`LIGHT_CHILDREN`] takes room
//! and then a *crowd* permit. Each is taken once and in that order, so waits cannot form a cycle, and no score
//! depends on what else is running.

use std::num::NonZero;
use std::sync::Arc;

use tokio::sync::{OwnedSemaphorePermit, Semaphore};

/// What a call may hold on its seat alone.
pub(super) const LIGHT_BYTES: usize = 64 << 20;
pub(super) const LIGHT_CHILDREN: usize = 2;
/// The most child processes that one call may have at once.
pub(super) const MOST_CHILDREN: usize = 32;
const CROWDS: usize = 2;
/// For our own code, such as building snapshots.
const SETUP_SEATS: usize = 16;

pub(super) type Permit = Option<OwnedSemaphorePermit>;

pub(super) struct Admission {
    seats: Arc<Semaphore>,
    seat_count: usize,
    setup_seats: Arc<Semaphore>,
    room: Arc<Semaphore>,
    room_mib: usize,
    spare: Arc<Semaphore>,
    crowds: Arc<Semaphore>,
}

impl Admission {
    /// Seats, spare memory and room each get a quarter of the machine.
    pub(super) fn for_this_machine() -> Self {
        let (seat_count, room_mib) = (seat_count(), (machine_memory() >> 22).max(1));
        Self {
            seats: Arc::new(Semaphore::new(seat_count)),
            seat_count,
            setup_seats: Arc::new(Semaphore::new(SETUP_SEATS)),
            room: Arc::new(Semaphore::new(room_mib)),
            room_mib,
            spare: Arc::new(Semaphore::new(room_mib)),
            crowds: Arc::new(Semaphore::new(CROWDS)),
        }
    }

    /// The most processes that admitted calls can have between them.
    pub(super) fn processes(&self) -> u32 {
        u32::try_from(self.seat_count * (1 + LIGHT_CHILDREN) + CROWDS * MOST_CHILDREN + SETUP_SEATS).unwrap_or(u32::MAX)
    }

    pub(super) async fn seat(&self) -> Permit {
        self.seats.clone().acquire_owned().await.ok()
    }

    pub(super) fn setup_seat(&self) -> Permit {
        self.setup_seats.clone().try_acquire_owned().ok()
    }

    pub(super) fn spare(&self, bytes: usize) -> Permit {
        self.spare.clone().try_acquire_many_owned(u32::try_from(bytes.div_ceil(1 << 20)).ok()?).ok()
    }

    pub(super) async fn room(&self, bytes: usize) -> Permit {
        let mib = u32::try_from((bytes >> 20).min(self.room_mib)).unwrap_or(u32::MAX);
        self.room.clone().acquire_many_owned(mib).await.ok()
    }

    pub(super) async fn crowd(&self) -> Permit {
        self.crowds.clone().acquire_owned().await.ok()
    }
}

pub(super) fn seat_count() -> usize {
    let cores = std::thread::available_parallelism().map_or(1, NonZero::get);
    (2 * cores).clamp(64, 512).min(machine_memory() / 4 / LIGHT_BYTES).max(16)
}

/// Installed memory, or the container's share of it. Zero, if it is unknown, admits the least.
fn machine_memory() -> usize {
    let Ok(mut system) = sysinfo::System::new() else { return 0 };
    system.refresh_memory_specifics(sysinfo::MemoryRefreshKind::nothing().with_ram());
    let bytes = system.cgroup_limits().map_or(system.total_memory(), |limits| limits.total_memory);
    usize::try_from(bytes).unwrap_or(usize::MAX)
}
