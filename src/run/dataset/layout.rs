//! A [`Layout`] is how a table was saved, as its first rows show.

use std::cmp::Reverse;
use std::io::Read;

use csv::{ByteRecord, Reader, ReaderBuilder};

use super::input::ends_line;
use crate::json::{Object, Value};
use crate::row::RowFormat;

/// Of separators that fit equally well, the last wins.
const SEPARATORS: [u8; 4] = *b"|;\t,";
const ROWS_SAMPLED: usize = 20;

#[derive(Clone, Copy)]
pub(super) struct Layout {
    pub separator: u8,
    /// Whether spaces around a separator are padding, as they are if the header has one after each.
    pub padded: bool,
    /// The length of any titles above the header.
    pub header_at: usize,
}

impl Layout {
    pub(super) fn of(start: &[u8]) -> Self {
        let fits = SEPARATORS.iter().filter_map(|&separator| Some((fit(separator, start)?, separator)));
        let best = fits.max_by_key(|(fit, _)| (Reverse(fit.misfits), fit.width));
        let (header_at, separator) = best.map_or((0, b','), |(fit, separator)| (fit.header_at, separator));
        let header = start[header_at..].split(|&byte| ends_line(byte)).find(|line| !line.is_empty());
        let mut later_cells = header.unwrap_or_default().split(|&byte| byte == separator).skip(1).peekable();
        let padded = later_cells.peek().is_some() && later_cells.all(|cell| cell.starts_with(b" "));
        Self { separator, padded, header_at }
    }
}

pub(super) fn parser<R: Read>(separator: u8, source: R) -> Reader<R> {
    ReaderBuilder::new().delimiter(separator).has_headers(false).flexible(true).from_reader(source)
}

struct Fit {
    header_at: usize,
    width: usize,
    /// How many rows are not as wide as the header.
    misfits: usize,
}

/// How well `separator` explains `start`. A header below the first row has to suit most of the rows.
fn fit(separator: u8, start: &[u8]) -> Option<Fit> {
    let rows = parser(separator, start).into_byte_records().flatten();
    let rows: Vec<_> = rows.filter(|row| row.iter().any(is_filled)).take(ROWS_SAMPLED).collect();
    let place = header(&rows)?;
    let (header_at, width) = (rows[place].position()?.byte().try_into().ok()?, rows[place].len());
    let agreeing = rows.iter().filter(|row| row.len() == width).count();
    let suits_most = agreeing > 1 && agreeing * 2 >= rows.len();
    let is_believable = place == 0 || suits_most || agreeing > 1 && has_known_name(&rows[place]);
    is_believable.then_some(Fit { header_at, width, misfits: rows.len() - agreeing })
}

/// The first row that has a known name and is fuller than all above it, such as an export's details.
/// Failing that, the first that has more than a title.
fn header(rows: &[ByteRecord]) -> Option<usize> {
    // The first cell does not count, since pandas gives its index no name.
    let fullness: Vec<_> = rows.iter().map(|row| row.iter().skip(1).filter(|cell| is_filled(cell)).count()).collect();
    let is_fullest_yet = |place: usize| fullness[..place].iter().all(|&above| above < fullness[place]);
    let named = (0..rows.len()).find(|&place| is_fullest_yet(place) && has_known_name(&rows[place]));
    named.or_else(|| fullness.iter().position(|&cells| cells > 0))
}

fn is_filled(cell: &[u8]) -> bool {
    !cell.trim_ascii().is_empty()
}

/// Whether `row` names an id or an output.
fn has_known_name(row: &ByteRecord) -> bool {
    let names = row.iter().filter_map(|cell| str::from_utf8(cell).ok()).map(|name| name.trim_matches([' ', '"']));
    let fields: Object = names.map(|name| (name, Value::from(name))).collect();
    // The error is for several outputs.
    RowFormat::default().read(fields.into()).map_or(true, |row| row.id.is_some() || row.has_output())
}
