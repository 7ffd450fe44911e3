//! A view, and the uniforms that shaders get of it.

use ash::vk;
use glam::{DMat4, DVec3, Mat4, Vec2, Vec3, vec2};

use crate::error::{Result, ensure};
use crate::renderer::ids::TargetId;
use crate::renderer::pipelines::pass_layout::Depth;
use crate::renderer::shader_interface::CameraUniforms;

/// A camera on a target.
#[derive(Debug, Clone, Copy)]
pub struct View {
    /// The pass that it will be drawn in.
    pub target: TargetId,
    /// From the world to the camera.
    pub view: Mat4,
    /// From the camera to Vulkan's clip space.
    pub projection: Mat4,
    /// Where it is drawn. The height may be negative.
    pub viewport: vk::Viewport,
}

impl View {
    /// A view that fills an attachment of this size.
    pub fn new(target: TargetId, view: Mat4, projection: Mat4, size: vk::Extent2D) -> Self {
        let viewport =
            vk::Viewport::default().width(size.width as f32).height(size.height as f32).max_depth(1.0);
        Self { target, view, projection, viewport }
    }

    pub(in crate::renderer) fn validate(&self, limits: &vk::PhysicalDeviceLimits) -> Result<()> {
        ensure!(self.view.is_finite(), Invalid, "the `view` matrix must be finite; got {}", self.view);
        ensure!(
            self.projection.is_finite(),
            Invalid,
            "the `projection` matrix must be finite; got {}",
            self.projection
        );
        let vk::Viewport { x, y, width, height, min_depth, max_depth } = self.viewport;
        let [min_edge, max_edge] = limits.viewport_bounds_range;
        let [max_width, max_height] = limits.max_viewport_dimensions;
        let is_valid = width > 0.0
            && width <= max_width as f32
            && height.abs() <= max_height as f32
            && [x, y, x + width, y + height].iter().all(|edge| (min_edge..=max_edge).contains(edge))
            && [min_depth, max_depth].iter().all(|depth| (0.0..=1.0).contains(depth));
        ensure!(
            is_valid,
            Invalid,
            "`viewport` is {:?}; expected a positive width, a size up to {max_width}x{max_height}, \
             edges from {min_edge} to {max_edge} and depths from 0 to 1",
            self.viewport
        );
        Ok(())
    }

    pub(super) fn has_same_viewport(&self, other: &Self) -> bool {
        let to_array = |vk::Viewport { x, y, width, height, min_depth, max_depth }| {
            [x, y, width, height, min_depth, max_depth]
        };
        to_array(self.viewport) == to_array(other.viewport)
    }

    pub(super) fn is_perspective(&self) -> bool {
        self.projection.z_axis.w != 0.0
    }

    /// The sign of view-space z in front of the camera.
    pub(super) fn get_forward_sign(&self, depth: Depth) -> f32 {
        let z_axis = self.projection.z_axis;
        match (self.is_perspective(), depth) {
            (true, _) => z_axis.w.signum(),
            (false, Depth::Reversed) => -z_axis.z.signum(),
            (false, _) => z_axis.z.signum(),
        }
    }

    /// The point in the world to which shaders' positions are relative.
    pub(super) fn get_origin(&self) -> Vec3 {
        self.view.as_dmat4().try_inverse().unwrap_or(DMat4::IDENTITY).w_axis.truncate().as_vec3()
    }

    /// Computes in double precision, so that the camera's distance from the world's origin cancels exactly.
    pub(super) fn create_uniforms(&self, depth: Depth) -> CameraUniforms {
        let viewport = self.viewport;
        let forward_sign = f64::from(self.get_forward_sign(depth));
        let view_from_world = self.view.as_dmat4();
        let world_from_view = view_from_world.try_inverse().unwrap_or(DMat4::IDENTITY);
        let origin = self.get_origin();
        let view_from_position = view_from_world * DMat4::from_translation(origin.into());
        let clip_from_position = self.projection.as_dmat4() * view_from_position;

        let corner = vec2(viewport.x, viewport.y);
        let size = vec2(viewport.width, viewport.height);
        let pixel_from_clip =
            DMat4::from_translation((corner + size / 2.0).extend(viewport.min_depth).into())
                * DMat4::from_scale((size / 2.0).extend(viewport.max_depth - viewport.min_depth).into());
        let pixel_from_position = pixel_from_clip * clip_from_position;
        let position_rows = pixel_from_position.try_inverse().unwrap_or(DMat4::IDENTITY).transpose();
        let forward = (world_from_view.z_axis.truncate() * forward_sign).normalize_or(DVec3::NEG_Z);

        let first_pixel = corner.min(corner + size).max(Vec2::ZERO) + 0.5;
        let last_pixel = corner.max(corner + size) - 0.5;
        let eye = if self.is_perspective() {
            world_from_view.w_axis - origin.as_dvec3().extend(0.0)
        } else {
            (-forward).extend(0.0)
        };
        CameraUniforms {
            clip_from_position: clip_from_position.as_mat4(),
            pixel_from_position: pixel_from_position.as_mat4(),
            position_from_pixel: position_rows.transpose().as_mat4(),
            eye: eye.as_vec4(),
            distance_numerator: (position_rows * forward.extend(0.0)).as_vec4(),
            distance_denominator: position_rows.w_axis.as_vec4(),
            pixel_bounds: (first_pixel, last_pixel).into(),
            origin,
            forward: forward.as_vec3(),
            ..CameraUniforms::default()
        }
    }
}
