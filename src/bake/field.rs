//! A flow field, and its units.

use glam::{UVec2, Vec2, Vec4, vec2};
use rayon::prelude::*;

use crate::material::{FlowAxes, Pixels, Texels};
use crate::parallel;

/// The largest speed that a flow map holds, as a multiple of the typical speed.
pub const MAX_SPEED_RATIO: f32 = 5.0;
/// The low bits of an `f32` that the speed histogram ignores. That leaves 32 bins an octave.
const HISTOGRAM_SHIFT: u32 = 18;
const TEXELS_PER_TASK: usize = 1 << 16;

/// A flow map, top row first.
#[derive(Debug, Clone, PartialEq)]
pub struct Baked {
    /// Width and height.
    pub size: UVec2,
    /// The velocity in uv units with v up, scaled to use -1 to 1.
    pub motion: Vec<Vec2>,
    /// From 0 to 1.
    pub foam: Vec<f32>,
}

impl Baked {
    /// Encodes it as a 16-bit flow map for `axes`, with foam in blue. Fails if the fields do not fill `size`.
    pub fn to_pixels(&self, axes: FlowAxes) -> crate::Result<Pixels> {
        let texels = self.encode_texels(axes, |color| (color * 65535.0 + 0.5).as_u16vec4().to_array());
        Pixels::new(self.size.x, self.size.y, Texels::U16(texels))
    }

    /// Returns `encode` of each texel's colour, whose channels run from 0 to 1.
    pub fn encode_texels<T: Send + bytemuck::Zeroable>(
        &self,
        axes: FlowAxes,
        encode: impl Fn(Vec4) -> T + Sync,
    ) -> Vec<T> {
        parallel::create_elements(self.motion.len().min(self.foam.len()), |index| {
            encode(encode_color(self.motion[index], self.foam[index], axes))
        })
    }
}

/// The colour of a flow map for `axes` that shows `motion` and `foam`.
pub fn encode_color(motion: Vec2, foam: f32, axes: FlowAxes) -> Vec4 {
    Vec4::from((motion * axes.direction() / 2.0 + 0.5, foam, 1.0))
}

/// The factor from uv units to the solver's, which are texels rightwards and downwards. It is
/// normalised so that the longer side has a factor of 1.
pub fn get_texels_per_uv(size: UVec2) -> Vec2 {
    size.as_vec2() * vec2(1.0, -1.0) / size.max_element() as f32
}

pub fn find_largest_component(motion: &[Vec2]) -> f32 {
    let reduce_chunk = |chunk: &[Vec2]| chunk.iter().fold(Vec2::ZERO, |largest, v| largest.max(v.abs()));
    parallel::map(motion.chunks(TEXELS_PER_TASK), reduce_chunk)
        .into_iter()
        .fold(Vec2::ZERO, Vec2::max)
        .max_element()
}

/// Shortens `motion` until no component exceeds `limit`, keeping its direction.
pub fn clamp_motion(motion: Vec2, limit: f32) -> Vec2 {
    motion / (motion.abs().max_element() / limit).max(1.0)
}

/// Converts the solver's velocities to uv units from -1 to 1. The fastest texel just fits, unless
/// that would leave the typical water nearly still; then jets and corners are clamped.
pub fn scale_to_range(size: UVec2, velocity: &mut [Vec2]) {
    let uv_per_texel = get_texels_per_uv(size).recip();
    parallel::update_elements(velocity, |_, velocity| *velocity *= uv_per_texel);
    let limit = find_largest_component(velocity).min(MAX_SPEED_RATIO * find_typical_speed(velocity));
    let scale = limit.max(f32::MIN_POSITIVE).recip();
    parallel::update_elements(velocity, |_, velocity| *velocity = clamp_motion(*velocity * scale, 1.0));
}

/// Returns the median of the largest component, weighted by itself. That is about the median along
/// a streamline, so neither a short jet nor a backwater of any area moves it.
pub fn find_typical_speed(motion: &[Vec2]) -> f32 {
    let create_histogram = || vec![0u32; 1 << (31 - HISTOGRAM_SHIFT)];
    let count_chunk = |mut counts: Vec<u32>, chunk: &[Vec2]| {
        for motion in chunk.iter().filter(|motion| **motion != Vec2::ZERO && motion.is_finite()) {
            counts[(motion.abs().max_element().to_bits() >> HISTOGRAM_SHIFT) as usize] += 1;
        }
        counts
    };
    let add_histograms = |a: Vec<u32>, b: Vec<u32>| a.iter().zip(b).map(|(a, b)| a + b).collect();
    let counts =
        motion.par_chunks(TEXELS_PER_TASK).fold(create_histogram, count_chunk).reduce_with(add_histograms);
    let mut cumulative = vec![];
    let mut total = 0.0;
    for (bin, count) in counts.into_iter().flatten().enumerate().filter(|&(_, count)| count > 0) {
        let speed = f32::from_bits((bin as u32) << HISTOGRAM_SHIFT);
        total += f64::from(speed) * f64::from(count);
        cumulative.push((speed, total));
    }
    cumulative.into_iter().find(|&(_, sum)| sum >= total / 2.0).map_or(0.0, |(speed, _)| speed)
}
