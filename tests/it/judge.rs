//! Graders that ask a model, against a scripted server.

mod asking;
mod embeddings;
mod faults;

use std::fmt::Write;

use serde_json::{Value, json};

use crate::scripted::{Reply, Scripted};
use crate::support::Run;

/// A judge whose whole prompt is the row's output.
const ECHO: &str = "
type: score_model
name: judge
model: any
input: [{role: user, content: '{{ sample.output_text }}'}]
";

/// With [`ECHO`], this lets each row be the judge's reply.
fn parrot() -> Scripted {
    Scripted::start(|request| Reply::says(request.prompt()))
}

fn outputs(texts: &[impl AsRef<str>]) -> String {
    texts.iter().fold(String::new(), |mut rows, text| {
        writeln!(rows, "{}", json!({"output": text.as_ref()})).unwrap();
        rows
    })
}

/// One entry of the details of the grader named `judge`, for each row.
fn detail(run: &Run, key: &str) -> Value {
    run.results().iter().map(|result| result["graders"]["judge"]["details"][key].clone()).collect()
}
