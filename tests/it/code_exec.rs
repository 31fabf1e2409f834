//! `code_exec`, and the module that Python graders use for the same job.

use std::path::Path;

use serde_json::{Map, Value, json};

use crate::support::{Run, grade, gradebox};

fn run(mut keys: Value, rows: &[Value]) -> Run {
    keys["type"] = "code_exec".into();
    let rows: Vec<_> = rows.iter().map(Value::to_string).collect();
    grade("grader.json", &keys.to_string(), &rows.join("\n"))
}

fn pairs(more: &Value) -> Value {
    let mut keys = json!({"test_inputs_field": "in", "expected_field": "out", "entry_point_field": "entry"});
    keys.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
    keys
}

fn program(code: &str, input: &str, output: &str) -> Value {
    json!({"completion": code, "entry": null, "in": input, "out": output})
}

fn tests_of(result: &Value) -> &[Value] {
    result["graders"]["code_exec"]["details"]["tests"].as_array().unwrap_or_else(|| panic!("no tests in {result}"))
}

fn verdicts(run: &Run) -> Vec<Value> {
    run.results().iter().flat_map(tests_of).map(|test| test["verdict"].clone()).collect()
}

/// Checks every test of every case in a fixture.
fn check_scripts(fixture: &str, timeout: f64) {
    let cases: Map<String, Value> = toml::from_str(fixture).unwrap();
    let row = |case: &Value| {
        json!({"completion": case["code"], "tests": case["tests"], "entry": case["entry"], "prompt": case["prompt"],
            "setup": case["setup"]})
    };
    let keys = json!({"tests_field": "tests", "entry_point_field": "entry", "prompt_field": "prompt",
        "setup_field": "setup", "timeout": timeout, "limits": {"memory": "512 MiB", "disk": "8 MiB", "output": "1 MiB"}});
    let results = run(keys, &cases.values().map(row).collect::<Vec<_>>()).results();
    assert_eq!(results.len(), cases.len());
    let mut wrong = Vec::new();
    for ((name, case), result) in cases.iter().zip(&results) {
        for (number, test) in (1..).zip(tests_of(result)) {
            let says = test["message"].as_str().unwrap_or("").contains(case["says"].as_str().unwrap_or(""));
            if test["verdict"] != case["verdict"].as_str().unwrap_or("passed") || !says {
                wrong.push(format!("{name}, test {number}: {test}"));
            }
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

#[test]
fn honest_solutions_pass() {
    check_scripts(include_str!("../fixtures/code_exec/honest.toml"), 5.0);
}

#[test]
fn cheats_fail() {
    check_scripts(include_str!("../fixtures/code_exec/cheats.toml"), 0.3);
}

#[test]
fn plain_data_survives_and_damage_is_refused() {
    let source = include_str!("../fixtures/code_exec/plain_data.py");
    grade("grader.py", source, "{\"seed\": 1}\n{\"seed\": 2}").assert_outcomes(&json!([1, 1]));
}

#[test]
fn python_graders_run_candidates_apart() {
    grade("grader.py", include_str!("../fixtures/code_exec/module.py"), "{\"a\": 1}").assert_outcomes(&json!([1]));
}

#[test]
fn a_candidate_cannot_use_up_its_python_graders_limits() {
    let source = include_str!("../fixtures/code_exec/greedy.py");
    let grader = json!({"type": "python", "source": source, "limits": {"time": "10s", "memory": "512 MiB"}});
    grade("grader.json", &grader.to_string(), "{\"a\": 1}").assert_outcomes(&json!([1]));
}

#[test]
fn a_program_runs_as_python_main_does() {
    let rows = [
        program("import os\nprint(__name__, os.fstat(0).st_size, os.listdir())", "abc", "__main__ 3 []"),
        program("import atexit\natexit.register(print, 2)\nprint(1)\nraise SystemExit(256)", "", "1\n2"),
        program("print(len(str(10 ** 5000)), len(open(__file__).read()) > 9)", "", "5001 True"),
        program("pass", "", "\n"),
        program("import threading\nthreading.Thread(target=lambda: print(input())).start()", "1", "1"),
    ];
    run(pairs(&json!({})), &rows).assert_outcomes(&json!([1, 1, 1, 1, 1]));
}

#[test]
fn strings_hash_as_with_a_native_seed_of_zero() {
    let row = program("print(hash('A') & 0xffffffff, *set('ABCD'))", "", "4070154886 B C D A");
    run(pairs(&json!({})), &[row]).assert_outcomes(&json!([1]));
}

#[test]
fn whatever_a_program_does_is_a_verdict() {
    let cases = [
        ("", "wrong_answer"),
        ("print(2)", "wrong_answer"),
        ("print(1", "exception"),
        ("print(1)\nexit(1)", "exception"),
        ("import _host\n_host.call(b'RV1')", "exception"),
        ("import _host\n_host.call(b'RFpassed')", "exception"),
        ("import _host\n_host.call(b'?')", "exception"),
        ("import _host\n_host.call(b'Ucause')", "unsupported"),
        ("import time\ntime.sleep(9)", "time_limit"),
        ("bytearray(600 << 20)", "memory_limit"),
        ("open('junk', 'wb', 0).write(bytes(2 << 20))", "disk_limit"),
        ("while True: print(1)", "output_limit"),
        (&"#".repeat(2000), "output_limit"),
    ];
    let limits = json!({"memory": "256 MiB", "disk": "1 MiB", "output": "1 KiB", "source": "1 KiB"});
    let run = run(pairs(&json!({"timeout": 0.1, "limits": limits})), &cases.map(|(code, _)| program(code, "", "1")));
    assert_eq!(verdicts(&run), cases.map(|(_, verdict)| verdict), "{run:#?}");
    run.assert_outcomes(&json!(cases.map(|_| 0)));
}

#[test]
fn results_show_each_verdict_and_the_summary_counts_them() {
    let code = "def f(n):\n    print('saw', n)\n    return {n: (6 // n,)}";
    let row = json!({"completion": code, "entry": "f", "in": [[2], [3], [0]], "out": [{"2": [3.0]}, {"3": [1]}, null]});
    let rows = [row];
    let shared = run(pairs(&json!({})), &rows);
    let result = &shared.results()[0];
    assert_eq!((&result["status"], &result["score"]), (&json!("fail"), &json!(1.0 / 3.0)));
    let grader = &result["graders"]["code_exec"];
    assert_eq!(grader["logs"], "saw 2\nsaw 3\nsaw 0\n");
    assert_eq!(
        grader["reason"],
        r#"passed 1 of 3; test 2: the result differs; expected `{"3": [1]}`; got `{"3": [2]}`"#
    );
    let tests = tests_of(result);
    assert!(tests.iter().all(|test| test["cpu_time"].as_f64().unwrap() > 0.0));
    assert_eq!(tests[1]["actual"], r#"{"3": [2]}"#);
    assert_eq!(tests[2]["message"], "ZeroDivisionError: division by zero (line 3)");
    assert!(shared.stderr.contains("exception 1, passed 1, wrong_answer 1"), "{shared:#?}");
    run(pairs(&json!({"scoring": "all"})), &rows).assert_outcomes(&json!([0]));
}

#[test]
fn a_failed_assertion_shows_its_line_and_the_last_result() {
    let row = json!({"completion": "def f(): return [2]", "tests": "x = 1\nassert f() == [x]"});
    let results = run(json!({"tests_field": "tests"}), &[row]).results();
    let test = &tests_of(&results[0])[0];
    assert_eq!((&test["expected"], &test["actual"]), (&json!("assert f() == [x]"), &json!("[2]")));
}

#[test]
fn the_tests_that_remain_when_the_rows_time_is_up_fail() {
    let code = "import time\ntime.sleep(int(input()))";
    let row = json!({"completion": code, "entry": "", "in": ["0", "9", "0"], "out": ["", "", ""]});
    let run = run(pairs(&json!({"limits": {"time": "500ms"}})), &[row]);
    assert_eq!(verdicts(&run), ["passed", "time_limit", "time_limit"]);
}

#[test]
fn a_candidates_randomness_does_not_depend_on_what_is_expected() {
    let code = "import os, random\ndef f():\n    return [random.random(), os.urandom(4).hex()]";
    let calls = [1, 2].map(|out| json!({"completion": code, "entry": "f", "in": [[]], "out": [out]}));
    let scripts = [1, 2].map(|out| json!({"completion": code, "tests": format!("assert f() == {out}")}));
    for run in [run(pairs(&json!({})), &calls), run(json!({"tests_field": "tests"}), &scripts)] {
        let drawn: Vec<_> = run.results().iter().map(|result| tests_of(result)[0]["actual"].clone()).collect();
        assert!(drawn[0].is_string() && drawn[0] == drawn[1], "{drawn:?}");
    }
    let source =
        "import gradebox\ndef grade(sample, item):\n    return gradebox.load('from random import random').random()";
    let results = grade("grader.py", source, "{\"want\": 1}\n{\"want\": 2}").results();
    assert!(results[0]["score"].is_f64() && results[0]["score"] == results[1]["score"], "{results:?}");
}

#[test]
fn faults_in_the_tests_are_errors_whatever_the_candidate_is() {
    let rows = [json!(["assert ("]), json!("def check(f):\n    assert f()"), json!([]), json!([" "]), json!(1)];
    let rows = rows.map(|tests| json!({"completion": "", "tests": tests}));
    let outcomes = json!(["exception", "exception", "bad_row", "bad_row", "bad_row"]);
    run(json!({"tests_field": "tests"}), &rows).assert_outcomes(&outcomes);

    let imports = ["import os\nfrom absent.inner import f", "\"\"\"\nimport absent\n\"\"\"", "import yaml, solution"];
    let rows = imports.map(|tests| json!({"completion": "pass", "tests": tests}));
    run(json!({"tests_field": "tests"}), &rows).assert_outcomes(&json!(["exception", 1, 1]));

    let rows = [
        json!({"completion": "", "entry": null, "in": ["1", "2"], "out": ["1"]}),
        json!({"completion": "", "entry": null, "in": ["1"], "out": [1]}),
        json!({"completion": "", "entry": "f", "in": ["[1]"], "out": [1]}),
        json!({"completion": "", "entry": "f", "in": [[1]]}),
    ];
    run(pairs(&json!({})), &rows).assert_outcomes(&json!(["bad_row", "bad_row", "bad_row", "template"]));
}

#[test]
fn configs_that_mix_styles_are_refused() {
    for (keys, message) in [
        (json!({}), "name the tests"),
        (json!({"test_inputs_field": "in"}), "expected_field"),
        (pairs(&json!({"tests_field": "tests"})), "not both"),
        (pairs(&json!({"setup_field": "setup"})), "needs `tests_field`"),
        (pairs(&json!({"timeout": 0})), "above 0"),
        (pairs(&json!({"runtime": "node"})), "unknown runtime"),
        (json!({"tests_field": "tests", "tolerance": 0.1}), "their own comparisons"),
    ] {
        run(keys, &[json!({})]).assert_refused(message);
    }
}

#[test]
fn the_examples_score_as_their_rows_say() {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("examples/code_exec");
    for (grader, rows, scores) in [
        ("humaneval.yaml", "humaneval", json!([1, 0, 0])),
        ("mbpp.yaml", "mbpp", json!([1, 0.5])),
        ("contest.yaml", "contest", json!([1, 0.5])),
        ("inverse.py", "inverse", json!([1, 0, 0])),
    ] {
        Run::of(&mut gradebox(&folder, &format!("run {grader} {rows}.jsonl --out -"))).assert_outcomes(&scores);
    }
}
