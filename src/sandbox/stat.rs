//! What WASI says about a file: its [`Filestat`], and its entry in a folder's listing. None of it is the host's,
//! since it may end up in a snapshot.

use std::time::Duration;

use wasmtime_wasi::p1::types::{Errno, Filestat, Filetype};

use super::clock::{STOPPED_DATE, nanoseconds};
use super::descriptor::Target;
use super::files::{FileTree, Node, inode, resolve};
use super::{lock, scratch};

impl FileTree {
    pub(super) fn stat(&self, target: &Target) -> Filestat {
        let (ino, size, modified) = match target {
            Target::Node(Node::Folder(path)) if scratch::is_root(path) || scratch::holds(path) => {
                (inode(path), 0, lock(&self.scratch).modified)
            }
            Target::Node(Node::Folder(path)) => (inode(path), 0, STOPPED_DATE),
            Target::Node(Node::Scratch(file)) => (file.inode.into(), file.len(), lock(&file.content).modified),
            Target::Node(Node::Fixed(file)) => (file.inode, file.bytes.len(), fixed_date(file.inode)),
            Target::Node(Node::Host(file)) => (file.inode, file.len, fixed_date(file.inode)),
            _ => (0, 0, STOPPED_DATE),
        };
        let (filetype, time) = (filetype(target), nanoseconds(modified));
        Filestat { dev: 1, ino, filetype, nlink: 1, size: size as u64, atim: time, mtim: time, ctim: time }
    }

    /// The first `len` bytes of the entries for `names` in `folder`, from the one numbered `first` on.
    pub(super) fn entries(&self, folder: &str, names: &[String], first: usize, len: usize) -> Result<Vec<u8>, Errno> {
        let mut entries = Vec::new();
        for (index, name) in names.iter().enumerate().skip(first) {
            if entries.len() >= len {
                break;
            }
            if let Some(node) = self.find(&resolve(folder, name)?) {
                let found = self.stat(&Target::Node(node));
                entries.extend((index as u64 + 1).to_le_bytes());
                entries.extend(found.ino.max(1).to_le_bytes());
                entries.extend(u32::try_from(name.len()).map_err(|_| Errno::Nametoolong)?.to_le_bytes());
                entries.extend([u8::from(found.filetype), 0, 0, 0]);
                entries.extend(name.bytes());
            }
        }
        entries.truncate(len);
        Ok(entries)
    }
}

pub(super) fn filetype(target: &Target) -> Filetype {
    match target {
        Target::Node(Node::Folder(_)) => Filetype::Directory,
        Target::Node(Node::Scratch(_) | Node::Fixed(_) | Node::Host(_)) => Filetype::RegularFile,
        Target::Node(_) => Filetype::CharacterDevice,
        Target::Pipe(_) | Target::Sink(_) => Filetype::Unknown,
    }
}

/// A date for a read-only file. Files of one size and date pass for equal, so each has its own.
fn fixed_date(inode: u64) -> Duration {
    STOPPED_DATE.saturating_sub(Duration::from_millis(inode % (1 << 34)))
}
