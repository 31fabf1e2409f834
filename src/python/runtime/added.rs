//! The packages of `gradebox runtime add`. [`Added`] is the record of them: what the user asked for, and the
//! [`Pin`]s that meet it. It names one folder, which never changes, with the wheels and their unpacked files. A
//! [`Change`] builds a new folder and then replaces the record, so it happens whole or not at all.
//!
//! The guest chooses the versions (`_gradebox/added.py`), since it knows what it has and which markers hold for it.

use std::collections::{BTreeMap, BTreeSet};
use std::io::{self, Write};
use std::path::Path;
use std::sync::Arc;
use std::{fmt, fs};

use serde::{Deserialize, Serialize};
use serde_json::json;

use super::home::{self, Home};
use super::installation::Installation;
use super::supply::{Need, Supply};
use super::wheel::Wheel;
use crate::cache::{self, At, Cache, SetupError, key};
use crate::python::download::{save, sha256};
use crate::python::libraries::{Libraries, imported_words};
use crate::python::marshal::Request;
use crate::sandbox::{ReadOnly, Stop};

const RECORD: &str = "pins.json";
/// The kind of the folders, and the two folders in each.
const SET: &str = "set";
const WHEELS: &str = "wheels";
const SITE: &str = "site";
/// Where guests see [`SITE`].
const PLACE: &str = "/opt/added";
const MOST_WHEELS: usize = 500;

#[derive(Default, Deserialize, Serialize)]
pub(super) struct Added {
    /// Requirements by normalised name.
    requested: BTreeMap<String, String>,
    pins: Vec<Pin>,
    folder: String,
}

#[derive(Deserialize, Serialize)]
struct Pin {
    name: String,
    version: String,
    file: String,
    #[serde(default)]
    sha256: String,
    modules: BTreeSet<String>,
    /// The bundled modules that it depends on, itself or through others.
    uses: BTreeSet<String>,
}

impl fmt::Display for Pin {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "{}=={}", self.name, self.version)
    }
}

pub(super) enum Change<'a> {
    /// From this folder, or else through pip.
    Add(&'a [String], Option<&'a Path>),
    Remove(&'a [String]),
}

#[derive(Deserialize)]
#[serde(rename_all = "lowercase")]
enum Plan {
    Refused(String),
    Needs { needs: Vec<Need>, python: String },
    Ready { requested: BTreeMap<String, String>, pins: Vec<Pin>, notes: Vec<String> },
}

impl Added {
    pub(super) fn read(home: &Home) -> Result<Self, SetupError> {
        let path = home.folder()?.join(home::ADDED).join(RECORD);
        match fs::read(&path) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(Self::default()),
            read => serde_json::from_slice(&read.at(&path)?).at(&path).map_err(|error| damaged(&error)),
        }
    }

    /// Lets guests that read `files` import the packages.
    pub(super) fn show(&self, home: &Home, files: &mut ReadOnly) -> Result<(), SetupError> {
        if !self.pins.is_empty() {
            let site = store(home)?.root.join(&self.folder).join(SITE);
            // A grader that catches `ImportError` would score on without them.
            fs::metadata(&site).at(&site).map_err(|error| damaged(&error))?;
            files.add_folder(PLACE, site);
        }
        Ok(())
    }

    /// The bundled libraries behind the added packages that `source` seems to import.
    pub(super) fn libraries_for(&self, source: &str) -> Libraries {
        let imported = self.pins.iter().filter(|pin| imported_words(source).any(|word| pin.modules.contains(word)));
        let used = imported.flat_map(|pin| &pin.uses);
        used.map(|module| Libraries::imported_as(module)).fold(Libraries::default(), Libraries::with)
    }

    /// Its pins that `other` lacks.
    fn beyond<'a>(&'a self, other: &'a Self) -> impl Iterator<Item = &'a Pin> {
        self.pins.iter().filter(|pin| other.pins.iter().all(|it| it.sha256 != pin.sha256))
    }
}

impl fmt::Display for Added {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        if self.pins.is_empty() {
            writeln!(out, "  none; `gradebox runtime add PACKAGE` adds one")?;
        }
        self.pins.iter().try_for_each(|pin| {
            let why = if self.requested.contains_key(&pin.name) { "" } else { "  # a dependency" };
            writeln!(out, "  {pin} --hash=sha256:{}{why}", pin.sha256)
        })
    }
}

fn store(home: &Home) -> Result<Cache, SetupError> {
    Cache::open(home.folder()?.join(home::ADDED))
}

fn damaged(error: &SetupError) -> SetupError {
    SetupError(format!("{error}\nhint: delete the folder `{}` in that path, and add the packages again", home::ADDED))
}

/// Gives what changed, and what may not work, a line each.
pub(super) fn change(home: &Home, change: &Change) -> Result<Vec<String>, SetupError> {
    let store = store(home)?;
    let _lock = store.lock("record")?;
    let before = Added::read(home)?;
    let installation = Arc::new(Installation::load(home.clone(), None, None)?);
    let downloads = tempfile::tempdir().at(&std::env::temp_dir())?;
    let kept = store.root.join(&before.folder).join(WHEELS);
    let mut wheels = before.pins.iter().map(|pin| Wheel::read(kept.join(&pin.file))).collect::<Result<Vec<_>, _>>()?;
    let (add, remove, supply) = match *change {
        Change::Add(names, from) => (names, &[][..], from.map_or(Supply::Index(downloads.path()), Supply::Folder)),
        Change::Remove(names) => (&[][..], names, Supply::Folder(&kept)),
    };

    let mut sought = Vec::new();
    let (requested, mut pins, notes) = loop {
        let question = json!({
            "requested": before.requested, "add": add, "remove": remove, "wheels": wheels, "pinned": before.pins.len(),
        });
        let request = Request::new("_gradebox.added:plan").text(&question.to_string());
        let plan = installation.ask(&[request], ReadOnly::default())?.concat();
        match serde_json::from_slice(&plan).map_err(Stop::internal)? {
            Plan::Refused(why) => return Err(SetupError(why)),
            Plan::Ready { requested, pins, notes } => break (requested, pins, notes),
            Plan::Needs { needs, python } => {
                for need in needs {
                    if sought.contains(&need) {
                        return Err(need.refusal(&format!("no wheel of it fits, in version and for Python {python}")));
                    } else if sought.len() >= MOST_WHEELS {
                        return Err(need.refusal(&format!("that makes more than {MOST_WHEELS} packages")));
                    }
                    wheels.extend(supply.wheels(&need, &python)?);
                    sought.push(need);
                }
            }
        }
    };

    let mut chosen = Vec::new();
    for pin in &mut pins {
        let wheel = wheels.iter().find(|wheel| wheel.file == pin.file);
        let wheel = wheel.ok_or_else(|| Stop::internal("an unknown wheel was chosen"))?;
        pin.sha256 = sha256(&wheel.path)?;
        chosen.push(wheel);
    }
    let folder = format!("{SET}-{}", key(pins.iter().flat_map(|pin| [&pin.file, &pin.sha256])));
    store.ensure(&folder, |folder| fill(folder, &chosen, &installation))?;
    let after = Added { requested, pins, folder };
    let mut record = tempfile::NamedTempFile::new_in(&store.root).at(&store.root)?;
    let text = serde_json::to_vec_pretty(&after).at(&store.root)?;
    record.write_all(&text).and_then(|()| record.as_file().sync_all()).at(record.path())?;
    record.persist(store.root.join(RECORD)).at(&store.root)?;

    let removed = before.beyond(&after).map(|pin| format!("Removed {pin}"));
    let added = after.beyond(&before).map(|pin| format!("Added {pin}"));
    let lines: Vec<_> = removed.chain(added).chain(notes).collect();
    Ok(if lines.is_empty() { vec!["The packages stay as they were".to_owned()] } else { lines })
}

fn fill(folder: &Path, wheels: &[&Wheel], installation: &Arc<Installation>) -> Result<(), SetupError> {
    let site = folder.join(SITE);
    fs::create_dir(&site).at(&site)?;
    for wheel in wheels {
        wheel.unpack(&site)?;
        save(&folder.join(WHEELS), &wheel.file, &mut fs::File::open(&wheel.path).at(&wheel.path)?)?;
    }
    // No layer holds these packages, so without bytecode every run would compile them again.
    let names = cache::files(&site).filter_map(|file| Some(file.path().strip_prefix(&site).ok()?.to_str()?.to_owned()));
    let sources = names.filter(|name| Path::new(name).extension().is_some_and(|extension| extension == "py"));
    let requests: Vec<_> = sources.map(|name| Request::new("_gradebox.added:bytecode").text(&name)).collect();
    let mut files = ReadOnly::default();
    files.add_folder(PLACE, site.clone());
    for reply in installation.ask(&requests, files)? {
        if let Some(end) = memchr::memchr(0, &reply) {
            save(&site, &String::from_utf8_lossy(&reply[..end]), &mut &reply[end + 1..])?;
        }
    }
    Ok(())
}

/// Removes the folders of earlier records, which were left for runs that had begun, and gives their size.
pub(super) fn sweep(home: &Home) -> Result<u64, SetupError> {
    let store = store(home)?;
    let _lock = store.lock("record")?;
    let (current, mut freed) = (Added::read(home)?.folder, 0);
    store.retain(SET, |name, size| {
        freed += if name == current { 0 } else { size };
        name == current
    })?;
    Ok(freed)
}
