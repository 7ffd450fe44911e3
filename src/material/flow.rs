//! The parameters of a flow map, which every kind that has one shares, and its decoding on the CPU.

use glam::{IVec2, Vec2, Vec4, Vec4Swizzles, vec2};

use crate::parameter::{choice, parameters};
use crate::shader_constants::flowmat::common::FLOWMAT_CYCLE_COUNT;

choice! {
    /// Where the picture moves when a flow map's red and green are high.
    pub enum FlowAxes {
        /// The classic Unity shader.
        LeftDown = "left-down",
        /// Catlike Coding, Blender's Flow Map Painter, Unreal's `FlowMaps_Simple`.
        RightUp = "right-up",
        /// three.js Water2, Godot Waterways.
        RightDown = "right-down",
        /// Valve's Source, Wallpaper Engine.
        LeftUp = "left-up",
    }
}

impl FlowAxes {
    /// The direction in uv that high red and green stand for.
    pub fn direction(self) -> Vec2 {
        match self {
            Self::LeftDown => vec2(-1.0, -1.0),
            Self::RightUp => vec2(1.0, 1.0),
            Self::RightDown => vec2(1.0, -1.0),
            Self::LeftUp => vec2(-1.0, 1.0),
        }
    }
}

choice! {
    /// How the two layers are mixed.
    pub enum Crossfade {
        /// As in the classic shader, which loses contrast at mid-fade.
        Linear = "linear",
        /// Keeps the texture's contrast, for one more fetch.
        Steady = "steady",
        /// Shows one layer alone, jump and all.
        None = "none",
    }
}

choice! {
    /// What a flow map's blue channel holds. Tools disagree, so it is never guessed.
    pub enum FlowBlue {
        /// Nothing.
        None = "none",
        /// Where a river foams.
        Foam = "foam",
        /// A factor on red and green's vector.
        Speed = "speed",
    }
}

choice! {
    /// What a flow map's alpha channel holds.
    pub enum FlowAlpha {
        /// Nothing.
        None = "none",
        /// The noise for `phase_noise`.
        Noise = "noise",
    }
}

parameters! {
    /// A texture dragged along a flow map in two cross-faded phases.
    pub struct Flow {
        /// Cycles a second.
        speed: f64 = 0.05, usually -2.0..=2.0, unit "cycles/s", group "Motion";
        /// How far the fastest water drags the texture in one cycle, in uv.
        strength: f32 = 1.0, usually 0.0..=1.0, unit "uv", group "Motion";
        /// How many times the main texture repeats across the flow map.
        main_tiling: Vec2 = Vec2::ONE, usually 0.0..=16.0, group "Texture mapping";
        /// Where the picture moves when red and green are high.
        flow_axes: FlowAxes = FlowAxes::LeftDown, group "Flow map";
        /// The value in the flow map that means still.
        flow_midpoint: f32 = 0.5, usually 0.0..=1.0, group "Flow map";
        /// What the flow map's blue channel holds.
        flow_blue: FlowBlue = FlowBlue::None, group "Flow map";
        /// What the flow map's alpha channel holds.
        flow_alpha: FlowAlpha = FlowAlpha::None, group "Flow map";
        /// How the two layers are mixed.
        crossfade: Crossfade = Crossfade::Linear, group "Motion";
        /// Leaves a layer undistorted when it shows most, which halves the stretch.
        centered: bool = false, group "Motion";
        /// How many cycles apart noise sets the phases of neighbouring water.
        /// With noise in the flow map's alpha or the noise slot, 0 means 1.
        phase_noise: f32 = 0.0, usually 0.0..=1.0, unit "cycles", group "Motion";
        /// How far the main texture jumps each cycle, in tiles, to hide its repetition.
        jump: Vec2 = Vec2::ZERO, usually -0.5..=0.5, unit "tiles", group "Motion";
        /// Cycles already run at time zero.
        phase: f64 = 0.0, usually 0.0..=1.0, unit "cycles", group "Motion";
        /// Turns the main texture so that its u axis lies along the current.
        directional: bool = false, group "Motion";
        /// How many angles a directional texture takes in a full turn. It is rounded to an even number.
        direction_count: f32 = 40.0, usually 4.0..=64.0, group "Motion";
    }
}

impl Flow {
    /// The jump in whole steps of `1 / FLOWMAT_CYCLE_COUNT` tiles.
    pub(crate) fn get_jump_steps(&self) -> Vec2 {
        (self.jump * FLOWMAT_CYCLE_COUNT).round() % FLOWMAT_CYCLE_COUNT
    }

    /// The period of the animation in cycles. After half a cycle the two layers have swapped, which
    /// is visible only with a jump or without a cross-fade.
    pub(crate) fn get_cycles_per_repeat(&self) -> f64 {
        let jump_steps = self.get_jump_steps().as_ivec2();
        let max_half_cycles = 2 * FLOWMAT_CYCLE_COUNT as i32;
        let is_period = |&half_cycles: &i32| {
            jump_steps * half_cycles % max_half_cycles == IVec2::ZERO
                && (half_cycles % 2 == 0 || self.crossfade != Crossfade::None)
        };
        f64::from((1..max_half_cycles).find(is_period).unwrap_or(max_half_cycles)) / 2.0
    }

    /// Whether the two 8-bit codes beside the midpoint are read as still.
    pub(crate) fn snaps_to_midpoint(&self, is_coarse: bool) -> bool {
        is_coarse && self.flow_midpoint == 0.5
    }

    /// The uv velocity that a flow map's texel gives the texture, at a strength and speed of 1.
    /// `is_coarse` says that the map has 8 bits a channel or fewer.
    pub fn motion(&self, texel: Vec4, is_coarse: bool) -> Vec2 {
        let speed = if self.flow_blue == FlowBlue::Speed { texel.z } else { 1.0 };
        self.decode_texel(texel, is_coarse) * speed * self.flow_axes.direction()
    }

    /// The parameters that [`motion`](Self::motion) depends on, as a hashable key.
    pub fn get_decoding_key(&self, is_coarse: bool) -> (u32, bool, FlowBlue, FlowAxes) {
        (self.flow_midpoint.to_bits(), self.snaps_to_midpoint(is_coarse), self.flow_blue, self.flow_axes)
    }

    /// Maps red and green to -1..1, as `flowmat_decode` does in GLSL.
    fn decode_texel(&self, texel: Vec4, is_coarse: bool) -> Vec2 {
        let vector = (texel.xy() - self.flow_midpoint) / self.flow_midpoint.max(1.0 - self.flow_midpoint);
        if !self.snaps_to_midpoint(is_coarse) {
            return vector;
        }
        vector * (127.5 * vector.abs() - 0.5).map(|gain| if gain < 1e-4 { 0.0 } else { gain.min(1.0) })
    }
}
