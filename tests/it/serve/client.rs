//! A [`Server`] is the real binary on a free loopback port. Requests are written by hand, so that they can be wrong.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use rustix::process::{Pid, Signal, kill_process};
use serde_json::{Value, json};

use crate::support::gradebox;

pub(super) const RUN: &str = "/v1/fine_tuning/alpha/graders/run";
pub(super) const VALIDATE: &str = "/v1/fine_tuning/alpha/graders/validate";
pub(super) const USUAL_HEADERS: &str = "Host: localhost\r\nContent-Type: application/json\r\n";
/// Only a test that would otherwise hang waits this long.
const PATIENCE: Duration = Duration::from_secs(100);

pub(super) struct Server {
    child: Child,
    address: String,
    log: Arc<Mutex<Vec<Value>>>,
}

pub(super) fn command(args: &str) -> Command {
    let mut command = gradebox(Path::new("."), &format!("serve {args}"));
    command.env("GRADEBOX_LISTEN", "127.0.0.1:0").env_remove("GRADEBOX_API_KEY");
    command
}

impl Server {
    pub(super) fn start(args: &str) -> Self {
        Self::of(&mut command(args))
    }

    pub(super) fn of(command: &mut Command) -> Self {
        let mut child = command.stderr(Stdio::piped()).spawn().unwrap();
        let lines = BufReader::new(child.stderr.take().unwrap()).lines().map(Result::unwrap);
        let mut events = lines.filter_map(|line| serde_json::from_str::<Value>(&line).ok());
        let address = events.next().expect("the server did not start")["url"].as_str().unwrap().replace("http://", "");
        let log = Arc::<Mutex<Vec<Value>>>::default();
        let written = log.clone();
        std::thread::spawn(move || events.for_each(|event| written.lock().unwrap().push(event)));
        Self { child, address, log }
    }

    /// Writes `bytes` on a new connection.
    pub(super) fn write(&self, bytes: &str) -> TcpStream {
        let mut stream = TcpStream::connect(&self.address).unwrap();
        stream.set_read_timeout(Some(PATIENCE)).unwrap();
        stream.write_all(bytes.as_bytes()).unwrap();
        stream
    }

    pub(super) fn send(&self, target: &str, headers: &str, body: &str) -> TcpStream {
        let len = body.len();
        self.write(&format!("{target} HTTP/1.1\r\n{headers}Connection: close\r\nContent-Length: {len}\r\n\r\n{body}"))
    }

    /// Sends a request without waiting for its answer.
    pub(super) fn begin(&self, path: &str, body: &Value) -> TcpStream {
        self.send(&format!("POST {path}"), USUAL_HEADERS, &body.to_string())
    }

    pub(super) fn post(&self, path: &str, body: &Value) -> Reply {
        Reply::on(self.begin(path, body))
    }

    pub(super) fn get(&self, path: &str) -> Reply {
        Reply::on(self.send(&format!("GET {path}"), USUAL_HEADERS, ""))
    }

    /// The value of a series, less its prefix.
    pub(super) fn metric(&self, series: &str) -> Option<u64> {
        let page = self.get("/metrics").body;
        page.lines().find_map(|line| line.strip_prefix(&format!("gradebox_{series} "))?.parse().ok())
    }

    pub(super) fn await_queue(&self, length: u64) {
        self.await_metric("queue_length", length);
    }

    pub(super) fn await_metric(&self, series: &str, value: u64) {
        eventually(|| self.metric(series).filter(|&found| found == value));
    }

    /// The first event in the log that has this value under `key`.
    pub(super) fn logged(&self, key: &str, value: &Value) -> Value {
        eventually(|| self.log.lock().unwrap().iter().find(|event| event[key] == *value).cloned())
    }

    pub(super) fn terminate(&self) {
        kill_process(Pid::from_child(&self.child), Signal::TERM).unwrap();
    }

    pub(super) fn exit_status(&mut self) -> Option<i32> {
        eventually(|| self.child.try_wait().unwrap()).code()
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        drop((self.child.kill(), self.child.wait()));
    }
}

#[track_caller]
fn eventually<T>(mut found: impl FnMut() -> Option<T>) -> T {
    let began = Instant::now();
    loop {
        match found() {
            Some(value) => return value,
            None => assert!(began.elapsed() < PATIENCE, "it never happened"),
        }
        std::thread::sleep(Duration::from_millis(20));
    }
}

#[derive(Debug)]
pub(super) struct Reply {
    pub status: u16,
    head: String,
    pub body: String,
}

impl Reply {
    pub(super) fn on(mut stream: TcpStream) -> Self {
        let mut text = String::new();
        stream.read_to_string(&mut text).unwrap();
        let (head, mut rest) = text.split_once("\r\n\r\n").unwrap();
        let mut reply = Self { status: head[9..12].parse().unwrap(), head: head.to_owned(), body: String::new() };
        if reply.header("transfer-encoding").is_none() {
            return Self { body: rest.to_owned(), ..reply };
        }
        while !rest.starts_with("0\r\n") {
            let (len, after) = rest.split_once("\r\n").expect("the stream broke off");
            let (chunk, after) = after.split_at(usize::from_str_radix(len, 16).unwrap());
            reply.body.push_str(chunk);
            rest = &after[2..];
        }
        reply
    }

    pub(super) fn header(&self, name: &str) -> Option<&str> {
        self.head.lines().find_map(|line| line.strip_prefix(name)?.strip_prefix(": "))
    }

    #[track_caller]
    pub(super) fn json(&self) -> Value {
        assert_eq!(self.status, 200, "{self:#?}");
        serde_json::from_str(&self.body).unwrap()
    }

    /// Checks the status, and that the message holds `words`. Gives the error.
    #[track_caller]
    pub(super) fn assert_refused(&self, status: u16, words: &str) -> Value {
        let error = serde_json::from_str::<Value>(&self.body).unwrap()["error"].take();
        assert!(self.status == status && error["message"].as_str().unwrap().contains(words), "{words:?}: {self:#?}");
        error
    }
}

/// A grader whose `grade` has this one-line body.
pub(super) fn python(body: &str) -> Value {
    json!({"type": "python", "source": format!("import time\ndef grade(sample, item):\n    {body}\n")})
}

pub(super) fn sample_for(grader: &Value) -> Value {
    json!({"grader": grader, "model_sample": "Paris", "item": {"city": "Paris"}})
}

/// Checks `value` against a schema of the server's own description.
#[track_caller]
pub(super) fn assert_described(server: &Server, schema: &str, value: &Value) {
    let components = server.get("/openapi.json").json()["components"].take();
    let schema = json!({"$ref": format!("#/components/schemas/{schema}"), "components": components});
    jsonschema::validate(&schema, value).unwrap();
}
