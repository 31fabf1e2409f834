//! Kiss and Strunk's sentence splitter, deciding as NLTK does on one line of Latin-1.
//!
//! [`Punkt`] holds what was learnt from English text. Each `.`, `?` or `!` is judged from the
//! [`Token`]s of the words around it.

use std::borrow::Cow;
use std::ops::Range;
use std::path::Path;
use std::{fs, io};

use rustc_hash::{FxHashMap, FxHashSet};

use crate::metrics::{Budget, Refusal};

const NUMBER: &str = "##number##";

// Where, and in which case, a word was seen in training.
const UPPER_WITHIN: u8 = 1 << 2;
const UPPER: u8 = 0b111 << 1;
const LOWER_FIRST: u8 = 1 << 4;
const LOWER: u8 = 0b111 << 4;

/// The trained parameters of the English sentence splitter.
#[derive(Debug, Default)]
pub(crate) struct Punkt {
    abbreviations: FxHashSet<Box<str>>,
    collocations: FxHashMap<Box<str>, Vec<Box<str>>>,
    starters: FxHashSet<Box<str>>,
    cases: FxHashMap<Box<str>, u8>,
}

struct Token<'a> {
    text: &'a str,
    /// Whether it ends a sentence when its neighbour says nothing else.
    ends: bool,
}

impl Punkt {
    /// Reads the parameters from a folder in the layout of `nltk_data`.
    pub(crate) fn load(nltk_data: &Path) -> io::Result<Self> {
        let read = |name| fs::read_to_string(nltk_data.join("tokenizers/punkt_tab/english").join(name));
        let mut punkt = Self {
            abbreviations: read("abbrev_types.txt")?.lines().map(Box::from).collect(),
            starters: read("sent_starters.txt")?.lines().map(Box::from).collect(),
            ..Self::default()
        };
        for (first, second) in read("collocations.tab")?.lines().filter_map(|line| line.split_once('\t')) {
            punkt.collocations.entry(first.into()).or_default().push(second.into());
        }
        for (word, cases) in read("ortho_context.tab")?.lines().filter_map(|line| line.split_once('\t')) {
            punkt.cases.insert(word.into(), cases.parse().map_err(io::Error::other)?);
        }
        Ok(punkt)
    }

    pub(super) fn sentences<'a>(&self, text: &'a str, budget: &Budget) -> Result<Vec<&'a str>, Refusal> {
        let mut sentences = Vec::new();
        let mut start = 0;
        let mut ends = self.ends(text, budget)?.into_iter().peekable();
        while let Some(gap) = ends.next() {
            let limit = ends.peek().map_or_else(|| text.trim_end().len(), |next| next.start);
            let (closers, skipped) = closers(text.get(gap.end..limit).unwrap_or_default());
            let end = if closers > 0 { gap.end + closers } else { gap.start };
            sentences.extend(text.get(start..end));
            start = gap.end + skipped;
        }
        sentences.extend(text.trim_end().get(start..));
        Ok(sentences)
    }

    /// The gaps between sentences.
    fn ends(&self, text: &str, budget: &Budget) -> Result<Vec<Range<usize>>, Refusal> {
        let mut ends = Vec::new();
        let mut judge = |word: Range<usize>| {
            let end = word.end + 1;
            let next = text.len() - text[end..].trim_start().len();
            let reach =
                if next == end { 1 } else { text[next..].find(char::is_whitespace).unwrap_or(text.len() - next) };
            if self.has_end(&text[word.start..next + reach], budget)? {
                ends.push(end..next);
            }
            Ok(())
        };
        // Of several marks in one word, only the last is judged.
        let mut pending: Option<Range<usize>> = None;
        for mark in memchr::memchr3_iter(b'.', b'?', b'!', text.as_bytes()) {
            budget.spend(16)?;
            let after = &text[mark + 1..];
            let spaced = after.starts_with(char::is_whitespace) && !after.trim_start().is_empty();
            if !spaced && !after.starts_with(is_non_word) {
                continue;
            }
            let last = pending.clone().unwrap_or_default();
            let space = text[last.end..mark].rfind(' ').filter(|&offset| offset > 0);
            let start = space.map_or(last.start, |offset| last.end + offset + 1);
            if let Some(word) = pending.replace(start..mark).filter(|word| word.end <= start) {
                judge(word)?;
            }
        }
        pending.map(judge).transpose()?;
        Ok(ends)
    }

    /// Whether any token of `context` but the last ends a sentence.
    fn has_end(&self, mut context: &str, budget: &Budget) -> Result<bool, Refusal> {
        let mut last: Option<Token> = None;
        while let Some(text) = next_token(&mut context) {
            budget.spend(50 + 8 * text.len())?;
            let token = Token { text, ends: self.ends_alone(text) };
            if last.is_some_and(|last| self.ends_before(&last, &token)) {
                return Ok(true);
            }
            last = Some(token);
        }
        Ok(false)
    }

    fn ends_alone(&self, token: &str) -> bool {
        let Some(word) = token.strip_suffix('.') else {
            return matches!(token, "?" | "!");
        };
        let word = lower(word);
        let last_part = word.rsplit('-').next().unwrap_or_default();
        !(word.ends_with('.') || self.abbreviations.contains(&*word) || self.abbreviations.contains(last_part))
    }

    fn ends_before(&self, token: &Token, next: &Token) -> bool {
        let Some(word) = token.text.strip_suffix('.') else {
            return token.ends;
        };
        let (kind, next_kind) = (kind(token.text, true), kind(next.text, next.ends));
        if self.collocations.get(&*kind).is_some_and(|seconds| seconds.iter().any(|second| **second == *next_kind)) {
            return false;
        }
        let mut letters = word.chars();
        let initial = letters.next().is_some_and(|c| c == '_' || c.is_alphanumeric() && !c.is_ascii_digit())
            && letters.next().is_none();
        let cases = || self.cases.get(&*next_kind).copied().unwrap_or_default();
        let capital = next.text.starts_with(char::is_uppercase);
        if !token.ends {
            let abbreviation_or_ellipsis = !word.ends_with('.') || word.bytes().all(|byte| byte == b'.');
            let rarely_capital = cases() & LOWER != 0 && cases() & UPPER_WITHIN == 0;
            return abbreviation_or_ellipsis
                && !initial
                && capital
                && (rarely_capital || self.starters.contains(&*next_kind));
        }
        if !initial && kind != NUMBER {
            return true;
        }
        let goes_on = matches!(next.text, ";" | ":" | "," | "." | "!" | "?")
            || next.text.starts_with(char::is_lowercase) && (cases() & UPPER != 0 || cases() & LOWER_FIRST == 0);
        let begins_a_name = initial && capital && cases() & LOWER == 0;
        !goes_on && !begins_a_name
    }
}

/// Punctuation that never stands inside a word.
fn is_non_word(c: char) -> bool {
    matches!(c, ')' | '"' | ';' | '}' | ']' | '*' | ':' | '@' | '\'' | '(' | '{' | '[' | '?' | '!')
}

fn lower(word: &str) -> Cow<'_, str> {
    if word.contains(char::is_uppercase) { word.to_lowercase().into() } else { word.into() }
}

/// The name under which a token was counted in training.
fn kind(token: &str, drop_period: bool) -> Cow<'_, str> {
    let digits = token.strip_prefix('-').unwrap_or(token);
    let digits = digits.strip_prefix(['.', ',']).unwrap_or(digits);
    if digits.starts_with(|c: char| c.is_ascii_digit())
        && digits.bytes().all(|byte| matches!(byte, b'0'..=b'9' | b',' | b'.' | b'-'))
    {
        return NUMBER.into();
    }
    lower(token.strip_suffix('.').filter(|word| drop_period && !word.is_empty()).unwrap_or(token))
}

/// The closing quotes and brackets that belong to the sentence before, without and with spaces.
fn closers(sentence: &str) -> (usize, usize) {
    let rest = sentence.trim_start_matches(['"', '\'', ')', ']', '}']);
    let alone = rest.is_empty() || rest.starts_with(char::is_whitespace) || rest.starts_with("--");
    if rest.len() == sentence.len() || !alone {
        return (0, 0);
    }
    (sentence.len() - rest.len(), sentence.len() - rest.trim_start().len())
}

/// The length of a dash or ellipsis at the start of `text`.
fn long_mark(text: &str) -> Option<usize> {
    let mark = ["--", ".."].into_iter().find(|mark| text.starts_with(mark));
    if let Some(mark) = mark {
        return Some(text.len() - text.trim_start_matches(&mark[..1]).len());
    }
    let (mut rest, mut spaced) = (text.strip_prefix('.')?, 0);
    while let Some(after) = rest.strip_prefix(char::is_whitespace).and_then(|rest| rest.strip_prefix('.')) {
        (rest, spaced) = (after, spaced + 1);
    }
    (spaced >= 2).then_some(text.len() - rest.len())
}

fn next_token<'a>(context: &mut &'a str) -> Option<&'a str> {
    let text = context.trim_start();
    let first = text.chars().next()?;
    let stops = |rest: &str| {
        rest.is_empty() || rest.starts_with(|c: char| c.is_whitespace() || is_non_word(c)) || long_mark(rest).is_some()
    };
    let length = long_mark(text).unwrap_or_else(|| {
        if "(\"`{[:;&#*@)}]-,".contains(first) {
            return 1;
        }
        let mut places = text.char_indices().skip(1).map(|(place, _)| place);
        let end = places.find(|&place| stops(&text[place..]) || text[place..].strip_prefix(',').is_some_and(stops));
        end.unwrap_or(text.len())
    });
    let token;
    (token, *context) = text.split_at(length);
    Some(token)
}
