//! Runs WebAssembly that nobody trusts, under [`Limits`](crate::limits::Limits). Knows nothing of grading.
//!
//! The [`Engine`] is shared by the whole program. It admits a [`Call`], which owns one set of limits and
//! runs its [`Process`]es in turns on a single task. A process is what WASI shows a guest: descriptors, a
//! file tree, clocks and randomness. An [`Instance`] is [`Code`] running as a process, on its own memory or
//! on a copy-on-write [`Snapshot`].

mod admission;
mod allowance;
mod call;
mod clock;
mod descriptor;
mod engine;
mod files;
pub(crate) mod gate;
mod instance;
mod lanes;
mod meter;
mod pipe;
mod poll;
mod process;
mod program;
mod reset;
mod scheduler;
mod scratch;
mod snapshot;
mod stat;
mod transfer;
mod wasi;

use std::sync::{Mutex, MutexGuard, PoisonError};

pub(crate) use call::{Call, Refused};
pub(crate) use clock::{thread_cpu_time, within_cpu_time};
pub(crate) use descriptor::{Descriptor, Sink};
pub(crate) use engine::{Engine, TABLE_ELEMENTS};
pub(crate) use files::ReadOnly;
pub(crate) use instance::{Code, Door, Guest, Instance};
pub(crate) use lanes::Lane;
pub use lanes::Lanes;
pub(crate) use process::{Lineage, Process};
pub(crate) use program::{Exchange, HostFunction, Program};
pub(crate) use snapshot::{Patch, Snapshot};
pub(crate) use transfer::Files;
pub(crate) use wasmtime_wasi::p1::types::Errno;

/// Why a guest ended without returning. Unlike an [`Errno`], the guest cannot catch one.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub(crate) enum Stop {
    #[error("ran out of time")]
    Time,
    #[error("ran out of memory")]
    Memory,
    #[error("wrote too much output")]
    Output,
    #[error("exited with status {0}")]
    Exit(i32),
    #[error("was killed")]
    Killed,
    #[error("crashed: {0}")]
    Trap(String),
    /// A [`Door`] ended the guest with this answer.
    #[error("ended early")]
    Finished(Vec<u8>),
    #[error("the sandbox failed: {0}")]
    Internal(String),
}

impl Stop {
    pub(crate) fn internal(cause: impl std::fmt::Display) -> Self {
        Self::Internal(format!("{cause:#}"))
    }
}

/// What is locked here is valid between any two statements, so poisoning carries no news.
pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
