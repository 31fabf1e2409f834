//! Requests that a Python guest makes of the host: string kernels, pipes, alarms and child sandboxes.

#![no_main]

use std::sync::LazyLock;

use gradebox::Grader;
use gradebox_fuzz::{OPTIONS, grade, load, row};
use libfuzzer_sys::arbitrary::{Result, Unstructured};
use libfuzzer_sys::fuzz_target;
use serde_json::{Value, json};

const CALLER: &str = "
import _host

def grade(sample, item):
    return {'score': 1, 'reason': ' '.join([_host.call(bytes.fromhex(it)).hex() for it in item['requests']])}
";
const MOST_REQUESTS: usize = 24;
const EDGES: [f64; 10] = [0.0, 1.0, 2.0, 0.1, 70.0, -1.0, 4_294_967_296.0, f64::MAX, f64::INFINITY, f64::NAN];

static GRADER: LazyLock<Grader> = LazyLock::new(|| load(json!({"type": "python", "source": CALLER})).unwrap());

/// What a request's answer must be.
#[derive(Debug)]
enum Expected {
    Anything,
    Distance(usize),
    /// `{"Ok": ...}` or `{"Err": ...}`.
    Outcome,
    Descriptors,
}

fuzz_target!(|data: &[u8]| {
    let mut input = Unstructured::new(data);
    let more = std::iter::from_fn(|| if input.is_empty() { None } else { request(&mut input).ok() });
    let (requests, expected): (Vec<_>, Vec<_>) = more.take(MOST_REQUESTS).unzip();
    let requests: Vec<_> = requests.iter().map(hex::encode).collect();
    let result = grade(&GRADER, &row(json!({"requests": requests})));
    let (Some(answers), false) = (&result.graders[0].reason, requests.iter().any(|it| it.starts_with("52"))) else {
        let has_excuse = expected.iter().any(|it| !matches!(it, Expected::Distance(_)));
        return assert!(has_excuse, "{result:?}");
    };
    for (answer, expected) in answers.split(' ').zip(expected) {
        check(&hex::decode(answer).unwrap(), &expected);
    }
});

fn check(answer: &[u8], expected: &Expected) {
    let outcome = || serde_json::from_slice::<std::result::Result<Value, u16>>(answer).unwrap();
    match *expected {
        Expected::Anything => {}
        Expected::Distance(distance) => assert_eq!(answer, f64::from(u32::try_from(distance).unwrap()).to_le_bytes()),
        Expected::Outcome => drop(outcome()),
        Expected::Descriptors => assert!(outcome().unwrap().as_array().unwrap().len() <= OPTIONS.limits.open_files),
    }
}

fn request(input: &mut Unstructured) -> Result<(Vec<u8>, Expected)> {
    Ok(match input.int_in_range(0..=7)? {
        0 => (bytes(input)?.to_vec(), Expected::Anything),
        1 => distance(input)?,
        2 | 3 => {
            let mut header = [0; 5];
            for (field, most) in header.iter_mut().zip([4, 9, 4, 1, 3]) {
                *field = input.int_in_range(0..=most)?;
            }
            let mut edge = || input.choose(&EDGES).copied();
            let numbers = [edge()?, edge()?, edge()?, edge()?];
            (kernel(header, numbers, bytes(input)?), Expected::Anything)
        }
        4 => (b"P{\"ask\": \"descriptors\"}\n".to_vec(), Expected::Descriptors),
        _ => (ask(input)?, Expected::Outcome),
    })
}

fn bytes<'a>(input: &mut Unstructured<'a>) -> Result<&'a [u8]> {
    let len = usize::from(input.arbitrary::<u8>()?);
    input.bytes(len.min(input.len()))
}

/// The header is the task, measure, form, whether to simplify, and the number of queries.
fn kernel(header: [u8; 5], numbers: [f64; 4], texts: &[u8]) -> Vec<u8> {
    [b"F", &header[..], &[0; 3], numbers.map(f64::to_le_bytes).as_flattened(), texts].concat()
}

fn distance(input: &mut Unstructured) -> Result<(Vec<u8>, Expected)> {
    type Oracle = fn(&str, &str) -> usize;
    let oracles: [(u8, Oracle); 3] =
        [(0, strsim::levenshtein), (4, strsim::osa_distance), (5, strsim::damerau_levenshtein)];
    let &(measure, oracle) = input.choose(&oracles)?;
    let (a, b) = (String::from_utf8_lossy(bytes(input)?), String::from_utf8_lossy(bytes(input)?));
    let request = kernel([1, measure, 1, 0, 1], [1e19, 1.0, 1.0, 1.0], &[a.as_bytes(), b.as_bytes()].join(&0xFF));
    Ok((request, Expected::Distance(oracle(&a, &b))))
}

/// A descriptor or a child's id, and most often one that exists.
fn number(input: &mut Unstructured) -> Result<u32> {
    Ok(match input.arbitrary::<u8>()? {
        edge @ 250.. => u32::MAX >> (255 - edge),
        small => u32::from(small % 18),
    })
}

fn numbers(input: &mut Unstructured) -> Result<Vec<u32>> {
    (0..input.int_in_range(0..=3)?).map(|_| number(input)).collect()
}

fn ask(input: &mut Unstructured) -> Result<Vec<u8>> {
    let mut payload = Vec::new();
    let ask = match input.int_in_range(0..=6)? {
        0 => json!({"ask": input.choose(&["pipe", "id", "spare_time", "memory_size"])?}),
        1 => json!({"ask": "dup", "fd": number(input)?, "to": numbers(input)?.first()}),
        2 => json!({"ask": "alarm", "seconds": input.choose(&EDGES)?}),
        3 => json!({"ask": "wait", "read": numbers(input)?, "write": numbers(input)?, "children": numbers(input)?,
                    "timeout": input.choose(&[0.0, -1.0, 1e-300, 0.001])?}),
        4 => json!({"ask": "collect", "child": number(input)?}),
        5 => json!({"ask": "cap_memory", "bytes": numbers(input)?.first()}),
        _ => {
            // The child makes a request of its own.
            payload = request(input)?.0;
            let descriptors: Vec<_> = numbers(input)?.into_iter().zip(numbers(input)?).collect();
            json!({"ask": "start", "how": input.choose(&["fork", "shared", "isolated"])?, "imports": "",
                   "function": input.choose(&["_host:call", "builtins:bytes", "builtins:len", ""])?,
                   "descriptors": descriptors})
        }
    };
    Ok([format!("P{ask}\n").into_bytes(), payload].concat())
}
