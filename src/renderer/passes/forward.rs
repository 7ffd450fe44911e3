//! Records a prepared view inside the host's render pass.

use std::ops::Range;

use ash::vk::{self, PipelineBindPoint};

use crate::error::{Error, Result};
use crate::material::fixed_point_clock::encode_time;
use crate::renderer::ids::MeshId;
use crate::renderer::layouts::{FORWARD_STAGES, Layouts};
use crate::renderer::pipelines::stage::Stage;
use crate::renderer::resources::meshes::Geometry;
use crate::renderer::resources::store::Resources;
use crate::renderer::shader_interface::MergedConstants;
use crate::renderer::shading_cache::{BandPath, ViewCache};
use crate::renderer::view::batch::Batch;
use crate::renderer::view::stage_list::StageDraw;
use crate::renderer::view::target::Target;
use crate::vulkan::{Commands, DescriptorSet, compute_scissor};

/// From this size of a viewport on, a pair of pixels is about as wide as one at 1920x1080.
const MIN_COARSE_PIXEL_COUNT: f32 = 6e6;

/// Which of a view's draws to record.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Queues {
    /// The opaque ones, then the transparent ones.
    All,
    /// Queues up to 2500.
    Opaque,
    /// Queues above 2500.
    Transparent,
}

/// The inputs of one recording of the pass.
pub struct ForwardPass<'a> {
    pub commands: Commands<'a>,
    pub layouts: &'a Layouts,
    pub resources: &'a Resources,
    pub target: &'a Target,
    pub shading_cache: Option<ViewCache<'a>>,
    pub time: f64,
}

/// The geometry of one stage of a batch.
#[derive(Clone, Copy)]
struct MeshDraw<'a> {
    batch: &'a Batch,
    geometry: &'a Geometry,
    triangles: &'a Range<u32>,
    has_dynamic_shading_rate: bool,
}

/// Records batches, and binds only what differs from the previous one.
struct BatchRecorder<'a> {
    pass: &'a ForwardPass<'a>,
    scissor: vk::Rect2D,
    bound_pipeline: vk::Pipeline,
    bound_mesh: MeshId,
    draw_count: u32,
}

impl ForwardPass<'_> {
    /// Returns the number of draws.
    pub fn record(&self, queues: Queues) -> Result<u32> {
        let Self { commands, target, .. } = *self;
        let Target { is_prepared: true, view: Some(view), sets: Some(sets), .. } = target else {
            return Err(Error::Invalid("no view of this target was prepared for this frame".into()));
        };
        let _label = commands.label(&target.label);
        commands.set_viewport(view.viewport);
        let mut recorder = BatchRecorder::new(self, compute_scissor(view.viewport));
        let opaque_batches = 0..target.draw_list.opaque_batch_count;
        let transparent_batches = opaque_batches.end..target.draw_list.batches.len();
        if queues != Queues::Transparent && !opaque_batches.is_empty() {
            let _label = commands.label(c"opaque");
            recorder.record_batches(opaque_batches, &sets.opaque);
        }
        if queues != Queues::Opaque && !transparent_batches.is_empty() {
            let _label = commands.label(c"transparent");
            recorder.record_batches(transparent_batches, &sets.transparent);
        }
        Ok(recorder.draw_count)
    }

    /// Water is foreshortened from top to bottom, so its detail is coarser along a row than along a column.
    fn select_fragment_size(&self) -> vk::Extent2D {
        let pixel_count =
            self.target.view.map_or(0.0, |view| view.viewport.width * view.viewport.height.abs());
        vk::Extent2D { width: if pixel_count >= MIN_COARSE_PIXEL_COUNT { 2 } else { 1 }, height: 1 }
    }

    /// The time to which motion vectors refer, if the target has them.
    fn get_previous_time(&self) -> Option<f64> {
        self.target.history.as_ref().map(|history| history.get_previous_time().unwrap_or(self.time))
    }

    /// Draws the target's refraction layer if it needs one. This is outside any render pass.
    pub fn record_refraction_layer(&self) {
        let Self { commands, target, .. } = *self;
        let Some(layer) = &target.inputs.refraction_layer else { return };
        let Some(view_set) = target.sets.as_ref().and_then(|sets| sets.layer.as_ref()) else { return };
        if layer.is_initialized && target.stages.layer_draws.is_empty() {
            return;
        }
        let _label = commands.label(&target.label);
        layer.record(commands, || {
            let mut recorder = BatchRecorder::new(self, vk::Rect2D::default());
            recorder.bind_view_set(view_set);
            recorder.record_stages(&target.stages.layer_draws);
        });
    }
}

impl<'a> BatchRecorder<'a> {
    /// Binds what all batches share.
    fn new(pass: &'a ForwardPass<'a>, scissor: vk::Rect2D) -> Self {
        let ForwardPass { commands, layouts, target, .. } = *pass;
        if let (Some(object_set), Some(instances)) = (&target.object_set.set, &target.instance_buffer) {
            commands.bind_sets(PipelineBindPoint::GRAPHICS, *layouts.forward, 2, &[object_set.handle], &[]);
            commands.bind_vertices(0, &[instances.handle()], &[0]);
        }
        Self {
            pass,
            scissor,
            bound_pipeline: vk::Pipeline::null(),
            bound_mesh: MeshId::default(),
            draw_count: 0,
        }
    }

    fn bind_view_set(&self, view_set: &DescriptorSet) {
        let ForwardPass { commands, layouts, .. } = self.pass;
        commands.bind_sets(PipelineBindPoint::GRAPHICS, *layouts.forward, 0, &[view_set.handle], &[]);
    }

    fn record_batches(&mut self, batch_indices: Range<usize>, view_set: &DescriptorSet) {
        let target = self.pass.target;
        self.bind_view_set(view_set);
        for batch_index in batch_indices {
            let (draws_before, draws_after) = target.stages.find_draws(batch_index);
            self.record_stages(draws_before);
            self.record_batch(&target.draw_list.batches[batch_index], None);
            self.record_stages(draws_after);
        }
    }

    fn record_stages(&mut self, draws: &[StageDraw]) {
        let ForwardPass { commands, target, .. } = *self.pass;
        for stage_draws in draws.chunk_by(|first, second| first.stage == second.stage) {
            let _label = commands.label(stage_draws[0].stage.get_label());
            for draw in stage_draws {
                self.record_batch(&target.draw_list.batches[draw.batch_index], Some(draw));
            }
        }
    }

    fn record_batch(&mut self, batch: &Batch, stage_draw: Option<&StageDraw>) {
        let is_volume = stage_draw.is_some_and(|draw| draw.stage == Stage::Volume);
        let triangles = if is_volume { &batch.volume_triangles } else { &batch.triangles };
        if batch.instances.is_empty() || triangles.is_empty() || batch.pipeline == vk::Pipeline::null() {
            return;
        }
        let ForwardPass { commands, layouts, resources, shading_cache, time, .. } = *self.pass;
        // The mesh or the material may have been removed since `prepare`.
        let Some(mesh) = resources.meshes.entries.get(batch.key.mesh) else { return };
        let has_dynamic_shading_rate = batch.has_dynamic_shading_rate && stage_draw.is_none();
        let draw = MeshDraw { batch, geometry: &mesh.geometry, triangles, has_dynamic_shading_rate };
        let pipeline = stage_draw.map_or(batch.pipeline, |draw| draw.pipeline);
        if let Some(material_set) = batch.merged_set {
            self.record_merged_batch(draw, pipeline, material_set);
            return;
        }
        let Some(material) = resources.materials.entries.get(batch.key.material) else { return };
        let Some(prepared) = &material.prepared else { return };

        let _label = commands.label(&material.name);
        self.bind_geometry(draw);
        let mut constants = material.create_forward_constants(time, self.pass.get_previous_time());
        constants.uv_spacing = draw.geometry.uv_spacing;
        commands.push(*layouts.forward, FORWARD_STAGES, 0, bytemuck::bytes_of(&constants));

        let shading_cache = shading_cache.filter(|_| stage_draw.is_none());
        let Some(bands) =
            shading_cache.and_then(|cache| cache.find_bands(batch.group, prepared, self.scissor))
        else {
            self.record_draw(draw, pipeline, prepared.set.handle);
            return;
        };
        for (scissor, path) in bands {
            commands.set_scissors(0, &[scissor]);
            match path {
                BandPath::Material(set) => self.record_draw(draw, pipeline, set.handle),
                BandPath::Tile(pipeline, set) => {
                    let _label = commands.label(c"from its tile");
                    self.record_draw(draw, pipeline, set.handle);
                }
            }
        }
        commands.set_scissors(0, &[self.scissor]);
    }

    fn record_merged_batch(
        &mut self,
        draw: MeshDraw,
        pipeline: vk::Pipeline,
        material_set: vk::DescriptorSet,
    ) {
        let ForwardPass { commands, layouts, resources, time, .. } = *self.pass;
        let _label = commands.label(c"merged materials");
        let first_material = resources.materials.entries.get(draw.batch.key.material);
        let _material_label = first_material.map(|material| commands.label(&material.name));
        self.bind_geometry(draw);
        let previous_time = self.pass.get_previous_time().unwrap_or(time);
        let constants = MergedConstants {
            ticks: encode_time(time),
            previous_ticks: encode_time(previous_time),
            time_step: (time - previous_time) as f32,
            uv_spacing: draw.geometry.uv_spacing,
        };
        commands.push(*layouts.forward, FORWARD_STAGES, 0, bytemuck::bytes_of(&constants));
        self.record_draw(draw, pipeline, material_set);
    }

    fn bind_geometry(&mut self, MeshDraw { batch, geometry, .. }: MeshDraw) {
        if self.bound_mesh != batch.key.mesh {
            self.bound_mesh = batch.key.mesh;
            geometry.bind(self.pass.commands);
        }
        if batch.uses_extra_attributes {
            geometry.bind_extra_attributes(self.pass.commands);
        }
    }

    fn record_draw(&mut self, draw: MeshDraw, pipeline: vk::Pipeline, material_set: vk::DescriptorSet) {
        let ForwardPass { commands, layouts, .. } = *self.pass;
        if self.bound_pipeline != pipeline {
            self.bound_pipeline = pipeline;
            commands.bind_pipeline(PipelineBindPoint::GRAPHICS, pipeline);
            if draw.has_dynamic_shading_rate {
                commands.set_shading_rate(self.pass.select_fragment_size());
            }
        }
        commands.bind_sets(PipelineBindPoint::GRAPHICS, *layouts.forward, 1, &[material_set], &[]);
        draw.geometry.draw(commands, draw.triangles.clone(), draw.batch.instances.clone());
        self.draw_count += 1;
    }
}
