//! Runs live water in the test host's frames.

use ash::vk::Format;
use flowmat::simulation::{Domain, FlowField, LiveOptions, LiveWater};

use crate::gpu::fixture::RendererFixture;
use crate::gpu::host::IN_FLIGHT;

pub const FRAME_DURATION: f64 = 1.0 / 60.0;
pub const IMAGE_SIDE: usize = 128;

pub struct LiveFixture {
    pub water: LiveWater,
    pub gpu: RendererFixture,
    pub time: f64,
}

impl LiveFixture {
    pub fn new(domain: &Domain) -> Self {
        let mut gpu = RendererFixture::new(false, (IMAGE_SIDE, IMAGE_SIDE), Format::R8G8B8A8_UNORM);
        let water = LiveWater::new(&mut gpu.renderer, domain, LiveOptions::default()).unwrap();
        // The water starts at its first frame, whatever time that shows.
        Self { water, gpu, time: 1000.0 }
    }

    /// Prepares one frame that shows `duration` seconds after the last.
    pub fn run_frame(&mut self, duration: f64) {
        self.time += duration;
        let RendererFixture { host, renderer, .. } = &mut self.gpu;
        // SAFETY: the host is recording this buffer, and submits it.
        host.frame(self.time, |_, commands, frame| unsafe { renderer.prepare(commands, frame, &[]) })
            .unwrap();
    }

    /// Runs frames at 60 Hz, and then waits until the sampler has their result.
    pub fn run_for(&mut self, seconds: f64) {
        self.run_frame(0.0);
        for _ in 0..(seconds / FRAME_DURATION).round() as u32 {
            self.run_frame(FRAME_DURATION);
        }
        self.complete_frames();
    }

    pub fn complete_frames(&mut self) {
        for _ in 0..=IN_FLIGHT {
            self.run_frame(0.0);
        }
    }

    pub fn save_state(&mut self) -> FlowField {
        self.water.request_state();
        assert_eq!(self.water.take_state(), None);
        self.complete_frames();
        self.water.take_state().unwrap()
    }

    pub fn measure_volume(&mut self) -> f64 {
        let state = self.save_state();
        let depth_sum: f64 = state.depth.iter().copied().map(f64::from).sum();
        depth_sum * f64::from(state.grid.cell_size().element_product())
    }
}

#[track_caller]
pub fn assert_near(actual: impl Into<f64>, expected: f64, tolerance: f64) {
    let actual = actual.into();
    assert!((actual - expected).abs() <= tolerance, "got {actual}; expected {expected} within {tolerance}");
}
