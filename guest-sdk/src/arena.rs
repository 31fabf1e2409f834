//! The global allocator. An instance lives for one row, and growing its memory costs more than a small row does.
//! So the first allocations are cut from a fixed [`Arena`], and only those after it come from the system.

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::{Cell, UnsafeCell};
use std::mem::MaybeUninit;

const SIZE: usize = 256 << 10;

#[cfg(all(target_arch = "wasm32", not(target_feature = "atomics")))]
#[global_allocator]
static ARENA: Arena = Arena::new();

#[repr(C)]
struct Arena {
    used: Cell<usize>,
    bytes: UnsafeCell<MaybeUninit<[u8; SIZE]>>,
}

// SAFETY: without atomics, WebAssembly has one thread.
#[cfg(all(target_arch = "wasm32", not(target_feature = "atomics")))]
unsafe impl Sync for Arena {}

impl Arena {
    #[allow(clippy::large_stack_arrays, reason = "it initialises a static")]
    const fn new() -> Self {
        Self { used: Cell::new(0), bytes: UnsafeCell::new(MaybeUninit::uninit()) }
    }

    fn start(&self) -> *mut u8 {
        self.bytes.get().cast()
    }

    fn offset_of(&self, block: *mut u8) -> Option<usize> {
        Some(block.addr().wrapping_sub(self.start().addr())).filter(|&offset| offset < SIZE)
    }

    /// Makes the last block, at `offset`, this long if there is room.
    fn end_after(&self, offset: usize, size: usize) -> bool {
        let end = offset.checked_add(size).filter(|&end| end <= SIZE);
        end.inspect(|&end| self.used.set(end)).is_some()
    }
}

// SAFETY: live blocks in the arena never overlap, since `used` goes back only over the last one. A block that
// is not in the arena came from `System`, and goes back to it.
unsafe impl GlobalAlloc for Arena {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        let next = self.start().addr() + self.used.get();
        let offset = self.used.get() + (next.wrapping_neg() & (layout.align() - 1));
        if self.end_after(offset, layout.size()) {
            return self.start().wrapping_add(offset);
        }
        // SAFETY: the caller's promises carry over.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        match self.offset_of(block) {
            Some(offset) if offset + layout.size() == self.used.get() => self.used.set(offset),
            Some(_) => {}
            // SAFETY: the block came from `System`, with this layout.
            None => unsafe { System.dealloc(block, layout) },
        }
    }

    unsafe fn realloc(&self, block: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        let Some(offset) = self.offset_of(block) else {
            // SAFETY: the block came from `System`, with this layout.
            return unsafe { System.realloc(block, layout, size) };
        };
        if (offset + layout.size() == self.used.get() && self.end_after(offset, size)) || size <= layout.size() {
            return block;
        }
        // SAFETY: the caller promises a valid size, and the new block is larger than the old and apart from it.
        unsafe {
            let moved = self.alloc(Layout::from_size_align_unchecked(size, layout.align()));
            if !moved.is_null() {
                moved.copy_from_nonoverlapping(block, layout.size());
            }
            moved
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn live_blocks_are_aligned_and_keep_their_bytes() {
        let (arena, mut random) = (Arena::new(), fastrand::Rng::with_seed(1));
        let mut live: Vec<(*mut u8, Layout, u8)> = Vec::new();
        for _ in 0..5000 {
            let (size, fill) = (random.usize(1..600), random.u8(..));
            let old = (!live.is_empty() && random.u8(..3) > 0).then(|| live.remove(random.usize(..live.len())));
            // SAFETY: each block is used within its size, and given back once, with its layout.
            unsafe {
                let holds = |block, len, fill| std::slice::from_raw_parts(block, len).iter().all(|&byte| byte == fill);
                let (block, align) = match old {
                    Some((block, layout, fill)) if random.u8(..3) == 0 => {
                        assert!(holds(block, layout.size(), fill));
                        arena.dealloc(block, layout);
                        continue;
                    }
                    Some((block, layout, fill)) => {
                        let block = arena.realloc(block, layout, size);
                        assert!(holds(block, layout.size().min(size), fill));
                        (block, layout.align())
                    }
                    None => {
                        let align = 1 << random.u8(..8);
                        (arena.alloc(Layout::from_size_align(size, align).unwrap()), align)
                    }
                };
                assert_eq!(block.addr() % align, 0);
                block.write_bytes(fill, size);
                live.push((block, Layout::from_size_align(size, align).unwrap(), fill));
            }
        }
        assert!(live.iter().any(|(block, ..)| arena.offset_of(*block).is_none()), "the arena never ran out");
    }
}
