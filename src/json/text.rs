//! [`Text`]: a Python `str`, which unlike Rust's may hold lone surrogates.

use std::borrow::Cow;
use std::fmt;
use std::ops::Deref;

/// A string that reads as a `str`, with U+FFFD for each lone surrogate, yet keeps and compares its
/// exact content.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Text(Repr);

#[derive(Clone, PartialEq, Eq, Hash)]
enum Repr {
    Unicode(String),
    WithSurrogates(Box<(String, Vec<u8>)>),
}

impl Text {
    /// Reads what Python's `str.encode("utf-8", "surrogatepass")` gives.
    pub fn from_wtf8(bytes: Vec<u8>) -> Self {
        match String::from_utf8(bytes) {
            Ok(text) => text.into(),
            Err(error) => {
                let exact = error.into_bytes();
                let mut readable = String::with_capacity(exact.len());
                for chunk in exact.utf8_chunks() {
                    readable.push_str(chunk.valid());
                    // A surrogate is three invalid chunks: a lead byte and two continuations.
                    if chunk.invalid().first().is_some_and(|&byte| byte >= 0xC0) {
                        readable.push(char::REPLACEMENT_CHARACTER);
                    }
                }
                Self(Repr::WithSurrogates(Box::new((readable, exact))))
            }
        }
    }

    /// The exact content: UTF-8, in which a lone surrogate is encoded like any other code point.
    pub fn wtf8(&self) -> &[u8] {
        match &self.0 {
            Repr::Unicode(text) => text.as_bytes(),
            Repr::WithSurrogates(both) => &both.1,
        }
    }

    /// Its runs of Unicode, each with the lone surrogate that follows it, if any.
    pub(super) fn runs(&self) -> impl Iterator<Item = (&str, Option<u16>)> {
        let mut rest = self.wtf8();
        self.wtf8().utf8_chunks().map(move |chunk| {
            rest = &rest[chunk.valid().len()..];
            let surrogate = match rest {
                [0xED, high, low, ..] => Some(0xD000 | u16::from(high & 0x3F) << 6 | u16::from(low & 0x3F)),
                _ => None,
            };
            rest = &rest[chunk.invalid().len()..];
            (chunk.valid(), surrogate)
        })
    }

    /// Unicode that means the same as JSON.
    pub(crate) fn with_surrogates_escaped(&self) -> Cow<'_, str> {
        if let Repr::Unicode(text) = &self.0 {
            return text.into();
        }
        let escaped = |code: Option<u16>| code.map(|code| format!("\\u{code:04x}")).unwrap_or_default();
        self.runs().map(|(run, surrogate)| run.to_owned() + &escaped(surrogate)).collect::<String>().into()
    }
}

impl Deref for Text {
    type Target = str;

    fn deref(&self) -> &str {
        match &self.0 {
            Repr::Unicode(text) => text,
            Repr::WithSurrogates(both) => &both.0,
        }
    }
}

impl Default for Text {
    fn default() -> Self {
        String::new().into()
    }
}

impl From<String> for Text {
    fn from(text: String) -> Self {
        Self(Repr::Unicode(text))
    }
}

impl From<&str> for Text {
    fn from(text: &str) -> Self {
        text.to_owned().into()
    }
}

impl fmt::Display for Text {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(&**self, f)
    }
}

impl fmt::Debug for Text {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Debug::fmt(&**self, f)
    }
}
