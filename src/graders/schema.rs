//! A [`Schema`] is a JSON Schema that can refer to no file and no address.

use jsonschema::error::ValidationErrorKind;
use jsonschema::{ReferencingError, ValidationOptions, Validator};
use serde_json::{Value as Strict, json};

use crate::json::Value;

pub(crate) struct Schema {
    validator: Validator,
    /// Says what is wrong. The validator would try to say it of every branch of every `anyOf`, which in a
    /// recursive schema doubles the work at each level of the value.
    explainer: Option<Validator>,
}

impl Schema {
    pub fn compile(schema: &Value, options: ValidationOptions) -> Result<Self, String> {
        let (mut schema, options) = (Strict::from(schema), options.offline());
        let validator = options.build(&schema).map_err(|error| match error.kind() {
            ValidationErrorKind::Referencing(ReferencingError::Unretrievable { uri, .. }) => {
                format!("the schema refers to `{uri}`, outside itself\nhint: copy that part under `$defs`")
            }
            ValidationErrorKind::Format { format } if format == "regex" => format!(
                "cannot use the pattern {}\nhint: it is malformed, or is a key of `patternProperties` that looks around",
                error.instance()
            ),
            _ => format!("not a usable JSON Schema: {error}"),
        })?;
        hide_branches(&mut schema);
        Ok(Self { validator, explainer: options.build(&schema).ok() })
    }

    /// The first way in which `value` breaks the schema, if it does.
    pub fn violation(&self, value: &Value) -> Option<String> {
        self.strict_violation(&value.into())
    }

    pub fn strict_violation(&self, value: &Strict) -> Option<String> {
        if self.validator.is_valid(value) {
            return None;
        }
        let error = self.explainer.as_ref().and_then(|explainer| explainer.validate(value).err());
        // The value is left out of the message, since it may be huge.
        let specific = error.as_ref().filter(|error| !matches!(error.kind(), ValidationErrorKind::FalseSchema));
        let problem =
            specific.map_or_else(|| "the schema does not allow this value".to_owned(), |it| it.masked().to_string());
        Some(match error.map(|error| error.instance_path().to_string()).unwrap_or_default().as_str() {
            "" => format!("{problem:.500}"),
            path => format!("at {path:.200}: {problem:.500}"),
        })
    }
}

/// Moves each `anyOf` and `oneOf` into an `if`, whose reasons are never asked for.
fn hide_branches(schema: &mut Strict) {
    match schema {
        Strict::Array(elements) => elements.iter_mut().for_each(hide_branches),
        Strict::Object(keywords) => {
            keywords.values_mut().for_each(hide_branches);
            for keyword in ["anyOf", "oneOf"] {
                if keywords.get(keyword).is_some_and(Strict::is_array) {
                    let hidden = json!({"if": {keyword: keywords.remove(keyword)}, "else": false});
                    if let Strict::Array(all) = keywords.entry("allOf").or_insert(json!([])) {
                        all.push(hidden);
                    }
                }
            }
        }
        _ => {}
    }
}
