//! A [`Template`] is text with placeholders, each a [`Path`] into a row's `item` or `sample`.
//! Inserted values are never expanded again. A suite's `response_field` and `expected_field` are
//! templates too, of one placeholder each.

use std::borrow::Cow;

use super::Stop;
use super::setup::{ConfigError, Fields};
use crate::json::{self, Text, Value};
use crate::outcome::{ErrorKind, GradeError};
use crate::row::{self, Row};
use crate::suggest;

const NAMESPACES: [&str; 2] = ["item", "sample"];
const OUTPUT_KEYS: [&str; 4] = ["output_text", "output_json", "output_tools", "output_audio"];

#[derive(Clone)]
pub(super) struct Template(Vec<Piece>);

#[derive(Clone)]
enum Piece {
    Literal(Text),
    Placeholder(Path),
    /// A field that holds the model's output, and is read as outputs are.
    Response(Path),
}

impl Template {
    /// Reads the template under a required `key`.
    pub fn read(fields: &mut Fields, key: &'static str) -> Result<Self, ConfigError> {
        let template = Self::parse(fields.required(key)?, Path::parse).map_err(|problem| fields.error(key, problem))?;
        Ok(match key {
            "input" => fields.compared.input.insert(template).clone(),
            "reference" => fields.compared.reference.insert(template).clone(),
            _ => template,
        })
    }

    /// The response that a suite's grader looks at: its `response_field`, or else the model's output.
    pub fn response(fields: &mut Fields) -> Result<Self, ConfigError> {
        let path = match fields.optional("response_field")? {
            None => Path::output(),
            // In a row of another shape, the usual names still mean the output.
            Some(name) if row::is_output_field(name) => Path { field: Some(name.to_owned()), ..Path::output() },
            Some(name) => Path::field(name).map_err(|problem| fields.error("response_field", problem))?,
        };
        Ok(fields.compared.input.insert(Self(vec![Piece::Response(path)])).clone())
    }

    /// A suite's `expected_field`, by default `ideal`. [`Self::render_each`] gives the accepted answers.
    pub fn expected(fields: &mut Fields) -> Result<Self, ConfigError> {
        let name = fields.optional("expected_field")?.unwrap_or("ideal");
        let path = Path::field(name).map_err(|problem| fields.error("expected_field", problem))?;
        Ok(fields.compared.reference.insert(Self(vec![Piece::Placeholder(path)])).clone())
    }

    /// Whether any placeholder shows the model's output.
    pub fn shows_output(&self) -> bool {
        self.0.iter().any(|piece| match piece {
            Piece::Literal(_) => false,
            Piece::Placeholder(path) => path.in_sample,
            Piece::Response(_) => true,
        })
    }

    /// Parses `text`, with `path` to read the inside of each placeholder. Double braces around
    /// anything but a name, such as JSON in a prompt, are literal.
    pub fn parse(text: &str, path: impl Fn(&str) -> Result<Path, String>) -> Result<Self, String> {
        let mut pieces = Vec::new();
        let mut literal_start = 0;
        let mut at = 0;
        while let Some(found) = text[at..].find("{{") {
            let after = text[at + found..].trim_start_matches('{');
            at = text.len() - after.len();
            let (inside, rest) = after.split_at(after.find(['{', '}']).unwrap_or(after.len()));
            let closed = rest.starts_with("}}");
            if !is_placeholder(inside.trim(), closed) {
                continue;
            }
            if !closed {
                let start: String = inside.chars().take(40).collect();
                return Err(format!("the placeholder `{{{{{start}` is not closed with `}}}}`"));
            }
            pieces.push(Piece::Literal(text[literal_start..at - 2].into()));
            pieces.push(Piece::Placeholder(path(inside.trim())?));
            at += inside.len() + 2;
            literal_start = at;
        }
        pieces.push(Piece::Literal(text[literal_start..].into()));
        pieces.retain(|piece| !matches!(piece, Piece::Literal(text) if text.is_empty()));
        Ok(Self(pieces))
    }

    /// The text for `row`. A value that is not a string is spelt as JSON.
    pub fn render<'a>(&'a self, row: &'a Row) -> Result<Cow<'a, Text>, Stop> {
        if let [only] = &self.0[..] {
            return only.render(row);
        }
        let mut rendered = Ok(Vec::new());
        for piece in &self.0 {
            rendered = both(rendered, piece.render(row)).map(|(mut bytes, text)| {
                bytes.extend_from_slice(text.wtf8());
                bytes
            });
        }
        rendered.map(|bytes| Cow::Owned(Text::from_wtf8(bytes)))
    }

    /// The accepted answers for `row`: the items of a list that a lone placeholder names, or else the one text.
    pub fn render_each<'a>(&'a self, row: &'a Row) -> Result<Vec<Cow<'a, Text>>, Stop> {
        let [Piece::Placeholder(path)] = &self.0[..] else {
            return Ok(vec![self.render(row)?]);
        };
        let texts: Vec<_> = match path.resolve(row)? {
            Cow::Borrowed(Value::Array(items)) => items.iter().map(Cow::Borrowed).map(spelt).collect(),
            Cow::Owned(Value::Array(items)) => items.into_iter().map(Cow::Owned).map(spelt).collect(),
            other if path.field.is_some() && other.is_null() => {
                return Err(path.fault(format!("`{}` is null, so no answer could match", path.text)));
            }
            other => vec![spelt(other)],
        };
        if texts.is_empty() {
            return Err(path.fault(format!("`{}` is an empty list, so no answer could match", path.text)));
        }
        Ok(texts)
    }
}

fn is_placeholder(inside: &str, closed: bool) -> bool {
    let in_name = |c: char| c.is_alphanumeric() || c == '_';
    let (name, rest) = inside.split_at(inside.find(|c| !in_name(c)).unwrap_or(inside.len()));
    let is_path = rest.starts_with(['.', '[']);
    (NAMESPACES.contains(&name) && is_path)
        || (closed && name.starts_with(char::is_alphabetic) && (is_path || rest.is_empty()))
}

impl Piece {
    fn render<'a>(&'a self, row: &'a Row) -> Result<Cow<'a, Text>, Stop> {
        Ok(match self {
            Self::Literal(text) => Cow::Borrowed(text),
            Self::Placeholder(path) => spelt(path.resolve(row)?),
            Self::Response(path) => match path.resolve(row) {
                Ok(Cow::Borrowed(Value::String(text))) => Cow::Borrowed(text),
                // A structured output may have been saved without its text.
                Err(Stop::Miss(_))
                    if path.text == "sample.output_text"
                        && let Some(json) = row.sample.get("output_json") =>
                {
                    spelt(Cow::Borrowed(json))
                }
                other => Cow::Owned(row::output_text(other?.into_owned())),
            },
        })
    }
}

/// A value as text: a string as it is, and anything else as JSON.
pub(super) fn spelt(value: Cow<'_, Value>) -> Cow<'_, Text> {
    match value {
        Cow::Borrowed(Value::String(text)) => Cow::Borrowed(text),
        Cow::Owned(Value::String(text)) => Cow::Owned(text),
        other => Cow::Owned(other.to_string().into()),
    }
}

/// Both values, or the graver stop: a fault in the data must not hide behind a poor answer.
pub(super) fn both<A, B>(first: Result<A, Stop>, second: Result<B, Stop>) -> Result<(A, B), Stop> {
    match (first, second) {
        (Ok(first), Ok(second)) => Ok((first, second)),
        (Err(Stop::Miss(_)), Err(stop @ Stop::Error(_))) | (Err(stop), _) | (_, Err(stop)) => Err(stop),
    }
}

/// A way into a row, such as `sample.output_tools[0].function.name`.
#[derive(Clone)]
pub(super) struct Path {
    text: String,
    in_sample: bool,
    /// A field of the row that is taken, if it exists, without following the steps.
    field: Option<String>,
    /// Each step, with the length of the text that leads up to it.
    steps: Vec<(Step, usize)>,
}

#[derive(Clone)]
enum Step {
    Key(String),
    Index(usize),
}

impl Path {
    pub fn parse(text: &str) -> Result<Self, String> {
        let (namespace, mut rest) = split_name(text);
        if !NAMESPACES.contains(&namespace) {
            let hint = suggest::hint(namespace, &NAMESPACES);
            return Err(format!("unknown namespace `{namespace}` in `{text}`\nhint: {hint}"));
        }
        let mut steps = Vec::new();
        while !rest.is_empty() {
            let (step, after) = Step::parse(rest).ok_or_else(|| {
                format!("cannot read `{rest}` in `{text}`\nhint: a path has only .key, [0] and [\"key\"]")
            })?;
            steps.push((step, text.len() - rest.len()));
            rest = after;
        }
        let in_sample = namespace == "sample";
        // Left alone, such a slip would fail every row without an error.
        if in_sample
            && let Some((Step::Key(key), _)) = steps.first()
            && let Some(meant) = suggest::nearest(key, &OUTPUT_KEYS)
            && meant != key
            && strsim::osa_distance(&key.to_lowercase(), meant) <= 2
        {
            return Err(format!("a sample has no `{key}`\nhint: did you mean `{meant}`?"));
        }
        Ok(Self { text: text.to_owned(), in_sample, field: None, steps })
    }

    /// As [`Self::parse`], but `completion` is the model's output, and any other bare name is in the item.
    pub fn parse_bare(text: &str) -> Result<Self, String> {
        match split_name(text) {
            ("item" | "sample", _) => Self::parse(text),
            ("completion", rest) => Self::parse(&format!("sample.output_text{rest}")),
            // A flat row's output is in its item too, but a prompt that shows it must be known to.
            (name, "") if row::is_output_field(name) => Ok(Self { field: Some(name.to_owned()), ..Self::output() }),
            _ => Self::parse(&format!("item.{text}")),
        }
    }

    /// The value of a `*_field` key: a field's name as it stands, or else a path.
    pub fn field(name: &str) -> Result<Self, String> {
        let path = match split_name(name) {
            ("item" | "sample", rest) if !rest.is_empty() => return Self::parse(name),
            _ => Self::parse(&format!("item.{name}")).unwrap_or_else(|_| Self::of_key("item", name)),
        };
        Ok(Self { field: Some(name.to_owned()), ..path })
    }

    fn output() -> Self {
        Self::of_key("sample", "output_text")
    }

    fn of_key(namespace: &str, key: &str) -> Self {
        let steps = vec![(Step::Key(key.to_owned()), namespace.len())];
        Self { text: format!("{namespace}.{key}"), in_sample: namespace == "sample", field: None, steps }
    }

    /// The value in `row`. What the model's output lacks is a miss; anything else is an error.
    pub fn resolve<'a>(&self, row: &'a Row) -> Result<Cow<'a, Value>, Stop> {
        if let Some(value) = self.field.as_deref().and_then(|name| row.field(name)) {
            return Ok(Cow::Borrowed(value));
        }
        let error = |message| Stop::Error(GradeError::new(ErrorKind::Template, message));
        let key = match self.steps.first() {
            Some((Step::Key(key), _)) => key,
            _ => "output_json",
        };
        let is_usual = !self.steps.is_empty() && key.starts_with("output_");
        if self.in_sample && !(if is_usual { row.sample.has_usual_keys() } else { row.has_output() }) {
            return Err(error(format!(
                "`{}` needs the model's output, and the row has none\n\
                 hint: give it a `sample`, or name its output with --output-field",
                self.text
            )));
        }
        let mut value = Cow::Borrowed(if self.in_sample { row.sample.holding(key) } else { &row.item });
        for (step, reached) in &self.steps {
            let next = match (&value, step) {
                (Cow::Borrowed(Value::Object(item)), Step::Key(key)) if &self.text[..*reached] == "item" => {
                    row::column(item, key).map(Cow::Borrowed)
                }
                (Cow::Borrowed(value), _) => step.follow(value),
                (Cow::Owned(value), _) => step.follow(value).map(|next| Cow::Owned(next.into_owned())),
            };
            value = next.ok_or_else(|| {
                let (path, parent) = (&self.text, &self.text[..*reached]);
                self.fault(format!("`{path}` does not resolve: {}", step.absence(parent, &value)))
            })?;
        }
        Ok(value)
    }

    fn fault(&self, message: String) -> Stop {
        if self.in_sample { Stop::Miss(message) } else { Stop::Error(GradeError::new(ErrorKind::Template, message)) }
    }
}

fn split_name(text: &str) -> (&str, &str) {
    text.split_at(text.find(['.', '[', ']', '|', '(', '\n']).unwrap_or(text.len()))
}

impl Step {
    fn parse(text: &str) -> Option<(Self, &str)> {
        if let Some(after_dot) = text.strip_prefix('.') {
            let (key, rest) = split_name(after_dot);
            return (!key.is_empty()).then(|| (Self::Key(key.to_owned()), rest));
        }
        let (inside, rest) = text.strip_prefix('[')?.split_once(']')?;
        let unquoted = |quote| inside.trim().strip_prefix(quote)?.strip_suffix(quote);
        match unquoted('"').or_else(|| unquoted('\'')) {
            Some(key) => Some((Self::Key(key.to_owned()), rest)),
            None => Some((Self::Index(inside.trim().parse().ok()?), rest)),
        }
    }

    fn follow<'a>(&self, value: &'a Value) -> Option<Cow<'a, Value>> {
        // A tool call's arguments, and any nested value in a CSV cell, are JSON inside a string.
        match value {
            Value::String(text) => self.child(&json::parse_str(text).ok()?).cloned().map(Cow::Owned),
            _ => self.child(value).map(Cow::Borrowed),
        }
    }

    fn child<'a>(&self, value: &'a Value) -> Option<&'a Value> {
        match (self, value) {
            (Self::Index(index), _) => value.as_array()?.get(*index),
            (Self::Key(key), Value::Array(elements)) => elements.get(key.parse::<usize>().ok()?),
            (Self::Key(key), _) => value.get(key),
        }
    }

    fn absence(&self, parent: &str, value: &Value) -> String {
        match (self, value) {
            (Self::Key(key), _) if parent == "sample" && key == "output_json" => "the output is not JSON".to_owned(),
            (Self::Key(key), Value::Object(object)) => {
                let keys: Vec<&str> = object.iter().take(100).map(|(key, _)| &**key).collect();
                let near = suggest::nearest(key, &keys).map(|near| format!(", but has `{near}`"));
                format!("`{parent}` has no key `{key}`{}", near.unwrap_or_default())
            }
            (Self::Index(_), Value::Array(elements)) => format!("`{parent}` has length {}", elements.len()),
            _ => format!("`{parent}` is {}", value.kind()),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::row::RowFormat;

    fn rendered(template: &str) -> Result<String, Stop> {
        let row = r#"{"item": {"x": "é", "n": [1, 1.0, null], "a.b": true, "two words": "{\"k\": 2}"},
                      "model_sample": "{{ item.x }}"}"#;
        let row = RowFormat::default().read(json::parse_str(row).unwrap()).unwrap();
        let template = Template::parse(template, Path::parse).unwrap();
        template.render(&row).map(|text| text.to_string())
    }

    #[test]
    fn fills_placeholders_and_keeps_other_braces() {
        for (template, expected) in [
            ("", ""),
            ("{{item.x}}}} and {{{ item.x }}}", "é}} and {é}"),
            ("{{ item.n }} {{ item.n[1] }} {{ item['a.b'] }}", "[1, 1.0, null] 1.0 true"),
            ("{{ item.two words.k }}", "2"),
            (r#"{{"score": 1}} {{ {{"#, r#"{{"score": 1}} {{ {{"#),
            ("{{ sample.output_text }}", "{{ item.x }}"),
        ] {
            assert_eq!(rendered(template).unwrap(), expected);
        }
    }

    #[test]
    fn a_gap_in_the_item_outranks_one_in_the_output() {
        assert!(matches!(rendered("{{ sample.output_json.a }}"), Err(Stop::Miss(_))));
        assert!(matches!(rendered("{{ sample.output_json }}{{ item.y }}"), Err(Stop::Error(_))));
    }

    #[test]
    fn mistakes_are_refused() {
        for (template, problem) in [
            ("{{ smaple.output_text }}", "did you mean `sample`"),
            ("{{ sample.ouput_text }}", "did you mean `output_text`"),
            ("{{ item.x }", "not closed"),
            ("{{ item.x | upper }}", "cannot read `| upper`"),
        ] {
            let refusal = Template::parse(template, Path::parse).err().unwrap();
            assert!(refusal.contains(problem), "{refusal}");
        }
    }

    #[test]
    fn text_with_no_name_in_it_is_unchanged() {
        let mut rng = fastrand::Rng::with_seed(3);
        for _ in 0..2000 {
            let pieces = ["{", "}", "{{", "}}", " ", ".", "[", "1", "👍"];
            let text: String = (0..rng.usize(..10)).map(|_| rng.choice(pieces).unwrap()).collect();
            assert_eq!(rendered(&text).unwrap(), text);
        }
    }
}
