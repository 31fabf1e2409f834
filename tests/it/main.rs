//! Tests that drive the real binary, one module for each topic.

mod code_exec;
mod config;
mod isolation;
mod judge;
mod limits;
mod packages;
mod python;
mod rows;
mod run;
mod scripted;
mod runtime;
mod snippets;
mod similarity;
mod suite;
mod support;
mod system;
mod validate;
mod wasm;
