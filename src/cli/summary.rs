//! Lays a [`Summary`] out for a terminal.

use indicatif::HumanCount;

use super::terminal::rows;
use crate::run::{Check, Slices};
use crate::{Counts, GraderSummary, Summary};

const ERRORS_SHOWN: usize = 5;
const SLICES_SHOWN: usize = 30;
const HEADER: [&str; 7] = ["grader", "passed", "failed", "errored", "pass rate", "mean", "mean, errors as 0"];

pub(super) fn render(summary: &Summary) -> String {
    render_with(summary, &[], &[])
}

pub(super) fn render_with(summary: &Summary, slices: &[Slices], checks: &[Check]) -> String {
    let mut table = vec![HEADER.map(String::from)];
    let mut tallies = Vec::new();
    add_graders(&summary.graders, "", &mut table, &mut tallies);
    if summary.graders.len() != 1 {
        table.push(cells("all".to_owned(), &summary.rows));
    }
    let columns = HEADER.len() - usize::from(summary.rows.errored == 0);
    let mut sections = vec![align(&table, columns)];
    sections.extend(slices.iter().map(|slices| slice_table(slices, columns)));
    sections.extend([tallies, errors(summary), gates(checks)]);
    sections.retain(|lines| !lines.is_empty());
    sections.iter().map(|lines| lines.join("\n")).collect::<Vec<_>>().join("\n\n")
}

fn add_graders(graders: &[GraderSummary], indent: &str, table: &mut Vec<[String; 7]>, tallies: &mut Vec<String>) {
    for grader in graders {
        let name = grader.name.replace(['\n', '\t'], " ");
        table.push(cells(format!("{indent}{name}"), &grader.counts));
        if !grader.tallies.is_empty() {
            let counts: Vec<_> =
                grader.tallies.iter().map(|(what, count)| format!("{what} {}", HumanCount(*count))).collect();
            tallies.push(format!("{name}: {}", counts.join(", ")));
        }
        add_graders(&grader.parts, &format!("{indent}  "), table, tallies);
    }
}

/// If there are too many to show, those with the lowest pass rates.
fn slice_table(Slices { field, counts }: &Slices, columns: usize) -> Vec<String> {
    let mut slices: Vec<_> = counts.iter().collect();
    let hidden = slices.len().saturating_sub(SLICES_SHOWN);
    if hidden > 0 {
        slices.sort_by(|(_, a), (_, b)| a.pass_rate().unwrap_or(0.0).total_cmp(&b.pass_rate().unwrap_or(0.0)));
    }
    let mut table = vec![HEADER.map(String::from)];
    table[0][0].clone_from(field);
    table.extend(slices.iter().take(SLICES_SHOWN).map(|(value, counts)| {
        cells(format!("{:.60}", value.as_deref().unwrap_or("(none)")).replace(['\n', '\t'], " "), counts)
    }));
    let mut lines = align(&table, columns);
    lines.extend((hidden > 0).then(|| format!("and {hidden} more, with no lower pass rate")));
    lines
}

/// Each gate on the whole run, and those that slices missed.
fn gates(checks: &[Check]) -> Vec<String> {
    let mut notable = checks.iter().filter(|check| check.field.is_none() || !check.met);
    let shown = notable.by_ref().take(SLICES_SHOWN);
    let mut lines: Vec<_> = shown.map(|check| check.to_string().replace(['\n', '\t'], " ")).collect();
    lines.extend(Some(notable.count()).filter(|more| *more > 0).map(|more| format!("missed {more} more")));
    lines
}

fn cells(name: String, counts: &Counts) -> [String; 7] {
    let [passed, failed, errored] =
        [counts.passed, counts.failed, counts.errored].map(|count| HumanCount(count).to_string());
    let [mean, mean_with_errors] = [counts.mean(), counts.mean_with_errors()].map(|mean| match mean {
        Some(mean) if mean.abs() < 1e9 => format!("{mean:.4}"),
        Some(mean) => format!("{mean:.3e}"),
        None => "-".to_owned(),
    });
    let pass_rate = counts.pass_rate().map_or("-".to_owned(), |rate| format!("{:.1}%", rate * 100.0));
    [name, passed, failed, errored, pass_rate, mean, mean_with_errors]
}

fn align(table: &[[String; 7]], columns: usize) -> Vec<String> {
    let widest = |column: usize| table.iter().map(|row| row[column].chars().count()).max().unwrap_or(0).min(60);
    let widths: Vec<_> = (0..columns).map(widest).collect();
    let pad = |(column, (cell, &width)): (usize, (&String, &usize))| {
        if column == 0 { format!("{cell:<width$}") } else { format!("  {cell:>width$}") }
    };
    table.iter().map(|row| row.iter().zip(&widths).enumerate().map(pad).collect()).collect()
}

fn errors(summary: &Summary) -> Vec<String> {
    let errors = summary.errors();
    let shown = errors.iter().take(ERRORS_SHOWN).map(|error| {
        let colon = if error.headline.is_empty() { "" } else { ": " };
        format!("{} ({}, first at row {}){colon}{}", error.kind, rows(error.count), error.first_row, error.headline)
    });
    let others: u64 = errors.iter().skip(ERRORS_SHOWN).map(|error| error.count).sum();
    shown.chain((others > 0).then(|| format!("other errors: {}", rows(others)))).collect()
}
