//! The [`Queue`] bounds the requests that are waiting or running, by count and by bytes. Each holds a [`Place`] in it,
//! from before its body is read until its work ends.

use std::sync::Arc;
use std::time::Duration;

use axum::body::{Body, HttpBody};
use axum::extract::Request;
use axum::http::StatusCode;
use futures_util::StreamExt;
use tokio::sync::{OwnedSemaphorePermit, Semaphore};

use super::ApiError;
use crate::failure::size;

/// The queue has room for this many bodies of the largest size.
const LARGEST_BODIES: usize = 8;

pub(super) struct Queue {
    length: usize,
    places: Arc<Semaphore>,
    kibibytes: Arc<Semaphore>,
    largest_body: usize,
    read_timeout: Duration,
}

pub(super) struct Place {
    _permits: [OwnedSemaphorePermit; 2],
}

impl Queue {
    pub fn new(length: usize, largest_body: usize, read_timeout: Duration) -> Self {
        let room = LARGEST_BODIES * kibibytes(largest_body) as usize;
        let [places, kibibytes] = [length, room].map(|count| Arc::new(Semaphore::new(count)));
        Self { length, places, kibibytes, largest_body, read_timeout }
    }

    pub fn len(&self) -> usize {
        self.length - self.places.available_permits()
    }

    /// Takes a place if there is one, and reads the body.
    pub async fn enter(&self, request: Request) -> Result<(Place, Vec<u8>), ApiError> {
        let full = |_| ApiError::new(StatusCode::SERVICE_UNAVAILABLE, "the queue is full; try again");
        self.read(self.places.clone().try_acquire_owned().map_err(full)?, request.into_body()).await
    }

    /// Waits for a place, which costs only the connection, and reads the body.
    pub async fn enter_patiently(&self, request: Request) -> Result<(Place, Vec<u8>), ApiError> {
        self.read(self.places.clone().acquire_owned().await.map_err(ApiError::internal)?, request.into_body()).await
    }

    async fn read(&self, place: OwnedSemaphorePermit, body: Body) -> Result<(Place, Vec<u8>), ApiError> {
        let declared = body.size_hint().exact().map(|len| usize::try_from(len).unwrap_or(usize::MAX));
        // Room is taken in one step, or half-read bodies could all wait on each other.
        let most = kibibytes(self.fitting(declared.unwrap_or(self.largest_body))?);
        let mut room = self.kibibytes.clone().acquire_many_owned(most).await.map_err(ApiError::internal)?;

        let (mut bytes, mut chunks) = (Vec::with_capacity(declared.unwrap_or(0)), body.into_data_stream());
        let reading = tokio::time::timeout(self.read_timeout, async {
            while let Some(chunk) = chunks.next().await {
                let chunk = chunk.map_err(|_| ApiError::new(StatusCode::BAD_REQUEST, "the body broke off"))?;
                self.fitting(bytes.len() + chunk.len())?;
                bytes.extend_from_slice(&chunk);
            }
            Ok::<_, ApiError>(())
        });
        reading.await.map_err(|_| {
            let limit = humantime::format_duration(self.read_timeout);
            ApiError::new(StatusCode::REQUEST_TIMEOUT, format!("the body did not arrive within {limit}"))
        })??;
        drop(room.split(most.saturating_sub(kibibytes(bytes.len())) as usize));
        Ok((Place { _permits: [place, room] }, bytes))
    }

    fn fitting(&self, len: usize) -> Result<usize, ApiError> {
        if len > self.largest_body {
            let message = format!("the body is larger than the `row` limit of {}", size(self.largest_body));
            return Err(ApiError::new(StatusCode::PAYLOAD_TOO_LARGE, message));
        }
        Ok(len)
    }
}

fn kibibytes(bytes: usize) -> u32 {
    u32::try_from(bytes.div_ceil(1024)).unwrap_or(u32::MAX)
}
