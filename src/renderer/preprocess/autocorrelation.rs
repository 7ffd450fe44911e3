//! The autocorrelation table that the steady cross-fade looks up; see shaders/flowmat/steady.glsl.

use std::collections::HashMap;

use ash::vk::{self, BufferUsageFlags, DescriptorType, ImageUsageFlags};
use glam::{UVec2, Vec2, Vec4, uvec2, uvec3, vec4};

use super::lazy_pipeline::get_or_compile;
use crate::error::Result;
use crate::image::{ColorSpace, Filter, Sampling, Wrap};
use crate::renderer::device::RenderDevice;
use crate::renderer::ids::TextureId;
use crate::renderer::resources::textures::{Texture, Textures};
use crate::renderer::samplers::SamplerMode;
use crate::shader_block::shader_block;
use crate::shader_constants::compute::autocorrelation::{
    BLOCK_HEIGHT, BLOCK_WIDTH, BLOCKS_ACROSS, BLOCKS_DOWN,
};
use crate::shader_constants::compute::resolve_table::WORKGROUP_SIDE;
use crate::shader_constants::flowmat::steady::{FLOWMAT_TABLE_SLICES, FLOWMAT_TABLE_STEPS};
use crate::vulkan::{
    Access, Buffer, Commands, ComputePipeline, ComputePipelineDesc, Descriptor, DescriptorSet, Image,
    ImageDesc, Workgroups, include_spirv,
};

const NAME: &str = "flowmat steady table";
const SLICE_COUNT: u32 = FLOWMAT_TABLE_SLICES as u32;
const SLICE_SIZE: UVec2 = uvec2(2 * FLOWMAT_TABLE_STEPS as u32 + 1, FLOWMAT_TABLE_STEPS as u32 + 1);
pub const TABLE_SIZE: UVec2 = uvec2(SLICE_SIZE.x, SLICE_SIZE.y * SLICE_COUNT);
/// A slice, rounded up to whole blocks.
const PADDED_SLICE_SIZE: UVec2 = uvec2(BLOCKS_ACROSS * BLOCK_WIDTH, BLOCKS_DOWN * BLOCK_HEIGHT);
const _: () = assert!(PADDED_SLICE_SIZE.x >= SLICE_SIZE.x && PADDED_SLICE_SIZE.y >= SLICE_SIZE.y);

/// The dot product of a colour with this is the mean of its red, green and blue.
pub const BRIGHTNESS_WEIGHTS: Vec4 = vec4(1.0 / 3.0, 1.0 / 3.0, 1.0 / 3.0, 0.0);

shader_block! {
    /// What the steady cross-fade needs of a texture besides its table: `FlowmatStatistics` in GLSL, 48 bytes.
    /// In a linear renderer, the means are of the square roots of the colours.
    pub struct SteadyStatistics {
        /// The mean of the first mip level.
        near_mean: Vec4,
        /// The mean of the last mip level.
        far_mean: Vec4,
        /// The texture's size in texels.
        size: Vec2,
        /// The table's slices for each mip level.
        slices_per_level: f32,
        /// The variance of the first mip level.
        variance: f32,
    }
}

shader_block! {
    pub struct CorrelateConstants {
        first_weights: Vec4,
        second_weights: Vec4,
        is_linear_light: u32,
        max_sample_count: f32,
        _padding: [f32; 2],
    }
}

pub const CORRELATE_PIPELINE: ComputePipelineDesc = ComputePipelineDesc {
    name: "flowmat correlate",
    spirv: include_spirv!("correlate.comp"),
    bindings: &[
        DescriptorType::COMBINED_IMAGE_SAMPLER,
        DescriptorType::STORAGE_BUFFER,
        DescriptorType::STORAGE_BUFFER,
    ],
    push_constant_size: size_of::<CorrelateConstants>(),
    specialization: &[],
};

/// The shader has no push constants, and so ignores the smallest range that a layout can have.
pub const RESOLVE_PIPELINE: ComputePipelineDesc = ComputePipelineDesc {
    name: "flowmat resolve table",
    spirv: include_spirv!("resolve_table.comp"),
    bindings: &[DescriptorType::STORAGE_IMAGE, DescriptorType::STORAGE_BUFFER],
    push_constant_size: size_of::<u32>(),
    specialization: &[],
};

/// The function of a texture's channels that is correlated.
#[derive(Clone, Copy)]
pub enum Signal {
    Brightness,
    RedAndGreen,
}

pub struct AutocorrelationLut {
    pub image: Image,
    pub statistics: Buffer,
    pub descriptor: vk::DescriptorImageInfo,
    constants: CorrelateConstants,
    correlate_set: DescriptorSet,
    resolve_set: DescriptorSet,
}

/// The tables of all textures that have one. A texture has one signal: only packed textures use `RedAndGreen`.
#[derive(Default)]
pub struct AutocorrelationLuts {
    correlate_pipeline: Option<ComputePipeline>,
    resolve_pipeline: Option<ComputePipeline>,
    /// Carries one table at a time from the first dispatch to the second.
    cell_buffer: Option<Buffer>,
    luts: HashMap<TextureId, AutocorrelationLut>,
    /// The textures whose table must be computed at the next frame, possibly with repeats.
    outdated: Vec<TextureId>,
}

impl Signal {
    fn create_constants(self, color_space: ColorSpace) -> CorrelateConstants {
        match self {
            Self::Brightness => CorrelateConstants {
                first_weights: BRIGHTNESS_WEIGHTS,
                // Alpha matters only where the colour is uniform, as in white smoke.
                second_weights: Vec4::W * 0.05,
                is_linear_light: (color_space == ColorSpace::Linear).into(),
                max_sample_count: 4096.0,
                _padding: [0.0; 2],
            },
            Self::RedAndGreen => CorrelateConstants {
                first_weights: Vec4::X,
                second_weights: Vec4::Y,
                is_linear_light: 0,
                // Each sample yields two independent values, and slopes hide an error better than colours do.
                max_sample_count: 2048.0,
                _padding: [0.0; 2],
            },
        }
    }
}

impl AutocorrelationLuts {
    pub fn find(&self, texture: TextureId) -> Option<&AutocorrelationLut> {
        self.luts.get(&texture)
    }

    /// Gives `texture` a table, if it has none. Its contents are computed by the next `record`.
    pub fn ensure_lut(
        &mut self,
        device: &mut RenderDevice,
        textures: &Textures,
        texture: TextureId,
        signal: Signal,
    ) -> Result<()> {
        if !self.luts.contains_key(&texture) {
            let lut = self.create_autocorrelation_lut(device, textures.get(texture)?, signal)?;
            self.luts.insert(texture, lut);
            self.outdated.push(texture);
        }
        Ok(())
    }

    fn create_autocorrelation_lut(
        &mut self,
        device: &mut RenderDevice,
        texture: &Texture,
        signal: Signal,
    ) -> Result<AutocorrelationLut> {
        let source = texture.create_isotropic_descriptor(device)?;
        let sampling = Sampling { wrap: [Wrap::Clamp; 2], filter: Filter::Bilinear };
        let sampler = device.samplers.get_or_create(sampling, SamplerMode::Full)?;
        let context = &device.context;
        let correlate_pipeline = get_or_compile(&mut self.correlate_pipeline, context, &CORRELATE_PIPELINE)?;
        let resolve_pipeline = get_or_compile(&mut self.resolve_pipeline, context, &RESOLVE_PIPELINE)?;
        let cell_buffer = match &self.cell_buffer {
            Some(buffer) => buffer,
            None => {
                let size =
                    u64::from(PADDED_SLICE_SIZE.element_product() * SLICE_COUNT) * size_of::<Vec2>() as u64;
                let usage = BufferUsageFlags::STORAGE_BUFFER;
                self.cell_buffer.insert(Buffer::device_local(
                    context,
                    "flowmat correlation cells",
                    size,
                    usage,
                )?)
            }
        };
        let cells = Descriptor::Buffer(cell_buffer.handle());

        let usage = ImageUsageFlags::STORAGE | ImageUsageFlags::SAMPLED | ImageUsageFlags::TRANSFER_SRC;
        let image =
            Image::new(context, &ImageDesc::new(NAME, TABLE_SIZE, vk::Format::R8G8B8A8_UNORM, usage))?;
        let usage = BufferUsageFlags::STORAGE_BUFFER
            | BufferUsageFlags::UNIFORM_BUFFER
            | BufferUsageFlags::TRANSFER_SRC;
        let statistics = Buffer::device_local(context, NAME, size_of::<SteadyStatistics>() as u64, usage)?;
        let correlate_descriptors =
            [Descriptor::Image(source), cells, Descriptor::Buffer(statistics.handle())];
        Ok(AutocorrelationLut {
            descriptor: vk::DescriptorImageInfo {
                sampler,
                image_view: *image.view,
                image_layout: Access::SAMPLED.layout,
            },
            constants: signal.create_constants(device.color_space),
            correlate_set: correlate_pipeline.allocate_set(NAME, &correlate_descriptors)?,
            resolve_set: resolve_pipeline
                .allocate_set(NAME, &[Descriptor::from_storage_image(*image.view), cells])?,
            image,
            statistics,
        })
    }

    pub fn remove(&mut self, device: &mut RenderDevice, texture: TextureId) {
        if let Some(lut) = self.luts.remove(&texture) {
            device.deletion_queue.push(lut);
        }
    }

    /// Computes each table that is new or whose texture is in `modified`.
    pub fn record(&mut self, commands: Commands, modified: &[TextureId]) {
        let (Some(correlate_pipeline), Some(resolve_pipeline)) =
            (&self.correlate_pipeline, &self.resolve_pipeline)
        else {
            return;
        };
        self.outdated.extend(modified);
        self.outdated.sort_unstable();
        self.outdated.dedup();
        for texture in self.outdated.drain(..) {
            let Some(lut) = self.luts.get(&texture) else { continue };
            let _label = commands.label(c"measure a texture for the steady cross-fade");
            let previous_access = Access::BUFFER_READ.or(Access::STORAGE).or(Access::COPY_SOURCE);
            commands.barrier(previous_access, Access::STORAGE);
            let workgroups = Workgroups::Direct(uvec3(SLICE_COUNT, 1, 1));
            correlate_pipeline.dispatch(commands, &lut.correlate_set, &lut.constants, workgroups);
            commands.barrier(Access::STORAGE, Access::BUFFER_READ.or(Access::COPY_SOURCE));

            commands.transition(&lut.image.levels, Access::SAMPLED.discarded(), Access::STORAGE);
            let workgroups =
                Workgroups::Direct(TABLE_SIZE.map(|side| side.div_ceil(WORKGROUP_SIDE)).extend(1));
            resolve_pipeline.dispatch(commands, &lut.resolve_set, &0u32, workgroups);
            commands.transition(&lut.image.levels, Access::STORAGE, Access::SAMPLED);
        }
    }
}
