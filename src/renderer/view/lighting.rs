//! The light that a host gives a target, and the uniforms and shader options that follow from it.

use std::f32::consts::PI;

use ash::vk;
use glam::{DMat4, DVec3, Mat4, Quat, Vec3, Vec4, dvec3};

use crate::error::{Result, ensure};
use crate::image::ColorSpace;
use crate::material::definition::combine_options;
use crate::material::{Blend, Environment, MAX_NUMBER, PointLight, Quality};
use crate::renderer::pipelines::pass_layout::Depth;
use crate::renderer::preprocess::environment_map::FilteredEnvironment;
use crate::renderer::resources::materials::PipelineState;
use crate::renderer::shader_interface::LightingUniforms;
use crate::shader_constants::passes::view as glsl;

/// The most point lights that a target takes.
pub const MAX_POINT_LIGHT_COUNT: usize = glsl::MAX_POINT_LIGHT_COUNT as usize;

/// An image of the host's that says where the sun is hidden.
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
pub struct SunShadow {
    /// A single-sampled 2D view. Its first channel is read without filtering or comparison.
    pub view: vk::ImageView,
    /// `SHADER_READ_ONLY_OPTIMAL`, or a read-only depth layout.
    pub layout: vk::ImageLayout,
    /// For a map: how far a surface is moved along its normal before the lookup, in world units. One or two
    /// texels of the map keep a surface from shadowing itself.
    pub normal_offset: f32,
    /// The matrix and the depth convention of a map; `None` for a mask.
    projection: Option<(Mat4, Depth)>,
}

/// The scene as the host has drawn it mirrored in a plane. It replaces screen-space reflection.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct PlanarReflection {
    /// Holds colours as the target's attachment does, in `SHADER_READ_ONLY_OPTIMAL` and in a format that can be
    /// filtered. The sky shows where alpha is 0.
    pub view: vk::ImageView,
    /// The matrix that it was drawn with, mirror included, into a viewport that fills it with y down.
    pub clip_from_world: Mat4,
    /// The mirror: `plane.dot(point.extend(1.0))` is zero on it, and positive on the side that it reflects.
    pub plane: Vec4,
}

#[derive(Default)]
pub struct ViewLighting {
    pub environment: Environment,
    pub map: Option<FilteredEnvironment>,
    pub shadow: Option<SunShadow>,
    pub point_lights: Vec<PointLight>,
    pub planar_reflection: Option<PlanarReflection>,
    pub quality: Quality,
}

impl SunShadow {
    /// A depth image, drawn with `clip_from_world` into a viewport that fills it with y down.
    pub fn from_map(view: vk::ImageView, clip_from_world: Mat4, depth: Depth) -> Self {
        Self { projection: Some((clip_from_world, depth)), ..Self::from_mask(view) }
    }

    /// An image with the pixels of the target's attachments: 1 where the sun shines, and 0 in shadow.
    pub fn from_mask(view: vk::ImageView) -> Self {
        Self { view, layout: vk::ImageLayout::SHADER_READ_ONLY_OPTIMAL, normal_offset: 0.0, projection: None }
    }

    pub(super) fn is_map(&self) -> bool {
        self.projection.is_some()
    }

    pub(super) fn validate(&self) -> Result<()> {
        let Self { view, normal_offset, projection, .. } = *self;
        ensure!(view != vk::ImageView::null(), Invalid, "the sun shadow's `view` is null");
        ensure!(normal_offset.is_finite(), Invalid, "`normal_offset` must be finite; got {normal_offset}");
        if let Some((matrix, _)) = projection {
            ensure!(matrix.is_finite(), Invalid, "`clip_from_world` must be finite; got {matrix}");
        }
        Ok(())
    }
}

impl PlanarReflection {
    pub(super) fn validate(&self) -> Result<()> {
        let Self { view, clip_from_world, plane } = *self;
        ensure!(view != vk::ImageView::null(), Invalid, "the planar reflection's `view` is null");
        ensure!(
            clip_from_world.is_finite(),
            Invalid,
            "`clip_from_world` must be finite; got {clip_from_world}"
        );
        ensure!(
            plane.is_finite() && plane.truncate().try_normalize().is_some(),
            Invalid,
            "`plane` must be finite with a nonzero normal; got {plane}"
        );
        Ok(())
    }
}

pub fn validate_point_light_count(light_count: usize) -> Result<()> {
    ensure!(
        light_count <= MAX_POINT_LIGHT_COUNT,
        Invalid,
        "a target takes at most {MAX_POINT_LIGHT_COUNT} point lights; got {light_count}"
    );
    Ok(())
}

pub fn validate_point_lights(lights: &[PointLight]) -> Result<()> {
    validate_point_light_count(lights.len())?;
    let max_number = MAX_NUMBER as f32;
    for (index, light) in lights.iter().enumerate() {
        let emission = light.color.extend(light.intensity);
        let is_valid = light.position.abs().cmple(Vec3::splat(max_number)).all()
            && emission.cmpge(Vec4::ZERO).all()
            && emission.cmple(Vec4::splat(max_number)).all()
            && light.range > 0.0;
        ensure!(
            is_valid,
            Invalid,
            "point light {index} is {light:?}; expected a finite position, a colour and an intensity from 0 to \
             {MAX_NUMBER:e}, and a positive range"
        );
    }
    Ok(())
}

/// Converts a projection to one from positions relative to `origin` to texture coordinates and depth.
fn create_texture_matrix(clip_from_world: Mat4, origin: Vec3, depth_sign: f32) -> Mat4 {
    let texture_from_clip =
        DMat4::from_translation(dvec3(0.5, 0.5, 0.0)) * DMat4::from_scale(dvec3(0.5, 0.5, depth_sign.into()));
    (texture_from_clip * clip_from_world.as_dmat4() * DMat4::from_translation(origin.into())).as_mat4()
}

/// Returns the bits of `view_options` that a material's shader depends on, so that others share pipelines.
pub fn select_material_options(view_options: u32, state: PipelineState) -> u32 {
    let mut options = if state.is_lit { view_options } else { view_options & glsl::VIEW_FOG };
    if options & glsl::VIEW_FOG != 0 {
        options |= match state.blend {
            Blend::Additive => glsl::VIEW_ADDITIVE,
            Blend::Multiply => glsl::VIEW_MULTIPLY,
            Blend::Opaque | Blend::Alpha => 0,
        };
    }
    options
}

impl ViewLighting {
    /// Returns the specialization constant `VIEW_OPTIONS`.
    pub fn get_options(&self) -> u32 {
        let conditional_bits = [
            (glsl::VIEW_FOG, self.environment.fog_density > 0.0),
            (glsl::VIEW_ENVIRONMENT_MAP, self.map.is_some()),
            (glsl::VIEW_SHADOW_MAP, self.shadow.is_some_and(|shadow| shadow.is_map())),
            (glsl::VIEW_SHADOW_MASK, self.shadow.is_some_and(|shadow| !shadow.is_map())),
            (glsl::VIEW_POINT_LIGHTS, !self.point_lights.is_empty()),
            (glsl::VIEW_PLANAR_REFLECTION, self.planar_reflection.is_some()),
            (glsl::VIEW_CUSTOM_UP, self.environment.up.normalize_or(Vec3::Y) != Vec3::Y),
            (glsl::VIEW_MEDIUM_QUALITY, self.quality != Quality::Low),
            (glsl::VIEW_HIGH_QUALITY, self.quality == Quality::High),
        ];
        combine_options(&conditional_bits)
    }

    /// The rotation that takes the environment's `up` to +Y.
    pub fn get_upright_rotation(&self) -> Quat {
        Quat::from_rotation_arc(self.environment.up.normalize_or(Vec3::Y), Vec3::Y)
    }

    /// Positions in the result are relative to `origin`.
    pub fn create_uniforms(&self, origin: Vec3, color_space: ColorSpace) -> LightingUniforms {
        let environment = &self.environment;
        let up = environment.up.normalize_or(Vec3::Y);
        let [sun_scale, sky_scale] = environment.get_color_scales();
        let mut uniforms = LightingUniforms {
            environment: environment.create_uniforms(color_space),
            map_from_world: Mat4::from_quat(self.get_upright_rotation()),
            up,
            sun_scale,
            sky_scale,
            ambient_color: color_space.decode(environment.ambient_color).truncate(),
            fog_color: color_space.decode(environment.fog_color).truncate(),
            fog_density: environment.fog_density,
            point_light_count: self.point_lights.len() as u32,
            ..LightingUniforms::default()
        };
        if let Some(SunShadow { projection: Some((clip_from_world, depth)), normal_offset, .. }) = self.shadow
        {
            let depth_sign = if depth == Depth::Reversed { -1.0 } else { 1.0 };
            uniforms.shadow_from_position = create_texture_matrix(clip_from_world, origin, depth_sign);
            uniforms.shadow_depth_sign = depth_sign;
            uniforms.shadow_normal_offset = normal_offset;
        }
        if let Some(reflection) = self.planar_reflection {
            let plane = reflection.plane.as_dvec4() / reflection.plane.truncate().as_dvec3().length();
            uniforms.reflection_from_position =
                create_texture_matrix(reflection.clip_from_world, origin, 1.0);
            uniforms.reflection_plane = plane.with_w(plane.dot(DVec3::from(origin).extend(1.0))).as_vec4();
        }
        for (index, light) in self.point_lights.iter().enumerate() {
            let inverse_range_squared = light.range.max(1e-6).powi(-2);
            uniforms.point_light_positions[index] = (light.position - origin).extend(inverse_range_squared);
            uniforms.point_light_colors[index] =
                color_space.decode(light.color.extend(0.0)) * light.intensity / PI;
        }
        uniforms
    }
}
