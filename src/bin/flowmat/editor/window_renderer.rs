//! The window's GPU resources, and the frame that is presented.

use std::ops::Range;
use std::sync::Arc;

use ash::vk;
use glam::{UVec2, Vec2};
use winit::window::Window;

use super::frame_statistics::FrameStatistics;
use super::scene_view::SceneView;
use super::ui_renderer::{UiFrame, UiRenderer};
use super::workspace::Workspace;
use crate::error::Result;
use crate::host::gpu::{Gpu, GpuOptions, Instance};
use crate::host::scene_renderer::RenderSettings;
use crate::host::swapchain::{Surface, Swapchain, get_window_size};
use flowmat::vulkan::{Access, Commands, MipChain};

/// The stage is the one that waits for the acquire semaphore.
const ACQUIRED: Access =
    Access::new(vk::PipelineStageFlags::TRANSFER, vk::AccessFlags::NONE, vk::ImageLayout::UNDEFINED);
const PRESENTED: Access = Access::new(
    vk::PipelineStageFlags::BOTTOM_OF_PIPE,
    vk::AccessFlags::NONE,
    vk::ImageLayout::PRESENT_SRC_KHR,
);

pub struct WindowRenderer {
    /// Declared first, because dropping it waits for the GPU.
    pub scene_view: SceneView,
    pub ui_renderer: UiRenderer,
    swapchain: Swapchain,
}

impl WindowRenderer {
    pub fn new(window: &Arc<Window>, workspace: &mut Workspace, options: &GpuOptions) -> Result<Self> {
        let surface = Surface::new(window, options.validate)?;
        let window_options = GpuOptions { allows_coarse_shading: true, ..options.clone() };
        let gpu = Gpu::new(surface.instance.clone(), Some(surface.handle), &window_options)?;
        let swapchain = Swapchain::new(&gpu, surface)?;
        // MSAA makes a software device several times slower.
        let is_software = gpu.adapter.device_type == vk::PhysicalDeviceType::CPU;
        let settings = RenderSettings {
            sample_count: options.msaa.unwrap_or(if is_software { 1 } else { 4 }),
            has_depth: true,
            is_bgra: swapchain.format == vk::Format::B8G8R8A8_UNORM,
        };
        let size = get_window_size(window).max(UVec2::ONE);
        Ok(Self {
            scene_view: SceneView::new(&gpu, workspace, size, settings)?,
            ui_renderer: UiRenderer::new(&gpu, swapchain.format)?,
            swapchain,
        })
    }

    pub fn is_software(&self) -> bool {
        self.scene_view.scene_renderer.gpu.context.software
    }

    pub fn instance(&self) -> Arc<Instance> {
        self.scene_view.scene_renderer.gpu.instance.clone()
    }

    /// Returns `None` if the frame was not presented. `cpu_ms` and `frame_ms` are left to the caller.
    pub fn present_frame(
        &mut self,
        workspace: &Workspace,
        ui_frame: UiFrame,
    ) -> Result<Option<FrameStatistics>> {
        let renderer = &mut self.scene_view.scene_renderer;
        renderer.frames.wait_for_current_slot()?;
        let Some(acquired) = self.swapchain.acquire_image(renderer.frames.slot_index())? else {
            return Ok(None);
        };
        let image = self.swapchain.get_image(&acquired);
        let viewport = get_viewport_pixels(ui_frame, image.levels.size);
        if let Some(viewport) = &viewport {
            renderer.resize(viewport.end - viewport.start)?;
        }
        let draw_count = renderer.record(workspace.playback.time, &workspace.camera)?.draw_count;

        let commands = renderer.frames.commands();
        {
            let _label = commands.label(c"copy to the window");
            commands.transition(&image.levels, ACQUIRED, Access::COPY_TARGET);
            copy_to_viewport(commands, &renderer.targets.color.levels, &image.levels, viewport);
            commands.transition(&image.levels, Access::COPY_TARGET, Access::COLOR_ATTACHMENT);
        }
        self.ui_renderer.record(commands, image, ui_frame)?;
        commands.transition(&image.levels, Access::COLOR_ATTACHMENT, PRESENTED);
        renderer.frames.submit(Some(acquired.semaphores))?;
        let is_presented = self.swapchain.present_image(acquired)?;
        Ok(is_presented.then_some(FrameStatistics {
            gpu_ms: renderer.frames.gpu_ms,
            draw_count,
            ..FrameStatistics::default()
        }))
    }
}

/// Returns `None` if no pixel of the viewport lies within `window_size`.
fn get_viewport_pixels(ui_frame: UiFrame, window_size: UVec2) -> Option<Range<UVec2>> {
    let to_pixels = |point: egui::Pos2| {
        (Vec2::new(point.x, point.y) * ui_frame.pixels_per_point).round().as_uvec2().min(window_size)
    };
    let viewport = ui_frame.viewport?;
    let pixels = to_pixels(viewport.min)..to_pixels(viewport.max);
    pixels.start.cmplt(pixels.end).all().then_some(pixels)
}

/// Copies `scene` into `viewport`, and clears the rest of `window`. Both are in the transfer layouts.
fn copy_to_viewport(commands: Commands, scene: &MipChain, window: &MipChain, viewport: Option<Range<UVec2>>) {
    let layout = Access::COPY_TARGET.layout;
    if viewport != Some(UVec2::ZERO..window.size) {
        let black = vk::ClearColorValue { float32: [0.0, 0.0, 0.0, 1.0] };
        commands.clear_color_image(window.image, layout, &black, &[window.range(0..1)]);
        commands.barrier(Access::COPY_TARGET, Access::COPY_TARGET);
    }
    let Some(Range { start, .. }) = viewport else { return };
    let region = vk::ImageCopy::default()
        .src_subresource(scene.layer(0))
        .dst_subresource(window.layer(0))
        .dst_offset(vk::Offset3D { x: start.x as i32, y: start.y as i32, z: 0 })
        .extent(scene.extent(0));
    commands.copy_image(scene.image, Access::COPY_SOURCE.layout, window.image, layout, &[region]);
}
