//! Keeps textures, meshes, materials and objects on the GPU, and records draws for them.
//!
//! The host owns the device, the queue and every command buffer. The renderer never submits and
//! never waits: it frees and reuses resources by the frame numbers that the host reports.

mod api;
mod device;
mod encoding;
mod frame;
pub(crate) mod frame_task;
mod ids;
#[cfg(test)]
mod interface_tests;
mod layouts;
mod material_update;
mod passes;
mod pipelines;
mod preprocess;
mod resources;
mod samplers;
mod shader_inputs;
mod shader_interface;
mod shader_values;
mod shading_cache;
mod state;
mod view;

use ash::vk;

pub use device::{MemoryUse, RendererDesc};
pub use encoding::Encoding;
pub use frame::Frame;
pub use ids::{MaterialId, MeshId, ObjectId, OutputId, TargetId, TextureId};
pub use passes::backdrop_copy::{BackdropAttachment, BackdropSource};
pub use passes::forward::Queues;
pub use pipelines::pass_layout::{Depth, Pass, TargetDesc};
pub use pipelines::target_options::{Attachments, DepthBias, NormalEncoding, Stencil, TargetOptions};
pub use preprocess::autocorrelation::SteadyStatistics;
pub use preprocess::environment_map::EnvironmentMap;
pub use preprocess::packed_readback::PackedTexture;
pub use preprocess::table_readback::SteadyTable;
pub use resources::host_mesh::{Attribute, ExtraAttributes, HostMesh, Indices};
pub use resources::outputs::{Method, OutputDesc};
pub use resources::textures::{HostTexture, TextureDesc};
pub use shader_inputs::ShaderInputs;
pub use shader_values::{ShaderData, ShaderValue, ShaderValues};
pub use view::camera::View;
pub use view::eyes::Eye;
pub use view::inputs::Backdrop;
#[cfg(feature = "capi")]
pub(crate) use view::lighting::validate_point_light_count;
pub use view::lighting::{MAX_POINT_LIGHT_COUNT, PlanarReflection, SunShadow};

use crate::error::Result;
pub use crate::vulkan::{
    AllocationRequest, Features, HostAllocation, HostAllocator, MemoryOptions, MemoryResource,
};

/// A retained set of flowing surfaces on the host's Vulkan device.
///
/// Each frame, call [`prepare`](Self::prepare) outside any render pass, then
/// [`draw`](Self::draw) inside one. Everything else may be called at any time, and takes effect
/// at the next `prepare`.
pub struct Renderer {
    state: state::RendererState,
}

/// # Creation and frames
impl Renderer {
    /// Creates a renderer with nothing in it.
    ///
    /// # Safety
    /// - The handles belong together and outlive the renderer, and `features` are enabled.
    /// - The GPU has finished every frame that the renderer recorded before it is dropped.
    pub unsafe fn new(desc: &RendererDesc) -> Result<Self> {
        // SAFETY: passed on to the caller.
        Ok(Self { state: unsafe { state::RendererState::new(desc) }? })
    }

    /// Reports the Vulkan memory held, staging buffers included.
    pub fn memory(&self) -> MemoryUse {
        self.state.device.get_memory_use()
    }

    /// Switches the shading cache, which is on at first. It draws large flat surfaces more cheaply and with
    /// the same result, at a cost of up to 85 MiB for each target.
    pub fn set_shading_cache_enabled(&mut self, is_enabled: bool) {
        self.state.set_shading_cache_enabled(is_enabled);
    }

    /// Lets `compile` and `prepare` create draw pipelines on up to `thread_count` threads, the caller's included.
    /// The default is 1. The other threads end before the call returns.
    ///
    /// # Safety
    /// The pipeline cache is not externally synchronized, and the allocation callbacks are thread-safe.
    pub unsafe fn set_compile_thread_count(&mut self, thread_count: usize) {
        self.state.set_compile_thread_count(thread_count);
    }

    /// Makes the next `prepare` create the draw pipelines of the material kind named `kind` again, with the
    /// shaders of [`set_shader_override`](crate::vulkan::set_shader_override). For development tools.
    #[doc(hidden)]
    pub fn discard_pipelines(&mut self, kind: &str) {
        self.state.discard_pipelines(kind);
    }

    /// Frees what finished frames no longer need, works out each view's draws, and records the
    /// uploads of all that changed. If only time moved, it uploads and allocates nothing.
    /// If it fails it has recorded nothing, and the changes wait for the next call. It may draw into
    /// textures of its own, and then leaves the state changed that [`fill`](Self::fill) and [`draw`](Self::draw) do.
    ///
    /// # Safety
    /// - `commands` is recording, outside any render pass, for a queue with graphics and compute.
    /// - The host submits it, after earlier frames and on the same queue, before or together with
    ///   this frame's draws.
    /// - `frame.completed` is true.
    pub unsafe fn prepare(
        &mut self,
        commands: vk::CommandBuffer,
        frame: Frame,
        views: &[View],
    ) -> Result<()> {
        // SAFETY: passed on to the caller.
        unsafe { self.state.prepare(commands, frame, views) }
    }

    /// Records a view's draws and returns how many there were. It leaves the graphics pipeline,
    /// descriptor sets 0 to 2, push constants, vertex buffers 0 to 3, the index buffer, the
    /// viewport and the scissor changed; and vertex buffers 4 and 5 if it reads colours or second uvs.
    /// With `Features::pipeline_shading_rate` it may also change the fragment shading rate.
    ///
    /// # Safety
    /// `commands` is recording inside a pass that matches the target, and belongs to the frame
    /// that was last prepared.
    pub unsafe fn draw(&self, commands: vk::CommandBuffer, target: TargetId, queues: Queues) -> Result<u32> {
        // SAFETY: passed on to the caller.
        unsafe { self.state.draw(commands, target, queues) }
    }
}
