//! DDS and KTX2, which hold texels in the GPU's own formats.

use std::fmt::Display;
use std::io::Read;

use dds::header::{AlphaMode, Header, ParseOptions};
use dds::{ColorFormat, Format, ImageView, ImageViewMut, Precision};
use glam::UVec2;
use ktx2::{Format as Vk, SupercompressionScheme};

use super::orientation::Orientation;
use super::swizzle::Swizzle;
use super::texels::{DecodedImage, Sample, allocate_texels, count_texels};
use super::validation::{damaged_error, decoder_io_error, encoder_error, out_of_memory_error, validate_size};
use crate::material::{Codec, Pixels, Texels};
use crate::scene::error::Problem;

/// The most bytes that a texel takes in any format.
const MAX_TEXEL_SIZE: u64 = 16;

/// What a header says about its image.
struct Surface {
    format: Format,
    /// `Some` for data that stays compressed.
    codec: Option<Codec>,
    size: UVec2,
    /// Of the levels that are kept. Uncompressed mips are generated again on the GPU.
    level_count: u32,
}

pub fn read_dds_decoded_size(mut reader: impl Read) -> Result<u64, Problem> {
    let header = Header::read(&mut reader, &ParseOptions::new_permissive(None)).map_err(damaged_error)?;
    Ok(Surface::from_dds(&header)?.decoded_size())
}

pub fn read_ktx2_decoded_size(mut reader: impl Read) -> Result<u64, Problem> {
    let mut bytes = [0; ktx2::Header::LENGTH];
    reader.read_exact(&mut bytes).map_err(decoder_io_error)?;
    Ok(Surface::from_ktx2(&ktx2::Header::from_bytes(&bytes).map_err(damaged_error)?)?.decoded_size())
}

pub fn decode_dds(mut bytes: &[u8]) -> Result<DecodedImage, Problem> {
    let options = ParseOptions::new_permissive(Some(bytes.len() as u64));
    let header = Header::read(&mut bytes, &options).map_err(damaged_error)?;
    let surface = Surface::from_dds(&header)?;
    // The decoder already divides these by alpha.
    let is_divided = matches!(
        surface.format,
        Format::BC2_UNORM_PREMULTIPLIED_ALPHA | Format::BC3_UNORM_PREMULTIPLIED_ALPHA
    );
    let is_premultiplied = header.alpha_mode() == AlphaMode::Premultiplied && !is_divided;
    Ok(DecodedImage { pixels: surface.decode(bytes)?, is_premultiplied })
}

pub fn decode_ktx2(bytes: &[u8]) -> Result<DecodedImage, Problem> {
    let reader = ktx2::Reader::new(bytes).map_err(damaged_error)?;
    let header = reader.header();
    let surface = Surface::from_ktx2(&header)?;
    let max_byte_count = count_texels(surface.size) * MAX_TEXEL_SIZE;
    let mut data = vec![];
    for level in reader.levels().take(surface.level_count as usize) {
        let stream: Box<dyn Read> = match header.supercompression_scheme {
            None => Box::new(level.data),
            Some(SupercompressionScheme::Zstandard) => {
                Box::new(ruzstd::decoding::StreamingDecoder::new(level.data).map_err(damaged_error)?)
            }
            Some(SupercompressionScheme::ZLIB) => Box::new(flate2::read::ZlibDecoder::new(level.data)),
            Some(other) => return Err(unknown_format_error(format!("{other:?}"))),
        };
        // The smallest levels still take one block each.
        let byte_limit = max_byte_count.saturating_sub(data.len() as u64).max(MAX_TEXEL_SIZE);
        stream.take(byte_limit).read_to_end(&mut data).map_err(decoder_io_error)?;
    }

    let find_value =
        |name| reader.key_value_data().find(|(key, _)| *key == name).map_or_default(|(_, value)| value);
    let directions = find_value("KTXorientation");
    let orientation = Orientation {
        transpose: false,
        flip_x: directions.first() == Some(&b'l'),
        flip_y: directions.get(1) == Some(&b'u'),
    };
    let components = Vec::from_iter(find_value("KTXswizzle").chunks(1).take(4).map(String::from_utf8_lossy));
    let swizzle = Swizzle::from_components(&components).unwrap_or_default();
    let pixels = swizzle.apply(orientation.apply(surface.decode(&data)?)?)?;
    Ok(DecodedImage { pixels, is_premultiplied: reader.is_alpha_premultiplied() == Some(true) })
}

/// Returns a file of `pixels` in the format of `original`, without mips.
pub fn encode_dds(mut original: &[u8], pixels: &Pixels) -> Result<Vec<u8>, Problem> {
    let header = Header::read(&mut original, &ParseOptions::new_permissive(None)).map_err(damaged_error)?;
    let mut file = Vec::new();
    let surface = Surface::from_dds(&header)?;
    header.with_mipmap_count(1).write(&mut file).map_err(encoder_error)?;
    file.extend(surface.encode(pixels)?);
    Ok(file)
}

/// Returns a file of `pixels` in the format of `original`, without mips, metadata or supercompression.
pub fn encode_ktx2(original: &[u8], pixels: &Pixels) -> Result<Vec<u8>, Problem> {
    /// A multiple of 4 and of the size of every texel and block.
    const LEVEL_ALIGNMENT: usize = 48;
    let mut header = ktx2::Reader::new(original).map_err(damaged_error)?.header();
    let level = Surface::from_ktx2(&header)?.encode(pixels)?;
    let descriptor =
        &original[header.index.dfd_byte_offset as usize..][..header.index.dfd_byte_length as usize];
    let descriptor_offset = ktx2::Header::LENGTH + ktx2::LevelIndex::LENGTH;
    let level_offset = (descriptor_offset + descriptor.len()).next_multiple_of(LEVEL_ALIGNMENT);
    header.level_count = 1;
    header.supercompression_scheme = None;
    header.index = ktx2::Index {
        dfd_byte_offset: descriptor_offset as u32,
        dfd_byte_length: descriptor.len() as u32,
        kvd_byte_offset: 0,
        kvd_byte_length: 0,
        sgd_byte_offset: 0,
        sgd_byte_length: 0,
    };
    let byte_length = level.len() as u64;
    let level_index = ktx2::LevelIndex {
        byte_offset: level_offset as u64,
        byte_length,
        uncompressed_byte_length: byte_length,
    };
    let mut file = [&header.as_bytes()[..], &level_index.as_bytes(), descriptor].concat();
    file.resize(level_offset, 0);
    file.extend(level);
    Ok(file)
}

impl Surface {
    fn new(format: Format, size: UVec2, stored_level_count: u32) -> Self {
        let codec = find_codec(format);
        let max_level_count = if codec.is_some() { size.max_element().bit_width() } else { 1 };
        Self { format, codec, size, level_count: stored_level_count.clamp(1, max_level_count) }
    }

    fn from_dds(header: &Header) -> Result<Self, Problem> {
        let size = validate_size(UVec2::new(header.width(), header.height()))?;
        if header.is_cube_map() || header.is_volume() || header.array_size() > 1 {
            return Err(multiple_images_error());
        }
        let format = Format::from_header(header).map_err(unknown_format_error)?;
        Ok(Self::new(format, size, header.mipmap_count().get()))
    }

    fn from_ktx2(header: &ktx2::Header) -> Result<Self, Problem> {
        let size = validate_size(UVec2::new(header.pixel_width, header.pixel_height.max(1)))?;
        if header.pixel_depth.max(header.layer_count).max(header.face_count) > 1 {
            return Err(multiple_images_error());
        }
        let vulkan_format = header.format.ok_or_else(|| unknown_format_error("Basis Universal"))?;
        let mut surface = Self::new(convert_vulkan_format(vulkan_format)?, size, header.level_count);
        if matches!(vulkan_format, Vk::BC1_RGB_UNORM_BLOCK | Vk::BC1_RGB_SRGB_BLOCK) {
            surface.codec = Some(Codec::Bc1Opaque);
        }
        Ok(surface)
    }

    /// How many channels of a format that is decoded here are signed.
    fn signed_channel_count(&self) -> usize {
        match self.format {
            Format::R8G8_SNORM | Format::R16G16_SNORM => 2,
            Format::R8_SNORM | Format::R16_SNORM | Format::BC4_SNORM => 3,
            Format::R8G8B8A8_SNORM | Format::R16G16B16A16_SNORM => 4,
            _ => 0,
        }
    }

    fn decoded_precision(&self) -> Precision {
        if self.signed_channel_count() > 0 { Precision::F32 } else { self.format.precision() }
    }

    /// Compressed data without mips is decompressed for upload, so it counts as plain texels.
    fn decoded_size(&self) -> u64 {
        match self.codec {
            Some(codec) if self.level_count > 1 => codec.level_bytes(self.size, 0) as u64,
            _ => count_texels(self.size) * 4 * u64::from(self.decoded_precision().size()),
        }
    }

    /// `data` holds the levels consecutively, largest first.
    fn decode(&self, data: &[u8]) -> Result<Pixels, Problem> {
        let truncated_error = || damaged_error("it holds fewer texels than its header says");
        let first_level_size = dds::PixelInfo::from(self.format).surface_bytes(self.dds_size());
        if first_level_size.is_none_or(|byte_count| byte_count > data.len() as u64) {
            return Err(truncated_error());
        }
        let texels = match (self.codec, self.decoded_precision()) {
            (Some(codec), _) => {
                let byte_count = (0..self.level_count).map(|level| codec.level_bytes(self.size, level)).sum();
                let blocks = data.get(..byte_count).ok_or_else(truncated_error)?;
                let mut bytes = vec![];
                bytes.try_reserve_exact(byte_count).map_err(|_| out_of_memory_error())?;
                bytes.extend_from_slice(blocks);
                Texels::Blocks { codec, levels: self.level_count, bytes }
            }
            (None, Precision::U8) => Texels::U8(self.decode_first_level(data, ColorFormat::RGBA_U8)?),
            (None, Precision::U16) => Texels::U16(self.decode_first_level(data, ColorFormat::RGBA_U16)?),
            (None, Precision::F32) => {
                let mut texels = self.decode_first_level::<f32>(data, ColorFormat::RGBA_F32)?;
                // The decoder maps signed values to 0..1, but engines see -1..1.
                let signed_channel_count = self.signed_channel_count();
                for value in texels.iter_mut().flat_map(|texel| &mut texel[..signed_channel_count]) {
                    *value = 2.0 * *value - 1.0;
                }
                Texels::F32(texels)
            }
        };
        Ok(Pixels::new(self.size.x, self.size.y, texels)?)
    }

    /// The inverse of `decode` for the first level. `pixels` is not block-compressed.
    fn encode(&self, pixels: &Pixels) -> Result<Vec<u8>, Problem> {
        let mut float_texels = Vec::new();
        let (data, color) = match pixels.texels() {
            Texels::F32(texels) => {
                float_texels.clone_from(texels);
                let signed_channel_count = self.signed_channel_count();
                for value in float_texels.iter_mut().flat_map(|texel| &mut texel[..signed_channel_count]) {
                    *value = 0.5 * (*value + 1.0);
                }
                (bytemuck::cast_slice(&float_texels), ColorFormat::RGBA_F32)
            }
            Texels::U16(_) => (pixels.bytes(), ColorFormat::RGBA_U16),
            _ => (pixels.bytes(), ColorFormat::RGBA_U8),
        };
        let view = ImageView::new(data, self.dds_size(), color)
            .ok_or_else(|| encoder_error("its size changed while it was read"))?;
        let mut level = Vec::new();
        dds::encode(&mut level, view, self.format, None, &Default::default()).map_err(encoder_error)?;
        Ok(level)
    }

    fn decode_first_level<T: Sample>(
        &self,
        mut data: &[u8],
        color: ColorFormat,
    ) -> Result<Vec<[T; 4]>, Problem> {
        let mut texels = allocate_texels::<T>(self.size)?;
        let view =
            ImageViewMut::new(bytemuck::cast_slice_mut(texels.as_flattened_mut()), self.dds_size(), color)
                .ok_or_else(|| damaged_error("its size does not fit its format"))?;
        dds::decode(&mut data, view, self.format, &Default::default()).map_err(damaged_error)?;
        Ok(texels)
    }

    fn dds_size(&self) -> dds::Size {
        dds::Size::new(self.size.x, self.size.y)
    }
}

fn multiple_images_error() -> Problem {
    Problem::Unsupported("is a cube map, volume or array; export one 2D image".into())
}

fn unknown_format_error(format: impl Display) -> Problem {
    Problem::Unsupported(format!(
        "holds a texel format that flowmat does not read ({format}); export it as RGBA or BC1 to BC7"
    ))
}

fn find_codec(format: Format) -> Option<Codec> {
    Some(match format {
        Format::BC1_UNORM => Codec::Bc1,
        Format::BC2_UNORM => Codec::Bc2,
        Format::BC3_UNORM => Codec::Bc3,
        Format::BC4_UNORM => Codec::Bc4,
        Format::BC5_UNORM => Codec::Bc5,
        Format::BC5_SNORM => Codec::Bc5Signed,
        Format::BC6H_UF16 => Codec::Bc6h,
        Format::BC6H_SF16 => Codec::Bc6hSigned,
        Format::BC7_UNORM => Codec::Bc7,
        _ => return None,
    })
}

fn convert_vulkan_format(format: Vk) -> Result<Format, Problem> {
    Ok(match format {
        Vk::R8_UNORM | Vk::R8_SRGB => Format::R8_UNORM,
        Vk::R8_SNORM => Format::R8_SNORM,
        Vk::R8G8_UNORM | Vk::R8G8_SRGB => Format::R8G8_UNORM,
        Vk::R8G8_SNORM => Format::R8G8_SNORM,
        Vk::R8G8B8_UNORM | Vk::R8G8B8_SRGB => Format::R8G8B8_UNORM,
        Vk::B8G8R8_UNORM | Vk::B8G8R8_SRGB => Format::B8G8R8_UNORM,
        Vk::R8G8B8A8_UNORM | Vk::R8G8B8A8_SRGB => Format::R8G8B8A8_UNORM,
        Vk::R8G8B8A8_SNORM => Format::R8G8B8A8_SNORM,
        Vk::B8G8R8A8_UNORM | Vk::B8G8R8A8_SRGB => Format::B8G8R8A8_UNORM,
        Vk::A2B10G10R10_UNORM_PACK32 => Format::R10G10B10A2_UNORM,
        Vk::B10G11R11_UFLOAT_PACK32 => Format::R11G11B10_FLOAT,
        Vk::R16_UNORM => Format::R16_UNORM,
        Vk::R16_SNORM => Format::R16_SNORM,
        Vk::R16G16_UNORM => Format::R16G16_UNORM,
        Vk::R16G16_SNORM => Format::R16G16_SNORM,
        Vk::R16G16B16A16_UNORM => Format::R16G16B16A16_UNORM,
        Vk::R16G16B16A16_SNORM => Format::R16G16B16A16_SNORM,
        Vk::R16_SFLOAT => Format::R16_FLOAT,
        Vk::R16G16_SFLOAT => Format::R16G16_FLOAT,
        Vk::R16G16B16A16_SFLOAT => Format::R16G16B16A16_FLOAT,
        Vk::R32_SFLOAT => Format::R32_FLOAT,
        Vk::R32G32_SFLOAT => Format::R32G32_FLOAT,
        Vk::R32G32B32_SFLOAT => Format::R32G32B32_FLOAT,
        Vk::R32G32B32A32_SFLOAT => Format::R32G32B32A32_FLOAT,
        Vk::BC1_RGB_UNORM_BLOCK
        | Vk::BC1_RGB_SRGB_BLOCK
        | Vk::BC1_RGBA_UNORM_BLOCK
        | Vk::BC1_RGBA_SRGB_BLOCK => Format::BC1_UNORM,
        Vk::BC2_UNORM_BLOCK | Vk::BC2_SRGB_BLOCK => Format::BC2_UNORM,
        Vk::BC3_UNORM_BLOCK | Vk::BC3_SRGB_BLOCK => Format::BC3_UNORM,
        Vk::BC4_UNORM_BLOCK => Format::BC4_UNORM,
        Vk::BC4_SNORM_BLOCK => Format::BC4_SNORM,
        Vk::BC5_UNORM_BLOCK => Format::BC5_UNORM,
        Vk::BC5_SNORM_BLOCK => Format::BC5_SNORM,
        Vk::BC6H_UFLOAT_BLOCK => Format::BC6H_UF16,
        Vk::BC6H_SFLOAT_BLOCK => Format::BC6H_SF16,
        Vk::BC7_UNORM_BLOCK | Vk::BC7_SRGB_BLOCK => Format::BC7_UNORM,
        Vk::ASTC_4x4_UNORM_BLOCK | Vk::ASTC_4x4_SRGB_BLOCK => Format::ASTC_4X4_UNORM,
        Vk::ASTC_6x6_UNORM_BLOCK | Vk::ASTC_6x6_SRGB_BLOCK => Format::ASTC_6X6_UNORM,
        Vk::ASTC_8x8_UNORM_BLOCK | Vk::ASTC_8x8_SRGB_BLOCK => Format::ASTC_8X8_UNORM,
        other => return Err(unknown_format_error(format!("{other:?}"))),
    })
}
