//! What must be known of the whole interpreter before any of it is rewritten.

use std::collections::HashMap;

use wasmparser::{
    ElementItems, ElementKind, FuncType, FunctionBody, KnownCustom, Name, Operator, Parser, Payload, TypeRef,
};
use wasmtime::{Result, bail, format_err};

use super::table::Entry;

#[derive(Default)]
pub(super) struct Survey<'a> {
    by_name: HashMap<&'a str, u32>,
    pub(super) types: Vec<FuncType>,
    /// The type of every function, imported ones first.
    pub(super) function_types: Vec<u32>,
    pub(super) imports: Vec<&'a str>,
    pub(super) memory: Option<wasm_encoder::MemoryType>,
    /// The index of a global that is added for the redirects' use. It is 0 in each new instance.
    pub(super) spare_global: u32,
    pub(super) table: Vec<Entry>,
    pub(super) bodies: Vec<FunctionBody<'a>>,
}

impl<'a> Survey<'a> {
    pub(super) fn of(wasm: &'a [u8]) -> Result<Self> {
        let mut survey = Self::default();
        for payload in Parser::new(0).parse_all(wasm) {
            match payload? {
                Payload::TypeSection(reader) => survey.types = reader.into_iter_err_on_gc_types().flatten().collect(),
                Payload::ImportSection(reader) => {
                    for import in reader.into_imports().flatten() {
                        let TypeRef::Func(index) = import.ty else { bail!("`{}` is not a function", import.name) };
                        survey.function_types.push(index);
                        survey.imports.push(import.name);
                    }
                }
                Payload::FunctionSection(reader) => survey.function_types.extend(reader.into_iter().flatten()),
                Payload::MemorySection(reader) => survey.memory = reader.into_iter().flatten().next().map(Into::into),
                Payload::ElementSection(reader) => {
                    for segment in reader.into_iter().flatten() {
                        if let ElementKind::Active { offset_expr, .. } = segment.kind
                            && let Operator::I32Const { value } = offset_expr.get_operators_reader().read()?
                            && let ElementItems::Functions(functions) = segment.items
                        {
                            survey.table.extend((value.cast_unsigned()..).zip(functions.into_iter().flatten()));
                        }
                    }
                }
                Payload::GlobalSection(reader) => survey.spare_global = reader.count(),
                Payload::CodeSectionEntry(body) => survey.bodies.push(body),
                Payload::CustomSection(section) => {
                    let KnownCustom::Name(names) = section.as_known() else { continue };
                    for names in names {
                        if let Name::Function(functions) = names? {
                            survey.by_name.extend(functions.into_iter().flatten().map(|it| (it.name, it.index)));
                        }
                    }
                }
                _ => {}
            }
        }
        Ok(survey)
    }

    pub(super) fn function(&self, name: &str) -> Result<u32> {
        self.by_name.get(name).copied().ok_or_else(|| format_err!("the interpreter has no function `{name}`"))
    }
}
