//! An image that is blended over live water.

use std::sync::Arc;

use flowmat::material::{Blend, Material, Pixels, Slot, Surface, Texture, Wrap};
use flowmat::renderer::{MaterialId, ObjectId, TextureDesc, TextureId};
use flowmat::simulation::LiveWater;
use flowmat::{Renderer, Result};
use glam::Mat4;

const NAME: &str = "overlay of live water";

/// Each part is recorded as soon as it exists, so that a failure leaks nothing.
#[derive(Default)]
pub struct WaterLayer {
    image: Option<Arc<Pixels>>,
    texture: Option<TextureId>,
    material: Option<MaterialId>,
    object: Option<ObjectId>,
}

impl WaterLayer {
    /// Shows the image on the water's mesh, or nothing.
    pub fn update(
        &mut self,
        renderer: &mut Renderer,
        subject: Option<(&LiveWater, &Arc<Pixels>)>,
    ) -> Result<()> {
        if self.image.as_ref().map(Arc::as_ptr) != subject.map(|(_, image)| Arc::as_ptr(image)) {
            self.remove(renderer)?;
        }
        let Some((water, image)) = subject else { return Ok(()) };
        if self.image.is_none() {
            self.image = Some(image.clone());
            let mut desc = TextureDesc::color(NAME, image);
            desc.sampling.wrap = [Wrap::Clamp; 2];
            let texture = *self.texture.insert(renderer.add_texture(&desc)?);
            let base = Material::from(Texture::default());
            let surface =
                Surface { blend: Blend::Alpha, queue: Some(i32::MAX), double_sided: true, ..base.surface };
            self.material =
                Some(renderer.add_material(NAME, Material { surface, ..base }, &[(Slot::Main, texture)])?);
        }
        if let Some(material) = self.material.filter(|_| self.object.is_none()) {
            self.object = Some(renderer.add_object(water.mesh(), material, Mat4::IDENTITY)?);
        }
        Ok(())
    }

    /// Releases the water's mesh until the next update, so that the water can be removed or replaced.
    pub fn detach(&mut self, renderer: &mut Renderer) -> Result<()> {
        self.object.take().map_or(Ok(()), |object| renderer.remove_object(object))
    }

    fn remove(&mut self, renderer: &mut Renderer) -> Result<()> {
        self.detach(renderer)?;
        self.image = None;
        if let Some(material) = self.material.take() {
            renderer.remove_material(material)?;
        }
        self.texture.take().map_or(Ok(()), |texture| renderer.remove_texture(texture))
    }
}
