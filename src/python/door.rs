//! What a Python guest may ask of the host, through `_host.call`. A request's first byte says what it is:
//!
//! | Byte | Request |
//! |---|---|
//! | `U` | End now: the rest names something that cannot work here. |
//! | `R` | End now, with the rest as the reply. |
//! | `F` | A `rapidfuzz` kernel: see `fuzz`. |
//! | `P` | Pipes, alarms and child sandboxes: see `children`. |
//!
//! Graders, tests and candidates may all make all of these. None reaches beyond the guest's own call.

use std::sync::{Arc, OnceLock};

use futures_util::future::BoxFuture;

use super::children::Children;
use super::fuzz;
use super::layer::{Addresses, Layer};
use super::runtime::Installation;
use crate::sandbox::{Door, Guest, Snapshot, Stop};

const LONGEST_CAUSE: usize = 1000;

/// What a machine shares with the children that it trusts.
#[derive(Clone)]
pub(crate) struct Role {
    pub(super) installation: Arc<Installation>,
    unsupported: Arc<OnceLock<String>>,
}

impl Role {
    pub(crate) fn new(installation: &Arc<Installation>) -> Self {
        Self { installation: installation.clone(), unsupported: Arc::default() }
    }

    /// The first thing that a machine in this role used and that cannot work here.
    pub(crate) fn unsupported(&self) -> Option<&str> {
        self.unsupported.get().map(String::as_str)
    }

    pub(super) fn door(&self, snapshot: Snapshot, addresses: Addresses) -> Box<dyn Door> {
        Box::new(PythonDoor { role: self.clone(), children: Children::new(Layer { snapshot, patch: None, addresses }) })
    }
}

struct PythonDoor {
    role: Role,
    children: Children,
}

impl Door for PythonDoor {
    fn answer<'a>(&'a mut self, guest: Guest<'a>, request: &'a [u8]) -> BoxFuture<'a, Result<Vec<u8>, Stop>> {
        Box::pin(async move {
            match request {
                [b'U', cause @ ..] => {
                    let cause = String::from_utf8_lossy(&cause[..cause.len().min(LONGEST_CAUSE)]);
                    self.role.unsupported.get_or_init(|| cause.into_owned());
                    Err(Stop::Killed)
                }
                [b'R', reply @ ..] if reply.len() > guest.process.call.limits.output => Err(Stop::Output),
                [b'R', reply @ ..] => Err(Stop::Finished(reply.to_vec())),
                [b'F', request @ ..] => fuzz::answer(&guest.process.call, request).await,
                [b'P', request @ ..] => self.children.answer(&self.role, guest, request).await,
                _ => Err(malformed()),
            }
        })
    }
}

pub(super) fn malformed() -> Stop {
    Stop::Trap("it made a malformed request of the host".into())
}
