//! Write a gradebox grader as one ordinary function, and compile it to WebAssembly.
//!
//! ```
//! use gradebox_guest::Value;
//!
//! fn grade(sample: Value, item: Value) -> bool {
//!     sample["output_text"] == item["answer"]
//! }
//!
//! gradebox_guest::grader!(grade);
//! # assert!(grade(gradebox_guest::json!({"output_text": "4"}), gradebox_guest::json!({"answer": "4"})));
//! ```
//!
//! `sample` and `item` may be any types that serde can read. The function returns any [`Outcome`], such as a
//! [`Score`] with a reason. In native tests, call it directly or through [`grade_row`].

#[cfg(all(feature = "allocator", any(target_arch = "wasm32", test)))]
mod arena;
#[doc(hidden)]
pub mod host;
mod outcome;
mod row;

pub use outcome::{Outcome, Score};
pub use row::grade_row;
pub use serde_json::{self, Value, json};

/// Makes a function `(sample, item) -> impl Outcome` the grader of this module.
#[macro_export]
macro_rules! grader {
    ($grade:expr) => {
        const _: () = {
            #[cfg_attr(target_arch = "wasm32", unsafe(export_name = "gradebox_grade_v1"))]
            #[allow(dead_code)]
            extern "C" fn gradebox_grade(len: usize) -> f64 {
                $crate::host::serve(len, |row| $crate::grade_row(row, $grade))
            }
        };
    };
}

/// Adds a line to the row's `logs`, formatted as by `println!`, which prints nowhere on `wasm32-unknown-unknown`.
#[macro_export]
macro_rules! log {
    ($($format:tt)+) => {
        $crate::host::log(::std::format_args!($($format)+))
    };
}
