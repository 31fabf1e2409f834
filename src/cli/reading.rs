//! [`Reading`] is the arguments for how to read rows. It opens [`Data`], with a [`Preview`] of its first row.

use std::io;
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::AtomicU64;

use super::args::Grading;
use super::destination::has_extension;
use super::{Failure, terminal};
use crate::json::{Object, Value};
use crate::limits::Limits;
use crate::wording::input_name;
use crate::{Dataset, Format, Grader, Record, Row, RowFormat, StreamOptions, suggest};

const FIELDS_SHOWN: usize = 20;

#[derive(clap::Args)]
#[command(next_help_heading = "Reading the data")]
pub(super) struct Reading {
    /// The field that holds the model's output [default: `output`, `response`, `completion` or the like]
    #[arg(long, value_name = "FIELD")]
    output_field: Option<String>,
    /// The field that holds each row's id [default: `id`, else `case_id`]
    #[arg(long, value_name = "FIELD")]
    pub id_field: Option<String>,
    /// The layout: jsonl, json or csv [default: told from the file's name and start]
    #[arg(long, value_enum, ignore_case = true, hide_possible_values = true)]
    format: Option<Format>,
}

/// Refuses data that is not there, or that has changed places with the grader.
pub(super) fn check_paths(grader: &Path, data: Option<&Path>) -> Result<(), Failure> {
    if grader == "-" || has_extension(grader, &["jsonl", "ndjson", "csv", "tsv"]) {
        return Err(format!("{} cannot be the grader\nhint: GRADER comes first, then DATA", input_name(grader)).into());
    }
    let Some(data) = data.filter(|data| *data != "-") else { return Ok(()) };
    if has_extension(data, &["py", "wasm", "yaml", "yml"]) {
        let hint = "GRADER comes first, then DATA, which is JSON Lines, a JSON array or CSV";
        return Err(format!("{} cannot be the data\nhint: {hint}", data.display()).into());
    }
    Ok(data.metadata().map(drop).map_err(|error| format!("cannot read {}: {error}", data.display()))?)
}

impl Reading {
    /// Gives a way to open the data at `path`, joined with the grader's test cases, or else those cases alone.
    pub(super) fn opener(
        &self,
        path: Option<&Path>,
        grader: &Grader,
        grading: &Grading,
        limits: &Limits,
    ) -> Result<impl Fn() -> Result<Data, Failure>, Failure> {
        match (path, grader.answered_cases()) {
            (None, None) => return Err("no DATA was given, and the grader has no `test_cases`".into()),
            (None, Some(0)) => return Err("the `test_cases` hold no outputs\nhint: give those as DATA".into()),
            (Some(_), Some(count @ 1..)) => terminal::warn(format_args!(
                "{count} of the test cases hold their own output, which the data does not replace"
            )),
            _ => {}
        }
        Ok(move || {
            let (output_field, id_field) = (self.output_field.clone(), self.id_field.clone());
            let format = grader.row_format(RowFormat { output_field, id_field, ..RowFormat::default() });
            let (records, bytes_read) = match path {
                Some(path) => self.open(path, &format, limits)?,
                None => (Box::new(std::iter::empty()) as Records, Arc::default()),
            };
            let (records, format) = grader.with_cases(records, format);
            let mut records = records.peekable();
            let first = records.peek().and_then(|first| first.as_ref().ok());
            let preview = first.map(|first| Preview::of(first, &format)).unwrap_or_default();
            Ok(Data { records: Box::new(records), preview, bytes_read, options: grading.stream_options(format) })
        })
    }

    fn open(&self, path: &Path, format: &RowFormat, limits: &Limits) -> Result<(Records, Arc<AtomicU64>), Failure> {
        let name = input_name(path);
        let unreadable = |error| format!("cannot read {name}: {error}");
        let mut dataset = Dataset::open(path, self.format, limits).map_err(unreadable)?;
        let first = dataset.next().ok_or_else(|| format!("{name} has no rows"))?.map_err(unreadable)?;
        if let Ok(Err(error)) = first.clone().into_value().map(|value| format.check_unambiguous(&value)) {
            return Err(format!("{name}: {}", error.message).into());
        }
        let bytes_read = dataset.bytes_read();
        Ok((Box::new(std::iter::once(Ok(first)).chain(dataset)), bytes_read))
    }
}

type Records = Box<dyn Iterator<Item = io::Result<Record>> + Send>;

/// An open data set that has at least one record.
pub(super) struct Data {
    pub records: Records,
    pub preview: Preview,
    pub bytes_read: Arc<AtomicU64>,
    pub options: StreamOptions,
}

impl Data {
    pub(super) fn map<I>(self, change: impl FnOnce(Records) -> I) -> Self
    where
        I: Iterator<Item = io::Result<Record>> + Send + 'static,
    {
        Self { records: Box::new(change(self.records)), ..self }
    }

    pub(super) fn only(self, wanted: impl Fn(&Record) -> bool + Send + 'static) -> Self {
        self.map(|records| records.filter(move |record| record.as_ref().map_or(true, &wanted)))
    }
}

/// What the first record has, for hints about fields.
#[derive(Default)]
pub(super) struct Preview {
    pub row: Option<Row>,
    fields: Vec<String>,
}

impl Preview {
    fn of(record: &Record, format: &RowFormat) -> Self {
        let value = record.clone().into_value().unwrap_or_default();
        let objects = [Some(&value), value.get("item")].into_iter().flatten().filter_map(Value::as_object);
        let fields = objects.flat_map(Object::iter).map(|(key, _)| key.to_string()).collect();
        Self { row: record.clone().into_row(format).ok(), fields }
    }

    /// A line that helps to mend the name of a `field` which was not found, or else nothing.
    pub(super) fn hint(&self, field: &str) -> String {
        let others: Vec<_> = self.fields.iter().map(String::as_str).filter(|other| *other != field).collect();
        match suggest::nearest(field, &others) {
            _ if field.contains(',') => "\nhint: repeat the option for each field".to_owned(),
            Some(near) => format!("\nhint: did you mean `{near}`?"),
            None if others.is_empty() => String::new(),
            None => format!("\nhint: the first row has {}", self.listed()),
        }
    }

    /// What to say of a run in which no row passed, if the cause may be an output that was not found.
    pub(super) fn missing_output(&self) -> Option<String> {
        let is_missing = !self.fields.is_empty() && !self.row.as_ref().is_some_and(Row::has_output);
        is_missing.then(|| {
            let fields = self.listed();
            format!("no row passed, and the first has no output\nhint: --output-field can name one of {fields}")
        })
    }

    fn listed(&self) -> String {
        let shown: Vec<_> = self.fields.iter().take(FIELDS_SHOWN).map(|field| format!("`{field:.40}`")).collect();
        shown.join(", ") + if self.fields.len() > FIELDS_SHOWN { " and more" } else { "" }
    }
}
