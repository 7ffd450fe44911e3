//! The mesh and the textures that live water is drawn from, which live_surface.comp writes.

use std::sync::Arc;

use ash::vk::{self, BufferUsageFlags as BufferUsage, Format, ImageUsageFlags as ImageUsage};

use crate::Result;
use crate::material::{Sampling, Wrap};
use crate::renderer::{Attribute, HostMesh, HostTexture, Indices};
use crate::terrain::Grid;
use crate::vulkan::{Access, Buffer, Commands, Context, Image, ImageDesc, Owned};

/// The bytes a vertex in each section of the vertex buffer. A position has the rise since the last frame in w.
const POSITION_SIZE: u32 = 16;
const NORMAL_SIZE: u32 = 8;
const UV_SIZE: u32 = 8;
const VERTEX_SIZE: u32 = POSITION_SIZE + NORMAL_SIZE + UV_SIZE;
const FLOW_MAP_FORMAT: Format = Format::R16G16B16A16_SFLOAT;
const COMPUTE: Access = Access::STORAGE_READ_WRITE;

pub struct Surface {
    /// Shows the alpha of `flow_map` in every colour channel.
    depth_view: Owned<vk::ImageView>,
    pub flow_map: Image,
    pub vertices: Buffer,
    pub indices: Buffer,
}

impl Surface {
    pub fn new(context: &Arc<Context>, grid: Grid) -> Result<Self> {
        let usage = ImageUsage::STORAGE | ImageUsage::SAMPLED;
        let flow_map =
            Image::new(context, &ImageDesc::new("live water flow map", grid.size(), FLOW_MAP_FORMAT, usage))?;
        let alpha = vk::ComponentSwizzle::A;
        let mut view_usage = vk::ImageViewUsageCreateInfo::default().usage(ImageUsage::SAMPLED);
        let view_info = vk::ImageViewCreateInfo::default()
            .image(flow_map.levels.image)
            .view_type(vk::ImageViewType::TYPE_2D)
            .format(FLOW_MAP_FORMAT)
            .components(vk::ComponentMapping { r: alpha, g: alpha, b: alpha, a: vk::ComponentSwizzle::ONE })
            .subresource_range(flow_map.levels.range(0..1))
            .push_next(&mut view_usage);
        let create_buffer = |name, size, usage| {
            Buffer::device_local(context, name, size, usage | BufferUsage::STORAGE_BUFFER)
        };
        let vertex_bytes = u64::from(VERTEX_SIZE) * grid.cell_count() as u64;
        let index_bytes = 6 * 4 * u64::from((grid.size() - 1).element_product());
        Ok(Self {
            depth_view: Owned::new(context, "live water depth", &view_info)?,
            flow_map,
            vertices: create_buffer("live water vertices", vertex_bytes, BufferUsage::VERTEX_BUFFER)?,
            indices: create_buffer("live water indices", index_bytes, BufferUsage::INDEX_BUFFER)?,
        })
    }

    pub fn describe_mesh(&self) -> HostMesh {
        let buffer = self.vertices.handle();
        let vertex_count = u64::from(self.flow_map.levels.size.element_product());
        let describe_section = |preceding_size: u32, stride, format| Attribute {
            buffer,
            offset: u64::from(preceding_size) * vertex_count,
            stride,
            format,
        };
        HostMesh {
            positions: describe_section(0, POSITION_SIZE, Format::R32G32B32A32_SFLOAT),
            normals: Some(describe_section(POSITION_SIZE, NORMAL_SIZE, Format::R16G16B16A16_SNORM)),
            uvs: describe_section(POSITION_SIZE + NORMAL_SIZE, UV_SIZE, Format::R32G32_SFLOAT),
            indices: Some(Indices {
                buffer: self.indices.handle(),
                offset: 0,
                index_type: vk::IndexType::UINT32,
            }),
            count: (self.indices.size / 4) as u32,
            ..HostMesh::default()
        }
    }

    /// The flow map and the depth.
    pub fn describe_textures(&self) -> [HostTexture; 2] {
        let sampling = Sampling { wrap: [Wrap::Clamp; 2], ..Sampling::default() };
        [*self.flow_map.view, *self.depth_view].map(|view| HostTexture {
            view,
            format: FLOW_MAP_FORMAT,
            sampling,
        })
    }

    /// Makes the surface pass wait for the steps before it and, unless `is_first`, for the draws of earlier frames.
    pub fn record_write_barrier(&self, commands: Commands, is_first: bool) {
        let stages = Access::BUFFER_READ.stages;
        let last_access = if is_first { Access::NEW } else { Access { stages, ..Access::SAMPLED } };
        self.record_barrier(commands, COMPUTE, [last_access, COMPUTE]);
    }

    /// Makes all that compute shaders wrote visible to draws, to later steps and to the host.
    pub fn record_read_barrier(&self, commands: Commands) {
        let readers = Access::BUFFER_READ.or(COMPUTE).or(Access::HOST_READ);
        self.record_barrier(commands, readers, [COMPUTE, Access::SAMPLED]);
    }

    /// One barrier from compute shaders to `readers`, with a transition of the flow map.
    fn record_barrier(&self, commands: Commands, readers: Access, [before, after]: [Access; 2]) {
        let memory =
            vk::MemoryBarrier::default().src_access_mask(COMPUTE.access).dst_access_mask(readers.access);
        let levels = &self.flow_map.levels;
        let image = before.image_barrier(after, levels.image, levels.range(0..1));
        let source_stages = COMPUTE.stages | Access::INDIRECT.stages | before.stages;
        commands.pipeline_barrier(
            source_stages,
            readers.stages,
            Default::default(),
            &[memory],
            &[],
            &[image],
        );
    }
}
