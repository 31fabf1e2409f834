//! A [`Sidecar`] is a data set or a file of labels, which supplies fields that the results did not keep.

use std::path::PathBuf;

use super::field::Field;
use super::line::fingerprint;
use super::table::Table;
use super::{Refusal, refusal};
use crate::json::{Object, Value};
use crate::limits::Limits;
use crate::row::Sample;
use crate::wording::{filled, input_name, rows};
use crate::{Dataset, Row};

pub(crate) struct Sidecar {
    pub path: PathBuf,
    pub id_field: Option<String>,
}

/// A row is known by its id, or else by its number.
fn key(id: Option<&str>, number: u64) -> u64 {
    id.map_or(number, fingerprint)
}

/// How the rows of the file met those of the results.
#[derive(Default)]
struct Meeting {
    total: usize,
    matched: usize,
    by_place: bool,
    /// Why the first row to match no result did not.
    first_miss: Option<String>,
}

impl Sidecar {
    /// Replaces each of the table's named fields that this file has.
    pub(super) fn join(&self, table: &mut Table) -> Result<(), Refusal> {
        let asked = table.fields.columns.iter().filter(|field| field.asked);
        let mut fields: Vec<_> = asked.map(|field| Field::new(&field.name, true)).collect();
        let Meeting { total, matched, by_place, first_miss } = self.read(table, &mut fields)?;

        let (name, results) = (input_name(&self.path), &table.name);
        let cause = first_miss.map(|cause| format!(" ({cause})")).unwrap_or_default();
        if total == 0 {
            return Err(refusal!("{name} has no rows"));
        }
        if matched == 0 {
            return Err(refusal!(
                "no row of {name}{cause} matches a result in {results}, such as {}\n\
                 hint: rows are matched by `id`, `case_id` or --id-field, and by their order if neither side has ids",
                table.case(0)
            ));
        }
        if by_place && total < table.len() {
            let (have, need) = (rows(total), rows(table.len()));
            return Err(refusal!(
                "{name} has {have} for the {need} of {results}, and no ids to tell which are missing\n\
                 hint: --id-field can name a field that holds the numbers of the rows"
            ));
        }
        if matched < total {
            table.warnings.push(format!("{results} has no result for {} of {name}{cause}", rows(total - matched)));
        }
        if fields.iter().all(Field::is_blank) {
            table.warnings.push(format!("{name} is not used, since it has no field that --label or --by names"));
        }
        let length = table.len();
        for (kept, mut joined) in table.fields.columns.iter_mut().zip(fields).filter(|(_, field)| !field.is_blank()) {
            joined.codes.resize(length, 0);
            *kept = joined;
        }
        Ok(())
    }

    /// Fills `fields` in the table's order.
    fn read(&self, table: &mut Table, fields: &mut [Field]) -> Result<Meeting, Refusal> {
        let name = input_name(&self.path);
        let unreadable = |error| refusal!("cannot read {name}: {error}");
        let keyed = |index| (key(table.id(index), table.numbers[index].into()), index);
        let mut keys: Vec<_> = (0..table.len()).map(keyed).collect();
        keys.sort_unstable();
        let has_ids = (0..table.len()).any(|index| table.id(index).is_some());
        let (mut meeting, mut last_numbered) = (Meeting::default(), None);

        for record in Dataset::open(&self.path, None, &Limits::default()).map_err(unreadable)? {
            let record = record.map_err(unreadable)?;
            let place = record.row;
            meeting.total += 1;
            let row = match record.into_value() {
                Ok(value) => as_row(value),
                Err(flaw) => {
                    meeting.first_miss.get_or_insert_with(|| flaw.headline());
                    continue;
                }
            };
            if let (0, Some(item)) = (place, row.item.as_object()) {
                table.fields.offered.extend(item.iter().chain(row.extra.iter()).map(|(key, _)| key.to_string()));
            }
            let id = self.id(&row);
            let number = id.as_ref().filter(|_| self.id_field.is_some() && !has_ids).and_then(|id| id.parse().ok());
            let Some(index) =
                self.find(table, &keys, id.as_deref().filter(|_| number.is_none()), number.unwrap_or(place))?
            else {
                let miss =
                    || id.map_or(format!("row {place} has no id"), |id| format!("row {place} has the id `{id:.80}`"));
                meeting.first_miss.get_or_insert_with(miss);
                continue;
            };
            meeting.matched += 1;
            meeting.by_place |= id.is_none();
            // A sheet that was made from the results may have been sorted since.
            let numbered = text(&row, "row").and_then(|number| number.parse::<u64>().ok()).filter(|_| id.is_none());
            if numbered.is_some() && numbered < std::mem::replace(&mut last_numbered, numbered) {
                return Err(refusal!(
                    "{name} has no ids, and its `row` is out of order\n\
                     hint: if that holds the numbers of the results, pass --id-field row"
                ));
            }
            for field in &mut *fields {
                let Some(text) = text(&row, &field.name) else { continue };
                if let Some(earlier) = field.value(field.code(index)).filter(|earlier| *earlier != text) {
                    let case = table.case(index);
                    return Err(refusal!("{name} gives {case} both `{earlier}` and `{text}` as its `{}`", field.name));
                }
                field.set(index, &text);
            }
        }
        Ok(meeting)
    }

    fn id(&self, row: &Row) -> Option<String> {
        match &self.id_field {
            Some(name) => text(row, name),
            None => text(row, "id").or_else(|| text(row, "case_id")),
        }
    }

    /// The result that a row belongs to. Among results that share its id, only its place can tell.
    fn find(
        &self,
        table: &Table,
        keys: &[(u64, usize)],
        id: Option<&str>,
        number: u64,
    ) -> Result<Option<usize>, Refusal> {
        let key = key(id, number);
        let rest = &keys[keys.partition_point(|entry| entry.0 < key)..];
        match rest {
            [first, second, ..] if first.0 == key && second.0 == key => {
                let sharing = &rest[..rest.partition_point(|entry| entry.0 == key)];
                let found = sharing.binary_search_by_key(&number, |entry| table.numbers[entry.1].into());
                found.map(|place| Some(sharing[place].1)).map_err(|_| {
                    refusal!(
                        "{} has several results like {}, and row {number} of {} could mean any of them\n\
                         hint: give each row its own id, or list the rows in the order of the data",
                        table.name,
                        table.case(first.1),
                        input_name(&self.path)
                    )
                })
            }
            _ => Ok(rest.first().filter(|entry| entry.0 == key).map(|entry| entry.1)),
        }
    }
}

/// The output is not needed, so a row in which it is unclear will do.
fn as_row(value: Value) -> Row {
    match value {
        Value::Object(mut extra) if extra.get("item").is_some_and(|item| item.as_object().is_some()) => {
            let [item, sample] = ["item", "sample"].map(|key| extra.remove(key).unwrap_or_default());
            Row { id: None, item, sample: as_sample(sample), extra, output_field: None, from_table: false }
        }
        item => {
            let sample = item.get("sample").cloned().unwrap_or_default();
            Row {
                id: None,
                item,
                sample: as_sample(sample),
                extra: Object::new(),
                output_field: None,
                from_table: false,
            }
        }
    }
}

fn as_sample(value: Value) -> Sample {
    if let Value::Object(fields) = value { Sample::new(fields) } else { Sample::default() }
}

fn text(row: &Row, name: &str) -> Option<String> {
    row.field(name).and_then(filled).map(String::from)
}
