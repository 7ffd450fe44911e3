//! A decoded flow map on a coarse grid, and the material settings that suit it.

use glam::{Mat2, UVec2, Vec2};

use crate::material::{ColorSpace, Flow, FlowAxes, Pixels, iter_coordinates};
use crate::terrain::{round_to_two_digits, round_to_two_digits_f64};

/// Gradients are taken between cell averages at this resolution, where 8-bit steps are negligible.
const MAX_GRID_SIDE: u32 = 128;
/// The largest uv displacement of water at the 90th percentile of speed.
const MAX_DISPLACEMENT: f32 = 0.15;
/// The speed of that water, in uv units a second.
const TARGET_SPEED: f32 = 0.07;

/// A flow map as a material decodes it, averaged on a coarse grid.
#[derive(Debug, Clone)]
pub struct MotionField {
    /// The cell counts along u and v.
    pub size: UVec2,
    /// The direction of the texture's motion in each cell, top row first. Full speed is 1.
    pub motion: Vec<Vec2>,
}

impl MotionField {
    /// Decodes `pixels` as `flow` does, after decoding them from sRGB if `srgb` is set.
    pub fn from_flow_map(pixels: &Pixels, flow: &Flow, srgb: bool) -> Self {
        let is_coarse = pixels.is_coarse();
        let pixels = &*pixels.decompressed();
        let color_space = if srgb && !pixels.is_float() { ColorSpace::Linear } else { ColorSpace::Gamma };
        let size = pixels.size().min(UVec2::splat(MAX_GRID_SIDE));
        let tap_counts = (pixels.size() / size).min(UVec2::splat(4));
        let mut motion = Vec::new();
        for cell in iter_coordinates(size) {
            let mut sum = Vec2::ZERO;
            for tap in iter_coordinates(tap_counts) {
                let texel =
                    pixels.at((2 * (cell * tap_counts + tap) + 1) * pixels.size() / (2 * size * tap_counts));
                sum += flow.motion(color_space.decode(texel), is_coarse);
            }
            motion.push(sum / tap_counts.element_product() as f32);
        }
        Self { size, motion }
    }

    /// Iterates over the cells' derivatives of motion, to the right and downwards.
    fn jacobians(&self) -> impl Iterator<Item = Mat2> {
        let get_motion = |cell: UVec2| self.motion[(cell.y * self.size.x + cell.x) as usize];
        let differentiate = move |cell: UVec2, axis: UVec2| {
            let from = cell.saturating_sub(axis);
            let to = (cell + axis).min(self.size - 1);
            let cell_distance = (to - from).element_sum().max(1);
            (get_motion(to) - get_motion(from)) * self.size.dot(axis) as f32 / cell_distance as f32
        };
        iter_coordinates(self.size)
            .map(move |cell| Mat2::from_cols(differentiate(cell, UVec2::X), differentiate(cell, UVec2::Y)))
    }

    /// Whether the divergence would be much smaller with one axis reversed.
    pub fn has_flipped_axis(&self) -> bool {
        let total_divergence = |sign: f32| {
            self.jacobians().map(|jacobian| (jacobian.x_axis.x - sign * jacobian.y_axis.y).abs()).sum::<f32>()
        };
        total_divergence(-1.0) < 0.7 * total_divergence(1.0)
    }

    /// Returns the message for a map that has a flipped axis under `axes`. It names both candidates,
    /// since they differ only in the direction of the whole flow.
    pub fn describe_flipped_axis(axes: FlowAxes) -> String {
        let mut candidates = Vec::new();
        for other in FlowAxes::ALL {
            if other.direction().dot(axes.direction()) == 0.0 {
                candidates.push(other.name());
            }
        }
        let candidates = candidates.join("\" or \"");
        format!(
            "read as \"{}\", water wells up and drains away; try flow_axes = \"{candidates}\"",
            axes.name()
        )
    }

    /// For each cell, how much a strength of 1 stretches or compresses the texture over a cycle.
    pub fn stretch(&self) -> Vec<f32> {
        self.jacobians().map(compute_largest_singular_value).collect()
    }

    /// The strength at which the texture folds in a tenth of the moving cells. Infinite for uniform flow.
    pub fn folding_strength(&self) -> f32 {
        1.0 / self.compute_moving_quantile(&self.stretch(), 0.9)
    }

    /// The 90th percentile of speed among the moving cells.
    pub fn speed_p90(&self) -> f32 {
        let speeds: Vec<f32> = self.motion.iter().map(|motion| motion.length()).collect();
        self.compute_moving_quantile(&speeds, 0.9)
    }

    /// Returns `flow` with the recommended strength and speed, or unchanged if nothing moves.
    pub fn tune_flow(&self, flow: Flow) -> Flow {
        match self.recommend_strength_and_speed() {
            Some((strength, speed)) => Flow { strength, speed, ..flow },
            None => flow,
        }
    }

    /// Returns a strength below folding and the speed that compensates for it, unless nothing moves.
    pub fn recommend_strength_and_speed(&self) -> Option<(f32, f64)> {
        let speed_p90 = self.speed_p90();
        if speed_p90 < 1e-6 {
            return None;
        }
        let strength = (0.6 * self.folding_strength()).min(MAX_DISPLACEMENT / speed_p90);
        let speed = (TARGET_SPEED / (strength * speed_p90)).min(1.5);
        Some((round_to_two_digits(strength), round_to_two_digits_f64(speed)))
    }

    /// Returns the `quantile` of `values` over the cells that exceed 2% of the maximum speed.
    fn compute_moving_quantile(&self, values: &[f32], quantile: f32) -> f32 {
        let threshold = self.motion.iter().map(|motion| motion.length()).fold(0.0, f32::max) * 0.02;
        let mut moving_values = Vec::new();
        for (&value, motion) in values.iter().zip(&self.motion) {
            if motion.length() > threshold {
                moving_values.push(value);
            }
        }
        select_quantile(&mut moving_values, quantile)
    }
}

fn compute_largest_singular_value(matrix: Mat2) -> f32 {
    let half_norm = (matrix.x_axis.length_squared() + matrix.y_axis.length_squared()) / 2.0;
    (half_norm + (half_norm * half_norm - matrix.determinant().powi(2)).max(0.0).sqrt()).sqrt()
}

/// The value below which the fraction `quantile` of `values` lies, or 0 if there are none. Reorders `values`.
pub(super) fn select_quantile(values: &mut [f32], quantile: f32) -> f32 {
    let index = (values.len() as f32 * quantile) as usize;
    if index < values.len() { *values.select_nth_unstable_by(index, f32::total_cmp).1 } else { 0.0 }
}
