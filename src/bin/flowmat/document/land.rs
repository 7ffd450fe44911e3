//! The land image, whose alpha is the coverage of a mask's land.

use glam::{UVec2, Vec2, Vec4};

use flowmat::bake::{Cell, Mask};
use flowmat::material::{ColorSpace, Pixels, Sampling, Wrap, iter_coordinates};

/// A land image whose alpha is within this distance of 0 or 1 has no bank at that point.
const COVERAGE_TOLERANCE: f32 = 0.02;

/// Whether a texel of a four-colour mask is land.
pub fn is_land_color(color: Vec4) -> bool {
    color.truncate().max_element() < 0.5
}

/// The texels to write to `land` after the texels `changed_positions` of `mask` became or ceased to be
/// land. Colour is unchanged, and so is alpha wherever filtering reads none of those texels.
pub fn compute_land_texels(land: &Pixels, mask: &Pixels, changed_positions: &[UVec2]) -> Vec<(UVec2, Vec4)> {
    // Bilinear filtering reads the four mask texels around the nearest corner.
    let mut corners = vec![];
    for position in changed_positions {
        corners.extend(iter_coordinates(UVec2::splat(2)).map(|offset| (position + offset).to_array()));
    }
    corners.sort_unstable();
    corners.dedup();
    let scale = land.size().as_vec2() / mask.size().as_vec2();
    let to_land_position = |point: Vec2| (point * scale - 0.5).ceil().as_uvec2().min(land.size());
    let mut texels = vec![];
    for corner in corners {
        let corner = UVec2::from(corner).as_vec2();
        let origin = to_land_position(corner - 0.5);
        for offset in iter_coordinates(to_land_position(corner + 0.5) - origin) {
            let position = origin + offset;
            let water_coverage = sample_at_texel(mask, position, land.size()).truncate().max_element();
            texels.push((position, land.at(position).with_w(1.0 - water_coverage)));
        }
    }
    texels
}

/// The mask that `land` shows, with the inflows and outflows of `mask`. Returns `None` if the two differ
/// only along banks, where resampling explains it.
pub fn reconstruct_mask(land: &Pixels, mask: &Mask) -> Option<Mask> {
    let mut reconstructed = mask.clone();
    let mut has_mismatch = false;
    for (position, cell) in iter_coordinates(mask.size()).zip(reconstructed.cells_mut()) {
        let coverage = sample_at_texel(land, position, mask.size()).w;
        let error = if *cell == Cell::Land { 1.0 - coverage } else { coverage };
        has_mismatch |= error > 1.0 - COVERAGE_TOLERANCE;
        if error > 0.5 {
            *cell = if *cell == Cell::Land { Cell::Water } else { Cell::Land };
        }
    }
    has_mismatch.then_some(reconstructed)
}

/// Samples `image` at the centre of the texel `position` of a grid of `grid_size` that covers it.
fn sample_at_texel(image: &Pixels, position: UVec2, grid_size: UVec2) -> Vec4 {
    let point = (position.as_vec2() + 0.5) / grid_size.as_vec2();
    let sampling = Sampling { wrap: [Wrap::Clamp; 2], ..Sampling::default() };
    image.sample(point.with_y(1.0 - point.y), sampling, ColorSpace::Gamma)
}
