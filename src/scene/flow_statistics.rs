//! Measurements of a flow map's pixels.

use glam::{UVec2, Vec2, Vec4, Vec4Swizzles, uvec2};

use crate::material::{Pixels, iter_coordinates};
use crate::parallel;

/// Statistics are sampled on at most this many texels a side.
const MAX_SAMPLED_SIDE: u32 = 512;
/// 0.5 after the sRGB transfer function.
const ENCODED_HALF: f32 = 0.7354;
/// 0.5 after the inverse sRGB transfer function.
const DECODED_HALF: f32 = 0.2140;
/// Values closer than this, about three 8-bit codes, count as the same still value.
const STILL_TOLERANCE: f32 = 0.012;
/// The fraction of a signed map's texels that is at least negative or zero. Fewer are overshoot.
const MIN_SIGNED_FRACTION: f32 = 0.05;

/// An sRGB conversion that was wrongly applied to a flow map.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum SrgbError {
    /// Encoded as if it were a colour: still water lies near code 188.
    Encoded,
    /// Decoded as if it were a colour, and saved again: still water lies near code 55.
    Decoded,
}

/// Measurements of an image, interpreted as a flow map.
#[derive(Debug, Clone, PartialEq)]
pub struct FlowMapStatistics {
    /// The minimum of each channel.
    pub low: Vec4,
    /// The maximum of each channel.
    pub high: Vec4,
    /// The value that most likely encodes zero velocity.
    pub still_value: f32,
    /// The fraction of texels that have `still_value`.
    pub still_fraction: f32,
    /// Whether opposite edges match, along u and v.
    pub is_tileable: [bool; 2],
    /// The sRGB conversion that `still_value` indicates.
    pub srgb_error: Option<SrgbError>,
    /// Whether the texels are unit vectors with blue pointing out.
    pub is_normal_map: bool,
}

impl FlowMapStatistics {
    /// Measures `pixels`.
    pub fn measure(pixels: &Pixels) -> Self {
        let pixels = &*pixels.decompressed();
        let (low, high) = measure_range(pixels);
        let samples = sample_texels(pixels);
        let still_value = estimate_still_value(&samples, low.xy(), high.xy(), pixels.is_coarse());
        let tolerance =
            if pixels.is_coarse() { 0.6 / 255.0 } else { 1e-3 * (high - low).xy().max_element() + 2e-5 };
        let is_still = |texel: Vec4| (texel.xy() - still_value).abs().max_element() <= tolerance;
        let srgb_error = if (still_value - ENCODED_HALF).abs() < STILL_TOLERANCE {
            Some(SrgbError::Encoded)
        } else if (still_value - DECODED_HALF).abs() < STILL_TOLERANCE {
            Some(SrgbError::Decoded)
        } else {
            None
        };
        Self {
            low,
            high,
            still_value,
            still_fraction: compute_mean(&samples, |texel| is_still(texel).into()),
            is_tileable: [0, 1].map(|axis| is_tileable(pixels, axis)),
            srgb_error,
            is_normal_map: is_normal_map(&samples),
        }
    }
}

/// Whether `pixels` store velocity from -1 to 1, so that 0 is still. A float map that is centred on 0.5
/// and overshoots below 0 is not signed.
pub fn is_signed_flow_map(pixels: &Pixels) -> bool {
    pixels.is_float() && are_samples_signed(&sample_texels(&pixels.decompressed()))
}

fn are_samples_signed(samples: &[Vec4]) -> bool {
    let measure_still_fraction = |still_value: f32| {
        compute_mean(samples, |texel| {
            texel.xy().abs_diff_eq(Vec2::splat(still_value), STILL_TOLERANCE).into()
        })
    };
    let negative_fraction =
        compute_mean(samples, |texel| (texel.xy().min_element() < -STILL_TOLERANCE).into());
    let signed_fraction = negative_fraction + measure_still_fraction(0.0);
    negative_fraction > 0.0 && signed_fraction > MIN_SIGNED_FRACTION.max(measure_still_fraction(0.5))
}

/// Returns the texels on a regular grid of at most [`MAX_SAMPLED_SIDE`] a side.
fn sample_texels(pixels: &Pixels) -> Vec<Vec4> {
    let size = pixels.size();
    let sample_counts = size.min(UVec2::splat(MAX_SAMPLED_SIDE));
    let mut samples = Vec::new();
    for position in iter_coordinates(sample_counts) {
        samples.push(pixels.at((2 * position + 1) * size / (2 * sample_counts)));
    }
    samples
}

/// Returns the minimum and maximum of each channel.
fn measure_range(pixels: &Pixels) -> (Vec4, Vec4) {
    const EMPTY_RANGE: (Vec4, Vec4) = (Vec4::INFINITY, Vec4::NEG_INFINITY);
    let width = pixels.size().x as usize;
    let merge_ranges = |a: (Vec4, Vec4), b: (Vec4, Vec4)| (a.0.min(b.0), a.1.max(b.1));
    let measure_row = |row: usize| {
        let texels = (row * width..(row + 1) * width).map(|index| pixels.texel(index));
        texels.map(|texel| (texel, texel)).fold(EMPTY_RANGE, merge_ranges)
    };
    parallel::map(0..pixels.size().y as usize, measure_row).into_iter().fold(EMPTY_RANGE, merge_ranges)
}

fn compute_mean(samples: &[Vec4], measure: impl Fn(Vec4) -> f32) -> f32 {
    let sum: f64 = samples.iter().map(|&texel| f64::from(measure(texel))).sum();
    (sum / samples.len() as f64) as f32
}

fn compute_median(samples: &[Vec4], channel: usize) -> f32 {
    let mut values: Vec<f32> = samples.iter().map(|texel| texel[channel]).collect();
    *values.select_nth_unstable_by(samples.len() / 2, f32::total_cmp).1
}

/// Returns 0.5 unless the samples give strong evidence for another value.
fn estimate_still_value(samples: &[Vec4], low: Vec2, high: Vec2, is_coarse: bool) -> f32 {
    if are_samples_signed(samples) {
        return 0.0;
    }
    let is_plausible = |value: f32| (0.1..0.9).contains(&value) && (value - 0.5).abs() > STILL_TOLERANCE;
    let mut grey_histogram = [0usize; 256];
    for texel in samples {
        if (texel.x - texel.y).abs() < 0.002 {
            grey_histogram[usize::from((texel.x * 255.0).round() as u8)] += 1;
        }
    }
    // Over 5% of the map has one grey value, and other texels lie on both sides of it.
    let mode = (26..230).max_by_key(|&code| grey_histogram[code]).unwrap_or(128);
    let grey = mode as f32 / 255.0;
    let is_bracketed = low.min_element() < grey - 0.02 && high.max_element() > grey + 0.02;
    if grey_histogram[mode] * 20 > samples.len() && is_bracketed {
        if !is_plausible(grey) {
            return 0.5;
        }
        let exact =
            samples.iter().find(|texel| !is_coarse && (texel.xy() - grey).abs().max_element() < 0.002);
        return exact.map_or(grey, |texel| texel.x);
    }
    // Both channels are symmetric about one value, as in a vortex.
    let midpoint = low.midpoint(high);
    let medians = Vec2::new(compute_median(samples, 0), compute_median(samples, 1));
    let is_centered_on = |center: Vec2, value: f32| {
        (center - value).abs().max_element() < STILL_TOLERANCE && (high - low).min_element() > 0.1
    };
    for half in [ENCODED_HALF, DECODED_HALF] {
        if is_centered_on(medians, half) {
            return half;
        }
    }
    let value = midpoint.x;
    if is_plausible(value) && is_centered_on(midpoint, value) && is_centered_on(medians, value) {
        value
    } else {
        0.5
    }
}

/// Whether the difference across the edge of `axis` is comparable to those between adjacent texels.
fn is_tileable(pixels: &Pixels, axis: usize) -> bool {
    let last = pixels.size()[axis] - 1;
    let edge_length = pixels.size()[1 - axis];
    let get_texel =
        |along, across| pixels.at(if axis == 0 { uvec2(along, across) } else { uvec2(across, along) }).xy();
    let mean_difference = |from: u32, to: u32| {
        let differences =
            (0..edge_length).map(|across| get_texel(from, across).distance(get_texel(to, across)));
        differences.sum::<f32>() / edge_length as f32
    };
    let adjacent = mean_difference(0, last.min(1)) + mean_difference(last.saturating_sub(1), last);
    mean_difference(last, 0) <= 1.5 * adjacent + 1.0 / 255.0
}

fn is_normal_map(samples: &[Vec4]) -> bool {
    let mean_blue = compute_mean(samples, |texel| texel.z);
    let length_error = |texel: Vec4| ((2.0 * texel.xyz() - 1.0).length() - 1.0).abs();
    // A weak flow map with a full blue channel is near unit length too, but its blue is constant.
    let error = compute_mean(samples, length_error);
    let constant_blue_error = compute_mean(samples, |texel| length_error(texel.with_z(mean_blue)));
    mean_blue > 0.7 && error < 0.03 && error < 0.7 * constant_blue_error
}
