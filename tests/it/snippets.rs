//! Runs pieces of Python as the rows of one grader, each beside the outcome that it must have.

use serde_json::{Value, json};

use crate::support::{Project, Run};

/// A snippet scores 1 unless it sets `score`.
const GRADER: &str = "
import os, sys, time

def grade(sample, item):
    names = {'score': 1, 'os': os, 'sys': sys, 'time': time}
    exec(item['code'], names)
    return names['score']
";

/// Checks each snippet's score or kind of error under `limits`, and that a plain row after each is unharmed.
#[track_caller]
pub(crate) fn check(limits: &str, snippets: &[(&str, Value)]) -> Run {
    let plain = ("assert os.listdir('/tmp') == []", json!(1));
    let all: Vec<_> = snippets.iter().flat_map(|snippet| [snippet, &plain]).collect();
    let rows: Vec<_> = all.iter().map(|(code, _)| json!({"item": {"code": code}}).to_string()).collect();
    let project = Project::with(&[("grader.py", GRADER), ("rows.jsonl", &rows.join("\n")), ("limits.toml", limits)]);
    let run = Run::of(project.command("run grader.py rows.jsonl --out - --limits limits.toml").env("SECRET", "1"));
    run.assert_outcomes(&all.iter().map(|(_, outcome)| outcome.clone()).collect());
    run
}
