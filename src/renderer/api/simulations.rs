//! The renderer's methods that add and remove live water.

use ash::vk;

use crate::error::Result;
use crate::renderer::Renderer;
use crate::renderer::frame::Frame;
#[cfg(feature = "terrain")]
use crate::renderer::{frame_task, ids::MeshId};
use crate::vulkan::Commands;

/// # Simulations
impl Renderer {
    /// Records the frame's steps of all live water now, to time them or to advance without drawing.
    /// Otherwise [`prepare`](Self::prepare) records them. Either way it happens once for each frame number.
    /// If it fails it has recorded nothing.
    ///
    /// # Safety
    /// As for [`prepare`](Self::prepare).
    pub unsafe fn record_simulations(&mut self, commands: vk::CommandBuffer, frame: Frame) -> Result<()> {
        frame.validate(self.state.prepared_frame)?;
        self.state.tasks.stage(frame)?;
        // SAFETY: passed on to the caller.
        self.state.tasks.record(unsafe { Commands::new(&self.state.device.context, commands) }, frame);
        Ok(())
    }

    #[cfg(feature = "terrain")]
    pub(crate) fn context(&self) -> &std::sync::Arc<crate::vulkan::Context> {
        &self.state.device.context
    }

    #[cfg(feature = "terrain")]
    pub(crate) fn add_task(&mut self, task: Box<dyn frame_task::FrameTask>) -> frame_task::TaskId {
        self.state.tasks.entries.insert(task)
    }

    /// Makes motion vectors take the w of each position of a new mesh as its rise since the previous frame.
    #[cfg(feature = "terrain")]
    pub(crate) fn declare_mesh_rise(&mut self, id: MeshId) {
        self.state.resources.meshes.entries[id].geometry.has_rise = true;
    }

    /// The task is dropped once the frames that it recorded have completed.
    #[cfg(feature = "terrain")]
    pub(crate) fn remove_task(&mut self, id: frame_task::TaskId) -> Result<()> {
        let task = self.state.tasks.entries.remove(id).ok_or(crate::Error::Stale("simulation"))?;
        self.state.device.deletion_queue.push(task);
        Ok(())
    }
}
