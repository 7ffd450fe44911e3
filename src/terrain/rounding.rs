//! Rounds chosen values, so that they are short when written into a scene.

/// Rounds to two significant decimal digits.
pub(crate) fn round_to_two_digits(value: f32) -> f32 {
    round_to_two_digits_f64(value) as f32
}

/// Like [`round_to_two_digits`], for values that are stored in double precision.
pub(crate) fn round_to_two_digits_f64(value: f32) -> f64 {
    format!("{value:.1e}").parse().unwrap_or(value.into())
}

/// Rounds to the decimal position of the second significant digit of `scale`.
pub(super) fn round_to_scale(value: f32, scale: f32) -> f32 {
    if !scale.is_normal() {
        return value;
    }
    let step = 10.0_f64.powf(f64::from(scale).abs().log10().floor() - 1.0);
    ((f64::from(value) / step).round() * step) as f32
}
