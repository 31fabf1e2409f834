//! The wire format of a [`Request`], which `guest/rapidfuzz/_kernel.py` writes.
//!
//! A header of four bytes (task, measure, form, whether to simplify), a 32-bit count of queries
//! and four doubles (the cutoff, three parameters) is followed by the queries and then the
//! choices. All numbers are little-endian. Sequences are parted by a byte that UTF-8 never uses.

use super::measure::{Distance, Form, Measure};
use crate::metrics::edit::levenshtein::Weights;
use crate::metrics::fuzzy::{Scorer, Text};
use crate::metrics::{Budget, Held, Refusal};

const SEPARATOR: u8 = 0xFF;
/// Starts a sequence that is not a string, but 32-bit numbers in hexadecimal.
const NUMBERS: u8 = 0xFE;
/// A [`Text`], its smallest allocation, and room for their list to grow.
const BYTES_PER_TEXT: usize = 64;

#[derive(Clone, Copy)]
pub(super) enum Task {
    /// Scores every query against every choice.
    Matrix(Measure),
    /// Scores each query against the choice in the same place.
    Pairs(Measure),
    /// Finds where the partial ratio is best.
    Alignment,
    Script(Script),
    /// Returns the query after `default_process`.
    Simplify,
}

impl Task {
    /// The most that its linear tables take for each symbol of a pair.
    pub(super) fn bytes_per_symbol(self) -> usize {
        match self {
            Self::Matrix(measure) | Self::Pairs(measure) => match measure {
                Measure::Fuzz(Scorer::Ratio | Scorer::Quick) => 2,
                Measure::Fuzz(_) | Measure::Distance(Distance::Damerau | Distance::JaroWinkler, _) => 32,
                Measure::Distance(..) => 8,
            },
            Self::Alignment => 32,
            Self::Script(_) => 96,
            Self::Simplify => 8,
        }
    }
}

#[derive(Clone, Copy)]
pub(super) enum Script {
    Levenshtein,
    Indel,
    Hamming,
}

pub(super) struct Request<'a> {
    pub(super) task: Task,
    pub(super) queries: usize,
    pub(super) cutoff: f64,
    pub(super) parameters: [f64; 3],
    simplify: bool,
    body: &'a [u8],
}

fn take<const N: usize>(bytes: &mut &[u8]) -> Result<[u8; N], Refusal> {
    let (head, rest) = bytes.split_first_chunk().ok_or(Refusal::Malformed)?;
    *bytes = rest;
    Ok(*head)
}

fn pick<T: Copy>(options: &[T], number: u8) -> Result<T, Refusal> {
    options.get(usize::from(number)).copied().ok_or(Refusal::Malformed)
}

impl<'a> Request<'a> {
    pub(super) fn parse(mut bytes: &'a [u8]) -> Result<Self, Refusal> {
        let [task, number, form, simplify] = take(&mut bytes)?;
        let queries = u32::from_le_bytes(take(&mut bytes)?) as usize;
        let mut double = || take(&mut bytes).map(f64::from_le_bytes);
        let (cutoff, parameters) = (double()?, [double()?, double()?, double()?]);
        let measure = || match form.checked_sub(1) {
            None => pick(&Measure::SCORERS, number).map(Measure::Fuzz),
            Some(form) => Ok(Measure::Distance(pick(&Distance::ALL, number)?, pick(&Form::ALL, form)?)),
        };
        let task = match task {
            0 => Task::Matrix(measure()?),
            1 => Task::Pairs(measure()?),
            2 => Task::Alignment,
            3 => Task::Script(pick(&[Script::Levenshtein, Script::Indel, Script::Hamming], number)?),
            4 => Task::Simplify,
            _ => return Err(Refusal::Malformed),
        };
        Ok(Self { task, queries, cutoff, parameters, simplify: simplify != 0, body: bytes })
    }

    /// The sequences, with the memory that they take.
    pub(super) fn texts<'b>(&self, budget: &'b Budget) -> Result<(Vec<Text>, Held<'b>), Refusal> {
        let count = self.count();
        let held = budget.hold(1, self.body.len() * size_of::<u32>() + count * BYTES_PER_TEXT)?;
        let mut texts = Vec::with_capacity(count);
        let mut start = 0;
        for end in memchr::memchr_iter(SEPARATOR, self.body).chain([self.body.len()]) {
            budget.spend(50 + 2 * (end - start))?;
            let mut text = decode(&self.body[start..end])?;
            if self.simplify {
                text.simplify();
            }
            texts.push(text);
            start = end + 1;
        }
        Ok((texts, held))
    }

    fn count(&self) -> usize {
        memchr::memchr_iter(SEPARATOR, self.body).count() + 1
    }

    /// Costs are capped at 32 bits, so that no distance overflows.
    pub(super) fn weights(&self) -> Weights {
        let [insert, delete, replace] = self.parameters.map(|cost| whole(cost).min(u32::MAX.into()));
        Weights { insert, delete, replace }
    }

    /// The expected length of an edit script.
    pub(super) fn hint(&self) -> u64 {
        whole(self.cutoff)
    }

    /// A rough bound on the work, from the sizes alone.
    pub(super) fn most_steps(&self) -> usize {
        let size = self.body.len();
        let cells = (size / 2).saturating_mul(size / 2);
        let (Task::Matrix(measure) | Task::Pairs(measure)) = self.task else {
            return if matches!(self.task, Task::Simplify) { 8 * size } else { cells };
        };
        let uneven = self.parameters.iter().any(|&cost| whole(cost) != 1);
        let table = match measure {
            Measure::Fuzz(Scorer::Ratio | Scorer::Quick | Scorer::TokenSort | Scorer::TokenSet) => cells / 64,
            Measure::Fuzz(_) => cells,
            Measure::Distance(Distance::Levenshtein, _) if uneven => cells.saturating_mul(2),
            Measure::Distance(Distance::Damerau, _) => cells.saturating_mul(4),
            Measure::Distance(..) => cells / 16,
        };
        table.saturating_add(self.count().saturating_mul(size).saturating_mul(8))
    }
}

#[expect(clippy::cast_possible_truncation, clippy::cast_sign_loss, reason = "saturating is wanted")]
fn whole(number: f64) -> u64 {
    number as u64
}

fn decode(bytes: &[u8]) -> Result<Text, Refusal> {
    if let [NUMBERS, digits @ ..] = bytes {
        let bytes = hex::decode(digits).map_err(|_| Refusal::Malformed)?;
        let symbols = bytes.as_chunks().0.iter().copied().map(u32::from_le_bytes).collect();
        return Ok(Text { symbols, wide: true });
    }
    if bytes.is_ascii() {
        return Ok(Text { symbols: bytes.iter().copied().map(u32::from).collect(), wide: false });
    }
    // Python's strings may hold lone surrogates, which `str` refuses.
    let code_point = |encoded: &[u8]| {
        let lead = u32::from(encoded[0]) & (0xFF >> encoded[0].leading_ones());
        encoded[1..].iter().fold(lead, |bits, byte| bits << 6 | u32::from(byte & 0x3F))
    };
    let mut symbols = Vec::with_capacity(bytes.len());
    symbols.extend(bytes.chunk_by(|_, next| next & 0xC0 == 0x80).map(code_point));
    let wide = symbols.iter().any(|&symbol| symbol > 0xFF);
    Ok(Text { symbols, wide })
}
