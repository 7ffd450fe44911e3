//! A small headless engine on Vulkan 1.1 with no optional feature. Its Rust knows nothing of flowmat.

mod canvas;
mod gpu;
mod props;
mod resources;

use ash::vk;
use image::RgbaImage;

pub use canvas::{SAMPLES, SIZE};
pub use gpu::{FRAMES_IN_FLIGHT, validation_verdict};
pub use resources::Texture;

pub type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

pub struct Engine {
    pub gpu: gpu::Gpu,
    pub canvas: canvas::Canvas,
    pub props: props::Props,
    pub colors: Texture,
    pub flow_map: Texture,
}

impl Engine {
    pub fn new(device: &str, validate: bool, colors: &RgbaImage, flow_map: &RgbaImage) -> Result<Self> {
        let gpu = gpu::Gpu::new(device, validate)?;
        let canvas = canvas::Canvas::new(&gpu)?;
        let colors = gpu.texture(colors, vk::Format::R8G8B8A8_SRGB)?;
        let flow_map = gpu.texture(flow_map, vk::Format::R8G8B8A8_UNORM)?;
        let props = props::Props::new(&gpu, canvas.render_pass, [colors, flow_map])?;
        Ok(Self { gpu, canvas, props, colors, flow_map })
    }

    /// Records and submits each frame, and returns the last picture. Even on failure it leaves the GPU idle.
    pub fn render(
        &self,
        frames: u64,
        record: impl FnMut(vk::CommandBuffer, u64) -> Result<()>,
    ) -> Result<RgbaImage> {
        self.gpu.run(frames, record)?;
        self.canvas.read(&self.gpu)
    }
}
