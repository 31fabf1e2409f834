//! The format in which values cross between sandboxes. Its reader is Python, and so is the check.

#![no_main]

use std::sync::LazyLock;

use gradebox::{Grader, Status};
use gradebox_fuzz::{grade, load, row};
use libfuzzer_sys::fuzz_target;
use serde_json::json;

static GRADER: LazyLock<Grader> =
    LazyLock::new(|| load(json!({"type": "python", "source": include_str!("../python/crossing.py")})).unwrap());

fuzz_target!(|data: &[u8]| {
    let result = grade(&GRADER, &row(json!({"data": hex::encode(data)})));
    assert_eq!(result.status, Status::Pass, "{}", result.error.map(|error| error.message).unwrap_or_default());
});
