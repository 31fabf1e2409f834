//! Tests that drive the real binary, one module for each topic.

mod config;
mod isolation;
mod limits;
mod python;
mod rows;
mod run;
mod snippets;
mod support;
mod validate;
