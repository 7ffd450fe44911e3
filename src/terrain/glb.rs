//! Encodes a mesh as binary glTF 2.0.

use glam::Vec3;

use crate::mesh::Mesh;

/// Position, normal and uv.
const VERTEX_STRIDE: usize = 32;

/// A GLB file with one node, whose mesh has positions, normals and uvs, any colours and second uvs, and no material.
///
/// `name` names the node and the mesh. As glTF requires, v is stored running down.
pub fn encode_glb(mesh: &Mesh, name: &str) -> Vec<u8> {
    let mut binary = Vec::with_capacity(mesh.vertices().len() * VERTEX_STRIDE + mesh.triangles().len() * 12);
    for vertex in mesh.vertices() {
        let normal = vertex.normal.normalize_or(Vec3::Y);
        for value in [vertex.position.to_array(), normal.to_array()].as_flattened() {
            binary.extend(value.to_le_bytes());
        }
        binary.extend(vertex.uv.x.to_le_bytes());
        binary.extend((1.0 - vertex.uv.y).to_le_bytes());
    }
    for index in mesh.triangles().as_flattened() {
        binary.extend(index.to_le_bytes());
    }
    let attributes = list_optional_attributes(mesh);
    for value in attributes.iter().flat_map(|attribute| &attribute.values) {
        binary.extend(value.to_le_bytes());
    }
    let mut json = format_json(mesh, name, &attributes).into_bytes();
    json.resize(json.len().next_multiple_of(4), b' ');

    let file_length = 12 + 8 + json.len() + 8 + binary.len();
    let mut file = Vec::with_capacity(file_length);
    file.extend(b"glTF");
    file.extend(2_u32.to_le_bytes());
    file.extend((file_length as u32).to_le_bytes());
    for (chunk_type, chunk) in [(b"JSON", &json), (b"BIN\0", &binary)] {
        file.extend((chunk.len() as u32).to_le_bytes());
        file.extend(chunk_type);
        file.extend(chunk);
    }
    file
}

/// A vertex attribute with a buffer view of its own, after the indices.
struct OptionalAttribute {
    semantic: &'static str,
    accessor_type: &'static str,
    values: Vec<f32>,
}

fn list_optional_attributes(mesh: &Mesh) -> Vec<OptionalAttribute> {
    let mut attributes = Vec::new();
    if let Some(colors) = mesh.colors() {
        let values = bytemuck::cast_slice(colors).to_vec();
        attributes.push(OptionalAttribute { semantic: "COLOR_0", accessor_type: "VEC4", values });
    }
    if let Some(uvs) = mesh.second_uvs() {
        let values = uvs.iter().flat_map(|uv| [uv.x, 1.0 - uv.y]).collect();
        attributes.push(OptionalAttribute { semantic: "TEXCOORD_1", accessor_type: "VEC2", values });
    }
    attributes
}

fn format_json(mesh: &Mesh, name: &str, attributes: &[OptionalAttribute]) -> String {
    let mut escaped_name = String::new();
    for unit in name.encode_utf16() {
        match u8::try_from(unit) {
            Ok(byte @ b' '..=b'~') if byte != b'"' && byte != b'\\' => escaped_name.push(byte.into()),
            _ => escaped_name += &format!("\\u{unit:04x}"),
        }
    }
    let vertex_count = mesh.vertices().len();
    let index_count = 3 * mesh.triangles().len();
    let vertex_bytes = VERTEX_STRIDE * vertex_count;
    let index_bytes = 4 * index_count;
    let mut total_bytes = vertex_bytes + index_bytes;
    let mut more_attributes = String::new();
    let mut more_accessors = String::new();
    let mut more_views = String::new();
    for (index, OptionalAttribute { semantic, accessor_type, values }) in attributes.iter().enumerate() {
        let view_index = 2 + index;
        let byte_count = size_of_val(values.as_slice());
        more_attributes += &format!(r#","{semantic}":{}"#, 4 + index);
        more_accessors += &format!(
            r#",{{"bufferView":{view_index},"componentType":5126,"count":{vertex_count},"type":"{accessor_type}"}}"#
        );
        more_views += &format!(
            r#",{{"buffer":0,"byteOffset":{total_bytes},"byteLength":{byte_count},"target":34962}}"#
        );
        total_bytes += byte_count;
    }
    // As doubles, the bounds equal the stored floats in any parser.
    let min = mesh.bounds().min.as_dvec3();
    let max = mesh.bounds().max.as_dvec3();
    format!(
        r#"{{"asset":{{"version":"2.0","generator":"flowmat"}},"scene":0,"scenes":[{{"nodes":[0]}}],
"nodes":[{{"name":"{escaped_name}","mesh":0}}],
"meshes":[{{"name":"{escaped_name}","primitives":[
{{"attributes":{{"POSITION":0,"NORMAL":1,"TEXCOORD_0":2{more_attributes}}},"indices":3}}]}}],
"accessors":[
{{"bufferView":0,"componentType":5126,"count":{vertex_count},"type":"VEC3","min":{min},"max":{max}}},
{{"bufferView":0,"byteOffset":12,"componentType":5126,"count":{vertex_count},"type":"VEC3"}},
{{"bufferView":0,"byteOffset":24,"componentType":5126,"count":{vertex_count},"type":"VEC2"}},
{{"bufferView":1,"componentType":5125,"count":{index_count},"type":"SCALAR"}}{more_accessors}],
"bufferViews":[
{{"buffer":0,"byteLength":{vertex_bytes},"byteStride":{VERTEX_STRIDE},"target":34962}},
{{"buffer":0,"byteOffset":{vertex_bytes},"byteLength":{index_bytes},"target":34963}}{more_views}],
"buffers":[{{"byteLength":{total_bytes}}}]}}"#
    )
}
