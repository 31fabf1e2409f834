//! Tests that drive the real binary, one module for each topic.

mod config;
mod rows;
mod run;
mod support;
mod validate;
