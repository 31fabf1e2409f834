//! Scratch space. It is held in the host's memory, so a guest writes to no real file system, leaves nothing behind
//! however the program ends, and lists its files in the same order everywhere.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use super::allowance::Allowance;
use super::call::{Claim, Resource};
use super::files::{LONGEST_PATH, below};
use super::{Call, Errno, lock};

pub(super) const ROOTS: [&str; 2] = ["tmp", "var/tmp"];

pub(super) fn is_root(path: &str) -> bool {
    ROOTS.contains(&path)
}

/// Whether `path` lies below one of the [`ROOTS`].
pub(super) fn holds(path: &str) -> bool {
    ROOTS.iter().any(|root| path.strip_prefix(root).is_some_and(|rest| rest.starts_with('/')))
}

/// Keys are whole paths, without the leading slash.
#[derive(Default)]
pub(super) struct Scratch {
    pub(super) entries: BTreeMap<String, Entry>,
    /// When an entry last came or went. Python's importer caches a folder until this changes.
    pub(super) modified: Duration,
}

pub(super) struct Entry {
    /// A folder has none.
    pub(super) file: Option<Arc<File>>,
    pub(super) _counted: Claim,
}

impl Scratch {
    fn is_folder(&self, path: &str) -> bool {
        is_root(path) || self.entries.get(path).is_some_and(|entry| entry.file.is_none())
    }

    fn check_parent(&self, path: &str) -> Result<(), Errno> {
        match path.rsplit_once('/') {
            Some((parent, _)) if self.is_folder(parent) => Ok(()),
            Some((parent, _)) if self.entries.contains_key(parent) => Err(Errno::Notdir),
            _ => Err(Errno::Noent),
        }
    }

    /// Checks that the entry at `path` is of this kind and could be removed.
    fn check_removable(&self, path: &str, folder: bool) -> Result<(), Errno> {
        match (self.entries.get(path).ok_or(Errno::Noent)?.file.is_none(), folder) {
            (true, false) => Err(Errno::Isdir),
            (false, true) => Err(Errno::Notdir),
            _ if below(&self.entries, path).next().is_some() => Err(Errno::Notempty),
            _ => Ok(()),
        }
    }

    fn touch(&mut self, now: Duration) {
        self.modified = now.max(self.modified + Duration::from_micros(1));
    }

    pub(super) fn insert(&mut self, path: &str, entry: Entry, now: Duration) -> Result<(), Errno> {
        self.check_parent(path)?;
        if self.entries.contains_key(path) {
            return Err(Errno::Exist);
        }
        self.entries.insert(path.to_owned(), entry);
        self.touch(now);
        Ok(())
    }

    pub(super) fn remove(&mut self, path: &str, folder: bool, now: Duration) -> Result<(), Errno> {
        self.check_removable(path, folder)?;
        self.entries.remove(path);
        self.touch(now);
        Ok(())
    }

    pub(super) fn rename(&mut self, from: &str, to: &str, now: Duration) -> Result<(), Errno> {
        let folder = self.entries.get(from).ok_or(Errno::Noent)?.file.is_none();
        self.check_parent(to)?;
        match to.strip_prefix(from) {
            Some("") => return Ok(()),
            Some(rest) if rest.starts_with('/') => return Err(Errno::Inval),
            _ if self.entries.contains_key(to) => self.check_removable(to, folder)?,
            _ => {}
        }
        let inside = below(&self.entries, from).map(|(rest, _)| format!("/{rest}"));
        let moved: Vec<String> = inside.chain([String::new()]).collect();
        if moved.iter().any(|rest| to.len() + rest.len() > LONGEST_PATH) {
            return Err(Errno::Nametoolong);
        }
        for rest in moved {
            let entry = self.entries.remove(&format!("{from}{rest}"));
            self.entries.extend(entry.map(|entry| (format!("{to}{rest}"), entry)));
        }
        self.touch(now);
        Ok(())
    }
}

/// A file's bytes count as disk until its name and its last descriptor are gone.
pub(super) struct File {
    pub(super) inode: u32,
    pub(super) content: Mutex<Content>,
}

pub(super) struct Content {
    pub(super) bytes: Vec<u8>,
    pub(super) modified: Duration,
    disk: Claim,
}

impl File {
    pub(super) fn new(call: &Arc<Call>) -> Self {
        let modified = call.state().clock.wall();
        let content = Content { bytes: Vec::new(), modified, disk: call.claim(Resource::Disk) };
        Self { inode: call.next_id(), content: Mutex::new(content) }
    }

    pub(super) fn len(&self) -> usize {
        lock(&self.content).bytes.len()
    }

    pub(super) async fn write_at(&self, allowance: Allowance<'_>, offset: usize, bytes: &[u8]) -> Result<(), Errno> {
        if bytes.is_empty() {
            return Ok(());
        }
        let end = offset.saturating_add(bytes.len());
        self.change(allowance, end, |content| content[offset..end].copy_from_slice(bytes)).await
    }

    pub(super) async fn set_len(&self, allowance: Allowance<'_>, len: usize) -> Result<(), Errno> {
        self.change(allowance, len, |content| {
            content.truncate(len);
            content.shrink_to_fit();
        })
        .await
    }

    /// Makes the file at least `len` long, lets `edit` write or shorten it, and settles the quota.
    async fn change(&self, allowance: Allowance<'_>, len: usize, edit: impl FnOnce(&mut Vec<u8>)) -> Result<(), Errno> {
        let mut extra = allowance.call.claim(Resource::Disk);
        let mut claimed = 0;
        // Another process may shorten the file while this one waits for room.
        while let missing @ 1.. = len.saturating_sub(self.len() + claimed) {
            extra.absorb(allowance.take(Resource::Disk, missing).await.ok_or(Errno::Nospc)?);
            claimed += missing;
        }
        let now = allowance.call.state().clock.wall();
        let content = &mut *lock(&self.content);
        let before = content.bytes.len();
        content.bytes.try_reserve(len.saturating_sub(before)).map_err(|_| Errno::Nospc)?;
        content.bytes.resize(len.max(before), 0);
        edit(&mut content.bytes);
        content.disk.absorb(extra);
        content.disk.shrink(before + claimed - content.bytes.len());
        content.modified = now;
        Ok(())
    }
}
