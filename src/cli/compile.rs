//! `gradebox compile-module`: the hidden command that a [`WasmCompiler`](crate::WasmCompiler) runs.

use super::{Exit, Failure};

#[derive(clap::Args)]
pub(super) struct Args {
    /// The most CPU time to use
    seconds: u32,
    /// The most memory to use
    bytes: u64,
}

pub(super) fn run(args: &Args) -> Result<Exit, Failure> {
    crate::wasm::compile_in_this_process(args.seconds, args.bytes)?;
    Ok(Exit::Success)
}
