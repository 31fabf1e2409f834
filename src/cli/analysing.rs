//! What `calibrate`, `compare` and `report` share: the [`Analysing`] arguments, and how an answer is printed.

use std::io::{self, BufWriter, Write};
use std::path::PathBuf;

use serde::Serialize;

use super::grid::spaced;
use super::{Failure, terminal};
use crate::analysis::{Case, Sidecar};

#[derive(clap::Args)]
pub(super) struct Analysing {
    /// Break the rows down by each value of this field; it may be repeated
    #[arg(long, value_name = "FIELD")]
    pub by: Vec<String>,
    /// The data set, or a file of labels, for fields that the results did not keep
    #[arg(long, visible_alias = "labels", value_name = "FILE")]
    pub data: Option<PathBuf>,
    /// The field of that file that holds the ids [default: `id` or `case_id`]
    #[arg(long, value_name = "FIELD", requires = "data")]
    id_field: Option<String>,
    /// Print JSON
    #[arg(long)]
    pub json: bool,
}

impl Analysing {
    pub(super) fn sidecar(&self) -> Option<Sidecar> {
        self.data.clone().map(|path| Sidecar { path, id_field: self.id_field.clone() })
    }

    /// Prints an answer in the form that was asked for, and then its warnings, where they will be seen.
    pub(super) fn print(
        &self,
        answer: &impl Serialize,
        sections: impl FnOnce() -> Vec<String>,
        warnings: &[String],
    ) -> Result<(), Failure> {
        if self.json {
            let mut out = BufWriter::new(io::stdout().lock());
            let written = serde_json::to_writer_pretty(&mut out, answer).map_err(io::Error::from);
            terminal::printed(written.and_then(|()| writeln!(out)).and_then(|()| out.flush()))?;
        } else {
            terminal::print(spaced(sections()))?;
        }
        warnings.iter().map(|warning| warning.replace('\n', " ")).for_each(terminal::warn);
        Ok(())
    }
}

pub(super) fn case_cells(case: &Case) -> [String; 2] {
    [case.row.to_string(), case.id.clone().unwrap_or_default()]
}
