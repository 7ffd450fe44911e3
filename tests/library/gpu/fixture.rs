//! The renderer that most tests start from.

use ash::vk::Format;
use flowmat::Renderer;
use flowmat::mesh::Primitive;
use flowmat::renderer::{MaterialId, MeshId, ObjectId, View};
use glam::Mat4;

use super::host::{Canvas, Host, add_layer};
use crate::support::directory::SIZE;
use crate::support::reference::Layer;
use crate::support::test_image::TestImage;

/// A renderer with a quad mesh and a flat view, on a host.
pub struct RendererFixture {
    pub renderer: Renderer,
    pub canvas: Canvas,
    pub view: View,
    pub quad: MeshId,
    pub host: Host,
}

impl RendererFixture {
    pub fn new(linear: bool, size: (usize, usize), format: Format) -> Self {
        let mut host = Host::new();
        let (canvas, mut renderer) = (host.create_canvas(size, format), host.create_renderer(linear));
        let (view, quad) = (
            canvas.add_flat_view(&mut renderer),
            renderer.add_mesh("quad", &Primitive::Quad.into()).unwrap(),
        );
        Self { renderer, canvas, view, quad, host }
    }

    pub fn gamma() -> Self {
        Self::new(false, SIZE, Format::R8G8B8A8_UNORM)
    }

    pub fn add(&mut self, layer: &Layer) -> (MaterialId, ObjectId) {
        let material = add_layer(&mut self.renderer, layer);
        (material, self.renderer.add_object(self.quad, material, Mat4::IDENTITY).unwrap())
    }

    pub fn draw_frame(&mut self, time: f64) -> u32 {
        self.host.draw_frame(&mut self.renderer, self.canvas, self.view, time).unwrap()
    }

    pub fn render_image(&mut self, time: f64) -> TestImage {
        self.draw_frame(time);
        self.host.read(self.canvas.color, 0)
    }
}

impl Drop for RendererFixture {
    fn drop(&mut self) {
        self.host.wait_idle();
    }
}
