//! [`Files`] is the host's way into a process's `/tmp`: it puts files there before the guest starts, and takes
//! them out after it has ended, however it ended.

use std::sync::Arc;

use super::allowance::Allowance;
use super::files::{FileTree, Node, resolve};
use super::{Call, Errno, Process, lock};

/// Paths are relative to `/tmp`, and all that is written counts toward the call's limits.
pub(crate) struct Files {
    call: Arc<Call>,
    tree: Arc<FileTree>,
}

impl Files {
    pub(crate) fn of(process: &Process) -> Self {
        Self { call: process.call.clone(), tree: process.tree.clone() }
    }

    /// Makes a new file, and the folders that lead to it.
    pub(crate) async fn write(&self, path: &str, bytes: &[u8]) -> Result<(), Errno> {
        let (path, allowance) = (locate(path)?, Allowance { call: &self.call, headroom: 0 });
        for (end, _) in path.match_indices('/') {
            if self.tree.find(&path[..end]).is_none() {
                self.tree.create_folder(allowance, &path[..end]).await?;
            }
        }
        self.tree.create_file(allowance, &path).await?.write_at(allowance, 0, bytes).await
    }

    /// Shows `look` a file's bytes, if `path` names one.
    pub(crate) fn read<T>(&self, path: &str, look: impl FnOnce(&[u8]) -> T) -> Option<T> {
        match self.tree.find(&locate(path).ok()?)? {
            Node::Scratch(file) => Some(look(&lock(&file.content).bytes)),
            _ => None,
        }
    }
}

fn locate(path: &str) -> Result<String, Errno> {
    resolve(if path.starts_with('/') { "" } else { "tmp" }, path)
}
