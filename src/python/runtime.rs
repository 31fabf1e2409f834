//! A [`Runtime`] is where the interpreter lives on disk. Its first use makes an [`Installation`]: the same,
//! loaded and ready to start machines.

use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use bytesize::ByteSize;
use include_dir::{Dir, include_dir};
use indexmap::IndexMap;
use tokio::sync::OnceCell;

use super::cache::{Cache, SetupError, key};
use super::download::{Package, fetch};
use super::hot::Shelf;
use super::layer::Layer;
use super::libraries::Libraries;
use super::{interpreter, packages, rewrite};
use crate::sandbox::{Call, Code, Engine, Process, ReadOnly, Snapshot, Stop, lock};

static GUEST: Dir = include_dir!("$CARGO_MANIFEST_DIR/src/python/guest");

const LAYERS_ON_DISK: u64 = 3 << 30;
/// Each holds a file descriptor.
const LAYERS_LOADED: usize = 32;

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

#[derive(Clone)]
struct Home(RuntimeOptions);

impl Runtime {
    /// Does no work yet.
    pub fn new(options: RuntimeOptions) -> Self {
        Self { home: Home(options), loaded: Arc::default() }
    }

    /// Sets up now all that would be fetched on first use, from the files in `from` or else through pip.
    /// This blocks.
    pub fn install(&self, from: Option<&Path>) -> Result<(), SetupError> {
        let installation = Arc::new(Installation::load(self.home.clone(), from)?);
        self.home.nltk_data(from)?;
        installation.load_layer(Libraries::default()).map(drop)
    }

    /// What the cache holds.
    pub fn list(&self) -> Result<Inventory, SetupError> {
        let cache = self.home.cache()?;
        Ok(Inventory { entries: cache.entries()?, folder: cache.root })
    }

    /// Empties the cache, and says how many bytes that freed.
    pub fn clean(&self) -> Result<u64, SetupError> {
        self.home.cache()?.clear()
    }

    /// A folder with NLTK's tokenizers, stop words and WordNet, fetched if need be. This blocks.
    pub fn nltk_data(&self) -> Result<PathBuf, SetupError> {
        self.home.nltk_data(None)
    }

    pub(crate) async fn installation(&self) -> Result<Arc<Installation>, SetupError> {
        let usable = |loaded: &Option<Arc<Installation>>| loaded.clone().filter(|it| !it.engine.is_inherited());
        if let Some(installation) = usable(&lock(&self.loaded)) {
            return Ok(installation);
        }
        let home = self.home.clone();
        let fresh = Arc::new(blocking(|| Installation::load(home, None)).await?);
        let mut loaded = lock(&self.loaded);
        Ok(usable(&loaded).unwrap_or_else(|| loaded.insert(fresh).clone()))
    }
}

impl Home {
    fn folder(&self) -> Result<PathBuf, SetupError> {
        let named = std::env::var_os("GRADEBOX_HOME").filter(|home| !home.is_empty()).map(PathBuf::from);
        let folder = self.0.home.clone().or(named).or_else(|| Some(dirs::cache_dir()?.join("gradebox")));
        let folder = folder.and_then(|folder| std::path::absolute(folder).ok());
        folder.ok_or_else(|| SetupError("there is no cache folder for this user\nhint: set GRADEBOX_HOME".into()))
    }

    fn cache(&self) -> Result<Cache, SetupError> {
        Cache::open(self.folder()?.join("cache"))
    }

    fn say(&self, step: &str) {
        if let Some(progress) = &self.0.progress {
            progress(step);
        }
    }

    fn nltk_data(&self, from: Option<&Path>) -> Result<PathBuf, SetupError> {
        self.cache()?.ensure(&folder_name("nltk_data", packages::NLTK_DATA, ""), |folder| {
            self.say("Fetching NLTK's data (40 MB, first use only)");
            packages::install_nltk_data(from, folder)
        })
    }
}

fn folder_name(kind: &str, packages: &[Package], extra: &str) -> String {
    let pins = packages.iter().map(|package| format!("{} {:?}", package.sha256, package.keep));
    format!("{kind}-{}", key(pins.chain([extra.to_owned()])))
}

async fn blocking<T: Send + 'static>(
    work: impl FnOnce() -> Result<T, SetupError> + Send + 'static,
) -> Result<T, SetupError> {
    tokio::task::spawn_blocking(work).await.map_err(Stop::internal)?
}

pub(crate) struct Installation {
    pub(crate) engine: Arc<Engine>,
    pub(super) code: Code,
    /// What every guest can read.
    pub(super) files: Arc<ReadOnly>,
    pub(super) shelf: Shelf,
    home: Home,
    interpreter: PathBuf,
    /// Stands for all that shapes a layer, apart from its libraries.
    key: String,
    layers: Mutex<IndexMap<Libraries, Arc<OnceCell<Arc<Layer>>>>>,
}

impl Installation {
    fn load(home: Home, from: Option<&Path>) -> Result<Self, SetupError> {
        let (engine, cache) = (Engine::shared()?, home.cache()?);
        let compiled_as = format!("{} {}", engine.fingerprint(), rewrite::VERSION);
        let names = [
            folder_name("interpreter", interpreter::PACKAGE, &compiled_as),
            folder_name("packages", packages::BUNDLED, ""),
            folder_name("nltk_data", packages::NLTK_DATA, ""),
        ];
        let interpreter =
            cache.ensure(&names[0], |folder| interpreter::install(from, folder, &|step| home.say(step)))?;
        let bundled = cache.ensure(&names[1], |folder| {
            home.say("Fetching Python packages (first use only)");
            fetch(packages::BUNDLED, from, folder)
        })?;

        let mut files = ReadOnly::default();
        files.add_folder(interpreter::LIBRARY_PLACE, interpreter.join(interpreter::LIBRARY));
        files.add_folder("/opt/packages", bundled);
        files.add_folder("/usr/share/nltk_data", cache.root.join(&names[2]));
        let mut shaped_by: Vec<&[u8]> = vec![env!("CARGO_PKG_VERSION").as_bytes()];
        shaped_by.extend(names.iter().map(String::as_bytes));
        let mut folders = vec![&GUEST];
        while let Some(folder) = folders.pop() {
            folders.extend(folder.dirs().filter(|inner| !inner.path().ends_with("__pycache__")));
            for file in folder.files() {
                files.add_file(&format!("/opt/gradebox/{}", file.path().display()), file.contents());
                shaped_by.extend([file.path().as_os_str().as_encoded_bytes(), file.contents()]);
            }
        }
        let code = Code::load(&engine, &interpreter.join(interpreter::CODE))
            .map_err(|stop| SetupError(format!("{stop}\nhint: `gradebox runtime clean` clears a damaged cache")))?;
        let (shelf, layers) = Default::default();
        Ok(Self { engine, code, files: Arc::new(files), shelf, home, interpreter, key: key(shaped_by), layers })
    }

    /// The first process of `call`, which can read the interpreter's files and `more`.
    pub(crate) fn process(&self, call: &Arc<Call>, more: Option<Arc<ReadOnly>>) -> Process {
        Process::new(call, more.into_iter().chain([self.files.clone()]).collect())
    }

    pub(super) fn first_memory(&self) -> Result<Snapshot, Stop> {
        Snapshot::load(&self.engine, &self.interpreter.join(interpreter::FIRST_MEMORY))
    }

    /// The layer with these libraries, from memory, from disk or newly built.
    pub(crate) async fn layer(self: &Arc<Self>, libraries: Libraries) -> Result<Arc<Layer>, SetupError> {
        let cell = {
            let mut layers = lock(&self.layers);
            if layers.len() >= LAYERS_LOADED && !layers.contains_key(&libraries) {
                layers.shift_remove_index(0);
            }
            layers.entry(libraries).or_default().clone()
        };
        let load = || {
            let this = self.clone();
            blocking(move || this.load_layer(libraries))
        };
        cell.get_or_try_init(load).await.cloned()
    }

    fn load_layer(self: &Arc<Self>, libraries: Libraries) -> Result<Arc<Layer>, SetupError> {
        let cache = self.home.cache()?;
        let names = libraries.names();
        let name = format!("layer-{}-{}", if names.is_empty() { "stdlib".into() } else { names.join("+") }, self.key);
        if let Ok(layer) = Layer::load(&self.engine, &cache.root.join(&name)) {
            return Ok(Arc::new(layer));
        }
        let base = if names.is_empty() { None } else { Some(self.load_layer(Libraries::default())?) };
        if names.contains(&"nltk") {
            self.home.nltk_data(None)?;
        }
        let build = || {
            self.home.say(&format!(
                "Warming {} (first use only)",
                if names.is_empty() { "Python".into() } else { names.join(", ") }
            ));
            let executor =
                tokio::runtime::Builder::new_current_thread().enable_time().build().map_err(Stop::internal)?;
            // On a thread of its own, since the caller's may be driving another executor.
            let layer = Layer::build(self, base.as_deref(), libraries);
            let built = std::thread::scope(|scope| scope.spawn(move || executor.block_on(layer)).join());
            built.unwrap_or_else(|_| Err(Stop::internal("warming panicked").into()))
        };
        let mut built = None;
        let saved = cache.ensure(&name, |folder| built.insert(build()).as_ref().map_err(Clone::clone)?.save(folder));
        drop(cache.trim("layer", LAYERS_ON_DISK));
        // A cache that is full or read-only costs time, not rows.
        saved
            .and_then(|folder| Layer::load(&self.engine, &folder))
            .or_else(|_| built.unwrap_or_else(build))
            .map(Arc::new)
    }
}

/// The contents of a runtime's cache, ready to print.
pub struct Inventory {
    folder: PathBuf,
    entries: Vec<(String, u64)>,
}

impl fmt::Display for Inventory {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        writeln!(out, "Cache: {}", self.folder.display())?;
        if self.entries.is_empty() {
            writeln!(out, "  nothing yet; the first run, or `gradebox runtime install`, fills it")?;
        }
        for (name, bytes) in self.entries.iter().rev() {
            let what = name.rsplit_once('-').map_or(name.as_str(), |(what, _)| what).replace('-', " ");
            writeln!(out, "  {:>10}  {what}", ByteSize(*bytes).to_string())?;
        }
        writeln!(out, "Pinned downloads:")?;
        let mut pinned = [interpreter::PACKAGE, packages::BUNDLED, packages::NLTK_DATA].into_iter().flatten();
        pinned.try_for_each(|package| writeln!(out, "  {}=={}", package.name, package.version))
    }
}
