//! Every format of config, read into one tree of graders.
//!
//! A [`Document`] is a file or a value in memory. Reading it with some [`Options`] gives a
//! [`Config`], through the [`Fields`] of each object in it, or a [`ConfigError`].

mod error;
mod fields;
mod folder;
mod schema;

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use error::Outline;
pub use error::{ConfigError, Place};
pub(crate) use fields::Fields;
pub(crate) use folder::Folder;
use folder::{has_extension, read_text};
pub(crate) use schema::Schema;

use crate::graders::Node;
use crate::json::{self, Object, Value};
use crate::limits::Limits;
use crate::python::{Runtime, RuntimeOptions};

const MAX_CONFIG_BYTES: usize = 64 << 20;

/// What loading a grader needs besides its config.
#[derive(Clone)]
pub struct Options {
    /// The Python interpreter. Graders that share one share its set-up.
    pub runtime: Runtime,
    /// The bounds on each call, which a grader's own `limits` may lower.
    pub limits: Limits,
}

impl Default for Options {
    fn default() -> Self {
        Self { runtime: Runtime::new(RuntimeOptions::default()), limits: Limits::default() }
    }
}

/// A well-formed config, none of whose code has run yet.
pub(crate) struct Config {
    pub graders: Vec<Node>,
    pub item_schema: Option<Schema>,
    /// The files that it was read from.
    pub inputs: Vec<PathBuf>,
}

/// A config as a value, and where it came from.
pub(crate) struct Document {
    value: Value,
    origin: Origin,
}

enum Origin {
    Memory,
    /// A file of code, for which the config was made up.
    Code(PathBuf),
    Text(PathBuf, String),
}

impl Document {
    pub fn in_memory(value: Value) -> Self {
        Self { value, origin: Origin::Memory }
    }

    pub fn open(path: &Path) -> Result<Self, ConfigError> {
        if has_extension(path, "py") {
            return Ok(Self::for_code("python", path));
        }
        let refusal = |message| ConfigError { file: Some(path.into()), ..Place::default().error(message) };
        let text = read_text(path, MAX_CONFIG_BYTES, "a config may be")
            .map_err(|error| refusal(format!("cannot read the grader: {error}")))?;
        let value = if has_extension(path, "json") {
            json::parse_str(&text).map_err(|error| refusal(format!("not JSON: {error}")))?
        } else {
            // YAML 1.2: `yes` and `no` are common labels, and must stay text.
            let options = serde_saphyr::options! { strict_booleans: true };
            serde_saphyr::from_str_with_options(&text, options)
                .map_err(|error| refusal(format!("not YAML: {error}")))?
        };
        Ok(Self { value, origin: Origin::Text(path.into(), text) })
    }

    fn for_code(grader_type: &str, path: &Path) -> Self {
        let [name, file] =
            [path.file_stem(), path.file_name()].map(|part| Value::from(&*part.unwrap_or_default().to_string_lossy()));
        let config = Object::from_iter([("type", grader_type.into()), ("name", name), ("path", file)]);
        Self { value: config.into(), origin: Origin::Code(path.into()) }
    }

    pub fn read(&self, options: &Options) -> Result<Config, ConfigError> {
        let folder = match &self.origin {
            Origin::Memory => None,
            Origin::Code(path) | Origin::Text(path, _) => Some(Folder::around(path)),
        };
        let (graders, item_schema) = read_top(&Fields::outermost(options, folder.as_ref()), &self.value)?;
        Ok(Config { graders, item_schema, inputs: folder.map(Folder::into_inputs).unwrap_or_default() })
    }

    /// Adds the file and line to an error about this document.
    pub fn locate(&self, error: ConfigError) -> ConfigError {
        match &self.origin {
            Origin::Memory => error,
            Origin::Code(path) => ConfigError { file: Some(path.clone()), place: Place::default(), ..error },
            Origin::Text(path, text) => {
                let line = Outline::of(text).line(&error.place);
                ConfigError { file: Some(path.clone()), line, ..error }
            }
        }
    }
}

fn read_top(outer: &Fields, value: &Value) -> Result<(Vec<Node>, Option<Schema>), ConfigError> {
    if let Value::Array(list) = value {
        return Ok((read_list(outer, &Place::default(), list)?, None));
    }
    let mut fields = outer.nested(Place::default(), value).map_err(|error| {
        error.with_hint("a grader is a .py file, or JSON or YAML with a `type`, `graders` or `testing_criteria`")
    })?;
    let list_key = match (value.get("type"), value.get("testing_criteria"), value.get("graders")) {
        (None, Some(_), _) => "testing_criteria",
        (None, None, Some(Value::Array(_))) => "graders",
        _ => return Ok((vec![Node::read(fields)?], None)),
    };
    fields.ignore(&["name", "description", "id", "object", "created_at", "metadata"]);
    fields.lower_limits()?;
    let item_schema = read_item_schema(&mut fields)?;
    let list = fields.required(list_key)?;
    let graders = read_list(&fields, &fields.place(list_key), list)?;
    fields.finish()?;
    Ok((graders, item_schema))
}

fn read_list<'a>(outer: &Fields<'a>, place: &Place, list: &'a [Value]) -> Result<Vec<Node>, ConfigError> {
    if list.is_empty() {
        return Err(place.error("the list has no graders"));
    }
    let mut names = HashSet::new();
    let read = |(index, value)| {
        let mut node = Node::read(outer.nested(place.clone().index(index), value)?)?;
        // Results are keyed by name, so a repeated one gains its position.
        while !names.insert(node.name.clone()) {
            node.name = format!("{}-{}", node.name, index + 1).into();
        }
        Ok(node)
    };
    list.iter().enumerate().map(read).collect()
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
    found.map(|(place, schema)| Schema::compile(schema, false).map_err(|problem| place.error(problem))).transpose()
}
