//! Writes a [`Request`] in CPython's `marshal` format, which the guest reads several times faster than JSON.
//! It only ever flows from the host to a guest.

use num_bigint::{BigInt, Sign};

use crate::json::Value;

/// A call of a function in the guest, built an argument at a time.
pub(crate) struct Request(Vec<u8>);

impl Request {
    /// `function` is `"module:name"`. It must return `bytes`.
    pub(crate) fn new(function: &str) -> Self {
        let mut bytes = Vec::with_capacity(1024);
        bytes.extend([b')', 0]);
        Self(bytes).text(function)
    }

    pub(crate) fn text(self, text: &str) -> Self {
        self.argument(|out| string(out, text.as_bytes()))
    }

    pub(crate) fn bytes(self, bytes: &[u8]) -> Self {
        self.argument(|out| {
            sized(out, b's', bytes.len());
            out.extend(bytes);
        })
    }

    pub(crate) fn value(self, value: &Value) -> Self {
        self.argument(|out| write(out, value))
    }

    /// A seed that depends on `seed` and on the arguments, and on nothing else.
    pub(crate) fn seed(&self, seed: u64) -> u64 {
        let mut mixed = [0; 8];
        blake3::Hasher::new().update(&seed.to_le_bytes()).update(&self.0).finalize_xof().fill(&mut mixed);
        u64::from_le_bytes(mixed)
    }

    pub(super) fn marshalled(&self) -> &[u8] {
        &self.0
    }

    pub(super) fn into_marshalled(self) -> Vec<u8> {
        self.0
    }

    fn argument(mut self, write: impl FnOnce(&mut Vec<u8>)) -> Self {
        self.0[1] += 1;
        write(&mut self.0);
        self
    }
}

fn sized(out: &mut Vec<u8>, tag: u8, len: usize) {
    out.push(tag);
    out.extend(i32::try_from(len).unwrap_or(i32::MAX).to_le_bytes());
}

fn string(out: &mut Vec<u8>, wtf8: &[u8]) {
    sized(out, if wtf8.is_ascii() { b'a' } else { b'u' }, wtf8.len());
    out.extend(wtf8);
}

fn write(out: &mut Vec<u8>, value: &Value) {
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
        Value::String(text) => string(out, text.wtf8()),
        Value::Array(items) => {
            sized(out, b'[', items.len());
            for item in items {
                write(out, item);
            }
        }
        Value::Object(object) => {
            out.push(b'{');
            for (key, item) in object.iter() {
                string(out, key.wtf8());
                write(out, item);
            }
            out.push(b'0');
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
