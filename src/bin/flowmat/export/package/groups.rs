//! Merges the objects that share a material and effect controls into one mesh in world space.

use std::collections::HashMap;

use flowmat::material::{Effects, ObjectEffects, SlotUv, UvSource, VertexColor};
use flowmat::mesh::{Mesh, Vertex};
use flowmat::scene::SceneMaterialId;
use glam::{Mat3, Mat4, Vec4};

use crate::document::Document;
use crate::error::{PackageError, Result};

const MAX_GROUP_COUNT: usize = 1024;
const MAX_VERTEX_COUNT: usize = 1 << 25;

/// A mesh and its transform to world space.
pub type MeshInstance<'a> = (&'a Mesh, Mat4);

pub struct ObjectGroup<'a> {
    pub material_id: SceneMaterialId,
    pub effects: ObjectEffects,
    pub instances: Vec<MeshInstance<'a>>,
}

/// The optional vertex attributes of a mesh file.
#[derive(Clone, Copy, Default)]
pub struct MeshAttributes {
    pub has_colors: bool,
    pub has_second_uvs: bool,
}

impl MeshAttributes {
    pub fn from_effects(effects: &Effects) -> Self {
        Self {
            has_colors: effects.vertex_color != VertexColor::None,
            has_second_uvs: list_uv_sources(effects).contains(&SlotUv::Second),
        }
    }
}

pub fn list_uv_sources(effects: &Effects) -> [SlotUv; 6] {
    let material_uv = <UvSource as Into<SlotUv>>::into(effects.uv_source);
    [material_uv, effects.main_uv, effects.flow_uv, effects.noise_uv, effects.mask_uv, effects.dissolve_uv]
}

/// Returns the groups in the order of their first objects.
pub fn group_objects(document: &Document) -> Result<Vec<ObjectGroup<'_>>> {
    let mut groups: Vec<ObjectGroup> = Vec::new();
    let mut group_indices: HashMap<SceneMaterialId, Vec<usize>> = HashMap::new();
    let mut vertex_count = 0;
    for object in document.scene.objects.values() {
        let Some(mesh) = document.assets.meshes.get(&object.mesh) else { continue };
        let candidates = group_indices.entry(object.material).or_default();
        let index = match candidates.iter().find(|&&index| groups[index].effects == object.effects) {
            Some(&index) => index,
            None => {
                candidates.push(groups.len());
                groups.push(ObjectGroup {
                    material_id: object.material,
                    effects: object.effects,
                    instances: Vec::new(),
                });
                groups.len() - 1
            }
        };
        groups[index].instances.push((mesh, object.transform()));
        vertex_count += mesh.vertices().len();
        if groups.len() > MAX_GROUP_COUNT {
            return Err(PackageError::MaterialCount { max_count: MAX_GROUP_COUNT }.into());
        }
        if vertex_count > MAX_VERTEX_COUNT {
            return Err(PackageError::VertexCount { max_count: MAX_VERTEX_COUNT }.into());
        }
    }
    Ok(groups)
}

/// Applies `outer_transform` after each instance's own. Mirrored instances keep their front faces.
pub fn merge_instances(
    instances: &[MeshInstance],
    outer_transform: Mat4,
    attributes: MeshAttributes,
) -> Result<Mesh> {
    let mut vertices = Vec::new();
    let mut triangles = Vec::new();
    let mut colors = Vec::new();
    let mut second_uvs = Vec::new();
    for &(mesh, transform) in instances {
        let transform = outer_transform * transform;
        let is_mirrored = transform.determinant() < 0.0;
        // The cofactor matrix, unlike the inverse, exists for an axis scaled to zero too.
        let Mat3 { x_axis, y_axis, z_axis } = Mat3::from_mat4(transform);
        let cofactors = Mat3::from_cols(y_axis.cross(z_axis), z_axis.cross(x_axis), x_axis.cross(y_axis));
        let normal_matrix = if is_mirrored { -cofactors } else { cofactors };
        let first_index = vertices.len() as u32;
        for &[first, second, third] in mesh.triangles() {
            let triangle = if is_mirrored { [first, third, second] } else { [first, second, third] };
            triangles.push(triangle.map(|index| first_index + index));
        }
        for (index, vertex) in mesh.vertices().iter().enumerate() {
            let position = transform.transform_point3(vertex.position);
            vertices.push(Vertex {
                position,
                normal: (normal_matrix * vertex.normal).normalize_or_zero(),
                uv: vertex.uv,
            });
            if attributes.has_colors {
                colors.push(mesh.colors().map_or(Vec4::ONE, |colors| colors[index].saturate()));
            }
            if attributes.has_second_uvs {
                second_uvs.push(mesh.second_uvs().map_or(vertex.uv, |uvs| uvs[index]));
            }
        }
    }
    let mut mesh = Mesh::new(vertices, triangles)?;
    if attributes.has_colors {
        mesh = mesh.with_colors(colors)?;
    }
    if attributes.has_second_uvs {
        mesh = mesh.with_second_uvs(second_uvs)?;
    }
    Ok(mesh)
}
