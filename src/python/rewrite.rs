//! Splits the interpreter into code that imports its memory, and that memory. The code is then compiled once
//! and runs on every snapshot.
//!
//! On the way it exports what the host calls, and redirects two calls to functions added at the end.

use std::collections::HashMap;

use wasm_encoder::reencode::{Reencode, RoundtripReencoder};
use wasm_encoder::{
    BlockType, CodeSection, Encode, ExportKind, ExportSection, Function, FunctionSection, ImportSection, MemArg,
    MemorySection, Module, RawSection, ValType,
};
use wasmparser::{FunctionBody, KnownCustom, Name, Operator, Parser, Payload, TypeRef};
use wasmtime::{Result, format_err};

use super::interpreter::EXPORTS;

/// Part of the cache's key. Raise it when the output of [`rewrite`] changes.
pub(super) const VERSION: &str = "1";

pub(super) struct Parts {
    pub(super) code: Vec<u8>,
    pub(super) memory: Vec<u8>,
}

/// What must be known of the whole module before any of it is written.
#[derive(Default)]
struct Survey<'a> {
    by_name: HashMap<&'a str, u32>,
    /// The type of every function, imported ones first.
    types: Vec<u32>,
    imported: u32,
    memory: Option<wasm_encoder::MemoryType>,
    bodies: Vec<FunctionBody<'a>>,
}

/// Calls of `callee`, made in `callers` or else anywhere, go to `body` instead.
struct Redirect {
    callee: u32,
    callers: Vec<u32>,
    body: Function,
}

pub(super) fn rewrite(wasm: &[u8]) -> Result<Parts> {
    let survey = Survey::of(wasm)?;
    let redirects = [host_call(&survey)?, collector_clock(&survey)?];
    let memory_type = survey.memory.ok_or_else(|| format_err!("the interpreter has no memory"))?;
    let (mut code, mut memory) = (Module::new(), Module::new());
    memory.section(MemorySection::new().memory(memory_type));
    memory.section(ExportSection::new().export("memory", ExportKind::Memory, 0));

    for payload in Parser::new(0).parse_all(wasm) {
        let payload = payload?;
        let raw = payload.as_section().map(|(id, range)| RawSection { id, data: &wasm[range] });
        match (payload, raw) {
            (Payload::ImportSection(reader), _) => {
                let mut imports = ImportSection::new();
                RoundtripReencoder.parse_import_section(&mut imports, reader)?;
                code.section(imports.import("snapshot", "memory", memory_type));
            }
            (Payload::FunctionSection(_), _) => {
                let mut functions = FunctionSection::new();
                let added = redirects.iter().map(|redirect| &survey.types[redirect.callee as usize]);
                for &index in survey.types[survey.imported as usize..].iter().chain(added) {
                    functions.function(index);
                }
                code.section(&functions);
            }
            (Payload::ExportSection(reader), _) => {
                let mut exports = ExportSection::new();
                RoundtripReencoder.parse_export_section(&mut exports, reader)?;
                for name in EXPORTS {
                    exports.export(name, ExportKind::Func, survey.function(name)?);
                }
                code.section(exports.export("__stack_pointer", ExportKind::Global, 0));
            }
            (Payload::CodeSectionStart { .. }, _) => drop(code.section(&bodies(wasm, &survey, &redirects)?)),
            (Payload::DataSection(_), Some(raw)) => drop(memory.section(&raw)),
            (Payload::MemorySection(_) | Payload::DataCountSection { .. } | Payload::CustomSection(_), _)
            | (_, None) => {}
            (_, Some(raw)) => drop(code.section(&raw)),
        }
    }
    Ok(Parts { code: code.finish(), memory: memory.finish() })
}

impl<'a> Survey<'a> {
    fn of(wasm: &'a [u8]) -> Result<Self> {
        let mut survey = Self::default();
        for payload in Parser::new(0).parse_all(wasm) {
            match payload? {
                Payload::ImportSection(reader) => {
                    for import in reader.into_imports() {
                        if let TypeRef::Func(index) = import?.ty {
                            survey.types.push(index);
                            survey.imported += 1;
                        }
                    }
                }
                Payload::FunctionSection(reader) => survey.types.extend(reader.into_iter().flatten()),
                Payload::MemorySection(reader) => survey.memory = reader.into_iter().flatten().next().map(Into::into),
                Payload::CodeSectionEntry(body) => survey.bodies.push(body),
                Payload::CustomSection(section) => {
                    let KnownCustom::Name(names) = section.as_known() else { continue };
                    for names in names {
                        if let Name::Function(functions) = names? {
                            survey.by_name.extend(
                                functions.into_iter().flatten().map(|function| (function.name, function.index)),
                            );
                        }
                    }
                }
                _ => {}
            }
        }
        Ok(survey)
    }

    fn function(&self, name: &str) -> Result<u32> {
        self.by_name.get(name).copied().ok_or_else(|| format_err!("the interpreter has no function `{name}`"))
    }
}

fn bodies(wasm: &[u8], survey: &Survey, redirects: &[Redirect]) -> Result<CodeSection> {
    let first_added = u32::try_from(survey.types.len())?;
    let mut section = CodeSection::new();
    for (caller, body) in (survey.imported..).zip(&survey.bodies) {
        let (mut bytes, mut copied) = (Vec::new(), body.range().start);
        let mut operators = body.get_operators_reader()?;
        while !operators.eof() {
            let (Operator::Call { function_index }, start) = operators.read_with_offset()? else { continue };
            let applies =
                |it: &Redirect| it.callee == function_index && (it.callers.is_empty() || it.callers.contains(&caller));
            if let Some((added, _)) = (first_added..).zip(redirects).find(|(_, redirect)| applies(redirect)) {
                bytes.extend(&wasm[copied..start]);
                wasm_encoder::Instruction::Call(added).encode(&mut bytes);
                copied = operators.original_position();
            }
        }
        bytes.extend(&wasm[copied..body.range().end]);
        section.raw(&bytes);
    }
    for redirect in redirects {
        section.function(&redirect.body);
    }
    Ok(section)
}

const UNALIGNED: MemArg = MemArg { offset: 0, align: 0, memory_index: 0 };

/// The build expects `host.call(request, len, answer_out, len_out)` to allocate its answer by calling back
/// into the guest, which would take a second native stack. This does it in the door's two steps.
fn host_call(survey: &Survey) -> Result<Redirect> {
    let (door, allocate) = (survey.function("host_door_call")?, survey.function("host_alloc")?);
    let (answer, len) = (4, 5);
    let mut body = Function::new([(2, ValType::I32)]);
    let mut code = body.instructions();
    code.local_get(0).local_get(1).i32_const(0).i32_const(0).call(door).local_tee(len);
    code.i32_const(1).i32_add().call(allocate).local_tee(answer);
    code.i32_eqz().if_(BlockType::Empty).unreachable().end();
    code.local_get(2).local_get(answer).i32_store(UNALIGNED).local_get(3).local_get(len).i32_store(UNALIGNED);
    code.local_get(answer).local_get(len).i32_const(1).i32_const(0).call(door).end();
    Ok(Redirect { callee: door, callers: Vec::new(), body })
}

/// The garbage collector times itself. That must not count as a grader reading the clock.
fn collector_clock(survey: &Survey) -> Result<Redirect> {
    let mut body = Function::new([]);
    body.instructions().local_get(0).i64_const(0).i64_store(UNALIGNED).i32_const(0).end();
    let callers = vec![survey.function("gc_collect_main")?, survey.function("_PyGC_Collect")?];
    Ok(Redirect { callee: survey.function("PyTime_PerfCounterRaw")?, callers, body })
}
