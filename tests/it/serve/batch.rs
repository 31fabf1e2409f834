use std::io::Read;

use serde_json::{Value, json};

use super::client::{Server, assert_described, python};
use crate::support::{Project, SAME};

#[test]
fn the_lines_are_those_that_run_writes() {
    let grader = json!([python("import random; print(item['n']); return random.random() / (item['n'] % 7)")]);
    let rows: Vec<_> = (0..600).map(|n| json!({"id": format!("case-{n}"), "n": n, "answer": "x"})).collect();
    let project = Project::with(&[("grader.json", &grader.to_string()), ("rows.json", &json!(rows).to_string())]);
    let run = project.run("run grader.json rows.json --seed 5 --output-field answer --id-field n --out -");
    assert_eq!(run.results().len(), 600);

    let server = Server::start("");
    let request = json!({"grader": grader, "rows": rows, "seed": 5, "output_field": "answer", "id_field": "n"});
    assert_eq!(server.post("/v1/grade", &request).body, run.stdout);
    assert_described(&server, "Result", &run.results()[0]);

    let run = project.run("run grader.json rows.json --output-field answer --keep answer --keep n --redact --out -");
    let request =
        json!({"grader": grader, "rows": rows, "output_field": "answer", "keep": ["answer", "n"], "redact": true});
    assert_eq!(server.post("/v1/grade", &request).body, run.stdout);
}

#[test]
fn a_bad_row_is_an_error_of_its_own() {
    let (server, grader) = (Server::start(""), serde_json::from_str::<Value>(SAME).unwrap());
    let grade = |rows| server.post("/v1/grade", &json!({"grader": grader, "rows": rows}));
    let body = grade(json!([7, {"want": "a", "output": "a"}])).body;
    let results: Vec<Value> = body.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    assert_eq!((&results[0]["error"]["kind"], &results[1]["score"]), (&json!("bad_row"), &json!(1.0)));

    let none = grade(json!([]));
    assert_eq!((none.status, none.body.as_str()), (200, ""));
    grade(Value::Null).assert_refused(400, "rows: this key is required");
    grade(json!([{"output": "a", "response": "b"}])).assert_refused(400, "output_field: several fields");
}

#[test]
fn lines_come_before_the_end_and_hanging_up_cancels_the_rest() {
    let server = Server::start("");
    let request = json!({"grader": python("time.sleep(item['s']); return 1"), "rows": [{"s": 0}, {"s": 119}]});
    let mut stream = server.begin("/v1/grade", &request);
    stream.read_exact(&mut [0; 12]).unwrap();
    assert_eq!(server.metric("queue_length"), Some(1));
    drop(stream);
    server.await_queue(0);
    assert_eq!(server.logged("route", &json!("/v1/grade"))["status"], 499);
}
