//! The renderer's methods that add and configure targets.

use ash::vk;
use glam::Vec2;

use crate::error::Result;
use crate::renderer::Renderer;
use crate::renderer::ids::TargetId;
use crate::renderer::passes::backdrop_copy::BackdropSource;
use crate::renderer::pipelines::pass_layout::TargetDesc;
use crate::renderer::pipelines::target_options::TargetOptions;
use crate::renderer::view::eyes::Eye;
use crate::renderer::view::inputs::Backdrop;

/// # Targets
impl Renderer {
    /// Adds a target. Each camera needs a target of its own. Targets whose descriptions differ only in
    /// name share their pipelines.
    ///
    /// # Safety
    /// A render pass is this device's, matches the description, and stays valid until the target
    /// is removed. For [`Pass::Dynamic`](crate::renderer::Pass::Dynamic), the host has enabled dynamic rendering.
    pub unsafe fn add_target(&mut self, desc: TargetDesc) -> Result<TargetId> {
        self.state.add_target(desc, TargetOptions::default())
    }

    /// Adds a target with a G-buffer, motion vectors, depth alone, a stencil test, a depth bias or several views.
    ///
    /// # Safety
    /// As for [`add_target`](Self::add_target). The attachments that `options` names have blendable formats
    /// of floats or normalized integers. For a view mask, the host has enabled `multiview`.
    pub unsafe fn add_target_with_options(
        &mut self,
        desc: TargetDesc,
        options: TargetOptions,
    ) -> Result<TargetId> {
        self.state.add_target(desc, options)
    }

    /// Sets the cameras of a target with a view mask: one for each view up to the mask's highest bit. Its
    /// [`View`](crate::renderer::View) then gives the viewport, and the camera by which objects are sorted.
    pub fn set_eyes(&mut self, target: TargetId, eyes: &[Eye]) -> Result<()> {
        self.state.get_target_mut(target)?.eyes.set(eyes)
    }

    /// States by how many pixels the projection of the target's next views shifts the image, along the
    /// framebuffer's x and y. Motion vectors leave that shift out.
    pub fn set_jitter(&mut self, target: TargetId, pixels: Vec2) -> Result<()> {
        self.state.get_target_mut(target)?.set_jitter(pixels)
    }

    /// After a camera cut or a jump in time: the target's next frame has no motion of the camera or the flow.
    pub fn reset_motion(&mut self, target: TargetId) -> Result<()> {
        self.state.get_target_mut(target)?.reset_motion();
        Ok(())
    }

    /// Compiles the pipelines that the present objects need on a target, mirrored or not, so that
    /// no later frame has to. Otherwise [`prepare`](Self::prepare) compiles what it lacks.
    pub fn compile(&mut self, target: TargetId) -> Result<()> {
        self.state.compile_target(target)
    }

    /// Gives a target its backdrop, or takes it away.
    ///
    /// # Safety
    /// The views are 2D, or 2D arrays for a target with a view mask. They are single-sampled,
    /// have sampled usage and cover the viewport. They hold the
    /// opaque scene whenever the transparent queues are drawn, and are not attachments of that pass.
    /// They stay valid until they are replaced and the last frame that drew with them has finished.
    pub unsafe fn set_backdrop(&mut self, target: TargetId, backdrop: Option<Backdrop>) -> Result<()> {
        self.state.set_backdrop(target, backdrop)
    }

    /// Like [`set_backdrop`](Self::set_backdrop), with copies that the renderer owns and
    /// [`copy_backdrop`](Self::copy_backdrop) fills. Call it again after a resize.
    ///
    /// # Safety
    /// The images are this device's and match `source`. With multiview they have a layer for each view.
    /// They stay valid until they are replaced and the last frame that copied them has finished.
    pub unsafe fn set_backdrop_source(
        &mut self,
        target: TargetId,
        source: Option<BackdropSource>,
    ) -> Result<()> {
        self.state.set_backdrop_source(target, source)
    }

    /// Records the copy, or with MSAA the resolve, of a target's backdrop source, with its barriers. Call it in
    /// each frame that draws the transparent queues, before them and after the opaque draws. It leaves the
    /// compute pipeline, its descriptor set 0 and push constants changed.
    ///
    /// # Safety
    /// `commands` is recording outside any render pass, and belongs to the frame that was last prepared.
    /// The attachments are in the layouts that the source names.
    pub unsafe fn copy_backdrop(&self, commands: vk::CommandBuffer, target: TargetId) -> Result<()> {
        // SAFETY: passed on to the caller.
        unsafe { self.state.copy_backdrop(commands, target) }
    }

    /// Removes a target, and the pipelines that no other target shares.
    pub fn remove_target(&mut self, target: TargetId) -> Result<()> {
        self.state.remove_target(target)
    }
}
