//! A [`Trial`] is how one run of a candidate went. Any bad end is a [`Failure`] with a [`Verdict`], never an error.

use std::time::Duration;

use crate::failure::size;
use crate::sandbox::{Call, Refused, Stop};

/// The characters kept of each text in a failure.
const LONGEST: usize = 300;

pub(crate) struct Trial {
    /// What the candidate printed or returned.
    pub(crate) result: Result<Vec<u8>, Failure>,
    /// CPU time plus sleep.
    pub(crate) time: Duration,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Verdict {
    WrongAnswer,
    Exception,
    TimeLimit,
    MemoryLimit,
    DiskLimit,
    OutputLimit,
    Unsupported,
}

impl Verdict {
    /// As results, and the guest, spell it.
    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::WrongAnswer => "wrong_answer",
            Self::Exception => "exception",
            Self::TimeLimit => "time_limit",
            Self::MemoryLimit => "memory_limit",
            Self::DiskLimit => "disk_limit",
            Self::OutputLimit => "output_limit",
            Self::Unsupported => "unsupported",
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Failure {
    pub(crate) verdict: Verdict,
    pub(crate) message: String,
    /// Like `actual`, a short extract, or empty.
    pub(crate) expected: String,
    pub(crate) actual: String,
}

impl Failure {
    pub(crate) fn new(verdict: Verdict, message: impl AsRef<[u8]>) -> Self {
        Self { verdict, message: short(message.as_ref()), expected: String::new(), actual: String::new() }
    }

    pub(crate) fn wrong(message: &str, expected: impl AsRef<[u8]>, actual: impl AsRef<[u8]>) -> Self {
        let (expected, actual) = (short(expected.as_ref()), short(actual.as_ref()));
        Self { expected, actual, ..Self::new(Verdict::WrongAnswer, message) }
    }
}

fn short(bytes: &[u8]) -> String {
    let text = String::from_utf8_lossy(&bytes[..bytes.len().min(4 * (LONGEST + 1))]);
    match text.char_indices().nth(LONGEST) {
        Some((end, _)) => format!("{}...", &text[..end]),
        None => text.into_owned(),
    }
}

/// Reads how a machine ended. A reply is `V` and a value, or `F` and the parts of a failure with NULs between.
pub(super) fn judge(ended: Result<Vec<u8>, Stop>, call: &Call) -> Result<Vec<u8>, Failure> {
    let limits = &call.limits;
    let failure = match ended {
        Ok(mut reply) | Err(Stop::Finished(mut reply)) => match reply.first() {
            Some(b'V') => {
                reply.remove(0);
                return Ok(reply);
            }
            _ => reported(reply.get(1..).unwrap_or_default()),
        },
        Err(Stop::Time) => {
            Failure::new(Verdict::TimeLimit, format!("the candidate ran out of time after {:.1?}", limits.time))
        }
        Err(Stop::Output) => {
            let message = format!("the candidate passed the output limit of {}", size(limits.output));
            Failure::new(Verdict::OutputLimit, message)
        }
        Err(Stop::Memory) => {
            let message = format!("the candidate passed the memory limit of {}", size(limits.memory));
            Failure::new(Verdict::MemoryLimit, message)
        }
        Err(stop) => Failure::new(Verdict::Exception, format!("the candidate {stop}")),
    };
    let verdict = match (failure.verdict, call.refused()) {
        (Verdict::Exception, Some(Refused::Memory)) => Verdict::MemoryLimit,
        (Verdict::Exception, Some(_)) => Verdict::DiskLimit,
        (verdict, _) => verdict,
    };
    Err(Failure { verdict, ..failure })
}

fn reported(reply: &[u8]) -> Failure {
    let mut parts = reply.split(|&byte| byte == 0);
    let [name, message, expected, actual] = [(); 4].map(|()| parts.next().unwrap_or_default());
    let known = [Verdict::WrongAnswer, Verdict::MemoryLimit, Verdict::DiskLimit, Verdict::OutputLimit];
    let verdict = known.into_iter().find(|verdict| verdict.name().as_bytes() == name).unwrap_or(Verdict::Exception);
    Failure { expected: short(expected), actual: short(actual), ..Failure::new(verdict, message) }
}
