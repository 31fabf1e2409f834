//! The suite's grader types, how graders depend on each other, and inline test cases.

use std::path::Path;

use serde_json::{Value, json};

use crate::support::{Project, Run, grade, gradebox};

/// Grades each pair of a response and its `ideal` with the YAML `graders`.
fn pairs(graders: &str, pairs: &Value) -> Run {
    let row = |pair: &Value| format!("{}\n", json!({"completion": pair[0], "ideal": pair[1]}));
    grade("g.yaml", &format!("graders: [{graders}]"), &pairs.as_array().unwrap().iter().map(row).collect::<String>())
}

/// Checks rows of a response, its `ideal` and the outcome.
#[track_caller]
fn check(graders: &str, rows: &Value) {
    pairs(graders, rows).assert_outcomes(&rows.as_array().unwrap().iter().map(|row| row[2].clone()).collect());
}

#[track_caller]
fn refuses(graders: &str, message: &str) {
    pairs(graders, &json!([["", ""]])).assert_refused(message);
}

#[test]
fn the_example_scores() {
    let mut command = gradebox(
        Path::new(env!("CARGO_MANIFEST_DIR")),
        "run examples/suite/suite.yaml examples/suite/outputs.jsonl -o -",
    );
    Run::of(&mut command).assert_outcomes(&json!([1, 1, 0.2]));
}

#[test]
fn exact_match_and_includes_take_any_expected_answer() {
    check(
        "{type: exact_match}",
        &json!([
            ["7", 7, 1],
            ["7 ", "7", 0],
            ["b", ["a", "b"], 1],
            [null, "null", 0],
            ["", [], "template"],
            ["null", null, "template"]
        ]),
    );
    check(
        "{type: exact_match, strip: true, lower: true, remove_punct: true}",
        &json!([
            [" “OSLO” !", "Oslo", 1],
            ["-4.", -4, 1],
            ["4", -4, 0],
            ["25", 2.5, 0],
            ["1,200", 1200, 1],
            ["-", "+", 0]
        ]),
    );
    check(
        "{type: includes}",
        &json!([["in Oslo", ["Bergen", "Oslo"], 1], ["in oslo", "Oslo", 0], ["a", "", "template"]]),
    );
    grade("g.yaml", "type: exact_match", r#"{"output": "NaN", "ideal": NaN}"#).assert_outcomes(&json!(["template"]));
    check("{type: includes, case_sensitive: false}", &json!([["ÅLESUND!", "Ålesund", 1]]));
}

#[test]
fn a_response_field_is_read_from_any_shape_of_row() {
    let rows = r#"{"completion": "a", "output": "a"}
        {"completion": {"choices": [{"message": {"content": "a"}}]}, "output": "a"}"#;
    let nested = r#"{"item": {"output": "a"}, "sample": {"output_text": "a"}}
        {"item": {"output": "[1]"}, "sample": {"output_json": [1]}}"#;
    for rows in [rows, nested] {
        grade("g.yaml", "{type: exact_match, response_field: completion, expected_field: output}", rows)
            .assert_outcomes(&json!([1, 1]));
    }
    grade(
        "g.yaml",
        "{type: exact_match, response_field: reply (new)}",
        "{\"reply (new)\": 1, \"ideal\": 1}\n{\"ideal\": 1}",
    )
    .assert_outcomes(&json!([1, "template"]));
}

#[test]
fn a_regex_means_what_it_does_to_python() {
    for (pattern, found, not_found) in [
        (r"^a\d$", "a٣\n", "a3\n\n"),
        (r"^\w+\Z", "é²", "e\u{301}"),
        (r"(?i)^ı$", "I", "j"),
        (r"(?<![\d.])5(?!\d)", "is 5.", "2.5"),
        (r"\b(?P<word>\w+) (?P=word)\b", "it is is", "this is"),
        (r"(?xm) ^ b $ # a line", "a\nb\nc", "ab"),
        ("a{,2}b{x", "b{x", "bx"),
    ] {
        check(&format!("{{type: regex, pattern: '{pattern}'}}"), &json!([[found, 0, 1], [not_found, 0, 0]]));
    }
    grade("g.yaml", r"{type: regex, pattern: '\ufffd|�'}", r#"{"output": "\ud800"}"#).assert_outcomes(&json!([0]));
    grade("g.yaml", "{type: regex, pattern: '�'}", r#"{"output": "\ud800"}"#).assert_outcomes(&json!([0]));
}

#[test]
fn a_group_of_the_first_match_is_compared() {
    let rows = json!([["#12 #3", 12, 1], ["#12 #3", 3, 0], ["#3", [1, 3], 1], ["#", "", 0], ["", null, "template"]]);
    for keys in [r"'#(\d+)?', group: 1", r"'(?<=#)(?P<n>\d+)?', group: n", r"'\d+', expected_field: ideal"] {
        check(&format!("{{type: regex, pattern: {keys}}}"), &rows);
    }
    refuses("{type: regex, pattern: '(a)', group: 2}", "there is no group 2");
    refuses(r"{type: regex, pattern: '\p{L}'}", r"graders[0].pattern: cannot use the pattern: bad escape \p");
}

#[test]
fn no_pattern_outlasts_the_time_limit() {
    let stuck = format!("{}!", "a".repeat(60));
    let limits = "limits: {time: 300ms}";
    check(
        &format!(r"{{type: regex, pattern: '^(a+)+\1$', {limits}}}"),
        &json!([[stuck, 0, "time_limit"], ["aa", 0, 1]]),
    );
    check(
        &format!("{{type: json_schema, schema: {{pattern: '^(?=a)(a+)+$'}}, {limits}}}"),
        &json!([[format!("\"{stuck}\""), 0, 0], ["\"aa\"", 0, 1]]),
    );
}

#[test]
fn a_choice_is_the_whole_response() {
    check(
        "{type: choice, choices: [A, A+, no, 3], aliases: {no: [nope, '-'], 3: three}}",
        &json!([
            ["**a+**.", "A+", 1],
            ["(A)", "A+", 0],
            ["-", "no", 1],
            ["Three", 3, 1],
            ["no", "nope", 1],
            ["A", ["no", "A"], 1],
            ["A or no", "A", 0],
            ["", "A", 0],
            ["?", "maybe", "template"]
        ]),
    );
    check("{type: choice, choices: [mW, MW]}", &json!([["mW.", "mW", 1], ["MW", "mW", 0], ["mw", "mW", 0]]));
    refuses("{type: choice, choices: [left, right], aliases: {rihgt: r}}", "did you mean `right`?");
    refuses("{type: choice, choices: [a, b], aliases: {a: x, b: x}}", "`x` stands for two choices");
}

#[test]
fn a_schema_checks_strict_json_formats_and_patterns() {
    check(
        "{type: json_schema, schema: {format: date}}",
        &json!([["\"2024-02-29\"", 0, 1], ["\"2023-02-29\"", 0, 0], ["NaN", 0, 0]]),
    );
    check(
        "{type: json_schema, schema: {items: {pattern: '^[a-z0-9]+$', not: {pattern: '^(?!.*[0-9])'}}}}",
        &json!([[r#"["a1", "b2"]"#, 0, 1], [r#"["a1", "b"]"#, 0, 0], [r#"["A1"]"#, 0, 0]]),
    );
    refuses("{type: json_schema, schema: {$ref: other.json}}", "graders[0].schema");
    refuses("{type: json_schema, schema: {pattern: '(a'}}", "cannot use the pattern");
    refuses("{type: json_schema, schema: {patternProperties: {'(a': false}}}", "cannot use the pattern");
}

#[test]
fn a_response_that_is_too_much_for_a_schema_fails() {
    let optional = json!({"anyOf": [{"$ref": "#/$defs/text"}, {"type": "null"}]});
    let properties: Value = (0..300).map(|number| (format!("p{number}"), optional.clone())).collect();
    let wide = json!({"type": "object", "properties": properties, "$defs": {"text": {"type": "string"}}});
    let long = "a".repeat(1 << 20);
    for (schema, response, reason) in [
        (wide, "[".repeat(900) + &"]".repeat(900), "memory limit"),
        (json!({"patternProperties": {"^a+b": true}}), json!({&long: 1}).to_string(), "time limit"),
        (json!({"pattern": r"^\p{L}{1,64}$"}), json!(long).to_string(), "does not match"),
        (json!({"pattern": r"(?<n>a)\k<n>b"}), json!(long).to_string(), "time limit"),
    ] {
        let grader = json!({"type": "json_schema", "schema": schema, "limits": {"time": "1s"}});
        let run = pairs(&grader.to_string(), &json!([[response]]));
        run.assert_outcomes(&json!([0]));
        let given = run.results()[0]["graders"]["json_schema"]["reason"].to_string();
        assert!(given.contains(reason), "{given}");
    }
}

#[test]
fn a_useless_reference_is_a_fail_if_the_model_wrote_it() {
    let references = ["\"\"", "[\"\"]", "[]", "null", "NaN"];
    let rows =
        references.map(|it| format!("{{\"quote\": {it}, \"output\": {}}}\n", json!(format!("{{\"quote\": {it}}}"))));
    for (grader, error) in [
        ("type: includes, expected_field", "template"),
        ("type: choice, choices: [a, b], expected_field", "template"),
        ("type: fact, expected_field", "template"),
        ("type: semantic_similarity, expected_field", "template"),
        ("type: code_exec, tests_field", "bad_row"),
    ] {
        for (field, outcome) in [("sample.output_json.quote", json!(0)), ("item.quote", json!(error))] {
            let config = format!("{{{grader}: {field}}}");
            let project = Project::with(&[("g.yaml", &config), ("rows.jsonl", &rows.concat())]);
            let server = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
            let mut command = project.command("run g.yaml rows.jsonl -o -");
            command.env("OPENAI_BASE_URL", format!("http://{}/v1", server.local_addr().unwrap()));
            Run::of(command.env("OPENAI_API_KEY", "unused")).assert_outcomes(&vec![outcome; references.len()].into());
        }
    }
}

#[test]
fn deep_output_cannot_make_a_schema_slow() {
    let branch = "{type: array, items: {$ref: '#'}}";
    let nested = |depth: usize| format!("{}0{}", "[".repeat(depth), "]".repeat(depth));
    check(
        &format!("{{type: json_schema, schema: {{anyOf: [{branch}, {{allOf: [{branch}]}}]}}}}"),
        &json!([["[[]]", 0, 1], [nested(120), 0, 0], [nested(500).replace('0', ""), 0, 1], [nested(100_000), 0, 0]]),
    );
}

#[test]
fn a_list_in_a_cell_is_a_list_but_a_string_in_json_is_not() {
    let run =
        |grader: &str, data: &str| Project::with(&[("g.yaml", grader), ("d.csv", data)]).run("run g.yaml d.csv -o -");
    let answers = r#"output,ideal
b,"[""a"", ""b""]"
1,"[1, 2]"
"[1, 2]","[1, 2]"
b,"['a', 'b']"
"[""a"", ""b""]","[""a"", ""b""]"
[],[]
b,[]"#;
    run("type: exact_match", answers).assert_outcomes(&json!([1, 0, 1, "template", 1, 1, 0]));
    run("{type: choice, choices: [a, b]}", "output,ideal\nb,\"[\"\"a\"\", \"\"b\"\"]\"").assert_outcomes(&json!([1]));
    check("{type: exact_match}", &json!([["b", r#"["b"]"#, 0], [r#"["b"]"#, r#"["b"]"#, 1]]));
    let tests = r#"output,entry,in,out
print(input()),,"[""a"", ""b""]","[""a"", ""c""]"
print(input()),,"[1, 2]","[1, 2]"
f = abs,f,"[[-1], [2]]","[1, 2]"
print([]),,a,[]
print([input()]),,a,['a']
print(len(input())),,[],2
print([]),,[],[]"#;
    run("{type: code_exec, entry_point_field: entry, test_inputs_field: in, expected_field: out}", tests)
        .assert_outcomes(&json!([0.5, 1, 1, 1, 1, 1, "bad_row"]));
}

#[test]
fn tests_listed_in_a_cell_are_each_run() {
    let data = r#"output,tests
x = 1,"[""assert x == 1"", ""assert x == 2""]"
x = 1,"['assert x == 1', 'assert x == 2']"
x = 1,[]"#;
    Project::with(&[("g.yaml", "{type: code_exec, tests_field: tests}"), ("d.csv", data)])
        .run("run g.yaml d.csv -o -")
        .assert_outcomes(&json!([0.5, "bad_row", "bad_row"]));
}

#[test]
fn a_file_has_one_grader_class() {
    let base = "from openai_evals import Grader, Result\nclass Base(Grader):\n    def grade(self, case, response):\n        \
                result = Result(0)\n        result.score = self.scale * len(response) + case['n']\n        return result\n";
    let class = |name| format!("class {name}(Base):\n    scale = 2\n");
    let row = r#"{"n": 1, "output": "ab"}"#;
    grade("g.py", &format!("{base}{}", class("A")), row).assert_outcomes(&json!([5]));
    grade("g.py", &format!("{base}{}{}", class("A"), class("B")), row).assert_refused("and has A, B");
}

#[test]
fn weights_shape_the_score_but_every_grader_must_pass() {
    let graders = "{type: includes, weight: 3}, {type: exact_match}, {type: regex, pattern: '^.$', weight: 0}";
    let run = pairs(graders, &json!([["ab", "a"], ["ab", "ab"]]));
    run.assert_outcomes(&json!([0.75, 1]));
    assert_eq!(run.results()[1]["status"], "fail");
}

#[test]
fn a_fallback_takes_the_place_of_a_grader_that_failed() {
    let graders = "{id: after, type: regex, pattern: ., requires: exact},
        {id: last, type: includes, lower: true, fallback_for: loose},
        {id: exact, type: exact_match, weight: 3},
        {id: loose, type: includes, fallback_for: exact}";
    let run = pairs(graders, &json!([["a", "a"], ["bA", "a"], ["b", "a"], ["a", null]]));
    run.assert_outcomes(&json!([1, 1, 0, "template"]));
    let results = run.results();
    assert_eq!(results[0]["graders"]["loose"]["reason"], "not run, since `exact` passed");
    assert_eq!([&results[1]["status"], &results[1]["graders"]["exact"]["status"]], ["pass", "fail"]);
    assert_eq!(results[2]["graders"]["after"]["details"]["skipped"], true);
}

#[test]
fn an_error_is_never_a_way_out() {
    let broken = "{id: broken, type: includes, expected_field: absent, weight: 0}";
    for link in ["requires: [broken]", "fallback_for: broken"] {
        let run =
            pairs(&format!("{broken}, {{id: next, type: includes, {link}}}, {{type: includes}}"), &json!([["a", "a"]]));
        run.assert_outcomes(&json!(["template"]));
        assert_eq!(run.results()[0]["graders"]["next"]["status"], "error");
    }
}

#[test]
fn the_parts_of_a_multi_may_depend_on_each_other() {
    check(
        "{type: multi, calculate_output: exact + 2 * short, graders: {exact: {type: exact_match},
            loose: {type: includes, fallback_for: exact}, short: {type: regex, pattern: '^.{1,2}$', requires: [exact]}}}",
        &json!([["ab", "a", 3], ["abc", "a", 1], ["b", "a", 0]]),
    );
}

#[test]
fn impossible_links_are_refused() {
    for (one, two, message) in [
        ("requires: [tow]", "", "graders[0].requires: unknown grader `tow`\nhint: did you mean `two`?"),
        ("requires: [one]", "", "a cycle: `one` waits for `one`"),
        ("requires: [two]", "requires: [one]", "`one` waits for `two` waits for `one`"),
        ("fallback_for: two", "fallback_for: one", "a cycle"),
        ("requires: [two]", "fallback_for: one", "a cycle"),
        ("", "name: one, requires: [one]", "several graders are called `one`"),
        ("weight: 2", "fallback_for: one, weight: 1", "takes the weight of `one`"),
        ("weight: 0", "weight: 0", "above 0"),
        ("weight: -1", "", "negative"),
    ] {
        refuses(&format!("{{id: one, type: includes, {one}}}, {{id: two, type: includes, {two}}}"), message);
    }
}

#[test]
fn data_answers_test_cases_by_id_or_input() {
    let suite = "graders: [{type: exact_match}]\ntest_cases:
        - {id: 1, input: one, ideal: a}\n        - {input: two, ideal: b}
        - {id: own, ideal: c, completion: c}\n        - {id: forgotten, ideal: d}";
    let data = "id,input,completion,ideal\n,two,b,\n1,,a,\n1,,x,x\n2,one,a,\n";
    let run = Project::with(&[("g.yaml", suite), ("d.csv", data)]).run("run g.yaml d.csv -o -");
    run.assert_outcomes(&json!([1, 1, 0, "bad_row", 1, "template"]));
    let results = run.results();
    assert_eq!(results[3]["error"]["message"], "line 5: no test case has the id `2`");
    assert_eq!((&results[5]["row"], &results[5]["id"]), (&json!(5), &json!("forgotten")));
}

#[test]
fn test_cases_need_data_only_for_outputs() {
    let run = |grader: &str, cases: &str| {
        Project::with(&[("g.yaml", &format!("graders: [{{type: exact_match, {grader}}}]\ntest_cases: [{cases}]"))])
            .run("run g.yaml -o -")
    };
    run("", "{ideal: a, completion: a}, {ideal: a, output: b}").assert_outcomes(&json!([1, 0]));
    run("", "{ideal: 007, output: '007'}, {ideal: 100000000000000000001, output: '100000000000000000001'}")
        .assert_outcomes(&json!([1, 1]));
    run("response_field: reply", "{ideal: a, reply: a}").assert_outcomes(&json!([1]));
    run("expected_field: output", "{output: a}").assert_refused("hold no outputs");
    run("", "{id: 1}, {id: '1'}").assert_refused("test_cases[1]: it has the same id as test_cases[0]");
}
