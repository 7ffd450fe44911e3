//! The `flow` kind. Its parameters are in `material/flow.rs`, since other kinds build on them.

use glam::Vec2;

use crate::image::ColorSpace;
use crate::material::definition::{
    AutocorrelationSource, KindDeclaration, KindDefinition, Preprocessing, ShadingContext, TextureSource,
    combine_options,
};
pub use crate::material::flow::Flow;
use crate::material::flow::{Crossfade, FlowAlpha, FlowBlue};
use crate::material::slot::Slot;
use crate::shader_block::shader_block;
use crate::shader_constants::flowmat::flow as glsl;

pub const DECLARATION: KindDeclaration = KindDeclaration {
    slots: &[Slot::Main, Slot::Flow, Slot::Noise],
    textures: &[
        TextureSource::Slot(Slot::Main),
        TextureSource::UnwarpedSlot(Slot::Flow),
        TextureSource::UnwarpedSlot(Slot::Noise),
        TextureSource::SteadyTable,
    ],
    ..KindDeclaration::DEFAULT
};

shader_block! {
    /// `FlowmatFlow` in shaders/flowmat/flow.glsl.
    pub struct FlowUniforms {
        reach: Vec2,
        main_tiling: Vec2,
        midpoint: f32,
        snap: f32,
        rest: f32,
        phase_noise: f32,
        jump: Vec2,
        isotropy: f32,
        direction_count: f32,
    }
}

/// Where noise is supplied, a `phase_noise` of 0 means 1.
fn get_effective_phase_noise(flow: &Flow, context: ShadingContext) -> f32 {
    let has_noise = (context.find_texture)(Slot::Noise).is_some() || flow.flow_alpha == FlowAlpha::Noise;
    if has_noise && flow.phase_noise == 0.0 { 1.0 } else { flow.phase_noise }
}

impl KindDefinition for Flow {
    type Uniforms = FlowUniforms;

    fn create_uniforms(&self, context: ShadingContext) -> FlowUniforms {
        let is_coarse = (context.find_texture)(Slot::Flow).is_none_or(|texture| texture.is_coarse);
        FlowUniforms {
            // The texture appears to move against the offset of its lookup.
            reach: -self.flow_axes.direction() * self.strength,
            main_tiling: self.main_tiling,
            midpoint: self.flow_midpoint,
            snap: self.snaps_to_midpoint(is_coarse).into(),
            rest: if self.centered { 0.5 } else { 0.0 },
            phase_noise: get_effective_phase_noise(self, context),
            jump: self.get_jump_steps(),
            isotropy: 1.0 / context.anisotropy,
            direction_count: 2.0 * (0.5 * self.direction_count).round().max(2.0),
        }
    }

    fn select_variant(&self, context: ShadingContext) -> u32 {
        let is_steady = self.crossfade == Crossfade::Steady;
        let is_alpha_noise = self.flow_alpha == FlowAlpha::Noise;
        let has_noise_texture = (context.find_texture)(Slot::Noise).is_some();
        let is_main_data = (context.find_texture)(Slot::Main).is_some_and(|texture| texture.is_data);
        combine_options(&[
            (glsl::FLOWMAT_STEADY, is_steady),
            (glsl::FLOWMAT_LINEAR_LIGHT, is_steady && context.color_space == ColorSpace::Linear),
            (glsl::FLOWMAT_DATA_CHANNELS, is_steady && is_main_data),
            (glsl::FLOWMAT_ONE_LAYER, self.crossfade == Crossfade::None),
            (glsl::FLOWMAT_JUMP, self.get_jump_steps() != Vec2::ZERO),
            (glsl::FLOWMAT_BLUE_IS_SPEED, self.flow_blue == FlowBlue::Speed),
            (glsl::FLOWMAT_PHASE_NOISE, get_effective_phase_noise(self, context) != 0.0),
            (glsl::FLOWMAT_DIRECTIONAL, self.directional),
            (glsl::FLOWMAT_ALPHA_IS_NOISE, is_alpha_noise),
            (glsl::FLOWMAT_NOISE_TEXTURE, has_noise_texture && !is_alpha_noise),
        ])
    }

    fn get_preprocessing(&self) -> Preprocessing {
        let is_steady = self.crossfade == Crossfade::Steady;
        Preprocessing {
            autocorrelation: is_steady.then_some(AutocorrelationSource::Brightness(Slot::Main)),
            ..Preprocessing::default()
        }
    }

    fn is_tileable(&self) -> bool {
        // The steady cross-fade's gain depends on the mip level, and a rotated texture has another period.
        self.crossfade != Crossfade::Steady && !self.directional && self.main_tiling.fract() == Vec2::ZERO
    }

    fn flow(&self) -> Option<&Flow> {
        Some(self)
    }

    fn flow_mut(&mut self) -> Option<&mut Flow> {
        Some(self)
    }
}
