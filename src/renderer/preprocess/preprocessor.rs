//! Runs the preprocessing that material kinds declare.

use std::collections::HashMap;

use super::autocorrelation::{AutocorrelationLut, AutocorrelationLuts, Signal};
use super::channel_packing::ChannelPacker;
use super::environment_map::EnvironmentFilter;
use super::packed_readback::{PackedReadback, PackedTexture};
use super::table_readback::{SteadyTable, TableReadback};
use crate::error::{Error, Result};
use crate::material::definition::AutocorrelationSource;
use crate::renderer::device::RenderDevice;
use crate::renderer::ids::{MaterialId, TextureId};
use crate::renderer::resources::materials::GpuMaterial;
use crate::renderer::resources::textures::Textures;
use crate::vulkan::Commands;

/// The textures that were derived for one material.
pub struct DerivedTextures<'a> {
    pub packed_texture: Option<TextureId>,
    pub embedded_texture: Option<TextureId>,
    pub lut: Option<&'a AutocorrelationLut>,
}

#[derive(Default)]
pub struct TexturePreprocessor {
    pub environment_filter: EnvironmentFilter,
    packer: ChannelPacker,
    luts: AutocorrelationLuts,
    readbacks: HashMap<TextureId, TableReadback>,
    /// Each with the packed texture that it copies.
    packed_readbacks: HashMap<MaterialId, (TextureId, PackedReadback)>,
}

impl TexturePreprocessor {
    /// Finds or creates what `material` declares. New textures get their contents from the next `record`.
    pub fn derive_textures(
        &mut self,
        device: &mut RenderDevice,
        textures: &mut Textures,
        material: &GpuMaterial,
    ) -> Result<DerivedTextures<'_>> {
        let preprocessing = material.material.kind.definition().get_preprocessing();
        let mut packed_texture = None;
        if let Some(packing) = &preprocessing.packing {
            let slot_textures = packing.slots.map(|slot| material.find_texture(slot));
            packed_texture = Some(self.packer.get_or_create(device, textures, packing, slot_textures)?);
        }
        let upload_embedded = |embedded| self.packer.get_embedded(device, textures, embedded);
        let embedded_texture = preprocessing.embedded.map(upload_embedded).transpose()?;
        let (source, signal) = match preprocessing.autocorrelation {
            None => return Ok(DerivedTextures { packed_texture, embedded_texture, lut: None }),
            Some(AutocorrelationSource::Brightness(slot)) => {
                (material.find_texture(slot), Signal::Brightness)
            }
            Some(AutocorrelationSource::PackedSlopes) => (packed_texture, Signal::RedAndGreen),
        };
        let source = source.unwrap_or(textures.white);
        self.luts.ensure_lut(device, textures, source, signal)?;
        Ok(DerivedTextures { packed_texture, embedded_texture, lut: self.luts.find(source) })
    }

    /// Drops the packed textures that no material uses any more.
    pub fn remove_unused(&mut self, device: &mut RenderDevice, textures: &mut Textures) {
        while let Some(texture) = self.packer.pop_unused(device, textures) {
            self.remove_derived(device, texture);
        }
    }

    /// Drops what was derived from a texture that has been removed.
    pub fn remove_derived(&mut self, device: &mut RenderDevice, texture: TextureId) {
        self.luts.remove(device, texture);
        device.deletion_queue.push(self.readbacks.remove(&texture));
        for (_, request) in self.packed_readbacks.extract_if(|_, (source, _)| *source == texture) {
            device.deletion_queue.push(request);
        }
    }

    pub fn request_packed_texture(
        &mut self,
        device: &mut RenderDevice,
        textures: &mut Textures,
        id: MaterialId,
        material: &GpuMaterial,
    ) -> Result<glam::UVec2> {
        let texture = self.derive_textures(device, textures, material)?.packed_texture;
        let source =
            texture.and_then(|texture| Some((texture, textures.entries[texture].image.as_ref()?.levels)));
        let Some((texture, mip_chain)) = source else {
            return Err(Error::Invalid(format!(
                "a {} material has no packed texture",
                material.material.kind.name()
            )));
        };
        let readback = PackedReadback::new(&device.context, mip_chain)?;
        device.deletion_queue.push(self.packed_readbacks.insert(id, (texture, readback)));
        Ok(mip_chain.size)
    }

    pub fn find_packed_request(&self, id: MaterialId) -> Result<&PackedReadback> {
        let request = self.packed_readbacks.get(&id).map(|(_, readback)| readback);
        request.ok_or_else(|| Error::Invalid("no packed texture of this material has been requested".into()))
    }

    pub fn take_packed_texture(
        &mut self,
        id: MaterialId,
        completed_frame: Option<u64>,
    ) -> Result<Option<PackedTexture>> {
        let texture = self.find_packed_request(id)?.read_texture(completed_frame)?;
        if texture.is_some() {
            self.packed_readbacks.remove(&id);
        }
        Ok(texture)
    }

    pub fn cancel_packed_request(&mut self, device: &mut RenderDevice, id: MaterialId) {
        device.deletion_queue.push(self.packed_readbacks.remove(&id));
    }

    pub fn request_table(
        &mut self,
        device: &mut RenderDevice,
        textures: &Textures,
        texture: TextureId,
    ) -> Result<()> {
        self.luts.ensure_lut(device, textures, texture, Signal::Brightness)?;
        let readback = TableReadback::new(&device.context)?;
        device.deletion_queue.push(self.readbacks.insert(texture, readback));
        Ok(())
    }

    pub fn take_table(
        &mut self,
        texture: TextureId,
        completed_frame: Option<u64>,
    ) -> Result<Option<SteadyTable>> {
        let Some(readback) = self.readbacks.get(&texture) else {
            return Err(Error::Invalid("no steady table of this texture has been requested".into()));
        };
        let table = readback.read_table(completed_frame)?;
        if table.is_some() {
            self.readbacks.remove(&texture);
        }
        Ok(table)
    }

    /// Records the dispatches for all that is new or outdated. The frame's uploads precede them.
    pub fn record(&mut self, commands: Commands, frame_number: u64, textures: &mut Textures) {
        self.packer.record(commands, &mut textures.modified);
        self.luts.record(commands, &textures.modified);
        textures.modified.clear();
        for (texture, readback) in self.packed_readbacks.values_mut() {
            if let Some(lut) = self.luts.find(*texture) {
                readback.record_once(commands, frame_number, lut);
            }
        }
        for (&texture, readback) in &mut self.readbacks {
            if let Some(lut) = self.luts.find(texture) {
                readback.record_once(commands, frame_number, lut);
            }
        }
    }
}
