//! Extends the water's values outwards, so that texture filtering leaves no still rim.

use super::field::Baked;
use super::mask::{Cell, Mask};
use crate::image::dilate;

/// The number of texels of land that take the values beside them.
pub const DILATION_RADIUS: usize = 4;

/// Fills all inflows and outflows, and then the rim of the land.
pub fn dilate_into_land(mask: &Mask, baked: &mut Baked) {
    let cells = mask.cells();
    let mut is_known = Vec::from_iter(cells.iter().map(|&cell| cell == Cell::Water));
    dilate_field(baked, &mut is_known, usize::MAX, |index| cells[index].is_port());
    dilate_field(baked, &mut is_known, DILATION_RADIUS, |_| true);
}

/// Sets `layer_count` layers of the texels that satisfy `can_fill` to the mean of their known neighbours.
pub fn dilate_field(
    baked: &mut Baked,
    is_known: &mut [bool],
    layer_count: usize,
    can_fill: impl Fn(usize) -> bool,
) {
    dilate(baked.size, is_known, layer_count, can_fill, |index, sources| {
        let sum: glam::Vec3 =
            sources.iter().map(|&source| baked.motion[source].extend(baked.foam[source])).sum();
        let mean = sum / sources.len() as f32;
        baked.motion[index] = mean.truncate();
        baked.foam[index] = mean.z;
    });
}
