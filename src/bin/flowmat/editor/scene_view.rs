//! The workspace's scene on a device.

use std::sync::Arc;
use std::time::Duration;

use glam::UVec2;

use super::display_scene::SceneUpdate;
use super::shader_reloader::ShaderChanges;
use super::workspace::Workspace;
use crate::error::{AppError, Result};
use crate::host::gpu::Gpu;
use crate::host::scene_renderer::{RenderSettings, SceneRenderer};

const LOAD_POLL_INTERVAL: Duration = Duration::from_millis(10);

pub struct SceneView {
    pub scene_renderer: SceneRenderer,
    /// The last update failed, so the next change set does not describe every difference.
    has_missed_changes: bool,
}

impl SceneView {
    pub fn new(
        gpu: &Arc<Gpu>,
        workspace: &mut Workspace,
        size: UVec2,
        settings: RenderSettings,
    ) -> Result<Self> {
        workspace.update_display_scene();
        // Restored work may need files that the saved scene does not.
        while workspace.derived_assets.blocks_drawing(workspace.session.document()) {
            std::thread::sleep(LOAD_POLL_INTERVAL);
            workspace.update_display_scene();
        }
        // A new instance has all changes so far.
        workspace.display_scene.take_update();
        let (scene, assets) = workspace.display_scene.get_contents(workspace.session.document());
        let scene_renderer = SceneRenderer::new(gpu, scene, &assets, size, settings)?;
        Ok(Self { scene_renderer, has_missed_changes: false })
    }

    /// Applies the workspace's pending changes to the scene on the GPU.
    pub fn update_scene(&mut self, workspace: &mut Workspace) -> Result<()> {
        self.apply_changes(workspace)?;
        let outcome = self.update_live_overlay(workspace);
        report_unless_device_lost(workspace, outcome)
    }

    fn update_live_overlay(&mut self, workspace: &mut Workspace) -> flowmat::Result<()> {
        let water = self.scene_renderer.instance.live_water();
        let scene = &workspace.session.document().scene;
        workspace.live_overlay.update(water.zip(workspace.diagram), scene, workspace.display_scene.legend());
        self.scene_renderer.show_water_layer(workspace.live_overlay.image())
    }

    fn apply_changes(&mut self, workspace: &mut Workspace) -> Result<()> {
        workspace.update_display_scene();
        if workspace.derived_assets.blocks_drawing(workspace.session.document()) {
            return Ok(());
        }
        let Some(update) = workspace.display_scene.take_update() else { return Ok(()) };
        let (scene, assets) = workspace.display_scene.get_contents(workspace.session.document());
        let outcome = match update {
            SceneUpdate::Apply(changes) if !self.has_missed_changes => {
                self.scene_renderer.apply_changes(scene, &assets, &changes)
            }
            _ => self.scene_renderer.synchronize(scene, &assets),
        };
        let had_missed_changes = std::mem::replace(&mut self.has_missed_changes, outcome.is_err());
        match outcome.map_err(AppError::from) {
            Ok(()) if had_missed_changes => workspace.messages.clear_persistent_error(),
            Ok(()) => {}
            Err(error @ AppError::DeviceLost(_)) => return Err(error),
            // A scene that does not fit on the device leaves the last good one on screen.
            Err(error) => workspace.messages.set_persistent_error(error),
        }
        Ok(())
    }

    /// Creates what depends on the changed shaders again, on the same device.
    pub fn reload_shaders(&mut self, workspace: &mut Workspace, changes: &ShaderChanges) -> Result<()> {
        self.update_scene(workspace)?;
        let (scene, assets) = workspace.display_scene.get_contents(workspace.session.document());
        match changes.list_kinds() {
            Some(kinds) => self.scene_renderer.reload_kinds(scene, &assets, &kinds),
            None => self.scene_renderer.recreate(scene, &assets)?,
        }
        Ok(())
    }

    /// Fails only if the device is lost.
    pub fn restart_water(&mut self, workspace: &mut Workspace) -> Result<()> {
        self.update_scene(workspace)?;
        let (scene, assets) = workspace.display_scene.get_contents(workspace.session.document());
        let outcome = self.scene_renderer.restart_live_water(scene, &assets);
        report_unless_device_lost(workspace, outcome)
    }

    /// The size and the RGB pixels of the scene without the interface.
    pub fn render_to_pixels(&mut self, workspace: &mut Workspace) -> Result<(UVec2, Vec<[u8; 3]>)> {
        self.update_scene(workspace)?;
        let pixels = self.scene_renderer.render_to_pixels(workspace.playback.time, &workspace.camera)?;
        Ok((self.scene_renderer.targets.size(), pixels))
    }
}

/// Returns a lost device as an error, and shows any other error as a message.
fn report_unless_device_lost(workspace: &mut Workspace, outcome: flowmat::Result<()>) -> Result<()> {
    match outcome.map_err(AppError::from) {
        Ok(()) => {}
        Err(error @ AppError::DeviceLost(_)) => return Err(error),
        Err(error) => workspace.messages.log_error(error),
    }
    Ok(())
}
