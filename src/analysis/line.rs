//! A [`Line`] is one result, borrowed from the text that [`Lines`] has just read. It has only the
//! fields that analyses need, and the rest is skipped without being built.

use std::borrow::Cow;
use std::marker::PhantomData;
use std::path::Path;

use serde::de::{MapAccess, Visitor};
use serde::{Deserialize, Deserializer};
use serde_json::value::RawValue;

use super::{Refusal, refusal};
use crate::graders::{Status, masked};
use crate::json;
use crate::outcome::GradeError;
use crate::row::label;
use crate::run::{JsonTexts, Span};
use crate::wording::input_name;

const NEWEST_FORMAT: u64 = 1;
const MAX_LINE_BYTES: usize = 512 << 20;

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
    /// A result that another program wrote or trimmed may have none.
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
    pub(super) fn text(self) -> Cow<'a, str> {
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
    texts: JsonTexts,
}

impl Lines {
    /// Opens a file, or standard input for `-`.
    pub(super) fn open(path: &Path) -> Result<Self, Refusal> {
        let name = input_name(path);
        let texts = JsonTexts::open(path, MAX_LINE_BYTES).map_err(|error| refusal!("cannot read {name}: {error}"))?;
        Ok(Self { name, torn: None, texts })
    }

    /// Gives `visit` each result and its text. A problem that it returns is placed at that line.
    pub(super) fn each(&mut self, mut visit: impl FnMut(&Line, &str) -> Result<(), String>) -> Result<(), Refusal> {
        while let Some(bytes) = self.next_text()? {
            // A crash of the machine may leave zeros after a torn line.
            let text = bytes[..bytes.iter().rposition(|&byte| byte != 0).map_or(0, |last| last + 1)].trim_ascii();
            let problem = match parse(text) {
                Ok((line, _)) if line.audit.format > NEWEST_FORMAT => {
                    format!("it is in format {}\nhint: a newer gradebox reads it", line.audit.format)
                }
                Ok((line, text)) => match visit(&line, text) {
                    Ok(()) => continue,
                    Err(problem) => problem,
                },
                Err(Flaw::CutShort) if matches!(text, [] | [b'{', ..]) && self.texts.is_unended().unwrap_or(false) => {
                    self.torn = Some(self.texts.text_line());
                    continue;
                }
                Err(Flaw::CutShort) => "it is not a whole line of JSON".to_owned(),
                Err(Flaw::Other(cause)) => {
                    format!("it is not a result: {cause}\nhint: results are what `gradebox run --out` writes")
                }
            };
            return Err(self.at_line(&problem));
        }
        Ok(())
    }

    /// Gives `visit` the results at some `indices`, which ascend, without parsing the others.
    pub(super) fn pick(&mut self, indices: &[usize], mut visit: impl FnMut(usize, &Line)) -> Result<(), Refusal> {
        let (mut passed, mut text) = (0, Vec::new());
        for (place, &index) in indices.iter().enumerate() {
            while passed <= index {
                (passed, text) = (passed + 1, self.next_text()?.unwrap_or_default());
            }
            if let Ok((line, _)) = parse(&text) {
                visit(place, &line);
            }
        }
        Ok(())
    }

    fn next_text(&mut self) -> Result<Option<Vec<u8>>, Refusal> {
        match self.texts.next_text().map_err(|error| refusal!("cannot read {}: {error}", self.name))? {
            Span::Bytes(text) => Ok(Some(text)),
            Span::TooLarge => Err(self.at_line("it is over 512 MiB")),
            Span::End => Ok(None),
        }
    }

    fn at_line(&self, problem: &str) -> Refusal {
        refusal!("{}, line {}: {problem}", self.name, self.texts.text_line())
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
