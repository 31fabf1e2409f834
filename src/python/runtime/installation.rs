//! An [`Installation`] is the interpreter loaded from its [`Home`], with the files that guests can read and the
//! [`Layer`]s that they start from.

use std::fs::File;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use include_dir::{Dir, include_dir};
use indexmap::IndexMap;
use tokio::sync::OnceCell;

use super::added::Added;
use super::blocking;
use super::home::{self, Home};
use crate::cache::{SetupError, key};
use crate::limits::Limits;
use crate::python::door::Role;
use crate::python::hot::Shelf;
use crate::python::layer::Layer;
use crate::python::libraries::Libraries;
use crate::python::machine::Machine;
use crate::python::marshal::Request;
use crate::python::packages::{PARTS, folder_name};
use crate::python::{interpreter, rewrite};
use crate::sandbox::{Call, Code, Engine, Process, ReadOnly, Snapshot, Stop, lock};

static GUEST: Dir = include_dir!("$CARGO_MANIFEST_DIR/src/python/guest");

const INTERPRETER: &str = "interpreter";
/// NLTK looks here after the place of our own data.
const OWN_NLTK_DATA_PLACE: &str = "/usr/local/share/nltk_data";
const LAYERS_ON_DISK: u64 = 3 << 30;
/// Each holds a file descriptor.
const LAYERS_LOADED: usize = 32;
const SETUP_TIME: Duration = Duration::from_mins(10);
/// After this long unused, the interpreter of another release or processor is removed.
const INTERPRETERS_KEPT: Duration = Duration::from_hours(24 * 30);
/// Guests wait for a layer free of charge, so they must not be able to repeat a failing download at will.
const RETRY_AFTER: Duration = Duration::from_mins(5);

pub(crate) struct Installation {
    pub(crate) engine: Arc<Engine>,
    pub(in crate::python) code: Code,
    /// What every guest can read.
    pub(in crate::python) files: Arc<ReadOnly>,
    pub(in crate::python) shelf: Shelf,
    home: Home,
    added: Option<Added>,
    interpreter: PathBuf,
    _in_use: Option<File>,
    /// Stands for all that shapes a layer, apart from its libraries.
    key: String,
    /// The most recently used is last.
    layers: Mutex<IndexMap<Libraries, Arc<LayerCell>>>,
    /// Builds wait for no seat, so they take turns instead.
    building: Mutex<()>,
}

#[derive(Default)]
struct LayerCell {
    layer: OnceCell<Arc<Layer>>,
    failed_at: Mutex<Option<Instant>>,
}

impl Installation {
    /// Without `added`, guests see nothing of the user's.
    pub(super) fn load(home: Home, from: Option<&Path>, added: Option<Added>) -> Result<Self, SetupError> {
        let (engine, cache) = (Engine::shared()?, home.cache()?);
        home.fetch_for(&["stdlib"], from)?;
        let compiled_as = format!("{} {}", engine.fingerprint(), rewrite::VERSION);
        let mut names = vec![folder_name(INTERPRETER, interpreter::PACKAGE, &compiled_as)];
        let interpreter =
            cache.ensure(&names[0], |folder| interpreter::install(from, folder, &|step| home.say(step)))?;
        let in_use = cache.hold(&names[0]);
        // A cache that is read-only keeps what it has.
        drop(cache.drop_unused(INTERPRETER, INTERPRETERS_KEPT));

        let mut files = ReadOnly::default();
        files.add_folder(interpreter::LIBRARY_PLACE, interpreter.join(interpreter::LIBRARY));
        for part in &PARTS {
            files.add_folder(part.place, cache.root.join(part.folder_name()));
            names.push(part.folder_name());
        }
        if let Some(added) = &added {
            added.show(&home, &mut files)?;
            files.add_folder(OWN_NLTK_DATA_PLACE, home.folder()?.join(home::NLTK_DATA));
        }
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
        let (shelf, layers, building) = Default::default();
        Ok(Self {
            engine,
            code,
            files: Arc::new(files),
            shelf,
            home,
            added,
            interpreter,
            _in_use: in_use,
            key: key(shaped_by),
            layers,
            building,
        })
    }

    /// The first process of `call`, which can read the interpreter's files and `more`.
    pub(crate) fn process(&self, call: &Arc<Call>, more: Option<Arc<ReadOnly>>) -> Process {
        Process::new(call, more.into_iter().chain([self.files.clone()]).collect())
    }

    pub(in crate::python) fn first_memory(&self) -> Result<Snapshot, Stop> {
        Snapshot::load(&self.engine, &self.interpreter.join(interpreter::FIRST_MEMORY))
    }

    /// The libraries that `source` seems to import, itself or through an added package.
    pub(crate) fn all_libraries_for(&self, source: &str) -> Libraries {
        Libraries::named_in(source)
            .with(self.added.as_ref().map(|added| added.libraries_for(source)).unwrap_or_default())
    }

    /// The same for code that differs from row to row, which must not be able to ask for layer after layer.
    pub(crate) fn libraries_for(&self, source: &str) -> Libraries {
        self.all_libraries_for(source).among_few()
    }

    /// The layer with these libraries, from memory, from disk or newly built.
    pub(crate) async fn layer(self: &Arc<Self>, libraries: Libraries) -> Result<Arc<Layer>, SetupError> {
        self.cell(libraries).layer.get_or_try_init(|| self.load_layer_apart(libraries)).await.cloned()
    }

    /// The layer with the `wanted` libraries if it can be had, or else the `plain` one. A layer only saves time,
    /// and untrusted code must not be able to cause an error by naming one.
    pub(crate) async fn layer_or(
        self: &Arc<Self>,
        wanted: Libraries,
        plain: Libraries,
    ) -> Result<Arc<Layer>, SetupError> {
        let cell = self.cell(wanted);
        let load = || async {
            if lock(&cell.failed_at).is_some_and(|then| then.elapsed() < RETRY_AFTER) {
                return Err(());
            }
            self.load_layer_apart(wanted).await.map_err(|_| *lock(&cell.failed_at) = Some(Instant::now()))
        };
        match cell.layer.get_or_try_init(load).await {
            Ok(layer) => Ok(layer.clone()),
            Err(()) => self.layer(plain).await,
        }
    }

    fn cell(&self, libraries: Libraries) -> Arc<LayerCell> {
        let mut layers = lock(&self.layers);
        let cell = layers.shift_remove(&libraries).unwrap_or_default();
        if layers.len() >= LAYERS_LOADED {
            layers.shift_remove_index(0);
        }
        layers.insert(libraries, cell.clone());
        cell
    }

    async fn load_layer_apart(self: &Arc<Self>, libraries: Libraries) -> Result<Arc<Layer>, SetupError> {
        let this = self.clone();
        blocking(move || this.load_layer(libraries)).await
    }

    pub(super) fn load_layer(&self, libraries: Libraries) -> Result<Arc<Layer>, SetupError> {
        let cache = self.home.cache()?;
        let names = libraries.names();
        self.home.fetch_for(&names, None)?;
        let stem = format!("layer-{}", if names.is_empty() { "stdlib".into() } else { names.join("+") });
        let name = format!("{stem}-{}", self.key);
        let saved = || Layer::load(&self.engine, &cache.mark_used(&name)).map(Arc::new);
        saved().or_else(|_| {
            // Whoever wants this same layer waits for it. Other layers do not.
            let _lock = cache.lock(&stem);
            saved().or_else(|_| {
                let layer = self.build_layer(libraries)?;
                // One that is there and would not load is damaged.
                drop(std::fs::remove_dir_all(cache.root.join(&name)));
                // A cache that is full or read-only costs time, not rows.
                drop(cache.ensure(&name, |folder| layer.save(folder)));
                drop(cache.trim("layer", LAYERS_ON_DISK));
                saved().or(Ok(Arc::new(layer)))
            })
        })
    }

    fn build_layer(&self, libraries: Libraries) -> Result<Layer, SetupError> {
        let names = libraries.names();
        let base = if names.is_empty() { None } else { Some(self.load_layer(Libraries::default())?) };
        let _building = lock(&self.building);
        let what = if names.is_empty() { "Python".into() } else { names.join(", ") };
        self.home.say(&format!("Warming {what} (first use only)"));
        // Layers are shared, so nothing of the user's may shape one.
        let plain = Arc::new(Self::load(self.home.clone(), None, None)?);
        wait_for(Layer::build(&plain, base.as_deref(), libraries))
    }

    /// Does setup work in one machine that can also read `more`, and gives the reply to each request. This blocks.
    pub(super) fn ask(self: &Arc<Self>, requests: &[Request], more: ReadOnly) -> Result<Vec<Vec<u8>>, SetupError> {
        let layer = self.load_layer(Libraries::default())?;
        let call = Call::admit_setup(&self.engine, Limits { time: SETUP_TIME, ..Limits::default() });
        let work = call.run(async {
            let process = self.process(&call, Some(Arc::new(more)));
            let mut machine = Machine::start(&layer, process, Role::new(self)).await?;
            let mut replies = Vec::new();
            for request in requests {
                replies.push(machine.call(request).await?.to_vec());
            }
            Ok(replies)
        });
        let explain = |stop| SetupError(format!("{stop}\n{}", String::from_utf8_lossy(&call.logs.take())));
        wait_for(async { work.await.map_err(explain) })
    }
}

/// On a thread of its own, since the caller's may be driving another executor.
fn wait_for<T: Send>(work: impl Future<Output = Result<T, SetupError>> + Send) -> Result<T, SetupError> {
    let executor = tokio::runtime::Builder::new_current_thread().enable_time().build().map_err(Stop::internal)?;
    let done = std::thread::scope(|scope| scope.spawn(move || executor.block_on(work)).join());
    done.unwrap_or_else(|_| Err(Stop::internal("setting up panicked").into()))
}
