//! Runs code that a model wrote. An [`Exam`] is one row's allowance of time. It compiles a [`Candidate`] and its
//! [`Tests`] once each, and then runs each [`Trial`] as a call of its own, in fresh machines.
//!
//! Neither an expected value nor a test's source enters a candidate's machine, or shapes its randomness. Compiled
//! code is opaque here, and goes only to machines of the side that compiled it.

mod verdict;

use std::sync::Arc;
use std::time::Duration;

use verdict::Verdict;
pub(crate) use verdict::{Failure, Trial};

use super::door::Role;
use super::layer::Layer;
use super::libraries::Libraries;
use super::machine::Machine;
use super::marshal::Request;
use super::reply;
use super::runtime::{Installation, Runtime};
use crate::cache::SetupError;
use crate::failure::size;
use crate::json::{Text, Value};
use crate::limits::Limits;
use crate::outcome::{ErrorKind, GradeError};
use crate::sandbox::{Call, Descriptor, Errno, Lineage, Process, ReadOnly, Sink, Stop};

/// Where a candidate finds its own source.
const SOLUTION: &str = "/candidate/main.py";
/// The descriptors on which a candidate reads the tests' requests and writes its replies.
const LINK: [u32; 2] = [4, 5];

/// What a row gives besides the tests themselves. Each is empty if the row has none.
#[derive(Default)]
pub(crate) struct Context {
    pub(crate) entry_point: Text,
    pub(crate) prompt: Text,
    pub(crate) setup: Text,
}

pub(crate) struct Candidate {
    layer: Arc<Layer>,
    libraries: Libraries,
    files: Arc<ReadOnly>,
    compiled: Vec<u8>,
}

/// The tests of the script style, compiled.
pub(crate) struct Tests {
    libraries: Libraries,
    compiled: Vec<Vec<u8>>,
}

pub(crate) struct Exam<'a> {
    installation: Arc<Installation>,
    /// The layer for code that names no library.
    plain: Arc<Layer>,
    limits: &'a Limits,
    context: &'a Context,
    timeout: Duration,
    time_left: Duration,
    seed: u64,
    logs: Vec<u8>,
}

/// How a machine ended, once it was started.
type Ended = Result<Vec<u8>, Stop>;

impl<'a> Exam<'a> {
    /// Sets up the interpreter if need be. `timeout` is for each trial, and the `time` limit for all together.
    pub(crate) async fn begin(
        runtime: &Runtime,
        limits: &'a Limits,
        context: &'a Context,
        timeout: Duration,
        seed: u64,
    ) -> Result<Self, SetupError> {
        let installation = runtime.installation().await?;
        let plain = installation.layer(Libraries::named("candidate")).await?;
        Ok(Self { installation, plain, limits, context, timeout, time_left: limits.time, seed, logs: Vec::new() })
    }

    /// What was printed beside the answers, up to the `logs` limit.
    pub(crate) fn logs(&self) -> String {
        String::from_utf8_lossy(&self.logs).into_owned()
    }

    /// A fault here is the author's, and so an error.
    pub(crate) async fn compile_tests(&mut self, sources: &[Value]) -> Result<Tests, GradeError> {
        let Context { entry_point, prompt, setup } = self.context;
        let request = Request::new("_gradebox.candidate.tests:prepare").value(&sources.to_vec().into());
        let request = request.text(entry_point).text(prompt).text(setup);
        let call = Call::admit(&self.installation.engine, self.limits.clone()).await;
        let role = Role::new(&self.installation);
        let compile = async {
            let mut machine = Machine::start(&self.plain, self.installation.process(&call, None), role.clone()).await?;
            Ok(machine.call(&request).await?.to_vec())
        };
        let reply = reply::judge(call.run(compile).await, &call, &role)?;
        self.time_left = self.time_left.saturating_sub(call.elapsed());

        let (mut compiled, mut rest) = (Vec::new(), &reply[1..]);
        while let Some((test, after)) =
            rest.split_first_chunk().and_then(|(len, after)| after.split_at_checked(u32::from_le_bytes(*len) as usize))
        {
            compiled.push(test.to_vec());
            rest = after;
        }
        let texts = sources.iter().filter_map(Value::as_str).chain([&**prompt, &**setup]);
        Ok(Tests {
            libraries: texts
                .map(|text| self.installation.libraries_for(text))
                .fold(Libraries::default(), Libraries::with),
            compiled,
        })
    }

    pub(crate) async fn compile(
        &mut self,
        source: &str,
        tests: Option<&Tests>,
    ) -> Result<Result<Candidate, Failure>, GradeError> {
        if source.trim().is_empty() {
            return Ok(Err(Failure::new(Verdict::WrongAnswer, "the output holds no code")));
        }
        if source.len() > self.limits.source {
            let (len, limit) = (size(source.len()), size(self.limits.source));
            let message = format!("the candidate is {len}, over the source limit of {limit}");
            return Ok(Err(Failure::new(Verdict::OutputLimit, message)));
        }
        let Context { prompt, setup, .. } = self.context;
        let request =
            Request::new("_gradebox.candidate.solution:prepare").bytes(source.as_bytes()).text(prompt).text(setup);
        let layer = self.plain.clone();
        let trial = self.trial(None, async |process, role| {
            Ok(Machine::start(&layer, process, role).await?.call(&request).await.map(<[u8]>::to_vec))
        });
        let compiled = match trial.await?.result {
            Ok(compiled) => compiled,
            Err(failure) => return Ok(Err(failure)),
        };
        let whole = [prompt, source].concat();
        let named = self.installation.libraries_for(&whole).with(self.installation.libraries_for(setup));
        let libraries = named.with(arrays_of(tests.map(|tests| tests.libraries).unwrap_or_default()));
        let mut files = ReadOnly::default();
        files.add_file(SOLUTION, whole.into_bytes());
        Ok(Ok(Candidate { layer: self.layer(libraries).await, libraries, files: Arc::new(files), compiled }))
    }

    /// Gives what the candidate printed, if it exited with 0.
    pub(crate) async fn run_program(&mut self, candidate: &Candidate, input: &[u8]) -> Result<Trial, GradeError> {
        let request = candidate.request("program");
        let seed = Request::new("").bytes(input).seed(request.seed(self.seed));
        self.trial(Some(candidate), async |mut process, role| {
            let printed = Sink::stopping(process.call.limits.output);
            process.set_descriptor(0, Descriptor::reading(input.into())).map_err(refused)?;
            process.set_descriptor(1, Descriptor::writing(&printed)).map_err(refused)?;
            Ok(match candidate.start(process, role, seed).await?.reply(&request).await {
                Err(Stop::Exit(status)) if status.trailing_zeros() >= 8 => Ok([b"V", &printed.take()[..]].concat()),
                // Only what went through standard output is an answer.
                Ok(reply) | Err(Stop::Finished(reply)) if reply.starts_with(b"V") => Err(Stop::Killed),
                ended => ended,
            })
        })
        .await
    }

    /// Gives what the candidate says is its entry point's result, as JSON.
    pub(crate) async fn call(&mut self, candidate: &Candidate, arguments: &Value) -> Result<Trial, GradeError> {
        let request = candidate.request("call").text(&self.context.entry_point).value(arguments);
        let seed = request.seed(self.seed);
        self.trial(Some(candidate), async |process, role| {
            Ok(candidate.start(process, role, seed).await?.reply(&request).await)
        })
        .await
    }

    /// Runs a test in one machine, with the candidate in another that is its isolated child.
    pub(crate) async fn run_test(
        &mut self,
        candidate: &Candidate,
        tests: &Tests,
        index: usize,
    ) -> Result<Trial, GradeError> {
        let layer = self.layer(tests.libraries.with(arrays_of(candidate.libraries))).await;
        let test = tests.compiled.get(index).ok_or_else(|| GradeError::new(ErrorKind::Internal, "a test was lost"))?;
        let run = Request::new("_gradebox.candidate.tests:run").bytes(test).text(&self.context.entry_point);
        let serve = candidate.request("serve");
        let (our_seed, their_seed) = (run.seed(self.seed), serve.seed(self.seed.wrapping_add(index as u64)));
        let visible = vec![candidate.files.clone(), self.installation.files.clone()];
        self.trial(None, async |mut process, role| {
            let mut child = process.child(Lineage::Isolated(visible)).await.map_err(refused)?;
            let [reader, writer] = connect(&mut process, &mut child).map_err(refused)?;
            let ticket = child.ticket();
            let solution = candidate.start(child, role.clone(), their_seed).await?;
            let longest = process.call.limits.output as u64;
            let mut examiner = Machine::start(&layer, process, role).await?;
            examiner.seed(our_seed)?;
            let id = examiner.process().spawn(ticket, solution.call_once(serve)).await;
            let numbers = [id.into(), reader.into(), writer.into(), longest];
            Ok(examiner.reply(&numbers.into_iter().fold(run, |run, number| run.value(&number.into()))).await)
        })
        .await
    }

    async fn layer(&self, libraries: Libraries) -> Arc<Layer> {
        let plain = Libraries::named("candidate");
        self.installation.layer_or(libraries.with(plain), plain).await.unwrap_or_else(|_| self.plain.clone())
    }

    /// Runs `work` as a call of its own. A fault of the host's is an error, and any other end is a verdict.
    async fn trial(
        &mut self,
        candidate: Option<&Candidate>,
        work: impl AsyncFnOnce(Process, Role) -> Result<Ended, Stop>,
    ) -> Result<Trial, GradeError> {
        if self.time_left.is_zero() {
            let message = format!("the row used up its time limit of {}", humantime::format_duration(self.limits.time));
            return Ok(Trial { result: Err(Failure::new(Verdict::TimeLimit, message)), time: Duration::ZERO });
        }
        let allowed = self.timeout.min(self.time_left);
        let call = Call::admit(&self.installation.engine, Limits { time: allowed, ..self.limits.clone() }).await;
        let role = Role::new(&self.installation);
        let process = self.installation.process(&call, candidate.map(|candidate| candidate.files.clone()));
        let ended = match call.run(work(process, role.clone())).await.flatten() {
            Err(stop @ Stop::Internal(_)) => return Err(call.explain(&stop)),
            ended => ended,
        };
        let time = call.elapsed();
        self.time_left = self.time_left.saturating_sub(time);
        self.logs.extend(call.logs.take().into_iter().take(self.limits.logs - self.logs.len()));
        let result = match role.unsupported() {
            Some(cause) => Err(Failure::new(Verdict::Unsupported, cause)),
            None => verdict::judge(ended, &call),
        };
        Ok(Trial { result, time })
    }
}

impl Candidate {
    fn request(&self, function: &str) -> Request {
        Request::new(&format!("_gradebox.candidate.solution:{function}")).bytes(&self.compiled)
    }

    async fn start(&self, process: Process, role: Role, seed: u64) -> Result<Machine, Stop> {
        let mut machine = Machine::start(&self.layer, process, role).await?;
        machine.seed(seed)?;
        Ok(machine)
    }
}

/// numpy, if it is among `libraries`: its arrays may reach the other side, which then needs it too.
fn arrays_of(libraries: Libraries) -> Libraries {
    let numpy = Libraries::named("numpy");
    if libraries.with(numpy) == libraries { numpy } else { Libraries::default() }
}

/// Joins the two with a pipe each way, and gives the descriptors on which `tests` reads and writes.
fn connect(tests: &mut Process, candidate: &mut Process) -> Result<[u32; 2], Errno> {
    let ([their_reader, writer], [reader, their_writer]) = (tests.pipe()?, tests.pipe()?);
    for (number, theirs) in LINK.into_iter().zip([their_reader, their_writer]) {
        candidate.set_descriptor(number, tests.close(theirs)?)?;
    }
    Ok([reader, writer])
}

fn refused(errno: Errno) -> Stop {
    Stop::internal(format!("the `depth`, `files` or `open_files` limit leaves no room for the candidate ({errno:?})"))
}
