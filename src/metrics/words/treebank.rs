//! The Penn Treebank's word rules, as NLTK's `word_tokenize` applies them to a Latin-1 sentence.
//!
//! The rules are rewrites whose order matters, since each sees the spaces that earlier ones added.

use crate::metrics::{Budget, Refusal};

const NO_BREAK_SPACE: u8 = 0xA0;
const OPENING_GUILLEMET: u8 = 0xAB;
const CLOSING_GUILLEMET: u8 = 0xBB;

/// Words that are written as one and counted as two, with the length of the first.
const FUSED: [(&[u8], usize); 8] = [
    (b"cannot", 3),
    (b"d'ye", 1),
    (b"gimme", 3),
    (b"gonna", 3),
    (b"gotta", 3),
    (b"lemme", 3),
    (b"more'n", 4),
    (b"wanna", 3),
];

/// Buffers that are kept from one sentence to the next.
#[derive(Default)]
pub(super) struct Splitter {
    text: Vec<u8>,
    spare: Vec<u8>,
}

/// Replaces the `length` bytes at the current place with the pieces, parted by spaces.
struct Rewrite<'a> {
    length: usize,
    pieces: [&'a [u8]; 4],
    count: usize,
}

#[expect(clippy::unnecessary_wraps, reason = "rules return an option")]
fn replace<const N: usize>(length: usize, given: [&[u8]; N]) -> Option<Rewrite<'_>> {
    let mut pieces: [&[u8]; 4] = [b""; 4];
    pieces[..N].copy_from_slice(&given);
    Some(Rewrite { length, pieces, count: N })
}

/// Makes a word of the first `length` bytes.
fn isolate(rest: &[u8], length: usize) -> Option<Rewrite<'_>> {
    replace(length, [b"", &rest[..length], b""])
}

/// Puts a space after the first byte, and passes over the others of the `length`.
fn cut(rest: &[u8], length: usize) -> Option<Rewrite<'_>> {
    replace(length, [&rest[..1], &rest[1..length]])
}

fn run(rest: &[u8]) -> usize {
    rest.iter().take_while(|&&byte| byte == rest[0]).count()
}

fn is_word(byte: Option<&u8>) -> bool {
    byte.is_some_and(|&byte| char::from(byte).is_alphanumeric() || byte == b'_')
}

fn starts_with_word(rest: &[u8], word: &[u8]) -> bool {
    let start = rest.get(..word.len());
    start.is_some_and(|start| start.eq_ignore_ascii_case(word)) && !is_word(rest.get(word.len()))
}

impl Splitter {
    /// Appends the words of `sentence`, with spaces around them.
    pub(super) fn split(&mut self, sentence: &str, words: &mut String, budget: &Budget) -> Result<(), Refusal> {
        self.text.clear();
        self.text.reserve(2 * sentence.len());
        self.text.extend(sentence.chars().filter_map(|c| u8::try_from(c).ok()));
        let apostrophes = self.text.contains(&b'\'');
        if apostrophes || self.text.iter().any(|byte| matches!(*byte, b'"' | b'`' | OPENING_GUILLEMET)) {
            self.opening_quotes(budget)?;
        }
        self.final_period();
        self.punctuation(apostrophes, budget)?;
        if apostrophes {
            self.clitics(budget)?;
        }
        self.fused_words(apostrophes, budget)?;
        match str::from_utf8(&self.text) {
            Ok(ascii) if ascii.is_ascii() => words.push_str(ascii),
            _ => words.extend(self.text.iter().copied().map(char::from)),
        }
        Ok(())
    }

    /// Applies `rule`, which sees the byte before a place and all from it on, left to right.
    fn rewrite(
        &mut self,
        budget: &Budget,
        rule: impl for<'a> Fn(Option<&u8>, &'a [u8]) -> Option<Rewrite<'a>>,
    ) -> Result<(), Refusal> {
        budget.spend(self.text.len())?;
        let (mut copied, mut place) = (0, 0);
        self.spare.clear();
        self.spare.reserve(self.text.capacity());
        while place < self.text.len() {
            let (before, rest) = self.text.split_at(place);
            let Some(Rewrite { length, pieces, count }) = rule(before.last(), rest) else {
                place += 1;
                continue;
            };
            self.spare.extend_from_slice(&before[copied..]);
            for piece in &pieces[..count] {
                self.spare.extend_from_slice(piece);
                self.spare.push(b' ');
            }
            self.spare.pop();
            place += length;
            copied = place;
        }
        if copied > 0 {
            self.spare.extend_from_slice(&self.text[copied..]);
            std::mem::swap(&mut self.text, &mut self.spare);
        }
        Ok(())
    }

    fn opening_quotes(&mut self, budget: &Budget) -> Result<(), Refusal> {
        self.rewrite(budget, |before, rest| match rest {
            [b'`', b'`', ..] => isolate(rest, 2),
            [b'`' | OPENING_GUILLEMET, ..] => isolate(rest, 1),
            [b'"', ..] if before.is_none() => replace(1, [b" `` "]),
            _ => None,
        })?;
        self.rewrite(budget, |_, rest| match rest {
            [b' ' | b'(' | b'[' | b'{' | b'<', b'"', ..] => replace(2, [&rest[..1], b"`` "]),
            [b' ' | b'(' | b'[' | b'{' | b'<', b'\'', b'\'', ..] => replace(3, [&rest[..1], b"`` "]),
            [b'\'', letter, after @ ..]
                if is_word(Some(letter)) && !is_word(after.first()) && !b"mtsdnMTSDN".contains(letter) =>
            {
                cut(rest, 2)
            }
            _ => None,
        })
    }

    /// Only the period that ends the sentence is a word. Others belong to abbreviations.
    fn final_period(&mut self) {
        let is_space = |byte: &&u8| matches!(**byte, b' ' | NO_BREAK_SPACE);
        let is_closer = |byte: &&u8| b"])}>\"' \xBB".contains(byte);
        let mut backwards = self.text.iter().rev().skip_while(is_space).skip_while(is_closer);
        if backwards.next() == Some(&b'.') && backwards.next().is_some_and(|&byte| byte != b'.') {
            let period = backwards.count() + 1;
            self.text.splice(period..=period, *b" . ");
            self.text.push(b' ');
        }
    }

    fn punctuation(&mut self, apostrophes: bool, budget: &Budget) -> Result<(), Refusal> {
        if memchr::memchr2(b':', b',', &self.text).is_some() {
            self.rewrite(budget, |_, rest| match rest {
                [b':' | b',', next, ..] if !next.is_ascii_digit() => replace(2, [b"", &rest[..1], &rest[1..2]]),
                _ => None,
            })?;
        }
        self.rewrite(budget, |_, rest| match rest {
            [b'.', b'.', ..] => isolate(rest, run(rest)),
            [b':' | b','] | [b';' | b'@' | b'#' | b'$' | b'%' | b'&' | b'?' | b'!', ..] => isolate(rest, 1),
            _ => None,
        })?;
        if apostrophes {
            self.rewrite(budget, |_, rest| match rest {
                [first, b'\'', b' ', ..] if *first != b'\'' => cut(rest, 3),
                _ => None,
            })?;
        }
        self.text.insert(0, b' ');
        self.text.push(b' ');
        self.rewrite(budget, |_, rest| match rest {
            [b'*' | b'(' | b')' | b'[' | b']' | b'{' | b'}' | b'<' | b'>' | CLOSING_GUILLEMET, ..] => isolate(rest, 1),
            [b'-', b'-', ..] | [b'\'', b'\'', ..] => isolate(rest, 2),
            [b'"', ..] => replace(1, [b" '' "]),
            [NO_BREAK_SPACE, ..] => replace(1, [b" "]),
            _ => None,
        })
    }

    fn clitics(&mut self, budget: &Budget) -> Result<(), Refusal> {
        self.rewrite(budget, |_, rest| match rest {
            [b'\'' | b' ', ..] => None,
            [_, b'\'', b' ', ..] | [_, b'\'', b's' | b'S' | b'm' | b'M' | b'd' | b'D', b' ', ..] => cut(rest, 2),
            _ => None,
        })?;
        self.rewrite(budget, |_, rest| match rest {
            [b'\'' | b' ', ..] => None,
            [_, x, y, z, b' ', ..]
                if matches!(&[*x, *y, *z], b"'ll" | b"'LL" | b"'re" | b"'RE" | b"'ve" | b"'VE" | b"n't" | b"N'T") =>
            {
                cut(rest, 4)
            }
            _ => None,
        })
    }

    fn fused_words(&mut self, apostrophes: bool, budget: &Budget) -> Result<(), Refusal> {
        self.rewrite(budget, |before, rest| {
            let start = rest.first_chunk::<2>()?.map(|byte| byte | 0x20);
            if !matches!(&start, b"ca" | b"d'" | b"gi" | b"go" | b"le" | b"mo" | b"wa") || is_word(before) {
                return None;
            }
            let &(word, first) = FUSED.iter().find(|(word, _)| starts_with_word(rest, word))?;
            if word == b"wanna" && rest.get(word.len()) != Some(&b' ') {
                return None;
            }
            replace(word.len(), [b"", &rest[..first], &rest[first..word.len()], b""])
        })?;
        for word in [b" 'tis".as_slice(), b" 'twas"].into_iter().filter(|_| apostrophes) {
            self.rewrite(budget, |_, rest| {
                if !rest.starts_with(b" '") || !starts_with_word(rest, word) {
                    return None;
                }
                replace(word.len(), [&rest[..3], &rest[3..word.len()], b""])
            })?;
        }
        Ok(())
    }
}
