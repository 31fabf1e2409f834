//! `text_similarity`, `fuzzy` and the guest's `rapidfuzz`. `fixtures/similarity/record.py` refreshes the recordings.

use serde_json::{Value, json};

use crate::support::{Project, Run, grade};

fn recorded(lines: &str) -> Vec<Value> {
    lines.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

fn lines(rows: impl IntoIterator<Item = Value>) -> String {
    rows.into_iter().map(|row| row.to_string() + "\n").collect()
}

fn grader(metric: &str) -> String {
    let (input, reference) = ("{{ sample.output_text }}", "{{ item.reference }}");
    json!({"type": "text_similarity", "input": input, "reference": reference, "evaluation_metric": metric}).to_string()
}

/// Grades two long texts that differ throughout, and then two short ones.
fn grade_long_texts(name: &str, grader: &str, limits: &str) -> Run {
    let long = json!({"candidate": "ab c".repeat(500_000), "reference": "c ba".repeat(500_000)});
    let rows = lines([long, json!({"candidate": "a", "reference": "a"})]);
    let project = Project::with(&[(name, grader), ("rows.jsonl", &rows), ("limits.toml", limits)]);
    project.run(&format!("run {name} rows.jsonl --limits limits.toml --out -"))
}

#[test]
fn every_metric_equals_its_python_library() {
    let text = include_str!("../fixtures/similarity/metrics.jsonl");
    let rows = recorded(text);
    let metrics: Vec<_> = rows[0].as_object().unwrap().iter().filter(|(_, value)| value.is_number()).collect();
    assert_eq!(metrics.len(), 10);
    for (metric, _) in metrics {
        let results = grade("grader.json", &grader(metric), text).results();
        assert_eq!(results.len(), rows.len());
        for (row, result) in rows.iter().zip(results) {
            // Logarithms may differ in the last bit from one C library to another.
            let difference = row[metric].as_f64().unwrap() - result["score"].as_f64().unwrap();
            assert!(difference.abs() < 1e-15, "{metric} gave {result} for {row}");
        }
    }
}

#[test]
fn the_best_of_several_references_counts_and_each_score_is_kept() {
    let rows = [json!(["abxy", "abcd", 12]), json!([]), json!("abxy")];
    let rows = lines(rows.map(|reference| json!({"candidate": "abcd", "reference": reference})));
    let run = grade("grader.json", &grader("fuzzy_match"), &rows);
    run.assert_outcomes(&json!([1, "template", 0.5]));
    assert_eq!(run.results()[0]["graders"]["text_similarity"]["details"]["scores"], json!([0.5, 1.0, 0.0]));
}

#[test]
fn fuzzy_scores_the_ratio_and_passes_at_its_threshold() {
    let rows = lines(["abcd", "abcx"].map(|completion| json!({"completion": completion, "ideal": "abcd"})));
    let run = grade("suite.yaml", "graders:\n  - {id: near, type: fuzzy, threshold: 0.85}", &rows);
    run.assert_outcomes(&json!([1, 0.75]));
    assert_eq!(run.results()[1]["status"], "fail");
}

#[test]
fn an_unknown_metric_is_refused_with_a_suggestion() {
    grade("grader.json", &grader("rouge_L"), "").assert_refused("rouge_l");
}

#[test]
fn long_texts_meet_the_limits_and_spoil_no_other_row() {
    let grade = |limits| grade_long_texts("grader.json", &grader("fuzzy_match"), limits);
    grade("time = \"200ms\"").assert_outcomes(&json!(["time_limit", 1]));
    grade("memory = \"1 MiB\"").assert_outcomes(&json!(["memory_limit", 1]));
}

#[test]
fn rapidfuzz_gives_the_results_of_its_native_build() {
    let text = include_str!("../fixtures/similarity/rapidfuzz.jsonl");
    let run = grade("calls.py", include_str!("../fixtures/similarity/rapidfuzz_calls.py"), text);
    run.assert_outcomes(&recorded(text).iter().map(|row| row["checksum"].clone()).collect());
}

#[test]
fn rapidfuzz_cannot_outlast_the_time_limit() {
    let source = "from rapidfuzz import fuzz\n\
                  def grade(sample, item):\n    return fuzz.WRatio(item['candidate'], item['reference'])";
    grade_long_texts("grader.py", source, "time = \"500ms\"").assert_outcomes(&json!(["time_limit", 100]));
}
