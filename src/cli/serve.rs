//! `gradebox serve`: grades over HTTP until a signal comes.

use std::net::{SocketAddr, ToSocketAddrs};

use clap::value_parser;

use super::args::Grading;
use super::judging::timeout;
use super::{Exit, Failure};
use crate::server::{self, Settings};
use crate::{Lanes, Options};

#[derive(clap::Args)]
pub(super) struct Args {
    /// The address and port; any but a loopback address needs a key in `GRADEBOX_API_KEY`
    #[arg(long, value_name = "ADDR", env = "GRADEBOX_LISTEN", default_value = "127.0.0.1:8000", value_parser = address)]
    listen: SocketAddr,
    /// How many requests to graders may be waiting or running
    #[arg(long, value_name = "N", default_value_t = 4096, value_parser = value_parser!(u16).range(1..))]
    queue: u16,
    /// How long to wait for a request's head, for its body, and for a client to take results
    #[arg(long, value_name = "TIME", default_value = "75s", value_parser = timeout)]
    read_timeout: humantime::Duration,
    #[command(flatten)]
    grading: Grading,
}

pub(super) fn run(args: &Args) -> Result<Exit, Failure> {
    let settings = Settings {
        address: args.listen,
        // Not an argument, since other users of the machine can read those.
        api_key: std::env::var_os("GRADEBOX_API_KEY").map(|key| key.to_string_lossy().into_owned()),
        options: Options { lanes: Lanes::fair(), ..args.grading.options()? },
        seed: args.grading.seed,
        jobs: args.grading.jobs(),
        queue: args.queue.into(),
        read_timeout: args.read_timeout.into(),
    };
    args.grading.block_on(async { Ok(server::serve(settings).await.map(|()| Exit::Success)?) })
}

fn address(text: &str) -> Result<SocketAddr, &'static str> {
    let found = text.to_socket_addrs().ok().and_then(|found| found.min_by_key(SocketAddr::is_ipv6));
    found.ok_or("expected an address and a port, such as 127.0.0.1:8000")
}
