//! The SPIR-V modules that `shaders/` defines.
//!
//! An entry point that includes `material.glsl` is compiled once for each file in `shaders/materials/`
//! and for the shading cache's stand-in, as `<material>.<entry point>.spv`. Any other is compiled once,
//! as `<entry point>.spv`. Those that draw a view are compiled again with `MULTIVIEW` defined, as
//! `<material>.multiview.<entry point>.spv`. For a kind that defines `MATERIAL_MERGEABLE`, both are compiled
//! once more with `MERGED` defined, and have `merged.` after the material's name.

use std::collections::HashMap;
use std::path::{Component, Path, PathBuf};

use super::files::{Result, find_files, get_stem, hash_bytes, read_source};

pub const SHADER_DIRECTORY: &str = "shaders";
const MATERIAL_DIRECTORY: &str = "shaders/materials";
const CACHED_TILE_MATERIAL: &str = "shaders/passes/cached_tile.glsl";
/// The stems of the entry points that draw a cached tile.
const CACHED_TILE_ENTRY_POINTS: [&str; 1] = ["forward"];
/// The stems of the entry points that draw a view, and so have multiview and merged variants.
const VIEW_ENTRY_POINTS: [&str; 2] = ["forward", "depth"];
/// The line by which a kind asks for merged variants.
const MERGEABLE_DEFINITION: &str = "#define MATERIAL_MERGEABLE";
/// The include name that stands for the material being compiled.
const MATERIAL_INCLUDE: &str = "material.glsl";
/// Holds the compiler's options, so it is an input of every shader.
const COMPILER_SOURCE: &str = include_str!("compiler.rs");

#[cfg_attr(not(feature = "compile-shaders"), expect(dead_code))]
pub struct Shader {
    /// The file name without `.spv`.
    pub name: String,
    pub entry_point: PathBuf,
    pub material: Option<PathBuf>,
    /// The macros that are defined for it.
    pub macros: &'static [&'static str],
    pub has_debug_info: bool,
    /// Covers everything that the SPIR-V depends on, except the version of shaderc.
    pub source_hash: u64,
}

struct SourceFile {
    hash: u64,
    include_names: Vec<String>,
}

/// Reads each source file once.
#[derive(Default)]
struct IncludeGraph {
    files: HashMap<PathBuf, SourceFile>,
}

impl IncludeGraph {
    /// A file that cannot be read counts as empty; the compiler reports it if it is really included.
    fn get_file(&mut self, path: &Path) -> &SourceFile {
        self.files.entry(path.into()).or_insert_with(|| {
            let text = read_source(path).unwrap_or_default();
            let include_names = text.lines().filter_map(parse_include).map(String::from).collect();
            SourceFile { hash: hash_bytes(text.as_bytes()), include_names }
        })
    }

    /// Lists `entry_point` and every file that it may include, whatever the preprocessor conditions.
    fn list_sources(&mut self, entry_point: &Path, material: Option<&Path>) -> Vec<PathBuf> {
        let mut sources = vec![entry_point.to_owned()];
        let mut index = 0;
        while let Some(includer) = sources.get(index).cloned() {
            for name in &self.get_file(&includer).include_names {
                let path = resolve_include(name, &includer, material);
                if !sources.contains(&path) {
                    sources.push(path);
                }
            }
            index += 1;
        }
        sources
    }

    fn create_shader(
        &mut self,
        entry_point: &Path,
        material: Option<&Path>,
        macros: &'static [&'static str],
        has_debug_info: bool,
    ) -> Shader {
        let mut inputs = COMPILER_SOURCE.replace("\r\n", "\n").into_bytes();
        inputs.push(has_debug_info.into());
        for path in self.list_sources(entry_point, material) {
            inputs.extend(self.get_file(&path).hash.to_le_bytes());
        }
        let prefix = material.map_or_default(|material| get_stem(material) + ".");
        let variant = String::from_iter(macros.iter().map(|name| name.to_lowercase() + "."));
        Shader {
            name: format!("{prefix}{variant}{}", entry_point.file_name().unwrap_or_default().display()),
            entry_point: entry_point.into(),
            material: material.map(Path::to_owned),
            macros,
            has_debug_info,
            source_hash: hash_bytes(&inputs),
        }
    }
}

pub fn parse_include(line: &str) -> Option<&str> {
    let operand = line.trim_start().strip_prefix('#')?.trim_start().strip_prefix("include")?;
    operand.split(['"', '<', '>']).nth(1)
}

/// Returns the path of the file that `includer` includes as `name`, without `..` components.
pub fn resolve_include(name: &str, includer: &Path, material: Option<&Path>) -> PathBuf {
    if let Some(material) = material
        && name == MATERIAL_INCLUDE
    {
        return material.to_owned();
    }
    let mut path = PathBuf::new();
    for component in includer.with_file_name(name).components() {
        if component == Component::ParentDir && path.file_name().is_some() {
            path.pop();
        } else {
            path.push(component);
        }
    }
    path
}

pub fn list_kinds() -> Result<Vec<PathBuf>> {
    find_files(Path::new(MATERIAL_DIRECTORY), &["glsl"])
}

pub fn list_mergeable_kinds() -> Result<Vec<PathBuf>> {
    let mut mergeable_kinds = Vec::new();
    for kind in list_kinds()? {
        if read_source(&kind)?.lines().any(|line| line.starts_with(MERGEABLE_DEFINITION)) {
            mergeable_kinds.push(kind);
        }
    }
    Ok(mergeable_kinds)
}

pub fn list_shaders(has_debug_info: bool) -> Result<Vec<Shader>> {
    let kinds = list_kinds()?;
    let mergeable_kinds = list_mergeable_kinds()?;
    let mut graph = IncludeGraph::default();
    let mut shaders = Vec::new();
    for entry_point in find_files(Path::new(SHADER_DIRECTORY), &["vert", "frag", "comp"])? {
        if !graph.list_sources(&entry_point, None).iter().any(|path| path.ends_with(MATERIAL_INCLUDE)) {
            shaders.push(graph.create_shader(&entry_point, None, &[], has_debug_info));
            continue;
        }
        let mut materials = kinds.clone();
        if CACHED_TILE_ENTRY_POINTS.contains(&&*get_stem(&entry_point)) {
            materials.push(CACHED_TILE_MATERIAL.into());
        }
        for material in &materials {
            shaders.push(graph.create_shader(&entry_point, Some(material), &[], has_debug_info));
        }
        if VIEW_ENTRY_POINTS.contains(&&*get_stem(&entry_point)) {
            for kind in &kinds {
                shaders.push(graph.create_shader(&entry_point, Some(kind), &["MULTIVIEW"], has_debug_info));
            }
            for kind in &mergeable_kinds {
                for macros in [&["MERGED"][..], &["MERGED", "MULTIVIEW"]] {
                    shaders.push(graph.create_shader(&entry_point, Some(kind), macros, has_debug_info));
                }
            }
        }
    }
    Ok(shaders)
}
