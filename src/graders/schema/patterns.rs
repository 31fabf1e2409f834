//! A schema's `pattern`s, hit within the time limit.
//!
//! The host runs a search only if it is [`Linear`] and sure to end in time. For any other, a [`PatternKeyword`]
//! leaves its question in [`Searches`] and guesses. [`Patterns`] answers in the sandbox, and the check is repeated
//! until nothing is guessed.

use std::cell::RefCell;
use std::collections::HashMap;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use jsonschema::{Keyword, PatternOptions, ValidationError, ValidationOptions, Validator};
use serde_json::{Value as Strict, json};

use crate::graders::Stop;
use crate::graders::regex::Pattern;
use crate::graders::setup::Fields;
use crate::json::Value;
use crate::outcome::{ErrorKind, GradeError};
use crate::sandbox::{lock, thread_cpu_time};

/// Bounds on a compiled pattern's bytes. The first that it fits tells how slow it can be.
const SIZES: [u32; 7] = [4 << 10, 16 << 10, 64 << 10, 256 << 10, 1 << 20, 4 << 20, 10 << 20];
/// At worst, each byte of text takes a nanosecond for this many bytes of compiled pattern.
const BYTES_PER_NANOSECOND: u32 = 2;
/// How long searches could at worst have taken before the clock is read.
const BETWEEN_CLOCK_READS: Duration = Duration::from_millis(50);

struct Linear {
    validator: Validator,
    size: u32,
}

impl Linear {
    fn worst_per_byte(&self) -> Duration {
        Duration::from_nanos((self.size / BYTES_PER_NANOSECOND).into())
    }
}

/// The patterns met while a schema compiles, each with its engine on the host if it has one.
#[derive(Clone)]
pub(super) struct Engines(Arc<Mutex<Compiled>>);

struct Compiled {
    by_source: HashMap<Arc<str>, Option<Arc<Linear>>>,
    memory_left: usize,
}

impl Engines {
    pub(super) fn within(memory: usize) -> Self {
        Self(Arc::new(Mutex::new(Compiled { by_source: HashMap::new(), memory_left: memory })))
    }

    pub(super) fn options(&self) -> ValidationOptions<'static> {
        let engines = self.clone();
        jsonschema::options().with_pattern_options(PatternOptions::regex()).with_keyword(
            "pattern",
            move |_, source, _| {
                let source: Arc<str> = source.as_str().unwrap_or_default().into();
                let linear = lock(&engines.0).engine(&source).map_err(ValidationError::custom)?;
                Ok(Box::new(PatternKeyword { source, linear }))
            },
        )
    }

    /// How long all of `sources` could take on the host, for each byte of text.
    pub(super) fn worst_per_byte<'a>(&self, sources: impl Iterator<Item = &'a str>) -> Result<Duration, &'static str> {
        let worst = |source: &str| Ok(lock(&self.0).engine(&source.into())?.map(|linear| linear.worst_per_byte()));
        sources.map(worst).filter_map(Result::transpose).sum()
    }

    pub(super) fn finish(self, fields: &Fields) -> Patterns {
        let compiled = std::mem::take(&mut lock(&self.0).by_source);
        let patterns = compiled.into_iter().map(|(source, linear)| {
            let pattern = Pattern::new(&source, Value::Null, fields);
            (source, InSandbox { pattern, always: linear.is_none() })
        });
        Patterns(patterns.collect())
    }
}

impl Compiled {
    fn engine(&mut self, source: &Arc<str>) -> Result<Option<Arc<Linear>>, &'static str> {
        if let Some(known) = self.by_source.get(source) {
            return Ok(known.clone());
        }
        let linear = SIZES.into_iter().find_map(|size| {
            let options = jsonschema::options().with_pattern_options(PatternOptions::regex().size_limit(size as usize));
            Some(Arc::new(Linear { validator: options.build(&json!({ "pattern": source })).ok()?, size }))
        });
        let size = linear.as_ref().map_or(0, |linear| linear.size as usize);
        self.memory_left = self.memory_left.checked_sub(size).ok_or("the schema's patterns pass the memory limit")?;
        self.by_source.insert(source.clone(), linear.clone());
        Ok(linear)
    }
}

struct PatternKeyword {
    source: Arc<str>,
    linear: Option<Arc<Linear>>,
}

impl<'i> Keyword<'i> for PatternKeyword {
    fn is_valid(&self, instance: &'i Strict) -> bool {
        let Some(text) = instance.as_str() else { return true };
        SEARCHES.with_borrow_mut(|searches| {
            let bytes = text.len().try_into().unwrap_or(u32::MAX);
            let worst = |linear: &Linear| linear.worst_per_byte().saturating_mul(bytes);
            match self.linear.as_deref().filter(|linear| worst(linear) <= searches.time) {
                Some(linear) => !searches.has_time_for(worst(linear)) || linear.validator.is_valid(instance),
                None => searches.found.entry((self.source.clone(), text.to_owned())).or_default().unwrap_or(true),
            }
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
    /// Otherwise only for a text that is too long for the host.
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
            let hit = self.0[source].pattern.search(&text.as_str().into()).await.map_err(|stop| match stop {
                Stop::Error(error) => error,
                // Python lacks some of the host's syntax, such as `\p{L}`.
                _ => GradeError::new(
                    ErrorKind::TimeLimit,
                    format!("`{source:.80}` could pass the time limit on so long a text"),
                ),
            })?;
            (*found, guessed) = (Some(hit.is_some()), true);
            // Quick searches never pause, and the time limit is heard only in a pause.
            tokio::task::yield_now().await;
        }
        Ok(guessed)
    }
}
