//! `/v1/grade`: one grader and many rows in, and the lines of a results file out as they are ready.

use std::sync::Arc;

use axum::body::Body;
use axum::http::header;
use axum::response::IntoResponse;
use futures_util::{FutureExt, Stream, StreamExt, stream};
use tokio::sync::mpsc;
use tokio::task::{JoinSet, yield_now};

use super::{Answer, ApiError, App, Params, Place};
use crate::json::Value;
use crate::{Record, Recording, Results, RowFormat, StreamOptions};

/// Whole lines, or `None` after the last.
type Lines = Result<Option<Vec<u8>>, ApiError>;

pub(super) async fn grade(app: Arc<App>, mut params: Params, place: Place) -> Answer {
    let config: Value = params.required("grader")?;
    let rows: Option<Vec<Value>> = params.optional("rows")?;
    let (output_field, id_field) = (params.optional("output_field")?, params.optional("id_field")?);
    let seed = params.optional("seed")?.unwrap_or(app.settings.seed);
    let recording = Recording { keep: params.list("keep")?, redact: params.optional("redact")?.unwrap_or(false) };
    params.finish()?;

    let grader = app.load(&config).await?.with_seed(seed).with_recording(recording);
    grader.check_ready().map_err(ApiError::internal)?;
    let cases_alone = grader.answered_cases().filter(|&count| count > 0).map(|_| Vec::new());
    let rows = rows.or(cases_alone).ok_or_else(|| ApiError::invalid("rows", "this key is required"))?;
    let first = rows.first().cloned().unwrap_or_default();
    let records = (0..).zip(rows).map(|(number, row)| Ok(Record::from_value(number, row)));
    let (records, format) = grader.with_cases(records, RowFormat { output_field, id_field, ..RowFormat::default() });
    format.check_unambiguous(&first).map_err(|error| ApiError::invalid("output_field", error.headline()))?;
    let options = StreamOptions { format, ..app.streaming.clone() };

    let (sender, mut receiver) = mpsc::channel(1);
    let mut task = JoinSet::new();
    task.spawn(async move {
        let _place = place;
        let patience = app.settings.read_timeout;
        let mut results = grader.grade_stream_with(records, &options, move |result, _| {
            app.metrics.count_row(&result);
            result.to_line()
        });
        loop {
            let lines = next_lines(&mut results).await;
            let is_last = !matches!(lines, Ok(Some(_)));
            if sender.send_timeout(lines, patience).await.is_err() || is_last {
                break;
            }
        }
    });
    // The status waits for the first lines, since what stops a run mostly does so at once.
    let first = receive(&mut receiver).await?;
    let rest = stream::try_unfold((receiver, task), async |(mut receiver, task)| {
        Ok::<_, ApiError>(receive(&mut receiver).await?.map(|lines| (lines, (receiver, task))))
    });
    let body =
        first.map_or_else(Body::empty, |first| Body::from_stream(stream::iter([Ok(first)]).chain(rest).flat_map(told)));
    Ok(([(header::CONTENT_TYPE, "application/x-ndjson")], body).into_response())
}

/// A failure breaks the stream off, which a client does not mistake for its end. A proxy may hide that, and the client
/// wants the cause, so a last line gives it.
fn told(lines: Result<Vec<u8>, ApiError>) -> impl Stream<Item = Result<Vec<u8>, ApiError>> {
    let (lines, failure) = match lines {
        Ok(lines) => (lines, None),
        Err(error) => (format!("{}\n", error.to_json()).into_bytes(), Some(error)),
    };
    // The connection writes out what it holds only when the body pauses.
    stream::iter([Ok(lines)]).chain(stream::iter(failure).then(|error| yield_now().map(|()| Err(error))))
}

async fn next_lines(results: &mut Results<Vec<u8>>) -> Lines {
    let batch = results.next_batch().await.map_err(ApiError::internal)?;
    Ok(batch.map(|lines| lines.concat()))
}

async fn receive(receiver: &mut mpsc::Receiver<Lines>) -> Lines {
    receiver.recv().await.unwrap_or_else(|| Err(ApiError::internal("the results were not read in time")))
}
