//! Scores model output with code that nobody has to trust.
//!
//! Load a [`Grader`], then grade one [`Row`] or a stream of [`Record`]s. Python graders run in a
//! fresh WebAssembly sandbox for each row, within [`limits::Limits`].
//!
//! ```
//! use gradebox::json::{self, Object};
//! use gradebox::{Grader, Options, Row, Status};
//!
//! # #[tokio::main]
//! # async fn main() -> Result<(), Box<dyn std::error::Error>> {
//! let config = json::parse_str(
//!     r#"{"type": "string_check", "operation": "like",
//!         "input": "{{ sample.output_text }}", "reference": "{{ item.city }}"}"#,
//! )?;
//! let grader = Grader::from_value(config, &Options::default()).await?;
//!
//! let item = Object::from_iter([("city", "Paris".into())]);
//! let result = grader.grade(&Row::new(item, "It is Paris.")).await?;
//! assert_eq!((result.status, result.score), (Status::Pass, Some(1.0)));
//! # Ok(())
//! # }
//! ```

#[cfg(doctest)]
#[doc = include_str!("../docs/library.md")]
struct LibraryPage;

mod analysis;
mod cache;
pub mod cli;
mod config;
mod digest;
mod failure;
mod files;
mod graders;
pub mod json;
pub mod judge;
pub mod limits;
mod metrics;
pub mod outcome;
pub mod python;
mod row;
mod run;
mod sandbox;
mod server;
mod suggest;
mod wasm;
mod wording;

pub use digest::Digest;
pub use graders::setup::{ConfigError, Options, Place};
pub use graders::{Audit, Fatal, GraderResult, RowResult, Status};
pub use row::{Row, RowFormat, Sample};
pub use run::{
    CommonError, Counts, Dataset, Format, Grader, GraderSummary, Record, Recording, Results, StreamError,
    StreamOptions, Summary,
};
pub use sandbox::Lanes;
pub use wasm::WasmCompiler;
