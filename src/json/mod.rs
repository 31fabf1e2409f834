//! JSON as Python reads and writes it.
//!
//! Rows are whatever `json.dumps` wrote, so a [`Value`] keeps what strict JSON libraries lose:
//! `NaN`, integers of any size, key order (in [`Object`]) and lone surrogates (in [`Text`]).
//! [`parse`] reads one, and its `Display` writes it back.

mod convert;
mod object;
mod parse;
#[cfg(test)]
mod tests;
mod text;
mod write;

pub use object::Object;
pub use parse::{MAX_DEPTH, ParseError, parse, parse_str};
pub use text::Text;

/// Any JSON value. Equality is exact: `1` is not `1.0`, and key order counts.
#[derive(Clone, Debug, Default, PartialEq)]
pub enum Value {
    /// `null`.
    #[default]
    Null,
    /// `true` or `false`.
    Bool(bool),
    /// An integer that fits in 64 bits.
    Int(i64),
    /// Any other integer, as decimal text.
    BigInt(Box<str>),
    /// A number written with a fraction or exponent, `NaN` or an infinity.
    Float(f64),
    /// A string.
    String(Text),
    /// An array.
    Array(Vec<Value>),
    /// An object.
    Object(Object),
}

impl Value {
    /// The value under `key`, if this is an object that has it.
    pub fn get(&self, key: &str) -> Option<&Value> {
        self.as_object()?.get(key)
    }

    /// Whether this is `null`.
    pub fn is_null(&self) -> bool {
        matches!(self, Self::Null)
    }

    /// The boolean, if this is one.
    pub fn as_bool(&self) -> Option<bool> {
        match self {
            Self::Bool(flag) => Some(*flag),
            _ => None,
        }
    }

    /// The integer, if this is one that fits.
    pub fn as_i64(&self) -> Option<i64> {
        match self {
            Self::Int(number) => Some(*number),
            _ => None,
        }
    }

    /// The nearest float, if this is any kind of number.
    #[expect(clippy::cast_precision_loss, reason = "the nearest float is wanted")]
    pub fn as_f64(&self) -> Option<f64> {
        match self {
            Self::Int(number) => Some(*number as f64),
            Self::BigInt(digits) => digits.parse().ok(),
            Self::Float(number) => Some(*number),
            _ => None,
        }
    }

    /// The string, if this is one.
    pub fn as_str(&self) -> Option<&str> {
        match self {
            Self::String(text) => Some(text),
            _ => None,
        }
    }

    /// The elements, if this is an array.
    pub fn as_array(&self) -> Option<&[Value]> {
        match self {
            Self::Array(elements) => Some(elements),
            _ => None,
        }
    }

    /// The object, if this is one.
    pub fn as_object(&self) -> Option<&Object> {
        match self {
            Self::Object(object) => Some(object),
            _ => None,
        }
    }

    /// Roughly the bytes of memory held.
    pub(crate) fn weight(&self) -> usize {
        size_of::<Self>()
            + match self {
                Self::BigInt(digits) => digits.len(),
                Self::String(text) => text.len(),
                Self::Array(elements) => elements.iter().map(Self::weight).sum(),
                Self::Object(object) => object.iter().map(|(key, value)| key.len() + value.weight()).sum(),
                _ => 0,
            }
    }

    /// What this is, worded for a message: "a string", "a list".
    pub fn kind(&self) -> &'static str {
        match self {
            Self::Null => "null",
            Self::Bool(_) => "a boolean",
            Self::Int(_) | Self::BigInt(_) | Self::Float(_) => "a number",
            Self::String(_) => "a string",
            Self::Array(_) => "a list",
            Self::Object(_) => "an object",
        }
    }
}
