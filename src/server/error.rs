//! An [`ApiError`] is a refused or failed request, in the shape of the hosted API's errors.

use std::fmt::Display;

use axum::Json;
use axum::http::{HeaderValue, StatusCode, header};
use axum::response::{IntoResponse, Response};
use serde_json::json;

use crate::ConfigError;
use crate::outcome::ErrorKind;

#[derive(Clone, Debug, thiserror::Error)]
#[error("{message}")]
pub(super) struct ApiError {
    pub status: StatusCode,
    pub message: String,
    /// The key of the request that is at fault, with dots.
    param: Option<String>,
}

impl ApiError {
    pub(super) fn new(status: StatusCode, message: impl Display) -> Self {
        Self { status, message: message.to_string(), param: None }
    }

    pub(super) fn invalid(param: &str, problem: impl Display) -> Self {
        Self { param: Some(param.to_owned()), ..Self::new(StatusCode::BAD_REQUEST, format!("{param}: {problem}")) }
    }

    pub(super) fn internal(cause: impl Display) -> Self {
        Self::new(StatusCode::INTERNAL_SERVER_ERROR, cause)
    }

    pub(super) fn to_json(&self) -> serde_json::Value {
        let kind = if self.status.is_server_error() { "server_error" } else { "invalid_request_error" };
        let code = match self.status {
            StatusCode::UNAUTHORIZED => Some("invalid_api_key"),
            StatusCode::SERVICE_UNAVAILABLE => Some("overloaded"),
            _ => None,
        };
        json!({"error": {"message": self.message, "type": kind, "param": self.param, "code": code}})
    }
}

impl From<ConfigError> for ApiError {
    fn from(error: ConfigError) -> Self {
        if error.kind == Some(ErrorKind::Internal) {
            return Self::internal(error.message);
        }
        let place = error.place.to_string();
        let dot = if place.is_empty() || place.starts_with('[') { "" } else { "." };
        Self::invalid(&format!("grader{dot}{place}"), error.message)
    }
}

impl IntoResponse for ApiError {
    fn into_response(self) -> Response {
        let advice = match self.status {
            StatusCode::UNAUTHORIZED => Some((header::WWW_AUTHENTICATE, "Bearer")),
            StatusCode::SERVICE_UNAVAILABLE => Some((header::RETRY_AFTER, "1")),
            _ => None,
        };
        let mut response = (self.status, Json(self.to_json())).into_response();
        response.headers_mut().extend(advice.map(|(name, value)| (name, HeaderValue::from_static(value))));
        // For the log.
        response.extensions_mut().insert(self);
        response
    }
}
