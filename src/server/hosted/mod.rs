//! The hosted service's `graders/run` and `graders/validate`. In that protocol a grade that fails is a [`Reply`] with
//! a reward of 0 and a flag. A fault of the request or of the server, such as a judge's key that is refused, is an HTTP
//! error and has no reward.

mod reply;

use std::sync::Arc;
use std::time::Instant;

use axum::Json;
use axum::http::header;
use axum::response::IntoResponse;

use self::reply::Reply;
use super::{Answer, ApiError, App, Params, Place};
use crate::RowFormat;
use crate::json::{Object, Text, Value};
use crate::outcome::ErrorKind;

pub(super) async fn validate(app: Arc<App>, mut params: Params, _place: Place) -> Answer {
    let mut config = one_grader(&mut params)?;
    params.finish()?;
    let named = Value::from(config.clone());
    app.load(&named).await?;
    config.insert("name", name_of(&named));
    let body = Value::from(Object::from_iter([("grader", config.into())])).to_string();
    Ok(([(header::CONTENT_TYPE, "application/json")], body).into_response())
}

pub(super) async fn run(app: Arc<App>, mut params: Params, _place: Place) -> Answer {
    let config = Value::from(one_grader(&mut params)?);
    let (sample, item): (Text, Option<Object>) = (params.required("model_sample")?, params.optional("item")?);
    params.finish()?;
    let row = Object::from_iter([("item", item.unwrap_or_default().into()), ("model_sample", sample.into())]);
    let row = RowFormat::default().read(row.into()).map_err(|error| ApiError::invalid("item", error.message))?;

    let mut reply = Reply::new(name_of(&config), &config);
    match app.load(&config).await {
        Ok(grader) => {
            let began = Instant::now();
            let result = grader.grade(&row).await.map_err(ApiError::internal)?;
            app.metrics.count_row(&result);
            reply.record(&result, &config)?;
            reply.took(began.elapsed());
        }
        // The hosted service met bad code and bad formulas only while grading.
        Err(error) if error.kind.is_some_and(|kind| kind != ErrorKind::Internal) => reply.errors().unloadable(&error),
        Err(error) => return Err(error.into()),
    }
    Ok(Json(reply).into_response())
}

/// Lists and suites have no one type and reward, so they belong to `/v1/grade`.
fn one_grader(params: &mut Params) -> Result<Object, ApiError> {
    let config: Object = params.required("grader")?;
    config.get("type").ok_or_else(|| ApiError::invalid("grader.type", "this key is required"))?;
    Ok(config)
}

fn name_of(config: &Value) -> String {
    let invented = || "grader-".chars().chain(std::iter::repeat_with(fastrand::alphanumeric).take(12)).collect();
    config.get("name").and_then(Value::as_str).map_or_else(invented, str::to_owned)
}
