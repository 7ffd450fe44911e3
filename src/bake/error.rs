//! The errors of the solvers and of reading a mask.

use glam::UVec2;

use super::mask_color::MaskColor;

/// Why no flow could be computed.
#[derive(Debug, Clone, Copy, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum BakeError {
    /// A field does not have one value for each texel, or has no texels.
    #[error("the field has {actual} values; expected one for each texel of {}x{}", size.x, size.y)]
    FieldLength {
        /// The number of values given.
        actual: usize,
        /// The size that they must fill.
        size: UVec2,
    },
    /// Two masks of one field differ in size.
    #[error("the mask is {}x{}; expected {}x{}", actual.x, actual.y, expected.x, expected.y)]
    MaskSize {
        /// The size of the second mask.
        actual: UVec2,
        /// The size of the first mask.
        expected: UVec2,
    },
    /// No texel is water.
    #[error("there is no water; paint it white")]
    NoWater,
    /// No texel is an inflow.
    #[error("there is no inflow; paint it red")]
    NoInflow,
    /// No texel is an outflow.
    #[error("there is no outflow; paint it blue")]
    NoOutflow,
    /// No water connects an inflow to an outflow.
    #[error(
        "the channel is blocked: no water connects an inflow to an outflow; paint a channel between them"
    )]
    Blocked,
    /// The progress callback returned `Break`.
    #[error("the solve was cancelled")]
    Cancelled,
    /// The iteration limit was reached.
    #[error(
        "solver did not converge in {iteration_count} iterations (residual {residual}); widen the narrowest channels"
    )]
    NotConverged {
        /// The number of iterations that were run.
        iteration_count: usize,
        /// The final residual as a fraction of the first.
        residual: f32,
    },
}

pub fn check_field_length(size: UVec2, actual: usize) -> Result<(), BakeError> {
    if actual == 0 || actual as u64 != size.as_u64vec2().element_product() {
        return Err(BakeError::FieldLength { actual, size });
    }
    Ok(())
}

/// Why an image cannot be read as a mask.
#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum MaskError {
    /// Either of two colours could be the water.
    #[error("the water is ambiguous: it could be {first} or {second}")]
    Ambiguous {
        /// The more likely colour.
        first: MaskColor,
        /// The other colour.
        second: MaskColor,
    },
    /// The requested colour of the water does not occur.
    #[error("no part of the mask is {requested}; the nearest colour is {nearest}")]
    ColorNotFound {
        /// The colour that was asked for.
        requested: MaskColor,
        /// The most similar colour of the image.
        nearest: MaskColor,
    },
    /// The image has no clear boundary between water and land.
    #[error(
        "it looks like a photograph or a texture, not a mask: only {flat_percent}% of the would-be water \
         has a uniform colour; paint the water in one colour"
    )]
    ContinuousTone {
        /// The percentage of the water that has one of its main colours.
        flat_percent: u32,
    },
}
