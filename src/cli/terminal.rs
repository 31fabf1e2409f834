//! Printing for people. Text may come from rows and guests, so control characters are shown and
//! never obeyed. A reader that has gone away is no error.

use std::fmt::Display;
use std::io::{self, Write};

/// Prints a line on standard output.
pub(super) fn print(text: impl Display) {
    write_line(io::stdout(), &text.to_string());
}

/// Prints a line on standard error.
pub(super) fn note(text: impl Display) {
    write_line(io::stderr(), &text.to_string());
}

pub(super) fn warn(text: impl Display) {
    note(format_args!("warning: {text}"));
}

fn write_line(mut stream: impl Write, text: &str) {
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
    let _closed = stream.write_all(line.as_bytes());
}

/// "1 row", "2 rows".
pub(super) fn rows(count: u64) -> String {
    format!("{} row{}", indicatif::HumanCount(count), if count == 1 { "" } else { "s" })
}
