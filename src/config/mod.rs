//! Every format of config, read into one tree of graders.
//!
//! A [`Document`] is a file or a value in memory. Reading it with some [`Options`] gives a
//! [`Config`], through the [`Fields`] of each object in it, or a [`ConfigError`].

mod cases;
mod digest;
mod outline;

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

pub(crate) use cases::Cases;
use outline::Outline;

use crate::digest::Digest;
use crate::files::{folder_of, has_extension, read_text};
use crate::graders::setup::{ConfigError, Fields, Folder, Options, Place};
use crate::graders::{Node, Schema, Wishes, link};
use crate::json::{self, Object, Value};
use crate::row::is_output_field;

const MAX_CONFIG_BYTES: usize = 64 << 20;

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
        if has_extension(path, "wasm") {
            return Ok(Self::for_code("wasm", path));
        }
        let refusal = |message| ConfigError { file: Some(path.into()), ..Place::default().error(message) };
        let text = read_text(path, MAX_CONFIG_BYTES, "a config may be")
            .map_err(|error| refusal(format!("cannot read the grader: {error}")))?;
        let value = if has_extension(path, "json") {
            json::parse_str(&text).map_err(|error| refusal(format!("not JSON: {error}")))?
        } else {
            let options = serde_saphyr::options! {
                // Labels and answers such as `no` and `007` must stay text.
                strict_booleans: true,
                leading_zero_numbers_as_strings: true,
                // Many test cases may share one anchor. What aliases expand to is still bounded.
                budget: serde_saphyr::budget! { enforce_alias_anchor_ratio: false },
            };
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
        let config = read_top(&Fields::outermost(options, folder.as_ref()), &self.value)?;
        let inputs = folder.map(Folder::into_inputs).unwrap_or_default();
        let (home, named) = match inputs.split_first() {
            Some((itself, named)) => (folder_of(itself), named),
            None => (Path::new(""), &[][..]),
        };
        let digest = digest::of_grader(&self.value, home, named, &options.limits)
            .map_err(|error| Place::default().error(format!("cannot read a file that the grader names: {error}")))?;
        Ok(Config { inputs, digest, ..config })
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

fn read_top(outer: &Fields, value: &Value) -> Result<Config, ConfigError> {
    if let Value::Array(list) = value {
        return read_graders(outer, &Place::default(), list, Place::index);
    }
    let mut fields = outer.nested(Place::default(), value).map_err(|error| {
        error.with_hint(
            "a grader is a .py or .wasm file, or JSON or YAML with a `type`, `graders` or `testing_criteria`",
        )
    })?;
    let list_key = match (value.get("type"), value.get("testing_criteria"), value.get("graders")) {
        (None, Some(_), _) => "testing_criteria",
        (None, None, Some(Value::Array(_))) => "graders",
        (None, None, None) if value.get("test_cases").is_some() => "graders",
        _ => return read_graders(outer, &Place::default(), std::slice::from_ref(value), |place, _| place),
    };
    fields.ignore(&["name", "description", "id", "object", "created_at", "metadata"]);
    fields.lower_limits()?;
    let item_schema = read_item_schema(&mut fields)?;
    let list = fields.required(list_key)?;
    let config = read_graders(&fields, &fields.place(list_key), list, Place::index)?;
    let cases = fields.optional("test_cases")?.map(|cases| Cases::read(cases, list, &fields.place("test_cases")));
    fields.finish()?;
    Ok(Config { item_schema, cases: cases.transpose()?.map(Arc::new), ..config })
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
    let response_fields = list.iter().flat_map(response_fields).collect();
    Ok(Config { graders, output_field, response_fields, ..Config::default() })
}

fn response_fields(grader: &Value) -> Vec<String> {
    let own = grader.get("response_field").and_then(Value::as_str).map(str::to_owned);
    let parts = grader.get("graders").and_then(Value::as_object).into_iter().flat_map(Object::iter);
    own.into_iter().chain(parts.flat_map(|(_, part)| response_fields(part))).collect()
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
    let options = jsonschema::options().should_validate_formats(false);
    found.map(|(place, schema)| Schema::compile(schema, options).map_err(|problem| place.error(problem))).transpose()
}
