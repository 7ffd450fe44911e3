//! The directories that hold unsaved work.
//!
//! Each window has its own directory and holds a file lock in it, so an unlocked directory belongs to a
//! process that has ended.

use std::cmp::Reverse;
use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};

use crate::error::{AppError, Result};
use flowmat::scene::Source;

pub const MANIFEST_NAME: &str = "work.json";

/// The parent of the backup directories.
pub fn get_backup_root(data_directory: &Path) -> PathBuf {
    data_directory.join("unsaved")
}

/// A readable file name that is specific to the full path of `source`.
pub fn create_backup_name(source: &Source) -> String {
    format!("{}-{:08x}", source.stem(), crc32fast::hash(source.to_string().as_bytes()))
}

pub struct BackupDirectory {
    path: PathBuf,
    _lock: File,
}

impl BackupDirectory {
    pub fn create(root: &Path, scene: &Source) -> Result<Self> {
        let prefix = create_backup_name(scene) + "-";
        let create = || {
            std::fs::create_dir_all(root)?;
            Self::acquire_lock(tempfile::Builder::new().prefix(&prefix).tempdir_in(root)?.keep())
        };
        create().map_err(|cause| AppError::write(root, cause))
    }

    /// Locks and returns the backups of `scene` that ended processes left, newest first.
    pub fn find_orphans(root: &Path, scene: &Source) -> Vec<Self> {
        let prefix = create_backup_name(scene);
        let mut orphans = vec![];
        for entry in root.read_dir().into_iter().flatten().flatten() {
            if entry.file_name().to_string_lossy().starts_with(&prefix)
                && let Ok(modified) =
                    entry.path().join(MANIFEST_NAME).metadata().and_then(|file| file.modified())
                && let Ok(directory) = Self::acquire_lock(entry.path())
            {
                orphans.push((modified, directory));
            }
        }
        orphans.sort_by_key(|(modified, _)| Reverse(*modified));
        orphans.into_iter().map(|(_, directory)| directory).collect()
    }

    fn acquire_lock(path: PathBuf) -> io::Result<Self> {
        let lock = File::create(path.join("lock"))?;
        lock.try_lock()?;
        Ok(Self { path, _lock: lock })
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    pub fn remove(self) -> Result<()> {
        match std::fs::remove_dir_all(&self.path) {
            Err(cause) if cause.kind() != io::ErrorKind::NotFound => Err(AppError::write(&self.path, cause)),
            _ => Ok(()),
        }
    }
}
