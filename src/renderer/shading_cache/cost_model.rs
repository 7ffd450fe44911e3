//! Decides whether a tile is worth its cost, and at which size.

use crate::mesh::Footprint;
use crate::vulkan::Context;

/// A group that covers fewer pixels cannot gain from the cache.
pub const MIN_PIXEL_COUNT: f32 = 131_072.0;
/// A tile has at least this many texels to a pixel's width, so that filtering twice does not blur.
/// That holds for small textures too, since warping can compress them without bound.
const OVERSAMPLING: f64 = 2.0;
/// At that oversampling, a tile that is repeated fewer times costs more than it saves.
pub const MIN_REPEAT_COUNT: f32 = (OVERSAMPLING * OVERSAMPLING) as f32;
const TILE_SIDES: [u32; 7] = [32, 64, 128, 256, 512, 1024, 2048];
/// Favours the current size, so that an oscillating camera does not allocate a tile each frame.
const HYSTERESIS: f64 = 1.1;

/// Costs in units of the saving from one pixel that is drawn from a tile instead of being shaded.
pub struct CostModel {
    per_tile: f64,
    per_texel: f64,
    /// Of computing one object's footprints.
    per_object: f32,
    anisotropy: f64,
}

/// Whether a tile of `side` texels has enough resolution for a band.
pub fn is_tile_sufficient(side: u32, footprint: &Footprint) -> bool {
    f64::from(side) * footprint.finest >= OVERSAMPLING
}

impl CostModel {
    pub fn new(context: &Context) -> Self {
        let anisotropy = context.features.anisotropy.into();
        if context.software {
            Self { per_tile: 100e3, per_texel: 2.0, per_object: 256.0, anisotropy }
        } else {
            Self { per_tile: 1.5e6, per_texel: 1.5, per_object: 8192.0, anisotropy }
        }
    }

    /// The pixels that a group must cover for its footprints to be worth computing.
    pub fn get_min_pixel_count(&self, object_count: usize) -> f32 {
        MIN_PIXEL_COUNT + self.per_object * object_count as f32
    }

    /// The band's pixels, weighted by the mean of one sample a fetch and the most that anisotropy takes.
    fn estimate_sample_count(&self, footprint: &Footprint) -> f64 {
        footprint.pixels * (footprint.coarsest / footprint.finest).max(1.0).min(self.anisotropy).midpoint(1.0)
    }

    /// Returns the side of the tile that saves most, if any within `max_texel_count` saves at all.
    pub fn select_tile_side(
        &self,
        footprints: &[Footprint],
        current_side: Option<u32>,
        max_texel_count: u32,
    ) -> Option<u32> {
        let mut best_side = None;
        let mut best_saving = 0.0;
        for side in TILE_SIDES.into_iter().filter(|side| side * side <= max_texel_count) {
            let served_bands = footprints.iter().filter(|footprint| is_tile_sufficient(side, footprint));
            let sample_count: f64 = served_bands.map(|footprint| self.estimate_sample_count(footprint)).sum();
            let weight = if current_side == Some(side) { HYSTERESIS } else { 1.0 };
            let saving = sample_count * weight - self.per_tile - self.per_texel * f64::from(side * side);
            if saving > best_saving {
                best_side = Some(side);
                best_saving = saving;
            }
        }
        best_side
    }
}
