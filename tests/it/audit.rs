//! What ties a result to its row and grader, the format of results, and redaction.

use std::fs;
use std::path::Path;

use gradebox::RowResult;
use serde_json::{Value, json};

use crate::support::{Project, SAME, grade};

const RUN_FIXTURE: &str = "run grader.yaml rows.jsonl --keep label --by family --seed 7";

fn fixtures() -> Project {
    let project = Project::with(&[]);
    for entry in fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures/results")).unwrap() {
        let entry = entry.unwrap();
        project.write(entry.file_name().to_str().unwrap(), fs::read(entry.path()).unwrap());
    }
    project
}

/// For each row, the first row with the same `hash`.
fn alike(results: &[Value], hash: &str) -> Vec<usize> {
    let first = |result: &Value| results.iter().position(|other| other["audit"][hash] == result["audit"][hash]);
    results.iter().filter_map(first).collect()
}

#[test]
fn a_result_has_the_documented_form() {
    let mut result = grade("g.json", SAME, r#"{"id": 4, "want": "84", "output": "82"}"#).results().remove(0);
    for hash in ["item", "sample", "grader"] {
        assert_eq!(hex::decode(result["audit"][hash].take().as_str().unwrap()).unwrap().len(), 16);
    }
    let same = json!({"status": "fail", "score": 0.0, "error": null, "reason": null, "logs": "", "parts": {}, "threshold": 0.5});
    let audit = json!({"format": 1, "item": null, "sample": null, "grader": null, "runtime": env!("CARGO_PKG_VERSION"), "seed": 0});
    let expected = json!({"row": 0, "id": 4, "status": "fail", "score": 0.0, "error": null, "graders": {"same": same},
        "output": "82", "reference": "84", "audit": audit});
    assert_eq!(result, expected);
}

#[test]
fn format_1_opens_whole_and_its_hashes_still_hold() {
    let project = fixtures();
    for (file, flag) in [("v1.jsonl", ""), ("v1-redacted.jsonl", "--redact")] {
        let text = project.read(file);
        for line in text.split_inclusive('\n') {
            assert_eq!(RowResult::from_line(line.as_bytes()).unwrap().to_line(), line.as_bytes());
        }
        let run = project.run(&format!("{RUN_FIXTURE} --out {file} --resume {flag}"));
        assert!(run.code == Some(3) && run.stdout.contains("after 6 rows from before"), "{run:#?}");
        assert_eq!(project.read(file), text);
    }
}

#[test]
fn the_output_and_the_rest_of_a_row_are_hashed_apart() {
    let rows = r#"{"want": "a", "n": 1, "output": "x"}
        { "completion":"\u0078", "n":1, "want":"a" }
        {"want": "a", "n": 1, "output": "y"}
        {"want": "a", "n": 1.0, "output": "x"}
        {"item": {"want": "a", "n": 1}, "sample": {"output_text": "x", "output_tools": []}}
        {"item": {"want": "a", "n": 1}, "sample": {"output_text": "x", "output_tools": []}, "more": 1}
        {"item": {"want": "a", "n": 1, "output": "x"}, "sample": {"output_text": "x", "output_tools": []}}"#;
    let results = grade("g.json", SAME, rows).results();
    assert_eq!(alike(&results, "item"), [0, 0, 0, 3, 0, 5, 6]);
    assert_eq!(alike(&results, "sample"), [0, 0, 2, 0, 0, 0, 0]);

    let rows = "{\"ideal\": \"a\", \"said\": \"x\"}\n{\"ideal\": \"a\", \"said\": \"y\"}";
    let results = grade("g.yaml", "{type: exact_match, response_field: said}", rows).results();
    assert_eq!((alike(&results, "item"), alike(&results, "sample")), (vec![0, 0], vec![0, 1]));
    assert_eq!(results[1]["output"], "y");

    let suite = "{graders: [{type: exact_match}], test_cases: [{id: 1, ideal: a}]}";
    let results = grade("g.yaml", suite, "{\"id\": 1, \"output\": \"x\"}\n{\"id\": 1, \"output\": \"y\"}").results();
    assert_eq!((alike(&results, "item"), alike(&results, "sample")), (vec![0, 0], vec![0, 1]));
}

#[test]
fn the_graders_hash_covers_its_files_and_limits_but_not_its_place_or_cases() {
    let config = "graders: [{type: python, path: g.py, files: [key.txt]}]\ntest_cases: [{id: 1, output: a}]\n";
    let source = "def grade(sample, item):\n    return 1\n";
    let project = Project::with(&[("less.toml", "time = '1m'"), ("same.toml", "time = '120s'")]);
    let hash = |folder: &str, changed: (&str, &str), flags: &str| {
        for (name, text) in [("g.yaml", config), ("g.py", source), ("key.txt", "1"), changed] {
            project.write(&format!("{folder}/{name}"), text);
        }
        project.run(&format!("run {folder}/g.yaml --out - {flags}")).results().remove(0)
    };
    let results = [
        hash(".", ("other", ""), ""),
        hash("moved", ("g.yaml", &format!("# A comment\n{}", config.replace("id: 1", "id: 2"))), "--limits same.toml"),
        hash(".", ("g.py", &source.replace('1', "0")), ""),
        hash(".", ("key.txt", "2"), ""),
        hash(".", ("g.yaml", &config.replace("type:", "pass_threshold: 1, type:")), ""),
        hash(".", ("other", ""), "--limits less.toml"),
    ];
    assert_eq!(alike(&results, "grader"), [0, 0, 2, 3, 4, 5]);
}

#[test]
fn the_graders_hash_covers_how_yaml_is_spelt() {
    let hashed = |config: &str, spellings: [&str; 3]| {
        let result = |typed| grade("g.yaml", &config.replace('@', typed), r#"{"output": "a"}"#).results().remove(0);
        alike(&spellings.map(result), "grader")
    };
    let same = "{type: string_check, operation: eq, input: a, reference: @}";
    for config in [same, &format!("[{same}]"), &format!("grader: {same}"), "{type: choice, choices: [a, @]}"] {
        assert_eq!(hashed(config, ["1.1", "1.10", "1.1 "]), [0, 1, 0]);
    }
    assert_eq!(hashed(same, ["{{ item.a }}", "{{ item.b }}", "{{item.a}}"]), [0, 1, 0]);
}

#[test]
fn a_long_output_is_written_once_and_cut() {
    let row = json!({"want": "a", "output": format!("<{}>", "é".repeat(500_000))}).to_string();
    let run = grade("g.json", &format!("[{SAME}, {SAME}, {SAME}]"), &row);
    let half = "é".repeat(4095);
    assert_eq!(run.results()[0]["output"], format!("<{half}\n[983620 bytes cut]\n{half}>"));
    assert!(run.stdout.len() < 18_000);
}

#[test]
fn redaction_leaves_no_text_anywhere_and_changes_no_score() {
    let project = fixtures();
    project.write("rows.jsonl", project.read("rows.jsonl").repeat(2));
    let everything = |flags: &str| {
        let run = project.run(&format!("{RUN_FIXTURE} --out - --junit j.xml --summary s.json --min-score 1 {flags}"));
        (run.results(), [run.stdout, run.stderr, project.read("j.xml"), project.read("s.json")].concat())
    };
    let ((plain, plain_text), (redacted, text)) = (everything(""), everything("--redact"));
    let replayed = everything("--redact --only silent").1;
    let secrets =
        "capital 1234567890 geography Paris Zürich Geneva scarlet crimson ochre silent turquoise ZeroDivision starts";
    for secret in secrets.split(' ') {
        assert!(plain_text.contains(secret) && !text.contains(secret) && !replayed.contains(secret), "{secret}");
    }
    for pointer in
        ["/status", "/score", "/error/kind", "/fields/label", "/audit/item", "/graders/blend/parts/close/score"]
    {
        assert!(plain.iter().zip(&redacted).all(|(a, b)| a.pointer(pointer) == b.pointer(pointer)), "{pointer}");
    }
}

#[test]
fn duplicate_ids_are_reported_and_still_graded() {
    let run = grade(
        "g.json",
        SAME,
        &["7", "\"a\"", "null", "\"7\"", "null", "7"].map(|id| format!("{{\"id\": {id}}}\n")).concat(),
    );
    assert_eq!(run.results().len(), 6);
    assert!(run.stderr.contains("duplicate ids in 2 rows, first `7` at rows 0 and 3"), "{run:#?}");
}
