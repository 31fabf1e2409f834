//! The file tree that a guest sees: [`ReadOnly`] parts that the host chose, a few devices, and `/tmp`.
//!
//! Paths are resolved here as text, without a leading slash. There are no links, so `..` cannot lead
//! anywhere else, and `cap-std` confines what is then read from a host folder.

use std::collections::{BTreeMap, BTreeSet};
use std::os::unix::fs::FileExt;
use std::path::PathBuf;
use std::sync::{Arc, Mutex, MutexGuard};

use cap_std::fs::Dir;

use super::call::Resource;
use super::scratch::{self, Entry, Scratch};
use super::{Call, Errno, lock};

pub(super) const LONGEST_PATH: usize = 4095;
const LONGEST_NAME: usize = 255;

/// Files in memory and folders of the host, each at a place in the guest's tree.
#[derive(Default)]
pub(crate) struct ReadOnly {
    files: BTreeMap<String, Arc<[u8]>>,
    folders: BTreeMap<String, Arc<PathBuf>>,
}

impl ReadOnly {
    pub(crate) fn add_file(&mut self, path: &str, bytes: impl Into<Arc<[u8]>>) {
        self.files.insert(path.trim_matches('/').to_owned(), bytes.into());
    }

    /// Shows all of `folder`, which need not exist yet, at `path`.
    pub(crate) fn add_folder(&mut self, path: &str, folder: PathBuf) {
        self.folders.insert(path.trim_matches('/').to_owned(), Arc::new(folder));
    }

    fn host_file(&self, path: &str) -> Option<HostFile> {
        self.folders.iter().find_map(|(place, folder)| {
            let rest = path.strip_prefix(place)?;
            let rest = if rest.is_empty() { "." } else { rest.strip_prefix('/')? };
            Some(HostFile { folder: folder.clone(), path: rest.to_owned(), len: 0 })
        })
    }

    fn paths_below<'a>(&'a self, path: &str) -> impl Iterator<Item = &'a str> + use<'a> {
        below(&self.files, path).map(|(rest, _)| rest).chain(below(&self.folders, path).map(|(rest, _)| rest))
    }

    fn find(&self, path: &str) -> Option<Node> {
        if let Some(bytes) = self.files.get(path) {
            return Some(Node::Fixed(bytes.clone()));
        }
        if self.paths_below(path).next().is_some() {
            return Some(Node::Folder(path.to_owned()));
        }
        let mut file = self.host_file(path)?;
        let found = file.root().and_then(|root| root.metadata(&file.path)).ok()?;
        file.len = usize::try_from(found.len()).ok()?;
        if found.is_dir() { Some(Node::Folder(path.to_owned())) } else { found.is_file().then_some(Node::Host(file)) }
    }

    fn names(&self, path: &str) -> Vec<String> {
        let listing = self.host_file(path).and_then(|file| file.root().and_then(|root| root.read_dir(file.path)).ok());
        let on_host = listing.into_iter().flatten().filter_map(|entry| entry.ok()?.file_name().into_string().ok());
        self.paths_below(path).map(first_name).chain(on_host).collect()
    }
}

/// It is opened anew for each read, so that guests cannot use up the host's descriptors.
pub(super) struct HostFile {
    folder: Arc<PathBuf>,
    path: String,
    pub(super) len: usize,
}

impl HostFile {
    fn root(&self) -> std::io::Result<Dir> {
        Dir::open_ambient_dir(&*self.folder, cap_std::ambient_authority())
    }

    pub(super) fn read_at(&self, offset: usize, into: &mut [u8]) -> Result<usize, Errno> {
        let file = self.root().and_then(|root| root.open(&self.path));
        file.and_then(|file| file.into_std().read_at(into, offset as u64)).map_err(|_| Errno::Io)
    }
}

pub(super) enum Node {
    Folder(String),
    Scratch(Arc<scratch::File>),
    Fixed(Arc<[u8]>),
    Host(HostFile),
    Null,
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
        match path {
            "" | "tmp" | "dev" => Some(Node::Folder(path.to_owned())),
            "dev/null" => Some(Node::Null),
            "dev/random" | "dev/urandom" => Some(Node::Random),
            "dev/stdin" => Some(Node::Alias(0)),
            "dev/stdout" => Some(Node::Alias(1)),
            "dev/stderr" => Some(Node::Alias(2)),
            _ if is_scratch(path) => {
                let file = lock(&self.scratch).entries.get(path)?.file.clone();
                Some(file.map_or_else(|| Node::Folder(path.to_owned()), Node::Scratch))
            }
            _ => self.read_only.iter().find_map(|part| part.find(path)),
        }
    }

    /// The names in a folder, sorted.
    pub(super) fn names(&self, path: &str) -> Vec<String> {
        let mut names: BTreeSet<_> = self.read_only.iter().flat_map(|part| part.names(path)).collect();
        if path.is_empty() {
            names.extend(["dev".into(), "tmp".into()]);
        } else {
            names.extend(below(&lock(&self.scratch).entries, path).map(|(rest, _)| first_name(rest)));
        }
        names.into_iter().collect()
    }

    /// The scratch space, if `path` lies in it.
    fn writable(&self, path: &str) -> Result<MutexGuard<'_, Scratch>, Errno> {
        if is_scratch(path) { Ok(lock(&self.scratch)) } else { Err(Errno::Rofs) }
    }

    /// Adds `file`, or a folder if there is none.
    pub(super) async fn create(&self, path: &str, file: Option<Arc<scratch::File>>) -> Result<(), Errno> {
        if self.find(path).is_some() {
            return Err(Errno::Exist);
        }
        drop(self.writable(path)?);
        let mut counted = self.call.claim(Resource::Files);
        if !counted.grow(1).await {
            return Err(Errno::Nospc);
        }
        let now = self.call.state().clock.wall();
        self.writable(path)?.insert(path, Entry { file, _counted: counted }, now)
    }

    pub(super) fn remove(&self, path: &str, folder: bool) -> Result<(), Errno> {
        let now = self.call.state().clock.wall();
        self.find(path).ok_or(Errno::Noent)?;
        self.writable(path)?.remove(path, folder, now)
    }

    pub(super) fn rename(&self, from: &str, to: &str) -> Result<(), Errno> {
        let now = self.call.state().clock.wall();
        drop(self.writable(to)?);
        self.writable(from)?.rename(from, to, now)
    }
}

fn is_scratch(path: &str) -> bool {
    path.starts_with("tmp/")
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
    fn a_link_in_a_host_folder_does_not_lead_out_of_it() {
        let outer = tempfile::tempdir().unwrap();
        let shown = outer.path().join("shown");
        std::fs::create_dir(&shown).unwrap();
        std::fs::write(outer.path().join("secret"), "x").unwrap();
        std::fs::write(shown.join("plain"), "x").unwrap();
        std::os::unix::fs::symlink("../secret", shown.join("link")).unwrap();
        let mut tree = ReadOnly::default();
        tree.add_folder("/lib", shown);
        assert!(tree.find("lib/plain").is_some());
        assert!(tree.find("lib/link").is_none());
        assert!(tree.find("libplain").is_none());
    }
}
