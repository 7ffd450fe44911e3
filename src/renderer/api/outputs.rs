//! The renderer's methods that render materials to textures.

use ash::vk;

use crate::error::Result;
use crate::renderer::Renderer;
use crate::renderer::ids::{MaterialId, OutputId};
use crate::renderer::resources::outputs::OutputDesc;

/// # Rendering to textures
impl Renderer {
    /// Adds an image of the host's for [`fill`](Self::fill) to write.
    ///
    /// # Safety
    /// The image is this device's, is bound to memory and matches the description. It stays valid
    /// until the output is removed and the frame then being recorded has finished.
    pub unsafe fn add_output(&mut self, desc: &OutputDesc) -> Result<OutputId> {
        self.state.resources.outputs.add(&mut self.state.device, desc)
    }

    /// Compiles the pipeline that fills an output with a material, so that no frame has to.
    pub fn compile_fill(&mut self, output: OutputId, material: MaterialId) -> Result<()> {
        self.state.compile_fill(output, material)
    }

    /// Evaluates each material over its mesh's uv square into its output, unblended and with all
    /// four channels, at the time of the last prepared frame.
    ///
    /// The outputs' old contents are dropped once earlier shaders have read them, and they end up
    /// in `SHADER_READ_ONLY_OPTIMAL`, ready for any later shader. Pipelines, descriptor sets 0 and
    /// 1, push constants, the viewport and the scissor are left changed. If it fails it has
    /// recorded nothing.
    ///
    /// # Safety
    /// `commands` is recording outside any render pass, and belongs to the frame that was last
    /// prepared. No material reads one of the outputs.
    pub unsafe fn fill(
        &mut self,
        commands: vk::CommandBuffer,
        fills: &[(OutputId, MaterialId)],
    ) -> Result<()> {
        // SAFETY: passed on to the caller.
        unsafe { self.state.fill(commands, fills) }
    }

    /// Removes an output. The image stays the host's.
    pub fn remove_output(&mut self, output: OutputId) -> Result<()> {
        self.state.resources.outputs.remove(&mut self.state.device, output)
    }
}
