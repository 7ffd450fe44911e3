//! Atomic replacement of one or several files.

use std::collections::HashSet;
use std::fs::File;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use tempfile::{NamedTempFile, TempPath};

use super::digest::embed_digest;
use super::overwrite::Overwrite;
use super::paths::parent_directory;
use crate::error::{AppError, Result};
use crate::interrupt::InterruptGuard;

/// The limit that Linux sets on a chain of symbolic links.
const MAX_LINK_DEPTH: usize = 40;

/// Replaces several files, all or none. Dropping it without [`Transaction::commit`] removes its
/// temporary files and the directories that it created.
///
/// Ctrl-C is deferred while it exists, so a long loop must poll [`crate::interrupt::check`].
pub struct Transaction {
    entries: Vec<Entry>,
    destinations: HashSet<PathBuf>,
    /// In the order of creation.
    created_directories: Vec<PathBuf>,
    interrupt_guard: InterruptGuard,
}

struct Entry {
    /// As the caller gave it, for messages.
    path: PathBuf,
    /// With symbolic links resolved.
    destination: PathBuf,
    temporary_path: TempPath,
}

/// A temporary file for streamed output. It must be complete when its transaction commits.
pub struct StagedFile {
    pub file: File,
    /// For another process to write to.
    pub temporary_path: PathBuf,
}

/// Replaces one file atomically.
pub fn write_file(path: &Path, contents: &[u8], overwrite: Overwrite) -> Result<()> {
    let mut transaction = Transaction::new();
    transaction.write(path, contents, overwrite)?;
    transaction.commit()
}

/// Fails if `path` cannot or may not be written. Changes nothing; call it before long work.
pub fn check_writable(path: &Path, overwrite: Overwrite) -> Result<()> {
    overwrite.check(path, None)?;
    let to_write_error = |cause| AppError::write(path, cause);
    let destination = resolve_destination(path).map_err(to_write_error)?;
    create_temporary_file(&destination).map_err(to_write_error)?;
    Ok(())
}

impl Transaction {
    pub fn new() -> Self {
        Self {
            entries: vec![],
            destinations: HashSet::new(),
            created_directories: vec![],
            interrupt_guard: InterruptGuard::new(),
        }
    }

    /// Creates `directory` and its missing ancestors.
    pub fn create_directory(&mut self, directory: &Path) -> Result<()> {
        let missing = directory.ancestors().take_while(|ancestor| !ancestor.is_empty() && !ancestor.exists());
        self.created_directories.extend(Vec::from_iter(missing).into_iter().rev().map(Path::to_owned));
        std::fs::create_dir_all(directory).map_err(|cause| AppError::write(directory, cause))
    }

    /// Stages `contents` for `path`.
    pub fn write(&mut self, path: &Path, contents: &[u8], overwrite: Overwrite) -> Result<()> {
        overwrite.check(path, Some(contents))?;
        let mut file = self.create_file(path)?.file;
        file.write_all(contents).and_then(|()| file.sync_data()).map_err(|cause| AppError::write(path, cause))
    }

    /// Stages `contents` with a digest, so that a later run may replace the file under
    /// [`Overwrite::IfUnmodified`]. Takes PNG, TIFF, GLB, TOML, CSV and OBJ.
    pub fn write_with_digest(&mut self, path: &Path, contents: &[u8], overwrite: Overwrite) -> Result<()> {
        let Some(contents) = embed_digest(path, contents) else {
            let cause = io::Error::other("its format cannot hold a digest; expected PNG, TIFF, GLB or text");
            return Err(AppError::write(path, cause));
        };
        self.write(path, &contents, overwrite)
    }

    /// Stages an empty file for `path`, an output that the user named.
    pub fn create_file(&mut self, path: &Path) -> Result<StagedFile> {
        let to_write_error = |cause| AppError::write(path, cause);
        let destination = resolve_destination(path).map_err(to_write_error)?;
        if !self.destinations.insert(destination.clone()) {
            let path = path.display();
            return Err(AppError::Usage(format!(
                "two outputs are the same file, {path}; choose another name"
            )));
        }
        let (file, temporary_path) =
            create_temporary_file(&destination).map_err(to_write_error)?.into_parts();
        let staged_file = StagedFile { file, temporary_path: temporary_path.to_path_buf() };
        self.entries.push(Entry { path: path.into(), destination, temporary_path });
        Ok(staged_file)
    }

    /// Renames every staged file over its destination. On failure, restores those already replaced.
    pub fn commit(mut self) -> Result<()> {
        for entry in &self.entries {
            entry.sync_if_replacing().map_err(|cause| AppError::write(&entry.path, cause))?;
            self.interrupt_guard.check()?;
        }
        let entries = std::mem::take(&mut self.entries);
        let entry_count = entries.len();
        let mut undo_log = vec![];
        for (index, entry) in entries.into_iter().enumerate() {
            let path = entry.path.clone();
            // Nothing can fail after the last rename, so it needs no backup.
            let log = if index + 1 < entry_count { Some(&mut undo_log) } else { None };
            if let Err(cause) = entry.replace_destination(log) {
                for record in undo_log {
                    record.restore();
                }
                return Err(AppError::write(&path, cause));
            }
        }
        self.created_directories.clear();
        Ok(())
    }
}

impl Drop for Transaction {
    fn drop(&mut self) {
        self.entries.clear();
        for directory in self.created_directories.iter().rev() {
            // Fails, as it should, if another process has put a file there.
            let _ = std::fs::remove_dir(directory);
        }
    }
}

impl Entry {
    /// Without this, a power failure after the rename could lose both versions.
    fn sync_if_replacing(&self) -> io::Result<()> {
        if self.destination.exists() {
            File::options().write(true).open(&self.temporary_path)?.sync_data()?;
        }
        Ok(())
    }

    fn replace_destination(self, undo_log: Option<&mut Vec<UndoRecord>>) -> io::Result<()> {
        if let Some(undo_log) = undo_log {
            undo_log.push(UndoRecord::create(&self.destination)?);
        }
        Ok(self.temporary_path.persist(&self.destination)?)
    }
}

/// The state of a destination before its replacement.
struct UndoRecord {
    destination: PathBuf,
    /// `None` if the destination did not exist.
    backup: Option<TempPath>,
}

impl UndoRecord {
    fn create(destination: &Path) -> io::Result<Self> {
        let mut backup = None;
        if destination.exists() {
            let link_or_move = |path: &Path| match std::fs::hard_link(destination, path) {
                // FAT and some network file systems have no hard links.
                Err(error) if error.kind() != io::ErrorKind::AlreadyExists => {
                    std::fs::rename(destination, path)
                }
                result => result,
            };
            backup = Some(create_sibling(destination, ".old", link_or_move)?.into_temp_path());
        }
        Ok(Self { destination: destination.into(), backup })
    }

    fn restore(self) {
        let Some(mut backup) = self.backup else {
            let _ = std::fs::remove_file(&self.destination);
            return;
        };
        // A backup that cannot be restored is the only copy.
        let is_restored = std::fs::rename(&backup, &self.destination).is_ok();
        backup.disable_cleanup(!is_restored);
    }
}

/// The absolute path that a write to `path` reaches, through dangling symbolic links too.
fn resolve_destination(path: &Path) -> io::Result<PathBuf> {
    let mut path = path.to_owned();
    for _ in 0..MAX_LINK_DEPTH {
        let directory = parent_directory(&path);
        if let Ok(target) = path.read_link() {
            path = directory.join(target);
            continue;
        }
        if !directory.is_dir() {
            return Err(io::Error::other(format!("there is no directory {}", directory.display())));
        }
        return Ok(directory.canonicalize()?.join(path.file_name().unwrap_or_default()));
    }
    Err(io::Error::other(format!("it is a chain of more than {MAX_LINK_DEPTH} symbolic links")))
}

/// Creates an empty file beside `destination`, with the permissions of any file that is there.
fn create_temporary_file(destination: &Path) -> io::Result<NamedTempFile> {
    let existing = destination.metadata().ok();
    if let Some(existing) = &existing {
        if !existing.is_file() {
            return Err(io::Error::other("it is a directory or a device, not a file"));
        }
        if existing.permissions().readonly() {
            return Err(io::Error::other("it is read-only"));
        }
    }
    // `File::create_new` applies the umask, where tempfile's own mode would be 0600.
    let temporary = create_sibling(destination, ".part", |path| File::create_new(path))?;
    if let Some(existing) = existing {
        temporary.as_file().set_permissions(existing.permissions())?;
    }
    Ok(temporary)
}

/// Calls `create` with an unused hidden name in the directory of `destination`.
fn create_sibling<T>(
    destination: &Path,
    suffix: &str,
    create: impl FnMut(&Path) -> io::Result<T>,
) -> io::Result<NamedTempFile<T>> {
    tempfile::Builder::new().prefix(".flowmat-").suffix(suffix).make_in(parent_directory(destination), create)
}

#[cfg(test)]
mod tests {
    use std::fs;

    use super::*;

    fn list_names(directory: &Path) -> Vec<String> {
        let entries = directory.read_dir().unwrap();
        let mut names =
            Vec::from_iter(entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()));
        names.sort();
        names
    }

    #[test]
    fn failed_rename_restores_every_destination() {
        let directory = tempfile::tempdir().unwrap();
        let root = directory.path();
        fs::write(root.join("old"), "old").unwrap();
        let mut transaction = Transaction::new();
        transaction.create_directory(&root.join("a/b")).unwrap();
        transaction.write(&root.join("old"), b"new", Overwrite::Always).unwrap();
        transaction.write(&root.join("a/b/new"), b"new", Overwrite::Always).unwrap();
        transaction.write(&root.join("blocked"), b"new", Overwrite::Always).unwrap();
        fs::create_dir(root.join("blocked")).unwrap();

        assert!(transaction.commit().unwrap_err().to_string().contains("blocked"));
        assert_eq!(fs::read(root.join("old")).unwrap(), b"old");
        assert_eq!(list_names(root), ["blocked", "old"]);
    }

    #[test]
    fn overwrite_policies_protect_modified_files() {
        let directory = tempfile::tempdir().unwrap();
        let path = directory.path().join("scene.toml");
        let generate = |contents: &[u8], overwrite| {
            let mut transaction = Transaction::new();
            transaction.write_with_digest(&path, contents, overwrite)?;
            transaction.commit()
        };
        generate(b"a = 1", Overwrite::Never).unwrap();
        generate(b"a = 1", Overwrite::Never).expect("identical contents lose nothing");
        generate(b"a = 2", Overwrite::IfUnmodified).unwrap();
        let edited = fs::read_to_string(&path).unwrap().replace("a = 2", "a = 3");
        fs::write(&path, &edited).unwrap();
        for overwrite in [Overwrite::IfUnmodified, Overwrite::IfForced(false), Overwrite::Never] {
            assert!(matches!(generate(b"a = 4", overwrite), Err(AppError::OutputExists { .. })));
            assert_eq!(fs::read_to_string(&path).unwrap(), edited);
        }
        generate(b"a = 4", Overwrite::IfForced(true)).unwrap();
        assert!(fs::read_to_string(&path).unwrap().starts_with("a = 4"));
        assert_eq!(list_names(directory.path()), ["scene.toml"]);
    }

    #[cfg(unix)]
    #[test]
    fn replacement_keeps_modes_and_symbolic_links() {
        use std::os::unix::fs::{PermissionsExt, symlink};

        let directory = tempfile::tempdir().unwrap();
        let root = directory.path();
        fs::write(root.join("target"), "old").unwrap();
        fs::set_permissions(root.join("target"), fs::Permissions::from_mode(0o640)).unwrap();
        symlink("target", root.join("link")).unwrap();
        symlink("missing", root.join("dangling")).unwrap();
        let mut transaction = Transaction::new();
        transaction.write(&root.join("link"), b"1", Overwrite::Always).unwrap();
        transaction.write(&root.join("dangling"), b"2", Overwrite::Always).unwrap();
        assert!(transaction.write(&root.join("target"), b"3", Overwrite::Always).is_err());
        transaction.commit().unwrap();

        assert!(root.join("link").is_symlink() && root.join("dangling").is_symlink());
        assert_eq!(fs::read(root.join("target")).unwrap(), b"1");
        assert_eq!(fs::read(root.join("missing")).unwrap(), b"2");
        assert_eq!(root.join("target").metadata().unwrap().permissions().mode() & 0o777, 0o640);
        assert_eq!(list_names(root), ["dangling", "link", "missing", "target"]);
    }
}
