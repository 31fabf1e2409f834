//! Accepts connections and serves HTTP/1.1 on each until a signal comes. Then it lets the requests under way finish.

use std::io;
use std::net::SocketAddr;
use std::sync::Arc;
use std::time::Duration;

use axum::Router;
use hyper::server::conn::http1;
use hyper_util::rt::{TokioIo, TokioTimer};
use hyper_util::server::graceful::GracefulShutdown;
use hyper_util::service::TowerToHyperService;
use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};
use serde_json::json;
use tokio::net::TcpSocket;
use tokio::signal::unix::{SignalKind, signal};
use tokio::sync::Semaphore;

use super::App;

/// Trainers open thousands of connections at once.
const BACKLOG: u32 = 8192;
const MOST_DESCRIPTORS: u64 = 32_768;
/// For snapshots, modules, library files and the judge: a guest must never fail because clients took them all.
const RESERVED_DESCRIPTORS: u64 = 4096;
/// Also the most that a request's head may hold.
const CONNECTION_BUFFER: usize = 64 << 10;

pub(super) fn bind(address: SocketAddr) -> io::Result<TcpSocket> {
    let socket = if address.is_ipv4() { TcpSocket::new_v4() } else { TcpSocket::new_v6() }?;
    socket.set_reuseaddr(true)?;
    socket.bind(address).map_err(|error| io::Error::other(format!("cannot listen on {address}: {error}")))?;
    Ok(socket)
}

pub(super) async fn serve(socket: TcpSocket, router: Router, app: Arc<App>) -> io::Result<()> {
    let (mut interrupt, mut terminate) = (signal(SignalKind::interrupt())?, signal(SignalKind::terminate())?);
    let mut signalled = async || tokio::select! { _ = interrupt.recv() => {}, _ = terminate.recv() => {} };
    let listener = socket.listen(BACKLOG)?;
    let (slots, graceful) = (Arc::new(Semaphore::new(most_connections())), GracefulShutdown::new());
    let mut http = http1::Builder::new();
    http.timer(TokioTimer::new()).header_read_timeout(app.settings.read_timeout).max_buf_size(CONNECTION_BUFFER);
    app.log.write("listening", json!({"url": format!("http://{}", listener.local_addr()?)}));

    loop {
        let (slot, accepted) = tokio::select! {
            () = signalled() => break,
            next = async { (slots.clone().acquire_owned().await, listener.accept().await) } => next,
        };
        match accepted.and_then(|(stream, _)| stream.set_nodelay(true).map(|()| stream)) {
            Ok(stream) => {
                let service = TowerToHyperService::new(router.clone());
                let connection = graceful.watch(http.serve_connection(TokioIo::new(stream), service));
                tokio::spawn(async move { drop((connection.await, slot)) });
            }
            Err(error) => {
                app.log.write("accept_failed", json!({"error": error.to_string()}));
                tokio::time::sleep(Duration::from_millis(10)).await;
            }
        }
    }
    drop(listener);
    app.log.write("stopping", json!({"in_flight": app.queue.len()}));
    tokio::select! {
        () = graceful.shutdown() => Ok(()),
        () = signalled() => Err(io::Error::other("a second signal cut off the requests under way")),
    }
}

/// Raises the limit on descriptors as far as it may go, and gives the share that connections can have.
fn most_connections() -> usize {
    let Rlimit { current, maximum } = getrlimit(Resource::Nofile);
    let [mut allowed, wanted] = [current, maximum].map(|limit| limit.unwrap_or(u64::MAX).min(MOST_DESCRIPTORS));
    if wanted > allowed && setrlimit(Resource::Nofile, Rlimit { current: Some(wanted), maximum }).is_ok() {
        allowed = wanted;
    }
    usize::try_from(allowed - RESERVED_DESCRIPTORS.min(allowed / 2)).unwrap_or(1)
}
