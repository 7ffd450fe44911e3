//! Block-compressed textures.

use std::ffi::{c_char, c_void};
use std::mem::MaybeUninit;

use ash::vk::Format as VkFormat;

use super::arguments::{array, label, required};
use super::currents::{FlowmatFlowMap, add_flow_map};
use super::registry::{FlowmatRenderer, modify_renderer_into};
use super::status::{FlowmatResult, guard_into};
use super::textures::{FlowmatSampling, FlowmatTexture};
use crate::image::{Codec, Pixels, Texels};
use crate::renderer::TextureDesc;
use crate::{Error, Result};

/// A BC texture in your memory, as DDS and KTX2 files store it: top row of blocks first, with no padding.
#[repr(C)]
pub struct FlowmatCompressedTextureDesc {
    /// Shown in debuggers and errors. May be null.
    pub name: *const c_char,
    /// Any `VK_FORMAT_BC*` but `BC4_SNORM`: an sRGB one for colours, and no sRGB one for data.
    pub format: VkFormat,
    /// Of the first mip level, in texels.
    pub width: u32,
    /// Of the first mip level, in texels.
    pub height: u32,
    /// How many levels `data` holds. Zero means one.
    pub mip_levels: u32,
    /// The levels end to end, largest first.
    pub data: *const c_void,
    /// Bytes at `data`: exactly those of all levels.
    pub size: usize,
    /// Wrapping and filtering.
    pub sampling: FlowmatSampling,
}

/// Returns the codec, and whether the format is sRGB.
fn decode_format(format: VkFormat) -> Result<(Codec, bool)> {
    Ok(match format {
        VkFormat::BC1_RGB_UNORM_BLOCK => (Codec::Bc1Opaque, false),
        VkFormat::BC1_RGB_SRGB_BLOCK => (Codec::Bc1Opaque, true),
        VkFormat::BC1_RGBA_UNORM_BLOCK => (Codec::Bc1, false),
        VkFormat::BC1_RGBA_SRGB_BLOCK => (Codec::Bc1, true),
        VkFormat::BC2_UNORM_BLOCK => (Codec::Bc2, false),
        VkFormat::BC2_SRGB_BLOCK => (Codec::Bc2, true),
        VkFormat::BC3_UNORM_BLOCK => (Codec::Bc3, false),
        VkFormat::BC3_SRGB_BLOCK => (Codec::Bc3, true),
        VkFormat::BC4_UNORM_BLOCK => (Codec::Bc4, false),
        VkFormat::BC5_UNORM_BLOCK => (Codec::Bc5, false),
        VkFormat::BC5_SNORM_BLOCK => (Codec::Bc5Signed, false),
        VkFormat::BC6H_UFLOAT_BLOCK => (Codec::Bc6h, false),
        VkFormat::BC6H_SFLOAT_BLOCK => (Codec::Bc6hSigned, false),
        VkFormat::BC7_UNORM_BLOCK => (Codec::Bc7, false),
        VkFormat::BC7_SRGB_BLOCK => (Codec::Bc7, true),
        _ => {
            return Err(Error::Invalid(format!(
                "`format` is {format:?}; expected a BC format but BC4_SNORM"
            )));
        }
    })
}

impl FlowmatCompressedTextureDesc {
    /// Returns the pixels, and whether they are sRGB.
    ///
    /// # Safety
    /// `data` is null or points to `size` bytes.
    unsafe fn read_pixels(&self) -> Result<(Pixels, bool)> {
        let (codec, srgb) = decode_format(self.format)?;
        // SAFETY: passed on to the caller.
        let bytes = unsafe { array(self.data.cast::<u8>(), self.size, "data") }?;
        let texels = Texels::Blocks { codec, levels: self.mip_levels.max(1), bytes: bytes.to_vec() };
        Ok((Pixels::new(self.width, self.height, texels)?, srgb))
    }
}

/// Makes a texture from BC blocks. With mips and the feature `bc_textures` it goes to the GPU as it is.
/// Otherwise it is decompressed, and gets mips.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn flowmat_add_compressed_texture(
    renderer: FlowmatRenderer,
    desc: Option<&FlowmatCompressedTextureDesc>,
    texture: Option<&mut MaybeUninit<FlowmatTexture>>,
) -> FlowmatResult {
    modify_renderer_into(renderer, texture, |entry| {
        let desc = required(desc, "desc")?;
        // SAFETY: the header asks this of the host.
        let name = unsafe { label(desc.name, "flowmat texture") };
        // SAFETY: likewise.
        let (pixels, srgb) = unsafe { desc.read_pixels() }?;
        let desc = TextureDesc { srgb, sampling: desc.sampling.read()?, ..TextureDesc::data(&name, &pixels) };
        Ok(FlowmatTexture { id: entry.ids.id(entry.renderer.add_texture(&desc)?) })
    })
}

/// Like flowmat_add_flow_map(), for the description of a compressed texture.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn flowmat_add_compressed_flow_map(
    renderer: FlowmatRenderer,
    desc: Option<&FlowmatCompressedTextureDesc>,
    flow_map: Option<&mut MaybeUninit<FlowmatFlowMap>>,
) -> FlowmatResult {
    guard_into(flow_map, || {
        let desc = required(desc, "desc")?;
        // SAFETY: the header asks this of the host.
        let (pixels, srgb) = unsafe { desc.read_pixels() }?;
        add_flow_map(renderer, pixels.decompressed(), desc.sampling.read()?, srgb)
    })
}
