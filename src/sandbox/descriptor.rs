//! An open file, pipe end or output [`Sink`]. Clones of a [`Descriptor`] share their position, as after `dup`.

use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Mutex};

use super::allowance::Allowance;
use super::call::Claim;
use super::files::{FixedFile, Node};
use super::{Call, Errno, Stop, lock, pipe};

/// Collects what guests print, for the host to read.
pub(crate) struct Sink {
    bytes: Mutex<Vec<u8>>,
    limit: usize,
    stops: bool,
}

impl Sink {
    /// Drops what comes after `limit` bytes.
    pub(crate) fn truncating(limit: usize) -> Arc<Self> {
        Arc::new(Self { bytes: Mutex::default(), limit, stops: false })
    }

    /// Ends a guest that passes `limit` bytes with [`Stop::Output`].
    pub(crate) fn stopping(limit: usize) -> Arc<Self> {
        Arc::new(Self { bytes: Mutex::default(), limit, stops: true })
    }

    pub(crate) fn take(&self) -> Vec<u8> {
        std::mem::take(&mut lock(&self.bytes))
    }

    pub(crate) fn write(&self, bytes: &[u8]) -> Result<(), Stop> {
        let mut kept = lock(&self.bytes);
        let fits = bytes.len().min(self.limit - kept.len());
        kept.extend_from_slice(&bytes[..fits]);
        if self.stops && fits < bytes.len() { Err(Stop::Output) } else { Ok(()) }
    }
}

pub(super) enum Target {
    Node(Node),
    Pipe(pipe::End),
    Sink(Arc<Sink>),
}

#[derive(Clone)]
pub(crate) struct Descriptor(pub(super) Arc<Open>);

pub(super) struct Open {
    pub(super) target: Target,
    pub(super) readable: bool,
    pub(super) writable: bool,
    pub(super) appends: AtomicBool,
    pub(super) nonblocking: AtomicBool,
    pub(super) position: AtomicUsize,
    /// A folder's names as they were when reading began, so that removing one does not skip another.
    pub(super) listing: Mutex<Option<(Vec<String>, Claim)>>,
}

impl Descriptor {
    pub(super) fn new(target: Target, readable: bool, writable: bool) -> Self {
        let (appends, nonblocking, position, listing) = Default::default();
        Self(Arc::new(Open { target, readable, writable, appends, nonblocking, position, listing }))
    }

    /// Reads like a regular file that holds `bytes`.
    pub(crate) fn reading(bytes: Arc<[u8]>) -> Self {
        Self::new(Target::Node(Node::Fixed(FixedFile { bytes, inode: 0 })), true, false)
    }

    pub(crate) fn writing(sink: &Arc<Sink>) -> Self {
        Self::new(Target::Sink(sink.clone()), false, true)
    }

    pub(super) fn null() -> Self {
        Self::new(Target::Node(Node::Null), true, true)
    }

    pub(crate) fn can_read(&self) -> bool {
        !matches!(&self.0.target, Target::Pipe(end) if !end.can_read())
    }

    pub(crate) fn can_write(&self) -> bool {
        !matches!(&self.0.target, Target::Pipe(end) if !end.can_write())
    }
}

impl Open {
    /// The length of a regular file; anything else has none.
    pub(super) fn len(&self) -> Option<usize> {
        match &self.target {
            Target::Node(Node::Scratch(file)) => Some(file.len()),
            Target::Node(Node::Fixed(file)) => Some(file.bytes.len()),
            Target::Node(Node::Host(file)) => Some(file.len),
            _ => None,
        }
    }

    /// Reads at `offset`, or else at the position and moves it.
    pub(super) fn read(&self, call: &Call, offset: Option<usize>, into: &mut [u8]) -> Result<usize, Errno> {
        let at = offset.unwrap_or(self.position.load(Relaxed));
        let mut copy = |bytes: &[u8]| {
            let rest = bytes.get(at..).unwrap_or_default();
            let count = rest.len().min(into.len());
            into[..count].copy_from_slice(&rest[..count]);
            count
        };
        let count = match &self.target {
            Target::Node(Node::Folder(_)) => return Err(Errno::Isdir),
            _ if !self.readable => return Err(Errno::Badf),
            Target::Node(Node::Scratch(file)) => copy(&lock(&file.content).bytes),
            Target::Node(Node::Fixed(file)) => copy(&file.bytes),
            Target::Node(Node::Host(file)) => file.read_at(at, into).map_err(|error| call.fail(&error))?,
            Target::Node(Node::Zero) => {
                into.fill(0);
                return Ok(into.len());
            }
            Target::Pipe(_) if offset.is_some() => return Err(Errno::Spipe),
            Target::Pipe(end) => return Ok(end.read(into)),
            _ => 0,
        };
        if offset.is_none() {
            self.position.store(at + count, Relaxed);
        }
        Ok(count)
    }

    /// Writes at `offset`, or else at the position and moves it.
    pub(super) async fn write(
        &self,
        allowance: Allowance<'_>,
        offset: Option<usize>,
        bytes: &[u8],
    ) -> Result<Result<usize, Errno>, Stop> {
        Ok(match &self.target {
            _ if !self.writable => Err(Errno::Badf),
            Target::Node(Node::Scratch(file)) => {
                let at =
                    if self.appends.load(Relaxed) { file.len() } else { offset.unwrap_or(self.position.load(Relaxed)) };
                file.write_at(allowance, at, bytes).await.map(|()| {
                    if offset.is_none() {
                        self.position.store(at + bytes.len(), Relaxed);
                    }
                    bytes.len()
                })
            }
            Target::Node(_) => Ok(bytes.len()),
            _ if offset.is_some() => Err(Errno::Spipe),
            Target::Pipe(end) => end.write(allowance, bytes).await,
            Target::Sink(sink) => {
                sink.write(bytes)?;
                Ok(bytes.len())
            }
        })
    }
}
