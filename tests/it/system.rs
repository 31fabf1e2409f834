//! Threads, signals and processes in Python graders. Each function in `tests/graders/system/` is one row: those
//! named `works_*` assert what native Python does, and those named `unsupported_*` must be refused.

use std::fmt::Write;

use serde_json::{Value, json};

use crate::support::grade;

const GRADE: &str = "\ndef grade(sample, item):\n    globals()[item['case']]()\n    return 1\n";

fn check(source: &str) {
    let functions = source.lines().filter_map(|line| line.strip_prefix("def ")?.strip_suffix("():"));
    let (mut rows, mut expected) = (String::new(), Vec::new());
    for name in functions {
        expected.push(match name.split_once('_') {
            Some(("works", _)) => json!(1),
            Some(("unsupported", _)) => json!("unsupported"),
            _ => continue,
        });
        writeln!(rows, "{}", json!({"item": {"id": name, "case": name}, "sample": {}})).unwrap();
    }
    assert!(!expected.is_empty());
    grade("cases.py", &format!("{source}{GRADE}"), &rows).assert_outcomes(&Value::Array(expected));
}

#[test]
fn threads_take_turns() {
    check(include_str!("../graders/system/threads.py"));
}

#[test]
fn signals_and_event_loops_work() {
    check(include_str!("../graders/system/signals.py"));
}

#[test]
fn multiprocessing_forks() {
    check(include_str!("../graders/system/forks.py"));
}

#[test]
fn subprocess_runs_python() {
    check(include_str!("../graders/system/commands.py"));
}

#[test]
fn threads_and_timers_of_the_module_body_are_there_for_every_row() {
    let source = "
import threading, time
from concurrent.futures import ThreadPoolExecutor
FIRED, POOL = [], ThreadPoolExecutor()
POOL.submit(int).result()
threading.Timer(0.002, FIRED.append, [1]).start()

def grade(sample, item):
    time.sleep(0.004)
    return POOL.submit(len, FIRED).result()
";
    grade("grader.py", source, &"{\"item\": {}, \"sample\": {}}\n".repeat(300)).assert_outcomes(&json!(vec![1; 300]));
}
