//! A [`Process`] is all that one guest can reach: its descriptors, file tree, clocks, randomness and children.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use wasmtime_wasi::p1::types::Clockid;

use super::allowance::Allowance;
use super::call::{Claim, Resource};
use super::clock::STOPPED_DATE;
use super::descriptor::Target;
use super::files::{FileTree, Node};
use super::scheduler::{Child, Ending, earliest};
use super::{Call, Descriptor, Errno, ReadOnly, Refused, Stop, lock, pipe};

/// The one preopened folder, `/`. Standard streams come before it.
pub(super) const ROOT: u32 = 3;
/// What is kept of a child's last answer. No limit counts the endings that wait to be collected.
const LAST_WORDS: usize = 64;

/// What a child takes from its parent.
pub(crate) enum Lineage {
    /// The same file tree, `/tmp` included.
    Shared,
    /// Only these read-only parts, and an empty `/tmp` of its own.
    Isolated(Vec<Arc<ReadOnly>>),
}

pub(crate) struct Ticket(u32, Ending);

pub(crate) struct Process {
    pub(crate) call: Arc<Call>,
    pub(super) tree: Arc<FileTree>,
    descriptors: Vec<Option<Descriptor>>,
    pub(crate) arguments: &'static [&'static str],
    pub(crate) environment: &'static [&'static str],
    /// Whether paths outside scratch space and `/dev` lead into `/tmp`. WASI's C library starts relative paths at `/`.
    pub(crate) works_in_scratch: bool,
    random: fastrand::Rng,
    /// While set, all random bytes are zero.
    pub(crate) zero_random: bool,
    /// While set, clocks give this made-up time, which moves only when it is read.
    stopped_clock: Option<Duration>,
    /// Whether the guest did something that a snapshot of its memory would not repeat.
    impure: bool,
    /// On the call's clock.
    pub(super) alarm: Option<Duration>,
    /// The size that the guest has asked for its memory not to pass.
    pub(crate) memory_cap: Option<usize>,
    /// How much of the call's memory this process and its children must leave to the others.
    pub(super) headroom: usize,
    pub(crate) id: u32,
    pub(super) depth: usize,
    ending: Ending,
    children: BTreeMap<u32, Ending>,
    /// A child's place among its call's processes.
    counted: Claim,
}

impl Process {
    /// The first process of `call`, with no input and its output going to the call's logs.
    pub(crate) fn new(call: &Arc<Call>, read_only: Vec<Arc<ReadOnly>>) -> Self {
        Self::on_tree(call, Arc::new(FileTree::new(call, read_only)))
    }

    fn on_tree(call: &Arc<Call>, tree: Arc<FileTree>) -> Self {
        let logs = Descriptor::writing(&call.logs);
        let root = Descriptor::new(Target::Node(Node::Folder(String::new())), true, false);
        Self {
            call: call.clone(),
            tree,
            descriptors: [Descriptor::null(), logs.clone(), logs, root].map(Some).into(),
            arguments: &[],
            environment: &[],
            works_in_scratch: false,
            random: fastrand::Rng::with_seed(0),
            zero_random: false,
            stopped_clock: None,
            impure: false,
            alarm: None,
            memory_cap: None,
            headroom: 0,
            id: call.next_id(),
            depth: 0,
            ending: Ending::default(),
            children: BTreeMap::new(),
            counted: call.claim(Resource::Children),
        }
    }

    /// Makes clocks and randomness the same on every run, for building a snapshot.
    pub(crate) fn freeze(&mut self) {
        self.stopped_clock = Some(Duration::ZERO);
        self.random.seed(0);
    }

    /// Starts real clocks and the random stream of `seed`, and watches for their use.
    pub(crate) fn thaw(&mut self, seed: u64) {
        self.stopped_clock = None;
        self.random.seed(seed);
        self.impure = false;
    }

    /// Whether the guest's memory is all that it has changed since [`thaw`](Self::thaw), and the same on
    /// every run.
    pub(crate) fn is_pure(&self) -> bool {
        let standard = |descriptor: &Option<Descriptor>| {
            descriptor.as_ref().is_some_and(|open| {
                matches!(open.0.target, Target::Sink(_) | Target::Node(Node::Null | Node::Folder(_)))
            })
        };
        let (first, rest) = self.descriptors.split_at(ROOT as usize + 1);
        !self.impure
            && self.memory_cap.is_none()
            && first.iter().all(standard)
            && rest.iter().all(Option::is_none)
            && lock(&self.tree.scratch).modified.is_zero()
    }

    pub(super) fn read_clock(&mut self, id: Clockid) -> Duration {
        if let Some(time) = &mut self.stopped_clock {
            *time += Duration::from_micros(1);
            return if id == Clockid::Realtime { STOPPED_DATE + *time } else { *time };
        }
        self.impure = true;
        let clock = &self.call.state().clock;
        match id {
            Clockid::Realtime => clock.wall(),
            Clockid::Monotonic => clock.monotonic(),
            Clockid::ProcessCputimeId | Clockid::ThreadCputimeId => clock.computed(),
        }
    }

    pub(super) fn fill_random(&mut self, bytes: &mut [u8]) {
        self.impure |= self.stopped_clock.is_none();
        self.random.fill(bytes);
    }

    pub(crate) fn next_seed(&mut self) -> u64 {
        self.random.u64(..)
    }

    /// Keeps this process and its children from using up any limit that the call's other processes need.
    pub(crate) fn leave_headroom(&mut self) {
        self.headroom = self.headroom.max((self.call.limits.memory / 4).min(self.call.memory_left() / 2));
    }

    pub(super) fn allowance(&self) -> Allowance<'_> {
        Allowance { call: &self.call, headroom: self.headroom }
    }

    pub(crate) fn descriptor(&self, number: u32) -> Result<&Descriptor, Errno> {
        self.descriptors.get(number as usize).and_then(Option::as_ref).ok_or(Errno::Badf)
    }

    /// The open descriptors' numbers.
    pub(crate) fn descriptor_numbers(&self) -> impl Iterator<Item = u32> {
        (0..).zip(&self.descriptors).filter_map(|(number, open)| open.as_ref().map(|_| number))
    }

    /// Gives `descriptor` this number, closing what had it.
    pub(crate) fn set_descriptor(&mut self, number: u32, descriptor: Descriptor) -> Result<u32, Errno> {
        let index = number as usize;
        if index > self.call.limits.open_files.saturating_add(ROOT as usize) {
            self.call.note_refusal(Refused::OpenFiles);
            return Err(Errno::Mfile);
        }
        self.impure |= number <= ROOT;
        self.descriptors.resize(self.descriptors.len().max(index + 1), None);
        self.descriptors[index] = Some(descriptor);
        Ok(number)
    }

    /// Gives `descriptor` the lowest free number.
    pub(crate) fn add_descriptor(&mut self, descriptor: Descriptor) -> Result<u32, Errno> {
        let free = self.descriptors.iter().position(Option::is_none).unwrap_or(self.descriptors.len());
        self.set_descriptor(u32::try_from(free).map_err(|_| Errno::Mfile)?, descriptor)
    }

    pub(crate) fn close(&mut self, number: u32) -> Result<Descriptor, Errno> {
        self.descriptors.get_mut(number as usize).and_then(Option::take).ok_or(Errno::Badf)
    }

    /// Opens a pipe, and gives its read end and its write end.
    pub(crate) fn pipe(&mut self) -> Result<[u32; 2], Errno> {
        let [reader, writer] = pipe::ends(&self.call);
        let reader = self.add_descriptor(Descriptor::new(Target::Pipe(reader), true, false))?;
        let writer = self.add_descriptor(Descriptor::new(Target::Pipe(writer), false, true));
        Ok([reader, writer.inspect_err(|_| drop(self.close(reader)))?])
    }

    /// Asks for an interrupt `after` this long, in place of any earlier one.
    pub(crate) fn set_alarm(&mut self, after: Option<Duration>) {
        self.impure = true;
        self.alarm = after.map(|after| self.call.elapsed().saturating_add(after));
    }

    /// Waits until `ready` gives a value or `timeout` has passed. The alarm cuts it short with `EINTR`.
    pub(crate) async fn wait<T>(
        &self,
        timeout: Option<Duration>,
        ready: impl FnMut() -> Option<T>,
    ) -> Result<Option<T>, Errno> {
        let until = timeout.map(|timeout| self.call.elapsed().saturating_add(timeout));
        let value = self.call.block(earliest(until, self.alarm), ready).await;
        if value.is_none() && self.alarm.is_some_and(|alarm| alarm <= self.call.elapsed()) {
            return Err(Errno::Intr);
        }
        Ok(value)
    }

    /// A process that [`spawn`](Self::spawn) can start. It has the standard descriptors of a new process.
    pub(crate) async fn child(&mut self, lineage: Lineage) -> Result<Self, Errno> {
        self.impure = true;
        let mut child = match lineage {
            Lineage::Shared => Self::on_tree(&self.call, self.tree.clone()),
            Lineage::Isolated(read_only) => Self::new(&self.call, read_only),
        };
        child.depth = self.depth + 1;
        child.headroom = self.headroom;
        child.random.seed(self.next_seed());
        // Endings are kept until they are collected, so those count too.
        if child.depth > self.call.limits.depth || self.children.len() >= self.call.limits.files {
            return Err(Errno::Again);
        }
        child.counted = self.allowance().take(Resource::Children, 1).await.ok_or(Errno::Again)?;
        Ok(child)
    }

    /// What its parent needs to [`spawn`](Self::spawn) this process.
    pub(crate) fn ticket(&self) -> Ticket {
        Ticket(self.id, self.ending.clone())
    }

    /// Lets `work`, which owns the child that `ticket` stands for, take turns with the call's other
    /// processes. Gives the child's id.
    pub(crate) async fn spawn(
        &mut self,
        Ticket(id, ending): Ticket,
        work: impl Future<Output = Stop> + Send + 'static,
    ) -> u32 {
        let call = self.call.clone();
        let work = async move {
            match work.await {
                Stop::Finished(answer) => Stop::Finished(answer[..answer.len().min(LAST_WORDS)].to_vec()),
                // Its parent would take this for a crash, and score it.
                fault @ Stop::Internal(_) => call.state().fault.insert(fault).clone(),
                stop => stop,
            }
        };
        self.children.insert(id, ending.clone());
        self.call.spawn(Child { work: Box::pin(work), ending, parent: self.ending.clone() });
        super::scheduler::pass().await;
        id
    }

    pub(crate) fn has_ended(&self, child: u32) -> Result<bool, Errno> {
        Ok(self.children.get(&child).ok_or(Errno::Child)?.get().is_some())
    }

    /// Kills this child and its own children unless it has ended, forgets it, and says how it ended.
    pub(crate) async fn collect(&mut self, child: u32) -> Result<Stop, Errno> {
        let ending = self.children.remove(&child).ok_or(Errno::Child)?;
        let stop = ending.get_or_init(|| Stop::Killed).clone();
        // Its memory and descriptors are given back in its next turn.
        self.call.wake_blocked();
        super::scheduler::pass().await;
        Ok(stop)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::limits::Limits;
    use crate::sandbox::Engine;

    /// How a call ends that collects one child, which ended with `stop`.
    async fn collected(stop: Stop) -> Result<Stop, Stop> {
        let call = Call::admit(&Engine::shared()?, Limits::default()).await;
        call.run(async {
            let mut parent = Process::new(&call, Vec::new());
            let ticket = parent.child(Lineage::Shared).await.unwrap().ticket();
            let id = parent.spawn(ticket, async { stop }).await;
            parent.wait(None, || parent.has_ended(id).unwrap().then_some(())).await.unwrap();
            Ok(parent.collect(id).await.unwrap())
        })
        .await
    }

    #[tokio::test]
    async fn an_ended_child_holds_no_memory_of_the_hosts() {
        assert_eq!(collected(Stop::Finished(vec![7; 1 << 20])).await, Ok(Stop::Finished(vec![7; LAST_WORDS])));
    }

    #[tokio::test]
    async fn a_host_fault_in_a_child_ends_the_call() {
        assert_eq!(collected(Stop::Exit(3)).await, Ok(Stop::Exit(3)));
        assert_eq!(collected(Stop::internal("no memory")).await, Err(Stop::internal("no memory")));
    }
}
