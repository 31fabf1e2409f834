//! A [`Value`] displays as Python's `json.dumps(value, ensure_ascii=False)` spells it, except that
//! a lone surrogate is escaped, so that the text is always valid Unicode.

use std::fmt::{self, Display, Formatter, Write};

use super::parse::plain_len;
use super::{Text, Value};

impl Display for Value {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let separator = |index| if index == 0 { "" } else { ", " };
        match self {
            Self::Null => f.write_str("null"),
            Self::Bool(flag) => write!(f, "{flag}"),
            Self::Int(number) => f.write_str(itoa::Buffer::new().format(*number)),
            Self::BigInt(digits) => f.write_str(digits),
            Self::Float(number) => write_float(f, *number),
            Self::String(text) => write_string(f, text),
            Self::Array(elements) => {
                f.write_char('[')?;
                for (index, element) in elements.iter().enumerate() {
                    f.write_str(separator(index))?;
                    element.fmt(f)?;
                }
                f.write_char(']')
            }
            Self::Object(object) => {
                f.write_char('{')?;
                for (index, (key, value)) in object.iter().enumerate() {
                    f.write_str(separator(index))?;
                    write_string(f, key)?;
                    f.write_str(": ")?;
                    value.fmt(f)?;
                }
                f.write_char('}')
            }
        }
    }
}

/// Python's `repr` has ryu's digits, turns to an exponent one place sooner, and pads the exponent.
fn write_float(f: &mut Formatter<'_>, number: f64) -> fmt::Result {
    if number.is_nan() {
        return f.write_str("NaN");
    }
    if number.is_sign_negative() {
        f.write_char('-')?;
    }
    if number.is_infinite() {
        return f.write_str("Infinity");
    }
    let mut buffer = ryu::Buffer::new();
    let shortest = buffer.format_finite(number.abs());
    if let Some((mantissa, exponent)) = shortest.split_once('e') {
        match exponent.strip_prefix('-') {
            Some(digits) => write!(f, "{mantissa}e-{digits:0>2}"),
            None => write!(f, "{mantissa}e+{exponent}"),
        }
    } else if let Some(digits) = shortest.strip_prefix("0.0000") {
        let (first, rest) = digits.split_at(1);
        let point = if rest.is_empty() { "" } else { "." };
        write!(f, "{first}{point}{rest}e-05")
    } else {
        f.write_str(shortest)
    }
}

fn write_string(f: &mut Formatter<'_>, text: &Text) -> fmt::Result {
    f.write_char('"')?;
    for (run, surrogate) in text.runs() {
        write_escaped(f, run)?;
        if let Some(code) = surrogate {
            write!(f, "\\u{code:04x}")?;
        }
    }
    f.write_char('"')
}

fn write_escaped(f: &mut Formatter<'_>, mut text: &str) -> fmt::Result {
    loop {
        let (plain, rest) = text.split_at(plain_len(text.as_bytes()));
        f.write_str(plain)?;
        match rest.as_bytes().first() {
            None => return Ok(()),
            Some(b'"') => f.write_str("\\\""),
            Some(b'\\') => f.write_str("\\\\"),
            Some(8) => f.write_str("\\b"),
            Some(12) => f.write_str("\\f"),
            Some(b'\n') => f.write_str("\\n"),
            Some(b'\r') => f.write_str("\\r"),
            Some(b'\t') => f.write_str("\\t"),
            Some(control) => write!(f, "\\u{control:04x}"),
        }?;
        text = &rest[1..];
    }
}
