//! [`Ids`] finds the [`Duplicates`] among any number of ids, in about a megabyte.
//!
//! Ids go to a temporary file in sorted runs. Equal ids have the same hash, so in the end each slice
//! of the hashes is gathered from all runs and searched by itself.

use std::fs::File;
use std::hash::{DefaultHasher, Hasher};
use std::io::{self, Write};
use std::os::unix::fs::FileExt;

const RUN_LENGTH: usize = 16_384;
/// An entry is a hash, the start of the id, and its row. Sorting the bytes sorts by these in turn.
type Entry = [u8; 56];
const TEXT_AT: usize = 8;
const ROW_AT: usize = 48;

#[derive(Default)]
pub(crate) struct Ids {
    entries: Vec<Entry>,
    file: Option<File>,
    /// For each run in the file, the offset at which each first byte of a hash begins, and then its end.
    runs: Vec<[u64; 257]>,
    /// Rows whose id an earlier row of the same run has. They are counted and dropped.
    found: Option<Duplicates>,
    failure: Option<io::Error>,
}

#[derive(Debug, PartialEq, serde::Serialize)]
pub(crate) struct Duplicates {
    /// How many rows have the id of an earlier row.
    pub rows: u64,
    /// The start of the first id to be repeated.
    pub first_id: String,
    /// The first two rows to have it.
    pub first_rows: [u64; 2],
}

impl Ids {
    pub(crate) fn add(&mut self, id: &str, row: u64) {
        let mut hasher = DefaultHasher::new();
        hasher.write(id.as_bytes());
        let start = &id[..id.floor_char_boundary(ROW_AT - TEXT_AT)];
        let mut entry = [0; size_of::<Entry>()];
        entry[..TEXT_AT].copy_from_slice(&hasher.finish().to_be_bytes());
        entry[TEXT_AT..][..start.len()].copy_from_slice(start.as_bytes());
        entry[ROW_AT..].copy_from_slice(&row.to_be_bytes());
        self.entries.push(entry);
        if self.entries.len() == RUN_LENGTH {
            self.failure = self.failure.take().or_else(|| self.spill().err());
            self.entries.clear();
        }
    }

    pub(crate) fn duplicates(mut self) -> io::Result<Option<Duplicates>> {
        if self.file.is_none() {
            self.sift();
            return self.failure.map_or(Ok(self.found), Err);
        }
        self.failure.take().map_or_else(|| self.spill(), Err)?;
        for slice in 0..256 {
            self.entries.clear();
            for (run, file) in self.runs.iter().zip(self.file.iter().cycle()) {
                let count =
                    usize::try_from(run[slice + 1] - run[slice]).map_err(io::Error::other)? / size_of::<Entry>();
                let start = self.entries.len();
                self.entries.resize(start + count, [0; size_of::<Entry>()]);
                file.read_exact_at(self.entries[start..].as_flattened_mut(), run[slice])?;
            }
            self.sift();
        }
        Ok(self.found)
    }

    /// Sorts the entries, and leaves the first of each id.
    fn sift(&mut self) {
        let number = |entry: &Entry, at: usize| u64::from_be_bytes(std::array::from_fn(|index| entry[at + index]));
        self.entries.sort_unstable_by(|a, b| number(a, 0).cmp(&number(b, 0)).then_with(|| a.cmp(b)));
        self.entries.dedup_by(|repeat, first| {
            let same = repeat[..ROW_AT] == first[..ROW_AT];
            if same {
                let none = || Duplicates { rows: 0, first_id: String::new(), first_rows: [u64::MAX; 2] };
                let found = self.found.get_or_insert_with(none);
                found.rows += 1;
                if number(repeat, ROW_AT) < found.first_rows[1] {
                    found.first_rows = [number(first, ROW_AT), number(repeat, ROW_AT)];
                    found.first_id = String::from_utf8_lossy(&first[TEXT_AT..ROW_AT]).trim_end_matches('\0').into();
                }
            }
            same
        });
    }

    fn spill(&mut self) -> io::Result<()> {
        self.sift();
        let file = self.file.take().map_or_else(tempfile::tempfile, Ok)?;
        self.file.insert(file).write_all(self.entries.as_flattened())?;
        let start = self.runs.last().map_or(0, |run| run[256]);
        let before = |slice| self.entries.partition_point(|entry| usize::from(entry[0]) < slice);
        self.runs.push(std::array::from_fn(|slice| start + (before(slice) * size_of::<Entry>()) as u64));
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use std::collections::HashMap;

    use super::*;

    #[test]
    fn agrees_with_a_set_in_memory() {
        let mut rng = fastrand::Rng::with_seed(5);
        for (rows, choices) in [(0, 1), (50, 30), (40_000, 1), (40_000, 30_000), (40_000, 1 << 27), (40_000, u64::MAX)]
        {
            let (mut ids, mut seen, mut expected) = (Ids::default(), HashMap::new(), None);
            for row in 0..rows {
                let id = format!("case-{}", rng.u64(..choices));
                ids.add(&id, row);
                let first = *seen.entry(id.clone()).or_insert(row);
                if first != row {
                    expected.get_or_insert(Duplicates { rows: 0, first_id: id, first_rows: [first, row] }).rows += 1;
                }
            }
            assert_eq!(ids.duplicates().unwrap(), expected);
        }
    }
}
