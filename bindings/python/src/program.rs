//! [`run_code`] runs one [`Request`], and gives the fields of the Python class `Execution`.

use gradebox::python::{Ending, Program, ProgramError};
use pyo3::prelude::*;

use crate::grader::{limits, timeout};
use crate::host::Host;
use crate::{config_error, fatal_error};

#[derive(FromPyObject)]
#[pyo3(from_item_all)]
pub(crate) struct Request {
    code: String,
    stdin: Vec<u8>,
    files: Vec<(String, Vec<u8>)>,
    fetch: Vec<String>,
    timeout: Option<f64>,
    /// The text of a limits file.
    limits: String,
    seed: u64,
}

#[pyfunction]
pub(crate) fn run_code(py: Python, request: Request, ticket: Option<u64>) -> PyResult<Py<PyAny>> {
    let Request { code, stdin, files, fetch, seed, .. } = request;
    let timeout = request.timeout.map(timeout).transpose()?;
    let program = Program { code, stdin, files, fetch, timeout, seed, ..Program::default() };
    let (host, limits) = (Host::get(py)?, limits(&request.limits)?);
    host.run(py, ticket, async move {
        let ran =
            gradebox::python::run_code(&host.interpreter, &program, &limits).await.map_err(|error| match error {
                ProgramError::Invalid(problem) => config_error(problem),
                ProgramError::Setup(problem) => fatal_error(problem),
            })?;
        let ending = ran.ending.name();
        let (exit_code, unsupported) = match ran.ending {
            Ending::Exited(code) => (Some(code), None),
            Ending::Unsupported(cause) => (None, Some(cause)),
            _ => (None, None),
        };
        let [stdout, stderr] = [ran.stdout, ran.stderr].map(|bytes| String::from_utf8_lossy(&bytes).into_owned());
        Ok((ending, exit_code, stdout, stderr, ran.time.as_secs_f64(), unsupported, ran.files))
    })
}
