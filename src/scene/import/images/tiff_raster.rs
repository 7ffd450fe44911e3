//! The samples of a TIFF as numbers, whatever their type and their layout in strips, tiles and planes.
//!
//! The `tiff` crate refuses palettes and misreads partly filled tiles. So it is given a directory that
//! describes plain bands in whole tiles, and only decompresses.

use std::fmt::Display;
use std::io::{Cursor, Read, Seek};
use std::ops::Range;

use glam::UVec2;
use half::f16;
use tiff::decoder::{ChunkType, Decoder, Limits};
use tiff::tags::{PhotometricInterpretation, PlanarConfiguration, SampleFormat, Tag};

use super::texels::count_texels;
use super::validation::{allocate_zeroed, damaged_error, decoder_io_error, validate_size};
use crate::scene::error::Problem;

const MAX_SAMPLES_PER_TEXEL: usize = 32;
/// Of all bands. It fits a float RGBA image of the largest size.
const MAX_RASTER_BYTES: u64 = 4 << 30;
/// A tile takes at most this many bytes more than four times the whole image.
const SPARE_TILE_BYTES: u64 = 64 << 20;

/// Appends the values of a row's samples.
type RowConverter = fn(&[u8], &mut Vec<f32>);

#[derive(Clone, Copy)]
pub struct RasterLayout {
    pub size: UVec2,
    pub samples_per_texel: usize,
    pub bit_depth: usize,
    pub sample_format: SampleFormat,
    /// Of a tile or a strip.
    chunk_size: UVec2,
    is_tiled: bool,
    plane_count: usize,
    convert_row: RowConverter,
}

pub struct Raster {
    pub layout: RasterLayout,
    decoder: Decoder<Cursor<Vec<u8>>>,
    chunk_byte_counts: Vec<u64>,
}

impl RasterLayout {
    pub fn read(decoder: &mut Decoder<impl Read + Seek>) -> Result<Self, Problem> {
        let size = validate_size(decoder.dimensions()?.into())?;
        let is_tiled = decoder.get_chunk_type() == ChunkType::Tile;
        let chunk_size = UVec2::from(decoder.chunk_dimensions());
        let chunk_size = if is_tiled { validate_size(chunk_size)? } else { chunk_size.min(size) };
        let mut read_tag = |tag, default| -> Result<u16, Problem> {
            let values = decoder.find_tag_unsigned_vec::<u16>(tag)?.unwrap_or_default();
            Ok(values.first().copied().unwrap_or(default))
        };
        let samples_per_texel = usize::from(read_tag(Tag::SamplesPerPixel, 1)?);
        if samples_per_texel > MAX_SAMPLES_PER_TEXEL {
            return Err(unsupported_error(format!(
                "{samples_per_texel} bands, of at most {MAX_SAMPLES_PER_TEXEL}"
            )));
        }
        let bit_depth = usize::from(read_tag(Tag::BitsPerSample, 1)?);
        let sample_format = SampleFormat::from_u16_exhaustive(read_tag(Tag::SampleFormat, 1)?);
        let is_planar = read_tag(Tag::PlanarConfiguration, 1)? == PlanarConfiguration::Planar.to_u16();
        let convert_row = select_row_converter(sample_format, bit_depth)
            .ok_or_else(|| unsupported_error(format!("{bit_depth}-bit samples of type {sample_format:?}")))?;
        validate_byte_counts(size, chunk_size, (samples_per_texel * bit_depth) as u64)?;
        let plane_count = if is_planar { samples_per_texel } else { 1 };
        Ok(Self {
            size,
            samples_per_texel,
            bit_depth,
            sample_format,
            chunk_size,
            is_tiled,
            plane_count,
            convert_row,
        })
    }

    fn chunk_grid_size(&self) -> UVec2 {
        (self.size + self.chunk_size - 1) / self.chunk_size
    }
}

impl Raster {
    pub fn open(mut bytes: Vec<u8>) -> Result<Self, Problem> {
        let mut decoder = Decoder::new(Cursor::new(&bytes))?;
        let layout = RasterLayout::read(&mut decoder)?;
        let byte_counts_tag = if layout.is_tiled { Tag::TileByteCounts } else { Tag::StripByteCounts };
        let chunk_byte_counts = decoder.get_tag_u64_vec(byte_counts_tag)?;
        let directory_offset = decoder.ifd_pointer().map_or(0, |pointer| pointer.0 as usize);

        let mut overrides =
            vec![(Tag::PhotometricInterpretation, PhotometricInterpretation::BlackIsZero.to_u16())];
        if layout.is_tiled {
            // Less than twice `MAX_SIDE`, so it fits.
            let padded_size = (layout.chunk_grid_size() * layout.chunk_size).as_u16vec2();
            overrides.extend([(Tag::ImageWidth, padded_size.x), (Tag::ImageLength, padded_size.y)]);
        }
        override_tags(&mut bytes, directory_offset, &overrides)
            .ok_or_else(|| damaged_error("its directory is malformed"))?;
        // The limits guard the tags, which are read by now. The chunks' buffers are allocated here.
        let decoder = Decoder::new(Cursor::new(bytes))?.with_limits(Limits::unlimited());
        Ok(Self { layout, decoder, chunk_byte_counts })
    }

    /// Calls `visit` for each run of texels in a row, with the index of its first texel and its
    /// interleaved samples.
    pub fn visit_rows(&mut self, mut visit: impl FnMut(usize, &[f32])) -> Result<(), Problem> {
        let RasterLayout { chunk_size, plane_count, samples_per_texel, convert_row, .. } = self.layout;
        let mut plane_samples = vec![];
        let mut samples = vec![0.0; chunk_size.x as usize * samples_per_texel];
        self.visit_planes(|texels, plane_index, row| {
            plane_samples.clear();
            convert_row(row, &mut plane_samples);
            let targets = samples[plane_index..].iter_mut().step_by(plane_count);
            for (target, &value) in targets.zip(&plane_samples) {
                *target = value;
            }
            if plane_index + 1 == plane_count {
                visit(texels.start, &samples[..texels.len() * samples_per_texel]);
            }
        })
    }

    /// The interleaved samples of all rows in native byte order, if each has whole bytes.
    pub fn read_samples(&mut self) -> Result<Vec<u8>, Problem> {
        let RasterLayout { size, plane_count, samples_per_texel, bit_depth, .. } = self.layout;
        let texel_size = samples_per_texel * bit_depth / 8;
        let plane_texel_size = texel_size / plane_count;
        let mut samples = allocate_zeroed::<u8>(size.element_product() as usize * texel_size)?;
        self.visit_planes(|texels, plane_index, row| {
            for (index, stored) in texels.zip(row.chunks_exact(plane_texel_size)) {
                let offset = index * texel_size + plane_index * plane_texel_size;
                samples[offset..][..plane_texel_size].copy_from_slice(stored);
            }
        })?;
        Ok(samples)
    }

    /// Calls `visit` for each plane of each run of texels in a row, with the indices of the texels,
    /// the index of the plane and its bytes.
    fn visit_planes(&mut self, mut visit: impl FnMut(Range<usize>, usize, &[u8])) -> Result<(), Problem> {
        let layout = self.layout;
        let RasterLayout { size, chunk_size, plane_count, samples_per_texel, .. } = layout;
        let samples_per_row = chunk_size.x as usize * samples_per_texel / plane_count;
        let row_byte_count = (samples_per_row * layout.bit_depth).div_ceil(8);
        let plane_byte_count = row_byte_count * chunk_size.y as usize;
        let mut planes = allocate_zeroed::<u8>(plane_byte_count * plane_count)?;

        let grid_size = layout.chunk_grid_size();
        let chunks_per_plane = grid_size.element_product();
        for chunk_index in 0..chunks_per_plane {
            for (plane_index, plane) in planes.chunks_mut(plane_byte_count).enumerate() {
                self.read_chunk(plane_index as u32 * chunks_per_plane + chunk_index, plane)?;
            }
            let origin = UVec2::new(chunk_index % grid_size.x, chunk_index / grid_size.x) * chunk_size;
            let extent = chunk_size.min(size - origin);
            for row_index in 0..extent.y as usize {
                let first_index = (origin.y as usize + row_index) * size.x as usize + origin.x as usize;
                for (plane_index, plane) in planes.chunks(plane_byte_count).enumerate() {
                    let row = &plane[row_index * row_byte_count..][..row_byte_count];
                    visit(first_index..first_index + extent.x as usize, plane_index, row);
                }
            }
        }
        Ok(())
    }

    fn read_chunk(&mut self, chunk_index: u32, buffer: &mut [u8]) -> Result<(), Problem> {
        // Sparse GeoTIFFs omit empty tiles.
        if self.layout.is_tiled && self.chunk_byte_counts.get(chunk_index as usize) == Some(&0) {
            buffer.fill(0);
            return Ok(());
        }
        Ok(self.decoder.read_chunk_bytes(chunk_index, buffer)?)
    }
}

/// A sparse file stores no bytes for its empty tiles, so its length does not bound the work.
fn validate_byte_counts(size: UVec2, chunk_size: UVec2, texel_bit_count: u64) -> Result<(), Problem> {
    let count_bytes = |size: UVec2| count_texels(size) * texel_bit_count / 8;
    if count_bytes(size) > MAX_RASTER_BYTES {
        return Err(Problem::TooLarge(format!(
            "its bands take {} MiB, and the limit is {} MiB; scale it down, or export only the bands in use",
            count_bytes(size) >> 20,
            MAX_RASTER_BYTES >> 20
        )));
    }
    if count_bytes(chunk_size) > MAX_RASTER_BYTES.min(4 * count_bytes(size) + SPARE_TILE_BYTES) {
        return Err(damaged_error(format!(
            "its tiles are {}x{}, for an image of {}x{}",
            chunk_size.x, chunk_size.y, size.x, size.y
        )));
    }
    Ok(())
}

fn select_row_converter(sample_format: SampleFormat, bit_depth: usize) -> Option<RowConverter> {
    macro_rules! from_native {
        ($type:ty) => {
            |row, values| {
                values.extend(row.as_chunks().0.iter().map(|&bytes| <$type>::from_ne_bytes(bytes) as f32))
            }
        };
    }
    let converter: RowConverter = match (sample_format, bit_depth) {
        (SampleFormat::Uint, 1) => unpack_bits::<1>,
        (SampleFormat::Uint, 2) => unpack_bits::<2>,
        (SampleFormat::Uint, 4) => unpack_bits::<4>,
        (SampleFormat::Uint, 8) => from_native!(u8),
        (SampleFormat::Uint, 16) => from_native!(u16),
        (SampleFormat::Uint, 32) => from_native!(u32),
        (SampleFormat::Uint, 64) => from_native!(u64),
        (SampleFormat::Int, 8) => from_native!(i8),
        (SampleFormat::Int, 16) => from_native!(i16),
        (SampleFormat::Int, 32) => from_native!(i32),
        (SampleFormat::Int, 64) => from_native!(i64),
        (SampleFormat::IEEEFP, 16) => |row, values| {
            values.extend(row.as_chunks().0.iter().map(|&bytes| f16::from_ne_bytes(bytes).to_f32()))
        },
        (SampleFormat::IEEEFP, 32) => {
            |row, values| values.extend(row.as_chunks().0.iter().copied().map(f32::from_ne_bytes))
        }
        (SampleFormat::IEEEFP, 64) => from_native!(f64),
        _ => return None,
    };
    Some(converter)
}

/// The most significant bits come first.
fn unpack_bits<const BIT_DEPTH: usize>(row: &[u8], values: &mut Vec<f32>) {
    for byte in row {
        for shift in (0..8).step_by(BIT_DEPTH).rev() {
            values.push(f32::from((byte >> shift) & ((1 << BIT_DEPTH) - 1)));
        }
    }
}

/// Replaces the values of tags that hold one number.
fn override_tags(bytes: &mut [u8], directory_offset: usize, overrides: &[(Tag, u16)]) -> Option<()> {
    const BIG_TIFF_VERSION: u16 = 43;
    const SHORT_TYPE: u16 = 3;
    let encode = if bytes.starts_with(b"II") { u16::to_le_bytes } else { u16::to_be_bytes };
    let is_big_tiff = bytes.get(2..4)? == encode(BIG_TIFF_VERSION);
    let (count_size, entry_size, value_offset) = if is_big_tiff { (8, 20, 12) } else { (2, 12, 8) };
    let entries = bytes.get_mut(directory_offset.checked_add(count_size)?..)?;
    for &(tag, value) in overrides {
        let entry = entries.chunks_exact_mut(entry_size).find(|entry| entry[..2] == encode(tag.to_u16()))?;
        entry[2..4].copy_from_slice(&encode(SHORT_TYPE));
        entry[value_offset..][..2].copy_from_slice(&encode(value));
    }
    Some(())
}

pub fn unsupported_error(kind: impl Display) -> Problem {
    Problem::Unsupported(format!(
        "is a kind of TIFF that flowmat does not read ({kind}); save it as RGB or RGBA, with LZW or ZIP compression"
    ))
}

impl From<tiff::TiffError> for Problem {
    fn from(error: tiff::TiffError) -> Self {
        match error {
            tiff::TiffError::UnsupportedError(kind) => unsupported_error(kind),
            tiff::TiffError::IoError(cause) => decoder_io_error(cause),
            cause => damaged_error(cause),
        }
    }
}
