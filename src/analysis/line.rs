//! A [`Line`] is one result, borrowed from the text that [`Lines`] has just read. It has only the
//! fields that analyses need, and the rest is skipped without being built.

use std::borrow::Cow;
use std::fs::File;
use std::io::{self, BufRead, BufReader, Read};
use std::marker::PhantomData;
use std::path::Path;

use serde::de::{MapAccess, Visitor};
use serde::{Deserialize, Deserializer};
use serde_json::value::RawValue;

use super::{Refusal, refusal};
use crate::files::decoded;
use crate::graders::{Status, masked};
use crate::json;
use crate::outcome::GradeError;
use crate::row::label;

const NEWEST_FORMAT: u64 = 1;
const MAX_LINE_BYTES: u64 = 512 << 20;

#[derive(Deserialize)]
pub(super) struct Line<'a> {
    pub row: u32,
    #[serde(borrow)]
    pub id: Option<Written<'a>>,
    pub status: Status,
    pub score: Option<f64>,
    pub error: Option<GradeError>,
    pub graders: Entries<'a, Graded<'a>>,
    pub output: Option<Written<'a>>,
    pub reference: Option<Written<'a>>,
    #[serde(default)]
    pub fields: Entries<'a, Option<Written<'a>>>,
    /// Files from before format 1 have none.
    #[serde(default)]
    pub audit: Audit<'a>,
}

#[derive(Deserialize)]
pub(super) struct Graded<'a> {
    pub status: Status,
    pub score: Option<f64>,
    pub threshold: Option<f64>,
    #[serde(borrow)]
    pub reference: Option<Written<'a>>,
    #[serde(default)]
    pub parts: Entries<'a, Graded<'a>>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Audit<'a> {
    format: u64,
    pub item: Option<&'a str>,
    pub sample: Option<&'a str>,
    pub grader: &'a str,
    pub runtime: &'a str,
    pub seed: u64,
    pub redacted: bool,
}

/// Any value, left as JSON until it is wanted.
#[derive(Clone, Copy, Deserialize)]
#[serde(transparent)]
pub(super) struct Written<'a>(#[serde(borrow)] &'a RawValue);

impl<'a> Written<'a> {
    /// What [`label`] gives for the value.
    pub fn text(self) -> Cow<'a, str> {
        let json = self.0.get();
        match json.strip_prefix('"').and_then(|rest| rest.strip_suffix('"')) {
            Some(plain) if !plain.contains('\\') => plain.into(),
            None if json.bytes().all(|byte| byte.is_ascii_alphanumeric()) => json.into(),
            _ => json::parse_str(json).map_or(json.into(), |value| label(&value).into_owned().into()),
        }
    }
}

/// A number that is the same for a text and for its redacted form.
pub(super) fn fingerprint(text: &str) -> u64 {
    let of_masked = |text: &str| leading_bits(text.strip_prefix('#')?);
    of_masked(text).or_else(|| of_masked(&masked(text))).unwrap_or(0)
}

/// The first half of a hash, which is enough to tell the rows of a file apart.
pub(super) fn leading_bits(hash: &str) -> Option<u64> {
    u64::from_str_radix(hash.get(..16).filter(|_| hash.len() == 32)?, 16).ok()
}

/// An object's keys and values, in order.
pub(super) struct Entries<'a, T>(pub Vec<(Cow<'a, str>, T)>);

impl<T> Default for Entries<'_, T> {
    fn default() -> Self {
        Self(Vec::new())
    }
}

impl<'de: 'a, 'a, T: Deserialize<'de>> Deserialize<'de> for Entries<'a, T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        #[derive(Deserialize)]
        struct Key<'a>(#[serde(borrow)] Cow<'a, str>);
        struct InOrder<'a, T>(PhantomData<Entries<'a, T>>);

        impl<'de: 'a, 'a, T: Deserialize<'de>> Visitor<'de> for InOrder<'a, T> {
            type Value = Entries<'a, T>;

            fn expecting(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                f.write_str("an object")
            }

            fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Self::Value, A::Error> {
                let mut entries = Vec::new();
                while let Some((Key(key), value)) = map.next_entry()? {
                    entries.push((key, value));
                }
                Ok(Entries(entries))
            }
        }
        deserializer.deserialize_map(InOrder(PhantomData))
    }
}

/// A results file that is being read.
pub(super) struct Lines {
    pub name: String,
    /// The number of a last line that was cut short, as a killed run leaves it.
    pub torn: Option<u64>,
    reader: BufReader<Box<dyn Read>>,
    buffer: Vec<u8>,
    number: u64,
}

impl Lines {
    /// Opens a file, or standard input for `-`.
    pub fn open(path: &Path) -> Result<Self, Refusal> {
        let (name, source): (_, Box<dyn Read>) = if path == "-" {
            ("standard input".to_owned(), Box::new(decoded(io::stdin())))
        } else {
            let name = path.display().to_string();
            let file = File::open(path).map_err(|error| refusal!("cannot read {name}: {error}"))?;
            (name, Box::new(decoded(file)))
        };
        Ok(Self {
            name,
            torn: None,
            reader: BufReader::with_capacity(256 << 10, source),
            buffer: Vec::new(),
            number: 0,
        })
    }

    /// Gives `visit` each result and its text. A problem that it returns is placed at that line.
    pub fn each(&mut self, mut visit: impl FnMut(&Line, &str) -> Result<(), String>) -> Result<(), Refusal> {
        while self.advance()? {
            let text = self.buffer.trim_ascii();
            let problem = match parse(text) {
                Ok((line, _)) if line.audit.format > NEWEST_FORMAT => {
                    format!("it is in format {}\nhint: a newer gradebox reads it", line.audit.format)
                }
                Ok((line, text)) => match visit(&line, text) {
                    Ok(()) => continue,
                    Err(problem) => problem,
                },
                Err(Flaw::CutShort) if !self.buffer.ends_with(b"\n") && text.starts_with(b"{") => {
                    self.torn = Some(self.number);
                    continue;
                }
                Err(Flaw::CutShort) => "it is not a whole line of JSON".to_owned(),
                Err(Flaw::Other(cause)) => {
                    format!("it is not a result: {cause}\nhint: results are what `gradebox run --out` writes")
                }
            };
            return Err(refusal!("{}, line {}: {problem}", self.name, self.number));
        }
        Ok(())
    }

    /// Gives `visit` the results at some `indices`, which ascend, without parsing the others.
    pub fn pick(&mut self, indices: &[usize], mut visit: impl FnMut(usize, &Line)) -> Result<(), Refusal> {
        let mut passed = 0;
        for (place, &index) in indices.iter().enumerate() {
            while passed <= index && self.advance()? {
                passed += 1;
            }
            if let Ok((line, _)) = parse(&self.buffer) {
                visit(place, &line);
            }
        }
        Ok(())
    }

    /// Reads the next line that is not blank, and says whether there was one.
    fn advance(&mut self) -> Result<bool, Refusal> {
        loop {
            self.buffer.clear();
            self.number += 1;
            let read = self.reader.by_ref().take(MAX_LINE_BYTES).read_until(b'\n', &mut self.buffer);
            match read.map_err(|error| refusal!("cannot read {}: {error}", self.name))? as u64 {
                0 => return Ok(false),
                MAX_LINE_BYTES => return Err(refusal!("{}, line {}: it is over 512 MiB", self.name, self.number)),
                _ if self.buffer.trim_ascii().is_empty() => {}
                _ => return Ok(true),
            }
        }
    }
}

enum Flaw {
    CutShort,
    Other(String),
}

fn parse(bytes: &[u8]) -> Result<(Line<'_>, &str), Flaw> {
    let text = str::from_utf8(bytes)
        .map_err(|error| error.error_len().map_or(Flaw::CutShort, |_| Flaw::Other("not UTF-8 text".into())))?;
    match serde_json::from_str(text) {
        Ok(line) => Ok((line, text)),
        // A number that stops at its sign, point or exponent is reported as a bad one.
        Err(error) if error.is_eof() || (error.is_syntax() && error.column() >= text.len()) => Err(Flaw::CutShort),
        Err(error) => Err(Flaw::Other(error.to_string().replace(" at line 1 ", " at "))),
    }
}
