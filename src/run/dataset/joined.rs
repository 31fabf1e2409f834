//! [`Joined`] turns records that hold outputs into records of the test [`Cases`] that they answer.

use std::io;
use std::sync::Arc;

use crate::config::Cases;
use crate::json::{Object, Text, Value};
use crate::row::{Row, RowFormat, column};
use crate::run::record::{Content, Record};

/// One record for each that it is given, in order, and then one for each case that none answered:
/// leaving an answer out must not raise the pass rate. They are all in the default [`RowFormat`].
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
    pub fn new(records: I, format: RowFormat, cases: Arc<Cases>) -> Self {
        let count = cases.rows.len();
        Self { records: records.fuse(), format, cases, answered: vec![false; count], remaining: 0..count, rows: 0 }
    }

    fn join(&mut self, record: Record) -> Record {
        let (number, line) = (record.row, record.line);
        let row = match record.into_row(&self.format) {
            Ok(row) => row,
            Err(error) => return Record { row: number, line: None, content: Content::Refused(error.message) },
        };
        let content = self.cases.find(&row).map_or_else(Content::Refused, |index| {
            self.answered[index] = true;
            Content::Value(merged(self.cases.rows[index].clone(), Some(row)))
        });
        Record { row: number, line, content }
    }
}

impl<I: Iterator<Item = io::Result<Record>>> Iterator for Joined<I> {
    type Item = io::Result<Record>;

    fn next(&mut self) -> Option<Self::Item> {
        let record = if let Some(record) = self.records.next() {
            record.map(|record| self.join(record))
        } else {
            let index = self.remaining.find(|&index| !self.answered[index])?;
            Ok(Record::from_value(self.rows, merged(self.cases.rows[index].clone(), None)))
        };
        self.rows += 1;
        Some(record)
    }
}

/// The data adds to a case and overrides none of it, so it cannot bring its own answer key.
fn merged(case: Row, data: Option<Row>) -> Value {
    let has_output = case.has_output();
    let Row { item, mut sample, extra: mut fields, .. } = case;
    let mut item = into_object(item);
    if let Some(data) = data {
        let is_new = |(key, _): &(Text, Value)| column(&item, key).is_none() && fields.get(key).is_none();
        let more_item: Vec<_> = into_object(data.item).into_iter().filter(is_new).collect();
        let more_fields: Vec<_> = data.extra.into_iter().filter(is_new).collect();
        item = item.into_iter().chain(more_item).collect();
        fields = fields.into_iter().chain(more_fields).collect();
        sample = if has_output { sample } else { data.sample };
    }
    fields.insert("item", item);
    fields.insert("sample", sample);
    fields.into()
}

fn into_object(item: Value) -> Object {
    if let Value::Object(object) = item { object } else { Object::new() }
}
