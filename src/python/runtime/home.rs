//! The [`Home`] is the one folder that gradebox keeps things in.

use std::path::{Path, PathBuf};

use super::RuntimeOptions;
use crate::cache::{Cache, SetupError};
use crate::python::packages::{PARTS, Part};

/// The folders inside it.
pub(super) const CACHE: &str = "cache";
pub(super) const ADDED: &str = "added";
pub(super) const NLTK_DATA: &str = "nltk_data";

#[derive(Clone)]
pub(super) struct Home(pub(super) RuntimeOptions);

impl Home {
    pub(super) fn folder(&self) -> Result<PathBuf, SetupError> {
        let named = std::env::var_os("GRADEBOX_HOME").filter(|home| !home.is_empty()).map(PathBuf::from);
        let folder = self.0.home.clone().or(named).or_else(|| Some(dirs::cache_dir()?.join("gradebox")));
        let folder = folder.and_then(|folder| std::path::absolute(folder).ok());
        folder.ok_or_else(|| SetupError("there is no cache folder for this user\nhint: set GRADEBOX_HOME".into()))
    }

    pub(super) fn cache(&self) -> Result<Cache, SetupError> {
        Cache::open(self.folder()?.join(CACHE))
    }

    pub(super) fn say(&self, step: &str) {
        if let Some(progress) = &self.0.progress {
            progress(step);
        }
    }

    /// The folder of `part`, filled if need be from the files in `from` or else through pip.
    pub(super) fn fetch(&self, part: &Part, from: Option<&Path>) -> Result<PathBuf, SetupError> {
        self.cache()?.ensure(&part.folder_name(), |folder| {
            self.say(&format!("Fetching {}", part.description));
            (part.install)(from, folder)
        })
    }

    pub(super) fn fetch_for(&self, libraries: &[&str], from: Option<&Path>) -> Result<(), SetupError> {
        let mut needed = PARTS.iter().filter(|part| libraries.contains(&part.library));
        needed.try_for_each(|part| self.fetch(part, from).map(drop))
    }
}
