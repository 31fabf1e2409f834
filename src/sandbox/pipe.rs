//! Pipes between a call's processes. A pipe's buffer counts as the call's memory.

use std::collections::VecDeque;
use std::io::Read;
use std::sync::{Arc, Mutex};

use super::allowance::Allowance;
use super::call::{Claim, Resource};
use super::{Call, Errno, lock};

/// Far above Linux's, since a guest has no second thread to drain a pipe while it fills another.
const CAPACITY: usize = 16 << 20;
/// A buffer this small is kept when it empties.
const SMALL: usize = 4096;

struct Buffer {
    bytes: VecDeque<u8>,
    memory: Claim,
}

/// One end of a pipe. The other end is closed when this one holds the buffer alone.
pub(super) struct End {
    buffer: Arc<Mutex<Buffer>>,
    call: Arc<Call>,
}

pub(super) fn ends(call: &Arc<Call>) -> [End; 2] {
    let buffer = Arc::new(Mutex::new(Buffer { bytes: VecDeque::new(), memory: call.claim(Resource::Memory) }));
    [buffer.clone(), buffer].map(|buffer| End { buffer, call: call.clone() })
}

impl End {
    fn is_alone(&self) -> bool {
        Arc::strong_count(&self.buffer) == 1
    }

    pub(super) fn can_read(&self) -> bool {
        self.is_alone() || !lock(&self.buffer).bytes.is_empty()
    }

    pub(super) fn can_write(&self) -> bool {
        self.is_alone() || lock(&self.buffer).bytes.len() < CAPACITY
    }

    pub(super) fn read(&self, into: &mut [u8]) -> usize {
        let mut buffer = lock(&self.buffer);
        let count = buffer.bytes.read(into).unwrap_or(0);
        let before = buffer.bytes.capacity();
        if buffer.bytes.len() < before / 4 {
            buffer.bytes.shrink_to(SMALL);
            let freed = before - buffer.bytes.capacity();
            buffer.memory.shrink(freed);
        }
        self.call.wake_blocked();
        count
    }

    /// A write of up to [`CAPACITY`] bytes is never split, so messages from several writers do not mix.
    pub(super) async fn write(&self, allowance: Allowance<'_>, bytes: &[u8]) -> Result<usize, Errno> {
        if self.is_alone() {
            return Err(Errno::Pipe);
        }
        let bytes = &bytes[..bytes.len().min(CAPACITY)];
        // Other processes may use the pipe while this one waits for room.
        while let Some(more) = self.growth_for(bytes.len()) {
            let memory = allowance.take(Resource::Memory, more).await.ok_or(Errno::Nomem)?;
            let mut buffer = lock(&self.buffer);
            let unused = buffer.bytes.capacity() - buffer.bytes.len();
            buffer.bytes.reserve_exact(unused + more);
            buffer.memory.absorb(memory);
        }
        lock(&self.buffer).bytes.extend(bytes);
        self.call.wake_blocked();
        Ok(bytes.len())
    }

    /// How much the buffer should grow, if `len` more bytes do not fit.
    fn growth_for(&self, len: usize) -> Option<usize> {
        let bytes = &lock(&self.buffer).bytes;
        let missing = (bytes.len() + len).saturating_sub(bytes.capacity());
        (missing > 0).then(|| missing.max(bytes.capacity() / 2))
    }
}

impl Drop for End {
    fn drop(&mut self) {
        self.call.wake_blocked();
    }
}
