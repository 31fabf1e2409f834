//! The `gradebox` command.

use std::process::ExitCode;

fn main() -> ExitCode {
    gradebox::cli::main(std::env::args_os()).into()
}
