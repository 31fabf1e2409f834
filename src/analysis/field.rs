//! A [`Field`] is a column of labels, slices or families, with each distinct value stored once.
//! [`Fields`] gathers those that were asked for while a file is read.

use indexmap::IndexSet;
use rustc_hash::FxBuildHasher;

use super::line::{Entries, Written};
use super::{Refusal, refusal};
use crate::run::{MAX_SLICES, slice_order};
use crate::suggest;

/// Past this many values, a field that nobody named is taken for free text.
const MAX_UNASKED_VALUES: usize = 50;
/// Kept fields past this many are found only by name.
const MAX_UNASKED_FIELDS: usize = 64;

pub(super) struct Field {
    pub name: String,
    pub asked: bool,
    /// The first is the empty text, for rows that have no value.
    pub values: IndexSet<Box<str>, FxBuildHasher>,
    /// Each row's place in `values`.
    pub codes: Vec<u32>,
}

impl Field {
    pub(super) fn new(name: &str, asked: bool) -> Self {
        Self { name: name.to_owned(), asked, values: IndexSet::from_iter(["".into()]), codes: Vec::new() }
    }

    pub(super) fn set(&mut self, index: usize, text: &str) {
        let code = self.values.get_index_of(text).unwrap_or_else(|| self.values.insert_full(text.into()).0);
        if self.codes.len() <= index {
            self.codes.resize(index + 1, 0);
        }
        self.codes[index] = u32::try_from(code).unwrap_or(0);
    }

    pub(super) fn code(&self, index: usize) -> usize {
        self.codes.get(index).map_or(0, |&code| code as usize)
    }

    pub(super) fn value(&self, code: usize) -> Option<&str> {
        (code > 0).then(|| &*self.values[code])
    }

    pub(super) fn is_blank(&self) -> bool {
        self.values.len() == 1
    }

    /// Whether it parts the rows into a few groups: more than one, and not one for each row.
    pub(super) fn makes_slices(&self) -> bool {
        (2..self.codes.len().min(MAX_UNASKED_VALUES + 1)).contains(&(self.values.len() - 1))
    }

    fn is_free_text(&self) -> bool {
        !self.asked && self.values.len() > MAX_UNASKED_VALUES + 1
    }

    /// Folds each item into the group for its row's value. Gives the groups that were met in order, with their codes.
    pub(super) fn slices<T, G: Default>(
        &self,
        items: impl Iterator<Item = (usize, T)>,
        mut add: impl FnMut(&mut G, T),
    ) -> Result<Vec<(usize, G)>, Refusal> {
        if self.values.len() > MAX_SLICES + 1 {
            return Err(refusal!("`{}` has more than {MAX_SLICES} values, too many to slice by", self.name));
        }
        let mut groups: Vec<Option<G>> = self.values.iter().map(|_| None).collect();
        items.for_each(|(index, item)| add(groups[self.code(index)].get_or_insert_default(), item));
        let mut met: Vec<_> = groups.into_iter().enumerate().filter_map(|(code, group)| Some((code, group?))).collect();
        met.sort_by(|&(a, _), &(b, _)| slice_order(self.value(a), self.value(b)));
        Ok(met)
    }
}

pub(super) struct Fields {
    pub columns: Vec<Field>,
    /// Whether to gather the kept fields that were not asked for.
    others: bool,
    /// Names that the input has, for hints.
    pub offered: Vec<String>,
}

impl Fields {
    pub(super) fn named<'a>(names: impl IntoIterator<Item = &'a str>) -> Self {
        let names: IndexSet<_> = names.into_iter().collect();
        Self { columns: names.iter().map(|name| Field::new(name, true)).collect(), others: false, offered: Vec::new() }
    }

    pub(super) fn and_others(self) -> Self {
        Self { others: true, ..self }
    }

    pub(super) fn push(&mut self, index: usize, kept: &Entries<Option<Written>>) {
        if self.offered.is_empty() {
            self.offered.extend(kept.0.iter().map(|(name, _)| name.to_string()));
        }
        for (name, value) in &kept.0 {
            let mut place = self.place(name);
            if place.is_none() && self.others && self.columns.len() < MAX_UNASKED_FIELDS {
                place = Some(self.columns.len());
                self.columns.push(Field::new(name, false));
            }
            if let (Some(place), Some(value)) = (place, value)
                && !self.columns[place].is_free_text()
            {
                self.columns[place].set(index, &value.text());
            }
        }
    }

    pub(super) fn finish(&mut self, rows: usize) {
        self.columns.retain(|field| !field.is_free_text());
        self.columns.iter_mut().for_each(|field| field.codes.resize(rows, 0));
    }

    fn place(&self, name: &str) -> Option<usize> {
        let exact = self.columns.iter().position(|field| field.name == name);
        exact.or_else(|| {
            // A name in another letter case stands in only for one that the input lacks.
            let stands_in =
                |field: &Field| field.name.eq_ignore_ascii_case(name) && !self.offered.contains(&field.name);
            self.columns.iter().position(stands_in)
        })
    }

    pub(super) fn get(&self, name: &str) -> Option<&Field> {
        self.columns.iter().find(|field| field.name == name && !field.is_blank())
    }

    pub(super) fn hint(&self, name: &str) -> String {
        let offered: Vec<_> = self.offered.iter().map(String::as_str).filter(|other| *other != name).collect();
        match suggest::nearest(name, &offered) {
            Some(near) => format!("did you mean `{near}`?"),
            None => format!("name a file that has it with --data, or grade with --keep {name}"),
        }
    }
}
