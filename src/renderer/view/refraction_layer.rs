//! A small image of a view's refractive surfaces, by which transparent surfaces behind them are dimmed.

use ash::vk;
use glam::UVec2;

use crate::error::Result;
use crate::renderer::device::RenderDevice;
use crate::renderer::encoding::Encoding;
use crate::renderer::pipelines::forward::{ForwardPipelines, PassLayoutId};
use crate::renderer::pipelines::pass_layout::{Depth, Pass, PassLayout, TargetDesc};
use crate::renderer::pipelines::target_options::TargetOptions;
use crate::renderer::resources::outputs::{Method, Output, OutputBinding, OutputLayout};
use crate::vulkan::{Access, Commands, Image, ImageDesc};

const NAME: &str = "flowmat refraction layer";
const FORMAT: vk::Format = vk::Format::R16G16B16A16_SFLOAT;
/// Its values are smooth, and the depth test of the host's pass gives the exact outline.
const SIDE: u32 = 256;

pub struct RefractionLayer {
    pub pass_layout: PassLayoutId,
    /// It has been recorded at least once, so it is in the layout for sampling.
    pub is_initialized: bool,
    output: Output,
    pub image: Image,
}

impl RefractionLayer {
    pub fn new(device: &mut RenderDevice, pipelines: &mut ForwardPipelines) -> Result<Self> {
        let usage = vk::ImageUsageFlags::SAMPLED | vk::ImageUsageFlags::COLOR_ATTACHMENT;
        let image = Image::new(&device.context, &ImageDesc::new(NAME, UVec2::splat(SIDE), FORMAT, usage))?;
        let encoding = Encoding::Linear;
        let output_layout = OutputLayout { format: FORMAT, encoding, method: Method::Fragment };
        let output = Output::new(device, NAME, image.levels, output_layout)?;
        let render_pass = device.layouts.get_fill_render_pass(FORMAT)?;
        let pass = Pass::Subpass { render_pass, subpass: 0, color_attachments: 1 };
        let desc = TargetDesc { depth: Depth::None, ..TargetDesc::new(pass, encoding) };
        let layout = PassLayout::from_desc(&device.context, &desc, TargetOptions::default())?;
        Ok(Self { pass_layout: pipelines.acquire_layout(layout), is_initialized: false, output, image })
    }

    /// Clears the image, and calls `record_draws` inside a render pass on it.
    pub fn record(&self, commands: Commands, record_draws: impl FnOnce()) {
        let OutputBinding::Framebuffer(framebuffer, render_pass) = &self.output.binding else { return };
        let area = vk::Rect2D::from(vk::Extent2D { width: SIDE, height: SIDE });
        let info = vk::RenderPassBeginInfo::default()
            .render_pass(*render_pass)
            .framebuffer(**framebuffer)
            .render_area(area);
        commands.transition(&self.image.levels, Access::SAMPLED.discarded(), Access::COLOR_ATTACHMENT);
        commands.begin_pass(&info, vk::SubpassContents::INLINE);
        commands.clear_attachments(
            &[vk::ClearAttachment::default().aspect_mask(vk::ImageAspectFlags::COLOR)],
            &[vk::ClearRect { rect: area, base_array_layer: 0, layer_count: 1 }],
        );
        commands.set_viewport(vk::Viewport::default().width(SIDE as f32).height(SIDE as f32).max_depth(1.0));
        record_draws();
        commands.end_pass();
        commands.transition(&self.image.levels, Access::COLOR_ATTACHMENT, Access::SAMPLED);
    }
}
