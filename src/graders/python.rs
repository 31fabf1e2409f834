//! `python`: runs `grade(sample, item)` in the sandbox, as a [`Script`].

use futures_util::future::BoxFuture;

use super::setup::{ConfigError, Fields, Place};
use super::template::Template;
use super::{Call, Kind, Stop};
use crate::limits::Limits;
use crate::outcome::{ErrorKind, GradeError, Scored};
use crate::python::{LoadError, Runtime, Script, Source};
use crate::row::Sample;
use crate::sandbox::Lane;

struct Python {
    runtime: Runtime,
    limits: Limits,
    lane: Lane,
    place: Place,
    /// A field to show as the output, in place of the row's own.
    response: Option<Template>,
    source: Option<Source>,
    script: Option<Script>,
}

pub(super) fn read(fields: &mut Fields) -> Result<Box<dyn Kind>, ConfigError> {
    let (key, name, text) = match (fields.optional::<&str>("source")?, fields.optional("path")?) {
        (Some(text), None) => ("source", "grader.py".to_owned(), text.to_owned()),
        (None, Some(path)) => {
            let read = fields.folder("path")?.read_python(path, fields.limits().source);
            let (name, text) = read.map_err(|problem| fields.error("path", problem))?;
            ("path", name, text)
        }
        (None, None) => return Err(fields.missing("source")),
        (Some(_), Some(_)) => return Err(fields.error("path", "give `source` or `path`, not both")),
    };
    let files = match fields.optional::<Vec<&str>>("files")? {
        Some(paths) => (fields.folder("files")?.read_files(&paths, fields.limits().disk))
            .map_err(|problem| fields.error("files", problem))?,
        None => Vec::new(),
    };
    Ok(Box::new(Python {
        runtime: fields.options().runtime.clone(),
        limits: fields.limits().clone(),
        lane: fields.options().lanes.lane(),
        place: fields.place(key),
        response: fields.optional::<&str>("response_field")?.map(|_| Template::response(fields)).transpose()?,
        source: Some(Source { name, text, files }),
        script: None,
    }))
}

impl Kind for Python {
    fn grade<'a>(&'a self, call: &'a mut Call<'_>) -> BoxFuture<'a, Result<Scored, Stop>> {
        Box::pin(async move {
            let unloaded = || GradeError::new(ErrorKind::Internal, "the script was never loaded");
            let script = self.script.as_ref().ok_or_else(unloaded)?;
            let response = self.response.as_ref().map(|response| response.render(call.row)).transpose()?;
            let other = response.map(|text| Sample::of_text(text.into_owned()));
            let sample = other.as_ref().unwrap_or(&call.row.sample);
            let graded = self.lane.run(|| script.grade_row(sample, &call.row.item, call.seed)).await;
            call.logs = graded.logs;
            Ok(graded.result?)
        })
    }

    fn prepare<'a>(&'a mut self, warnings: &'a mut Vec<ConfigError>) -> BoxFuture<'a, Result<(), ConfigError>> {
        Box::pin(async move {
            if let Some(source) = self.source.take() {
                let fits = source.text.len() <= self.limits.source;
                let loaded = Script::load(&self.runtime, source, &self.limits).await;
                let script = loaded.map_err(|error| match &error {
                    LoadError::Setup(_) => self.place.error(error).of_kind(ErrorKind::Internal),
                    LoadError::Grader(failure) if fits => self.place.error(&error).of_kind(failure.kind),
                    LoadError::Grader(_) => self.place.error(error),
                })?;
                warnings.extend(script.warnings().iter().map(|warning| self.place.error(warning)));
                self.script = Some(script);
            }
            Ok(())
        })
    }
}
