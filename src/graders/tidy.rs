//! [`Tidying`] is what a string check does to both texts before it compares them.

use std::borrow::Cow;

use unicode_general_category::get_general_category;

use super::setup::{ConfigError, Fields};
use crate::json::Text;

#[derive(Clone, Copy)]
pub(super) struct Tidying {
    pub strip: bool,
    pub lower: bool,
    pub remove_punct: bool,
}

impl Tidying {
    pub(super) const NONE: Self = Self { strip: false, lower: false, remove_punct: false };

    pub(super) fn read(fields: &mut Fields) -> Result<Self, ConfigError> {
        let lower = match (fields.optional::<bool>("lower")?, fields.optional::<bool>("case_sensitive")?) {
            (Some(lower), Some(sensitive)) if lower == sensitive => {
                return Err(fields.error("case_sensitive", "this contradicts `lower`"));
            }
            (lower, sensitive) => lower == Some(true) || sensitive == Some(false),
        };
        let mut flag = |key| Ok(fields.optional(key)?.unwrap_or(false));
        Ok(Self { strip: flag("strip")?, lower, remove_punct: flag("remove_punct")? })
    }

    pub(super) fn apply(self, mut text: Cow<Text>) -> Cow<Text> {
        if self.remove_punct {
            let words = without_punctuation(&text);
            // Otherwise an answer of `+` would equal `-`, or no answer at all.
            if !words.trim().is_empty() {
                text = Cow::Owned(words.into());
            }
        }
        if self.lower {
            text = Cow::Owned(text.to_lowercase().into());
        }
        if self.strip && text.trim().len() < text.len() {
            text = Cow::Owned(text.trim().into());
        }
        text
    }
}

/// Drops Python's `string.punctuation` and Unicode's, except what gives a number its value.
fn without_punctuation(text: &str) -> String {
    let is_kept = |&(at, mark): &(usize, char)| {
        let is_punctuation = mark.is_ascii_punctuation()
            || (!mark.is_ascii() && get_general_category(mark).abbreviation().starts_with('P'));
        !is_punctuation || shapes_a_number(&text[..at], mark, &text[at + mark.len_utf8()..])
    };
    text.char_indices().filter(is_kept).map(|(_, kept)| kept).collect()
}

fn shapes_a_number(before: &str, mark: char, after: &str) -> bool {
    let digit = char::is_numeric;
    let between_digits = before.ends_with(digit) && after.starts_with(digit);
    let starts_a_word = !before.ends_with(char::is_alphanumeric);
    match mark {
        '-' | '+' | '–' | '－' => {
            let amount = after.strip_prefix(['$', '€', '£', '¥']).unwrap_or(after);
            let in_exponent = before.strip_suffix(['e', 'E']).is_some_and(|mantissa| mantissa.ends_with(digit));
            (starts_a_word || in_exponent) && amount.strip_prefix('.').unwrap_or(amount).starts_with(digit)
        }
        '.' | '．' => between_digits || (starts_a_word && !before.ends_with('.') && after.starts_with(digit)),
        // Before three digits it separates thousands. Elsewhere it is a decimal comma.
        ',' => between_digits && after.chars().take(4).take_while(|&next| digit(next)).count() != 3,
        '/' => between_digits,
        _ => false,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn punctuation_goes_unless_it_shapes_a_number() {
        for (text, expected) in [
            ("“It's Paris!” ¿Sí? 好。", "Its Paris Sí 好"),
            ("(-3.5).", "-3.5"),
            ("x=-.5, +2 or -$4", "x-.5 +2 or -4"),
            ("1,000,000.25 1,5 1/2 2e-3", "1000000.25 1,5 1/2 2e-3"),
            ("COVID-19 No.5 so...5 - 7.", "COVID19 No5 so5  7"),
        ] {
            assert_eq!(without_punctuation(text), expected);
        }
    }

    #[test]
    fn different_numbers_stay_different() {
        let mut rng = fastrand::Rng::with_seed(6);
        for _ in 0..2000 {
            let number = f64::from(rng.i32(-9999..9999)) / 10_f64.powi(rng.i32(0..6));
            for spelt in [format!("{number}"), format!("{number:e}")] {
                assert_eq!(without_punctuation(&format!("**{spelt}**.")), spelt);
            }
        }
    }
}
