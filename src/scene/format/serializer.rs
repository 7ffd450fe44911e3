//! Converts the parts of a [`Scene`] to the keys of their tables.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

use serde::Serialize;
use serde_json::Value as Json;

use super::environment_table::EnvironmentTable;
use super::material_table::{MaterialTable, TextureTable, TextureValue};
use super::merge::Keys;
use super::river_tables::format_rivers;
use super::stroke_table::StrokeTable;
use super::tables::{Background, CameraTable, FlowMapTable, MeshReference, ObjectTable, SceneFile};
use super::terrain_tables::{BedStrokeTable, SimulationTable, TerrainTable, VelocityTable, format_list};
use super::values::{Checked, FilePath, ScalarOrTable, Text, convert_to_literal};
use crate::material::Slot;
use crate::scene::model::{
    MeshSource, Object, Scene, SceneMaterial, SceneMaterialId, SceneTerrain, TerrainSource, TextureFile,
};
use crate::scene::source::Source;

/// Serializes `table`, without the keys that are `None`.
pub fn serialize_keys(table: impl Serialize) -> Keys {
    let mut literal = serde_json::to_value(table).unwrap_or_default();
    remove_absent_keys(&mut literal);
    match literal {
        Json::Object(keys) => keys,
        _ => Keys::new(),
    }
}

fn remove_absent_keys(literal: &mut Json) {
    match literal {
        Json::Object(keys) => {
            keys.retain(|_, value| !value.is_null());
            for value in keys.values_mut() {
                remove_absent_keys(value);
            }
        }
        Json::Array(elements) => {
            for element in elements {
                remove_absent_keys(element);
            }
        }
        _ => {}
    }
}

/// Serializes the parts of `scene` for a scene file in a directory. Keys that have their default
/// value are included, unless they are optional.
pub struct SceneSerializer<'a> {
    scene: &'a Scene,
    directory: &'a Path,
    canonical_directory: PathBuf,
    /// The results of `format_path`, each of which takes several system calls.
    references: Mutex<HashMap<Source, String>>,
}

impl<'a> SceneSerializer<'a> {
    pub fn new(scene: &'a Scene, directory: &'a Path) -> Self {
        Self {
            scene,
            directory,
            canonical_directory: canonicalize_directory(directory),
            references: Mutex::default(),
        }
    }

    /// Returns all top-level keys but `materials` and `objects`.
    pub fn serialize_root(&self) -> Keys {
        let scene = self.scene;
        serialize_keys(SceneFile {
            version: Checked(()),
            color_space: Some(Checked(scene.color_space)),
            background: Checked(Background(scene.background)),
            level: self.format_optional_path(scene.level.as_ref()),
            environment: scene.environment.as_ref().map(|environment| {
                EnvironmentTable::from_environment(
                    environment,
                    self.format_optional_path(environment.map.as_ref()),
                )
            }),
            terrain: scene.terrain.as_ref().map(|terrain| self.create_terrain_table(terrain)),
            simulation: scene.simulation.as_ref().map(|simulation| SimulationTable {
                initial_depth: self.format_optional_path(simulation.initial_depth.as_ref()),
                initial_velocity: simulation.initial_velocity.as_ref().map(|[x_source, z_source]| {
                    VelocityTable {
                        x: Checked(self.format_path(x_source)),
                        z: Checked(self.format_path(z_source)),
                    }
                }),
                live: simulation.live.then_some(Checked(true)),
                material: simulation.material.and_then(|id| self.format_material_name(id)),
                time_scale: (simulation.time_scale != 1.0).then_some(Checked(simulation.time_scale)),
                ..SimulationTable::from_settings(&simulation.settings)
            }),
            rivers: format_rivers(&scene.rivers),
            materials: None,
            objects: None,
            camera: scene.camera.map(|camera| CameraTable {
                position: Checked(camera.position),
                target: Checked(camera.target),
                fov: Checked(camera.fov),
                height: camera.height.map(Checked),
            }),
            flow_maps: format_list(&scene.flow_maps, |link| FlowMapTable {
                path: Checked(self.format_path(&link.flow_map)),
                mask: self.format_optional_path(link.mask.as_ref()),
                land: self.format_optional_path(link.land.as_ref()),
                strokes: format_list(&link.strokes, |stroke| StrokeTable::from_stroke(stroke)),
            }),
        })
    }

    /// Returns the keys of `entry`. A texture is a table if `prefers_table` accepts its slot's name.
    pub fn serialize_material(&self, entry: &SceneMaterial, prefers_table: impl Fn(&str) -> bool) -> Keys {
        let material = &entry.material;
        let mut table = MaterialTable { kind: Some(material.kind.name().into()), ..MaterialTable::default() };
        for &slot in material.slots() {
            if let Some(texture) = entry.textures.get(&slot) {
                let value = self.create_texture_value(slot, texture, prefers_table(slot.name()));
                table.textures.push((slot.name().into(), value));
            }
        }
        for parameter in material.parameters() {
            if let Ok(value) = material.get(parameter.name) {
                table.parameters.push((parameter.name.into(), convert_to_literal(value)));
            }
        }
        serialize_keys(table)
    }

    pub fn serialize_object(&self, object: &Object) -> Keys {
        let (mesh, uv_set) = match &object.mesh {
            MeshSource::Primitive(primitive) => (MeshReference::Shape(*primitive), 0),
            MeshSource::File { source, uv_set } | MeshSource::Node { source, uv_set, .. } => {
                (MeshReference::Path(self.format_path(source)), *uv_set)
            }
        };
        let node = match &object.mesh {
            MeshSource::Node { name, .. } => Some(Checked(name.clone())),
            _ => None,
        };
        serialize_keys(ObjectTable {
            name: object.name.clone().map(Checked),
            mesh: Checked(mesh),
            node,
            uv_set: Checked(uv_set),
            material: self.format_material_name(object.material),
            position: Checked(object.position),
            rotation: Checked(object.rotation),
            scale: Checked(object.scale),
            obstacle: Checked(object.obstacle),
            tint: Checked(object.effects.tint),
            opacity: Checked(object.effects.opacity),
            dissolve: Checked(object.effects.dissolve),
            phase: Checked(object.effects.phase),
        })
    }

    fn create_terrain_table(&self, terrain: &SceneTerrain) -> TerrainTable {
        let mut table = TerrainTable::from_settings(&terrain.settings);
        match &terrain.source {
            TerrainSource::Heightmap(source) => table.heightmap = Some(Checked(self.format_path(source))),
            TerrainSource::Mesh(source) => table.mesh = Some(Checked(self.format_path(source))),
        }
        table.material = terrain.material.and_then(|id| self.format_material_name(id));
        table.strokes = format_list(&terrain.strokes, BedStrokeTable::from_stroke);
        table.water_depth = self.format_optional_path(terrain.water_depth.as_ref());
        table
    }

    fn create_texture_value(&self, slot: Slot, texture: &TextureFile, prefers_table: bool) -> TextureValue {
        let path = self.format_path(&texture.source);
        let default = TextureFile::new(slot, texture.source.clone());
        if *texture == default && !prefers_table {
            return ScalarOrTable::Scalar(Checked(Some(path)));
        }
        let sampling = texture.sampling;
        ScalarOrTable::Table(TextureTable {
            path: Checked(path),
            wrap: (sampling.wrap != default.sampling.wrap).then_some(Checked(sampling.wrap)),
            filter: (sampling.filter != default.sampling.filter).then_some(Checked(sampling.filter)),
            srgb: (texture.srgb != default.srgb).then_some(Checked(texture.srgb)),
            swizzle: (texture.swizzle != default.swizzle).then_some(Checked(texture.swizzle)),
        })
    }

    fn format_material_name(&self, id: SceneMaterialId) -> Option<Checked<Text>> {
        Some(Checked(self.scene.materials.get(id)?.name.clone()))
    }

    fn format_optional_path(&self, source: Option<&Source>) -> Option<Checked<FilePath>> {
        Some(Checked(self.format_path(source?)))
    }

    /// Returns the reference to `source`: relative where possible, and with forward slashes.
    fn format_path(&self, source: &Source) -> String {
        let mut references = self.references.lock().unwrap_or_else(PoisonError::into_inner);
        references.entry(source.clone()).or_insert_with(|| self.create_reference(source)).clone()
    }

    fn create_reference(&self, source: &Source) -> String {
        let (path, base) = match source {
            Source::Builtin(_) => return source.to_string(),
            Source::Asset(asset) => (PathBuf::from(asset.path()), self.directory),
            // Only the directory is resolved, so that a symbolic link keeps its own name.
            Source::File(path) => {
                let directory = canonicalize_directory(path.parent().unwrap_or(path));
                (directory.join(path.file_name().unwrap_or_default()), self.canonical_directory.as_path())
            }
        };
        let relative_path = pathdiff::diff_paths(&path, base).unwrap_or(path);
        let reference = relative_path.to_string_lossy().replace('\\', "/");
        // A file whose name starts with `builtin:` must not be read back as a built-in file.
        if Source::new(&reference).path().is_some() { reference } else { format!("./{reference}") }
    }
}

/// Returns the absolute path of `directory`, with symbolic links resolved as far as it exists.
fn canonicalize_directory(directory: &Path) -> PathBuf {
    let directory = Path::new(".").join(directory);
    for ancestor in directory.ancestors() {
        if let Ok(canonical) = ancestor.canonicalize()
            && let Ok(remainder) = directory.strip_prefix(ancestor)
        {
            return canonical.components().chain(remainder.components()).collect();
        }
    }
    directory
}
