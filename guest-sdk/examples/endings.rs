//! Ends in the way that the model's output names, to show what reaches the result.

use gradebox_guest::{Score, Value, log};

#[allow(clippy::needless_pass_by_value, reason = "a grader owns its arguments")]
fn grade(sample: Value, _item: Value) -> Result<Score, String> {
    let output = sample["output_text"].as_str().unwrap_or_default();
    log!("read {} bytes", output.len());
    match output {
        "error" => Err("no such case".into()),
        "panic" => panic!("asked to {output}"),
        "hoard" => loop {
            std::hint::black_box(Vec::<u8>::with_capacity(1 << 28)).leak();
        },
        _ => Ok(Score::new(0.5).because("half right")),
    }
}

gradebox_guest::grader!(grade);
