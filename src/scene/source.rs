//! The location of a file.

use std::borrow::Cow;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::asset_source::{AssetPath, AssetSource};
use super::builtin::FILES;

const BUILTIN_PREFIX: &str = "builtin:";

/// A file on disk, in the program, or in a host's [`AssetSource`].
#[derive(Debug, Clone, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Source {
    /// A path that is absolute or relative to the working directory.
    File(PathBuf),
    /// A file that is part of the program, written `builtin:name`.
    Builtin(String),
    /// A file of an [`AssetSource`]. The files that it references resolve in the same source.
    Asset(Arc<AssetPath>),
}

impl Source {
    /// The scene that the command shows when none is named.
    pub fn demo() -> Self {
        Self::Builtin(FILES[0].0.into())
    }

    /// Iterates over the built-in scenes.
    pub fn gallery() -> impl Iterator<Item = Self> {
        let scenes = FILES.iter().filter(|(name, _)| name.ends_with(".toml"));
        scenes.map(|&(name, _)| Self::Builtin(name.into()))
    }

    /// Parses a file-system path or a `builtin:` name.
    pub fn new(path: impl AsRef<Path>) -> Self {
        let path = path.as_ref();
        match path.to_str().and_then(|path| path.strip_prefix(BUILTIN_PREFIX)) {
            Some(name) => Self::Builtin(name.into()),
            None => Self::File(path.into()),
        }
    }

    /// Refers to the file `path` of `assets`.
    pub fn from_assets(assets: Arc<dyn AssetSource>, path: &str) -> Self {
        Self::Asset(Arc::new(AssetPath::new(assets, path)))
    }

    /// Resolves `reference`, a path written in this file. Either slash separates directories.
    pub fn sibling(&self, reference: &str) -> Self {
        let portable_reference = reference.replace('\\', "/");
        if let Some(name) = portable_reference.strip_prefix(BUILTIN_PREFIX) {
            return Self::Builtin(name.into());
        }
        match self {
            Self::File(path) => {
                let directory = path.parent().unwrap_or(path);
                Self::File(directory.join(portable_reference).components().collect())
            }
            Self::Builtin(_) => Self::Builtin(reference.into()),
            Self::Asset(asset) => Self::Asset(Arc::new(asset.resolve(&portable_reference))),
        }
    }

    /// The path, if the file is on disk.
    pub fn path(&self) -> Option<&Path> {
        match self {
            Self::File(path) => Some(path),
            Self::Builtin(_) | Self::Asset(_) => None,
        }
    }

    /// The path within the file system, the built-in files or the asset source.
    pub(super) fn tree_path(&self) -> &Path {
        match self {
            Self::File(path) => path,
            Self::Builtin(name) => Path::new(name),
            Self::Asset(asset) => Path::new(asset.path()),
        }
    }

    /// Returns the file with this [`tree_path`](Self::tree_path) in the same tree.
    pub(super) fn with_tree_path(&self, path: &Path) -> Self {
        match self {
            Self::File(_) => Self::File(path.into()),
            Self::Builtin(_) => Self::Builtin(path.to_string_lossy().into()),
            Self::Asset(asset) => Self::from_assets(asset.source().clone(), &path.to_string_lossy()),
        }
    }

    /// Whether the file exists.
    pub fn exists(&self) -> bool {
        match self {
            Self::File(path) => path.exists(),
            Self::Builtin(name) => FILES.iter().any(|(file_name, _)| file_name.eq_ignore_ascii_case(name)),
            Self::Asset(asset) => asset.source().get_metadata(asset.path()).is_ok(),
        }
    }

    /// The file name without its directory.
    pub fn name(&self) -> Cow<'_, str> {
        match self {
            Self::File(path) => path.file_name().unwrap_or_default().to_string_lossy(),
            Self::Builtin(name) => name.into(),
            Self::Asset(asset) => asset.path().rsplit('/').next().unwrap_or_default().into(),
        }
    }

    /// The file name without its extension.
    pub fn stem(&self) -> String {
        Path::new(&*self.name()).file_stem().unwrap_or_default().to_string_lossy().into()
    }

    /// The extension in lower case.
    pub fn extension(&self) -> String {
        Path::new(&*self.name()).extension().unwrap_or_default().to_string_lossy().to_lowercase()
    }

    /// The same value for every path that leads to one existing file.
    pub fn canonical(&self) -> Self {
        match self.path().map(Path::canonicalize) {
            Some(Ok(path)) => Self::File(path),
            _ => self.clone(),
        }
    }

    /// A path that is independent of the working directory. A symbolic link keeps its own name.
    pub fn absolute(&self) -> Self {
        let Some(path) = self.path() else { return self.clone() };
        match Path::new(".").join(path.parent().unwrap_or(path)).canonicalize() {
            Ok(directory) => Self::File(directory.join(path.file_name().unwrap_or_default())),
            Err(_) => self.clone(),
        }
    }

    /// Whether both lead to one file, which need not exist yet.
    pub fn is_same_file(&self, other: &Self) -> bool {
        self == other || self.absolute().canonical() == other.absolute().canonical()
    }
}

impl std::fmt::Display for Source {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        match self {
            Self::File(path) => path.display().fmt(formatter),
            Self::Builtin(name) => write!(formatter, "{BUILTIN_PREFIX}{name}"),
            Self::Asset(asset) => asset.path().fmt(formatter),
        }
    }
}
