use std::io::Read;

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::json;

use super::client::{RUN, Reply, Server, USUAL_HEADERS, command, python, sample_for};
use crate::support::{Project, Run};

fn ask(server: &Server, headers: &str) -> Reply {
    Reply::on(server.send(&format!("POST {RUN}"), headers, &sample_for(&python("return 1")).to_string()))
}

#[test]
fn any_other_address_needs_a_key() {
    for address in ["0.0.0.0:0", "[::]:0"] {
        Run::of(&mut command(&format!("--listen {address}"))).assert_refused("needs an API key");
    }
    Run::of(command("").env("GRADEBOX_API_KEY", " ")).assert_refused("not empty");
}

#[test]
fn a_key_guards_all_but_the_health_check() {
    let server = Server::of(command("").env("GRADEBOX_API_KEY", "se:same\n"));
    let with = |credentials: &str| ask(&server, &format!("{USUAL_HEADERS}Authorization: {credentials}\r\n"));
    for right in ["Bearer se:same".to_owned(), format!("Basic {}", BASE64_STANDARD.encode("verl:se:same"))] {
        assert_eq!(with(&right).json()["reward"], 1.0);
    }
    for wrong in [with("Bearer se:sam"), with("Bearer "), with("se:same"), ask(&server, USUAL_HEADERS)] {
        assert_eq!(wrong.assert_refused(401, "API key")["code"], "invalid_api_key");
    }
    server.get("/metrics").assert_refused(401, "API key");
    assert_eq!(server.get("/healthz").json()["status"], "ok");
}

#[test]
fn a_web_page_cannot_drive_it() {
    let server = Server::start("");
    ask(&server, &format!("{USUAL_HEADERS}Origin: null\r\n")).assert_refused(403, "web pages");
    ask(&server, "Host: rebound.example\r\nContent-Type: application/json\r\n").assert_refused(403, "Host");
    ask(&server, "Host: localhost\r\nContent-Type: text/plain; application/json\r\n").assert_refused(415, "json");
    ask(&server, "Host: localhost\r\n").assert_refused(415, "json");
    assert_eq!(server.metric("grader_loads_total"), Some(0));
    assert_eq!(ask(&server, "Host: [::1]:80\r\nContent-Type: Application/JSON; charset=utf-8\r\n").status, 200);
    server.get("/nowhere").assert_refused(404, "no such endpoint");
    server.get(RUN).assert_refused(405, "method");
}

#[test]
fn bodies_are_bounded_in_size_depth_and_time() {
    let project = Project::with(&[("limits.toml", "row = '8 KiB'")]);
    let server = Server::of(command("--read-timeout 2s --limits").arg(project.path("limits.toml")));
    let raw = |rest: &str| server.write(&format!("POST {RUN} HTTP/1.1\r\nConnection: close\r\n{USUAL_HEADERS}{rest}"));
    let (mut slow_head, slow_body) = (raw(""), raw("Content-Length: 9\r\n\r\n{"));
    Reply::on(raw("Content-Length: 9999999999999\r\n\r\n")).assert_refused(413, "8.0 KiB");
    Reply::on(raw(&format!("Transfer-Encoding: chunked\r\n\r\n2001\r\n{}", " ".repeat(0x2001))))
        .assert_refused(413, "row");

    let post = |body: &str| Reply::on(server.send(&format!("POST {RUN}"), USUAL_HEADERS, body));
    post(&"[".repeat(2000)).assert_refused(400, "nesting deeper");
    post("[]").assert_refused(400, "must be a JSON object");
    let deepest = format!("{}{}", "[".repeat(1020), "]".repeat(1020));
    let request =
        sample_for(&python("return len(item)")).to_string().replace(r#""city":"Paris""#, &format!(r#""a":{deepest}"#));
    assert_eq!(post(&request).json()["reward"], json!(1.0));

    Reply::on(slow_body).assert_refused(408, "within 2s");
    assert_eq!(slow_head.read(&mut [0]).unwrap(), 0);
    server.await_queue(0);
}
