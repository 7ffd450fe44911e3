//! Runs frames of a renderer on a device of its own.

use ash::vk;
use glam::{Mat4, Vec3};

use crate::api::Api;
use crate::canvas::Canvas;
use crate::gpu::Gpu;
use crate::table::timed;

pub struct Host<A> {
    pub api: A,
    pub camera: Mat4,
    canvas: Canvas,
    /// Takes the draws whose recording is timed, so that nobody waits for their pixels.
    unsubmitted: vk::CommandBuffer,
    number: u64,
    pub gpu: Gpu,
}

impl<A: Api> Host<A> {
    pub fn new() -> Self {
        let gpu = Gpu::new(&std::env::var("FLOWMAT_BENCH_DEVICE").unwrap_or_default(), false).unwrap();
        let canvas = Canvas::new(&gpu).unwrap();
        let flags = vk::CommandPoolCreateFlags::RESET_COMMAND_BUFFER;
        let unsubmitted = unsafe {
            let pool =
                gpu.device.create_command_pool(&vk::CommandPoolCreateInfo::default().flags(flags), None);
            let pool = gpu.own(pool, ash::Device::destroy_command_pool).unwrap();
            let info = vk::CommandBufferAllocateInfo::default().command_pool(pool).command_buffer_count(1);
            gpu.device.allocate_command_buffers(&info).unwrap()[0]
        };
        let (api, camera) = (A::new(&gpu, canvas.render_pass), Mat4::from_translation(Vec3::NEG_Z * 2.0));
        Self { api, camera, canvas, unsubmitted, number: 0, gpu }
    }

    /// Prepares a frame, records `more` and waits for the GPU. Returns the time spent recording.
    pub fn submit(&mut self, mut more: impl FnMut(&mut A, vk::CommandBuffer)) -> f64 {
        let mut ms = 0.0;
        self.number += 1;
        let record = |commands, _| {
            (ms, ()) = timed(|| {
                self.api.prepare(commands, self.number, self.camera);
                more(&mut self.api, commands);
            });
            Ok(())
        };
        self.gpu.run(1, record).unwrap();
        ms
    }

    /// The time that the CPU spends on making a change and recording the next frame.
    pub fn record(&mut self, change: impl FnOnce(&mut Self)) -> f64 {
        let mut ms = timed(|| change(self)).0 + self.submit(|_, _| {});
        unsafe { self.gpu.device.begin_command_buffer(self.unsubmitted, &Default::default()) }.unwrap();
        let draw = || {
            ms += timed(|| self.api.draw(self.unsubmitted)).0;
            Ok(())
        };
        self.canvas.pass(&self.gpu, self.unsubmitted, draw).unwrap();
        unsafe { self.gpu.device.end_command_buffer(self.unsubmitted) }.unwrap();
        ms
    }

    /// The time from a change until the GPU has taken it in.
    pub fn upload(&mut self, change: impl FnOnce(&mut A)) -> f64 {
        timed(|| change(&mut self.api)).0 + timed(|| self.submit(|_, _| {})).0
    }
}
