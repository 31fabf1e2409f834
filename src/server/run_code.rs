//! `/run_code`: one Python program, in the protocol of `SandboxFusion`.
//!
//! verl scores a program as wrong if its request is refused or goes quiet for a few seconds more than the program's
//! timeout. So the queue never refuses these requests, and a slow answer is begun with spaces, which JSON allows.
//! The only status on which verl tries again is 504, so that stands for any fault of ours.

use std::sync::Arc;
use std::time::Duration;

use axum::Json;
use axum::body::{Body, Bytes};
use axum::extract::{Request, State};
use axum::http::{StatusCode, header};
use axum::response::IntoResponse;
use base64::prelude::{BASE64_STANDARD, Engine};
use futures_util::{FutureExt, StreamExt, stream};
use serde::Serialize;
use serde_json::{Map, json};
use tokio::time::timeout;

use super::params::typed;
use super::{Answer, ApiError, App, Params, Place};
use crate::json::Object;
use crate::python::{Ending, Execution, Program, ProgramError, run_code};

/// verl waits at least 10 seconds for each byte.
const HEARTBEAT: Duration = Duration::from_secs(3);
const DEFAULT_TIMEOUT: f64 = 10.0;

#[derive(Default, Serialize)]
struct Reply {
    status: &'static str,
    message: String,
    compile_result: (),
    run_result: serde_json::Value,
    executor_pod_name: (),
    files: Map<String, serde_json::Value>,
}

pub(super) async fn answer(State(app): State<Arc<App>>, request: Request) -> Answer {
    let log = app.log.clone();
    let mut work = Box::pin(async move {
        let (place, body) = app.queue.enter_uncounted(request).await?;
        app.work(body, place, run).await
    });
    if let Ok(answer) = timeout(HEARTBEAT, &mut work).await {
        return answer.map_err(|mut error| {
            if error.status.is_server_error() {
                error.status = StatusCode::GATEWAY_TIMEOUT;
            }
            error
        });
    }
    let space = || Body::from(Bytes::from_static(b" "));
    let failed = move |ApiError { status, message, .. }| {
        // The request itself is logged with the 200 that it was sent.
        if status.is_server_error() {
            log.write("program_failed", json!({"error": message}));
        }
        Json(Reply { status: "SandboxError", message, ..Reply::default() }).into_response()
    };
    let late = work.map(|answer| answer.unwrap_or_else(failed).into_body());
    let rest = stream::unfold(Some(late), move |late| async move {
        let mut late = late?;
        Some(timeout(HEARTBEAT, &mut late).await.map_or_else(|_| (space(), Some(late)), |body| (body, None)))
    });
    let body = Body::from_stream(stream::iter([space()]).chain(rest).flat_map(Body::into_data_stream));
    // nginx would otherwise hold the spaces back.
    let headers = [(header::CONTENT_TYPE.as_str(), "application/json"), ("x-accel-buffering", "no")];
    Ok((headers, body).into_response())
}

async fn run(app: Arc<App>, params: Params, _place: Place) -> Answer {
    let program = read(params, app.settings.seed)?;
    let options = &app.settings.options;
    let ran =
        app.programs.run(|| run_code(&options.runtime, &program, &options.limits)).await.map_err(
            |error| match error {
                ProgramError::Setup(error) => ApiError::internal(error),
                ProgramError::Invalid(problem) => ApiError::invalid("files", problem),
            },
        )?;
    app.metrics.count_program(ran.ending.name());
    Ok(Json(Reply::from(ran)).into_response())
}

/// Other keys are ignored, as `SandboxFusion` ignores them.
fn read(mut params: Params, seed: u64) -> Result<Program, ApiError> {
    let language: String = params.required("language")?;
    if language != "python" {
        return Err(ApiError::invalid("language", "only `python` runs here"));
    }
    let seconds = params.optional("run_timeout")?.unwrap_or(DEFAULT_TIMEOUT);
    if seconds <= 0.0 {
        return Err(ApiError::invalid("run_timeout", "expected a number of seconds above zero"));
    }
    let mebibytes = params.optional::<f64>("memory_limit_MB")?.filter(|&count| count > 0.0);
    #[expect(clippy::cast_possible_truncation, clippy::cast_sign_loss, reason = "it saturates, and is above zero")]
    let memory = mebibytes.map(|count| (count * f64::from(1 << 20)) as usize);
    let files = params.optional::<Object>("files")?.unwrap_or_default().into_iter();
    let files = files.filter(|(_, content)| !content.is_null()).map(|(path, content)| {
        let (key, path) = (format!("files.{path}"), path.to_string());
        let digits: String = typed::<String>(&key, content)?.split_ascii_whitespace().collect();
        let bytes = BASE64_STANDARD.decode(digits);
        Ok((path, bytes.map_err(|error| ApiError::invalid(&key, format!("not base64: {error}")))?))
    });
    Ok(Program {
        code: params.required("code")?,
        stdin: params.optional::<String>("stdin")?.unwrap_or_default().into(),
        files: files.collect::<Result<_, ApiError>>()?,
        fetch: params.list("fetch_files")?,
        timeout: Duration::try_from_secs_f64(seconds).ok(),
        memory,
        seed,
    })
}

impl From<Execution> for Reply {
    fn from(ran: Execution) -> Self {
        let passed = |limit| ("Failed", "Finished", Some(1), format!("the program passed its {limit} limit"));
        let (status, run_status, return_code, message) = match ran.ending {
            Ending::Exited(0) => ("Success", "Finished", Some(0), String::new()),
            Ending::Exited(status) => ("Failed", "Finished", Some(status), String::new()),
            Ending::TimeLimit => ("Failed", "TimeLimitExceeded", None, String::new()),
            Ending::MemoryLimit => passed("memory"),
            Ending::DiskLimit => passed("disk"),
            Ending::OutputLimit => passed("output"),
            Ending::Unsupported(cause) => ("SandboxError", "Error", None, format!("unsupported: {cause}")),
        };
        let run_result = json!({
            "status": run_status,
            "execution_time": ran.time.as_secs_f64(),
            "return_code": return_code,
            "stdout": String::from_utf8_lossy(&ran.stdout),
            "stderr": String::from_utf8_lossy(&ran.stderr),
        });
        let files = ran.files.into_iter().map(|(path, bytes)| (path, BASE64_STANDARD.encode(bytes).into())).collect();
        Self { status, message, run_result, files, ..Self::default() }
    }
}
