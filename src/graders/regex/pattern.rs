//! A [`Pattern`] searches as Python's `re.search` does, within the limits.
//!
//! Real `re` does that in the sandbox, as a [`Script`]. Where a [`Twin`] gives the same answer in a
//! time that is known to be short, it stands in, and the interpreter is never loaded.

use tokio::sync::OnceCell;

use super::twin::Twin;
use crate::graders::setup::Fields;
use crate::graders::{Fatal, Stop};
use crate::json::{self, Text, Value};
use crate::limits::Limits;
use crate::outcome::{ErrorKind, GradeError};
use crate::python::{LoadError, Runtime, Script, Source};
use crate::sandbox::Lane;

pub(in crate::graders) struct Pattern {
    twin: Option<Twin>,
    /// What `search.py` reads: the pattern and the group.
    request: Value,
    /// The Python module that searches.
    module: &'static str,
    script: OnceCell<Script>,
    runtime: Runtime,
    limits: Limits,
    lane: Lane,
}

impl Pattern {
    /// `group` is the number or name of the part of a match that is wanted, or null for none.
    pub(crate) fn new(source: &str, group: Value, fields: &Fields) -> Self {
        let (runtime, limits) = (fields.options().runtime.clone(), fields.limits().clone());
        let (twin, lane) = (Twin::of(source, &group), fields.options().lanes.lane());
        let request = vec![source.into(), group].into();
        Self { twin, request, module: "re", script: OnceCell::new(), runtime, limits, lane }
    }

    /// A JSON Schema's pattern may hold `\p{L}` or `(?<name>...)`, which `regex` knows and `re` does not.
    pub(crate) fn of_schema(source: &str, fields: &Fields) -> Self {
        Self { module: "regex", ..Self::new(source, Value::Null, fields) }
    }

    /// Whether Python refuses the pattern, as against failing to start.
    pub(crate) async fn is_unknown_syntax(&self) -> bool {
        matches!(self.load().await, Err(LoadError::Grader(_)))
    }

    /// Refuses a pattern that Python would refuse, or that lacks the group.
    pub(crate) async fn check(&self) -> Result<(), String> {
        if self.twin.is_none() {
            self.script().await?;
        }
        Ok(())
    }

    /// The wanted group of the first match, which is empty if none is wanted.
    pub(crate) async fn search(&self, text: &Text) -> Result<Option<Text>, Stop> {
        if let Some(twin) = &self.twin
            && twin.can_search(text, self.limits.time)
        {
            return Ok(twin.search(text).map(Text::from));
        }
        let script = self.script().await.map_err(Fatal)?;
        let text = Value::from(text.clone());
        let reply = self.lane.run(|| script.grade(&text, &Value::Null, 0)).await.result?.reason.unwrap_or_default();
        match json::parse_str(&reply) {
            Ok(Value::String(group)) => Ok(Some(group)),
            Ok(_) => Ok(None),
            Err(error) => Err(GradeError::new(ErrorKind::Internal, error.to_string()).into()),
        }
    }

    async fn load(&self) -> Result<&Script, LoadError> {
        let load = || {
            let files = vec![("pattern.json".to_owned(), self.request.to_string().into_bytes())];
            // Only a plain import is in the snapshot, and any other would be repeated for each search.
            let text = include_str!("search.py").replace("import re\n", &format!("import {} as re\n", self.module));
            let source = Source { name: "search.py".to_owned(), text, files };
            Box::pin(Script::load(&self.runtime, source, &self.limits))
        };
        self.script.get_or_try_init(load).await
    }

    async fn script(&self) -> Result<&Script, String> {
        self.load().await.map_err(|error| match error {
            LoadError::Setup(error) => error.to_string(),
            // The traceback is of our code, so only its last line concerns the user.
            LoadError::Grader(error) => {
                let last = error.message.lines().next_back().unwrap_or_default();
                let class = last.split_once(": ").filter(|(class, _)| class.starts_with(self.module));
                format!("cannot use the pattern: {}", class.map_or(last, |(_, cause)| cause))
            }
        })
    }
}
