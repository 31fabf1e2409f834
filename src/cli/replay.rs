//! Lays one [`RowResult`] out in full, for people.

use crate::outcome::GradeError;
use crate::row::label;
use crate::wording::filled;
use crate::{GraderResult, RowResult, Status};

/// Such as "row 7 (id eggs)".
pub(super) fn name(result: &RowResult) -> String {
    let id = result.id.as_ref().and_then(filled);
    format!("row {}{}", result.row, id.map(|id| format!(" (id {id})")).unwrap_or_default())
}

pub(super) fn render(result: &RowResult) -> String {
    let mut lines = vec![format!("{}: {}", name(result), verdict(result.status, result.score))];
    let own_error = result.error.as_ref().filter(|_| result.graders.is_empty());
    add(&mut lines, "  ", "error", own_error.map(described));
    for (name, value) in result.fields.iter() {
        add(&mut lines, "  ", name, Some(label(value)));
    }
    add(&mut lines, "  ", "output", result.output.as_ref());
    add(&mut lines, "  ", "reference", result.reference.as_ref());
    add_graders(&mut lines, "  ", &result.graders);
    lines.join("\n")
}

/// Such as "fail, score 0.25".
pub(super) fn verdict(status: Status, score: Option<f64>) -> String {
    let word = if status == Status::Pass { "pass" } else { "fail" };
    score.map_or_else(|| "error".to_owned(), |score| format!("{word}, score {score}"))
}

fn described(error: &GradeError) -> String {
    if error.message.is_empty() { error.kind.to_string() } else { error.to_string() }
}

fn add_graders(lines: &mut Vec<String>, indent: &str, graders: &[GraderResult]) {
    let inner = &format!("{indent}  ");
    for grader in graders {
        let verdict = verdict(grader.status, grader.score);
        lines.push(format!("{indent}{}: {verdict} (passes at {})", grader.name, grader.threshold));
        add(lines, inner, "input", grader.input.as_ref());
        add(lines, inner, "reference", grader.reference.as_ref());
        add(lines, inner, "reason", grader.reason.as_ref());
        add(lines, inner, "error", grader.error.as_ref().map(described));
        add(lines, inner, "logs", Some(&grader.logs).filter(|logs| !logs.is_empty()));
        for (name, value) in grader.details.iter() {
            add(lines, inner, name, Some(label(value)));
        }
        add_graders(lines, inner, &grader.parts);
    }
}

/// Text of several lines goes behind a bar, so that it cannot pass for part of the result.
fn add(lines: &mut Vec<String>, indent: &str, name: &str, text: Option<impl AsRef<str>>) {
    let Some(text) = text else { return };
    let text = text.as_ref();
    if text.contains('\n') {
        lines.push(format!("{indent}{name}:"));
        lines.extend(text.lines().map(|line| format!("{indent}  | {line}")));
    } else if text.is_empty() || text.trim() != text {
        lines.push(format!("{indent}{name}: {text:?}"));
    } else {
        lines.push(format!("{indent}{name}: {text}"));
    }
}
