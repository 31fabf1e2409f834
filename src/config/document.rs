//! A [`Document`] is a config as a value, and where it came from.

use std::path::{Path, PathBuf};

use serde_saphyr::UserMessageFormatter;

use super::outline::{Outline, Reading};
use crate::files::{has_extension, read_text};
use crate::graders::setup::{ConfigError, Place};
use crate::json::{self, Object, Value};

const MAX_BYTES: usize = 64 << 20;

pub(crate) struct Document {
    pub(super) value: Value,
    /// For YAML, the same as [`Reading::AsTyped`] gives it.
    pub(super) as_typed: Option<Value>,
    /// For JSON, the first key that an object has twice. `value` holds the last of the two.
    pub(super) repeated_key: Option<ConfigError>,
    origin: Origin,
}

enum Origin {
    Memory,
    /// A file of code, for which the config was made up.
    Code(PathBuf),
    Text(PathBuf, String),
}

impl Document {
    pub(crate) fn in_memory(value: Value) -> Self {
        Self { value, as_typed: None, repeated_key: None, origin: Origin::Memory }
    }

    pub(crate) fn open(path: &Path) -> Result<Self, ConfigError> {
        if has_extension(path, "py") {
            return Ok(Self::for_code("python", path));
        }
        if has_extension(path, "wasm") {
            return Ok(Self::for_code("wasm", path));
        }
        Self::for_text(path).map_err(|error| ConfigError { file: Some(path.into()), ..error })
    }

    fn for_code(grader_type: &str, path: &Path) -> Self {
        let [name, file] =
            [path.file_stem(), path.file_name()].map(|part| Value::from(&*part.unwrap_or_default().to_string_lossy()));
        let config = Object::from_iter([("type", grader_type.into()), ("name", name), ("path", file)]);
        Self { origin: Origin::Code(path.into()), ..Self::in_memory(config.into()) }
    }

    fn for_text(path: &Path) -> Result<Self, ConfigError> {
        let text = read_text(path, MAX_BYTES, "a config may be");
        let text = text.map_err(|error| refusal(None, format!("cannot read the grader: {error}")))?;
        if text.trim().is_empty() {
            return Err(refusal(None, "the file is empty"));
        }
        let is_json = has_extension(path, "json");
        let (value, as_typed) = if is_json { (read_json(&text)?, None) } else { read_yaml(&text)? };
        if !matches!(value, Value::Array(_) | Value::Object(_)) {
            return Err(refusal(None, format!("expected a grader, found {}", value.kind())).with_hint(super::FORMS));
        }
        let repeated_key = is_json.then(|| repeated_key(&text)).flatten();
        Ok(Self { value, as_typed, repeated_key, origin: Origin::Text(path.into(), text) })
    }

    pub(super) fn path(&self) -> Option<&Path> {
        match &self.origin {
            Origin::Memory => None,
            Origin::Code(path) | Origin::Text(path, _) => Some(path),
        }
    }

    /// Adds the file and line to an error about this document.
    pub(crate) fn locate(&self, error: ConfigError) -> ConfigError {
        match &self.origin {
            Origin::Memory => error,
            Origin::Code(path) => ConfigError { file: Some(path.clone()), place: Place::default(), ..error },
            Origin::Text(path, text) => {
                let line = Outline::all_in(text).ok().and_then(|outlines| outlines.first()?.line(&error.place));
                ConfigError { file: Some(path.clone()), line: error.line.or(line), ..error }
            }
        }
    }
}

fn refusal(line: Option<u64>, message: impl std::fmt::Display) -> ConfigError {
    ConfigError { line, ..Place::default().error(message) }
}

fn read_json(text: &str) -> Result<Value, ConfigError> {
    json::parse_str(text).map_err(|error| {
        let hint =
            "JSON has no comments, code fences, single or curly quotes or trailing commas, and `\\` is written `\\\\`";
        refusal(Some(error.line as u64), format!("not JSON: {error}")).with_hint(hint)
    })
}

/// JSON's reader keeps the last of two keys, as it must for rows. YAML's sees both.
fn repeated_key(json: &str) -> Option<ConfigError> {
    match Outline::all_in(json).err()?.without_snippet() {
        serde_saphyr::Error::DuplicateMappingKey { key: Some(key), location } => {
            Some(refusal(Some(location.line()), format!("the key `{key:.80}` is given twice")))
        }
        _ => None,
    }
}

fn read_yaml(text: &str) -> Result<(Value, Option<Value>), ConfigError> {
    let outlines = Outline::all_in(text).map_err(|error| {
        let line = error.location().map(|location| location.line());
        let refusal = refusal(line, format!("not YAML: {}", error.render_with_formatter(&UserMessageFormatter)));
        match yaml_hint(text, line) {
            Some(hint) => refusal.with_hint(hint),
            None => refusal,
        }
    })?;
    match &outlines[..] {
        [] => Ok((Value::Null, None)),
        [outline] => match outline.line_with_curly_quotes() {
            None => Ok((outline.read(Reading::Values), Some(outline.read(Reading::AsTyped)))),
            line => Err(refusal(line, "curly quotes would become part of the text")
                .with_hint("put straight quotes in their place, or around them if they are meant")),
        },
        _ => Err(refusal(None, "the file holds several YAML documents").with_hint("make them one list, with no `---`")),
    }
}

/// The usual cause of a syntax error on `line`.
fn yaml_hint(text: &str, line: Option<u64>) -> Option<String> {
    let mut lines = (1..=line?).zip(text.lines());
    if let Some((number, _)) = lines.clone().find(|(_, line)| line.contains('\u{A0}')) {
        return Some(format!("line {number} has a no-break space, which YAML does not take as a space"));
    }
    let (_, line) = lines.by_ref().last()?;
    let hints = [
        ("```", "remove the code fence"),
        ("\\", "in single quotes a backslash stands for itself"),
        ("{{", "put quotes around text that holds a placeholder"),
    ];
    hints.iter().find(|(sign, _)| line.contains(sign)).map(|(_, hint)| (*hint).to_owned())
}
