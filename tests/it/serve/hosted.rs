use serde_json::{Value, json};

use super::client::{RUN, Reply, Server, USUAL_HEADERS, VALIDATE, assert_described, python, sample_for};

fn check(input: &str) -> Value {
    json!({"type": "string_check", "operation": "eq", "input": input, "reference": "{{ item.city }}"})
}

fn multi(formula: &str, second: &Value) -> Value {
    let graders = json!({"a": check("{{ sample.output_text }}"), "b": second});
    json!({"type": "multi", "graders": graders, "calculate_output": formula})
}

fn keys(object: &Value, wanted: impl Fn(&Value) -> bool) -> Vec<&str> {
    object.as_object().unwrap().iter().filter(|(_, value)| wanted(value)).map(|(key, _)| key.as_str()).collect()
}

#[test]
fn a_reward_has_the_recorded_shape() {
    let server = Server::start("");
    let reply = server.post(RUN, &sample_for(&multi("a + b", &python("return len(sample['choices']) / 4"))));
    let body = reply.json();
    assert_eq!((&body["reward"], &body["sub_rewards"]), (&json!(1.25), &json!({"a": 1.0, "b": 0.25})));
    assert_eq!(keys(&body, |_| true), ["reward", "metadata", "sub_rewards", "model_grader_token_usage_per_model"]);
    let (name, errors) = (body["metadata"]["name"].as_str().unwrap(), &body["metadata"]["errors"]);
    assert_eq!(name.strip_prefix("grader-").map(str::len), Some(12));
    assert_eq!((keys(errors, |_| true).len(), keys(errors, |value| value == false || value.is_null()).len()), (24, 24));
    assert_described(&server, "Reward", &body);

    let event = server.logged("request_id", &json!(reply.header("x-request-id").unwrap()));
    assert_eq!((&event["route"], &event["status"]), (&json!(RUN), &json!(200)));
    assert_eq!(server.metric(r#"rows_total{outcome="pass"}"#), Some(1));
    assert_eq!(server.metric(&format!(r#"request_seconds_bucket{{route="{RUN}",le="600"}}"#)), Some(1));
}

#[test]
fn a_failed_grade_is_zero_with_its_own_flag() {
    let server = Server::start("");
    let limited = |body, limits| json!({"type": "python", "source": python(body)["source"], "limits": limits});
    let runtime = ["python_grader_runtime_error"];
    for (grader, flags, details) in [
        (python("raise KeyError('gone')"), &runtime[..], "KeyError: 'gone'"),
        (python("return 'high'"), &runtime, "not a number"),
        (python("return ("), &runtime, "SyntaxError"),
        (limited("while True: pass", json!({"time": "200ms"})), &runtime, "time limit"),
        (limited("bytearray(1 << 29)", json!({"memory": "256 MiB"})), &runtime, "memory limit"),
        (python("import os; os.system('gcc')"), &["python_grader_server_error", runtime[0]], "gcc"),
        (check("{{ item.town }}"), &["invalid_variable_error"], "item.town"),
        (check("{{ sample.output_tools[0].id }}"), &["invalid_variable_error"], "output_tools[0]"),
        (check("{{ sample.output_json.city }}"), &["sample_parse_error"], "output_json"),
        (multi("a +", &check("x")), &["formula_parse_error"], ""),
        (multi("a / b", &check("x")), &["other_error"], ""),
        // Were the failed part counted as 0, failing would earn the whole reward.
        (multi("a - b", &python("1 / 0")), &runtime, "ZeroDivisionError"),
        (python("return {'score': 0, 'reason': '`sample.x` does not resolve'}"), &[], ""),
    ] {
        let body = server.post(RUN, &sample_for(&grader)).json();
        let errors = &body["metadata"]["errors"];
        assert_eq!((&body["reward"], &keys(errors, |value| value == true)[..]), (&json!(0.0), flags), "{grader}");
        assert!(errors.to_string().contains(details), "{errors}");
    }
}

#[test]
fn rows_arrive_as_python_wrote_them() {
    let grader =
        python(r"return item['big'] == 2**80 and item['x'] != item['x'] and sample['output_text'] == '\ud800'");
    let item = r#"{"big": 1208925819614629174706176, "x": NaN}"#;
    let body = format!(r#"{{"grader": {grader}, "model_sample": "\ud800", "item": {item}}}"#);
    assert_eq!(Reply::on(Server::start("").send(&format!("POST {RUN}"), USUAL_HEADERS, &body)).json()["reward"], 1.0);
}

#[test]
fn a_bad_request_names_its_key_and_has_no_reward() {
    let server = Server::start("");
    let with = |key: &str, value: Value| {
        let mut grader = python("return 1");
        grader[key] = value;
        sample_for(&grader)
    };
    let judge = json!({"type": "score_model", "model": "m", "input": [{"role": "user", "content": "x"}]});
    let mut elsewhere = judge.clone();
    elsewhere["base_url"] = json!("http://127.0.0.1:1");
    for (request, param, words) in [
        (json!({"grader": check("x")}), "model_sample", "required"),
        (json!({"grader": check("x"), "model_sample": 1}), "model_sample", "expected a string"),
        (json!({"grader": check("x"), "model_sample": "", "item": []}), "item", "expected an object"),
        (json!({"grader": check("x"), "model_sample": "", "items": {}}), "items", "did you mean `item`"),
        (sample_for(&json!({"graders": [check("x")]})), "grader.type", "required"),
        (sample_for(&multi("a", &json!({"type": "pithon"}))), "grader.graders.b.type", "did you mean `python`"),
        (sample_for(&json!({"type": "python", "path": "examples/arithmetic.py"})), "grader.path", "only a config in a"),
        (with("files", json!(["Cargo.toml"])), "grader.files", "only a config in a file"),
        (with("limits", json!({"time": "1h"})), "grader.limits", "may only lower"),
        (with("source", json!("#".repeat(300_000))), "grader.source", "source limit"),
        (sample_for(&elsewhere), "grader.base_url", "unknown key"),
    ] {
        let error = server.post(RUN, &request).assert_refused(400, words);
        assert_eq!((&error["param"], &error["type"]), (&json!(param), &json!("invalid_request_error")));
        assert_described(&server, "Error", &json!({"error": error}));
    }
    server.post(RUN, &sample_for(&judge)).assert_refused(500, "OPENAI_API_KEY is not set");
}

#[test]
fn validate_echoes_a_grader_that_loads_and_refuses_one_that_does_not() {
    let server = Server::start("");
    let validate = |grader: &Value| server.post(VALIDATE, &json!({"grader": grader}));
    let mut echoed = validate(&python("return 1")).json()["grader"].take();
    assert_eq!(validate(&echoed).json()["grader"], echoed);
    assert!(echoed.as_object_mut().unwrap().remove("name").unwrap().as_str().unwrap().starts_with("grader-"));
    assert_eq!(echoed, python("return 1"));
    validate(&python("return (")).assert_refused(400, "grader.source: ");
    validate(&multi("c", &check("x"))).assert_refused(400, "grader.calculate_output: ");
    // The last one failed, so it is not kept.
    assert_eq!(server.metric("graders_cached"), Some(2));
}
