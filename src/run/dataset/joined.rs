//! [`Joined`] turns records that hold outputs into records of the test [`Cases`] that they answer.

use std::io;
use std::sync::Arc;

use crate::config::Cases;
use crate::json::{Object, Text, Value};
use crate::row::{Row, RowFormat, column};
use crate::run::record::{Content, Record};

/// One record for each that it is given, in order, and then one for each case that none answered:
/// leaving an answer out must not raise the pass rate.
pub(in crate::run) struct Joined<I> {
    records: std::iter::Fuse<I>,
    format: RowFormat,
    cases: Arc<Cases>,
    answered: Vec<bool>,
    /// The cases not yet looked at, once the records have ended.
    remaining: std::ops::Range<usize>,
    rows: u64,
}

impl<I: Iterator<Item = io::Result<Record>>> Joined<I> {
    pub(crate) fn new(records: I, format: RowFormat, cases: Arc<Cases>) -> Self {
        let count = cases.rows.len();
        Self { records: records.fuse(), format, cases, answered: vec![false; count], remaining: 0..count, rows: 0 }
    }

    fn join(&mut self, record: Record) -> Record {
        let (number, line) = (record.row, record.line);
        let row = match record.into_row(&self.format) {
            Ok(row) => row,
            Err(error) => return Record::new(number, None, Content::Refused(error.message)),
        };
        let content = self.cases.find(&row).map_or_else(Content::Refused, |index| {
            self.answered[index] = true;
            Content::Row(merged(self.cases.rows[index].clone(), row).into())
        });
        Record::new(number, line, content)
    }
}

impl<I: Iterator<Item = io::Result<Record>>> Iterator for Joined<I> {
    type Item = io::Result<Record>;

    fn next(&mut self) -> Option<Self::Item> {
        let record = if let Some(record) = self.records.next() {
            record.map(|record| self.join(record))
        } else {
            let index = self.remaining.find(|&index| !self.answered[index])?;
            Ok(Record::new(self.rows, None, Content::Row(self.cases.rows[index].clone().into())))
        };
        self.rows += 1;
        Some(record)
    }
}

/// The data adds to a case and overrides none of it, so it cannot bring its own answer key.
fn merged(case: Row, data: Row) -> Row {
    let has_output = case.has_output();
    let item = into_object(case.item);
    let is_new = |key: &Text| column(&item, key).is_none() && case.extra.get(key).is_none();
    let more_item: Vec<_> = into_object(data.item).into_iter().filter(|(key, _)| is_new(key)).collect();
    let more_extra: Vec<_> = data.extra.into_iter().filter(|(key, _)| is_new(key)).collect();
    let (sample, output_field) =
        if has_output { (case.sample, case.output_field) } else { (data.sample, data.output_field.filter(is_new)) };
    Row {
        id: case.id.or(data.id),
        item: Value::Object(item.into_iter().chain(more_item).collect()),
        sample,
        extra: case.extra.into_iter().chain(more_extra).collect(),
        output_field,
        from_table: false,
    }
}

fn into_object(item: Value) -> Object {
    if let Value::Object(object) = item { object } else { Object::new() }
}
