//! What the targets share. They reach each parser as a user does, through gradebox's public interface.

use std::sync::LazyLock;
use std::time::Duration;

use gradebox::limits::Limits;
use gradebox::outcome::ErrorKind;
use gradebox::{ConfigError, Grader, Options, Row, RowFormat, RowResult, WasmCompiler};
use serde_json::Value;
use tokio::runtime::{Builder, Runtime};

static EXECUTOR: LazyLock<Runtime> = LazyLock::new(|| Builder::new_current_thread().enable_all().build().unwrap());

/// Limits that a short input can reach.
pub static OPTIONS: LazyLock<Options> = LazyLock::new(|| {
    let limits = Limits {
        time: Duration::from_secs(2),
        memory: 512 << 20,
        disk: 1 << 16,
        files: 8,
        open_files: 16,
        logs: 1 << 10,
        output: 1 << 16,
        ..Limits::default()
    };
    let program = std::env::current_exe().unwrap().with_file_name("gradebox");
    Options { limits, wasm_compiler: Some(WasmCompiler::new(program, &[])), ..Options::default() }
});

/// Loads a config under [`OPTIONS`].
pub fn load(config: Value) -> Result<Grader, ConfigError> {
    EXECUTOR.block_on(Grader::from_value(config.into(), &OPTIONS))
}

/// Reads a row.
///
/// # Panics
/// If it is not one.
pub fn row(fields: Value) -> Row {
    RowFormat::default().read(fields.into()).unwrap()
}

/// Grades a row.
///
/// # Panics
/// If the result lacks what every result must have.
pub fn grade(grader: &Grader, row: &Row) -> RowResult {
    let result = EXECUTOR.block_on(grader.grade(row)).unwrap();
    assert_ne!(kind(&result), Some(ErrorKind::Internal), "{result:?}");
    assert_eq!(result.score.is_some_and(f64::is_finite), result.error.is_none(), "{result:?}");
    // A byte that is not UTF-8 becomes three.
    assert!(result.graders.iter().all(|grader| grader.logs.len() <= 3 * OPTIONS.limits.logs), "{result:?}");
    result
}

/// The kind of a result's error.
pub fn kind(result: &RowResult) -> Option<ErrorKind> {
    result.error.as_ref().map(|error| error.kind)
}
