//! TIFF files: sample types, layouts and palettes.

use std::io::Cursor;

use flowmat::material::Texels;
use proptest::prelude::*;
use tiff::encoder::compression::{CompressionAlgorithm, Lzw};
use tiff::encoder::{TiffEncoder, TiffKind, TiffKindBig, TiffKindStandard, colortype};
use tiff::tags::Tag;

use crate::support::image_files::{decode_image, encode_palette_tiff};
use crate::support::property::create_config;

/// How an 8-bit RGB image is stored.
#[derive(Debug, Clone)]
struct Layout {
    width: usize,
    height: usize,
    /// `None` stores strips of five rows.
    tile_side: Option<usize>,
    is_planar: bool,
    is_lzw: bool,
}

/// Has noise and runs, so that LZW codes vary in length.
fn get_test_sample(x: usize, y: usize, channel: usize) -> u8 {
    if y.is_multiple_of(3) { 7 } else { (x * x + 31 * y + 85 * channel) as u8 }
}

fn encode_layout<K: TiffKind>(layout: &Layout) -> Vec<u8> {
    let &Layout { width, height, tile_side, is_planar, is_lzw } = layout;
    let mut file = Cursor::new(vec![]);
    let mut encoder = TiffEncoder::<_, K>::new_generic(&mut file).unwrap();
    let mut directory = encoder.image_directory().unwrap();
    let chunk_width = tile_side.unwrap_or(width);
    let chunk_height = tile_side.unwrap_or(5);
    let planes: &[&[usize]] = if is_planar { &[&[0], &[1], &[2]] } else { &[&[0, 1, 2]] };
    let mut offsets = vec![];
    let mut byte_counts = vec![];
    for channels in planes {
        for top in (0..height).step_by(chunk_height) {
            for left in (0..width).step_by(chunk_width) {
                // Tiles are padded, and strips are not.
                let bottom =
                    if tile_side.is_some() { top + chunk_height } else { height.min(top + chunk_height) };
                let mut chunk = vec![];
                for y in top..bottom {
                    for x in left..left + chunk_width {
                        chunk.extend(channels.iter().map(|&channel| get_test_sample(x, y, channel)));
                    }
                }
                if is_lzw {
                    let samples = std::mem::take(&mut chunk);
                    Lzw.write_to(&mut chunk, &samples).unwrap();
                }
                offsets.push(directory.write_data(&chunk[..]).unwrap() as u32);
                byte_counts.push(chunk.len() as u32);
            }
        }
    }
    let mut tags = vec![
        (Tag::ImageWidth, vec![width as u32]),
        (Tag::ImageLength, vec![height as u32]),
        (Tag::SamplesPerPixel, vec![3]),
        (Tag::BitsPerSample, vec![8; 3]),
        (Tag::PhotometricInterpretation, vec![2]),
        (Tag::PlanarConfiguration, vec![if is_planar { 2 } else { 1 }]),
        (Tag::Compression, vec![if is_lzw { 5 } else { 1 }]),
    ];
    if tile_side.is_some() {
        tags.extend([
            (Tag::TileWidth, vec![chunk_width as u32]),
            (Tag::TileLength, vec![chunk_height as u32]),
        ]);
        tags.extend([(Tag::TileOffsets, offsets), (Tag::TileByteCounts, byte_counts)]);
    } else {
        tags.push((Tag::RowsPerStrip, vec![chunk_height as u32]));
        tags.extend([(Tag::StripOffsets, offsets), (Tag::StripByteCounts, byte_counts)]);
    }
    for (tag, values) in tags {
        directory.write_tag(tag, &values[..]).unwrap();
    }
    directory.finish().unwrap();
    file.into_inner()
}

proptest! {
    #![proptest_config(create_config(64))]

    #[test]
    fn every_layout_gives_the_same_texels(
        width in 1..90usize,
        height in 1..90usize,
        tile_side in prop::option::weighted(0.75, prop::sample::select(vec![16usize, 32, 128])),
        is_planar: bool,
        is_lzw: bool,
        is_big_tiff: bool,
    ) {
        let layout = Layout { width, height, tile_side, is_planar, is_lzw };
        let encode = if is_big_tiff { encode_layout::<TiffKindBig> } else { encode_layout::<TiffKindStandard> };
        let expected = (0..width * height).map(|index| {
            let [red, green, blue] = [0, 1, 2].map(|channel| get_test_sample(index % width, index / width, channel));
            [red, green, blue, 255]
        });
        prop_assert!(*decode_image(&encode(&layout)).unwrap().texels() == Texels::U8(expected.collect()));
    }

    #[test]
    fn corrupted_tiles_cause_no_panic(
        is_planar: bool,
        is_lzw: bool,
        // The directory is at the end of the file.
        mutations in prop::collection::vec((0..250usize, prop_oneof![0..5u8, any::<u8>()]), 1..4),
    ) {
        let layout = Layout { width: 20, height: 18, tile_side: Some(16), is_planar, is_lzw };
        let mut file = encode_layout::<TiffKindStandard>(&layout);
        for (offset_from_end, byte) in mutations {
            *file.iter_mut().nth_back(offset_from_end).unwrap() = byte;
        }
        if let Err(error) = decode_image(&file) {
            prop_assert!(!error.to_string().contains("decoder failed"));
        }
    }
}

/// Decodes one row of grey samples.
macro_rules! decode_gray_row {
    ($color_type:ident, $samples:expr) => {{
        let mut file = Cursor::new(vec![]);
        let mut encoder = TiffEncoder::new(&mut file).unwrap();
        encoder.write_image::<colortype::$color_type>($samples.len() as u32, 1, &$samples).unwrap();
        decode_image(file.get_ref()).unwrap().texels().clone()
    }};
}

#[test]
fn wide_integers_are_scaled_by_the_range_that_they_use() {
    let expected = Texels::U16([0, 13107, 65535].map(|code| [code, code, code, 65535]).into());
    assert!(decode_gray_row!(Gray32, [0, u32::MAX / 5, u32::MAX]) == expected);
    assert!(decode_gray_row!(GrayI32, [0, i32::MAX / 5, i32::MAX]) == expected);
    assert!(decode_gray_row!(GrayI32, [0, 13107, 65535]) == expected);
    assert!(decode_gray_row!(GrayI32, [0, 51, 255]) == expected);
    assert!(decode_gray_row!(Gray64, [0, 51, 255]) == expected);
}

#[test]
fn signed_and_float_samples_keep_their_sign() {
    let to_texels = |values: [f32; 2]| Texels::F32(values.map(|value| [value, value, value, 1.0]).into());
    assert!(decode_gray_row!(GrayI16, [-32767, 32767]) == to_texels([-1.0, 1.0]));
    assert!(decode_gray_row!(Gray32Float, [-0.25, 3.0]) == to_texels([-0.25, 3.0]));
}

#[test]
fn palettes_give_their_colors() {
    let expected = Texels::U8([1, 2, 3, 3, 0, 1].map(|index| [index, 2 * index, 3 * index, 255]).into());
    for (bit_depth, rows) in
        [(8, &[1, 2, 3, 3, 0, 1][..]), (4, &[0x12, 0x30, 0x30, 0x10]), (2, &[0x6C, 0xC4])]
    {
        for encode in [encode_palette_tiff::<TiffKindStandard>, encode_palette_tiff::<TiffKindBig>] {
            assert!(
                *decode_image(&encode(bit_depth, rows)).unwrap().texels() == expected,
                "{bit_depth} bits"
            );
        }
    }
}

#[test]
fn oversized_palette_is_refused_before_it_is_allocated() {
    let mut file = encode_palette_tiff::<TiffKindStandard>(4, &[0x12; 4]);
    // The high byte of the last tag's count.
    *file.iter_mut().nth_back(8).unwrap() = 0xFF;
    assert!(decode_image(&file).unwrap_err().to_string().contains("damaged"));
}
