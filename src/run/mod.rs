//! Data sets in, results out.
//!
//! A [`Dataset`] splits a file into [`Record`]s. A [`Grader`] grades one row, or a stream of
//! records on many threads, which gives [`Results`] in input order. A [`Summary`] adds them up.

mod dataset;
mod grader;
mod queue;
mod record;
mod stream;
mod summary;

pub use dataset::{Dataset, Format};
pub use grader::Grader;
pub use record::Record;
pub use stream::{Results, StreamError, StreamOptions};
pub use summary::{CommonError, Counts, GraderSummary, Summary};
