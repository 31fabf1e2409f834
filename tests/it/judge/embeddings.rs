//! `semantic_similarity` and `cosine`. The scripted server embeds "3 4" as the vector (3, 4).

use serde_json::{Value, json};

use super::detail;
use crate::scripted::{Reply, Scripted};

const SEMANTIC: &str = "{type: semantic_similarity, name: judge, threshold: 0.8}";
const COSINE: &str = "{type: text_similarity, name: judge, evaluation_metric: cosine,
    input: '{{ sample.output_text }}', reference: '{{ item.ideal }}'}";

fn rows(pairs: &Value) -> String {
    let row = |pair: &Value| json!({"output": pair[0], "ideal": pair[1]}).to_string() + "\n";
    pairs.as_array().unwrap().iter().map(row).collect()
}

#[test]
fn the_best_reference_counts_and_the_similarity_is_kept() {
    let rows = rows(&json!([["3 4", "1 0"], ["3 4", ["1 0", "0 1"]], ["0.1 0.7", "0.1 0.7"], ["1 0", "-2 0"]]));
    let server = Scripted::start(Reply::embeddings);
    let run = server.grade(SEMANTIC, &rows, "");
    run.assert_outcomes(&json!([0, 1, 1, 0]));
    assert_eq!(detail(&run, "similarity"), json!([0.6, 0.8, 1.0, -1.0]));
    assert_eq!(run.results()[0]["graders"]["judge"]["reason"], "the similarity, 0.6, is below 0.8");
    assert_eq!(detail(&run, "scores"), json!([null, [0.6, 0.8], null, null]));
    server.grade(COSINE, &rows, "").assert_outcomes(&json!([0.6, 0.8, 1, -1]));
    let mut models: Vec<_> = server.requests().iter().map(|request| request.body["model"].clone()).collect();
    models.dedup();
    assert_eq!(models, ["text-embedding-3-small", "text-embedding-3-large"]);
}

#[test]
fn rows_share_requests_and_their_tokens_add_up() {
    let server = Scripted::start(Reply::embeddings);
    let run = server.grade(COSINE, &rows(&(1..=300).map(|n| json!([format!("{n} 0"), "3 4"])).collect()), "");
    run.assert_outcomes(&json!(vec![0.6; 300]));
    let sizes: Vec<_> = server.requests().iter().map(|request| request.texts().len()).collect();
    assert!(sizes.len() < 150 && sizes.iter().all(|size| *size <= 64), "{sizes:?}");
    let usage = detail(&run, "usage");
    let tokens: u64 = usage.as_array().unwrap().iter().map(|usage| usage["total_tokens"].as_u64().unwrap()).sum();
    assert_eq!(tokens, sizes.iter().sum::<usize>() as u64 * 10);
}

#[test]
fn a_text_with_no_embedding_spoils_only_its_own_row() {
    let server = Scripted::start(|request| match request.texts() {
        texts if texts.contains(&"long") => Reply::error(400, "too many tokens"),
        texts if texts.contains(&"lost") => Reply::json(200, &json!({"data": []})),
        _ => Reply::embeddings(request),
    });
    let outputs = ["1 0", "long", "lost", "0 0", "1 0 0", " ", "0 1"];
    let rows = rows(&outputs.iter().map(|output| json!([output, "3 4"])).chain([json!(["1 0", ""])]).collect());
    let outcomes = json!([0.6, "judge", "judge", "judge", "judge", 0, 0.8, "template"]);
    server.grade(COSINE, &rows, "").assert_outcomes(&outcomes);
}

#[test]
fn a_refused_key_stops_the_run() {
    let run = Scripted::start(|_| Reply::error(401, "")).grade(SEMANTIC, &rows(&json!([["1", "2"]])), "");
    run.assert_refused("refused the API key");
}
