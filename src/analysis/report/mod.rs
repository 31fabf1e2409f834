//! A [`Report`] is an [`Overview`] of a run, and the page that shows it along with every row.

mod overview;
mod page;

use std::io::{self, Write};
use std::path::Path;

use serde_json::json;

pub(crate) use overview::Overview;
use page::Blocks;
pub(crate) use page::START;

use super::calibrate::{self, Calibration};
use super::field::{Field, Fields};
use super::labels::Labels;
use super::table::Table;
use super::{Refusal, Sidecar};
use crate::graders::Status;
use crate::outcome::ErrorKind;
use crate::run::Summary;

/// A field with one of these names is taken for the labels, if all its values are labels.
const LABEL_FIELDS: [&str; 3] = ["human_pass", "human_label", "label"];
const CURVE_STEPS: usize = 100;

pub(crate) struct Options {
    pub label: Option<String>,
    /// The grader that the labels are held against.
    pub grader: Option<String>,
    /// With none, every kept field that has few values.
    pub by: Vec<String>,
    /// Whether the page will be written, and so needs the rows.
    pub with_rows: bool,
}

pub(crate) struct Report {
    pub overview: Overview,
    table: Table,
    errors: Vec<Option<ErrorKind>>,
    blocks: Blocks,
}

impl Report {
    pub(crate) fn read(results: &Path, sidecar: Option<&Sidecar>, options: &Options) -> Result<Self, Refusal> {
        let names = options.label.iter().chain(&options.by).map(String::as_str);
        let fields =
            Fields::named(names.chain(LABEL_FIELDS.into_iter().filter(|_| options.label.is_none()))).and_others();
        let (mut summary, mut errors, mut blocks, mut audit) =
            (Summary::default(), Vec::new(), Blocks::default(), None);
        let table = Table::read(results, fields, sidecar, |line, text| {
            errors.push(line.error.as_ref().map(|error| error.kind));
            line.error.iter().for_each(|error| summary.add_error(error, line.row.into()));
            if let (None, it) = (&audit, &line.audit)
                && !it.grader.is_empty()
            {
                audit =
                    Some(json!({"grader": it.grader, "runtime": it.runtime, "seed": it.seed, "redacted": it.redacted}));
            }
            if options.with_rows {
                blocks.push(text);
            }
        })?;

        let calibration = calibrate(&table, options)?;
        let is_slice = |field: &&Field| {
            let is_label = calibration.as_ref().is_some_and(|calibration| calibration.label == field.name);
            options.by.is_empty() && !is_label && field.makes_slices()
        };
        let mut by = options.by.iter().map(|name| table.field(name)).collect::<Result<Vec<_>, _>>()?;
        by.extend(table.fields.columns.iter().filter(is_slice));
        let overview = Overview::of(&table, &by, summary, audit, calibration)?;
        Ok(Self { overview, table, errors, blocks })
    }

    pub(crate) fn write_page(&mut self, out: impl Write) -> io::Result<()> {
        let Self { overview, table, errors, blocks } = self;
        blocks.finish();
        let letters = |status: &Status| match status {
            Status::Pass => 'p',
            Status::Fail => 'f',
            Status::Error => 'e',
        };
        let labels = overview.calibration.as_ref().and_then(|calibration| Labels::read(table, &calibration.label).ok());
        let index = page::Index {
            numbers: &table.numbers,
            ids: (0..table.len()).map(|index| table.id(index)).collect(),
            columns: table
                .row_and_graders()
                .map(|it| page::Column { statuses: it.statuses.iter().map(letters).collect(), scores: &it.scores })
                .collect(),
            slices: overview.slices.iter().map(|slices| &*slices.of_row).collect(),
            errors,
            labels: labels.map(|labels| {
                (0..table.len())
                    .map(|index| labels.get(index).map_or('-', |pass| if pass { 'p' } else { 'f' }))
                    .collect()
            }),
            blocks: &blocks.done,
        };
        page::write(out, overview, &index)
    }
}

fn calibrate(table: &Table, options: &Options) -> Result<Option<Calibration>, Refusal> {
    table.column(options.grader.as_deref())?;
    let against = |label: &str| {
        let (label, grader) = (label.to_owned(), options.grader.clone());
        Calibration::of(table, &calibrate::Options { label, grader, steps: CURVE_STEPS, ..Default::default() })
    };
    match &options.label {
        Some(label) => against(label).map(Some),
        None => Ok(LABEL_FIELDS.into_iter().find_map(|label| against(label).ok())),
    }
}
