//! A [`Destination`] is where results were asked to go. It is checked before any work is done, and
//! only then opened as an [`Output`], so a refused run destroys nothing.

use std::fs::{self, File, Metadata};
use std::io::{self, Write};
use std::os::fd::AsFd;
use std::os::unix::fs::MetadataExt;
use std::path::Path;

use super::Failure;

pub(super) struct Destination<'a> {
    /// A file, or `-` for standard output.
    pub path: &'a Path,
    pub overwrite: bool,
}

fn duplicate(stream: impl AsFd) -> io::Result<File> {
    Ok(stream.as_fd().try_clone_to_owned()?.into())
}

fn metadata(path: &Path, standard: impl AsFd) -> io::Result<Metadata> {
    if path == "-" { duplicate(standard)?.metadata() } else { fs::metadata(path) }
}

impl Destination<'_> {
    pub fn is_stdout(&self) -> bool {
        self.path == "-"
    }

    /// Refuses one of `inputs` under any name, and a file with content unless asked to replace it.
    pub fn check<'a>(&self, inputs: impl IntoIterator<Item = &'a Path>) -> Result<(), Failure> {
        let Some(existing) = metadata(self.path, io::stdout()).ok().filter(Metadata::is_file) else {
            return Ok(());
        };
        let is_same = |other: Metadata| (other.dev(), other.ino()) == (existing.dev(), existing.ino());
        if let Some(input) = inputs.into_iter().find(|input| metadata(input, io::stdin()).is_ok_and(is_same)) {
            return Err(format!("the results would overwrite {}, an input of this run", input.display()).into());
        }
        if existing.len() > 0 && !self.overwrite && !self.is_stdout() {
            let path = self.path.display();
            return Err(format!("{path} already exists\nhint: pass --overwrite to replace it").into());
        }
        Ok(())
    }

    pub fn open(&self) -> Result<Output, Failure> {
        let name = if self.is_stdout() { "standard output".to_owned() } else { self.path.display().to_string() };
        let file = if self.is_stdout() { duplicate(io::stdout()) } else { File::create(self.path) };
        let file = file.map_err(|error| format!("cannot write {name}: {error}"))?;
        Ok(Output { file, name, whole_bytes: (!self.is_stdout()).then_some(0) })
    }
}

pub(super) struct Output {
    file: File,
    name: String,
    /// The length of the whole lines written, if the file is ours to cut back.
    whole_bytes: Option<u64>,
}

impl Output {
    /// Writes whole lines, and says whether anyone is still reading.
    pub fn write(&mut self, lines: &[u8]) -> Result<bool, Failure> {
        match self.file.write_all(lines) {
            Ok(()) => {
                self.whole_bytes = self.whole_bytes.map(|bytes| bytes + lines.len() as u64);
                Ok(true)
            }
            Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(false),
            Err(error) => {
                // A full disk may have taken half a line.
                let _best_effort = self.whole_bytes.map(|bytes| self.file.set_len(bytes));
                Err(format!("cannot write {}: {error}", self.name).into())
            }
        }
    }
}
