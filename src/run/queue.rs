//! The [`Queue`] joins a stream's three parties: a reader pushes records, workers each take a
//! [`Ticket`] and finish it, and the consumer drains results in order.
//!
//! Rows are taken singly, so slow ones spread over all workers. Waking a thread costs more than a
//! quick row does, so it is left until there is a batch of work, or until the consumer's next tick.

use std::collections::VecDeque;
use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};

use tokio::sync::Notify;

use super::{Record, StreamError};

/// How far the reader runs ahead of the workers.
const READ_AHEAD_BYTES: usize = 512 << 10;
/// How far the workers run ahead of a slow row.
const WINDOW_ROWS: usize = 16_384;
const WINDOW_BYTES: usize = 256 << 20;
/// How far they run ahead of a slow consumer. More would gain nothing, and let a stall set the peak of memory.
const BACKLOG_ROWS: usize = 1024;
/// The work that is worth waking a thread for.
const BATCH_ROWS: usize = 256;
const BATCH_BYTES: usize = 2 << 20;

pub(super) struct Queue<T> {
    state: Mutex<State<T>>,
    reader: Condvar,
    pub workers: Notify,
    pub consumer: Notify,
}

struct State<T> {
    unstarted: VecDeque<(Record, usize)>,
    unstarted_bytes: usize,
    reader_waits: bool,
    /// The started rows in order, each with its weight, and its result once finished.
    window: VecDeque<(usize, Option<T>)>,
    window_bytes: usize,
    /// How many rows have left the window.
    drained: usize,
    unfinished: usize,
    input_ended: bool,
    stopped: bool,
    failure: Option<StreamError>,
}

impl<T> State<T> {
    /// Whether the result that is next in order is there.
    fn has_next(&self) -> bool {
        self.window.front().is_some_and(|(_, result)| result.is_some())
    }
}

/// A started row's place in the order.
#[derive(Clone, Copy)]
pub(super) struct Ticket(usize);

impl<T> Queue<T> {
    pub(super) fn new() -> Self {
        let state = State {
            unstarted: VecDeque::new(),
            unstarted_bytes: 0,
            reader_waits: false,
            window: VecDeque::new(),
            window_bytes: 0,
            drained: 0,
            unfinished: 0,
            input_ended: false,
            stopped: false,
            failure: None,
        };
        Self { state: Mutex::new(state), reader: Condvar::new(), workers: Notify::new(), consumer: Notify::new() }
    }

    fn lock(&self) -> MutexGuard<'_, State<T>> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Adds a record, waits for room for another, and says whether more are wanted.
    pub(super) fn push(&self, record: Record) -> bool {
        let weight = record.weight();
        let mut state = self.lock();
        state.unstarted.push_back((record, weight));
        state.unstarted_bytes += weight;
        state.reader_waits = state.unstarted_bytes >= READ_AHEAD_BYTES;
        if state.reader_waits || state.unstarted.len() == BATCH_ROWS {
            self.workers.notify_waiters();
        }
        let state = self.reader.wait_while(state, |state| state.reader_waits && !state.stopped);
        state.is_ok_and(|state| !state.stopped)
    }

    /// Ends the input. The rows before a `failure` are still graded.
    pub(super) fn end_input(&self, failure: Option<StreamError>) {
        let mut state = self.lock();
        state.input_ended = true;
        state.failure = state.failure.take().or(failure);
        self.workers.notify_waiters();
        self.consumer.notify_one();
    }

    /// Ends the stream at once.
    pub(super) fn stop(&self, failure: Option<StreamError>) {
        let mut state = self.lock();
        state.stopped = true;
        state.failure = state.failure.take().or(failure);
        self.reader.notify_one();
        self.consumer.notify_one();
    }

    /// The next record, if there is one and the window has room.
    pub(super) fn take(&self) -> Option<(Ticket, Record)> {
        let mut state = self.lock();
        if state.stopped || state.window.len() >= WINDOW_ROWS || state.window_bytes >= WINDOW_BYTES {
            return None;
        }
        if state.window.len() >= BACKLOG_ROWS && state.has_next() {
            self.consumer.notify_one();
            return None;
        }
        let (record, weight) = state.unstarted.pop_front()?;
        let ticket = Ticket(state.drained + state.window.len());
        state.unstarted_bytes -= weight;
        state.window.push_back((weight, None));
        state.window_bytes += weight;
        state.unfinished += 1;
        if state.reader_waits && state.unstarted_bytes <= READ_AHEAD_BYTES / 2 {
            state.reader_waits = false;
            drop(state);
            self.reader.notify_one();
        }
        Some((ticket, record))
    }

    pub(super) fn finish(&self, ticket: Ticket, result: T, weight: usize) {
        let mut state = self.lock();
        let position = ticket.0 - state.drained;
        let slot = &mut state.window[position];
        *slot = (slot.0 + weight, Some(result));
        state.window_bytes += weight;
        state.unfinished -= 1;
        let all_done = state.input_ended && state.unstarted.is_empty() && state.unfinished == 0;
        let has_batch = position == BATCH_ROWS || (state.window_bytes >= BATCH_BYTES && state.has_next());
        drop(state);
        if all_done || has_batch {
            self.consumer.notify_one();
        }
    }

    /// The results that are next in order, which may be none yet. `None` is the end of the stream.
    pub(super) fn drain(&self) -> Result<Option<Vec<T>>, StreamError> {
        let mut state = self.lock();
        let mut ready = Vec::new();
        while let Some((weight, result)) = state.window.pop_front_if(|(_, result)| result.is_some()) {
            state.window_bytes -= weight;
            ready.extend(result);
        }
        state.drained += ready.len();
        if !state.unstarted.is_empty() {
            self.workers.notify_waiters();
        }
        let exhausted = state.input_ended && state.unstarted.is_empty() && state.window.is_empty();
        if exhausted || state.stopped {
            if ready.is_empty() {
                return state.failure.take().map_or(Ok(None), Err);
            }
            self.consumer.notify_one();
        }
        Ok(Some(ready))
    }
}
