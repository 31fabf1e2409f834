//! Compiles a user's module in a child process, since nothing else bounds a compiler's time and memory.
//!
//! A [`WasmCompiler`] starts the child, which runs [`compile_in_this_process`]: the module comes on standard
//! input, native code leaves on standard output, and a refusal on standard error.

use std::ffi::OsString;
use std::io::{self, Read, Write};
use std::os::unix::process::ExitStatusExt;
use std::process::{Output, Stdio};
use std::sync::OnceLock;

use rustix::process::{Resource, Rlimit, Signal, getrlimit, setrlimit};
use tokio::io::AsyncWriteExt;
use tokio::process::Command;
use tokio::sync::Semaphore;

use super::{check, preempt};
use crate::failure::size;
use crate::limits::Limits;
use crate::sandbox::{Engine, Stop};

pub(crate) const SUBCOMMAND: &str = "compile-module";

/// A tiny module can spread its data over gigabytes.
const LARGEST_CODE: usize = 512 << 20;
/// The limit is on CPU time. Wall time only catches a child that hangs, so it leaves room for a busy machine.
const WALL_TIME_FACTOR: u32 = 20;

static DEFAULT: OnceLock<WasmCompiler> = OnceLock::new();
/// Each child may use every core and all of `compile_memory`.
static CHILDREN: Semaphore = Semaphore::const_new(2);

/// A command that runs the command line of this release of gradebox, to compile `wasm` graders with.
#[derive(Clone, Debug)]
pub struct WasmCompiler {
    program: OsString,
    arguments: Vec<OsString>,
}

impl WasmCompiler {
    /// `program` is run with an empty environment, so give its whole path. More arguments follow these.
    pub fn new(program: impl Into<OsString>, arguments: &[&str]) -> Self {
        Self { program: program.into(), arguments: arguments.iter().map(OsString::from).collect() }
    }

    /// Makes this the compiler of every default [`Options`](crate::Options), unless there is one already.
    pub fn make_default(self) {
        DEFAULT.get_or_init(|| self);
    }

    pub(crate) fn chosen_default() -> Option<Self> {
        DEFAULT.get().cloned()
    }

    /// Dropping the future kills the child.
    pub(super) async fn compile(&self, wasm: &[u8], limits: &Limits) -> Result<Vec<u8>, String> {
        let _turn = CHILDREN.acquire().await;
        let seconds = u32::try_from(limits.compile_time.as_millis().div_ceil(1000)).unwrap_or(u32::MAX);
        let running = self.run(wasm, [seconds.to_string(), limits.compile_memory.to_string()]);
        let wall_time = std::time::Duration::from_secs(seconds.into()) * WALL_TIME_FACTOR;
        let too_slow = || {
            let limit = humantime::format_duration(limits.compile_time);
            format!("compiling it passed the compile_time limit of {limit}")
        };
        let Output { status, stdout, stderr } = (tokio::time::timeout(wall_time, running).await)
            .map_err(|_| too_slow())?
            .map_err(|error| format!("cannot run the compiler `{}`: {error}", self.program.display()))?;
        let said = String::from_utf8_lossy(&stderr);
        match (status.signal(), said.trim().strip_prefix("error: ")) {
            _ if status.success() => Ok(stdout),
            (Some(signal), _) if signal == Signal::XCPU.as_raw() => Err(too_slow()),
            _ if said.contains("memory allocation of") || said.contains("out of memory") => {
                Err(format!("compiling it passed the compile_memory limit of {}", size(limits.compile_memory)))
            }
            (None, Some(refusal)) => Err(refusal.to_owned()),
            _ => Err(format!("the compiler `{}` failed ({status})\n{}", self.program.display(), said.trim())),
        }
    }

    async fn run(&self, wasm: &[u8], bounds: [String; 2]) -> io::Result<Output> {
        let mut command = Command::new(&self.program);
        command.args(&self.arguments).arg(SUBCOMMAND).args(bounds).env_clear().kill_on_drop(true);
        let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn()?;
        let input = child.stdin.take();
        // A child that stops reading has failed, and its status says how.
        let feed = async move { input?.write_all(wasm).await.ok() };
        tokio::join!(feed, child.wait_with_output()).1
    }
}

/// The child's whole work. The bounds last until the process ends.
pub(crate) fn compile_in_this_process(
    seconds: u32,
    memory: u64,
) -> Result<(), Box<dyn std::error::Error + Send + Sync>> {
    lower(Resource::Core, 0, 0)?;
    // The first bound sends a signal that names the cause, and the second cannot be ignored.
    lower(Resource::Cpu, seconds.into(), u64::from(seconds) + 2)?;
    // Other systems refuse this limit, or do not apply it to mapped memory.
    if cfg!(target_os = "linux") {
        lower(Resource::Data, memory, memory)?;
    }
    let mut wasm = Vec::new();
    io::stdin().read_to_end(&mut wasm)?;
    check::check(&wasm)?;
    let code = Engine::compile(&preempt::add_checks(&wasm)?).map_err(|stop| match stop {
        Stop::Internal(cause) => format!("it does not compile: {cause}"),
        other => other.to_string(),
    })?;
    if code.len() > LARGEST_CODE {
        return Err(format!("its code and data come to more than {}", size(LARGEST_CODE)).into());
    }
    let mut output = io::stdout();
    Ok(output.write_all(&code).and_then(|()| output.flush())?)
}

fn lower(resource: Resource, soft: u64, hard: u64) -> io::Result<()> {
    let allowed = getrlimit(resource).maximum.unwrap_or(u64::MAX);
    Ok(setrlimit(resource, Rlimit { current: Some(soft.min(allowed)), maximum: Some(hard.min(allowed)) })?)
}
