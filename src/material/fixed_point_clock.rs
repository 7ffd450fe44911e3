//! Clocks that a shader evaluates from the frame's time with 32-bit integers, as exactly as the CPU does in
//! double precision. A draw of many materials needs that, since its push constants cannot hold all their phases.
//!
//! Time is a count of ticks. A clock's position is a binary fraction of its period of `FLOWMAT_CYCLE_COUNT`
//! cycles, so integer overflow wraps it. `evaluate_clock` in shaders/passes/merged.glsl is the other half.

use glam::{UVec2, UVec4};

use crate::shader_constants::flowmat::common::FLOWMAT_CYCLE_COUNT;

/// The highest power of two at which `MAX_TIME` fits an `i64`.
const TICKS_PER_SECOND: f64 = (1_u64 << 23) as f64;
/// Added to the ticks, so that negative times need no signed arithmetic.
const TICK_BIAS: u64 = 1 << 63;
/// One period in the fixed-point format.
const PERIOD: f64 = (1_u128 << 96) as f64;
/// The most that the shader loses by dropping low words, in units of the highest word.
const MAX_TRUNCATION_ERROR: u32 = 4;

/// Returns `time` in biased ticks, low word first.
pub fn encode_time(time: f64) -> UVec2 {
    let ticks = TICK_BIAS.wrapping_add_signed((time * TICKS_PER_SECOND).round() as i64);
    UVec2::new(ticks as u32, (ticks >> 32) as u32)
}

/// Only the low 96 bits are significant.
fn convert_to_fixed_point(cycles: f64) -> u128 {
    ((cycles / f64::from(FLOWMAT_CYCLE_COUNT) * PERIOD % PERIOD) as i128).cast_unsigned()
}

/// Encodes a clock that is at `start + rate * time` cycles. The result is its step for each tick, low word
/// first, and the highest word of its position at tick zero.
///
/// Every error is rounded up, so that a clock that is exactly at a whole cycle has a phase near 0 and not near 1.
pub fn encode_clock(rate: f64, start: f64) -> UVec4 {
    let cycles_per_tick = rate / TICKS_PER_SECOND;
    let step = convert_to_fixed_point(cycles_per_tick);
    let position = convert_to_fixed_point(start + 0.5 * cycles_per_tick.abs());
    let biased_position = position.wrapping_sub(step.wrapping_mul(TICK_BIAS.into()));
    let position_word = ((biased_position >> 64) as u32).wrapping_add(MAX_TRUNCATION_ERROR);
    UVec4::new(step as u32, (step >> 32) as u32, (step >> 64) as u32, position_word)
}
