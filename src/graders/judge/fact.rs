//! `fact`: the share of expected facts that a judge finds in the response. The judge rules on each, and we count.

use futures_util::future::BoxFuture;
use serde_json::json;

use super::prompt::{enclosed, strict};
use super::{DEFAULT_MODEL, Model, Sampling, sampling, verdict};
use crate::graders::path::Path;
use crate::graders::setup::{ConfigError, Fields};
use crate::graders::stop::{all, both};
use crate::graders::template::{Room, Template};
use crate::graders::{Call, Kind, Stop};
use crate::json::{Object, Value};
use crate::judge::{Chat, Receipt};
use crate::outcome::Scored;
use crate::row::Row;

const TASK: &str = "Decide, for each fact below, whether the response states it. Other wording counts if it means the \
    same. A fact that the response leaves out or contradicts is not present. Do not use your own knowledge.";
// Small models copy an example, so the form is given in words.
const FORM: &str = "Reply with only a JSON object that has the keys \"fact_1\" and so on. Each holds an object with a \
    brief \"reason\", then \"present\", which is true or false.";

struct Fact {
    model: Model,
    sampling: Sampling,
    response: Template,
    /// Each gives one fact, or a list of them.
    facts: Vec<Template>,
}

pub(in crate::graders) fn read(fields: &mut Fields) -> Result<Box<dyn Kind>, ConfigError> {
    let facts = match (fields.optional::<Vec<&str>>("expected_facts")?, fields.optional::<&str>("expected_field")?) {
        (None, _) => vec![Template::expected(fields)?],
        (Some(facts), None) if facts.is_empty() => return Err(fields.error("expected_facts", "the list has no facts")),
        (Some(facts), None) => (facts.iter().map(|fact| Template::parse(fact, Path::parse_bare)))
            .collect::<Result<_, _>>()
            .map_err(|problem| fields.error("expected_facts", problem))?,
        (Some(_), Some(_)) => {
            return Err(fields.error("expected_field", "give `expected_facts` or `expected_field`, not both"));
        }
    };
    Ok(Box::new(Fact {
        model: Model::read(fields, "model", Some(DEFAULT_MODEL))?,
        sampling: sampling::read(fields, Some(0.0))?,
        response: Template::response(fields)?,
        facts,
    }))
}

impl Kind for Fact {
    fn grade<'a>(&'a self, call: &'a mut Call<'_>) -> BoxFuture<'a, Result<Scored, Stop>> {
        Box::pin(async move {
            let row = call.row;
            let facts = {
                let room = Room::default();
                all(self.facts.iter().map(|template| facts_in(template, row, &room)))
            };
            let (response, facts) = both(self.response.render(row), facts)?;
            let facts: Vec<_> = facts.into_iter().flatten().collect();
            let keys: Vec<_> = (1..=facts.len()).map(|number| format!("fact_{number}")).collect();
            let listed: Vec<_> = keys.iter().zip(&facts).map(|(key, fact)| format!("{key}: {fact}")).collect();
            let content = [TASK, &listed.join("\n"), &enclosed(&response), FORM].join("\n\n");
            let ruling = strict([("reason", json!({"type": "string"})), ("present", json!({"type": "boolean"}))]);
            let chat = Chat {
                model: &self.model.name,
                messages: vec![json!({"role": "user", "content": content})],
                sampling: &self.sampling,
                schema: strict(keys.iter().map(|key| (&**key, ruling.clone()))),
            };
            let mut receipt = Receipt::default();
            let reply = self.model.client.chat(&chat, &mut receipt).await;
            let scored = reply.and_then(|reply| {
                score(&verdict::parse(&reply), &keys, &facts, call)
                    .ok_or_else(|| verdict::unusable(&reply, "a ruling on every fact"))
            });
            self.model.settle(call, receipt, scored)
        })
    }

    fn prepare<'a>(&'a mut self, warnings: &'a mut Vec<ConfigError>) -> BoxFuture<'a, Result<(), ConfigError>> {
        self.model.prepare(warnings)
    }
}

fn facts_in(template: &Template, row: &Row, room: &Room) -> Result<Vec<String>, Stop> {
    let texts = all(template.render_items(row)?.texts.into_iter().map(|text| room.take(text)))?;
    let facts: Vec<_> = texts.iter().flat_map(|text| unlisted(text)).collect();
    if facts.is_empty() || facts.iter().any(|fact| fact.trim().is_empty()) {
        return Err(template.fault("an expected fact is empty"));
    }
    Ok(facts)
}

/// The facts in `text`. No fact is itself a list, so one is unpacked in any row.
fn unlisted(text: &str) -> Vec<String> {
    serde_json::from_str(text).unwrap_or_else(|_| vec![text.to_owned()])
}

fn score(reply: &Value, keys: &[String], facts: &[String], call: &mut Call) -> Option<Scored> {
    let (mut rulings, mut missing) = (Vec::<Value>::new(), Vec::<&str>::new());
    for (key, fact) in keys.iter().zip(facts) {
        let ruling = reply.get(key)?;
        let present = ruling.get("present")?.as_bool()?;
        let reason = ruling.get("reason").cloned().unwrap_or_default();
        let fact: &str = fact;
        rulings
            .push(Object::from_iter([("fact", fact.into()), ("present", present.into()), ("reason", reason)]).into());
        missing.extend((!present).then_some(fact));
    }
    call.details.insert("reasoning", rulings);
    #[expect(clippy::cast_precision_loss, reason = "facts are few")]
    let score = (facts.len() - missing.len()) as f64 / facts.len() as f64;
    Some(Scored { score, reason: (!missing.is_empty()).then(|| format!("missing: {}", missing.join("; "))) })
}
