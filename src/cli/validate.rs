//! `gradebox validate`: loads a grader, then either tries it on a few rows and looks for signs of a
//! broken grader, or compares its scores with those in a field.

use std::path::PathBuf;

use super::args::{Data, Grading, Reading};
use super::terminal::{self, rows};
use super::{Exit, Failure, summary};
use crate::json::{Object, Value};
use crate::{Grader, Row, RowResult, Status, Summary};

const ROWS_TRIED: usize = 20;
const DIFFERENCES_SHOWN: u64 = 50;

#[derive(clap::Args)]
pub(super) struct Args {
    /// A .py or .wasm file, or a JSON or YAML config
    grader: PathBuf,
    /// Rows to try it on; - is standard input
    data: Option<PathBuf>,
    /// Grade every row, and list those whose score differs from this field
    #[arg(long, value_name = "FIELD", requires = "data")]
    expect: Option<String>,
    /// How far a score may be from the expected one
    #[arg(long, value_name = "AMOUNT", default_value_t = 1e-9, requires = "expect")]
    tolerance: f64,
    #[command(flatten)]
    grading: Grading,
    #[command(flatten)]
    reading: Reading,
}

pub(super) fn run(args: &Args) -> Result<Exit, Failure> {
    args.grading.block_on(async {
        let options = args.grading.options()?;
        let grader = args.grading.load(&args.grader, &options).await?;
        let names: Vec<_> = grader.names().collect();
        terminal::print(format_args!("{} loads: {}", args.grader.display(), names.join(", ")));
        if args.data.is_none() && grader.answered_cases().unwrap_or(0) == 0 {
            grader.check_ready().unwrap_or_else(terminal::warn);
            return Ok(Exit::Success);
        }
        let data = args.reading.open(args.data.as_deref(), &grader, &args.grading, &options.limits)?;
        match &args.expect {
            Some(field) => compare(&grader, data, field, args.tolerance).await,
            None => try_rows(&grader, data).await,
        }
    })
}

async fn try_rows(grader: &Grader, data: Data) -> Result<Exit, Failure> {
    let mut results =
        grader.grade_stream_with(data.records.take(ROWS_TRIED), &data.options, |result, row| (result, row));
    let mut summary = Summary::default();
    let (mut scores, mut first_error, mut empty_passes) = (Vec::new(), None, Vec::new());
    while let Some(batch) = results.next_batch().await? {
        for (result, row) in batch {
            summary.add(&result);
            scores.extend(result.score);
            if let Some(error) = result.error {
                first_error.get_or_insert((result.row, error));
            } else if let Some(row) = row.filter(Row::has_output) {
                let unanswered = Row { sample: Row::new(Object::new(), "").sample, ..row };
                if grader.grade(&unanswered).await?.status == Status::Pass {
                    empty_passes.push(result.row);
                }
            }
        }
    }
    let tried = rows(summary.rows.total());
    terminal::print(format_args!("Tried {tried}\n\n{}", summary::render(&summary)));
    if let Some((row, error)) = &first_error {
        terminal::print(format_args!("\nRow {row} in full: {error}"));
    }
    match scores[..] {
        [] => terminal::warn("every row erred"),
        [first, _, ..] if scores.iter().all(|score| score.total_cmp(&first).is_eq()) => {
            terminal::warn(format_args!("every row scored the same, {first}"));
        }
        _ => {}
    }
    if let Some(first) = empty_passes.first() {
        let count = empty_passes.len();
        terminal::warn(format_args!("an empty answer passes on {count} of {tried}, first at row {first}"));
    }
    Ok(if first_error.is_some() { Exit::RowsErred } else { Exit::Success })
}

async fn compare(grader: &Grader, data: Data, field: &str, tolerance: f64) -> Result<Exit, Failure> {
    let field_name = field.to_owned();
    let mut results = grader.grade_stream_with(data.records, &data.options, move |result, row| {
        let expected = row.and_then(|row| as_score(row.field(&field_name)?));
        difference(&result, expected, &field_name, tolerance)
    });
    let (mut total, mut differing) = (0, 0);
    while let Some(batch) = results.next_batch().await? {
        total += batch.len() as u64;
        for line in batch.into_iter().flatten() {
            differing += 1;
            if differing <= DIFFERENCES_SHOWN {
                terminal::print(line);
            }
        }
    }
    if differing > DIFFERENCES_SHOWN {
        terminal::print(format_args!("and {} more", differing - DIFFERENCES_SHOWN));
    }
    terminal::print(format_args!("{} of {} matched `{field}`", total - differing, rows(total)));
    Ok(if differing == 0 { Exit::Success } else { Exit::GateMissed })
}

/// CSV gives numbers as text.
fn as_score(value: &Value) -> Option<f64> {
    match value {
        Value::String(text) => text.trim().parse().ok(),
        Value::Bool(passed) => Some((*passed).into()),
        _ => value.as_f64(),
    }
}

fn difference(result: &RowResult, expected: Option<f64>, field: &str, tolerance: f64) -> Option<String> {
    if result.score.zip(expected).is_some_and(|(score, expected)| (score - expected).abs() <= tolerance) {
        return None;
    }
    let id = result.id.as_ref().map(|id| format!(" (id {id})")).unwrap_or_default();
    let expected = expected.map_or_else(|| format!("no number in `{field}`"), |score| format!("expected {score}"));
    let got = match &result.error {
        Some(error) => format!("{}: {}", error.kind, error.headline()),
        None => result.score.unwrap_or_default().to_string(),
    };
    Some(format!("row {}{id}: {expected}, got {got}", result.row))
}
