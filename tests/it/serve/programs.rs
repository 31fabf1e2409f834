use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value, json};

use super::client::{Reply, Server, assert_described};

fn run(server: &Server, code: &str, mut more: Value) -> Reply {
    (more["code"], more["language"]) = (json!(code), json!("python"));
    server.post("/run_code", &more)
}

#[test]
fn a_program_gets_its_input_and_files_and_gives_files_back() {
    let server = Server::start("");
    let code = "import helper, sys\nprint(int(input()) * helper.N)\nprint('note', file=sys.stderr)\n\
                with open('in/a.bin', 'ab') as file: file.write(b'\\xff')";
    let files = json!({"helper.py": BASE64_STANDARD.encode("N = 2") + "\n", "in/a.bin": "AA==", "skipped": null});
    let fetch = ["in/a.bin", "absent", "in", "/opt/gradebox/gradebox.py"];
    let request = json!({"stdin": "21\n", "files": files, "fetch_files": fetch, "compile_timeout": 1});
    let mut body = run(&server, code, request).json();
    assert_described(&server, "Execution", &body);
    assert!(body["run_result"]["execution_time"].take().as_f64().unwrap() > 0.0);
    let result =
        json!({"status": "Finished", "execution_time": null, "return_code": 0, "stdout": "42\n", "stderr": "note\n"});
    let expected = json!({"status": "Success", "message": "", "compile_result": null, "run_result": result,
        "executor_pod_name": null, "files": {"in/a.bin": "AP8="}});
    assert_eq!(body, expected);
}

#[test]
fn each_bad_end_is_told_as_sandbox_fusion_tells_it() {
    let server = Server::start("");
    let failed = |status| json!(["Failed", "Finished", status]);
    for (code, expected, words) in [
        ("raise SystemExit(3)", failed(3), ""),
        ("1 / 0", failed(1), "ZeroDivisionError"),
        ("print(", failed(1), "SyntaxError"),
        ("input()", failed(1), "EOFError"),
        ("bytearray(300 << 20)", failed(1), "memory limit"),
        ("while True: print('x' * 99999)", failed(1), "output limit"),
        ("print('so far', flush=True)\nwhile True: pass", json!(["Failed", "TimeLimitExceeded", null]), "so far"),
        ("import os; os.system('gcc')", json!(["SandboxError", "Error", null]), "unsupported"),
    ] {
        let reply = run(&server, code, json!({"run_timeout": 0.3, "memory_limit_MB": 256}));
        let body = reply.json();
        let result = &body["run_result"];
        assert_eq!(json!([body["status"], result["status"], result["return_code"]]), expected, "{code}");
        assert!(reply.body.contains(words), "{code}");
    }
}

#[test]
fn a_request_cannot_raise_a_limit_or_write_outside_its_folder() {
    let server = Server::start("");
    let long = json!({"run_timeout": 1e300, "memory_limit_MB": 1u64 << 60});
    assert_eq!(run(&server, "import time; time.sleep(121)", long).json()["run_result"]["status"], "TimeLimitExceeded");
    for path in ["../x", "/etc/x"] {
        run(&server, "", json!({"files": {path: ""}})).assert_refused(400, "outside the working directory");
    }
    run(&server, "", json!({"files": {"a": "", "a/b": ""}})).assert_refused(400, "in its way");
    run(&server, "", json!({"files": {"a": "!"}})).assert_refused(400, "files.a: not base64");
    run(&server, "", json!({"run_timeout": -1})).assert_refused(400, "run_timeout");
    server.post("/run_code", &json!({"code": "", "language": "cpp"})).assert_refused(400, "only `python`");
}
