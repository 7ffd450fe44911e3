//! The `water` kind.

use glam::{Vec2, Vec4};

use crate::material::definition::{
    KindDeclaration, KindDefinition, ShadingContext, TextureSource, round_to_nonzero,
};
use crate::material::slot::Slot;
use crate::material::surface::Blend;
use crate::parameter::parameters;
use crate::shader_block::shader_block;

parameters! {
    /// A texture distorted by scrolling noise, and by default added to what is behind it.
    pub struct Water {
        /// Doubled, it multiplies all four channels.
        tint: Vec4 = Vec4::splat(0.5), group "Color";
        /// How fast the noise scrolls, in uv a second.
        noise_speed: f64 = 0.0, usually -1.0..=1.0, unit "uv/s", group "Motion";
        /// How far the noise pushes the texture, in uv.
        force: Vec2 = Vec2::splat(0.1), usually 0.0..=0.5, unit "uv", group "Motion";
        /// The sideways scroll of the noise, as a share of `noise_speed`.
        noise_drift: f64 = 0.05, usually 0.0..=1.0, group "Motion";
        /// How far the noise has scrolled at time zero.
        phase: f64 = 0.0, usually 0.0..=1.0, unit "cycles", group "Motion";
    }
}

pub const DECLARATION: KindDeclaration = KindDeclaration {
    slots: &[Slot::Main, Slot::Noise],
    textures: &[TextureSource::Slot(Slot::Main), TextureSource::UnwarpedSlot(Slot::Noise)],
    default_blend: Blend::Additive,
    is_double_sided_by_default: true,
    ..KindDeclaration::DEFAULT
};

shader_block! {
    /// `FlowmatWater` in shaders/flowmat/water.glsl.
    pub struct WaterUniforms {
        tint: Vec4,
        force: Vec2,
        _padding: Vec2,
    }
}

impl KindDefinition for Water {
    type Uniforms = WaterUniforms;

    fn create_uniforms(&self, context: ShadingContext) -> WaterUniforms {
        WaterUniforms { tint: context.color_space.decode(self.tint), force: self.force, _padding: Vec2::ZERO }
    }

    fn is_tileable(&self) -> bool {
        true
    }

    fn get_clock_rates(&self) -> [f64; 2] {
        [self.noise_speed, self.noise_speed * self.noise_drift]
    }

    fn get_start_phases(&self) -> [f64; 2] {
        [self.phase, self.phase * self.noise_drift]
    }

    fn get_clocks_per_phase(&self) -> [f32; 2] {
        [1.0, self.noise_drift as f32]
    }

    fn close_loop(&mut self, seconds: f64) {
        let [scroll_cycles, drift_cycles] = self.get_clock_rates().map(|rate| rate * seconds);
        let scroll_cycles = round_to_nonzero(scroll_cycles);
        self.noise_speed = scroll_cycles / seconds;
        // The sideways drift is slow enough that it may round to zero.
        self.noise_drift = drift_cycles.round() / scroll_cycles;
    }
}
