//! Lines that are drawn over the scene.

use egui::{Color32, Painter, Shape};
use glam::{Vec2, Vec3, Vec3Swizzles};

use super::projection::ViewProjection;
use crate::document::Document;
use crate::editor::theme;
use flowmat::scene::SceneObjectId;

/// The length of a corner's marks, as a fraction of the box's edge.
const CORNER_FRACTION: f32 = 0.2;
const CIRCLE_SEGMENT_COUNT: u8 = 48;

/// A dark outline keeps the line visible on any background. It breaks where it passes behind the camera.
pub fn paint_polyline(
    painter: &Painter,
    view: &ViewProjection,
    positions: impl IntoIterator<Item = Vec3>,
    color: Color32,
) {
    let points = Vec::from_iter(positions.into_iter().map(|position| view.project_point(position)));
    for run in points.split(Option::is_none) {
        let run = Vec::from_iter(run.iter().flatten().copied());
        painter.add(Shape::line(run.clone(), (3.0, Color32::from_black_alpha(90))));
        painter.add(Shape::line(run, (1.5, color)));
    }
}

/// Marks the corners of an object's bounding box.
pub fn paint_object_bounds(painter: &Painter, view: &ViewProjection, document: &Document, id: SceneObjectId) {
    let object = &document.scene.objects[id];
    let Some(mesh) = document.assets.meshes.get(&object.mesh) else { return };
    let bounds = mesh.bounds();
    let transform = object.transform();
    for corner in bounds.corners() {
        let diagonal = 2.0 * (bounds.center() - corner);
        for axis in Vec3::AXES {
            let ends = [corner, corner + diagonal * axis * CORNER_FRACTION];
            paint_polyline(painter, view, ends.map(|end| transform.transform_point3(end)), theme::SELECTION);
        }
    }
}

/// A circle that follows the terrain, and is level where there is none.
pub fn paint_ground_circle(
    painter: &Painter,
    view: &ViewProjection,
    document: &Document,
    center: Vec3,
    radius: f32,
    color: Color32,
) {
    let terrain = document.assets.terrain.as_ref();
    let positions = (0..=CIRCLE_SEGMENT_COUNT).map(|index| {
        let angle = f32::from(index) / f32::from(CIRCLE_SEGMENT_COUNT) * std::f32::consts::TAU;
        let point = center.xz() + Vec2::from_angle(angle) * radius;
        let height = terrain.and_then(|terrain| terrain.heightfield.sample_height(point));
        Vec3::new(point.x, height.unwrap_or(center.y), point.y)
    });
    paint_polyline(painter, view, positions, color);
}
