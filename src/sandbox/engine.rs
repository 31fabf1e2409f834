//! The one wasmtime engine of this process: its settings, its pools and the thread that ends time slices.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::{Arc, Mutex, OnceLock};
use std::thread::{self, Thread};
use std::time::Duration;

use wasmtime::{Collector, Config, Enabled, PoolingAllocationConfig};

use super::admission::Admission;
use super::{Stop, lock};

/// How long a guest computes before others get a turn.
pub(super) const SLICE: Duration = Duration::from_millis(4);

/// CPython checks its C stack, which lives in guest memory, and cannot see this one. Its JSON parser uses
/// about 30 bytes here for each byte there, and must reach `RecursionError` first.
pub(super) const WASM_STACK: usize = 512 << 20;
pub(super) const HOST_STACK: usize = 2 << 20;

/// The most elements that one table may hold.
pub(crate) const TABLE_ELEMENTS: usize = 1 << 17;

pub(crate) struct Engine {
    pub(super) wasm: wasmtime::Engine,
    /// For users' own modules, made on first use.
    pub(super) for_programs: Arc<OnceLock<wasmtime::Engine>>,
    pub(super) admission: Arc<Admission>,
    ticker: Thread,
    /// Each call holds a clone, and the ticker rests when there is none.
    calls: Arc<()>,
    pid: u32,
}

impl Engine {
    /// Threads do not survive `fork`, and a lost ticker is a lost time limit, so each process has its own.
    pub(crate) fn shared() -> Result<Arc<Self>, Stop> {
        static SHARED: Mutex<Option<Arc<Engine>>> = Mutex::new(None);
        let mut shared = lock(&SHARED);
        if let Some(engine) = shared.as_ref().filter(|engine| !engine.is_inherited()) {
            return Ok(engine.clone());
        }
        let engine = Arc::new(Self::new()?);
        // Dropping a parent's engine could wait on a lock that one of its threads held.
        std::mem::forget(shared.replace(engine.clone()));
        Ok(engine)
    }

    /// Whether this engine was made before a `fork`, and so must not run guests.
    pub(crate) fn is_inherited(&self) -> bool {
        self.pid != std::process::id()
    }

    fn new() -> Result<Self, Stop> {
        let admission = Arc::new(Admission::for_this_machine());
        let pooled = wasmtime::Engine::new(config().allocation_strategy(pool(admission.processes())));
        // The pool reserves terabytes of address space, which some machines refuse.
        let wasm = pooled.or_else(|_| wasmtime::Engine::new(&config())).map_err(Stop::internal)?;
        let for_programs: Arc<OnceLock<wasmtime::Engine>> = Arc::default();
        let calls = Arc::new(());
        let (first, second, watched) = (wasm.clone(), for_programs.clone(), Arc::downgrade(&calls));
        let ticker = thread::Builder::new().name("gradebox-epochs".into()).spawn(move || {
            loop {
                for _ in 0..100 {
                    thread::sleep(SLICE);
                    first.increment_epoch();
                    second.get().inspect(|engine| engine.increment_epoch());
                }
                if watched.strong_count() <= 1 {
                    thread::park();
                }
            }
        });
        let ticker = ticker.map_err(Stop::internal)?.thread().clone();
        Ok(Self { wasm, for_programs, admission, ticker, calls, pid: std::process::id() })
    }

    /// Slices go on ending for as long as the result is held.
    pub(super) fn keep_ticking(&self) -> Arc<()> {
        let held = self.calls.clone();
        self.ticker.unpark();
        held
    }

    /// Changes whenever compiled code from another release or processor would not load.
    pub(crate) fn fingerprint(&self) -> u64 {
        let mut hasher = DefaultHasher::new();
        self.wasm.precompile_compatibility_hash().hash(&mut hasher);
        hasher.finish()
    }

    /// Compiles on every core, with no bound on time or memory.
    pub(crate) fn compile(wasm: &[u8]) -> Result<Vec<u8>, Stop> {
        wasmtime::Engine::new(config().parallel_compilation(true))
            .and_then(|engine| engine.precompile_module(wasm))
            .map_err(Stop::internal)
    }
}

pub(super) fn config() -> Config {
    let mut config = Config::new();
    config
        .epoch_interruption(true)
        .wasm_exceptions(true)
        .wasm_gc(false)
        .wasm_memory64(false)
        .relaxed_simd_deterministic(true)
        .collector(Collector::DeferredReferenceCounting)
        .max_wasm_stack(WASM_STACK)
        .async_stack_size(WASM_STACK + HOST_STACK)
        .async_stack_zeroing(true)
        .memory_guaranteed_dense_image_size(u64::from(u32::MAX))
        .wasm_backtrace_max_frames(None)
        .generate_address_map(false)
        .native_unwind_info(false)
        .macos_use_mach_ports(false)
        .parallel_compilation(false);
    config
}

pub(super) fn pool(processes: u32) -> PoolingAllocationConfig {
    let mut pool = PoolingAllocationConfig::new();
    // A process has two instances (memory, code), two memories (its own, its exceptions') and, while it
    // takes a signal, two stacks.
    pool.total_core_instances(2 * processes)
        .total_memories(2 * processes)
        .total_stacks(2 * processes)
        .total_gc_heaps(processes)
        .total_tables(processes)
        .table_elements(TABLE_ELEMENTS)
        .max_core_instance_size(16 << 20)
        .max_unused_warm_slots(processes / 16)
        .async_stack_keep_resident(32 << 10);
    // Restoring written pages in place is far cheaper than faulting them in again, but only if the kernel
    // can say which they are.
    if PoolingAllocationConfig::is_pagemap_scan_available() {
        pool.pagemap_scan(Enabled::Yes).linear_memory_keep_resident(48 << 20).table_keep_resident(1 << 20);
    }
    pool
}
