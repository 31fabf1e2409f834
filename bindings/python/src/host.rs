//! The [`Host`] holds the threads and the interpreter that a process's graders share. It runs a future on the
//! calling thread, or as a [`Task`]. Threads do not survive `fork`, so whatever relies on them is [`Local`].
//!
//! The host's threads never take the GIL. Python ends a thread that wants it during exit, and doing so to a thread
//! of ours aborts the process.

use std::future::poll_fn;
use std::io::Write;
use std::pin::Pin;
use std::sync::{Arc, Mutex, PoisonError, mpsc};
use std::time::Duration;

use gradebox::Lanes;
use gradebox::python::{Runtime, RuntimeOptions};
use pyo3::IntoPyObjectExt;
use pyo3::prelude::*;

use crate::{fatal_error, faults};

/// Room to walk the deepest row, whichever library does it.
const STACK_BYTES: usize = 16 << 20;
/// A caller with less stack left than this borrows one. Most threads start with 8 MiB.
const ENOUGH_STACK: usize = 6 << 20;
/// How long Ctrl-C may wait. Each look for it takes the GIL.
const SIGNAL_CHECK: Duration = Duration::from_millis(100);

/// A task's ticket, and what makes its result or exception.
type Finished = (u64, Box<dyn FnOnce(Python) -> PyResult<Py<PyAny>> + Send>);

pub(crate) struct Host {
    pub threads: tokio::runtime::Runtime,
    pub interpreter: Runtime,
    pub lanes: Lanes,
    finish: mpsc::Sender<Finished>,
    finished: Mutex<mpsc::Receiver<Finished>>,
    pid: u32,
}

impl Host {
    /// The GIL keeps `fork` from happening while the lock is held.
    pub(crate) fn get(_: Python) -> PyResult<&'static Self> {
        static HOST: Mutex<Option<&Host>> = Mutex::new(None);
        let mut slot = HOST.lock().unwrap_or_else(PoisonError::into_inner);
        let pid = std::process::id();
        if let Some(host) = slot.filter(|host| host.pid == pid) {
            return Ok(host);
        }
        let mut threads = tokio::runtime::Builder::new_multi_thread();
        let threads = threads.thread_name("gradebox").thread_stack_size(STACK_BYTES).enable_all().build()?;
        let interpreter = Runtime::new(RuntimeOptions { progress: Some(Arc::new(say)), ..RuntimeOptions::default() });
        let (finish, finished) = mpsc::channel();
        let host = Self { threads, interpreter, lanes: Lanes::fair(), finish, finished: finished.into(), pid };
        Ok(slot.insert(Box::leak(Box::new(host))))
    }

    /// Gives the result of `work`. Given a ticket, it gives a [`Task`] at once instead, and [`next_finished`] later
    /// gives the ticket back with the result.
    pub(crate) fn run<T>(
        &self,
        py: Python,
        ticket: Option<u64>,
        work: impl Future<Output = PyResult<T>> + Send + 'static,
    ) -> PyResult<Py<PyAny>>
    where
        T: for<'py> IntoPyObject<'py> + Send + 'static,
    {
        faults::reclaim(py);
        match ticket {
            None => self.wait(py, Box::pin(work))?.into_py_any(py),
            Some(ticket) => self.start(work, ticket).into_py_any(py),
        }
    }

    /// Polls on this thread: handing over to another would cost about as much as a row.
    fn wait<T: Send>(&self, py: Python, mut work: Pin<Box<impl Future<Output = PyResult<T>> + Send>>) -> PyResult<T> {
        loop {
            let polled = poll_fn(|context| with_deep_stack(|| work.as_mut().poll(context)));
            let ended = py.detach(|| self.threads.block_on(async { tokio::time::timeout(SIGNAL_CHECK, polled).await }));
            faults::reclaim(py);
            if let Ok(result) = ended {
                return result;
            }
            if let Err(raised) = py.check_signals() {
                let _inside = self.threads.enter();
                with_deep_stack(|| drop(work));
                return Err(raised);
            }
        }
    }

    fn start<T>(&self, work: impl Future<Output = PyResult<T>> + Send + 'static, ticket: u64) -> Task
    where
        T: for<'py> IntoPyObject<'py> + Send + 'static,
    {
        let working = self.threads.spawn(work);
        let task = Task(Local::new(working.abort_handle()));
        let finish = self.finish.clone();
        self.threads.spawn(async move {
            let result = match working.await {
                Err(ended) if ended.is_cancelled() => return,
                ended => ended.unwrap_or_else(|panic| Err(fatal_error(panic))),
            };
            let _never_closed = finish.send((ticket, Box::new(|py| result?.into_py_any(py))));
        });
        task
    }
}

/// Waits for any task to finish, and gives its ticket with its result or exception.
#[pyfunction]
pub(crate) fn next_finished(py: Python) -> PyResult<(u64, Py<PyAny>)> {
    let host = Host::get(py)?;
    let next = py.detach(|| host.finished.lock().unwrap_or_else(PoisonError::into_inner).recv());
    let (ticket, outcome) = next.map_err(fatal_error)?;
    faults::reclaim(py);
    Ok((ticket, outcome(py).unwrap_or_else(|error| error.into_value(py).into())))
}

pub(crate) fn with_deep_stack<T>(work: impl FnOnce() -> T) -> T {
    stacker::maybe_grow(ENOUGH_STACK, STACK_BYTES, work)
}

/// Tells the user of a slow step, or of something that a judge changed.
pub(crate) fn say(text: &str) {
    let _closed = writeln!(std::io::stderr(), "gradebox: {}", text.replace(char::is_control, " "));
}

/// Work under way on the host's threads.
#[pyclass(frozen, module = "gradebox._native")]
pub(crate) struct Task(Local<tokio::task::AbortHandle>);

#[pymethods]
impl Task {
    fn cancel(&self) {
        if let Ok(task) = self.0.get() {
            task.abort();
        }
    }
}

/// A value that a forked child neither uses nor drops: either could wait on a lock that a lost thread holds.
pub(crate) struct Local<T> {
    value: Option<T>,
    pid: u32,
}

impl<T> Local<T> {
    pub(crate) fn new(value: T) -> Self {
        Self { value: Some(value), pid: std::process::id() }
    }

    pub(crate) fn get(&self) -> PyResult<&T> {
        let value = self.value.as_ref().filter(|_| self.pid == std::process::id());
        value.ok_or_else(|| fatal_error("work that began before a fork cannot go on in the child"))
    }
}

impl<T> Drop for Local<T> {
    fn drop(&mut self) {
        if self.get().is_err() {
            std::mem::forget(self.value.take());
        }
    }
}
