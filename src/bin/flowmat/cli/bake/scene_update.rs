//! Existing scenes that show a flow map which is about to be baked again.

use std::path::{Path, PathBuf};

use flowmat::bake::MeshMap;
use flowmat::material::{FlowAxes, FlowBlue, Slot, Wrap};
use flowmat::mesh::Primitive;
use flowmat::scene::{FlowMapLink, MeshSource, Scene, SceneMaterial, Source};
use glam::{UVec2, Vec2, Vec3Swizzles};

use crate::document::linked_files::infer_link;
use crate::error::Result;
use crate::output::{get_extension, parent_directory};

/// Aspect ratios that differ by less than this are equal.
const ASPECT_TOLERANCE: f32 = 0.002;

pub struct ExistingScene {
    pub path: PathBuf,
    text: String,
    pub scene: Scene,
}

impl ExistingScene {
    pub fn read(path: &Path) -> Result<Self> {
        let source = Source::new(path);
        let text = source.read_text()?;
        let scene = Scene::from_toml(&text, &source)?;
        Ok(Self { path: path.into(), text, scene })
    }

    /// Returns the scenes in the directory of `flow_map` and in the working directory that show it.
    pub fn find_all(flow_map: &Path) -> Vec<Self> {
        let mut paths = vec![];
        for directory in [parent_directory(flow_map), Path::new(".")] {
            let entries = directory.read_dir().into_iter().flatten().flatten();
            paths.extend(entries.map(|entry| entry.path()).filter(|path| get_extension(path) == "toml"));
        }
        paths.retain(|path| path.is_file());
        paths.sort_by_cached_key(|path| path.canonicalize().ok());
        paths.dedup_by_key(|path| path.canonicalize().ok());
        let scenes = paths.iter().filter_map(|path| Self::read(path.strip_prefix(".").unwrap_or(path)).ok());
        scenes.filter(|scene| scene.get_axes(&Source::new(flow_map)).is_some()).collect()
    }

    /// Returns the axes of the first material that shows `flow_map`, or `None` if none does.
    pub fn get_axes(&self, flow_map: &Source) -> Option<FlowAxes> {
        let entry = self.scene.materials.values().find(|entry| has_flow_map(entry, flow_map))?;
        Some(entry.material.flow()?.flow_axes)
    }

    /// Returns the flow map if the scene has exactly one, and `bake` or the editor linked it to land.
    pub fn find_baked_flow_map(&self) -> Option<Source> {
        let mut maps = self.scene.materials.values().filter_map(|entry| entry.textures.get(&Slot::Flow));
        let first = &maps.next()?.source;
        let is_only_map = maps.all(|other| other.source.is_same_file(first));
        (is_only_map && self.get_link(first).land.is_some()).then(|| first.clone())
    }

    /// Returns the stored link of `flow_map`, or the one that the files' names imply.
    pub fn get_link(&self, flow_map: &Source) -> FlowMapLink {
        // `infer_link` compares sources as the scene spells them.
        let mut sources = self.scene.textures().map(|texture| &texture.source);
        let flow_map = sources.find(|source| source.is_same_file(flow_map)).unwrap_or(flow_map);
        let inferred_link = || infer_link(&self.scene, &Source::new(&self.path), flow_map);
        match self.scene.find_flow_map_link(flow_map).cloned() {
            Some(link) if link.mask.is_some() || link.land.is_some() || link.strokes.is_empty() => link,
            link => FlowMapLink { strokes: link.map_or_default(|link| link.strokes), ..inferred_link() },
        }
    }

    /// Whether the scene has planes in the shape of a map of `old_size` that do not fit one of `size`.
    pub fn needs_reshaping(&self, old_size: UVec2, size: UVec2) -> bool {
        let mut scene = self.scene.clone();
        change_aspect(&mut scene, old_size, size);
        scene != self.scene
    }

    /// Returns the text in which `link` replaces `old_flow_map`, or `None` if no key needs to change.
    /// `old_size` and `size` are those of the two maps.
    pub fn update_text(
        &self,
        old_flow_map: &Source,
        link: &FlowMapLink,
        axes: FlowAxes,
        old_size: Option<UVec2>,
        size: UVec2,
    ) -> Result<Option<String>> {
        let mut scene = self.replace_flow_map(old_flow_map, &link.flow_map, axes);
        if let Some(old_size) = old_size {
            change_aspect(&mut scene, old_size, size);
        }
        if scene == self.scene && self.get_link(old_flow_map).mask.is_some() {
            return Ok(None);
        }
        scene.flow_maps.retain(|old_link| !old_link.flow_map.is_same_file(old_flow_map));
        scene.set_flow_map_link(link.clone());
        self.format_scene(&scene).map(Some)
    }

    /// The same for `map`, which was baked on a mesh and is stored in `flow_map`.
    pub fn update_mesh_text(
        &self,
        old_flow_map: &Source,
        flow_map: &Source,
        axes: FlowAxes,
        map: &MeshMap,
    ) -> Result<Option<String>> {
        let mut scene = self.replace_flow_map(old_flow_map, flow_map, axes);
        apply_uv_layout(&mut scene, flow_map, map);
        scene.move_flow_map_link(old_flow_map, flow_map);
        if scene == self.scene { Ok(None) } else { self.format_scene(&scene).map(Some) }
    }

    /// Returns the scene in which the materials that show `old_flow_map` decode `flow_map` as a bake writes it.
    fn replace_flow_map(&self, old_flow_map: &Source, flow_map: &Source, axes: FlowAxes) -> Scene {
        let mut scene = self.scene.clone();
        for entry in scene.materials.values_mut().filter(|entry| has_flow_map(entry, old_flow_map)) {
            if let Some(texture) = entry.textures.get_mut(&Slot::Flow) {
                if !texture.source.is_same_file(flow_map) {
                    texture.source = flow_map.clone();
                }
                texture.srgb = false;
                texture.swizzle = Default::default();
            }
            if let Some(flow) = entry.material.flow_mut() {
                flow.flow_axes = axes;
                flow.flow_midpoint = 0.5;
                if flow.flow_blue == FlowBlue::Speed {
                    flow.flow_blue = FlowBlue::Foam;
                }
            }
        }
        scene
    }

    fn format_scene(&self, scene: &Scene) -> Result<String> {
        let text = scene.update_toml(&self.text, &self.scene, parent_directory(&self.path));
        Ok(text.map_err(|problem| problem.in_file(&Source::new(&self.path)))?)
    }
}

/// Makes the materials that show `flow_map` read it where `map` lies in the mesh's uv space.
pub fn apply_uv_layout(scene: &mut Scene, flow_map: &Source, map: &MeshMap) {
    for entry in scene.materials.values_mut().filter(|entry| has_flow_map(entry, flow_map)) {
        entry.material.surface.tiling = map.tiling;
        entry.material.surface.offset = map.offset;
        if let Some(texture) = entry.textures.get_mut(&Slot::Flow).filter(|_| map.wrap == Wrap::Repeat) {
            texture.sampling.wrap = [map.wrap; 2];
        }
    }
}

fn has_flow_map(entry: &SceneMaterial, flow_map: &Source) -> bool {
    entry.textures.get(&Slot::Flow).is_some_and(|texture| texture.source.is_same_file(flow_map))
}

/// Gives the shape of the new map to the planes that `bake` created in the shape of the old one,
/// and keeps the texel density of their repeating textures.
fn change_aspect(scene: &mut Scene, old_size: UVec2, size: UVec2) {
    let normalize = |size: Vec2| size / size.max_element();
    let old_aspect = normalize(old_size.as_vec2());
    let aspect = normalize(size.as_vec2());
    if aspect.abs_diff_eq(old_aspect, ASPECT_TOLERANCE) {
        return;
    }
    let factor = aspect / old_aspect;
    for name in ["bed", "river", "land"] {
        let Some(material_id) = scene.find_material(name) else { continue };
        let mut is_resized = false;
        for object in scene.objects.values_mut() {
            if object.material == material_id
                && object.mesh == MeshSource::Primitive(Primitive::Plane)
                && normalize(object.scale.xz()).abs_diff_eq(old_aspect, ASPECT_TOLERANCE)
            {
                object.scale.x *= factor.x;
                object.scale.z *= factor.y;
                is_resized = true;
            }
        }
        if is_resized && let Some(entry) = scene.materials.get_mut(material_id) {
            if let Some(flow) = entry.material.flow_mut() {
                flow.main_tiling *= factor;
            } else if name == "bed" {
                entry.material.surface.tiling *= factor;
            }
        }
    }
}
