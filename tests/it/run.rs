//! `gradebox run`: order, streaming, the summary, and care for files.

use std::fmt::Write as _;
use std::io::{BufRead, BufReader, Read, Write};
use std::path::Path;
use std::process::Stdio;

use rustix::process::{Pid, Signal, kill_process};
use serde_json::{Value, json};

use crate::support::{Project, Run, SAME, grade, gradebox};

pub(crate) fn many_rows(count: usize) -> String {
    (0..count).fold(String::new(), |mut rows, id| {
        writeln!(rows, r#"{{"id": {id}, "want": "0", "output": "{}"}}"#, id % 2).unwrap();
        rows
    })
}

#[test]
fn the_examples_score() {
    let examples = Path::new(env!("CARGO_MANIFEST_DIR")).join("examples");
    let run = |args| Run::of(&mut gradebox(&examples, args));
    run("run arithmetic.py arithmetic.jsonl --out -").assert_outcomes(&json!([1, 1, 1, 0, 0]));
    run("run citation.yaml citation.jsonl --out -").assert_outcomes(&json!([1, 0.75, 0.25, 0]));
}

#[test]
fn results_keep_the_order_of_the_rows() {
    let project = Project::with(&[("g.json", SAME), ("rows.jsonl", &many_rows(20_000))]);
    let results = project.run("run g.json rows.jsonl --out - --jobs 4").results();
    assert_eq!(results.len(), 20_000);
    assert!(results.iter().enumerate().all(|(row, result)| result["row"] == row && result["id"] == row));
}

#[test]
fn rows_that_wait_overlap_on_one_job() {
    let source = "import time\ndef grade(sample, item):\n    began = time.time()\n    time.sleep(1)\n    \
                  return {'score': began, 'reason': repr(time.time())}\n";
    let project = Project::with(&[("g.py", source), ("rows.jsonl", &many_rows(2))]);
    let results = project.run("run g.py rows.jsonl --out - --jobs 1").results();
    let first_ended: f64 = results[0]["graders"]["g"]["reason"].as_str().unwrap().parse().unwrap();
    assert!(results[1]["score"].as_f64().unwrap() < first_ended);
}

#[test]
fn the_summary_counts_errors_apart() {
    let multi = format!(r#"{{"type": "multi", "graders": {{"a": {SAME}}}, "calculate_output": "2 * a"}}"#);
    let project =
        Project::with(&[("g.json", &multi), ("rows.jsonl", &format!("7\n{}{{\"output\": \"\"}}", many_rows(2)))]);
    let run = project.run("run g.json rows.jsonl");
    assert_eq!(run.code, Some(3));
    assert_eq!(
        run.stdout.lines().skip(2).collect::<Vec<_>>(),
        [
            "grader  passed  failed  errored  pass rate    mean  mean, errors as 0",
            "multi        1       1        2      25.0%  1.0000             0.5000",
            "  a          1       1        2      25.0%  0.5000             0.2500",
            "",
            "bad_row (1 row, first at row 0): line 1: a row must be an object, not a number",
            "template (1 row, first at row 3): `item.want` does not resolve: `item` has no key `want`, only `output`",
        ]
    );
}

#[test]
fn slips_in_the_arguments_are_named() {
    let project = Project::with(&[("g.json", SAME), ("rows.csv", "want,reply,language\na,a,en\n")]);
    project.run("run rows.csv g.json").assert_refused("GRADER comes first");
    project.run("validate g.json g.py").assert_refused("GRADER comes first");
    project.run("run g.json rows.csv --out out.csv").assert_refused("out.csv would hold JSON Lines");
    project.run("run g.json rows.csv --summary out.md").assert_refused("end its name in .json");
    project.run("run g.json rows.csv --out /dev/stdout --summary -").assert_refused("two outputs");
    for (flags, hint) in [
        ("", "--output-field can name one of `want`, `reply`, `language`"),
        ("--output-field reply --by langauge", "did you mean `language`?"),
        ("--output-field reply --keep want,language", "repeat the option"),
    ] {
        let run = project.run(&format!("run g.json rows.csv {flags}"));
        assert!(run.stderr.contains(hint), "{run:#?}");
    }
    assert!(!project.run("run g.json rows.csv --redact").stderr.contains("reply"));
}

#[test]
#[cfg(target_os = "linux")]
fn a_summary_that_cannot_be_written_is_a_failure() {
    let project = Project::with(&[("g.json", SAME), ("rows.jsonl", &many_rows(1))]);
    let full = std::fs::File::options().write(true).open("/dev/full").unwrap();
    Run::of(project.command("run g.json rows.jsonl").stdout(full)).assert_refused("cannot write standard output");
}

#[test]
fn terminal_escapes_are_shown_not_obeyed() {
    let run = grade("g.json", &SAME.replace("same", r"\u001b[2J"), &many_rows(1));
    assert!(run.stderr.contains(r"\u{1b}[2J") && !run.stderr.contains('\x1b'), "{run:?}");
}

#[test]
fn no_file_is_overwritten_unasked_and_no_input_ever() {
    let rows = many_rows(1);
    let project = Project::with(&[("g.json", SAME), ("rows.jsonl", &rows), ("out.jsonl", "old"), ("bad.json", "{}")]);
    std::fs::hard_link(project.path("rows.jsonl"), project.path("alias.jsonl")).unwrap();
    project.run("run g.json rows.jsonl --out out.jsonl").assert_refused("--overwrite");
    project.run("run bad.json rows.jsonl --out out.jsonl --overwrite").assert_refused("required");
    project.run("run g.json rows.jsonl --out alias.jsonl --overwrite").assert_refused("an input");
    project.run("run g.json rows.jsonl --out g.json --overwrite").assert_refused("an input");
    let redirected = std::fs::File::open(project.path("rows.jsonl")).unwrap();
    Run::of(project.command("run g.json - --out rows.jsonl --overwrite").stdin(redirected)).assert_refused("an input");
    assert_eq!([project.read("out.jsonl"), project.read("rows.jsonl")], ["old", &rows]);

    assert_eq!(project.run("run g.json rows.jsonl --out out.jsonl --overwrite").code, Some(0));
    assert!(project.read("out.jsonl").starts_with(r#"{"row":0"#));
}

#[test]
fn results_arrive_while_input_is_open_and_ctrl_c_ends_cleanly() {
    let project = Project::with(&[("g.json", SAME)]);
    let mut child = project
        .command("run g.json - --out -")
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    let (mut stdin, mut stdout) = (child.stdin.take().unwrap(), BufReader::new(child.stdout.take().unwrap()));
    for row in 0..3 {
        writeln!(stdin, r#"{{"want": "0", "output": "0"}}"#).unwrap();
        let mut line = String::new();
        stdout.read_line(&mut line).unwrap();
        assert_eq!(serde_json::from_str::<Value>(&line).unwrap()["row"], row);
    }
    kill_process(Pid::from_child(&child), Signal::INT).unwrap();
    let ended = child.wait_with_output().unwrap();
    assert_eq!(ended.status.code(), Some(130));
    assert!(ended.stderr.starts_with(b"Interrupted after 3 rows"));
}

#[test]
fn a_closed_pipe_is_success() {
    let project = Project::with(&[("g.json", SAME), ("rows.jsonl", &many_rows(20_000))]);
    let mut child =
        project.command("run g.json rows.jsonl --out -").stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    child.stdout.take().unwrap().read_exact(&mut [0]).unwrap();
    let ended = child.wait_with_output().unwrap();
    assert_eq!((ended.status.code(), ended.stderr), (Some(0), Vec::new()));
}

#[test]
fn some_rows_can_be_picked_and_replayed() {
    let source =
        "def grade(sample, item):\n    print('saw\\n' + item['want'])\n    return {'score': 0.25, 'reason': 'so-so'}\n";
    let parts = format!(r#"{{"a": {SAME}, "b": {{"type": "python", "path": "g.py"}}}}"#);
    let multi = format!(r#"{{"type": "multi", "graders": {parts}, "calculate_output": "a + b"}}"#);
    let project = Project::with(&[("g.json", &multi), ("g.py", source), ("rows.jsonl", &many_rows(9))]);
    let rows = |flags: &str| -> Value {
        let results = project.run(&format!("run g.json rows.jsonl --out - {flags}")).results();
        results.iter().map(|result| result["row"].clone()).collect()
    };
    assert_eq!([rows("--first 2"), rows("--only 7"), rows("--row 4")], [json!([0, 1]), json!([7]), json!([4])]);
    assert_eq!(rows("--only 1 --id-field output"), json!([1, 3, 5, 7]));
    let redacted = project.run("run g.json rows.jsonl --out - --redact --row 5").results();
    assert_eq!(rows(&format!("--only {}", redacted[0]["id"].as_str().unwrap())), json!([5]));
    project.run("run g.json rows.jsonl --only 70").assert_refused("no row has the id `70`");
    assert_eq!(
        project.run("run g.json rows.jsonl --only 7").stdout.lines().take(10).collect::<Vec<_>>(),
        [
            "row 7 (id 7): fail, score 0.25",
            "  output: 1",
            "  reference: 0",
            "  multi: fail, score 0.25 (passes at 0.5)",
            "    a: fail, score 0 (passes at 0.5)",
            "    b: fail, score 0.25 (passes at 0.5)",
            "      reason: so-so",
            "      logs:",
            "        | saw",
            "        | 0",
        ]
    );
}
