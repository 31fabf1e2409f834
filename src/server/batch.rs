//! `/v1/grade`: one grader and many rows in, and the lines of a results file out as they are ready.

use std::sync::Arc;

use axum::body::Body;
use axum::http::{StatusCode, header};
use axum::response::IntoResponse;
use futures_util::{StreamExt, stream};
use tokio::sync::mpsc;
use tokio::task::JoinSet;

use super::{Answer, ApiError, App, Params, Place};
use crate::json::Value;
use crate::{Record, Results, RowFormat, StreamOptions};

/// Whole lines, or `None` after the last.
type Lines = Result<Option<Vec<u8>>, ApiError>;

pub(super) async fn grade(app: Arc<App>, mut params: Params, place: Place) -> Answer {
    let config: Value = params.required("grader")?;
    let rows: Option<Vec<Value>> = params.optional("rows")?;
    let mut format =
        RowFormat { output_field: params.optional("output_field")?, id_field: params.optional("id_field")? };
    let seed = params.optional("seed")?.unwrap_or(app.settings.seed);
    params.finish()?;

    let loaded = app.load(&config).await?;
    let grader = loaded.grader.clone().with_seed(seed);
    grader.check_ready().map_err(ApiError::internal)?;
    let cases_alone = grader.answered_cases().filter(|&count| count > 0).map(|_| Vec::new());
    let rows = rows.or(cases_alone).ok_or_else(|| ApiError::invalid("rows", "this key is required"))?;
    if let Some(Err(error)) = rows.first().map(|row| format.check_unambiguous(row)) {
        let ambiguous = || ApiError::invalid("output_field", error.headline());
        format.output_field = Some(grader.output_field().ok_or_else(ambiguous)?.into());
    }
    let records = (0..).zip(rows).map(|(number, row)| Ok(Record::from_value(number, row)));
    let (records, format) = grader.with_cases(records, format);
    let options = StreamOptions { jobs: app.settings.jobs, in_flight: app.settings.per_grader, format };

    let (sender, mut receiver) = mpsc::channel(1);
    let mut task = JoinSet::new();
    task.spawn(async move {
        let _held = (place, loaded.lane.acquire().await);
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
    // The status waits for the first lines, since what stops a run mostly does so at once. After that, a failure
    // breaks the stream off, which no client mistakes for its end.
    let first = receive(&mut receiver).await?;
    let rest = stream::try_unfold((receiver, task), async |(mut receiver, task)| {
        Ok::<_, ApiError>(receive(&mut receiver).await?.map(|lines| (lines, (receiver, task))))
    });
    let body = first.map_or_else(Body::empty, |first| Body::from_stream(stream::iter([Ok(first)]).chain(rest)));
    Ok(([(header::CONTENT_TYPE, "application/x-ndjson")], body).into_response())
}

async fn next_lines(results: &mut Results<Vec<u8>>) -> Lines {
    let batch = results.next_batch().await.map_err(|error| ApiError::new(StatusCode::BAD_GATEWAY, error))?;
    Ok(batch.map(|lines| lines.concat()))
}

async fn receive(receiver: &mut mpsc::Receiver<Lines>) -> Lines {
    receiver.recv().await.unwrap_or_else(|| Err(ApiError::internal("the results were not read in time")))
}
