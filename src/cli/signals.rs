//! [`Signals`] let Ctrl-C end a stream of results, between one batch and the next.

use tokio::signal::unix::{Signal, SignalKind, signal};

use super::Failure;
use crate::Results;

/// Why no more results are taken.
#[derive(PartialEq)]
pub(super) enum Ending {
    Finished,
    Interrupted,
    ReaderLeft,
}

/// They are heard only between writes, so the output always ends with a whole line. Until the
/// first wait they keep their usual effect.
#[derive(Default)]
pub(super) struct Signals(Option<[Signal; 2]>);

impl Signals {
    /// The next batch of `results`, or why there is none.
    pub(super) async fn or_next<T>(&mut self, results: &mut Results<T>) -> Result<Result<Vec<T>, Ending>, Failure> {
        let [interrupt, terminate] = match &mut self.0 {
            Some(signals) => signals,
            unset => unset.insert([signal(SignalKind::interrupt())?, signal(SignalKind::terminate())?]),
        };
        Ok(tokio::select! {
            biased;
            _ = interrupt.recv() => Err(Ending::Interrupted),
            _ = terminate.recv() => Err(Ending::Interrupted),
            batch = results.next_batch() => batch?.ok_or(Ending::Finished),
        })
    }
}
