//! Estimates the mask of a flow field that has none.

use glam::{UVec2, Vec2};

use super::error::{BakeError, check_field_length};
use super::field::{find_typical_speed, get_texels_per_uv};
use super::mask::{Cell, Mask};
use super::poisson::{NORMALS, TexelGrid};

/// Adjacent velocities lie on two sides of a wall if they differ by this fraction of the typical
/// speed, and point more than 90 degrees apart.
const MIN_WALL_SHEAR: f32 = 0.25;
/// Water crosses an edge if its normal velocity there is this fraction of the typical speed.
const MIN_CROSSING_SPEED: f32 = 0.1;

/// Estimates which texels of a field are land, for [`reroute`](super::reroute). The result has no ports.
///
/// In a river, which enters and leaves across the edges, texels that are exactly zero are land.
/// In any other field, such as swirls painted on a pond, they are still water. In both, a line
/// across which the flow reverses is a thin wall.
pub fn infer_mask(size: UVec2, motion: &[Vec2]) -> Result<Mask, BakeError> {
    check_field_length(size, motion.len())?;
    let grid = TexelGrid { size, wrap: [false; 2] };
    let typical_speed = find_typical_speed(motion);
    let axis_signs = get_texels_per_uv(size).signum();
    let mut mask = Mask::new(size, Cell::Water);
    let mut has_inflow = false;
    let mut has_outflow = false;
    for (index, cell) in mask.cells_mut().iter_mut().enumerate() {
        let own = motion[index];
        for (neighbor, normal) in grid.get_neighbors(index).into_iter().zip(NORMALS) {
            if let Some(neighbor) = neighbor {
                let other = motion[neighbor];
                let is_reversed =
                    own.dot(other) < 0.0 && own.distance(other) > MIN_WALL_SHEAR * typical_speed;
                if is_reversed && neighbor > index {
                    *cell = Cell::Land;
                }
            } else {
                let outflow = (own * axis_signs).dot(normal);
                has_inflow |= outflow < -MIN_CROSSING_SPEED * typical_speed;
                has_outflow |= outflow > MIN_CROSSING_SPEED * typical_speed;
            }
        }
    }
    if has_inflow && has_outflow {
        for (cell, &motion) in mask.cells_mut().iter_mut().zip(motion) {
            if motion == Vec2::ZERO {
                *cell = Cell::Land;
            }
        }
    }
    Ok(mask)
}
