//! An [`Outline`] turns a [`Place`] in a config into a line of its text.

use std::fmt;

use serde::de::{Deserialize, Deserializer, MapAccess, SeqAccess, Visitor};
use serde_saphyr::Spanned;

use crate::graders::setup::{Place, Step};
use crate::json::Value;

/// The line of each key and element in a document.
#[derive(Default)]
pub(super) struct Outline(Vec<(Step, u64, Outline)>);

impl Outline {
    /// Reads YAML, and so JSON. Text that it cannot read has no lines.
    pub fn of(text: &str) -> Self {
        serde_saphyr::from_str(text).unwrap_or_default()
    }

    /// The line of `place`, or of as much of it as exists.
    pub fn line(&self, place: &Place) -> Option<u64> {
        let mut outline = self;
        let lines = place.steps().iter().map_while(|wanted| {
            let (_, line, inner) = outline.0.iter().find(|(step, ..)| step == wanted)?;
            outline = inner;
            Some(*line)
        });
        lines.last()
    }
}

impl<'de> Deserialize<'de> for Outline {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(Self::default())
    }
}

macro_rules! leaves {
    ($($method:ident($($scalar:ty)?)),*) => {$(
        fn $method<E>(self $(, _: $scalar)?) -> Result<Self, E> {
            Ok(self)
        }
    )*};
}

impl<'de> Visitor<'de> for Outline {
    type Value = Self;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("any value")
    }

    leaves!(visit_unit(), visit_none(), visit_bool(bool), visit_str(&str));
    leaves!(visit_i64(i64), visit_u64(u64), visit_i128(i128), visit_u128(u128), visit_f64(f64));

    fn visit_seq<A: SeqAccess<'de>>(mut self, mut access: A) -> Result<Self, A::Error> {
        while let Some(element) = access.next_element::<Spanned<Self>>()? {
            self.0.push((Step::Index(self.0.len()), element.referenced.line(), element.value));
        }
        Ok(self)
    }

    fn visit_map<A: MapAccess<'de>>(mut self, mut access: A) -> Result<Self, A::Error> {
        while let Some((key, inner)) = access.next_entry::<Spanned<Value>, Self>()? {
            let step = Step::Key(key.value.as_str().unwrap_or_default().to_owned());
            self.0.push((step, key.referenced.line(), inner));
        }
        Ok(self)
    }
}
