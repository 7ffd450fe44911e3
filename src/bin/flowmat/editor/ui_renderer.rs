//! Draws egui's output over a swapchain image.

use std::collections::HashMap;
use std::sync::Arc;

use ash::vk;
use egui_ash_renderer::allocator::DefaultAllocator;
use egui_ash_renderer::{DynamicRendering, Options, RenderMode, Renderer};

use super::ui_textures::UiTextures;
use crate::error::Result;
use crate::host::gpu::{Frames, Gpu};
use crate::host::swapchain::SwapchainImage;
use flowmat::vulkan::{Access, Commands, Owned};

/// egui's tessellated output for one frame.
#[derive(Clone, Copy)]
pub struct UiFrame<'a> {
    pub primitives: &'a [egui::ClippedPrimitive],
    pub pixels_per_point: f32,
    /// The part of the window that shows the scene, in points. `None` if it is hidden.
    pub viewport: Option<egui::Rect>,
}

pub struct UiRenderer {
    renderer: Renderer<DefaultAllocator>,
    upload_pool: Owned<vk::CommandPool>,
    uploaded_versions: HashMap<egui::TextureId, u64>,
    gpu: Arc<Gpu>,
}

impl UiRenderer {
    pub fn new(gpu: &Arc<Gpu>, format: vk::Format) -> Result<Self> {
        let mode = RenderMode::DynamicRendering(DynamicRendering {
            color_attachment_format: format,
            depth_attachment_format: None,
            stencil_attachment_format: None,
        });
        let options = Options { in_flight_frames: Frames::IN_FLIGHT, ..Options::default() };
        let device = gpu.context.device.clone();
        let pool_info =
            vk::CommandPoolCreateInfo::default().queue_family_index(gpu.adapter.queue_family_index);
        Ok(Self {
            renderer: Renderer::with_default_allocator(
                &gpu.instance,
                gpu.adapter.handle,
                device,
                mode,
                options,
            )?,
            upload_pool: Owned::new(&gpu.context, "overlay uploads", &pool_info)?,
            uploaded_versions: HashMap::new(),
            gpu: gpu.clone(),
        })
    }

    /// Textures change rarely, so this may wait for the GPU. It uploads whole images, because the
    /// renderer's partial update lets a driver discard the rest.
    pub fn update_textures(&mut self, textures: &UiTextures) -> Result<()> {
        let textures = textures.textures();
        for (id, _) in self.uploaded_versions.extract_if(|id, _| !textures.contains_key(id)) {
            self.gpu.wait_idle();
            self.renderer.free_texture(id)?;
        }
        for (&id, texture) in textures {
            if self.uploaded_versions.insert(id, texture.version) != Some(texture.version) {
                self.gpu.wait_idle();
                self.renderer.set_texture(self.gpu.queue, *self.upload_pool, id, &texture.image)?;
            }
        }
        Ok(())
    }

    /// `image` must be in the colour attachment layout.
    pub fn record(&mut self, commands: Commands, image: &SwapchainImage, frame: UiFrame) -> Result<()> {
        if frame.primitives.is_empty() {
            return Ok(());
        }
        let _label = commands.label(c"overlay");
        let extent = vk::Extent2D { width: image.levels.size.x, height: image.levels.size.y };
        let attachments = [vk::RenderingAttachmentInfo::default()
            .image_view(*image.view)
            .image_layout(Access::COLOR_ATTACHMENT.layout)
            .load_op(vk::AttachmentLoadOp::LOAD)
            .store_op(vk::AttachmentStoreOp::STORE)];
        let info = vk::RenderingInfo::default()
            .render_area(extent.into())
            .layer_count(1)
            .color_attachments(&attachments);
        let draw =
            || self.renderer.cmd_draw(commands.handle, extent, frame.pixels_per_point, frame.primitives);
        Ok(commands.render(&info, draw)?)
    }
}
