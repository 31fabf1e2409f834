//! Version 1 of the interface between gradebox and a module, as `docs/wasm.md` specifies it.
//!
//! A module is a *function*, which exports [`GRADE`] and may call [`FUNCTIONS`], or a WASI *command*. Names
//! carry the version, so a later one can stand beside this.

use crate::json::{self, Value};
use crate::outcome::{ErrorKind, GradeError, Scored};
use crate::sandbox::{Exchange, HostFunction, Stop};

pub(super) const HOST: &str = "gradebox_v1";
pub(super) const WASI: &str = "wasi_snapshot_preview1";

pub(super) const GRADE: &str = "gradebox_grade_v1";
pub(super) const INITIALIZE: &str = "_initialize";
pub(super) const COMMAND: &str = "_start";

/// Messages end up in summaries and reports, which a guest must not flood.
const LONGEST_MESSAGE: usize = 16_000;

pub(super) const FUNCTIONS: &[(&str, HostFunction)] =
    &[("read_row", read_row), ("set_reason", set_reason), ("log", log), ("fail", fail)];

fn read_row(guest: Exchange) -> Result<(), Stop> {
    let (into, row) = (guest.bytes.ok_or_else(|| Stop::Trap(outside("the buffer for the row")))?, &guest.mail.input);
    let len = into.len().min(row.len());
    into[..len].copy_from_slice(&row[..len]);
    Ok(())
}

fn set_reason(guest: Exchange) -> Result<(), Stop> {
    let reason = guest.bytes.ok_or_else(|| ended(BAD_RESULT, outside("the reason").as_bytes()))?;
    if reason.len() > guest.call.limits.output {
        return Err(Stop::Output);
    }
    guest.mail.output = Some(reason.to_vec());
    Ok(())
}

fn log(guest: Exchange) -> Result<(), Stop> {
    guest.call.logs.write(guest.bytes.ok_or_else(|| Stop::Trap(outside("the text to log")))?)
}

fn fail(guest: Exchange) -> Result<(), Stop> {
    let message = guest.bytes.ok_or_else(|| Stop::Trap(outside("the error's message")))?;
    Err(ended(FAILED, &message[..message.len().min(LONGEST_MESSAGE)]))
}

fn outside(what: &str) -> String {
    format!("{what} lies outside the module's memory")
}

/// The last byte of a [`Stop::Finished`] says why a host function ended the guest. A message comes before it.
pub(super) const FAILED: u8 = b'X';
const BAD_RESULT: u8 = b'I';

fn ended(why: u8, message: &[u8]) -> Stop {
    Stop::Finished([message, &[why]].concat())
}

/// The row as one line of strict JSON, which is what other languages' parsers take.
pub(super) fn encode(sample: &Value, item: &Value) -> serde_json::Result<Vec<u8>> {
    #[derive(serde::Serialize)]
    struct Row<'a> {
        sample: &'a Value,
        item: &'a Value,
    }
    let mut line = Vec::with_capacity(2048);
    serde_json::to_writer(&mut line, &Row { sample, item })?;
    line.push(b'\n');
    Ok(line)
}

pub(super) fn scored(score: f64, reason: Option<String>) -> Result<Scored, GradeError> {
    if score.is_finite() {
        return Ok(Scored { score, reason });
    }
    Err(GradeError::new(ErrorKind::InvalidResult, format!("the score is {score}, not a finite number")))
}

/// Reads what a command printed. All of it must be the result: were a last line enough, a grader that echoes
/// the model's output would let the model write its own score.
pub(super) fn read_printed(printed: &[u8]) -> Result<Scored, GradeError> {
    let text = String::from_utf8_lossy(printed);
    let read = json::parse_str(&text).ok().and_then(|result| {
        let score = result.get("score").unwrap_or(&result);
        let reason = result.get("reason").filter(|reason| !reason.is_null());
        let reason = reason.map(|reason| reason.as_str().map_or_else(|| reason.to_string(), str::to_owned));
        Some((score.as_f64().or(score.as_bool().map(f64::from))?, reason))
    });
    let (score, reason) = read.ok_or_else(|| {
        let start: String = text.trim().chars().take(80).collect();
        let found = if start.is_empty() { "nothing".to_owned() } else { format!("{start:?}") };
        let message = format!(
            "the grader printed {found}, not a number, a bool or an object with such a `score`\n\
             hint: print only the result on standard output, and logs on standard error"
        );
        GradeError::new(ErrorKind::InvalidResult, message)
    })?;
    scored(score, reason)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_printed_result_is_one_json_value() {
        let read = |text: &str| read_printed(text.as_bytes()).map(|it| (it.score, it.reason)).map_err(|it| it.kind);
        assert_eq!(read(" 0.250000\r\n"), Ok((0.25, None)));
        assert_eq!(read("true"), Ok((1.0, None)));
        assert_eq!(read(r#"{"score": -2, "reason": "why", "more": 1}"#), Ok((-2.0, Some("why".into()))));
        assert_eq!(read(r#"{"score": false, "reason": [1]}"#), Ok((0.0, Some("[1]".into()))));
        for bad in ["", "nan", "NaN", "1e999", "null", "\"1\"", "{}", r#"{"score": "1"}"#, "checking\n1", "0\n1"] {
            assert_eq!(read(bad), Err(ErrorKind::InvalidResult), "{bad}");
        }
    }

    #[test]
    fn any_printed_number_reads_back_exactly() {
        let mut random = fastrand::Rng::with_seed(1);
        for score in (0..2000).map(|_| f64::from_bits(random.u64(..))).filter(|score| score.is_finite()) {
            assert_eq!(read_printed(format!("{score:e}\n").as_bytes()), Ok(Scored { score, reason: None }));
        }
    }

    #[test]
    fn a_row_is_strict_json_that_keeps_order_and_integers() {
        let item = json::parse_str(r#"{"b": [1, 1.0, 123456789012345678901234567890], "a": [NaN, "\ud800"]}"#).unwrap();
        let line = String::from_utf8(encode(&Value::Null, &item).unwrap()).unwrap();
        let item = "{\"b\":[1,1.0,123456789012345678901234567890],\"a\":[null,\"\u{fffd}\"]}";
        assert_eq!(line, format!("{{\"sample\":null,\"item\":{item}}}\n"));
    }
}
