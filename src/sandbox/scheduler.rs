//! Runs a call's processes in turns on one task, so that together they have at most one core and one clock.
//!
//! Each [`Turn`] polls every process once. A process that cannot go on [blocks](Call::block). When all are
//! blocked the call sleeps until the earliest of their timeouts, and is charged for that.

use std::future::poll_fn;
use std::pin::{Pin, pin};
use std::sync::{Arc, OnceLock};
use std::task::{Context, Poll};
use std::time::{Duration, Instant};

use super::clock::thread_cpu_time;
use super::engine::SLICE;
use super::{Call, Stop};

/// How a process ended, once it has. Setting it from outside kills the process.
pub(super) type Ending = Arc<OnceLock<Stop>>;

pub(super) struct Child {
    pub(super) work: Pin<Box<dyn Future<Output = Stop> + Send>>,
    pub(super) ending: Ending,
    /// A child does not outlive its parent.
    pub(super) parent: Ending,
}

#[derive(Default)]
pub(super) struct Turn {
    /// Something happened that a blocked process may be waiting for.
    pub(super) changed: bool,
    blocked: usize,
    /// Processes that wait for the machine, which costs them nothing.
    queued: usize,
    wake_at: Option<Duration>,
    spawned: Vec<Child>,
}

enum Next<T> {
    Done(Result<T, Stop>),
    Compute,
    Sleep(Duration),
}

impl Call {
    /// Runs `main` and the children it starts, until `main` ends or time runs out. Dropping the future
    /// cancels them all.
    pub(crate) async fn run<T>(&self, main: impl Future<Output = Result<T, Stop>>) -> Result<T, Stop> {
        let mut main = pin!(main);
        let mut children = Vec::new();
        let mut yielded = Instant::now();
        // Timers are coarser than the sleeps that guests can ask for, so small ones are added up.
        let (mut sleep_asked, mut sleep_taken) = (Duration::ZERO, Duration::ZERO);
        loop {
            match poll_fn(|context| self.turn(context, main.as_mut(), &mut children)).await {
                Next::Done(result) => return result,
                Next::Compute => {}
                Next::Sleep(time) => sleep_asked += time,
            }
            if sleep_asked > sleep_taken {
                let began = Instant::now();
                tokio::time::sleep(sleep_asked.saturating_sub(sleep_taken)).await;
                sleep_taken += began.elapsed();
            } else if yielded.elapsed() > SLICE / 2 {
                tokio::task::yield_now().await;
                yielded = Instant::now();
            }
        }
    }

    fn turn<T>(
        &self,
        context: &mut Context,
        main: Pin<&mut impl Future<Output = Result<T, Stop>>>,
        children: &mut Vec<Child>,
    ) -> Poll<Next<T>> {
        self.state().clock.begin_turn();
        let polled = main.poll(context);
        let before = children.len();
        if polled.is_pending() {
            children.retain_mut(|child| child.advance(context));
        }
        let mut state = self.state();
        state.clock.end_turn();
        // Children hold the call, so none may stay in its state between turns.
        let turn = std::mem::take(&mut state.turn);
        let (now, deadline) = (state.clock.elapsed(), state.clock.deadline);
        let moved = turn.changed || children.len() != before || !turn.spawned.is_empty();
        children.extend(turn.spawned);

        if let Some(fault) = state.fault.take() {
            return Poll::Ready(Next::Done(Err(fault)));
        }
        Poll::Ready(match polled {
            _ if now > deadline => Next::Done(Err(Stop::Time)),
            Poll::Ready(result) => Next::Done(result),
            Poll::Pending if moved || turn.blocked + turn.queued <= children.len() => Next::Compute,
            Poll::Pending if turn.queued > 0 => return Poll::Pending,
            Poll::Pending => {
                let wake_at = turn.wake_at.unwrap_or(Duration::MAX);
                let time = wake_at.min(deadline).saturating_sub(now);
                state.clock.add_slept(time);
                if wake_at > deadline { Next::Done(Err(Stop::Time)) } else { Next::Sleep(time) }
            }
        })
    }

    /// Waits until `ready` gives a value, or gives `None` once the call's clock reaches `until`.
    pub(super) async fn block<T>(&self, until: Option<Duration>, mut ready: impl FnMut() -> Option<T>) -> Option<T> {
        poll_fn(|_| {
            let value = ready();
            let mut state = self.state();
            if value.is_some() || until.is_some_and(|until| state.clock.elapsed() >= until) {
                return Poll::Ready(value);
            }
            state.turn.blocked += 1;
            state.turn.wake_at = earliest(state.turn.wake_at, until);
            Poll::Pending
        })
        .await
    }

    /// Waits for something outside the call, free of charge.
    pub(crate) async fn queue<T>(&self, outside: impl Future<Output = T>) -> T {
        let mut outside = pin!(outside);
        poll_fn(|context| {
            let polled = outside.as_mut().poll(context);
            self.state().turn.queued += usize::from(polled.is_pending());
            polled
        })
        .await
    }

    /// Does long host work for a guest on another thread, one piece at a time. The call is charged as the work
    /// goes on, by what `spent` says it has used. The work must bound its own time and memory.
    pub(crate) async fn offload<T: Send + 'static, W: FnOnce() -> T + Send + 'static>(
        &self,
        work: impl FnOnce() -> W,
        spent: impl Fn() -> Duration,
    ) -> Result<T, Stop> {
        let _alone = self.queue(self.offloading.lock()).await;
        let work = work();
        let mut timed = tokio::task::spawn_blocking(|| {
            let began = thread_cpu_time();
            (work(), thread_cpu_time().saturating_sub(began))
        });
        let mut charged = Duration::ZERO;
        loop {
            let done =
                self.queue(tokio::time::timeout(SLICE, &mut timed)).await.ok().transpose().map_err(Stop::internal)?;
            let used = done.as_ref().map_or_else(&spent, |(_, took)| *took).max(charged);
            self.state().clock.add_computed(used.saturating_sub(std::mem::replace(&mut charged, used)));
            self.wake_blocked();
            if let Some((value, _)) = done {
                return Ok(value);
            }
        }
    }

    pub(super) fn spawn(&self, child: Child) {
        self.state().turn.spawned.push(child);
    }

    pub(super) fn wake_blocked(&self) {
        self.state().turn.changed = true;
    }
}

impl Child {
    /// Gives the child its turn, and says whether it wants another.
    fn advance(&mut self, context: &mut Context) -> bool {
        if self.parent.get().is_some() {
            self.ending.get_or_init(|| Stop::Killed);
        }
        if self.ending.get().is_none()
            && let Poll::Ready(stop) = self.work.as_mut().poll(context)
        {
            self.ending.get_or_init(|| stop);
        }
        self.ending.get().is_none()
    }
}

/// Ends the running process's turn.
pub(super) async fn pass() {
    let mut passed = false;
    poll_fn(|_| if std::mem::replace(&mut passed, true) { Poll::Ready(()) } else { Poll::Pending }).await;
}

pub(super) fn earliest(a: Option<Duration>, b: Option<Duration>) -> Option<Duration> {
    a.into_iter().chain(b).min()
}
