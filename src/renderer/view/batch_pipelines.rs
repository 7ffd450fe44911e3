//! Selects the pipelines of a target's batches, and of their stages.

use std::collections::HashMap;

use ash::vk;

use super::batch_merging::MIN_MERGED_BATCH_COUNT;
use super::refraction_layer::RefractionLayer;
use super::stage_list::{StageDraw, StagePlan};
use super::target::Target;
use crate::error::Result;
use crate::material::{Blend, Material, Quality};
use crate::renderer::device::RenderDevice;
use crate::renderer::pipelines::forward::{ForwardPipelineKey, ForwardPipelines};
use crate::renderer::pipelines::pass_layout::Depth;
use crate::renderer::pipelines::shaders::find_merged_shaders;
use crate::renderer::pipelines::stage::Stage;
use crate::renderer::pipelines::target_options::{Attachments, TargetOptions};
use crate::renderer::resources::materials::PipelineState;
use crate::renderer::resources::meshes::Geometry;
use crate::renderer::resources::store::Resources;
use crate::shader_constants::passes::view as glsl;

/// A material on a mesh.
#[derive(Clone, Copy)]
struct Drawable<'a> {
    state: PipelineState,
    geometry: &'a Geometry,
    is_mirrored: bool,
    is_transparent_queue: bool,
}

/// The materials of one pipeline state and queue on one mesh.
struct MergeCandidate<'a> {
    drawable: Drawable<'a>,
    material_count: usize,
    max_batch_count: usize,
}

pub struct PipelineSelector<'a> {
    pub target: &'a mut Target,
    pub device: &'a mut RenderDevice,
    pub pipelines: &'a mut ForwardPipelines,
}

impl<'a> MergeCandidate<'a> {
    /// Returns `None` if no view can merge them, whichever textures they have.
    fn find_merged_drawable(&self) -> Option<Drawable<'a>> {
        let state = self.drawable.state;
        find_merged_shaders(state.kind_index)?;
        let may_merge = self.material_count > 1 && self.max_batch_count >= MIN_MERGED_BATCH_COUNT;
        may_merge.then_some(Drawable { state: PipelineState { is_merged: true, ..state }, ..self.drawable })
    }
}

impl StagePlan {
    /// The plan of a target that shows nothing.
    fn new(target: &Target) -> Self {
        let attachments = target.options.attachments;
        let is_forward = Attachments { color: None, motion: None, ..attachments } == Attachments::NONE;
        let has_color = attachments.color.is_some();
        Self {
            has_color,
            reads_scene: has_color
                && is_forward
                && target.inputs.backdrop.is_some()
                && target.depth != Depth::None,
            has_banks: target.inputs.lighting.quality != Quality::Low,
            occluder_count: 0,
            has_transparent: false,
        }
    }

    fn add_objects(&mut self, drawable: Drawable, object_count: usize) {
        if drawable.state.is_occluder() {
            self.occluder_count += object_count * (1 + usize::from(drawable.geometry.has_overhang));
        }
        self.has_transparent |= drawable.is_transparent_queue && drawable.state.blend != Blend::Opaque;
    }
}

impl PipelineSelector<'_> {
    fn create_key(&self, plan: &StagePlan, drawable: Drawable, stage: Stage) -> ForwardPipelineKey {
        let Drawable { state, geometry, is_mirrored, .. } = drawable;
        if stage == Stage::Layer {
            let options = self.target.inputs.lighting.get_options()
                & (glsl::VIEW_MEDIUM_QUALITY | glsl::VIEW_CUSTOM_UP);
            let key =
                ForwardPipelineKey::new(state, geometry, false, false, options, &TargetOptions::default());
            return key.with_stage(stage, false);
        }
        self.target
            .create_pipeline_key(state, geometry, is_mirrored)
            .with_stage(stage, plan.blends_sheets(state))
    }

    /// Returns a null handle until the pipeline is compiled.
    fn request_pipeline(&mut self, key: ForwardPipelineKey, stage: Stage) -> Result<vk::Pipeline> {
        let mut pass_layout = self.target.pass_layout;
        if stage == Stage::Layer {
            let layer = match self.target.inputs.refraction_layer.take() {
                Some(layer) => layer,
                None => {
                    self.target.inputs.are_images_dirty = true;
                    RefractionLayer::new(self.device, self.pipelines)?
                }
            };
            pass_layout = self.target.inputs.refraction_layer.insert(layer).pass_layout;
        }
        Ok(self.pipelines.get_or_request(pass_layout, key))
    }

    /// Gives each batch of the draw list its pipeline, and lists the stages.
    pub fn assign_pipelines(&mut self, resources: &Resources) -> Result<()> {
        self.assign_existing_pipelines(resources)?;
        if self.pipelines.compile_requested(self.device)? {
            self.assign_existing_pipelines(resources)?;
        }
        Ok(())
    }

    fn assign_existing_pipelines(&mut self, resources: &Resources) -> Result<()> {
        let get_drawable = |target: &Target, batch_index: usize| -> Result<Drawable> {
            let batch = &target.draw_list.batches[batch_index];
            let key = batch.key;
            let state = resources.materials.entries[key.material].get_prepared()?.state;
            Ok(Drawable {
                state: PipelineState { is_merged: batch.merged_set.is_some(), ..state },
                geometry: &resources.meshes.entries[key.mesh].geometry,
                is_mirrored: key.is_mirrored,
                is_transparent_queue: batch_index >= target.draw_list.opaque_batch_count,
            })
        };
        let batch_count = self.target.draw_list.batches.len();
        let mut plan = StagePlan::new(self.target);
        let mut first_refractive = None;
        let mut last_occluder = 0;
        if plan.reads_scene {
            for batch_index in self.target.draw_list.opaque_batch_count..batch_count {
                let drawable = get_drawable(self.target, batch_index)?;
                plan.add_objects(drawable, self.target.draw_list.batches[batch_index].instances.len());
                if drawable.state.refraction.is_some() && drawable.state.reads_backdrop {
                    first_refractive.get_or_insert(batch_index);
                }
                if drawable.state.is_occluder() {
                    last_occluder = batch_index;
                }
            }
        }

        self.target.stages.draws.clear();
        self.target.stages.layer_draws.clear();
        // Consecutive batches usually share a pipeline, and comparing keys is cheaper than hashing them.
        let mut previous_key = None;
        let mut pipeline = vk::Pipeline::null();
        for batch_index in 0..batch_count {
            let drawable = get_drawable(self.target, batch_index)?;
            let state = drawable.state;
            if !self.target.draws_blend(state.blend) {
                continue;
            }
            let main_stage = plan.select_main_stage(state);
            let key = self.create_key(&plan, drawable, main_stage);
            if previous_key != Some(key) {
                pipeline = self.request_pipeline(key, main_stage)?;
                previous_key = Some(key);
            }
            let batch = &mut self.target.draw_list.batches[batch_index];
            batch.pipeline = pipeline;
            batch.has_dynamic_shading_rate =
                key.has_dynamic_shading_rate(&self.device.context, &self.target.options);
            batch.uses_extra_attributes = state.attributes.color || state.attributes.second_uv;

            for stage in plan.list_extra_stages(state, drawable.is_transparent_queue) {
                let anchor = match stage {
                    Stage::BackFaces => batch_index,
                    Stage::Submerged => last_occluder,
                    _ => first_refractive.unwrap_or(batch_index),
                };
                // The depth test then rejects the back faces that front faces hide.
                let is_depth_tested = state.blend == Blend::Opaque && self.target.depth != Depth::None;
                let follows_anchor =
                    stage == Stage::Submerged || stage == Stage::BackFaces && is_depth_tested;
                let pipeline = self.request_pipeline(self.create_key(&plan, drawable, stage), stage)?;
                let stages = &mut self.target.stages;
                let draws = if stage == Stage::Layer { &mut stages.layer_draws } else { &mut stages.draws };
                draws.push(StageDraw { anchor, follows_anchor, stage, batch_index, pipeline });
            }
        }
        self.target
            .stages
            .draws
            .sort_unstable_by_key(|draw| (draw.anchor, draw.follows_anchor, draw.stage, draw.batch_index));
        Ok(())
    }

    /// Compiles every pipeline that the present objects can need, mirrored or not, whichever of them are in view.
    pub fn compile_pipelines(&mut self, resources: &Resources) -> Result<()> {
        let mut full_plan = StagePlan::new(self.target);
        let mut drawables = vec![];
        let mut merge_candidates = HashMap::new();
        for ((material, mesh), object_count) in resources.objects.count_by_material_and_mesh() {
            let entry = &resources.materials.entries[material];
            let drawable = Drawable {
                state: entry.compute_state(self.device, &resources.textures),
                geometry: resources.meshes.get_latest_geometry(mesh),
                is_mirrored: false,
                is_transparent_queue: entry.material.queue() > Material::LAST_OPAQUE_QUEUE,
            };
            full_plan.add_objects(drawable, object_count);
            if self.target.draws_blend(drawable.state.blend) {
                drawables.push(drawable);
                // In a sorted queue, each object may be a batch.
                let batch_count = if drawable.is_transparent_queue { object_count } else { 1 };
                let candidate = MergeCandidate { drawable, material_count: 0, max_batch_count: 0 };
                let key = (drawable.state, entry.material.queue(), mesh);
                let candidate = merge_candidates.entry(key).or_insert(candidate);
                candidate.material_count += 1;
                candidate.max_batch_count += batch_count;
            }
        }
        drawables.extend(merge_candidates.values().filter_map(MergeCandidate::find_merged_drawable));
        for index in 0..drawables.len() {
            drawables.push(Drawable { is_mirrored: true, ..drawables[index] });
        }
        for plan in [full_plan, StagePlan { occluder_count: full_plan.occluder_count.min(1), ..full_plan }] {
            for &drawable in &drawables {
                let extra_stages = plan.list_extra_stages(drawable.state, drawable.is_transparent_queue);
                for stage in extra_stages.chain([plan.select_main_stage(drawable.state)]) {
                    self.request_pipeline(self.create_key(&plan, drawable, stage), stage)?;
                }
            }
        }
        self.pipelines.compile_requested(self.device).map(drop)
    }
}
