//! `gradebox calibrate`: holds a grader's scores against labels.

use std::path::PathBuf;

use super::analysing::{Analysing, case_cells};
use super::grid::{Grid, fixed, one_line, percent};
use super::values::{finite, rate};
use super::{Exit, Failure};
use crate::analysis::calibrate::{Calibration, Fit, HeldOut, HoldOut, Listed, Options, Point, Slice, Tally};
use crate::wording::{count, rows, slice_name};

const SWEEP_STEPS: usize = 10;

#[derive(clap::Args)]
pub(super) struct Args {
    /// What `run --out` wrote; - is standard input
    results: PathBuf,
    /// The field that says whether a row should pass: true/false, 1/0, yes/no or pass/fail
    #[arg(long, value_name = "FIELD")]
    label: String,
    /// The grader or part to measure [default: the whole row]
    #[arg(long, value_name = "NAME")]
    grader: Option<String>,
    /// The threshold to examine [default: the grader's own]
    #[arg(long, value_name = "SCORE", value_parser = finite, allow_negative_numbers = true)]
    threshold: Option<f64>,
    /// The thresholds to try, such as 0.6,0.7,0.8 [default: round steps]
    #[arg(long, value_name = "SCORES", value_parser = finite, value_delimiter = ',', allow_hyphen_values = true)]
    sweep: Vec<f64>,
    /// The best threshold may pass at most this share of the rows labelled fail
    #[arg(long, value_name = "RATE", value_parser = rate)]
    max_false_pass_rate: Option<f64>,
    /// Keep whole families, the values of this field, out of the choice, and check it on them
    #[arg(long, value_name = "FIELD")]
    hold_out: Option<String>,
    /// A family to hold out [default: some are drawn]
    #[arg(long, value_name = "VALUE", requires = "hold_out", conflicts_with_all = ["hold_out_share", "seed"])]
    family: Vec<String>,
    /// About what share of the labelled rows to hold out
    #[arg(long, value_name = "RATE", value_parser = rate, default_value_t = 0.3, requires = "hold_out")]
    hold_out_share: f64,
    /// Fixes which families are drawn
    #[arg(long, value_name = "N", default_value_t = 0, requires = "hold_out")]
    seed: u64,
    /// How many rows to list
    #[arg(long, value_name = "N", default_value_t = 10)]
    show: usize,
    /// Print the sweep and the rows for each slice too
    #[arg(long, requires = "by")]
    each_slice: bool,
    #[command(flatten)]
    analysing: Analysing,
}

pub(super) fn run(args: &Args) -> Result<Exit, Failure> {
    let hold_out = |field| HoldOut { field, named: args.family.clone(), share: args.hold_out_share, seed: args.seed };
    let options = Options {
        label: args.label.clone(),
        grader: args.grader.clone(),
        threshold: args.threshold,
        sweep: args.sweep.clone(),
        steps: SWEEP_STEPS,
        max_false_pass_rate: args.max_false_pass_rate,
        by: args.analysing.by.clone(),
        hold_out: args.hold_out.clone().map(hold_out),
        show: args.show,
    };
    let calibration = Calibration::read(&args.results, args.analysing.sidecar().as_ref(), &options)?;
    args.analysing.print(&calibration, || sections(&calibration, args.each_slice), &calibration.warnings)?;
    Ok(Exit::Success)
}

fn sections(calibration: &Calibration, each_slice: bool) -> Vec<String> {
    let Calibration { label, grader, unlabelled, fit, held_out, slices, .. } = calibration;
    let subject = if grader.is_empty() { "Scores".to_owned() } else { one_line(&grader.join(".")) };
    let unlabelled = if *unlabelled > 0 { format!("\nNo label on {}", rows(*unlabelled)) } else { String::new() };
    let mut sections = vec![format!("{subject} against {label}: {}{unlabelled}", tally(&fit.tally)), sweep(fit)];
    sections.extend(held_out.iter().map(held));
    sections.extend(slices.chunk_by(|a, b| a.field == b.field).map(by_slice));
    sections.extend(lists(fit));
    for Slice { field, value, fit } in slices.iter().filter(|_| each_slice) {
        let name = one_line(slice_name(value.as_deref()));
        sections.extend([format!("== {field} = {name}: {}", tally(&fit.tally)), sweep(fit)]);
        sections.extend(lists(fit));
    }
    sections
}

fn tally(Tally { labelled_pass, labelled_fail, errored, auc }: &Tally) -> String {
    let errored = if *errored > 0 { format!(", {} errored", count(*errored)) } else { String::new() };
    format!(
        "{} labelled pass, {} labelled fail{errored}; AUC {}",
        count(*labelled_pass),
        count(*labelled_fail),
        fixed(*auc, 3)
    )
}

const MEASURES: [&str; 5] = ["false passes", "false fails", "agreement", "with errors", "kappa"];

fn measures(point: &Point, has_errors: bool) -> [String; 5] {
    let mistakes = |number, rate| format!("{} {:>8}", count(number), format!("({})", percent(rate)));
    [
        mistakes(point.false_passes, point.false_pass_rate),
        mistakes(point.false_fails, point.false_fail_rate),
        percent(point.agreement),
        if has_errors { percent(point.agreement_with_errors) } else { String::new() },
        fixed(point.kappa, 3),
    ]
}

/// In full, since a rounded threshold may give other verdicts.
fn threshold(point: &Point) -> String {
    point.threshold.map_or("as graded".into(), |threshold| format!("{threshold:?}"))
}

fn points<'a>(points: impl Iterator<Item = &'a Point>, current: &Point, best: Option<&Point>, tally: &Tally) -> Grid {
    let mut grid = Grid::new(&[&["<threshold"][..], &MEASURES, &["<"]].concat());
    for point in points {
        let roles = [("current", Some(current)), ("best", best)].into_iter();
        let roles = roles.filter(|(_, other)| other.is_some_and(|other| other.threshold == point.threshold));
        let roles = roles.map(|(role, _)| role).collect::<Vec<_>>().join(", ");
        grid.add([threshold(point)].into_iter().chain(measures(point, tally.errored > 0)).chain([roles]));
    }
    grid
}

fn sweep(fit: &Fit) -> String {
    let as_graded = Some(&fit.current).filter(|current| current.threshold.is_none());
    points(fit.sweep.iter().chain(as_graded), &fit.current, fit.best.as_ref(), &fit.tally).render()
}

fn held(held: &HeldOut) -> String {
    let best = held.best.as_ref().filter(|best| best.threshold != held.current.threshold);
    let grid = points([&held.current].into_iter().chain(best), &held.current, held.best.as_ref(), &held.tally);
    let families = match held.families.len() {
        ..=3 => one_line(&held.families.join(", ")),
        many => format!("{} values", count(many)),
    };
    grid.under(&format!("Held out by {} ({families}): {}", held.field, tally(&held.tally)))
}

fn by_slice(slices: &[Slice]) -> String {
    let has_errors = slices.iter().any(|slice| slice.fit.tally.errored > 0);
    let field = format!("<{}", slices[0].field);
    let mut grid = Grid::new(&[&[&*field, "scored", "errored"][..], &MEASURES, &["AUC", "<own best"]].concat());
    for Slice { value, fit, .. } in slices {
        let errored = if has_errors { count(fit.tally.errored) } else { String::new() };
        let own = [fixed(fit.tally.auc, 3), fit.best.as_ref().map_or("-".into(), threshold)];
        let scored = count(fit.tally.labelled_pass + fit.tally.labelled_fail);
        grid.add(
            [slice_name(value.as_deref()).to_owned(), scored, errored]
                .into_iter()
                .chain(measures(&fit.current, has_errors))
                .chain(own),
        );
    }
    grid.render()
}

fn lists(fit: &Fit) -> [String; 2] {
    let list = |listed: &[Listed]| {
        let mut grid = Grid::new(&["row", "<id", "score", "<label", "<", "<text"]);
        for Listed { case, score, label, passes, output, reference, .. } in listed {
            let verdict = match (passes, label) {
                (true, false) => "false pass",
                (false, true) => "false fail",
                _ => "",
            };
            let texts = [("output:   ", output), ("reference:", reference)].into_iter();
            let mut texts = texts.filter_map(|(name, text)| Some(format!("{name} {}", text.as_ref()?)));
            let rest = [fixed(Some(*score), 4), if *label { "pass" } else { "fail" }.into(), verdict.into()];
            grid.add(case_cells(case).into_iter().chain(rest).chain(texts.next()));
            texts.for_each(|text| grid.add(std::iter::repeat_n(String::new(), 5).chain([text])));
        }
        grid
    };
    [
        list(&fit.nearest).under(&format!("Nearest to {:?}", fit.nearest_to)),
        list(&fit.disagreements).under("Furthest on the wrong side"),
    ]
}
