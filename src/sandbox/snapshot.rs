//! A [`Snapshot`] is a module that only defines a memory and its contents. Code that imports its memory runs
//! on any snapshot, copy-on-write, without being compiled again.

use std::ops::Range;
use std::path::Path;

use wasm_encoder::{ConstExpr, Encode, ExportKind, ExportSection, MemorySection, MemoryType, SectionId};
use wasmtime::{Instance, Module, Store};

use super::reset::release;
use super::{Engine, Stop};

pub(super) const PAGE: usize = 1 << 16;

#[derive(Clone)]
pub(crate) struct Snapshot {
    pub(super) module: Module,
}

/// How a memory differs from the snapshot that it started on.
pub(crate) struct Patch {
    pub(super) memory_len: usize,
    /// Each with its offset.
    pub(super) blocks: Vec<(usize, Box<[u8]>)>,
}

impl Patch {
    const BLOCK: usize = 4096;

    /// How `memory` differs from `base` from `start` on, unless that is more than a small part of it.
    pub(crate) fn between(base: &Snapshot, memory: &[u8], start: u32) -> Result<Option<Self>, Stop> {
        let mut store = Store::new(base.module.engine(), ());
        store.set_epoch_deadline(u64::from(u32::MAX));
        let holder = Instance::new(&mut store, &base.module, &[]).map_err(Stop::internal)?;
        let before = holder.get_memory(&mut store, "memory").map_or(&mut [][..], |it| it.data_mut(&mut store));
        let blocks = (0..).step_by(Self::BLOCK).zip(memory.chunks(Self::BLOCK)).skip(start as usize / Self::BLOCK);
        let changed =
            blocks.filter(|&(at, block)| block != before.get(at..at + Self::BLOCK).unwrap_or(&[0; Self::BLOCK]));
        let most = memory.len() / 16 / Self::BLOCK;
        let blocks: Vec<_> = changed.take(most).map(|(at, block)| (at, block.into())).collect();
        release(before);
        Ok((blocks.len() < most).then_some(Self { memory_len: memory.len(), blocks }))
    }

    pub(crate) fn len(&self) -> usize {
        self.blocks.len() * Self::BLOCK
    }
}

impl Snapshot {
    /// Keeps this part of `memory`. The rest reads as zeros.
    pub(crate) fn of(engine: &Engine, memory: &[u8], kept: Range<usize>) -> Result<Self, Stop> {
        let mut memories = MemorySection::new();
        let minimum = (memory.len() / PAGE) as u64;
        memories.memory(MemoryType { minimum, maximum: None, memory64: false, shared: false, page_size_log2: None });
        let mut module = wasm_encoder::Module::new();
        module.section(&memories).section(ExportSection::new().export("memory", ExportKind::Memory, 0));

        // The data section is written in place, since `DataSection` would copy the memory twice more.
        let start = u32::try_from(kept.start).map_err(Stop::internal)?;
        let data = memory.get(kept).unwrap_or_default();
        let mut header = vec![1, 0];
        ConstExpr::i32_const(start.cast_signed()).encode(&mut header);
        data.len().encode(&mut header);
        let mut wasm = module.finish();
        wasm.push(SectionId::Data as u8);
        (header.len() + data.len()).encode(&mut wasm);
        wasm.extend(header);
        wasm.extend_from_slice(data);
        Ok(Self { module: Module::new(&engine.wasm, wasm).map_err(Stop::internal)? })
    }

    pub(crate) fn to_bytes(&self) -> Result<Vec<u8>, Stop> {
        self.module.serialize().map_err(Stop::internal)
    }

    /// Maps a file that holds [`to_bytes`](Self::to_bytes). It must lie in our private cache.
    pub(crate) fn load(engine: &Engine, cached: &Path) -> Result<Self, Stop> {
        Ok(Self { module: load_compiled(&engine.wasm, cached)? })
    }

    /// The size of the memory.
    pub(crate) fn len(&self) -> usize {
        let pages = self.module.resources_required().max_initial_memory_size.unwrap_or(0);
        usize::try_from(pages).unwrap_or(0) * PAGE
    }
}

#[expect(unsafe_code)]
pub(super) fn load_compiled(engine: &wasmtime::Engine, cached: &Path) -> Result<Module, Stop> {
    // SAFETY: the file is this engine's own output. It lies in a folder that only this user can write to,
    // was complete before it got its name, and is replaced or removed but never changed.
    unsafe { Module::deserialize_file(engine, cached) }.map_err(Stop::internal)
}
