//! The host's client for any server that speaks the hosted service's chat and embeddings API.
//!
//! A [`Client`] is made from [`ClientOptions`], and never from a grader's config. It sends each request through its
//! `Server`, which bounds and retries them. What a call cost goes on a `Receipt`, whether or not it ends in a
//! `Failure`.

mod chat;
mod embeddings;
mod retry;
mod server;

use std::collections::HashSet;
use std::num::NonZeroU16;
use std::sync::{Arc, Mutex, OnceLock};
use std::time::Duration;

pub(crate) use chat::Chat;
use server::Server;

use crate::sandbox::lock;

/// How to make a [`Client`].
#[derive(Clone)]
pub struct ClientOptions {
    /// The address that `/chat/completions` is added to. The default is `OPENAI_BASE_URL`, or else the hosted API.
    pub base_url: String,
    /// The default is `OPENAI_API_KEY`. Without one, graders that ask a model load but cannot grade.
    pub api_key: Option<String>,
    /// How many requests may be under way at once.
    pub concurrency: NonZeroU16,
    /// How long one attempt may take.
    pub timeout: Duration,
    /// How often a request is sent again after a failure that may pass.
    pub retries: u16,
    /// Called once with each thing that a user should know, such as a parameter that was dropped.
    pub notice: Option<Notice>,
}

type Notice = Arc<dyn Fn(&str) + Send + Sync>;

impl Default for ClientOptions {
    fn default() -> Self {
        let variable = |name| std::env::var_os(name).map(|value| value.to_string_lossy().into_owned());
        Self {
            // An empty address is refused later: it is likely a slip, and must not send rows elsewhere.
            base_url: variable("OPENAI_BASE_URL").unwrap_or_else(|| "https://api.openai.com/v1".to_owned()),
            api_key: variable("OPENAI_API_KEY"),
            concurrency: const { NonZeroU16::new(32).unwrap() },
            timeout: Duration::from_mins(5),
            retries: 6,
            notice: None,
        }
    }
}

/// The way to a model server, set up on first use. Clones share its connections and its bound on concurrency.
#[derive(Clone)]
pub struct Client(Arc<Shared>);

struct Shared {
    options: ClientOptions,
    server: OnceLock<Result<Server, String>>,
    said: Mutex<HashSet<String>>,
    refused: chat::Refused,
    batches: embeddings::Batches,
}

impl Client {
    /// Does no work yet.
    pub fn new(options: ClientOptions) -> Self {
        let (said, refused, batches) = Default::default();
        Self(Arc::new(Shared { options, server: OnceLock::new(), said, refused, batches }))
    }

    /// How many requests may be under way at once.
    pub fn concurrency(&self) -> NonZeroU16 {
        self.0.options.concurrency
    }

    /// Says why no request could be sent, such as a missing key. This sends nothing.
    pub(crate) fn check(&self) -> Result<(), String> {
        server::credentials(&self.0.options).map(drop)
    }

    pub(crate) fn say_once(&self, text: &str) {
        let new = lock(&self.0.said).insert(text.to_owned());
        if let Some(notice) = self.0.options.notice.as_ref().filter(|_| new) {
            notice(text);
        }
    }

    fn server(&self) -> Result<&Server, Failure> {
        let server = self.0.server.get_or_init(|| Server::new(&self.0.options));
        server.as_ref().map_err(|problem| Cause::Fatal.because(problem))
    }
}

/// What a call cost, and who answered it.
#[derive(Clone, Debug, Default)]
pub(crate) struct Receipt {
    pub attempts: u64,
    pub model: Option<String>,
    pub usage: Option<Usage>,
}

/// Counts of tokens.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Usage {
    pub prompt: u64,
    pub completion: u64,
    pub total: u64,
    pub cached: u64,
}

impl Usage {
    fn read(usage: &serde_json::Value) -> Option<Self> {
        let count = |path| usage.pointer(path).and_then(serde_json::Value::as_u64);
        let prompt = count("/prompt_tokens").or_else(|| count("/total_tokens"))?;
        let completion = count("/completion_tokens").unwrap_or(0);
        let total = count("/total_tokens").unwrap_or(prompt.saturating_add(completion));
        Some(Self { prompt, completion, total, cached: count("/prompt_tokens_details/cached_tokens").unwrap_or(0) })
    }
}

/// Why a call gave nothing to score.
#[derive(Clone, Debug)]
pub(crate) struct Failure {
    pub cause: Cause,
    pub message: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Cause {
    /// No other call would fare better.
    Fatal,
    /// The request failed for good.
    Server,
    /// The model declined to answer.
    Refusal,
    /// The model answered, in no usable form.
    Parse,
    /// The model ran out of tokens.
    CutOff,
}

impl Cause {
    pub(crate) fn because(self, message: impl Into<String>) -> Failure {
        Failure { cause: self, message: message.into() }
    }
}

/// As much of a server's text as a message should quote, on one line.
pub(crate) fn excerpt(text: &str) -> String {
    let mut characters = text.trim().chars().map(|character| if character.is_whitespace() { ' ' } else { character });
    let start: String = characters.by_ref().take(400).collect();
    if characters.next().is_some() { start + "..." } else { start }
}
