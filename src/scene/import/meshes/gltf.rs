//! The geometry of a glTF scene: nodes, instances and primitives.

use std::collections::hash_map::Entry;
use std::collections::{BTreeSet, HashMap};

use glam::{DVec3, DVec4, Mat4, Quat, Vec3};
use serde::Deserialize;
use serde_json::Value;

use super::builder::{MeshBuilder, MissingUvs};
use super::gltf_file::{Accessor, GltfFile};
use super::gltf_surface::{Primitive, Surface};
use crate::scene::error::{FileError, Problem, suggest_name};
use crate::scene::report::LoadReport;
use crate::scene::source::Source;

/// As many as a scene has objects.
const MAX_PRIMITIVE_COUNT: usize = 2_000_000;

#[derive(Deserialize)]
struct GltfScene {
    #[serde(default)]
    nodes: Vec<usize>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Node {
    pub name: Value,
    children: Vec<usize>,
    mesh: Option<usize>,
    matrix: Option<[f32; 16]>,
    translation: [f32; 3],
    rotation: Option<[f32; 4]>,
    scale: Option<[f32; 3]>,
    extensions: Value,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct GltfMesh {
    name: Value,
    primitives: Vec<Primitive>,
}

/// A mesh where a node puts it.
pub struct Placement {
    pub mesh_index: usize,
    pub node: Node,
    pub transform: Mat4,
    /// Whether the filter names the node or one of its ancestors.
    is_named: bool,
}

/// Selects nodes by name, each with its descendants.
#[derive(Clone, Copy)]
pub enum NodeFilter<'a> {
    All,
    Only(&'a str),
    Except(&'a BTreeSet<String>),
}

impl NodeFilter<'_> {
    fn contains_name(self, name: &str) -> bool {
        match self {
            Self::All => false,
            Self::Only(only_name) => name == only_name,
            Self::Except(names) => names.contains(name),
        }
    }
}

/// The accessors of `EXT_mesh_gpu_instancing`.
pub struct Instances {
    pub count: usize,
    translations: Option<Accessor>,
    rotations: Option<Accessor>,
    scales: Option<Accessor>,
}

pub fn read(
    source: &Source,
    filter: NodeFilter,
    builder: &mut MeshBuilder,
    report: &mut LoadReport,
) -> Result<(), FileError> {
    let bytes = source.read()?;
    let mut file = GltfFile::parse(source, &bytes, report)?;

    // Everything is counted before any buffer is read.
    let mut vertex_count = 0usize;
    let mut triangle_count = 0usize;
    let mut primitive_count = 0;
    let mut surfaces_by_mesh = HashMap::new();
    let mut batches = vec![];
    let placements = collect_placements(&file, filter)?;
    if let NodeFilter::Only(name) = filter
        && placements.is_empty()
    {
        let nodes = file.root["nodes"].as_array().into_iter().flatten();
        let other_names = nodes.filter_map(|node| node["name"].as_str()).filter(|&other| other != name);
        let suggestion = suggest_name(name, other_names);
        return Err(Problem::Invalid(format!("has no node with a mesh that is named `{name}`{suggestion}"))
            .in_file(source));
    }
    for placement in placements {
        let surfaces = match surfaces_by_mesh.entry(placement.mesh_index) {
            Entry::Occupied(entry) => entry.into_mut(),
            Entry::Vacant(entry) => entry.insert(collect_surfaces(&file, &placement, builder)?),
        };
        if surfaces.is_empty() {
            continue;
        }
        let instances = Instances::parse(&file, &placement.node)?;
        primitive_count += surfaces.len();
        check_primitive_count(primitive_count).map_err(|problem| problem.in_file(source))?;
        for surface in &*surfaces {
            let copy_count = instances.count.max(1);
            vertex_count = vertex_count.saturating_add(surface.vertex_count().saturating_mul(copy_count));
            triangle_count =
                triangle_count.saturating_add(surface.triangle_count().saturating_mul(copy_count));
        }
        builder.check_capacity(vertex_count, triangle_count).map_err(|problem| problem.in_file(source))?;
        batches.push((placement.transform, instances, placement.mesh_index));
    }

    for (node_transform, instances, mesh_index) in batches {
        let transforms = instances.read_transforms(&mut file, node_transform)?;
        for surface in &surfaces_by_mesh[&mesh_index] {
            let part = surface.read_part(&mut file)?;
            builder.add_part(part, &transforms).map_err(|problem| problem.in_file(source))?;
        }
    }
    Ok(())
}

/// `count` includes each node's copy of a primitive.
pub fn check_primitive_count(count: usize) -> Result<(), Problem> {
    if count > MAX_PRIMITIVE_COUNT {
        return Err(Problem::TooLarge(format!(
            "has more than {MAX_PRIMITIVE_COUNT} primitives, counting each copy; reduce or split the file"
        )));
    }
    Ok(())
}

/// The placements that `filter` selects.
pub fn collect_placements(file: &GltfFile, filter: NodeFilter) -> Result<Vec<Placement>, FileError> {
    let mut placements = collect_scene_placements(file, filter)?;
    placements.retain(|placement| placement.is_named == matches!(filter, NodeFilter::Only(_)));
    Ok(placements)
}

/// The meshes of the default scene, or else of the first scene that has any, or else all meshes.
fn collect_scene_placements(file: &GltfFile, filter: NodeFilter) -> Result<Vec<Placement>, FileError> {
    let default_scene_index = file.root["scene"].as_u64().map(|index| index as usize);
    let mut visiting_scenes = HashMap::new();
    let other_indices = (0..file.count_entries("scenes")).filter(|&index| Some(index) != default_scene_index);
    for scene_index in default_scene_index.into_iter().chain(other_indices) {
        let placements = traverse_scene(file, scene_index, filter, &mut visiting_scenes)?;
        if !placements.is_empty() {
            return Ok(placements);
        }
    }
    let at_origin = |mesh_index| Placement {
        mesh_index,
        node: Node::default(),
        transform: Mat4::IDENTITY,
        is_named: false,
    };
    Ok((0..file.count_entries("meshes")).map(at_origin).collect())
}

/// `visiting_scenes` holds for each node the index of the last scene that reached it.
fn traverse_scene(
    file: &GltfFile,
    scene_index: usize,
    filter: NodeFilter,
    visiting_scenes: &mut HashMap<usize, usize>,
) -> Result<Vec<Placement>, FileError> {
    let mut placements = vec![];
    let scene: GltfScene = file.parse_entry("scenes", scene_index)?;
    let mut stack = Vec::from_iter(scene.nodes.iter().map(|&index| (index, Mat4::IDENTITY, false)));
    while let Some((index, parent_transform, is_parent_named)) = stack.pop() {
        match visiting_scenes.insert(index, scene_index) {
            Some(previous_index) if previous_index == scene_index => {
                return Err(
                    file.damaged_error(format!("nodes[{index}] has two parents, or is its own ancestor"))
                );
            }
            // An earlier scene has found no mesh below it.
            Some(_) => continue,
            None => {}
        }
        let node: Node = file.parse_entry("nodes", index)?;
        if node.extensions["KHR_node_visibility"]["visible"] == false {
            continue;
        }
        let transform = parent_transform * node.local_transform();
        let is_named = is_parent_named || node.name.as_str().is_some_and(|name| filter.contains_name(name));
        stack.extend(node.children.iter().map(|&child| (child, transform, is_named)));
        if let Some(mesh_index) = node.mesh {
            placements.push(Placement { mesh_index, node, transform, is_named });
        }
    }
    Ok(placements)
}

impl Node {
    fn local_transform(&self) -> Mat4 {
        if let Some(columns) = &self.matrix {
            return Mat4::from_cols_array(columns);
        }
        let scale = self.scale.map_or(Vec3::ONE, Vec3::from);
        let rotation = self.rotation.map_or(Quat::IDENTITY, Quat::from_array);
        Mat4::from_scale_rotation_translation(scale, rotation, self.translation.into())
    }
}

/// Leaves out points, lines and primitives without positions.
pub fn collect_surfaces(
    file: &GltfFile,
    placement: &Placement,
    builder: &mut MeshBuilder,
) -> Result<Vec<Surface>, FileError> {
    let mesh: GltfMesh = file.parse_entry("meshes", placement.mesh_index)?;
    let mut surfaces = vec![];
    for primitive in mesh.primitives {
        let Some(surface) = Surface::parse(file, primitive, builder.uv_set)? else { continue };
        if !surface.has_uvs() && builder.missing_uvs == MissingUvs::Skip {
            let name = placement.node.name.as_str().or(mesh.name.as_str());
            builder.skip_part(name.unwrap_or(&format!("mesh {}", placement.mesh_index)));
            continue;
        }
        surfaces.push(surface);
    }
    Ok(surfaces)
}

fn read_vectors(file: &mut GltfFile, accessor: Option<&Accessor>) -> Result<Vec<Vec3>, FileError> {
    let Some(accessor) = accessor else { return Ok(vec![]) };
    file.read_accessor(accessor, |components| DVec3::from_array(components).as_vec3())
}

impl Instances {
    /// A node without the extension has one instance.
    pub fn parse(file: &GltfFile, node: &Node) -> Result<Self, FileError> {
        let attributes = &node.extensions["EXT_mesh_gpu_instancing"]["attributes"];
        let translations = file.parse_accessor(attributes.get("TRANSLATION"))?;
        let rotations = file.parse_accessor(attributes.get("ROTATION"))?;
        let scales = file.parse_accessor(attributes.get("SCALE"))?;
        let mut counts = translations.iter().chain(&rotations).chain(&scales).map(|accessor| accessor.count);
        let count = counts.next().unwrap_or(1);
        if counts.any(|other_count| other_count != count) {
            return Err(file.damaged_error("the attributes of its instances differ in length"));
        }
        Ok(Self { count, translations, rotations, scales })
    }

    pub fn read_transforms(&self, file: &mut GltfFile, node_transform: Mat4) -> Result<Vec<Mat4>, FileError> {
        let translations = read_vectors(file, self.translations.as_ref())?;
        let scales = read_vectors(file, self.scales.as_ref())?;
        let mut rotations = vec![];
        if let Some(accessor) = &self.rotations {
            // Quantized quaternions are not of unit length.
            let to_rotation =
                |components| Quat::from_vec4(DVec4::from_array(components).normalize_or(DVec4::W).as_vec4());
            rotations = file.read_accessor(accessor, to_rotation)?;
        }
        let transform_at = |index: usize| {
            let scale = scales.get(index).copied().unwrap_or(Vec3::ONE);
            let rotation = rotations.get(index).copied().unwrap_or(Quat::IDENTITY);
            let translation = translations.get(index).copied().unwrap_or_default();
            node_transform * Mat4::from_scale_rotation_translation(scale, rotation, translation)
        };
        Ok((0..self.count).map(transform_at).collect())
    }
}
