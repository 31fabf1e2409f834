//! A [`Selection`] is the arguments that narrow a run to some of its rows.

use std::num::NonZeroU64;

use super::Failure;
use super::reading::Data;
use crate::graders::masked;
use crate::row::label;
use crate::{Record, RowFormat};

#[derive(clap::Args)]
#[group(multiple = false)]
#[command(next_help_heading = "Some rows")]
pub(super) struct Selection {
    /// Grade only the first N rows
    #[arg(long, value_name = "N")]
    first: Option<NonZeroU64>,
    /// Grade only the row with this id, and show all of its result
    #[arg(long, value_name = "ID", conflicts_with_all = ["resume", "retry_errors"], allow_negative_numbers = true)]
    only: Option<String>,
    /// As --only, by the row's number, from 0
    #[arg(long, value_name = "N", conflicts_with_all = ["resume", "retry_errors"])]
    row: Option<u64>,
}

impl Selection {
    pub(super) fn is_replay(&self) -> bool {
        self.only.is_some() || self.row.is_some()
    }

    pub(super) fn is_everything(&self) -> bool {
        self.first.is_none() && !self.is_replay()
    }

    /// Keeps the rows to replay, and refuses if there are none.
    pub(super) fn find(&self, data: Data) -> Result<Data, Failure> {
        let (mut data, missing) = match (self.only.clone(), self.row) {
            (Some(id), _) => {
                let missing = format!("no row has the id `{id}`\nhint: --row N picks a row by its number");
                let format = data.options.format.clone();
                (data.only(move |record| has_id(record, &id, &format)), missing)
            }
            (_, Some(row)) => {
                let data = data.only(move |record| record.row == row).map(|records| records.take(1));
                (data, format!("the data has no row {row}\nhint: rows count from 0"))
            }
            _ => return Ok(data),
        };
        let first = data.records.next().ok_or(missing)?;
        Ok(data.map(|rest| std::iter::once(first).chain(rest)))
    }

    /// Applies `--first` to data of which some rows are `done`.
    pub(super) fn cut(&self, data: Data, done: u64) -> Data {
        let wanted = self.first.and_then(|first| usize::try_from(first.get().saturating_sub(done)).ok());
        data.map(|records| records.take(wanted.unwrap_or(usize::MAX)))
    }
}

/// The id may be given as redacted results show it.
fn has_id(record: &Record, wanted: &str, format: &RowFormat) -> bool {
    let id = record.clone().into_row(format).ok().and_then(|row| row.id);
    id.as_ref().map(label).is_some_and(|id| id == wanted || (wanted.starts_with('#') && masked(&id) == wanted))
}
