//! A linear renderer with one target on a `GBuffer`.

use flowmat::Renderer;
use flowmat::material::{Material, Slot};
use flowmat::mesh::Primitive;
use flowmat::renderer::{Attachments, MaterialId, MeshId, ObjectId, TargetOptions, TextureDesc, View};
use glam::Mat4;

use super::host::{GBuffer, GBufferDesc, Host};
use crate::support::test_image::TestImage;

pub const SIDE: usize = 128;

pub struct GBufferFixture {
    pub renderer: Renderer,
    pub gbuffer: GBuffer,
    pub view: View,
    pub quad: MeshId,
    pub host: Host,
}

/// Adds a material whose textures are not decoded from sRGB.
pub fn add_material(
    renderer: &mut Renderer,
    material: impl Into<Material>,
    images: &[(Slot, &TestImage)],
) -> MaterialId {
    let mut textures = vec![];
    for &(slot, image) in images {
        textures
            .push((slot, renderer.add_texture(&TextureDesc::data(slot.name(), &image.to_pixels())).unwrap()));
    }
    renderer.add_material("test", material, &textures).unwrap()
}

impl GBufferFixture {
    pub fn new(color_count: usize, attachments: Attachments) -> Self {
        let options = TargetOptions { attachments, ..TargetOptions::default() };
        Self::with_options(Host::new(), GBufferDesc::new(SIDE, color_count), options)
    }

    pub fn with_options(mut host: Host, desc: GBufferDesc, options: TargetOptions) -> Self {
        let mut renderer = host.create_renderer(true);
        let gbuffer = host.create_gbuffer(desc);
        let view = gbuffer.add_flat_view(&mut renderer, options);
        let quad = renderer.add_mesh("quad", &Primitive::Quad.into()).unwrap();
        Self { renderer, gbuffer, view, quad, host }
    }

    pub fn add_quad(
        &mut self,
        material: impl Into<Material>,
        images: &[(Slot, &TestImage)],
        transform: Mat4,
    ) -> ObjectId {
        let material = add_material(&mut self.renderer, material, images);
        self.renderer.add_object(self.quad, material, transform).unwrap()
    }

    /// Returns each colour attachment.
    pub fn render(&mut self, time: f64) -> Vec<TestImage> {
        self.host.render_gbuffer(&mut self.renderer, &self.gbuffer, self.view, time)
    }
}

impl Drop for GBufferFixture {
    fn drop(&mut self) {
        self.host.wait_idle();
    }
}
