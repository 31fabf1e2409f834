//! `gradebox compare`: says what changed between two runs, and why.

use std::path::PathBuf;

use super::analysing::{Analysing, case_cells};
use super::grid::{Grid, fixed, one_line, percent};
use super::values::{amount, confidence};
use super::{Exit, Failure};
use crate::analysis::Outcome;
use crate::analysis::compare::{Causes, Change, Comparison, Gates, Listed, Options, Shift};
use crate::graders::Status;
use crate::wording::{count, rows, slice_name};

#[derive(clap::Args)]
pub(super) struct Args {
    /// The results of the earlier run
    before: PathBuf,
    /// The results of the later run
    after: PathBuf,
    /// Judge by this grader or part [default: the whole row]
    #[arg(long, value_name = "NAME")]
    grader: Option<String>,
    /// The level of the intervals
    #[arg(long, value_name = "RATE", value_parser = confidence, default_value_t = 0.95)]
    confidence: f64,
    /// How many rows to list
    #[arg(long, value_name = "N", default_value_t = 10)]
    show: usize,
    #[command(flatten)]
    analysing: Analysing,
    /// Exit with 1 if the interval for the pass rate or the mean score is wholly below 0
    #[arg(long, help_heading = "Gates")]
    fail_on_regression: bool,
    /// Exit with 1 if more rows stop passing
    #[arg(long, value_name = "N", help_heading = "Gates")]
    max_regressions: Option<usize>,
    /// Exit with 1 if the mean score falls further
    #[arg(long, value_name = "SCORE", value_parser = amount, help_heading = "Gates")]
    max_drop: Option<f64>,
    /// Let the gates pass even if the later run lacks some rows
    #[arg(long, help_heading = "Gates")]
    allow_missing: bool,
}

pub(super) fn run(args: &Args) -> Result<Exit, Failure> {
    if args.before == *"-" && args.after == *"-" {
        return Err("only one of the two runs can come from standard input".into());
    }
    let Args { fail_on_regression: significant, max_regressions, max_drop, allow_missing, confidence, show, .. } =
        *args;
    let gates = Gates { significant, max_regressions, max_drop, allow_missing };
    let options = Options { grader: args.grader.clone(), by: args.analysing.by.clone(), confidence, show, gates };
    let comparison = Comparison::read([&args.before, &args.after], args.analysing.sidecar().as_ref(), &options)?;
    args.analysing.print(&comparison, || sections(&comparison, options.gates.any()), &comparison.warnings)?;
    Ok(if comparison.gates_missed.is_empty() { Exit::Success } else { Exit::GateMissed })
}

fn sections(comparison: &Comparison, is_gated: bool) -> Vec<String> {
    let Comparison { files: [before, after], overall, graders, slices, causes, .. } = comparison;
    let interval = format!(
        "<{}% interval",
        fixed(Some(comparison.confidence * 100.0), 3).trim_end_matches('0').trim_end_matches('.')
    );
    let subject = Some(&comparison.grader).filter(|path| !path.is_empty());
    let subject = subject.map(|path| format!(", by {}", one_line(&path.join(".")))).unwrap_or_default();
    let mut opening = vec![format!("{before} to {after}{subject}: {} in both", rows(overall.flips.rows))];
    let unpaired = [(comparison.only_before, before), (comparison.only_after, after)];
    opening.extend(
        unpaired.iter().filter(|(only, _)| *only > 0).map(|(only, file)| format!("{} only in {file}", count(*only))),
    );

    let mut sections = vec![opening.join(", "), totals(overall, &interval)];
    let named = graders.iter().map(|it| {
        let (name, above) = it.grader.split_last().map_or(("", 0), |(name, above)| (name, above.len()));
        (format!("{}{name}", "  ".repeat(above)), &it.change)
    });
    sections.push(breakdown("grader", named.collect(), &interval));
    for slices in slices.chunk_by(|a, b| a.field == b.field) {
        let named = slices.iter().map(|slice| (slice_name(slice.value.as_deref()).to_owned(), &slice.change));
        sections.push(breakdown(&slices[0].field, named.collect(), &interval));
    }
    sections.push(breakdown(
        "what changed",
        causes.iter().map(|it| (changed(it.changed), &it.change)).collect(),
        &interval,
    ));
    sections.extend([list(&comparison.worse).under("Worse"), list(&comparison.better).under("Better")]);
    let missed: Vec<_> =
        comparison.gates_missed.iter().map(|miss| format!("missed: {miss}").replace('\n', " ")).collect();
    sections.push(if is_gated && missed.is_empty() { "met: every gate".to_owned() } else { missed.join("\n") });
    sections
}

fn signed(number: f64) -> String {
    format!("{}{}", if number >= 0.0 { "+" } else { "" }, fixed(Some(number), 4))
}

fn points(share: f64) -> String {
    format!("{}{}", if share >= 0.0 { "+" } else { "" }, percent(Some(share)))
}

fn shift(shift: &Shift, word: fn(f64) -> String) -> [String; 2] {
    let interval = shift.interval.map_or("-".into(), |[low, high]| format!("{} to {}", word(low), word(high)));
    [shift.change.map_or("-".into(), word), interval]
}

fn has_errors(change: &Change) -> bool {
    change.flips.errored_before + change.flips.errored_after > 0
}

fn totals(change: &Change, interval: &str) -> String {
    let Change { flips, pass_rate, mean, mean_with_errors } = change;
    let mut grid = Grid::new(&["<", "before", "after", "change", interval]);
    grid.add(
        ["pass rate".into(), percent(pass_rate.before), percent(pass_rate.after)]
            .into_iter()
            .chain(shift(pass_rate, points)),
    );
    let means = [("mean", mean), ("mean, errors as 0", mean_with_errors)];
    for (name, mean) in means.into_iter().take(1 + usize::from(has_errors(change))) {
        grid.add([name.into(), fixed(mean.before, 4), fixed(mean.after, 4)].into_iter().chain(shift(mean, signed)));
    }
    if has_errors(change) {
        grid.add(["errored".into(), count(flips.errored_before), count(flips.errored_after)]);
    }
    let [regressed, improved, lower, higher] =
        [flips.regressed, flips.improved, flips.scored_lower, flips.scored_higher].map(count);
    format!(
        "{}\n\n{regressed} stopped passing and {improved} now pass; {lower} score lower and {higher} higher",
        grid.render()
    )
}

fn breakdown(title: &str, lines: Vec<(String, &Change)>, interval: &str) -> String {
    let erred = lines.iter().any(|(_, change)| has_errors(change));
    let title = format!("<{title}");
    let mut grid =
        Grid::new(&[&title, "rows", "regressed", "improved", "errored", "pass rate", "mean", interval, "errors as 0"]);
    for (name, Change { flips, pass_rate, mean, mean_with_errors }) in lines {
        let if_erred = |cell| if erred { cell } else { String::new() };
        let errored = if_erred(format!("{} to {}", count(flips.errored_before), count(flips.errored_after)));
        let ([pass_rate, _], [mean, interval], [with_errors, _]) =
            (shift(pass_rate, points), shift(mean, signed), shift(mean_with_errors, signed));
        let [rows, regressed, improved] = [flips.rows, flips.regressed, flips.improved].map(count);
        grid.add([name, rows, regressed, improved, errored, pass_rate, mean, interval, if_erred(with_errors)]);
    }
    grid.render()
}

fn changed(causes: Causes) -> String {
    Some(causes.names().join(" + ")).filter(|names| !names.is_empty()).unwrap_or_else(|| "nothing".into())
}

fn list(listed: &[Listed]) -> Grid {
    let outcome = |outcome: Outcome| match outcome.status {
        Status::Pass => format!("pass {}", fixed(outcome.score, 4)),
        Status::Fail => format!("fail {}", fixed(outcome.score, 4)),
        Status::Error => "error".to_owned(),
    };
    let mut grid = Grid::new(&["row", "<id", "<before", "<after", "<what changed"]);
    for it in listed {
        grid.add(case_cells(&it.case).into_iter().chain([outcome(it.before), outcome(it.after), changed(it.changed)]));
    }
    grid
}
