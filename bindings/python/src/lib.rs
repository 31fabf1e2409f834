//! `gradebox._native`: what the Python package needs of the library, and no more.
//!
//! A [`Grader`](grader::Grader) takes Python objects as [`rows`], singly or through a
//! [`Stream`](stream::Stream). All that takes time is a future, which the process's [`Host`](host::Host) runs
//! without the GIL. The types that users see are in the Python package.

mod faults;
mod grader;
mod host;
mod program;
mod rows;
mod stream;

use std::ffi::OsString;
use std::fmt::Display;

use pyo3::prelude::*;

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

pyo3::import_exception!(gradebox._errors, ConfigError);
pyo3::import_exception!(gradebox._errors, FatalError);

fn config_error(error: impl Display) -> PyErr {
    ConfigError::new_err(error.to_string())
}

fn fatal_error(error: impl Display) -> PyErr {
    FatalError::new_err(error.to_string())
}

/// Runs the command line, and gives its exit status.
#[pyfunction]
fn main(py: Python, args: Vec<OsString>) -> u8 {
    py.detach(|| gradebox::cli::main(args))
}

/// Names this Python. Its pip fetches the interpreter, and with `compiler_args` it calls [`main`] to compile `wasm`
/// graders.
#[pyfunction]
#[expect(clippy::needless_pass_by_value, reason = "Python cannot lend a slice")]
fn set_python(program: OsString, compiler_args: Vec<String>) {
    let args: Vec<_> = compiler_args.iter().map(String::as_str).collect();
    gradebox::WasmCompiler::new(&program, &args).make_default();
    gradebox::python::prefer_pip_of(program);
}

#[pymodule]
mod _native {
    #[pymodule_export]
    use super::{
        grader::Grader, grader::load, host::Task, host::next_finished, main, program::run_code, set_python,
        stream::Stream,
    };

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");
}
