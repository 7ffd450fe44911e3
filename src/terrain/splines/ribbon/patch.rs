//! The triangles of one chart, and the points that are spread along each row.

use glam::{Vec2, Vec3};

use super::overlap::Rectangle;
use super::strips::Row;

/// The number of intervals across a river.
pub const LANE_COUNT: usize = 6;
/// The least distance between points, in half widths.
pub const MIN_POINT_DISTANCE: f32 = 0.13;

/// A vertex of a patch.
#[derive(Clone, Copy)]
pub struct Point {
    /// In the plane.
    pub flat: Vec2,
    /// In the world.
    pub position: Vec3,
    /// Of the flow, in the plane.
    pub direction: Vec2,
}

/// The triangles of one chart, counter-clockwise seen from above.
#[derive(Clone, Default)]
pub struct Patch {
    pub points: Vec<Point>,
    pub triangles: Vec<[u32; 3]>,
    /// The rows at which its grids meet the rest of the chart.
    pub seams: Vec<Seam>,
}

/// A row between a regular quad and another.
#[derive(Clone, Copy)]
pub struct Seam {
    /// The index of its first point in the patch; the others follow.
    pub first_point: u32,
    /// The quad that is not regular.
    pub quad_index: usize,
}

/// The offset of the point `lane` of a row from its centre, in half widths.
pub fn get_lane_offset(lane: usize) -> f32 {
    2.0 * lane as f32 / LANE_COUNT as f32 - 1.0
}

/// The flow of a river with `heading`, at an `inset` that is 1 at its centre and 0 at a bank.
pub fn get_direction(heading: Vec2, inset: f32) -> Vec2 {
    heading * (1.0 - 0.6 * (1.0 - inset).powi(2))
}

impl Point {
    /// The point `lane` of `row`, where no other quad overlaps it.
    pub fn from_row(row: &Row, lane: usize) -> Self {
        let fraction = get_lane_offset(lane);
        let offset = fraction * row.section.half_width * row.section.heading.perp();
        Self {
            flat: row.center + offset,
            position: row.section.position + Vec3::new(offset.x, 0.0, offset.y),
            direction: get_direction(row.section.heading, 1.0 - fraction.abs()),
        }
    }
}

impl Patch {
    pub fn compute_bounds(&self) -> Rectangle {
        self.points
            .iter()
            .map(|point| Rectangle::from_disc(point.flat, 0.0))
            .fold(Rectangle::EMPTY, Rectangle::merge)
    }
}
