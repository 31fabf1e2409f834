use super::*;
use crate::json::{Object, Value};

/// Hands its bytes over a few at a time, as a pipe may.
struct Trickle(io::Cursor<Vec<u8>>, fastrand::Rng);

impl Read for Trickle {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let room = self.1.usize(8..24).min(buffer.len());
        self.0.read(&mut buffer[..room])
    }
}

fn spelt(dataset: Dataset) -> Vec<String> {
    let spell = |record: io::Result<Record>| match record.map(Record::into_value) {
        Ok(Ok(value)) => value.to_string(),
        Ok(Err(error)) => error.message,
        Err(error) => error.to_string(),
    };
    dataset.map(spell).collect()
}

fn rows(text: &str) -> Vec<String> {
    let limits = Limits { row: 40, ..Limits::default() };
    spelt(Dataset::from_reader(io::Cursor::new(text.to_owned()), None, &limits).unwrap())
}

#[test]
fn every_way_of_saving_gives_the_same_rows() {
    for text in [
        "{\"a\": \"1\", \"b\": \"x, y\"}\n{\"a\": \"2\", \"b\": \"\"}",
        "\u{feff}\r\n{\"a\":\"1\",\"b\":\"x, y\"}\r\n \r\n{\"a\":\"2\",\"b\":\"\"}\r\n",
        "[{\"a\": \"1\", \"b\": \"x, y\"}, {\"a\": \"2\", \"b\": \"\"}]\n",
        "{\n \"a\": \"1\",\n \"b\": \"x, y\"\n}\n{\n \"a\": \"2\",\n \"b\": \"\"\n}\n",
        "a,b\n1,\"x, y\"\n2,\n",
        "\u{feff}a;b\r\n1;x, y\r\n;\r\n2;\r\n",
        "a, \"b\"\n1, \"x, y\"\n2, \n",
        "Results\n\na\t b\n1\tx, y\n2\t\n",
        "Results,,\n,a,b\n0,1,\"x, y\"\n1,2,\n",
    ] {
        assert_eq!(rows(text), [r#"{"a": "1", "b": "x, y"}"#, r#"{"a": "2", "b": ""}"#], "{text:?}");
    }
}

#[test]
fn a_row_past_the_limit_costs_only_itself() {
    let long = "x".repeat(300_000);
    for text in [
        format!("\n{{\"a\": \"{long}\"}}\n{{\"a\": \"1\"}}"),
        format!("[\n{{\"a\": \"{long}\"}}, {{\"a\": \"1\"}}]"),
        format!("a\n\"{long}\n\"\n1"),
    ] {
        assert_eq!(rows(&text), ["line 2: the row is larger than the `row` limit, 40 B", r#"{"a": "1"}"#]);
    }
}

#[test]
fn damage_is_named() {
    assert_eq!(rows("{}\n\n{oops}\n{}")[1], "not JSON: expected a key in double quotes at line 3, column 2");
    assert_eq!(rows("a,b\n1,2,3\n4,5")[0], "line 2: the row has 3 cells, and the header has 2");
    assert_eq!(rows("a,b\n1,\"2\n3,4"), ["a quote in the row on line 2 is never closed"]);
    assert_eq!(rows("[{}, "), ["{}", "it ends before its array is closed"]);
}

#[test]
fn any_text_survives_any_format_in_any_chunks() {
    let mut rng = fastrand::Rng::with_seed(4);
    for _ in 0..300 {
        let alphabet = ['a', '"', '\\', ',', ';', '\n', '\r', '[', ']', '{', '}', ' ', 'é'];
        let texts: Vec<String> =
            (0..4).map(|_| (0..rng.usize(..12)).map(|_| rng.choice(alphabet).unwrap()).collect()).collect();
        let row =
            |text: &String| Value::from(Object::from_iter([("number", "1".into()), ("text", text.as_str().into())]));
        let expected: Vec<_> = texts.iter().map(|text| row(text).to_string()).collect();
        let mut table = csv::Writer::from_writer(b"number,text\n".to_vec());
        for text in &texts {
            table.write_record(["1", text]).unwrap();
        }
        for (format, bytes) in [
            (Format::Jsonl, expected.join("\n").into_bytes()),
            (Format::Json, format!("[{}]", expected.join(",")).into_bytes()),
            (Format::Csv, table.into_inner().unwrap()),
        ] {
            let source = Trickle(io::Cursor::new(bytes), rng.fork());
            assert_eq!(spelt(Dataset::from_reader(source, Some(format), &Limits::default()).unwrap()), expected);
        }
    }
}
