//! A renderer without targets, for the textures that the GPU derives from others.

use std::sync::Arc;

use flowmat::Renderer;
use flowmat::material::ColorSpace;
use flowmat::renderer::{RendererDesc, SteadyTable, TextureDesc};

use super::gpu::{Frames, Gpu};
use crate::error::Result;

pub struct OfflineRenderer {
    /// Dropped first, which waits for the device.
    frames: Frames,
    pub renderer: Renderer,
    _gpu: Arc<Gpu>,
}

impl OfflineRenderer {
    pub fn new(gpu: Arc<Gpu>, color_space: ColorSpace) -> Result<Self> {
        let desc = RendererDesc {
            features: gpu.context.features,
            pipeline_cache: gpu.context.pipeline_cache,
            color_space,
            ..RendererDesc::new(&gpu.instance, gpu.adapter.handle, &gpu.context.device)
        };
        // SAFETY: the features are the device's own, and the device outlives the renderer and its frames.
        let renderer = unsafe { Renderer::new(&desc) }?;
        Ok(Self { frames: Frames::new(&gpu)?, renderer, _gpu: gpu })
    }

    /// Runs frames until `take_result` returns a value.
    pub fn wait_until<T>(
        &mut self,
        mut take_result: impl FnMut(&mut Renderer) -> flowmat::Result<Option<T>>,
    ) -> Result<T> {
        loop {
            let frame = self.frames.begin(0.0)?;
            let renderer = &mut self.renderer;
            // SAFETY: the command buffer is recording outside any pass, and is submitted next.
            self.frames.record_timed(|commands| unsafe { renderer.prepare(commands.handle, frame, &[]) })?;
            self.frames.submit(None)?;
            self.frames.wait_for_all()?;
            if let Some(result) = take_result(&mut self.renderer)? {
                return Ok(result);
            }
        }
    }

    pub fn compute_steady_table(&mut self, desc: &TextureDesc) -> Result<SteadyTable> {
        let texture = self.renderer.add_texture(desc)?;
        self.renderer.request_steady_table(texture)?;
        let table = self.wait_until(|renderer| renderer.take_steady_table(texture))?;
        self.renderer.remove_texture(texture)?;
        Ok(table)
    }
}
