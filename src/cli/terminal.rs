//! Printing for people. Text may come from rows and guests, so control characters are shown and
//! never obeyed. A reader that has gone away is no error.

use std::fmt::Display;
use std::io::{self, Write};

use super::Failure;

/// Prints a line on standard output.
pub(super) fn print(text: impl Display) -> Result<(), Failure> {
    printed(write_line(io::stdout(), &text.to_string()))
}

/// What comes of an attempt to write standard output.
pub(super) fn printed(attempt: io::Result<()>) -> Result<(), Failure> {
    let error = attempt.err().filter(|error| error.kind() != io::ErrorKind::BrokenPipe);
    error.map_or(Ok(()), |error| Err(format!("cannot write standard output: {error}").into()))
}

/// Prints a line on standard error.
pub(super) fn note(text: impl Display) {
    let _nowhere_to_say = write_line(io::stderr(), &text.to_string());
}

pub(super) fn warn(text: impl Display) {
    note(format_args!("warning: {text}"));
}

fn write_line(mut stream: impl Write, text: &str) -> io::Result<()> {
    let mut line = String::new();
    for character in text.trim_end().replace("\r\n", "\n").chars() {
        let reorders = matches!(character, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
        if reorders || (character.is_control() && !matches!(character, '\n' | '\t')) {
            line.extend(character.escape_default());
        } else {
            line.push(character);
        }
    }
    line.push('\n');
    stream.write_all(line.as_bytes())
}
