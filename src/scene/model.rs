//! A scene as plain data.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::sync::Arc;

use glam::{EulerRot, Mat4, Quat, Vec3, Vec4};

use super::environment::SceneEnvironment;
use super::id_list::{IdList, list_id};
use super::import::images::Swizzle;
use super::source::Source;
use super::stroke::Stroke;
use crate::material::{ColorSpace, Material, ObjectEffects, Sampling, Slot, Value};
use crate::mesh::Primitive;
use crate::simulation::SimulationSettings;
use crate::terrain::{BedStroke, RiverSpline, TerrainSettings};

list_id! {
    /// Identifies a material of a [`Scene`] across edits. Loading assigns ids in file order.
    SceneMaterialId
}

list_id! {
    /// Identifies an object of a [`Scene`] across edits. Loading assigns ids in file order.
    SceneObjectId
}

list_id! {
    /// Identifies a river of a [`Scene`] across edits. Loading assigns ids in file order.
    SceneRiverId
}

/// The name of the object that shows baked water. A later simulation finds it by this name.
pub const WATER_OBJECT_NAME: &str = "simulated-water";

/// The contents of a scene file. [`Assets`](super::Assets) holds the files that it references.
#[derive(Debug, Clone, PartialEq)]
pub struct Scene {
    /// The space in which everything is shaded and blended.
    pub color_space: ColorSpace,
    /// The sRGB-encoded clear colour.
    pub background: Vec4,
    /// The materials, in file order. Their names are unique.
    pub materials: IdList<SceneMaterialId, SceneMaterial>,
    /// The objects, in file order.
    pub objects: IdList<SceneObjectId, Object>,
    /// Without a camera, the view frames any terrain and mesh files, and is otherwise orthographic.
    pub camera: Option<Camera>,
    /// The light. Without it, lit materials get the default daylight.
    pub environment: Option<SceneEnvironment>,
    /// A glTF file that is drawn with its own nodes and base colours, but for the nodes that objects show.
    pub level: Option<Source>,
    /// The files that are edited together with a flow map.
    pub flow_maps: Vec<FlowMapLink>,
    /// The ground. A scene that has one needs no material or object.
    pub terrain: Option<SceneTerrain>,
    /// The input of a simulation on `terrain`.
    pub simulation: Option<SceneSimulation>,
    /// The splines, in file order. They carve and feed `terrain`, or else form a ribbon.
    pub rivers: IdList<SceneRiverId, RiverSpline>,
}

/// A material with its name and the files in its slots.
#[derive(Debug, Clone, PartialEq)]
pub struct SceneMaterial {
    /// Its key in the scene file.
    pub name: String,
    /// Its parameters.
    pub material: Material,
    /// The slots that have a texture.
    pub textures: BTreeMap<Slot, TextureFile>,
}

/// An image file, and how a slot samples it.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct TextureFile {
    /// The image file.
    pub source: Source,
    /// Wrapping and filtering.
    pub sampling: Sampling,
    /// Whether a linear scene decodes it from sRGB.
    pub srgb: bool,
    /// Applied when the file is decoded, so all uses of one file must agree on it.
    pub swizzle: Swizzle,
}

/// The origin of an object's triangles.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum MeshSource {
    /// A built-in shape.
    Primitive(Primitive),
    /// An OBJ, FBX, glTF or GLB file.
    File {
        /// The mesh file.
        source: Source,
        /// The index of the uv set to use.
        uv_set: u32,
    },
    /// One node of a glTF or GLB file, with its descendants, where the file puts them.
    Node {
        /// The mesh file.
        source: Source,
        /// The index of the uv set to use.
        uv_set: u32,
        /// The node's name.
        name: String,
    },
}

/// A mesh with a material and a transform.
#[derive(Debug, Clone, PartialEq)]
pub struct Object {
    /// The name by which a program finds it, unique in the scene.
    pub name: Option<String>,
    /// Its triangles.
    pub mesh: MeshSource,
    /// An element of [`Scene::materials`].
    pub material: SceneMaterialId,
    /// The world position of the mesh's origin.
    pub position: Vec3,
    /// Degrees about X, Y and Z, applied about Z, then X, then Y.
    pub rotation: Vec3,
    /// Applied before the rotation.
    pub scale: Vec3,
    /// Whether its upper surface is part of the river bed in a simulation.
    pub obstacle: bool,
    /// Its own tint, opacity, dissolve and phase.
    pub effects: ObjectEffects,
}

/// A camera with Y up.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Camera {
    /// The world position of the eye.
    pub position: Vec3,
    /// The world position at the centre of the view.
    pub target: Vec3,
    /// The vertical field of view in degrees.
    pub fov: f32,
    /// If set, the view is orthographic and this high in world units, and `fov` is unused.
    pub height: Option<f32>,
}

/// Links a flow map to the files that must change with it.
#[derive(Debug, Clone, PartialEq)]
pub struct FlowMapLink {
    /// The flow map.
    pub flow_map: Source,
    /// The mask of water and land from which the flow map was baked.
    pub mask: Option<Source>,
    /// The colour image whose alpha channel covers the mask's land.
    pub land: Option<Source>,
    /// What was painted over the baked flow, oldest first.
    pub strokes: Vec<Arc<Stroke>>,
}

impl FlowMapLink {
    /// A link to no other file, without strokes.
    pub fn new(flow_map: Source) -> Self {
        Self { flow_map, mask: None, land: None, strokes: Vec::new() }
    }
}

/// The `[terrain]` table.
#[derive(Debug, Clone, PartialEq)]
pub struct SceneTerrain {
    /// The file that holds the heights.
    pub source: TerrainSource,
    /// How the file's samples map to the world.
    pub settings: TerrainSettings,
    /// The element of [`Scene::materials`] that draws it, instead of a default `terrain` material.
    pub material: Option<SceneMaterialId>,
    /// A float image of water depth, by which a `terrain` material colours the river bed and the banks.
    pub water_depth: Option<Source>,
    /// Added to the heights, after the scene's rivers have carved them.
    pub strokes: Vec<BedStroke>,
}

/// The file of a terrain.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum TerrainSource {
    /// A raster of heights.
    Heightmap(Source),
    /// A mesh whose upper surface is the terrain.
    Mesh(Source),
}

/// The `[simulation]` table.
#[derive(Debug, Clone, PartialEq)]
pub struct SceneSimulation {
    /// All keys that are not files.
    pub settings: SimulationSettings,
    /// A float image of the initial water depth. It excludes [`SimulationSettings::initial_level`].
    pub initial_depth: Option<Source>,
    /// Float images of the initial velocity along X and along Z.
    pub initial_velocity: Option<[Source; 2]>,
    /// Whether the water runs while the scene is shown, and replaces the baked water.
    pub live: bool,
    /// The element of [`Scene::materials`] that draws live water, instead of that of the baked water.
    pub material: Option<SceneMaterialId>,
    /// The simulated seconds of live water in one second of the scene.
    pub time_scale: f32,
}

impl Default for SceneSimulation {
    fn default() -> Self {
        Self {
            settings: SimulationSettings::default(),
            initial_depth: None,
            initial_velocity: None,
            live: false,
            material: None,
            time_scale: 1.0,
        }
    }
}

impl SceneTerrain {
    /// Creates a terrain that is drawn with the default material.
    pub fn new(source: TerrainSource, settings: TerrainSettings) -> Self {
        Self { source, settings, material: None, water_depth: None, strokes: Vec::new() }
    }
}

impl TerrainSource {
    /// The heightmap or the mesh file.
    pub fn file(&self) -> &Source {
        match self {
            Self::Heightmap(file) | Self::Mesh(file) => file,
        }
    }
}

impl Default for Scene {
    fn default() -> Self {
        Self {
            color_space: ColorSpace::Linear,
            background: Vec4::W,
            materials: IdList::default(),
            objects: IdList::default(),
            camera: None,
            environment: None,
            level: None,
            flow_maps: Vec::new(),
            terrain: None,
            simulation: None,
            rivers: IdList::default(),
        }
    }
}

impl Scene {
    /// Creates a scene that shows `material` on one quad, without a camera, over black.
    pub fn flat(material: SceneMaterial) -> Self {
        let mut scene = Self::default();
        let material_id = scene.materials.push(material);
        scene.objects.push(Object::new(MeshSource::Primitive(Primitive::Quad), material_id));
        scene
    }

    /// Adds `link`, or replaces the existing link of the same flow map.
    pub fn set_flow_map_link(&mut self, link: FlowMapLink) {
        match self.flow_maps.iter_mut().find(|existing| existing.flow_map.is_same_file(&link.flow_map)) {
            Some(existing) => *existing = link,
            None => self.flow_maps.push(link),
        }
    }

    /// Gives the link of `old_flow_map`, with its strokes, to the `flow_map` that replaces it.
    pub fn move_flow_map_link(&mut self, old_flow_map: &Source, flow_map: &Source) {
        if !old_flow_map.is_same_file(flow_map)
            && let Some(index) =
                self.flow_maps.iter().position(|link| link.flow_map.is_same_file(old_flow_map))
        {
            let link = self.flow_maps.remove(index);
            self.set_flow_map_link(FlowMapLink { flow_map: flow_map.clone(), ..link });
        }
    }
}

impl SceneMaterial {
    /// Iterates over the parameters whose values differ from those of `old`.
    pub fn changed_parameters(&self, old: &Self) -> impl Iterator<Item = (&'static str, Value)> {
        let names = self.material.parameters().map(|parameter| parameter.name);
        let values = names.filter_map(|name| Some((name, self.material.get(name).ok()?)));
        values.filter(|(name, value)| old.material.get(name).as_ref() != Ok(value))
    }

    /// Iterates over the slots whose textures differ from those of `old`.
    pub fn changed_slots(&self, old: &Self) -> impl Iterator<Item = (Slot, Option<&TextureFile>)> {
        let slots = self.material.slots().iter().map(|&slot| (slot, self.textures.get(&slot)));
        slots.filter(|(slot, texture)| old.textures.get(slot) != *texture)
    }
}

impl MeshSource {
    /// The name of the shape or the file.
    pub fn name(&self) -> Cow<'_, str> {
        match self {
            Self::Primitive(primitive) => primitive.name().into(),
            Self::File { source, .. } => source.name(),
            Self::Node { name, .. } => name.into(),
        }
    }

    /// The mesh file, unless this is a built-in shape.
    pub fn file(&self) -> Option<&Source> {
        match self {
            Self::Primitive(_) => None,
            Self::File { source, .. } | Self::Node { source, .. } => Some(source),
        }
    }
}

impl TextureFile {
    /// Creates a texture with the default sampling and colour decoding of `slot`.
    pub fn new(slot: Slot, source: Source) -> Self {
        Self { source, sampling: Sampling::default(), srgb: slot.is_color(), swizzle: Swizzle::default() }
    }
}

impl Object {
    /// Creates an unnamed object with the identity transform.
    pub fn new(mesh: MeshSource, material: SceneMaterialId) -> Self {
        Self {
            name: None,
            mesh,
            material,
            position: Vec3::ZERO,
            rotation: Vec3::ZERO,
            scale: Vec3::ONE,
            obstacle: false,
            effects: ObjectEffects::default(),
        }
    }

    /// The matrix from mesh space to world space.
    pub fn transform(&self) -> Mat4 {
        let radians = self.rotation.map(f32::to_radians);
        let rotation = Quat::from_euler(EulerRot::YXZ, radians.y, radians.x, radians.z);
        Mat4::from_scale_rotation_translation(self.scale, rotation, self.position)
    }
}
