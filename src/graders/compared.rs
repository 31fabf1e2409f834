//! The texts that a result shows. A grader's [`Compared`] templates are noted as its config is read,
//! so no type has to report them.

use super::template::Template;
use super::{GraderResult, RowResult};
use crate::json::Value;
use crate::row::{Row, Sample};

/// The most that a result holds of one text. The data has the rest.
const EXCERPT_BYTES: usize = 16 << 10;

#[derive(Default)]
pub(crate) struct Compared {
    pub(super) input: Option<Template>,
    pub(super) reference: Option<Template>,
}

impl Compared {
    /// The input and the reference for `row`. An input that is just the output is never copied.
    pub(super) fn render(&self, row: &Row) -> (Option<String>, Option<String>) {
        let [input, reference] = [&self.input, &self.reference].map(|template| template.as_ref()?.render(row).ok());
        let output = row.sample.get("output_text").and_then(Value::as_str);
        let input = input.filter(|input| Some(&***input) != output);
        (input.map(|text| excerpt(&text)), reference.map(|text| excerpt(&text)))
    }
}

impl RowResult {
    /// Sets the row's output and reference, and drops the graders' copies of them.
    pub(crate) fn show_texts(&mut self, row: &Row) {
        self.output = output(&row.sample);
        hoist(&mut self.graders, &mut self.output, |grader| &mut grader.input);
        hoist(&mut self.graders, &mut self.reference, |grader| &mut grader.reference);
    }
}

fn output(sample: &Sample) -> Option<String> {
    let text = sample.get("output_text");
    let is_something = |value: &&Value| value.as_str() != Some("") && value.as_array().is_none_or(|it| !it.is_empty());
    let others = ["output_tools", "output_json"].into_iter().filter_map(|key| sample.get(key));
    Some(match text.into_iter().chain(others.filter(|value| !value.is_null())).find(is_something).or(text)? {
        Value::String(text) => excerpt(text),
        other => excerpt(&other.to_string()),
    })
}

fn hoist(graders: &mut [GraderResult], common: &mut Option<String>, own: fn(&mut GraderResult) -> &mut Option<String>) {
    for grader in graders {
        let text = own(grader);
        if text.is_some() && (common.is_none() || text == common) {
            *common = text.take();
        }
        hoist(&mut grader.parts, common, own);
    }
}

fn excerpt(text: &str) -> String {
    if text.len() <= EXCERPT_BYTES {
        return text.to_owned();
    }
    let (start, end) = (text.floor_char_boundary(EXCERPT_BYTES / 2), text.len() - EXCERPT_BYTES / 2);
    let end = text.ceil_char_boundary(end);
    format!("{}\n[{} bytes cut]\n{}", &text[..start], end - start, &text[end..])
}
