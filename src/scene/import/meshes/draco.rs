//! Primitives that are compressed with `KHR_draco_mesh_compression`.

use std::collections::HashMap;

use draco_core::{DecodeLimits, DecoderBuffer, DracoError, Mesh, MeshDecoder};
use serde::Deserialize;

pub const EXTENSION: &str = "KHR_draco_mesh_compression";

/// Bounds the decoded size of all attributes of a vertex.
const MAX_VERTEX_SIZE: u64 = 1024;

/// The extension's object in a primitive.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct CompressedPrimitive {
    pub buffer_view: usize,
    /// The id within the stream of each attribute.
    attributes: HashMap<String, u32>,
}

pub struct DecodedPrimitive {
    mesh: Mesh,
    attribute_ids: HashMap<String, u32>,
}

impl CompressedPrimitive {
    /// Fails if `stream` is damaged or holds more than `max_triangle_count` triangles.
    pub fn decode(self, stream: &[u8], max_triangle_count: usize) -> Result<DecodedPrimitive, DracoError> {
        let limits = DecodeLimits::default().with_max_faces(max_triangle_count as u64);
        let max_size = limits.max_decoded_bytes.min(3 * MAX_VERTEX_SIZE * limits.max_faces);
        let mut buffer = DecoderBuffer::new(stream).with_limits(limits.with_max_decoded_bytes(max_size));
        let mut mesh = Mesh::new();
        MeshDecoder::new().decode(&mut buffer, &mut mesh)?;
        Ok(DecodedPrimitive { mesh, attribute_ids: self.attributes })
    }
}

impl DecodedPrimitive {
    pub fn vertex_count(&self) -> usize {
        self.mesh.num_points()
    }

    pub fn list_triangles(&self) -> Vec<[u32; 3]> {
        self.mesh.faces().iter().map(|face| face.map(|point| point.0)).collect()
    }

    /// Returns `component_count` stored values for each vertex, or `None` if the stream lacks `name`.
    pub fn read_attribute(&self, name: &str, component_count: usize) -> Option<Vec<f32>> {
        let attribute = self.mesh.attribute_by_unique_id(*self.attribute_ids.get(name)?)?;
        Some(attribute.read_f32s(self.vertex_count(), component_count))
    }
}
