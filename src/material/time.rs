//! Time stays in double precision here, and reaches shaders already wrapped.

use glam::{DVec2, Vec2};

use super::definition::KindDefinition;
use crate::shader_block::shader_block;
use crate::shader_constants::flowmat::common::FLOWMAT_CYCLE_COUNT;

/// The largest time in seconds, either side of zero: some thirty thousand years.
pub const MAX_TIME: f64 = 1e12;

const CYCLE_COUNT: f64 = FLOWMAT_CYCLE_COUNT as f64;
const SCROLL_PERIOD: f64 = crate::shader_constants::flowmat::effects::FLOWMAT_SCROLL_PERIOD as f64;

shader_block! {
    /// A material's time as shaders take it: `FlowmatPhases` in GLSL, 16 bytes.
    pub struct Phases {
        /// How far the material's two clocks are through their cycles, 0 to 1.
        phase: [f32; 2],
        /// Whole cycles of the first clock, modulo 240.
        cycle: f32,
        /// Padding.
        unused: f32,
    }
}

impl Phases {
    /// Its bytes, to push.
    pub fn as_bytes(&self) -> &[u8] {
        bytemuck::bytes_of(self)
    }
}

/// The phase offsets that a running material's clocks have accumulated through changes of speed.
#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct Clock {
    offsets: [f64; 2],
    scroll_offset: DVec2,
}

impl Clock {
    pub fn get_phases(&self, kind: &dyn KindDefinition, time: f64) -> Phases {
        let rates = kind.get_clock_rates();
        let start_phases = kind.get_start_phases();
        let cycles = [0, 1].map(|index| rates[index] * time + start_phases[index] + self.offsets[index]);
        Phases {
            phase: cycles.map(|cycles| (cycles - cycles.floor()) as f32),
            cycle: cycles[0].floor().rem_euclid(CYCLE_COUNT) as f32,
            unused: 0.0,
        }
    }

    /// Returns the distance scrolled at `rate` tiles a second, wrapped to -1..1.
    pub fn get_scroll(&self, rate: DVec2, time: f64) -> Vec2 {
        let distance = rate * time + self.scroll_offset;
        (distance - SCROLL_PERIOD * (distance / SCROLL_PERIOD + 0.5).floor()).as_vec2()
    }

    /// Returns the positions at time zero of the kind's two clocks, then of the scroll in u and in v.
    pub fn get_start_positions(&self, kind: &dyn KindDefinition) -> [f64; 4] {
        let clocks = DVec2::from(kind.get_start_phases()) + DVec2::from(self.offsets);
        [clocks.x, clocks.y, self.scroll_offset.x, self.scroll_offset.y]
    }

    pub fn has_scroll_offset(&self) -> bool {
        self.scroll_offset != DVec2::ZERO
    }

    /// Keeps the scroll at `time` unchanged while its rate changes.
    pub fn rebase_scroll(&mut self, old_rate: DVec2, new_rate: DVec2, time: f64) {
        self.scroll_offset = (self.scroll_offset + (old_rate - new_rate) * time) % SCROLL_PERIOD;
    }

    /// Keeps the phases at `time` unchanged while the rates change from those of `old` to those of `new`.
    pub fn rebase(&mut self, old: &dyn KindDefinition, new: &dyn KindDefinition, time: f64) {
        let old_rates = old.get_clock_rates();
        let new_rates = new.get_clock_rates();
        for (index, offset) in self.offsets.iter_mut().enumerate() {
            *offset = (*offset + (old_rates[index] - new_rates[index]) * time) % CYCLE_COUNT;
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::material::kinds::water::Water;

    proptest! {
        #![proptest_config(crate::property::create_config(64))]

        #[test]
        fn a_change_of_speed_never_jumps(changes in prop::collection::vec((0.0..1e5, -2.0..2.0), 1..50)) {
            let mut clock = Clock::default();
            let mut water = Water { noise_speed: 0.3, ..Water::default() };
            let mut time = 0.0;
            for (interval, noise_speed) in changes {
                time += interval;
                let before = clock.get_phases(&water, time);
                let changed_water = Water { noise_speed, ..water };
                clock.rebase(&water, &changed_water, time);
                water = changed_water;
                for (before, after) in before.phase.into_iter().zip(clock.get_phases(&water, time).phase) {
                    prop_assert!(((after - before + 0.5).rem_euclid(1.0) - 0.5).abs() < 1e-6);
                }
            }
        }
    }
}
