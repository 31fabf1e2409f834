//! Reads users' files, as text and within a size.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use bytesize::ByteSize;
use encoding_rs_io::DecodeReaderBytesBuilder;

pub(crate) fn folder_of(file: &Path) -> &Path {
    file.parent().filter(|parent| !parent.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

pub(crate) fn has_extension(path: &Path, extension: &str) -> bool {
    path.extension().is_some_and(|found| found.eq_ignore_ascii_case(extension))
}

/// UTF-8 without a byte order mark, from UTF-8 or from the marked UTF-16 that Windows saves.
pub(crate) fn decoded<R: Read>(source: R) -> impl Read {
    DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(source)
}

/// Reads text of at most `limit` bytes.
pub(crate) fn read_text(path: &Path, limit: usize, limit_name: &str) -> io::Result<String> {
    let bytes = read_up_to(decoded(File::open(path)?), limit, limit_name)?;
    String::from_utf8(bytes).map_err(|error| {
        let line = memchr::memchr_iter(b'\n', &error.as_bytes()[..error.utf8_error().valid_up_to()]).count() + 1;
        io::Error::other(format!("it is not UTF-8 text, on line {line}\nhint: save it as UTF-8"))
    })
}

pub(crate) fn read_up_to(file: impl Read, limit: usize, limit_name: &str) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    file.take((limit as u64).saturating_add(1)).read_to_end(&mut bytes)?;
    if bytes.len() > limit {
        return Err(io::Error::other(format!("it is larger than {limit_name}, {}", ByteSize(limit as u64))));
    }
    Ok(bytes)
}
