//! The packed ripples and the steady table of a material. A device is opened only if one is needed.

use flowmat::material::{ColorSpace, Kind, Material, Pixels, Slot};
use flowmat::renderer::{SteadyTable, TextureDesc};

use super::kinds::is_steady;
use crate::error::Result;
use crate::host::gpu::{Gpu, GpuOptions};
use crate::host::offline_renderer::OfflineRenderer;

#[derive(Default)]
pub struct DerivedTextures {
    pub packed_texture: Option<Pixels>,
    pub table: Option<SteadyTable>,
}

pub struct TextureDeriver<'a> {
    gpu_options: &'a GpuOptions,
    color_space: ColorSpace,
    renderer: Option<OfflineRenderer>,
}

impl<'a> TextureDeriver<'a> {
    pub fn new(gpu_options: &'a GpuOptions, color_space: ColorSpace) -> Self {
        Self { gpu_options, color_space, renderer: None }
    }

    pub fn derive_textures(
        &mut self,
        material: Material,
        textures: &[(Slot, TextureDesc)],
    ) -> Result<DerivedTextures> {
        if matches!(material.kind, Kind::River(_)) {
            return self.pack_ripples(material, textures);
        }
        if !is_steady(&material) {
            return Ok(DerivedTextures::default());
        }
        let white = Pixels::rgba8(1, 1, &[u8::MAX; 4])?;
        let main = textures.iter().find(|(slot, _)| *slot == Slot::Main);
        let desc = main.map_or(TextureDesc::color("white", &white), |&(_, desc)| desc);
        Ok(DerivedTextures {
            packed_texture: None,
            table: Some(self.get_renderer()?.compute_steady_table(&desc)?),
        })
    }

    fn pack_ripples(
        &mut self,
        material: Material,
        textures: &[(Slot, TextureDesc)],
    ) -> Result<DerivedTextures> {
        let offline = self.get_renderer()?;
        let mut slots = Vec::new();
        for (slot, desc) in
            textures.iter().filter(|(slot, _)| [Slot::Normal, Slot::Foam, Slot::Main].contains(slot))
        {
            slots.push((*slot, offline.renderer.add_texture(desc)?));
        }
        let material_id = offline.renderer.add_material("package", material, &slots)?;
        offline.renderer.request_packed_texture(material_id)?;
        let packed = offline.wait_until(|renderer| renderer.take_packed_texture(material_id))?;
        offline.renderer.remove_material(material_id)?;
        for (_, texture) in slots {
            offline.renderer.remove_texture(texture)?;
        }
        Ok(DerivedTextures { packed_texture: Some(packed.pixels), table: Some(packed.table) })
    }

    fn get_renderer(&mut self) -> Result<&mut OfflineRenderer> {
        let renderer = match self.renderer.take() {
            Some(renderer) => renderer,
            None => OfflineRenderer::new(Gpu::new_headless(self.gpu_options)?, self.color_space)?,
        };
        Ok(self.renderer.insert(renderer))
    }
}
