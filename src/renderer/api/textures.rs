//! The renderer's methods that add, update and read back textures.

use crate::error::Result;
use crate::image::{PixelView, Pixels, Sampling};
use crate::renderer::Renderer;
use crate::renderer::ids::{MaterialId, TextureId};
use crate::renderer::preprocess::packed_readback::PackedTexture;
use crate::renderer::preprocess::table_readback::SteadyTable;
use crate::renderer::resources::textures::{HostTexture, TextureDesc};

/// # Textures
impl Renderer {
    /// Makes a texture from pixels. A format that the device cannot filter is converted, and an
    /// image over the device's size limit is refused.
    pub fn add_texture(&mut self, desc: &TextureDesc) -> Result<TextureId> {
        self.add_texture_from(desc.name, desc.pixels.view(), desc.srgb, desc.sampling)
    }

    pub(crate) fn add_texture_from(
        &mut self,
        name: &str,
        pixels: PixelView,
        srgb: bool,
        sampling: Sampling,
    ) -> Result<TextureId> {
        self.state.resources.textures.add(&mut self.state.device, name, pixels, srgb, sampling)
    }

    /// Uses one of the host's images as a texture.
    ///
    /// # Safety
    /// The view is a single-sampled 2D view of this device with sampled usage. It stays valid
    /// until the texture is removed and the frame then being recorded has finished.
    pub unsafe fn add_host_texture(&mut self, texture: &HostTexture) -> Result<TextureId> {
        self.state.resources.textures.add_host_texture(&mut self.state.device, texture)
    }

    /// Replaces part of a texture, from the texel `[x, y]` at the part's top left, and regenerates its
    /// mips. The pixels must have the texture's own precision.
    pub fn update_texture(&mut self, texture: TextureId, origin: [u32; 2], pixels: &Pixels) -> Result<()> {
        self.update_texture_from(texture, origin, pixels.view())
    }

    pub(crate) fn update_texture_from(
        &mut self,
        texture: TextureId,
        origin: [u32; 2],
        pixels: PixelView,
    ) -> Result<()> {
        self.state.resources.textures.update(&mut self.state.device, texture, origin.into(), pixels)
    }

    /// Tells that the contents of a host's texture changed. The next [`prepare`](Self::prepare)
    /// derives the packed textures and steady tables that depend on it again.
    pub fn touch_texture(&mut self, texture: TextureId) -> Result<()> {
        self.state.resources.textures.mark_modified(texture)
    }

    /// Makes the next [`prepare`](Self::prepare) compute a texture's table for the steady cross-fade, and
    /// copy it for [`take_steady_table`](Self::take_steady_table). No material has to use the texture.
    pub fn request_steady_table(&mut self, texture: TextureId) -> Result<()> {
        self.state.preprocessor.request_table(&mut self.state.device, &self.state.resources.textures, texture)
    }

    /// Returns the requested table once a later `prepare` has reported the frame of the copy as completed,
    /// and `None` until then. Returning the table ends the request.
    pub fn take_steady_table(&mut self, texture: TextureId) -> Result<Option<SteadyTable>> {
        self.state.take_steady_table(texture)
    }

    /// Makes the next [`prepare`](Self::prepare) copy the texture into which a material's slots are packed, for
    /// [`take_packed_texture`](Self::take_packed_texture). Returns its size. Fails for a kind that packs none.
    pub fn request_packed_texture(&mut self, material: MaterialId) -> Result<glam::UVec2> {
        self.state.request_packed_texture(material)
    }

    /// Returns the requested texture once a later `prepare` has reported the frame of the copy as completed, and
    /// `None` until then. Returning it ends the request, and so does a change of what the material packs.
    pub fn take_packed_texture(&mut self, material: MaterialId) -> Result<Option<PackedTexture>> {
        self.state.take_packed_texture(material)
    }

    #[cfg(feature = "capi")]
    pub(crate) fn get_requested_packed_size(&self, material: MaterialId) -> Result<glam::UVec2> {
        Ok(self.state.preprocessor.find_packed_request(material)?.source.size)
    }

    /// Removes a texture that no material uses.
    pub fn remove_texture(&mut self, texture: TextureId) -> Result<()> {
        self.state.remove_texture(texture)
    }
}
