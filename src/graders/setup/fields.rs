//! [`Fields`] reads one object of a config. It notes each key that is asked for, so that
//! [`Fields::finish`] can refuse the rest. [`Field`] is a type that a key may hold.

use std::cell::RefCell;
use std::fmt::Display;

use super::{ConfigError, Folder, Options, Place, Step};
use crate::graders::Compared;
use crate::json::{Object, Value};
use crate::limits::Limits;
use crate::suggest;

/// Keys and indexes from the top of a config. A `multi` in a `multi` takes two.
const MAX_DEPTH: usize = 64;
/// A message names the kind of a longer value.
const LONGEST_SHOWN: usize = 60;

pub(crate) struct Fields<'a> {
    object: &'a Object,
    place: Place,
    known: Vec<&'static str>,
    limits: Limits,
    options: &'a Options,
    folder: Option<&'a Folder>,
    /// The whole config, if it is YAML, with its numbers and booleans as the text that was typed.
    as_typed: Option<&'a Value>,
    warnings: &'a RefCell<Vec<ConfigError>>,
    /// The input and reference templates that have been read from this object.
    pub compared: Compared,
}

impl<'a> Fields<'a> {
    /// What stands above the top of a config: no keys, and the run's own limits.
    pub(crate) fn outermost(
        options: &'a Options,
        folder: Option<&'a Folder>,
        as_typed: Option<&'a Value>,
        warnings: &'a RefCell<Vec<ConfigError>>,
    ) -> Self {
        static EMPTY: Object = Object::new();
        let (place, limits) = (Place::default(), options.limits.clone());
        Self {
            object: &EMPTY,
            place,
            known: Vec::new(),
            limits,
            options,
            folder,
            as_typed,
            warnings,
            compared: Compared::default(),
        }
    }

    /// The fields of an object inside this one, which inherits its limits.
    pub(crate) fn nested(&self, place: Place, value: &'a Value) -> Result<Self, ConfigError> {
        if place.steps().len() > MAX_DEPTH {
            return Err(place.error(format!("the config nests deeper than {MAX_DEPTH} levels")));
        }
        let object = typed(value, &place)?;
        let (limits, compared) = (self.limits.clone(), Compared::default());
        Ok(Self { object, place, known: Vec::new(), limits, compared, ..*self })
    }

    /// The value of `key`. `null` counts as absent, since the hosted service echoed unset keys so.
    pub(crate) fn optional<T: Field<'a>>(&mut self, key: &'static str) -> Result<Option<T>, ConfigError> {
        if !self.known.contains(&key) {
            self.known.push(key);
        }
        let value = self.object.get(key).filter(|value| !value.is_null());
        let read =
            |value| typed(value, &self.place(key)).or_else(|error| self.as_typed(key).and_then(T::read).ok_or(error));
        value.map(read).transpose()
    }

    /// The value of a `key` whose numbers and booleans are meant as text.
    pub(crate) fn optional_text(&mut self, key: &'static str) -> Result<Option<&'a Value>, ConfigError> {
        Ok(self.optional(key)?.map(|value| self.as_typed(key).unwrap_or(value)))
    }

    /// In YAML, the value of `key` with nothing in it taken for a number or a boolean.
    pub(crate) fn as_typed(&self, key: &str) -> Option<&'a Value> {
        let here = self.place.steps().iter().try_fold(self.as_typed?, |value, step| match step {
            Step::Key(key) => value.get(key),
            Step::Index(index) => value.as_array()?.get(*index),
        });
        here?.get(key)
    }

    pub(crate) fn required<T: Field<'a>>(&mut self, key: &'static str) -> Result<T, ConfigError> {
        self.optional(key)?.ok_or_else(|| self.missing(key))
    }

    /// The meaning of a required `key` that holds one of a few words.
    pub(crate) fn choice<T: Copy>(&mut self, key: &'static str, choices: &[(&str, T)]) -> Result<T, ConfigError> {
        self.optional_choice(key, choices)?.ok_or_else(|| self.missing(key))
    }

    pub(crate) fn optional_choice<T: Copy>(
        &mut self,
        key: &'static str,
        choices: &[(&str, T)],
    ) -> Result<Option<T>, ConfigError> {
        let Some(word) = self.optional::<&str>(key)? else { return Ok(None) };
        let chosen = choices.iter().find(|(name, _)| *name == word);
        chosen.map(|(_, meaning)| Some(*meaning)).ok_or_else(|| {
            let names: Vec<_> = choices.iter().map(|(name, _)| *name).collect();
            self.error(key, format!("unknown {key} `{word}`")).with_hint(suggest::hint(word, &names))
        })
    }

    /// Accepts keys that have no effect.
    pub(crate) fn ignore(&mut self, keys: &[&'static str]) {
        self.known.extend(keys);
    }

    /// Applies the `limits` key to this object and those inside it.
    pub(crate) fn lower_limits(&mut self) -> Result<(), ConfigError> {
        if let Some(keys) = self.optional("limits")? {
            let lowered = self.limits.clone().lowered(keys);
            self.limits = lowered.map_err(|error| self.error("limits", error))?;
        }
        Ok(())
    }

    /// Refuses any key that nothing asked for: a misspelt one would change results silently.
    pub(crate) fn finish(self) -> Result<(), ConfigError> {
        // Editors take `$schema` as the address of a config's own schema.
        self.unknown_keys().find(|key| *key != "$schema").map_or(Ok(()), |key| Err(self.unknown(key, &self.known)))
    }

    pub(crate) fn limits(&self) -> &Limits {
        &self.limits
    }

    pub(crate) fn options(&self) -> &'a Options {
        self.options
    }

    /// The config's folder, for the sake of `key`. A config that is not a file has none.
    pub(crate) fn folder(&self, key: &str) -> Result<&'a Folder, ConfigError> {
        self.folder.ok_or_else(|| self.error(key, "only a config in a file may name other files"))
    }

    pub(crate) fn here(&self) -> Place {
        self.place.clone()
    }

    pub(crate) fn place(&self, key: &str) -> Place {
        self.here().key(key)
    }

    pub(crate) fn error(&self, key: &str, message: impl Display) -> ConfigError {
        self.place(key).error(message)
    }

    /// Notes a problem that need not stop a run.
    pub(crate) fn warn(&self, warning: ConfigError) {
        self.warnings.borrow_mut().push(warning);
    }

    /// The error for a required key that is absent, or more often misspelt.
    pub(crate) fn missing(&self, key: &str) -> ConfigError {
        match self.unknown_keys().find(|other| suggest::nearest(other, &[key]).is_some()) {
            Some(misspelt) => self.unknown(misspelt, &[key]),
            None => self.error(key, "this key is required"),
        }
    }

    fn unknown_keys(&self) -> impl Iterator<Item = &str> {
        self.object.iter().map(|(key, _)| &**key).filter(|key| !self.known.contains(key))
    }

    fn unknown(&self, key: &str, known: &[&str]) -> ConfigError {
        self.error(key, "unknown key").with_hint(suggest::hint(key, known))
    }
}

fn typed<'a, T: Field<'a>>(value: &'a Value, place: &Place) -> Result<T, ConfigError> {
    T::read(value).ok_or_else(|| {
        let spelt = value.to_string();
        let found = if spelt.len() <= LONGEST_SHOWN { &spelt } else { value.kind() };
        place.error(format!("expected {}, found {found}", T::EXPECTED))
    })
}

pub(crate) trait Field<'a>: Sized {
    /// What a message calls this type.
    const EXPECTED: &'static str;

    fn read(value: &'a Value) -> Option<Self>;
}

/// A list of names, or one without the brackets.
pub(crate) struct OneOrMore<'a>(pub Vec<&'a str>);

macro_rules! field {
    ($type:ty, $expected:literal, $read:expr) => {
        impl<'a> Field<'a> for $type {
            const EXPECTED: &'static str = $expected;

            fn read(value: &'a Value) -> Option<Self> {
                let read: fn(&'a Value) -> Option<Self> = $read;
                read(value)
            }
        }
    };
}

field!(&'a Value, "a value", Some);
field!(&'a str, "a string", Value::as_str);
field!(&'a Object, "an object", Value::as_object);
field!(&'a [Value], "a list", Value::as_array);
field!(bool, "true or false", |value| match value.as_str().map(str::to_ascii_lowercase).as_deref() {
    Some("true" | "yes" | "on") => Some(true),
    Some("false" | "no" | "off") => Some(false),
    _ => value.as_bool(),
});
field!(f64, "a finite number", |value| {
    value.as_f64().or_else(|| value.as_str()?.parse().ok()).filter(|number| number.is_finite())
});
field!(usize, "a whole number", |value| value.as_i64().or_else(|| value.as_str()?.parse().ok())?.try_into().ok());
field!(Vec<&'a str>, "a list of strings", |value| value.as_array()?.iter().map(Value::as_str).collect());
field!(OneOrMore<'a>, "a string or a list of them", |value| {
    value.as_str().map(|only| vec![only]).or_else(|| Field::read(value)).map(OneOrMore)
});
