//! A [`Stream`] gives results a batch at a time. Between batches Python puts more rows in its [`Feed`], so a
//! user's iterator runs only on its own thread.

use std::io;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, OnceLock, mpsc};

use gradebox::{Record, Results};
use pyo3::prelude::*;
use tokio::sync::Mutex;

use crate::fatal_error;
use crate::host::{Host, Local};
use crate::rows::{Answer, Converter};

/// How far the feed runs ahead of grading.
const AHEAD_BYTES: usize = 8 << 20;
/// Rows are handed over in chunks, since waking a thread costs more than converting a row.
const CHUNK_BYTES: usize = 256 << 10;
/// Roughly what a row takes besides its text.
const ROW_BYTES: usize = 2 << 10;

/// Records, and their weight in bytes.
type Chunk = (Vec<Record>, usize);

pub(crate) struct Feed {
    chunk: Chunk,
    chunks: Local<mpsc::Sender<Chunk>>,
    waiting_bytes: Arc<AtomicUsize>,
    row_limit: usize,
    sent: u64,
    /// The number of rows, which is set before the other end finishes.
    pub total: Arc<OnceLock<u64>>,
}

impl Feed {
    /// Also gives the other end, which blocks.
    pub(crate) fn new(row_limit: usize) -> (Self, impl Iterator<Item = io::Result<Record>>) {
        let (sender, receiver) = mpsc::channel();
        let (chunks, waiting_bytes) = (Local::new(sender), Arc::new(AtomicUsize::new(0)));
        let feed = Self {
            chunk: Chunk::default(),
            chunks,
            waiting_bytes: waiting_bytes.clone(),
            row_limit,
            sent: 0,
            total: Arc::default(),
        };
        let records = receiver.into_iter().flat_map(move |(records, bytes)| {
            waiting_bytes.fetch_sub(bytes, Relaxed);
            records
        });
        (feed, records.map(Ok))
    }

    fn push(&mut self, row: &Bound<PyAny>) -> PyResult<usize> {
        let mut converter = Converter::new(self.row_limit);
        self.chunk.0.push(converter.record(self.sent, row)?);
        self.sent += 1;
        let bytes = ROW_BYTES + converter.bytes;
        self.chunk.1 += bytes;
        if self.chunk.1 >= CHUNK_BYTES {
            self.flush()?;
        }
        Ok(bytes)
    }

    fn flush(&mut self) -> PyResult<()> {
        if self.chunk.1 > 0 {
            self.waiting_bytes.fetch_add(self.chunk.1, Relaxed);
            // Only a stream that has stopped refuses, and its results say why.
            let _stopped = self.chunks.get()?.send(std::mem::take(&mut self.chunk));
        }
        Ok(())
    }
}

impl Drop for Feed {
    fn drop(&mut self) {
        self.total.get_or_init(|| self.sent);
    }
}

#[pyclass(module = "gradebox._native")]
pub(crate) struct Stream {
    host: &'static Host,
    results: Option<Local<Arc<Mutex<Results<Answer>>>>>,
    feed: Option<Feed>,
}

impl Stream {
    pub(crate) fn new(host: &'static Host, results: Results<Answer>, feed: Option<Feed>) -> Self {
        Self { host, results: Some(Local::new(Arc::new(Mutex::new(results)))), feed }
    }
}

#[pymethods]
impl Stream {
    /// How many more bytes of rows are wanted now.
    fn room(&self) -> usize {
        self.feed.as_ref().map_or(0, |feed| AHEAD_BYTES.saturating_sub(feed.waiting_bytes.load(Relaxed)))
    }

    /// Takes a row, and says how much room it took.
    fn feed(&mut self, row: &Bound<PyAny>) -> PyResult<usize> {
        self.feed.as_mut().ok_or_else(|| fatal_error("the rows have ended"))?.push(row)
    }

    fn end_rows(&mut self) -> PyResult<()> {
        self.feed.take().as_mut().map_or(Ok(()), Feed::flush)
    }

    /// Gives `None` at the end.
    fn next_batch(&mut self, py: Python, ticket: Option<u64>) -> PyResult<Py<PyAny>> {
        let results = self.results.as_ref().ok_or_else(|| fatal_error("the stream is closed"))?.get()?.clone();
        self.feed.as_mut().map(Feed::flush).transpose()?;
        self.host.run(py, ticket, async move { results.lock().await.next_batch().await.map_err(fatal_error) })
    }

    /// Cancels the rest. A traceback may keep this object alive long after its use.
    fn close(&mut self) {
        (self.results, self.feed) = (None, None);
    }
}
