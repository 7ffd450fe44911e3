//! The light of a view, as plain data: sun, sky, fog and point lights.

use std::f32::consts::PI;

use glam::{Vec3, Vec4, vec3, vec4};

use crate::image::ColorSpace;
use crate::parameter::{choice, parameter_methods, parameters};
use crate::shader_block::shader_block;

parameters! {
    /// The sun, sky and fog of a view. Colours are as a colour picker shows them.
    pub struct Environment {
        /// Towards the sun, in the world.
        sun_direction: Vec3 = vec3(-0.36, 0.52, 0.78), usually -1.0..=1.0, group "Sun";
        /// The colour of sunlight.
        sun_color: Vec4 = vec4(1.0, 0.96, 0.88, 1.0), group "Sun";
        /// The sun's illuminance. At pi, a white surface that faces the sun shows `sun_color`.
        sun_intensity: f32 = PI, usually 0.0..=20.0, group "Sun";
        /// The sky overhead.
        sky_color: Vec4 = vec4(0.42, 0.62, 0.9, 1.0), group "Sky";
        /// The sky at the horizon.
        horizon_color: Vec4 = vec4(0.82, 0.89, 0.95, 1.0), group "Sky";
        /// Multiplies the sky's colours, or the environment map.
        sky_intensity: f32 = 1.0, usually 0.0..=4.0, group "Sky";
        /// Diffuse light from all directions, in addition to the sky's.
        ambient_color: Vec4 = Vec4::W, group "Sky";
        /// Towards the zenith, in the world.
        up: Vec3 = Vec3::Y, usually -1.0..=1.0, group "Sky";
        /// The colour that distant surfaces fade to.
        fog_color: Vec4 = vec4(0.82, 0.89, 0.95, 1.0), group "Fog";
        /// Of a surface's colour, `exp(-fog_density * distance)` remains.
        fog_density: f32 = 0.0, usually 0.0..=0.1, unit "1/m", group "Fog";
    }
}

/// A light that shines equally in all directions, and casts no shadow.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct PointLight {
    /// In the world.
    pub position: Vec3,
    /// As a colour picker shows it.
    pub color: Vec3,
    /// The illuminance at a distance of 1, in the unit of [`Environment::sun_intensity`].
    pub intensity: f32,
    /// The distance at which the light has faded to zero.
    pub range: f32,
}

choice! {
    /// How much lit materials may cost.
    pub enum Quality {
        /// Every feature, with long reflection rays and soft shadows.
        High = "high",
        /// Every feature, with fewer samples.
        Medium = "medium",
        /// Refraction and absorption, without screen-space reflection, caustics, wet banks or waves.
        Low = "low",
    }
}

shader_block! {
    /// `FlowmatEnvironment` in shaders/flowmat/lighting.glsl.
    pub struct EnvironmentUniforms {
        sun_direction: Vec3,
        _padding0: f32,
        sun_color: Vec3,
        _padding1: f32,
        sky_color: Vec3,
        _padding2: f32,
        horizon_color: Vec3,
        _padding3: f32,
    }
}

parameter_methods!(Environment);

impl Environment {
    /// The factors by which shaders multiply the sun's colour and the sky's.
    pub(crate) fn get_color_scales(&self) -> [f32; 2] {
        [self.sun_intensity.max(0.0) / PI, self.sky_intensity.max(0.0)]
    }

    pub(crate) fn create_uniforms(&self, color_space: ColorSpace) -> EnvironmentUniforms {
        let [sun_scale, sky_scale] = self.get_color_scales();
        EnvironmentUniforms {
            sun_direction: self.sun_direction.normalize_or(Vec3::Y),
            sun_color: color_space.decode(self.sun_color).truncate() * sun_scale,
            sky_color: color_space.decode(self.sky_color).truncate() * sky_scale,
            horizon_color: color_space.decode(self.horizon_color).truncate() * sky_scale,
            ..EnvironmentUniforms::default()
        }
    }
}
