//! Reads the values of arguments.

pub(super) fn finite(text: &str) -> Result<f64, &'static str> {
    text.trim().parse().ok().filter(|number: &f64| number.is_finite()).ok_or("expected a number")
}

pub(super) fn amount(text: &str) -> Result<f64, &'static str> {
    finite(text).ok().filter(|number| *number >= 0.0).ok_or("expected a number that is 0 or more")
}

/// A number, or a percentage.
pub(super) fn fraction(text: &str) -> Option<f64> {
    // An exponent is exact where dividing by 100 is not.
    finite(&text.replace('%', "e-2")).ok()
}

pub(super) fn rate(text: &str) -> Result<f64, &'static str> {
    let rate = fraction(text).filter(|rate| (0.0..=1.0).contains(rate));
    rate.ok_or("expected a share from 0 to 1, or a percentage such as 90%")
}

pub(super) fn confidence(text: &str) -> Result<f64, &'static str> {
    fraction(text).filter(|level| 0.0 < *level && *level < 1.0).ok_or("expected a level such as 0.95 or 95%")
}
