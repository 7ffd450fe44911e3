//! The light of a target.

use std::mem::MaybeUninit;

use ash::vk::{Handle, ImageLayout as VkImageLayout, ImageView as VkImageView};
use glam::{Mat4, Vec3, Vec4};

use super::arguments::{array, choose, required};
use super::registry::{FlowmatRenderer, modify_renderer};
use super::status::{FlowmatResult, guard_into};
use super::targets::FlowmatTarget;
use super::textures::FlowmatTexture;
use crate::material::{Environment, PointLight, Quality};
use crate::renderer::{self, Depth, EnvironmentMap, PlanarReflection, SunShadow};

/// The most point lights that a target takes.
pub const FLOWMAT_MAX_POINT_LIGHTS: usize = 8;
const _: () = assert!(FLOWMAT_MAX_POINT_LIGHTS == renderer::MAX_POINT_LIGHT_COUNT);

/// The sun, sky and fog of a target. Colours are as a colour picker shows them. Start from
/// flowmat_get_default_environment().
#[repr(C)]
#[derive(Default)]
pub struct FlowmatEnvironment {
    /// Towards the sun, in the world.
    pub sun_direction: [f32; 3],
    /// The colour of sunlight.
    pub sun_color: [f32; 3],
    /// The sun's illuminance. At pi, a white surface that faces the sun shows `sun_color`.
    pub sun_intensity: f32,
    /// The sky overhead.
    pub sky_color: [f32; 3],
    /// The sky at the horizon.
    pub horizon_color: [f32; 3],
    /// Multiplies the sky's colours, or the environment map.
    pub sky_intensity: f32,
    /// Diffuse light from all directions, in addition to the sky's.
    pub ambient_color: [f32; 3],
    /// Towards the zenith, in the world.
    pub up: [f32; 3],
    /// The colour that distant surfaces fade to.
    pub fog_color: [f32; 3],
    /// Of a surface's colour, exp(-fog_density * distance) remains.
    pub fog_density: f32,
}

/// A light that shines equally in all directions, and casts no shadow.
#[repr(C)]
pub struct FlowmatPointLight {
    /// In the world.
    pub position: [f32; 3],
    /// As a colour picker shows it.
    pub color: [f32; 3],
    /// The illuminance at a distance of 1, in the unit of `sun_intensity`.
    pub intensity: f32,
    /// The distance at which the light has faded to zero.
    pub range: f32,
}

/// An image of yours that says where the sun is hidden.
#[repr(C)]
pub struct FlowmatSunShadow {
    /// A single-sampled 2D view. Its first channel is read without filtering or comparison.
    pub view: VkImageView,
    /// Zero means `SHADER_READ_ONLY_OPTIMAL`. A read-only depth layout is allowed too.
    pub layout: VkImageLayout,
    /// It is a mask with the pixels of the target's attachments: 1 where the sun shines, and 0 in shadow.
    /// The fields below are then ignored.
    pub is_mask: bool,
    /// Near is 1 in the depth map.
    pub is_depth_reversed: bool,
    /// The matrix that the depth map was drawn with, into a viewport that fills it with y down.
    pub clip_from_world: [f32; 16],
    /// How far a surface is moved along its normal before the lookup: one or two texels, in world units.
    pub normal_offset: f32,
}

/// The scene as you have drawn it mirrored in a plane.
#[repr(C)]
pub struct FlowmatPlanarReflection {
    /// Holds colours as the target's attachment does, in `SHADER_READ_ONLY_OPTIMAL` and in a format that can be
    /// filtered. The sky shows where alpha is 0.
    pub view: VkImageView,
    /// The matrix that it was drawn with, mirror included, into a viewport that fills it with y down.
    pub clip_from_world: [f32; 16],
    /// The mirror: its dot product with (x, y, z, 1) is zero on it, and positive on the side that it reflects.
    pub plane: [f32; 4],
}

/// How much lit materials may cost.
#[repr(C)]
#[derive(Clone, Copy)]
pub enum FlowmatQuality {
    /// Every feature, with long reflection rays and soft shadows.
    FlowmatQualityHigh,
    /// Every feature, with fewer samples.
    FlowmatQualityMedium,
    /// Refraction and absorption, without screen-space reflection, caustics, wet banks or waves.
    FlowmatQualityLow,
}

impl From<Environment> for FlowmatEnvironment {
    fn from(environment: Environment) -> Self {
        Self {
            sun_direction: environment.sun_direction.into(),
            sun_color: environment.sun_color.truncate().into(),
            sun_intensity: environment.sun_intensity,
            sky_color: environment.sky_color.truncate().into(),
            horizon_color: environment.horizon_color.truncate().into(),
            sky_intensity: environment.sky_intensity,
            ambient_color: environment.ambient_color.truncate().into(),
            up: environment.up.into(),
            fog_color: environment.fog_color.truncate().into(),
            fog_density: environment.fog_density,
        }
    }
}

/// Gives the daylight that a target has at first.
#[unsafe(no_mangle)]
pub extern "C" fn flowmat_get_default_environment(
    environment: Option<&mut MaybeUninit<FlowmatEnvironment>>,
) -> FlowmatResult {
    guard_into(environment, || Ok(Environment::default().into()))
}

/// Sets a target's sun, sky and fog. Switching fog, or any feature below, on or off selects other pipelines, so
/// call flowmat_compile() afterwards. Changing values does not.
#[unsafe(no_mangle)]
pub extern "C" fn flowmat_set_environment(
    renderer: FlowmatRenderer,
    target: FlowmatTarget,
    environment: Option<&FlowmatEnvironment>,
) -> FlowmatResult {
    modify_renderer(renderer, |entry| {
        let given = required(environment, "environment")?;
        let to_color = |rgb| Vec3::from_array(rgb).extend(1.0);
        let environment = Environment {
            sun_direction: given.sun_direction.into(),
            sun_color: to_color(given.sun_color),
            sun_intensity: given.sun_intensity,
            sky_color: to_color(given.sky_color),
            horizon_color: to_color(given.horizon_color),
            sky_intensity: given.sky_intensity,
            ambient_color: to_color(given.ambient_color),
            up: given.up.into(),
            fog_color: to_color(given.fog_color),
            fog_density: given.fog_density,
        };
        entry.renderer.set_environment(entry.ids.key(target.id), &environment)
    })
}

/// Replaces the sky's gradient with an equirectangular texture, whose top row is `up` and whose centre is -Z.
/// It should not contain the sun. A null texture restores the gradient.
#[unsafe(no_mangle)]
pub extern "C" fn flowmat_set_environment_map(
    renderer: FlowmatRenderer,
    target: FlowmatTarget,
    texture: FlowmatTexture,
) -> FlowmatResult {
    modify_renderer(renderer, |entry| {
        let map = (texture.id != 0).then(|| EnvironmentMap::Equirectangular(entry.ids.key(texture.id)));
        // SAFETY: only a cube view has requirements.
        unsafe { entry.renderer.set_environment_map(entry.ids.key(target.id), map) }
    })
}

/// Like flowmat_set_environment_map(), with a cube view of yours in a format that can be filtered. It is in
/// `SHADER_READ_ONLY_OPTIMAL` and ready for compute shaders at the next flowmat_prepare(), and stays valid until
/// it is replaced and the frame then being recorded has finished.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn flowmat_set_environment_cube(
    renderer: FlowmatRenderer,
    target: FlowmatTarget,
    cube: VkImageView,
) -> FlowmatResult {
    let map = (!cube.is_null()).then_some(EnvironmentMap::Cube(cube));
    // SAFETY: the header asks this of the host.
    modify_renderer(renderer, |entry| unsafe {
        entry.renderer.set_environment_map(entry.ids.key(target.id), map)
    })
}

/// Makes the next flowmat_prepare() filter the target's environment map again, after its contents changed.
#[unsafe(no_mangle)]
pub extern "C" fn flowmat_touch_environment_map(
    renderer: FlowmatRenderer,
    target: FlowmatTarget,
) -> FlowmatResult {
    modify_renderer(renderer, |entry| entry.renderer.touch_environment_map(entry.ids.key(target.id)))
}

/// Sets the sun's shadow, or with null removes it. The view is ready for fragment shaders whenever the target is
/// drawn, and stays valid until it is replaced and the last frame that drew with it has finished.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn flowmat_set_sun_shadow(
    renderer: FlowmatRenderer,
    target: FlowmatTarget,
    shadow: Option<&FlowmatSunShadow>,
) -> FlowmatResult {
    let shadow = shadow.map(|given| {
        let mut shadow = SunShadow::from_mask(given.view);
        if !given.is_mask {
            let depth = if given.is_depth_reversed { Depth::Reversed } else { Depth::Normal };
            shadow = SunShadow::from_map(given.view, Mat4::from_cols_array(&given.clip_from_world), depth);
            shadow.normal_offset = given.normal_offset;
        }
        if given.layout != VkImageLayout::UNDEFINED {
            shadow.layout = given.layout;
        }
        shadow
    });
    // SAFETY: the header asks this of the host.
    modify_renderer(renderer, |entry| unsafe {
        entry.renderer.set_sun_shadow(entry.ids.key(target.id), shadow)
    })
}

/// Replaces a target's point lights, of which there are at most `FLOWMAT_MAX_POINT_LIGHTS`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn flowmat_set_point_lights(
    renderer: FlowmatRenderer,
    target: FlowmatTarget,
    lights: *const FlowmatPointLight,
    count: usize,
) -> FlowmatResult {
    modify_renderer(renderer, |entry| {
        renderer::validate_point_light_count(count)?;
        // SAFETY: the header asks this of the host.
        let lights = unsafe { array(lights, count, "lights") }?;
        let lights = Vec::from_iter(lights.iter().map(|light| PointLight {
            position: light.position.into(),
            color: light.color.into(),
            intensity: light.intensity,
            range: light.range,
        }));
        entry.renderer.set_point_lights(entry.ids.key(target.id), &lights)
    })
}

/// Sets a planar reflection, which replaces screen-space reflection, or with null removes it. The view
/// is as for flowmat_set_sun_shadow().
#[unsafe(no_mangle)]
pub unsafe extern "C" fn flowmat_set_planar_reflection(
    renderer: FlowmatRenderer,
    target: FlowmatTarget,
    reflection: Option<&FlowmatPlanarReflection>,
) -> FlowmatResult {
    let reflection = reflection.map(|given| PlanarReflection {
        view: given.view,
        clip_from_world: Mat4::from_cols_array(&given.clip_from_world),
        plane: Vec4::from_array(given.plane),
    });
    modify_renderer(renderer, |entry| {
        // SAFETY: the header asks this of the host.
        unsafe { entry.renderer.set_planar_reflection(entry.ids.key(target.id), reflection) }
    })
}

/// Sets the quality of a target's lit materials, which is high at first.
#[unsafe(no_mangle)]
pub extern "C" fn flowmat_set_quality(
    renderer: FlowmatRenderer,
    target: FlowmatTarget,
    quality: MaybeUninit<FlowmatQuality>,
) -> FlowmatResult {
    let qualities = [
        (FlowmatQuality::FlowmatQualityHigh, Quality::High),
        (FlowmatQuality::FlowmatQualityMedium, Quality::Medium),
        (FlowmatQuality::FlowmatQualityLow, Quality::Low),
    ];
    modify_renderer(renderer, |entry| {
        entry.renderer.set_quality(entry.ids.key(target.id), choose(quality, "quality", &qualities)?)
    })
}
