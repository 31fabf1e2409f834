//! The formats of config, and how mistakes in them are reported.

use serde_json::json;

use crate::support::{Project, Run, SAME, grade};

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
        (suite.replace("eq", "[eq]"), "g.yaml:5: graders[0].operation: expected a string, found [\"eq\"]"),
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

#[test]
fn yaml_that_is_meant_as_text_keeps_its_spelling() {
    let same = "type: string_check\nid: 1\noperation: eq\ninput: {{ sample.output_text }}\nreference: 1.10\n";
    let rows = "{\"output\": \"1.10\", \"ideal\": \"1.10\"}\n{\"output\": \"1.1\", \"ideal\": \"1.10\"}";
    for config in [same, "{type: choice, choices: [1.10, 1.1], aliases: {1.10: 0x1}}", "{type: regex, pattern: 1.10}"] {
        grade("g.yaml", config, rows).assert_outcomes(&json!([1, 0]));
    }
    let run = |graders: &str, cases: &str| {
        Project::with(&[("g.yaml", &format!("graders: [{graders}]\ntest_cases:\n{cases}"))]).run("run g.yaml -o -")
    };
    let answers = ["2.50", "True", "1e3", "+5", "0x1F", "1_000", "12e4567", ".inf", "7"];
    let cases =
        answers.map(|it| format!("- {{é: é, ideal: {it}, output: '{it}'}}\n- {{ideal: ['{it}'], output: {it}}}\n"));
    run("{type: exact_match}", &cases.concat()).assert_outcomes(&vec![1; 2 * answers.len()].into());
    let shared = "- &a {ideal: [x, &b 2.50], output: '2.50'}\n- {<<: *a}\n- {ideal: *b, output: '2.50'}";
    run("{type: exact_match}", shared).assert_outcomes(&json!([1, 1, 1]));
    run("{type: exact_match}, {type: python, source: x}", shared).assert_refused("quote it, or write 2.5");
}

#[test]
fn configs_load_as_people_save_them() {
    let project = Project::with(&[("rows.jsonl", ROW), ("code/one.py", "def grade(sample, item):\r\n\treturn 1\r\n")]);
    for (name, config) in [
        ("g.yaml", "---\ntype: exact_match\nexpected_field: want\nlower: yes\npass_threshold: '1'\n---\n".to_owned()),
        ("g.yaml", "type: python\npath: code\\one.py\nfiles: [code\\one.py]".to_owned()),
        ("g.yaml", "type: regex\ndescription: “Fine”\npattern: |\n  (?x) y e s".to_owned()),
        ("g.yaml", "{type: choice, expected_field: want, choices: [yes, '“no”', \"‘maybe’\"]}".to_owned()),
        ("g.yaml", "type: regex\npattern: “no”|yes|“maybe”".to_owned()),
        ("g.json", format!(r#"{{"$schema": "suite.json", "graders": [{SAME}]}}"#)),
        ("g.json", format!(r#"{{"grader": {SAME}, "model_sample": "no"}}"#)),
        ("g.json", format!(r#"{{"method": {{"type": "reinforcement", "reinforcement": {{"grader": {SAME}}}}}}}"#)),
    ] {
        project.write(name, config);
        project.run(&format!("run {name} rows.jsonl --out -")).assert_outcomes(&json!([1]));
    }
}

#[test]
fn what_would_be_misread_is_refused_by_its_cause() {
    for (name, config, message) in [
        ("g.json", "{\"type\": \"includes\",\n\t\"type\": \"regex\"}", "g.json:2: the key `type` is given twice"),
        ("g.json", "{\"type\": \"includes\",\n}", "trailing commas"),
        ("g.json", r#"{"type": "regex", "pattern": "\byes\b"}"#, "holds a backspace"),
        ("g.json", " \n", "the file is empty"),
        ("g.yaml", "type: regex\npattern: |\n  ^yes$\n", "ends in a line break"),
        ("g.yaml", "type: regex\npattern: “yes”", "g.yaml:2: curly quotes"),
        ("g.yaml", "type: regex\npattern: \"\\d\"", "in single quotes a backslash"),
        ("g.yaml", "type: regex\npattern: !important note", "g.yaml:2: not YAML"),
        ("g.yaml", "type: regex\ntype: includes", "`type` is not allowed here"),
        ("g.yaml", "type:\u{a0}regex\npattern: a", "line 1 has a no-break space"),
        ("g.yaml", "type: includes\n---\ntype: regex", "several YAML documents"),
        ("g.yaml", "{type: fuzzy, threshold: 85}", "from 0 to 1"),
        ("g.yaml", "{type: model_graded, prompt: 'Is {completion} right?'}", "is written {{ completion }}"),
        ("g.yaml", "{type: json_schema, schema: {items: {requried: [a]}}}", "did you mean `required`?"),
        ("g.yaml", "{type: json_schema, schema: {name: a, schema: {type: object}}}", "checks nothing"),
        ("g.py.txt", "def grade(sample, item):\n    return 1", "a grader is a .py"),
    ] {
        grade(name, config, ROW).assert_refused(message);
    }
    let project = Project::with(&[]);
    project.write("g.py", b"x = 1\n# caf\xe9\n");
    project.run("validate g.py").assert_refused("not UTF-8 text, on line 2");
}

/// Checks each of `values` against the schema `$defs/0`, as an item's `x`.
fn check_items(defs: &serde_json::Value, values: &[&str]) -> Run {
    let schema = json!({"properties": {"x": {"$ref": "#/$defs/0"}}, "$defs": defs});
    let graders = json!([{"type": "regex", "pattern": "a"}]);
    let config = json!({"item_schema": schema, "graders": graders, "limits": {"time": "300ms"}});
    let rows: Vec<_> = values.iter().map(|value| format!(r#"{{"output": "a", "x": {value}}}"#)).collect();
    grade("g.json", &config.to_string(), &rows.join("\n"))
}

#[test]
fn an_item_schemas_patterns_cannot_outlast_the_time_limit() {
    let mut random = fastrand::Rng::with_seed(1);
    let long = format!("\"{}\"", (0..1_000_000).map(|_| if random.bool() { 'a' } else { 'b' }).collect::<String>());
    check_items(&json!({"0": {"pattern": "(?=.*x)a"}}), &[&long, "\"ax\"", "\"xa\""]).assert_outcomes(&json!([
        "time_limit",
        1,
        "bad_row"
    ]));
    check_items(&json!({"0": {"pattern": "a[ab]{5000}c"}}), &[&long, "\"a\""])
        .assert_outcomes(&json!(["time_limit", "bad_row"]));
    check_items(
        &json!({"0": {"patternProperties": {"a[ab]{5000}c": false}}}),
        &[&format!("{{{long}: 1}}"), "{\"a\": 1}"],
    )
    .assert_outcomes(&json!(["time_limit", 1]));
}

#[test]
fn an_item_schemas_patterns_may_look_around() {
    let long = |start: &str| format!("\"{start}{}\"", "é".repeat(2000));
    check_items(&json!({"0": {"pattern": r"^(?!x)\p{L}+$"}}), &["\"éa\"", "\"xa\"", "\"a1\"", &long("a"), &long("x")])
        .assert_outcomes(&json!([1, "bad_row", "bad_row", 1, "bad_row"]));
    check_items(&json!({"0": {"pattern": "^(?<n>a)(?!x)"}}), &["\"ab\"", "\"ax\"", &long("a")])
        .assert_outcomes(&json!([1, "bad_row", 1]));
    let keys = |pattern: &str| json!({"0": {"patternProperties": {pattern: true}, "additionalProperties": false}});
    check_items(&keys("^(?!x)"), &["{\"a\": 1}", "{\"x\": 1}", &format!("{{{}: 1}}", long("a"))])
        .assert_outcomes(&json!([1, "bad_row", "time_limit"]));
    check_items(&keys(r"^(a+)+\1$"), &["{\"aa\": 1}", &format!("{{\"{}!\": 1}}", "a".repeat(60))])
        .assert_outcomes(&json!([1, "bad_row"]));
}

#[test]
fn what_the_hosted_service_took_loads_with_a_warning() {
    let like =
        r#"{"type": "string_check", "operation": "like", "input": "{sample.output_text}", "reference": "{sample"}"#;
    for (config, warning) in [
        (like.to_owned(), "g.json:1: input: `sample.output_text` is plain text"),
        (like.replace("{sample.output_text}", "{item.want}").replace("{sample", "{item"), "is written {{ item.want }}"),
        (SAME.replace("\"name\"", "\"operation\": \"ne\", \"name\""), "g.json:1: the key `operation` is given twice"),
    ] {
        let run = grade("g.json", &config, ROW);
        run.assert_outcomes(&json!([1]));
        assert!(run.stderr.contains(warning), "{run:#?}");
    }
    let judge =
        r#"{"type": "score_model", "model": "m", "input": [{"role": "user", "content": "“{sample.output_text}”"}]}"#;
    let run = Project::with(&[("g.json", judge)]).run("validate g.json");
    assert!(run.code == Some(0) && run.stderr.contains("input[0].content: `sample.output_text` is plain"), "{run:#?}");
}

#[test]
fn no_schema_overflows_the_stack() {
    let chain = |length: usize| {
        let link = |to: usize| json!({"$ref": format!("#/$defs/{to}")});
        let links = (0..length).map(|at| (at.to_string(), json!({"anyOf": [link(at + 1), false], "minimum": 0})));
        links.chain([(length.to_string(), json!({"type": "array", "items": link(0)}))]).collect()
    };
    let nested = |depth: usize, inside: &str| format!("{}{inside}{}", "[".repeat(depth), "]".repeat(depth));
    check_items(&chain(400), &[&nested(100, ""), &nested(100, "1"), &nested(1000, "")]).assert_outcomes(&json!([
        1,
        "bad_row",
        "memory_limit"
    ]));
    check_items(&chain(5001), &["[]"]).assert_refused("more than 10000 keywords");
}
