//! Encoders of image files.

use std::io::Cursor;

use flowmat::material::Pixels;
use flowmat::scene::{FileError, Source, read_image};
use image::{DynamicImage, ImageFormat};

use super::directory::TestDirectory;
use super::test_image::TestImage;

pub fn encode_image(image: impl Into<DynamicImage>, format: ImageFormat) -> Vec<u8> {
    let mut file = Cursor::new(vec![]);
    image.into().write_to(&mut file, format).unwrap();
    file.into_inner()
}

pub fn encode_words(words: &[u32]) -> Vec<u8> {
    words.iter().flat_map(|word| word.to_le_bytes()).collect()
}

pub fn encode_dds(dxgi: u32, [width, height]: [u32; 2], levels: u32, data: &[u8]) -> Vec<u8> {
    let header = encode_words(&[124, 0x2_1007, height, width, 0, 0, levels]);
    let tail = encode_words(&[0, 0, 0, 0, 0, 0x1000, 0, 0, 0, 0, dxgi, 3, 0, 1, 0]);
    [b"DDS ", &header[..], &[0; 44], &encode_words(&[32, 4]), b"DX10", &tail, data].concat()
}

pub fn encode_ktx2(format: u32, [width, height]: [u32; 2], zstd: bool, data: &[u8]) -> Vec<u8> {
    let packed = ruzstd::encoding::compress_to_vec(data, ruzstd::encoding::CompressionLevel::Fastest);
    let stored = if zstd { &packed } else { data };
    let header =
        encode_words(&[format, 1, width, height, 0, 0, 1, 1, 2 * u32::from(zstd), 104, 4, 0, 0, 0, 0, 0, 0]);
    let level = encode_words(&[108, 0, stored.len() as u32, 0, data.len() as u32, 0, 4]);
    [b"\xABKTX 20\xBB\r\n\x1A\n", &header[..], &level, stored].concat()
}

pub fn encode_exr(image: &TestImage) -> Vec<u8> {
    use exr::prelude::{Image, SpecificChannels, Vec2, WritableImage};
    let texel =
        |Vec2(x, y): Vec2<usize>| <(f32, f32, f32, f32)>::from(image.texels[y * image.width + x].as_vec4());
    let channels = SpecificChannels::rgba(texel);
    let mut file = Cursor::new(vec![]);
    let image = Image::from_channels((image.width, image.height), channels);
    image.write().non_parallel().to_buffered(&mut file).unwrap();
    file.into_inner()
}

/// 16x16 BC1, red above green. Its smaller levels are blue.
pub fn create_bc1_dds() -> Vec<u8> {
    let blocks = |rgb565, count| encode_words(&[rgb565, 0]).repeat(count);
    encode_dds(71, [16, 16], 5, &[blocks(0xF800, 8), blocks(0x07E0, 8), blocks(0x001F, 7)].concat())
}

/// 3x2 texels, as indices of `bit_depth` bits into a palette in which entry `n` is `[n, 2n, 3n]`.
pub fn encode_palette_tiff<K: tiff::encoder::TiffKind>(bit_depth: u16, rows: &[u8]) -> Vec<u8> {
    use tiff::tags::Tag;
    let mut file = Cursor::new(vec![]);
    let mut encoder = tiff::encoder::TiffEncoder::<_, K>::new_generic(&mut file).unwrap();
    let mut directory = encoder.image_directory().unwrap();
    let data_offset = directory.write_data(rows).unwrap() as u16;
    let colors =
        (1..=3u16).flat_map(|factor| (0..1 << bit_depth).map(move |index| index * factor % 256 * 257));
    directory.write_tag(Tag::ColorMap, &Vec::from_iter(colors)[..]).unwrap();
    for (tag, value) in [
        (Tag::ImageWidth, 3),
        (Tag::ImageLength, 2),
        (Tag::BitsPerSample, bit_depth),
        (Tag::PhotometricInterpretation, 3),
        (Tag::StripOffsets, data_offset),
        (Tag::StripByteCounts, rows.len() as u16),
    ] {
        directory.write_tag(tag, value).unwrap();
    }
    directory.finish().unwrap();
    file.into_inner()
}

/// Reads `bytes` from a file named image.jpg, whatever their format.
pub fn decode_image(bytes: &[u8]) -> Result<Pixels, FileError> {
    let directory = TestDirectory::new();
    directory.write("image.jpg", bytes);
    read_image(&Source::new(directory.path("image.jpg")))
}
