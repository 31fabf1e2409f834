//! Replaces the interpreter's function table with code.
//!
//! A table belongs to an instance, so each row would fill in the entries that it uses and then have them
//! cleared. This one never changes, so an indirect call can go to a *dispatcher* for its signature, which
//! jumps to the function by its number and traps on any other number, as the table would.

use std::collections::BTreeMap;

use wasm_encoder::{BlockType, Function, InstructionSink};

/// A jump table may have this many slots for each function in it. Sparser entries are split by comparisons.
const MOST_SLOTS_PER_ENTRY: usize = 32;

/// A slot of the table, and the function in it.
pub(super) type Entry = (u32, u32);

/// The table's entries by the type of their function, each list in the order of the slots.
pub(super) fn by_type(entries: &[Entry], function_types: &[u32]) -> BTreeMap<u32, Vec<Entry>> {
    let mut found = BTreeMap::<_, Vec<_>>::new();
    for &entry in entries {
        found.entry(function_types[entry.1 as usize]).or_default().push(entry);
    }
    found
}

/// A function that takes `parameters` arguments and then a slot, and calls what is in the slot.
pub(super) fn dispatcher(parameters: u32, entries: &[Entry]) -> Function {
    let mut function = Function::new([]);
    let mut code = function.instructions();
    select(&mut code, parameters, entries);
    code.end();
    function
}

fn select(code: &mut InstructionSink, parameters: u32, entries: &[Entry]) {
    let slot = parameters;
    let (Some(&(first, _)), Some(&(last, _))) = (entries.first(), entries.last()) else {
        code.unreachable();
        return;
    };
    if (last - first) as usize >= entries.len() * MOST_SLOTS_PER_ENTRY {
        let (low, high) = entries.split_at(entries.partition_point(|entry| entry.0 <= first.midpoint(last)));
        code.local_get(slot).i32_const(first.midpoint(last).cast_signed()).i32_le_u().if_(BlockType::Empty);
        select(code, parameters, low);
        code.end();
        return select(code, parameters, high);
    }
    // Leaving the innermost block traps, and leaving the nth one around it calls the nth entry.
    let mut depths = vec![0; (last - first) as usize + 1];
    code.block(BlockType::Empty);
    for (depth, entry) in (1..).zip(entries) {
        depths[(entry.0 - first) as usize] = depth;
        code.block(BlockType::Empty);
    }
    code.local_get(slot).i32_const(first.cast_signed()).i32_sub().br_table(depths, 0).end().unreachable();
    for &(_, function) in entries {
        code.end();
        for parameter in 0..parameters {
            code.local_get(parameter);
        }
        code.return_call(function);
    }
}
