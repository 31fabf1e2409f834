//! `multi`: a [`Formula`] over the scores of other graders.

use futures_util::future::BoxFuture;

use super::formula::Formula;
use super::setup::{ConfigError, Fields};
use super::{Call, Cause, Kind, Node, Stop, Wishes, grade_all, link, prepare_all};
use crate::json::Object;
use crate::outcome::{ErrorKind, GradeError, Scored};

struct Multi {
    parts: Vec<Node>,
    formula: Formula,
}

pub(super) fn read(fields: &mut Fields) -> Result<Box<dyn Kind>, ConfigError> {
    let graders: &Object = fields.required("graders")?;
    let mut parts = Vec::new();
    for (key, value) in graders.iter() {
        let mut inner = fields.nested(fields.place("graders").key(key), value)?;
        let wishes = Wishes::in_multi(&mut inner, key)?;
        parts.push((wishes, Node { name: (**key).into(), ..Node::read(inner)? }));
    }
    let parts = link(parts, &fields.place("graders"))?;
    let names: Vec<&str> = parts.iter().map(|part| &*part.name).collect();
    let formula = Formula::parse(fields.required("calculate_output")?, &names)
        .map_err(|problem| fields.error("calculate_output", problem).of_kind(ErrorKind::Formula))?;
    // An error is never turned into a score, so this key of the hosted service has no effect.
    fields.ignore(&["invalid_grade"]);
    Ok(Box::new(Multi { parts, formula }))
}

impl Kind for Multi {
    fn grade<'a>(&'a self, call: &'a mut Call<'_>) -> BoxFuture<'a, Result<Scored, Stop>> {
        Box::pin(async move {
            call.parts = grade_all(&self.parts, call.row, call.seed).await?;
            if let Some(error) = call.parts.iter().find_map(|part| part.error.clone()) {
                call.cause = Some(Cause::HandedOn);
                return Err(error.into());
            }
            let speakers = self.parts.iter().enumerate().map(|(index, part)| part.links.speaker.unwrap_or(index));
            let scores: Vec<f64> = speakers.filter_map(|index| call.parts[index].score).collect();
            let score = self.formula.evaluate(&scores).ok_or_else(|| {
                let values = call.parts.iter().zip(&scores);
                let values: Vec<_> = values.map(|(part, score)| format!("{} = {score:?}", part.name)).collect();
                let message = format!("calculate_output has no finite value for {}", values.join(", "));
                GradeError::new(ErrorKind::Formula, message)
            })?;
            Ok(Scored { score, reason: None })
        })
    }

    fn prepare<'a>(&'a mut self, warnings: &'a mut Vec<ConfigError>) -> BoxFuture<'a, Result<(), ConfigError>> {
        Box::pin(prepare_all(&mut self.parts, warnings))
    }
}
