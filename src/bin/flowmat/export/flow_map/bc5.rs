//! BC5 compression that keeps still water still. A general encoder minimises the mean error, and so moves
//! the still texels of every block along a shore.

use flowmat::material::{Codec, Texels, iter_coordinates};
use glam::{UVec2, Vec2};
use rayon::prelude::*;

/// The intervals between the eight values of a block's palette.
const STEP_COUNT: f32 = 7.0;

/// One channel of a block, as eight evenly spaced codes from `low` to `high`.
#[derive(Clone, Copy)]
struct Palette {
    low: f32,
    high: f32,
}

impl Palette {
    fn get_code(self, step: f32) -> f32 {
        self.low + (self.high - self.low) * step / STEP_COUNT
    }

    fn find_nearest_step(self, code: f32) -> f32 {
        (STEP_COUNT * (code - self.low) / (self.high - self.low).max(1.0)).round().clamp(0.0, STEP_COUNT)
    }

    fn quantize(self, code: f32) -> f32 {
        self.get_code(self.find_nearest_step(code))
    }

    fn encode_block(self, codes: &[f32; 16]) -> [u8; 8] {
        let mut bits = self.high as u64 | (self.low as u64) << 8;
        for (texel_index, &code) in codes.iter().enumerate() {
            // Index 0 is `high`, 1 is `low`, and the rest descend. Equal endpoints select another mode,
            // in which 0 is still the endpoint.
            let index = match self.find_nearest_step(code) as u64 {
                _ if self.high == self.low => 0,
                7 => 0,
                0 => 1,
                step => 8 - step,
            };
            bits |= index << (16 + 3 * texel_index);
        }
        bits.to_le_bytes()
    }
}

/// Compresses `values`, from 0 to 1, with a full mip chain.
pub fn compress_bc5(mut size: UVec2, mut values: Vec<Vec2>, still_value: Vec2) -> Texels {
    let levels = size.max_element().bit_width();
    let mut bytes = Vec::new();
    for _ in 0..levels {
        let get_value = |position: UVec2| {
            let position = position.min(size - 1);
            values[(position.y * size.x + position.x) as usize]
        };
        let block_count = (size + 3) / 4;
        let compress_block = |block_index: u32| {
            let origin = 4 * UVec2::new(block_index % block_count.x, block_index / block_count.x);
            let texels: [Vec2; 16] = std::array::from_fn(|index| {
                get_value(origin + UVec2::new(index as u32 % 4, index as u32 / 4))
            });
            [0, 1].map(|channel| {
                let codes = texels.map(|texel| 255.0 * texel[channel].clamp(0.0, 1.0));
                select_palette(&codes, 255.0 * still_value[channel]).encode_block(&codes)
            })
        };
        let blocks: Vec<_> = (0..block_count.element_product()).into_par_iter().map(compress_block).collect();
        bytes.extend(blocks.as_flattened().as_flattened());

        let next_size = (size / 2).max(UVec2::ONE);
        let average_texels = |position: UVec2| {
            let corner = position * size / next_size;
            let [top, bottom] =
                [corner, corner + UVec2::Y].map(|left| get_value(left) + get_value(left + UVec2::X));
            0.25 * (top + bottom)
        };
        values = iter_coordinates(next_size).map(average_texels).collect();
        size = next_size;
    }
    Texels::Blocks { codec: Codec::Bc5, levels, bytes }
}

/// The palette with the least error among those that hold `still_code`, if a texel has that code.
fn select_palette(codes: &[f32; 16], still_code: f32) -> Palette {
    let min = codes.iter().copied().fold(255.0, f32::min);
    let max = codes.iter().copied().fold(0.0, f32::max);
    let mut best_palette = Palette { low: min.round(), high: max.round() };
    if min == max || !codes.contains(&still_code) {
        return best_palette;
    }
    // Between codes 127 and 128, any value is read as still.
    let tolerance = (still_code - still_code.round()).abs() + 1e-3;
    let mut best_error = f32::INFINITY;
    let mut try_palette = |low: f32, high: f32| {
        let palette = Palette { low: low.round().max(0.0), high: high.round().min(255.0) };
        if palette.low <= palette.high && (palette.quantize(still_code) - still_code).abs() <= tolerance {
            let error = codes.iter().map(|&code| (palette.quantize(code) - code).powi(2)).sum();
            if error < best_error {
                best_error = error;
                best_palette = palette;
            }
        }
    };
    // As an endpoint, the still code is exact on every decoder, so it wins ties.
    try_palette(still_code + 0.25, max.max(still_code + 0.25));
    try_palette(min.min(still_code - 0.25), still_code - 0.25);
    for still_step in 1..STEP_COUNT as u32 {
        let steps_below = still_step as f32;
        let steps_above = STEP_COUNT - steps_below;
        let spacing = ((still_code - min) / steps_below).max((max - still_code) / steps_above);
        for offset in -3..=3 {
            let low = (still_code - spacing * steps_below).round().max(0.0) + offset as f32;
            try_palette(low, still_code + (still_code - low) * steps_above / steps_below);
        }
    }
    best_palette
}
