//! The tile grid on which image edits are stored and compared.

use glam::UVec2;

use flowmat::material::{Pixels, iter_coordinates};
use flowmat::scene::ImageRegion;

/// The side of a tile, in texels.
pub const TILE_SIZE: u32 = 64;

/// The first texel of a tile. It is an array because `UVec2` is not `Ord`.
pub type TileOrigin = [u32; 2];

pub fn get_tile_origin(position: UVec2) -> TileOrigin {
    (position / TILE_SIZE * TILE_SIZE).into()
}

/// The tiles that `region` intersects.
pub fn list_tiles(region: ImageRegion) -> impl Iterator<Item = TileOrigin> {
    let first_tile = region.origin / TILE_SIZE;
    let tile_count = (region.end + TILE_SIZE - 1) / TILE_SIZE - first_tile;
    iter_coordinates(tile_count).map(move |offset| ((first_tile + offset) * TILE_SIZE).into())
}

/// A copy of one tile. Tiles at the right and bottom edges may be smaller than [`TILE_SIZE`].
pub fn crop_tile(pixels: &Pixels, origin: TileOrigin) -> Pixels {
    let origin = UVec2::from(origin);
    pixels.crop(origin, origin + TILE_SIZE)
}

pub fn get_whole_region(pixels: &Pixels) -> ImageRegion {
    ImageRegion { origin: UVec2::ZERO, end: pixels.size() }
}

/// Grows `bounds` to contain `region`.
pub fn extend_bounds(bounds: &mut Option<ImageRegion>, region: ImageRegion) {
    let bounds = bounds.get_or_insert(region);
    bounds.origin = bounds.origin.min(region.origin);
    bounds.end = bounds.end.max(region.end);
}

/// Removes duplicates, and replaces the regions with their bounds unless that is more than twice their area.
pub fn coalesce_regions(regions: &mut Vec<ImageRegion>) {
    regions.sort_unstable_by_key(|region| region.origin.to_array());
    regions.dedup();
    let get_area = |region: &ImageRegion| (region.end - region.origin).as_u64vec2().element_product();
    let mut bounds = None;
    for &region in regions.iter() {
        extend_bounds(&mut bounds, region);
    }
    let total_area: u64 = regions.iter().map(get_area).sum();
    if let Some(bounds) = bounds.filter(|bounds| get_area(bounds) <= 2 * total_area) {
        *regions = vec![bounds];
    }
}
