//! Grading many rows: a thread reads records, a [`Worker`] task for each job grades them, and
//! [`Results`] hands them on in order. They meet in a [`Queue`].

use std::io;
use std::num::NonZeroUsize;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::task::Poll;
use std::time::{Duration, Instant};

use futures_util::future::poll_fn;
use futures_util::stream::{FuturesUnordered, StreamExt};
use tokio::task::{JoinSet, yield_now};

use super::queue::{Queue, Ticket};
use super::{Grader, Record};
use crate::graders::{Fatal, RowResult};
use crate::judge::Client;
use crate::row::{Row, RowFormat};

/// The longest that a record or a result waits for others to make up a batch.
const TICK: Duration = Duration::from_millis(10);
/// Rows that hold their thread this long without finishing are computing, not waiting.
const COMPUTING: Duration = Duration::from_micros(200);
/// How many quick passes in a row show that rows are waiting. One does not: a guest yields at the
/// clock's next tick, which may come a moment after it resumed.
const QUIET_PASSES: u8 = 3;
/// How long a worker runs before other tasks and timers get a turn.
const TURN: Duration = Duration::from_millis(2);

/// How to grade a stream.
#[derive(Clone, Debug)]
pub struct StreamOptions {
    /// How many rows may compute at once. The tokio runtime needs as many worker threads.
    pub jobs: NonZeroUsize,
    /// How many rows may be under way at once, counting those that sleep or wait for a model.
    pub in_flight: usize,
    /// How records become rows.
    pub format: RowFormat,
}

impl Default for StreamOptions {
    fn default() -> Self {
        let jobs = std::thread::available_parallelism().unwrap_or(NonZeroUsize::MIN);
        Self { jobs, in_flight: 256, format: RowFormat::default() }
    }
}

impl StreamOptions {
    /// The defaults, with enough rows under way that one is always waiting for a free request of `judge`.
    pub fn for_judge(judge: &Client) -> Self {
        let usual = Self::default();
        Self { in_flight: usual.in_flight.max(2 * usize::from(judge.concurrency().get())), ..usual }
    }
}

/// Why a stream ended early.
#[derive(Debug, thiserror::Error)]
pub enum StreamError {
    /// The records could not be read.
    #[error("cannot read the data: {0}")]
    Read(io::Error),
    /// A grader cannot go on.
    #[error(transparent)]
    Fatal(Fatal),
}

/// The results of a stream, in input order. Dropping it cancels the rest.
pub struct Results<T = RowResult> {
    queue: Arc<Queue<T>>,
    workers: JoinSet<()>,
}

impl<T> Results<T> {
    /// The next few results, or `None` at the end. Cancelling this call loses none.
    pub async fn next_batch(&mut self) -> Result<Option<Vec<T>>, StreamError> {
        loop {
            let _tick = tokio::time::timeout(TICK, self.queue.consumer.notified()).await;
            // Workers never end of their own accord, so this is a panic or a runtime shutting down.
            if let Some(Err(error)) = self.workers.try_join_next() {
                self.queue.stop(Some(StreamError::Fatal(Fatal(format!("a worker failed: {error}")))));
            }
            match self.queue.drain()? {
                Some(batch) if batch.is_empty() => {}
                batch => return Ok(batch),
            }
        }
    }
}

impl<T> Drop for Results<T> {
    fn drop(&mut self) {
        self.queue.stop(None);
    }
}

impl Grader {
    /// Grades `records` on the current tokio runtime, in bounded memory. They are read on a thread
    /// of their own, so the iterator may block.
    pub fn grade_stream<I>(&self, records: I, options: &StreamOptions) -> Results
    where
        I: Iterator<Item = io::Result<Record>> + Send + 'static,
    {
        self.grade_stream_with(records, options, |result, _| result)
    }

    /// As [`Self::grade_stream`], passing each result through `finish` on the thread that graded
    /// it, with its row if the record was one.
    pub fn grade_stream_with<I, T, F>(&self, records: I, options: &StreamOptions, finish: F) -> Results<T>
    where
        I: Iterator<Item = io::Result<Record>> + Send + 'static,
        T: Send + 'static,
        F: Fn(RowResult, Option<Row>) -> T + Send + Sync + 'static,
    {
        let queue = Arc::new(Queue::new());
        let worker = Arc::new(Worker {
            grader: self.clone(),
            queue: queue.clone(),
            format: options.format.clone(),
            in_flight: options.in_flight.div_ceil(options.jobs.get()).max(1),
            finish,
        });
        let workers = (0..options.jobs.get()).map(|_| worker.clone().run()).collect();
        let reader = std::thread::Builder::new().name("gradebox-reader".to_owned());
        if let Err(error) = reader.spawn(move || read(records, &worker.queue)) {
            queue.end_input(Some(StreamError::Read(error)));
        }
        Results { queue, workers }
    }
}

fn read<T>(records: impl Iterator<Item = io::Result<Record>>, queue: &Queue<T>) {
    let read = catch_unwind(AssertUnwindSafe(|| {
        for record in records {
            if !queue.push(record?) {
                break;
            }
        }
        Ok(())
    }));
    let read = read.unwrap_or_else(|_| Err(io::Error::other("the reader panicked")));
    queue.end_input(read.err().map(StreamError::Read));
}

struct Worker<T, F> {
    grader: Grader,
    queue: Arc<Queue<T>>,
    format: RowFormat,
    in_flight: usize,
    finish: F,
}

impl<T, F: Fn(RowResult, Option<Row>) -> T> Worker<T, F> {
    /// Starts a row only when those under way are all waiting. So waits overlap, while rows that
    /// compute run one at a time, finish promptly, and do not pile up in memory.
    async fn run(self: Arc<Self>) {
        let mut under_way = FuturesUnordered::new();
        let mut turn_began = Instant::now();
        let mut started_one = false;
        let mut doubts: u8 = 0;
        loop {
            let (began, before) = (Instant::now(), under_way.len());
            poll_fn(|context| {
                while let Poll::Ready(Some(())) = under_way.poll_next_unpin(context) {}
                Poll::Ready(())
            })
            .await;
            let new_row_paused = std::mem::take(&mut started_one) && under_way.len() == before;
            doubts = match doubts {
                _ if under_way.is_empty() => 0,
                _ if new_row_paused || began.elapsed() > COMPUTING => QUIET_PASSES,
                _ => doubts.saturating_sub(1),
            };
            if doubts > 0 || began.duration_since(turn_began) > TURN {
                yield_now().await;
                turn_began = Instant::now();
                continue;
            }
            let more_work = self.queue.workers.notified();
            if under_way.len() < self.in_flight
                && let Some((ticket, record)) = self.queue.take()
            {
                under_way.push(self.grade(ticket, record));
                started_one = true;
                continue;
            }
            tokio::select! {
                Some(()) = under_way.next() => {}
                () = more_work => {}
            }
        }
    }

    async fn grade(&self, ticket: Ticket, mut record: Record) {
        let (number, earlier) = (record.row, record.earlier.take());
        let (graded, row) = match record.into_row(&self.format) {
            Ok(row) => match earlier.filter(|earlier| self.grader.mismatch(earlier, Some(&row)).is_none()) {
                Some(earlier) => (Ok(*earlier), Some(row)),
                None => (self.grader.grade(&row).await, Some(row)),
            },
            Err(error) => (Ok(self.grader.refuse(error)), None),
        };
        match graded {
            Ok(mut result) => {
                result.row = number;
                let weight = result.weight();
                self.queue.finish(ticket, (self.finish)(result, row), weight);
            }
            Err(fatal) => self.queue.stop(Some(StreamError::Fatal(fatal))),
        }
    }
}
