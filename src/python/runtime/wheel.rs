//! A [`Wheel`] is a stranger's archive. It is only read and copied here; what it holds is parsed in the sandbox.

use std::collections::BTreeSet;
use std::io::Read;
use std::path::{Path, PathBuf};

use serde::Serialize;

use crate::cache::{At, SetupError};
use crate::python::download::{each_file, save};

const MOST_BYTES: u64 = 512 << 20;
const MOST_FILES: usize = 50_000;
const MOST_METADATA: u64 = 1 << 20;
const NATIVE_EXTENSIONS: [&str; 4] = ["so", "pyd", "dylib", "dll"];

#[derive(Serialize)]
pub(super) struct Wheel {
    #[serde(skip)]
    pub(super) path: PathBuf,
    pub(super) file: String,
    metadata: String,
    /// The top-level modules and packages.
    pub(super) modules: BTreeSet<String>,
}

impl Wheel {
    /// Refuses one that is too large or has native code.
    pub(super) fn read(path: PathBuf) -> Result<Self, SetupError> {
        let file = path.file_name().unwrap_or_default().to_string_lossy().into_owned();
        let (mut metadata, mut modules, mut files) = (Vec::new(), BTreeSet::new(), 0);
        each_file(&path, |name, content| {
            files += 1;
            if files > MOST_FILES {
                return Err(SetupError(format!("{file} holds more than {MOST_FILES} files")));
            }
            let Some(name) = installed_name(name) else { return Ok(()) };
            let extension = Path::new(name).extension().unwrap_or_default();
            if NATIVE_EXTENSIONS.iter().any(|native| extension == *native) {
                return Err(SetupError(format!("{file} has native code, which cannot run in the sandbox: {name:?}")));
            }
            let (top, rest) = name.split_once('/').unwrap_or((name, ""));
            if top.ends_with(".dist-info") && rest == "METADATA" && metadata.is_empty() {
                content.take(MOST_METADATA).read_to_end(&mut metadata).at(&path)?;
            } else if extension == "py" {
                modules.insert(top.trim_end_matches(".py").to_owned());
            }
            Ok(())
        })?;
        Ok(Self { path, file, metadata: String::from_utf8_lossy(&metadata).into_owned(), modules })
    }

    pub(super) fn unpack(&self, into: &Path) -> Result<(), SetupError> {
        let mut room = MOST_BYTES;
        let unpacked = each_file(&self.path, |name, content| {
            let Some(name) = installed_name(name) else { return Ok(()) };
            // The sizes that an archive declares may be false, so count what comes out.
            let left = room.checked_sub(save(into, name, &mut content.take(room + 1))?);
            room = left.ok_or_else(|| SetupError(format!("it unpacks to more than {} MiB", MOST_BYTES >> 20)))?;
            Ok(())
        });
        unpacked.map_err(|error| SetupError(format!("{}: {error}", self.file)))
    }
}

/// Where a file goes among the importable ones. Scripts and headers go nowhere.
fn installed_name(name: &str) -> Option<&str> {
    match name.split_once('/') {
        Some((top, rest)) if Path::new(top).extension().is_some_and(|extension| extension == "data") => {
            rest.strip_prefix("purelib/").or_else(|| rest.strip_prefix("platlib/"))
        }
        _ => Some(name),
    }
}
