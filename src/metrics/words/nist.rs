//! NIST's international tokeniser, with the character classes that NLTK gives it.

use unicode_general_category::get_general_category;

use crate::metrics::{Budget, Refusal, is_python_space};

/// In this order, so that `&amp;lt;` is decoded only once.
const REPLACEMENTS: [(&str, &str); 9] = [
    ("<skipped>", ""),
    ("&lt;", "<"),
    ("&gt;", ">"),
    ("&apos;", "'"),
    ("&quot;", "\""),
    ("&#124;", "|"),
    ("&#91;", "["),
    ("&#93;", "]"),
    ("&amp;", "&"),
];

#[derive(Clone, Copy, PartialEq)]
enum Class {
    Letter,
    Punctuation,
    Symbol,
    /// Numbers, spaces, controls, ideographs, and all that is outside the basic plane.
    Inert,
}

fn class(c: char) -> Class {
    match c {
        'a'..='z' | 'A'..='Z' => Class::Letter,
        ' '
        | '0'..='9'
        | '\u{3400}'..='\u{4DBF}'
        | '\u{4E00}'..='\u{9FFF}'
        | '\u{AC00}'..='\u{D7A3}'
        | '\u{10000}'.. => Class::Inert,
        _ => match get_general_category(c).abbreviation().as_bytes() {
            [b'L' | b'M', ..] => Class::Letter,
            [b'P', ..] => Class::Punctuation,
            [b'S', ..] => Class::Symbol,
            _ => Class::Inert,
        },
    }
}

pub(super) fn tokenise(text: &str, budget: &Budget) -> Result<String, Refusal> {
    let mut text = std::borrow::Cow::Borrowed(text);
    for (from, to) in REPLACEMENTS {
        if text.contains(from) {
            text = text.replace(from, to).into();
        }
    }
    // NIST rewrites pairs in two passes, neither of which overlaps its own matches: first
    // something before punctuation, then punctuation before something. Here both run at once.
    let mut words = String::with_capacity(text.len() * 3 / 2);
    let (mut first_open, mut second_open) = (false, false);
    let mut chars = text.chars().map(|c| (c, class(c))).peekable();
    let mut touching = false;
    while let Some((c, kind)) = chars.next() {
        budget.spend(4)?;
        let next = chars.peek().filter(|(next, _)| next.is_ascii() == c.is_ascii());
        let next_kind = next.map_or(Class::Inert, |&(_, kind)| kind);
        let punctuation = kind == Class::Punctuation;
        let first = first_open && punctuation;
        first_open = !first && kind != Class::Inert && next_kind == Class::Punctuation;
        // The first pass has put a space after this character if either is set.
        let spaced = first || first_open;
        second_open = !second_open && punctuation && !spaced && next_kind != Class::Inert;
        let apart = first || second_open || kind == Class::Symbol;
        let space = is_python_space(c);
        if !space {
            if apart || !touching {
                words.push(' ');
            }
            words.push(c);
        }
        touching = !space && !apart && next.is_some();
    }
    Ok(words)
}
