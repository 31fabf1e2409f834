//! A [`Folder`] is where a config file lies, and the only way for it to name other files.
//!
//! A config is no more trusted than its code, so what it hands to a guest as data must lie inside
//! that folder. Code may lie elsewhere, but must be named as code.

use std::cell::RefCell;
use std::fs::File;
use std::io::{self, Read};
use std::path::{Component, Path, PathBuf};

use bytesize::ByteSize;
use cap_std::fs::Dir;
use encoding_rs_io::DecodeReaderBytesBuilder;

pub(crate) struct Folder {
    path: PathBuf,
    read: RefCell<Vec<PathBuf>>,
}

impl Folder {
    pub(super) fn around(config: &Path) -> Self {
        Self { path: Self::holding(config).into(), read: RefCell::new(vec![config.into()]) }
    }

    pub(crate) fn holding(file: &Path) -> &Path {
        file.parent().filter(|parent| !parent.as_os_str().is_empty()).unwrap_or(Path::new("."))
    }

    /// Every file that was read, the config first.
    pub(super) fn into_inputs(self) -> Vec<PathBuf> {
        self.read.into_inner()
    }

    /// The file name and text of a `.py` file.
    pub fn read_python(&self, path: &str, limit: usize) -> Result<(String, String), String> {
        let full = self.path.join(path);
        if !has_extension(&full, "py") {
            return Err(format!("`{path}` is not a .py file"));
        }
        let text = read_text(&full, limit, "the `source` limit");
        let text = text.map_err(|error| format!("cannot read `{path}`: {error}"))?;
        let name = full.file_name().unwrap_or_default().to_string_lossy().into_owned();
        self.read.borrow_mut().push(full);
        Ok((name, text))
    }

    /// The bytes of a `.wasm` file.
    pub fn read_wasm(&self, path: &str, limit: usize) -> Result<Vec<u8>, String> {
        let full = self.path.join(path);
        if !has_extension(&full, "wasm") {
            return Err(format!("`{path}` is not a .wasm file"));
        }
        let bytes = File::open(&full).and_then(|file| read_up_to(file, limit, "the `module` limit"));
        self.read.borrow_mut().push(full);
        bytes.map_err(|error| format!("cannot read `{path}`: {error}"))
    }

    /// The named files and all within the named folders, by relative path, up to `limit` bytes in all.
    pub fn read_files(&self, paths: &[&str], limit: usize) -> Result<Vec<(String, Vec<u8>)>, String> {
        let root = Dir::open_ambient_dir(&self.path, cap_std::ambient_authority());
        let root = root.map_err(|error| format!("cannot open `{}`: {error}", self.path.display()))?;
        let mut gathered = Gathered { root, files: Vec::new(), room: limit };
        for path in paths {
            let steps = Path::new(path).components().filter(|step| *step != Component::CurDir);
            if !steps.clone().all(|step| matches!(step, Component::Normal(_))) {
                return Err(format!("`{path}` is outside the config's folder"));
            }
            let added = gathered.add(&steps.collect::<PathBuf>());
            added.map_err(|error| format!("cannot read `{path}`: {error}"))?;
        }
        let mut files = gathered.files;
        files.sort_by(|a, b| a.0.cmp(&b.0));
        files.dedup_by(|a, b| a.0 == b.0);
        self.read.borrow_mut().extend(files.iter().map(|(name, _)| self.path.join(name)));
        Ok(files)
    }
}

struct Gathered {
    root: Dir,
    files: Vec<(String, Vec<u8>)>,
    room: usize,
}

impl Gathered {
    fn add(&mut self, path: &Path) -> io::Result<()> {
        let here = Path::new(".").join(path);
        if self.root.metadata(&here)?.is_file() {
            let bytes = read_up_to(self.root.open(path)?, self.room, "what the `disk` limit leaves")?;
            self.room -= bytes.len();
            self.files.push((path.to_string_lossy().into_owned(), bytes));
            return Ok(());
        }
        for entry in self.root.read_dir(&here)? {
            let entry = entry?;
            let (name, inner) = (entry.file_name(), path.join(entry.file_name()));
            // Hidden files hold secrets (`.env`), and a link to a folder may loop.
            let unwanted = name.as_encoded_bytes().starts_with(b".") || name == "__pycache__";
            if !unwanted && (entry.file_type()?.is_dir() || self.root.metadata(&inner)?.is_file()) {
                self.add(&inner)?;
            }
        }
        Ok(())
    }
}

pub(super) fn has_extension(path: &Path, extension: &str) -> bool {
    path.extension().is_some_and(|found| found.eq_ignore_ascii_case(extension))
}

/// UTF-8 without a byte order mark, from UTF-8 or from the marked UTF-16 that Windows saves.
pub(crate) fn decoded<R: Read>(source: R) -> impl Read {
    DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(source)
}

/// Reads text of at most `limit` bytes.
pub(crate) fn read_text(path: &Path, limit: usize, limit_name: &str) -> io::Result<String> {
    let bytes = read_up_to(decoded(File::open(path)?), limit, limit_name)?;
    String::from_utf8(bytes).map_err(|_| io::Error::other("it is not UTF-8 text"))
}

fn read_up_to(file: impl Read, limit: usize, limit_name: &str) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    file.take((limit as u64).saturating_add(1)).read_to_end(&mut bytes)?;
    if bytes.len() > limit {
        return Err(io::Error::other(format!("it is larger than {limit_name}, {}", ByteSize(limit as u64))));
    }
    Ok(bytes)
}
