//! Every format of config, read into one tree of graders.
//!
//! A [`Document`] is a file or a value in memory. Reading it with some [`Options`] gives a
//! [`Config`], through the [`Fields`] of each object in it, or a [`ConfigError`].

mod cases;
mod digest;
mod document;
mod outline;
mod spelling;

use std::cell::RefCell;
use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

pub(crate) use cases::Cases;
pub(crate) use document::Document;

use crate::digest::Digest;
use crate::files::folder_of;
use crate::graders::setup::{ConfigError, Fields, Folder, Options, Place};
use crate::graders::{Formats, Node, Schema, Wishes, link, prepare_all};
use crate::json::{Object, Value};
use crate::outcome::{ErrorKind, GradeError};
use crate::row::is_output_field;

const FORMS: &str = "a grader is a .py or .wasm file, or JSON or YAML with a `type`, `graders` or `testing_criteria`";
/// Where the grader stands in a call of `graders/run` or `graders/validate`, and in a fine-tuning job.
const WRAPPERS: [&[&str]; 2] = [&["grader"], &["method", "reinforcement", "grader"]];
const HOSTED_TYPES: [&str; 6] = ["label_model", "multi", "python", "score_model", "string_check", "text_similarity"];

/// A well-formed config, none of whose code has run yet.
#[derive(Default)]
pub(crate) struct Config {
    pub graders: Vec<Node>,
    pub item_schema: Option<Schema>,
    pub cases: Option<Arc<Cases>>,
    /// A usual field for the output that a grader names, if every grader names its own response.
    pub output_field: Option<String>,
    /// The fields that any grader takes as the model's response.
    pub response_fields: Vec<String>,
    /// The files that it was read from.
    pub inputs: Vec<PathBuf>,
    pub digest: Digest,
    /// Those found while reading, until [`Self::prepare`] hands them on.
    warnings: Vec<ConfigError>,
}

impl Config {
    /// The slow part of loading. Problems that need not stop a run go in `warnings`.
    pub(crate) async fn prepare(&mut self, warnings: &mut Vec<ConfigError>) -> Result<(), ConfigError> {
        warnings.append(&mut self.warnings);
        if let Some(schema) = &self.item_schema {
            schema.prepare().await?;
        }
        prepare_all(&mut self.graders, warnings).await
    }

    /// Refuses an item that breaks `item_schema`.
    pub(crate) async fn check_item(&self, item: &Value) -> Result<(), GradeError> {
        let Some(schema) = &self.item_schema else { return Ok(()) };
        let broken =
            |violation| GradeError::new(ErrorKind::BadRow, format!("the item breaks item_schema: {violation}"));
        Box::pin(schema.violation(item)).await?.map(broken).map_or(Ok(()), Err)
    }
}

impl Document {
    pub(crate) fn read(&self, options: &Options) -> Result<Config, ConfigError> {
        let folder = self.path().map(Folder::around);
        // A file may hold a whole request or answer of the hosted service.
        let mut wrappers = WRAPPERS.into_iter().filter(|_| folder.is_some() && self.value.get("type").is_none());
        let inner = wrappers.find_map(|keys| Some((keys, within(&self.value, keys)?)));
        let (keys, top) = inner.unwrap_or((&[], &self.value));
        let place = keys.iter().fold(Place::default(), |place, key| place.key(key));
        let as_typed = self.as_typed.as_ref().and_then(|whole| within(whole, keys));
        let warnings = RefCell::default();
        let outer = Fields::outermost(options, folder.as_ref(), self.as_typed.as_ref(), &warnings);
        match self.repeated_key.clone() {
            Some(repeat) if is_hosted(top) => outer.warn(repeat.with_hint("the last one counts")),
            Some(repeat) => return Err(repeat),
            None => {}
        }
        let config = read_top(&outer, &place, top)?;
        let inputs = folder.map(Folder::into_inputs).unwrap_or_default();
        let (home, named) = match inputs.split_first() {
            Some((itself, named)) => (folder_of(itself), named),
            None => (Path::new(""), &[][..]),
        };
        let digest = digest::of_grader(top, as_typed, home, named, &options.limits)
            .map_err(|error| Place::default().error(format!("cannot read a file that the grader names: {error}")))?;
        Ok(Config { inputs, digest, warnings: warnings.into_inner(), ..config })
    }
}

fn within<'a>(value: &'a Value, keys: &[&str]) -> Option<&'a Value> {
    keys.iter().try_fold(value, |value, key| value.get(key))
}

fn is_hosted(config: &Value) -> bool {
    let has_hosted_type =
        |grader: &Value| grader.get("type").and_then(Value::as_str).is_some_and(|name| HOSTED_TYPES.contains(&name));
    let graders = config.as_array().unwrap_or(std::slice::from_ref(config));
    config.get("testing_criteria").is_some() || graders.iter().all(has_hosted_type)
}

fn read_top(outer: &Fields, place: &Place, value: &Value) -> Result<Config, ConfigError> {
    if let Value::Array(list) = value {
        return read_graders(outer, place, list, Place::index);
    }
    let mut fields = outer.nested(place.clone(), value).map_err(|error| error.with_hint(FORMS))?;
    let list_key = match (value.get("type"), value.get("testing_criteria"), value.get("graders")) {
        (Some(_), ..) => return read_graders(outer, place, std::slice::from_ref(value), |place, _| place),
        (None, Some(_), _) => "testing_criteria",
        (None, None, Some(_)) if value.get("calculate_output").is_none() => "graders",
        (None, None, None) if value.get("test_cases").is_some() => "graders",
        _ => return Err(fields.missing("type").with_hint(FORMS)),
    };
    fields.ignore(&["name", "description", "id", "object", "created_at", "metadata"]);
    fields.lower_limits()?;
    let item_schema = read_item_schema(&mut fields)?;
    let list = fields.required(list_key)?;
    let config = read_graders(&fields, &fields.place(list_key), list, Place::index)?;
    let cases = Cases::read(&mut fields, &with_parts(list))?.map(Arc::new);
    fields.finish()?;
    Ok(Config { item_schema, cases, ..config })
}

fn read_graders<'a>(
    outer: &Fields<'a>,
    place: &Place,
    list: &'a [Value],
    place_of: fn(Place, usize) -> Place,
) -> Result<Config, ConfigError> {
    let mut names = HashSet::new();
    let read = |(index, value)| {
        let mut fields = outer.nested(place_of(place.clone(), index), value)?;
        let wishes = Wishes::in_list(&mut fields)?;
        let mut node = Node::read(fields)?;
        // Results are keyed by name, so a repeated one gains its position.
        while !names.insert(node.name.clone()) {
            node.name = format!("{}-{}", node.name, index + 1).into();
        }
        Ok((wishes, node))
    };
    let graders = link(list.iter().enumerate().map(read).collect::<Result<_, _>>()?, place)?;
    let responses: Option<Vec<_>> = list.iter().map(|grader| grader.get("response_field")?.as_str()).collect();
    let output_field = responses.into_iter().flatten().find(|name| is_output_field(name)).map(str::to_owned);
    let response_fields = named(&with_parts(list), "response_field").into_iter().map(str::to_owned).collect();
    Ok(Config { graders, output_field, response_fields, ..Config::default() })
}

/// The graders of `list`, and all their parts.
fn with_parts<'a>(list: impl IntoIterator<Item = &'a Value>) -> Vec<&'a Value> {
    let mut all = Vec::new();
    for grader in list {
        let parts = grader.get("graders").and_then(Value::as_object).into_iter().flat_map(Object::iter);
        all.push(grader);
        all.extend(with_parts(parts.map(|(_, part)| part).collect::<Vec<_>>()));
    }
    all
}

/// The fields that `graders` name under `key`.
fn named<'a>(graders: &[&'a Value], key: &str) -> Vec<&'a str> {
    graders.iter().filter_map(|grader| grader.get(key)?.as_str()).collect()
}

fn read_item_schema(fields: &mut Fields) -> Result<Option<Schema>, ConfigError> {
    let mut found = fields.optional("item_schema")?.map(|schema| (fields.place("item_schema"), schema));
    if let Some(value) = fields.optional("data_source_config")? {
        let mut source = fields.nested(fields.place("data_source_config"), value)?;
        source.ignore(&["type", "include_sample_schema", "metadata", "max_items"]);
        // The hosted service echoed the item's schema inside one for the whole row.
        let echoed = source.optional::<&Value>("schema")?.and_then(|row| row.get("properties")?.get("item"));
        if let Some(schema) = source.optional("item_schema")?.or(echoed) {
            found = Some((source.place("item_schema"), schema));
        }
        source.finish()?;
    }
    found.map(|(place, schema)| Schema::compile(schema, Formats::Ignored, place, fields)).transpose()
}
