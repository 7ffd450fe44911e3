//! The attachments that a scene is drawn into, and the passes that draw it.

use std::sync::Arc;

use ash::vk::{self, ImageUsageFlags as Usage};
use flowmat::material::ColorSpace;
use flowmat::renderer::{Backdrop, BackdropAttachment, BackdropSource, Queues, TargetId};
use flowmat::scene::ToneMapping;
use flowmat::vulkan::{Access, Commands, Context, Image, ImageDesc};
use flowmat::{Error, Renderer, Result};
use glam::{UVec2, Vec4};

use super::attachment::{Attachment, record_pass};
use super::screen_pass::{ScreenPass, ScreenPassDesc, include_preview_shader};
use super::sky::Sky;
use super::target_formats::TargetFormats;

#[derive(Debug, Clone, Copy, Default)]
pub struct FrameStatistics {
    pub draw_count: u32,
    pub pass_count: u32,
}

pub struct RenderTargets {
    /// The finished image. A frame leaves it as a copy source.
    pub color: Image,
    multisampled_color: Option<Image>,
    depth: Option<Image>,
    backdrop: Option<BackdropImages>,
    tone_mapper: Option<ToneMapper>,
    formats: TargetFormats,
}

/// Copies of the opaque scene, where the renderer does not make its own.
struct BackdropImages {
    color: Image,
    depth: Image,
}

/// The scene's light before tone mapping, and the pass that reads it.
struct ToneMapper {
    pass: ScreenPass,
    scene_color: Image,
}

/// What a frame shows besides the renderer's objects.
#[derive(Clone, Copy)]
pub struct FrameInputs<'a> {
    pub background: Vec4,
    pub sky: Option<&'a Sky>,
    pub exposure_scale: f32,
}

impl RenderTargets {
    pub fn new(context: &Arc<Context>, size: UVec2, formats: TargetFormats) -> Result<Self> {
        let max_size =
            UVec2::new(context.limits.max_framebuffer_width, context.limits.max_framebuffer_height);
        if size.cmpgt(max_size).any() {
            return Err(Error::Unsupported(format!(
                "this device draws at most {}x{}, not {}x{}",
                max_size.x, max_size.y, size.x, size.y
            )));
        }
        let create_image = |name, format, usage: Usage, samples| {
            let is_color = Some(format) != formats.depth;
            let usage =
                usage | if is_color { Usage::COLOR_ATTACHMENT } else { Usage::DEPTH_STENCIL_ATTACHMENT };
            Image::new(context, &ImageDesc { samples, ..ImageDesc::new(name, size, format, usage) })
        };
        let one_sample = vk::SampleCountFlags::TYPE_1;
        // The renderer's compute shader is the faster copy on a GPU, and the only one that can resolve depth.
        let is_backdrop_source = formats.has_backdrop && (formats.is_multisampled() || !context.software);
        let source_usage = if is_backdrop_source { Usage::SAMPLED } else { Usage::empty() };
        let color =
            create_image("finished image", formats.color, Usage::TRANSFER_SRC | source_usage, one_sample)?;
        let mut targets =
            Self { color, multisampled_color: None, depth: None, backdrop: None, tone_mapper: None, formats };
        if let Some(curve) = formats.tone_mapping {
            let usage = Usage::SAMPLED | Usage::TRANSFER_SRC;
            let scene_color = create_image("scene colour", formats.scene_color, usage, one_sample)?;
            targets.tone_mapper = Some(ToneMapper::new(context, scene_color, formats, curve)?);
        }
        if formats.is_multisampled() {
            let image = create_image(
                "multisampled scene colour",
                formats.scene_color,
                source_usage,
                formats.samples,
            )?;
            targets.multisampled_color = Some(image);
        }
        let Some(depth_format) = formats.depth else { return Ok(targets) };
        targets.depth =
            Some(create_image("depth", depth_format, Usage::TRANSFER_SRC | source_usage, formats.samples)?);
        if formats.has_backdrop && !is_backdrop_source {
            let usage = Usage::SAMPLED | Usage::TRANSFER_DST;
            targets.backdrop = Some(BackdropImages {
                color: create_image("opaque colour", formats.scene_color, usage, one_sample)?,
                depth: create_image("opaque depth", depth_format, usage, one_sample)?,
            });
        }
        Ok(targets)
    }

    pub fn size(&self) -> UVec2 {
        self.color.levels.size
    }

    pub fn extent(&self) -> vk::Extent2D {
        vk::Extent2D { width: self.size().x, height: self.size().y }
    }

    /// The single-sampled image that holds the scene before tone mapping.
    fn get_scene_color(&self) -> &Image {
        self.tone_mapper.as_ref().map_or(&self.color, |mapper| &mapper.scene_color)
    }

    /// Gives `target` the opaque scene, if a material reads it.
    ///
    /// # Safety
    /// The images outlive every frame that is recorded until the next call.
    pub unsafe fn bind_backdrop(&self, renderer: &mut Renderer, target: TargetId) -> Result<()> {
        if let (true, None, Some(depth)) = (self.formats.has_backdrop, &self.backdrop, &self.depth) {
            let color = self.multisampled_color.as_ref().unwrap_or(self.get_scene_color());
            let source = BackdropSource {
                color: BackdropAttachment::color(color.levels.image, color.format),
                depth: BackdropAttachment::depth(depth.levels.image, depth.format),
                size: self.extent(),
            };
            // SAFETY: both images have sampled usage, and the caller keeps them alive.
            return unsafe { renderer.set_backdrop_source(target, Some(source)) };
        }
        let backdrop =
            self.backdrop.as_ref().map(|images| Backdrop::new(*images.color.view, *images.depth.view));
        // SAFETY: `record_scene` fills the images before the pass that reads them, and the caller keeps them alive.
        unsafe { renderer.set_backdrop(target, backdrop) }
    }

    /// Records the passes for `target`, which `renderer` has prepared for this frame.
    pub fn record_passes(
        &self,
        commands: Commands,
        renderer: &Renderer,
        target: TargetId,
        inputs: FrameInputs,
    ) -> Result<FrameStatistics> {
        let mut statistics = self.record_scene(commands, renderer, target, inputs)?;
        if let Some(ToneMapper { scene_color, pass }) = &self.tone_mapper {
            let _label = commands.label(c"tone mapping");
            Attachment::from_color(scene_color, Vec4::ZERO).finish_for_sampling(commands);
            let color = Attachment::from_color(&self.color, Vec4::ZERO);
            record_pass(commands, self.extent(), Some(color), None, || {
                pass.draw(commands, self.extent(), bytemuck::bytes_of(&inputs.exposure_scale));
            });
            statistics.draw_count += 1;
            statistics.pass_count += 1;
        }
        commands.transition(&self.color.levels, Access::COLOR_ATTACHMENT, Access::COPY_SOURCE);
        Ok(statistics)
    }

    /// Draws the sky and the opaque queues, keeps them as the backdrop, and draws the transparent queues.
    fn record_scene(
        &self,
        commands: Commands,
        renderer: &Renderer,
        target: TargetId,
        inputs: FrameInputs,
    ) -> Result<FrameStatistics> {
        let _label = commands.label(c"scene");
        let mut statistics = FrameStatistics::default();
        let mut draw_queues = |color, depth, queues| -> Result<()> {
            statistics.pass_count += 1;
            record_pass(commands, self.extent(), Some(color), depth, || {
                if let Some(sky) = inputs.sky.filter(|_| queues != Queues::Transparent) {
                    sky.draw(commands, self.extent());
                    statistics.draw_count += 1;
                }
                // SAFETY: the pass has the formats that the target was created with.
                statistics.draw_count += unsafe { renderer.draw(commands.handle, target, queues) }?;
                Ok(())
            })
        };

        let scene_color = self.get_scene_color();
        let mut color = Attachment::from_color(
            self.multisampled_color.as_ref().unwrap_or(scene_color),
            inputs.background,
        );
        let mut depth = self.depth.as_ref().map(Attachment::from_depth);
        let mut queues = Queues::All;
        if let Some(opaque_depth) = depth.filter(|_| self.formats.has_backdrop) {
            draw_queues(color, Some(opaque_depth.stored()), Queues::Opaque)?;
            if let Some(backdrop) = &self.backdrop {
                color.copy_for_sampling(commands, &backdrop.color);
                opaque_depth.copy_for_sampling(commands, &backdrop.depth);
            } else {
                // SAFETY: the pass has ended, and left its images in the attachment layouts.
                unsafe { renderer.copy_backdrop(commands.handle, target) }?;
            }
            color = color.loaded();
            depth = Some(opaque_depth.loaded());
            queues = Queues::Transparent;
        }
        if self.multisampled_color.is_some() {
            color = color.resolved_into(scene_color);
        }
        draw_queues(color, depth, queues)?;
        Ok(statistics)
    }
}

impl ToneMapper {
    fn new(
        context: &Arc<Context>,
        scene_color: Image,
        formats: TargetFormats,
        curve: ToneMapping,
    ) -> Result<Self> {
        let desc = ScreenPassDesc {
            name: "tone mapping",
            fragment_shader: include_preview_shader!("tone_mapping.frag"),
            specialization: &[curve as u32, (formats.color_space == ColorSpace::Gamma).into()],
            push_constant_size: size_of::<f32>(),
            input: &scene_color,
            color_format: formats.color,
            depth_format: None,
            samples: vk::SampleCountFlags::TYPE_1,
        };
        Ok(Self { pass: ScreenPass::new(context, &desc)?, scene_color })
    }
}
