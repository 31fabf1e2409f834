//! Every limit ends in its own kind of error, and costs only its own row.

use serde_json::json;

use crate::snippets::check;
use crate::support::Project;

#[test]
fn time_cannot_be_outlasted() {
    let late = || json!("time_limit");
    check(
        "time = '300ms'",
        &[
            ("while True: pass", late()),
            ("while True:\n try:\n  while True: pass\n except BaseException: pass", late()),
            ("import re; re.match('(x+)+y', 'x' * 80)", late()),
            ("time.sleep(1e6)", late()),
            ("while True: time.sleep(1e-6)", late()),
            ("while True: os.urandom(1 << 20)", late()),
            ("class Slow(float):\n def __float__(self):\n  while True: pass\nscore = Slow()", late()),
            ("time.sleep(0.1)", json!(1)),
        ],
    );
}

#[test]
fn memory_is_refused_and_can_be_handled() {
    let full = || json!("memory_limit");
    check(
        "memory = '128 MiB'",
        &[
            ("bytearray(200 << 20)", full()),
            ("bytearray(1 << 40)", full()),
            ("kept = []\nwhile True: kept.append(bytes(5000))", full()),
            ("try: bytearray(200 << 20)\nexcept MemoryError: score = 0.5", json!(0.5)),
            ("for _ in range(5): bytearray(50 << 20)", json!(1)),
            (
                "from _gradebox import host\n_, w = host.pipe()\nb = bytearray(80 << 20)\nwhile True:\n _, w = host.pipe()\n os.write(w, b)",
                full(),
            ),
        ],
    );
}

#[test]
fn disk_counts_the_length_of_live_files() {
    let full = || json!("disk_limit");
    check(
        "disk = '1 MiB'",
        &[
            ("open('a', 'wb').write(bytes(2 << 20))", full()),
            ("for n in range(9): open(f'a{n}', 'wb', 0).write(bytes(1 << 18))", full()),
            ("open('a', 'wb').truncate(1 << 40)", full()),
            ("f = open('a', 'wb', 0); f.seek((1 << 62) + 5); f.write(b'x')", full()),
            ("os.pwrite(os.open('a', os.O_WRONLY | os.O_CREAT), b'x', 1 << 21)", full()),
            (
                "kept = []\nfor _ in range(9):\n kept.append(open('a', 'wb', 0)); os.remove('a'); kept[-1].write(bytes(1 << 18))",
                full(),
            ),
            ("for _ in range(9): open('a', 'wb', 0).write(bytes(1 << 20))", json!(1)),
            ("for _ in range(9):\n open('a', 'wb', 0).write(bytes(1 << 19)); os.replace('a', 'b')", json!(1)),
        ],
    );
}

#[test]
fn entries_and_descriptors_are_counted() {
    check(
        "files = 10\nopen_files = 5",
        &[
            ("for n in range(11): os.mkdir(f'd{n}')", json!("disk_limit")),
            ("for n in range(10): open(f'f{n}', 'w').close()", json!(1)),
            ("kept = [open('f', 'w') for _ in range(6)]", json!("disk_limit")),
            ("kept = [open('f', 'w') for _ in range(5)]", json!(1)),
        ],
    );
}

#[test]
fn logs_are_cut_and_large_results_refused() {
    let run = check(
        "logs = '10 B'\noutput = '2 KiB'\ntime = '300ms'",
        &[
            ("print('0123456789' * 100_000)", json!(1)),
            ("print('so far', end='')\nwhile True: pass", json!("time_limit")),
            ("score = {'score': 1, 'reason': 'r' * 3000}", json!("invalid_result")),
            ("raise ValueError('v' * 100_000)", json!("exception")),
        ],
    );
    let logs = |row: usize| run.results()[row]["graders"]["grader"]["logs"].clone();
    assert_eq!([logs(0), logs(1), logs(2)], ["0123456789", "", "so far"]);
}

#[test]
fn recursion_ends_in_recursion_error_or_one_row() {
    let caught =
        |body: &str| format!("sys.setrecursionlimit(10**8)\ntry:\n {body}\nexcept RecursionError: score = 0.5");
    check(
        "",
        &[
            (&caught("import functools; f = functools.cache(lambda n: f(n + 1)); f(0)"), json!(0.5)),
            (&caught("import json; json.loads('[' * 3_000_000)"), json!(0.5)),
            (&caught("import functools; f = functools.cache(lambda n: n and f(n - 1)); f(15_000)"), json!(1)),
            ("def f(): f()\nf()", json!("exception")),
        ],
    );
}

#[test]
fn host_work_for_a_child_is_on_the_calls_clock() {
    let start = "
import multiprocessing
from rapidfuzz.distance import Levenshtein
def start():
    child = multiprocessing.Process(target=Levenshtein.distance, args=('ab' * 200_000, 'bca' * 200_000))
    child.start(); child.join(0.1); child.kill()
";
    check(
        "time = '1s'",
        &[
            (&format!("{start}start()"), json!(1)),
            (&format!("{start}for _ in range(12): start()"), json!("time_limit")),
        ],
    );
}

#[test]
fn children_share_one_native_stack_allowance() {
    let script = "
import json, multiprocessing
def dive():
    try: json.loads('[' * 3_000_000)
    except RecursionError: time.sleep(1)
children = [multiprocessing.Process(target=dive) for _ in range(2)]
for child in children: child.start()
for child in children: child.join()
score = any(child.exitcode for child in children)
";
    check("", &[(script, json!(1))]);
}

#[test]
fn a_child_cannot_use_up_its_graders_native_stack() {
    let script = "
import json, multiprocessing
dived = multiprocessing.Event()
def dive():
    try: json.loads('[' * 3_000_000)
    except RecursionError: return 0.5
multiprocessing.Process(target=lambda: (dive(), dived.set(), time.sleep(99))).start()
dived.wait()
score = dive()
";
    check("", &[(script, json!(0.5))]);
}

#[test]
fn children_are_bounded_in_number_and_depth() {
    let crowd = "
import multiprocessing
for score in range(99):
    try: multiprocessing.Process(target=time.sleep, args=(99,)).start()
    except OSError: break
";
    let chain = "
import multiprocessing
def below():
    child = multiprocessing.Process(target=lambda: sys.exit(below() + 1))
    try: child.start()
    except OSError: return 0
    child.join()
    return child.exitcode
score = below()
";
    check("depth = 3", &[(crowd, json!(32)), (chain, json!(3))]);
}

#[test]
fn a_pipe_counts_for_all_the_memory_that_it_holds() {
    let script = "
from _gradebox import host
for _ in range(12):
    reader, writer = host.pipe()
    os.write(writer, bytes(12 << 20))
    os.read(reader, 8 << 20)
";
    let drained = format!("{script}    os.read(reader, 8 << 20)");
    check("memory = '160 MiB'", &[(script, json!("memory_limit")), (&drained, json!(1))]);
}

#[test]
fn a_candidate_leaves_its_grader_a_part_of_every_limit() {
    let after = |hog: &str, need: &str| {
        let hog = format!(
            "import multiprocessing, os, time\nkept, block = [], bytes(5_000_001)\ntry:\n while True: {hog}\nexcept OSError: pass"
        );
        format!("import gradebox\nwith gradebox.load({hog:?}):\n {need}")
    };
    let snippets = [
        after("kept.append(os.pipe()); os.write(kept[-1][1], block)", "bytearray(24 << 20)"),
        after("open('a', 'ab', 0).write(bytes(1 << 10))", "open('a', 'wb', 0).write(bytes(1 << 17))"),
        after("kept.append(os.mkdir(str(len(kept))))", "os.makedirs('a/b/c')"),
    ];
    check("memory = '256 MiB'\ndisk = '1 MiB'\nfiles = 100", &snippets.each_ref().map(|code| (&**code, json!(1))));
    let crowded = after("multiprocessing.Process(target=time.sleep, args=(99,)).start()", "gradebox.run('')");
    check("", &[(&crowded, json!(1))]);
}

#[test]
fn host_work_is_held_to_the_memory_limit() {
    let table = |side| {
        format!("from rapidfuzz import process\nscore = len(process.cdist([''] * {side}, [''] * {side})) / {side}")
    };
    check("memory = '256 MiB'", &[(&table(1500), json!(1)), (&table(9000), json!("memory_limit"))]);
}

#[test]
fn every_way_of_leaving_is_an_exception() {
    let ways = ["sys.exit(0)", "os._exit(0)", "os._exit(255)", "os.abort()", "import _host; _host.call(b'?')"];
    check("", &ways.map(|code| (code, json!("exception"))));
}

#[test]
fn a_limit_broken_while_loading_is_named() {
    for (limit, body) in [
        ("time = '200ms'", "while True: pass"),
        ("memory = '128 MiB'", "bytearray(200 << 20)"),
        ("memory = '1 MiB'", "pass"),
        ("disk = '1 KiB'", "open('a', 'wb', 0).write(bytes(5000))"),
    ] {
        let grader = format!("{body}\ndef grade(sample, item): return 1");
        let project = Project::with(&[("grader.py", &grader), ("rows.jsonl", "{}"), ("limits.toml", limit)]);
        let name = limit.split(' ').next().unwrap();
        project.run("run grader.py rows.jsonl --limits limits.toml").assert_refused(&format!("{name} limit"));
    }
}

#[test]
fn a_grader_over_the_source_limit_is_refused() {
    let grader = format!("{}\ndef grade(sample, item): return 1", "#".repeat(1000));
    let project = Project::with(&[("grader.py", &grader), ("rows.jsonl", "{}"), ("limits.toml", "source = 1000")]);
    let run = project.run("run grader.py rows.jsonl --limits limits.toml");
    run.assert_refused("source");
    run.assert_refused("limit");
}

#[test]
fn a_candidates_timeout_is_multiplied_by_native_slowdown() {
    let grader = json!({"type": "code_exec", "tests_field": "tests", "timeout": 0.05}).to_string();
    let row = json!({"completion": "import time\ndef f(): time.sleep(0.2)", "tests": "assert f() is None"}).to_string();
    for (limits, score) in [("native_slowdown = 2", 0), ("native_slowdown = 100", 1)] {
        let project = Project::with(&[("grader.json", &grader), ("rows.jsonl", &row), ("limits.toml", limits)]);
        project.run("run grader.json rows.jsonl --out - --limits limits.toml").assert_outcomes(&json!([score]));
    }
}
