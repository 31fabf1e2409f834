//! A [`Script`] is a Python grader. Each row takes a fresh machine through three stages: *prepare* (compile
//! the source and import what it names), *body* (run the module) and *grade*. Once the grader is hot, rows
//! start from a snapshot taken after the last stage that is the same for all of them.

use std::sync::Arc;
use std::time::Duration;

use super::door::Role;
use super::hot::{self, Slot};
use super::layer::Layer;
use super::machine::Machine;
use super::marshal::Request;
use super::reply;
use super::runtime::{Installation, Runtime};
use crate::cache::SetupError;
use crate::failure::size;
use crate::json::Value;
use crate::limits::Limits;
use crate::outcome::{ErrorKind, GradeError, Graded};
use crate::row::Sample;
use crate::sandbox::{Call, ReadOnly, Stop};

/// Where a grader and its files appear in the guest.
const FOLDER: &str = "/grader";
/// Importing libraries is our work, so a short time limit does not apply to it.
const PREPARE_TIME: Duration = Duration::from_mins(1);

const BODY_SEED: u64 = 1;

/// A Python grader as its author wrote it.
#[derive(Clone, Debug)]
pub(crate) struct Source {
    /// The file's name, for tracebacks.
    pub name: String,
    /// Defines `grade(sample, item)`.
    pub text: String,
    /// Helper modules and data by relative path. The grader finds them, read-only, beside itself.
    pub files: Vec<(String, Vec<u8>)>,
}

/// Why a Python grader cannot be used.
#[derive(Clone, Debug, thiserror::Error)]
pub(crate) enum LoadError {
    /// The interpreter is at fault, not the grader.
    #[error(transparent)]
    Setup(#[from] SetupError),
    /// The grader is too large, does not compile, has no fitting `grade`, or failed while loading.
    #[error("{}", .0.message)]
    Grader(GradeError),
}

/// The stages before grading, in order.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Stage {
    Nothing,
    Prepare,
    Body,
}

/// A Python grader that is known to load.
pub(crate) struct Script {
    installation: Arc<Installation>,
    layer: Arc<Layer>,
    files: Arc<ReadOnly>,
    prepare: Request,
    limits: Limits,
    warnings: Vec<String>,
    /// Whether its code could tell a sample without `output_json` from one with it.
    needs_output_json: bool,
    /// The last stage that leaves the same memory for every row, and nothing else.
    repeatable: Stage,
    hot: Arc<Slot>,
}

impl Script {
    /// Sets up the interpreter if need be, and tries the grader's module body under `limits`.
    pub(crate) async fn load(runtime: &Runtime, source: Source, limits: &Limits) -> Result<Self, LoadError> {
        if source.text.len() > limits.source {
            let (len, limit) = (size(source.text.len()), size(limits.source));
            let message = format!("{} is {len}, over the source limit of {limit}", source.name);
            return Err(LoadError::Grader(GradeError::new(ErrorKind::Exception, message)));
        }
        let installation = runtime.installation().await?;
        let mut libraries = installation.all_libraries_for(&source.text);
        // Only the grader's own source is studied.
        let needs_output_json = source.files.iter().any(|(name, _)| is_module(name));
        let mut files = ReadOnly::default();
        for (name, bytes) in source.files {
            if is_module(&name) {
                libraries = libraries.with(installation.all_libraries_for(&String::from_utf8_lossy(&bytes)));
            }
            files.add_file(&format!("{FOLDER}/{name}"), bytes);
        }
        let name = source.name.rsplit('/').next().filter(|name| !matches!(*name, "" | "." | "..") && name.len() < 200);
        let path = format!("{FOLDER}/{}", name.unwrap_or("grader.py"));
        files.add_file(&path, source.text.into_bytes());

        let mut script = Self {
            layer: installation.layer(libraries).await?,
            installation,
            files: Arc::new(files),
            prepare: Request::new("_gradebox.script:prepare").text(&path),
            limits: limits.clone(),
            warnings: Vec::new(),
            needs_output_json,
            repeatable: Stage::Nothing,
            hot: Arc::default(),
        };
        script.study().await.map_err(LoadError::Grader)?;
        Ok(script)
    }

    /// What may spoil rows although the grader loads, each with its line.
    pub(crate) fn warnings(&self) -> &[String] {
        &self.warnings
    }

    /// Grades one row in a fresh sandbox. Its randomness depends on `seed` and on the row alone.
    pub(crate) async fn grade_row(&self, sample: &Sample, item: &Value, seed: u64) -> Graded {
        let output_json = self.needs_output_json.then(|| sample.derived_json()).flatten();
        self.call(sample.given(), item, output_json, seed).await
    }

    /// As [`Self::grade_row`], with any two values.
    pub(crate) async fn grade(&self, sample: &Value, item: &Value, seed: u64) -> Graded {
        self.call(sample, item, None, seed).await
    }

    async fn call(&self, sample: &Value, item: &Value, output_json: Option<&Value>, seed: u64) -> Graded {
        let request = Request::new("_gradebox.script:grade").value(sample).value(item);
        // Before `output_json`, so that leaving that out changes no random number.
        let seed = request.seed(seed);
        let request = output_json.into_iter().fold(request, Request::value);
        let (reply, logs) = self
            .in_sandbox(async |call, role| {
                let hot = self.hot.layer();
                let done = if hot.is_some() { self.repeatable } else { Stage::Nothing };
                let mut machine = self.start(hot.as_ref().unwrap_or(&self.layer), call, role).await?;
                if let Some(patch) = hot.as_ref().and_then(|layer| layer.patch.as_ref()) {
                    self.offer(&mut machine, hot::cost_of(patch));
                }
                if done < Stage::Prepare {
                    self.prepare(&mut machine).await?;
                    if self.repeatable == Stage::Prepare {
                        self.offer(&mut machine, call.elapsed());
                    }
                }
                if done < Stage::Body {
                    // A body that a snapshot may stand for must not tell one row from another, even unnoticed.
                    self.run_body(&mut machine, if self.repeatable == Stage::Body { BODY_SEED } else { seed }).await?;
                    if self.repeatable == Stage::Body {
                        self.offer(&mut machine, call.elapsed());
                    }
                    call.restart(self.limits.time);
                }
                machine.seed(seed)?;
                machine.reply(&request).await
            })
            .await;
        Graded { result: reply.and_then(|reply| reply::score(&reply)), logs }
    }

    /// Runs the stages before grading to find their faults, and how many of them a snapshot can stand for.
    async fn study(&mut self) -> Result<(), GradeError> {
        let (mut findings, mut repeatable) = (String::new(), Stage::Nothing);
        let (ended, _) = self
            .in_sandbox(async |call, role| {
                let mut machine = self.start(&self.layer, call, role).await?;
                findings = self.prepare(&mut machine).await?;
                let prepared = machine.process().is_pure();
                repeatable = if prepared { Stage::Prepare } else { Stage::Nothing };
                let used_generators = self.run_body(&mut machine, BODY_SEED).await?;
                if prepared && machine.process().is_pure() {
                    // A body that seeds a generator before it draws from it ends the same whatever our seed was.
                    let state = used_generators.then(|| machine.fingerprint()).transpose()?;
                    if state.is_some() {
                        drop(machine);
                        machine = self.start(&self.layer, call, role).await?;
                        self.prepare(&mut machine).await?;
                        self.run_body(&mut machine, BODY_SEED + 1).await?;
                    }
                    if state.is_none() || state == Some(machine.fingerprint()?) {
                        repeatable = Stage::Body;
                        self.offer(&mut machine, call.elapsed());
                    }
                }
                Ok(b"V".into())
            })
            .await;
        let mut findings = findings.lines();
        self.needs_output_json |= findings.next() != Some("text");
        self.warnings = findings.map(str::to_owned).collect();
        self.repeatable = repeatable;
        match ended {
            // The hosted service would have loaded it, so each row says why we cannot.
            Err(error) if error.kind == ErrorKind::Unsupported => self.warnings.push(error.message),
            Err(error) => {
                return Err(GradeError::new(error.kind, format!("the grader failed while loading: {}", error.message)));
            }
            Ok(_) => {}
        }
        Ok(())
    }

    async fn in_sandbox(
        &self,
        work: impl AsyncFnOnce(&Arc<Call>, &Role) -> Result<Vec<u8>, Stop>,
    ) -> (Result<Vec<u8>, GradeError>, String) {
        let call = Call::admit(&self.installation.engine, self.limits.clone()).await;
        let role = Role::new(&self.installation);
        let ended = call.run(work(&call, &role)).await;
        (reply::judge(ended, &call, &role), String::from_utf8_lossy(&call.logs.take()).into_owned())
    }

    async fn start(&self, layer: &Layer, call: &Arc<Call>, role: &Role) -> Result<Machine, Stop> {
        Machine::start(layer, self.installation.process(call, Some(self.files.clone())), role.clone()).await
    }

    /// Gives what the grader needs of a sample, `text` or `json`, and then the warnings, one to a line.
    async fn prepare(&self, machine: &mut Machine) -> Result<String, Stop> {
        machine.process().freeze();
        machine.process().call.restart(self.limits.time.max(PREPARE_TIME));
        Ok(String::from_utf8_lossy(&machine.step(&self.prepare).await?).into_owned())
    }

    /// Says whether the body used or seeded a global random generator.
    async fn run_body(&self, machine: &mut Machine, seed: u64) -> Result<bool, Stop> {
        machine.process().call.restart(self.limits.time);
        // Not the row's own seed, or the row would draw the same numbers again.
        machine.seed(!seed)?;
        machine.step(&Request::new("_gradebox.script:run_body")).await?;
        machine.reserve_heap().await?;
        Ok(machine.keep_changed_generators(!seed))
    }

    /// Takes the snapshot here, after the last repeatable stage, if it is due.
    fn offer(&self, machine: &mut Machine, wasted: Duration) {
        let call = machine.process().call.clone();
        if !call.has_failed() && self.hot.is_due(wasted, machine.state().len()) {
            self.installation.shelf.put(&self.hot, || {
                if self.hot.layer().is_some() { machine.trimmed_snapshot() } else { machine.patch_on(&self.layer) }.ok()
            });
            machine.discard_pages();
            // That was our work, not the grader's.
            call.restart(self.limits.time);
        }
    }
}

fn is_module(name: &str) -> bool {
    name.rsplit_once('.').is_some_and(|(_, extension)| extension == "py")
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::python::RuntimeOptions;

    #[tokio::test]
    async fn a_grader_that_reads_only_the_text_needs_no_output_json() {
        let text = "def grade(sample, item):\n    return sample['output_text'] == sample.get('other', len(item))";
        let source = Source { name: "g.py".into(), text: text.into(), files: Vec::new() };
        let script = Script::load(&Runtime::new(RuntimeOptions::default()), source, &Limits::default()).await.unwrap();
        assert!(!script.needs_output_json);
    }
}
