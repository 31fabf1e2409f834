//! A [`Module`] is a WebAssembly grader, compiled once for each content and instantiated anew for each row.

use std::fs;
use std::path::Path;
use std::sync::Arc;

use super::{WasmCompiler, abi};
use crate::cache::{At, Cache, SetupError, key};
use crate::failure::size;
use crate::json::Value;
use crate::limits::Limits;
use crate::outcome::{ErrorKind, GradeError, Graded, Scored};
use crate::sandbox::{Call, Descriptor, Engine, Process, Program, Sink, Stop};

/// Part of the cache's key. Raise it when a module's checks or rewriting change.
const VERSION: &str = "2";
const KIND: &str = "wasm";
const CODE: &str = "module.cwasm";
const BYTES_ON_DISK: u64 = 1 << 30;
/// How many of a crashed grader's last characters go in its error.
const LAST_WORDS: usize = 2000;

pub(crate) struct Module {
    engine: Arc<Engine>,
    program: Program,
    entry: Entry,
    /// Whether it can draw random numbers, from WASI or from `/dev/urandom`. If not, rows need no seed.
    draws: bool,
    limits: Limits,
}

#[derive(Clone, Copy)]
enum Entry {
    Function { initializes: bool },
    Command,
}

impl Module {
    /// Runs none of the module's code.
    pub(crate) async fn load(
        wasm: &[u8],
        cache: Cache,
        compiler: Option<&WasmCompiler>,
        limits: &Limits,
    ) -> Result<Self, SetupError> {
        if wasm.len() > limits.module {
            let (len, limit) = (size(wasm.len()), size(limits.module));
            return Err(SetupError(format!("the module is {len}, over the module limit of {limit}")));
        }
        let engine = Engine::shared().map_err(|stop| SetupError(stop.to_string()))?;
        let program = cached_or_compiled(&engine, wasm, cache, compiler, limits).await?;
        let entry = if program.exports(abi::GRADE) {
            Entry::Function { initializes: program.exports(abi::INITIALIZE) }
        } else {
            Entry::Command
        };
        let draws = program.imports("random_get") || program.imports("path_open");
        Ok(Self { engine, program, entry, draws, limits: limits.clone() })
    }

    /// Grades one row in a fresh sandbox. Its randomness depends on `seed` and on the row alone.
    pub(crate) async fn grade(&self, sample: &Value, item: &Value, seed: u64) -> Graded {
        let call = Call::admit(&self.engine, self.limits.clone()).await;
        let ended = call.run(self.run(&call, sample, item, seed)).await;
        let logs = String::from_utf8_lossy(&call.logs.take()).into_owned();
        Graded { result: ended.unwrap_or_else(|stop| Err(explain(&call, stop, &logs))), logs }
    }

    async fn run(
        &self,
        call: &Arc<Call>,
        sample: &Value,
        item: &Value,
        seed: u64,
    ) -> Result<Result<Scored, GradeError>, Stop> {
        let row = abi::encode(sample, item).map_err(Stop::internal)?;
        let mut process = Process::new(call, Vec::new());
        process.arguments = &["grader"];
        process.works_in_scratch = true;
        if self.draws {
            let mut mixed = [0; 8];
            blake3::Hasher::new().update(&seed.to_le_bytes()).update(&row).finalize_xof().fill(&mut mixed);
            process.thaw(u64::from_le_bytes(mixed));
        }
        match self.entry {
            Entry::Function { initializes } => {
                let len = u32::try_from(row.len()).map_err(|_| Stop::Memory)?;
                let mut instance = self.program.start(process, row).await?;
                if initializes {
                    instance.call::<(), ()>(abi::INITIALIZE, ()).await?;
                }
                let score = instance.call(abi::GRADE, len).await?;
                let reason = instance.take_output().map(|reason| String::from_utf8_lossy(&reason).into_owned());
                Ok(abi::scored(score, reason))
            }
            Entry::Command => {
                let printed = Sink::stopping(self.limits.output);
                for (number, stream) in (0..).zip([Descriptor::reading(row.into()), Descriptor::writing(&printed)]) {
                    process.set_descriptor(number, stream).map_err(Stop::internal)?;
                }
                let running = async { self.program.start(process, Vec::new()).await?.call(abi::COMMAND, ()).await };
                match running.await {
                    Ok(()) | Err(Stop::Exit(0)) => Ok(abi::read_printed(&printed.take())),
                    Err(stop) => Err(stop),
                }
            }
        }
    }
}

fn explain(call: &Call, stop: Stop, logs: &str) -> GradeError {
    match stop {
        Stop::Finished(mut message) => {
            let (why, message) = (message.pop(), String::from_utf8_lossy(&message));
            if why == Some(abi::FAILED) {
                call.failure(&message)
            } else {
                GradeError::new(ErrorKind::InvalidResult, message)
            }
        }
        // Languages print a panic's message, and then abort or exit.
        Stop::Trap(_) | Stop::Exit(_) if !logs.trim().is_empty() => {
            let last_words = &logs[logs.floor_char_boundary(logs.len().saturating_sub(LAST_WORDS))..];
            call.failure(&format!("the grader {stop}\n{}", last_words.trim()))
        }
        _ => call.explain(&stop),
    }
}

async fn cached_or_compiled(
    engine: &Arc<Engine>,
    wasm: &[u8],
    cache: Cache,
    compiler: Option<&WasmCompiler>,
    limits: &Limits,
) -> Result<Program, SetupError> {
    let compiled_as = format!("{} {} {VERSION}", env!("CARGO_PKG_VERSION"), engine.fingerprint());
    let name = format!("{KIND}-{}", key([compiled_as.as_bytes(), wasm]));
    if let Ok(program) = link(engine, &cache.mark_used(&name)) {
        return Ok(program);
    }
    let compiler = compiler.ok_or_else(|| {
        let hint = "set `Options::wasm_compiler` to the path of the gradebox program";
        SetupError(format!("modules are compiled in a child process, and no command for it was named\nhint: {hint}"))
    })?;
    let code = compiler.compile(wasm, limits).await.map_err(refusal)?;
    let engine = engine.clone();
    let keep = move || {
        let mut linked = None;
        // Linked before it gets its name, so that the cache holds only what loads.
        let folder = cache.ensure(&name, |folder| {
            fs::write(folder.join(CODE), code).at(folder)?;
            linked = Some(link(&engine, folder).map_err(refusal)?);
            Ok::<_, SetupError>(())
        })?;
        let damaged = |cause| SetupError(format!("{cause}\nhint: remove {}", folder.display()));
        let program = linked.map_or_else(|| link(&engine, &folder).map_err(damaged), Ok);
        drop(cache.trim(KIND, BYTES_ON_DISK));
        program
    };
    tokio::task::spawn_blocking(keep).await.map_err(|error| SetupError(error.to_string()))?
}

fn link(engine: &Engine, folder: &Path) -> Result<Program, String> {
    Program::load(engine, &folder.join(CODE), abi::HOST, abi::FUNCTIONS)
}

fn refusal(cause: impl std::fmt::Display) -> SetupError {
    SetupError(format!("the module cannot be used: {cause}"))
}
