//! An [`Instance`] is [`Code`] running as a [`Process`] in a store of its own, which is dropped with it.
//!
//! Besides WASI, code may import the [`gate`], which also leads to the instance's [`Door`].

use std::ops::Range;
use std::path::Path;
use std::task::{Context, Poll, Waker};

use futures_util::future::BoxFuture;
use wasmtime::{
    AsContextMut, Caller, Extern, Linker, Memory, Module, Store, StoreContextMut, Trap, TypedFunc, UpdateDeadline,
    WasmParams, WasmResults,
};
use wiggle::GuestMemory;

use super::meter::{Limiter, Stack};
use super::program::Mail;
use super::reset::Reset;
use super::snapshot::{PAGE, load_compiled};
use super::{Engine, Patch, Process, Snapshot, Stop, gate, scheduler};

/// Answers a guest's requests. Requests are hostile bytes, and the answer sees neither epochs nor the
/// memory limiter, so it must bound its own work.
pub(crate) trait Door: Send {
    fn answer<'a>(&'a mut self, guest: Guest<'a>, request: &'a [u8]) -> BoxFuture<'a, Result<Vec<u8>, Stop>>;
}

/// The guest that is waiting at a [`Door`].
pub(crate) struct Guest<'a> {
    pub(crate) process: &'a mut Process,
    pub(crate) memory: &'a [u8],
    pub(crate) stack_pointer: u32,
}

/// Compiled code, ready to be instantiated any number of times.
pub(crate) struct Code {
    module: Module,
    linker: Linker<Host>,
}

impl Code {
    /// Maps a file that holds the output of [`Engine::compile`]. It must lie in our private cache.
    pub(crate) fn load(engine: &Engine, cached: &Path) -> Result<Self, Stop> {
        let mut linker = Linker::new(&engine.wasm);
        wasmtime_wasi::p1::wasi_snapshot_preview1::add_to_linker(&mut linker, |host: &mut Host| &mut host.process)
            .map_err(Stop::internal)?;
        linker
            .func_wrap_async("gradebox", "gate", |caller, arguments| Box::new(pass_gate(caller, arguments)))
            .map_err(Stop::internal)?;
        Ok(Self { module: load_compiled(&engine.wasm, cached)?, linker })
    }
}

pub(super) struct Host {
    pub(super) process: Process,
    pub(super) mail: Mail,
    door: Option<Box<dyn Door>>,
    /// The door's last answer, until the guest has made room for it.
    answer: Vec<u8>,
    memory: Option<Memory>,
    limiter: Limiter,
    /// The function that takes the process's alarm, and its argument.
    interrupt: Option<(TypedFunc<u32, u32>, u32)>,
    stack: Stack,
}

impl Host {
    pub(super) fn store(engine: &wasmtime::Engine, process: Process, door: Option<Box<dyn Door>>) -> Store<Self> {
        let (limiter, stack) = (Limiter::new(&process.call), Stack::new(&process.call));
        let (answer, mail) = Default::default();
        let host = Self { process, door, answer, mail, memory: None, limiter, interrupt: None, stack };
        let mut store = Store::new(engine, host);
        store.limiter_async(|host| host.limiter.following(&host.process));
        store.epoch_deadline_callback(end_slice);
        store.set_epoch_deadline(1);
        store
    }
}

pub(crate) struct Instance {
    pub(super) store: Store<Host>,
    exports: wasmtime::Instance,
    memory: Memory,
    /// After the store, so that it times the store's drop.
    reset: Reset,
}

impl Drop for Instance {
    fn drop(&mut self) {
        self.reset.begin(self.memory.data_mut(&mut self.store));
    }
}

impl Instance {
    /// Instantiates `code`, on the memory of `snapshot` if it imports one. Like every call of an instance,
    /// this must be awaited within [`Call::run`](super::Call::run).
    pub(crate) async fn start(
        code: &Code,
        snapshot: Option<&Snapshot>,
        process: Process,
        door: Option<Box<dyn Door>>,
    ) -> Result<Self, Stop> {
        let mut store = Host::store(code.module.engine(), process, door);
        let linked = link(&mut store, code, snapshot).await;
        Self::adopt(store, linked)
    }

    pub(super) fn adopt(mut store: Store<Host>, linked: wasmtime::Result<wasmtime::Instance>) -> Result<Self, Stop> {
        let exports = match linked {
            Ok(exports) => exports,
            Err(error) if store.data().limiter.refused && !error.is::<Stop>() => return Err(Stop::Memory),
            Err(error) => return Err(stop(error)),
        };
        let memory = exports.get_memory(&mut store, "memory").ok_or(Stop::Trap("it exports no `memory`".into()))?;
        store.data_mut().memory = Some(memory);
        let reset = Reset::new(memory.data_size(&store));
        Ok(Self { store, exports, memory, reset })
    }

    pub(crate) async fn call<A, R>(&mut self, name: &str, arguments: A) -> Result<R, Stop>
    where
        A: WasmParams + Sync,
        R: WasmResults + Sync,
    {
        let function = self.exports.get_typed_func(&mut self.store, name).map_err(Stop::internal)?;
        function.call_async(&mut self.store, arguments).await.map_err(stop)
    }

    /// Has the export `name` called with `argument` when the process's alarm is due. It runs between any
    /// two instructions, as a signal handler would.
    pub(crate) fn on_alarm(&mut self, name: &'static str, argument: u32) -> Result<(), Stop> {
        let function = self.exports.get_typed_func(&mut self.store, name).map_err(Stop::internal)?;
        self.store.data_mut().interrupt = Some((function, argument));
        Ok(())
    }

    /// Has its pages given back when it ends. Each page that it has read would slow every later reset of its slot.
    pub(crate) fn discard_pages(&mut self) {
        self.reset.discard = true;
    }

    pub(crate) fn process(&mut self) -> &mut Process {
        &mut self.store.data_mut().process
    }

    pub(crate) fn memory(&self) -> &[u8] {
        self.memory.data(&self.store)
    }

    pub(crate) fn bytes(&self, start: u32, len: usize) -> Result<&[u8], Stop> {
        self.memory().get(span(start, len)).ok_or_else(out_of_bounds)
    }

    pub(crate) fn bytes_mut(&mut self, start: u32, len: usize) -> Result<&mut [u8], Stop> {
        self.memory.data_mut(&mut self.store).get_mut(span(start, len)).ok_or_else(out_of_bounds)
    }

    /// Applies a patch on the snapshot that this instance has just started on.
    pub(crate) async fn patch(&mut self, patch: &Patch) -> Result<(), Stop> {
        self.grow_to(patch.memory_len).await?;
        let memory = self.memory.data_mut(&mut self.store);
        for (at, block) in &patch.blocks {
            memory[*at..][..block.len()].copy_from_slice(block);
        }
        Ok(())
    }

    async fn grow_to(&mut self, len: usize) -> Result<(), Stop> {
        if let missing @ 1.. = len.saturating_sub(self.memory().len()) / PAGE {
            self.memory.grow_async(&mut self.store, missing as u64).await.map_err(|_| Stop::Memory)?;
        }
        Ok(())
    }

    /// Makes this instance a copy of `parent`, which runs the same code, from its stack pointer upwards.
    pub(crate) async fn copy(&mut self, parent: &Guest<'_>) -> Result<(), Stop> {
        self.grow_to(parent.memory.len()).await?;
        let start = (parent.stack_pointer as usize).min(parent.memory.len()) & !4095;
        let ours = self.memory.data_mut(&mut self.store)[start..].chunks_mut(4096);
        // Pages that the parent has not changed stay shared with the snapshot.
        for (ours, theirs) in ours.zip(parent.memory[start..].chunks(4096)).filter(|(ours, theirs)| ours != theirs) {
            ours.copy_from_slice(theirs);
        }
        let pointer = self.exports.get_global(&mut self.store, STACK_POINTER).ok_or_else(out_of_bounds)?;
        pointer.set(&mut self.store, parent.stack_pointer.cast_signed().into()).map_err(Stop::internal)
    }
}

const STACK_POINTER: &str = "__stack_pointer";

async fn link(
    store: &mut Store<Host>,
    code: &Code,
    snapshot: Option<&Snapshot>,
) -> wasmtime::Result<wasmtime::Instance> {
    let mut memory = None;
    if let Some(snapshot) = snapshot {
        let holder = wasmtime::Instance::new_async(&mut *store, &snapshot.module, &[]).await?;
        memory = holder.get_export(&mut *store, "memory");
    }
    let imports = code.module.imports().map(|import| {
        let found = code.linker.get_by_import(&mut *store, &import).or_else(|| memory.take());
        found.ok_or_else(|| wasmtime::format_err!("unknown import `{}.{}`", import.module(), import.name()))
    });
    let imports: Vec<Extern> = imports.collect::<Result<_, _>>()?;
    wasmtime::Instance::new_async(store, &code.module, &imports).await
}

pub(super) fn span(start: u32, len: usize) -> Range<usize> {
    start as usize..(start as usize).saturating_add(len)
}

fn out_of_bounds() -> Stop {
    Stop::Trap("it pointed outside its memory".into())
}

fn is_the_machines(error: &wasmtime::Error) -> bool {
    error.is::<wasmtime::PoolConcurrencyLimitError>() || error.is::<std::io::Error>() || error.is::<rustix::io::Errno>()
}

fn stop(error: wasmtime::Error) -> Stop {
    match error.downcast::<Stop>() {
        Ok(stop) => stop,
        Err(error) if is_the_machines(&error) => Stop::internal(error),
        Err(error) => Stop::Trap(match error.downcast_ref::<Trap>() {
            Some(Trap::StackOverflow) => "its stack overflowed".into(),
            Some(Trap::UnreachableCodeReached) => "it aborted".into(),
            _ => error.root_cause().to_string(),
        }),
    }
}

type GateArguments = (i64, i64, i64, i64, i64, i64, i64, i64, i64, i64);

async fn pass_gate(mut caller: Caller<'_, Host>, arguments: GateArguments) -> wasmtime::Result<i32> {
    let [number, arguments @ ..] = <[i64; 1 + gate::ARGUMENTS]>::from(arguments);
    let pointer = (number == gate::ASK).then(|| caller.get_export(STACK_POINTER)?.into_global()).flatten();
    let stack_pointer = pointer.and_then(|pointer| pointer.get(&mut caller).i32()).unwrap_or(0).cast_unsigned();
    let (memory, host) = caller.data().memory.ok_or_else(out_of_bounds)?.data_and_store_mut(&mut caller);
    let answer = match number {
        gate::ASK => {
            let request = span(arguments[0].try_into()?, arguments[1].try_into()?);
            let request = memory.get(request).ok_or_else(out_of_bounds)?;
            let door = host.door.as_mut().ok_or_else(|| Stop::Trap("it may not call the host".into()))?;
            host.answer = door.answer(Guest { process: &mut host.process, memory, stack_pointer }, request).await?;
            Ok(host.answer.len().try_into()?)
        }
        gate::TAKE => {
            let answer = std::mem::take(&mut host.answer);
            let into = memory.get_mut(span(arguments[0].try_into()?, answer.len())).ok_or_else(out_of_bounds)?;
            into.copy_from_slice(&answer);
            Ok(0)
        }
        _ => gate::call(&mut host.process, &mut GuestMemory::Unshared(memory), number, arguments).await,
    };
    // An alarm that cut a wait short must be delivered before the guest looks for it.
    if host.process.alarm.is_some_and(|alarm| alarm <= host.process.call.elapsed()) {
        caller.as_context_mut().set_epoch_deadline(0);
    }
    answer
}

/// Runs on the guest's stack whenever its slice ends: delivers a due alarm, and passes the turn.
fn end_slice(mut store: StoreContextMut<Host>) -> wasmtime::Result<UpdateDeadline> {
    let host = store.data_mut();
    let call = host.process.call.clone();
    // The first process is not held to what its children have left, or one of them could make it crash.
    if !host.stack.measure() && host.process.depth > 0 {
        return Err(Trap::StackOverflow.into());
    }
    let due = host.process.alarm.take_if(|alarm| *alarm <= call.elapsed());
    if let Some((function, argument)) = due.and(host.interrupt.clone()) {
        // This callback is unset while it runs, so a handler that outlasts these slices traps.
        store.set_epoch_deadline(1000);
        let handler = std::pin::pin!(function.call_async(store.as_context_mut(), argument));
        match handler.poll(&mut Context::from_waker(Waker::noop())) {
            Poll::Ready(result) => drop(result?),
            Poll::Pending => return Err(Stop::Trap("it blocked while taking a signal".into()).into()),
        }
    }
    let next_turn = async move {
        call.cover().await;
        scheduler::pass().await;
    };
    Ok(UpdateDeadline::YieldCustom(1, Box::pin(next_turn)))
}
