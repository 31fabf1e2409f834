//! A [`Runtime`] is where the interpreter lives on disk. Its first use makes an [`Installation`]: the same,
//! loaded and ready to start machines. Its home holds a cache, which can be thrown away, and beside it the user's
//! own [`Added`] packages and NLTK data, which graders can read and layers never see.

mod added;
mod home;
mod installation;
mod supply;
mod wheel;

use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};
use std::{fmt, fs};

use bytesize::ByteSize;

use self::added::{Added, Change};
use self::home::Home;
pub(crate) use self::installation::Installation;
use super::download::{Package, download};
use super::interpreter;
use super::libraries::Libraries;
use super::packages::{self, PARTS};
use crate::cache::{At, Cache, SetupError};
use crate::sandbox::{Stop, lock};

/// How to make a [`Runtime`].
#[derive(Clone, Default)]
pub struct RuntimeOptions {
    /// Where to keep the interpreter. The default is `GRADEBOX_HOME`, or else in the user's cache folder.
    pub home: Option<PathBuf>,
    /// Called with one line at the start of each slow step of setting up.
    pub progress: Option<Progress>,
}

type Progress = Arc<dyn Fn(&str) + Send + Sync>;

/// The Python interpreter, installed and loaded on first use. Clones share it.
#[derive(Clone)]
pub struct Runtime {
    home: Home,
    loaded: Arc<Mutex<Option<Arc<Installation>>>>,
}

impl Runtime {
    /// Does no work yet.
    pub fn new(options: RuntimeOptions) -> Self {
        Self { home: Home(options), loaded: Arc::default() }
    }

    /// Sets up now all that would be fetched on first use, from the files in `from` or else through pip.
    /// This blocks.
    pub fn install(&self, from: Option<&Path>) -> Result<(), SetupError> {
        // The quick steps first, so that a missing file is reported before the slow one.
        PARTS.iter().try_for_each(|part| self.home.fetch(part, from).map(drop))?;
        Installation::load(self.home.clone(), from, None)?.load_layer(Libraries::default()).map(drop)
    }

    /// Saves in `folder` the files that [`install`](Self::install) takes on a machine with no network. This blocks.
    pub fn download(&self, folder: &Path) -> Result<(), SetupError> {
        let folder = std::path::absolute(folder).at(folder)?;
        fs::create_dir_all(&folder).at(&folder)?;
        self.home.say("Fetching the Python interpreter, its packages and NLTK's data (140 MB)");
        pinned().try_for_each(|packages| download(packages, &folder))
    }

    /// Lets graders import these pure-Python packages, each a name with optional extras and versions. They and
    /// their dependencies are taken from the wheels in `from`, or else through pip. Gives what changed, and
    /// what may not work, a line each. A runtime that is already loaded does not see the change. This blocks.
    pub fn add(&self, packages: &[String], from: Option<&Path>) -> Result<Vec<String>, SetupError> {
        added::change(&self.home, &Change::Add(packages, from))
    }

    /// Undoes [`add`](Self::add), for these packages and for the dependencies that no other needs. This blocks.
    pub fn remove(&self, packages: &[String]) -> Result<Vec<String>, SetupError> {
        added::change(&self.home, &Change::Remove(packages))
    }

    /// What is installed.
    pub fn list(&self) -> Result<Inventory, SetupError> {
        let cache = self.home.cache()?;
        Ok(Inventory { entries: cache.entries()?, added: Added::read(&self.home)?, home: self.home.folder()? })
    }

    /// Empties the cache, and says how many bytes that freed. Added packages and the user's NLTK data stay.
    pub fn clean(&self) -> Result<u64, SetupError> {
        Ok(self.home.cache()?.clear()? + added::sweep(&self.home)?)
    }

    /// A folder with NLTK's `punkt_tab`, `stopwords` and `wordnet`, fetched if need be. This blocks.
    pub fn nltk_data(&self) -> Result<PathBuf, SetupError> {
        self.home.fetch(&packages::NLTK, None)
    }

    pub(crate) fn cache(&self) -> Result<Cache, SetupError> {
        self.home.cache()
    }

    pub(crate) async fn installation(&self) -> Result<Arc<Installation>, SetupError> {
        let usable = |loaded: &Option<Arc<Installation>>| loaded.clone().filter(|it| !it.engine.is_inherited());
        if let Some(installation) = usable(&lock(&self.loaded)) {
            return Ok(installation);
        }
        let home = self.home.clone();
        let fresh =
            Arc::new(blocking(move || Installation::load(home.clone(), None, Some(Added::read(&home)?))).await?);
        let mut loaded = lock(&self.loaded);
        Ok(usable(&loaded).unwrap_or_else(|| loaded.insert(fresh).clone()))
    }
}

impl From<Stop> for SetupError {
    fn from(stop: Stop) -> Self {
        Self(format!("the interpreter could not be set up: {stop}"))
    }
}

fn pinned() -> impl Iterator<Item = &'static [Package]> {
    [interpreter::PACKAGE].into_iter().chain(PARTS.map(|part| part.packages))
}

async fn blocking<T: Send + 'static>(
    work: impl FnOnce() -> Result<T, SetupError> + Send + 'static,
) -> Result<T, SetupError> {
    tokio::task::spawn_blocking(work).await.map_err(Stop::internal)?
}

/// What a runtime has installed, ready to print.
pub struct Inventory {
    home: PathBuf,
    added: Added,
    entries: Vec<(String, u64)>,
}

impl fmt::Display for Inventory {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        writeln!(out, "Cache: {}", self.home.join(home::CACHE).display())?;
        if self.entries.is_empty() {
            writeln!(out, "  nothing yet; the first run, or `gradebox runtime install`, fills it")?;
        }
        for (name, bytes) in self.entries.iter().rev() {
            let what = name.rsplit_once('-').map_or(name.as_str(), |(what, _)| what).replace('-', " ");
            writeln!(out, "  {:>10}  {what}", ByteSize(*bytes).to_string())?;
        }
        writeln!(out, "Pinned downloads:")?;
        for package in pinned().flatten() {
            writeln!(out, "  {}=={}", package.name, package.version)?;
        }
        writeln!(out, "Added packages: {}", self.home.join(home::ADDED).display())?;
        write!(out, "{}", self.added)?;
        writeln!(out, "Your own NLTK data goes in: {}", self.home.join(home::NLTK_DATA).display())
    }
}
