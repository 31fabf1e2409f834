//! Gates, slices, and the reports for CI.

use std::process::Stdio;

use serde_json::{Value, json};

use crate::run::many_rows;
use crate::support::{Project, SAME};

/// `en` passes 3 of 3. `fr` passes 1, fails 1 and errs on 1.
const ROWS: &str = r#"{"lang": "en", "want": "a", "output": "a"}
{"lang": "en", "want": "a", "output": "a"}
{"lang": "en", "want": "a", "output": "a"}
{"lang": "fr", "want": "a", "output": "a"}
{"lang": "fr", "want": "a", "output": "b"}
{"lang": "fr", "output": "b"}
"#;

fn project() -> Project {
    Project::with(&[("g.json", SAME), ("rows.jsonl", ROWS)])
}

#[test]
fn gates_decide_the_exit_status() {
    let project = project();
    for (flags, status) in [
        ("", 3),
        ("--max-errors 1", 0),
        ("--max-errors 0", 1),
        ("--min-pass-rate 0.6", 3),
        ("--min-pass-rate 0.7", 1),
        ("--min-pass-rate 66.6% --max-errors 1", 0),
        ("--min-pass-rate 0.6 --max-errors 1 --by lang", 1),
        ("--min-pass-rate 0.3 --max-errors 1 --by lang", 0),
        ("--min-score 0.7 --max-errors 1", 1),
        ("--min-score 0.6 --max-errors 1", 0),
        ("--min-pass-rate 80% --first 5", 0),
        ("--min-pass-rate 90", 2),
        ("--min-score nan", 2),
        ("--min-score 0 --by langauge", 2),
    ] {
        let run = project.run(&format!("run g.json rows.jsonl {flags}"));
        assert_eq!(run.code, Some(status), "{flags}: {run:#?}");
    }
}

#[test]
fn neither_rounding_nor_an_error_tips_the_mean() {
    let status = |formula: &str, rows: &str, flags: &str| {
        let multi = format!(r#"{{"type": "multi", "graders": {{"a": {SAME}}}, "calculate_output": "{formula}"}}"#);
        Project::with(&[("g.json", &multi), ("rows.jsonl", rows)]).run(&format!("run g.json rows.jsonl {flags}")).code
    };
    assert_eq!(status("0.1 + 0 * a", &many_rows(10), "--min-score 0.1"), Some(0));
    assert_eq!(status("0 * a - 1", ROWS, "--min-score -0.9 --max-errors 1"), Some(1));
    assert_eq!(status("a", "{}", "--min-score 0 --max-errors 1"), Some(1));
}

#[test]
fn slices_and_gates_are_summed_up() {
    let project = project();
    let run = project.run("run g.json rows.jsonl --by lang --min-pass-rate 0.5 --summary -");
    for line in
        ["fr         1       1        1      33.3%  0.5000", "missed --min-pass-rate 0.5 for lang = fr: got 0.3333"]
    {
        assert!(run.stderr.contains(line), "{run:#?}");
    }
    let summary: Value = serde_json::from_str(&run.stdout).unwrap();
    let french = json!({"value": "fr", "rows": 3, "passed": 1, "failed": 1, "errored": 1,
        "pass_rate": 1.0 / 3.0, "mean": 0.5, "mean_with_errors": 1.0 / 3.0});
    assert_eq!(summary["slices"]["lang"][1], french);
    let gate = json!({"gate": "min-pass-rate", "field": "lang", "value": "fr", "bound": 0.5, "actual": 1.0 / 3.0, "met": false});
    assert_eq!(summary["gates"][2], gate);
    assert_eq!([&summary["all"]["mean"], &summary["graders"]["same"]["passed"]], [&json!(0.8), &json!(4)]);
    assert_eq!([&summary["complete"], &summary["errors"][0]["kind"]], [&json!(true), &json!("template")]);
}

#[test]
fn a_run_and_its_report_have_the_same_slices() {
    let rows = ["10", "\"\"", "\"x\"", "NaN", "2"].map(|n| format!(r#"{{"n": {n}, "want": "a", "output": "a"}}"#));
    let project = Project::with(&[("g.json", SAME), ("rows.jsonl", &rows.join("\n"))]);
    let json = |args| serde_json::from_str::<Value>(&project.run(args).stdout).unwrap();
    let slices = json("run g.json rows.jsonl --by n --out r.jsonl --summary -")["slices"]["n"].take();
    let values: Value = slices.as_array().unwrap().iter().map(|slice| slice["value"].clone()).collect();
    assert_eq!(values, json!(["2", "10", "x", null]));
    assert_eq!(json("report r.jsonl --by n --json")["slices"][0]["values"], slices);
}

#[test]
fn junit_keeps_hostile_text_as_text() {
    let project = project();
    let hostile = "]]><a b=\"&\">\0\u{1b}\u{ffff}\n";
    project.write("rows.jsonl", format!("{ROWS}{}", json!({"id": hostile, "want": "a", "output": hostile})));
    assert_eq!(project.run("run g.json rows.jsonl --junit j.xml --max-errors 0").code, Some(1));
    let xml = project.read("j.xml");
    for part in [
        r#"<testsuites name="gradebox" tests="8" failures="3" errors="1" "#,
        r#"<testsuite name="g" tests="7" failures="2" errors="1" "#,
        r#"<testcase classname="g" name="row 0"/>"#,
        r#"name="row 5"><error type="template" message="`item.want` does not resolve"#,
        r#"name="]]&gt;&lt;a b=&quot;&amp;&quot;&gt;\u{0}\u{1b}\u{ffff}&#10;"><failure type="fail" message="same: fail, score 0">"#,
        r#"name="--max-errors 0"><failure type="gate" message="missed --max-errors 0: got 1">"#,
    ] {
        assert!(xml.contains(part), "{part} in {xml}");
    }
    assert!(!xml.contains(['\0', '\u{1b}', '\u{ffff}']) && !xml.contains("<a "));
}

#[test]
fn a_report_replaces_only_an_earlier_report() {
    let project = project();
    project.write("notes.txt", "mine");
    for _ in 0..2 {
        assert_eq!(project.run("run g.json rows.jsonl --junit j.xml --summary s.json").code, Some(3));
    }
    project.run("run g.json rows.jsonl --summary notes.txt").assert_refused("already exists");
    project.run("run g.json rows.jsonl --junit rows.jsonl --overwrite").assert_refused("an input");
    project.run("run g.json rows.jsonl --out new --summary ./new").assert_refused("two outputs");
    project.run("run g.json rows.jsonl --out - --summary -").assert_refused("two outputs");
    assert_eq!([project.read("notes.txt"), project.read("rows.jsonl")], ["mine", ROWS]);
}

#[test]
fn a_closed_pipe_does_not_pass_a_gate() {
    let project = Project::with(&[("g.json", SAME), ("rows.jsonl", &many_rows(2000))]);
    let mut command = project.command("run g.json rows.jsonl --out - --min-pass-rate 1");
    let mut child = command.stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
    drop(child.stdout.take());
    assert_eq!(child.wait().unwrap().code(), Some(1));
}
