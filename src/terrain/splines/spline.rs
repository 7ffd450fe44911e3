//! A `[[rivers]]` entry as plain data.

use glam::Vec3;

use crate::terrain::error::{TerrainError, check_parameter};
use crate::terrain::heightfield::Heightfield;

const MAX_DISCHARGE: f32 = 1e7;
/// Successive points that are nearer than this fraction of their width count as one.
const COINCIDENT_FRACTION: f32 = 0.01;

/// A control point of a river. Units are metres.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct SplinePoint {
    /// The centre of the river, at the height of its banks.
    pub position: Vec3,
    /// The distance between the banks.
    pub width: f32,
    /// How far the bed lies below `position`.
    pub depth: f32,
}

/// A smooth curve through control points. Water runs from the first point to the last.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct RiverSpline {
    /// A label for editors and messages.
    pub name: Option<String>,
    /// The cubic metres a second that enter at the first point. `None` fills the channel to about
    /// half its depth, unless the river branches from another, which then feeds it.
    pub discharge: Option<f32>,
    /// With fewer than two distinct points, the river has no geometry.
    pub points: Vec<SplinePoint>,
}

impl SplinePoint {
    /// The smallest `width`.
    pub const MIN_WIDTH: f32 = 0.01;
    /// The largest `width` or `depth`.
    pub const MAX_SIZE: f32 = 1e5;

    /// Fails with a [`TerrainError::Parameter`] that names the first invalid key.
    pub fn validate(&self) -> Result<(), TerrainError> {
        let Self { position, width, depth } = *self;
        let is_in_range = position.is_finite() && position.abs().max_element() <= Heightfield::MAX_HEIGHT;
        check_parameter(is_in_range, "position", position, "a point within 1000 km of the origin")?;
        let is_valid_width = (Self::MIN_WIDTH..=Self::MAX_SIZE).contains(&width);
        check_parameter(is_valid_width, "width", width, "0.01 m to 100 km")?;
        check_parameter((0.0..=Self::MAX_SIZE).contains(&depth), "depth", depth, "0 to 100 km")
    }

    pub(super) fn coincides_with(&self, other: &Self) -> bool {
        self.position.distance(other.position) < COINCIDENT_FRACTION * self.width.min(other.width)
    }
}

impl RiverSpline {
    /// Fails with a [`TerrainError::Parameter`] that names the first invalid key.
    pub fn validate(&self) -> Result<(), TerrainError> {
        if let Some(discharge) = self.discharge {
            let is_valid = (0.0..=MAX_DISCHARGE).contains(&discharge);
            check_parameter(is_valid, "discharge", discharge, "0 to 10 million cubic metres a second")?;
        }
        self.points.iter().try_for_each(SplinePoint::validate)
    }

    /// Whether it has two distinct points.
    pub fn has_length(&self) -> bool {
        self.points.iter().any(|point| !point.coincides_with(&self.points[0]))
    }
}
