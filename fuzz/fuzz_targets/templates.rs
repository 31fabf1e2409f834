//! A template, and after a NUL the model's output, which the item holds too.

#![no_main]

use gradebox::outcome::ErrorKind;
use gradebox::{Row, Status};
use gradebox_fuzz::{grade, kind, load, row};
use libfuzzer_sys::fuzz_target;
use serde_json::json;

/// No placeholder can reach across this.
const FENCE: &str = "{|}";
/// A result may cut a text that is longer.
const SHOWN_WHOLE: usize = 4000;

fuzz_target!(|data: &[u8]| {
    let Ok(text) = str::from_utf8(data) else { return };
    let (template, output) = text.split_once('\0').unwrap_or((text, r#"{"x": [1.0, {"y": "é"}]}"#));
    let row =
        row(json!({"item": {"x": output, "n": [1, null, {"a.b": true}], "Two Words": []}, "model_sample": output}));
    check_template(template, &row);
    check_field(template, &row);
    assert_eq!(render("<{{ item.x }}>", &row), Ok(Some(format!("<{output}>"))), "a value is never expanded");
});

/// The text, unless the row lacks something, or why the template is refused.
fn render(template: &str, row: &Row) -> Result<Option<String>, String> {
    let config = json!({"type": "string_check", "input": template, "reference": template, "operation": "eq"});
    let result = grade(&load(config).map_err(|error| error.to_string())?, row);
    assert!(matches!(kind(&result), None | Some(ErrorKind::Template)), "{result:?}");
    assert_eq!(result.status == Status::Pass, result.reference.is_some(), "{result:?}");
    Ok(result.reference)
}

fn check_template(template: &str, row: &Row) {
    let once = render(template, row);
    if !template.contains("{{") {
        assert_eq!(once, Ok(Some(template.to_owned())));
    }
    let twice = || render(&[template, template].join(FENCE), row);
    match once {
        Ok(Some(text)) if text.len() > SHOWN_WHOLE => {}
        Ok(text) => assert_eq!(twice(), Ok(text.map(|text| [&*text, &*text].join(FENCE)))),
        Err(refusal) => assert!(twice().is_err() && refusal.len() < 3 * template.len() + 300, "{refusal}"),
    }
}

/// The `*_field` keys hold paths too.
fn check_field(name: &str, row: &Row) {
    if let Ok(grader) = load(json!({"type": "exact_match", "response_field": name, "expected_field": name})) {
        let result = grade(&grader, row);
        assert!(matches!(kind(&result), None | Some(ErrorKind::Template)), "{result:?}");
    }
}
