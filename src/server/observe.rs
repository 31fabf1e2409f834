//! Gives each request an id and puts it to the guard. Its [`Visit`] is logged and counted once it is over: answered,
//! streamed to the end, or abandoned by its client.

use std::sync::Arc;
use std::task::{Poll, ready};
use std::time::Instant;

use axum::body::{Body, HttpBody};
use axum::extract::{MatchedPath, Request, State};
use axum::http::HeaderValue;
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};
use futures_util::{StreamExt, stream};
use serde::Serialize;

use super::{ApiError, App};

/// As nginx logs a client that hung up.
const ABANDONED: u16 = 499;

struct Visit {
    app: Arc<App>,
    id: String,
    route: Option<MatchedPath>,
    began: Instant,
    status: u16,
    error: Option<String>,
}

pub(super) async fn request(State(app): State<Arc<App>>, request: Request, next: Next) -> Response {
    let (id, route) = (format!("req_{:032x}", fastrand::u128(..)), request.extensions().get().cloned());
    let mut visit = Visit { app, id, route, began: Instant::now(), status: ABANDONED, error: None };
    let mut response = match visit.app.guard.check(&request) {
        Ok(()) => next.run(request).await,
        Err(refusal) => refusal.into_response(),
    };
    if let Ok(id) = HeaderValue::from_str(&visit.id) {
        response.headers_mut().insert("x-request-id", id);
    }
    let status = response.status();
    if response.body().size_hint().exact().is_none() {
        return response.map(|body| visit.follow(body, status.as_u16()));
    }
    visit.status = status.as_u16();
    // What a client got wrong may quote its data, which does not belong in a log.
    let error = response.extensions_mut().remove::<ApiError>().filter(|_| status.is_server_error());
    visit.error = error.map(|error| error.message);
    response
}

impl Visit {
    fn follow(mut self, body: Body, status: u16) -> Body {
        let mut chunks = body.into_data_stream();
        Body::from_stream(stream::poll_fn(move |context| {
            let (visit, next) = (&mut self, ready!(chunks.poll_next_unpin(context)));
            match &next {
                None => visit.status = status,
                Some(Err(error)) => (visit.status, visit.error) = (500, Some(error.to_string())),
                Some(Ok(_)) => {}
            }
            Poll::Ready(next)
        }))
    }
}

impl Drop for Visit {
    fn drop(&mut self) {
        #[derive(Serialize)]
        struct Fields<'a> {
            request_id: &'a str,
            route: &'a str,
            status: u16,
            seconds: f64,
            #[serde(skip_serializing_if = "Option::is_none")]
            error: Option<String>,
        }
        let route = self.route.as_ref().map_or("other", MatchedPath::as_str);
        let (status, seconds) = (self.status, self.began.elapsed().as_secs_f64());
        self.app.metrics.count_request(route, status, seconds);
        self.app
            .log
            .write("request", Fields { request_id: &self.id, route, status, seconds, error: self.error.take() });
    }
}
