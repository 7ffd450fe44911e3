//! Renders the frames of an export into a pool of read-back buffers.

use std::collections::VecDeque;
use std::sync::Arc;
use std::sync::mpsc::{Receiver, Sender, channel};

use flowmat::vulkan::Buffer;

use super::plan::ExportPlan;
use crate::error::Result;
use crate::host::camera::OrbitCamera;
use crate::host::gpu::{Frames, Gpu, GpuOptions};
use crate::host::scene_renderer::SceneRenderer;
use crate::host::target_formats::{DEFAULT_SAMPLE_COUNT, RenderSettings};

/// The GPU writes one buffer for each frame in flight, while encoders copy the others.
const BUFFER_COUNT: usize = Frames::IN_FLIGHT + 3;
/// Above this size of a frame, the pool has only the buffers of the frames in flight.
const MAX_SPARE_BUFFER_BYTES: u64 = 64 << 20;

/// A finished frame. Dropping it returns its buffer to the renderer.
pub struct RenderedFrame {
    pub index: u32,
    /// `None` only while it is dropped.
    buffer: Option<Buffer>,
    pool: Sender<Buffer>,
}

impl RenderedFrame {
    /// Premultiplied RGBA, top row first.
    pub fn bytes(&self) -> &[u8] {
        self.buffer.as_ref().map_or(&[], Buffer::bytes)
    }
}

impl Drop for RenderedFrame {
    fn drop(&mut self) {
        if let Some(buffer) = self.buffer.take() {
            // The receiver outlives every frame.
            let _ = self.pool.send(buffer);
        }
    }
}

/// Dropping it blocks until every [`RenderedFrame`] has been dropped.
pub struct FrameRenderer<'a> {
    /// Before the buffers, because dropping it waits for the frames that write them.
    scene_renderer: SceneRenderer,
    /// The frames in flight with the indices of their slots, oldest first.
    pending_frames: VecDeque<(usize, RenderedFrame)>,
    pool: BufferPool,
    camera: &'a OrbitCamera,
    plan: &'a ExportPlan,
}

struct BufferPool {
    sender: Sender<Buffer>,
    free_buffers: Receiver<Buffer>,
    buffer_count: usize,
    max_buffer_count: usize,
    /// Keeps the device alive for the buffers.
    _gpu: Arc<Gpu>,
}

impl BufferPool {
    /// Returns a free or new buffer, or else waits for one.
    fn acquire_buffer(&mut self, scene_renderer: &SceneRenderer) -> Result<Buffer> {
        if let Ok(buffer) = self.free_buffers.try_recv() {
            return Ok(buffer);
        }
        if self.buffer_count == self.max_buffer_count {
            return Ok(self.free_buffers.recv().expect("the pool holds a sender"));
        }
        let buffer = scene_renderer.create_readback_buffer()?;
        self.buffer_count += 1;
        if buffer.size > MAX_SPARE_BUFFER_BYTES {
            self.max_buffer_count = Frames::IN_FLIGHT;
        }
        Ok(buffer)
    }
}

impl Drop for BufferPool {
    fn drop(&mut self) {
        for _ in 0..self.buffer_count {
            drop(self.free_buffers.recv());
        }
    }
}

impl<'a> FrameRenderer<'a> {
    pub fn new(plan: &'a ExportPlan, camera: &'a OrbitCamera, gpu_options: &GpuOptions) -> Result<Self> {
        let scene = &plan.document.scene;
        let assets = &plan.document.assets;
        let mut settings = RenderSettings::for_file_output(scene, gpu_options);
        if *camera != OrbitCamera::from_scene(scene, assets) {
            settings.sample_count = gpu_options.msaa.unwrap_or(DEFAULT_SAMPLE_COUNT);
            settings.has_depth = true;
        }
        let gpu = Gpu::new_headless(gpu_options)?;
        let mut scene_renderer =
            SceneRenderer::new(&gpu, scene, assets, plan.size * plan.supersample, settings)?;
        scene_renderer.is_transparent = plan.alpha.is_some();
        let (sender, free_buffers) = channel();
        let pool =
            BufferPool { sender, free_buffers, buffer_count: 0, max_buffer_count: BUFFER_COUNT, _gpu: gpu };
        Ok(Self { scene_renderer, pending_frames: VecDeque::new(), pool, camera, plan })
    }

    /// Passes each of `frame_indices` to `consume`, in order.
    pub fn render_frames(
        &mut self,
        frame_indices: &mut dyn Iterator<Item = u32>,
        consume: &dyn Fn(RenderedFrame) -> Result<()>,
    ) -> Result<()> {
        for frame_index in frame_indices {
            if self.pending_frames.len() == Frames::IN_FLIGHT
                && let Some(frame) = self.wait_for_oldest_frame()?
            {
                consume(frame)?;
            }
            self.submit_frame(frame_index)?;
        }
        while let Some(frame) = self.wait_for_oldest_frame()? {
            consume(frame)?;
        }
        Ok(())
    }

    fn submit_frame(&mut self, frame_index: u32) -> Result<()> {
        let time = self.plan.get_frame_time(frame_index);
        self.scene_renderer.advance_live_water(time)?;
        let slot_index = self.scene_renderer.frames.slot_index();
        self.scene_renderer.record(time, self.camera)?;
        let buffer = self.pool.acquire_buffer(&self.scene_renderer)?;
        self.scene_renderer.record_readback(&buffer);
        let frame =
            RenderedFrame { index: frame_index, buffer: Some(buffer), pool: self.pool.sender.clone() };
        self.pending_frames.push_back((slot_index, frame));
        Ok(self.scene_renderer.frames.submit(None)?)
    }

    fn wait_for_oldest_frame(&mut self) -> Result<Option<RenderedFrame>> {
        let Some((slot_index, frame)) = self.pending_frames.pop_front() else { return Ok(None) };
        self.scene_renderer.frames.wait_for_slot_at(slot_index)?;
        Ok(Some(frame))
    }

    /// Returns live water to its initial state.
    pub fn restart_live_water(&mut self) -> Result<()> {
        let SceneRenderer { instance, renderer, .. } = &mut self.scene_renderer;
        Ok(instance.restart_live_water(renderer, &self.plan.document.scene, &self.plan.document.assets)?)
    }
}
