//! A [`Comparison`] joins two runs case by case. It has a [`Change`] for the whole row, for each
//! grader and slice, and for each set of [`Causes`], and is judged by [`Gates`].

mod change;
mod gate;
mod pairing;

use std::collections::BTreeMap;
use std::path::Path;

use serde::Serialize;

use change::Tally;
pub(crate) use change::{Change, Shift};
pub(crate) use gate::Gates;
pub(crate) use pairing::Causes;
use pairing::Run;

use super::field::Fields;
use super::table::{Column, Table};
use super::{Case, Outcome, Refusal, Sidecar, refusal};
use crate::graders::Status;
use crate::wording::rows;

pub(crate) struct Options {
    /// The grader that stands for the row in the totals, slices, lists and gates.
    pub grader: Option<String>,
    pub by: Vec<String>,
    pub confidence: f64,
    /// The length of each list of rows.
    pub show: usize,
    pub gates: Gates,
}

#[derive(Serialize)]
pub(crate) struct Comparison {
    pub files: [String; 2],
    pub confidence: f64,
    pub only_before: usize,
    pub only_after: usize,
    /// The grader that `overall` and all but `graders` describe. It is empty for the whole row.
    pub grader: Vec<String>,
    pub overall: Change,
    pub graders: Vec<ForGrader>,
    pub slices: Vec<ForSlice>,
    pub causes: Vec<ForCauses>,
    /// Rows that stopped passing, then those that newly erred or scored lower, each by size of drop.
    pub worse: Vec<Listed>,
    pub better: Vec<Listed>,
    pub gates_missed: Vec<String>,
    pub warnings: Vec<String>,
}

#[derive(Serialize)]
pub(crate) struct ForGrader {
    pub grader: Vec<String>,
    #[serde(flatten)]
    pub change: Change,
}

#[derive(Serialize)]
pub(crate) struct ForSlice {
    pub field: String,
    pub value: Option<String>,
    #[serde(flatten)]
    pub change: Change,
}

#[derive(Serialize)]
pub(crate) struct ForCauses {
    pub changed: Causes,
    #[serde(flatten)]
    pub change: Change,
}

#[derive(Serialize)]
pub(crate) struct Listed {
    /// As the later run names it.
    #[serde(flatten)]
    pub case: Case,
    pub before: Outcome,
    pub after: Outcome,
    pub changed: Causes,
}

/// Two runs, and for each row of the later one its index in the earlier.
struct Joined {
    a: Run,
    b: Run,
    partners: Vec<Option<u32>>,
}

impl Comparison {
    pub(crate) fn read(
        [before, after]: [&Path; 2],
        sidecar: Option<&Sidecar>,
        options: &Options,
    ) -> Result<Self, Refusal> {
        let read = |path, sidecar| Run::read(path, Fields::named(options.by.iter().map(String::as_str)), sidecar);
        let (a, b) = std::thread::scope(|scope| {
            let a = scope.spawn(|| read(before, None));
            let b = read(after, sidecar);
            (a.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)), b)
        });
        let (a, b) = (a?, b?);
        let partners = pairing::pair(&a, &b);
        let mut comparison = Joined { a, b, partners }.compare(options)?;
        comparison.gates_missed = options.gates.missed(&comparison);
        Ok(comparison)
    }
}

impl Joined {
    fn pairs(&self) -> impl Iterator<Item = (usize, usize)> {
        self.partners.iter().enumerate().filter_map(|(in_b, in_a)| Some(((*in_a)? as usize, in_b)))
    }

    fn change(&self, old: &Column, new: &Column, options: &Options) -> Change {
        let mut tally = Tally::default();
        self.pairs().for_each(|(in_a, in_b)| tally.add((old.get(in_a), new.get(in_b))));
        tally.change(options.confidence)
    }

    fn compare(&self, options: &Options) -> Result<Comparison, Refusal> {
        let (a, b) = (&self.a.table, &self.b.table);
        let (old, new) = (a.column(options.grader.as_deref())?, b.column(options.grader.as_deref())?);
        let overall = self.change(old, new, options);
        if overall.flips.rows == 0 {
            let hint = "rows are matched by id, or else by the hash of their item";
            return Err(refusal!("{} and {} have no case in common\nhint: {hint}", a.name, b.name));
        }
        let outcomes = |(in_a, in_b)| (old.get(in_a), new.get(in_b));

        let mut slices = Vec::new();
        for name in &options.by {
            let later = b.field(name).map(|field| (field, true));
            let (field, is_later) = later.or_else(|refusal| Ok((a.field(name).map_err(|_| refusal)?, false)))?;
            let items = self.pairs().map(|pair| (if is_later { pair.1 } else { pair.0 }, outcomes(pair)));
            slices.extend(field.slices(items, Tally::add)?.into_iter().map(|(code, tally)| ForSlice {
                field: name.clone(),
                value: field.value(code).map(str::to_owned),
                change: tally.change(options.confidence),
            }));
        }
        let mut causes = BTreeMap::<_, Tally>::new();
        for (in_a, in_b) in self.pairs() {
            causes.entry(Causes::between(&self.a, in_a, &self.b, in_b)).or_default().add(outcomes((in_a, in_b)));
        }
        let causes =
            causes.into_iter().map(|(changed, tally)| ForCauses { changed, change: tally.change(options.confidence) });
        let graders = b.graders().into_iter().filter_map(|new| {
            let old = a.columns.iter().find(|old| old.path == new.path)?;
            Some(ForGrader { grader: new.path.clone(), change: self.change(old, new, options) })
        });
        let causes: Vec<_> = causes.collect();
        Ok(Comparison {
            files: [a.name.clone(), b.name.clone()],
            confidence: options.confidence,
            only_before: a.len() - overall.flips.rows,
            only_after: b.len() - overall.flips.rows,
            grader: new.path.clone(),
            overall,
            graders: graders.collect(),
            slices,
            worse: self.list(old, new, options.show, decline),
            better: self.list(old, new, options.show, |before, after| decline(after, before)),
            gates_missed: Vec::new(),
            warnings: self.warnings(&causes),
            causes,
        })
    }

    /// The rows that `rank` puts first.
    fn list(
        &self,
        old: &Column,
        new: &Column,
        show: usize,
        rank: fn(Outcome, Outcome) -> Option<Decline>,
    ) -> Vec<Listed> {
        let mut top = Vec::new();
        let keep_top = |top: &mut Vec<(Decline, (usize, usize))>| {
            top.sort_by(|(a, _), (b, _)| b.0.cmp(&a.0).then(b.1.total_cmp(&a.1)));
            top.truncate(show);
        };
        for pair in self.pairs() {
            top.extend(rank(old.get(pair.0), new.get(pair.1)).map(|rank| (rank, pair)));
            if top.len() > show.saturating_mul(2) {
                keep_top(&mut top);
            }
        }
        keep_top(&mut top);
        let listed = top.into_iter().map(|(_, (in_a, in_b))| Listed {
            case: self.b.table.case(in_b),
            before: old.get(in_a),
            after: new.get(in_b),
            changed: Causes::between(&self.a, in_a, &self.b, in_b),
        });
        listed.collect()
    }

    fn warnings(&self, causes: &[ForCauses]) -> Vec<String> {
        let mut warnings = Vec::new();
        for (run, other) in [(&self.a, &self.b.table), (&self.b, &self.a.table)] {
            let Run { table, .. } = run;
            warnings.extend(table.warnings.iter().cloned());
            warnings.extend(run.repeats().map(|(count, first)| {
                let (name, count, first) = (&table.name, rows(count), table.case(first));
                format!("{name} repeats an id on {count}, first on {first}: the intervals treat them as separate cases")
            }));
            let alone = table.graders().into_iter().filter(|own| other.columns.iter().all(|any| any.path != own.path));
            warnings.extend(alone.map(|own| format!("only {} has the grader `{}`", table.name, own.path.join("."))));
        }
        let has_stray = |table: &Table, paired: usize| paired < table.len() && table.id(0).is_none();
        let paired = self.pairs().count();
        if has_stray(&self.a.table, paired) && has_stray(&self.b.table, paired) {
            let advice = "a row with no id is left out if both its item and its output changed, so give each row an id";
            warnings.push(format!("both runs have rows that the other lacks: {advice}"));
        }
        let same = causes.iter().find(|group| group.changed.names().is_empty()).map(|group| group.change.flips);
        let moved = same.map_or(0, |flips| flips.scored_lower + flips.scored_higher);
        warnings.extend((moved > 0).then(|| {
            format!("the score moved on {} where nothing changed, so the grader is not repeatable", rows(moved))
        }));
        warnings
    }
}

/// Whether a row stopped passing, and how far its score fell.
type Decline = (bool, f64);

/// How much worse `after` is, if it is. Losing a score is the furthest fall.
fn decline(before: Outcome, after: Outcome) -> Option<Decline> {
    let (did_pass, passes) = (before.status == Status::Pass, after.status == Status::Pass);
    let fall = after.score.map_or(Some(f64::INFINITY), |after| Some(before.score? - after));
    let fall = fall.filter(|_| before.score.is_some())?;
    (did_pass && !passes || did_pass == passes && fall > 0.0).then_some((did_pass && !passes, fall))
}
