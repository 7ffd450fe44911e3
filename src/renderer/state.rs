//! The parts of a renderer, and the operations that involve several of them: above all, a frame.

use std::borrow::Cow;

use ash::vk;
use glam::Vec2;
use slotmap::SlotMap;

use super::device::{RenderDevice, RendererDesc};
use super::frame::Frame;
use super::frame_task::FrameTasks;
use super::ids::{MaterialId, OutputId, TargetId, TextureId};
use super::material_update::update_materials;
use super::passes::backdrop_copy::{BackdropCopies, BackdropShape, BackdropSource};
use super::passes::forward::{ForwardPass, Queues};
use super::passes::render_to_texture::{Fill, RenderToTexturePass};
use super::pipelines::cache::PipelineCache;
use super::pipelines::pass_layout::TargetDesc;
use super::pipelines::target_options::TargetOptions;
use super::preprocess::environment_map::EnvironmentMap;
use super::preprocess::packed_readback::PackedTexture;
use super::preprocess::preprocessor::TexturePreprocessor;
use super::preprocess::table_readback::SteadyTable;
use super::resources::objects::GroupKey;
use super::resources::store::Resources;
use super::shader_inputs::ShaderInputs;
use super::shading_cache::ShadingCache;
use super::view::batch_pipelines::PipelineSelector;
use super::view::camera::View;
use super::view::inputs::Backdrop;
use super::view::section_culling::cull_sections;
use super::view::target::Target;
use crate::error::{Error, Result, ensure};
use crate::material::Surface;
use crate::vulkan::Commands;

pub struct RendererState {
    pub device: RenderDevice,
    pub resources: Resources,
    pub preprocessor: TexturePreprocessor,
    pub tasks: FrameTasks,
    pipelines: PipelineCache,
    targets: SlotMap<TargetId, Target>,
    shading_cache: ShadingCache,
    backdrop_copies: BackdropCopies,
    /// The last frame for which `prepare` succeeded.
    pub prepared_frame: Option<Frame>,
}

impl RendererState {
    /// # Safety
    /// As for `Renderer::new`.
    pub unsafe fn new(desc: &RendererDesc) -> Result<Self> {
        // SAFETY: passed on to the caller.
        let mut device = unsafe { RenderDevice::new(desc) }?;
        Ok(Self {
            resources: Resources::new(&mut device)?,
            device,
            preprocessor: TexturePreprocessor::default(),
            tasks: FrameTasks::default(),
            pipelines: PipelineCache::default(),
            targets: SlotMap::default(),
            shading_cache: ShadingCache::default(),
            backdrop_copies: BackdropCopies::default(),
            prepared_frame: None,
        })
    }

    pub fn remove_texture(&mut self, id: TextureId) -> Result<()> {
        self.resources.textures.remove(&mut self.device, id)?;
        self.preprocessor.remove_derived(&mut self.device, id);
        Ok(())
    }

    pub fn take_steady_table(&mut self, id: TextureId) -> Result<Option<SteadyTable>> {
        self.resources.textures.get(id)?;
        self.preprocessor.take_table(id, self.prepared_frame.and_then(|frame| frame.completed))
    }

    pub fn request_packed_texture(&mut self, id: MaterialId) -> Result<glam::UVec2> {
        let material = self.resources.materials.get(id)?;
        self.preprocessor.request_packed_texture(&mut self.device, &mut self.resources.textures, id, material)
    }

    pub fn take_packed_texture(&mut self, id: MaterialId) -> Result<Option<PackedTexture>> {
        self.resources.materials.get(id)?;
        self.preprocessor.take_packed_texture(id, self.prepared_frame.and_then(|frame| frame.completed))
    }

    pub fn remove_material(&mut self, id: MaterialId) -> Result<()> {
        self.resources.materials.remove(&mut self.device, &mut self.resources.textures, id)?;
        self.resources.material_table.remove(id);
        self.shading_cache.remove_material(&mut self.device, id);
        self.preprocessor.cancel_packed_request(&mut self.device, id);
        Ok(())
    }

    pub fn get_shader_inputs(&self, id: MaterialId) -> Result<ShaderInputs> {
        self.ensure_uploads_recorded()?;
        Ok(self.resources.materials.get(id)?.get_prepared()?.shader_inputs)
    }

    pub fn add_target(&mut self, desc: TargetDesc, options: TargetOptions) -> Result<TargetId> {
        let target = Target::new(&self.device, &mut self.pipelines.forward, desc, options)?;
        if target.history.is_some() {
            self.resources.objects.history.get_or_insert_default();
        }
        Ok(self.targets.insert(target))
    }

    pub fn get_target_mut(&mut self, id: TargetId) -> Result<&mut Target> {
        self.targets.get_mut(id).ok_or(Error::Stale("target"))
    }

    pub fn set_environment_map(&mut self, id: TargetId, map: Option<EnvironmentMap>) -> Result<()> {
        let target = self.targets.get_mut(id).ok_or(Error::Stale("target"))?;
        let filter = &mut self.preprocessor.environment_filter;
        target.inputs.set_environment_map(&mut self.device, &mut self.resources.textures, filter, map)
    }

    pub fn set_backdrop(&mut self, id: TargetId, backdrop: Option<Backdrop>) -> Result<()> {
        self.get_target_mut(id)?.inputs.set_backdrop(backdrop)?;
        self.backdrop_copies.remove_source(id);
        Ok(())
    }

    pub fn set_backdrop_source(&mut self, id: TargetId, source: Option<BackdropSource>) -> Result<()> {
        let Some(source) = source else { return self.set_backdrop(id, None) };
        let target = self.targets.get_mut(id).ok_or(Error::Stale("target"))?;
        let layout = self.pipelines.forward.get_layout(target.pass_layout);
        let shape = BackdropShape { samples: layout.samples, view_mask: target.options.view_mask };
        target.inputs.set_backdrop(Some(self.backdrop_copies.insert(&mut self.device, id, source, shape)?))
    }

    /// # Safety
    /// As for `Renderer::copy_backdrop`.
    pub unsafe fn copy_backdrop(&self, command_buffer: vk::CommandBuffer, id: TargetId) -> Result<()> {
        // SAFETY: passed on to the caller.
        let commands = unsafe { Commands::new(&self.device.context, command_buffer) };
        self.backdrop_copies.record(commands, id, self.targets.get(id).ok_or(Error::Stale("target"))?)
    }

    pub fn remove_target(&mut self, id: TargetId) -> Result<()> {
        self.set_environment_map(id, None)?;
        let target = self.targets.remove(id).ok_or(Error::Stale("target"))?;
        self.pipelines.forward.release_layout(&mut self.device, target.pass_layout);
        if let Some(layer) = &target.inputs.refraction_layer {
            self.pipelines.forward.release_layout(&mut self.device, layer.pass_layout);
        }
        self.shading_cache.remove_target(&mut self.device, id);
        self.backdrop_copies.remove_source(id);
        self.backdrop_copies.activate_source(&mut self.device, id);
        self.device.deletion_queue.push(target);
        Ok(())
    }

    pub fn set_shading_cache_enabled(&mut self, is_enabled: bool) {
        if self.shading_cache.set_enabled(is_enabled) {
            for target in self.targets.values_mut() {
                target.is_stale = true;
            }
        }
    }

    pub fn compile_target(&mut self, id: TargetId) -> Result<()> {
        let Self { device, resources, pipelines, targets, shading_cache, .. } = self;
        let target = targets.get_mut(id).ok_or(Error::Stale("target"))?;
        PipelineSelector { target, device, pipelines: &mut pipelines.forward }
            .compile_pipelines(resources)?;
        for ((material, mesh), object_count) in resources.objects.count_by_material_and_mesh() {
            let state = resources.materials.entries[material].compute_state(device, &resources.textures);
            if !target.draws_blend(state.blend) {
                continue;
            }
            for is_mirrored in [false, true] {
                let group_key = GroupKey { material, mesh, is_mirrored };
                shading_cache.compile_pipelines(
                    device,
                    pipelines,
                    resources,
                    target,
                    group_key,
                    object_count,
                )?;
            }
        }
        Ok(())
    }

    pub fn compile_fill(&mut self, output: OutputId, material: MaterialId) -> Result<()> {
        let layout = self.resources.outputs.get(output)?.layout;
        let state =
            self.resources.materials.get(material)?.compute_state(&self.device, &self.resources.textures);
        self.pipelines.fill.ensure_compiled(&mut self.device, layout, state)
    }

    /// # Safety
    /// As for `Renderer::prepare`.
    pub unsafe fn prepare(
        &mut self,
        command_buffer: vk::CommandBuffer,
        frame: Frame,
        views: &[View],
    ) -> Result<()> {
        frame.validate(self.prepared_frame)?;
        self.validate_views(views)?;
        if let Some(completed_frame) = frame.completed {
            self.device.deletion_queue.release(completed_frame);
            self.device.uploads.release(completed_frame);
        }
        if self.prepared_frame.is_some_and(|previous| previous.number != frame.number) {
            for target in self.targets.values_mut() {
                target.is_prepared = false;
            }
        }
        let views = &*self.include_invalidated_views(views);
        for view in views {
            self.backdrop_copies.activate_source(&mut self.device, view.target);
        }
        if let Err(error) = self.stage_changes(frame, views) {
            self.abort_frame(frame);
            return Err(error);
        }
        if self.resources.objects.has_changes() {
            for (id, target) in &mut self.targets {
                target.is_stale |= views.iter().all(|view| view.target != id);
            }
        }

        // SAFETY: passed on to the caller.
        let commands = unsafe { Commands::new(&self.device.context, command_buffer) };
        self.device.uploads.record(commands, frame.number);
        for map in self.targets.values_mut().flat_map(|target| &mut target.inputs.lighting.map) {
            self.preprocessor.environment_filter.record(commands, map, &self.resources.textures.modified);
        }
        self.tasks.record(commands, frame);
        self.preprocessor.record(commands, frame.number, &mut self.resources.textures);
        let tiles = views.iter().flat_map(|view| self.shading_cache.list_tiles(view.target));
        let fills = tiles.map(|(output, material)| Fill {
            output,
            material,
            tiling: Vec2::ONE,
            offset: Vec2::ZERO,
            has_effects: false,
        });
        self.create_fill_pass(commands, frame.time).record(c"shade tiles", fills);
        for view in views {
            self.create_forward_pass(commands, view.target, frame.time)?.record_refraction_layer();
            if let Some(layer) = &mut self.targets[view.target].inputs.refraction_layer {
                layer.is_initialized = true;
            }
        }

        self.resources.objects.end_frame();
        self.device.deletion_queue.end_frame(frame.number);
        self.prepared_frame = Some(frame);
        Ok(())
    }

    pub fn set_compile_thread_count(&mut self, thread_count: usize) {
        self.pipelines.forward.worker_count = thread_count.saturating_sub(1);
    }

    pub fn discard_pipelines(&mut self, kind: &str) {
        self.pipelines.forward.discard_kind(&mut self.device, kind);
        for target in self.targets.values_mut() {
            target.is_stale = true;
            target.is_prepared = false;
        }
    }

    fn validate_views(&self, views: &[View]) -> Result<()> {
        for (index, view) in views.iter().enumerate() {
            self.targets.get(view.target).ok_or(Error::Stale("target"))?.eyes.ensure_set()?;
            if let Some(other_index) = views[..index].iter().position(|other| other.target == view.target) {
                let message =
                    format!("views {other_index} and {index} share a target; add a target for each camera");
                return Err(Error::Invalid(message));
            }
            view.validate(&self.device.context.limits)?;
        }
        Ok(())
    }

    /// A view from an earlier `prepare` of this frame may still be drawn, and its pipelines must match the
    /// vertex layouts of updated meshes. So a mesh update prepares it again.
    fn include_invalidated_views<'a>(&self, views: &'a [View]) -> Cow<'a, [View]> {
        let mut all_views = Cow::Borrowed(views);
        if self.resources.meshes.has_pending_updates() {
            for (id, target) in &self.targets {
                if target.is_prepared && views.iter().all(|view| view.target != id) {
                    all_views.to_mut().extend(target.view);
                }
            }
        }
        all_views
    }

    /// Does all the work of a frame that can fail. It records no command.
    fn stage_changes(&mut self, frame: Frame, views: &[View]) -> Result<()> {
        self.tasks.stage(frame)?;
        let Self { device, resources, preprocessor, pipelines, targets, shading_cache, .. } = self;
        resources.apply_mesh_updates(device);
        update_materials(device, resources, preprocessor)?;
        resources.objects.stage_changes(device, frame.number)?;
        for view in views {
            let target = &mut targets[view.target];
            let is_cacheable = shading_cache.create_coverage_test(&resources.objects, target, view);
            let has_new_lighting = target.inputs.are_uniforms_dirty;
            let has_new_batches = target.update_view(device, resources, view, is_cacheable)?;
            if has_new_batches || has_new_lighting || resources.objects.has_changes() {
                cull_sections(target, resources, view);
            }
            if has_new_batches {
                PipelineSelector { target, device, pipelines: &mut pipelines.forward }
                    .assign_pipelines(resources)?;
            }
            if target.draw_list.has_merged_batches() {
                resources.material_table.stage(device)?;
            }
            target.finish_preparing(device, resources, view, frame)?;
        }
        // Tiles are optional, so they are allocated after everything that a frame requires.
        for view in views {
            shading_cache.update_view(
                device,
                pipelines,
                resources,
                &targets[view.target],
                view,
                frame.number,
            )?;
        }
        Ok(())
    }

    /// Ends a frame that failed. What was removed must still be freed, or a host that ran out of
    /// memory could never make room for the next.
    fn abort_frame(&mut self, frame: Frame) {
        let target_buffers = self.targets.values().flat_map(Target::list_buffers);
        let live_buffers = self.resources.list_buffers().chain(target_buffers).collect();
        let live_images = self.resources.textures.list_images().collect();
        self.device.uploads.interrupt(frame.number, &live_buffers, &live_images);
        self.device.deletion_queue.end_frame(frame.number);
        for target in self.targets.values_mut() {
            target.is_prepared = false;
            target.is_stale = true;
        }
    }

    /// A frame that failed leaves materials whose uploads are not recorded.
    fn ensure_uploads_recorded(&self) -> Result<()> {
        ensure!(
            !self.device.uploads.is_interrupted(),
            Invalid,
            "the last `prepare` failed; call it again first"
        );
        Ok(())
    }

    fn get_prepared_time(&self) -> f64 {
        self.prepared_frame.map_or(0.0, |frame| frame.time)
    }

    /// # Safety
    /// As for `Renderer::draw`.
    pub unsafe fn draw(
        &self,
        command_buffer: vk::CommandBuffer,
        target: TargetId,
        queues: Queues,
    ) -> Result<u32> {
        // SAFETY: passed on to the caller.
        let commands = unsafe { Commands::new(&self.device.context, command_buffer) };
        self.create_forward_pass(commands, target, self.get_prepared_time())?.record(queues)
    }

    fn create_forward_pass<'a>(
        &'a self,
        commands: Commands<'a>,
        target: TargetId,
        time: f64,
    ) -> Result<ForwardPass<'a>> {
        Ok(ForwardPass {
            commands,
            layouts: &self.device.layouts,
            resources: &self.resources,
            target: self.targets.get(target).ok_or(Error::Stale("target"))?,
            shading_cache: self.shading_cache.find_view(target),
            time,
        })
    }

    /// # Safety
    /// As for `Renderer::fill`.
    pub unsafe fn fill(
        &mut self,
        command_buffer: vk::CommandBuffer,
        fills: &[(OutputId, MaterialId)],
    ) -> Result<()> {
        self.ensure_uploads_recorded()?;
        self.resources.outputs.ensure_distinct(fills.iter().map(|&(output, _)| output))?;
        let Resources { outputs, materials, .. } = &self.resources;
        for &(output, material) in fills {
            let entry = materials.get(material)?;
            let state = entry.get_prepared()?.state;
            self.pipelines.fill.ensure_compiled(&mut self.device, outputs.entries[output].layout, state)?;
            self.shading_cache.update_fill_set(&mut self.device, material, entry)?;
        }

        let fills = fills.iter().map(|&(output, material)| {
            let Surface { tiling, offset, .. } = materials.entries[material].material.surface;
            Fill { output: &outputs.entries[output], material, tiling, offset, has_effects: true }
        });
        // SAFETY: passed on to the caller.
        let commands = unsafe { Commands::new(&self.device.context, command_buffer) };
        self.create_fill_pass(commands, self.get_prepared_time()).record(c"flowmat fill", fills);
        Ok(())
    }

    fn create_fill_pass<'a>(&'a self, commands: Commands<'a>, time: f64) -> RenderToTexturePass<'a> {
        RenderToTexturePass {
            commands,
            device: &self.device,
            pipelines: &self.pipelines.fill,
            materials: &self.resources.materials,
            shading_cache: &self.shading_cache,
            time,
        }
    }
}
