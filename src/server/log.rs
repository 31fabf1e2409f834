//! The [`Log`] writes a line of JSON for each event to standard error. A thread of its own does the writing, so a slow
//! reader costs lines and never holds up a request.

use std::io::{self, Write};
use std::sync::{Arc, Mutex};
use std::time::{Duration, SystemTime};

use serde::Serialize;

use crate::sandbox::lock;

const INTERVAL: Duration = Duration::from_millis(50);
const MOST_UNWRITTEN_BYTES: usize = 16 << 20;

#[derive(Clone, Default)]
pub(super) struct Log(Arc<Mutex<Unwritten>>);

#[derive(Default)]
struct Unwritten {
    lines: Vec<u8>,
    dropped: u64,
}

#[derive(Serialize)]
struct Line<T> {
    time: String,
    event: &'static str,
    #[serde(flatten)]
    fields: T,
}

impl Log {
    pub(super) fn start() -> io::Result<Self> {
        let log = Self::default();
        let shared = Arc::downgrade(&log.0);
        std::thread::Builder::new().name("gradebox-log".into()).spawn(move || {
            while let Some(unwritten) = shared.upgrade() {
                Self(unwritten).flush();
                std::thread::sleep(INTERVAL);
            }
        })?;
        Ok(log)
    }

    pub(super) fn write(&self, event: &'static str, fields: impl Serialize) {
        let line = Line { time: humantime::format_rfc3339_millis(SystemTime::now()).to_string(), event, fields };
        let mut unwritten = lock(&self.0);
        if unwritten.lines.len() < MOST_UNWRITTEN_BYTES && serde_json::to_writer(&mut unwritten.lines, &line).is_ok() {
            unwritten.lines.push(b'\n');
        } else {
            unwritten.dropped += 1;
        }
    }

    pub(super) fn dropped(&self) -> u64 {
        lock(&self.0).dropped
    }

    pub(super) fn flush(&self) {
        let mut stderr = io::stderr().lock();
        let lines = std::mem::take(&mut lock(&self.0).lines);
        let _closed = stderr.write_all(&lines);
    }
}
