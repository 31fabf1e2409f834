//! `--resume` and `--retry-errors`.

use std::fmt::Write as _;
use std::io::Write as _;
use std::process::{Child, Command, Stdio};
use std::sync::Arc;
use std::sync::atomic::AtomicU8;
use std::sync::atomic::Ordering::SeqCst;
use std::time::{Duration, Instant};

use serde_json::{Value, json};

use crate::run::many_rows;
use crate::scripted::{Reply, Scripted};
use crate::support::{Project, Run, SAME};

const RESUME: &str = "run g.json rows.jsonl --out out.jsonl --resume";
const JUDGE: &str =
    r#"{"type": "score_model", "model": "any", "input": [{"role": "user", "content": "{{ sample.output_text }}"}]}"#;

fn start(command: &mut Command) -> Child {
    command.stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap()
}

fn kill(mut child: Child) {
    child.kill().unwrap();
    child.wait().unwrap();
}

fn lines(project: &Project, name: &str) -> usize {
    std::fs::read(project.path(name)).map_or(0, |bytes| memchr::memchr_iter(b'\n', &bytes).count())
}

fn wait_until(condition: impl Fn() -> bool) {
    let began = Instant::now();
    while !condition() {
        assert!(began.elapsed() < Duration::from_mins(2), "it never happened");
        std::thread::sleep(Duration::from_millis(2));
    }
}

fn without_time(summary: &str) -> Value {
    let mut summary: Value = serde_json::from_str(summary).unwrap();
    summary["seconds"].take();
    summary
}

#[test]
fn a_run_killed_at_random_moments_equals_an_unbroken_one_at_any_jobs() {
    const ROWS: usize = 2100;
    let source = "import random\ndef grade(sample, item):\n    print(item['id'], random.random())\n    \
                  return random.random() / (item['id'] % 7)\n";
    let rows = many_rows(ROWS);
    let project = Project::with(&[("g.py", source), ("rows.jsonl", &rows)]);
    let flags = "--seed 3 --by output --summary -";
    let [one, two] =
        [1, 2].map(|jobs| project.run(&format!("run g.py rows.jsonl --out {jobs}.jsonl --jobs {jobs} {flags}")));
    assert_eq!(lines(&project, "1.jsonl"), ROWS);
    assert!(project.read("1.jsonl") == project.read("2.jsonl"));
    assert_eq!(without_time(&one.stdout), without_time(&two.stdout));

    // Each run is given only some of the rows, on a pipe that stays open, so none ends before it is killed.
    let mut rng = fastrand::Rng::with_seed(20);
    for round in 1..=20 {
        let command = format!("run g.py - --out out.jsonl --resume --jobs {} {flags}", rng.u8(1..=2));
        let mut child = start(project.command(&command).stdin(Stdio::piped()));
        let given: String = rows.split_inclusive('\n').take((round * 100 + 300).min(ROWS - 1)).collect();
        child.stdin.as_mut().unwrap().write_all(given.as_bytes()).unwrap();
        let moment = round * 100 - rng.usize(..100);
        wait_until(|| lines(&project, "out.jsonl") >= moment);
        std::thread::sleep(Duration::from_micros(rng.u64(..10_000)));
        assert_eq!(child.try_wait().unwrap(), None);
        kill(child);
    }
    let resumed = project.run(&format!("run g.py rows.jsonl --out out.jsonl --resume {flags}"));
    assert!(project.read("out.jsonl") == project.read("1.jsonl"));
    assert_eq!((resumed.code, without_time(&resumed.stdout)), (Some(3), without_time(&one.stdout)));
}

#[test]
fn a_file_cut_at_any_byte_is_completed() {
    let project = Project::with(&[("g.json", SAME), ("rows.jsonl", &format!("oops\n{}", many_rows(3)))]);
    project.run(RESUME);
    let whole = project.read("out.jsonl");
    let (mut rng, line_end) = (fastrand::Rng::with_seed(1), whole.find('\n').unwrap());
    let edges = [0, 3, line_end, line_end + 1, line_end + 2, whole.len()];
    for cut in edges.into_iter().chain((0..10).map(|_| rng.usize(..whole.len()))) {
        for zeros in ["", "\0\0\0"] {
            project.write("out.jsonl", format!("{}{zeros}", &whole[..cut]));
            assert_eq!(project.run(RESUME).code, Some(3));
            assert_eq!(project.read("out.jsonl"), whole, "cut at {cut}");
        }
    }
}

#[test]
fn a_change_is_refused_and_the_results_are_left_alone() {
    let rows = many_rows(4);
    let project = Project::with(&[("g.json", SAME), ("rows.jsonl", &rows), ("less.toml", "time = '1s'")]);
    project.run(&format!("{RESUME} --first 3"));
    let torn = project.read("out.jsonl") + "{\"row\":3,\"id";
    for (file, text, flags, cause) in [
        ("g.json", &*SAME.replace("\"eq\"", "\"ne\""), "", "the grader"),
        ("rows.jsonl", &rows.replacen("\"want\": \"0\"", "\"want\": \"1\"", 1), "", "changed at row 0"),
        ("rows.jsonl", &rows.replace("\"output\": \"1\"", "\"output\": \"0\""), "", "row 1 has another output"),
        ("rows.jsonl", &many_rows(2), "", "ends before row 2"),
        ("rows.jsonl", &rows, "--limits less.toml", "limits"),
        ("rows.jsonl", &rows, "--seed 1", "--seed 0"),
        ("rows.jsonl", &rows, "--redact", "without --redact"),
        ("rows.jsonl", &rows, "--by want", "--keep and --by"),
        ("rows.jsonl", &rows, "--id-field want", "--id-field"),
        ("out.jsonl", "my notes", "", "something else"),
        ("out.jsonl", "{\"row\":0,\"mine\":1}", "", "something else"),
        ("out.jsonl", torn.split_once('\n').unwrap().1, "", "the result of row 0"),
    ] {
        for (name, text) in [("g.json", SAME), ("rows.jsonl", &rows), ("out.jsonl", &torn), (file, text)] {
            project.write(name, text);
        }
        let before = project.read("out.jsonl");
        for retry in ["", "--retry-errors"] {
            project.run(&format!("{RESUME} {flags} {retry}")).assert_refused(cause);
            assert_eq!(project.read("out.jsonl"), before);
        }
    }
    project.run("run g.json rows.jsonl --out - --resume").assert_refused("only a results file");
}

#[test]
fn a_second_run_is_locked_out() {
    let project = Project::with(&[("g.json", SAME), ("rows.jsonl", &many_rows(2))]);
    let mut first = start(project.command("run g.json - --out out.jsonl").stdin(Stdio::piped()));
    first.stdin.as_mut().unwrap().write_all(many_rows(1).as_bytes()).unwrap();
    wait_until(|| lines(&project, "out.jsonl") == 1);
    project.run(RESUME).assert_refused("another run");
    project.run("run g.json rows.jsonl --out out.jsonl --overwrite").assert_refused("another run");
    kill(first);
    assert_eq!((project.run(RESUME).code, lines(&project, "out.jsonl")), (Some(0), 2));
}

/// A judge that treats each prompt as the letter at the server's `phase`: it passes, fails, errs or stalls.
struct Phased {
    project: Project,
    server: Scripted,
    phase: Arc<AtomicU8>,
}

impl Phased {
    fn with(scripts: &[&str]) -> Self {
        let rows = scripts.iter().fold(String::new(), |mut rows, script| {
            writeln!(rows, "{}", json!({"output": script})).unwrap();
            rows
        });
        let phase = Arc::new(AtomicU8::new(0));
        let now = phase.clone();
        let server = Scripted::start(move |request| match request.prompt().as_bytes()[usize::from(now.load(SeqCst))] {
            b'p' => Reply::says(r#"{"result": 1}"#),
            b'f' => Reply::says(r#"{"result": 0}"#),
            b'e' => Reply::error(500, "down"),
            _ => Reply::Stall,
        });
        Self { project: Project::with(&[("g.json", JUDGE), ("rows.jsonl", &rows)]), server, phase }
    }

    fn command(&self, phase: u8, flags: &str) -> Command {
        self.phase.store(phase, SeqCst);
        let mut command = self.project.command(&format!("{RESUME} --judge-retries 0 {flags}"));
        self.server.serving(&mut command);
        command
    }

    /// Kills a run once its journal has this many lines, and the server has had this many requests.
    fn kill_at(&self, phase: u8, flags: &str, journal: usize, requests: usize) {
        let child = start(&mut self.command(phase, flags));
        wait_until(|| lines(&self.project, "out.jsonl.journal") == journal && self.server.requests().len() == requests);
        kill(child);
    }

    fn statuses(&self) -> Value {
        let text = self.project.read("out.jsonl");
        text.lines().map(|line| serde_json::from_str::<Value>(line).unwrap()["status"].take()).collect()
    }
}

#[test]
fn rows_that_finished_behind_a_slow_one_are_not_paid_for_again() {
    let judge = Phased::with(&["sp", "pf", "fp", "pe"]);
    judge.kill_at(0, "", 1 + 3, 4);
    assert_eq!(lines(&judge.project, "out.jsonl"), 0);
    let mut anew = judge.project.command("run g.json rows.jsonl --out out.jsonl");
    judge.server.serving(&mut anew);
    Run::of(&mut anew).assert_refused("--resume");
    assert_eq!(Run::of(&mut judge.command(1, "--first 2")).code, Some(0));
    let run = Run::of(&mut judge.command(1, ""));
    assert_eq!((judge.statuses(), judge.server.requests().len()), (json!(["pass", "pass", "fail", "pass"]), 5));
    assert!(run.stdout.contains("prompt tokens 120"), "{run:#?}");
    assert!(!judge.project.path("out.jsonl.journal").exists());
}

#[test]
fn an_error_that_waits_in_the_journal_is_retried() {
    let judge = Phased::with(&["sp", "ep"]);
    judge.kill_at(0, "", 1 + 1, 2);
    assert_eq!(
        (Run::of(&mut judge.command(1, "--retry-errors")).code, judge.statuses()),
        (Some(0), json!(["pass", "pass"]))
    );
}

#[test]
fn an_unfinished_run_refuses_a_change_to_rows_that_it_never_reached() {
    let judge = Phased::with(&["pp", "sp"]);
    let child = start(&mut judge.command(0, ""));
    wait_until(|| lines(&judge.project, "out.jsonl") == 1);
    kill(child);
    judge.project.write("rows.jsonl", judge.project.read("rows.jsonl").replace("sp", "sf"));
    Run::of(&mut judge.command(1, "")).assert_refused("the data has changed");
    std::fs::remove_file(judge.project.path("out.jsonl.journal")).unwrap();
    assert_eq!((Run::of(&mut judge.command(1, "")).code, judge.statuses()), (Some(0), json!(["pass", "fail"])));
}

#[test]
fn only_errors_are_retried_and_a_killed_retry_loses_nothing() {
    let judge = Phased::with(&["espp", "fppp", "epff", "pfff", "eeef"]);
    assert_eq!(Run::of(&mut judge.command(0, "")).code, Some(3));
    let before = judge.project.read("out.jsonl");
    judge.kill_at(1, "--retry-errors", 2, 8);
    assert_eq!(judge.project.read("out.jsonl"), before);

    assert_eq!(Run::of(&mut judge.command(2, "")).code, Some(3));
    assert_eq!(
        (judge.statuses(), judge.server.requests().len()),
        (json!(["error", "fail", "pass", "pass", "error"]), 8)
    );
    assert_eq!(Run::of(&mut judge.command(3, "--retry-errors")).code, Some(0));
    assert_eq!(
        (judge.statuses(), judge.server.requests().len()),
        (json!(["pass", "fail", "pass", "pass", "fail"]), 10)
    );
    assert_eq!(std::fs::read_dir(judge.project.path("")).unwrap().count(), 3);
}
