//! A [`Machine`] is one running interpreter: a fresh instance on a [`Layer`], which takes [`Request`]s.

use super::door::Role;
use super::interpreter::{self, STACK_TOP};
use super::layer::{Addresses, Layer};
use super::marshal::Request;
use crate::sandbox::{Guest, Instance, Patch, Process, Snapshot, Stop};

/// The state of a Mersenne Twister, in bytes.
const GENERATOR_STATE: usize = 624 * 4;
/// What a reply holds besides the result itself.
const REPLY_HEADER: usize = 10;
/// A low output limit is for results, and must not hide a traceback.
const LONGEST_ERROR: usize = 128 << 10;
/// Rows that allocate less than this need not grow the memory.
const FREE_HEAP: u32 = 4 << 20;

pub(crate) struct Machine {
    instance: Instance,
    pub(super) addresses: Addresses,
    role: Role,
}

impl Machine {
    pub(crate) async fn start(layer: &Layer, process: Process, role: Role) -> Result<Self, Stop> {
        let mut machine = Self::on(&layer.snapshot, layer.addresses.clone(), process, role).await?;
        if let Some(patch) = &layer.patch {
            machine.instance.patch(patch).await?;
        }
        Ok(machine)
    }

    async fn on(snapshot: &Snapshot, addresses: Addresses, process: Process, role: Role) -> Result<Self, Stop> {
        let door = role.door(snapshot.clone(), addresses.clone());
        let mut instance = Instance::start(&role.installation.code, Some(snapshot), process, Some(door)).await?;
        interpreter::connect_alarm(&mut instance)?;
        Ok(Self { instance, addresses, role })
    }

    /// A copy of `parent`, which was started on `origin`.
    pub(super) async fn fork(parent: &Guest<'_>, origin: &Layer, process: Process, role: Role) -> Result<Self, Stop> {
        let mut machine = Self::start(origin, process, role).await?;
        machine.instance.copy(parent).await?;
        Ok(machine)
    }

    /// Starts the interpreter from nothing.
    pub(super) async fn boot(mut process: Process, role: Role) -> Result<Self, Stop> {
        process.arguments = &["python"];
        process.environment = &["HOME=/tmp", "LANG=C.UTF-8", "PYTHONHASHSEED=0", "PYTHONUTF8=1"];
        // This build ignores `PYTHONHASHSEED`. A key of zeros is what a seed of 0 means.
        process.zero_random = true;
        let logs = process.call.logs.clone();
        let mut machine = Self::on(&role.installation.first_memory()?, Addresses::default(), process, role).await?;
        let source = "import sys; sys.path.append('/opt/gradebox'); import _gradebox.entry; _gradebox.entry.announce()";
        interpreter::boot(&mut machine.instance, source).await?;
        machine.process().zero_random = false;
        let printed = String::from_utf8_lossy(&logs.take()).into_owned();
        machine.addresses.entry = printed.trim().parse().map_err(|_| Stop::Internal(printed))?;
        Ok(machine)
    }

    pub(crate) async fn call(&mut self, request: &Request) -> Result<&[u8], Stop> {
        let argument = interpreter::pass(&mut self.instance, request.marshalled()).await?;
        interpreter::call(&mut self.instance, self.addresses.entry, argument).await
    }

    /// A copy of the reply, which may be no larger than the output limit.
    pub(crate) async fn reply(&mut self, request: &Request) -> Result<Vec<u8>, Stop> {
        let limit = self.process().call.limits.output;
        let reply = self.call(request).await?;
        if reply.len() > limit.saturating_add(REPLY_HEADER).max(if reply.starts_with(b"S") { 0 } else { LONGEST_ERROR })
        {
            Err(Stop::Output)
        } else {
            Ok(reply.to_vec())
        }
    }

    /// The value of a request that later ones build on. An error in its place ends the machine with that reply.
    pub(super) async fn step(&mut self, request: &Request) -> Result<Vec<u8>, Stop> {
        let reply = self.reply(request).await?;
        reply.strip_prefix(b"V").map(<[u8]>::to_vec).ok_or(Stop::Finished(reply))
    }

    /// Runs a child's one request. It exits with 0 if that returns.
    pub(super) async fn call_once(mut self, request: Request) -> Stop {
        match interpreter::pass(&mut self.instance, request.into_marshalled()).await {
            Ok(argument) => interpreter::call(&mut self.instance, self.addresses.entry, argument).await.err(),
            Err(stop) => Some(stop),
        }
        .unwrap_or(Stop::Exit(0))
    }

    pub(crate) fn process(&mut self) -> &mut Process {
        self.instance.process()
    }

    /// Starts real clocks, and derives all the guest's randomness from `seed`.
    ///
    /// The generators' state is written from here because `random.seed` would cost half as much as a row.
    pub(crate) fn seed(&mut self, seed: u64) -> Result<(), Stop> {
        self.process().thaw(seed);
        for &start in &self.addresses.generators {
            fill_generator(self.instance.bytes_mut(start, GENERATOR_STATE)?, start, seed);
        }
        Ok(())
    }

    /// Leaves alone, from now on, the generators that were used or seeded since [`seed`](Self::seed). Says
    /// whether there were any.
    pub(super) fn keep_changed_generators(&mut self, seed: u64) -> bool {
        let before = self.addresses.generators.len();
        let mut seeded = [0; GENERATOR_STATE];
        self.addresses.generators.retain(|&start| {
            fill_generator(&mut seeded, start, seed);
            self.instance.bytes(start, GENERATOR_STATE).is_ok_and(|state| state == seeded)
        });
        self.addresses.generators.len() < before
    }

    /// Locates each generator's state, given its object's address and the state's first words.
    pub(super) fn find_generators(&mut self, generators: Vec<(u32, Vec<u32>)>) -> Result<(), Stop> {
        let find = |(object, words): (u32, Vec<u32>)| {
            let state: Vec<u8> = words.iter().flat_map(|word| word.to_le_bytes()).collect();
            let offset =
                memchr::memmem::find(self.instance.bytes(object, 1024)?, &state).and_then(|at| u32::try_from(at).ok());
            Ok(object + offset.ok_or_else(|| Stop::internal("a random generator's state was not found"))?)
        };
        self.addresses.generators = generators.into_iter().map(find).collect::<Result<_, Stop>>()?;
        Ok(())
    }

    /// Arranges a layer's heap so that rows write to few of its pages. Restoring those is most of a row's cost.
    pub(super) async fn settle(&mut self) -> Result<(), Stop> {
        let listed = self.call(&Request::new("_gradebox.layer:objects")).await?;
        let objects: Vec<u32> = listed.as_chunks().0.iter().map(|&address| u32::from_le_bytes(address)).collect();
        interpreter::immortalise(&mut self.instance, &objects)?;
        interpreter::plug_heap(&mut self.instance).await?;
        self.reserve_heap().await?;
        interpreter::clear_free_heap(&mut self.instance).await
    }

    pub(super) async fn reserve_heap(&mut self) -> Result<(), Stop> {
        interpreter::reserve_heap(&mut self.instance, FREE_HEAP).await
    }

    /// All the state that outlasts a request.
    pub(super) fn state(&self) -> &[u8] {
        self.instance.memory().get(STACK_TOP as usize..).unwrap_or_default()
    }

    /// Equal for two machines that differ at most in the generators that a row will seed.
    pub(super) fn fingerprint(&mut self) -> Result<blake3::Hash, Stop> {
        self.seed(0)?;
        Ok(blake3::hash(self.state()))
    }

    /// The same as [`snapshot`](Self::snapshot), as a patch on `base` if it is close to that.
    pub(super) fn patch_on(&self, base: &Layer) -> Result<Layer, Stop> {
        let Some(patch) = Patch::between(&base.snapshot, self.instance.memory(), STACK_TOP)? else {
            return self.trimmed_snapshot();
        };
        Ok(Layer { snapshot: base.snapshot.clone(), patch: Some(patch), addresses: self.addresses.clone() })
    }

    /// To be called once all of its memory has been read, as for a snapshot.
    pub(super) fn discard_pages(&mut self) {
        self.instance.discard_pages();
    }

    /// A layer that starts where this machine stands.
    pub(super) fn snapshot(&self) -> Result<Layer, Stop> {
        self.snapshot_until(self.instance.memory().len())
    }

    /// The same without the zeros at the end, which is quicker to take and to restore, but slower to read through.
    pub(super) fn trimmed_snapshot(&self) -> Result<Layer, Stop> {
        const BLOCK: usize = 4096;
        let last = self.instance.memory().chunks(BLOCK).rposition(|block| block != [0; BLOCK]);
        self.snapshot_until(last.map_or(0, |last| (last + 1) * BLOCK))
    }

    fn snapshot_until(&self, end: usize) -> Result<Layer, Stop> {
        let snapshot = Snapshot::of(&self.role.installation.engine, self.instance.memory(), STACK_TOP as usize..end)?;
        Ok(Layer { snapshot, patch: None, addresses: self.addresses.clone() })
    }
}

fn fill_generator(state: &mut [u8], address: u32, seed: u64) {
    fastrand::Rng::with_seed(seed ^ u64::from(address).rotate_left(32)).fill(state);
}
