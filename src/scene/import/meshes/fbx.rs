//! Binary and ASCII FBX, through ufbx.

use std::collections::HashMap;

use glam::{DAffine3, DMat4, DVec2, DVec3, DVec4, Mat4};
use ufbx::{AllocatorOpts, CoordinateAxes, ElementType, ErrorType, FileFormat, LoadOpts, Node};

use super::builder::{MeshBuilder, MissingUvs, Part};
use crate::scene::error::Problem;

pub const MAGIC_NUMBERS: [&[u8]; 2] = [b"Kaydara FBX", b"; FBX"];

/// The parser may allocate this many bytes for each byte of the file, plus `BASE_MEMORY_LIMIT`.
const MEMORY_PER_FILE_BYTE: usize = 200;
const BASE_MEMORY_LIMIT: usize = 256 << 20;
const MAX_NODE_DEPTH: u32 = 1024;
/// The name prefixes of Unreal's collision shapes.
const COLLISION_PREFIXES: [&str; 4] = ["UCX_", "UBX_", "UCP_", "USP_"];

/// Reads the meshes in metres with +Y up, at the transforms of their nodes.
pub fn read(bytes: &[u8], builder: &mut MeshBuilder) -> Result<(), Problem> {
    let scene = load_scene(bytes)?;
    let has_drawn_mesh = scene.nodes.iter().any(|node| node.mesh.is_some() && is_drawn(node));
    for mesh in &scene.meshes {
        let mut transforms = Vec::new();
        let mut name = &mesh.element.name;
        for node in &mesh.element.instances {
            if is_drawn(node) || !has_drawn_mesh {
                transforms.push(convert_matrix(&node.geometry_to_world));
                name = &node.element.name;
            }
        }
        if transforms.is_empty() || mesh.num_triangles == 0 {
            continue;
        }
        let uvs = get_uv_set(mesh, builder.uv_set);
        if uvs.is_none() && builder.missing_uvs == MissingUvs::Skip {
            builder.skip_part(name);
            continue;
        }
        builder.check_capacity(
            mesh.num_vertices.saturating_mul(transforms.len()),
            mesh.num_triangles.saturating_mul(transforms.len()),
        )?;
        builder.add_part(convert_mesh(mesh, uvs), &transforms)?;
    }
    Ok(())
}

fn load_scene(bytes: &[u8]) -> Result<ufbx::SceneRoot, Problem> {
    let memory_limit = bytes.len().saturating_mul(MEMORY_PER_FILE_BYTE).saturating_add(BASE_MEMORY_LIMIT);
    let options = LoadOpts {
        temp_allocator: AllocatorOpts { memory_limit, ..AllocatorOpts::default() },
        result_allocator: AllocatorOpts { memory_limit, ..AllocatorOpts::default() },
        file_format: FileFormat::Fbx,
        ignore_animation: true,
        ignore_embedded: true,
        skip_skin_vertices: true,
        skip_mesh_parts: true,
        index_error_handling: ufbx::IndexErrorHandling::AbortLoading,
        node_depth_limit: MAX_NODE_DEPTH,
        target_axes: CoordinateAxes::right_handed_y_up(),
        target_unit_meters: 1.0,
        ..LoadOpts::default()
    };
    let text = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes);
    ufbx::load_memory(text, options).map_err(|error| match error.type_ {
        ErrorType::MemoryLimit | ErrorType::OutOfMemory => Problem::TooLarge(format!(
            "the FBX file expands to more than {} MiB; reduce or split the mesh",
            memory_limit >> 20
        )),
        _ => Problem::Invalid(format!(
            "the FBX file is damaged or cut short ({}); export it again",
            error.description.to_lowercase()
        )),
    })
}

/// False for hidden nodes, collision shapes, and every level of detail but the first.
fn is_drawn(mut node: &Node) -> bool {
    loop {
        let name: &str = &node.element.name;
        let level = name.rsplit_once("_LOD").and_then(|(_, digits)| digits.parse::<u32>().ok());
        let is_collision_shape = COLLISION_PREFIXES.iter().any(|prefix| name.starts_with(prefix));
        if !node.visible || is_collision_shape || level.is_some_and(|level| level > 0) {
            return false;
        }
        let Some(parent) = &node.parent else { return true };
        let is_first_child = parent
            .children
            .iter()
            .next()
            .is_some_and(|first| first.element.element_id == node.element.element_id);
        if parent.attrib_type == ElementType::LodGroup && !is_first_child {
            return false;
        }
        node = parent;
    }
}

fn get_uv_set(mesh: &ufbx::Mesh, uv_set: u32) -> Option<&ufbx::VertexVec2> {
    let set = mesh.uv_sets.get(uv_set as usize)?;
    Some(&set.vertex_uv).filter(|uvs| uvs.exists)
}

fn convert_matrix(matrix: &ufbx::Matrix) -> Mat4 {
    let ufbx::Matrix { m00, m10, m20, m01, m11, m21, m02, m12, m22, m03, m13, m23 } = *matrix;
    let transform = DAffine3::from_cols_array(&[m00, m10, m20, m01, m11, m21, m02, m12, m22, m03, m13, m23]);
    DMat4::from(transform).as_mat4()
}

/// FBX stores attributes for each corner of a face. Corners with equal values share a vertex.
fn convert_mesh(mesh: &ufbx::Mesh, uvs: Option<&ufbx::VertexVec2>) -> Part {
    let convert_uv = |uv: ufbx::Vec2| DVec2::new(uv.x, uv.y).as_vec2();
    let convert_vector = |vector: ufbx::Vec3| DVec3::new(vector.x, vector.y, vector.z).as_vec3();
    let convert_color = |color: ufbx::Vec4| DVec4::new(color.x, color.y, color.z, color.w).as_vec4();
    let second_uvs = get_uv_set(mesh, 1);
    let mut part = Part::default();
    let mut vertex_indices = HashMap::with_capacity(mesh.num_vertices);
    let mut corner_vertices = Vec::with_capacity(mesh.num_indices);
    for corner in 0..mesh.num_indices {
        let uv = uvs.map(|uvs| convert_uv(uvs[corner]));
        let second_uv = second_uvs.map(|uvs| convert_uv(uvs[corner]));
        let normal = mesh.vertex_normal.exists.then(|| convert_vector(mesh.vertex_normal[corner]));
        let color = mesh.vertex_color.exists.then(|| convert_color(mesh.vertex_color[corner]));
        let key = (
            mesh.vertex_indices[corner],
            [uv, second_uv].map(|uv| uv.unwrap_or_default().to_array().map(f32::to_bits)),
            normal.unwrap_or_default().to_array().map(f32::to_bits),
            color.unwrap_or_default().to_array().map(f32::to_bits),
        );
        let next_index = part.positions.len() as u32;
        let index = *vertex_indices.entry(key).or_insert(next_index);
        if index == next_index {
            part.positions.push(convert_vector(mesh.vertex_position[corner]));
            part.uvs.extend(uv);
            part.second_uvs.extend(second_uv);
            part.normals.extend(normal);
            part.colors.extend(color);
        }
        corner_vertices.push(index);
    }
    let mut corners = vec![0; 3 * mesh.max_face_triangles];
    for &face in mesh.faces.iter().filter(|face| face.num_indices >= 3) {
        let triangle_count = mesh.triangulate_face(&mut corners, face) as usize;
        for triangle in &corners.as_chunks::<3>().0[..triangle_count] {
            part.triangles.push(triangle.map(|corner| corner_vertices[corner as usize]));
        }
    }
    part
}
