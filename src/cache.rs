//! The private cache: folders that are built once, under a lock, and get their name only when complete.
//! So a kill, a full disk or a second install at the same time leaves nothing half-made in use.

use std::fs::{self, DirBuilder, File, Permissions};
use std::io;
use std::os::unix::fs::{DirBuilderExt, MetadataExt, PermissionsExt};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

const WRITABLE_BY_OTHERS: u32 = 0o022;

/// Why the interpreter, its packages or a compiled module could not be set up.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{0}")]
pub struct SetupError(pub(crate) String);

/// Names the path in an I/O error.
pub(crate) trait At<T> {
    fn at(self, path: &Path) -> Result<T, SetupError>;
}

impl<T, E: Into<io::Error>> At<T> for Result<T, E> {
    fn at(self, path: &Path) -> Result<T, SetupError> {
        self.map_err(Into::into).map_err(|error: io::Error| {
            let hint = match error.kind() {
                io::ErrorKind::StorageFull | io::ErrorKind::PermissionDenied | io::ErrorKind::ReadOnlyFilesystem => {
                    "\nhint: set GRADEBOX_HOME to a folder that you can write to, with 2 GB free"
                }
                _ => "",
            };
            SetupError(format!("{}: {error}{hint}", path.display()))
        })
    }
}

pub(crate) struct Cache {
    pub(crate) root: PathBuf,
}

impl Cache {
    /// Native code is loaded from here, so nobody else may be able to write to it.
    pub(crate) fn open(root: PathBuf) -> Result<Self, SetupError> {
        DirBuilder::new().recursive(true).mode(0o700).create(&root).at(&root)?;
        let found = fs::metadata(&root).at(&root)?;
        if ![0, rustix::process::geteuid().as_raw()].contains(&found.uid()) || found.mode() & WRITABLE_BY_OTHERS != 0 {
            return Err(SetupError(format!(
                "{} belongs to another user or can be written by others, and gradebox runs code from it\n\
                 hint: remove it, or set GRADEBOX_HOME to a folder of your own",
                root.display()
            )));
        }
        Ok(Self { root })
    }

    /// The folder `name`, which `build` fills unless it exists.
    pub(crate) fn ensure<E: From<SetupError>>(
        &self,
        name: &str,
        build: impl FnOnce(&Path) -> Result<(), E>,
    ) -> Result<PathBuf, E> {
        let folder = self.root.join(name);
        if folder.exists() {
            return Ok(folder);
        }
        // One lock and one staging folder for each kind, so that the next build clears what a killed one left.
        let kind = kind_of(name);
        let _lock = self.lock(kind)?;
        if !folder.exists() {
            let staging = self.root.join(format!(".{kind}.partial"));
            remove(&staging)?;
            DirBuilder::new().mode(0o700).create(&staging).at(&staging)?;
            let outcome = build(&staging)
                .and_then(|()| Ok(seal(&staging).and_then(|()| fs::rename(&staging, &folder)).at(&folder)?));
            remove(&staging)?;
            outcome?;
        }
        Ok(folder)
    }

    /// The folder `name`, which now counts as the newest if it exists.
    pub(crate) fn mark_used(&self, name: &str) -> PathBuf {
        let folder = self.root.join(name);
        drop(File::open(&folder).and_then(|opened| opened.set_modified(SystemTime::now())));
        folder
    }

    /// Marks the folder `name` as used, and keeps it from [`drop_unused`](Self::drop_unused) until the file is dropped.
    pub(crate) fn hold(&self, name: &str) -> Option<File> {
        File::open(self.mark_used(name)).ok().filter(|folder| folder.lock_shared().is_ok())
    }

    /// Removes the folders of this kind that nobody holds, or has used for as long as `age`.
    pub(crate) fn drop_unused(&self, kind: &str, age: Duration) -> Result<(), SetupError> {
        let is_unused = |name: &str| {
            File::open(self.root.join(name)).is_ok_and(|folder| {
                let used = folder.metadata().and_then(|found| found.modified());
                used.is_ok_and(|used| used.elapsed().is_ok_and(|since| since > age)) && folder.try_lock().is_ok()
            })
        };
        // Usually there is none, and the lock may be held for a long build.
        if self.names()?.iter().any(|name| kind_of(name) == kind && is_unused(name)) {
            self.retain(kind, |name, _| !is_unused(name))?;
        }
        Ok(())
    }

    /// Held until the file is dropped.
    pub(crate) fn lock(&self, kind: &str) -> Result<File, SetupError> {
        let path = self.root.join(format!(".{kind}.lock"));
        File::create(&path).and_then(|file| file.lock().map(|()| file)).at(&path)
    }

    /// The finished folders, newest first.
    fn names(&self) -> Result<Vec<String>, SetupError> {
        let mut found: Vec<_> = fs::read_dir(&self.root).and_then(Iterator::collect).at(&self.root)?;
        found.sort_by_cached_key(|entry: &fs::DirEntry| {
            std::cmp::Reverse(entry.metadata().and_then(|it| it.modified()).ok())
        });
        let names = found.iter().filter_map(|entry| entry.file_name().into_string().ok());
        Ok(names.filter(|name| !name.starts_with('.')).collect())
    }

    /// The finished folders with their sizes, newest first.
    pub(crate) fn entries(&self) -> Result<Vec<(String, u64)>, SetupError> {
        Ok(self.names()?.iter().map(|name| (name.clone(), size(&self.root.join(name)))).collect())
    }

    /// Removes the oldest folders of this kind until the rest fit in `bytes`.
    pub(crate) fn trim(&self, kind: &str, bytes: u64) -> Result<(), SetupError> {
        let mut kept = 0;
        self.retain(kind, |_, size| {
            kept += size.max(1);
            kept <= bytes
        })
    }

    /// Asks `keep` about each folder of this kind by name and size, newest first, and removes those it refuses.
    pub(crate) fn retain(&self, kind: &str, mut keep: impl FnMut(&str, u64) -> bool) -> Result<(), SetupError> {
        let _lock = self.lock(kind)?;
        let staging = self.root.join(format!(".{kind}.partial"));
        remove(&staging)?;
        for name in self.names()?.iter().filter(|name| kind_of(name) == kind) {
            if !keep(name, size(&self.root.join(name))) {
                // The name goes first, so that a kill cannot leave part of a folder under it.
                fs::rename(self.root.join(name), &staging).at(&staging)?;
                remove(&staging)?;
            }
        }
        Ok(())
    }

    /// Removes everything, and says how many bytes that freed.
    pub(crate) fn clear(&self) -> Result<u64, SetupError> {
        let before = size(&self.root);
        for entry in fs::read_dir(&self.root).at(&self.root)?.flatten() {
            if let Some(kind) = entry.file_name().to_string_lossy().trim_start_matches('.').split(['-', '.']).next() {
                self.trim(kind, 0)?;
            }
        }
        Ok(before.saturating_sub(size(&self.root)))
    }
}

/// A short name for all that went into a folder.
pub(crate) fn key<T: AsRef<[u8]>>(parts: impl IntoIterator<Item = T>) -> String {
    let mut hasher = blake3::Hasher::new();
    for part in parts {
        hasher.update(&part.as_ref().len().to_le_bytes()).update(part.as_ref());
    }
    hasher.finalize().to_hex()[..32].to_owned()
}

fn kind_of(name: &str) -> &str {
    name.split_once('-').map_or(name, |(kind, _)| kind)
}

fn remove(folder: &Path) -> Result<(), SetupError> {
    if folder.exists() { fs::remove_dir_all(folder).at(folder) } else { Ok(()) }
}

pub(crate) fn files(path: &Path) -> impl Iterator<Item = walkdir::DirEntry> {
    walkdir::WalkDir::new(path).into_iter().flatten().filter(|entry| entry.file_type().is_file())
}

/// Puts a built folder on disk, open to the cache's readers and, whatever the umask, to no other writer.
fn seal(folder: &Path) -> io::Result<()> {
    for entry in walkdir::WalkDir::new(folder).min_depth(1) {
        let file = File::open(entry?.path())?;
        file.set_permissions(Permissions::from_mode(file.metadata()?.mode() & !WRITABLE_BY_OTHERS))?;
        file.sync_all()?;
    }
    fs::set_permissions(folder, Permissions::from_mode(0o755))
}

fn size(path: &Path) -> u64 {
    files(path).filter_map(|file| file.metadata().ok()).map(|file| file.len()).sum()
}

#[cfg(test)]
mod tests {
    use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};

    use super::*;

    fn write(folder: &Path, name: &str) -> Result<(), SetupError> {
        fs::write(folder.join(name), "12345").at(folder)
    }

    #[test]
    fn a_failed_or_killed_build_leaves_nothing_in_use() {
        let home = tempfile::tempdir().unwrap();
        let cache = Cache::open(home.path().join("cache")).unwrap();
        let full =
            |folder: &Path| write(folder, "half").and(Err(io::Error::from(io::ErrorKind::StorageFull)).at(folder));
        assert!(cache.ensure("thing-1", full).unwrap_err().0.contains("GRADEBOX_HOME"));
        assert_eq!(cache.entries().unwrap(), []);

        fs::create_dir(cache.root.join(".thing.partial")).unwrap();
        write(&cache.root.join(".thing.partial"), "stale").unwrap();
        cache.ensure("thing-1", |folder| write(folder, "whole")).unwrap();
        assert_eq!(cache.entries().unwrap(), [("thing-1".to_owned(), 5)]);
        assert_eq!(cache.clear().unwrap(), 5);
        assert_eq!(cache.entries().unwrap(), []);
    }

    #[test]
    fn installs_at_the_same_time_build_once() {
        let home = tempfile::tempdir().unwrap();
        let builds = AtomicUsize::new(0);
        let install = || {
            let built = Cache::open(home.path().join("cache")).unwrap().ensure("thing-1", |folder| {
                builds.fetch_add(1, SeqCst);
                std::thread::sleep(Duration::from_millis(20));
                write(folder, "whole")
            });
            assert!(built.unwrap().join("whole").exists());
        };
        std::thread::scope(|scope| (0..4).for_each(|_| drop(scope.spawn(install))));
        assert_eq!(builds.load(SeqCst), 1);
    }

    #[test]
    fn trimming_drops_what_was_used_longest_ago() {
        let home = tempfile::tempdir().unwrap();
        let cache = Cache::open(home.path().join("cache")).unwrap();
        for (day, name) in [(1, "thing-1"), (2, "thing-2"), (3, "thing-3")] {
            let folder = cache.ensure(name, |folder| write(folder, "whole")).unwrap();
            let made = SystemTime::UNIX_EPOCH + Duration::from_hours(24 * day);
            File::open(folder).unwrap().set_modified(made).unwrap();
        }
        cache.mark_used("thing-1");
        cache.trim("thing", 10).unwrap();
        assert_eq!(cache.entries().unwrap(), [("thing-1".to_owned(), 5), ("thing-3".to_owned(), 5)]);
    }

    #[test]
    fn only_what_is_old_and_held_by_nobody_is_dropped() {
        let home = tempfile::tempdir().unwrap();
        let cache = Cache::open(home.path().join("cache")).unwrap();
        for name in ["thing-new", "thing-old", "thing-held", "other-old"] {
            cache.ensure(name, |folder| write(folder, "whole")).unwrap();
        }
        let _held = cache.hold("thing-held");
        for name in ["thing-old", "thing-held", "other-old"] {
            File::open(cache.root.join(name)).unwrap().set_modified(SystemTime::UNIX_EPOCH).unwrap();
        }
        cache.drop_unused("thing", Duration::from_hours(24)).unwrap();
        let mut left = cache.names().unwrap();
        left.sort();
        assert_eq!(left, ["other-old", "thing-held", "thing-new"]);
    }

    #[test]
    fn what_is_built_cannot_be_written_by_others_whatever_the_umask() {
        let home = tempfile::tempdir().unwrap();
        let mode = |path: &Path| fs::metadata(path).unwrap().mode() & 0o777;
        let built = Cache::open(home.path().join("cache")).unwrap().ensure("thing-1", |folder| {
            assert_eq!(mode(folder), 0o700);
            write(folder, "code")?;
            fs::set_permissions(folder.join("code"), Permissions::from_mode(0o666)).at(folder)
        });
        let built = built.unwrap();
        assert_eq!([mode(&built), mode(&built.join("code"))], [0o755, 0o644]);
    }

    #[test]
    fn a_cache_that_others_can_write_is_refused() {
        let home = tempfile::tempdir().unwrap();
        fs::set_permissions(home.path(), Permissions::from_mode(0o777)).unwrap();
        assert!(Cache::open(home.path().into()).is_err_and(|error| error.0.contains("written by others")));
    }
}
