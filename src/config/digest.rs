//! The [`Digest`] of a config. What is fed to the hash is part of the results format.

use std::io;
use std::path::{Path, PathBuf};

use crate::digest::{Digest, Digester};
use crate::json::Value;
use crate::limits::Limits;
use crate::row::label;

/// The hash of all that decides a grader's scores. `files` are those that its `config` names in `folder`.
pub(super) fn of_grader(
    config: &Value,
    as_typed: Option<&Value>,
    folder: &Path,
    files: &[PathBuf],
    limits: &Limits,
) -> io::Result<Digest> {
    let mut digester = Digester::default();
    // Key order counts here, since it can reach a judge's prompt. Test cases are data.
    match config {
        Value::Object(keys) => {
            for (key, value) in keys.iter().filter(|(key, _)| &***key != "test_cases") {
                digester.bytes(b'k', key.wtf8());
                feed(&mut digester, value, as_typed.and_then(|typed| typed.get(key)));
            }
        }
        list => feed(&mut digester, list, as_typed),
    }
    for file in files {
        digester.bytes(b'p', file.strip_prefix(folder).unwrap_or(file).as_os_str().as_encoded_bytes());
        digester.bytes(b'c', Digest::whole(file)?.as_bytes());
    }
    // Limits at their defaults are left out, so that a release can add one.
    let defaults = Limits::default();
    if *limits != defaults {
        let (given, defaults) = (format!("{limits:#?}"), format!("{defaults:#?}"));
        for (limit, _) in given.lines().zip(defaults.lines()).filter(|(limit, default)| limit != default) {
            digester.bytes(b'l', limit.as_bytes());
        }
    }
    Ok(digester.finish())
}

/// Graders may compare what was typed in YAML, so that counts wherever the value does not tell it.
fn feed(digester: &mut Digester, value: &Value, as_typed: Option<&Value>) {
    digester.bytes(b'j', value.to_string().as_bytes());
    if let Some(typed) = as_typed.filter(|typed| !is_spelt_as(value, typed)) {
        digester.bytes(b't', typed.to_string().as_bytes());
    }
}

fn is_spelt_as(value: &Value, typed: &Value) -> bool {
    match (value, typed) {
        (Value::Array(values), Value::Array(typed)) => values.iter().zip(typed).all(|(a, b)| is_spelt_as(a, b)),
        (Value::Object(values), Value::Object(typed)) => {
            typed.iter().all(|(key, typed)| values.get(key).is_some_and(|value| is_spelt_as(value, typed)))
        }
        _ => label(value) == label(typed),
    }
}
