//! The kernels against the textbook tables, on lengths either side of a word and of a strip.

use fastrand::Rng;

use super::lcs;
use super::levenshtein::{self, Weights};
use super::script::{self, Edit, Kind};
use crate::metrics::Budget;

fn pairs() -> impl Iterator<Item = (Vec<u32>, Vec<u32>)> {
    let mut random = Rng::with_seed(7);
    (0..120).map(move |_| {
        let alphabet = random.choice([0..2, 0..6, 250..270]).unwrap();
        let mut sequence = || {
            let length = random.choice([0, 2, 5, 62, 127, 190, 255, 300]).unwrap() + random.usize(..4);
            (0..length).map(|_| random.u32(alphabet.clone())).collect()
        };
        (sequence(), sequence())
    })
}

/// `reach` is how far apart the symbols of a swap may be: 0 for no swaps.
fn table(a: &[u32], b: &[u32], [insert, delete, replace]: [usize; 3], reach: usize) -> usize {
    let mut cost = vec![vec![0; b.len() + 1]; a.len() + 1];
    for i in 0..=a.len() {
        for j in 0..=b.len() {
            if i == 0 || j == 0 {
                cost[i][j] = i * delete + j * insert;
                continue;
            }
            let replaced = cost[i - 1][j - 1] + replace * usize::from(a[i - 1] != b[j - 1]);
            cost[i][j] = replaced.min(cost[i - 1][j] + delete).min(cost[i][j - 1] + insert);
            let earlier = |symbols: &[u32], wanted| symbols.iter().rev().take(reach).position(|&it| it == wanted);
            if let (Some(up), Some(left)) = (earlier(&a[..i - 1], b[j - 1]), earlier(&b[..j - 1], a[i - 1])) {
                cost[i][j] = cost[i][j].min(cost[i - 2 - up][j - 2 - left] + up + left + 1);
            }
        }
    }
    cost[a.len()][b.len()]
}

fn applied(edits: &[Edit], a: &[u32], b: &[u32]) -> Vec<u32> {
    let mut result = a.to_vec();
    for edit in edits.iter().rev() {
        match edit.kind {
            Kind::Replace => result[edit.source] = b[edit.target],
            Kind::Insert => result.insert(edit.source, b[edit.target]),
            Kind::Delete => drop(result.remove(edit.source)),
        }
    }
    result
}

#[test]
fn distances_equal_the_full_table() {
    let budget = Budget::unlimited();
    for (a, b) in pairs() {
        assert_eq!(lcs::indel(&a, &b, &budget), Ok(table(&a, &b, [1, 1, 2], 0)));
        assert_eq!(levenshtein::unit::<false>(&a, &b, &budget), Ok(table(&a, &b, [1; 3], 0)));
        assert_eq!(levenshtein::unit::<true>(&a, &b, &budget), Ok(table(&a, &b, [1; 3], 1)));
        assert_eq!(levenshtein::damerau(&a, &b, &budget), Ok(table(&a, &b, [1; 3], usize::MAX)));
        let weights = Weights { insert: 2, delete: 3, replace: 4 };
        assert_eq!(weights.distance(&a, &b, &budget), Ok(table(&a, &b, [2, 3, 4], 0) as u64));
    }
}

#[test]
fn scripts_are_shortest_and_lead_to_the_target() {
    let budget = Budget::unlimited();
    for (a, b) in pairs() {
        for (edits, replace) in [(script::levenshtein(&a, &b, 0, &budget), 1), (script::indel(&a, &b, &budget), 2)] {
            let edits = edits.unwrap();
            assert_eq!(edits.len(), table(&a, &b, [1, 1, replace], 0));
            assert_eq!(applied(&edits, &a, &b), b);
        }
    }
}
