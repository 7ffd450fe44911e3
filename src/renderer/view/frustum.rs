//! What culling and sorting need of a camera.

use glam::{Mat4, Vec3, Vec4};

use super::camera::View;
use super::eyes::MAX_VIEW_COUNT;
use crate::renderer::pipelines::pass_layout::Depth;

pub struct Frustum {
    /// For each eye. The four side planes suffice, and are the same under every depth convention.
    planes: [[Vec4; 4]; MAX_VIEW_COUNT],
    eye_count: usize,
    view_from_world: Mat4,
    is_perspective: bool,
    forward_sign: f32,
}

impl Frustum {
    /// Culls against the union of `eye_views`, and sorts by `view`.
    pub fn new(view: &View, eye_views: impl Iterator<Item = View>, depth: Depth) -> Self {
        let mut planes = [[Vec4::ZERO; 4]; MAX_VIEW_COUNT];
        let mut eye_count = 0;
        for eye_view in eye_views {
            let rows = (eye_view.projection * eye_view.view).transpose();
            planes[eye_count] = [rows.x_axis, -rows.x_axis, rows.y_axis, -rows.y_axis].map(|side| {
                let plane = rows.w_axis + side;
                plane / plane.truncate().length()
            });
            eye_count += 1;
        }
        Self {
            planes,
            eye_count,
            view_from_world: view.view,
            is_perspective: view.is_perspective(),
            forward_sign: view.get_forward_sign(depth),
        }
    }

    /// `sphere` is a centre and a radius.
    pub fn intersects_sphere(&self, sphere: Vec4) -> bool {
        self.planes[..self.eye_count].iter().any(|planes| {
            // Without an early exit the loop has no branches, which is faster for scattered objects.
            let mut is_outside = false;
            for plane in planes {
                is_outside |= plane.dot(sphere.with_w(1.0)) < -sphere.w;
            }
            !is_outside
        })
    }

    /// The box is axis-aligned.
    pub fn intersects_box(&self, center: Vec3, half_extent: Vec3) -> bool {
        let is_outside =
            |plane: &Vec4| plane.dot(center.extend(1.0)) < -plane.truncate().abs().dot(half_extent);
        self.planes[..self.eye_count].iter().any(|planes| !planes.iter().any(is_outside))
    }

    /// Returns an integer that increases with the distance of the sphere's centre.
    pub fn compute_depth_key(&self, sphere: Vec4) -> i32 {
        let position = self.view_from_world * sphere.with_w(1.0);
        let depth = if self.is_perspective {
            position.truncate().length_squared()
        } else {
            self.forward_sign * position.z
        };
        // Adding zero turns -0 into 0. Flipping the low bits of negative floats orders them as integers.
        let bits = (depth + 0.0).to_bits() as i32;
        bits ^ ((bits >> 31) as u32 >> 1) as i32
    }
}
