//! The vertices and triangles of one glTF primitive.

use std::collections::HashMap;

use glam::{DVec2, DVec3, DVec4, Vec2, Vec4};
use serde::Deserialize;
use serde_json::Value;

use super::builder::Part;
use super::draco::{self, CompressedPrimitive, DecodedPrimitive};
use super::gltf_file::{Accessor, GltfFile};
use crate::scene::error::FileError;

/// Values of a primitive's `mode`.
const TRIANGLES: u32 = 4;
const TRIANGLE_STRIP: u32 = 5;
const TRIANGLE_FAN: u32 = 6;
/// A Draco stream may hold this many triangles more than twice what its accessors state.
const DRACO_TRIANGLE_MARGIN: usize = 1024;

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Primitive {
    attributes: HashMap<String, Value>,
    indices: Option<usize>,
    mode: Option<u32>,
    pub material: Value,
    extensions: Value,
}

struct Attribute {
    name: String,
    accessor: Accessor,
}

/// The accessors of a primitive that has triangles.
pub struct Surface {
    pub primitive: Primitive,
    positions: Attribute,
    uvs: Option<Attribute>,
    normals: Option<Attribute>,
    colors: Option<Attribute>,
    second_uvs: Option<Attribute>,
    indices: Option<Accessor>,
}

impl Surface {
    /// Returns `None` for points, lines and a primitive without positions.
    pub fn parse(file: &GltfFile, primitive: Primitive, uv_set: u32) -> Result<Option<Self>, FileError> {
        if !matches!(primitive.mode, None | Some(TRIANGLES | TRIANGLE_STRIP | TRIANGLE_FAN)) {
            return Ok(None);
        }
        let parse_attribute = |name: &str| -> Result<_, FileError> {
            let accessor = file.parse_accessor(primitive.attributes.get(name))?;
            Ok(accessor.map(|accessor| Attribute { name: name.into(), accessor }))
        };
        let Some(positions) = parse_attribute("POSITION")? else { return Ok(None) };
        let parse_optional_attribute = |name| {
            let attribute = parse_attribute(name).ok().flatten();
            attribute.filter(|attribute| attribute.accessor.count == positions.accessor.count)
        };
        Ok(Some(Self {
            uvs: parse_attribute(&format!("TEXCOORD_{uv_set}"))?,
            normals: parse_attribute("NORMAL")?,
            colors: parse_optional_attribute("COLOR_0"),
            second_uvs: parse_optional_attribute("TEXCOORD_1"),
            indices: primitive.indices.map(|index| file.parse_entry("accessors", index)).transpose()?,
            positions,
            primitive,
        }))
    }

    pub fn has_uvs(&self) -> bool {
        self.uvs.is_some()
    }

    /// At least 1, so that the limit also bounds the number of empty primitives.
    pub fn vertex_count(&self) -> usize {
        let attributes = self.uvs.iter().chain(&self.normals).chain([&self.positions]);
        attributes.map(|attribute| attribute.accessor.count).fold(1, usize::max)
    }

    pub fn triangle_count(&self) -> usize {
        let corner_count = self.indices.as_ref().unwrap_or(&self.positions.accessor).count;
        match self.primitive.mode {
            Some(TRIANGLE_STRIP | TRIANGLE_FAN) => corner_count.saturating_sub(2),
            _ => corner_count / 3,
        }
    }

    /// The caller has bounded `vertex_count` and `triangle_count`.
    pub fn read_part(&self, file: &mut GltfFile) -> Result<Part, FileError> {
        let decoded = self.decode_draco(file)?;
        let mut reader = AttributeReader { file, decoded, material: &self.primitive.material };
        let to_vector = |components| DVec3::from_array(components).as_vec3();
        // First, since that proves their count, by which a primitive without indices allocates its triangles.
        let positions = reader.read(Some(&self.positions), to_vector)?;
        let triangles = match &reader.decoded {
            Some(decoded) => decoded.list_triangles(),
            None => self.read_triangles(reader.file)?,
        };
        Ok(Part {
            positions,
            normals: reader.read(self.normals.as_ref(), to_vector)?,
            uvs: reader.read_uvs(self.uvs.as_ref())?,
            second_uvs: reader.read_uvs(self.second_uvs.as_ref())?,
            colors: reader.read_colors(self.colors.as_ref())?,
            triangles,
        })
    }

    /// Returns `None` if the primitive is not compressed, or has uncompressed data too.
    fn decode_draco(&self, file: &mut GltfFile) -> Result<Option<DecodedPrimitive>, FileError> {
        let Some(extension) = self.primitive.extensions.get(draco::EXTENSION) else { return Ok(None) };
        if self.positions.accessor.buffer_view.is_some() {
            return Ok(None);
        }
        let compressed = CompressedPrimitive::deserialize(extension)
            .map_err(|cause| file.damaged_error(format!("{}: {cause}", draco::EXTENSION)))?;
        let max_triangle_count = 2 * self.triangle_count().max(self.vertex_count()) + DRACO_TRIANGLE_MARGIN;
        let (stream, _) = file.read_view(compressed.buffer_view)?;
        let decoded = compressed.decode(stream, max_triangle_count);
        let decoded = decoded.map_err(|cause| file.damaged_error(format!("its Draco stream: {cause}")))?;
        let actual = decoded.vertex_count();
        if actual > 3 * max_triangle_count {
            let expected = self.vertex_count();
            return Err(
                file.damaged_error(format!("a Draco stream has {actual} vertices; expected {expected}"))
            );
        }
        Ok(Some(decoded))
    }

    fn read_triangles(&self, file: &mut GltfFile) -> Result<Vec<[u32; 3]>, FileError> {
        let corners = match &self.indices {
            Some(indices) => file.read_accessor(indices, |[index]| index as u32)?,
            None => (0..self.positions.accessor.count as u32).collect(),
        };
        let windows = corners.windows(3);
        Ok(match self.primitive.mode {
            Some(TRIANGLE_STRIP) => windows
                .enumerate()
                .map(|(index, strip)| [strip[index % 2], strip[1 - index % 2], strip[2]])
                .collect(),
            Some(TRIANGLE_FAN) => windows.map(|fan| [corners[0], fan[1], fan[2]]).collect(),
            _ => corners.as_chunks().0.to_vec(),
        })
    }
}

/// Reads attributes from a Draco stream if it has them, and otherwise from their buffer views.
struct AttributeReader<'a, 'file> {
    file: &'a mut GltfFile<'file>,
    decoded: Option<DecodedPrimitive>,
    material: &'a Value,
}

impl AttributeReader<'_, '_> {
    /// Returns no elements for an absent attribute.
    fn read<const N: usize, T: Clone>(
        &mut self,
        attribute: Option<&Attribute>,
        convert: impl Fn([f64; N]) -> T,
    ) -> Result<Vec<T>, FileError> {
        let Some(Attribute { name, accessor }) = attribute else { return Ok(vec![]) };
        let Some(decoded) = &self.decoded else { return self.file.read_accessor(accessor, convert) };
        match decoded.read_attribute(name, N) {
            Some(values) => {
                let normalize = |value: f32| accessor.normalize(value.into());
                Ok(values.as_chunks().0.iter().map(|element| convert(element.map(normalize))).collect())
            }
            None if accessor.buffer_view.is_some() => self.file.read_accessor(accessor, convert),
            None => Err(self.file.damaged_error(format!("its Draco stream has no {name}"))),
        }
    }

    fn read_colors(&mut self, attribute: Option<&Attribute>) -> Result<Vec<Vec4>, FileError> {
        let Some(Attribute { accessor, .. }) = attribute else { return Ok(vec![]) };
        let scale = accessor.get_missing_normalization();
        if accessor.element_type == "VEC3" {
            return self.read(attribute, |color| (DVec3::from_array(color) * scale).extend(1.0).as_vec4());
        }
        self.read(attribute, |color| (DVec4::from_array(color) * scale).as_vec4())
    }

    fn read_uvs(&mut self, attribute: Option<&Attribute>) -> Result<Vec<Vec2>, FileError> {
        let Some(Attribute { accessor, .. }) = attribute else { return Ok(vec![]) };
        let root = &self.file.root;
        let mut scale = DVec2::ONE;
        let mut offset = DVec2::ZERO;
        if self.file.is_quantized() && !accessor.is_float() {
            // The texture transform of the material undoes the quantization.
            let material = self.material.as_u64().map(|index| &root["materials"][index as usize]);
            if let Some(transform) = material.and_then(|material| find_key(material, "KHR_texture_transform"))
            {
                let read_pair = |key| <[f64; 2]>::deserialize(&transform[key]).map(DVec2::from);
                scale = read_pair("scale").unwrap_or(scale);
                offset = read_pair("offset").unwrap_or(offset);
            }
        } else {
            scale *= accessor.get_missing_normalization();
        }
        self.read(attribute, |components| {
            let uv = (DVec2::from_array(components) * scale + offset).as_vec2();
            // In glTF, v runs down.
            Vec2::new(uv.x, 1.0 - uv.y)
        })
    }
}

/// The first value under `key` in `value` or its nested objects.
fn find_key<'a>(value: &'a Value, key: &str) -> Option<&'a Value> {
    let object = value.as_object()?;
    object.get(key).or_else(|| object.values().find_map(|child| find_key(child, key)))
}
