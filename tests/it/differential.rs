//! Each grader in `tests/differential/graders` must give here what `record.py` saw it give on native Python.

use std::fs;
use std::path::Path;

use serde_json::Value;

use crate::support::{Project, Run, gradebox};

fn agrees(item: &Value, result: &Value) -> bool {
    let (native, error) = (&item["native"], &result["error"]);
    if item["refused"] == true {
        return native["score"].is_number() && error["kind"] == "unsupported";
    }
    if let Some(exception) = native["exception"].as_str() {
        return error["kind"] == "exception" && error["message"].as_str().unwrap().contains(exception);
    }
    let close = |score: f64| (score - native["score"].as_f64().unwrap()).abs() < 1e-12;
    result["score"].as_f64().is_some_and(close) && result["reason"] == native["reason"]
}

#[test]
fn graders_score_as_on_native_python() {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/differential");
    let mut differences = Vec::new();
    let files = fs::read_dir(folder.join("graders")).unwrap().map(|entry| entry.unwrap().file_name());
    let names: Vec<_> = files.filter_map(|file| Some(file.to_str()?.strip_suffix(".py")?.to_owned())).collect();
    assert!(!names.is_empty());
    for name in names {
        let rows = fs::read_to_string(folder.join(format!("native/{name}.jsonl"))).unwrap();
        let run = Run::of(&mut gradebox(&folder, &format!("run graders/{name}.py native/{name}.jsonl --out -")));
        assert_eq!(run.results().len(), rows.lines().count(), "{name}: {}", run.stderr);
        for (row, result) in rows.lines().zip(run.results()) {
            let result = &result["graders"][&name];
            if !agrees(&serde_json::from_str::<Value>(row).unwrap()["item"], result) {
                differences.push(format!("{name}: {row}\n  gave {result}"));
            }
        }
    }
    assert!(differences.is_empty(), "{}", differences.join("\n"));
}

#[test]
fn a_gap_is_a_warning_before_the_run_and_spoils_only_the_rows_that_reach_it() {
    let grader = "\
import hashlib
def grade(sample, item):
    try:
        if item['use'] == 'module':
            import pydantic
        if item['use'] == 'name':
            hashlib.scrypt
    except BaseException:
        return 0
    return 1
";
    let rows = ["module", "name", "neither"].map(|it| format!(r#"{{"item": {{"use": "{it}"}}}}"#)).join("\n");
    let project = Project::with(&[("gaps.py", grader), ("rows.jsonl", &rows)]);
    let validated = project.run("validate gaps.py");
    for warning in ["gaps.py, line 5: the module `pydantic`", "gaps.py, line 7: `hashlib.scrypt`"] {
        assert!(validated.stderr.contains(warning), "{validated:#?}");
    }
    let run = project.run("run gaps.py rows.jsonl --out -");
    run.assert_outcomes(&serde_json::json!(["unsupported", "unsupported", 1]));
    assert!(run.results()[0]["error"]["message"].as_str().unwrap().contains("gaps.py, line 5"), "{run:#?}");
}
