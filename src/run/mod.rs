//! Data sets in, results out.
//!
//! A [`Dataset`] splits a file into [`Record`]s. A [`Grader`] grades one row, or a stream of
//! records on many threads, which gives [`Results`] in input order. A [`Summary`] adds them up, and a
//! [`Ledger`] keeps them in a file that a later run can go on with.

mod audit;
mod dataset;
mod duplicates;
mod gates;
mod grader;
mod journal;
mod ledger;
mod queue;
mod record;
mod slices;
mod stream;
mod summary;

pub use audit::Recording;
pub use dataset::{Dataset, Format};
pub(crate) use dataset::{JsonTexts, Span};
pub(crate) use duplicates::{Duplicates, Ids};
pub(crate) use gates::{Check, Gates};
pub use grader::Grader;
pub(crate) use journal::Journal;
pub(crate) use ledger::Ledger;
pub use record::Record;
pub(crate) use slices::{MAX_SLICES, Slices, slice_order};
pub use stream::{Results, StreamError, StreamOptions};
pub use summary::{CommonError, Counts, GraderSummary, Summary};
