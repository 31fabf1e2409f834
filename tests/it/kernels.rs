//! Where the kernel offers less, a sandbox's memory is reset in other ways. Rows must stay apart there too.

use std::process::Command;

use seccompiler::{BpfProgram, SeccompAction, SeccompCmpArgLen, SeccompCmpOp, SeccompCondition};
use seccompiler::{SeccompFilter, SeccompRule};
use serde_json::json;

use crate::support::{Project, Run};

const GRADER: &str = "
import multiprocessing, os
SEEN = bytearray(1 << 20)
def grade(sample, item):
    clean = not any(SEEN[::4096]) and not os.listdir()
    SEEN[::4096] = b'x' * 256
    open('left', 'w'); bytearray(item['n'] % 50 << 18)
    if item['n'] % 50 == 0:
        child = multiprocessing.Process(target=lambda: os._exit(SEEN[0]))
        child.start(); child.join()
        assert child.exitcode == ord('x')
    return clean
";
const ROWS: usize = 400;

fn assert_rows_stay_apart(start: impl FnOnce(&Project, &str) -> Command) {
    let rows: Vec<_> = (0..ROWS).map(|n| json!({"item": {"n": n}}).to_string()).collect();
    let project = Project::with(&[("grader.py", GRADER), ("rows.jsonl", &rows.join("\n"))]);
    Run::of(&mut start(&project, "run grader.py rows.jsonl --out -")).assert_outcomes(&json!(vec![1; ROWS]));
}

/// Makes this thread and what it starts get the answer of Linux before 6.7.
fn refuse_pagemap_scan() {
    const PAGEMAP_SCAN: u64 = 0xC060_6610;
    let is_scan = SeccompCondition::new(1, SeccompCmpArgLen::Dword, SeccompCmpOp::Eq, PAGEMAP_SCAN).unwrap();
    let rules = [(libc::SYS_ioctl, vec![SeccompRule::new(vec![is_scan]).unwrap()])].into();
    let (unknown, processor) = (libc::ENOTTY.cast_unsigned(), std::env::consts::ARCH.try_into().unwrap());
    let filter = SeccompFilter::new(rules, SeccompAction::Allow, SeccompAction::Errno(unknown), processor).unwrap();
    seccompiler::apply_filter(&BpfProgram::try_from(filter).unwrap()).unwrap();
}

#[test]
fn rows_stay_apart_without_the_pagemap_scan() {
    let apart = std::thread::spawn(|| {
        refuse_pagemap_scan();
        assert!(!wasmtime::PoolingAllocationConfig::is_pagemap_scan_available());
        assert_rows_stay_apart(Project::command);
    });
    apart.join().unwrap();
}

#[test]
fn rows_stay_apart_without_address_space_for_the_pool() {
    assert_rows_stay_apart(|project, args| {
        // 128 GiB, where even the smallest pool needs four times that.
        let script = format!("ulimit -v {} && exec \"$0\" {args} --jobs 2", 128 << 20);
        let mut command = Command::new("sh");
        command.args(["-c", &script, env!("CARGO_BIN_EXE_gradebox")]).current_dir(project.path(""));
        command
    });
}
