//! Refuses a module that is not a grader, or that the sandbox cannot hold. Validation can be slow, so this runs
//! in the compiler's process. The names and types of imported functions are left to the linker.

use wasmparser::types::{EntityType, TypesRef};
use wasmparser::{ElementItems, ElementKind, Parser, Payload, ValType, Validator, WasmFeatures};

use super::abi::{COMMAND, GRADE, HOST, INITIALIZE, WASI};
use crate::sandbox::TABLE_ELEMENTS;

const FEATURES: WasmFeatures = WasmFeatures::WASM2
    .union(WasmFeatures::EXCEPTIONS)
    .union(WasmFeatures::EXTENDED_CONST)
    .union(WasmFeatures::RELAXED_SIMD)
    .union(WasmFeatures::TAIL_CALL);

pub(super) fn check(wasm: &[u8]) -> Result<(), String> {
    if Parser::is_component(wasm) {
        return Err("it is a component, and only core modules are accepted\n\
                    hint: build for wasm32-wasip1 or wasm32-unknown-unknown, not wasip2"
            .into());
    }
    if !Parser::is_core_wasm(wasm) {
        return Err("it is not a WebAssembly module in the binary format".into());
    }
    let types = Validator::new_with_features(FEATURES).validate_all(wasm).map_err(|error| {
        let hint = "it may be cut short, or use threads, GC, 64-bit or several memories, or legacy exceptions";
        format!("it is not a valid module: {error}\nhint: {hint}")
    })?;
    let types = types.as_ref();
    check_imports(types)?;
    check_tables(types)?;
    check_segments(wasm)?;
    check_exports(types)
}

fn check_imports(types: TypesRef) -> Result<(), String> {
    let mut imports = types.core_imports().into_iter().flatten();
    let unknown = imports.find(|(from, _, what)| ![HOST, WASI].contains(from) || !matches!(what, EntityType::Func(_)));
    let Some((from, name, _)) = unknown else { return Ok(()) };
    let hint = if from.starts_with("gradebox_v") && from != HOST {
        "it was built for another version of gradebox".to_owned()
    } else if from.contains("wbindgen") || from == "gojs" {
        "it was built to run beside JavaScript; build it for WASI preview 1".to_owned()
    } else {
        format!("a grader may import only the functions of `{WASI}` and `{HOST}`")
    };
    Err(format!("unknown import: `{from}::{name}`\nhint: {hint}"))
}

fn check_tables(types: TypesRef) -> Result<(), String> {
    match types.table_count() {
        1 if types.table_at(0).initial > TABLE_ELEMENTS as u64 => {
            Err(format!("its table has {} elements, and may have {TABLE_ELEMENTS}", types.table_at(0).initial))
        }
        0 | 1 => Ok(()),
        count => Err(format!("it has {count} tables, and may have one")),
    }
}

/// Each instance holds these outside its memory, at many times their size in the module.
fn check_segments(wasm: &[u8]) -> Result<(), String> {
    let segments = Parser::new(0).parse_all(wasm).flatten().find_map(|payload| match payload {
        Payload::ElementSection(segments) => Some(segments),
        _ => None,
    });
    let passive = segments.into_iter().flatten().flatten().filter(|it| matches!(it.kind, ElementKind::Passive));
    let lengths = passive.map(|segment| match segment.items {
        ElementItems::Functions(items) => items.count() as usize,
        ElementItems::Expressions(_, items) => items.count() as usize,
    });
    match lengths.sum() {
        ..=TABLE_ELEMENTS => Ok(()),
        count => Err(format!("its passive segments have {count} elements, and may have {TABLE_ELEMENTS}")),
    }
}

fn check_exports(types: TypesRef) -> Result<(), String> {
    let export = |wanted| types.core_exports()?.find(|(name, _)| *name == wanted).map(|(_, what)| what);
    let has_function = |name, params: &[ValType], results: &[ValType], spelt| match export(name) {
        None => Ok(false),
        Some(EntityType::Func(id))
            if types[id].unwrap_func().params() == params && types[id].unwrap_func().results() == results =>
        {
            Ok(true)
        }
        Some(_) => Err(format!("its export `{name}` must be a function {spelt}")),
    };
    if has_function(GRADE, &[ValType::I32], &[ValType::F64], "(i32) -> f64")? {
        has_function(INITIALIZE, &[], &[], "() -> ()")?;
    } else if !has_function(COMMAND, &[], &[], "() -> ()")? {
        return Err(format!(
            "it exports neither `{GRADE}` nor `{COMMAND}`\n\
             hint: in Rust, add `gradebox_guest::grader!(grade);`, and in other languages build a WASI command"
        ));
    }
    match export("memory") {
        Some(EntityType::Memory(_)) => Ok(()),
        _ => Err("it does not export its memory as `memory`".into()),
    }
}
