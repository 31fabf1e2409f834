//! Embeddings. Each text is a [`Job`]; jobs that arrive together, from any row, share a [`Batch`] and so a request.

use std::collections::HashMap;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Mutex, Weak};
use std::time::Duration;

use futures_util::future::join_all;
use indexmap::IndexMap;
use serde::Deserialize;
use serde_json::{Value, json};
use tokio::sync::oneshot;

use super::server::Setback;
use super::{Cause, Client, Failure, Receipt, Usage};
use crate::sandbox::lock;

/// How long a batch waits for more texts, unless it is the only one.
const LINGER: Duration = Duration::from_millis(5);
const BATCH_TEXTS: usize = 64;
/// Below the 300,000 tokens that the hosted API takes in a request, however the bytes are split.
const BATCH_BYTES: usize = 256 << 10;

type Vector = Arc<[f64]>;
type Job = oneshot::Sender<(Result<Vector, Failure>, Receipt)>;

/// The jobs that wait for each text.
type Batch = IndexMap<String, Vec<Job>>;

/// For each model, the batch that is still gathering.
type Open = HashMap<String, Weak<Mutex<Batch>>>;

#[derive(Default)]
pub(super) struct Batches {
    open: Mutex<Open>,
    /// How many are gathering or under way.
    unanswered: AtomicUsize,
}

impl Client {
    /// A vector for each of `texts`. The receipt has their share of the tokens of the requests that carried them.
    pub(crate) async fn embed(
        &self,
        model: &str,
        texts: &[&str],
        receipt: &mut Receipt,
    ) -> Result<Vec<Vector>, Failure> {
        let answers: Vec<_> = {
            let mut open = lock(&self.0.batches.open);
            texts.iter().map(|text| self.enqueue(&mut open, model, text)).collect()
        };
        let mut vectors = Vec::new();
        for answer in answers {
            let (vector, share) = answer.await.map_err(|_| Cause::Server.because("the request was cancelled"))?;
            receipt.attempts = receipt.attempts.max(share.attempts);
            receipt.model = receipt.model.take().or(share.model);
            if let Some(usage) = share.usage {
                receipt.usage = Some(tokens(receipt.usage.unwrap_or_default().total.saturating_add(usage.total)));
            }
            vectors.push(vector);
        }
        vectors.into_iter().collect()
    }

    fn enqueue(
        &self,
        open: &mut Open,
        model: &str,
        text: &str,
    ) -> oneshot::Receiver<(Result<Vector, Failure>, Receipt)> {
        let has_room = |batch: &Arc<Mutex<Batch>>| {
            let batch = lock(batch);
            batch.len() < BATCH_TEXTS && bytes(&batch) + text.len() <= BATCH_BYTES
        };
        let batch = open.get(model).and_then(Weak::upgrade).filter(has_room).unwrap_or_else(|| {
            let batch = Arc::default();
            open.insert(model.to_owned(), Arc::downgrade(&batch));
            tokio::spawn(self.clone().dispatch(model.to_owned(), batch.clone()));
            batch
        });
        let (job, answer) = oneshot::channel();
        lock(&batch).entry(text.to_owned()).or_default().push(job);
        answer
    }

    async fn dispatch(self, model: String, gathering: Arc<Mutex<Batch>>) {
        if self.0.batches.unanswered.fetch_add(1, Relaxed) > 0 {
            tokio::time::sleep(LINGER).await;
        }
        lock(&self.0.batches.open).retain(|_, open| open.as_ptr() != Arc::as_ptr(&gathering));
        let batch = std::mem::take(&mut *lock(&gathering));
        // One text that the server will not take must not spoil the other rows.
        let failed = self.send(&model, batch).await;
        join_all(failed.into_iter().map(|entry| self.send(&model, Batch::from([entry])))).await;
        self.0.batches.unanswered.fetch_sub(1, Relaxed);
    }

    /// Answers the jobs of `batch`, or gives them back if they might fare better apart.
    async fn send(&self, model: &str, mut batch: Batch) -> Batch {
        let body = json!({"model": model, "input": batch.keys().collect::<Vec<_>>(), "encoding_format": "float"});
        let (count, mut receipt) = (batch.len(), Receipt::default());
        let vectors = tokio::select! {
            biased;
            _ = join_all(batch.values_mut().flatten().map(Job::closed)) => return Batch::new(),
            vectors = self.request(&body, count, &mut receipt) => vectors,
        };
        if count > 1 && vectors.as_ref().is_err_and(|failure| failure.cause != Cause::Fatal) {
            return batch;
        }
        // Tokens are shared out by length, so that the rows add up to what the server counted.
        let (mut bytes_left, mut tokens_left) = (bytes(&batch) as u64, receipt.usage.unwrap_or_default().total);
        for (index, (text, jobs)) in batch.into_iter().enumerate() {
            let mut share = tokens_left.saturating_mul(text.len() as u64) / bytes_left.max(1);
            (bytes_left, tokens_left) = (bytes_left - text.len() as u64, tokens_left - share);
            for job in jobs {
                let vector = vectors.as_ref().map(|vectors| vectors[index].clone()).map_err(Failure::clone);
                let usage = receipt.usage.map(|_| tokens(std::mem::take(&mut share)));
                let _cancelled = job.send((vector, Receipt { usage, ..receipt.clone() }));
            }
        }
        Batch::new()
    }

    async fn request(&self, body: &Value, count: usize, receipt: &mut Receipt) -> Result<Vec<Vector>, Failure> {
        let server = self.server()?;
        let reply = server.post("embeddings", || body.clone(), receipt).await.and_then(|reply| {
            let fault = || format!("not one embedding for each text: {}", server.quote(&reply.to_string()));
            vectors(&reply, count).ok_or_else(|| Setback::Unusable(fault()))
        });
        reply.map_err(|setback| server.explain(setback))
    }
}

fn bytes(batch: &Batch) -> usize {
    batch.keys().map(String::len).sum()
}

fn tokens(count: u64) -> Usage {
    Usage { prompt: count, total: count, ..Usage::default() }
}

/// A reply's `count` vectors, in the order of the texts.
fn vectors(reply: &Value, count: usize) -> Option<Vec<Vector>> {
    #[derive(Deserialize)]
    struct Entry {
        index: Option<usize>,
        embedding: Vector,
    }
    let mut entries = Vec::<Entry>::deserialize(&reply["data"]).ok()?;
    entries.sort_by_key(|entry| entry.index);
    let in_place = entries.iter().enumerate().all(|(place, entry)| entry.index.is_none_or(|index| index == place));
    (in_place && entries.len() == count).then(|| entries.into_iter().map(|entry| entry.embedding).collect())
}
