//! Draws frames of a scene, for the window and for the headless commands.

use std::sync::Arc;

use flowmat::material::{Kind, Pixels};
use flowmat::renderer::{RendererDesc, TargetId, View};
use flowmat::scene::{Assets, ChangeSet, Scene, SceneInstance};
use flowmat::vulkan::{Buffer, Timer};
use flowmat::{Renderer, Result};
use glam::{UVec2, Vec4};

use super::camera::OrbitCamera;
use super::gpu::{Frames, Gpu};
use super::lighting::Lighting;
use super::render_targets::{FrameInputs, FrameStatistics, RenderTargets};
pub use super::target_formats::RenderSettings;
use super::target_formats::{FormatInputs, TargetFormats};
use super::water_layer::WaterLayer;

const BYTES_PER_PIXEL: u64 = 4;

pub struct SceneRenderer {
    /// First, because dropping it waits for the GPU.
    pub frames: Frames,
    pub targets: RenderTargets,
    pub renderer: Renderer,
    pub instance: SceneInstance,
    /// Leaves out the background and the sky.
    pub is_transparent: bool,
    /// The clear colour, in the scene's colour space.
    background: Vec4,
    lighting: Lighting,
    water_layer: WaterLayer,
    /// If set, it measures the steps of live water in each frame.
    pub simulation_timer: Option<Timer>,
    target: TargetId,
    formats: TargetFormats,
    format_inputs: FormatInputs,
    settings: RenderSettings,
    /// Last, because everything above is created on its device.
    pub gpu: Arc<Gpu>,
}

impl SceneRenderer {
    pub fn new(
        gpu: &Arc<Gpu>,
        scene: &Scene,
        assets: &Assets,
        size: UVec2,
        settings: RenderSettings,
    ) -> Result<Self> {
        let formats = TargetFormats::select(&gpu.context, scene, settings)?;
        let frames = Frames::new(gpu)?;
        let targets = RenderTargets::new(&gpu.context, size, formats)?;
        let desc = RendererDesc {
            features: gpu.context.features,
            pipeline_cache: gpu.context.pipeline_cache,
            color_space: scene.color_space,
            ..RendererDesc::new(&gpu.instance, gpu.adapter.handle, &gpu.context.device)
        };
        // SAFETY: the features are the device's own. By the order of the fields, the renderer is
        // dropped after its frames have finished and before the device.
        let mut renderer = unsafe { Renderer::new(&desc) }?;
        // SAFETY: the pipeline cache has no flags, and there are no allocation callbacks.
        unsafe {
            renderer.set_compile_thread_count(std::thread::available_parallelism().map_or(1, usize::from))
        };
        // SAFETY: the device has dynamic rendering enabled.
        let target = unsafe { renderer.add_target(formats.describe_target()) }?;
        let instance = SceneInstance::new(&mut renderer, scene, assets)?;
        let lighting = Lighting::new(gpu, &mut renderer, formats, target)?;
        let gpu = gpu.clone();
        let mut result = Self {
            frames,
            simulation_timer: None,
            targets,
            renderer,
            instance,
            is_transparent: false,
            background: Vec4::W,
            lighting,
            water_layer: WaterLayer::default(),
            target,
            formats,
            format_inputs: FormatInputs::from_scene(scene),
            settings,
            gpu,
        };
        result.bind_backdrop()?;
        result.update_lighting(scene, assets, None)?;
        Ok(result)
    }

    /// Switches to another scene, or to another state of the same one.
    pub fn synchronize(&mut self, scene: &Scene, assets: &Assets) -> Result<()> {
        self.format_inputs = FormatInputs::from_scene(scene);
        if !self.recreate_if_formats_changed(scene, assets)? {
            self.water_layer.detach(&mut self.renderer)?;
            self.instance.synchronize(&mut self.renderer, scene, assets)?;
            self.update_lighting(scene, assets, None)?;
        }
        Ok(())
    }

    /// Like [`Self::synchronize`], for a scene that differs only in `changes`.
    pub fn apply_changes(&mut self, scene: &Scene, assets: &Assets, changes: &ChangeSet) -> Result<()> {
        if changes.is_empty() {
            return Ok(());
        }
        let may_change_formats = self.format_inputs.apply_changes(scene, changes);
        if !may_change_formats || !self.recreate_if_formats_changed(scene, assets)? {
            self.water_layer.detach(&mut self.renderer)?;
            self.instance.apply_changes(&mut self.renderer, scene, assets, changes)?;
            self.update_lighting(scene, assets, Some(changes))?;
        }
        Ok(())
    }

    /// Returns live water to its initial state. `scene` is the one of the last update.
    pub fn restart_live_water(&mut self, scene: &Scene, assets: &Assets) -> Result<()> {
        self.water_layer.detach(&mut self.renderer)?;
        self.instance.restart_live_water(&mut self.renderer, scene, assets)
    }

    /// Blends `image` over the live water, until the scene is next updated.
    pub fn show_water_layer(&mut self, image: Option<&Arc<Pixels>>) -> Result<()> {
        self.water_layer.update(&mut self.renderer, self.instance.live_water().zip(image))
    }

    /// Returns whether it recreated everything for `scene`. A failure leaves the previous state.
    fn recreate_if_formats_changed(&mut self, scene: &Scene, assets: &Assets) -> Result<bool> {
        if TargetFormats::select(&self.gpu.context, scene, self.settings)? == self.formats {
            return Ok(false);
        }
        self.recreate(scene, assets)?;
        Ok(true)
    }

    fn update_lighting(&mut self, scene: &Scene, assets: &Assets, changes: Option<&ChangeSet>) -> Result<()> {
        self.background = scene.color_space.decode(scene.background).with_w(1.0);
        self.lighting.invalidate_shadow(scene, assets, changes);
        self.lighting.apply_environment(&mut self.renderer, &mut self.instance, scene)?;
        self.lighting.update(&self.gpu.context, &mut self.frames, scene, assets)
    }

    /// Creates everything again on the same device. A failure leaves the previous state.
    pub fn recreate(&mut self, scene: &Scene, assets: &Assets) -> Result<()> {
        *self = Self::new(&self.gpu, scene, assets, self.targets.size(), self.settings)?;
        Ok(())
    }

    /// Creates the draw pipelines of the material kinds named `kinds` again, and keeps everything else.
    pub fn reload_kinds(&mut self, scene: &Scene, assets: &Assets, kinds: &[&str]) {
        for kind in kinds {
            self.renderer.discard_pipelines(kind);
        }
        // Terrains and levels have materials that `scene` does not list, but none of them is a river.
        let rivers =
            scene.materials.iter().filter(|(_, entry)| matches!(entry.material.kind, Kind::River(_)));
        let changes = ChangeSet { materials: rivers.map(|(id, _)| id).collect(), ..ChangeSet::default() };
        self.lighting.invalidate_shadow(scene, assets, (kinds == ["river"]).then_some(&changes));
    }

    fn bind_backdrop(&mut self) -> Result<()> {
        // SAFETY: the images are replaced only after all frames have finished.
        unsafe { self.targets.bind_backdrop(&mut self.renderer, self.target) }
    }

    pub fn resize(&mut self, size: UVec2) -> Result<()> {
        if size != self.targets.size() {
            self.frames.wait_for_all()?;
            self.targets = RenderTargets::new(&self.gpu.context, size, self.formats)?;
            self.bind_backdrop()?;
        }
        Ok(())
    }

    /// Begins a frame and records the scene. The caller may record more, and then submits it.
    pub fn record(&mut self, time: f64, camera: &OrbitCamera) -> Result<FrameStatistics> {
        let frame = self.frames.begin(time)?;
        let (view, projection) = camera.matrices(self.targets.size());
        let shadow_view = self.lighting.prepare_shadow(&mut self.renderer, camera)?;
        let main_view = View::new(self.target, view, projection, self.targets.extent());
        let views: &[View] = match shadow_view {
            Some(shadow_view) => &[shadow_view, main_view],
            None => &[main_view],
        };
        self.frames.record_timed(|commands| {
            if let Some(timer) = &self.simulation_timer {
                timer.start(commands);
                // SAFETY: the buffer was just begun, and `Frames` submits in order on one queue.
                unsafe { self.renderer.record_simulations(commands.handle, frame) }?;
                timer.stop(commands);
            }
            // SAFETY: the buffer was just begun, and `Frames` submits in order on one queue.
            unsafe { self.renderer.prepare(commands.handle, frame, views) }?;
            if let Some(sky) = &mut self.lighting.sky {
                sky.prepare(commands, view, projection);
            }
            let shadow_map = self.lighting.shadow_map.as_ref().filter(|_| shadow_view.is_some());
            let shadow_draw_count = shadow_map.map(|map| map.record(commands, &self.renderer)).transpose()?;
            let inputs = FrameInputs {
                background: if self.is_transparent { Vec4::ZERO } else { self.background },
                sky: self.lighting.sky.as_ref().filter(|_| !self.is_transparent),
                exposure_scale: self.lighting.exposure_scale,
            };
            let mut statistics = self.targets.record_passes(commands, &self.renderer, self.target, inputs)?;
            if let Some(draw_count) = shadow_draw_count {
                statistics.draw_count += draw_count;
                statistics.pass_count += 1;
            }
            Ok(statistics)
        })
    }

    /// Creates a buffer that holds one frame's pixels.
    pub fn create_readback_buffer(&self) -> Result<Buffer> {
        let byte_count = BYTES_PER_PIXEL * self.targets.size().as_u64vec2().element_product();
        Buffer::host_cached(&self.gpu.context, "read-back", byte_count)
    }

    /// Adds a copy of the finished image into `buffer` to the frame that is being recorded.
    pub fn record_readback(&self, buffer: &Buffer) {
        self.frames.commands().read_back(&self.targets.color.levels, buffer.handle());
    }

    /// Renders one frame, waits for it, and returns red, green and blue, top row first.
    pub fn render_to_pixels(&mut self, time: f64, camera: &OrbitCamera) -> Result<Vec<[u8; 3]>> {
        let mut buffer = self.create_readback_buffer()?;
        self.record(time, camera)?;
        self.record_readback(&buffer);
        self.frames.submit(None)?;
        self.frames.wait_for_all()?;
        let is_bgra = self.settings.is_bgra;
        let to_rgb = |&[first, green, third, _]: &[u8; 4]| {
            if is_bgra { [third, green, first] } else { [first, green, third] }
        };
        Ok(buffer.mapped().as_chunks().0.iter().map(to_rgb).collect())
    }
}
