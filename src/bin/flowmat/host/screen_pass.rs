//! A draw that covers the attachment, and reads one image.

use std::sync::Arc;

use ash::vk;
use flowmat::Result;
use flowmat::vulkan::{
    Access, Commands, Context, Descriptor, DescriptorPools, DescriptorSet, Image, Output, Owned,
    PipelineDesc, create_pipeline_layout,
};

const STAGE: vk::ShaderStageFlags = vk::ShaderStageFlags::FRAGMENT;

/// Includes the SPIR-V of a file in shaders/preview.
macro_rules! include_preview_shader {
    ($name:literal) => {
        include_bytes!(concat!(env!("OUT_DIR"), "/", $name, ".spv"))
    };
}
pub(super) use include_preview_shader;

pub struct ScreenPassDesc<'a> {
    pub name: &'static str,
    pub fragment_shader: &'a [u8],
    pub specialization: &'a [u32],
    pub push_constant_size: usize,
    /// It is sampled bilinearly, and repeats horizontally.
    pub input: &'a Image,
    pub color_format: vk::Format,
    /// Depth is neither tested nor written.
    pub depth_format: Option<vk::Format>,
    pub samples: vk::SampleCountFlags,
}

pub struct ScreenPass {
    pipeline: Owned<vk::Pipeline>,
    layout: Owned<vk::PipelineLayout>,
    set: DescriptorSet,
    _pools: DescriptorPools,
    _sampler: Owned<vk::Sampler>,
}

impl ScreenPass {
    pub fn new(context: &Arc<Context>, desc: &ScreenPassDesc) -> Result<Self> {
        let name = desc.name;
        let sampler_info = vk::SamplerCreateInfo::default()
            .mag_filter(vk::Filter::LINEAR)
            .min_filter(vk::Filter::LINEAR)
            .address_mode_v(vk::SamplerAddressMode::CLAMP_TO_EDGE);
        let sampler = Owned::<vk::Sampler>::new(context, name, &sampler_info)?;
        let pools =
            DescriptorPools::new(context, name, STAGE, &[vk::DescriptorType::COMBINED_IMAGE_SAMPLER])?;
        let image_layout = Access::SAMPLED.layout;
        let input = vk::DescriptorImageInfo { sampler: *sampler, image_view: *desc.input.view, image_layout };
        let set = pools.allocate_set(name, &[Descriptor::Image(input)])?;
        let layout = create_pipeline_layout(context, name, &[*pools.layout], STAGE, desc.push_constant_size)?;
        let blend =
            vk::PipelineColorBlendAttachmentState::default().color_write_mask(vk::ColorComponentFlags::RGBA);
        let pipeline_desc = PipelineDesc {
            name,
            layout: *layout,
            vertex: include_preview_shader!("screen.vert"),
            fragment: desc.fragment_shader,
            constants: desc.specialization,
            vertex_input: Default::default(),
            cull_mode: vk::CullModeFlags::NONE,
            front_face: vk::FrontFace::COUNTER_CLOCKWISE,
            samples: desc.samples,
            depth: Default::default(),
            attachments: &[blend],
            output: Output::Formats {
                colors: &[desc.color_format],
                depth: desc.depth_format.unwrap_or(vk::Format::UNDEFINED),
                stencil: vk::Format::UNDEFINED,
            },
        };
        Ok(Self { pipeline: pipeline_desc.build(context)?, layout, set, _pools: pools, _sampler: sampler })
    }

    /// Records the draw, inside a pass of `extent`.
    pub fn draw(&self, commands: Commands, extent: vk::Extent2D, push_constants: &[u8]) {
        let point = vk::PipelineBindPoint::GRAPHICS;
        commands.bind_pipeline(point, *self.pipeline);
        commands.bind_sets(point, *self.layout, 0, &[self.set.handle], &[]);
        commands.push(*self.layout, STAGE, 0, push_constants);
        commands.set_viewport(
            vk::Viewport::default().width(extent.width as f32).height(extent.height as f32).max_depth(1.0),
        );
        commands.draw(3, 1, 0, 0);
    }
}
