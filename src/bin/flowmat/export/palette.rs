//! Reduces frames to 255 colours, with an ordered dither.

use std::sync::atomic::{AtomicU8, Ordering};

use super::clustering::{find_nearest, select_colors};

const COLOR_COUNT: usize = 255;
pub const TRANSPARENT_INDEX: u8 = COLOR_COUNT as u8;
/// The bits of each channel that index the table of nearest colours.
const LOOKUP_BITS: u32 = 6;
const DROPPED_BITS: u32 = u8::BITS - LOOKUP_BITS;
const BAYER_MATRIX: [[u8; 4]; 4] = [[0, 8, 2, 10], [12, 4, 14, 6], [3, 11, 1, 9], [15, 7, 13, 5]];

pub struct Palette {
    /// Red, green and blue.
    pub colors: Vec<[u8; 3]>,
    float_colors: Vec<[f32; 3]>,
    /// By the high `LOOKUP_BITS` of red, green and blue. An entry is `TRANSPARENT_INDEX` until its first use.
    nearest_indices: Vec<AtomicU8>,
    /// Added to each channel, by row and column.
    dither_offsets: [[i16; 4]; 4],
}

pub fn is_transparent(pixel: &[u8]) -> bool {
    pixel.get(3).is_some_and(|&alpha| alpha < 128)
}

impl Palette {
    pub fn from_samples(samples: &[[u8; 3]]) -> Self {
        let samples = if samples.is_empty() { &[[0; 3]] } else { samples };
        let colors = select_colors(samples, COLOR_COUNT);
        let mut palette = Self {
            float_colors: colors.iter().map(|color| color.map(f32::from)).collect(),
            colors,
            nearest_indices: (0..1 << (3 * LOOKUP_BITS)).map(|_| AtomicU8::new(TRANSPARENT_INDEX)).collect(),
            dither_offsets: [[0; 4]; 4],
        };
        let mut total_error = 0;
        for &sample in samples {
            let nearest = palette.colors[usize::from(palette.look_up(sample))];
            for (a, b) in nearest.into_iter().zip(sample) {
                total_error += usize::from(a.abs_diff(b));
            }
        }
        // In codes: about the distance between neighbouring colours.
        let amplitude = (total_error / samples.len()).clamp(3, 24) as i16;
        palette.dither_offsets =
            BAYER_MATRIX.map(|row| row.map(|rank| (2 * i16::from(rank) - 15) * amplitude / 32));
        palette
    }

    /// Returns the index of each pixel of an image that is `width` pixels wide.
    pub fn quantize_pixels<const CHANNEL_COUNT: usize>(&self, bytes: &[u8], width: usize) -> Vec<u8> {
        let pixels = bytes.as_chunks::<CHANNEL_COUNT>().0;
        let mut indices = Vec::with_capacity(pixels.len());
        for (row, offsets) in pixels.chunks(width).zip(self.dither_offsets.iter().cycle()) {
            indices.extend(row.iter().enumerate().map(|(x, pixel)| {
                if is_transparent(pixel) {
                    return TRANSPARENT_INDEX;
                }
                let dither =
                    |channel: usize| (i16::from(pixel[channel]) + offsets[x % 4]).clamp(0, 255) as u8;
                self.look_up([dither(0), dither(1), dither(2)])
            }));
        }
        indices
    }

    /// Returns the index of the colour nearest to the centre of the table cell of `color`.
    #[inline]
    fn look_up(&self, color: [u8; 3]) -> u8 {
        let get_cell = |channel: usize| usize::from(color[channel] >> DROPPED_BITS);
        let entry =
            &self.nearest_indices[(get_cell(0) << LOOKUP_BITS | get_cell(1)) << LOOKUP_BITS | get_cell(2)];
        let mut index = entry.load(Ordering::Relaxed);
        if index == TRANSPARENT_INDEX {
            index = self.find_nearest(color);
            entry.store(index, Ordering::Relaxed);
        }
        index
    }

    #[cold]
    fn find_nearest(&self, color: [u8; 3]) -> u8 {
        const CENTER_OFFSET: f32 = ((1 << DROPPED_BITS) - 1) as f32 / 2.0;
        let center = color.map(|code| f32::from(code >> DROPPED_BITS << DROPPED_BITS) + CENTER_OFFSET);
        find_nearest(&self.float_colors, center) as u8
    }
}
