//! A [`Twin`] is a Python pattern rewritten for the `regex` crate, by a [`Translator`] that knows only
//! what means the same to both engines, and gives up at anything else.
//!
//! Whether a text matches is a matter of the pattern's language alone. Which part a group takes also
//! depends on the order of trying, so then alternatives and repeated groups have no twin.

use std::fmt::Write;
use std::time::Duration;

use regex::Regex;

use crate::json::{Text, Value};

const MAX_PATTERN_BYTES: usize = 1000;
const MAX_NESTING: usize = 20;
/// At worst the engine takes this long for each atom at each byte.
const STEP: Duration = Duration::from_nanos(50);
/// A search on the host cannot be interrupted, so it must surely end within this.
const LONGEST: Duration = Duration::from_secs(1);

pub(super) struct Twin {
    regex: Regex,
    group: Option<usize>,
    /// Single characters and sets in the pattern, with counted repeats written out.
    atoms: u32,
}

impl Twin {
    pub(super) fn of(pattern: &str, group: &Value) -> Option<Self> {
        if pattern.len() > MAX_PATTERN_BYTES {
            return None;
        }
        let mut translator = Translator { rest: pattern, output: String::new(), group };
        let atoms = translator.alternatives(0).filter(|_| translator.rest.is_empty())?;
        let regex = Regex::new(&translator.output).ok()?;
        let group = match group {
            Value::Null => None,
            Value::String(name) => Some(regex.capture_names().position(|known| known == Some(name))?),
            number => Some(usize::try_from(number.as_i64()?).ok().filter(|&index| index < regex.captures_len())?),
        };
        Some(Self { regex, group, atoms })
    }

    pub(super) fn can_search(&self, text: &Text, time: Duration) -> bool {
        let has_surrogates = !std::ptr::eq(text.wtf8(), text.as_bytes());
        let steps = u32::try_from(text.len()).ok().and_then(|bytes| bytes.checked_mul(self.atoms));
        !has_surrogates && steps.is_some_and(|steps| STEP * steps <= time.min(LONGEST))
    }

    pub(super) fn search<'a>(&self, text: &'a str) -> Option<&'a str> {
        match self.group {
            None => self.regex.is_match(text).then_some(""),
            Some(group) => Some(self.regex.captures(text)?.get(group)?.as_str()),
        }
    }
}

/// Each method takes one construct from `rest`, and most give its number of atoms.
struct Translator<'a> {
    rest: &'a str,
    output: String,
    group: &'a Value,
}

enum Item {
    Char(char),
    Set(&'static str),
}

impl Translator<'_> {
    fn alternatives(&mut self, depth: usize) -> Option<u32> {
        let mut atoms: u32 = 1;
        while !self.rest.is_empty() && !self.rest.starts_with(')') {
            if self.group.is_null() && self.copy("|") || self.copy("^") || self.copy(r"\A") {
                atoms = atoms.checked_add(1)?;
            } else if self.take(r"\Z") {
                self.output.push_str(r"\z");
            } else if self.take("$") {
                // Taking the newline that `$` may stand before is the same only if nothing comes after.
                let is_last = depth == 0 && (self.rest.is_empty() || self.rest.starts_with('|'));
                (is_last && *self.group != Value::Int(0)).then(|| self.output.push_str(r"\n?\z"))?;
            } else {
                atoms = atoms.checked_add(self.repeated(depth)?)?;
            }
        }
        Some(atoms)
    }

    fn repeated(&mut self, depth: usize) -> Option<u32> {
        let is_group = self.copy("(");
        let atoms = if is_group { self.group(depth + 1)? } else { self.atom().map(|()| 1)? };
        let times = if self.copy("?") {
            1
        } else if !self.rest.starts_with(['*', '+', '{']) {
            return Some(atoms);
        } else if is_group && !self.group.is_null() {
            return None;
        } else if self.copy("*") || self.copy("+") {
            2
        } else {
            let (count, _) = self.rest[1..].split_once('}')?;
            let (least, most) = count.split_once(',').unwrap_or((count, ""));
            let number = |digits: &str| digits.parse::<u32>().ok().filter(|_| !digits.starts_with('+'));
            let times = number(least)?.max(if most.is_empty() { 0 } else { number(most)? });
            self.copy(&format!("{{{count}}}"));
            times.checked_add(1)?
        };
        self.copy("?");
        atoms.checked_mul(times)
    }

    fn group(&mut self, depth: usize) -> Option<u32> {
        if self.copy("?P<") {
            let (name, _) = self.rest.split_once('>')?;
            name.chars().all(|letter| letter.is_ascii_alphanumeric() || letter == '_').then_some(())?;
            self.copy(&format!("{name}>"));
        } else {
            self.copy("?:");
        }
        let atoms = (depth <= MAX_NESTING).then(|| self.alternatives(depth))??;
        self.copy(")").then_some(atoms)
    }

    fn atom(&mut self) -> Option<()> {
        if self.copy("[") {
            return self.set();
        }
        if !self.copy(".") {
            let item = self.item("*+?{|")?;
            self.write(&item);
        }
        Some(())
    }

    fn set(&mut self) -> Option<()> {
        self.copy("^");
        loop {
            let first = self.item("[]")?;
            self.write(&first);
            if !self.rest.starts_with("-]") && self.copy("-") {
                let (Item::Char(_), last @ Item::Char(_)) = (first, self.item("[]")?) else { return None };
                self.write(&last);
            }
            if self.copy("]") {
                return Some(());
            }
        }
    }

    /// One character or escape, unless it is among the `special` ones.
    fn item(&mut self, special: &str) -> Option<Item> {
        let escaped = self.take(r"\");
        let next = self.rest.chars().next()?;
        self.rest = &self.rest[next.len_utf8()..];
        Some(match next {
            _ if !escaped => (!special.contains(next)).then_some(Item::Char(next))?,
            'd' => Item::Set(r"\p{Nd}"),
            'D' => Item::Set(r"\P{Nd}"),
            // Python's word characters leave out combining marks, and its spaces take in four separators.
            'w' => Item::Set(r"[\p{L}\p{N}_]"),
            'W' => Item::Set(r"[^\p{L}\p{N}_]"),
            's' => Item::Set(r"[\s\x1C-\x1F]"),
            'S' => Item::Set(r"[^\s\x1C-\x1F]"),
            'n' => Item::Char('\n'),
            'r' => Item::Char('\r'),
            't' => Item::Char('\t'),
            _ => (!next.is_ascii_alphanumeric()).then_some(Item::Char(next))?,
        })
    }

    fn write(&mut self, item: &Item) {
        match item {
            Item::Char(literal) => _ = write!(self.output, r"\x{{{:X}}}", u32::from(*literal)),
            Item::Set(set) => self.output.push_str(set),
        }
    }

    fn take(&mut self, text: &str) -> bool {
        self.rest.strip_prefix(text).map(|rest| self.rest = rest).is_some()
    }

    fn copy(&mut self, text: &str) -> bool {
        self.take(text).then(|| self.output.push_str(text)).is_some()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Options;
    use crate::python::{Script, Source};

    const ORACLE: &str = "import json, re
def grade(texts, asked):
    pattern, group = asked
    found = [re.search(pattern, text) for text in texts]
    return {'score': 0, 'reason': json.dumps([it and ('' if group is None else it[group]) for it in found])}";

    #[test]
    fn everyday_patterns_have_a_twin() {
        assert!(Twin::of(r"^[A-Z]{2}-\d{4,}$|^(yes|no)+\.?$", &Value::Null).is_some());
        assert!(Twin::of(r"total:\s*(?P<sum>-?\d+(?:\.\d+)?)$", &"sum".into()).is_some());
    }

    #[tokio::test]
    async fn a_twin_finds_what_python_finds() {
        let Options { runtime, limits, .. } = Options::default();
        let source = Source { name: "oracle.py".into(), text: ORACLE.into(), files: Vec::new() };
        let oracle = Script::load(&runtime, source, &limits).await.unwrap();
        let pieces = r"a a b b é - , . ^ $ | * + ? ? {2} {1,} {0,2} {2,1} {,1} { } ( ( (?: (?P<n> ) ) ) (a) (a*) (b?) (a|) (.+?)
            [ [^ ] [ab] [^a] [a-] [+--] [a&&b] [\d-] \d \D \w \W \s \S \n \. \- \A \Z \b \1 \ #";
        let pieces: Vec<_> = pieces.split_whitespace().collect();
        let letters: Vec<_> = "aaaabbb\n\n-,& 1_é\u{301}٣²\u{1c}\u{a0}\r".chars().collect();
        let mut rng = fastrand::Rng::with_seed(8);
        let mut compared = 0;
        while compared < 1000 {
            let pattern: String = (0..rng.usize(1..7)).map(|_| *rng.choice(&pieces).unwrap()).collect();
            let group = rng.choice([Value::Null, Value::Int(0), Value::Int(1)]).unwrap();
            let Some(twin) = Twin::of(&pattern, &group) else { continue };
            let texts: Vec<String> =
                (0..30).map(|_| (0..rng.usize(..6)).map(|_| rng.choice(&letters).unwrap()).collect()).collect();
            let found: Vec<_> = texts.iter().map(|text| twin.search(text).map_or(Value::Null, Value::from)).collect();
            let texts = Value::Array(texts.into_iter().map(Value::from).collect());
            let asked = Value::from(vec![pattern.into(), group]);
            let reply = oracle.grade(&texts, &asked, 0).await.result.unwrap_or_else(|error| panic!("{asked}: {error}"));
            assert_eq!(
                Value::Array(found),
                crate::json::parse_str(&reply.reason.unwrap()).unwrap(),
                "{asked} in {texts}"
            );
            compared += 1;
        }
    }
}
