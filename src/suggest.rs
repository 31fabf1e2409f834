//! Hints for a name that is not one of those known.

/// The known name that `unknown` is most likely a slip for, if any is near.
pub(crate) fn nearest<'a>(unknown: &str, known: &[&'a str]) -> Option<&'a str> {
    let unknown = unknown.chars().take(64).collect::<String>().to_lowercase();
    let distances = known.iter().map(|name| (strsim::osa_distance(&unknown, &name.to_lowercase()), *name));
    let near = distances.filter(|(distance, name)| *distance <= (name.len() + 1) / 3);
    near.min().map(|(_, name)| name)
}

/// Names the nearest known name, or failing that all of them.
pub(crate) fn hint(unknown: &str, known: &[&str]) -> String {
    match nearest(unknown, known) {
        Some(name) => format!("did you mean `{name}`?"),
        None => format!("expected one of: {}", known.join(", ")),
    }
}
