//! `text_similarity`, and the suite's `fuzzy`: a [`Metric`] between an input and its references.

use std::borrow::Cow;
use std::num::NonZeroU8;
use std::path::Path;

use futures_util::future::BoxFuture;
use tokio::sync::OnceCell;
use tokio::task::spawn_blocking;

use super::setup::{ConfigError, Fields, Place};
use super::template::Template;
use super::{Call, Kind, Stop, both};
use crate::json::{Text, Value};
use crate::limits::Limits;
use crate::metrics::{Budget, Metric, Punkt, Refusal, WordNet};
use crate::outcome::{ErrorKind, GradeError, Scored};
use crate::python::Runtime;

/// Texts up to this size take about a millisecond at most, and are compared without changing threads.
const SHORT_BYTES: usize = 8 << 10;

// The data is pinned, so every grader in the process can share one copy.
static PUNKT: OnceCell<Punkt> = OnceCell::const_new();
static WORDNET: OnceCell<WordNet> = OnceCell::const_new();

/// A metric, which may still need its data.
#[derive(Clone, Copy)]
enum Choice {
    Ready(Metric<'static>),
    Bleu,
    Gleu,
    Meteor,
}

const fn rouge(order: u8) -> Choice {
    Choice::Ready(Metric::RougeN(NonZeroU8::new(order).expect("orders count from 1")))
}

const METRICS: &[(&str, Choice)] = &[
    ("fuzzy_match", Choice::Ready(Metric::FuzzyMatch)),
    ("bleu", Choice::Bleu),
    ("gleu", Choice::Gleu),
    ("meteor", Choice::Meteor),
    ("rouge_1", rouge(1)),
    ("rouge_2", rouge(2)),
    ("rouge_3", rouge(3)),
    ("rouge_4", rouge(4)),
    ("rouge_5", rouge(5)),
    ("rouge_l", Choice::Ready(Metric::RougeL)),
];

struct Similarity {
    input: Template,
    reference: Template,
    metric: Choice,
    threshold: Option<f64>,
    limits: Limits,
    runtime: Runtime,
    place: Place,
}

pub(super) fn read(fields: &mut Fields) -> Result<Box<dyn Kind>, ConfigError> {
    let (input, reference) = (Template::read(fields, "input")?, Template::read(fields, "reference")?);
    let metrics: Vec<_> =
        METRICS.iter().map(|&(name, metric)| (name, Some(metric))).chain([("cosine", None)]).collect();
    let Some(metric) = fields.choice("evaluation_metric", &metrics)? else {
        return super::embedding::cosine(fields, input, reference);
    };
    Ok(Box::new(Similarity::new(input, reference, metric, fields)))
}

pub(super) fn read_fuzzy(fields: &mut Fields) -> Result<Box<dyn Kind>, ConfigError> {
    let (input, reference) = (Template::response(fields)?, Template::expected(fields)?);
    let similarity = Similarity::new(input, reference, Choice::Ready(Metric::FuzzyMatch), fields);
    match (fields.optional::<f64>("threshold")?, fields.optional::<f64>("pass_threshold")?) {
        (Some(own), _) if !(0.0..=1.0).contains(&own) => {
            Err(fields.error("threshold", "expected a number from 0 to 1"))
        }
        (Some(own), Some(usual)) if own.total_cmp(&usual).is_ne() => {
            Err(fields.error("threshold", "this contradicts `pass_threshold`"))
        }
        (threshold, _) => Ok(Box::new(Similarity { threshold, ..similarity })),
    }
}

impl Similarity {
    fn new(input: Template, reference: Template, metric: Choice, fields: &Fields) -> Self {
        let (limits, runtime) = (fields.limits().clone(), fields.options().runtime.clone());
        Self { input, reference, metric, threshold: None, limits, runtime, place: fields.place("evaluation_metric") }
    }

    async fn metric(&self) -> Result<Metric<'static>, String> {
        let punkt = || PUNKT.get_or_try_init(|| self.load(Punkt::load));
        Ok(match self.metric {
            Choice::Ready(metric) => metric,
            Choice::Bleu => Metric::Bleu(punkt().await?),
            Choice::Gleu => Metric::Gleu(punkt().await?),
            Choice::Meteor => {
                Metric::Meteor(punkt().await?, WORDNET.get_or_try_init(|| self.load(WordNet::load)).await?)
            }
        })
    }

    async fn load<T: Send + 'static>(&self, read: fn(&Path) -> std::io::Result<T>) -> Result<T, String> {
        let runtime = self.runtime.clone();
        let loading = spawn_blocking(move || {
            let folder = runtime.nltk_data().map_err(|error| error.to_string())?;
            read(&folder).map_err(|error| format!("cannot read the language data in {}: {error}", folder.display()))
        });
        loading.await.map_err(|error| error.to_string())?
    }

    async fn scores(&self, input: Cow<'_, Text>, references: Vec<Cow<'_, Text>>) -> Result<Vec<f64>, GradeError> {
        let internal = |cause: String| GradeError::new(ErrorKind::Internal, cause);
        let Choice::Ready(metric) = self.metric else {
            return Err(internal("the metric's data was never loaded".into()));
        };
        let mut budget = Budget::new(self.limits.time, self.limits.memory);
        let size = references.iter().map(|reference| 1 + input.len() + reference.len()).sum::<usize>();
        let scores = if size <= SHORT_BYTES {
            score_each(metric, &input, &references, &budget)
        } else {
            let _interest = budget.while_wanted();
            let input = input.into_owned();
            let references: Vec<_> = references.into_iter().map(|text| Cow::Owned(text.into_owned())).collect();
            let work = spawn_blocking(move || score_each(metric, &input, &references, &budget));
            work.await.map_err(|error| internal(error.to_string()))?
        };
        scores.map_err(|refusal| {
            let kind = match refusal {
                Refusal::OutOfTime => ErrorKind::TimeLimit,
                Refusal::OutOfMemory => ErrorKind::MemoryLimit,
                Refusal::Malformed => ErrorKind::Internal,
            };
            GradeError::new(kind, refusal.to_string())
        })
    }
}

fn score_each(metric: Metric, input: &str, references: &[Cow<Text>], budget: &Budget) -> Result<Vec<f64>, Refusal> {
    references.iter().map(|reference| metric.score(input, reference, budget)).collect()
}

impl Kind for Similarity {
    fn grade<'a>(&'a self, call: &'a mut Call<'_>) -> BoxFuture<'a, Result<Scored, Stop>> {
        Box::pin(async move {
            let (input, references) = both(self.input.render(call.row), self.reference.render_each(call.row))?;
            let scores = self.scores(input, references).await?;
            let score = scores.iter().copied().fold(0.0, f64::max);
            if scores.len() > 1 {
                call.details.insert("scores", Value::Array(scores.into_iter().map(Value::Float).collect()));
            }
            Ok(Scored { score, reason: None })
        })
    }

    fn prepare<'a>(&'a mut self, _warnings: &'a mut Vec<ConfigError>) -> BoxFuture<'a, Result<(), ConfigError>> {
        Box::pin(async move {
            self.metric = Choice::Ready(
                self.metric().await.map_err(|problem| self.place.error(problem).of_kind(ErrorKind::Internal))?,
            );
            Ok(())
        })
    }

    fn default_threshold(&self) -> f64 {
        self.threshold.unwrap_or(0.5)
    }
}
