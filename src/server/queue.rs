//! The [`Queue`] bounds the requests that are waiting or running, by count and by bytes. Each holds a [`Place`] in it,
//! from before its body is read until its work ends.

use std::sync::Arc;
use std::time::Duration;

use axum::body::{Body, BodyDataStream, HttpBody};
use axum::extract::Request;
use axum::http::StatusCode;
use futures_util::StreamExt;
use tokio::sync::{OwnedSemaphorePermit, Semaphore};

use super::ApiError;
use crate::failure::size;

/// The queue has room for this many bodies of the largest size.
const LARGEST_BODIES: usize = 8;
/// A body up to this size needs no room, and so never waits behind large ones. A connection's buffer is as large.
const SMALL_BODY: usize = 64 << 10;

pub(super) struct Queue {
    places: Arc<Semaphore>,
    kibibytes: Arc<Semaphore>,
    /// Each [`Place`] holds a clone.
    roll: Arc<()>,
    largest_body: usize,
    read_timeout: Duration,
}

pub(super) struct Place {
    _roll: Arc<()>,
    _counted: Option<OwnedSemaphorePermit>,
    room: Option<OwnedSemaphorePermit>,
}

impl Queue {
    pub(super) fn new(length: usize, largest_body: usize, read_timeout: Duration) -> Self {
        let room = LARGEST_BODIES * kibibytes(largest_body) as usize;
        let [places, kibibytes] = [length, room].map(|count| Arc::new(Semaphore::new(count)));
        Self { places, kibibytes, roll: Arc::default(), largest_body, read_timeout }
    }

    pub(super) fn len(&self) -> usize {
        Arc::strong_count(&self.roll) - 1
    }

    /// Takes a place if there is one, and reads the body.
    pub(super) async fn enter(&self, request: Request) -> Result<(Place, Vec<u8>), ApiError> {
        let full = |_| ApiError::new(StatusCode::SERVICE_UNAVAILABLE, "the queue is full; try again");
        self.read(Some(self.places.clone().try_acquire_owned().map_err(full)?), request.into_body()).await
    }

    /// For a request that must not be refused. Only the number of connections bounds these.
    pub(super) async fn enter_uncounted(&self, request: Request) -> Result<(Place, Vec<u8>), ApiError> {
        self.read(None, request.into_body()).await
    }

    async fn read(&self, counted: Option<OwnedSemaphorePermit>, body: Body) -> Result<(Place, Vec<u8>), ApiError> {
        let mut place = Place { _roll: self.roll.clone(), _counted: counted, room: None };
        let declared = body.size_hint().exact().map(|len| usize::try_from(len).unwrap_or(usize::MAX));
        let most = kibibytes(self.fitting(declared.unwrap_or(self.largest_body))?);
        let (mut bytes, mut chunks) = (Vec::new(), body.into_data_stream());
        if !self.read_past(SMALL_BODY, &mut chunks, &mut bytes).await? {
            return Ok((place, bytes));
        }
        // Room is taken in one step, or half-read bodies could all wait on each other.
        let mut room = self.kibibytes.clone().acquire_many_owned(most).await.map_err(ApiError::internal)?;
        bytes.reserve_exact(declared.unwrap_or(0).saturating_sub(bytes.len()));
        self.read_past(self.largest_body, &mut chunks, &mut bytes).await?;
        place.room = room.split(kibibytes(bytes.len()) as usize);
        Ok((place, bytes))
    }

    /// Reads until there are more than `len` bytes, or else to the end, and says whether there are.
    async fn read_past(&self, len: usize, chunks: &mut BodyDataStream, bytes: &mut Vec<u8>) -> Result<bool, ApiError> {
        let reading = tokio::time::timeout(self.read_timeout, async {
            while bytes.len() <= len
                && let Some(chunk) = chunks.next().await
            {
                let chunk = chunk.map_err(|_| ApiError::new(StatusCode::BAD_REQUEST, "the body broke off"))?;
                self.fitting(bytes.len() + chunk.len())?;
                bytes.extend_from_slice(&chunk);
            }
            Ok(bytes.len() > len)
        });
        reading.await.map_err(|_| {
            let limit = humantime::format_duration(self.read_timeout);
            ApiError::new(StatusCode::REQUEST_TIMEOUT, format!("the body did not arrive within {limit}"))
        })?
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
