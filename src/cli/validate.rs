//! `gradebox validate`: loads a grader, then either tries it on a few rows and looks for signs of a
//! broken grader, or compares its scores with those in a field.

use std::path::PathBuf;

use futures_util::future::try_join_all;

use super::args::Grading;
use super::reading::{self, Data, Reading};
use super::values::{amount, fraction};
use super::{Exit, Failure, replay, summary, terminal};
use crate::json::Value;
use crate::row::label;
use crate::wording::{count, rows};
use crate::{Grader, Row, RowResult, Sample, Status, Summary};

const ROWS_TRIED: usize = 20;
const DIFFERENCES_SHOWN: u64 = 50;

#[derive(clap::Args)]
pub(super) struct Args {
    /// A .py or .wasm file, or a JSON or YAML config
    grader: PathBuf,
    /// Rows to try it on; - is standard input
    data: Option<PathBuf>,
    /// Grade every row, and list those whose score differs from this field
    #[arg(long, value_name = "FIELD")]
    expect: Option<String>,
    /// How far a score may be from the expected one
    #[arg(long, value_name = "AMOUNT", default_value = "1e-9", value_parser = amount, requires = "expect")]
    tolerance: f64,
    #[command(flatten)]
    reading: Reading,
    #[command(flatten)]
    grading: Grading,
}

pub(super) fn run(args: &Args) -> Result<Exit, Failure> {
    reading::check_paths(&args.grader, args.data.as_deref())?;
    args.grading.block_on(async {
        let options = args.grading.options()?;
        let grader = args.grading.load(&args.grader, &options).await?;
        let names: Vec<_> = grader.names().collect();
        terminal::print(format_args!("{} loads: {}", args.grader.display(), names.join(", ")))?;
        if args.data.is_none() && args.expect.is_none() && grader.answered_cases().unwrap_or(0) == 0 {
            grader.check_ready().unwrap_or_else(terminal::warn);
            return Ok(Exit::Success);
        }
        let data = args.reading.opener(args.data.as_deref(), &grader, &args.grading, &options.limits)?()?;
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
    let (mut scores, mut first_error, mut emptied) = (Vec::new(), None, Vec::new());
    while let Some(batch) = results.next_batch().await? {
        for (result, row) in batch {
            summary.add(&result);
            scores.extend(result.score);
            if let Some(error) = result.error {
                first_error.get_or_insert((result.row, error));
            } else if let Some(row) = row.filter(Row::has_output) {
                emptied.push((result.row, with_empty_answer(row)));
            }
        }
    }
    let answers = try_join_all(emptied.iter().map(|(_, row)| grader.grade(row))).await?;
    let empty_passes = emptied.iter().zip(answers).filter(|(_, result)| result.status == Status::Pass);
    let empty_passes: Vec<_> = empty_passes.map(|((number, _), _)| number).collect();

    let tried = rows(summary.rows.total());
    terminal::print(format_args!("Tried {tried}\n\n{}", summary::render(&summary, &[], &[])))?;
    if let Some((row, error)) = &first_error {
        terminal::print(format_args!("\nRow {row} in full: {error}"))?;
    }
    data.preview.missing_output().iter().filter(|_| summary.rows.passed == 0).for_each(terminal::warn);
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

/// A grader may also read the answer from the field that it came in.
fn with_empty_answer(mut row: Row) -> Row {
    let item = if let Value::Object(item) = &mut row.item { Some(item) } else { None };
    for fields in item.into_iter().chain([&mut row.extra]) {
        let is_source = |key: &str| row.output_field.as_ref().is_some_and(|name| name.eq_ignore_ascii_case(key));
        let source = fields.iter().map(|(key, _)| key).find(|key| is_source(key)).cloned();
        if let Some(key) = source {
            fields.insert(key, "");
        }
    }
    Row { sample: Sample::of_text(""), ..row }
}

async fn compare(grader: &Grader, data: Data, field: &str, tolerance: f64) -> Result<Exit, Failure> {
    if data.preview.row.as_ref().is_some_and(|row| row.field(field).is_none()) {
        return Err(format!("row 0 has no field `{field}`{}", data.preview.hint(field)).into());
    }
    let field_name = field.to_owned();
    let mut results = grader.grade_stream_with(data.records, &data.options, move |result, row| {
        difference(&result, row.as_ref().and_then(|row| row.field(&field_name)), &field_name, tolerance)
    });
    let (mut total, mut differing) = (0, 0);
    while let Some(batch) = results.next_batch().await? {
        total += batch.len() as u64;
        for line in batch.into_iter().flatten() {
            differing += 1;
            if differing <= DIFFERENCES_SHOWN {
                terminal::print(line)?;
            }
        }
    }
    if differing > DIFFERENCES_SHOWN {
        terminal::print(format_args!("and {} more", count(differing - DIFFERENCES_SHOWN)))?;
    }
    terminal::print(format_args!("{} of {} matched `{field}`", count(total - differing), rows(total)))?;
    Ok(if differing == 0 { Exit::Success } else { Exit::GateMissed })
}

/// CSV gives numbers and flags as text, spelt as the program that saved it likes.
fn as_score(value: &Value) -> Option<f64> {
    match value {
        Value::String(text) => {
            let text = text.trim().to_ascii_lowercase();
            // A comma that could be parting thousands, as in 1,234, is left unread.
            let is_decimal = |(whole, rest): (&str, &str)| rest.len() != 3 || matches!(whole, "0" | "-0");
            let text = if text.split_once(',').is_some_and(is_decimal) { text.replace(',', ".") } else { text };
            fraction(&text).or_else(|| text.parse::<bool>().ok().map(f64::from))
        }
        Value::Bool(passed) => Some((*passed).into()),
        _ => value.as_f64(),
    }
}

fn difference(result: &RowResult, given: Option<&Value>, field: &str, tolerance: f64) -> Option<String> {
    let expected = match (given, given.and_then(as_score)) {
        (_, Some(expected)) if result.score.is_some_and(|score| (score - expected).abs() <= tolerance) => return None,
        (_, Some(expected)) => format!("expected {expected}"),
        (Some(given), None) => format!("`{field}` is `{:.40}`, which is not a score", label(given)),
        (None, None) => format!("it has no `{field}`"),
    };
    let got = match &result.error {
        Some(error) => format!("{}: {}", error.kind, error.headline()),
        None => result.score.unwrap_or_default().to_string(),
    };
    Some(format!("{}: {expected}, got {got}", replay::name(result)))
}
