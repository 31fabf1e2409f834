//! A [`Folder`] is where a config file lies, and the only way for it to name other files.
//!
//! A config is no more trusted than its code, so what it hands to a guest as data must lie inside
//! that folder. Code may lie elsewhere, but must be named as code.

use std::cell::RefCell;
use std::fs::File;
use std::io;
use std::path::{Component, Path, PathBuf};

use cap_std::fs::Dir;

use crate::files::{folder_of, has_extension, read_text, read_up_to};

pub(crate) struct Folder {
    path: PathBuf,
    read: RefCell<Vec<PathBuf>>,
}

impl Folder {
    pub(crate) fn around(config: &Path) -> Self {
        Self { path: folder_of(config).into(), read: RefCell::new(vec![config.into()]) }
    }

    /// A config written on Windows parts its folders with backslashes.
    fn find(&self, path: &str) -> PathBuf {
        self.path.join(path.replace('\\', "/"))
    }

    /// Every file that was read, the config first.
    pub(crate) fn into_inputs(self) -> Vec<PathBuf> {
        self.read.into_inner()
    }

    /// The file name and text of a `.py` file.
    pub(crate) fn read_python(&self, path: &str, limit: usize) -> Result<(String, String), String> {
        let full = self.find(path);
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
    pub(crate) fn read_wasm(&self, path: &str, limit: usize) -> Result<Vec<u8>, String> {
        let full = self.find(path);
        if !has_extension(&full, "wasm") {
            return Err(format!("`{path}` is not a .wasm file"));
        }
        let bytes = File::open(&full).and_then(|file| read_up_to(file, limit, "the `module` limit"));
        self.read.borrow_mut().push(full);
        bytes.map_err(|error| format!("cannot read `{path}`: {error}"))
    }

    /// The named files and all within the named folders, by relative path, up to `limit` bytes in all.
    pub(crate) fn read_files(&self, paths: &[&str], limit: usize) -> Result<Vec<(String, Vec<u8>)>, String> {
        let root = Dir::open_ambient_dir(&self.path, cap_std::ambient_authority());
        let root = root.map_err(|error| format!("cannot open `{}`: {error}", self.path.display()))?;
        let mut gathered = Gathered { root, files: Vec::new(), room: limit };
        for path in paths {
            let portable = path.replace('\\', "/");
            let steps = Path::new(&portable).components().filter(|step| *step != Component::CurDir);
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
