//! A [`Program`] is a user's compiled module, which brings its own memory. It may import WASI and some
//! [`HostFunction`]s, through which it exchanges [`Mail`] with the host. It cannot reach the gate.

use std::path::Path;

use wasmtime::{Caller, InstancePre, Linker};

use super::engine::{HOST_STACK, config, pool};
use super::instance::{Host, span};
use super::snapshot::load_compiled;
use super::{Call, Engine, Instance, Process, Stop};

/// Eight times wasmtime's default. Compilers keep arrays and structs in guest memory, so frames here are small.
const STACK: usize = 4 << 20;

/// The bytes that the host has for a guest, and those that the guest has left for the host.
#[derive(Default)]
pub(crate) struct Mail {
    pub(crate) input: Vec<u8>,
    pub(crate) output: Option<Vec<u8>>,
}

/// An import of type `(start: i32, len: i32) -> ()`. It must bound its own work.
pub(crate) type HostFunction = fn(Exchange) -> Result<(), Stop>;

/// What a [`HostFunction`] can reach.
pub(crate) struct Exchange<'a> {
    /// The part of its memory that the guest named, if there is such a part.
    pub(crate) bytes: Option<&'a mut [u8]>,
    pub(crate) mail: &'a mut Mail,
    pub(crate) call: &'a Call,
}

pub(crate) struct Program(InstancePre<Host>);

impl Program {
    /// Maps a file that holds the output of [`Engine::compile`]. It must lie in our private cache. The error
    /// names any import that is unknown or has the wrong type.
    pub(crate) fn load(
        engine: &Engine,
        cached: &Path,
        namespace: &str,
        functions: &[(&str, HostFunction)],
    ) -> Result<Self, String> {
        let engine = engine.for_programs().map_err(|stop| stop.to_string())?;
        let module = load_compiled(engine, cached).map_err(|stop| stop.to_string())?;
        let link = || {
            let mut linker = Linker::new(engine);
            wasmtime_wasi::p1::wasi_snapshot_preview1::add_to_linker(&mut linker, |host: &mut Host| &mut host.process)?;
            let memory = module.get_export_index("memory");
            for &(name, function) in functions {
                linker.func_wrap(namespace, name, move |mut caller: Caller<Host>, start: u32, len: u32| {
                    // Looked up on each call, since a start function runs before the instance is ours to ask.
                    let memory = memory.and_then(|memory| caller.get_module_export(&memory)?.into_memory());
                    let memory = memory.ok_or_else(|| Stop::Trap("it exports no `memory`".into()))?;
                    let (memory, host) = memory.data_and_store_mut(&mut caller);
                    let bytes = memory.get_mut(span(start, len as usize));
                    wasmtime::Result::<()>::Ok(function(Exchange {
                        bytes,
                        mail: &mut host.mail,
                        call: &host.process.call,
                    })?)
                })?;
            }
            linker.instantiate_pre(&module)
        };
        link().map(Self).map_err(|error| format!("{error:#}"))
    }

    pub(crate) fn exports(&self, name: &str) -> bool {
        self.0.module().get_export_index(name).is_some()
    }

    pub(crate) fn imports(&self, name: &str) -> bool {
        self.0.module().imports().any(|import| import.name() == name)
    }

    /// Instantiates it, which runs any start function. This must be awaited within [`Call::run`].
    pub(crate) async fn start(&self, process: Process, input: Vec<u8>) -> Result<Instance, Stop> {
        let mut store = Host::store(self.0.module().engine(), process, None);
        store.data_mut().mail.input = input;
        let linked = self.0.instantiate_async(&mut store).await;
        Instance::adopt(store, linked)
    }
}

impl Engine {
    /// The interpreter's stacks are so large that an overflow is costly, and giving them back is a fifth of a
    /// small program's row. These are small enough to keep, well within a seat's memory.
    fn for_programs(&self) -> Result<&wasmtime::Engine, Stop> {
        if let Some(engine) = self.for_programs.get() {
            return Ok(engine);
        }
        let mut on_demand = config();
        on_demand.max_wasm_stack(STACK).async_stack_size(STACK + HOST_STACK).async_stack_zeroing(false);
        let pooled = wasmtime::Engine::new(on_demand.clone().allocation_strategy(pool(self.admission.processes())));
        let engine = pooled.or_else(|_| wasmtime::Engine::new(&on_demand)).map_err(Stop::internal)?;
        Ok(self.for_programs.get_or_init(|| engine))
    }
}

impl Instance {
    pub(crate) fn take_output(&mut self) -> Option<Vec<u8>> {
        self.store.data_mut().mail.output.take()
    }
}
