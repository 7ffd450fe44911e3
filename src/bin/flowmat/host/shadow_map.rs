//! The sun's shadow: one orthographic depth map around what the camera looks at. It is drawn again only when
//! the scene changes, or the camera has moved far.

use std::sync::Arc;

use ash::vk;
use flowmat::material::Quality;
use flowmat::mesh::Bounds;
use flowmat::renderer::{
    Attachments, Depth, DepthBias, Encoding, Pass, Queues, SunShadow, TargetDesc, TargetId, TargetOptions,
    View,
};
use flowmat::vulkan::{Commands, Context, Image, ImageDesc};
use flowmat::{Renderer, Result};
use glam::camera::rh::proj::vulkan;
use glam::{Mat4, Quat, UVec2, Vec3, Vec3Swizzles};

use super::attachment::{Attachment, record_pass};

/// The radius that has shadows, relative to the distance from the camera to its target.
const RELATIVE_RADIUS: f32 = 1.4;
/// In metres, so that a close-up keeps the shadows of its surroundings.
const MIN_RADIUS: f32 = 26.0;
/// The centre moves in steps of the radius divided by this. Each is a whole number of texels.
const STEPS_PER_RADIUS: f32 = 8.0;
/// The radius grows in this many steps for each doubling.
const STEPS_PER_OCTAVE: f32 = 4.0;
const NORMAL_OFFSET_IN_TEXELS: f32 = 1.5;
/// Negative, because depth is reversed. The slope covers the filter's radius.
const DEPTH_BIAS: DepthBias = DepthBias { constant: -4.0, slope: -1.5 };

/// The sun's camera.
#[derive(Debug, Clone, Copy, PartialEq)]
struct ShadowFrustum {
    view: Mat4,
    projection: Mat4,
    radius: f32,
}

pub struct ShadowMap {
    image: Image,
    target: TargetId,
    scene_bounds: Bounds,
    sun_direction: Vec3,
    /// What the image holds; `None` if it is outdated.
    frustum: Option<ShadowFrustum>,
}

impl ShadowMap {
    pub fn new(
        context: &Arc<Context>,
        renderer: &mut Renderer,
        format: vk::Format,
        quality: Quality,
    ) -> Result<Self> {
        let size = UVec2::splat(if quality == Quality::Low { 1024 } else { 2048 });
        let usage = vk::ImageUsageFlags::DEPTH_STENCIL_ATTACHMENT | vk::ImageUsageFlags::SAMPLED;
        let image = Image::new(context, &ImageDesc::new("sun shadow", size, format, usage))?;
        let pass = Pass::Dynamic {
            color_formats: vec![],
            depth_format: format,
            stencil_format: vk::Format::UNDEFINED,
        };
        let desc = TargetDesc {
            name: "sun shadow".into(),
            depth: Depth::Reversed,
            ..TargetDesc::new(pass, Encoding::Linear)
        };
        let options = TargetOptions {
            attachments: Attachments::NONE,
            depth_bias: DEPTH_BIAS,
            ..TargetOptions::default()
        };
        // SAFETY: the device has dynamic rendering enabled.
        let target = unsafe { renderer.add_target_with_options(desc, options) }?;
        Ok(Self {
            image,
            target,
            scene_bounds: Bounds::around([Vec3::ZERO]),
            sun_direction: Vec3::Y,
            frustum: None,
        })
    }

    /// Makes the next frame draw the map.
    pub fn invalidate(&mut self, scene_bounds: Bounds, sun_direction: Vec3) {
        self.scene_bounds = scene_bounds;
        self.sun_direction = sun_direction.normalize_or(Vec3::Y);
        self.frustum = None;
    }

    pub fn scene_bounds(&self) -> Bounds {
        self.scene_bounds
    }

    /// If the map must be drawn for a camera at `distance` from `focus`, returns its view and the new shadow.
    pub fn update(&mut self, focus: Vec3, distance: f32) -> Option<(View, SunShadow)> {
        let frustum = fit_frustum(self.scene_bounds, self.sun_direction, focus, distance);
        if self.frustum.replace(frustum) == Some(frustum) {
            return None;
        }
        let mut shadow =
            SunShadow::from_map(*self.image.view, frustum.projection * frustum.view, Depth::Reversed);
        shadow.normal_offset =
            NORMAL_OFFSET_IN_TEXELS * 2.0 * frustum.radius / self.image.levels.size.x as f32;
        Some((View::new(self.target, frustum.view, frustum.projection, self.get_extent()), shadow))
    }

    fn get_extent(&self) -> vk::Extent2D {
        vk::Extent2D { width: self.image.levels.size.x, height: self.image.levels.size.y }
    }

    /// Records the pass, for which `renderer` has prepared the view from [`Self::update`]. Returns its draw count.
    pub fn record(&self, commands: Commands, renderer: &Renderer) -> Result<u32> {
        let _label = commands.label(c"sun shadow");
        let depth = Attachment::from_depth(&self.image).stored();
        // SAFETY: the pass has the format that the target was created with.
        let draw = || unsafe { renderer.draw(commands.handle, self.target, Queues::Opaque) };
        let draw_count = record_pass(commands, self.get_extent(), None, Some(depth), draw)?;
        depth.finish_for_sampling(commands);
        Ok(draw_count)
    }
}

/// Covers the scene if that is small, and otherwise the surroundings of `focus`.
fn fit_frustum(scene_bounds: Bounds, sun_direction: Vec3, focus: Vec3, distance: f32) -> ShadowFrustum {
    let rotation = Quat::from_rotation_arc(sun_direction, Vec3::Z);
    let mut bounds = Bounds::around(scene_bounds.corners().map(|corner| rotation * corner));
    if !(bounds.max - bounds.min).is_finite() {
        bounds = Bounds::around([Vec3::ZERO]);
    }
    let half_size = ((bounds.max - bounds.min) / 2.0).max(Vec3::splat(1e-3));
    let octave = (RELATIVE_RADIUS * distance).max(MIN_RADIUS).log2();
    let mut radius = ((octave * STEPS_PER_OCTAVE).ceil() / STEPS_PER_OCTAVE).exp2();
    let mut center = bounds.center();
    if radius < half_size.xy().max_element() {
        let step = radius / STEPS_PER_RADIUS;
        center = (((rotation * focus).xy() / step).round() * step).extend(center.z);
    } else {
        radius = half_size.xy().max_element();
    }
    let half_depth = 1.01 * half_size.z;
    ShadowFrustum {
        view: Mat4::from_translation(-center) * Mat4::from_quat(rotation),
        projection: vulkan::orthographic(-radius, radius, -radius, radius, half_depth, -half_depth),
        radius,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn frustum_contains_the_focus_and_the_depth_of_the_scene() {
        let mut rng = fastrand::Rng::with_seed(1);
        let mut create_vector = || Vec3::new(rng.f32(), rng.f32(), rng.f32()) * 2.0 - 1.0;
        for scale in [0.01, 1.0, 50.0, 4000.0].repeat(25) {
            let bounds = Bounds::around([scale * create_vector(), scale * create_vector()]);
            let sun_direction = create_vector().normalize();
            let focus = bounds.center() + 0.49 * (bounds.max - bounds.min) * create_vector();
            let frustum = fit_frustum(bounds, sun_direction, focus, 3.0);
            let project = |point| (frustum.projection * frustum.view).project_point3(point);
            assert!(project(focus).xy().abs().max_element() <= 1.0, "{focus} is outside {frustum:?}");
            assert!(bounds.corners().all(|corner| (0.0..=1.0).contains(&project(corner).z)));
            assert!(project(focus + scale * sun_direction).z > project(focus).z);
        }
    }

    #[test]
    fn small_camera_motion_keeps_the_frustum() {
        let bounds = Bounds::around([Vec3::splat(-500.0), Vec3::splat(500.0)]);
        let fit = |focus, distance| fit_frustum(bounds, Vec3::Y, focus, distance);
        assert_eq!(fit(Vec3::ZERO, 30.0), fit(Vec3::splat(0.5), 30.5));
        assert_ne!(fit(Vec3::ZERO, 30.0), fit(Vec3::splat(20.0), 30.0));
    }
}
