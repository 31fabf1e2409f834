//! A [`Digest`] is a hash as results files hold it, and a [`Digester`] makes one from values.
//!
//! What is fed to the hash is part of the results format: changing it makes old results look changed.

use std::fmt::{self, Display};
use std::fs::File;
use std::io;
use std::path::Path;

use serde::{Serialize, Serializer};

use crate::json::{Text, Value};

/// The first 128 bits of a BLAKE3 hash. It displays in hexadecimal.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Digest([u8; 16]);

impl Digest {
    pub(crate) fn from_hex(text: &str) -> Option<Self> {
        let mut bytes = [0; 16];
        hex::decode_to_slice(text, &mut bytes).ok().map(|()| Self(bytes))
    }

    /// All 256 bits of the hash of a file's bytes.
    pub(crate) fn whole(file: &Path) -> io::Result<blake3::Hash> {
        Ok(blake3::Hasher::new().update_reader(File::open(file)?)?.finalize())
    }
}

impl Display for Digest {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut digits = [0; 32];
        hex::encode_to_slice(self.0, &mut digits).map_err(|_| fmt::Error)?;
        f.write_str(str::from_utf8(&digits).map_err(|_| fmt::Error)?)
    }
}

impl Serialize for Digest {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

/// Each piece has a tag and a length, so no two values feed it the same bytes.
#[derive(Default)]
pub(crate) struct Digester {
    hasher: blake3::Hasher,
    /// BLAKE3 is several times faster on many kilobytes at once than on small pieces.
    pending: Vec<u8>,
}

const MOST_PENDING: usize = 64 << 10;

impl Digester {
    pub(crate) fn value(&mut self, value: &Value) {
        match value {
            Value::Null => self.head(b'n', 0),
            Value::Bool(flag) => self.head(b'b', (*flag).into()),
            Value::Int(number) => self.bytes(b'i', itoa::Buffer::new().format(*number).as_bytes()),
            Value::BigInt(digits) => self.bytes(b'i', digits.as_bytes()),
            Value::Float(number) => self.bytes(b'f', ryu::Buffer::new().format(*number).as_bytes()),
            Value::String(text) => self.bytes(b's', text.wtf8()),
            Value::Array(elements) => {
                self.head(b'a', elements.len());
                for element in elements {
                    self.value(element);
                }
            }
            Value::Object(object) => self.entries(object.iter()),
        }
    }

    /// An object of these entries, whose order does not count.
    pub(crate) fn entries<'a>(&mut self, entries: impl Iterator<Item = (&'a Text, &'a Value)>) {
        let mut entries: Vec<_> = entries.collect();
        entries.sort_by_key(|(key, _)| key.wtf8());
        self.head(b'o', entries.len());
        for (key, value) in entries {
            self.bytes(b'k', key.wtf8());
            self.value(value);
        }
    }

    pub(crate) fn bytes(&mut self, tag: u8, bytes: &[u8]) {
        self.head(tag, bytes.len());
        self.feed(bytes);
    }

    pub(crate) fn finish(mut self) -> Digest {
        let hash = self.hasher.update(&self.pending).finalize();
        Digest(std::array::from_fn(|index| hash.as_bytes()[index]))
    }

    /// Most lengths take one byte, since a row's time goes by the 64-byte block.
    fn head(&mut self, tag: u8, length: usize) {
        match u8::try_from(length) {
            Ok(short) if short < u8::MAX => self.feed(&[tag, short]),
            _ => {
                self.feed(&[tag, u8::MAX]);
                self.feed(&(length as u64).to_le_bytes());
            }
        }
    }

    fn feed(&mut self, bytes: &[u8]) {
        if self.pending.len() + bytes.len() > MOST_PENDING {
            self.hasher.update(&self.pending).update(bytes);
            self.pending.clear();
        } else {
            if self.pending.capacity() == 0 {
                self.pending.reserve(2048);
            }
            self.pending.extend_from_slice(bytes);
        }
    }
}

#[cfg(test)]
mod tests {
    use std::collections::HashMap;

    use super::*;
    use crate::json::parse_str;

    fn digest(json: &str) -> Digest {
        let mut digester = Digester::default();
        digester.value(&parse_str(json).unwrap());
        digester.finish()
    }

    #[test]
    fn spelling_and_key_order_do_not_count() {
        assert_eq!(digest(r#"{"a":1e0,"b":{"x":"é","y":2}}"#), digest(r#"{ "b": {"y": 2, "x": "\u00e9"}, "a": 1.0 }"#));
    }

    #[test]
    fn a_long_value_is_hashed_whole_and_in_order() {
        let texts: Vec<_> = [10, 200, 70_000, 3, 65_000, 600].into_iter().map(|len| "é".repeat(len)).collect();
        let (mut digester, mut plain) = (Digester::default(), blake3::Hasher::new());
        for text in texts {
            digester.feed(text.as_bytes());
            plain.update(text.as_bytes());
        }
        assert_eq!(digester.finish().0, plain.finalize().as_bytes()[..16]);
    }

    #[test]
    fn different_values_differ() {
        fn random(rng: &mut fastrand::Rng, depth: u8) -> String {
            let leaves = ["null", "false", "0", "1", "1.0", "NaN", r#""""#, r#""1""#, r#""\ud800""#, r#""\ufffd""#];
            let count = rng.usize(..3);
            match rng.u8(..=depth) {
                0 => rng.choice(leaves).unwrap().to_owned(),
                1 => format!("[{}]", (0..count).map(|_| random(rng, depth - 1)).collect::<Vec<_>>().join(",")),
                _ => {
                    let entries = (0..count).map(|key| format!(r#""{key}":{}"#, random(rng, depth - 1)));
                    format!("{{{}}}", entries.collect::<Vec<_>>().join(","))
                }
            }
        }
        let (mut rng, mut seen) = (fastrand::Rng::with_seed(9), HashMap::new());
        for _ in 0..5000 {
            let json = random(&mut rng, 3);
            assert_eq!(*seen.entry(digest(&json)).or_insert(json.clone()), json);
        }
    }
}
