//! Real CPython and the scientific stack, inside the sandbox.
//!
//! A [`Runtime`] keeps the interpreter in a private cache, and builds *layers* from it: snapshots with some
//! libraries imported and warmed. A [`Script`] is one Python grader on the layer that it needs. Each of its
//! calls runs in a fresh *machine*, the interpreter started from a snapshot, which reaches the host only
//! through its *door*. The Python side of all this is in `guest/`.

mod candidate;
mod children;
mod door;
mod download;
mod fuzz;
mod hot;
mod interpreter;
mod layer;
mod libraries;
mod machine;
mod marshal;
mod packages;
mod program;
mod reply;
mod rewrite;
mod runtime;
mod script;

pub use crate::cache::SetupError;
pub(crate) use candidate::{Context, Exam, Failure, Trial};
pub use download::prefer_pip_of;
pub use program::{Ending, Execution, Program, ProgramError, run_code};
pub use runtime::{Inventory, Runtime, RuntimeOptions};
pub(crate) use script::{LoadError, Script, Source};
