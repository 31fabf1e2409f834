//! [`Files`] is the host's way into a process's `/tmp`: it puts files there before the guest starts, and takes
//! them out after it has ended, however it ended.

use std::sync::Arc;

use super::files::{FileTree, Node, resolve};
use super::scratch::File;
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
        let path = locate(path)?;
        for (end, _) in path.match_indices('/') {
            if self.tree.find(&path[..end]).is_none() {
                self.tree.create(&path[..end], None).await?;
            }
        }
        let file = Arc::new(File::new(&self.call));
        self.tree.create(&path, Some(file.clone())).await?;
        file.write_at(0, bytes).await
    }

    /// A file's bytes, if `path` names one.
    pub(crate) fn read(&self, path: &str) -> Option<Vec<u8>> {
        match self.tree.find(&locate(path).ok()?)? {
            Node::Scratch(file) => Some(lock(&file.content).bytes.clone()),
            _ => None,
        }
    }
}

fn locate(path: &str) -> Result<String, Errno> {
    resolve(if path.starts_with('/') { "" } else { "tmp" }, path)
}
