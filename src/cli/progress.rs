//! [`Progress`] is the bar that a run shows on a terminal.

use std::io::{self, IsTerminal};
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

use indicatif::{HumanDuration, ProgressBar, ProgressFinish, ProgressStyle};

use super::reading::Data;
use crate::Counts;
use crate::wording::count;

pub(super) struct Progress {
    bar: Option<ProgressBar>,
    /// The size of the data, if it is a file.
    bytes: Option<u64>,
    bytes_read: Arc<AtomicU64>,
    rows_read: Arc<AtomicU64>,
}

impl Progress {
    /// Watches `data` being read from `path`. The bar is cleared when this is dropped.
    pub(super) fn watch(data: &mut Data, path: &Path, wanted: bool) -> Self {
        let bytes = path.metadata().ok().filter(std::fs::Metadata::is_file).map(|file| file.len());
        let rows_read = Arc::new(AtomicU64::new(0));
        let bar = (wanted && io::stderr().is_terminal()).then(|| {
            let counter = rows_read.clone();
            let records = std::mem::replace(&mut data.records, Box::new(std::iter::empty()));
            data.records = Box::new(records.inspect(move |_| _ = counter.fetch_add(1, Ordering::Relaxed)));
            let template = if bytes.is_some() { "{bar:30} {percent:>3}%  {msg}" } else { "{spinner} {msg}  {elapsed}" };
            let style = ProgressStyle::with_template(template).unwrap_or_else(|_| ProgressStyle::default_bar());
            let bar = ProgressBar::new(1).with_style(style).with_finish(ProgressFinish::AndClear);
            bar.enable_steady_tick(Duration::from_millis(100));
            bar
        });
        Self { bar, bytes, bytes_read: data.bytes_read.clone(), rows_read }
    }

    pub(super) fn show(&self, counts: &Counts) {
        let Some(bar) = &self.bar else { return };
        // The rows are never counted ahead: their number is judged from the size of those read.
        let [bytes_read, rows_read] = [&self.bytes_read, &self.rows_read].map(|read| read.load(Ordering::Relaxed));
        let expected = u128::from(rows_read) * u128::from(self.bytes.unwrap_or(0)) / u128::from(bytes_read.max(1));
        bar.set_length(expected.try_into().unwrap_or(u64::MAX));
        bar.set_position(counts.total());
        let [passed, failed, errored] = [counts.passed, counts.failed, counts.errored].map(count);
        let left = self.bytes.map(|_| format!("  {:#} left", HumanDuration(bar.eta()))).unwrap_or_default();
        bar.set_message(format!("{passed} passed, {failed} failed, {errored} errored{left}"));
    }
}
