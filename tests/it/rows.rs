//! The shapes of rows, and the files that they come in.

use serde_json::json;

use crate::support::{Project, SAME, grade};

#[test]
fn every_shape_gives_the_output() {
    let rows = r#"{"item": {"want": "a"}, "sample": {"output_text": "a"}}
        {"item": {"want": "a"}, "model_sample": "a"}
        {"item": {"want": "a"}, "sample": {"choices": [{"message": {"content": "a"}}]}}
        {"item": {"want": "ab"}, "sample": {"choices": [{"message": {"content": [{"text": "a"}, {"text": "b"}]}}]}}
        {"want": "a", "Completion": "a", "sample": 3}
        {"want": 42, "response": 42}
        {"item": {"want": "a"}}"#;
    grade("g.json", SAME, rows).assert_outcomes(&json!([1, 1, 1, 1, 1, 1, "template"]));
}

#[test]
fn no_output_of_a_model_is_an_error() {
    let deep = "[".repeat(100_000);
    let rows = format!(
        r#"{{"want": "a", "output": null}}
        {{"item": {{"want": "a"}}, "sample": {{"choices": [{{"message": {{"content": null}}}}]}}}}
        {{"want": "\ud800", "output": "\udc00", "logprob": -Infinity}}
        {{"want": "a", "output": "{deep}"}}"#
    );
    grade("g.json", SAME, &rows).assert_outcomes(&json!([0, 0, 0, 0]));
}

#[test]
fn a_bad_line_costs_only_its_row() {
    let run = grade("g.json", SAME, "oops\n\n[1]\n{\"id\": 7, \"want\": \"a\", \"output\": \"a\"}\n{\"want\": ");
    run.assert_outcomes(&json!(["bad_row", "bad_row", 1, "bad_row"]));
    let results = run.results();
    assert_eq!(results[1]["error"]["message"], "line 3: a row must be an object, not a list");
    assert_eq!((&results[2]["row"], &results[2]["id"]), (&json!(2), &json!(7)));
}

#[test]
fn several_possible_outputs_need_a_choice() {
    let project = Project::with(&[("g.json", SAME), ("rows.csv", "want,response,output\na,a,b\n")]);
    project.run("run g.json rows.csv").assert_refused("`response`, `output`");
    project.run("run g.json rows.csv --out - --output-field response").assert_outcomes(&json!([1]));
    project.run("run g.json rows.csv --out - --output-field reply").assert_outcomes(&json!(["template"]));
}

#[test]
fn a_header_may_be_in_any_letter_case() {
    let project =
        Project::with(&[("g.json", SAME), ("a.csv", "ID,Want,Output\n7,a,a"), ("b.csv", "Want,WANT,output\na,b,a")]);
    let run = project.run("run g.json a.csv --out -");
    run.assert_outcomes(&json!([1]));
    assert_eq!(run.results()[0]["id"], "7");
    project.run("run g.json b.csv --out -").assert_outcomes(&json!(["template"]));
}

#[test]
fn files_with_no_rows_are_refused() {
    let project = Project::with(&[("g.json", SAME), ("empty.jsonl", "\n")]);
    project.write("book.csv", b"PK\x03\x04");
    project.run("run g.json empty.jsonl").assert_refused("has no rows");
    project.run("run g.json book.csv").assert_refused("a workbook");
    project.write("unmarked.csv", b"a\0,\0b\0");
    project.run("run g.json unmarked.csv").assert_refused("it is not text");
    project.run("run g.json absent.jsonl").assert_refused("cannot read absent.jsonl");
}

#[test]
fn utf_16_reads_as_utf_8_does() {
    let project = Project::with(&[]);
    for bytes in [u16::to_le_bytes, u16::to_be_bytes] {
        let write = |name, text: &str| {
            project.write(name, format!("\u{feff}{text}").encode_utf16().flat_map(bytes).collect::<Vec<_>>());
        };
        write("g.json", SAME);
        write("limits.toml", "time = '1s'\r\n");
        for rows in ["want\toutput\r\né👍\té👍\r\n", "[\r\n{\"want\": \"é\", \"output\": \"\\u00e9\"}]"] {
            write("rows.txt", rows);
            project.run("run g.json rows.txt --limits limits.toml --out -").assert_outcomes(&json!([1]));
        }
    }
}

const SHOW_REPLY: &str = r#"
def grade(sample, item):
    calls = [[call["function"]["name"], call["function"]["arguments"]] for call in sample["output_tools"]]
    return [sample["output_text"], calls] == [item["text"], item.get("calls", [])]
"#;

#[test]
fn the_reply_is_found_in_what_apis_and_trainers_save() {
    let said = |text| json!({"role": "assistant", "content": text});
    let parts = json!([{"type": "reasoning", "text": "hm"}, {"type": "output_text", "text": "a"}]);
    let response = json!({"object": "response", "output": [
        {"type": "reasoning", "content": [{"type": "reasoning_text", "text": "hm"}]},
        {"type": "message", "role": "assistant", "content": parts},
        {"type": "function_call", "call_id": "c", "name": "f", "arguments": "{\"x\": 1}"}]});
    let using = json!({"role": "assistant", "content": [
        {"type": "text", "text": "a"}, {"type": "tool_use", "id": "c", "name": "f", "input": {"x": 1}}]});
    let calling = json!({"role": "assistant", "tool_calls": [{"function": {"name": "f", "arguments": {"x": 1}}}]});
    let (tool, calls) = (json!({"role": "tool", "content": "b"}), json!([["f", "{\"x\": 1}"]]));
    let rows = [
        json!({"text": "a", "calls": calls, "response": response}),
        json!({"item": {"text": "a", "calls": calls}, "sample": response}),
        json!({"text": "a", "calls": calls, "response": using}),
        json!({"text": "a", "calls": calls, "completion": [calling, tool, said("a"), tool]}),
        json!({"text": "a", "custom_id": 1, "response": {"status_code": 200, "body": {"choices": [{"message": said("a")}]}}}),
        json!({"text": "a", "response": {"choices": [{"text": "a", "finish_reason": "stop"}]}}),
        json!({"datasource_item_id": 7, "id": "new", "datasource_item": {"text": "a"}, "sample": {"output": [said("a")]}}),
        json!({"text": "", "response": {"object": "response", "output": []}}),
        json!({"text": "", "calls": calls, "output": {"role": "assistant", "function_call": {"name": "f", "arguments": calls[0][1]}}}),
        json!({"text": "{\"x\": 1}", "output": {"role": "assistant", "content": {"x": 1}}}),
        // With no answer, neither the prompt, the reasoning nor the envelope is graded.
        json!({"text": "", "completion": [{"role": "user", "content": "a?"}]}),
        json!({"text": "", "output": [{"type": "reasoning", "summary": [{"type": "summary_text", "text": "a?"}]}]}),
        json!({"text": "", "response": {"object": "chat.completion", "choices": []}}),
        // These are the model's own structured answers.
        json!({"text": "{\"choices\": [{\"text\": \"a\"}]}", "output": {"choices": [{"text": "a"}]}}),
        json!({"text": "{\"choices\": [{\"message\": \"a\"}]}", "output": {"choices": [{"message": "a"}]}}),
        json!({"text": "[{\"type\": \"function_call\"}]", "output": [{"type": "function_call"}]}),
        json!({"text": "[{\"role\": \"cook\"}]", "output": [{"role": "cook"}]}),
        json!({"text": "{\"role\": \"assistant\"}", "output": {"role": "assistant"}}),
        json!({"text": "{\"status_code\": 404, \"body\": \"\"}", "output": {"status_code": 404, "body": ""}}),
    ];
    let run = grade("g.py", SHOW_REPLY, &rows.each_ref().map(ToString::to_string).join("\n"));
    run.assert_outcomes(&json!(vec![1; rows.len()]));
    assert_eq!(run.results()[6]["id"], 7);
}

#[test]
fn a_row_whose_output_is_not_found_is_an_error_and_no_zero() {
    let rows = r#"{"item": {"want": "a"}, "sample": {"text": "a"}}
        {"want": "a", "custom_id": 1, "response": {"status_code": 500, "body": {"error": {}}}}
        {"want": "a", "custom_id": 1, "response": null, "error": {"code": "batch_expired"}}
        {"item": {"want": "a"}, "sample": {"output_tools": []}}"#;
    grade("g.json", SAME, rows).assert_outcomes(&json!(["template", "template", "template", 0]));
}

#[test]
fn a_field_may_be_named_by_its_path() {
    let row = r#"{"want": "a", "tries": [{"said": "b"}, {"said": "a"}], "meta": {"keys": [5]}}"#;
    let project = Project::with(&[("g.json", SAME), ("rows.jsonl", row)]);
    let run = project.run("run g.json rows.jsonl --out - --output-field tries[1].said --id-field meta.keys[0]");
    run.assert_outcomes(&json!([1]));
    assert_eq!(run.results()[0]["id"], 5);
}
