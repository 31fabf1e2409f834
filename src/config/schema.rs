//! A [`Schema`] is a JSON Schema that can refer to no file and no address.

use crate::json::Value;

pub(crate) struct Schema(jsonschema::Validator);

impl Schema {
    /// `formats` says whether `format` is checked, or is only a note.
    pub fn compile(schema: &Value, formats: bool) -> Result<Self, String> {
        let options = jsonschema::options().offline().should_validate_formats(formats);
        let validator = options.build(&schema.into());
        validator.map(Self).map_err(|error| format!("not a usable JSON Schema: {error}"))
    }

    /// The first way in which `value` breaks the schema, if it does.
    pub fn violation(&self, value: &Value) -> Option<String> {
        let strict = value.into();
        let error = self.0.validate(&strict).err()?;
        // The value is left out of the message, since it may be huge.
        Some(match error.instance_path().to_string().as_str() {
            "" => error.masked().to_string(),
            path => format!("at {path}: {}", error.masked()),
        })
    }
}
