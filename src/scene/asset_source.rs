//! Files that the host supplies from memory or from an archive.

use std::cmp::Ordering;
use std::collections::BTreeMap;
use std::hash::{Hash, Hasher};
use std::io::{self, Read, Seek};
use std::sync::{Arc, PoisonError, RwLock};

/// A read-only tree of files, such as an engine's archive.
///
/// Paths are relative to the root of the tree, use `/`, and contain no `.` component; `..`
/// occurs only at the start of a path that leaves the root. A missing file is an error of kind
/// [`io::ErrorKind::NotFound`]. The loader calls the methods from several threads.
pub trait AssetSource: Send + Sync {
    /// Returns the size and revision of the file `path`, without reading it.
    fn get_metadata(&self, path: &str) -> io::Result<AssetMetadata>;

    /// Opens the file `path`. The loader may read only its header.
    fn open_file(&self, path: &str) -> io::Result<Box<dyn AssetReader + '_>>;

    /// Returns the paths of all files. Only Unity materials need it, to resolve GUIDs.
    fn list_files(&self) -> io::Result<Vec<String>> {
        Err(io::Error::new(io::ErrorKind::Unsupported, "the asset source does not implement `list_files`"))
    }
}

/// An open file. Every type that is [`Read`] and [`Seek`] implements it, [`io::Cursor`] included.
pub trait AssetReader: Read + Seek {}

impl<Reader: Read + Seek> AssetReader for Reader {}

/// Describes one file of an [`AssetSource`].
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct AssetMetadata {
    /// The size in bytes.
    pub size: u64,
    /// Any number that changes when the contents do; a constant for an immutable source.
    /// A [`Loader`](super::Loader) decodes a file again only if its metadata changed.
    pub revision: u64,
}

/// An [`AssetSource`] whose files are byte buffers.
#[derive(Debug, Default)]
pub struct MemoryAssets {
    files: RwLock<BTreeMap<String, MemoryFile>>,
}

#[derive(Debug, Clone)]
struct MemoryFile {
    bytes: Arc<[u8]>,
    revision: u64,
}

impl MemoryAssets {
    /// Adds the file `path`, or replaces its contents.
    pub fn insert(&self, path: &str, bytes: impl Into<Arc<[u8]>>) {
        let path = normalize_path(path);
        let bytes = bytes.into();
        let mut files = self.files.write().unwrap_or_else(PoisonError::into_inner);
        let revision = files.get(&path).map_or(0, |file| file.revision + 1);
        files.insert(path, MemoryFile { bytes, revision });
    }

    fn get_file(&self, path: &str) -> io::Result<MemoryFile> {
        let files = self.files.read().unwrap_or_else(PoisonError::into_inner);
        files.get(path).cloned().ok_or_else(|| io::ErrorKind::NotFound.into())
    }
}

impl AssetSource for MemoryAssets {
    fn get_metadata(&self, path: &str) -> io::Result<AssetMetadata> {
        let file = self.get_file(path)?;
        Ok(AssetMetadata { size: file.bytes.len() as u64, revision: file.revision })
    }

    fn open_file(&self, path: &str) -> io::Result<Box<dyn AssetReader + '_>> {
        Ok(Box::new(io::Cursor::new(self.get_file(path)?.bytes)))
    }

    fn list_files(&self) -> io::Result<Vec<String>> {
        let files = self.files.read().unwrap_or_else(PoisonError::into_inner);
        Ok(files.keys().cloned().collect())
    }
}

/// A file of an [`AssetSource`]. Two are equal if they have the same source object and path.
#[derive(Clone)]
pub struct AssetPath {
    source: Arc<dyn AssetSource>,
    path: String,
}

impl AssetPath {
    pub(super) fn new(source: Arc<dyn AssetSource>, path: &str) -> Self {
        Self { source, path: normalize_path(path) }
    }

    /// The tree that holds the file.
    pub fn source(&self) -> &Arc<dyn AssetSource> {
        &self.source
    }

    /// The normalized path from the root of the tree.
    pub fn path(&self) -> &str {
        &self.path
    }

    /// Resolves `reference` from this file's directory, or from the root if it starts with `/`.
    pub(super) fn resolve(&self, reference: &str) -> Self {
        if reference.starts_with('/') {
            return Self::new(self.source.clone(), reference);
        }
        Self::new(self.source.clone(), &format!("{}/../{reference}", self.path))
    }

    fn comparison_key(&self) -> (usize, &str) {
        (Arc::as_ptr(&self.source).addr(), &self.path)
    }
}

/// Converts backslashes, drops empty and `.` components, and resolves `..`.
fn normalize_path(path: &str) -> String {
    let mut components = Vec::new();
    for component in path.split(['/', '\\']) {
        match component {
            "" | "." => {}
            ".." if components.last().is_some_and(|&last| last != "..") => drop(components.pop()),
            _ => components.push(component),
        }
    }
    components.join("/")
}

impl std::fmt::Debug for AssetPath {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        self.path.fmt(formatter)
    }
}

impl PartialEq for AssetPath {
    fn eq(&self, other: &Self) -> bool {
        self.comparison_key() == other.comparison_key()
    }
}

impl Eq for AssetPath {}

impl PartialOrd for AssetPath {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl Ord for AssetPath {
    fn cmp(&self, other: &Self) -> Ordering {
        self.comparison_key().cmp(&other.comparison_key())
    }
}

impl Hash for AssetPath {
    fn hash<State: Hasher>(&self, state: &mut State) {
        self.comparison_key().hash(state);
    }
}
