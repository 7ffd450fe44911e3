//! Sample OBJ and glTF files.

use base64::Engine;
use serde_json::{Value, json};

pub const CORNERS: &str = "v 0 0 0\nv 1 0 0\nv 1 1 0\nv 0 1 0\nvt 0 0\nvt 1 0\nvt 1 1\nvt 0 1\n";

pub const FACE: &str = "f 1/1 2/2 3/3 4/4\n";

pub fn format_mesh_scene(mesh: &str, keys: &str) -> String {
    format!("[materials.m]\nkind = 'texture'\n[[objects]]\nmesh = '{mesh}'\n{keys}\n")
}

/// A unit square whose first uv set is its position, and whose second is half of that.
pub fn create_square_gltf() -> (Value, Vec<u8>) {
    let positions = [0f32, 0., 0., 1., 0., 0., 0., 1., 0., 1., 1., 0.];
    let uvs = [0f32, 1., 1., 1., 0., 0., 1., 0., 0., 1., 0.5, 1., 0., 0.5, 0.5, 0.5];
    let floats = positions.into_iter().chain(uvs).flat_map(f32::to_le_bytes);
    let data = Vec::from_iter(floats.chain([0u32, 1, 2, 2, 1, 3].into_iter().flat_map(u32::to_le_bytes)));
    let accessor = |offset, kind, component, count| json!({"bufferView": 0, "byteOffset": offset, "type": kind, "componentType": component, "count": count});
    let uri =
        format!("data:application/octet-stream;base64,{}", base64::prelude::BASE64_STANDARD.encode(&data));
    let document = json!({
        "asset": {"version": "2.0"}, "scene": 0, "scenes": [{"nodes": [0]}],
        "nodes": [{"children": [1]}, {"mesh": 0}],
        "meshes": [{"primitives": [{"attributes": {"POSITION": 0, "TEXCOORD_0": 1, "TEXCOORD_1": 2}, "indices": 3, "mode": 4}]}],
        "accessors": [accessor(0, "VEC3", 5126, 4), accessor(48, "VEC2", 5126, 4), accessor(80, "VEC2", 5126, 4), accessor(112, "SCALAR", 5125, 6)],
        "bufferViews": [{"buffer": 0, "byteOffset": 0, "byteLength": 136}],
        "buffers": [{"byteLength": 136, "uri": uri}],
    });
    (document, data)
}

pub fn create_glb() -> Vec<u8> {
    let (mut document, data) = create_square_gltf();
    document["buffers"][0] = json!({"byteLength": data.len()});
    let mut text = document.to_string().into_bytes();
    text.resize(text.len().next_multiple_of(4), b' ');
    let word = |number: usize| (number as u32).to_le_bytes();
    let length = word(28 + text.len() + data.len());
    [&b"glTF"[..], &word(2), &length, &word(text.len()), b"JSON", &text, &word(data.len()), b"BIN\0", &data]
        .concat()
}
