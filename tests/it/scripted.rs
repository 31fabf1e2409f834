//! A [`Scripted`] model server on loopback. A test's script gives the [`Reply`] to each [`Request`].

use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::process::Command;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::{Arc, Mutex};
use std::thread;
use std::time::Instant;

use serde_json::{Value, json};

use crate::support::{Project, Run};

pub(crate) const KEY: &str = "sk-scripted-0123456789";

#[derive(Clone, Debug)]
pub(crate) struct Request {
    /// The request line and the headers, in lower case.
    pub head: String,
    pub body: Value,
    /// How many requests with the same body came before.
    pub repeats: usize,
    pub at: Instant,
}

impl Request {
    /// The text of the last message.
    pub(crate) fn prompt(&self) -> &str {
        self.body["messages"].as_array().unwrap().last().unwrap()["content"].as_str().unwrap()
    }

    /// The texts to embed.
    pub(crate) fn texts(&self) -> Vec<&str> {
        self.body["input"].as_array().unwrap().iter().map(|text| text.as_str().unwrap()).collect()
    }
}

pub(crate) enum Reply {
    /// A status, header lines that each end in CRLF, and a body.
    Http(u16, String, String),
    /// Starts a reply, then closes the connection.
    BreakOff,
    /// Starts a reply, then waits for the client to leave.
    Stall,
}

impl Reply {
    pub(crate) fn json(status: u16, body: &Value) -> Self {
        Self::Http(status, String::new(), body.to_string())
    }

    pub(crate) fn error(status: u16, message: &str) -> Self {
        Self::json(status, &json!({"error": {"message": message}}))
    }

    /// A chat completion with this one choice.
    pub(crate) fn choice(message: &Value, finish_reason: &str) -> Self {
        let usage = json!({"prompt_tokens": 30, "completion_tokens": 12, "total_tokens": 42,
            "prompt_tokens_details": {"cached_tokens": 8}});
        let choice = json!({"index": 0, "message": message, "finish_reason": finish_reason});
        Self::json(200, &json!({"model": "scripted-1", "choices": [choice], "usage": usage}))
    }

    pub(crate) fn says(content: &str) -> Self {
        Self::choice(&json!({"role": "assistant", "content": content}), "stop")
    }

    /// Embeds each text as the numbers that it spells, last first, and counts ten tokens for it.
    pub(crate) fn embeddings(request: &Request) -> Self {
        let entry = |(index, text): (usize, &str)| {
            let vector: Vec<f64> = text.split(' ').map(|number| number.parse().unwrap()).collect();
            json!({"index": index, "embedding": vector})
        };
        let data: Vec<_> = request.texts().into_iter().enumerate().rev().map(entry).collect();
        let usage = json!({"prompt_tokens": data.len() * 10, "total_tokens": data.len() * 10});
        Self::json(200, &json!({"model": "scripted-1", "data": data, "usage": usage}))
    }
}

pub(crate) struct Scripted {
    pub base_url: String,
    state: Arc<State>,
}

struct State {
    script: Box<dyn Fn(&Request) -> Reply + Send + Sync>,
    requests: Mutex<Vec<Request>>,
    busy: AtomicUsize,
    busiest: AtomicUsize,
}

impl Scripted {
    pub(crate) fn start(script: impl Fn(&Request) -> Reply + Send + Sync + 'static) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let base_url = format!("http://{}/v1", listener.local_addr().unwrap());
        let (requests, busy, busiest) = Default::default();
        let state = Arc::new(State { script: Box::new(script), requests, busy, busiest });
        let shared = state.clone();
        thread::spawn(move || {
            for stream in listener.incoming().flatten() {
                let state = shared.clone();
                thread::spawn(move || state.serve(&stream));
            }
        });
        Self { base_url, state }
    }

    pub(crate) fn requests(&self) -> Vec<Request> {
        self.state.requests.lock().unwrap().clone()
    }

    /// The most requests that the script was ever working on at once.
    pub(crate) fn busiest(&self) -> usize {
        self.state.busiest.load(SeqCst)
    }

    /// Points `command` at this server.
    pub(crate) fn serving<'a>(&self, command: &'a mut Command) -> &'a mut Command {
        command.env("OPENAI_BASE_URL", &self.base_url).env("OPENAI_API_KEY", KEY).env("NO_PROXY", "127.0.0.1")
    }

    /// Grades JSON Lines `rows` with a YAML or JSON `grader`, and checks that the key was not shown.
    pub(crate) fn grade(&self, grader: &str, rows: &str, flags: &str) -> Run {
        let project = Project::with(&[("grader.yaml", grader), ("rows.jsonl", rows)]);
        let run = Run::of(self.serving(&mut project.command(&format!("run grader.yaml rows.jsonl --out - {flags}"))));
        assert!(!run.stdout.contains(KEY) && !run.stderr.contains(KEY), "{run:#?}");
        run
    }
}

impl State {
    /// Ends with an error when the client leaves.
    fn serve(&self, mut stream: &TcpStream) -> io::Result<()> {
        let mut reader = BufReader::new(stream);
        loop {
            let request = self.receive(&mut reader)?;
            self.busiest.fetch_max(self.busy.fetch_add(1, SeqCst) + 1, SeqCst);
            let reply = (self.script)(&request);
            self.busy.fetch_sub(1, SeqCst);
            let Reply::Http(status, headers, body) = reply else {
                stream.write_all(b"HTTP/1.1 200 OK\r\ncontent-length: 100\r\n\r\n{")?;
                return if matches!(reply, Reply::Stall) { reader.fill_buf().map(drop) } else { Ok(()) };
            };
            let length = body.len();
            let reply = format!("HTTP/1.1 {status} Scripted\r\n{headers}content-length: {length}\r\n\r\n{body}");
            stream.write_all(reply.as_bytes())?;
        }
    }

    fn receive(&self, reader: &mut BufReader<&TcpStream>) -> io::Result<Request> {
        let mut head = String::new();
        while !head.ends_with("\r\n\r\n") {
            if reader.read_line(&mut head)? == 0 {
                return Err(io::ErrorKind::UnexpectedEof.into());
            }
        }
        let head = head.to_lowercase();
        let length = head.lines().find_map(|line| line.strip_prefix("content-length: ")?.parse().ok());
        let mut body = vec![0; length.unwrap_or(0)];
        reader.read_exact(&mut body)?;
        let body = serde_json::from_slice(&body).unwrap_or_default();
        let mut requests = self.requests.lock().unwrap();
        let repeats = requests.iter().filter(|earlier| earlier.body == body).count();
        let request = Request { head, body, repeats, at: Instant::now() };
        requests.push(request.clone());
        Ok(request)
    }
}
