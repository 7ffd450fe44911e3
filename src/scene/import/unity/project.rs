//! What a Unity project says around a material: GUIDs and the colour space.

use std::collections::HashMap;
use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use rayon::prelude::*;

use crate::material::ColorSpace;
use crate::parallel;
use crate::scene::error::{FileError, Problem};
use crate::scene::source::Source;

/// The directories in which a project keeps assets.
const ASSET_DIRECTORIES: [&str; 3] = ["Assets", "Packages", "Library/PackageCache"];
const SETTINGS_PATH: &str = "ProjectSettings/ProjectSettings.asset";
/// A `.meta` file states its GUID within this many bytes.
const META_HEADER_SIZE: u64 = 256;

/// A project, or the directory of a material that is outside any project.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Project {
    pub root: Source,
    is_whole_project: bool,
}

impl Project {
    /// Finds the project that contains `material`.
    pub fn find_enclosing(material: &Source) -> Self {
        let material = material.canonical();
        let path = material.tree_path();
        let is_root = |directory: &&Path| match material {
            Source::File(_) => {
                directory.join("Assets").is_dir() && directory.join("ProjectSettings").is_dir()
            }
            _ => material.with_tree_path(&directory.join(SETTINGS_PATH)).exists(),
        };
        let parent_of_assets = || path.ancestors().find(|directory| directory.ends_with("Assets"))?.parent();
        let root = path.ancestors().find(is_root).or_else(parent_of_assets);
        Self {
            root: material.with_tree_path(root.or(path.parent()).unwrap_or(path)),
            is_whole_project: root.is_some(),
        }
    }

    pub fn settings(&self) -> Option<Source> {
        Some(self.root.with_tree_path(&self.root.tree_path().join(SETTINGS_PATH))).filter(Source::exists)
    }

    pub fn color_space(&self) -> Result<ColorSpace, FileError> {
        let Some(settings) = self.settings() else { return Ok(ColorSpace::Linear) };
        let text = read_serialized(&settings)?;
        let value = text.lines().find_map(|line| line.trim().strip_prefix("m_ActiveColorSpace:"));
        // Unity's own default is gamma.
        Ok(if value.map(str::trim) == Some("1") { ColorSpace::Linear } else { ColorSpace::Gamma })
    }

    /// Returns every asset by its GUID.
    pub fn create_index(&self) -> std::io::Result<HashMap<String, Source>> {
        let root = self.root.tree_path();
        let directories = if self.is_whole_project {
            ASSET_DIRECTORIES.map(|name| root.join(name)).to_vec()
        } else {
            vec![root.into()]
        };
        let mut meta_paths = Vec::new();
        for directory in directories {
            meta_paths.extend(self.list_files(&directory)?);
        }
        meta_paths
            .retain(|path| path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("meta")));
        // Of two files with one GUID, the same one is chosen on every run.
        meta_paths.par_sort_unstable_by(|a, b| b.as_os_str().cmp(a.as_os_str()));
        let read_entry = |meta_path: &PathBuf| {
            let guid = read_guid(&self.root.with_tree_path(meta_path))?;
            Some((guid, self.root.with_tree_path(&meta_path.with_extension(""))))
        };
        let entries = Vec::from_iter(parallel::map(&meta_paths, read_entry).into_iter().flatten());
        Ok(entries.into_iter().collect())
    }

    /// Returns the paths of the files below `directory`, without those that Unity ignores.
    fn list_files(&self, directory: &Path) -> std::io::Result<Vec<PathBuf>> {
        if let Source::Asset(asset) = &self.root {
            let paths = asset.source().list_files()?.into_iter().map(PathBuf::from);
            let is_listed =
                |path: &PathBuf| path.strip_prefix(directory).is_ok_and(|rest| !rest.iter().any(is_ignored));
            return Ok(paths.filter(is_listed).collect());
        }
        let walker = walkdir::WalkDir::new(directory).follow_links(true).into_iter();
        let entries = walker.filter_entry(|entry| entry.depth() == 0 || !is_ignored(entry.file_name()));
        Ok(entries
            .flatten()
            .filter(|entry| entry.file_type().is_file())
            .map(walkdir::DirEntry::into_path)
            .collect())
    }
}

/// Whether Unity ignores a file or directory of this name.
fn is_ignored(name: &OsStr) -> bool {
    let name = name.as_encoded_bytes();
    name.starts_with(b".") || name.ends_with(b"~")
}

fn read_guid(meta: &Source) -> Option<String> {
    let header = meta.read_prefix(META_HEADER_SIZE).ok()?;
    let (text, _, _) = encoding_rs::UTF_8.decode(&header);
    Some(text.lines().find_map(|line| line.strip_prefix("guid:"))?.trim().to_lowercase())
}

/// The text of an asset, which Unity may have saved in its binary form instead.
pub fn read_serialized(source: &Source) -> Result<String, FileError> {
    let text = source.read_text()?;
    if text.contains('\0') {
        let advice = "in Unity, set Edit > Project Settings > Editor > Asset Serialization to Force Text";
        return Err(
            Problem::Unsupported(format!("is saved in Unity's binary form; {advice}")).in_file(source)
        );
    }
    Ok(text)
}
