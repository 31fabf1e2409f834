//! A schema's `pattern`s, searched within the time limit.
//!
//! The host runs a search only if its [`Engine`] is sure to end in time. For any other, a [`PatternKeyword`]
//! leaves its question in [`Searches`] and guesses. [`Patterns`] answers in the sandbox, and the check is repeated
//! until nothing is guessed. [`KeyPatterns`] have only the host.

use std::cell::RefCell;
use std::collections::HashMap;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use jsonschema::error::ValidationErrorKind;
use jsonschema::{Keyword, PatternOptions, ValidationError, ValidationOptions, Validator};
use serde_json::{Value as Strict, json};

use crate::graders::Stop;
use crate::graders::regex::Pattern;
use crate::graders::setup::Fields;
use crate::outcome::{ErrorKind, GradeError};
use crate::sandbox::{lock, thread_cpu_time};

/// Bounds on a compiled pattern's bytes. The first that it fits tells how slow it can be.
const SIZES: [u32; 7] = [4 << 10, 16 << 10, 64 << 10, 256 << 10, 1 << 20, 4 << 20, 10 << 20];
/// At worst, each byte of text takes a nanosecond for this many bytes of compiled pattern.
const BYTES_PER_NANOSECOND: u32 = 2;
/// How long searches could at worst have taken before the clock is read.
const BETWEEN_CLOCK_READS: Duration = Duration::from_millis(50);
/// Where the backtracking engine gives up.
const BACKTRACKS: u32 = 10_000;
const PER_BACKTRACK: Duration = Duration::from_nanos(50);

/// A pattern as the host runs it.
struct Engine {
    validator: Validator,
    size: u32,
    backtracks: bool,
}

impl Engine {
    /// The linear engine if it takes `source`, since lookaround and backreferences need the other.
    fn of(source: &str) -> Option<Self> {
        let mut kinds = [false, true].into_iter().flat_map(|backtracks| SIZES.map(|size| (backtracks, size)));
        kinds.find_map(|(backtracks, size)| {
            let validator = library_options(backtracks, size).build(&json!({ "pattern": source })).ok()?;
            Some(Self { validator, size, backtracks })
        })
    }

    /// Whether the pattern is found in `text`, unless the engine gave up.
    fn search(&self, text: &Strict) -> Option<bool> {
        if !self.backtracks {
            return Some(self.validator.is_valid(text));
        }
        let Err(error) = self.validator.validate(text) else { return Some(true) };
        matches!(error.kind(), ValidationErrorKind::Pattern { .. }).then_some(false)
    }
}

fn library_options(backtracks: bool, size: u32) -> ValidationOptions<'static> {
    let (options, size) = (jsonschema::options(), size as usize);
    if backtracks {
        options
            .with_pattern_options(PatternOptions::fancy_regex().backtrack_limit(BACKTRACKS as usize).size_limit(size))
    } else {
        options.with_pattern_options(PatternOptions::regex().size_limit(size))
    }
}

/// How long a pattern of `size` could take on `text`.
fn worst(backtracks: bool, size: u32, text: &str) -> Duration {
    let bytes = text.len().try_into().unwrap_or(u32::MAX);
    let pass = Duration::from_nanos((size / BYTES_PER_NANOSECOND).into()).saturating_mul(bytes);
    // The limit on backtracks is no bound alone: a lookaround may read the whole text from each place in it.
    if backtracks { pass.saturating_mul(bytes).saturating_add(PER_BACKTRACK * BACKTRACKS) } else { pass }
}

/// The keys of `patternProperties`. The library runs them itself, all on one kind of engine.
#[derive(Default)]
pub(super) struct KeyPatterns {
    sizes: Vec<u32>,
    backtracks: bool,
}

impl KeyPatterns {
    pub(super) fn could_outlast<'a>(&self, time: Duration, keys: impl Iterator<Item = &'a str>) -> bool {
        let mut searches = keys.flat_map(|key| self.sizes.iter().map(move |&size| worst(self.backtracks, size, key)));
        !self.sizes.is_empty() && searches.try_fold(time, Duration::checked_sub).is_none()
    }
}

/// The patterns met while a schema compiles, each with its engine on the host if it has one.
#[derive(Clone)]
pub(super) struct Engines(Arc<Mutex<Compiled>>);

struct Compiled {
    by_source: HashMap<Arc<str>, Option<Arc<Engine>>>,
    memory_left: usize,
}

impl Engines {
    pub(super) fn within(memory: usize) -> Self {
        Self(Arc::new(Mutex::new(Compiled { by_source: HashMap::new(), memory_left: memory })))
    }

    pub(super) fn options(&self, keys: &KeyPatterns) -> ValidationOptions<'static> {
        let engines = self.clone();
        library_options(keys.backtracks, SIZES[SIZES.len() - 1]).with_keyword("pattern", move |_, source, _| {
            let source: Arc<str> = source.as_str().unwrap_or_default().into();
            let engine = lock(&engines.0).engine(&source).map_err(ValidationError::custom)?;
            Ok(Box::new(PatternKeyword { source, engine }))
        })
    }

    pub(super) fn for_keys<'a>(&self, sources: impl Iterator<Item = &'a str>) -> Result<KeyPatterns, &'static str> {
        let mut keys = KeyPatterns::default();
        for source in sources {
            if let Some(engine) = lock(&self.0).engine(&source.into())? {
                keys.sizes.push(engine.size);
                keys.backtracks |= engine.backtracks;
            }
        }
        Ok(keys)
    }

    pub(super) fn finish(self, fields: &Fields) -> Patterns {
        let compiled = std::mem::take(&mut lock(&self.0).by_source);
        let patterns = compiled.into_iter().map(|(source, engine)| {
            let pattern = Pattern::of_schema(&source, fields);
            (source, InSandbox { pattern, always: engine.is_none() })
        });
        Patterns(patterns.collect())
    }
}

impl Compiled {
    fn engine(&mut self, source: &Arc<str>) -> Result<Option<Arc<Engine>>, &'static str> {
        if let Some(known) = self.by_source.get(source) {
            return Ok(known.clone());
        }
        let engine = Engine::of(source).map(Arc::new);
        let size = engine.as_ref().map_or(0, |engine| engine.size as usize);
        self.memory_left = self.memory_left.checked_sub(size).ok_or("the schema's patterns pass the memory limit")?;
        self.by_source.insert(source.clone(), engine.clone());
        Ok(engine)
    }
}

struct PatternKeyword {
    source: Arc<str>,
    engine: Option<Arc<Engine>>,
}

impl<'i> Keyword<'i> for PatternKeyword {
    fn is_valid(&self, instance: &'i Strict) -> bool {
        let Some(text) = instance.as_str() else { return true };
        SEARCHES.with_borrow_mut(|searches| {
            let on_host = self.engine.as_deref().and_then(|engine| {
                let worst = Some(worst(engine.backtracks, engine.size, text)).filter(|it| *it <= searches.time)?;
                if searches.has_time_for(worst) { engine.search(instance) } else { Some(true) }
            });
            on_host
                .or_else(|| *searches.found.entry((self.source.clone(), text.to_owned())).or_default())
                .unwrap_or(true)
        })
    }

    fn validate(&self, instance: &'i Strict) -> Result<(), ValidationError<'i>> {
        let mismatch = || ValidationError::custom(format!("value does not match \"{}\"", self.source));
        self.is_valid(instance).then_some(()).ok_or_else(mismatch)
    }
}

/// The searches that one value needs.
#[derive(Default)]
pub(super) struct Searches {
    /// Whether a pattern is found in a text, for each such pair that the sandbox is asked about.
    found: HashMap<(Arc<str>, String), Option<bool>>,
    time: Duration,
    /// How long the host's searches could have taken since the clock was read.
    unclocked: Duration,
    /// On this thread's CPU clock.
    deadline: Option<Duration>,
    is_late: bool,
}

thread_local! {
    /// Those of the check that this thread is running: the library gives keywords no context.
    static SEARCHES: RefCell<Searches> = RefCell::default();
}

impl Searches {
    pub(super) fn within(time: Duration) -> Self {
        Self { time, ..Self::default() }
    }

    /// Lets the keywords that `check` runs use these.
    pub(super) fn lend<T>(&mut self, check: impl FnOnce() -> T) -> T {
        SEARCHES.set(Self { deadline: None, ..std::mem::take(self) });
        let outcome = check();
        *self = SEARCHES.take();
        outcome
    }

    /// Whether the host gave up searching, which makes the check's outcome worthless.
    pub(super) fn is_late(&self) -> bool {
        self.is_late
    }

    fn has_time_for(&mut self, worst: Duration) -> bool {
        self.unclocked = self.unclocked.saturating_add(worst);
        if self.unclocked > BETWEEN_CLOCK_READS && !self.is_late {
            let now = thread_cpu_time();
            self.is_late = now > *self.deadline.get_or_insert(now.saturating_add(self.time));
            self.unclocked = Duration::ZERO;
        }
        !self.is_late
    }
}

/// Each pattern as the sandbox runs it, by its source.
pub(super) struct Patterns(HashMap<Arc<str>, InSandbox>);

struct InSandbox {
    pattern: Pattern,
    /// Otherwise only for a text that is too much for the host.
    always: bool,
}

impl Patterns {
    /// Refuses a pattern that neither the host nor Python can run.
    pub(super) async fn check(&self) -> Result<(), String> {
        for InSandbox { pattern, .. } in self.0.values().filter(|it| it.always) {
            pattern.check().await?;
        }
        Ok(())
    }

    /// Answers what was guessed, and says whether there was any such thing.
    pub(super) async fn answer(&self, searches: &mut Searches) -> Result<bool, GradeError> {
        let mut guessed = false;
        for ((source, text), found) in searches.found.iter_mut().filter(|(_, found)| found.is_none()) {
            let pattern = &self.0[source].pattern;
            let hit = match pattern.search(&text.as_str().into()).await {
                Ok(hit) => hit,
                Err(Stop::Error(error)) => return Err(error),
                Err(Stop::Fatal(fatal)) if !pattern.is_unknown_syntax().await => {
                    return Err(GradeError::new(ErrorKind::Internal, fatal.to_string()));
                }
                // The sandbox lacks a little of the host's syntax, such as `\k<name>`.
                Err(_) => {
                    let message = format!("`{source:.80}` could pass the time limit on this text");
                    return Err(GradeError::new(ErrorKind::TimeLimit, message));
                }
            };
            (*found, guessed) = (Some(hit.is_some()), true);
            // Quick searches never pause, and the time limit is heard only in a pause.
            tokio::task::yield_now().await;
        }
        Ok(guessed)
    }
}
