//! Scores model output with code that nobody has to trust.

pub mod json;
pub mod limits;
pub mod outcome;
mod suggest;
