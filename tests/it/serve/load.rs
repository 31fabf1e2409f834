use std::io::Read;

use serde_json::json;

use super::client::{RUN, Reply, Server, python, sample_for};

#[test]
fn requests_that_race_share_one_load() {
    let server = Server::start("");
    let grader = json!({"type": "python", "source": "import time\ntime.sleep(0.3)\ndef grade(sample, item): return 1"});
    let racing: Vec<_> = (0..20).map(|_| server.begin(RUN, &sample_for(&grader))).collect();
    assert!(racing.into_iter().all(|stream| Reply::on(stream).json()["reward"] == 1.0));
    assert_eq!(server.metric("grader_loads_total"), Some(1));
}

#[test]
fn graders_that_loop_or_sleep_hold_nobody_up_and_end_with_their_clients() {
    let server = Server::start("--jobs 1");
    // Between them these would take every sandbox.
    let stuck = [("while True: pass", 4), ("time.sleep(119)", 100)]
        .map(|(body, count)| (0..count).map(|_| server.begin(RUN, &sample_for(&python(body)))).collect::<Vec<_>>());
    server.await_queue(104);
    assert_eq!(server.post(RUN, &sample_for(&python("return 1"))).json()["reward"], 1.0);
    assert_eq!(server.metric("queue_length"), Some(104));
    drop(stuck);
    server.await_queue(0);
    assert_eq!(server.metric(r#"rows_total{outcome="time_limit"}"#), None);
}

#[test]
fn waiting_does_not_count_against_a_time_limit() {
    let server = Server::start("--per-grader 1");
    let mut grader = python("time.sleep(0.3); return 1");
    grader["limits"] = json!({"time": "500ms"});
    let waiting: Vec<_> = (0..5).map(|_| server.begin(RUN, &sample_for(&grader))).collect();
    assert!(waiting.into_iter().all(|stream| Reply::on(stream).json()["reward"] == 1.0));
}

#[test]
fn a_full_queue_refuses_grades_but_keeps_programs_waiting_and_their_clients_informed() {
    let server = Server::start("--queue 1");
    let occupant = server.begin(RUN, &sample_for(&python("time.sleep(119)")));
    server.await_queue(1);
    let refused = server.post(RUN, &sample_for(&python("return 1")));
    refused.assert_refused(503, "queue is full");
    assert_eq!(refused.header("retry-after"), Some("1"));

    let [good, bad] = ["python", "cpp"].map(|language| {
        server.begin("/run_code", &json!({"language": language, "code": "print(1)", "run_timeout": 1}))
    });
    for stream in [&good, &bad] {
        stream.peek(&mut [0]).unwrap();
    }
    drop(occupant);
    let good = Reply::on(good);
    assert!(good.body.starts_with(' '));
    assert_eq!(good.json()["run_result"]["stdout"], "1\n");
    assert_eq!(Reply::on(bad).json()["status"], "SandboxError");
}

#[test]
fn a_signal_lets_the_work_under_way_finish() {
    let mut server = Server::start("");
    let (mut idle, busy) = (server.write(""), server.begin(RUN, &sample_for(&python("time.sleep(3); return 1"))));
    server.await_queue(1);
    server.terminate();
    assert_eq!(Reply::on(busy).json()["reward"], 1.0);
    assert_eq!((server.exit_status(), idle.read(&mut [0]).unwrap()), (Some(0), 0));
    assert_eq!(server.logged("route", &json!(RUN))["status"], 200);
}

#[test]
fn a_second_signal_does_not_wait() {
    let mut server = Server::start("");
    let mut busy = server.begin(RUN, &sample_for(&python("while True: pass")));
    server.await_queue(1);
    server.terminate();
    server.logged("event", &json!("stopping"));
    server.terminate();
    assert_eq!((server.exit_status(), busy.read(&mut [0]).unwrap()), (Some(2), 0));
}
