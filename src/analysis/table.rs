//! A [`Table`] holds a results file as columns, at a few dozen bytes a row: a [`Column`] of
//! [`Outcome`]s for the whole row and for each grader and part, and the [`Field`]s that were wanted.
//! Rows are named by their index in the file, and a [`Case`] names one to the user.

use std::path::Path;

use serde::Serialize;

use super::field::{Field, Fields};
use super::line::{Entries, Graded, Line, Lines, Written};
use super::{Refusal, Sidecar, refusal};
use crate::graders::Status;
use crate::suggest;

const MAX_COLUMNS: usize = 2000;

pub(super) struct Table {
    pub name: String,
    pub numbers: Vec<u32>,
    ids: String,
    id_ends: Vec<usize>,
    /// The whole row, then graders as they were met, each before its parts.
    pub columns: Vec<Column>,
    pub fields: Fields,
    pub warnings: Vec<String>,
}

#[derive(Default)]
pub(super) struct Column {
    /// The names that lead to the grader. The whole row has none.
    pub path: Vec<String>,
    pub threshold: Option<f64>,
    pub statuses: Vec<Status>,
    /// NaN where the row erred.
    pub scores: Vec<f64>,
    parts: Vec<usize>,
}

#[derive(Clone, Copy, PartialEq, Serialize)]
pub(crate) struct Outcome {
    pub status: Status,
    pub score: Option<f64>,
}

#[derive(Serialize)]
pub(crate) struct Case {
    pub row: u32,
    pub id: Option<String>,
}

impl std::fmt::Display for Case {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "row {}", self.row)?;
        self.id.as_ref().map_or(Ok(()), |id| write!(f, " (id `{id}`)"))
    }
}

impl Column {
    pub(super) fn get(&self, index: usize) -> Outcome {
        Outcome { status: self.statuses[index], score: Some(self.scores[index]).filter(|score| !score.is_nan()) }
    }

    /// A grader that a row never reached has erred on it, as in a run's summary.
    fn fill_to(&mut self, rows: usize) {
        self.statuses.resize(rows, Status::Error);
        self.scores.resize(rows, f64::NAN);
    }

    fn set(&mut self, index: usize, status: Status, score: Option<f64>) -> Result<(), String> {
        if (status == Status::Error) != score.is_none() {
            return Err("a pass or a fail must have a score, and an error must not".into());
        }
        self.fill_to(index);
        self.statuses.push(status);
        self.scores.push(score.unwrap_or(f64::NAN));
        Ok(())
    }
}

impl Table {
    /// Reads a file, and lets `visit` take what else it needs from each line.
    pub(super) fn read(
        path: &Path,
        fields: Fields,
        sidecar: Option<&Sidecar>,
        mut visit: impl FnMut(&Line, &str),
    ) -> Result<Self, Refusal> {
        let mut lines = Lines::open(path)?;
        let mut table = Self {
            name: lines.name.clone(),
            numbers: Vec::new(),
            ids: String::new(),
            id_ends: Vec::new(),
            columns: vec![Column::default()],
            fields,
            warnings: Vec::new(),
        };
        let (mut grader, mut mixed) = (String::new(), false);
        lines.each(|line, text| {
            if grader != line.audit.grader {
                mixed |= !table.numbers.is_empty();
                line.audit.grader.clone_into(&mut grader);
            }
            visit(line, text);
            table.push(line)
        })?;
        let (name, rows) = (&lines.name, table.len());
        if rows == 0 {
            return Err(refusal!("{name} has no results"));
        }
        table.warnings.extend(lines.torn.map(|line| {
            format!("{name} stops in the middle of line {line}, which is left out: the run may be unfinished")
        }));
        table.warnings.extend(mixed.then(|| format!("{name} mixes the results of different graders")));
        table.columns.iter_mut().for_each(|column| column.fill_to(rows));
        if let [only] = table.columns[0].parts[..] {
            table.columns[0].threshold = table.columns[only].threshold;
        }
        table.fields.finish(rows);
        if let Some(sidecar) = sidecar {
            sidecar.join(&mut table)?;
        }
        Ok(table)
    }

    fn push(&mut self, line: &Line) -> Result<(), String> {
        let index = self.len();
        self.numbers.push(line.row);
        self.ids.push_str(&line.id.map(Written::text).unwrap_or_default());
        self.id_ends.push(self.ids.len());
        self.fields.push(index, &line.fields);
        self.columns[0].set(index, line.status, line.score)?;
        self.push_parts(index, 0, &line.graders)
    }

    fn push_parts(&mut self, index: usize, parent: usize, parts: &Entries<Graded>) -> Result<(), String> {
        for (place, (name, graded)) in parts.0.iter().enumerate() {
            let known = &self.columns[parent].parts;
            let is_it = |column: &&usize| self.columns[**column].path.last().is_some_and(|last| last == name);
            let found = known.get(place).filter(is_it).or_else(|| known.iter().find(is_it)).copied();
            let column = found.map_or_else(|| self.add_column(parent, name), Ok)?;
            self.columns[column].threshold = self.columns[column].threshold.or(graded.threshold);
            self.columns[column].set(index, graded.status, graded.score)?;
            self.push_parts(index, column, &graded.parts)?;
        }
        Ok(())
    }

    fn add_column(&mut self, parent: usize, name: &str) -> Result<usize, String> {
        let column = self.columns.len();
        if column > MAX_COLUMNS {
            return Err(format!("the file has more than {MAX_COLUMNS} graders and parts"));
        }
        let path = self.columns[parent].path.iter().cloned().chain([name.to_owned()]).collect();
        self.columns.push(Column { path, ..Column::default() });
        self.columns[parent].parts.push(column);
        Ok(column)
    }

    pub(super) fn len(&self) -> usize {
        self.numbers.len()
    }

    /// A blank id, as an empty CSV cell gives, is no id.
    pub(super) fn id(&self, index: usize) -> Option<&str> {
        let start = index.checked_sub(1).map_or(0, |previous| self.id_ends[previous]);
        Some(&self.ids[start..self.id_ends[index]]).filter(|id| !id.is_empty())
    }

    pub(super) fn case(&self, index: usize) -> Case {
        Case { row: self.numbers[index], id: self.id(index).map(str::to_owned) }
    }

    /// The graders, each followed by its parts.
    pub(super) fn graders(&self) -> Vec<&Column> {
        let (mut graders, mut pending) = (Vec::new(), vec![0]);
        while let Some(next) = pending.pop() {
            graders.extend((next > 0).then(|| &self.columns[next]));
            pending.extend(self.columns[next].parts.iter().rev());
        }
        graders
    }

    pub(super) fn row_and_graders(&self) -> impl Iterator<Item = &Column> {
        self.columns.iter().take(1).chain(self.graders())
    }

    /// The grader called `outer.inner`, or the only part called `inner`. No name means the whole row.
    pub(super) fn column(&self, name: Option<&str>) -> Result<&Column, Refusal> {
        let Some(name) = name else { return Ok(&self.columns[0]) };
        let graders = self.graders();
        let mut parts = graders.iter().filter(|column| column.path.last().is_some_and(|last| last == name));
        let exact = graders.iter().find(|column| column.path.join(".") == name);
        exact.or_else(|| parts.next().filter(|_| parts.next().is_none())).copied().ok_or_else(|| {
            let names: Vec<_> = graders.iter().map(|column| column.path.join(".")).collect();
            let hint = suggest::hint(name, &names.iter().map(String::as_str).collect::<Vec<_>>());
            refusal!("no one grader in {} is called `{name}`\nhint: {hint}", self.name)
        })
    }

    pub(super) fn field(&self, name: &str) -> Result<&Field, Refusal> {
        self.fields.get(name).ok_or_else(|| {
            let hint = self.fields.hint(name);
            refusal!("no row of {} has a value for `{name}`\nhint: {hint}", self.name)
        })
    }
}
