//! What a grader is set up from: the [`Fields`] of its config, the [`Folder`] in which that may name files, and the
//! caller's [`Options`]. What goes wrong is a [`ConfigError`].

mod error;
mod fields;
mod folder;

pub(crate) use error::Step;
pub use error::{ConfigError, Place};
pub(crate) use fields::{Fields, OneOrMore};
pub(crate) use folder::Folder;

use crate::judge::{Client, ClientOptions};
use crate::limits::Limits;
use crate::python::{Runtime, RuntimeOptions};
use crate::sandbox::Lanes;
use crate::wasm::WasmCompiler;

/// What loading a grader needs besides its config.
#[derive(Clone)]
pub struct Options {
    /// The Python interpreter. Graders that share one share its set-up.
    pub runtime: Runtime,
    /// The bounds on each call, which a grader's own `limits` may lower.
    pub limits: Limits,
    /// The way to the model server, for judges and embeddings.
    pub judge: Client,
    /// What compiles `wasm` graders. By default only the `gradebox` program has one: itself.
    pub wasm_compiler: Option<WasmCompiler>,
    /// How graders that are used at the same time share the sandboxes.
    pub lanes: Lanes,
}

impl Default for Options {
    fn default() -> Self {
        let judge = Client::new(ClientOptions::default());
        let wasm_compiler = WasmCompiler::chosen_default();
        let runtime = Runtime::new(RuntimeOptions::default());
        Self { runtime, limits: Limits::default(), judge, wasm_compiler, lanes: Lanes::default() }
    }
}
