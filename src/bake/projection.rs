//! Removes the sources and sinks of a painted field.

use std::ops::ControlFlow;

use glam::{UVec2, Vec2};

use super::error::{BakeError, check_field_length};
use super::field::{find_largest_component, get_texels_per_uv};
use super::poisson::{NORMALS, TexelEquation, TexelGrid, solve_poisson};
use super::solver::ignore_progress;
use crate::parallel;

/// The error at which the solver stops, as a fraction of the field's root mean square.
const TOLERANCE: f64 = 1e-4;

/// Changes `motion` as little as possible so that it has no divergence.
///
/// The units are those of [`Baked::motion`](super::Baked::motion). Along an axis that does not `wrap`, water
/// may cross the edges. Texels that are exactly zero are land, and stay so. If the result would
/// leave -1 to 1, all of it is scaled to fit.
///
/// It fails, and changes nothing, if `motion` does not fill `size` or the solver does not converge.
pub fn make_incompressible(size: UVec2, motion: &mut [Vec2], wrap: [bool; 2]) -> Result<(), BakeError> {
    make_incompressible_with_progress(size, motion, wrap, &ignore_progress)
}

/// [`make_incompressible`] with a callback that receives the fraction done, and cancels by returning `Break`.
pub fn make_incompressible_with_progress(
    size: UVec2,
    motion: &mut [Vec2],
    wrap: [bool; 2],
    progress: &(dyn Fn(f32) -> ControlFlow<()> + Sync),
) -> Result<(), BakeError> {
    check_field_length(size, motion.len())?;
    let grid = TexelGrid { size, wrap };
    let texels_per_uv = get_texels_per_uv(size);
    let velocity = Vec::from_iter(motion.iter().map(|motion| motion * texels_per_uv));
    let conductivity = Vec::from_iter(velocity.iter().map(|&velocity| f32::from(velocity != Vec2::ZERO)));
    let get_equation = |index: usize| {
        let mut equation = TexelEquation { source: 0.0, ground: 0.0 };
        for (neighbor, normal) in grid.get_neighbors(index).into_iter().zip(NORMALS) {
            match neighbor {
                None => {
                    equation.source += velocity[index].dot(normal);
                    equation.ground += 1.0;
                }
                Some(neighbor) if conductivity[neighbor] > 0.0 => {
                    equation.source += velocity[index].midpoint(velocity[neighbor]).dot(normal);
                }
                Some(_) => {}
            }
        }
        equation
    };
    let energy: f64 = velocity.iter().map(|velocity| f64::from(velocity.length_squared())).sum();
    let potential =
        solve_poisson(grid, &conductivity, get_equation, TOLERANCE * TOLERANCE * energy, progress)?;

    parallel::update_elements(motion, |index, motion| {
        if conductivity[index] <= 0.0 {
            return;
        }
        for (neighbor, normal) in grid.get_neighbors(index).into_iter().zip(NORMALS) {
            let excess_outflow = match neighbor {
                None => potential[index] as f32,
                Some(neighbor) if conductivity[neighbor] > 0.0 => {
                    (potential[index] - potential[neighbor]) as f32
                }
                Some(_) => velocity[index].dot(normal),
            };
            *motion -= excess_outflow * normal / (2.0 * texels_per_uv);
        }
    });
    let largest_component = find_largest_component(motion).max(1.0);
    for motion in motion {
        *motion /= largest_component;
    }
    Ok(())
}
