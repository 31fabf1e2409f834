//! Tests that drive the real binary, one module for each topic.

mod analysis;
mod arguments;
mod audit;
mod code_exec;
mod config;
mod differential;
mod gates;
mod isolation;
mod judge;
#[cfg(target_os = "linux")]
mod kernels;
mod limits;
mod packages;
mod promises;
mod python;
mod resume;
mod rows;
mod run;
mod runtime;
mod scripted;
mod serve;
mod similarity;
mod snippets;
mod suite;
mod support;
mod system;
mod validate;
mod wasm;
