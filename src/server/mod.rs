//! The HTTP front: the hosted grader endpoints, batches of rows, and a code sandbox for trainers.
//!
//! [`serve`] carries HTTP on threads of its own, so that no guest can hold it up. A request passes the [`Guard`],
//! takes a place in the [`Queue`], and is then handled on the grading runtime, with a grader from the [`Cache`].
//! All of these live in one [`App`]. A request that cannot be answered truly gets an [`ApiError`], never a score.

mod batch;
mod cache;
mod connections;
mod error;
mod guard;
mod hosted;
mod log;
mod metrics;
mod observe;
mod params;
mod queue;
mod run_code;

use std::io;
use std::net::SocketAddr;
use std::num::NonZeroUsize;
use std::sync::Arc;
use std::time::Duration;

use axum::extract::{Request, State};
use axum::http::StatusCode;
use axum::response::Response;
use axum::routing::{MethodRouter, get, post};
use axum::{Json, Router, middleware};
use futures_util::FutureExt;
use serde_json::json;
use tokio::runtime::{Builder, Handle};
use tokio::task::JoinSet;

use self::cache::Cache;
use self::error::ApiError;
use self::guard::Guard;
use self::log::Log;
use self::metrics::Metrics;
use self::params::Params;
use self::queue::{Place, Queue};
use crate::limits::Limits;
use crate::python::{Program, run_code};
use crate::sandbox::Lane;
use crate::{Options, StreamOptions};

/// One thread carries the HTTP of this many that grade.
const JOBS_PER_HTTP_THREAD: usize = 4;

pub(crate) struct Settings {
    pub address: SocketAddr,
    pub api_key: Option<String>,
    pub options: Options,
    pub seed: u64,
    /// The worker threads of the grading runtime.
    pub jobs: NonZeroUsize,
    /// How many requests to graders may be waiting or running.
    pub queue: usize,
    pub read_timeout: Duration,
}

struct App {
    settings: Settings,
    grading: Handle,
    streaming: StreamOptions,
    guard: Guard,
    queue: Queue,
    cache: Cache,
    /// Programs share a lane, as if they were rows of one grader.
    programs: Lane,
    metrics: Metrics,
    log: Log,
}

type Answer = Result<Response, ApiError>;

/// Serves until a signal, grading on the current runtime.
pub(crate) async fn serve(settings: Settings) -> io::Result<()> {
    let guard = Guard::new(settings.address, settings.api_key.as_deref()).map_err(io::Error::other)?;
    let socket = connections::bind(settings.address)?;
    // Setting up the interpreter can take a minute, which no request should have to wait for.
    run_code(&settings.options.runtime, &Program::default(), &Limits::default()).await.map_err(io::Error::other)?;

    let threads = settings.jobs.get().div_ceil(JOBS_PER_HTTP_THREAD);
    let app = Arc::new(App {
        grading: Handle::current(),
        streaming: StreamOptions { jobs: settings.jobs, ..StreamOptions::for_judge(&settings.options.judge) },
        guard,
        queue: Queue::new(settings.queue, settings.options.limits.row, settings.read_timeout),
        cache: Cache::default(),
        programs: settings.options.lanes.lane(),
        metrics: Metrics::default(),
        log: Log::start()?,
        settings,
    });
    let http = Builder::new_multi_thread().worker_threads(threads).thread_name("gradebox-http").enable_all().build()?;
    let served = http.spawn(connections::serve(socket, router(&app), app.clone())).await;
    http.shutdown_background();
    app.log.flush();
    served?
}

fn router(app: &Arc<App>) -> Router {
    let unknown = async || ApiError::new(StatusCode::NOT_FOUND, "there is no such endpoint; /openapi.json lists them");
    Router::new()
        .route("/v1/fine_tuning/alpha/graders/run", queued(hosted::run))
        .route("/v1/fine_tuning/alpha/graders/validate", queued(hosted::validate))
        .route("/v1/grade", queued(batch::grade))
        .route("/run_code", post(run_code::answer))
        .route(guard::HEALTH, get(async || Json(json!({"status": "ok", "version": env!("CARGO_PKG_VERSION")}))))
        .route("/metrics", get(metrics::show))
        .route("/openapi.json", get(describe))
        .fallback(unknown)
        .method_not_allowed_fallback(async || ApiError::new(StatusCode::METHOD_NOT_ALLOWED, "wrong HTTP method"))
        .layer(middleware::from_fn_with_state(app.clone(), observe::request))
        .with_state(app.clone())
}

/// An endpoint that is refused when the queue is full.
fn queued<F>(handler: fn(Arc<App>, Params, Place) -> F) -> MethodRouter<Arc<App>>
where
    F: Future<Output = Answer> + Send + 'static,
{
    post(move |State(app): State<Arc<App>>, request: Request| async move {
        let (place, body) = app.queue.enter(request).await?;
        app.work(body, place, handler).await
    })
}

async fn describe() -> Result<Json<serde_json::Value>, ApiError> {
    let mut description: serde_json::Value =
        serde_saphyr::from_str(include_str!("openapi.yaml")).map_err(ApiError::internal)?;
    description["info"]["version"] = env!("CARGO_PKG_VERSION").into();
    Ok(Json(description))
}

impl App {
    /// Parses and handles a request on the grading runtime. Dropping the future, as a hang-up does, cancels that.
    async fn work<F>(self: Arc<Self>, body: Vec<u8>, place: Place, handler: fn(Arc<Self>, Params, Place) -> F) -> Answer
    where
        F: Future<Output = Answer> + Send + 'static,
    {
        let (mut task, grading) = (JoinSet::new(), self.grading.clone());
        task.spawn_on(async move { handler(self, Params::parse(body)?, place).await }.boxed(), &grading);
        let done = task.join_next().await.and_then(Result::ok);
        done.unwrap_or_else(|| Err(ApiError::internal("gradebox panicked on this request")))
    }
}
