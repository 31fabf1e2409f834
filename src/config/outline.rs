//! An [`Outline`] is a YAML document as it was written. It gives the document's values, how each was typed, and
//! the line of any [`Place`].

use std::fmt;

use serde::de::{Deserialize, Deserializer, IntoDeserializer, MapAccess, SeqAccess, Visitor};
use serde_saphyr::{NonFiniteFloatPolicy, Spanned};

use crate::graders::setup::{Place, Step};
use crate::json::{Text, Value};
use crate::row::label;

/// What aliases expand to is bounded by the parser's count of nodes, which is this too.
const MAX_ALIASES: usize = 1_000_000;
/// Keys under which any text may stand.
const FREE_TEXT: [&str; 3] = ["test_cases", "description", "metadata"];

pub(super) struct Outline<'a> {
    text: &'a str,
    top: Node,
}

type Node = Spanned<Shape>;

enum Shape {
    Scalar(Value),
    List(Vec<Node>),
    Map(Vec<(Node, Node)>),
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Reading {
    /// As YAML means it.
    Values,
    /// With numbers, booleans and unquoted placeholders as the text that was typed: `1.10` is not `1.1`.
    AsTyped,
}

impl<'a> Outline<'a> {
    /// Each document in `text` that is not empty. JSON is YAML too.
    pub(super) fn all_in(text: &'a str) -> Result<Vec<Self>, Box<serde_saphyr::Error>> {
        let options = serde_saphyr::options! {
            // Labels and answers such as `no` and `007` must stay text.
            strict_booleans: true,
            leading_zero_numbers_as_strings: true,
            non_finite_float_policy: NonFiniteFloatPolicy::PassThrough,
            // Otherwise the first word of `!important note` is dropped.
            reject_unsupported_tags: true,
            with_snippet: false,
            // Many test cases may share one anchor.
            budget: serde_saphyr::budget! {
                enforce_alias_anchor_ratio: false, max_aliases: MAX_ALIASES, max_merge_keys: MAX_ALIASES,
            },
        };
        let tops: Vec<Node> = serde_saphyr::from_str_multiple_with_options(text, options)?;
        Ok(tops.into_iter().map(|top| Self { text, top }).collect())
    }

    pub(super) fn read(&self, reading: Reading) -> Value {
        self.value(&self.top, reading)
    }

    /// The line of `place`, or of as much of it as exists.
    pub(super) fn line(&self, place: &Place) -> Option<u64> {
        let mut node = &self.top;
        let lines = place.steps().iter().map_while(|step| {
            let (start, inner) = match (&node.value, step) {
                (Shape::List(elements), Step::Index(index)) => elements.get(*index).map(|it| (it, it))?,
                (Shape::Map(entries), Step::Key(wanted)) => {
                    let found = entries.iter().find(|(key, _)| *self.key(key, Reading::Values) == **wanted);
                    found.map(|(key, inner)| (key, inner))?
                }
                _ => return None,
            };
            node = inner;
            Some(start.referenced.line())
        });
        lines.last()
    }

    /// The first line on which curly quotes stand where straight ones would.
    pub(super) fn line_with_curly_quotes(&self) -> Option<u64> {
        self.curly_quotes(&self.top)
    }

    fn curly_quotes(&self, node: &Node) -> Option<u64> {
        match &node.value {
            Shape::Scalar(_) => {
                let typed = self.typed(node).filter(|typed| is_one_quotation(typed))?;
                (label(&self.value(node, Reading::Values)) == typed).then(|| node.defined.line())
            }
            Shape::List(elements) => elements.iter().find_map(|element| self.curly_quotes(element)),
            Shape::Map(entries) => (entries.iter())
                .filter(|(key, _)| !FREE_TEXT.contains(&&*self.key(key, Reading::Values)))
                .find_map(|(key, inner)| self.curly_quotes(key).or_else(|| self.curly_quotes(inner))),
        }
    }

    fn value(&self, node: &Node, reading: Reading) -> Value {
        let as_typed = reading == Reading::AsTyped;
        match &node.value {
            Shape::Scalar(value @ (Value::String(_) | Value::Null)) => value.clone(),
            Shape::Scalar(value) => self.typed(node).filter(|_| as_typed).map_or_else(|| value.clone(), Value::from),
            Shape::List(elements) => Value::Array(elements.iter().map(|it| self.value(it, reading)).collect()),
            // To YAML, `{{ name }}` is a map whose one key is another.
            Shape::Map(_) if as_typed && let Some(name) = lone_key(node).and_then(lone_key) => {
                format!("{{{{ {} }}}}", self.key(name, reading)).into()
            }
            Shape::Map(entries) => {
                let entries = entries.iter().map(|(key, inner)| (self.key(key, reading), self.value(inner, reading)));
                Value::Object(entries.collect())
            }
        }
    }

    fn key(&self, node: &Node, reading: Reading) -> Text {
        match &node.value {
            Shape::Scalar(_) => label(&self.value(node, reading)).into_owned().into(),
            // Spelling out keys within keys would double their quotes at each level.
            _ => "{...}".into(),
        }
    }

    fn typed(&self, node: &Node) -> Option<&'a str> {
        let span = node.defined.span();
        let (start, length) = (usize::try_from(span.byte_offset()?).ok()?, usize::try_from(span.byte_len()?).ok()?);
        self.text.get(start..start + length)
    }
}

/// Whether one pair of curly quotes encloses `text`, as it does not in `“Good” means “right”`.
fn is_one_quotation(text: &str) -> bool {
    let inside = |open| text.strip_prefix(open)?.strip_suffix(['”', '’', '“']);
    ['“', '‘', '„'].into_iter().any(|open| inside(open).is_some_and(|inside| !inside.contains(open)))
}

/// The key of a map that has only one, with no value.
fn lone_key(node: &Node) -> Option<&Node> {
    let Shape::Map(entries) = &node.value else { return None };
    let [(key, Spanned { value: Shape::Scalar(Value::Null), .. })] = &entries[..] else { return None };
    Some(key)
}

impl<'de> Deserialize<'de> for Shape {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(AnyShape)
    }
}

struct AnyShape;

macro_rules! scalars {
    ($($method:ident($scalar:ty)),*) => {$(
        fn $method<E: serde::de::Error>(self, scalar: $scalar) -> Result<Shape, E> {
            Value::deserialize(scalar.into_deserializer()).map(Shape::Scalar)
        }
    )*};
}

impl<'de> Visitor<'de> for AnyShape {
    type Value = Shape;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a value that JSON can hold")
    }

    scalars!(visit_bool(bool), visit_str(&str), visit_f64(f64));
    scalars!(visit_i64(i64), visit_u64(u64), visit_i128(i128), visit_u128(u128));

    fn visit_unit<E>(self) -> Result<Shape, E> {
        Ok(Shape::Scalar(Value::Null))
    }

    fn visit_none<E>(self) -> Result<Shape, E> {
        Ok(Shape::Scalar(Value::Null))
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut access: A) -> Result<Shape, A::Error> {
        std::iter::from_fn(|| access.next_element().transpose()).collect::<Result<_, _>>().map(Shape::List)
    }

    fn visit_map<A: MapAccess<'de>>(self, mut access: A) -> Result<Shape, A::Error> {
        std::iter::from_fn(|| access.next_entry().transpose()).collect::<Result<_, _>>().map(Shape::Map)
    }
}
