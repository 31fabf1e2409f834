//! How the graders of one list, or the parts of one `multi`, depend on each other.
//!
//! Each grader's config gives its [`Wishes`], by name. [`link`] checks them and gives each [`Node`]
//! its [`Links`], by position, which [`grade_all`] follows.
//!
//! A fallback that need not run repeats its primary's result. So the last fallback of a chain always
//! speaks for the chain, and the graders before it count for nothing.

use futures_util::future::join_all;
use indexmap::IndexSet;

use super::setup::{ConfigError, Fields, OneOrMore, Place};
use super::{Cause, Fatal, GraderResult, Node, Status};
use crate::json::Object;
use crate::row::Row;
use crate::suggest;

/// Linking takes time that grows with the square of this.
const MAX_GRADERS: usize = 1000;

pub(crate) struct Wishes<'a> {
    /// What other graders may call this one.
    names: Vec<&'a str>,
    place: Place,
    weight: Option<f64>,
    requires: Vec<&'a str>,
    fallback_for: Option<&'a str>,
}

impl<'a> Wishes<'a> {
    /// Reads those of a grader in a list.
    pub(crate) fn in_list(fields: &mut Fields<'a>) -> Result<Self, ConfigError> {
        let names = [fields.optional("id")?, fields.optional("name")?].into_iter().flatten().collect();
        let weight = fields.optional("weight")?;
        if weight.is_some_and(|weight| weight < 0.0) {
            return Err(fields.error("weight", "a weight cannot be negative"));
        }
        Self::read(fields, names, weight)
    }

    /// Reads those of the part under `key` in a `multi`, whose formula does the weighing.
    pub(crate) fn in_multi(fields: &mut Fields<'a>, key: &'a str) -> Result<Self, ConfigError> {
        Self::read(fields, vec![key], None)
    }

    fn read(fields: &mut Fields<'a>, names: Vec<&'a str>, weight: Option<f64>) -> Result<Self, ConfigError> {
        let requires = fields.optional("requires")?.map_or_else(Vec::new, |OneOrMore(names)| names);
        Ok(Self { names, place: fields.here(), weight, requires, fallback_for: fields.optional("fallback_for")? })
    }

    fn error(&self, key: &str, message: String) -> ConfigError {
        self.place.clone().key(key).error(message)
    }
}

pub(super) struct Links {
    /// Its weight in the row's score, or `None` if a fallback speaks for it.
    pub share: Option<f64>,
    /// The last of its fallbacks, if it has any.
    pub speaker: Option<usize>,
    primary: Option<usize>,
    requires: Vec<usize>,
    /// It waits only for graders of earlier stages.
    stage: usize,
}

impl Default for Links {
    fn default() -> Self {
        Self { share: Some(1.0), speaker: None, primary: None, requires: Vec::new(), stage: 0 }
    }
}

/// Ties together the graders found at `place`.
pub(crate) fn link(graders: Vec<(Wishes, Node)>, place: &Place) -> Result<Vec<Node>, ConfigError> {
    if graders.is_empty() {
        return Err(place.error("there are no graders here"));
    }
    if graders.len() > MAX_GRADERS {
        return Err(place.error(format!("there are more than {MAX_GRADERS} graders here")));
    }
    let (wishes, mut nodes): (Vec<_>, Vec<_>) = graders.into_iter().unzip();
    link_fallbacks(&wishes, &mut nodes)?;
    for (index, wish) in wishes.iter().enumerate() {
        for name in wish.requires.iter().collect::<IndexSet<_>>() {
            let required = find(name, &wishes).map_err(|problem| wish.error("requires", problem))?;
            let speaker = nodes[required].links.speaker.unwrap_or(required);
            nodes[index].links.requires.push(speaker);
        }
    }
    assign_stages(&wishes, &mut nodes)?;
    match nodes.iter().filter_map(|node| node.links.share).sum::<f64>() {
        total if total > 0.0 && total.is_finite() => Ok(nodes),
        _ => Err(place.error("the weights must add up to a finite number above 0")),
    }
}

fn find(name: &str, wishes: &[Wishes]) -> Result<usize, String> {
    let mut found = wishes.iter().enumerate().filter(|(_, wish)| wish.names.contains(&name));
    match (found.next(), found.next()) {
        (Some((index, _)), None) => Ok(index),
        (Some(_), Some(_)) => Err(format!("several graders are called `{name}`")),
        (None, _) => {
            let known: Vec<_> = wishes.iter().filter_map(|wish| wish.names.first().copied()).collect();
            let hint = if known.is_empty() { "give it an `id`".to_owned() } else { suggest::hint(name, &known) };
            Err(format!("unknown grader `{name}`\nhint: {hint}"))
        }
    }
}

fn link_fallbacks(wishes: &[Wishes], nodes: &mut [Node]) -> Result<(), ConfigError> {
    let mut fallbacks = vec![None; nodes.len()];
    for (index, wish) in wishes.iter().enumerate() {
        let Some(name) = wish.fallback_for else { continue };
        let primary = find(name, wishes).map_err(|problem| wish.error("fallback_for", problem))?;
        if let Some(earlier) = fallbacks[primary].replace(index) {
            let error = wish.error("fallback_for", format!("`{name}` already has a fallback"));
            return Err(error.with_hint(format!("make this one the fallback for `{}`", nodes[earlier].name)));
        }
        nodes[index].links.primary = Some(primary);
    }
    for (first, head) in wishes.iter().enumerate().filter(|(_, wish)| wish.fallback_for.is_none()) {
        let chain: Vec<_> = std::iter::successors(Some(first), |&index| fallbacks[index]).collect();
        let (last, weight) = (chain[chain.len() - 1], head.weight.unwrap_or(1.0));
        for index in chain {
            if wishes[index].weight.is_some_and(|own| own.total_cmp(&weight).is_ne()) {
                let problem = format!("a fallback takes the weight of `{}`, {weight}", nodes[first].name);
                return Err(wishes[index].error("weight", problem));
            }
            nodes[index].links.share = (index == last).then_some(weight);
            nodes[index].links.speaker = (index != last).then_some(last);
        }
    }
    Ok(())
}

fn assign_stages(wishes: &[Wishes], nodes: &mut [Node]) -> Result<(), ConfigError> {
    let mut waiting = vec![true; nodes.len()];
    let awaited = |node: &Node, waiting: &[bool]| {
        node.links.primary.iter().chain(&node.links.requires).copied().find(|&other| waiting[other])
    };
    for stage in 0..nodes.len() {
        let is_ready = |&index: &usize| waiting[index] && awaited(&nodes[index], &waiting).is_none();
        for index in (0..nodes.len()).filter(is_ready).collect::<Vec<_>>() {
            (nodes[index].links.stage, waiting[index]) = (stage, false);
        }
    }
    // Whoever still waits leads to a cycle, within as many steps as there are graders.
    let walk = |from| std::iter::successors(from, |&index: &usize| awaited(&nodes[index], &waiting));
    let Some(start) = walk(waiting.iter().position(|&waits| waits)).nth(nodes.len()) else { return Ok(()) };
    let between = walk(Some(start)).skip(1).take_while(|&index| index != start);
    let names: Vec<_> = [start].into_iter().chain(between).chain([start]).map(|index| &*nodes[index].name).collect();
    let key =
        if nodes[start].links.primary.is_some_and(|primary| waiting[primary]) { "fallback_for" } else { "requires" };
    Err(wishes[start].error(key, format!("a cycle: `{}`", names.join("` waits for `"))))
}

/// Grades with all of `nodes`. Those of one stage run at once, so that their waits overlap.
pub(crate) async fn grade_all(nodes: &[Node], row: &Row, seed: u64) -> Result<Vec<GraderResult>, Fatal> {
    if let [only] = nodes {
        return Ok(vec![only.grade(row, seed).await?]);
    }
    let mut results = vec![None; nodes.len()];
    for stage in 0..=nodes.iter().map(|node| node.links.stage).max().unwrap_or(0) {
        let earlier = &results;
        let due = nodes.iter().enumerate().filter(|(_, node)| node.links.stage == stage);
        let graded = join_all(due.map(|(index, node)| async move {
            match skipped(node, earlier) {
                Some(result) => (index, Ok(result)),
                None => (index, node.grade(row, seed).await),
            }
        }));
        for (index, result) in graded.await {
            results[index] = Some(result?);
        }
    }
    Ok(results.into_iter().flatten().collect())
}

/// The result of a grader that is not to run. An error is handed on, never turned into a score.
fn skipped(node: &Node, earlier: &[Option<GraderResult>]) -> Option<GraderResult> {
    let primary = node.links.primary.and_then(|index| earlier[index].as_ref());
    let required = node.links.requires.iter().filter_map(|&index| earlier[index].as_ref());
    let cause = (primary.filter(|primary| primary.status != Status::Fail))
        .or_else(|| required.filter(|result| result.status != Status::Pass).max_by_key(|result| result.status))?;
    let (score, outcome) = match cause.status {
        Status::Pass => (cause.score, "passed"),
        Status::Fail => (Some(0.0), "failed"),
        Status::Error => (None, "erred"),
    };
    Some(GraderResult {
        name: node.name.clone(),
        status: cause.status,
        score,
        error: cause.error.clone(),
        reason: Some(format!("not run, since `{}` {outcome}", cause.name)),
        tallies: vec![("skipped".into(), 1)],
        logs: String::new(),
        parts: Vec::new(),
        threshold: node.threshold,
        input: None,
        reference: None,
        details: Object::from_iter([("skipped", true.into())]),
        cause: Some(Cause::HandedOn),
        share: node.links.share,
    })
}
