//! [`Object`]: entries in the order of a Python `dict`.

use std::collections::HashSet;

use indexmap::IndexMap;

use super::{Text, Value};

/// Up to this many keys, comparing every pair is quicker than hashing.
const FEW_KEYS: usize = 24;

/// Entries with distinct keys, in order. Finding a key is a scan, which suits rows: they are read
/// whole far more often than they are searched.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Object(Vec<(Text, Value)>);

impl Object {
    /// An object with no entries.
    pub const fn new() -> Self {
        Self(Vec::new())
    }

    /// The number of entries.
    pub fn len(&self) -> usize {
        self.0.len()
    }

    /// Whether there are no entries.
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// The entries, in order.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = (&Text, &Value)> + DoubleEndedIterator {
        self.0.iter().map(|(key, value)| (key, value))
    }

    /// The value under `key`.
    pub fn get(&self, key: &str) -> Option<&Value> {
        self.position(key.as_bytes()).map(|at| &self.0[at].1)
    }

    /// Sets `key`, which keeps its place if it was there.
    pub fn insert(&mut self, key: impl Into<Text>, value: impl Into<Value>) {
        let key = key.into();
        match self.position(key.wtf8()) {
            Some(at) => self.0[at].1 = value.into(),
            None => self.0.push((key, value.into())),
        }
    }

    /// Takes `key` out, keeping the order of the rest.
    pub fn remove(&mut self, key: &str) -> Option<Value> {
        self.position(key.as_bytes()).map(|at| self.0.remove(at).1)
    }

    fn position(&self, key: &[u8]) -> Option<usize> {
        self.0.iter().position(|(known, _)| known.wtf8() == key)
    }
}

/// A repeated key keeps its first place and its last value, as in Python.
impl From<Vec<(Text, Value)>> for Object {
    fn from(entries: Vec<(Text, Value)>) -> Self {
        let distinct = if entries.len() <= FEW_KEYS {
            (1..entries.len()).all(|at| entries[..at].iter().all(|(key, _)| *key != entries[at].0))
        } else {
            let mut seen = HashSet::with_capacity(entries.len());
            entries.iter().all(|(key, _)| seen.insert(key))
        };
        if distinct {
            return Self(entries);
        }
        let merged: IndexMap<_, _> = entries.into_iter().collect();
        Self(merged.into_iter().collect())
    }
}

impl<K: Into<Text>> FromIterator<(K, Value)> for Object {
    fn from_iter<I: IntoIterator<Item = (K, Value)>>(entries: I) -> Self {
        let entries = entries.into_iter().map(|(key, value)| (key.into(), value));
        entries.collect::<Vec<_>>().into()
    }
}

impl IntoIterator for Object {
    type Item = (Text, Value);
    type IntoIter = std::vec::IntoIter<(Text, Value)>;

    fn into_iter(self) -> Self::IntoIter {
        self.0.into_iter()
    }
}
