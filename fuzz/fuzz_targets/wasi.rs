//! WASI calls with any arguments, made by a module that reads them from its row.

#![no_main]

use std::fmt::Write;
use std::sync::LazyLock;

use base64::prelude::{BASE64_STANDARD, Engine};
use gradebox::Grader;
use gradebox_fuzz::{grade, load, row};
use libfuzzer_sys::arbitrary::{Result, Unstructured};
use libfuzzer_sys::fuzz_target;
use serde_json::json;

/// Each letter is a kind of argument: `d` a descriptor, `p` a path and its length, `v` buffers and their count,
/// `o` a place to write to, `s` small flags, `i` any 32 bits and `l` any 64.
const CALLS: &str = "args_get:ii args_sizes_get:io environ_get:ii environ_sizes_get:oi clock_time_get:slo random_get:ii
    fd_close:d fd_renumber:dd fd_fdstat_get:do fd_fdstat_set_flags:ds fd_filestat_get:do fd_filestat_set_size:dl
    fd_filestat_set_times:dlls fd_prestat_get:do fd_prestat_dir_name:dii fd_read:dvo fd_pread:dvlo fd_write:dvo
    fd_pwrite:dvlo fd_seek:dlso fd_tell:do fd_readdir:diilo fd_allocate:dll poll_oneoff:iiso path_open:dspsllso
    path_filestat_get:dspo path_filestat_set_times:dsplls path_create_directory:dp path_remove_directory:dp
    path_unlink_file:dp path_rename:dpdp path_readlink:dpiio path_symlink:pdp";
const PATHS: [&str; 18] = [
    "a",
    "b",
    "a/b",
    "a/b/c",
    "b/",
    "a/..",
    ".",
    "..",
    "",
    "/tmp",
    "tmp/a",
    "../../etc",
    "a/./../b",
    "a\0",
    "dev/null",
    "dev/urandom",
    "dev/stdout",
    "dev/fd/4",
];
const EDGES: [u64; 10] =
    [u64::MAX, 1 << 63, (1 << 63) - 1, 1 << 32, 1 << 31, 1 << 17, (1 << 17) - 1, 1 << 16, 40_000, 66];

/// Where things are in the module's memory. Each path has 32 bytes.
const PATHS_AT: u64 = 1024;
const BUFFERS_AT: u64 = 2048;
const RESULTS_AT: u64 = 4096;
const ROW_AT: u64 = 1 << 16;
/// A call's number and its arguments, each in sixteen letters.
const WORDS: usize = 10;
const MOST_CALLS: usize = 64;

fn calls() -> impl Iterator<Item = (&'static str, &'static str)> {
    CALLS.split_whitespace().filter_map(|call| call.split_once(':'))
}

static GRADER: LazyLock<Grader> = LazyLock::new(|| {
    let module = BASE64_STANDARD.encode(wat::parse_str(module()).unwrap());
    load(json!({"type": "wasm", "base64": module, "limits": {"time": "50ms"}})).unwrap()
});

fuzz_target!(|data: &[u8]| {
    let mut input = Unstructured::new(data);
    let more = std::iter::from_fn(|| if input.is_empty() { None } else { call(&mut input).ok() });
    let letters = |word: u64| (0..16).rev().map(move |place| char::from(b'a' + (word >> (4 * place) & 15) as u8));
    let text: String = more.take(MOST_CALLS).flatten().flat_map(letters).collect();
    let row = row(json!({"calls": format!("@{text}")}));
    // The score sums up every error number. Had a row left anything behind, the next would differ.
    let [first, second] = [(); 2].map(|()| grade(&GRADER, &row).score);
    assert!(first.zip(second).is_none_or(|(first, second)| first.total_cmp(&second).is_eq()));
});

fn any(input: &mut Unstructured) -> Result<u64> {
    Ok(match input.arbitrary::<u8>()? {
        small @ ..128 => small.into(),
        _ => *input.choose(&EDGES)?,
    })
}

fn call(input: &mut Unstructured) -> Result<Vec<u64>> {
    let number = input.int_in_range(0..=calls().count() - 1)?;
    let mut words = vec![number as u64];
    for kind in calls().nth(number).unwrap().1.chars() {
        match kind {
            'd' => words.push(*input.choose(&[3, 3, 4, 4, 5, 6, 7, 0, 1, 15, 16, u64::MAX])?),
            'p' => {
                let index = input.int_in_range(0..=PATHS.len() - 1)?;
                words.extend([PATHS_AT + 32 * index as u64, PATHS[index].len() as u64]);
            }
            'v' => words.extend([BUFFERS_AT + 8 * input.int_in_range(0..=EDGES.len() as u64)?, any(input)?]),
            'o' => words.push(RESULTS_AT),
            's' => words.push(input.int_in_range(0..=16)?),
            _ => words.push(any(input)?),
        }
    }
    words.resize(WORDS, 0);
    Ok(words)
}

fn module() -> String {
    let [mut imports, mut branches, mut data] = [const { String::new() }; 3];
    for (number, (name, kinds)) in calls().enumerate() {
        let kinds = kinds.replace(['p', 'v'], "ii");
        let types: String = kinds.chars().map(|kind| if kind == 'l' { " i64" } else { " i32" }).collect();
        write!(imports, r#"(import "wasi_snapshot_preview1" "{name}" (func ${name} (param{types}) (result i32)))"#)
            .unwrap();
        write!(branches, "local.get $number i64.const {number} i64.eq if ").unwrap();
        for (place, kind) in (1..).zip(kinds.chars()) {
            let narrow = if kind == 'l' { "" } else { "i32.wrap_i64" };
            write!(branches, "(call $word (i32.add (local.get $at) (i32.const {}))) {narrow} ", 16 * place).unwrap();
        }
        write!(branches, "call ${name} return end ").unwrap();
    }
    let mut place = |at: u64, bytes: &[u8]| {
        write!(data, "(data (i32.const {at}) \"").unwrap();
        for byte in bytes {
            write!(data, "\\{byte:02x}").unwrap();
        }
        data.push_str("\")");
    };
    for (index, path) in (0..).zip(PATHS) {
        place(PATHS_AT + 32 * index, path.as_bytes());
    }
    for (index, len) in (0..).zip(EDGES) {
        place(BUFFERS_AT + 8 * index, &((len << 32) | (2 * RESULTS_AT)).to_le_bytes());
    }
    let step = 16 * WORDS;
    format!(
        r#"(module {imports} (import "gradebox_v1" "read_row" (func $read_row (param i32 i32)))
        (memory (export "memory") 2) {data}
        (func $word (param $at i32) (result i64) (local $word i64) (local $place i32)
          (loop $next
            (local.set $word (i64.add (i64.shl (local.get $word) (i64.const 4))
              (i64.sub (i64.load8_u (i32.add (local.get $at) (local.get $place))) (i64.const 97))))
            (br_if $next (i32.lt_u (local.tee $place (i32.add (local.get $place) (i32.const 1))) (i32.const 16))))
          (local.get $word))
        (func $call (param $at i32) (result i32) (local $number i64)
          (local.set $number (call $word (local.get $at))) {branches} i32.const 0)
        (func (export "gradebox_grade_v1") (param $len i32) (result f64) (local $at i32) (local $sum i32)
          (call $read_row (local.tee $at (i32.const {ROW_AT})) (local.get $len))
          (loop $seek
            (local.set $at (i32.add (local.get $at) (i32.const 1)))
            (br_if $seek (i32.ne (i32.load8_u (i32.sub (local.get $at) (i32.const 1))) (i32.const 64))))
          (loop $next
            (if (i32.lt_u (i32.add (local.get $at) (i32.const {step})) (i32.add (i32.const {ROW_AT}) (local.get $len)))
              (then
                (local.set $sum (i32.add (i32.mul (local.get $sum) (i32.const 101)) (call $call (local.get $at))))
                (local.set $at (i32.add (local.get $at) (i32.const {step})))
                (br $next))))
          (f64.convert_i32_u (local.get $sum))))"#
    )
}
