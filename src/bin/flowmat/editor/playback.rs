//! The scene's clock.

use std::ops::RangeInclusive;
use std::time::Instant;

use flowmat::material::MAX_TIME;

pub const SPEED_RANGE: RangeInclusive<f64> = 1.0 / 64.0..=64.0;

/// `time` is a running sum, so pausing and changing `speed` never make it jump.
pub struct Playback {
    /// In seconds.
    pub time: f64,
    pub speed: f64,
    pub is_paused: bool,
    /// `None` if the last frame was paused.
    last_frame_at: Option<Instant>,
}

impl Default for Playback {
    fn default() -> Self {
        Self { time: 0.0, speed: 1.0, is_paused: false, last_frame_at: None }
    }
}

impl Playback {
    pub fn advance_to(&mut self, now: Instant) {
        if self.is_paused {
            self.last_frame_at = None;
        } else if let Some(last_frame_at) = self.last_frame_at.replace(now) {
            self.add_time((now - last_frame_at).as_secs_f64() * self.speed);
        }
    }

    pub fn add_time(&mut self, seconds: f64) {
        self.time = (self.time + seconds).clamp(-MAX_TIME, MAX_TIME);
    }

    pub fn multiply_speed(&mut self, factor: f64) {
        self.speed = (self.speed * factor).clamp(*SPEED_RANGE.start(), *SPEED_RANGE.end());
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn pausing_and_changing_speed_do_not_move_time() {
        let mut playback = Playback::default();
        let start = Instant::now();
        let advance = |playback: &mut Playback, seconds| {
            playback.advance_to(start + std::time::Duration::from_secs(seconds));
            playback.time
        };
        assert_eq!([0, 10].map(|seconds| advance(&mut playback, seconds)), [0.0, 10.0]);
        playback.multiply_speed(2.0);
        assert_eq!([10, 11].map(|seconds| advance(&mut playback, seconds)), [10.0, 12.0]);
        playback.is_paused = true;
        assert_eq!(advance(&mut playback, 12), 12.0);
        playback.is_paused = false;
        assert_eq!([100, 101].map(|seconds| advance(&mut playback, seconds)), [12.0, 14.0]);
    }
}
