//! The grader types, and the tree that they form.
//!
//! A type is a file with a `read` function, listed in [`TYPES`], that turns config [`Fields`] into
//! a [`Kind`]. A [`Node`] wraps a kind with what all types share (a name, a pass threshold, its
//! [`Links`] to the graders beside it), and turns each [`Call`] into a [`GraderResult`].

mod choice;
mod code_exec;
mod compared;
mod embedding;
mod formula;
mod json_schema;
mod judge;
mod line;
mod links;
mod multi;
mod path;
mod python;
mod redact;
mod regex;
mod result;
mod schema;
pub(crate) mod setup;
mod stop;
mod string_check;
mod template;
mod text_similarity;
mod tidy;
mod wasm;

use std::borrow::Cow;
use std::sync::Arc;

use futures_util::future::BoxFuture;

pub(crate) use compared::Compared;
use links::Links;
pub(crate) use links::{Wishes, grade_all, link};
pub(crate) use redact::masked;
pub(crate) use result::Cause;
pub use result::{Audit, Fatal, GraderResult, RowResult, Status};
pub(crate) use schema::{Formats, Schema};
use setup::{ConfigError, Fields};
use stop::{Stop, both};

use crate::json::Object;
use crate::outcome::Scored;
use crate::row::Row;
use crate::suggest;

type Read = fn(&mut Fields) -> Result<Box<dyn Kind>, ConfigError>;

/// Every value of `type`.
const TYPES: &[(&str, Read)] = &[
    ("choice", choice::read),
    ("code_exec", code_exec::read),
    ("exact_match", string_check::read_exact_match),
    ("fact", judge::read_fact),
    ("fuzzy", text_similarity::read_fuzzy),
    ("includes", string_check::read_includes),
    ("json_schema", json_schema::read),
    ("label", judge::read_label),
    ("label_model", judge::read_label),
    ("model_graded", judge::read_score),
    ("multi", multi::read),
    ("python", python::read),
    ("regex", regex::read),
    ("score_model", judge::read_score),
    ("semantic_similarity", embedding::read),
    ("string_check", string_check::read),
    ("text_similarity", text_similarity::read),
    ("wasm", wasm::read),
];

/// What is particular to one type of grader.
trait Kind: Send + Sync {
    /// Scores `call.row`, and leaves in `call` whatever else the result should show.
    fn grade<'a>(&'a self, call: &'a mut Call<'_>) -> BoxFuture<'a, Result<Scored, Stop>>;

    /// The slow part of loading, done once the whole config is known to be well formed.
    /// Problems that need not stop a run go in `warnings`.
    fn prepare<'a>(&'a mut self, _warnings: &'a mut Vec<ConfigError>) -> BoxFuture<'a, Result<(), ConfigError>> {
        Box::pin(async { Ok(()) })
    }

    /// The pass threshold, where the config gives none.
    fn default_threshold(&self) -> f64 {
        0.5
    }
}

/// One grader's work on one row. What a kind leaves here is kept even if it then stops.
struct Call<'a> {
    pub row: &'a Row,
    pub seed: u64,
    pub logs: String,
    pub parts: Vec<GraderResult>,
    pub details: Object,
    pub tallies: Vec<(Cow<'static, str>, u64)>,
    pub cause: Option<Cause>,
}

/// A grader of any type.
pub(crate) struct Node {
    pub name: Arc<str>,
    threshold: f64,
    links: Links,
    compared: Compared,
    kind: Box<dyn Kind>,
}

impl Node {
    pub(crate) fn read(mut fields: Fields) -> Result<Self, ConfigError> {
        let type_name: &str = fields.required("type")?;
        let Some((_, read)) = TYPES.iter().find(|(name, _)| *name == type_name) else {
            let known: Vec<_> = TYPES.iter().map(|(name, _)| *name).collect();
            let error = fields.error("type", format!("unknown grader type `{type_name}`"));
            return Err(error.with_hint(suggest::hint(type_name, &known)));
        };
        let (name, id) = (fields.optional("name")?, fields.optional("id")?);
        let threshold = fields.optional("pass_threshold")?;
        // The hosted service echoed these, or took them on any type.
        fields.ignore(&["description", "grdr_id", "inactive_at", "image_tag"]);
        fields.lower_limits()?;
        let kind = read(&mut fields)?;
        let compared = std::mem::take(&mut fields.compared);
        fields.finish()?;
        Ok(Self {
            name: name.or(id).unwrap_or(type_name).into(),
            threshold: threshold.unwrap_or_else(|| kind.default_threshold()),
            links: Links::default(),
            compared,
            kind,
        })
    }

    pub(crate) async fn grade(&self, row: &Row, seed: u64) -> Result<GraderResult, Fatal> {
        let mut call = Call {
            row,
            seed,
            logs: String::new(),
            parts: Vec::new(),
            details: Object::new(),
            tallies: Vec::new(),
            cause: None,
        };
        let (status, score, reason, error) = match self.kind.grade(&mut call).await {
            Ok(Scored { score, reason }) => {
                let status = if score >= self.threshold { Status::Pass } else { Status::Fail };
                (status, Some(score), reason, None)
            }
            Err(Stop::Miss(reason, cause)) => {
                call.cause = cause;
                (Status::Fail, Some(0.0), Some(reason), None)
            }
            Err(Stop::Error(error)) => (Status::Error, None, None, Some(error)),
            Err(Stop::Fatal(fatal)) => return Err(fatal),
        };
        let Call { logs, parts, details, tallies, cause, .. } = call;
        let (input, reference) = self.compared.render(row);
        Ok(GraderResult {
            name: self.name.clone(),
            status,
            score,
            error,
            reason,
            logs,
            parts,
            threshold: self.threshold,
            input,
            reference,
            details,
            tallies,
            cause,
            share: self.links.share,
        })
    }
}

pub(crate) async fn prepare_all(nodes: &mut [Node], warnings: &mut Vec<ConfigError>) -> Result<(), ConfigError> {
    for node in nodes {
        node.kind.prepare(warnings).await?;
    }
    Ok(())
}
