//! Converts between the world and the points of the viewport.

use egui::{Pos2, Rect};
use glam::{Mat4, Vec2, Vec3};

use crate::editor::picking::Ray;
use crate::host::camera::OrbitCamera;

#[derive(Clone, Copy)]
pub struct ViewProjection {
    pub rect: Rect,
    pub view: Mat4,
    pub projection: Mat4,
}

impl ViewProjection {
    pub fn new(camera: &OrbitCamera, rect: Rect, pixels_per_point: f32) -> Self {
        let size = Vec2::new(rect.width(), rect.height()) * pixels_per_point;
        let (view, projection) = camera.matrices(size.round().as_uvec2().max(glam::UVec2::ONE));
        Self { rect, view, projection }
    }

    pub fn clip_from_world(&self) -> Mat4 {
        self.projection * self.view
    }

    /// Returns `None` if `position` is behind the camera.
    pub fn project_point(&self, position: Vec3) -> Option<Pos2> {
        let clip = self.projection * (self.view * position.extend(1.0));
        let point = self.rect.lerp_inside(egui::vec2(clip.x / clip.w + 1.0, clip.y / clip.w + 1.0) / 2.0);
        (clip.w > 0.0 && point.is_finite()).then_some(point)
    }

    /// From 0 to 1 across the viewport.
    pub fn normalize_point(&self, point: Pos2) -> Vec2 {
        <[f32; 2]>::from((point - self.rect.min) / self.rect.size()).into()
    }

    pub fn create_ray(&self, point: Pos2) -> Ray {
        Ray::through_viewport(self.clip_from_world(), self.normalize_point(point))
    }
}
