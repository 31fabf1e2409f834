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
        "{\"a\": \"1\", \"b\": \"x, y\"}\r{\"a\": \"2\", \"b\": \"\"}\r",
        "{\"a\": \"1\", \"b\": \"x, y\"},\n{\"a\": \"2\", \"b\": \"\"}\n",
        "{\"a\": \"1\",\r \"b\": \"x, y\"}\r{\"a\": \"2\",\r \"b\": \"\"}\r",
        "\u{feff}[\n{\"a\": \"1\", \"b\": \"x, y\"}\n]\n\u{feff}[\n{\"a\": \"2\", \"b\": \"\"}\n]",
        "\u{feff}\"a\",\"b\"\r\n1,\"x, y\"\r\n\u{feff}\"a\",\"b\"\r\n2,\r\n",
        "\"a\" | b\n1   | \"x, y\" \n2   |\n",
        "a,b\n1,\"x, y\"\n\u{feff}\na,b\n2,\n",
        "sep=;\r\na;b\r\n1;x, y\r\n2;\r\n",
        "#TYPE System.Object\r\n\"a\",\"b\"\r\n\"1\",\"x, y\"\r\n\"2\",\r\n",
    ] {
        assert_eq!(rows(text), [r#"{"a": "1", "b": "x, y"}"#, r#"{"a": "2", "b": ""}"#], "{text:?}");
    }
}

#[test]
fn the_header_and_the_separator_are_not_taken_from_other_text() {
    for above in ["Exported,today\nBy,a script\nModel,m\nRun,2\n\n", "Exported,today,\n,,\n", "Case,,Model\n"] {
        let expected = [r#"{"id": "1", "want": "a", "output": "b"}"#];
        assert_eq!(rows(&format!("{above}id,want,output\n1,a,b\n")), expected, "{above}");
    }
    assert_eq!(rows("output\na; b\nc; d\n"), [r#"{"output": "a; b"}"#, r#"{"output": "c; d"}"#]);
    assert_eq!(rows("q,a\n7,\"|id|b|\n|-|-|\n|1|2|\""), [r#"{"q": "7", "a": "|id|b|\n|-|-|\n|1|2|"}"#]);
    assert_eq!(rows("output,\na,\n"), [r#"{"output": "a"}"#]);
    assert_eq!(rows(",kind\n0,output\n"), [r#"{"kind": "output"}"#]);
    assert_eq!(rows("n,code\n1,\"\na;b\nc;d\ne;f\ng;h\n\"\n"), [r#"{"n": "1", "code": "\na;b\nc;d\ne;f\ng;h\n"}"#]);
}

#[test]
fn rows_are_taken_out_of_pages_and_flattened_columns() {
    let pages = r#"{"object": "list", "data": [{"a": 1}, {"a": 2}]}
        {"object": "list", "data": []}
        {"object": "list", "data": [{"a": 3}], "has_more": false}"#;
    let dataset = Dataset::from_reader(io::Cursor::new(pages), None, &Limits::default());
    assert_eq!(spelt(dataset.unwrap()), [r#"{"a": 1}"#, r#"{"a": 2}"#, r#"{"a": 3}"#]);
    let nested = r#"{"id": "1", "item": {"a": "2"}, "sample": {"output_text": "3"}}"#;
    assert_eq!(rows("item.a,id,sample.output_text\n2,1,3\n"), [nested]);
    assert_eq!(rows("sample.a,output\n1,2\n"), [r#"{"sample.a": "1", "output": "2"}"#]);
}

#[test]
fn json_that_is_no_list_of_rows_is_not_graded_as_one() {
    let read = |text: &str, format| {
        spelt(Dataset::from_reader(io::Cursor::new(text.to_owned()), format, &Limits::default()).unwrap())
    };
    for (text, problem) in [
        (r#"{"want": {"0": "a", "1": "b"}, "output": {"0": "a", "1": "c"}}"#, "a whole table"),
        (r#"{"want": ["a", "b"], "output": ["a", "c"]}"#, "a whole table"),
        (r#"{"0": {"output": "a"}, "1": {"output": "b"}}"#, "a whole table"),
        (r#"{"columns": ["output"], "index": [0], "data": [["a"]]}"#, "a whole table"),
        (r#"{"id": "run-1", "data": [{"output": "a"}]}"#, r#"its rows under "data""#),
        (r#"{"row": 0, "status": "pass", "graders": {}, "output": "a", "audit": {}}"#, "holds results"),
    ] {
        assert!(read(text, None)[0].contains(problem), "{text}");
        assert_eq!(read(text, Some(Format::Jsonl)), [text]);
    }
    for text in [
        r#"{"want": {"a": 1}, "output": {"a": 1}}"#,
        r#"{"sources": [{"id": 1}], "output": "a"}"#,
        "{\"turns\": [{\"response\": \"a\"}]}\n{}",
    ] {
        assert_eq!(read(text, None), text.lines().collect::<Vec<_>>());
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
    assert_eq!(rows("a,b\n1,2,3\n4,5")[0], "line 2: the header on line 1 has 2 cells, and this row has 3");
    for line_end in ["\r", "\r\n"] {
        assert!(rows(&["{}", "", "{oops}"].join(line_end))[1].ends_with("at line 3, column 2"));
    }
    for stray in ["a\tb\n1\t\"No\" he said\n", "a,b\n1,\"say \\\"hi\\\"\"\n", "a,b\n1,\"x\n2,\"y\n"] {
        assert!(rows(stray)[0].starts_with("line 2: a cell goes on after its closing quote"), "{stray}");
    }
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
        let table = table.into_inner().unwrap();
        let guessed = Dataset::from_reader(io::Cursor::new(table.clone()), None, &Limits::default());
        assert_eq!(spelt(guessed.unwrap()), expected);
        for (format, bytes) in [
            (Format::Jsonl, expected.join("\n").into_bytes()),
            (Format::Json, format!("[{}]", expected.join(",")).into_bytes()),
            (Format::Csv, table),
        ] {
            let source = Trickle(io::Cursor::new(bytes), rng.fork());
            assert_eq!(spelt(Dataset::from_reader(source, Some(format), &Limits::default()).unwrap()), expected);
        }
    }
}

#[test]
fn a_mark_between_joined_files_is_skipped_wherever_a_read_ends() {
    // Longer than the start of a file, which is gathered however it arrives.
    let gap = "\n".repeat(200_000);
    for (format, file) in [(Format::Json, "[{\"a\": \"1\", \"b\": \"2\"}]"), (Format::Csv, "a,b\n1,2")] {
        let joined = format!("{file}{gap}\u{feff}{file}").into_bytes();
        for cut in 0..=3 {
            let (first, second) = joined.split_at(file.len() + gap.len() + cut);
            let source = io::Cursor::new(first.to_vec()).chain(io::Cursor::new(second.to_vec()));
            let dataset = Dataset::from_reader(source, Some(format), &Limits::default()).unwrap();
            assert_eq!(spelt(dataset), [r#"{"a": "1", "b": "2"}"#; 2], "{format:?}, cut after {cut}");
        }
    }
}
