//! Recording into a command buffer that the host owns.

use std::ffi::CStr;
use std::ops::Range;

use ash::vk::{self, ImageLayout as L, PipelineStageFlags as S};
use glam::UVec2;

use super::access::Access;
use super::context::Context;
use super::image::MipChain;

/// A command buffer that is being recorded.
#[derive(Clone, Copy)]
pub struct Commands<'a> {
    context: &'a Context,
    /// The borrowed command buffer.
    pub handle: vk::CommandBuffer,
}

/// Closes its debug label when dropped.
#[must_use]
pub struct Label<'a>(Commands<'a>);

/// Forwards methods to `ash::Device::cmd_*`.
macro_rules! forward {
    ($($name:ident => $command:ident($($argument:ident: $type:ty),*);)+) => {$(
        #[doc = concat!("Records `", stringify!($command), "`.")]
        pub fn $name(&self, $($argument: $type),*) {
            // SAFETY: the buffer is recording, as `new` requires, and the contract of
            // `Context::new` makes the arguments valid until the frame has completed.
            unsafe { self.context.device.$command(self.handle, $($argument),*) }
        }
    )+};
}

impl<'a> Commands<'a> {
    /// Borrows a command buffer.
    ///
    /// # Safety
    /// `handle` belongs to the device of `context`, is recording, and is used by no other thread.
    pub unsafe fn new(context: &'a Context, handle: vk::CommandBuffer) -> Self {
        Self { context, handle }
    }

    forward! {
        bind_pipeline => cmd_bind_pipeline(point: vk::PipelineBindPoint, pipeline: vk::Pipeline);
        bind_sets => cmd_bind_descriptor_sets(point: vk::PipelineBindPoint, layout: vk::PipelineLayout, first: u32, sets: &[vk::DescriptorSet], offsets: &[u32]);
        bind_vertices => cmd_bind_vertex_buffers(first: u32, buffers: &[vk::Buffer], offsets: &[u64]);
        bind_indices => cmd_bind_index_buffer(buffer: vk::Buffer, offset: u64, index_type: vk::IndexType);
        push => cmd_push_constants(layout: vk::PipelineLayout, stages: vk::ShaderStageFlags, offset: u32, bytes: &[u8]);
        draw => cmd_draw(vertices: u32, instances: u32, first_vertex: u32, first_instance: u32);
        draw_indexed => cmd_draw_indexed(indices: u32, instances: u32, first_index: u32, vertex_offset: i32, first_instance: u32);
        dispatch => cmd_dispatch(x: u32, y: u32, z: u32);
        clear_color_image => cmd_clear_color_image(image: vk::Image, layout: L, color: &vk::ClearColorValue, ranges: &[vk::ImageSubresourceRange]);
        dispatch_indirect => cmd_dispatch_indirect(buffer: vk::Buffer, offset: u64);
        fill_buffer => cmd_fill_buffer(buffer: vk::Buffer, offset: u64, size: u64, value: u32);
        update_buffer => cmd_update_buffer(buffer: vk::Buffer, offset: u64, bytes: &[u8]);
        begin_pass => cmd_begin_render_pass(info: &vk::RenderPassBeginInfo, contents: vk::SubpassContents);
        clear_attachments => cmd_clear_attachments(attachments: &[vk::ClearAttachment], rects: &[vk::ClearRect]);
        end_pass => cmd_end_render_pass();
        copy_buffer => cmd_copy_buffer(source: vk::Buffer, target: vk::Buffer, regions: &[vk::BufferCopy]);
        copy_buffer_to_image => cmd_copy_buffer_to_image(source: vk::Buffer, target: vk::Image, layout: L, regions: &[vk::BufferImageCopy]);
        blit => cmd_blit_image(source: vk::Image, from: L, target: vk::Image, to: L, regions: &[vk::ImageBlit], filter: vk::Filter);
        set_viewports => cmd_set_viewport(first: u32, viewports: &[vk::Viewport]);
        set_scissors => cmd_set_scissor(first: u32, scissors: &[vk::Rect2D]);
        pipeline_barrier => cmd_pipeline_barrier(from: S, to: S, flags: vk::DependencyFlags, memory: &[vk::MemoryBarrier], buffers: &[vk::BufferMemoryBarrier], images: &[vk::ImageMemoryBarrier]);
        copy_image => cmd_copy_image(source: vk::Image, from: L, target: vk::Image, to: L, regions: &[vk::ImageCopy]);
        copy_image_to_buffer => cmd_copy_image_to_buffer(source: vk::Image, layout: L, target: vk::Buffer, regions: &[vk::BufferImageCopy]);
        reset_queries => cmd_reset_query_pool(pool: vk::QueryPool, first: u32, count: u32);
        write_timestamp => cmd_write_timestamp(stage: S, pool: vk::QueryPool, query: u32);
    }

    /// Runs `draw` inside a render pass instance. Requires `VK_KHR_dynamic_rendering`.
    pub fn render<T>(&self, info: &vk::RenderingInfo, draw: impl FnOnce() -> T) -> T {
        // SAFETY: `Context::new` requires the extension for this call, and the buffer is recording outside any pass.
        unsafe { self.context.rendering.cmd_begin_rendering(self.handle, info) };
        let result = draw();
        // SAFETY: it ends the pass begun above.
        unsafe { self.context.rendering.cmd_end_rendering(self.handle) };
        result
    }

    /// Opens a debug label, which the returned guard closes.
    pub fn label(&self, name: &CStr) -> Label<'a> {
        if let Some(debug) = &self.context.debug {
            let label = vk::DebugUtilsLabelEXT::default().label_name(name);
            // SAFETY: the extension is enabled and the buffer is recording.
            unsafe { debug.cmd_begin_debug_utils_label(self.handle, &label) };
        }
        Label(*self)
    }

    /// Sets the pixels that one fragment covers, for a pipeline with `PipelineExtras::has_dynamic_shading_rate`.
    pub fn set_shading_rate(&self, fragment_size: vk::Extent2D) {
        let set_rate = self.context.shading_rate.fp().cmd_set_fragment_shading_rate_khr;
        // SAFETY: the buffer is recording, and such a pipeline exists only if the extension is enabled.
        unsafe { set_rate(self.handle, &fragment_size, &[vk::FragmentShadingRateCombinerOpKHR::KEEP; 2]) }
    }

    /// Sets the viewport, and the scissor to the pixels that it covers.
    pub fn set_viewport(&self, viewport: vk::Viewport) {
        self.set_viewports(0, &[viewport]);
        self.set_scissors(0, &[compute_scissor(viewport)]);
    }

    /// Records a global memory barrier.
    pub fn barrier(&self, from: Access, to: Access) {
        let memory = vk::MemoryBarrier::default().src_access_mask(from.access).dst_access_mask(to.access);
        self.pipeline_barrier(from.stages, to.stages, Default::default(), &[memory], &[], &[]);
    }

    /// Records an image barrier for every mip level.
    pub fn transition(&self, image: &MipChain, from: Access, to: Access) {
        self.transition_levels(image, 0..image.count, from, to);
    }

    /// Records an image barrier for a range of mip levels.
    pub fn transition_levels(&self, image: &MipChain, levels: Range<u32>, from: Access, to: Access) {
        if !levels.is_empty() {
            let barrier = from.image_barrier(to, image.image, image.range(levels));
            self.pipeline_barrier(from.stages, to.stages, Default::default(), &[], &[], &[barrier]);
        }
    }

    /// Copies level 0 between two images of equal size, which are in the transfer layouts.
    pub fn copy_whole_image(&self, source: &MipChain, target: &MipChain) {
        let region = vk::ImageCopy::default()
            .src_subresource(source.layer(0))
            .dst_subresource(target.layer(0))
            .extent(source.extent(0));
        self.copy_image(
            source.image,
            Access::COPY_SOURCE.layout,
            target.image,
            Access::COPY_TARGET.layout,
            &[region],
        );
    }

    /// Copies level 0 of an image in the transfer source layout, and makes it visible to the host.
    pub fn read_back(&self, image: &MipChain, buffer: vk::Buffer) {
        let _label = self.label(c"read back");
        let region =
            vk::BufferImageCopy::default().image_subresource(image.layer(0)).image_extent(image.extent(0));
        self.copy_image_to_buffer(image.image, Access::COPY_SOURCE.layout, buffer, &[region]);
        self.barrier(Access::COPY_TARGET, Access::HOST_READ);
    }
}

/// Returns the smallest rectangle of pixels that contains `viewport`.
pub fn compute_scissor(viewport: vk::Viewport) -> vk::Rect2D {
    let origin = glam::vec2(viewport.x, viewport.y);
    let corner = origin + glam::vec2(viewport.width, viewport.height);
    let min = origin.min(corner).as_uvec2();
    let UVec2 { x: width, y: height } = origin.max(corner).ceil().as_uvec2() - min;
    vk::Rect2D {
        offset: vk::Offset2D { x: min.x as i32, y: min.y as i32 },
        extent: vk::Extent2D { width, height },
    }
}

impl Drop for Label<'_> {
    fn drop(&mut self) {
        if let Some(debug) = &self.0.context.debug {
            // SAFETY: it closes the label that `label` opened in the same buffer.
            unsafe { debug.cmd_end_debug_utils_label(self.0.handle) };
        }
    }
}
