//! Descriptions of geometry in Vulkan buffers.

use ash::vk;

use super::formats;
use crate::error::{Error, Result, ensure};
use crate::mesh::Bounds;
use crate::vulkan::Context;

/// Where one vertex attribute lies in a host's buffer.
#[derive(Debug, Clone, Copy, Default)]
pub struct Attribute {
    /// Has vertex-buffer usage.
    pub buffer: vk::Buffer,
    /// Bytes before the first vertex's value. Like the stride, a multiple of a component's size.
    pub offset: u64,
    /// Bytes from one vertex to the next.
    pub stride: u32,
    /// Any vertex format that shaders read as floats.
    pub format: vk::Format,
}

/// Where a host's indices lie.
#[derive(Debug, Clone, Copy, Default)]
pub struct Indices {
    /// Has index-buffer usage.
    pub buffer: vk::Buffer,
    /// Bytes before the first index.
    pub offset: u64,
    /// 16 or 32 bits.
    pub index_type: vk::IndexType,
}

/// A triangle list in the host's own buffers.
#[derive(Debug, Clone, Copy, Default)]
pub struct HostMesh {
    /// Three components.
    pub positions: Attribute,
    /// Two components.
    pub uvs: Attribute,
    /// Three components. Without them, lit materials use the triangles' own.
    pub normals: Option<Attribute>,
    /// Without them, vertices are drawn in order.
    pub indices: Option<Indices>,
    /// The number of indices, or of vertices if there are none.
    pub count: u32,
    /// The uvs have (0, 0) at a texture's top left, as in glTF.
    pub v_runs_down: bool,
    /// Without them, objects are never culled and sort by their origin.
    pub bounds: Option<Bounds>,
}

/// The optional attributes of a [`HostMesh`] that only some kinds of material read.
#[derive(Debug, Clone, Copy, Default)]
pub struct ExtraAttributes {
    /// Red, green, blue and optionally alpha. Without them, vertices are white.
    pub colors: Option<Attribute>,
    /// Two components. Without them, the second uv equals the first.
    pub second_uvs: Option<Attribute>,
}

impl Attribute {
    fn validate(self, context: &Context, name: &str) -> Result<()> {
        let Self { buffer, offset, stride, format } = self;
        let max_stride = context.limits.max_vertex_input_binding_stride;
        ensure!(buffer != vk::Buffer::null(), Invalid, "the buffer of `{name}` of the host's mesh is null");
        ensure!(
            (1..=max_stride).contains(&stride),
            Invalid,
            "the stride of `{name}` is {stride}; expected 1 to {max_stride}"
        );
        formats::ensure_float(format)?;
        let alignment = formats::get_vertex_alignment(format);
        ensure!(
            (offset | u64::from(stride)).is_multiple_of(alignment.into()),
            Invalid,
            "`{name}` has offset {offset} and stride {stride}; for {format:?} they must be multiples of {alignment}"
        );
        let features = context.format_properties(format).buffer_features;
        ensure!(
            features.contains(vk::FormatFeatureFlags::VERTEX_BUFFER),
            Unsupported,
            "this device cannot read vertices of {format:?}"
        );
        Ok(())
    }
}

impl Indices {
    fn validate(self) -> Result<()> {
        let Self { buffer, offset, index_type } = self;
        let index_size = match index_type {
            vk::IndexType::UINT16 => 2,
            vk::IndexType::UINT32 => 4,
            _ => {
                return Err(Error::Invalid(format!(
                    "`index_type` is {index_type:?}; expected UINT16 or UINT32"
                )));
            }
        };
        ensure!(buffer != vk::Buffer::null(), Invalid, "the host's index buffer is null");
        ensure!(
            offset % index_size == 0,
            Invalid,
            "the index offset is {offset}; expected a multiple of {index_size}"
        );
        Ok(())
    }
}

impl HostMesh {
    pub(super) fn validate(&self, context: &Context, extra: &ExtraAttributes) -> Result<()> {
        self.positions.validate(context, "positions")?;
        self.uvs.validate(context, "uvs")?;
        for (name, attribute) in
            [("normals", self.normals), ("colors", extra.colors), ("second_uvs", extra.second_uvs)]
        {
            if let Some(attribute) = attribute {
                attribute.validate(context, name)?;
            }
        }
        if let Some(indices) = self.indices {
            indices.validate()?;
        }
        let count = self.count;
        ensure!(
            count > 0 && count.is_multiple_of(3),
            Invalid,
            "`count` is {count}; expected a positive multiple of 3, for whole triangles"
        );
        if let Some(Bounds { min, max }) = self.bounds {
            let is_valid = min.is_finite() && max.is_finite() && min.cmple(max).all();
            ensure!(is_valid, Invalid, "`bounds` must be finite with min <= max; got {min} to {max}");
        }
        Ok(())
    }
}
