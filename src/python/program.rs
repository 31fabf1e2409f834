//! Runs one [`Program`] as `python` would, in a fresh sandbox. Whatever the program does is in its
//! [`Execution`], with the [`Ending`] that it came to. A [`ProgramError`] is never the program's doing.

use std::time::{Duration, Instant};

use super::children::exit_status;
use super::door::Role;
use super::libraries::Libraries;
use super::machine::Machine;
use super::marshal::Request;
use super::runtime::Runtime;
use crate::cache::SetupError;
use crate::limits::Limits;
use crate::sandbox::{Call, Descriptor, Errno, Files, Refused, Sink, Stop};

/// The program lies beside its files, so that it can import them, under a name that hides none.
const MAIN: &str = "/tmp/__main__.py";

/// Python source, and all that it is given.
#[derive(Clone, Debug, Default)]
pub struct Program {
    /// The source of `__main__`. It counts as a file, so the `source` limit does not apply.
    pub code: String,
    /// Its standard input.
    pub stdin: Vec<u8>,
    /// Files to put in its working directory, `/tmp`, by path.
    pub files: Vec<(String, Vec<u8>)>,
    /// Paths to read back once it has ended.
    pub fetch: Vec<String>,
    /// Time as native Python would need it. It is multiplied by `native_slowdown`, and capped by the `time` limit.
    pub timeout: Option<Duration>,
    /// Bytes of memory, the interpreter's own included. It is capped by the `memory` limit.
    pub memory: Option<usize>,
    /// With the code and its input, this fixes the random numbers that it draws.
    pub seed: u64,
}

/// How a program ended.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Ending {
    /// Its exit status as `subprocess` gives it: 1 after an exception, and minus a signal's number after a crash.
    Exited(i32),
    /// It ran out of time.
    TimeLimit,
    /// It failed after memory was refused.
    MemoryLimit,
    /// It failed after scratch space or a descriptor was refused.
    DiskLimit,
    /// Its standard output, or the files to fetch together, passed the `output` limit.
    OutputLimit,
    /// It used this, which works in native Python and cannot work here.
    Unsupported(String),
}

/// What one run of a program gave.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Execution {
    /// How it ended.
    pub ending: Ending,
    /// Its standard output.
    pub stdout: Vec<u8>,
    /// Its standard error, up to the `logs` limit.
    pub stderr: Vec<u8>,
    /// Those of the paths to fetch that were files, with their bytes.
    pub files: Vec<(String, Vec<u8>)>,
    /// CPU time plus sleep, which is what the timeout counts.
    pub time: Duration,
    /// The time on the clock, waiting for a core included.
    pub wall_time: Duration,
}

/// Why a program was not run.
#[derive(Clone, Debug, thiserror::Error)]
pub enum ProgramError {
    /// The interpreter or the sandbox is at fault.
    #[error(transparent)]
    Setup(#[from] SetupError),
    /// A file cannot be placed.
    #[error("{0}")]
    Invalid(String),
}

/// Runs `program` within `limits`, on the thread that polls the future. Dropping the future cancels it.
///
/// ```
/// use gradebox::limits::Limits;
/// use gradebox::python::{Ending, Program, Runtime, RuntimeOptions, run_code};
///
/// # #[tokio::main]
/// # async fn main() -> Result<(), Box<dyn std::error::Error>> {
/// let runtime = Runtime::new(RuntimeOptions::default());
/// let program = Program { code: "print(int(input()) * 2)".into(), stdin: b"21".into(), ..Program::default() };
/// let ran = run_code(&runtime, &program, &Limits::default()).await?;
/// assert_eq!((ran.ending, &ran.stdout[..]), (Ending::Exited(0), &b"42\n"[..]));
/// # Ok(())
/// # }
/// ```
pub async fn run_code(runtime: &Runtime, program: &Program, limits: &Limits) -> Result<Execution, ProgramError> {
    let installation = runtime.installation().await?;
    let plain = Libraries::named("candidate");
    let layer = installation.layer_or(installation.libraries_for(&program.code).with(plain), plain).await?;
    let request = Request::new("_gradebox.candidate.standalone:run").text(MAIN).bytes(program.code.as_bytes());
    let seed = Request::new("").bytes(&program.stdin).seed(request.seed(program.seed));

    let call = Call::admit(&installation.engine, program.lowered(limits)).await;
    let (began, role, stdout) = (Instant::now(), Role::new(&installation), Sink::stopping(limits.output));
    let mut process = installation.process(&call, None);
    let files = Files::of(&process);
    let given = program.files.iter().map(|(path, bytes)| (path.as_str(), bytes.as_slice()));
    let given: Vec<_> = [(MAIN, program.code.as_bytes())].into_iter().chain(given).collect();
    let ended = call.run(async {
        for (path, bytes) in given {
            if let Err(errno) = files.write(path, bytes).await {
                return Ok(Err(unplaced(path, errno)));
            }
        }
        let streams = [Descriptor::reading(program.stdin.as_slice().into()), Descriptor::writing(&stdout)];
        for (number, stream) in (0..).zip(streams) {
            process.set_descriptor(number, stream).map_err(Stop::internal)?;
        }
        let mut machine = Machine::start(&layer, process, role.clone()).await?;
        machine.seed(seed)?;
        Ok(Ok(machine.call_once(request).await))
    });
    let stop = match ended.await.unwrap_or_else(Ok)? {
        stop @ Stop::Internal(_) => return Err(SetupError::from(stop).into()),
        stop => stop,
    };
    let fetched = fetch(&files, &program.fetch, limits.output);
    Ok(Execution {
        ending: if fetched.is_some() { Ending::of(&stop, &call, &role) } else { Ending::OutputLimit },
        stdout: stdout.take(),
        stderr: call.logs.take(),
        files: fetched.unwrap_or_default(),
        time: call.elapsed(),
        wall_time: began.elapsed(),
    })
}

impl Program {
    fn lowered(&self, limits: &Limits) -> Limits {
        let slowed = |native: Duration| Duration::try_from_secs_f64(native.as_secs_f64() * limits.native_slowdown).ok();
        Limits {
            time: self.timeout.and_then(slowed).unwrap_or(Duration::MAX).min(limits.time),
            memory: self.memory.unwrap_or(usize::MAX).min(limits.memory),
            ..limits.clone()
        }
    }
}

impl Ending {
    /// `exited`, `unsupported`, or the name of a limit such as `time_limit`.
    pub fn name(&self) -> &'static str {
        match self {
            Self::Exited(_) => "exited",
            Self::TimeLimit => "time_limit",
            Self::MemoryLimit => "memory_limit",
            Self::DiskLimit => "disk_limit",
            Self::OutputLimit => "output_limit",
            Self::Unsupported(_) => "unsupported",
        }
    }

    fn of(stop: &Stop, call: &Call, role: &Role) -> Self {
        if let Some(cause) = role.unsupported() {
            return Self::Unsupported(cause.to_owned());
        }
        match (stop, exit_status(stop), call.refused()) {
            (Stop::Time, ..) => Self::TimeLimit,
            (Stop::Output, ..) => Self::OutputLimit,
            (_, 0, _) => Self::Exited(0),
            (Stop::Memory, ..) | (_, _, Some(Refused::Memory)) => Self::MemoryLimit,
            (_, _, Some(_)) => Self::DiskLimit,
            (_, status, None) => Self::Exited(status),
        }
    }
}

/// Gives nothing if the files hold more than `room` bytes between them.
fn fetch(files: &Files, paths: &[String], mut room: usize) -> Option<Vec<(String, Vec<u8>)>> {
    let found = paths.iter().filter_map(|path| {
        files.read(path, |bytes| {
            room = room.checked_sub(bytes.len())?;
            Some((path.clone(), bytes.to_vec()))
        })
    });
    found.collect()
}

fn unplaced(path: &str, errno: Errno) -> ProgramError {
    let cause = match errno {
        Errno::Rofs => "it lies outside the working directory, /tmp",
        Errno::Nospc => "the files pass the `disk` or `files` limit",
        Errno::Nametoolong => "its name is too long",
        _ => "another file or folder is in its way",
    };
    ProgramError::Invalid(format!("cannot place the file `{path}`: {cause}"))
}
