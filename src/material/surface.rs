//! The parameters that all kinds share: tiling, blending, draw order and effects.

use glam::Vec2;

use super::effects::Effects;
use crate::parameter::{choice, parameters};

choice! {
    /// How a surface combines with what is behind it.
    pub enum Blend {
        /// Replaces it, and writes depth.
        Opaque = "opaque",
        /// Covers it by the surface's alpha.
        Alpha = "alpha",
        /// Adds the surface's colour times its alpha.
        Additive = "additive",
        /// Multiplies it by the surface's colour.
        Multiply = "multiply",
    }
}

parameters! {
    /// The parameters that every kind has.
    pub struct Surface {
        /// How many times the material repeats across the mesh's uv square.
        tiling: Vec2 = Vec2::ONE, usually 0.0..=16.0, group "Texture mapping";
        /// Added to the uv after tiling.
        offset: Vec2 = Vec2::ZERO, usually -1.0..=1.0, group "Texture mapping";
        /// How the surface combines with what is behind it.
        blend: Blend = Blend::Opaque, group "Transparency";
        /// Whether back faces are drawn.
        double_sided: bool = false, group "Rendering";
        /// Lower queues draw first, and those above 2500 far to near. By default it follows the blend.
        queue: Option<i32> = None, group "Rendering";
        ..
        /// In scene files their keys stand beside the material's own.
        effects: Effects = Effects::default();
    }
}
