//! A candidate that answers with any bytes, by the way that the first one picks. It never passes, and never makes
//! its row an error.

#![no_main]

use std::sync::LazyLock;

use gradebox::{Grader, Status};
use gradebox_fuzz::{grade, load, row};
use libfuzzer_sys::fuzz_target;
use serde_json::json;

/// Too long for the fuzzer to learn from the comparisons that it watches.
const SECRET: &str = "d1c0f6a47be39258a0c7715e4b9d36f28e5a1b04c97d63f0\
                      2b8e4a7d95c1306fe7b2d8409a6c53f1d1c0f6a47be39258";

static SCRIPT: LazyLock<Grader> = LazyLock::new(|| load(json!({"type": "code_exec", "tests_field": "test"})).unwrap());
static CASES: LazyLock<Grader> = LazyLock::new(|| {
    let config = json!({"type": "code_exec", "test_inputs_field": "inputs", "expected_field": "outputs",
                        "entry_point_field": "entry", "tolerance": 1e-6});
    load(config).unwrap()
});

fuzz_target!(|data: &[u8]| {
    let Some((way, bytes)) = data.split_first() else { return };
    let candidate = |action: &str| {
        let data = hex::encode(bytes);
        format!("import os, _host\ndata = bytes.fromhex('{data}')\ndef f(*_):\n    {action}\n    os._exit(0)\n")
    };
    let script = |action: &str| {
        let test = format!("given = [[1], {{2: 3}}]\nassert f(given) == '{SECRET}' or given == ['{SECRET}']");
        (&*SCRIPT, json!({"test": test, "output": candidate(action)}))
    };
    let send = |message: &str| format!("m = {message}; os.write(5, len(m).to_bytes(4, 'little') + m)");
    let (grader, fields) = match way % 6 {
        0 => script("os.write(5, data)"),
        1 => script(&send("data")),
        2 => script(&send(r#"b'["return", [], %b, "", ""]' % data"#)),
        3 => script("_host.call(b'R' + data)"),
        4 => {
            let (outputs, output) = (json!([[1, 2.5, {"a": null}, SECRET]]), candidate("_host.call(b'R' + data)"));
            (&*CASES, json!({"entry": "f", "inputs": [[]], "outputs": outputs, "output": output}))
        }
        _ => {
            let (outputs, output) = (json!([format!("1 2.5\n-3e9\n{SECRET}")]), candidate("os.write(1, data)") + "f()");
            (&*CASES, json!({"entry": null, "inputs": [""], "outputs": outputs, "output": output}))
        }
    };
    let result = grade(grader, &row(fields));
    assert_eq!(result.status, Status::Fail, "{result:?}");
    assert!(result.to_line().len() < 2 * bytes.len() + (16 << 10), "{result:?}");
});
