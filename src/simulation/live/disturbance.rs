//! Hulls and impulses: what pushes live water without adding or removing any.

use std::ops::Range;

use glam::{Mat2, UVec2, Vec2, Vec4};

use crate::simulation::error::{SimulationError, check_range};
use crate::terrain::Grid;

/// In metres a second.
const MAX_SPEED: f64 = 100.0;
/// In metres.
const MAX_DRAFT: f64 = 100.0;
const MAX_LENGTH: f64 = 1e10;
/// A smaller ellipse is widened to this radius in cells, so that the grid resolves it.
const MIN_RADIUS: f32 = 1.5;

/// A floating body. It presses the surface down and drags the water along, and so leaves waves and foam.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
#[repr(C)]
pub struct Hull {
    /// X and Z of its centre.
    pub position: Vec2,
    /// Along X and Z, in metres a second.
    pub velocity: Vec2,
    /// The direction of its length, as X and Z. Zero stands for +X.
    pub heading: Vec2,
    /// Of the ellipse at its waterline.
    pub length: f32,
    /// Of the same ellipse.
    pub width: f32,
    /// How far it lowers still water at its centre.
    pub draft: f32,
}

/// One push, such as a splash or a blast. It is strongest at the centre of a disc and zero on its outline.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct Impulse {
    /// X and Z of the centre.
    pub position: Vec2,
    /// The velocity that it adds at the centre, in metres a second.
    pub velocity: Vec2,
    /// Of the disc.
    pub radius: f32,
    /// The greatest speed that it adds away from the centre, which makes a ring wave.
    pub radial_speed: f32,
    /// The foam coverage that it leaves at the centre, from 0 to 1.
    pub foam: f32,
}

/// A hull or an impulse on a grid.
#[derive(Clone)]
pub struct Disturbance {
    /// As `load_disturbance` in live_edit.comp reads them.
    pub elements: [Vec4; 3],
    /// It changes no other cells.
    pub cells: Range<UVec2>,
}

impl Disturbance {
    pub fn from_hull(grid: Grid, hull: &Hull) -> Result<Self, SimulationError> {
        check_vector("heading", hull.heading, MAX_LENGTH)?;
        check_range("length", hull.length, 0.0, MAX_LENGTH)?;
        check_range("width", hull.width, 0.0, MAX_LENGTH)?;
        check_range("draft", hull.draft, 0.0, MAX_DRAFT)?;
        let radii = 0.5 * Vec2::new(hull.length, hull.width);
        let effect = Vec4::new(1.0, hull.draft, 0.0, if hull.draft > 0.0 { 1.0 } else { 0.0 });
        Self::new(grid, hull.position, hull.velocity, hull.heading.normalize_or(Vec2::X), radii, effect)
    }

    pub fn from_impulse(grid: Grid, impulse: &Impulse) -> Result<Self, SimulationError> {
        check_range("radius", impulse.radius, 0.0, MAX_LENGTH)?;
        check_range("radial_speed", impulse.radial_speed, -MAX_SPEED, MAX_SPEED)?;
        check_range("foam", impulse.foam, 0.0, 1.0)?;
        let effect = Vec4::new(0.0, 0.0, impulse.radial_speed, impulse.foam);
        Self::new(grid, impulse.position, impulse.velocity, Vec2::X, Vec2::splat(impulse.radius), effect)
    }

    fn new(
        grid: Grid,
        position: Vec2,
        velocity: Vec2,
        axis: Vec2,
        radii: Vec2,
        effect: Vec4,
    ) -> Result<Self, SimulationError> {
        check_vector("position", position, MAX_LENGTH)?;
        check_vector("velocity", velocity, MAX_SPEED)?;
        let radii = radii.max(Vec2::splat(MIN_RADIUS * grid.cell_size().max_element()));
        let disc_from_world = Mat2::from_cols(axis / radii.x, axis.perp() / radii.y).transpose();
        let disc_from_cells = disc_from_world * Mat2::from_diagonal(grid.cell_size());
        let centre = grid.world_to_coordinates(position);
        let reach = radii.max_element() / grid.cell_size() + 2.0;
        let motion = Vec4::new(centre.x, centre.y, velocity.x, velocity.y);
        Ok(Self {
            elements: [motion, Vec4::from_array(disc_from_cells.to_cols_array()), effect],
            cells: (centre - reach).as_uvec2()..(centre + reach).as_uvec2(),
        })
    }
}

fn check_vector(name: &'static str, vector: Vec2, limit: f64) -> Result<(), SimulationError> {
    check_range(name, vector.x, -limit, limit)?;
    check_range(name, vector.y, -limit, limit)
}
