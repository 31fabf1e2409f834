//! A [`Template`] is text with placeholders, each a [`Path`] into a row's `item` or `sample`.
//! Inserted values are never expanded again. A suite's `response_field` and `expected_field` are
//! templates too, of one placeholder each.

use std::borrow::Cow;
use std::cell::Cell;

use super::path::{NAMESPACES, Path, list_in};
use super::setup::{ConfigError, Fields, Place};
use super::stop::{Stop, all};
use crate::failure::size;
use crate::json::{Text, Value};
use crate::outcome::{ErrorKind, GradeError};
use crate::row::{self, Row};

/// A few kilobytes of placeholders could otherwise make a large row fill the host's memory.
const MAX_RENDERED_BYTES: usize = 256 << 20;

#[derive(Clone)]
pub(super) struct Template(Vec<Piece>);

#[derive(Clone)]
enum Piece {
    Literal(Text),
    Placeholder(Path),
    /// A field that holds the model's output, and is read as outputs are.
    Response(Path),
}

/// The items of a list that a lone placeholder names, or else the one text.
pub(super) struct Items<'a> {
    pub texts: Vec<Cow<'a, Text>>,
    /// The table's cell, if that spelt the list.
    pub cell: Option<&'a Text>,
}

/// The bytes that rendering has taken so far.
#[derive(Default)]
pub(super) struct Room(Cell<usize>);

impl Room {
    pub(super) fn take<'a>(&self, text: Cow<'a, Text>) -> Result<Cow<'a, Text>, Stop> {
        self.0.update(|taken| taken + text.len());
        if self.0.get() > MAX_RENDERED_BYTES {
            let message = format!("the grader's templates come to more than {}", size(MAX_RENDERED_BYTES));
            return Err(GradeError::new(ErrorKind::MemoryLimit, message).into());
        }
        Ok(text)
    }
}

impl Template {
    /// Reads the template under a required `key`.
    pub(super) fn read(fields: &mut Fields, key: &'static str) -> Result<Self, ConfigError> {
        let template = Self::hosted(fields.required(key)?, &fields.place(key), fields)?;
        Ok(match key {
            "input" => fields.compared.input.insert(template).clone(),
            "reference" => fields.compared.reference.insert(template).clone(),
            _ => template,
        })
    }

    /// Parses the `text` at `place` in a hosted type. That service took single braces as text, so they only earn a warning.
    pub(super) fn hosted(text: &str, place: &Place, fields: &Fields) -> Result<Self, ConfigError> {
        let template = Self::split(text, Path::parse).map_err(|problem| place.error(problem))?;
        if let Some(slip) = template.slip(Path::parse) {
            fields.warn(place.error(slip));
        }
        Ok(template)
    }

    /// The response that a suite's grader looks at: its `response_field`, or else the model's output.
    pub(super) fn response(fields: &mut Fields) -> Result<Self, ConfigError> {
        let path = match fields.optional("response_field")? {
            None => Path::output(),
            Some(name) => Path::response(name).map_err(|problem| fields.error("response_field", problem))?,
        };
        Ok(fields.compared.input.insert(Self(vec![Piece::Response(path)])).clone())
    }

    /// A suite's `expected_field`, by default `ideal`. [`Self::render_each`] gives the accepted answers.
    pub(super) fn expected(fields: &mut Fields) -> Result<Self, ConfigError> {
        let name = fields.optional("expected_field")?.unwrap_or("ideal");
        let path = Path::field(name).map_err(|problem| fields.error("expected_field", problem))?;
        Ok(fields.compared.reference.insert(Self(vec![Piece::Placeholder(path)])).clone())
    }

    /// Whether any placeholder shows the model's output.
    pub(super) fn shows_output(&self) -> bool {
        self.0.iter().any(|piece| match piece {
            Piece::Literal(_) => false,
            Piece::Placeholder(path) => path.in_sample,
            Piece::Response(_) => true,
        })
    }

    /// Parses `text`, with `path` to read the inside of each placeholder. Double braces around
    /// anything but a name, such as JSON in a prompt, are literal.
    pub(super) fn parse(text: &str, path: impl Fn(&str) -> Result<Path, String>) -> Result<Self, String> {
        let template = Self::split(text, &path)?;
        template.slip(path).map_or(Ok(template), Err)
    }

    fn split(text: &str, path: impl Fn(&str) -> Result<Path, String>) -> Result<Self, String> {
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

    /// What to say of literal text that looks meant as a placeholder.
    fn slip(&self, path: impl Fn(&str) -> Result<Path, String>) -> Option<String> {
        let literals =
            self.0.iter().filter_map(|piece| if let Piece::Literal(text) = piece { Some(text) } else { None });
        let mut names = literals.filter_map(|literal| short_of_braces(literal, self.0.len() == 1));
        let name = names.find(|name| path(name).is_ok())?;
        Some(format!("`{name}` is plain text here\nhint: a placeholder is written {{{{ {name} }}}}"))
    }

    /// The text for `row`. A value that is not a string is spelt as JSON.
    pub(super) fn render<'a>(&'a self, row: &'a Row) -> Result<Cow<'a, Text>, Stop> {
        if let [only] = &self.0[..] {
            return only.render(row);
        }
        self.render_within(row, &Room::default())
    }

    /// As [`Self::render`], for one of several texts that are held together.
    pub(super) fn render_within<'a>(&'a self, row: &'a Row, room: &Room) -> Result<Cow<'a, Text>, Stop> {
        let texts = all(self.0.iter().map(|piece| room.take(piece.render(row)?)))?;
        Ok(Cow::Owned(Text::from_wtf8(texts.iter().map(|text| text.wtf8()).collect::<Vec<_>>().concat())))
    }

    /// The accepted answers for `row`. A cell that spells a list may also be the answer itself.
    pub(super) fn render_each<'a>(&'a self, row: &'a Row) -> Result<Vec<Cow<'a, Text>>, Stop> {
        let Items { mut texts, cell } = self.render_items(row)?;
        texts.extend(cell.map(Cow::Borrowed));
        Ok(texts)
    }

    pub(super) fn render_items<'a>(&'a self, row: &'a Row) -> Result<Items<'a>, Stop> {
        let [Piece::Placeholder(path)] = &self.0[..] else {
            return Ok(Items { texts: vec![self.render(row)?], cell: None });
        };
        let texts: Vec<_> = match path.resolve(row)? {
            Cow::Borrowed(Value::Array(items)) => items.iter().map(Cow::Borrowed).map(spelt).collect(),
            Cow::Owned(Value::Array(items)) => items.into_iter().map(Cow::Owned).map(spelt).collect(),
            // In JSON such a string is the answer itself, but a cell has no other way to hold a list.
            Cow::Borrowed(Value::String(cell))
                if row.from_table
                    && !path.in_sample
                    && let Some(items) =
                        list_in(cell, &path.text, |it| it.as_str().is_some()).map_err(Stop::template)?
                    && !items.is_empty() =>
            {
                return Ok(Items { texts: items.into_iter().map(Cow::Owned).map(spelt).collect(), cell: Some(cell) });
            }
            // pandas writes a missing value as NaN.
            other if path.is_field && (other.is_null() || other.as_f64().is_some_and(f64::is_nan)) => {
                return Err(self.fault(format!("`{}` is {other}, so no answer could match", path.text)));
            }
            other => vec![spelt(other)],
        };
        if texts.is_empty() {
            return Err(self.fault(format!("`{}` is an empty list, so no answer could match", path.text)));
        }
        Ok(Items { texts, cell: None })
    }

    /// Blames the model for a text that is of no use, if it had a part in it, and otherwise the data.
    pub(super) fn fault(&self, message: impl Into<String>) -> Stop {
        if self.shows_output() { Stop::miss(message) } else { Stop::template(message) }
    }
}

fn in_name(character: char) -> bool {
    character.is_alphanumeric() || character == '_'
}

/// A name in `literal` that was surely meant as a placeholder. Python's f-strings halve braces.
fn short_of_braces(literal: &str, is_whole_template: bool) -> Option<&str> {
    let is_output = |name: &&str| name.starts_with("sample.output_") || *name == "completion";
    let mut braced = literal.split('{').skip(1).filter_map(|rest| Some(rest.split_once('}')?.0.trim()));
    let whole = Some(literal.trim()).filter(|_| is_whole_template);
    let lone = whole.and_then(|whole| match whole.strip_prefix('{').and_then(|rest| rest.strip_suffix('}')) {
        Some(inside) => Some(inside.trim()).filter(|name| is_placeholder(name, false)),
        None => Some(whole).filter(|name| name.starts_with("sample.output_") && !name.contains(' ')),
    });
    lone.or_else(|| braced.find(is_output))
}

fn is_placeholder(inside: &str, closed: bool) -> bool {
    // Jinja's `{{- item.x }}` is meant as one, and so is refused.
    if let Some(trimmed) = inside.strip_prefix('-') {
        return is_placeholder(trimmed.trim_start_matches(['-', ' ']), false);
    }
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
                Err(Stop::Miss(..))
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
fn spelt(value: Cow<'_, Value>) -> Cow<'_, Text> {
    match value {
        Cow::Borrowed(Value::String(text)) => Cow::Borrowed(text),
        Cow::Owned(Value::String(text)) => Cow::Owned(text),
        other => Cow::Owned(other.to_string().into()),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::graders::Cause;
    use crate::json;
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
            ("f'{item.x}' {completion} e^{{-x}}", "f'{item.x}' {completion} e^{{-x}}"),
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
        assert!(matches!(rendered("{{ sample.output_json.a }}"), Err(Stop::Miss(..))));
        assert!(matches!(rendered("{{ sample.output_json }}{{ item.y }}"), Err(Stop::Error(_))));
    }

    #[test]
    fn a_miss_has_its_cause() {
        assert!(matches!(rendered("{{ sample.output_json.a }}"), Err(Stop::Miss(_, Some(Cause::OutputNotJson)))));
        assert!(matches!(rendered("{{ sample.output_tools[0] }}"), Err(Stop::Miss(_, Some(Cause::Unresolved)))));
    }

    #[test]
    fn placeholders_cannot_fill_the_memory() {
        let row = Row::new(json::Object::new(), "x".repeat(1 << 20));
        let template = Template::parse(&"{{ sample.output_text }}".repeat(100_000), Path::parse).unwrap();
        assert!(matches!(template.render(&row), Err(Stop::Error(GradeError { kind: ErrorKind::MemoryLimit, .. }))));
    }

    #[test]
    fn mistakes_are_refused() {
        for (template, problem) in [
            ("{{ smaple.output_text }}", "did you mean `sample`"),
            ("{{ sample.ouput_text }}", "did you mean `output_text`"),
            ("{{ item.x }", "not closed"),
            ("{item.x}", "is written {{ item.x }}"),
            ("sample.output_text", "is written {{ sample.output_text }}"),
            ("{{ item.x }}: grade { sample.output_text }.", "is written {{ sample.output_text }}"),
            ("{{- item.x -}}", "unknown namespace `- item`"),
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
