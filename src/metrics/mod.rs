//! Pure functions that compare texts.

mod budget;

pub use budget::{Budget, Interest, Refusal};
