//! Turns the way that a machine's request ended into a value or a [`GradeError`].
//!
//! A reply's first byte is `S` for a score (a little-endian double, then `R` and a reason if there is one), `V`
//! for any other value, or the kind of error, followed by its message: `X` exception, `M` memory, `I` invalid
//! result.

use super::door::Role;
use crate::outcome::{ErrorKind, GradeError, Scored};
use crate::sandbox::{Call, Refused, Stop};

/// The reply, if it is not an error.
pub(super) fn judge(ended: Result<Vec<u8>, Stop>, call: &Call, role: &Role) -> Result<Vec<u8>, GradeError> {
    if let Some(cause) = role.unsupported() {
        return Err(GradeError::new(ErrorKind::Unsupported, cause));
    }
    let message = |bytes| String::from_utf8_lossy(bytes).into_owned();
    match ended {
        Ok(reply) | Err(Stop::Finished(reply)) => match reply.as_slice() {
            [b'S' | b'V', ..] => Ok(reply),
            [b'I', why @ ..] => Err(GradeError::new(ErrorKind::InvalidResult, message(why))),
            [b'M', traceback @ ..] => {
                call.note_refusal(Refused::Memory);
                Err(call.failure(&message(traceback)))
            }
            [_, traceback @ ..] => Err(call.failure(&message(traceback))),
            [] => Err(call.failure("the grader gave no reply")),
        },
        Err(stop) => Err(call.explain(&stop)),
    }
}

pub(super) fn score(reply: &[u8]) -> Result<Scored, GradeError> {
    let parts = reply.strip_prefix(b"S").and_then(<[u8]>::split_first_chunk);
    let (score, reason) = parts.map_or((f64::NAN, &[][..]), |(score, rest)| (f64::from_le_bytes(*score), rest));
    if !score.is_finite() {
        return Err(GradeError::new(ErrorKind::InvalidResult, format!("the score is {score}, not a finite number")));
    }
    Ok(Scored { score, reason: reason.strip_prefix(b"R").map(|reason| String::from_utf8_lossy(reason).into_owned()) })
}
