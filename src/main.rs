//! The `gradebox` command.

use std::process::ExitCode;

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> ExitCode {
    if let Ok(this_program) = std::env::current_exe() {
        gradebox::WasmCompiler::new(this_program, &[]).make_default();
    }
    gradebox::cli::main(std::env::args_os()).into()
}
