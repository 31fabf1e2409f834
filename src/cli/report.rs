//! `gradebox report`: makes a web page of a run, and prints its summary.

use std::io::{BufWriter, ErrorKind};
use std::path::PathBuf;

use super::analysing::Analysing;
use super::destination::{Contents, Destination, check_all};
use super::{Exit, Failure, summary, terminal};
use crate::analysis::report::{Options, Report, START};
use crate::wording::rows;

const PAGE: Contents = Contents { format: "a web page", extensions: &["html"], start: Some(START) };

#[derive(clap::Args)]
pub(super) struct Args {
    /// What `run --out` wrote; - is standard input
    results: PathBuf,
    /// The HTML file to write; - is standard output [default: beside the results, and none with --json]
    #[arg(long, short, value_name = "FILE")]
    out: Option<PathBuf>,
    /// Replace that file even if it is not an earlier report
    #[arg(long, alias = "force")]
    overwrite: bool,
    /// Draw the threshold curve against this field [default: `human_pass`, `human_label` or `label`]
    #[arg(long, value_name = "FIELD")]
    label: Option<String>,
    /// The grader or part that the curve is for [default: the whole row]
    #[arg(long, value_name = "NAME")]
    grader: Option<String>,
    #[command(flatten)]
    analysing: Analysing,
}

pub(super) fn run(args: &Args) -> Result<Exit, Failure> {
    let Args { results, analysing, .. } = args;
    let beside = || if results.is_file() { results.with_extension("html") } else { "report.html".into() };
    let path = args.out.clone().or_else(|| (!analysing.json).then(beside));
    let page = path.as_deref().map(|path| Destination { path, overwrite: args.overwrite, contents: PAGE });
    let to_stdout = page.as_ref().is_some_and(Destination::is_stdout);
    if to_stdout && analysing.json {
        return Err("the page and the JSON cannot both go to standard output".into());
    }
    let inputs: Vec<_> = analysing.data.iter().chain([results]).map(PathBuf::as_path).collect();
    check_all(page.as_slice(), &inputs)?;

    let (label, grader) = (args.label.clone(), args.grader.clone());
    let options = Options { label, grader, by: analysing.by.clone(), with_rows: page.is_some() };
    let mut report = Report::read(results, analysing.sidecar().as_ref(), &options)?;
    if let Some(page) = &page {
        match report.write_page(BufWriter::new(page.create()?)) {
            Err(error) if error.kind() != ErrorKind::BrokenPipe => return Err(page.unwritable(&error)),
            _ => {}
        }
    }
    let overview = &report.overview;
    if to_stdout {
        overview.warnings.iter().for_each(terminal::warn);
    } else {
        let sections = || {
            let wrote = page.map(|page| format!("Wrote {} to {}", rows(overview.summary.rows.total()), page.name()));
            vec![wrote.unwrap_or_default(), summary::render(&overview.summary, &overview.slice_counts(), &[])]
        };
        analysing.print(overview, sections, &overview.warnings)?;
    }
    Ok(Exit::Success)
}
