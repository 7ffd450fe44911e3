//! The calls of a frame. Once warm, they allocate nothing.

use std::mem::{MaybeUninit, offset_of};

use ash::vk::{CommandBuffer as VkCommandBuffer, Handle, Viewport as VkViewport};
use glam::Mat4;

use super::arguments::choose;
use super::registry::{Entry, FlowmatRenderer, modify_renderer, read_renderer_into};
use super::status::FlowmatResult;
use super::targets::FlowmatTarget;
use super::version::{Extensible, HeaderVersion};
use crate::error::ensure;
use crate::renderer::{Frame, Queues, View};

/// A camera on a target.
#[repr(C)]
pub struct FlowmatView {
    /// The pass that it will be drawn in.
    pub target: FlowmatTarget,
    /// From the world to the camera.
    pub view: [f32; 16],
    /// From the camera to Vulkan's clip space.
    pub projection: [f32; 16],
    /// Where it is drawn. The height may be negative. `maxDepth` is usually 1.
    pub viewport: VkViewport,
}

/// The frame that you are recording.
#[repr(C)]
pub struct FlowmatFrame {
    /// Never decreases.
    pub number: u64,
    /// The GPU has finished every frame whose number is below this. With N frames in flight, after
    /// waiting for the oldest, it is `number >= N ? number - N + 1 : 0`.
    pub finished_below: u64,
    /// In seconds. It may stand still or run backwards.
    pub time: f64,
    /// The cameras of this frame, each on a target of its own.
    pub views: *const FlowmatView,
    /// How many `views` there are.
    pub view_count: usize,
}

impl FlowmatFrame {
    pub(super) fn to_frame(&self) -> Frame {
        Frame { number: self.number, completed: self.finished_below.checked_sub(1), time: self.time }
    }
}

// SAFETY: every field is a number.
unsafe impl Extensible for FlowmatView {
    const OLD_SIZES: &[(HeaderVersion, usize)] =
        &[(HeaderVersion::V0_1, offset_of!(Self, viewport) + size_of::<VkViewport>())];
}

// SAFETY: every field is a number or a nullable pointer.
unsafe impl Extensible for FlowmatFrame {
    const OLD_SIZES: &[(HeaderVersion, usize)] =
        &[(HeaderVersion::V0_1, offset_of!(Self, view_count) + size_of::<usize>())];
}

/// Which of a view's draws to record.
#[repr(C)]
#[derive(Clone, Copy)]
pub enum FlowmatQueues {
    /// The opaque ones, then the transparent ones.
    FlowmatQueuesAll,
    /// Queues up to 2500.
    FlowmatQueuesOpaque,
    /// Queues above 2500.
    FlowmatQueuesTransparent,
}

/// Frees what finished frames no longer need, works out each view's draws, and records the uploads
/// of all that changed. If it fails it has recorded nothing, and the changes wait for the next call.
/// It may draw into textures of its own, and then leaves the state changed that flowmat_fill() and
/// flowmat_draw() do.
///
/// `commands` is recording outside any render pass, for a queue with graphics and compute. Submit
/// it after earlier frames and on the same queue, before or together with this frame's draws.
/// Submit it even if you draw nothing: uploads are recorded only once.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn flowmat_prepare(
    renderer: FlowmatRenderer,
    commands: VkCommandBuffer,
    frame: *const FlowmatFrame,
) -> FlowmatResult {
    modify_renderer(renderer, |Entry { renderer, ids, header_version, views, .. }| {
        ensure!(!commands.is_null(), Invalid, "`commands` is null");
        // SAFETY: the header asks this of the host.
        let frame = unsafe { header_version.read_struct(frame, "frame") }?;
        // SAFETY: likewise.
        let c_views = unsafe { header_version.read_array(frame.views, frame.view_count, "views") }?;
        views.clear();
        views.extend(c_views.map(|view| View {
            target: ids.key(view.target.id),
            view: Mat4::from_cols_array(&view.view),
            projection: Mat4::from_cols_array(&view.projection),
            viewport: view.viewport,
        }));
        // SAFETY: the header asks this of the host.
        unsafe { renderer.prepare(commands, frame.to_frame(), views) }
    })
}

/// Records the draws of the last prepared frame's view of a target. `commands` is recording inside
/// a pass that matches the target. `draw_count` gets the number of draws, and may be null.
/// Several threads may draw at once, each into a command buffer from its own pool.
///
/// It leaves the graphics pipeline, descriptor sets 0 to 2, push constants, vertex buffers 0 to 3,
/// the index buffer, the viewport and the scissor changed; and vertex buffers 4 and 5 if it reads
/// colours or second uvs. With `pipeline_shading_rate` it may also change the fragment shading rate.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn flowmat_draw(
    renderer: FlowmatRenderer,
    commands: VkCommandBuffer,
    target: FlowmatTarget,
    queues: MaybeUninit<FlowmatQueues>,
    draw_count: Option<&mut MaybeUninit<u32>>,
) -> FlowmatResult {
    use FlowmatQueues::*;
    read_renderer_into(renderer, draw_count.or(Some(&mut MaybeUninit::uninit())), |entry| {
        ensure!(!commands.is_null(), Invalid, "`commands` is null");
        let choices = [
            (FlowmatQueuesAll, Queues::All),
            (FlowmatQueuesOpaque, Queues::Opaque),
            (FlowmatQueuesTransparent, Queues::Transparent),
        ];
        let queues = choose(queues, "queues", &choices)?;
        // SAFETY: the header asks this of the host.
        unsafe { entry.renderer.draw(commands, entry.ids.key(target.id), queues) }
    })
}
