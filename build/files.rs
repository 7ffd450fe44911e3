//! File access for the build script.

use std::error::Error;
use std::fs;
use std::path::{Path, PathBuf};

pub type Result<T> = std::result::Result<T, Box<dyn Error + Send + Sync>>;

/// Sorted, so that the build is reproducible.
pub fn list_directory(directory: &Path) -> Result<Vec<PathBuf>> {
    let mut paths = Vec::new();
    for entry in fs::read_dir(directory)? {
        paths.push(entry?.path());
    }
    paths.sort();
    Ok(paths)
}

/// Searches `directory` recursively. Editors' lock files, whose names start with a dot, are left out.
pub fn find_files(directory: &Path, extensions: &[&str]) -> Result<Vec<PathBuf>> {
    let mut files = Vec::new();
    for path in list_directory(directory)? {
        if path.is_dir() {
            files.extend(find_files(&path, extensions)?);
        } else if has_extension(&path, extensions) && !get_stem(&path).starts_with('.') {
            files.push(path);
        }
    }
    Ok(files)
}

pub fn has_extension(path: &Path, extensions: &[&str]) -> bool {
    extensions.iter().any(|extension| path.extension() == Some(extension.as_ref()))
}

pub fn get_stem(path: &Path) -> String {
    path.file_stem().unwrap_or_default().display().to_string()
}

/// Reads a source file without its byte order mark, and with Unix line endings on every checkout.
pub fn read_source(path: &Path) -> Result<String> {
    let text = fs::read_to_string(path).map_err(|error| format!("{}: {error}", path.display()))?;
    Ok(text.trim_start_matches('\u{feff}').replace("\r\n", "\n"))
}

/// Replaces the file atomically, unless it already holds `contents`.
pub fn write_if_changed(path: &Path, contents: &[u8]) -> Result<()> {
    if fs::read(path).is_ok_and(|old_contents| old_contents == contents) {
        return Ok(());
    }
    let temporary_path = path.with_added_extension("tmp");
    fs::write(&temporary_path, contents)?;
    Ok(fs::rename(temporary_path, path)?)
}

pub fn hash_bytes(bytes: &[u8]) -> u64 {
    twox_hash::XxHash64::oneshot(0, bytes)
}
