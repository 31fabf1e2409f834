//! Splits the interpreter into code that imports its memory, and that memory. The code is then compiled once
//! and runs on every snapshot.
//!
//! The code is also made quick to instantiate: its table becomes code, and its many WASI imports become stubs
//! that call a single one. Every function keeps its index, and new ones are added at the end.

mod survey;
mod table;
mod widen;

use std::collections::BTreeMap;

use wasm_encoder::reencode::{Reencode, RoundtripReencoder};
use wasm_encoder::{
    BlockType, CodeSection, ConstExpr, Encode, EntityType, ExportKind, ExportSection, Function, FunctionSection,
    GlobalSection, GlobalType, ImportSection, Instruction, MemArg, MemorySection, Module, RawSection, TypeSection,
    ValType,
};
use wasmparser::{FuncType, Operator, Parser, Payload};
use wasmtime::{Result, format_err};

use super::interpreter::EXPORTS;
use crate::sandbox::gate;
use survey::Survey;

/// Part of the cache's key. Raise it when the output of [`rewrite`] changes.
pub(super) const VERSION: &str = "3";

/// The function index of the one import.
const GATE: u32 = 0;

pub(super) struct Parts {
    pub(super) code: Vec<u8>,
    pub(super) memory: Vec<u8>,
}

/// Each `site`, in `callers` or else anywhere, becomes a call of `body`.
struct Redirect {
    site: Site,
    callers: Vec<u32>,
    body: Function,
}

#[derive(Clone, Copy, PartialEq)]
enum Site {
    /// A call of this function.
    Call(u32),
    /// A read of the C variable at this address.
    Read(u64),
    /// This number.
    Constant(i32),
}

/// The three sections that describe functions.
#[derive(Default)]
struct Functions {
    types: TypeSection,
    signatures: FunctionSection,
    bodies: CodeSection,
}

pub(super) fn rewrite(wasm: &[u8]) -> Result<Parts> {
    let survey = Survey::of(wasm)?;
    let mut functions = Functions::of(wasm, &survey)?;
    let gate_type = functions.types.len();
    functions.types.ty().function([ValType::I64; 1 + gate::ARGUMENTS], [ValType::I32]);
    let memory_type = survey.memory.ok_or_else(|| format_err!("the interpreter has no memory"))?;
    let (mut code, mut memory) = (Module::new(), Module::new());
    memory.section(MemorySection::new().memory(memory_type));
    memory.section(ExportSection::new().export("memory", ExportKind::Memory, 0));

    let mut imports = ImportSection::new();
    imports.import("gradebox", "gate", EntityType::Function(gate_type)).import("snapshot", "memory", memory_type);
    code.section(&functions.types).section(&imports).section(&functions.signatures);
    for payload in Parser::new(0).parse_all(wasm) {
        let payload = payload?;
        let raw = payload.as_section().map(|(id, range)| RawSection { id, data: &wasm[range] });
        match (payload, raw) {
            (Payload::TagSection(_), Some(raw)) => drop(code.section(&raw)),
            (Payload::GlobalSection(reader), _) => {
                let mut globals = GlobalSection::new();
                RoundtripReencoder.parse_global_section(&mut globals, reader)?;
                let spare = GlobalType { val_type: ValType::I32, mutable: true, shared: false };
                code.section(globals.global(spare, &ConstExpr::i32_const(0)));
            }
            (Payload::ExportSection(reader), _) => {
                let mut exports = ExportSection::new();
                RoundtripReencoder.parse_export_section(&mut exports, reader)?;
                for name in EXPORTS {
                    exports.export(name, ExportKind::Func, survey.function(name)?);
                }
                code.section(exports.export("__stack_pointer", ExportKind::Global, 0));
            }
            (Payload::DataSection(_), Some(raw)) => drop(memory.section(&raw)),
            _ => {}
        }
    }
    code.section(&functions.bodies);
    Ok(Parts { code: code.finish(), memory: memory.finish() })
}

impl Functions {
    fn of(wasm: &[u8], survey: &Survey) -> Result<Self> {
        let mut this = Self::default();
        for signature in &survey.types {
            this.types.ty().func_type(&RoundtripReencoder.func_type(signature.clone())?);
        }
        let type_of = |function: u32| survey.function_types[function as usize];
        // The first import, `host.call`, gives its index to the gate. Its one caller is redirected.
        for (function, name) in (0..).zip(&survey.imports).skip(1) {
            this.add(type_of(function), &stub(name, &survey.types[type_of(function) as usize])?);
        }

        let mut redirects =
            vec![host_call(survey)?, collector_clock(survey)?, parser_depth(survey)?, empty_path(survey)?];
        redirects.extend(widen::redirects(survey)?);
        let first_redirect = u32::try_from(survey.function_types.len())?;
        let first_dispatcher = first_redirect + u32::try_from(redirects.len())?;
        let mut dispatchers = BTreeMap::new();
        for (caller, body) in (u32::try_from(survey.imports.len())?..).zip(&survey.bodies) {
            let (mut bytes, mut copied) = (Vec::new(), body.range().start);
            let own: Vec<_> = (first_redirect..).zip(&redirects).filter(|(_, it)| it.applies_in(caller)).collect();
            let redirected = |site| own.iter().find(|(_, it)| it.site == site).map(|it| it.0);
            let mut operators = body.get_operators_reader()?;
            while !operators.eof() {
                let (operator, start) = operators.read_with_offset()?;
                let instead = match operator {
                    Operator::Call { function_index } => redirected(Site::Call(function_index)),
                    Operator::I32Load { memarg } => redirected(Site::Read(memarg.offset)),
                    Operator::I32Const { value } => redirected(Site::Constant(value)),
                    Operator::CallIndirect { type_index, .. } => {
                        let next = first_dispatcher + u32::try_from(dispatchers.len())?;
                        Some(*dispatchers.entry(type_index).or_insert(next))
                    }
                    _ => None,
                };
                if let Some(function) = instead {
                    bytes.extend(&wasm[copied..start]);
                    Instruction::Call(function).encode(&mut bytes);
                    copied = operators.original_position();
                }
            }
            bytes.extend(&wasm[copied..body.range().end]);
            this.signatures.function(type_of(caller));
            this.bodies.raw(&bytes);
        }

        for redirect in &redirects {
            let like = match redirect.site {
                Site::Call(callee) => callee,
                // Any function that takes and gives as many words will do.
                Site::Read(_) => survey.function("host_alloc")?,
                Site::Constant(_) => survey.function("PyThreadState_Get")?,
            };
            this.add(type_of(like), &redirect.body);
        }
        let entries = table::by_type(&survey.table, &survey.function_types);
        for type_index in dispatchers.into_iter().map(|(key, index)| (index, key)).collect::<BTreeMap<_, _>>().values()
        {
            let signature = RoundtripReencoder.func_type(survey.types[*type_index as usize].clone())?;
            let entries = entries.get(type_index).map_or(&[][..], Vec::as_slice);
            this.add(this.types.len(), &table::dispatcher(signature.params().len().try_into()?, entries));
            let parameters = [signature.params(), &[ValType::I32]].concat();
            this.types.ty().function(parameters, signature.results().to_vec());
        }
        Ok(this)
    }

    fn add(&mut self, type_index: u32, body: &Function) {
        self.signatures.function(type_index);
        self.bodies.function(body);
    }
}

impl Redirect {
    fn applies_in(&self, caller: u32) -> bool {
        self.callers.is_empty() || self.callers.contains(&caller)
    }
}

/// Passes its arguments to the gate, as the host function `name`.
fn stub(name: &str, signature: &FuncType) -> Result<Function> {
    let mut body = Function::new([]);
    let mut code = body.instructions();
    code.i64_const(gate::number(name).ok_or_else(|| format_err!("the host has no function `{name}`"))?);
    for (local, kind) in (0..).zip(signature.params()) {
        code.local_get(local);
        if *kind == wasmparser::ValType::I32 {
            code.i64_extend_i32_u();
        }
    }
    finish_gate_call(&mut code, signature.params().len());
    if signature.results().is_empty() {
        code.drop();
    }
    code.end();
    Ok(body)
}

fn finish_gate_call(code: &mut wasm_encoder::InstructionSink, given: usize) {
    for _ in given..gate::ARGUMENTS {
        code.i64_const(0);
    }
    code.call(GATE);
}

const UNALIGNED: MemArg = MemArg { offset: 0, align: 0, memory_index: 0 };

/// The build expects `host.call(request, len, answer_out, len_out)` to allocate its answer by calling back
/// into the guest, which would take a second native stack. This does it in the door's two steps.
fn host_call(survey: &Survey) -> Result<Redirect> {
    let (door, allocate) = (survey.function("host_door_call")?, survey.function("host_alloc")?);
    let (answer, len) = (4, 5);
    let mut body = Function::new([(2, ValType::I32)]);
    let mut code = body.instructions();
    code.i64_const(gate::ASK).local_get(0).i64_extend_i32_u().local_get(1).i64_extend_i32_u();
    finish_gate_call(&mut code, 2);
    code.local_tee(len).i32_const(1).i32_add().call(allocate).local_tee(answer);
    code.i32_eqz().if_(BlockType::Empty).unreachable().end();
    code.local_get(2).local_get(answer).i32_store(UNALIGNED).local_get(3).local_get(len).i32_store(UNALIGNED);
    code.i64_const(gate::TAKE).local_get(answer).i64_extend_i32_u();
    finish_gate_call(&mut code, 1);
    code.end();
    Ok(Redirect { site: Site::Call(door), callers: Vec::new(), body })
}

/// The parser stops at depth 4,000 on WASI and 6,000 natively, so it starts counting from below zero.
fn parser_depth(survey: &Survey) -> Result<Redirect> {
    let (parse, level) = (survey.function("_PyPegen_parse")?, MemArg { offset: 88, ..UNALIGNED });
    let mut body = Function::new([]);
    body.instructions().local_get(0).i32_const(4000 - 6000).i32_store(level).local_get(0).call(parse).end();
    Ok(Redirect { site: Site::Call(parse), callers: Vec::new(), body })
}

/// The garbage collector times itself. That must not count as a grader reading the clock.
fn collector_clock(survey: &Survey) -> Result<Redirect> {
    let mut body = Function::new([]);
    body.instructions().local_get(0).i64_const(0).i64_store(UNALIGNED).i32_const(0).end();
    let callers = vec![survey.function("gc_collect_main")?, survey.function("_PyGC_Collect")?];
    Ok(Redirect { site: Site::Call(survey.function("PyTime_PerfCounterRaw")?), callers, body })
}

/// The C library takes an empty path for the working directory. On Linux it names nothing.
fn empty_path(survey: &Survey) -> Result<Redirect> {
    let find = survey.function("__wasilibc_find_relpath_alloc")?;
    let mut body = Function::new([]);
    let mut code = body.instructions();
    code.local_get(0).i32_load8_u(UNALIGNED).i32_eqz().if_(BlockType::Empty).i32_const(-1).return_().end();
    code.local_get(0).local_get(1).local_get(2).local_get(3).local_get(4).call(find).end();
    Ok(Redirect { site: Site::Call(find), callers: Vec::new(), body })
}
