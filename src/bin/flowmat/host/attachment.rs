//! Dynamic render passes, with the barriers around their images.

use ash::vk::{self, AccessFlags, PipelineStageFlags};
use flowmat::vulkan::{Access, Commands, Image};
use glam::Vec4;

const DEPTH_ATTACHMENT: Access = Access::new(
    PipelineStageFlags::from_raw(
        PipelineStageFlags::EARLY_FRAGMENT_TESTS.as_raw() | PipelineStageFlags::LATE_FRAGMENT_TESTS.as_raw(),
    ),
    AccessFlags::from_raw(
        AccessFlags::DEPTH_STENCIL_ATTACHMENT_READ.as_raw()
            | AccessFlags::DEPTH_STENCIL_ATTACHMENT_WRITE.as_raw(),
    ),
    vk::ImageLayout::DEPTH_STENCIL_ATTACHMENT_OPTIMAL,
);

/// How a pass uses one image.
#[derive(Clone, Copy)]
pub struct Attachment<'a> {
    image: &'a Image,
    access: Access,
    /// `None` loads the contents.
    clear_value: Option<Vec4>,
    is_stored: bool,
    resolve_image: Option<&'a Image>,
}

/// Runs `draw` inside a pass of `extent`.
pub fn record_pass<T>(
    commands: Commands,
    extent: vk::Extent2D,
    color: Option<Attachment>,
    depth: Option<Attachment>,
    draw: impl FnOnce() -> T,
) -> T {
    let color_info = color.map(|color| color.begin(commands));
    let depth_info = depth.map_or_default(|depth| depth.begin(commands));
    let info = vk::RenderingInfo::default()
        .render_area(extent.into())
        .layer_count(1)
        .color_attachments(color_info.as_slice())
        .depth_attachment(&depth_info);
    commands.render(&info, draw)
}

impl<'a> Attachment<'a> {
    /// Cleared to `clear_value`, and stored.
    pub fn from_color(image: &'a Image, clear_value: Vec4) -> Self {
        let access = Access::COLOR_ATTACHMENT;
        Self { image, access, clear_value: Some(clear_value), is_stored: true, resolve_image: None }
    }

    /// Cleared to the far plane of reversed depth, and not stored.
    pub fn from_depth(image: &'a Image) -> Self {
        Self { access: DEPTH_ATTACHMENT, is_stored: false, ..Self::from_color(image, Vec4::ZERO) }
    }

    pub fn stored(self) -> Self {
        Self { is_stored: true, ..self }
    }

    pub fn loaded(self) -> Self {
        Self { clear_value: None, ..self }
    }

    /// Stores only the resolved result, in `resolve_image`.
    pub fn resolved_into(self, resolve_image: &'a Image) -> Self {
        Self { is_stored: false, resolve_image: Some(resolve_image), ..self }
    }

    /// Records the barriers that precede the pass.
    fn begin(self, commands: Commands) -> vk::RenderingAttachmentInfo<'static> {
        let previous_access = self.access.or(Access::COPY_SOURCE).or(Access::SAMPLED);
        let (source_access, load_op) = match self.clear_value {
            Some(_) => (previous_access.discarded(), vk::AttachmentLoadOp::CLEAR),
            None => (previous_access, vk::AttachmentLoadOp::LOAD),
        };
        commands.transition(&self.image.levels, source_access, self.access);
        let store_op =
            if self.is_stored { vk::AttachmentStoreOp::STORE } else { vk::AttachmentStoreOp::DONT_CARE };
        let color = vk::ClearColorValue { float32: self.clear_value.unwrap_or_default().into() };
        let info = vk::RenderingAttachmentInfo::default()
            .image_view(*self.image.view)
            .image_layout(self.access.layout)
            .load_op(load_op)
            .store_op(store_op)
            .clear_value(vk::ClearValue { color });
        let Some(resolve_image) = self.resolve_image else { return info };
        commands.transition(&resolve_image.levels, previous_access.discarded(), self.access);
        info.resolve_mode(vk::ResolveModeFlags::AVERAGE)
            .resolve_image_view(*resolve_image.view)
            .resolve_image_layout(self.access.layout)
    }

    /// Records, after the pass, the barrier that lets shaders sample the image.
    pub fn finish_for_sampling(self, commands: Commands) {
        commands.transition(&self.image.levels, self.access, Access::SAMPLED);
    }

    /// Records, after the pass, a copy into `destination` that shaders can then sample.
    pub fn copy_for_sampling(self, commands: Commands, destination: &Image) {
        commands.transition(&self.image.levels, self.access, Access::COPY_SOURCE);
        commands.transition(&destination.levels, Access::SAMPLED.discarded(), Access::COPY_TARGET);
        commands.copy_whole_image(&self.image.levels, &destination.levels);
        commands.transition(&self.image.levels, Access::COPY_SOURCE, self.access);
        commands.transition(&destination.levels, Access::COPY_TARGET, Access::SAMPLED);
    }
}
