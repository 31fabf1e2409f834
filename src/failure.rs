//! Says what a guest's end means for its row: which limit it broke, if any, and how to put that to the user.

use bytesize::ByteSize;

use crate::outcome::{ErrorKind, GradeError};
use crate::sandbox::{Call, Refused, Stop};

impl Call {
    /// The error of a grader that `stop` ended.
    pub(crate) fn explain(&self, stop: &Stop) -> GradeError {
        match stop {
            Stop::Time => {
                let limit = humantime::format_duration(self.limits.time);
                GradeError::new(ErrorKind::TimeLimit, format!("the grader passed its time limit of {limit}"))
            }
            Stop::Output => {
                let limit = size(self.limits.output);
                GradeError::new(
                    ErrorKind::InvalidResult,
                    format!("the result is larger than the output limit of {limit}"),
                )
            }
            Stop::Internal(_) => GradeError::new(ErrorKind::Internal, stop.to_string()),
            _ => {
                if *stop == Stop::Memory {
                    self.note_refusal(Refused::Memory);
                }
                self.failure(&format!("the grader {stop}"))
            }
        }
    }

    /// The error of a grader that failed with `message`. If a limit refused it first, that limit is the cause.
    pub(crate) fn failure(&self, message: &str) -> GradeError {
        let limits = &self.limits;
        let (kind, name, limit) = match self.refused() {
            None => return GradeError::new(ErrorKind::Exception, message),
            Some(Refused::Memory) => (ErrorKind::MemoryLimit, "memory", size(limits.memory)),
            Some(Refused::Disk) => (ErrorKind::DiskLimit, "disk", size(limits.disk)),
            Some(Refused::Files) => (ErrorKind::DiskLimit, "files", limits.files.to_string()),
            Some(Refused::OpenFiles) => (ErrorKind::DiskLimit, "open_files", limits.open_files.to_string()),
        };
        GradeError::new(kind, format!("the grader passed its {name} limit of {limit}\n{message}"))
    }
}

pub(crate) fn size(bytes: usize) -> String {
    ByteSize(bytes as u64).to_string()
}
