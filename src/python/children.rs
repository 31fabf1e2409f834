//! The host's half of `guest/_gradebox/host.py`: pipes, alarms, waiting, and child sandboxes.
//!
//! A request is one line of JSON, an [`Ask`], and then a payload for a child. The answer is `{"Ok": value}`
//! or `{"Err": errno}`.

use std::collections::BTreeMap;
use std::time::Duration;

use serde::Deserialize;
use serde_json::{Value, json};

use super::door::{Role, malformed};
use super::layer::Layer;
use super::libraries::Libraries;
use super::machine::Machine;
use super::marshal::Request;
use crate::sandbox::{Descriptor, Errno, Guest, Lineage, Process, Stop};

const LONGEST_ASK: usize = 1 << 16;

#[derive(Deserialize)]
#[serde(tag = "ask", rename_all = "snake_case")]
enum Ask {
    Pipe,
    Dup {
        fd: u32,
        to: Option<u32>,
    },
    Descriptors,
    Alarm {
        seconds: Option<f64>,
    },
    Wait {
        read: Vec<u32>,
        write: Vec<u32>,
        children: Vec<u32>,
        timeout: Option<f64>,
    },
    /// `descriptors` pairs each number in the child with one in the parent.
    Start {
        how: How,
        function: String,
        descriptors: Vec<(u32, u32)>,
        imports: String,
    },
    Collect {
        child: u32,
    },
    Id,
    SpareTime,
    MemorySize,
    CapMemory {
        bytes: Option<usize>,
    },
}

#[derive(Clone, Copy, Deserialize, PartialEq)]
#[serde(rename_all = "snake_case")]
enum How {
    /// A copy of the parent.
    Fork,
    /// A fresh interpreter that sees the parent's files.
    Shared,
    /// A fresh interpreter that sees nothing of the parent.
    Isolated,
}

pub(super) struct Children {
    /// What the parent was started on, and so what its copies start on.
    origin: Layer,
    isolated: BTreeMap<u32, Role>,
}

impl Children {
    pub(super) fn new(origin: Layer) -> Self {
        Self { origin, isolated: BTreeMap::new() }
    }

    pub(super) async fn answer(&mut self, role: &Role, guest: Guest<'_>, request: &[u8]) -> Result<Vec<u8>, Stop> {
        let end = memchr::memchr(b'\n', &request[..request.len().min(LONGEST_ASK)]).ok_or_else(malformed)?;
        let ask = serde_json::from_slice(&request[..end]).map_err(|_| malformed())?;
        let process = &mut *guest.process;
        let answer = match ask {
            Ask::Pipe => process.pipe().map(|ends| json!(ends)),
            Ask::Dup { fd, to } => process
                .descriptor(fd)
                .cloned()
                .and_then(|copy| match to {
                    Some(to) => process.set_descriptor(to, copy),
                    None => process.add_descriptor(copy),
                })
                .map(Value::from),
            Ask::Descriptors => Ok(process.descriptor_numbers().collect()),
            Ask::Alarm { seconds } => {
                process.set_alarm(seconds.map(duration));
                Ok(Value::Null)
            }
            Ask::Wait { read, write, children, timeout } => wait(process, &read, &write, &children, timeout).await,
            Ask::Start { .. } if request.len() > process.call.limits.row => Err(Errno::TooBig),
            Ask::Start { how, function, descriptors, imports } => {
                let request = Request::new(&function).bytes(&request[end + 1..]);
                self.start(role, guest, how, request, &descriptors, &imports).await?.map(Value::from)
            }
            Ask::Collect { child } => {
                process.collect(child).await.map(|stop| ending(&stop, self.isolated.remove(&child).as_ref()))
            }
            Ask::Id => Ok(process.id.into()),
            Ask::SpareTime => {
                Ok(process.call.time_left().saturating_sub(process.call.limits.time / 10).as_secs_f64().into())
            }
            Ask::CapMemory { bytes } => {
                process.memory_cap = bytes;
                Ok(Value::Null)
            }
            Ask::MemorySize => Ok(guest.memory.len().into()),
        };
        serde_json::to_vec(&answer.map_err(u16::from)).map_err(Stop::internal)
    }

    async fn start(
        &mut self,
        role: &Role,
        guest: Guest<'_>,
        how: How,
        request: Request,
        descriptors: &[(u32, u32)],
        imports: &str,
    ) -> Result<Result<u32, Errno>, Stop> {
        let installation = &role.installation;
        let (lineage, role) = match how {
            How::Isolated => (Lineage::Isolated(vec![installation.files.clone()]), Role::new(installation)),
            How::Fork | How::Shared => (Lineage::Shared, role.clone()),
        };
        let child = guest.process.child(lineage).await.and_then(|mut child| {
            for &(theirs, ours) in descriptors {
                child.set_descriptor(theirs, guest.process.descriptor(ours)?.clone())?;
            }
            Ok(child)
        });
        let mut child = match child {
            Ok(child) => child,
            Err(errno) => return Ok(Err(errno)),
        };
        if how == How::Isolated {
            // Or a candidate could starve its grader, and so turn a fail into an error.
            child.leave_headroom();
        }
        let started = if how == How::Fork {
            child.memory_cap = guest.process.memory_cap;
            Machine::fork(&guest, &self.origin, child, role.clone()).await
        } else {
            let plain = if how == How::Isolated { Libraries::named("candidate") } else { Libraries::default() };
            let layer = installation.layer_or(installation.libraries_for(imports), plain);
            let layer = guest.process.call.queue(layer).await.map_err(Stop::internal)?;
            // A grader's own stream is derived from the row, expected values included.
            let seed = if how == How::Isolated { request.seed(child.id.into()) } else { guest.process.next_seed() };
            Machine::start(&layer, child, role.clone())
                .await
                .and_then(|mut machine| machine.seed(seed).map(|()| machine))
        };
        let mut machine = match started {
            Err(Stop::Memory) => return Ok(Err(Errno::Nomem)),
            started => started?,
        };
        let ticket = machine.process().ticket();
        let id = guest.process.spawn(ticket, machine.call_once(request)).await;
        if how == How::Isolated {
            self.isolated.insert(id, role);
        }
        Ok(Ok(id))
    }
}

fn duration(seconds: f64) -> Duration {
    Duration::try_from_secs_f64(seconds.max(0.0)).unwrap_or(Duration::MAX)
}

/// Those of the descriptors that are ready and of the children that have ended, once there is one.
async fn wait(
    process: &Process,
    read: &[u32],
    write: &[u32],
    children: &[u32],
    timeout: Option<f64>,
) -> Result<Value, Errno> {
    let those = |numbers: &[u32], is_ready: &dyn Fn(u32) -> Result<bool, Errno>| {
        numbers.iter().filter_map(|&number| is_ready(number).map(|ready| ready.then_some(number)).transpose()).collect()
    };
    let ready = || -> Result<[Vec<u32>; 3], Errno> {
        let read: Result<_, _> = those(read, &|fd| process.descriptor(fd).map(Descriptor::can_read));
        let write = those(write, &|fd| process.descriptor(fd).map(Descriptor::can_write));
        Ok([read?, write?, those(children, &|child| process.has_ended(child))?])
    };
    let any = || Some(ready()).filter(|ready| !ready.as_ref().is_ok_and(|lists| lists.iter().all(Vec::is_empty)));
    let found = process.wait(timeout.map(duration), any).await?;
    Ok(json!(found.transpose()?.unwrap_or_default()))
}

fn ending(stop: &Stop, isolated: Option<&Role>) -> Value {
    json!([exit_status(stop), stop.to_string(), isolated.and_then(Role::unsupported)])
}

/// An exit status as `subprocess` gives it: the negative of a signal's number, for a guest that did not exit.
pub(super) fn exit_status(stop: &Stop) -> i32 {
    match stop {
        Stop::Exit(status) => status & 0xff,
        Stop::Finished(reply) => fatal_signal(reply).map_or(0, |signal| -i32::from(signal)),
        Stop::Trap(_) => -11,
        Stop::Output => -25,
        Stop::Time | Stop::Memory | Stop::Killed | Stop::Internal(_) => -9,
    }
}

/// The signal that a guest says it has died of.
fn fatal_signal(reply: &[u8]) -> Option<u8> {
    str::from_utf8(reply.strip_prefix(b"Xit was ended by signal ")?).ok()?.parse().ok()
}
