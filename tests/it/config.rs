//! The formats of config, and how mistakes in them are reported.

use serde_json::json;

use crate::support::{Project, SAME, grade};

const ROW: &str = r#"{"want": "yes", "output": "yes"}"#;

#[test]
fn a_mistake_is_reported_with_its_line_and_a_suggestion() {
    let suite = "graders:\n  - type: string_check\n    input: a\n    reference: b\n    operation: eq\n";
    for (config, message) in [
        (
            format!("{suite}    pass_treshold: 1"),
            "g.yaml:6: graders[0].pass_treshold: unknown key\nhint: did you mean `pass_threshold`?",
        ),
        (suite.replace("reference", "refrence"), "g.yaml:4: graders[0].refrence: unknown key"),
        (suite.replace("string_check", "string_chek"), "did you mean `string_check`?"),
        (suite.replace("eq", "[eq]"), "g.yaml:5: graders[0].operation: expected a string, found a list"),
        (format!("{suite}    limits: {{time: 1h}}"), "may only lower"),
        ("graders: []".to_owned(), "no graders"),
    ] {
        grade("g.yaml", &config, ROW).assert_refused(message);
    }
    grade("g.json", &SAME.replace("item.", "itme."), ROW).assert_refused("g.json:2: reference: unknown namespace");
}

#[test]
fn yes_and_no_stay_text_in_yaml() {
    let config = "\u{feff}type: string_check\r\ninput: '{{ item.want }}'\r\nreference: yes\r\noperation: eq\r\n";
    grade("g.yaml", config, ROW).assert_outcomes(&json!([1]));
}

#[test]
fn a_list_scores_the_mean_and_passes_only_if_all_do() {
    let run = grade("g.json", &format!("[{SAME}, {}]", SAME.replace("\"eq\"", "\"ne\"")), ROW);
    run.assert_outcomes(&json!([0.5]));
    let result = &run.results()[0];
    assert_eq!(
        [&result["status"], &result["graders"]["same"]["status"], &result["graders"]["same-2"]["status"]],
        ["fail", "pass", "fail"]
    );
}

#[test]
fn what_the_output_lacks_fails_whatever_the_threshold() {
    let config = r#"{"type": "string_check", "operation": "ne", "pass_threshold": 0,
        "input": "{{ sample.output_json.a }}", "reference": "b"}"#;
    let result = &grade("g.json", config, ROW).results()[0]["graders"]["string_check"];
    assert_eq!(result["status"], "fail");
    assert!(result["reason"].as_str().unwrap().ends_with("the output is not JSON"));
}

#[test]
fn an_item_schema_checks_rows_and_reads_no_files() {
    let project = Project::with(&[("rows.jsonl", &format!("{ROW}\n{{\"output\": \"\"}}")), ("other.json", "{}")]);
    let run = |schema: &str| {
        let config = format!(
            r#"{{"data_source_config": {{"type": "custom", "item_schema": {schema}}}, "testing_criteria": [{SAME}]}}"#
        );
        project.write("eval.json", config);
        project.run("run eval.json rows.jsonl --out -")
    };
    run(r#"{"required": ["want"]}"#).assert_outcomes(&json!([1, "bad_row"]));
    run(&format!(r#"{{"$ref": "file://{}"}}"#, project.path("other.json").display())).assert_refused("item_schema");
}

#[test]
fn a_python_grader_brings_files_from_its_own_folder_only() {
    let project = Project::with(&[
        ("rows.jsonl", ROW),
        ("graders/main.py", "from helpers.scale import HALF\ndef grade(sample, item):\n    return HALF\n"),
        ("graders/helpers/scale.py", "HALF = 0.5\n"),
    ]);
    std::os::unix::fs::symlink("../rows.jsonl", project.path("graders/link")).unwrap();
    let run = |keys: &str| {
        project.write("graders/g.yaml", format!("{{type: python, {keys}}}"));
        project.run("run graders/g.yaml rows.jsonl --out -")
    };
    run("path: main.py, files: [helpers]").assert_outcomes(&json!([0.5]));
    run("path: main.py, files: [../rows.jsonl]").assert_refused("outside the config's folder");
    run("path: main.py, files: [link]").assert_refused("cannot read `link`");
    run("path: ../rows.jsonl").assert_refused("not a .py file");
}

#[tokio::test]
async fn a_config_in_memory_names_no_files() {
    let config = json!({"type": "python", "path": "examples/arithmetic.py"});
    let error = gradebox::Grader::from_value(config.into(), &gradebox::Options::default()).await.err().unwrap();
    assert_eq!(error.to_string(), "path: only a config in a file may name other files");
}
