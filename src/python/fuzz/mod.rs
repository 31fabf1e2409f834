//! The host's half of the guest package `rapidfuzz`.
//!
//! [`answer`] takes a [`Request`], which names a [`Task`] and carries sequences. The guest chooses
//! every byte of it, so all work and memory are charged to a [`Budget`].

mod measure;
mod request;
#[cfg(test)]
mod tests;

use request::{Request, Script, Task};

use crate::metrics::edit::script::{self, Edit};
use crate::metrics::fuzzy::{Text, partial_alignment};
use crate::metrics::{Budget, Refusal, fraction};
use crate::sandbox::{Call, Stop};

/// About a millisecond.
const HEAVY_STEPS: usize = 1_000_000;

/// What a call can count on without waiting for the machine.
const LIGHT_MEMORY: usize = 16 << 20;

/// Answers within what is left of `caller`'s limits.
pub(super) async fn answer(caller: &Call, request: &[u8]) -> Result<Vec<u8>, Stop> {
    // A short request can need a large table, so its size says little. Most are refused before any work is done.
    let mut reply = within(caller, LIGHT_MEMORY, request).await?;
    if reply == Err(Refusal::OutOfMemory) {
        caller.take_room().await;
        reply = within(caller, usize::MAX, request).await?;
    }
    reply.map_err(|refusal| match refusal {
        Refusal::OutOfTime => Stop::Time,
        Refusal::OutOfMemory => Stop::Memory,
        Refusal::Malformed => super::door::malformed(),
    })
}

/// Tries with at most `memory`, on another thread if that could take long.
async fn within(caller: &Call, memory: usize, request: &[u8]) -> Result<Result<Vec<u8>, Refusal>, Stop> {
    // The other thread needs a copy of the request.
    let Some(memory) = memory.min(caller.memory_left()).checked_sub(request.len()) else {
        return Ok(Err(Refusal::OutOfMemory));
    };
    let mut budget = Budget::new(caller.time_left(), memory);
    if !is_heavy(request) {
        return Ok(call(request, &budget));
    }
    let interest = budget.while_wanted();
    let work = || {
        let request = request.to_vec();
        move || call(&request, &budget)
    };
    caller.offload(work, || interest.spent()).await
}

/// Answers with little-endian doubles, or for [`Task::Simplify`] with UTF-8.
fn call(request: &[u8], budget: &Budget) -> Result<Vec<u8>, Refusal> {
    let request = Request::parse(request)?;
    let (texts, _held) = request.texts(budget)?;
    let (queries, choices) = texts.split_at_checked(request.queries).ok_or(Refusal::Malformed)?;
    let longest = |texts: &[Text]| texts.iter().map(|text| text.symbols.len()).max().unwrap_or_default();
    let _tables = budget.hold(longest(queries) + longest(choices), request.task.bytes_per_symbol())?;
    match (request.task, queries, choices) {
        (Task::Matrix(measure), ..) => {
            let pairs = queries.iter().flat_map(|a| choices.iter().map(move |b| (a, b)));
            let count = queries.len().saturating_mul(choices.len());
            scores(measure, &request, pairs, count, budget)
        }
        (Task::Pairs(measure), ..) => scores(measure, &request, queries.iter().zip(choices), queries.len(), budget),
        (Task::Alignment, [a], [b]) => {
            let found = partial_alignment(&a.symbols, &b.symbols, request.cutoff, budget)?;
            let places = [found.source.start, found.source.end, found.target.start, found.target.end];
            Ok(found.score.to_le_bytes().into_iter().chain(doubles(places)).collect())
        }
        (Task::Script(kind), [a], [b]) => {
            let (a, b) = (&a.symbols, &b.symbols);
            let edits = match kind {
                Script::Levenshtein => script::levenshtein(a, b, request.hint(), budget)?,
                Script::Indel => script::indel(a, b, budget)?,
                Script::Hamming => script::hamming(a, b).collect(),
            };
            let fields = |edit: Edit| doubles([edit.kind as usize, edit.source, edit.target]);
            Ok(edits.into_iter().flat_map(fields).collect())
        }
        (Task::Simplify, [text], []) => {
            let letters = text.symbols.iter().copied().filter_map(char::from_u32);
            Ok(letters.collect::<String>().into_bytes())
        }
        _ => Err(Refusal::Malformed),
    }
}

/// Whether answering could take more than about a millisecond.
fn is_heavy(request: &[u8]) -> bool {
    Request::parse(request).is_ok_and(|request| request.most_steps() > HEAVY_STEPS)
}

fn scores<'a>(
    measure: measure::Measure,
    request: &Request,
    pairs: impl Iterator<Item = (&'a Text, &'a Text)>,
    count: usize,
    budget: &Budget,
) -> Result<Vec<u8>, Refusal> {
    let _held = budget.hold(count, size_of::<f64>())?;
    let mut reply = Vec::new();
    reply.try_reserve_exact(count.saturating_mul(size_of::<f64>())).map_err(|_| Refusal::OutOfMemory)?;
    for (a, b) in pairs {
        budget.spend(100 + 4 * (a.symbols.len() + b.symbols.len()))?;
        reply.extend(measure.score(a, b, request, budget)?.to_le_bytes());
    }
    Ok(reply)
}

fn doubles<const N: usize>(numbers: [usize; N]) -> impl Iterator<Item = u8> {
    numbers.into_iter().flat_map(|number| fraction(number, 1).to_le_bytes())
}
