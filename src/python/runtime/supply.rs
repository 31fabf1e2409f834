//! A [`Supply`] finds the pure-Python [`Wheel`]s that may meet a [`Need`].

use std::fs;
use std::path::{Path, PathBuf};

use serde::Deserialize;

use super::wheel::Wheel;
use crate::cache::{At, SetupError};
use crate::python::download::{Pip, is_wheel};

/// A requirement that no wheel at hand meets.
#[derive(Clone, Deserialize, PartialEq)]
pub(super) struct Need {
    /// Normalised, so that pip cannot take it for an option, a path or a URL.
    name: String,
    specifier: String,
    /// The package that has the requirement, unless the user named it.
    needed_by: Option<String>,
}

impl Need {
    fn requirement(&self) -> String {
        format!("{}{}", self.name, self.specifier)
    }

    pub(super) fn refusal(&self, why: &str) -> SetupError {
        let needed_by = self.needed_by.as_ref().map(|it| format!(", which {it} needs")).unwrap_or_default();
        SetupError(format!("cannot add {}{needed_by}: {why}", self.requirement()))
    }
}

const NOT_PURE: &str = "it has no pure-Python wheel. Native code cannot run in the sandbox, and building from \
                        source would run the package's code outside it";

pub(super) enum Supply<'a> {
    Folder(&'a Path),
    /// Downloads into the folder.
    Index(&'a Path),
}

impl Supply<'_> {
    /// `python` is the guest's version.
    pub(super) fn wheels(&self, need: &Need, python: &str) -> Result<Vec<Wheel>, SetupError> {
        let found = match self {
            Self::Folder(folder) => from_folder(need, folder)?,
            Self::Index(folder) => from_index(need, python, &tempfile::tempdir_in(folder).at(folder)?.keep())?,
        };
        found.into_iter().map(Wheel::read).collect()
    }
}

fn from_folder(need: &Need, folder: &Path) -> Result<Vec<PathBuf>, SetupError> {
    let is_named = |path: &PathBuf| field(path, 0).to_lowercase().replace(['_', '.'], "-") == need.name;
    let named: Vec<_> = listing(folder)?.into_iter().filter(is_named).collect();
    if named.is_empty() {
        return Err(need.refusal(&format!("{} has no wheel of it", folder.display())));
    }
    let pure: Vec<_> = named.into_iter().filter(|path| path.to_string_lossy().ends_with("-none-any.whl")).collect();
    if pure.is_empty() { Err(need.refusal(NOT_PURE)) } else { Ok(pure) }
}

fn from_index(need: &Need, python: &str, folder: &Path) -> Result<Vec<PathBuf>, SetupError> {
    let pip = Pip::find()?;
    let pure =
        ["--only-binary=:all:", "--platform=any", "--implementation=py", "--abi=none", "--python-version", python];
    let downloaded = pip.run(&[&["download", "--no-deps"], &pure[..], &[&need.requirement()]].concat(), folder);
    // It begins `name (newest)`, and ends with every version in any form.
    let versions = || pip.run(&["index", "versions", "--ignore-requires-python", &need.name], folder).ok();
    if let Err(error) = downloaded {
        // Otherwise the name or the version is wrong, or the index cannot be reached.
        let exists = |listed: String| {
            error.0.contains("(from versions: none)")
                || need
                    .specifier
                    .strip_prefix("==")
                    .is_some_and(|pin| listed.split([' ', ',', '\n']).any(|it| it == pin))
        };
        let not_found = format!("no pure-Python wheel of it was found\n{error}");
        return Err(need.refusal(if versions().is_some_and(exists) { NOT_PURE } else { &not_found }));
    }
    let found: Vec<_> = listing(folder)?.into_iter().filter(|path| is_wheel(path)).collect();
    // Many native packages were once pure, or began as an empty placeholder, and pip would fall back to that.
    if let ([wheel], true) = (&found[..], need.specifier.is_empty() && need.needed_by.is_none())
        && let version = field(wheel, 1)
        && versions().is_some_and(|listed| !listed.contains(&format!("({version})")))
    {
        let hint = format!("hint: an older version has one; to add that, name it: {}=={version}", need.name);
        return Err(need.refusal(&format!("in its newest version, {NOT_PURE}\n{hint}")));
    }
    Ok(found)
}

fn listing(folder: &Path) -> Result<Vec<PathBuf>, SetupError> {
    fs::read_dir(folder).and_then(|entries| entries.map(|entry| Ok(entry?.path())).collect()).at(folder)
}

/// A part of a wheel's file name: the project, then the version.
fn field(path: &Path, index: usize) -> &str {
    path.file_name().and_then(|name| name.to_str()?.split('-').nth(index)).unwrap_or_default()
}
