//! Keeps quick work quick while other work loops or sleeps, by sharing out the sandboxes' seats.
//!
//! Each grader has a [`Lane`], and all lanes wait in one line for the *regular* places. Meanwhile one call of each lane
//! may go ahead in an *express* place. If those run out too, a call that has had its [`HEAD_START`] is dropped, and
//! begins again when its regular place comes. A call has no effect outside its sandbox, so that changes no result.

use std::ops::ControlFlow::{self, Break, Continue};
use std::pin::pin;
use std::sync::Arc;
use std::time::Duration;

use tokio::sync::{Semaphore, SemaphorePermit};

use super::admission::seat_count;

const HEAD_START: Duration = Duration::from_secs(1);

/// How graders share the sandboxes. By default their calls are served in the order in which they come.
#[derive(Clone, Default)]
pub struct Lanes(Option<Arc<Places>>);

struct Places {
    regular: Semaphore,
    express: Semaphore,
}

impl Lanes {
    /// Among the graders loaded with clones of this, none has to wait for others that loop or sleep.
    pub fn fair() -> Self {
        Self::over(seat_count())
    }

    fn over(seats: usize) -> Self {
        let express = seats / 4;
        Self(Some(Arc::new(Places { regular: Semaphore::new(seats - express), express: Semaphore::new(express) })))
    }

    pub(crate) fn lane(&self) -> Lane {
        Lane { places: self.0.clone(), pass: Semaphore::new(1) }
    }
}

pub(crate) struct Lane {
    places: Option<Arc<Places>>,
    /// The right to go ahead.
    pass: Semaphore,
}

impl Lane {
    /// Runs `work`, which holds one seat at a time and may be begun twice.
    pub(crate) async fn run<F: Future>(&self, work: impl Fn() -> F) -> F::Output {
        let _place = match self.places.as_deref().map(|places| (places, places.regular.try_acquire())) {
            None => None,
            Some((_, Ok(place))) => Some(place),
            // Boxed, since this rare path would otherwise swell the future of every call.
            Some((places, Err(_))) => match Box::pin(self.go_ahead(places, &work)).await {
                Break(done) => return done,
                Continue(place) => place,
            },
        };
        work().await
    }

    /// Gives what `work` came to, or else the regular place to run it in.
    async fn go_ahead<'a, F: Future>(
        &self,
        places: &'a Places,
        work: impl Fn() -> F,
    ) -> ControlFlow<F::Output, Option<SemaphorePermit<'a>>> {
        let mut regular = pin!(places.regular.acquire());
        let (pass, express) = tokio::select! {
            biased;
            place = &mut regular => return Continue(place.ok()),
            both = async { (self.pass.acquire().await, places.express.acquire().await) } => both,
        };
        let mut attempt = Box::pin(work());
        tokio::select! {
            biased;
            done = &mut attempt => return Break(done),
            _place = &mut regular => {
                drop((pass, express));
                return Break(attempt.await);
            }
            () = places.crowded() => drop((attempt, express)),
        }
        // The pass is kept, or the lane's other calls would each take a head start in turn.
        Continue(regular.await.ok())
    }
}

impl Places {
    async fn crowded(&self) {
        tokio::time::sleep(HEAD_START).await;
        while self.express.available_permits() > 0 {
            tokio::time::sleep(HEAD_START).await;
        }
    }
}

#[cfg(test)]
mod tests {
    use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

    use tokio::task::JoinSet;

    use super::*;

    #[tokio::test]
    async fn however_many_lanes_are_stuck_a_quick_call_runs_and_every_call_ends_in_its_turn() {
        const SEATS: usize = 8;
        let lanes = Lanes::over(SEATS);
        let shared = Arc::new((Semaphore::new(SEATS), Semaphore::new(0), AtomicUsize::new(0)));
        let mut stuck = JoinSet::new();
        for lane in std::iter::repeat_with(|| Arc::new(lanes.lane())).take(5) {
            for (lane, shared) in std::iter::repeat_n((lane, shared.clone()), 10) {
                stuck.spawn(async move {
                    let (seats, release, begun) = &*shared;
                    let work = || async {
                        let _seat = seats.try_acquire().expect("no call waits for a seat");
                        begun.fetch_add(1, Relaxed);
                        drop(release.acquire().await);
                    };
                    lane.run(work).await;
                });
            }
        }
        tokio::task::yield_now().await;
        let (seats, release, begun) = &*shared;
        assert!(lanes.lane().run(|| async { seats.try_acquire().is_ok() }).await);
        assert!(stuck.try_join_next().is_none());

        release.add_permits(50);
        assert_eq!(stuck.join_all().await.len(), 50);
        assert!((51..=55).contains(&begun.load(Relaxed)), "each lane loses at most one head start");
    }
}
