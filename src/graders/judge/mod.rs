//! Graders that ask a model: `score_model` or `model_graded`, `label_model` or `label`, and `fact`.
//!
//! A [`Judge`] puts a [`Prompt`] to its [`Model`], and its [`Scale`] turns the [`Verdict`] in the reply into a score.

mod fact;
mod model;
mod prompt;
mod sampling;
mod scale;
mod verdict;

pub(super) use fact::read as read_fact;
use futures_util::future::BoxFuture;
pub(super) use model::Model;
use prompt::Prompt;
use sampling::Sampling;
use scale::Scale;
use verdict::Verdict;

use super::setup::{ConfigError, Fields};
use super::{Call, Kind, Stop};
use crate::judge::{Chat, Receipt};
use crate::outcome::Scored;

/// The judge of a suite's grader that names none.
const DEFAULT_MODEL: &str = "gpt-4o";

struct Judge {
    model: Model,
    sampling: Sampling,
    prompt: Prompt,
    scale: Scale,
}

pub(super) fn read_score(fields: &mut Fields) -> Result<Box<dyn Kind>, ConfigError> {
    read(Scale::read_range(fields)?, fields)
}

pub(super) fn read_label(fields: &mut Fields) -> Result<Box<dyn Kind>, ConfigError> {
    read(Scale::read_labels(fields)?, fields)
}

fn read(scale: Scale, fields: &mut Fields) -> Result<Box<dyn Kind>, ConfigError> {
    let prompt = Prompt::read(fields)?;
    // Hosted graders get no defaults, so that they ask just what the hosted service asked.
    let hosted = matches!(prompt, Prompt::Messages(_));
    let model = Model::read(fields, "model", (!hosted).then_some(DEFAULT_MODEL))?;
    let sampling = sampling::read(fields, (!hosted).then_some(0.0))?;
    Ok(Box::new(Judge { model, sampling, prompt, scale }))
}

impl Kind for Judge {
    fn grade<'a>(&'a self, call: &'a mut Call<'_>) -> BoxFuture<'a, Result<Scored, Stop>> {
        Box::pin(async move {
            let messages = self.prompt.render(call.row, &self.scale)?;
            let schema = self.prompt.schema(&self.scale);
            let chat = Chat { model: &self.model.name, messages, sampling: &self.sampling, schema };
            let mut receipt = Receipt::default();
            let reply = self.model.client.chat(&chat, &mut receipt).await;
            let scored = reply.and_then(|reply| {
                let verdict = Verdict::read(&reply, self.scale.key());
                let reason = verdict.reason();
                call.details.insert("reasoning", verdict.reasoning);
                let score = self.scale.score(&verdict.result, call, &self.model.client);
                let score = score.ok_or_else(|| verdict::unusable(&reply, &self.scale.wanted()))?;
                Ok(Scored { score, reason })
            });
            self.model.settle(call, receipt, scored)
        })
    }

    fn prepare<'a>(&'a mut self, warnings: &'a mut Vec<ConfigError>) -> BoxFuture<'a, Result<(), ConfigError>> {
        self.model.prepare(warnings)
    }

    fn default_threshold(&self) -> f64 {
        match self.scale {
            Scale::Range { low, high } => low.midpoint(high),
            Scale::Labels { .. } => 0.5,
        }
    }
}
