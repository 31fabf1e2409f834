//! WebAssembly graders, written as text so that these tests need no toolchain.

use std::fmt::Write;
use std::fs;
use std::time::Duration;

use base64::prelude::{BASE64_STANDARD, Engine};
use gradebox::{Grader, Options, Row, WasmCompiler};
use rustix::process::{Pid, test_kill_process};
use serde_json::json;

use crate::support::{Project, Run};

const LIMITS: &str = "time = '300ms'\nmemory = '32 MiB'\ndisk = '1 MiB'\nfiles = 50\noutput = '4 KiB'\nlogs = 16";

const IMPORTS: &str = r#"
    (import "gradebox_v1" "read_row" (func $read_row (param i32 i32)))
    (import "gradebox_v1" "set_reason" (func $set_reason (param i32 i32)))
    (import "gradebox_v1" "log" (func $log (param i32 i32)))
    (import "gradebox_v1" "fail" (func $fail (param i32 i32)))
    (import "wasi_snapshot_preview1" "fd_read" (func $read (param i32 i32 i32 i32) (result i32)))
    (import "wasi_snapshot_preview1" "fd_write" (func $write (param i32 i32 i32 i32) (result i32)))
    (import "wasi_snapshot_preview1" "fd_close" (func $close (param i32) (result i32)))
    (import "wasi_snapshot_preview1" "poll_oneoff" (func $poll (param i32 i32 i32 i32) (result i32)))
    (import "wasi_snapshot_preview1" "random_get" (func $random (param i32 i32) (result i32)))
    (import "wasi_snapshot_preview1" "proc_exit" (func $exit (param i32)))
    (import "wasi_snapshot_preview1" "path_open"
        (func $path_open (param i32 i32 i32 i32 i32 i64 i64 i32 i32) (result i32)))"#;

/// Memory holds WASI's results below 64, a name at 64, and the row from 1024.
const HELPERS: &str = r#"
    (memory (export "memory") 1)
    (data (i32.const 64) "notes")
    (func $must (param i32) (if (local.get 0) (then unreachable)))
    (func $print (param $fd i32) (param $start i32) (param $len i32)
        (i32.store (i32.const 0) (local.get $start))
        (i32.store (i32.const 4) (local.get $len))
        (call $must (call $write (local.get $fd) (i32.const 0) (i32.const 1) (i32.const 8))))
    (func $open (param $name i32) (param $len i32) (param $how i32) (result i32)
        (call $must (call $path_open (i32.const 3) (i32.const 0) (local.get $name) (local.get $len) (local.get $how)
            (i64.const 66) (i64.const 0) (i32.const 0) (i32.const 12)))
        (i32.load (i32.const 12)))
    (func $create (result i32) (call $open (i32.const 64) (i32.const 5) (i32.const 1)))
    ;; The output's first byte follows `{"sample":{"output_text":"`.
    (func $is_hostile (result i32)
        (call $read_row (i32.const 1024) (i32.const 27))
        (i32.eq (i32.load8_u (i32.const 1050)) (i32.const 0x21)))"#;

fn function(more: &str, body: &str) -> String {
    let grade = format!(r#"(func (export "gradebox_grade_v1") (param $len i32) (result f64) {body})"#);
    format!("(module {IMPORTS} {HELPERS} {more} {grade})")
}

fn command(more: &str, body: &str) -> String {
    format!(r#"(module {IMPORTS} {HELPERS} {more} (func (export "_start") {body}))"#)
}

/// Runs `attack` on the output `!`, and scores 1 unless it stops.
fn hostile(more: &str, attack: &str) -> String {
    function(more, &format!("(if (call $is_hostile) (then {attack})) (f64.const 1)"))
}

fn project(wasm: &[u8], outputs: &[&str], limits: &str) -> Project {
    let rows = outputs.iter().map(|output| json!({"item": {}, "sample": {"output_text": output}}).to_string());
    let project = Project::with(&[("rows.jsonl", &rows.collect::<Vec<_>>().join("\n")), ("limits.toml", limits)]);
    project.write("grader.wasm", wasm);
    project
}

/// With a cache of its own, so that each test compiles, and none can use the Python interpreter.
fn run(project: &Project, more: &str) -> Run {
    let mut command = project.command(&format!("run grader.wasm rows.jsonl --limits limits.toml --out - -j 1 {more}"));
    Run::of(command.env("GRADEBOX_HOME", project.path("home")))
}

fn grade(wat: &str, outputs: &[&str]) -> Run {
    run(&project(&wat::parse_str(wat).unwrap(), outputs, LIMITS), "")
}

#[track_caller]
fn assert_error(run: &Run, kind: &str, message: &str) {
    run.assert_outcomes(&json!([kind, 1]));
    assert!(run.results()[0]["error"]["message"].as_str().unwrap().contains(message), "{run:#?}");
}

/// The hostile row errs, and the next scores.
#[track_caller]
fn assert_contained(more: &str, attack: &str, kind: &str, message: &str) {
    assert_error(&grade(&hostile(more, attack), &["!", "ok"]), kind, message);
}

#[track_caller]
fn assert_refused(wat: &str, message: &str) {
    grade(wat, &["ok"]).assert_refused(message);
}

#[test]
fn a_function_reads_the_row_and_gives_a_score_a_reason_and_logs() {
    let body = "(call $read_row (i32.const 1024) (local.get $len)) (call $set_reason (i32.const 1024) (local.get $len))
        (call $log (i32.const 64) (i32.const 4)) (call $print (i32.const 1) (i32.const 1024) (i32.const 100))
        (f64.const -2.5)";
    let run = grade(&function("", body), &["[1.0]"]);
    run.assert_outcomes(&json!([-2.5]));
    let result = &run.results()[0]["graders"]["grader"];
    assert_eq!(result["reason"], "{\"sample\":{\"output_text\":\"[1.0]\",\"output_json\":[1.0]},\"item\":{}}\n");
    assert_eq!(result["logs"], "note{\"sample\":{\"");
}

#[test]
fn a_command_reads_the_row_and_prints_its_result() {
    let echo_output = "(i64.store (i32.const 0) (i64.const 0x400_0000_0400))
        (call $must (call $read (i32.const 0) (i32.const 0) (i32.const 1) (i32.const 8)))
        (call $print (i32.const 2) (i32.const 64) (i32.const 5))
        (call $print (i32.const 1) (i32.const 1050) (i32.const 4))
        (if (i32.eq (i32.load8_u (i32.const 1050)) (i32.const 0x39)) (then (call $exit (i32.const 9))))
        (if (i32.eq (i32.load8_u (i32.const 1050)) (i32.const 0x74)) (then (call $exit (i32.const 0))))";
    let run = grade(&command("", echo_output), &["0.25", "true", "good", "9.00"]);
    run.assert_outcomes(&json!([0.25, 1, "invalid_result", "exception"]));
    assert_eq!(run.results()[0]["graders"]["grader"]["logs"], "notes");
    assert_eq!(run.results()[3]["error"]["message"], "the grader exited with status 9\nnotes");
}

#[test]
fn start_and_initialize_run_first_and_may_call_the_host() {
    let more = r#"(start $start) (func $start (call $print (i32.const 2) (i32.const 64) (i32.const 2)))
        (func (export "_initialize") (call $log (i32.const 66) (i32.const 3)))"#;
    let run = grade(&function(more, "(f64.const 1)"), &["ok"]);
    assert_eq!(run.results()[0]["graders"]["grader"]["logs"], "notes", "{run:#?}");
}

#[test]
fn no_state_passes_between_rows() {
    let body = "(global.set $rows (i32.add (global.get $rows) (i32.const 1)))
        (i32.store (i32.const 100) (i32.add (i32.load (i32.const 100)) (global.get $rows)))
        (drop (call $open (i32.const 64) (i32.const 5) (i32.const 5)))
        (f64.convert_i32_u (i32.load (i32.const 100)))";
    grade(&function("(global $rows (mut i32) (i32.const 0))", body), &["a"; 3]).assert_outcomes(&json!([1, 1, 1]));
}

#[test]
fn relative_paths_lead_into_tmp() {
    let body = "(drop (call $create)) (drop (call $open (i32.const 80) (i32.const 9) (i32.const 0))) (f64.const 1)";
    grade(&function(r#"(data (i32.const 80) "tmp/notes")"#, body), &["ok"]).assert_outcomes(&json!([1]));
}

#[test]
fn randomness_depends_on_the_seed_and_the_row_alone() {
    let body = "(call $must (call $random (i32.const 0) (i32.const 4))) (f64.convert_i32_u (i32.load (i32.const 0)))";
    let project = project(&wat::parse_str(function("", body)).unwrap(), &["a", "b", "a"], "");
    let draw = |seed| run(&project, seed).results().iter().map(|row| row["score"].clone()).collect::<Vec<_>>();
    let first = draw("--seed 1");
    assert!(first[0] == first[2] && first[0] != first[1], "{first:?}");
    assert_eq!(draw("--seed 1"), first);
    assert_ne!(draw("--seed 2")[0], first[0]);
}

#[test]
fn modules_stand_in_a_multi_by_path_or_inline() {
    let scoring = |score| wat::parse_str(function("", &format!("(f64.const {score})"))).unwrap();
    let project = project(&scoring(0.5), &["ok"], "");
    let mut inline = BASE64_STANDARD.encode(scoring(0.25));
    inline.insert(76, '\n');
    let parts = json!({"a": {"type": "wasm", "path": "grader.wasm"}, "b": {"type": "wasm", "base64": inline}});
    project.write("multi.json", json!({"type": "multi", "graders": parts, "calculate_output": "a + b"}).to_string());
    project.run("run multi.json rows.jsonl --out -").assert_outcomes(&json!([0.75]));
}

#[test]
fn a_module_is_cached_by_content_and_needs_no_interpreter() {
    let project = project(&[], &["ok"], "");
    let cached = || {
        let entries = fs::read_dir(project.path("home/cache")).unwrap().flatten();
        entries.filter(|entry| !entry.file_name().to_string_lossy().starts_with('.')).count()
    };
    // With so little memory, only a module that is already compiled can load.
    for (score, limits, count) in [(1, "", 1), (2, "", 2), (1, "compile_memory = 1", 2)] {
        project.write("grader.wasm", wat::parse_str(function("", &format!("(f64.const {score})"))).unwrap());
        project.write("limits.toml", limits);
        run(&project, "").assert_outcomes(&json!([score]));
        assert_eq!(cached(), count);
    }
}

#[tokio::test]
async fn an_embedder_names_the_compiler() {
    let home = tempfile::tempdir().unwrap();
    let runtime = gradebox::python::RuntimeOptions { home: Some(home.path().into()), ..Default::default() };
    let mut options = Options { runtime: gradebox::python::Runtime::new(runtime), ..Options::default() };
    let wasm = BASE64_STANDARD.encode(wat::parse_str(function("", "(f64.const 3)")).unwrap());
    let config = gradebox::json::Value::from(json!({"type": "wasm", "base64": wasm}));
    let refusal = Grader::from_value(config.clone(), &options).await.err().unwrap();
    assert!(refusal.message.contains("Options::wasm_compiler"), "{refusal}");

    options.wasm_compiler = Some(WasmCompiler::new(env!("CARGO_BIN_EXE_gradebox"), &[]));
    let grader = Grader::from_value(config, &options).await.unwrap();
    assert_eq!(grader.grade(&Row::new(gradebox::json::Object::new(), "")).await.unwrap().score, Some(3.0));
}

#[tokio::test]
async fn the_compiler_gets_no_environment_and_dies_with_a_cancelled_load() {
    let project = Project::with(&[]);
    let script = r#"echo "$$ $CARGO" > "$0.new"; mv "$0.new" "$0"; exec sleep 600"#;
    let compiler = WasmCompiler::new("/bin/sh", &["-c", script, project.path("started").to_str().unwrap()]);
    let options = Options { wasm_compiler: Some(compiler), ..Options::default() };
    let until = async |done: &dyn Fn() -> bool| {
        while !done() {
            tokio::time::sleep(Duration::from_millis(5)).await;
        }
    };
    let started = || project.path("started").exists();
    tokio::select! {
        _ = Grader::from_value(json!({"type": "wasm", "base64": "AAAA"}).into(), &options) => panic!("it ended"),
        () = until(&started) => {}
    }
    let pid = project.read("started").trim().parse().ok().and_then(Pid::from_raw).expect("only a process id");
    let is_gone = || test_kill_process(pid).is_err();
    tokio::time::timeout(Duration::from_mins(1), until(&is_gone)).await.unwrap();
}

#[test]
fn a_failure_or_a_trap_is_an_exception() {
    assert_contained("", "(call $fail (i32.const 64) (i32.const 5))", "exception", "notes");
    assert_contained("", "(drop (i32.load (i32.const -8)))", "exception", "out of bounds");
    assert_contained("", "(call $exit (i32.const 0))", "exception", "exited with status 0");
    assert_contained("(tag $oops)", "(throw $oops)", "exception", "exception");
    assert_contained("", "(call $read_row (i32.const 65530) (local.get $len))", "exception", "outside");
}

#[test]
fn endless_work_meets_the_time_limit() {
    assert_contained("", "(loop (br 0))", "time_limit", "300ms");
    assert_contained("(start $spin) (func $spin (loop (br_if 0 (call $is_hostile))))", "", "time_limit", "300ms");
    assert_contained("(func $again (return_call $again))", "(call $again)", "time_limit", "300ms");
}

#[test]
fn endless_sleep_meets_the_time_limit() {
    let sleep = "(i32.store (i32.const 144) (i32.const 1)) (i64.store (i32.const 152) (i64.const -1))
        (drop (call $poll (i32.const 128) (i32.const 256) (i32.const 1) (i32.const 0)))";
    assert_contained("", sleep, "time_limit", "300ms");
}

/// Each would run to its end, and log, if the clock were read only where a function or loop begins.
#[test]
fn work_without_loops_is_stopped_at_the_time_limit() {
    let host_calls = "(drop (call $random (i32.const 0) (i32.const 0x100_0000)))".repeat(3000);
    let fills = "(memory.fill (i32.const 0x1_0000) (i32.const 1) (i32.const 0x100_0000))".repeat(10_000);
    let slow_returns = format!(
        "(global $x (mut f64) (f64.const 3))
         (func $down (param i32) (if (local.get 0) (then (call $down (i32.sub (local.get 0) (i32.const 1)))))
             (global.get $x) {} (global.set $x))",
        "f64.sqrt ".repeat(20_000)
    );
    for (more, work) in [("", &*host_calls), ("", &fills), (&slow_returns, "(call $down (i32.const 50_000))")] {
        let attack = format!("(drop (memory.grow (i32.const 256))) {work} (call $log (i32.const 64) (i32.const 5))");
        let run = grade(&hostile(more, &attack), &["!", "ok"]);
        assert_error(&run, "time_limit", "300ms");
        assert_eq!(run.results()[0]["graders"]["grader"]["logs"], "");
    }
}

#[test]
fn growth_meets_the_memory_limit() {
    let until_refused = |grow| format!("(loop (br_if 0 (i32.ge_s {grow} (i32.const 0)))) unreachable");
    assert_contained("", &until_refused("(memory.grow (i32.const 16))"), "memory_limit", "32.0 MiB");
    let grow_table = until_refused("(table.grow (ref.null func) (i32.const 10000))");
    assert_contained("(table 1 funcref)", &grow_table, "memory_limit", "32.0 MiB");
    let chain = "(loop (global.set $last (block (result exnref)
        (try_table (catch_all_ref 0) (throw $link (global.get $last) (v128.const i64x2 0 0))) unreachable)) (br 0))";
    let links = "(tag $link (param exnref v128)) (global $last (mut exnref) (ref.null exn))";
    let hoarder = project(&wat::parse_str(hostile(links, chain)).unwrap(), &["!", "ok"], "memory = '1 MiB'");
    assert_error(&run(&hoarder, ""), "memory_limit", "1.0 MiB");
    let too_large = function("", "(f64.const 1)").replace(r#""memory") 1"#, r#""memory") 1000"#);
    grade(&too_large, &["ok"]).assert_outcomes(&json!(["memory_limit"]));
}

#[test]
fn a_stack_overflow_is_an_exception() {
    assert_contained("(func $down (call $down))", "(call $down)", "exception", "stack overflowed");
}

#[test]
fn floods_meet_the_disk_limits() {
    let bytes = "(local.set $len (call $create))
        (loop (call $print (local.get $len) (i32.const 0) (i32.const 60000)) (br 0))";
    assert_contained("", bytes, "disk_limit", "disk limit");
    assert_contained("", "(loop (drop (call $create)) (br 0))", "disk_limit", "open_files limit");
    let names = "(loop (drop (call $close (call $create)))
        (i32.store8 (i32.const 64) (i32.sub (i32.load8_u (i32.const 64)) (i32.const 1))) (br 0))";
    assert_contained("", names, "disk_limit", "its files limit");
}

#[test]
fn a_module_has_no_sockets_and_no_environment() {
    let module = r#"(module
        (import "wasi_snapshot_preview1" "sock_accept" (func $accept (param i32 i32 i32) (result i32)))
        (import "wasi_snapshot_preview1" "environ_sizes_get" (func $sizes (param i32 i32) (result i32)))
        (memory (export "memory") 1)
        (func (export "gradebox_grade_v1") (param i32) (result f64)
            (i32.store (i32.const 0) (i32.const 1000))
            (drop (call $sizes (i32.const 0) (i32.const 4)))
            (f64.convert_i32_u
                (i32.add (i32.load (i32.const 0)) (call $accept (i32.const 3) (i32.const 0) (i32.const 8))))))"#;
    let not_a_socket = 57;
    grade(module, &["ok"]).assert_outcomes(&json!([not_a_socket]));
}

#[test]
fn a_huge_or_misplaced_result_is_invalid() {
    assert_contained("", "(call $set_reason (i32.const 0) (i32.const 5000))", "invalid_result", "output limit");
    assert_contained("", "(call $set_reason (i32.const -4) (i32.const -1))", "invalid_result", "outside");
    assert_contained("", "(return (f64.const nan))", "invalid_result", "not a finite number");
    let flood = command("", "(loop (call $print (i32.const 1) (i32.const 0) (i32.const 1000)) (br 0))");
    grade(&flood, &["ok"]).assert_outcomes(&json!(["invalid_result"]));
}

#[test]
fn an_unknown_or_mistyped_import_is_named() {
    for (import, name) in [
        (r#""env" "system" (func)"#, "`env::system`"),
        (r#""gradebox" "gate" (func)"#, "`gradebox::gate`"),
        (r#""gradebox_v2" "log" (func)"#, "another version"),
        (r#""gradebox_v1" "shell" (func)"#, "`gradebox_v1::shell`"),
        (r#""gradebox_v1" "log" (global i32)"#, "`gradebox_v1::log`"),
        (r#""wasi_snapshot_preview1" "sock_open" (func)"#, "`wasi_snapshot_preview1::sock_open`"),
        (r#""wasi_snapshot_preview1" "fd_write" (func)"#, "`wasi_snapshot_preview1::fd_write`"),
    ] {
        assert_refused(
            &format!(r#"(module (import {import}) (memory (export "memory") 1) (func (export "_start")))"#),
            name,
        );
    }
}

#[test]
fn what_the_sandbox_cannot_hold_is_refused() {
    for (more, message) in [
        ("(memory 1)", "multiple memories"),
        ("(table 1 funcref) (table 1 funcref)", "2 tables"),
        ("(table 1000000 funcref)", "1000000 elements"),
        (&format!("(elem func {})", "$must ".repeat(70_000)).repeat(2), "140000 elements"),
        ("(table i64 1 funcref)", "memory64"),
        ("(type (struct))", "gc"),
        ("(func atomic.fence)", "threads"),
    ] {
        assert_refused(&function(more, "(f64.const 1)"), message);
    }
}

#[test]
fn a_file_that_is_no_grader_is_refused() {
    let whole = wat::parse_str(function("", "(f64.const 1)")).unwrap();
    for (wasm, limits, message) in [
        (&whole[..whole.len() / 2], "", "unexpected end-of-file"),
        (&whole, "module = 100", "larger than the `module` limit"),
        (b"\0asm\x0d\0\x01\0", "", "it is a component"),
        (b"(module)", "", "not a WebAssembly module"),
        (b"", "", "not a WebAssembly module"),
    ] {
        run(&project(wasm, &["ok"], limits), "").assert_refused(message);
    }
    assert_refused("(module)", "exports neither `gradebox_grade_v1` nor `_start`");
    assert_refused(r#"(module (func (export "_start")))"#, "does not export its memory");
    assert_refused(r#"(module (func (export "gradebox_grade_v1")))"#, "(i32) -> f64");
}

#[test]
fn compiling_meets_its_limits() {
    // Every local is live through every loop, which takes a compiler quadratic time.
    let (mut loops, mut uses) = (String::new(), String::new());
    for local in 0..1500 {
        write!(loops, "(loop (local.set {local} (i32.load (local.get {local}))) (br_if 0 (local.get {local})))")
            .unwrap();
        write!(uses, "(i32.store (i32.const 0) (local.get {local}))").unwrap();
    }
    let slow = format!("(func (local {}) (loop {loops} {uses} (br 0)))", "i32 ".repeat(1500)).repeat(20);
    let sparse = r#"(module (memory (export "memory") 60000) (func (export "_start"))
        (data (i32.const 0) "a") (data (i32.const 0xE000_0000) "z"))"#;
    for (wat, limits, message) in [
        (command(&slow, ""), "compile_time = '1s'", "compile_time limit of 1s"),
        (sparse.to_owned(), "", "compile_memory limit of 2.0 GiB"),
    ] {
        run(&project(&wat::parse_str(wat).unwrap(), &["ok"], limits), "").assert_refused(message);
    }
}
