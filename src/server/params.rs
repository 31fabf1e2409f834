//! [`Params`] is the JSON object in a request's body. Keys are taken out of it one by one.

use axum::http::StatusCode;

use super::ApiError;
use crate::json::{self, Object, Value};
use crate::suggest;

pub(super) struct Params {
    object: Object,
    known: Vec<&'static str>,
}

impl Params {
    #[expect(clippy::needless_pass_by_value, reason = "the bytes are freed before the request waits")]
    pub(super) fn parse(body: Vec<u8>) -> Result<Self, ApiError> {
        let problem = match json::parse(&body) {
            Ok(Value::Object(object)) => return Ok(Self { object, known: Vec::new() }),
            Ok(other) => format!("the body must be a JSON object, not {}", other.kind()),
            Err(error) => format!("the body is not JSON: {error}"),
        };
        Err(ApiError::new(StatusCode::BAD_REQUEST, problem))
    }

    /// `null` counts as absent.
    pub(super) fn optional<T: Param>(&mut self, key: &'static str) -> Result<Option<T>, ApiError> {
        self.known.push(key);
        self.object.remove(key).filter(|value| !value.is_null()).map(|value| typed(key, value)).transpose()
    }

    pub(super) fn required<T: Param>(&mut self, key: &'static str) -> Result<T, ApiError> {
        self.optional(key)?.ok_or_else(|| ApiError::invalid(key, "this key is required"))
    }

    /// An absent list is empty.
    pub(super) fn list<T: Param>(&mut self, key: &'static str) -> Result<Vec<T>, ApiError> {
        let elements = self.optional::<Vec<Value>>(key)?.unwrap_or_default().into_iter().enumerate();
        elements.map(|(index, element)| typed(&format!("{key}[{index}]"), element)).collect()
    }

    /// Refuses any key that is left: a misspelt one would change results silently.
    pub(super) fn finish(self) -> Result<(), ApiError> {
        let Some((key, _)) = self.object.iter().next() else { return Ok(()) };
        Err(ApiError::invalid(key, format!("unknown key\nhint: {}", suggest::hint(key, &self.known))))
    }
}

pub(super) fn typed<T: Param>(key: &str, value: Value) -> Result<T, ApiError> {
    let found = value.kind();
    T::read(value).ok_or_else(|| ApiError::invalid(key, format!("expected {}, found {found}", T::EXPECTED)))
}

pub(super) trait Param: Sized {
    const EXPECTED: &str;

    fn read(value: Value) -> Option<Self>;
}

macro_rules! params {
    ($($type:ty, $expected:literal, $pattern:pat => $read:expr;)*) => {$(
        impl Param for $type {
            const EXPECTED: &str = $expected;

            #[allow(irrefutable_let_patterns, reason = "some types take any value")]
            fn read(value: Value) -> Option<Self> {
                if let $pattern = value { $read } else { None }
            }
        }
    )*};
}

params! {
    Value, "a value", value => Some(value);
    Object, "an object", Value::Object(object) => Some(object);
    Vec<Value>, "a list", Value::Array(elements) => Some(elements);
    json::Text, "a string", Value::String(text) => Some(text);
    String, "a string", Value::String(text) => Some(text.to_string());
    f64, "a finite number", value => value.as_f64().filter(|number| number.is_finite());
    bool, "true or false", Value::Bool(flag) => Some(flag);
    u64, "a whole number from 0", value => value.to_string().parse().ok();
}
