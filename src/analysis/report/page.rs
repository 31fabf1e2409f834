//! Writes the HTML file: the page, an overview, an [`Index`] of the rows, and the rows in [`Blocks`].
//!
//! All data is JSON, in gzip, in base64. So the file is small, the browser unpacks only what it shows,
//! and no text from a row ever meets the HTML parser.

use std::io::{self, Write};

use base64::prelude::{BASE64_STANDARD, Engine};
use flate2::Compression;
use flate2::write::GzEncoder;
use serde::Serialize;
use sha2::{Digest, Sha256};

use super::Overview;
use crate::outcome::ErrorKind;

/// How every page begins.
pub(crate) const START: &str = "<!doctype html>\n<meta name=\"generator\" content=\"gradebox report\">";
const PAGE: &str = include_str!("page/page.html");
const STYLE: &str = include_str!("page/page.css");
const SCRIPT: &str = concat!(
    include_str!("page/elements.js"),
    include_str!("page/charts.js"),
    include_str!("page/store.js"),
    include_str!("page/rows.js"),
    include_str!("page/main.js"),
);
const BLOCK_BYTES: usize = 256 << 10;

/// What filters and sorting need to know of each row.
#[derive(Serialize)]
pub(super) struct Index<'a> {
    pub numbers: &'a [u32],
    pub ids: Vec<Option<&'a str>>,
    /// In the overview's order, as are the slices.
    pub columns: Vec<Column<'a>>,
    pub slices: Vec<&'a [usize]>,
    pub errors: &'a [Option<ErrorKind>],
    /// `p`, `f` or `-` for each row.
    pub labels: Option<String>,
    pub blocks: &'a [Block],
}

#[derive(Serialize)]
pub(super) struct Column<'a> {
    /// `p`, `f` or `e` for each row.
    pub statuses: String,
    pub scores: &'a [f64],
}

#[derive(Serialize)]
pub(super) struct Block {
    start: usize,
    characters: usize,
    #[serde(skip)]
    packed: Vec<u8>,
}

/// Results, packed into JSON arrays as they are read.
#[derive(Default)]
pub(super) struct Blocks {
    pub done: Vec<Block>,
    open: String,
    start: usize,
    rows: usize,
}

impl Blocks {
    pub(super) fn push(&mut self, result: &str) {
        self.open.push(if self.open.is_empty() { '[' } else { ',' });
        self.open.push_str(result);
        self.rows += 1;
        if self.open.len() >= BLOCK_BYTES {
            self.finish();
        }
    }

    pub(super) fn finish(&mut self) {
        if !self.open.is_empty() {
            self.open.push(']');
            self.done.push(Block {
                start: self.start,
                characters: self.open.len(),
                packed: pack(self.open.as_bytes()),
            });
            self.open.clear();
            self.start = self.rows;
        }
    }
}

fn pack(json: &[u8]) -> Vec<u8> {
    let mut encoder = GzEncoder::new(Vec::new(), Compression::new(3));
    encoder.write_all(json).and_then(|()| encoder.finish()).expect("writing to memory cannot fail")
}

/// Only our own script and style may run, and nothing may be fetched or parsed as markup.
fn policy() -> String {
    let [script, style] = [SCRIPT, STYLE].map(|source| BASE64_STANDARD.encode(Sha256::digest(source)));
    format!(
        "default-src 'none'; script-src 'sha256-{script}'; style-src 'sha256-{style}'; base-uri 'none'; \
         form-action 'none'; require-trusted-types-for 'script'; trusted-types 'none'"
    )
}

pub(super) fn write(mut out: impl Write, overview: &Overview, index: &Index) -> io::Result<()> {
    let (head, tail) = PAGE.split_once("{data}").unwrap_or_default();
    out.write_all(head.replace("{policy}", &policy()).replace("{style}", STYLE).as_bytes())?;
    let mut embed = |attribute: &str, packed: &[u8]| {
        writeln!(out, r#"<script type="text/plain" {attribute}>{}</script>"#, BASE64_STANDARD.encode(packed))
    };
    embed(r#"id="overview""#, &pack(&serde_json::to_vec(overview)?))?;
    embed(r#"id="index""#, &pack(&serde_json::to_vec(index)?))?;
    index.blocks.iter().try_for_each(|block| embed(r#"class="results""#, &block.packed))?;
    out.write_all(tail.replace("{script}", SCRIPT).as_bytes())?;
    out.flush()
}
