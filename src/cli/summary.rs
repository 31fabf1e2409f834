//! Lays a [`Summary`] out for a terminal.

use super::grid::{Grid, fixed, one_line, percent, spaced};
use crate::run::{Check, Slices};
use crate::wording::{count, rows, slice_name};
use crate::{Counts, GraderSummary, Summary};

const ERRORS_SHOWN: usize = 5;
const SLICES_SHOWN: usize = 30;

pub(super) fn render(summary: &Summary, slices: &[Slices], checks: &[Check]) -> String {
    let has_errors = summary.rows.errored > 0;
    let (mut lines, mut tallies) = (Vec::new(), Vec::new());
    add_graders(&summary.graders, "", &mut lines, &mut tallies);
    if summary.graders.len() != 1 {
        lines.push(("all".to_owned(), &summary.rows));
    }
    let mut sections = vec![table("grader", lines, has_errors)];
    sections.extend(slices.iter().map(|slices| slice_table(slices, has_errors)));
    sections.extend([tallies, errors(summary), gates(checks)].map(|lines| lines.join("\n")));
    spaced(sections)
}

fn table(title: &str, lines: Vec<(String, &Counts)>, has_errors: bool) -> String {
    let title = format!("<{title}");
    let mut grid = Grid::new(&[&title, "passed", "failed", "errored", "pass rate", "mean", "mean, errors as 0"]);
    for (name, counts) in lines {
        let [passed, failed, errored] = [counts.passed, counts.failed, counts.errored].map(count);
        let cells = [name, passed, failed, errored, percent(counts.pass_rate()), fixed(counts.mean(), 4)];
        grid.add(cells.into_iter().chain(has_errors.then(|| fixed(counts.mean_with_errors(), 4))));
    }
    grid.render()
}

fn add_graders<'a>(
    graders: &'a [GraderSummary],
    indent: &str,
    lines: &mut Vec<(String, &'a Counts)>,
    tallies: &mut Vec<String>,
) {
    for grader in graders {
        lines.push((format!("{indent}{}", grader.name), &grader.counts));
        if !grader.tallies.is_empty() {
            let sums: Vec<_> = grader.tallies.iter().map(|(what, sum)| format!("{what} {}", count(*sum))).collect();
            tallies.push(format!("{}: {}", one_line(&grader.name), sums.join(", ")));
        }
        add_graders(&grader.parts, &format!("{indent}  "), lines, tallies);
    }
}

/// If there are too many to show, those with the lowest pass rates.
fn slice_table(slices: &Slices, has_errors: bool) -> String {
    let mut ordered = slices.in_order();
    let mut rest = String::new();
    if ordered.len() > SLICES_SHOWN {
        ordered.sort_by(|(_, a), (_, b)| a.pass_rate().unwrap_or(0.0).total_cmp(&b.pass_rate().unwrap_or(0.0)));
        rest = format!("\nand {} more, with no lower pass rate", count(ordered.len() - SLICES_SHOWN));
    }
    let lines = ordered.into_iter().take(SLICES_SHOWN).map(|(value, counts)| (slice_name(value).to_owned(), counts));
    table(&slices.field, lines.collect(), has_errors) + &rest
}

/// Each gate on the whole run, and those that slices missed.
fn gates(checks: &[Check]) -> Vec<String> {
    let mut notable = checks.iter().filter(|check| check.field.is_none() || !check.met);
    let shown = notable.by_ref().take(SLICES_SHOWN);
    let mut lines: Vec<_> = shown.map(|check| check.to_string().replace(['\n', '\t'], " ")).collect();
    lines.extend(Some(notable.count()).filter(|more| *more > 0).map(|more| format!("missed {more} more")));
    lines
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
