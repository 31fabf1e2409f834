//! `calibrate`, `compare` and `report`. The page itself is tested in a browser, by tests/report.

use serde_json::{Value, json};

use crate::support::{Project, SAME};

/// tests/fixtures/analysis/record.py refreshes it.
const RECORDED: &str = include_str!("../fixtures/analysis/recorded.json");

fn lines(rows: impl IntoIterator<Item = Value>) -> String {
    rows.into_iter().map(|row| row.to_string() + "\n").collect()
}

/// A result of one grader that passes at 0.5, with no `audit`, as the first release wrote it.
fn result(row: usize, score: Option<f64>, fields: &Value) -> Value {
    let status = score.map_or("error", |score| if score >= 0.5 { "pass" } else { "fail" });
    let error = score.is_none().then(|| json!({"kind": "exception", "message": "boom"}));
    json!({"row": row, "id": format!("c{row}"), "status": status, "score": score, "error": error, "fields": fields,
           "graders": {"g": {"status": status, "score": score, "threshold": 0.5}}})
}

/// `r.jsonl` has these scores and labels.
fn labelled(rows: &[(f64, Value)]) -> Project {
    let results = rows.iter().enumerate().map(|(row, (score, label))| result(row, Some(*score), &json!({"ok": label})));
    Project::with(&[("r.jsonl", &lines(results))])
}

/// `a.jsonl` and `b.jsonl` have these slices and scores.
fn scored(rows: &[(&str, Option<f64>, Option<f64>)]) -> Project {
    let file = |is_later| {
        let rows = rows.iter().enumerate();
        lines(rows.map(|(row, (slice, a, b))| result(row, if is_later { *b } else { *a }, &json!({"slice": slice}))))
    };
    Project::with(&[("a.jsonl", &file(false)), ("b.jsonl", &file(true))])
}

/// Grades `rows` with [`SAME`], into `NAME.jsonl`.
#[track_caller]
fn graded(project: &Project, name: &str, rows: &Value, options: &str) {
    if !project.path("g.json").exists() {
        project.write("g.json", SAME);
    }
    project.write("data.jsonl", lines(rows.as_array().unwrap().clone()));
    let run = project.run(&format!("run g.json data.jsonl --out {name}.jsonl --overwrite {options}"));
    assert!(matches!(run.code, Some(0 | 3)), "{run:#?}");
}

#[track_caller]
fn answer(project: &Project, args: &str) -> Value {
    let run = project.run(&format!("{args} --json"));
    assert_eq!(run.code, Some(0), "{run:#?}");
    serde_json::from_str(&run.stdout).unwrap()
}

/// Checks the keys that `expected` has, and every element of its lists.
#[track_caller]
fn assert_has(actual: &Value, expected: &Value) {
    fn check(actual: &Value, expected: &Value, at: &str) -> Result<(), String> {
        // Student's t comes from an approximation, which is at its worst with the fewest rows.
        let tolerance = if at.contains("interval") { 1e-6 } else { 1e-12 };
        match (actual, expected) {
            (Value::Object(_), Value::Object(keys)) => {
                keys.iter().try_for_each(|(key, value)| check(&actual[key], value, &format!("{at}.{key}")))
            }
            (Value::Array(a), Value::Array(b)) if a.len() == b.len() => {
                a.iter().zip(b).enumerate().try_for_each(|(index, (a, b))| check(a, b, &format!("{at}[{index}]")))
            }
            _ if actual.as_f64().zip(expected.as_f64()).is_some_and(|(a, b)| (a - b).abs() < tolerance) => Ok(()),
            _ if actual == expected => Ok(()),
            _ => Err(format!("{at} is {actual}, not {expected}")),
        }
    }
    check(actual, expected, "").unwrap();
}

#[track_caller]
fn assert_warns(answer: &Value, text: &str) {
    assert!(answer["warnings"].to_string().contains(text), "wanted {text:?} from {}", answer["warnings"]);
}

fn recorded() -> (Value, Project) {
    let recorded: Value = serde_json::from_str(RECORDED).unwrap();
    let results = |column: usize| {
        let rows = recorded["rows"].as_array().unwrap().iter().enumerate();
        rows.map(move |(row, it)| result(row, it[column].as_f64(), &json!({"slice": it[0], "ok": it[1]})))
    };
    // The later run is in another order, so only ids can join the two.
    let project = Project::with(&[("a.jsonl", &lines(results(2))), ("b.jsonl", &lines(results(3).rev()))]);
    (recorded, project)
}

#[test]
fn calibration_agrees_with_scikit_learn() {
    let (recorded, project) = recorded();
    let calibration = answer(&project, "calibrate a.jsonl --label ok --by slice --sweep 0,0.25,0.62,0.9");
    assert_has(&calibration, &recorded["calibration"]);
    let at =
        |threshold: &Value| calibration["sweep"].as_array().unwrap().iter().find(|it| it["threshold"] == *threshold);
    for point in recorded["sweep"].as_array().unwrap() {
        assert_has(at(&point["threshold"]).unwrap(), point);
    }
    let best = &calibration["best"];
    let again = answer(&project, &format!("calibrate a.jsonl --label ok --threshold {}", best["threshold"]));
    assert_eq!(again["current"], *best);
}

#[test]
fn comparison_agrees_with_scipy() {
    let (recorded, project) = recorded();
    for level in ["0.95", "0.8"] {
        let comparison = answer(&project, &format!("compare a.jsonl b.jsonl --by slice --confidence {level}"));
        let expected = &recorded[format!("comparison at {level}")];
        assert_has(&comparison, expected);
        assert_has(&comparison["graders"], &json!([expected["overall"]]));
    }
}

#[test]
fn labels_come_as_people_type_them() {
    let passes = json!([true, 1, 1.0, "TRUE", "Yes", " pass ", "1", "y"]);
    let fails = json!([false, 0, "False", "NO", "fAiL", "0"]);
    let rows = [(0.9, passes), (0.1, fails), (0.5, json!([null, "", "N/A"]))];
    let rows = rows.iter().flat_map(|(score, labels)| labels.as_array().unwrap().iter().map(|it| (*score, it.clone())));
    let calibration = answer(&labelled(&rows.collect::<Vec<_>>()), "calibrate r.jsonl --label OK");
    assert_has(
        &calibration,
        &json!({"labelled_pass": 8, "labelled_fail": 6, "unlabelled": 3, "current": {"kappa": 1}}),
    );

    for unknown in [json!("maybe"), json!(2), json!(0.5), json!([true])] {
        let run = labelled(&[(0.9, json!(true)), (0.2, unknown)]).run("calibrate r.jsonl --label ok");
        run.assert_refused("the `ok` of row 1 (id `c1`) is");
    }
    labelled(&[(0.9, json!(true))]).run("calibrate r.jsonl --label oks").assert_refused("did you mean `ok`?");
}

#[test]
fn calibration_counts_errors_apart_and_lists_rows() {
    let rows = [(Some(0.95), false), (Some(0.52), true), (None, false), (Some(0.4), true), (Some(0.1), false)];
    let results = rows.iter().enumerate().map(|(row, (score, ok))| result(row, *score, &json!({"ok": ok})));
    let calibration = answer(&Project::with(&[("r.jsonl", &lines(results))]), "calibrate r.jsonl --label ok --show 2");
    let expected = json!({
        "errored": 1,
        "current": {"false_passes": 1, "false_fails": 1, "true_fails": 1, "agreement": 0.5, "agreement_with_errors": 0.4},
        "nearest": [{"id": "c1"}, {"id": "c3"}],
        "disagreements": [{"id": "c0", "passes": true}, {"id": "c3", "passes": false}],
    });
    assert_has(&calibration, &expected);
    assert_warns(&calibration, "1 row with a label erred and so had no verdict, first row 2");
}

#[test]
fn the_best_threshold_can_limit_false_passes() {
    let rows = [(0.1, false), (0.2, false), (0.3, true), (0.4, true), (0.6, false), (0.8, true)];
    let project = labelled(&rows.map(|(score, label)| (score, json!(label))));
    assert_has(
        &answer(&project, "calibrate r.jsonl --label ok")["best"],
        &json!({"threshold": 0.25, "false_passes": 1}),
    );
    let strict = answer(&project, "calibrate r.jsonl --label ok --max-false-pass-rate 10%");
    assert_has(&strict["best"], &json!({"threshold": 0.7, "false_passes": 0, "false_fails": 2}));
}

#[test]
fn no_threshold_parts_scores_that_differ_by_rounding() {
    let rows = [(0.1, false), (0.3, false), (0.1 + 0.2, true), (0.9, true)];
    let project = labelled(&rows.map(|(score, label)| (score, json!(label))));
    assert_has(&answer(&project, "calibrate r.jsonl --label ok")["best"], &json!({"threshold": 0.5, "kappa": 0.5}));
}

#[test]
fn skewed_labels_are_pointed_out() {
    let with_fails = |fails| {
        let rows: Vec<_> = (0..100).map(|row| (f64::from(row) / 100.0, json!(row >= fails))).collect();
        answer(&labelled(&rows), "calibrate r.jsonl --label ok")
    };
    assert_warns(&with_fails(5), "skewed: to pass every row would agree with 95.0%");
    assert_warns(&with_fails(0), "all say pass");
    assert_has(&with_fails(0), &json!({"best": null, "auc": null}));
    assert_has(&with_fails(40), &json!({"warnings": []}));
}

#[test]
fn held_out_families_have_no_say() {
    let rows = [("a", 0.1, false), ("a", 0.3, true), ("b", 0.7, false), ("b", 0.8, false), ("b", 0.9, true)];
    let results =
        rows.iter().enumerate().map(|(row, (kin, it, ok))| result(row, Some(*it), &json!({"kin": kin, "ok": ok})));
    let project = Project::with(&[("r.jsonl", &lines(results))]);
    let calibrate = "calibrate r.jsonl --label ok --hold-out kin";
    let held_out = json!({"families": ["b"], "best": {"threshold": 0.2, "false_passes": 2}});
    let expected = json!({"labelled_fail": 1, "best": {"threshold": 0.2, "kappa": 1}, "held_out": held_out});
    assert_has(&answer(&project, &format!("{calibrate} --family b")), &expected);
    project.run(&format!("{calibrate} --family c")).assert_refused("no labelled row has `c`");
    project.run(&format!("{calibrate} --family a --family b")).assert_refused("on both sides");

    let results = (0..300).map(|row| result(row, Some(0.6), &json!({"kin": row % 30, "ok": row % 7 > 2})));
    let drawn = |results, seed| {
        answer(&Project::with(&[("r.jsonl", &lines(results))]), &format!("{calibrate} --seed {seed}"))["held_out"]
            .take()
    };
    let held = drawn(results.clone().collect::<Vec<_>>(), 1);
    assert_eq!(held["families"].as_array().unwrap().len(), 9);
    assert_eq!(held["labelled_pass"].as_u64().unwrap() + held["labelled_fail"].as_u64().unwrap(), 90);
    assert_eq!(held, drawn(results.clone().rev().collect(), 1));
    assert_ne!(held["families"], drawn(results.collect(), 2)["families"]);
}

#[test]
fn labels_can_come_from_another_file() {
    let project = labelled(&[(0.9, Value::Null), (0.2, Value::Null), (0.7, Value::Null)]);
    let expected = json!({"unlabelled": 1, "current": {"true_passes": 1, "false_passes": 1}});
    for (name, text, options) in [
        ("l.csv", "\u{feff}ID;Verdict\r\nc2;No\r\n\r\nc0;YES\r\nc9;no\r\n", ""),
        ("l.json", r#"[{"item": {"case_id": "c2", "verdict": 0}}, {"item": {"case_id": "c0", "verdict": 1}}]"#, ""),
        ("l.csv", "key,verdict\nc2,fail\nc0,pass\nc1,\n", "--id-field key"),
    ] {
        project.write(name, text);
        assert_has(
            &answer(&project, &format!("calibrate r.jsonl --label verdict --labels {name} {options}")),
            &expected,
        );
    }
    let calibrate = "calibrate r.jsonl --label verdict --labels l.csv";
    project
        .run(calibrate)
        .assert_refused("l.csv (row 0 has no id) matches a result in r.jsonl, such as row 0 (id `c0`)");
    project.write("l.csv", "id,verdict\n");
    project.run(calibrate).assert_refused("l.csv has no rows");
    project.write("l.csv", "id,verdict\nc0,pass\nc0,fail\n");
    project.run(calibrate).assert_refused("both `pass` and `fail`");

    graded(&project, "r", &json!([{"output": "a", "want": "a"}, {"output": "b", "want": "a"}]), "");
    project.write("l.csv", "note,verdict\nfine,pass\nwrong,fail\n");
    let nearest = json!([{"output": "a", "reference": "a"}, {"output": "b", "reference": "a"}]);
    assert_has(
        &answer(&project, calibrate),
        &json!({"current": {"true_passes": 1, "true_fails": 1}, "nearest": nearest}),
    );
    project.write("l.csv", "note,Label\nfine,pass\nwrong,fail\n");
    assert_has(&answer(&project, "report r.jsonl --labels l.csv"), &json!({"calibration": {"auc": 1}}));
    project.write("l.csv", "note,verdict\nwrong,fail\n");
    project.run(calibrate).assert_refused("no ids to tell which are missing");
    project.write("l.csv", "row,verdict\n1,fail\n0,pass\n");
    project.run(calibrate).assert_refused("--id-field row");
    assert_has(&answer(&project, &format!("{calibrate} --id-field row")), &json!({"auc": 1}));
}

#[test]
fn redacted_results_give_the_same_answers() {
    let rows = json!([{"id": 1, "output": "secret", "want": "secret", "ok": "Yes", "kin": "x"},
                      {"id": 2, "output": "secret", "want": "other", "ok": 0, "kin": "y"}]);
    let project = Project::with(&[]);
    graded(&project, "plain", &rows, "--keep ok");
    graded(&project, "masked", &rows, "--keep ok --redact");
    for options in ["", "--data data.jsonl --by kin"] {
        let calibration = answer(&project, &format!("calibrate masked.jsonl --label ok {options}"));
        assert_has(&calibration["current"], &json!({"true_passes": 1, "true_fails": 1}));
    }
    assert_has(&answer(&project, "compare plain.jsonl masked.jsonl")["causes"], &json!([{"changed": [], "rows": 2}]));
    assert_has(
        &answer(&project, "report masked.jsonl --label ok"),
        &json!({"audit": {"redacted": true}, "calibration": {"auc": 1}}),
    );
}

#[test]
fn format_1_opens() {
    let (plain, masked) =
        (include_str!("../fixtures/results/v1.jsonl"), include_str!("../fixtures/results/v1-redacted.jsonl"));
    let (project, rows) = (Project::with(&[("a.jsonl", plain), ("b.jsonl", masked)]), plain.lines().count());
    let same = json!({"rows": rows, "regressed": 0, "improved": 0, "mean": {"change": 0}});
    assert_has(&answer(&project, "compare a.jsonl b.jsonl")["overall"], &same);
}

#[test]
fn a_last_line_may_be_torn_anywhere() {
    let whole = lines([result(0, Some(0.9), &json!({"ok": true}))]);
    let last = result(1, Some(-1.5e-9), &json!({"ok": false, "é": "\"\u{1}"})).to_string();
    let project = Project::with(&[]);
    for length in 1..last.len() {
        project.write("r.jsonl", [whole.as_bytes(), &last.as_bytes()[..length]].concat());
        let command = ["calibrate r.jsonl --label ok", "compare r.jsonl r.jsonl", "report r.jsonl"][length % 3];
        assert_warns(&answer(&project, command), "stops in the middle of line 2");
    }
    project.write("r.jsonl", format!("\u{feff}{}\r\n\r\n{last}", whole.trim()));
    assert_has(
        &answer(&project, "report r.jsonl"),
        &json!({"graders": [{"rows": 2}, {"rows": 2}], "calibration": null, "warnings": []}),
    );
}

#[test]
fn results_read_the_same_however_they_were_saved_again() {
    let results = [result(0, Some(0.9), &json!({"ok": true})), result(1, Some(0.1), &json!({"ok": false}))];
    let (plain, [first, second]) = (lines(results.clone()), &results);
    let project = Project::with(&[("r.jsonl", &plain)]);
    let expected = answer(&project, "report r.jsonl");
    for text in [
        plain.replace('\n', "\r"),
        format!("\u{feff}{first}\r\n\u{feff}{second}\r\n"),
        format!("{first:#}\n{second:#}\n"),
        format!("{:#}", json!(results)),
    ] {
        project.write("r.jsonl", &text);
        assert_eq!(answer(&project, "report r.jsonl"), expected, "{text}");
    }
    project.write("r.jsonl", format!("{plain}{{\"row\":2,\0\0\0"));
    assert_warns(&answer(&project, "report r.jsonl"), "stops in the middle of line 3");
    project.write("r.jsonl", b"\x1F\x8B\x08");
    project.run("report r.jsonl").assert_refused("it is compressed");
}

#[test]
fn rows_that_no_id_could_pair_are_pointed_out() {
    let project = Project::with(&[]);
    for (model, output) in [("a", "x"), ("b", "y")] {
        let row = |output| json!({"model": model, "want": "x", "output": output});
        graded(&project, model, &json!([row("x"), row(output)]), "");
    }
    assert_warns(&answer(&project, "compare a.jsonl b.jsonl"), "give each row an id");
}

#[test]
fn other_files_are_refused_with_their_line() {
    let whole = lines([result(0, Some(0.9), &json!({}))]);
    for (text, message) in [
        (format!("{whole}{{\"row\": 1,\n{whole}"), "r.jsonl, line 2: it is not a whole line"),
        (r#"{"id": 1, "output": "x"}"#.to_owned(), "line 1: it is not a result"),
        (whole.replace("0.9", "null"), "must have a score"),
        (whole.replace(r#""fields""#, r#""audit":{"format":2},"fields""#), "it is in format 2"),
        (String::new(), "r.jsonl has no results"),
    ] {
        let project = Project::with(&[("r.jsonl", &text)]);
        project.run("report r.jsonl").assert_refused(message);
        assert!(!project.path("r.html").exists());
    }
}

#[test]
fn comparison_tells_what_changed() {
    for id in ["id", "note"] {
        let row = |name: &str, output, want, extra| json!({id: name, "output": output, "want": want, "extra": extra});
        let project = Project::with(&[]);
        let rows = json!([row("o", "a", "a", 0), row("r", "b", "b", 0), row("i", "c", "c", 0), row("n", "d", "d", 0)]);
        graded(&project, "a", &rows, "");
        let edited =
            json!([row("o", "x", "a", 0), row("r", "b", "x", 0), row("i", "c", "c", 1), row("n", "d", "d", 0)]);
        graded(&project, "b", &edited, "");
        let causes = json!([{"changed": [], "regressed": 0}, {"changed": ["output"], "regressed": 1},
                            {"changed": ["reference"], "regressed": 1}, {"changed": ["item"], "regressed": 0}]);
        let worse = json!([{"row": 0, "changed": ["output"]}, {"row": 1, "changed": ["reference"]}]);
        assert_has(
            &answer(&project, "compare a.jsonl b.jsonl"),
            &json!({"causes": causes, "worse": worse, "better": []}),
        );

        project.write("g.json", SAME.replace("{{ item.want }}", "x{{ item.want }}"));
        graded(&project, "b", &rows.as_array().unwrap().iter().rev().cloned().collect(), "--seed 1");
        let causes = json!([{"changed": ["grader", "seed"], "regressed": 4}]);
        assert_has(&answer(&project, "compare a.jsonl b.jsonl")["causes"], &causes);
    }
}

#[test]
fn rows_that_share_an_id_are_not_crossed() {
    let row = |id: Value, output| json!({"id": id, "output": output, "want": "a"});
    let project = Project::with(&[]);
    graded(&project, "a", &json!([row(json!(7), "a"), row(json!(7), "b"), row(json!(8), "a")]), "");
    graded(&project, "b", &json!([row(json!("7"), "b"), row(json!("7"), "a"), row(json!(9), "a")]), "");
    let comparison = answer(&project, "compare a.jsonl b.jsonl");
    assert_has(&comparison, &json!({"overall": {"rows": 2, "regressed": 0}, "only_before": 1, "only_after": 1}));
    assert_warns(&comparison, "a.jsonl repeats an id on 1 row");
}

#[test]
fn gates_catch_regressions_errors_and_missing_rows() {
    let code =
        |project: &Project, options: &str| project.run(&format!("compare a.jsonl b.jsonl {options}")).code.unwrap();
    let project = scored(&[[("up", Some(0.0), Some(1.0)); 8], [("down", Some(1.0), Some(0.0)); 8]].concat());
    for (options, expected) in [
        ("", 0),
        ("--max-regressions 8", 0),
        ("--max-regressions 7", 1),
        ("--max-drop 0 --fail-on-regression", 0),
        ("--max-drop 0.9 --by slice", 1),
        ("--fail-on-regression --by slice", 1),
    ] {
        assert_eq!(code(&project, options), expected, "{options}");
    }
    let erring = scored(&[[("", Some(0.9), None); 8], [("", Some(0.9), Some(0.9)); 8]].concat());
    for gate in ["--max-regressions 0", "--max-drop 0.1", "--fail-on-regression"] {
        assert_eq!(code(&erring, gate), 1, "{gate}");
        let short = scored(&[("", Some(1.0), Some(1.0)); 3]);
        short.write("b.jsonl", short.read("b.jsonl").lines().next().unwrap());
        assert_eq!([code(&short, gate), code(&short, &format!("{gate} --allow-missing"))], [1, 0], "{gate}");
    }
}

#[test]
fn parts_are_analysed_too() {
    let multi = format!(
        r#"{{"type": "multi", "name": "both", "calculate_output": "(same + other) / 2", "graders": {{"same": {SAME}, "other": {}}}}}"#,
        SAME.replace(r#""eq""#, r#""ne""#)
    );
    let project = Project::with(&[("g.json", &multi)]);
    let rows = |output| json!([{"id": 1, "output": output, "want": "a", "ok": true}, {"id": 2, "output": "b", "want": "a", "ok": false}, 5]);
    graded(&project, "a", &rows("a"), "--keep ok");
    graded(&project, "b", &rows("b"), "");
    let graders = json!([{"grader": ["both"], "regressed": 0, "errored_after": 1}, {"grader": ["both", "same"], "regressed": 1},
                         {"grader": ["both", "other"], "improved": 1}]);
    assert_has(&answer(&project, "compare a.jsonl b.jsonl")["graders"], &graders);
    assert_eq!(project.run("compare a.jsonl b.jsonl --grader both.same --max-regressions 0").code, Some(1));
    assert_has(&answer(&project, "calibrate a.jsonl --label ok --grader other"), &json!({"current": {"kappa": -1}}));
    project.run("calibrate a.jsonl --label ok --grader both.sane").assert_refused("did you mean `both.same`?");
}

#[test]
fn the_report_adds_up_and_replaces_only_a_report() {
    let project = scored(&[("x", Some(1.0), None), ("x", Some(0.05), None), ("y", None, None), ("", Some(0.0), None)]);
    let report = answer(&project, "report a.jsonl");
    assert!(!project.path("a.html").exists());
    let bars = |ones: &[usize]| (0..20).map(|bar| u8::from(ones.contains(&bar))).collect::<Value>();
    let histogram = json!({"passed": bars(&[19]), "failed": bars(&[0, 1])});
    let whole = json!({"pass_rate": 0.25, "mean": 0.35, "mean_with_errors": 0.2625, "histogram": histogram});
    let values = json!([{"value": "x", "passed": 1}, {"value": "y", "errored": 1}, {"value": null, "failed": 1}]);
    let errors = json!([{"kind": "exception", "rows": 1}]);
    assert_has(&report, &json!({"graders": [whole, whole], "slices": [{"values": values}], "errors": errors}));

    for _ in 0..2 {
        assert!(project.run("report a.jsonl").stdout.starts_with("Wrote 4 rows to a.html"));
    }
    assert_eq!(project.run("report a.jsonl --out -").stdout, project.read("a.html"));
    project.run("report a.jsonl --out b.jsonl").assert_refused("already exists");
    project.run("report a.jsonl --out a.jsonl --overwrite").assert_refused("would overwrite a.jsonl");
}

#[test]
fn terminal_forms_show_text_without_obeying_it() {
    let project = scored(&[("\u{1b}[2J", Some(1.0), Some(0.25)), ("\u{1b}[2J", Some(0.0), Some(0.25))]);
    project.write("l.csv", "id,ok\nc0,yes\nc1,no\n");
    for (command, line) in [
        ("calibrate a.jsonl --label ok --data l.csv --each-slice", "0.5 0 (0.0%) 0 (0.0%) 100.0% 1.000 current, best"),
        ("compare a.jsonl b.jsonl", "0 c0 pass 1.0000 fail 0.2500 unknown"),
        ("report a.jsonl", "g 1 1 0 50.0% 0.5000"),
    ] {
        let shown = project.run(&format!("{command} --by slice")).stdout;
        assert!(shown.contains(r"\u{1b}[2J") && !shown.contains('\u{1b}'), "{shown}");
        assert!(shown.lines().any(|shown| shown.split_whitespace().eq(line.split(' '))), "{shown}");
    }
}
