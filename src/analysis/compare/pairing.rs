//! A [`Run`] is a table with the [`Identity`] of each row and the [`Setup`] that graded it.
//! [`pair`] joins the rows of two runs, and [`Causes`] says what differs within a pair.

use std::hash::BuildHasher;
use std::path::Path;

use rustc_hash::FxBuildHasher;
use serde::{Serialize, Serializer};

use crate::analysis::field::Fields;
use crate::analysis::line::{Entries, Graded, Line, Written, fingerprint, leading_bits};
use crate::analysis::table::Table;
use crate::analysis::{Refusal, Sidecar};

pub(super) struct Run {
    pub table: Table,
    identities: Vec<Identity>,
    /// Each setup, with the index from which it holds.
    setups: Vec<(usize, Setup)>,
}

/// Hashes, each 0 where the row has none. Those that are only compared within a pair can be short.
#[derive(Clone, Copy)]
struct Identity {
    id: u64,
    item: u64,
    sample: u32,
    references: u32,
}

struct Setup {
    grader: String,
    runtime: String,
    seed: u64,
}

#[expect(clippy::cast_possible_truncation, reason = "any bits of a hash will do")]
fn short(hash: u64) -> u32 {
    hash as u32
}

fn references(graders: &Entries<Graded>) -> u64 {
    let of = |graded: &Graded| graded.reference.map_or(0, |text| fingerprint(&text.text())) ^ references(&graded.parts);
    graders.0.iter().map(|(_, graded)| of(graded)).fold(0, u64::wrapping_add)
}

impl Run {
    pub(super) fn read(path: &Path, fields: Fields, sidecar: Option<&Sidecar>) -> Result<Self, Refusal> {
        let (mut identities, mut setups) = (Vec::new(), Vec::<(usize, Setup)>::new());
        let table = Table::read(path, fields, sidecar, |Line { id, reference, graders, audit, .. }, _| {
            let is_same =
                |last: &Setup| (&*last.grader, &*last.runtime, last.seed) == (audit.grader, audit.runtime, audit.seed);
            if !setups.last().is_some_and(|(_, last)| is_same(last)) {
                let setup = Setup { grader: audit.grader.into(), runtime: audit.runtime.into(), seed: audit.seed };
                setups.push((identities.len(), setup));
            }
            let id = id.map(Written::text).filter(|id| !id.is_empty());
            identities.push(Identity {
                id: id.map_or(0, |id| fingerprint(&id)),
                item: audit.item.and_then(leading_bits).unwrap_or(0),
                sample: short(audit.sample.and_then(leading_bits).unwrap_or(0)),
                references: short(reference.map_or(0, |text| fingerprint(&text.text())) ^ references(graders)),
            });
        })?;
        Ok(Self { table, identities, setups })
    }

    fn setup(&self, index: usize) -> &Setup {
        &self.setups[self.setups.partition_point(|(start, _)| *start <= index) - 1].1
    }

    /// How many rows repeat an earlier one's id, and the first that does.
    pub(super) fn repeats(&self) -> Option<(usize, usize)> {
        let ids = self.identities.iter().map(|identity| identity.id).zip(0_u32..);
        let mut ids: Vec<_> = ids.filter(|(id, _)| *id != 0).collect();
        ids.sort_unstable();
        let repeats = || ids.windows(2).filter(|pair| pair[0].0 == pair[1].0).map(|pair| pair[1].1 as usize);
        Some((repeats().count(), repeats().min()?))
    }
}

/// Ways to recognise a row in the other run, surest first. Each takes an identity and a row number.
type Key = fn(Identity, u32) -> Option<(u64, u64, u32)>;
const KEYS: [Key; 7] = [
    // The first three keep rows that share an id from being crossed.
    |row, _| (row.item != 0).then_some((row.id, row.item, row.sample)),
    |row, _| (row.item != 0).then_some((row.id, row.item, 0)),
    |row, _| (row.id != 0).then_some((row.id, 0, row.sample)),
    |row, _| (row.id != 0).then_some((row.id, 0, 0)),
    // The rest apply only where a side has no id. The same output in the same place means an edited item.
    |row, _| (row.item != 0).then_some((row.item, 0, 0)),
    |row, number| (row.item != 0).then_some((number.into(), 0, row.sample)),
    |_, number| Some((number.into(), 0, 0)),
];

/// For each row of `b`, the index of the same case in `a`.
pub(super) fn pair(a: &Run, b: &Run) -> Vec<Option<u32>> {
    let mut partners = vec![None; b.table.len()];
    let mut taken = vec![false; a.table.len()];
    for (round, key) in KEYS.into_iter().enumerate() {
        let unpaired = |run: &Run, is_free: &dyn Fn(usize) -> bool| {
            let rows = (0_u32..).zip(run.identities.iter().zip(&run.table.numbers));
            let keyed = rows.filter(|(index, _)| is_free(*index as usize)).filter_map(|(index, (row, number))| {
                key(*row, *number).map(|key| (FxBuildHasher.hash_one(key), index))
            });
            let mut keyed: Vec<_> = keyed.collect();
            keyed.sort_unstable();
            keyed
        };
        let mut candidates = unpaired(a, &|index| !taken[index]).into_iter().peekable();
        for (hash, in_b) in unpaired(b, &|index| partners[index].is_none()) {
            while candidates.next_if(|candidate| candidate.0 < hash).is_some() {}
            let Some((_, in_a)) = candidates.next_if(|candidate| candidate.0 == hash) else { continue };
            let (old, new) = (a.identities[in_a as usize], b.identities[in_b as usize]);
            let ids_differ = old.id != 0 && new.id != 0 && old.id != new.id;
            // A row's place alone counts only if a side has no hashes, as a line that was not a row has none.
            let by_place_alone = round == KEYS.len() - 1 && old.item != 0 && new.item != 0;
            if !ids_differ && !by_place_alone {
                (partners[in_b as usize], taken[in_a as usize]) = (Some(in_a), true);
            }
        }
    }
    partners
}

const CAUSES: [&str; 7] = ["output", "reference", "item", "grader", "runtime", "seed", "unknown"];

/// The set of things that differ between two results for one case.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Causes(u8);

impl Causes {
    pub(super) fn between(a: &Run, in_a: usize, b: &Run, in_b: usize) -> Self {
        let (old, new) = (a.identities[in_a], b.identities[in_b]);
        let (before, after) = (a.setup(in_a), b.setup(in_b));
        let (hashed, audited) = (old.item != 0 && new.item != 0, !before.grader.is_empty() && !after.grader.is_empty());
        let item = hashed && old.item != new.item;
        // With the item unchanged, only a new grader can have changed the reference.
        let reference = item && old.references != new.references;
        let differs = [
            hashed && old.sample != new.sample,
            reference,
            item && !reference,
            audited && before.grader != after.grader,
            audited && before.runtime != after.runtime,
            audited && before.seed != after.seed,
            !hashed,
        ];
        Self(differs.into_iter().rev().fold(0, |bits, differs| bits << 1 | u8::from(differs)))
    }

    pub(crate) fn names(self) -> Vec<&'static str> {
        CAUSES.into_iter().enumerate().filter(|(bit, _)| self.0 >> bit & 1 == 1).map(|(_, name)| name).collect()
    }
}

impl Serialize for Causes {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.names().serialize(serializer)
    }
}
