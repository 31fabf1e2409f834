//! What `calibrate`, `compare` and `report` share: the [`Analysing`] arguments, and a [`Grid`] to print.

use std::io::{self, BufWriter, Write};
use std::path::PathBuf;

use indicatif::HumanCount;
use serde::Serialize;

use super::{Failure, terminal};
use crate::analysis::{Case, Sidecar};

#[derive(clap::Args)]
pub(super) struct Analysing {
    /// Break the rows down by each value of this field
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
    pub fn sidecar(&self) -> Option<Sidecar> {
        self.data.clone().map(|path| Sidecar { path, id_field: self.id_field.clone() })
    }

    /// Prints an answer in the form that was asked for, and then its warnings, where they will be seen.
    pub fn print(
        &self,
        answer: &impl Serialize,
        sections: impl FnOnce() -> Vec<String>,
        warnings: &[String],
    ) -> Result<(), Failure> {
        if self.json {
            let mut out = BufWriter::new(io::stdout().lock());
            let written = serde_json::to_writer_pretty(&mut out, answer).map_err(io::Error::from);
            match written.and_then(|()| writeln!(out)).and_then(|()| out.flush()) {
                Err(error) if error.kind() != io::ErrorKind::BrokenPipe => {
                    return Err(format!("cannot write standard output: {error}").into());
                }
                _ => {}
            }
        } else {
            let sections: Vec<_> = sections().into_iter().filter(|section| !section.is_empty()).collect();
            terminal::print(sections.join("\n\n"));
        }
        warnings.iter().map(|warning| warning.replace('\n', " ")).for_each(terminal::warn);
        Ok(())
    }
}

/// A table. A title that starts with `<` heads a column of text, and any other a column of numbers.
pub(super) struct Grid {
    titles: Vec<String>,
    lines: Vec<Vec<String>>,
}

impl Grid {
    pub fn new(titles: &[&str]) -> Self {
        Self { titles: titles.iter().map(|&title| title.to_owned()).collect(), lines: Vec::new() }
    }

    pub fn add(&mut self, cells: impl IntoIterator<Item = String>) {
        self.lines.push(cells.into_iter().collect());
    }

    /// Columns with nothing in them are left out, and so is a table with no lines.
    pub fn render(&self) -> String {
        let mut lines = vec![String::new(); self.lines.len() + 1];
        for (column, title) in self.titles.iter().enumerate() {
            let body = self.lines.iter().map(|line| line.get(column).map_or("", String::as_str));
            if body.clone().all(str::is_empty) {
                continue;
            }
            let name = title.strip_prefix('<');
            let cells: Vec<_> = [name.unwrap_or(title)].into_iter().chain(body).map(one_line).collect();
            let width = cells.iter().map(|cell| cell.chars().count()).max().unwrap_or(0);
            for (line, cell) in lines.iter_mut().zip(cells) {
                let padded = if name.is_some() { format!("{cell:<width$}") } else { format!("{cell:>width$}") };
                line.extend([&padded, "  "]);
            }
        }
        lines.iter().map(|line| line.trim_end()).collect::<Vec<_>>().join("\n").trim_end().to_owned()
    }

    pub fn under(&self, heading: &str) -> String {
        if self.lines.is_empty() { String::new() } else { format!("{heading}\n{}", self.render()) }
    }
}

pub(super) fn one_line(text: &str) -> String {
    let ellipsis = if text.chars().nth(72).is_some() { "…" } else { "" };
    format!("{text:.72}{ellipsis}").replace(['\n', '\t'], " ")
}

pub(super) fn count(count: usize) -> String {
    HumanCount(count as u64).to_string()
}

pub(super) fn rows(count: usize) -> String {
    terminal::rows(count as u64)
}

pub(super) fn percent(share: Option<f64>) -> String {
    share.map_or("-".into(), |share| format!("{:.1}%", share * 100.0))
}

pub(super) fn fixed(number: Option<f64>, digits: usize) -> String {
    number.map_or("-".into(), |it| if it.abs() < 1e9 { format!("{it:.digits$}") } else { format!("{it:.3e}") })
}

pub(super) fn case_cells(case: &Case) -> [String; 2] {
    [case.row.to_string(), case.id.clone().unwrap_or_default()]
}

pub(super) fn slice_name(value: Option<&str>) -> String {
    value.unwrap_or("(none)").to_owned()
}
