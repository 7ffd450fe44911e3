//! Distinguishes heightmaps from masks and flow maps by their content.

use glam::{UVec2, Vec4};

use crate::material::Pixels;

/// The largest number of texels that are examined along each side.
const MAX_SAMPLES_PER_SIDE: u32 = 256;
/// The largest difference between the channels of a grey texel; it allows for lossy compression.
const MAX_CHROMA: f32 = 0.012;
const BIN_COUNT: usize = 64;
/// The number of bins at each end of the histogram that count as a mask's land or water.
const PLATEAU_BIN_COUNT: usize = 4;

/// Whether an image is a heightmap: grey, spatially coherent and continuous in tone.
///
/// A mask, even a blurred or noisy one, has a plateau at each end of its range, and a flow map is
/// not grey. Transparent texels are ignored.
pub fn is_heightmap(pixels: &Pixels) -> bool {
    let size = pixels.size();
    let get_texel = |x: u32, y: u32| pixels.texel(y as usize * size.x as usize + x as usize);
    let sample_counts = size.min(UVec2::splat(MAX_SAMPLES_PER_SIDE));
    let mut values = Vec::new();
    let mut colored_count = 0;
    let mut variation = 0.0;
    for row in 0..sample_counts.y {
        for column in 0..sample_counts.x {
            let position =
                UVec2::new(column, row).as_u64vec2() * size.as_u64vec2() / sample_counts.as_u64vec2();
            let position = position.as_uvec2();
            let texel = get_texel(position.x, position.y);
            if !is_visible(texel) {
                continue;
            }
            let color = texel.truncate();
            colored_count += usize::from(color.max_element() - color.min_element() > MAX_CHROMA);
            values.push(texel.x);
            let next = (position + 1).min(size - 1);
            let neighbor = get_texel(next.x, next.y);
            if is_visible(neighbor) {
                variation += (neighbor.x - texel.x).abs();
            }
        }
    }
    if values.is_empty() || colored_count * 1000 > values.len() {
        return false;
    }
    let lowest = values.iter().copied().fold(f32::INFINITY, f32::min);
    let range = values.iter().copied().fold(lowest, f32::max) - lowest;
    let is_coherent = variation / (values.len() as f32) < 0.1 * range;
    if !is_coherent {
        return false;
    }
    let mut histogram = [0.0; BIN_COUNT];
    for value in &values {
        let bin = ((value - lowest) / range * BIN_COUNT as f32) as usize;
        histogram[bin.min(BIN_COUNT - 1)] += 1.0 / values.len() as f32;
    }
    is_continuous_tone(&histogram)
}

fn is_visible(texel: Vec4) -> bool {
    texel.w >= 0.5 && texel.is_finite()
}

/// `histogram` spans the image's range and sums to 1.
fn is_continuous_tone(histogram: &[f32; BIN_COUNT]) -> bool {
    let occupied_bin_count = histogram.iter().filter(|&&fraction| fraction > 0.0).count();
    let low_fraction: f32 = histogram[..PLATEAU_BIN_COUNT].iter().sum();
    let high_fraction: f32 = histogram[BIN_COUNT - PLATEAU_BIN_COUNT..].iter().sum();
    let middle_fraction = 1.0 - low_fraction - high_fraction;
    // An island has one plateau, the sea, and almost no texels at its summit.
    let has_two_plateaus = middle_fraction < 0.6 && low_fraction.min(high_fraction) > 0.05 * middle_fraction;
    // A mask with a few tones, such as land, shallows and water, has nearly all texels in a few bins.
    let mut sorted = *histogram;
    sorted.sort_by(f32::total_cmp);
    let sparse_fraction: f32 = sorted[..BIN_COUNT - 4].iter().sum();
    occupied_bin_count >= 12
        && sparse_fraction > 0.08
        && !has_two_plateaus
        && compute_separability(histogram) < 0.9
}

/// Otsu's measure: the largest fraction of the variance that one threshold explains. It is 0.75
/// for a uniform distribution and 1 for two tones.
fn compute_separability(histogram: &[f32; BIN_COUNT]) -> f32 {
    let mean: f32 = histogram.iter().enumerate().map(|(bin, fraction)| bin as f32 * fraction).sum();
    let mut variance = 0.0;
    let mut lower_fraction = 0.0;
    let mut lower_moment = 0.0;
    let mut max_between_variance = 0.0_f32;
    for (bin, &fraction) in histogram.iter().enumerate() {
        let deviation = bin as f32 - mean;
        variance += fraction * deviation * deviation;
        lower_fraction += fraction;
        lower_moment += fraction * deviation;
        let weight = lower_fraction * (1.0 - lower_fraction);
        if weight > 1e-4 {
            max_between_variance = max_between_variance.max(lower_moment * lower_moment / weight);
        }
    }
    max_between_variance / variance
}
