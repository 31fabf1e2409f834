use std::io::Read;

use serde_json::json;

use super::client::{RUN, Reply, Server, command, python, sample_for};
use crate::support::Project;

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
    let asleep = |number: u32| python(&format!("time.sleep(119) # {number}"));
    let loading = |number: u32| json!({"type": "python", "source": format!("import time\ntime.sleep(119) # {number}")});
    // Each kind but the first would take every one of the usual 64 sandboxes.
    let mut stuck: Vec<_> = (0..4).map(|_| server.begin(RUN, &sample_for(&python("while True: pass")))).collect();
    stuck.extend((0..80).map(|number| server.begin(RUN, &sample_for(&asleep(number % 20)))));
    stuck.extend((0..70).map(|number| server.begin(RUN, &sample_for(&loading(number)))));
    let rows = vec![json!({}); 100];
    stuck.extend((0..4).map(|_| server.begin("/v1/grade", &json!({"grader": asleep(99), "rows": rows}))));
    let program = json!({"language": "python", "code": "import time; time.sleep(119)", "run_timeout": 119});
    stuck.extend((0..70).map(|_| server.begin("/run_code", &program)));
    server.await_queue(228);

    assert_eq!(server.post(RUN, &sample_for(&python("return 1"))).json()["reward"], 1.0);
    assert_eq!(server.post("/v1/grade", &json!({"grader": python("return 2"), "rows": [{}]})).json()["score"], 2.0);
    assert_eq!(server.metric("queue_length"), Some(228));
    drop(stuck);
    server.await_queue(0);
    assert_eq!(server.metric(r#"rows_total{outcome="time_limit"}"#), None);
}

#[test]
fn waiting_does_not_count_against_a_time_limit() {
    let server = Server::start("");
    let mut grader = python("time.sleep(0.4); return 1");
    grader["limits"] = json!({"time": "600ms"});
    let waiting: Vec<_> = (0..200).map(|_| server.begin(RUN, &sample_for(&grader))).collect();
    assert!(waiting.into_iter().all(|stream| Reply::on(stream).json()["reward"] == 1.0));
}

#[test]
fn a_full_queue_refuses_grades_but_not_programs() {
    let server = Server::start("--queue 1");
    let _occupant = server.begin(RUN, &sample_for(&python("time.sleep(119)")));
    server.await_queue(1);
    let refused = server.post(RUN, &sample_for(&python("return 1")));
    refused.assert_refused(503, "queue is full");
    assert_eq!(refused.header("retry-after"), Some("1"));
    assert_eq!(server.post("/run_code", &json!({"language": "python", "code": ""})).json()["status"], "Success");
}

#[test]
fn large_bodies_wait_for_room_and_small_ones_do_not_wait_for_them() {
    let project = Project::with(&[("limits.toml", "row = '128 KiB'")]);
    let server = Server::of(command("--limits").arg(project.path("limits.toml")));
    let padding = "x".repeat(127 << 10);
    let large =
        |number: u32| json!({"grader": python(&format!("time.sleep(119) # {number}")), "model_sample": padding});
    let occupants: Vec<_> = (0..8).map(|number| server.begin(RUN, &large(number))).collect();
    server.await_metric("grader_loads_total", 8);

    let [good, bad] = ["python", "cpp"].map(|language| {
        server.begin("/run_code", &json!({"language": language, "code": "print(1)", "stdin": padding}))
    });
    // Their clients hear from the server meanwhile.
    for stream in [&good, &bad] {
        stream.peek(&mut [0]).unwrap();
    }
    assert_eq!(server.post(RUN, &sample_for(&python("return 1"))).json()["reward"], 1.0);
    drop(occupants);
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
