//! Which stages a view draws besides each batch's own, and where in its draw list.

use ash::vk;

use crate::material::Blend;
use crate::renderer::pipelines::stage::Stage;
use crate::renderer::resources::materials::PipelineState;

/// What decides the stages of a material, besides its own state.
#[derive(Clone, Copy)]
pub struct StagePlan {
    /// The target has a colour attachment.
    pub has_color: bool,
    /// The target has a backdrop and depth, and writes nothing but colour and motion.
    pub reads_scene: bool,
    /// The quality allows wet banks.
    pub has_banks: bool,
    /// The number of objects for which `PipelineState::is_occluder` holds. One that can hide itself counts twice.
    pub occluder_count: usize,
    /// A blended material is in a transparent queue.
    pub has_transparent: bool,
}

/// One draw of a batch, recorded before or after the batch `anchor`.
#[derive(Clone, Copy)]
pub struct StageDraw {
    pub anchor: usize,
    pub follows_anchor: bool,
    pub stage: Stage,
    pub batch_index: usize,
    pub pipeline: vk::Pipeline,
}

#[derive(Default)]
pub struct StageList {
    /// By anchor, then side of the anchor, then stage, then batch.
    pub draws: Vec<StageDraw>,
    /// The draws into the refraction layer.
    pub layer_draws: Vec<StageDraw>,
}

impl StagePlan {
    /// Whether a material's own draws are blended over the hidden stage.
    pub fn blends_sheets(&self, state: PipelineState) -> bool {
        self.reads_scene && self.occluder_count > 1 && state.is_occluder()
    }

    /// The stage of the batch's own draw.
    pub fn select_main_stage(&self, state: PipelineState) -> Stage {
        let has_underside = self.has_color && state.is_double_sided && state.refraction.is_some();
        if has_underside { Stage::FrontFaces } else { Stage::Surface }
    }

    /// Lists the other stages of a material.
    pub fn list_extra_stages(
        &self,
        state: PipelineState,
        is_transparent_queue: bool,
    ) -> impl Iterator<Item = Stage> {
        let refraction = state.refraction.filter(|_| self.reads_scene && state.reads_backdrop);
        let submerges = self.reads_scene && self.occluder_count > 0 && self.has_transparent;
        let conditional_stages = [
            (Stage::Layer, submerges && state.is_occluder()),
            (Stage::Volume, refraction.is_some() && state.is_double_sided),
            (Stage::Banks, self.has_banks && refraction.is_some_and(|refraction| refraction.has_wet_banks)),
            (Stage::Depth, self.blends_sheets(state)),
            (Stage::Hidden, self.blends_sheets(state)),
            (Stage::BackFaces, self.select_main_stage(state) == Stage::FrontFaces),
            (Stage::Submerged, submerges && is_transparent_queue && state.blend != Blend::Opaque),
        ];
        conditional_stages.into_iter().filter_map(|(stage, is_drawn)| is_drawn.then_some(stage))
    }
}

impl StageList {
    /// Lists the draws that precede the batch `anchor`, and those that follow it.
    pub fn find_draws(&self, anchor: usize) -> (&[StageDraw], &[StageDraw]) {
        let start = self.draws.partition_point(|draw| draw.anchor < anchor);
        let end = self.draws.partition_point(|draw| draw.anchor <= anchor);
        let draws = &self.draws[start..end];
        draws.split_at(draws.partition_point(|draw| !draw.follows_anchor))
    }
}
