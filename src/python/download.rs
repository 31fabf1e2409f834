//! Gets pinned [`Package`]s through `pip`, so that users' mirrors and proxies apply, or from a folder.
//! Either way the hash is checked here, and a package is only unpacked, never installed.

use std::ffi::{OsStr, OsString};
use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{Component, Path};
use std::process::{Command, Stdio};
use std::sync::OnceLock;

use sha2::{Digest, Sha256};

use crate::cache::{At, SetupError};

/// One pinned file from the Python package index.
pub(super) struct Package {
    pub(super) name: &'static str,
    pub(super) version: &'static str,
    pub(super) file: &'static str,
    pub(super) sha256: &'static str,
    /// Paths that begin with the first text are unpacked with the second in its place.
    pub(super) keep: &'static [(&'static str, &'static str)],
}

/// Unpacks `packages` into `into`, taking them from the folder `from` or else through pip.
pub(super) fn fetch(packages: &[Package], from: Option<&Path>, into: &Path) -> Result<(), SetupError> {
    let downloads = tempfile::tempdir_in(into).at(into)?;
    if from.is_none() {
        download(packages, downloads.path()).map_err(|error| SetupError(format!("{error}\n{OFFLINE_HINT}")))?;
    }
    for package in packages {
        let archive = from.unwrap_or(downloads.path()).join(package.file);
        if !archive.exists() {
            return Err(SetupError(format!("{} is missing\n{OFFLINE_HINT}", archive.display())));
        }
        let found = sha256(&archive)?;
        if found != package.sha256 {
            return Err(SetupError(format!(
                "{} has SHA-256 {found}, but {} is pinned\nhint: download it again",
                archive.display(),
                package.sha256
            )));
        }
        unpack(&archive, package.keep, into)?;
    }
    Ok(())
}

const OFFLINE_HINT: &str = "hint: on a machine with a network, `gradebox runtime download DIR` gets the files, and \
                            `gradebox runtime install --from DIR` installs them here";

/// Puts the files of `packages` in the folder `into`.
pub(super) fn download(packages: &[Package], into: &Path) -> Result<(), SetupError> {
    let pin = |package: &Package| format!("{}=={} --hash=sha256:{}\n", package.name, package.version, package.sha256);
    let work = tempfile::tempdir_in(into).at(into)?;
    let pins = work.path().join("pins.txt");
    fs::write(&pins, packages.iter().map(pin).collect::<String>()).at(&pins)?;
    let mut arguments = vec!["download", "--require-hashes", "--no-deps", "--ignore-requires-python", "-r", "pins.txt"];
    arguments.extend(["--dest", ".."]);
    // These outrank the user's own settings, which could rule the pinned file out.
    for package in packages {
        arguments
            .extend([if is_wheel(Path::new(package.file)) { "--only-binary" } else { "--no-binary" }, package.name]);
    }
    let mut pip = Pip::find()?;
    if !packages.iter().all(|package| is_wheel(Path::new(package.file))) {
        pip.without_builds(work.path())?;
        arguments.extend(["--use-pep517", "--no-build-isolation"]);
    }
    pip.run(&arguments, work.path()).map(drop)
}

static PYTHON: OnceLock<OsString> = OnceLock::new();

/// Makes downloads try this Python's pip before any on the `PATH`, unless one was named already.
pub fn prefer_pip_of(python: impl Into<OsString>) {
    PYTHON.get_or_init(|| python.into());
}

/// The user's own pip, with their settings.
pub(super) struct Pip {
    program: &'static OsStr,
    words: &'static [&'static str],
    python_path: Option<OsString>,
}

impl Pip {
    pub(super) fn find() -> Result<Self, SetupError> {
        let pythons = PYTHON.get().map(OsString::as_os_str).into_iter().chain([OsStr::new("python3")]);
        let ways = pythons.map(|python| (python, &["-m", "pip"][..]));
        let ways = ways.chain(["pip3", "pip"].map(|program| (OsStr::new(program), &[][..])));
        // Not in the current folder, where `python3 -m pip` would run a stranger's `pip.py`.
        let works = |pip: &Self| pip.run(&["--version"], Path::new("/")).is_ok();
        ways.map(|(program, words)| Self { program, words, python_path: None }).find(works).ok_or_else(|| {
            let hint = "install Python 3 with pip; in an environment that uv made, run `uv pip install pip`";
            SetupError(format!("pip is needed to download Python packages, and was not found\nhint: {hint}"))
        })
    }

    /// pip builds an sdist's metadata even to download it, which would fetch setuptools and run `setup.py` on
    /// the host. This puts a stand-in for setuptools in `folder`, which does neither.
    fn without_builds(&mut self, folder: &Path) -> Result<(), SetupError> {
        let package = folder.join("backend/setuptools");
        fs::create_dir_all(&package)
            .and_then(|()| fs::write(package.join("__init__.py"), ""))
            .and_then(|()| fs::write(package.join("build_meta.py"), include_str!("download/build_meta.py")))
            .at(&package)?;
        let mut path = folder.join("backend").into_os_string();
        if let Some(theirs) = std::env::var_os("PYTHONPATH") {
            path.extend([OsStr::new(":"), &theirs]);
        }
        self.python_path = Some(path);
        Ok(())
    }

    /// Runs it in `folder`, and gives what it printed.
    pub(super) fn run(&self, arguments: &[&str], folder: &Path) -> Result<String, SetupError> {
        let done = Command::new(self.program)
            .args(self.words)
            .args(arguments)
            .args(["--no-input", "--disable-pip-version-check"])
            .envs(self.python_path.iter().map(|path| ("PYTHONPATH", path)))
            .current_dir(folder)
            .stdin(Stdio::null())
            .output()
            .at(folder)?;
        if done.status.success() {
            return Ok(String::from_utf8_lossy(&done.stdout).into_owned());
        }
        Err(SetupError(format!("the download failed; pip said:\n{}", String::from_utf8_lossy(&done.stderr).trim())))
    }
}

pub(super) fn sha256(path: &Path) -> Result<String, SetupError> {
    let mut hasher = Sha256::new();
    File::open(path).and_then(|mut file| io::copy(&mut file, &mut hasher)).at(path)?;
    Ok(hex::encode(hasher.finalize()))
}

pub(super) fn is_wheel(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension == "whl")
}

/// Unpacks the regular files of a wheel or an sdist that `keep` names.
fn unpack(archive: &Path, keep: &[(&str, &str)], into: &Path) -> Result<(), SetupError> {
    each_file(archive, |name, content| {
        let kept = keep.iter().find_map(|(old, new)| Some(format!("{new}{}", name.strip_prefix(old)?)));
        kept.map_or(Ok(()), |relative| save(into, &relative, content).map(drop))
    })
}

/// Visits the regular files of a wheel or an sdist. Their names are not checked.
pub(super) fn each_file(
    archive: &Path,
    mut visit: impl FnMut(&str, &mut dyn Read) -> Result<(), SetupError>,
) -> Result<(), SetupError> {
    let file = File::open(archive).at(archive)?;
    if is_wheel(archive) {
        let mut wheel = zip::ZipArchive::new(file).at(archive)?;
        for index in 0..wheel.len() {
            let mut entry = wheel.by_index(index).at(archive)?;
            if entry.is_file() {
                let name = String::from_utf8_lossy(entry.name_raw()).into_owned();
                visit(&name, &mut entry)?;
            }
        }
    } else {
        for entry in tar::Archive::new(flate2::read::GzDecoder::new(file)).entries().at(archive)? {
            let mut entry = entry.at(archive)?;
            if entry.header().entry_type().is_file() {
                let name = String::from_utf8_lossy(&entry.path_bytes()).into_owned();
                visit(&name, &mut entry)?;
            }
        }
    }
    Ok(())
}

/// Writes a file inside `folder`, and gives its length.
pub(super) fn save(folder: &Path, relative: &str, content: &mut dyn Read) -> Result<u64, SetupError> {
    if !Path::new(relative).components().all(|part| matches!(part, Component::Normal(_))) {
        return Err(SetupError(format!("the path {relative:?} leads outside the package")));
    }
    let path = folder.join(relative);
    fs::create_dir_all(path.parent().unwrap_or(folder))
        .and_then(|()| io::copy(content, &mut File::create(&path)?))
        .at(&path)
}
