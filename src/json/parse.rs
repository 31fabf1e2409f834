//! [`parse`] accepts what Python's `json.loads` accepts, and says where anything else goes wrong.

use super::{Text, Value};

/// The deepest nesting read. Python itself stops near 1,000, and recursing this far fits any stack.
pub const MAX_DEPTH: usize = 1024;

/// Why some text is not JSON.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{problem} at line {line}, column {column}")]
pub struct ParseError {
    /// What is wrong.
    pub problem: &'static str,
    /// The line, from 1.
    pub line: usize,
    /// The character within the line, from 1.
    pub column: usize,
}

impl ParseError {
    fn after(read: &[u8], problem: &'static str) -> Self {
        let line_start = memchr::memrchr(b'\n', read).map_or(0, |at| at + 1);
        let starts_character = |byte: &&u8| **byte & 0xC0 != 0x80;
        Self {
            problem,
            line: memchr::memchr_iter(b'\n', read).count() + 1,
            column: read[line_start..].iter().filter(starts_character).count() + 1,
        }
    }
}

/// Reads one value from UTF-8 bytes.
pub fn parse(bytes: &[u8]) -> Result<Value, ParseError> {
    let text =
        str::from_utf8(bytes).map_err(|error| ParseError::after(&bytes[..error.valid_up_to()], "invalid UTF-8"))?;
    parse_str(text)
}

/// Reads one value from text.
pub fn parse_str(text: &str) -> Result<Value, ParseError> {
    let mut parser = Parser { text, at: 0 };
    let parsed = parser.value(0).and_then(|value| match parser.next_token() {
        None => Ok(value),
        Some(_) => Err("unexpected text after the value"),
    });
    parsed.map_err(|problem| ParseError::after(&text.as_bytes()[..parser.at], problem))
}

type Parsed<T> = Result<T, &'static str>;

struct Parser<'a> {
    text: &'a str,
    at: usize,
}

impl<'a> Parser<'a> {
    fn rest(&self) -> &'a [u8] {
        &self.text.as_bytes()[self.at..]
    }

    fn peek(&self) -> Option<u8> {
        self.text.as_bytes().get(self.at).copied()
    }

    fn next_token(&mut self) -> Option<u8> {
        while let Some(b' ' | b'\t' | b'\n' | b'\r') = self.peek() {
            self.at += 1;
        }
        self.peek()
    }

    fn eat(&mut self, word: &str) -> bool {
        let found = self.rest().starts_with(word.as_bytes());
        if found {
            self.at += word.len();
        }
        found
    }

    fn eat_token(&mut self, token: u8) -> bool {
        let found = self.next_token() == Some(token);
        self.at += usize::from(found);
        found
    }

    fn value(&mut self, depth: usize) -> Parsed<Value> {
        match self.next_token() {
            Some(b'"') => self.string().map(Value::String),
            Some(b'[' | b'{') if depth == MAX_DEPTH => Err("nesting deeper than 1024 levels"),
            Some(b'[') => self.array(depth + 1),
            Some(b'{') => self.object(depth + 1),
            Some(_) => self.scalar(),
            None => Err("the text ends where a value should be"),
        }
    }

    fn array(&mut self, depth: usize) -> Parsed<Value> {
        self.at += 1;
        let mut elements = Vec::new();
        while !self.eat_token(b']') {
            if !elements.is_empty() && !self.eat_token(b',') {
                return Err("expected `,` or `]`");
            }
            elements.push(self.value(depth)?);
        }
        Ok(Value::Array(elements))
    }

    fn object(&mut self, depth: usize) -> Parsed<Value> {
        self.at += 1;
        let mut entries = Vec::new();
        while !self.eat_token(b'}') {
            if !entries.is_empty() && !self.eat_token(b',') {
                return Err("expected `,` or `}`");
            }
            entries.push((self.key()?, self.value(depth)?));
        }
        Ok(Value::Object(entries.into()))
    }

    fn key(&mut self) -> Parsed<Text> {
        if self.next_token() != Some(b'"') {
            return Err("expected a key in double quotes");
        }
        let key = self.string()?;
        self.eat_token(b':').then_some(key).ok_or("expected `:`")
    }

    fn scalar(&mut self) -> Parsed<Value> {
        Ok(match self.peek() {
            Some(b'n') if self.eat("null") => Value::Null,
            Some(b't') if self.eat("true") => Value::Bool(true),
            Some(b'f') if self.eat("false") => Value::Bool(false),
            Some(b'N') if self.eat("NaN") => Value::Float(f64::NAN),
            Some(b'I') if self.eat("Infinity") => Value::Float(f64::INFINITY),
            Some(b'-') if self.eat("-Infinity") => Value::Float(f64::NEG_INFINITY),
            Some(b'-' | b'0'..=b'9') => self.number()?,
            _ => return Err("expected a value"),
        })
    }

    fn number(&mut self) -> Parsed<Value> {
        let start = self.at;
        self.eat("-");
        if !self.eat("0") {
            self.digits()?;
        }
        let integer_end = self.at;
        if self.eat(".") {
            self.digits()?;
        }
        if self.eat("e") || self.eat("E") {
            let _signed = self.eat("+") || self.eat("-");
            self.digits()?;
        }
        let literal = &self.text[start..self.at];
        if self.at == integer_end {
            let big = |_| Value::BigInt(literal.into());
            return Ok(literal.parse().map_or_else(big, Value::Int));
        }
        literal.parse().map(Value::Float).or(Err("invalid number"))
    }

    fn digits(&mut self) -> Parsed<()> {
        let count = self.rest().iter().take_while(|byte| byte.is_ascii_digit()).count();
        self.at += count;
        (count > 0).then_some(()).ok_or("expected a digit")
    }

    fn string(&mut self) -> Parsed<Text> {
        self.at += 1;
        let plain = self.plain_run();
        if self.eat("\"") {
            return Ok(plain.into());
        }
        let mut content = Vec::with_capacity(plain.len() + 120);
        content.extend_from_slice(plain.as_bytes());
        loop {
            match self.peek() {
                Some(b'"') => break,
                Some(b'\\') => self.escape(&mut content)?,
                Some(_) => return Err("unescaped control character in a string"),
                None => return Err("the text ends inside a string"),
            }
            content.extend_from_slice(self.plain_run().as_bytes());
        }
        self.at += 1;
        Ok(Text::from_wtf8(content))
    }

    fn plain_run(&mut self) -> &'a str {
        let start = self.at;
        self.at += plain_len(self.rest());
        &self.text[start..self.at]
    }

    fn escape(&mut self, content: &mut Vec<u8>) -> Parsed<()> {
        content.push(match self.rest().get(1) {
            Some(&byte @ (b'"' | b'\\' | b'/')) => byte,
            Some(b'b') => 8,
            Some(b'f') => 12,
            Some(b'n') => b'\n',
            Some(b'r') => b'\r',
            Some(b't') => b'\t',
            _ => return self.unicode_escape(content),
        });
        self.at += 2;
        Ok(())
    }

    fn unicode_escape(&mut self, content: &mut Vec<u8>) -> Parsed<()> {
        let mut code = self.code_unit().ok_or("invalid escape in a string")?;
        self.at += 6;
        if let (0xD800..0xDC00, Some(low @ 0xDC00..0xE000)) = (code, self.code_unit()) {
            code = 0x10000 + ((code - 0xD800) << 10) + (low - 0xDC00);
            self.at += 6;
        }
        let six_bits = |shift: u32| 0x80 | (code >> shift & 0x3F) as u8;
        match char::from_u32(code) {
            Some(character) => content.extend(character.encode_utf8(&mut [0; 4]).as_bytes()),
            None => content.extend([0xED, six_bits(6), six_bits(0)]),
        }
        Ok(())
    }

    fn code_unit(&self) -> Option<u32> {
        let digits = self.rest().strip_prefix(b"\\u")?.get(..4)?;
        digits.iter().try_fold(0, |code, &digit| Some(code << 4 | char::from(digit).to_digit(16)?))
    }
}

/// The length of the prefix that has no quote, backslash or control character.
pub(super) fn plain_len(bytes: &[u8]) -> usize {
    const ONES: u64 = u64::from_le_bytes([1; 8]);
    // Eight bytes at a time: the lowest high bit set marks the first byte below `limit`.
    let below = |word: u64, limit: u64| word.wrapping_sub(ONES * limit) & !word & (ONES << 7);
    let (words, tail) = bytes.as_chunks::<8>();
    for (index, word) in words.iter().enumerate() {
        let word = u64::from_le_bytes(*word);
        let special = below(word, 0x20) | below(word ^ (ONES * 0x22), 1) | below(word ^ (ONES * 0x5C), 1);
        if special != 0 {
            return index * 8 + special.trailing_zeros() as usize / 8;
        }
    }
    let is_plain = |byte: &&u8| !matches!(byte, b'"' | b'\\' | ..0x20);
    words.len() * 8 + tail.iter().take_while(is_plain).count()
}
