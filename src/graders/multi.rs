//! `multi`: a [`Formula`] over the scores of other graders.

use futures_util::future::BoxFuture;

use super::formula::Formula;
use super::{Call, Kind, Node, Stop, grade_all, prepare_all};
use crate::config::{ConfigError, Fields};
use crate::json::Object;
use crate::outcome::{ErrorKind, GradeError, Scored};

struct Multi {
    parts: Vec<Node>,
    formula: Formula,
}

pub(super) fn read(fields: &mut Fields) -> Result<Box<dyn Kind>, ConfigError> {
    let graders: &Object = fields.required("graders")?;
    if graders.is_empty() {
        return Err(fields.error("graders", "a multi needs at least one grader"));
    }
    let mut parts = Vec::new();
    for (key, value) in graders.iter() {
        let mut part = Node::read(fields.nested(fields.place("graders").key(key), value)?)?;
        part.name = (**key).into();
        parts.push(part);
    }
    let names: Vec<&str> = parts.iter().map(|part| &*part.name).collect();
    let formula = Formula::parse(fields.required("calculate_output")?, &names)
        .map_err(|problem| fields.error("calculate_output", problem))?;
    // An error is never turned into a score, so this key of the hosted service has no effect.
    fields.ignore(&["invalid_grade"]);
    Ok(Box::new(Multi { parts, formula }))
}

impl Kind for Multi {
    fn grade<'a>(&'a self, call: &'a mut Call<'_>) -> BoxFuture<'a, Result<Scored, Stop>> {
        Box::pin(async move {
            call.parts = grade_all(&self.parts, call.row, call.seed).await?;
            if let Some(error) = call.parts.iter().find_map(|part| part.error.clone()) {
                return Err(error.into());
            }
            let scores: Vec<f64> = call.parts.iter().filter_map(|part| part.score).collect();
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
