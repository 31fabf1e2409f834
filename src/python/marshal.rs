//! Writes a [`Request`] in CPython's `marshal` format, which the guest reads several times faster than JSON.
//! It only ever flows from the host to a guest.

use std::hash::BuildHasher;

use num_bigint::{BigInt, Sign};
use rustc_hash::FxBuildHasher;

use crate::json::{Text, Value};

/// A call of a function in the guest, built an argument at a time.
pub(crate) struct Request {
    bytes: Vec<u8>,
    /// How many keys have been marked for later ones to refer to.
    marked: u32,
}

/// Set in a tag, it gives the object the next number by which it can be referred to.
const MARK: u8 = 0x80;

/// Writes one value. As with `json.loads`, the keys that a list's objects repeat are made only once.
struct Writer<'a, 'v> {
    request: &'a mut Request,
    /// Marked keys and their numbers, by a hash. One that collides takes the other's place.
    recent: Vec<Option<(&'v Text, u32)>>,
}

impl Request {
    /// `function` is `"module:name"`. It must return `bytes`.
    pub(crate) fn new(function: &str) -> Self {
        let mut bytes = Vec::with_capacity(1024);
        bytes.extend([b')', 0]);
        Self { bytes, marked: 0 }.text(function)
    }

    pub(crate) fn text(self, text: &str) -> Self {
        self.argument(|it| string(&mut it.bytes, text.as_bytes(), 0))
    }

    pub(crate) fn bytes(self, bytes: &[u8]) -> Self {
        self.argument(|it| {
            sized(&mut it.bytes, b's', bytes.len());
            it.bytes.extend(bytes);
        })
    }

    pub(crate) fn value(self, value: &Value) -> Self {
        self.argument(|request| Writer { request, recent: Vec::new() }.write(value, false))
    }

    /// A seed that depends on `seed` and on the arguments, and on nothing else.
    pub(crate) fn seed(&self, seed: u64) -> u64 {
        twox_hash::XxHash3_64::oneshot_with_seed(seed, &self.bytes)
    }

    pub(super) fn marshalled(&self) -> &[u8] {
        &self.bytes
    }

    pub(super) fn into_marshalled(self) -> Vec<u8> {
        self.bytes
    }

    fn argument(mut self, write: impl FnOnce(&mut Self)) -> Self {
        self.bytes[1] += 1;
        write(&mut self);
        self
    }
}

fn sized(out: &mut Vec<u8>, tag: u8, len: usize) {
    out.push(tag);
    out.extend(i32::try_from(len).unwrap_or(i32::MAX).to_le_bytes());
}

fn string(out: &mut Vec<u8>, wtf8: &[u8], flags: u8) {
    sized(out, flags | if wtf8.is_ascii() { b'a' } else { b'u' }, wtf8.len());
    out.extend(wtf8);
}

impl<'v> Writer<'_, 'v> {
    fn write(&mut self, value: &'v Value, in_list: bool) {
        let out = &mut self.request.bytes;
        match value {
            Value::Null => out.push(b'N'),
            Value::Bool(truth) => out.push(if *truth { b'T' } else { b'F' }),
            Value::Int(number) => match i32::try_from(*number) {
                Ok(small) => {
                    out.push(b'i');
                    out.extend(small.to_le_bytes());
                }
                Err(_) => long(out, &BigInt::from(*number)),
            },
            Value::BigInt(digits) => long(out, &decimal(digits)),
            Value::Float(number) => {
                out.push(b'g');
                out.extend(number.to_le_bytes());
            }
            Value::String(text) => string(out, text.wtf8(), 0),
            Value::Array(items) => {
                sized(out, b'[', items.len());
                for item in items {
                    self.write(item, true);
                }
            }
            Value::Object(object) => {
                out.push(b'{');
                for (key, item) in object.iter() {
                    if in_list {
                        self.repeated_key(key);
                    } else {
                        string(&mut self.request.bytes, key.wtf8(), 0);
                    }
                    self.write(item, in_list);
                }
                self.request.bytes.push(b'0');
            }
        }
    }

    fn repeated_key(&mut self, key: &'v Text) {
        self.recent.resize(256, None);
        let Request { bytes, marked } = self.request;
        match &mut self.recent[usize::from(FxBuildHasher.hash_one(key.wtf8()).to_le_bytes()[0])] {
            Some((known, number)) if *known == key => {
                bytes.push(b'r');
                bytes.extend(number.to_le_bytes());
            }
            slot => {
                string(bytes, key.wtf8(), MARK);
                *slot = Some((key, *marked));
                *marked += 1;
            }
        }
    }
}

/// Halves long numbers, since parsing one in a single pass takes quadratic time.
fn decimal(digits: &str) -> BigInt {
    if let Some(magnitude) = digits.strip_prefix('-') {
        return -decimal(magnitude);
    }
    if digits.len() < 2000 {
        return digits.parse().unwrap_or_default();
    }
    let (high, low) = digits.split_at(digits.len() / 2);
    decimal(high) * num_traits::pow(BigInt::from(10), low.len()) + decimal(low)
}

/// Marshal's integers are in base 2^15.
fn long(out: &mut Vec<u8>, number: &BigInt) {
    let count = i32::try_from(number.bits().div_ceil(15)).unwrap_or(i32::MAX);
    out.push(b'l');
    out.extend(if number.sign() == Sign::Minus { -count } else { count }.to_le_bytes());
    let bytes = number.magnitude().to_bytes_le();
    for bit in (0..count.unsigned_abs() as usize).map(|digit| digit * 15) {
        let window = (0..3)
            .fold(0u32, |window, next| window | u32::from(*bytes.get(bit / 8 + next).unwrap_or(&0)) << (8 * next));
        out.extend((((window >> (bit % 8)) & 0x7fff) as u16).to_le_bytes());
    }
}
