//! A [`Calibration`] measures a grader against labels, as some [`Options`] ask. It has a [`Fit`] for
//! all the rows and one for each [`Slice`], and checks its thresholds on the families [`HeldOut`].

mod families;
mod ranking;

use std::path::Path;

use serde::Serialize;

pub(crate) use families::HoldOut;
pub(crate) use ranking::Point;
use ranking::{Example, Ranking};

use super::field::Fields;
use super::labels::Labels;
use super::line::Lines;
use super::scale::round_steps;
use super::table::Table;
use super::{Case, Refusal, Sidecar, refusal, share};
use crate::wording::rows;

/// With fewer rows of either label than this, or a smaller share, the rarer kind of mistake is barely measured.
const FEW_LABELS: usize = 20;
const SKEWED_SHARE: f64 = 0.15;

#[derive(Default)]
pub(crate) struct Options {
    pub label: String,
    pub grader: Option<String>,
    pub threshold: Option<f64>,
    /// The thresholds to try. With none, about `steps` round ones are.
    pub sweep: Vec<f64>,
    pub steps: usize,
    pub max_false_pass_rate: Option<f64>,
    pub by: Vec<String>,
    pub hold_out: Option<HoldOut>,
    /// The length of each list of rows.
    pub show: usize,
}

#[derive(Serialize)]
pub(crate) struct Calibration {
    pub label: String,
    /// Empty for the whole row.
    pub grader: Vec<String>,
    pub rows: usize,
    pub unlabelled: usize,
    #[serde(flatten)]
    pub fit: Fit,
    pub held_out: Option<HeldOut>,
    pub slices: Vec<Slice>,
    pub warnings: Vec<String>,
}

/// Labelled rows, with those that erred counted apart.
#[derive(Serialize)]
pub(crate) struct Tally {
    pub labelled_pass: usize,
    pub labelled_fail: usize,
    pub errored: usize,
    pub auc: Option<f64>,
}

#[derive(Serialize)]
pub(crate) struct Fit {
    #[serde(flatten)]
    pub tally: Tally,
    pub current: Point,
    pub best: Option<Point>,
    pub sweep: Vec<Point>,
    /// The current threshold, or the best if verdicts come from several graders.
    pub nearest_to: f64,
    pub nearest: Vec<Listed>,
    /// Wrong verdicts at the current threshold, those furthest from it first.
    pub disagreements: Vec<Listed>,
}

#[derive(Serialize)]
pub(crate) struct Listed {
    #[serde(flatten)]
    pub case: Case,
    pub score: f64,
    pub label: bool,
    pub passes: bool,
    pub output: Option<String>,
    pub reference: Option<String>,
    #[serde(skip)]
    index: usize,
}

#[derive(Serialize)]
pub(crate) struct Slice {
    pub field: String,
    pub value: Option<String>,
    #[serde(flatten)]
    pub fit: Fit,
}

#[derive(Serialize)]
pub(crate) struct HeldOut {
    pub field: String,
    pub families: Vec<String>,
    #[serde(flatten)]
    pub tally: Tally,
    pub current: Point,
    /// At the threshold that was best on the other families.
    pub best: Option<Point>,
}

impl Calibration {
    pub(crate) fn read(results: &Path, sidecar: Option<&Sidecar>, options: &Options) -> Result<Self, Refusal> {
        let family = options.hold_out.as_ref().map(|hold_out| &hold_out.field);
        let fields = Fields::named([&options.label].into_iter().chain(&options.by).chain(family).map(String::as_str));
        let table = Table::read(results, fields, sidecar, |_, _| {})?;
        let mut calibration = Self::of(&table, options)?;
        calibration.warnings.splice(..0, table.warnings);
        if results != "-" && results.is_file() {
            calibration.add_texts(results)?;
        }
        Ok(calibration)
    }

    /// Reading the listed rows again spares holding every row's text.
    fn add_texts(&mut self, results: &Path) -> Result<(), Refusal> {
        let fits = self.slices.iter_mut().map(|slice| &mut slice.fit).chain([&mut self.fit]);
        let mut listed: Vec<_> = fits.flat_map(|fit| fit.nearest.iter_mut().chain(&mut fit.disagreements)).collect();
        listed.sort_by_key(|row| row.index);
        let indices: Vec<_> = listed.iter().map(|row| row.index).collect();
        Lines::open(results)?.pick(&indices, |place, line| {
            let texts = [line.output, line.reference].map(|text| Some(text?.text().into_owned()));
            [listed[place].output, listed[place].reference] = texts;
        })
    }

    pub(super) fn of(table: &Table, options: &Options) -> Result<Self, Refusal> {
        let (column, labels) = (table.column(options.grader.as_deref())?, Labels::read(table, &options.label)?);
        let outcomes = (0..).zip(column.statuses.iter().zip(&column.scores));
        let mut examples: Vec<_> = outcomes
            .filter_map(|(index, (&status, &score))| {
                Some(Example { score, index, status, label: labels.get(index as usize)? })
            })
            .collect();
        let unlabelled = table.len() - examples.len();
        let errors: Vec<_> = examples.iter().filter(|example| example.score.is_nan()).copied().collect();
        let mut warnings = Vec::from_iter(errors.first().map(|first| {
            let (count, case) = (rows(errors.len()), table.case(first.index as usize));
            format!("{count} with a label erred and so had no verdict, first {case}")
        }));

        let mut held = None;
        if let Some(hold_out) = &options.hold_out {
            let field = table.field(&hold_out.field)?;
            let is_held = hold_out.choose(field, &examples)?;
            let taken = examples.extract_if(.., |example| is_held[field.code(example.index as usize)]).collect();
            let named = field.values.iter().zip(is_held).filter(|(_, held)| *held);
            let mut families: Vec<_> = named.map(|(name, _)| name.to_string()).collect();
            families.sort();
            held = Some((field.name.clone(), families, Ranking::new(taken)));
        }
        let group = |name: &String| {
            let field = table.field(name)?;
            Ok((field, field.slices(examples.iter().map(|example| (example.index as usize, *example)), Vec::push)?))
        };
        let groups = options.by.iter().map(group).collect::<Result<Vec<_>, _>>()?;
        let ranking = Ranking::new(examples);
        if ranking.examples.is_empty() {
            return Err(refusal!("no row of {} has both a score and a `{}`", table.name, options.label));
        }

        let threshold = options.threshold.or(column.threshold);
        let fitter = Fitter { table, options, threshold, sweep: sweep(&ranking, options) };
        let fit = fitter.fit(&ranking);
        let held_out = held.map(|(field, families, ranking)| {
            let best = fit.best.map(|best| ranking.at(best.threshold));
            HeldOut { field, families, tally: Tally::of(&ranking), current: ranking.at(threshold), best }
        });
        let mut slices = Vec::new();
        for (field, groups) in groups {
            slices.extend(groups.into_iter().map(|(code, examples)| Slice {
                field: field.name.clone(),
                value: field.value(code).map(str::to_owned),
                fit: fitter.fit(&Ranking::new(examples)),
            }));
        }
        warnings.extend(fit.tally.caution("the labels"));
        warnings.extend(held_out.as_ref().and_then(|held| held.tally.caution("the held-out labels")));
        warnings.extend(fit.caution(options));
        let (label, grader) = (options.label.clone(), column.path.clone());
        Ok(Self { label, grader, rows: table.len(), unlabelled, fit, held_out, slices, warnings })
    }
}

/// The thresholds asked for, else each score if there are few, else round steps.
fn sweep(ranking: &Ranking, options: &Options) -> Vec<f64> {
    let scores = ranking.ties().map(|(start, _)| ranking.examples[start].score);
    let few: Vec<_> = scores.take(options.steps + 2).collect();
    match ranking.examples[..] {
        _ if !options.sweep.is_empty() => options.sweep.clone(),
        [low, .., high] if few.len() > options.steps + 1 => round_steps(low.score, high.score, options.steps),
        _ => few,
    }
}

/// What every slice is measured by.
struct Fitter<'a> {
    table: &'a Table,
    options: &'a Options,
    threshold: Option<f64>,
    sweep: Vec<f64>,
}

impl Fitter<'_> {
    fn fit(&self, ranking: &Ranking) -> Fit {
        let best = ranking.best(self.options.max_false_pass_rate.unwrap_or(1.0), self.threshold);
        let mut thresholds: Vec<_> = self.sweep.iter().copied().chain(self.threshold).collect();
        thresholds.extend(best.and_then(|best| best.threshold));
        thresholds.sort_by(f64::total_cmp);
        thresholds.dedup();

        let (show, examples) = (self.options.show, &ranking.examples);
        let centre = self.threshold.or(best.and_then(|best| best.threshold)).unwrap_or(0.5);
        let distance = |example: &Example| (example.score - centre).abs();
        let middle = ranking.below(centre);
        let around = &examples[middle.saturating_sub(show)..middle.saturating_add(show).min(examples.len())];
        let wrong = || examples.iter().filter(|example| example.passes(self.threshold) != example.label);
        let mut extremes: Vec<_> = wrong().take(show).chain(wrong().rev().take(show)).collect();
        extremes.sort_by_key(|example| example.index);
        extremes.dedup_by_key(|example| example.index);
        Fit {
            tally: Tally::of(ranking),
            current: ranking.at(self.threshold),
            best,
            sweep: thresholds.into_iter().map(|threshold| ranking.at(Some(threshold))).collect(),
            nearest_to: centre,
            nearest: self.list(around.iter().collect(), distance),
            disagreements: self.list(extremes, |example| -distance(example)),
        }
    }

    fn list(&self, mut examples: Vec<&Example>, rank: impl Fn(&Example) -> f64) -> Vec<Listed> {
        examples.sort_by(|a, b| rank(a).total_cmp(&rank(b)).then(a.index.cmp(&b.index)));
        let listed = examples.into_iter().take(self.options.show).map(|example| Listed {
            case: self.table.case(example.index as usize),
            score: example.score,
            label: example.label,
            passes: example.passes(self.threshold),
            output: None,
            reference: None,
            index: example.index as usize,
        });
        listed.collect()
    }
}

impl Fit {
    fn caution(&self, options: &Options) -> Option<String> {
        if self.tally.auc? <= 0.5 {
            return Some("the scores rank passes above fails no better than chance, so no threshold will help".into());
        }
        let limit = options.max_false_pass_rate.filter(|_| self.best.is_none())?;
        Some(format!("no threshold that passes any row has a false-pass rate of {limit} or less"))
    }
}

impl Tally {
    fn of(ranking: &Ranking) -> Self {
        let (labelled_pass, labelled_fail) = ranking.labels();
        Self { labelled_pass, labelled_fail, errored: ranking.errored, auc: ranking.auc() }
    }

    fn caution(&self, subject: &str) -> Option<String> {
        let (passes, fails) = (self.labelled_pass, self.labelled_fail);
        let (fewer, rare, common) = if passes < fails { (passes, "pass", "fail") } else { (fails, "fail", "pass") };
        let rare_share = share(fewer, passes + fails)?;
        if fewer == 0 {
            Some(format!("{subject} are skewed: all say {common}, so they cannot tell a good threshold from a bad one"))
        } else if rare_share < SKEWED_SHARE {
            let percent = (1.0 - rare_share) * 100.0;
            Some(format!("{subject} are skewed: to {common} every row would agree with {percent:.1}%, so go by kappa"))
        } else {
            (fewer < FEW_LABELS)
                .then(|| format!("{subject} say {rare} on only {}, so the rates are rough", rows(fewer)))
        }
    }
}
