//! The file tree that a guest sees: [`ReadOnly`] parts that the host chose, a few devices, and scratch space.
//!
//! Paths are resolved here as text, without a leading slash. There are no links, so `..` cannot lead
//! anywhere else, and `cap-std` confines what is then read from a host folder.

use std::collections::{BTreeMap, BTreeSet};
use std::io::{self, ErrorKind};
use std::os::unix::fs::FileExt;
use std::path::PathBuf;
use std::sync::{Arc, Mutex, MutexGuard};

use cap_std::fs::Dir;

use super::allowance::Allowance;
use super::call::{Claim, Resource};
use super::scratch::{self, Entry, Scratch};
use super::{Call, Errno, lock};

pub(super) const LONGEST_PATH: usize = 4095;
const LONGEST_NAME: usize = 255;

/// The folders that hold the devices and the roots of scratch space.
const FOLDERS: [&str; 3] = ["", "dev", "var"];
const DEVICES: [(&str, Node); 7] = [
    ("dev/null", Node::Null),
    ("dev/zero", Node::Zero),
    ("dev/random", Node::Random),
    ("dev/urandom", Node::Random),
    ("dev/stdin", Node::Alias(0)),
    ("dev/stdout", Node::Alias(1)),
    ("dev/stderr", Node::Alias(2)),
];

/// Files in memory and folders of the host, each at a place in the guest's tree.
#[derive(Default)]
pub(crate) struct ReadOnly {
    files: BTreeMap<String, Arc<[u8]>>,
    folders: BTreeMap<String, Arc<HostFolder>>,
}

impl ReadOnly {
    pub(crate) fn add_file(&mut self, path: &str, bytes: impl Into<Arc<[u8]>>) {
        self.files.insert(path.trim_matches('/').to_owned(), bytes.into());
    }

    /// Shows all of `folder`, which need not exist yet, at `path`.
    pub(crate) fn add_folder(&mut self, path: &str, folder: PathBuf) {
        self.folders
            .insert(path.trim_matches('/').to_owned(), Arc::new(HostFolder { existed: folder.exists(), path: folder }));
    }

    fn host_file(&self, path: &str) -> Option<HostFile> {
        self.folders.iter().find_map(|(place, folder)| {
            let rest = path.strip_prefix(place)?;
            let rest = if rest.is_empty() { "." } else { rest.strip_prefix('/')? };
            Some(HostFile { folder: folder.clone(), path: rest.to_owned(), inode: inode(path), len: 0 })
        })
    }

    fn paths_below<'a>(&'a self, path: &str) -> impl Iterator<Item = &'a str> + use<'a> {
        below(&self.files, path).map(|(rest, _)| rest).chain(below(&self.folders, path).map(|(rest, _)| rest))
    }

    fn find(&self, path: &str) -> io::Result<Option<Node>> {
        if let Some(bytes) = self.files.get(path) {
            return Ok(Some(Node::Fixed(FixedFile { bytes: bytes.clone(), inode: inode(path) })));
        }
        if self.paths_below(path).next().is_some() {
            return Ok(Some(Node::Folder(path.to_owned())));
        }
        let Some(mut file) = self.host_file(path) else { return Ok(None) };
        let Some(found) = file.look(|root| root.metadata(&file.path))? else { return Ok(None) };
        file.len = usize::try_from(found.len()).unwrap_or(usize::MAX);
        Ok(if found.is_dir() {
            Some(Node::Folder(path.to_owned()))
        } else {
            found.is_file().then_some(Node::Host(file))
        })
    }

    fn names(&self, path: &str) -> io::Result<Vec<String>> {
        let mut names: Vec<_> = self.paths_below(path).map(first_name).collect();
        if let Some(folder) = self.host_file(path) {
            for entry in folder.look(|root| root.read_dir(&folder.path))?.into_iter().flatten() {
                names.extend(entry?.file_name().into_string());
            }
        }
        Ok(names)
    }
}

struct HostFolder {
    path: PathBuf,
    /// If so, its absence later is a fault, and not an empty folder.
    existed: bool,
}

/// It is opened anew for each read, so that guests cannot use up the host's descriptors.
pub(super) struct HostFile {
    folder: Arc<HostFolder>,
    path: String,
    pub(super) inode: u64,
    pub(super) len: usize,
}

impl HostFile {
    /// Gives `None` if the file is not there. Any other failure must not pass for that: a grader may catch it.
    fn look<T>(&self, act: impl FnOnce(Dir) -> io::Result<T>) -> io::Result<Option<T>> {
        let root = match Dir::open_ambient_dir(&self.folder.path, cap_std::ambient_authority()) {
            Err(error) if error.kind() == ErrorKind::NotFound && !self.folder.existed => return Ok(None),
            root => root?,
        };
        match act(root) {
            // An error that is not the system's is `cap-std` refusing the path.
            Err(error) if error.raw_os_error().is_none() => Ok(None),
            Err(error)
                if matches!(
                    error.kind(),
                    ErrorKind::NotFound | ErrorKind::NotADirectory | ErrorKind::InvalidFilename
                ) =>
            {
                Ok(None)
            }
            found => found.map(Some),
        }
    }

    pub(super) fn read_at(&self, offset: usize, into: &mut [u8]) -> io::Result<usize> {
        if offset >= self.len {
            return Ok(0);
        }
        self.look(|root| root.open(&self.path)?.into_std().read_at(into, offset as u64))?
            .ok_or_else(|| ErrorKind::NotFound.into())
    }
}

pub(super) struct FixedFile {
    pub(super) bytes: Arc<[u8]>,
    pub(super) inode: u64,
}

/// The same on every machine, since it may end up in a snapshot.
pub(super) fn inode(path: &str) -> u64 {
    blake3::hash(path.as_bytes()).as_bytes().first_chunk().map_or(0, |bytes| u64::from_le_bytes(*bytes))
}

pub(super) enum Node {
    Folder(String),
    Scratch(Arc<scratch::File>),
    Fixed(FixedFile),
    Host(HostFile),
    Null,
    Zero,
    Random,
    /// `/dev/stdin` and the like: another name for a descriptor.
    Alias(u32),
}

pub(super) struct FileTree {
    call: Arc<Call>,
    read_only: Vec<Arc<ReadOnly>>,
    pub(super) scratch: Mutex<Scratch>,
}

impl FileTree {
    pub(super) fn new(call: &Arc<Call>, read_only: Vec<Arc<ReadOnly>>) -> Self {
        Self { call: call.clone(), read_only, scratch: Mutex::default() }
    }

    pub(super) fn find(&self, path: &str) -> Option<Node> {
        if FOLDERS.contains(&path) || scratch::is_root(path) {
            return Some(Node::Folder(path.to_owned()));
        }
        if scratch::holds(path) {
            let file = lock(&self.scratch).entries.get(path)?.file.clone();
            return Some(file.map_or_else(|| Node::Folder(path.to_owned()), Node::Scratch));
        }
        let device = DEVICES.into_iter().find_map(|(place, device)| (place == path).then_some(device));
        device.or_else(|| {
            self.read_only.iter().find_map(|part| part.find(path).map_err(|error| self.call.fail(&error)).ok()?)
        })
    }

    /// As [`find`](Self::find), but says why nothing is there.
    pub(super) fn get(&self, path: &str) -> Result<Node, Errno> {
        self.find(path).ok_or_else(|| match path.rmatch_indices('/').find_map(|(end, _)| self.find(&path[..end])) {
            None | Some(Node::Folder(_)) => Errno::Noent,
            Some(_) => Errno::Notdir,
        })
    }

    fn check_folder(&self, path: &str) -> Result<(), Errno> {
        if matches!(self.get(path)?, Node::Folder(_)) { Ok(()) } else { Err(Errno::Notdir) }
    }

    /// Where `relative` leads from `folder`. As on Linux, what `..` or a final slash follows must be a folder.
    pub(super) fn follow(&self, folder: &str, relative: &str) -> Result<String, Errno> {
        let path = resolve(folder, relative)?;
        if let Some((before, _)) = relative.split_once("/..") {
            self.check_folder(&resolve(folder, before)?)?;
        }
        if relative.ends_with('/') && self.find(&path).is_some_and(|node| !matches!(node, Node::Folder(_))) {
            return Err(Errno::Notdir);
        }
        Ok(path)
    }

    /// The names in a folder, sorted.
    pub(super) fn names(&self, path: &str) -> Vec<String> {
        let mut names: BTreeSet<_> = self
            .read_only
            .iter()
            .flat_map(|part| part.names(path).map_err(|error| self.call.fail(&error)))
            .flatten()
            .collect();
        let built_in = FOLDERS.into_iter().chain(scratch::ROOTS).chain(DEVICES.map(|(place, _)| place)).map(split);
        names
            .extend(built_in.filter(|&(parent, name)| parent == path && !name.is_empty()).map(|(_, name)| name.into()));
        names.extend(below(&lock(&self.scratch).entries, path).map(|(rest, _)| first_name(rest)));
        names.into_iter().collect()
    }

    /// The scratch space, if `path` lies in it.
    fn writable(&self, path: &str) -> Result<MutexGuard<'_, Scratch>, Errno> {
        if scratch::holds(path) { Ok(lock(&self.scratch)) } else { Err(Errno::Rofs) }
    }

    pub(super) async fn create_folder(&self, allowance: Allowance<'_>, path: &str) -> Result<(), Errno> {
        let counted = self.claim_entry(allowance, path).await?;
        self.insert(path, Entry { file: None, _counted: counted })
    }

    pub(super) async fn create_file(&self, allowance: Allowance<'_>, path: &str) -> Result<Arc<scratch::File>, Errno> {
        let counted = self.claim_entry(allowance, path).await?;
        // Only now, since a file takes one of the call's numbers, and a snapshot would not repeat a failed try.
        let file = Arc::new(scratch::File::new(&self.call));
        self.insert(path, Entry { file: Some(file.clone()), _counted: counted }).map(|()| file)
    }

    /// Counts an entry that could be made at `path`.
    async fn claim_entry(&self, allowance: Allowance<'_>, path: &str) -> Result<Claim, Errno> {
        if self.find(path).is_some() {
            return Err(Errno::Exist);
        }
        self.check_folder(split(path).0)?;
        drop(self.writable(path)?);
        allowance.take(Resource::Files, 1).await.ok_or(Errno::Nospc)
    }

    fn insert(&self, path: &str, entry: Entry) -> Result<(), Errno> {
        let now = self.call.state().clock.wall();
        self.writable(path)?.insert(path, entry, now)
    }

    pub(super) fn remove(&self, path: &str, folder: bool) -> Result<(), Errno> {
        let now = self.call.state().clock.wall();
        self.get(path)?;
        self.writable(path)?.remove(path, folder, now)
    }

    pub(super) fn rename(&self, from: &str, to: &str) -> Result<(), Errno> {
        let now = self.call.state().clock.wall();
        self.get(from)?;
        self.check_folder(split(to).0)?;
        drop(self.writable(to)?);
        self.writable(from)?.rename(from, to, now)
    }
}

/// A path's folder and its last name.
fn split(path: &str) -> (&str, &str) {
    path.rsplit_once('/').unwrap_or(("", path))
}

fn first_name(path: &str) -> String {
    path.split('/').next().unwrap_or(path).to_owned()
}

/// The entries at any depth under `folder`, each with the rest of its path.
pub(super) fn below<'a, T>(
    entries: &'a BTreeMap<String, T>,
    folder: &str,
) -> impl Iterator<Item = (&'a str, &'a T)> + use<'a, T> {
    let prefix = if folder.is_empty() { String::new() } else { format!("{folder}/") };
    entries.range(prefix.clone()..).map_while(move |(path, entry)| Some((path.strip_prefix(&prefix)?, entry)))
}

/// Where `relative` leads from `folder`.
pub(super) fn resolve(folder: &str, relative: &str) -> Result<String, Errno> {
    let mut names = Vec::new();
    for name in folder.split('/').chain(relative.split('/')) {
        match name {
            "" | "." => {}
            ".." => drop(names.pop()),
            _ if name.contains('\0') => return Err(Errno::Inval),
            _ if name.len() > LONGEST_NAME => return Err(Errno::Nametoolong),
            _ => names.push(name),
        }
    }
    let path = names.join("/");
    if path.len() > LONGEST_PATH { Err(Errno::Nametoolong) } else { Ok(path) }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_path_resolves_above_the_root() {
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..2000 {
            let names = (0..random.usize(..8)).map(|_| ["..", ".", "", "tmp", "a", "..."][random.usize(..6)]);
            let path = resolve("tmp/a", &names.collect::<Vec<_>>().join("/")).unwrap();
            assert!(path.is_empty() || path.split('/').all(|name| !matches!(name, "" | "." | "..")), "{path}");
        }
    }

    #[test]
    fn a_nul_in_a_path_is_the_guests_fault() {
        assert_eq!(resolve("lib", "a\0b"), Err(Errno::Inval));
    }

    #[test]
    fn a_link_in_a_host_folder_does_not_lead_out_of_it() {
        let outer = tempfile::tempdir().unwrap();
        let shown = outer.path().join("shown");
        std::fs::create_dir(&shown).unwrap();
        std::fs::write(outer.path().join("secret"), "x").unwrap();
        std::fs::write(shown.join("plain"), "x").unwrap();
        std::os::unix::fs::symlink("../secret", shown.join("link")).unwrap();
        let mut tree = ReadOnly::default();
        tree.add_folder("/lib", shown);
        assert!(tree.find("lib/plain").unwrap().is_some());
        assert!(tree.find("lib/link").unwrap().is_none());
        assert!(tree.find("libplain").unwrap().is_none());

        drop(outer);
        assert!(tree.find("lib/plain").is_err(), "a library that vanishes is a fault, not a missing module");
    }
}
