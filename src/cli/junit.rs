//! A [`Junit`] report has a test case for each row, and a second suite for the gates.

use std::fmt::{self, Display, Write as _};
use std::fs::File;
use std::io::{self, BufWriter, Seek, Write};

use super::destination::Contents;
use super::replay;
use crate::run::Check;
use crate::wording::filled;
use crate::{Counts, RowResult, Status};

pub(super) const CONTENTS: Contents = Contents { format: "XML", extensions: &["xml"], start: Some(START) };
/// How every report begins.
const START: &str = "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites name=\"gradebox\"";
/// XML parsers refuse very long text, and CI servers very large files.
const MESSAGE_CHARACTERS: usize = 500;
const BODY_CHARACTERS: usize = 20_000;

pub(super) struct Junit {
    suite: String,
    /// The totals come first in a report, so the rows wait here.
    rows: BufWriter<File>,
}

/// What went wrong in a test case.
struct Problem {
    element: &'static str,
    kind: String,
    message: String,
    body: String,
}

impl Junit {
    pub(super) fn new(suite: String) -> io::Result<Self> {
        Ok(Self { suite, rows: BufWriter::new(tempfile::tempfile()?) })
    }

    pub(super) fn add(&mut self, result: &RowResult) -> io::Result<()> {
        let name = result.id.as_ref().and_then(filled);
        let name = name.unwrap_or_else(|| format!("row {}", result.row).into());
        let problem = (result.status != Status::Pass).then(|| {
            let (element, kind, message) = match &result.error {
                Some(error) => ("error", error.kind.to_string(), error.headline()),
                None => ("failure", "fail".to_owned(), why_it_failed(result)),
            };
            Problem { element, kind, message, body: replay::render(result) }
        });
        write_case(&mut self.rows, &self.suite, &name, problem)
    }

    /// A run that is not `complete` has an error of its own, so that its report cannot pass.
    pub(super) fn write(
        self,
        out: &mut impl Write,
        rows: &Counts,
        checks: &[Check],
        complete: bool,
        seconds: f64,
    ) -> io::Result<()> {
        let own = [rows.total(), rows.failed, rows.errored];
        let (missed, broken) = (checks.iter().filter(|check| !check.met).count() as u64, u64::from(!complete));
        let gates = [checks.len() as u64 + broken, missed, broken];
        let totals =
            |[tests, failures, errors]: [u64; 3]| format!(r#"tests="{tests}" failures="{failures}" errors="{errors}""#);
        writeln!(out, r#"{START} {} time="{seconds:.3}">"#, totals(std::array::from_fn(|at| own[at] + gates[at])))?;

        let suite = Xml::attribute(&self.suite);
        writeln!(out, r#"  <testsuite name="{suite}" {} time="{seconds:.3}">"#, totals(own))?;
        let mut cases = self.rows.into_inner()?;
        cases.rewind()?;
        io::copy(&mut cases, out)?;
        writeln!(out, "  </testsuite>")?;

        if gates[0] > 0 {
            writeln!(out, r#"  <testsuite name="gates" {} time="0">"#, totals(gates))?;
            let problem =
                |element, message: String| Problem { element, kind: "gate".into(), body: message.clone(), message };
            for check in checks {
                write_case(out, "gates", &check.name(), (!check.met).then(|| problem("failure", check.to_string())))?;
            }
            if !complete {
                write_case(
                    out,
                    "gates",
                    "every row is graded",
                    Some(problem("error", "the run was cut short".into())),
                )?;
            }
            writeln!(out, "  </testsuite>")?;
        }
        writeln!(out, "</testsuites>")
    }
}

fn why_it_failed(result: &RowResult) -> String {
    let failed = result.graders.iter().filter(|grader| grader.status == Status::Fail).map(|grader| {
        let reason = grader.reason.as_ref().map(|reason| format!(" ({reason:.MESSAGE_CHARACTERS$})"));
        format!("{}: {}{}", grader.name, replay::verdict(grader.status, grader.score), reason.unwrap_or_default())
    });
    failed.collect::<Vec<_>>().join("; ")
}

fn write_case(out: &mut impl Write, class: &str, name: &str, problem: Option<Problem>) -> io::Result<()> {
    write!(out, r#"    <testcase classname="{}" name="{}""#, Xml::attribute(class), Xml::attribute(name))?;
    let Some(Problem { element, kind, message, body }) = problem else { return writeln!(out, "/>") };
    let (message, body) = (Xml::attribute(&message), Xml { text: &body, in_attribute: false });
    writeln!(out, r#"><{element} type="{kind}" message="{message}">{body}</{element}></testcase>"#)
}

/// Displays text escaped, and cut to length.
struct Xml<'a> {
    text: &'a str,
    in_attribute: bool,
}

impl<'a> Xml<'a> {
    fn attribute(text: &'a str) -> Self {
        Self { text, in_attribute: true }
    }
}

impl Display for Xml<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let most = if self.in_attribute { MESSAGE_CHARACTERS } else { BODY_CHARACTERS };
        let mut characters = self.text.chars();
        characters.by_ref().take(most).try_for_each(|character| match character {
            '&' => f.write_str("&amp;"),
            '<' => f.write_str("&lt;"),
            '>' => f.write_str("&gt;"),
            '"' => f.write_str("&quot;"),
            '\n' | '\t' if !self.in_attribute => f.write_char(character),
            '\n' | '\t' | '\r' => write!(f, "&#{};", u32::from(character)),
            // XML has no way at all to hold most of these.
            '\0'..='\u{1f}' | '\u{7f}'..='\u{9f}' | '\u{fffe}' | '\u{ffff}' => character.escape_unicode().fmt(f),
            _ => f.write_char(character),
        })?;
        characters.next().map_or(Ok(()), |_| f.write_char('…'))
    }
}
