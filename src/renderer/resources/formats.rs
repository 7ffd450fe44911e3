//! Selects the Vulkan format for pixels, and stages them in it.

use std::sync::LazyLock;

use ash::vk::{self, Format, FormatFeatureFlags as F};
use glam::Vec4;
use half::f16;

use crate::error::{Result, ensure};
use crate::image::{Codec, ColorSpace, PixelView, Pixels, Storage};
use crate::vulkan::{Context, MIP_FEATURES, StagingSlice, UploadQueue};

/// Of all of a renderer's textures, since widening doubles their memory and their loading time.
const MAX_WIDENED_TEXEL_COUNT: u64 = 8 << 20;

/// Each 8-bit sRGB code as a linear one of 16 bits.
static WIDENED_CODES: LazyLock<[u16; 256]> =
    LazyLock::new(|| std::array::from_fn(|code| to_linear(257 * code as u16)));
/// Each 16-bit sRGB code as a linear one.
static LINEAR_CODES: LazyLock<Vec<u16>> = LazyLock::new(|| (0..=u16::MAX).map(to_linear).collect());

fn to_linear(code: u16) -> u16 {
    (ColorSpace::Linear.decode(Vec4::splat(f32::from(code) / 65535.0)).x * 65535.0 + 0.5) as u16
}

/// The format in which the device takes compressed pixels as they are.
fn find_compressed_format(context: &Context, pixels: PixelView, decodes_srgb: bool) -> Option<Format> {
    let Storage::Blocks { codec, levels } = pixels.storage else { return None };
    let format = match (codec, decodes_srgb) {
        (Codec::Bc1, false) => Format::BC1_RGBA_UNORM_BLOCK,
        (Codec::Bc1, true) => Format::BC1_RGBA_SRGB_BLOCK,
        (Codec::Bc1Opaque, false) => Format::BC1_RGB_UNORM_BLOCK,
        (Codec::Bc1Opaque, true) => Format::BC1_RGB_SRGB_BLOCK,
        (Codec::Bc2, false) => Format::BC2_UNORM_BLOCK,
        (Codec::Bc2, true) => Format::BC2_SRGB_BLOCK,
        (Codec::Bc3, false) => Format::BC3_UNORM_BLOCK,
        (Codec::Bc3, true) => Format::BC3_SRGB_BLOCK,
        (Codec::Bc4, false) => Format::BC4_UNORM_BLOCK,
        (Codec::Bc5, false) => Format::BC5_UNORM_BLOCK,
        (Codec::Bc4 | Codec::Bc5, true) => return None,
        (Codec::Bc5Signed, _) => Format::BC5_SNORM_BLOCK,
        (Codec::Bc6h, _) => Format::BC6H_UFLOAT_BLOCK,
        (Codec::Bc6hSigned, _) => Format::BC6H_SFLOAT_BLOCK,
        (Codec::Bc7, false) => Format::BC7_UNORM_BLOCK,
        (Codec::Bc7, true) => Format::BC7_SRGB_BLOCK,
    };
    // Mips cannot be made in a compressed format, and a texture without them aliases.
    (levels > 1 && context.features.bc_textures && context.supports(format, F::SAMPLED_IMAGE_FILTER_LINEAR))
        .then_some(format)
}

/// The most precise format that the device can filter and make mips of. Float data is
/// never sRGB-encoded, whatever `decodes_srgb` says.
pub fn select_format(context: &Context, pixels: PixelView, decodes_srgb: bool) -> Format {
    if let Some(format) = find_compressed_format(context, pixels, decodes_srgb) {
        return format;
    }
    let exact_format = match (pixels.is_coarse(), pixels.is_float()) {
        (true, _) if decodes_srgb => Format::R8G8B8A8_SRGB,
        (true, _) => Format::R8G8B8A8_UNORM,
        (_, false) => Format::R16G16B16A16_UNORM,
        (_, true) => Format::R32G32B32A32_SFLOAT,
    };
    // Every device can do all of this with half floats.
    if context.supports(exact_format, MIP_FEATURES) { exact_format } else { Format::R16G16B16A16_SFLOAT }
}

/// The format in which a texture holds pixels of `format`. A software sampler decodes sRGB for every texel that it
/// reads, so there colours are decoded once, to 16 bits. `texel_count` includes the textures that are widened already.
pub fn select_storage_format(context: &Context, format: Format, texel_count: u64) -> Format {
    let is_widened = context.software
        && format == Format::R8G8B8A8_SRGB
        && texel_count <= MAX_WIDENED_TEXEL_COUNT
        && context.supports(Format::R16G16B16A16_UNORM, MIP_FEATURES);
    if is_widened { Format::R16G16B16A16_UNORM } else { format }
}

/// Stages the pixels in `format`, and returns where each level starts.
pub fn stage_pixels(
    uploads: &mut UploadQueue,
    pixels: PixelView,
    format: vk::Format,
    decodes_srgb: bool,
) -> Result<(StagingSlice, Vec<u64>)> {
    let space = if decodes_srgb && !pixels.is_float() { ColorSpace::Linear } else { ColorSpace::Gamma };
    let staged = match (pixels.storage, format) {
        (Storage::Blocks { codec, levels }, _) if is_compressed(format) => {
            let get_offset =
                |level| (0..level).map(|level| codec.level_bytes(pixels.size, level) as u64).sum();
            return Ok((stage_bytes(uploads, pixels.bytes)?, (0..levels).map(get_offset).collect()));
        }
        (Storage::Blocks { .. }, _) => {
            return stage_pixels(uploads, Pixels::from_view(pixels).view(), format, decodes_srgb);
        }
        (_, Format::R16G16B16A16_SFLOAT) => stage_converted(uploads, pixels, |index| {
            space.decode(pixels.texel(index)).to_array().map(|c| f16::from_f32(c.clamp(-65504.0, 65504.0)))
        }),
        (Storage::U8, Format::R16G16B16A16_UNORM) => {
            let linear = &*WIDENED_CODES;
            stage_converted(uploads, pixels, |index| {
                let [r, g, b, alpha] = pixels.bytes.as_chunks().0[index].map(usize::from);
                [linear[r], linear[g], linear[b], 257 * alpha as u16]
            })
        }
        // There is no 16-bit sRGB format.
        (Storage::U16, _) if decodes_srgb => {
            let linear = LINEAR_CODES.as_slice();
            stage_converted(uploads, pixels, |index| {
                let [r, g, b, alpha] = pixels.get_u16_texel(index);
                [linear[usize::from(r)], linear[usize::from(g)], linear[usize::from(b)], alpha]
            })
        }
        _ => stage_bytes(uploads, pixels.bytes),
    };
    Ok((staged?, vec![0]))
}

fn stage_bytes(uploads: &mut UploadQueue, data: &[u8]) -> Result<StagingSlice> {
    let (staged, bytes) = uploads.allocate_staging(data.len())?;
    bytes.copy_from_slice(data);
    Ok(staged)
}

fn stage_converted<T: bytemuck::Pod>(
    uploads: &mut UploadQueue,
    pixels: PixelView,
    get_texel: impl Fn(usize) -> T,
) -> Result<StagingSlice> {
    let count = pixels.size.x as usize * pixels.size.y as usize;
    let (staged, bytes) = uploads.allocate_staging(count * size_of::<T>())?;
    for (index, texel) in bytes.chunks_exact_mut(size_of::<T>()).enumerate() {
        texel.copy_from_slice(bytemuck::bytes_of(&get_texel(index)));
    }
    Ok(staged)
}

/// Refuses a format of the host's that shaders do not read and write as 32-bit floats.
pub fn ensure_float(format: Format) -> Result<()> {
    // Vulkan has no query for it, but a format's name tells. Stencil is not read.
    let name = format!("{format:?}").replace("_S8_UINT", "");
    let is_integer_or_double = ["UINT", "SINT", "R64"].iter().any(|part| name.contains(part));
    ensure!(
        !is_integer_or_double,
        Invalid,
        "flowmat's shaders work in floats, which {format:?} does not give"
    );
    Ok(())
}

/// The multiple of bytes at which a vertex attribute of this format must lie.
pub fn get_vertex_alignment(format: Format) -> u32 {
    let name = format!("{format:?}");
    let has_component_bits =
        |bits| name.starts_with(&format!("R{bits}")) || name.contains(&format!("PACK{bits}"));
    [32, 16].into_iter().find(|&bits| has_component_bits(bits)).map_or(1, |bits| bits / 8)
}

pub fn is_compressed(format: Format) -> bool {
    (Format::BC1_RGB_UNORM_BLOCK..=Format::BC7_SRGB_BLOCK).contains(&format)
}

/// Whether a format's red and green are unsigned and have 8 bits or fewer.
pub fn is_coarse(format: Format) -> bool {
    // The core formats are numbered by family: up to 8 bits a channel, then wider ones, then blocks.
    let is_within = |first: Format, last: Format| (first..=last).contains(&format);
    let is_signed = matches!(
        format,
        Format::R8G8_SNORM | Format::R8G8B8A8_SNORM | Format::B8G8R8A8_SNORM | Format::BC5_SNORM_BLOCK
    );
    let is_high_precision_block = is_within(Format::BC6H_UFLOAT_BLOCK, Format::BC6H_SFLOAT_BLOCK)
        || is_within(Format::EAC_R11_UNORM_BLOCK, Format::EAC_R11G11_SNORM_BLOCK);
    !is_signed
        && !is_high_precision_block
        && (is_within(Format::R4G4_UNORM_PACK8, Format::A8B8G8R8_SRGB_PACK32)
            || is_within(Format::BC1_RGB_UNORM_BLOCK, Format::ASTC_12X12_SRGB_BLOCK))
}
