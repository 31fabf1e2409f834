//! JSON Schema ignores the keywords that it does not know, so a slip in one would pass every response.

use crate::graders::regex;
use crate::json::{Object, Value};
use crate::suggest;

/// Keywords that hold a schema, or a list of them.
#[rustfmt::skip]
const APPLICATORS: [&str; 15] = [
    "allOf", "anyOf", "oneOf", "not", "if", "then", "else", "items", "prefixItems", "additionalItems", "contains",
    "additionalProperties", "propertyNames", "unevaluatedItems", "unevaluatedProperties",
];
/// Keywords that hold a schema under each of some names.
const TABLES: [&str; 6] =
    ["properties", "patternProperties", "dependentSchemas", "dependencies", "$defs", "definitions"];
#[rustfmt::skip]
const ASSERTIONS: [&str; 24] = [
    "$ref", "$dynamicRef", "$recursiveRef", "type", "enum", "const", "format", "pattern", "required",
    "dependentRequired", "multipleOf", "minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "minLength",
    "maxLength", "minItems", "maxItems", "uniqueItems", "minContains", "maxContains", "minProperties", "maxProperties",
];
const ANNOTATIONS: [&str; 5] = ["$schema", "$id", "$comment", "title", "description"];

/// Why `schema` cannot mean what its writer meant, if that is plain.
pub(in crate::graders) fn slip_in(schema: &Value) -> Option<String> {
    let known = [&APPLICATORS[..], &TABLES, &ASSERTIONS].concat();
    let keys = || schema.as_object().into_iter().flat_map(Object::iter).map(|(key, _)| &**key);
    slip_within(schema, &known).or_else(|| {
        let stray =
            keys().find(|key| !ANNOTATIONS.contains(key)).filter(|_| !keys().any(|key| known.contains(&key)))?;
        Some(format!(
            "the schema checks nothing, since `{stray:.80}` is not a keyword\n\
             hint: a schema looks like {{\"type\": \"object\", \"properties\": {{...}}}}, with no wrapper around it"
        ))
    })
}

fn slip_within(schema: &Value, known: &[&str]) -> Option<String> {
    if let Value::Array(schemas) = schema {
        return schemas.iter().find_map(|schema| slip_within(schema, known));
    }
    for (key, value) in schema.as_object()?.iter() {
        let slip = match &**key {
            "pattern" => value.as_str().and_then(regex::slip_in).map(str::to_owned),
            key if APPLICATORS.contains(&key) => slip_within(value, known),
            key if TABLES.contains(&key) => {
                value.as_object().and_then(|table| table.iter().find_map(|(_, schema)| slip_within(schema, known)))
            }
            key if known.contains(&key) || key.starts_with("x-") => None,
            // The shortest keywords are near too many ordinary words.
            key => suggest::nearest(key, known)
                .filter(|meant| {
                    meant.len() > 3 && strsim::osa_distance(&key.to_lowercase(), &meant.to_lowercase()) <= 2
                })
                .map(|meant| {
                    format!("`{key}` is not a keyword, and would check nothing\nhint: did you mean `{meant}`?")
                }),
        };
        if slip.is_some() {
            return slip;
        }
    }
    None
}
