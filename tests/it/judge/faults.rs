//! Servers and models that fail, and settings that are wrong.

use std::sync::Barrier;
use std::time::Duration;

use serde_json::json;

use super::{ECHO, detail, outputs, parrot};
use crate::scripted::{KEY, Reply, Scripted};
use crate::support::{Project, Run};

#[test]
fn passing_faults_are_retried_after_the_wait_asked_for() {
    let server = Scripted::start(|request| match (request.prompt(), request.repeats) {
        ("limited", 0) => Reply::Http(429, "retry-after: 1\r\n".into(), String::new()),
        ("busy", 0) | ("down", _) => Reply::error(503, "overloaded"),
        ("dropped", 0) => Reply::BreakOff,
        ("wrong", _) => Reply::error(400, &format!("bad request from {KEY}")),
        _ => Reply::says(&json!({"score": 1, "reason": KEY}).to_string()),
    });
    let run = server.grade(ECHO, &outputs(&["limited", "busy", "dropped", "down", "wrong"]), "--judge-retries 2");
    run.assert_outcomes(&json!([1, 1, 1, "judge", "judge"]));
    assert_eq!(detail(&run, "attempts"), json!([2, 2, 2, 3, 1]));
    assert_eq!(detail(&run, "failure"), json!([null, null, null, "server_error", "server_error"]));
    assert!(run.stderr.contains("answered 503 Service Unavailable: overloaded"), "{run:#?}");
    let limited: Vec<_> = server.requests().into_iter().filter(|request| request.prompt() == "limited").collect();
    assert!(limited[1].at - limited[0].at >= Duration::from_secs(1));
}

#[test]
fn unusable_replies_are_errors_that_name_their_cause() {
    let server = Scripted::start(|request| match request.prompt() {
        "refused" => Reply::choice(&json!({"content": null, "refusal": "I will not."}), "stop"),
        "filtered" => Reply::choice(&json!({"content": "1"}), "content_filter"),
        "cut" => Reply::choice(&json!({"content": "0."}), "length"),
        "page" => Reply::Http(200, String::new(), "<html>".into()),
        "huge" => Reply::Http(200, String::new(), " ".repeat(33 << 20)),
        _ => Reply::json(200, &json!({"choices": []})),
    });
    let run = server.grade(ECHO, &outputs(&["refused", "filtered", "cut", "page", "huge", "hollow"]), "");
    run.assert_outcomes(&json!(vec!["judge"; 6]));
    let failures = ["refusal", "refusal", "exceeded_max_tokens", "server_error", "server_error", "server_error"];
    assert_eq!(detail(&run, "failure"), json!(failures));
    assert_eq!((server.requests().len(), &detail(&run, "usage")[2]["total_tokens"]), (6, &json!(42)));
    for words in ["I will not.", "not JSON: <html>", "larger than 32", "not a chat completion"] {
        assert!(run.stdout.contains(words), "{words} in {run:#?}");
    }
}

#[test]
fn a_stall_times_out_and_is_tried_once_more() {
    let run = Scripted::start(|_| Reply::Stall).grade(ECHO, &outputs(&["1"]), "--judge-timeout 100ms");
    run.assert_outcomes(&json!(["judge"]));
    assert_eq!(detail(&run, "attempts"), json!([2]));
    assert!(run.stderr.contains("gave no reply in 100ms"), "{run:#?}");
}

#[test]
fn a_refused_parameter_is_dropped_and_said_once() {
    let server = Scripted::start(|request| {
        let has = |name| request.body.get(name).is_some();
        if has("reasoning_effort") {
            Reply::error(400, "Unrecognized request argument supplied: reasoning_effort")
        } else if has("temperature") {
            Reply::json(400, &json!({"error": {"message": "No.", "param": "temperature", "code": "unsupported_value"}}))
        } else if has("max_completion_tokens") {
            Reply::error(422, "max_completion_tokens: extra inputs are not permitted")
        } else if request.prompt() == "long" {
            Reply::error(400, "max_tokens is too large for a prompt of this length")
        } else {
            Reply::says(if request.body["max_tokens"] == 9 && has("seed") { "1" } else { "0" })
        }
    });
    let grader = format!("{ECHO}sampling_params: {{temperature: 0, reasoning_effort: low, max_tokens: 9, seed: 1}}");
    let run = server.grade(&grader, &outputs(&["long", "a", "b", "c"]), "--judge-concurrency 1");
    run.assert_outcomes(&json!(["judge", 1, 1, 1]));
    for name in ["reasoning_effort", "temperature", "max_completion_tokens"] {
        assert_eq!(run.stderr.matches(&format!("does not take `{name}` for any")).count(), 1, "{run:#?}");
    }
}

#[test]
fn a_refused_key_or_a_spent_quota_stops_the_run() {
    let server = Scripted::start(|_| Reply::error(401, &format!("wrong key {}***", &KEY[..12])));
    let run = server.grade(ECHO, &outputs(&["1"; 1000]), "");
    run.assert_refused("refused the API key");
    assert!(run.stdout.is_empty() && !run.stderr.contains(&KEY[..12]) && server.requests().len() < 1000);
    let spent = json!({"error": {"message": "Add credit.", "code": "insufficient_quota"}});
    Scripted::start(move |_| Reply::json(429, &spent)).grade(ECHO, &outputs(&["1"]), "").assert_refused("Add credit.");
}

#[test]
fn without_usable_settings_a_config_loads_but_no_run_starts() {
    let server = parrot();
    // This row never reaches the judge, so only a check at the start can notice.
    let project = Project::with(&[("g.yaml", ECHO), ("rows.jsonl", "{}"), ("out.jsonl", "kept")]);
    for (variable, value, message) in [
        ("OPENAI_API_KEY", "", "OPENAI_API_KEY is not set"),
        ("OPENAI_API_KEY", "“key”", "OPENAI_API_KEY holds a character"),
        ("OPENAI_BASE_URL", "", "OPENAI_BASE_URL is not an http"),
    ] {
        let run = |args| Run::of(server.serving(&mut project.command(args)).env(variable, value));
        let validated = run("validate g.yaml");
        assert!(validated.code == Some(0) && validated.stderr.contains(message), "{validated:#?}");
        run("validate g.yaml rows.jsonl").assert_refused(message);
        run("run g.yaml rows.jsonl --out out.jsonl --overwrite").assert_refused(message);
    }
    assert_eq!((project.read("out.jsonl").as_str(), server.requests().len()), ("kept", 0));
}

#[test]
fn a_redirect_is_not_followed() {
    let elsewhere = parrot();
    let location = format!("location: {}/chat/completions\r\n", elsewhere.base_url);
    let run =
        Scripted::start(move |_| Reply::Http(307, location.clone(), String::new())).grade(ECHO, &outputs(&["1"]), "");
    run.assert_outcomes(&json!(["judge"]));
    assert!(elsewhere.requests().is_empty() && run.stdout.contains("redirects are not followed"));
}

#[test]
fn concurrency_is_reached_and_never_passed() {
    let together = Barrier::new(5);
    let server = Scripted::start(move |_| {
        together.wait();
        std::thread::sleep(Duration::from_millis(20));
        Reply::says("1")
    });
    let run = server.grade(ECHO, &outputs(&["1"; 20]), "--judge-concurrency 5 --judge-timeout 30s");
    run.assert_outcomes(&json!(vec![1; 20]));
    assert_eq!(server.busiest(), 5);
}
