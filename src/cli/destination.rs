//! A [`Destination`] is where results or a report were asked to go. It is checked before any work is
//! done, and only then opened, so a refused run destroys nothing.

use std::fs::{self, File, Metadata};
use std::io::{self, Read};
use std::os::fd::AsFd;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use super::Failure;
use crate::files::folder_of;
use crate::wording::input_name;

/// A name that ends so asks for a format.
const FORMATS: [&str; 10] = ["csv", "tsv", "xlsx", "parquet", "pdf", "md", "html", "xml", "json", "jsonl"];

pub(super) struct Destination<'a> {
    /// A file, or `-` for standard output.
    pub path: &'a Path,
    pub overwrite: bool,
    pub contents: Contents,
}

/// What goes into a destination.
#[derive(Clone, Copy)]
pub(super) struct Contents {
    pub format: &'static str,
    /// Those that suit the format, the best first.
    pub extensions: &'static [&'static str],
    /// For a report, how it begins. An earlier one is replaced without asking.
    pub start: Option<&'static str>,
}

fn duplicate(stream: impl AsFd) -> io::Result<File> {
    Ok(stream.as_fd().try_clone_to_owned()?.into())
}

fn metadata(path: &Path, standard: impl AsFd) -> io::Result<Metadata> {
    if path == "-" { duplicate(standard)?.metadata() } else { fs::metadata(path) }
}

pub(super) fn has_extension(path: &Path, extensions: &[&str]) -> bool {
    path.extension().is_some_and(|found| extensions.iter().any(|extension| found.eq_ignore_ascii_case(extension)))
}

/// Checks each destination, and that no two are the same.
pub(super) fn check_all(destinations: &[Destination], inputs: &[&Path]) -> Result<(), Failure> {
    for (index, destination) in destinations.iter().enumerate() {
        if destinations[..index].iter().any(|other| other.resolved() == destination.resolved()) {
            return Err(format!("two outputs would go to {}", destination.name()).into());
        }
        destination.check(inputs)?;
        destination.check_extension()?;
    }
    Ok(())
}

impl Destination<'_> {
    pub(super) fn is_stdout(&self) -> bool {
        self.path == "-" || self.path == "/dev/stdout"
    }

    /// Whether it is, or will be, a plain file.
    pub(super) fn is_file(&self) -> bool {
        !self.is_stdout() && !self.path.metadata().is_ok_and(|existing| !existing.is_file())
    }

    pub(super) fn name(&self) -> String {
        if self.is_stdout() { "standard output".to_owned() } else { self.path.display().to_string() }
    }

    pub(super) fn unwritable(&self, error: &io::Error) -> Failure {
        format!("cannot write {}: {error}", self.name()).into()
    }

    pub(super) fn taken(&self) -> Failure {
        let other_way = if self.contents.start.is_none() { ", or --resume to go on with it" } else { "" };
        format!("{} already exists\nhint: pass --overwrite to replace it{other_way}", self.name()).into()
    }

    fn resolved(&self) -> PathBuf {
        if self.is_stdout() {
            return "-".into();
        }
        let unborn = || Some(folder_of(self.path).canonicalize().ok()?.join(self.path.file_name()?));
        self.path.canonicalize().ok().or_else(unborn).unwrap_or_else(|| self.path.into())
    }

    /// Refuses one of `inputs` under any name, and a file with content unless asked to replace it.
    fn check(&self, inputs: &[&Path]) -> Result<(), Failure> {
        let Some(existing) = metadata(self.path, io::stdout()).ok().filter(Metadata::is_file) else {
            return Ok(());
        };
        let is_same = |other: Metadata| (other.dev(), other.ino()) == (existing.dev(), existing.ino());
        if let Some(input) = inputs.iter().find(|input| metadata(input, io::stdin()).is_ok_and(is_same)) {
            return Err(format!("that would overwrite {}, an input of this command", input_name(input)).into());
        }
        if existing.len() > 0 && !self.overwrite && !self.is_stdout() && !self.is_earlier_report() {
            return Err(self.taken());
        }
        Ok(())
    }

    fn check_extension(&self) -> Result<(), Failure> {
        let Contents { format, extensions, .. } = self.contents;
        if has_extension(self.path, &FORMATS) && !has_extension(self.path, extensions) {
            return Err(format!("{} would hold {format}\nhint: end its name in .{}", self.name(), extensions[0]).into());
        }
        Ok(())
    }

    fn is_earlier_report(&self) -> bool {
        self.contents.start.is_some_and(|start| {
            let found = File::open(self.path).and_then(|file| io::read_to_string(file.take(start.len() as u64)));
            found.is_ok_and(|found| found == start)
        })
    }

    pub(super) fn create(&self) -> Result<File, Failure> {
        let file = if self.is_stdout() { duplicate(io::stdout()) } else { File::create(self.path) };
        file.map_err(|error| self.unwritable(&error))
    }
}
