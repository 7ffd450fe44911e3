//! The inputs that all three interfaces are given.

use std::fmt::Write;

use flowmat::mesh::{Mesh, Vertex};
use glam::{Vec3, vec2};

pub const OBJECTS: &[usize] = &[10, 100, 1000, 10_000, 100_000, 1_000_000];
pub const MATERIALS: &[usize] = &[1, 10, 100, 1000, 10_000];
pub const TEXELS: &[usize] = &[64 * 64, 256 * 256, 1024 * 1024, 4096 * 4096, 16384 * 16384];
pub const TRIANGLES: &[usize] = &[5000, 50_000, 500_000, 5_000_000];
/// The scale of an object: a few pixels.
pub const SMALL: f32 = 0.002;

/// Spreads any number of objects evenly through the centred unit cube, in no order.
pub fn position(index: usize) -> Vec3 {
    (glam::dvec3(0.819_172_513_4, 0.671_043_606_7, 0.549_700_477_9) * index as f64).fract().as_vec3() - 0.5
}

/// A square of about so many triangles.
pub fn grid(triangles: usize) -> Mesh {
    let side = (triangles / 2).isqrt() as u32 + 1;
    let vertices = (0..side * side).map(|n| {
        let uv = vec2((n % side) as f32, (n / side) as f32) / side as f32;
        Vertex { position: (uv - 0.5).extend(0.0), normal: Vec3::Z, uv }
    });
    let corners = (0..side * (side - 1)).filter(|n| n % side + 1 < side);
    let triangles = corners.flat_map(|n| [[n, n + 1, n + side], [n + 1, n + side + 1, n + side]]);
    Mesh::new(vertices.collect(), triangles.collect()).unwrap()
}

pub fn obj(mesh: &Mesh) -> String {
    let mut text = String::new();
    for Vertex { position, uv, .. } in mesh.vertices() {
        writeln!(text, "v {} {} {}\nvt {} {}", position.x, position.y, position.z, uv.x, uv.y).unwrap();
    }
    for [a, b, c] in mesh.triangles().iter().map(|triangle| triangle.map(|index| index + 1)) {
        writeln!(text, "f {a}/{a} {b}/{b} {c}/{c}").unwrap();
    }
    text
}

pub fn glb(mesh: &Mesh) -> Vec<u8> {
    let (vertices, indices): (&[u8], &[u8]) =
        (bytemuck::cast_slice(mesh.vertices()), bytemuck::cast_slice(mesh.triangles()));
    let (count, bytes, bounds) = (mesh.vertices().len(), vertices.len() + indices.len(), mesh.bounds());
    let mut json = serde_json::json!({
        "asset": { "version": "2.0" },
        "scenes": [{ "nodes": [0] }],
        "nodes": [{ "mesh": 0 }],
        "meshes": [{ "primitives": [{ "attributes": { "POSITION": 0, "NORMAL": 1, "TEXCOORD_0": 2 }, "indices": 3 }] }],
        "buffers": [{ "byteLength": bytes }],
        "bufferViews": [
            { "buffer": 0, "byteLength": vertices.len(), "byteStride": size_of::<Vertex>() },
            { "buffer": 0, "byteLength": indices.len(), "byteOffset": vertices.len() },
        ],
        "accessors": [
            { "bufferView": 0, "componentType": 5126, "count": count, "type": "VEC3",
              "min": bounds.min.to_array(), "max": bounds.max.to_array() },
            { "bufferView": 0, "componentType": 5126, "count": count, "type": "VEC3", "byteOffset": 12 },
            { "bufferView": 0, "componentType": 5126, "count": count, "type": "VEC2", "byteOffset": 24 },
            { "bufferView": 1, "componentType": 5125, "count": indices.len() / 4, "type": "SCALAR" },
        ],
    })
    .to_string()
    .into_bytes();
    json.resize(json.len().next_multiple_of(4), b' ');
    let [version, whole, text, data] =
        [2, 28 + json.len() + bytes, json.len(), bytes].map(|number| (number as u32).to_le_bytes());
    [b"glTF", &version[..], &whole, &text, b"JSON", &json, &data, b"BIN\0", vertices, indices].concat()
}
