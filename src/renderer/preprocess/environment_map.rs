//! Prefilters a cube or equirectangular map into one octahedral texture, whose mip levels serve each roughness.

use ash::vk::{self, DescriptorType};
use glam::UVec2;

use super::lazy_pipeline::get_or_compile;
use crate::error::{Result, ensure};
use crate::image::{Sampling, Wrap};
use crate::renderer::device::RenderDevice;
use crate::renderer::ids::TextureId;
use crate::renderer::resources::textures::Textures;
use crate::renderer::samplers::SamplerMode;
use crate::shader_block::shader_block;
use crate::shader_constants::compute::environment::filter::WORKGROUP_SIDE;
use crate::shader_constants::compute::environment::layout::{ENVIRONMENT_LEVEL_COUNT, ENVIRONMENT_SIDE};
use crate::vulkan::{
    Access, Commands, ComputePipeline, ComputePipelineDesc, Descriptor, DescriptorSet, Image, ImageDesc,
    Owned, Workgroups, include_spirv,
};

const NAME: &str = "flowmat environment map";
const FORMAT: vk::Format = vk::Format::R16G16B16A16_SFLOAT;

/// The radiance from every direction. Its +Y is the environment's `up`. It should not contain the sun.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum EnvironmentMap {
    /// A texture whose top row is +Y and whose centre is -Z, with +X to the right of the centre.
    Equirectangular(TextureId),
    /// A cube view of the host's, in `SHADER_READ_ONLY_OPTIMAL`, of a format that can be filtered.
    Cube(vk::ImageView),
}

shader_block! {
    pub struct FilterConstants {
        level: u32,
    }
}

pub const BLUR_PIPELINE: ComputePipelineDesc = ComputePipelineDesc {
    name: "flowmat blur environment map",
    spirv: include_spirv!("blur_environment.comp"),
    bindings: &[DescriptorType::STORAGE_IMAGE, DescriptorType::COMBINED_IMAGE_SAMPLER],
    push_constant_size: size_of::<FilterConstants>(),
    specialization: &[],
};

pub const CUBE_PIPELINE: ComputePipelineDesc = ComputePipelineDesc {
    name: "flowmat resample cube map",
    spirv: include_spirv!("resample_cube.comp"),
    ..BLUR_PIPELINE
};

pub const EQUIRECTANGULAR_PIPELINE: ComputePipelineDesc = ComputePipelineDesc {
    name: "flowmat resample equirectangular map",
    spirv: include_spirv!("resample_equirectangular.comp"),
    ..BLUR_PIPELINE
};

pub struct FilteredEnvironment {
    pub source: EnvironmentMap,
    pub descriptor: vk::DescriptorImageInfo,
    /// The source has changed since the dispatches were last recorded.
    pub is_outdated: bool,
    /// For each level, the set that writes it and the view of it alone.
    levels: Vec<(DescriptorSet, Owned<vk::ImageView>)>,
    image: Image,
}

#[derive(Default)]
pub struct EnvironmentFilter {
    blur: Option<ComputePipeline>,
    cube: Option<ComputePipeline>,
    equirectangular: Option<ComputePipeline>,
}

impl EnvironmentMap {
    pub(in crate::renderer) fn get_texture(self) -> Option<TextureId> {
        match self {
            Self::Equirectangular(texture) => Some(texture),
            Self::Cube(_) => None,
        }
    }
}

impl EnvironmentFilter {
    /// Creates the texture for `source`. It gets its contents from the next `record`.
    pub fn create_environment(
        &mut self,
        device: &mut RenderDevice,
        textures: &Textures,
        source: EnvironmentMap,
    ) -> Result<FilteredEnvironment> {
        let clamped = Sampling { wrap: [Wrap::Clamp; 2], ..Sampling::default() };
        let sampler = device.samplers.get_or_create(clamped, SamplerMode::Isotropic)?;
        let describe_view = |image_view| vk::DescriptorImageInfo {
            sampler,
            image_view,
            image_layout: Access::SAMPLED.layout,
        };
        let mut input = match source {
            EnvironmentMap::Equirectangular(id) => {
                let texture = textures.get(id)?;
                get_or_compile(&mut self.equirectangular, &device.context, &EQUIRECTANGULAR_PIPELINE)?;
                let sampling = Sampling { wrap: [Wrap::Repeat, Wrap::Clamp], ..texture.sampling };
                texture.descriptor().sampler(device.samplers.get_or_create(sampling, SamplerMode::Isotropic)?)
            }
            EnvironmentMap::Cube(view) => {
                ensure!(view != vk::ImageView::null(), Invalid, "the environment map's cube view is null");
                get_or_compile(&mut self.cube, &device.context, &CUBE_PIPELINE)?;
                describe_view(view)
            }
        };
        let blur = get_or_compile(&mut self.blur, &device.context, &BLUR_PIPELINE)?;

        let usage = vk::ImageUsageFlags::STORAGE | vk::ImageUsageFlags::SAMPLED;
        let desc = ImageDesc::new(NAME, UVec2::splat(ENVIRONMENT_SIDE), FORMAT, usage);
        let image = Image::new(&device.context, &ImageDesc { levels: ENVIRONMENT_LEVEL_COUNT, ..desc })?;
        let mut levels = vec![];
        for level in 0..ENVIRONMENT_LEVEL_COUNT {
            let view = image.levels.view(&device.context, NAME, FORMAT, level..level + 1)?;
            let descriptors = [Descriptor::from_storage_image(*view), Descriptor::Image(input)];
            input = describe_view(*view);
            levels.push((blur.allocate_set(NAME, &descriptors)?, view));
        }
        let descriptor = describe_view(*image.view);
        Ok(FilteredEnvironment { source, descriptor, is_outdated: true, levels, image })
    }

    /// Filters `environment` if it is outdated or its source is in `modified_textures`.
    pub fn record(
        &self,
        commands: Commands,
        environment: &mut FilteredEnvironment,
        modified_textures: &[TextureId],
    ) {
        let source_texture = environment.source.get_texture();
        let is_source_modified = source_texture.is_some_and(|texture| modified_textures.contains(&texture));
        if !environment.is_outdated && !is_source_modified {
            return;
        }
        let resample = if source_texture.is_some() { &self.equirectangular } else { &self.cube };
        let (Some(resample), Some(blur)) = (resample, &self.blur) else { return };
        let _label = commands.label(c"filter environment map");
        let mip_chain = &environment.image.levels;
        commands.transition(mip_chain, Access::SAMPLED.discarded(), Access::STORAGE);
        for (level, (set, _)) in (0..).zip(&environment.levels) {
            let pipeline = if level == 0 { resample } else { blur };
            let workgroups = Workgroups::Direct((mip_chain.size_of(level) / WORKGROUP_SIDE).extend(1));
            pipeline.dispatch(commands, set, &FilterConstants { level }, workgroups);
            commands.transition_levels(mip_chain, level..level + 1, Access::STORAGE, Access::SAMPLED);
        }
        environment.is_outdated = false;
    }
}
