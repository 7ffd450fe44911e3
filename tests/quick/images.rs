//! Image files: every container, orientation, limits, refusals and corruption.

use std::io::Cursor;
use std::process::Command;

use flowmat::material::Texels;
use flowmat::scene::{Problem, Swizzle};
use glam::DVec4;
use image::{DynamicImage, ExtendedColorType, ImageEncoder, ImageFormat};

use crate::support::directory::TestDirectory;
use crate::support::image_files::{
    create_bc1_dds, decode_image, encode_dds, encode_exr, encode_image, encode_ktx2, encode_palette_tiff,
    encode_words,
};
use crate::support::test_image::TestImage;

fn encode_lossless_files(image: &TestImage) -> Vec<(&'static str, Vec<u8>)> {
    let size = [image.width as u32, image.height as u32];
    let bytes = image.to_bytes();
    let dynamic_image = DynamicImage::from(image.to_rgba_image());
    vec![
        ("PNG", encode_image(image.to_rgba_image(), ImageFormat::Png)),
        ("16-bit PNG", encode_image(dynamic_image.to_rgba16(), ImageFormat::Png)),
        ("TGA", encode_image(image.to_rgba_image(), ImageFormat::Tga)),
        ("BMP", encode_image(image.to_rgba_image(), ImageFormat::Bmp)),
        ("TIFF", encode_image(image.to_rgba_image(), ImageFormat::Tiff)),
        ("float TIFF", encode_image(dynamic_image.to_rgba32f(), ImageFormat::Tiff)),
        ("WebP", encode_image(image.to_rgba_image(), ImageFormat::WebP)),
        ("EXR", encode_exr(image)),
        ("DDS", encode_dds(28, size, 1, &bytes)),
        ("KTX2", encode_ktx2(37, size, false, &bytes)),
        ("zstd KTX2", encode_ktx2(37, size, true, &bytes)),
    ]
}

#[test]
fn every_container_gives_the_image_even_under_zero_alpha() {
    let image = TestImage::waves(1, 0.45).map(|texel| texel.with_w(0.0));
    for (name, file) in encode_lossless_files(&image) {
        let codes = match decode_image(&file).expect(name).texels() {
            Texels::U8(texels) => texels.concat(),
            Texels::U16(texels) => texels.concat().iter().map(|code| (code / 257) as u8).collect(),
            Texels::F32(texels) => {
                texels.concat().iter().map(|value| (value * 255.0).round() as u8).collect()
            }
            _ => panic!("{name} is not compressed"),
        };
        assert!(codes == image.to_bytes(), "{name}");
        assert!(decode_image(&file[..file.len() * 3 / 4]).is_err(), "truncated {name}");
    }
}

/// A 3x2 grey image in each format that can carry the orientation tag.
fn encode_oriented_files(stored: [u8; 6], orientation: u8) -> [Vec<u8>; 4] {
    fn encode_with_exif(mut encoder: impl ImageEncoder, stored: &[u8], orientation: u8) {
        let entry = encode_words(&[0x0003_0112, 1, orientation.into(), 0]);
        encoder.set_exif_metadata([b"II*\0\x08\0\0\0\x01\0", &entry[..]].concat()).unwrap();
        encoder.write_image(stored, 3, 2, ExtendedColorType::L8).unwrap();
    }
    let mut files: [Vec<u8>; 4] = Default::default();
    encode_with_exif(image::codecs::png::PngEncoder::new(&mut files[0]), &stored, orientation);
    encode_with_exif(
        image::codecs::jpeg::JpegEncoder::new_with_quality(&mut files[1], 100),
        &stored,
        orientation,
    );
    encode_with_exif(image::codecs::webp::WebPEncoder::new_lossless(&mut files[2]), &stored, orientation);
    let mut encoder = tiff::encoder::TiffEncoder::new(Cursor::new(&mut files[3])).unwrap();
    let mut image = encoder.new_image::<tiff::encoder::colortype::Gray8>(3, 2).unwrap();
    image.encoder().write_tag(tiff::tags::Tag::Orientation, u16::from(orientation)).unwrap();
    image.write_data(&stored).unwrap();
    files
}

#[test]
fn exif_orientation_is_applied() {
    const STEP: u8 = 30;
    let upright_images = [
        [1, 2, 3, 4, 5, 6],
        [3, 2, 1, 6, 5, 4],
        [6, 5, 4, 3, 2, 1],
        [4, 5, 6, 1, 2, 3],
        [1, 4, 2, 5, 3, 6],
        [4, 1, 5, 2, 6, 3],
        [6, 3, 5, 2, 4, 1],
        [3, 6, 2, 5, 1, 4],
    ];
    for (orientation, expected) in (1..).zip(upright_images) {
        for file in encode_oriented_files(upright_images[0].map(|level| level * STEP), orientation) {
            let pixels = decode_image(&file).unwrap();
            let Texels::U8(texels) = pixels.texels() else { panic!("expected 8-bit texels") };
            assert_eq!(pixels.size().x, if orientation < 5 { 3 } else { 2 });
            assert_eq!(Vec::from_iter(texels.iter().map(|texel| (texel[0] + STEP / 2) / STEP)), expected);
        }
    }
}

#[test]
fn ktx2_orientation_and_swizzle_are_applied() {
    let gray = |level: u8| [level, level, level, 10 * level];
    let stored = |level: u8| [level, 10 * level, 0, 255];
    for (entry, expected) in [
        ("KTXswizzle\0rrrg\0", [1, 2, 3, 4].map(gray)),
        ("KTXorientation\0rd\0", [1, 2, 3, 4].map(stored)),
        ("KTXorientation\0ru\0", [3, 4, 1, 2].map(stored)),
        ("KTXorientation\0ld\0", [2, 1, 4, 3].map(stored)),
        ("KTXorientation\0lu\0", [4, 3, 2, 1].map(stored)),
    ] {
        let mut file = encode_ktx2(16, [2, 2], false, &[1, 10, 2, 20, 3, 30, 4, 40]);
        let offset_and_length = encode_words(&[file.len() as u32, 24]);
        file[56..64].copy_from_slice(&offset_and_length);
        file.extend(encode_words(&[entry.len() as u32]).into_iter().chain(entry.bytes()).chain([0; 8]));
        assert!(*decode_image(&file).unwrap().texels() == Texels::U8(expected.into()), "{entry}");
    }
}

#[test]
fn swizzle_text_round_trips_and_uses_of_a_file_must_agree() {
    assert_eq!("G,1 - r, gray,0".parse::<Swizzle>().unwrap().to_string(), "g, 1-r, gray, 0");
    for text in ["r, g, b", "r, g, b, x", "r, g, b, a, a", ""] {
        assert!(text.parse::<Swizzle>().is_err(), "{text}");
    }
    let directory = TestDirectory::new();
    directory.save_image("a.png", &TestImage::white_noise(1, 2));
    let scene =
        "[materials.m]\nkind = 'flow'\nmain = 'a.png'\nflow = { path = 'a.png', swizzle = 'g, r, b, a' }";
    directory.write("scene.toml", scene);
    assert!(
        directory.try_open("scene.toml").err().unwrap().to_string().contains("is used with the swizzles")
    );
}

#[test]
fn refusals_name_the_cause() {
    for (file, cause) in [
        (b"8BPS\0\x01".to_vec(), "Photoshop"),
        (vec![], "empty"),
        (b"version https://git-lfs.github.com/spec/v1".to_vec(), "git lfs pull"),
        (encode_image(image::GrayImage::new(16385, 1), ImageFormat::Png), "16384"),
        (encode_dds(28, [1 << 30; 2], 1, &[0; 64]), "16384"),
        (encode_ktx2(37, [1 << 30; 2], false, &[0; 64]), "16384"),
        (encode_dds(2, [16384; 2], 1, &[0; 64]), "cut short"),
        (encode_ktx2(109, [16384; 2], true, &[0; 64]), "cut short"),
        (encode_exr(&TestImage::from_fn(1, 1, |_| DVec4::NAN)), "NaN"),
    ] {
        let message = decode_image(&file).unwrap_err().to_string();
        assert!(message.contains(cause) && message.contains("image.jpg"), "{cause}: {message}");
    }
}

#[test]
fn heightmap_in_a_texture_slot_is_named() {
    let directory = TestDirectory::new();
    for name in ["a.raw", "a.r16", "a.asc"] {
        directory.write(name, "BM is also the magic number of BMP");
        directory.write("scene.toml", format!("[materials.m]\nkind = 'texture'\nmain = '{name}'"));
        let message = directory.try_open("scene.toml").err().unwrap().to_string();
        assert!(message.contains(&format!("{name}: is a heightmap")), "{message}");
    }
}

/// A 1-bit PNG that decodes to 1 GiB. Without `has_rows`, only its header is valid.
fn encode_largest_png(has_rows: bool) -> Vec<u8> {
    let mut file = vec![];
    let mut encoder = png::Encoder::new(&mut file, 16384, 16384);
    encoder.set_depth(png::BitDepth::One);
    encoder.set_compression(png::Compression::Fastest);
    let mut writer = encoder.write_header().unwrap();
    if has_rows {
        writer.write_image_data(&vec![0; 16384 * 16384 / 8]).unwrap();
    } else {
        writer.write_chunk(png::chunk::IDAT, &[0; 16]).unwrap();
    }
    drop(writer);
    file
}

#[test]
fn texture_budget_is_checked_from_headers() {
    let directory = TestDirectory::new();
    let mut scene = String::new();
    for index in 0..5 {
        directory.write(&format!("{index}.png"), encode_largest_png(false));
        scene += &format!("[materials.m{index}]\nkind = 'texture'\nmain = '{index}.png'\n");
    }
    directory.write("scene.toml", scene + "[[objects]]\nmesh = 'quad'\nmaterial = 'm0'");
    let error = directory.try_open("scene.toml").err().unwrap();
    assert!(matches!(error.problem, Problem::TooLarge(_)));
    assert!(
        error.to_string().contains("5 images that decode to 5120 MiB, and the limit for a scene is 4096 MiB")
    );
}

#[cfg(target_os = "linux")]
#[test]
fn valid_image_under_a_memory_limit_is_not_called_damaged() {
    let directory = TestDirectory::new();
    directory.write("large.png", encode_largest_png(true));
    let mut command = Command::new("sh");
    command.args(["-c", "ulimit -v 800000; exec \"$0\" inspect large.png", env!("CARGO_BIN_EXE_flowmat")]);
    command.current_dir(directory.path("")).env("RAYON_NUM_THREADS", "2");
    directory.assert_refusal(command, &["large.png: there is not enough memory"]);
}

pub fn encode_mutation_corpus() -> Vec<(&'static str, Vec<u8>)> {
    let image = TestImage::white_noise(3, 5);
    let mut files = encode_lossless_files(&image);
    files.extend([
        ("BC1", create_bc1_dds()),
        ("palette TIFF", encode_palette_tiff::<tiff::encoder::TiffKindStandard>(4, &[0x12; 4])),
        ("BC7", encode_ktx2(145, [5, 3], true, &[0x40; 32])),
        ("JPEG", encode_image(DynamicImage::from(image.to_rgba_image()).to_rgb8(), ImageFormat::Jpeg)),
    ]);
    files
}
