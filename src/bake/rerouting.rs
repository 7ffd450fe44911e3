//! Updates an existing flow field after land was added to or removed from its mask.

use std::ops::ControlFlow;

use glam::Vec2;

use super::channels::Channels;
use super::correction::{Correction, MaskEdit};
use super::dilation::dilate_into_land;
use super::distance_field::DistanceField;
use super::error::{BakeError, check_field_length};
use super::field::{Baked, clamp_motion, find_largest_component, find_typical_speed, get_texels_per_uv};
use super::foam::trace_foam;
use super::mask::{Cell, Mask};
use super::poisson::TexelGrid;
use super::potential::{Options, bake_with_progress};
use super::solver::ignore_progress;

/// A texel keeps its value if it would change by less than this fraction of the typical speed.
const MIN_MOTION_CHANGE: f32 = 0.002;
const MIN_FOAM_CHANGE: f32 = 0.02;
/// A field contains the flow through its mask if that flow fits it with at least this factor.
const MIN_BAKED_SCALE: f32 = 0.05;

/// Changes a flow field around the texels in which the mask `after` differs from `before`.
///
/// The field may have any origin: its swirls, sources and speed profile stay, and texels far from
/// the edit keep their exact values. Only an edit that closes or opens a branch, or that moves an
/// inflow or outflow, changes the water that is connected to it. `motion` has the units of
/// [`Baked::motion`], and both it and `foam` have the size of the masks. The masks need no ports;
/// without them, water enters and leaves where it crosses an edge that does not `wrap`.
///
/// On an error nothing changes. [`BakeError::Blocked`] means that the edit dams the river.
pub fn reroute(
    motion: &mut [Vec2],
    foam: Option<&mut [f32]>,
    before: &Mask,
    after: &Mask,
    wrap: [bool; 2],
) -> Result<(), BakeError> {
    reroute_with_progress(motion, foam, before, after, wrap, &ignore_progress)
}

/// [`reroute`] with a callback that receives the fraction done of each solve, and cancels by returning `Break`.
pub fn reroute_with_progress(
    motion: &mut [Vec2],
    foam: Option<&mut [f32]>,
    before: &Mask,
    after: &Mask,
    wrap: [bool; 2],
    progress: &(dyn Fn(f32) -> ControlFlow<()> + Sync),
) -> Result<(), BakeError> {
    let size = before.size();
    check_edit(motion, foam.as_deref(), before, after)?;
    if before == after {
        return Ok(());
    }
    let after_channels = Channels::find(after).map(drop);
    if Channels::find(before).is_ok() {
        after_channels?;
    }

    let texels_per_uv = get_texels_per_uv(size);
    let old_velocity = select_water(before, motion.iter().map(|motion| motion * texels_per_uv));
    let edit = MaskEdit { grid: TexelGrid { size, wrap }, before, after, velocity: &old_velocity, progress };
    let changes_ports = before
        .cells()
        .iter()
        .zip(after.cells())
        .any(|(&old, &new)| old != new && (new.is_port() || (old.is_port() && new == Cell::Water)));
    let can_bake = after_channels.is_ok();
    let correction = if changes_ports && can_bake { None } else { Some(edit.compute_correction()?) };
    let mut change = match correction {
        Some(Correction { change, joins_components }) if !(joins_components && can_bake) => change,
        _ => compute_bake_difference(&edit)?,
    };

    for change in &mut change {
        *change /= texels_per_uv;
    }
    apply_change(motion, foam, before, after, &change, |new_motion| {
        let new_velocity = select_water(after, new_motion.iter().map(|motion| motion * texels_per_uv));
        compute_foam_change(&edit, &new_velocity)
    });
    Ok(())
}

/// Fails unless the fields and both masks have one size.
pub fn check_edit(
    motion: &[Vec2],
    foam: Option<&[f32]>,
    before: &Mask,
    after: &Mask,
) -> Result<(), BakeError> {
    let size = before.size();
    if after.size() != size {
        return Err(BakeError::MaskSize { actual: after.size(), expected: size });
    }
    check_field_length(size, motion.len())?;
    foam.map_or(Ok(()), |foam| check_field_length(size, foam.len()))
}

/// Adds `change` to `motion` where it is noticeable, and renews the rim of the land. `get_foam_change` receives
/// the new motion. New water has the change as its value.
pub fn apply_change(
    motion: &mut [Vec2],
    foam: Option<&mut [f32]>,
    before: &Mask,
    after: &Mask,
    change: &[Vec2],
    get_foam_change: impl FnOnce(&[Vec2]) -> Vec<f32>,
) {
    let is_new_water =
        |index: usize| before.cells()[index] == Cell::Land && after.cells()[index] != Cell::Land;
    let min_change = MIN_MOTION_CHANGE * find_typical_speed(motion);
    let limit = find_largest_component(motion).max(1.0);
    let mut new_motion = motion.to_vec();
    for (index, new_motion) in new_motion.iter_mut().enumerate() {
        if is_new_water(index) {
            *new_motion = clamp_motion(change[index], limit);
        } else if change[index].length() > min_change {
            *new_motion = clamp_motion(*new_motion + change[index], limit);
        }
    }
    let old_foam = foam.as_deref().map_or_else(|| vec![0.0; motion.len()], <[f32]>::to_vec);
    let mut new_foam = old_foam.clone();
    if foam.is_some() {
        for (index, change) in get_foam_change(&new_motion).into_iter().enumerate() {
            if is_new_water(index) {
                new_foam[index] = change.clamp(0.0, 1.0);
            } else if change.abs() > MIN_FOAM_CHANGE {
                new_foam[index] = (new_foam[index] + change).clamp(0.0, 1.0);
            }
        }
    }

    let old = dilate_water(before, motion.to_vec(), old_foam);
    let new = dilate_water(after, new_motion, new_foam);
    // A texel of land that holds the dilated value is a rim, and follows the water beside it.
    // Any other land, such as the still bank of a map from another tool, keeps its value.
    let is_rim = |index: usize| motion[index] != Vec2::ZERO || old.motion[index] == Vec2::ZERO;
    let is_replaced = Vec::from_iter((0..motion.len()).map(|index| {
        let is_old_land = before.cells()[index] == Cell::Land && after.cells()[index] == Cell::Land;
        !is_old_land || (is_rim(index) && new.motion[index] != old.motion[index])
    }));
    for (index, motion) in motion.iter_mut().enumerate().filter(|&(index, _)| is_replaced[index]) {
        *motion = new.motion[index];
    }
    for (index, foam) in foam.into_iter().flatten().enumerate().filter(|&(index, _)| is_replaced[index]) {
        *foam = new.foam[index];
    }
}

/// Returns `values` with zero on land and in place of values that are not finite.
fn select_water(mask: &Mask, values: impl Iterator<Item = Vec2>) -> Vec<Vec2> {
    let select = |(value, &cell): (Vec2, &Cell)| {
        if cell != Cell::Land && value.is_finite() { value } else { Vec2::ZERO }
    };
    values.zip(mask.cells()).map(select).collect()
}

/// Returns the field with its land replaced by the dilated rim, and by zero beyond that.
fn dilate_water(mask: &Mask, motion: Vec<Vec2>, foam: Vec<f32>) -> Baked {
    let mut field = Baked { size: mask.size(), motion, foam };
    // Ports count as water, so that they keep their values.
    let mut water = mask.clone();
    for (index, cell) in water.cells_mut().iter_mut().enumerate() {
        if *cell == Cell::Land {
            field.motion[index] = Vec2::ZERO;
            field.foam[index] = 0.0;
        } else {
            *cell = Cell::Water;
        }
    }
    dilate_into_land(&water, &mut field);
    field
}

/// Returns `bake(after) - bake(before)` in the solver's units. Both are scaled by the factor that
/// fits `bake(before)` to the field, so what was painted on top of the baked flow stays.
fn compute_bake_difference(edit: &MaskEdit) -> Result<Vec<Vec2>, BakeError> {
    let texels_per_uv = get_texels_per_uv(edit.grid.size);
    let bake_velocity = |mask: &Mask| {
        let baked = bake_with_progress(mask, Options::default(), edit.progress)?;
        Ok(select_water(mask, baked.motion.iter().map(|motion| motion * texels_per_uv)))
    };
    let mut change = bake_velocity(edit.after)?;
    let old_flow = match bake_velocity(edit.before) {
        Ok(old_flow) => old_flow,
        Err(error @ (BakeError::NotConverged { .. } | BakeError::Cancelled)) => return Err(error),
        Err(_) => return Ok(change),
    };
    let mut correlation = 0.0;
    let mut energy = 0.0;
    for (baked, actual) in old_flow.iter().zip(edit.velocity) {
        correlation += f64::from(baked.dot(*actual));
        energy += f64::from(baked.length_squared());
    }
    let scale = (correlation / energy).max(0.0) as f32;
    // A field that does not follow its mask's flow receives the new flow at full speed.
    let new_scale = if scale > MIN_BAKED_SCALE { scale } else { 1.0 };
    for (change, old_flow) in change.iter_mut().zip(old_flow) {
        *change = new_scale * *change - scale * old_flow;
    }
    Ok(change)
}

fn compute_foam_change(edit: &MaskEdit, new_velocity: &[Vec2]) -> Vec<f32> {
    let trace = |mask: &Mask, velocity| trace_foam(mask.size(), velocity, &DistanceField::from_mask(mask));
    let (old_foam, new_foam) =
        rayon::join(|| trace(edit.before, edit.velocity), || trace(edit.after, new_velocity));
    new_foam.iter().zip(old_foam).map(|(new, old)| new - old).collect()
}
