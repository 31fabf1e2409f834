//! A [`Server`] posts JSON to the one address that it was given. An attempt that fails is a [`Setback`], and
//! [`Retries`] decides whether to make another.

use std::error::Error;
use std::time::Duration;

use reqwest::redirect::Policy;
use reqwest::{StatusCode, Url};
use serde_json::Value;
use tokio::sync::Semaphore;

use super::retry::{self, Health, Retries};
use super::{Cause, ClientOptions, Failure, Receipt, Usage, excerpt};
use crate::failure::size;

const MAX_REPLY_BYTES: usize = 32 << 20;
/// A shorter key is a stand-in for a server that checks none, and would match ordinary words.
const SHORTEST_SECRET: usize = 6;

pub(super) struct Server {
    http: reqwest::Client,
    base: Url,
    key: String,
    slots: Semaphore,
    timeout: Duration,
    retries: u16,
    health: Health,
}

/// How one attempt failed.
pub(super) enum Setback {
    Unreachable(String),
    Dropped(String),
    Stalled(Duration),
    Rejected(Rejection),
    Unusable(String),
}

/// A reply whose status is not success.
pub(super) struct Rejection {
    pub status: StatusCode,
    pub retry_after: Option<Duration>,
    pub message: String,
    pub code: String,
    pub param: String,
}

pub(super) fn credentials(options: &ClientOptions) -> Result<(Url, &str), String> {
    let key = options.api_key.as_deref().unwrap_or_default().trim();
    if key.is_empty() {
        return Err("this grader asks a model, and OPENAI_API_KEY is not set\n\
                    hint: for a server of your own, set OPENAI_BASE_URL too; if it checks no key, any text will do"
            .to_owned());
    }
    if !key.bytes().all(|byte| matches!(byte, b' '..=b'~')) {
        return Err("OPENAI_API_KEY holds a character that no key has, such as a line break or a curly quote".into());
    }
    let base = Url::parse(&options.base_url).ok().filter(|url| matches!(url.scheme(), "http" | "https"));
    let unusable = "OPENAI_BASE_URL is not an http or https address\nhint: it looks like http://localhost:8080/v1";
    Ok((base.ok_or(unusable)?, key))
}

impl Server {
    pub(super) fn new(options: &ClientOptions) -> Result<Self, String> {
        let (base, key) = credentials(options)?;
        #[expect(
            deprecated,
            reason = "ring lacks post-quantum key exchange, and the other provider is a large C build"
        )]
        let _already_chosen = rustls::crypto::ring::default_provider().install_default();
        let mut builder = reqwest::Client::builder()
            .user_agent(concat!("gradebox/", env!("CARGO_PKG_VERSION")))
            .connect_timeout(Duration::from_secs(10))
            // Following one would hand the rows, and perhaps the key, to another address.
            .redirect(Policy::none());
        if base.scheme() == "http" {
            // A machine need have no certificates to use a server of its own.
            builder = builder.tls_certs_only([]);
        }
        Ok(Self {
            http: builder.build().map_err(|error| format!("cannot set up HTTPS: {}", root_cause(&error)))?,
            base,
            key: key.to_owned(),
            slots: Semaphore::new(options.concurrency.get().into()),
            timeout: options.timeout,
            retries: options.retries,
            health: Health::default(),
        })
    }

    /// Posts what `body` gives, which is asked for afresh at each attempt.
    pub(super) async fn post(
        &self,
        path: &str,
        body: impl Fn() -> Value,
        receipt: &mut Receipt,
    ) -> Result<Value, Setback> {
        let mut url = self.base.clone();
        url.set_path(&format!("{}/{path}", self.base.path().trim_end_matches('/')));
        // Keeping the slot between attempts is what slows a run down when the server asks for that.
        let _slot = self.slots.acquire().await;
        let mut retries = Retries::new(&self.health, self.retries, self.timeout);
        loop {
            receipt.attempts += 1;
            let attempt = tokio::time::timeout(self.timeout, self.attempt(url.clone(), body())).await;
            match attempt.unwrap_or(Err(Setback::Stalled(self.timeout))) {
                Ok(reply) => {
                    self.health.note_answer();
                    receipt.model = reply["model"].as_str().map(|model| self.quote(model));
                    receipt.usage = Usage::read(&reply["usage"]);
                    return Ok(reply);
                }
                Err(setback) => tokio::time::sleep(retries.pause_after(&setback).ok_or(setback)?).await,
            }
        }
    }

    async fn attempt(&self, url: Url, body: Value) -> Result<Value, Setback> {
        let broken = |error: reqwest::Error| {
            let cause = root_cause(&error);
            if error.is_connect() { Setback::Unreachable(cause) } else { Setback::Dropped(cause) }
        };
        let mut response = self.http.post(url).bearer_auth(&self.key).json(&body).send().await.map_err(broken)?;
        let mut bytes = Vec::new();
        while let Some(chunk) = response.chunk().await.map_err(broken)? {
            if bytes.len() + chunk.len() > MAX_REPLY_BYTES {
                return Err(Setback::Unusable(format!("larger than {}", size(MAX_REPLY_BYTES))));
            }
            bytes.extend_from_slice(&chunk);
        }
        let text = String::from_utf8_lossy(&bytes);
        let reply = serde_json::from_str::<Value>(&text);
        if response.status().is_success() {
            return reply.map_err(|_| Setback::Unusable(format!("not JSON: {}", self.quote(&text))));
        }
        let reply = reply.unwrap_or_default();
        let error = reply.get("error").unwrap_or(&reply);
        let field = |key: &str| error[key].as_str().unwrap_or_default().to_owned();
        Err(Setback::Rejected(Rejection {
            status: response.status(),
            retry_after: retry::asked_for(response.headers()),
            message: self.quote(error["message"].as_str().or(error.as_str()).unwrap_or(&text)),
            code: field("code"),
            param: field("param"),
        }))
    }

    /// Text from the server, which may have echoed the key.
    pub(super) fn redact(&self, text: &str) -> String {
        if self.key.len() < SHORTEST_SECRET { text.to_owned() } else { text.replace(&self.key, "[key]") }
    }

    pub(super) fn quote(&self, text: &str) -> String {
        excerpt(&self.redact(text))
    }

    /// The failure of a request whose last attempt met `setback`.
    pub(super) fn explain(&self, setback: Setback) -> Failure {
        // The rest of the address may hold a password or a token.
        let server = format!("the model server at {}", self.base.origin().ascii_serialization());
        Cause::Server.because(match setback {
            Setback::Unreachable(cause) => format!("cannot connect to {server}: {cause}\nhint: check OPENAI_BASE_URL"),
            Setback::Dropped(cause) => format!("{server} broke off its reply: {cause}"),
            Setback::Unusable(fault) => format!("the reply of {server} is {fault}"),
            Setback::Stalled(limit) => format!(
                "{server} gave no reply in {}\nhint: raise --judge-timeout, or lower --judge-concurrency",
                humantime::format_duration(limit)
            ),
            // Its own words are left out, since they often show part of the key.
            Setback::Rejected(Rejection { status: StatusCode::UNAUTHORIZED, .. }) => {
                return Cause::Fatal.because(format!("{server} refused the API key (401)\nhint: check OPENAI_API_KEY"));
            }
            Setback::Rejected(rejection) if rejection.is_out_of_credit() => {
                return Cause::Fatal.because(format!("{server} says that the quota is spent: {}", rejection.message));
            }
            Setback::Rejected(Rejection { status, message, .. }) => {
                let hint = match status.as_u16() {
                    300..400 => "\nhint: redirects are not followed; set OPENAI_BASE_URL to the final address",
                    404 => "\nhint: check the model's name, and that OPENAI_BASE_URL has its path, usually /v1",
                    429 => "\nhint: lower --judge-concurrency, or raise --judge-retries",
                    _ => "",
                };
                format!("{server} answered {status}: {message}{hint}")
            }
        })
    }
}

impl Rejection {
    pub(super) fn is_out_of_credit(&self) -> bool {
        self.code == "insufficient_quota"
    }
}

/// The outer errors only repeat the address.
fn root_cause(error: &reqwest::Error) -> String {
    let causes = std::iter::successors(error.source(), |&cause| cause.source());
    causes.last().map_or_else(|| "the request failed".to_owned(), ToString::to_string)
}
