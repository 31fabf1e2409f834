//! [`Judging`]: the arguments for graders that ask a model.

use std::num::NonZeroU16;
use std::sync::Arc;
use std::time::Duration;

use super::terminal;
use crate::judge::{Client, ClientOptions};

#[derive(clap::Args)]
#[group(skip)]
#[command(next_help_heading = "Model judges")]
#[expect(clippy::struct_field_names, reason = "the fields name the flags")]
pub(super) struct Judging {
    /// How many requests to a model may be under way at once
    #[arg(long, value_name = "N", env = "GRADEBOX_JUDGE_CONCURRENCY")]
    #[arg(default_value_t = ClientOptions::default().concurrency)]
    judge_concurrency: NonZeroU16,
    /// How long one request to a model may take
    #[arg(long, value_name = "TIME", env = "GRADEBOX_JUDGE_TIMEOUT", value_parser = timeout)]
    #[arg(default_value_t = ClientOptions::default().timeout.into())]
    judge_timeout: humantime::Duration,
    /// How often to repeat a request that met a rate limit or a server's fault
    #[arg(long, value_name = "N", env = "GRADEBOX_JUDGE_RETRIES")]
    #[arg(default_value_t = ClientOptions::default().retries)]
    judge_retries: u16,
}

impl Judging {
    pub(super) fn client(&self) -> Client {
        Client::new(ClientOptions {
            concurrency: self.judge_concurrency,
            timeout: self.judge_timeout.into(),
            retries: self.judge_retries,
            notice: Some(Arc::new(|text| terminal::warn(text))),
            ..ClientOptions::default()
        })
    }
}

pub(super) fn timeout(text: &str) -> Result<humantime::Duration, &'static str> {
    let time = humantime::parse_duration(text).ok().filter(|time| *time > Duration::ZERO);
    time.map(Into::into).ok_or("expected a time above zero, such as 30s")
}
