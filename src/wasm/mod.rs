//! Graders that users compile to WebAssembly.
//!
//! A [`WasmCompiler`] is the command that checks and compiles a module, in a process of its own. What it
//! gives is cached, and loaded as a [`Module`], which grades each row in a fresh sandbox by way of [`abi`].

mod abi;
mod check;
mod compiler;
mod module;
mod preempt;

pub use compiler::WasmCompiler;
pub(crate) use compiler::{SUBCOMMAND, compile_in_this_process};
pub(crate) use module::Module;
