//! Heightmap formats and settings.

use flowmat::glam::{UVec2, Vec2, Vec4};
use flowmat::terrain::{RawFormat, SampleAlignment, TerrainSettings};
use image::{ImageBuffer, ImageFormat, Luma, LumaA, Rgb};
use proptest::prelude::*;

use super::fixtures::{assert_close, assert_refused, create_terrain, get_valley_height, import_file};
use crate::support::directory::TestDirectory;
use crate::support::image_files::{encode_exr, encode_image};
use crate::support::property::create_config;
use crate::support::test_image::TestImage;

const GRID: &str = "ncols 3\nnrows 2\nxllcorner 500000\nyllcorner 4000000\ncellsize 0.5\nNODATA_value -1\n1.5 2 -1\n4 5.25 6\n";

fn create_codes(size: [u32; 2]) -> Vec<u16> {
    create_terrain(size, 1.0, get_valley_height)
        .heights()
        .iter()
        .map(|height| ((height + 1.0) * 13107.0) as u16)
        .collect()
}

fn encode_png(size: [u32; 2], codes: &[u16]) -> Vec<u8> {
    encode_image(
        ImageBuffer::<Luma<u16>, _>::from_vec(size[0], size[1], codes.to_vec()).unwrap(),
        ImageFormat::Png,
    )
}

fn encode_raw<const N: usize>(codes: &[u16], encode: impl Fn(u16) -> [u8; N]) -> Vec<u8> {
    codes.iter().copied().flat_map(encode).collect()
}

#[test]
fn formats_agree_and_sixteen_bits_stay_exact() {
    for size in [[40, 40], [60, 30], [80, 20]] {
        let codes = create_codes(size);
        let expected: Vec<f32> =
            codes.iter().map(|&code| (100.0 + 8.0 * f64::from(code) / 65535.0) as f32).collect();
        let fractions =
            codes.iter().map(|&code| Vec4::splat(f32::from(code) / 65535.0).with_w(1.0).as_dvec4());
        let image =
            TestImage { width: size[0] as usize, height: size[1] as usize, texels: fractions.collect() };
        let settings = TerrainSettings {
            size: Some(0.5 * UVec2::from(size).as_vec2()),
            height_range: Some([100.0, 108.0]),
            ..TerrainSettings::default()
        };
        for (name, bytes) in [
            ("a.png", encode_png(size, &codes)),
            ("png.raw", encode_png(size, &codes)),
            ("a.exr", encode_exr(&image)),
            ("a.R16", encode_raw(&codes, u16::to_le_bytes)),
            ("windows.raw", encode_raw(&codes, u16::to_le_bytes)),
            ("mac.raw", encode_raw(&codes, u16::to_be_bytes)),
            ("float.raw", encode_raw(&codes, |code| (f32::from(code) / 65535.0).to_le_bytes())),
        ] {
            let terrain = import_file(name, bytes, settings).unwrap().heightfield;
            assert_eq!((terrain.size(), terrain.cell_size()), (size.into(), Vec2::splat(0.5)), "{name}");
            assert_close(terrain.heights(), &expected, 1e-5);
        }
    }
}

#[test]
fn defaults_are_reported_and_read_the_same_terrain_again() {
    let bytes = encode_raw(&create_codes([65, 65]), |code| [(code >> 8) as u8]);
    let heightmap = import_file("a.raw", &bytes, TerrainSettings::default()).unwrap();
    let expected = TerrainSettings {
        size: Some(Vec2::splat(64.0)),
        height_range: Some([0.0, 8.0]),
        samples: Some(SampleAlignment::Corners),
        resolution: Some(UVec2::splat(65)),
        raw_format: Some(RawFormat::U8),
        ..TerrainSettings::default()
    };
    assert_eq!((heightmap.settings, heightmap.notes.len()), (expected, 3));
    assert_eq!(heightmap.smoothed_step, Some(8.0 / 255.0));
    let again = import_file("a.raw", &bytes, expected).unwrap();
    assert_eq!((again.heightfield, again.notes.len()), (heightmap.heightfield, 0));
}

#[test]
fn corner_samples_line_up_with_the_extent() {
    let codes: Vec<u16> = (0..15).map(|index| index % 5 + 10 * (index / 5)).collect();
    let settings = TerrainSettings {
        size: Some(Vec2::new(8.0, 4.0)),
        height_scale: Some(1.0),
        samples: Some(SampleAlignment::Corners),
        flip_rows: true,
        ..TerrainSettings::default()
    };
    let terrain = import_file("a.png", encode_png([5, 3], &codes), settings).unwrap().heightfield;
    assert_eq!(terrain.cell_size(), Vec2::splat(2.0));
    assert_eq!(terrain.heights(), [15.5, 16.5, 17.5, 18.5, 5.5, 6.5, 7.5, 8.5]);
}

#[test]
fn transparent_and_declared_values_are_no_data() {
    let image = ImageBuffer::<LumaA<u16>, _>::from_vec(3, 1, vec![7, 0, 8, 65535, 9, 65535]).unwrap();
    let settings =
        TerrainSettings { no_data: Some(9.0), height_scale: Some(2.0), ..TerrainSettings::default() };
    let terrain = import_file("a.png", encode_image(image, ImageFormat::Png), settings).unwrap().heightfield;
    assert_close(terrain.heights(), &[f32::NAN, 16.0, f32::NAN], 0.0);
}

#[test]
fn ascii_grids_are_read_as_people_save_them() {
    let utf16: Vec<u8> = format!("\u{feff}{GRID}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    let texts = [
        GRID.into(),
        GRID.to_uppercase().replace('\n', "\r\n") + "\u{1a}",
        GRID.replace('\n', "\r"),
        GRID.replace(' ', "\t").replace('.', ","),
        GRID.replace("\n", " \n\n").replace("llcorner", "llcenter"),
        GRID.replace("cellsize 0.5", "dx 0.5\ndy 0.5").replace("2 -1\n4", "2\n-1.#IND 4"),
        GRID.replace("NODATA_value -1\n", "").replace("-1", "-9999"),
        format!("\u{feff}# survey of 2024\n{}", GRID.trim_end()),
    ];
    for bytes in texts.map(String::into_bytes).into_iter().chain([utf16]) {
        for name in ["a.asc", "a.txt"] {
            let terrain = import_file(name, &bytes, TerrainSettings::default()).unwrap().heightfield;
            assert_eq!(terrain.cell_size(), Vec2::splat(0.5));
            assert_close(terrain.heights(), &[1.5, 2.0, f32::NAN, 4.0, 5.25, 6.0], 0.0);
        }
    }
}

#[test]
fn bad_files_are_refused_with_their_cause() {
    let refuse = |name, bytes: &[u8], causes: &[&str]| {
        assert_refused(import_file(name, bytes, TerrainSettings::default()), causes)
    };
    refuse("a.asc", GRID.replace(" 6\n", "\n").as_bytes(), &["a.asc:8", "5 values", "expected 6"]);
    refuse("a.asc", GRID.replace("5.25", "5.2.5").as_bytes(), &["a.asc:8", "`5.2.5`"]);
    refuse("a.asc", GRID.replace("ncols 3", "ncols 3000000").as_bytes(), &["3000000", "limit"]);
    refuse("a.asc", GRID.replace("cellsize 0.5\n", "").as_bytes(), &["`cellsize`"]);
    refuse("a.asc", GRID.replace("cellsize 0.5", "cellsize 0").as_bytes(), &["`cell_size`"]);
    refuse("a.r16", &encode_raw(&create_codes([60, 30]), u16::to_le_bytes), &["3600 bytes", "resolution"]);
    refuse("a.raw", &encode_raw(&create_codes([60, 30]), u16::to_le_bytes), &["resolution"]);
    refuse("a.r16", &encode_raw(&create_codes([90, 40]), u16::to_le_bytes), &["resolution"]);
    refuse("a.pdf", b"%PDF-1.7", &["not a heightmap"]);
    let colors = ImageBuffer::from_fn(8, 8, |x, y| Rgb([30 * x as u8, 30 * y as u8, 0]));
    refuse("a.png", &encode_image(colors, ImageFormat::Png), &["colour", "grey"]);
    let settings = TerrainSettings { height_range: Some([3.0, 3.0]), ..TerrainSettings::default() };
    assert_refused(import_file("a.asc", GRID, settings), &["`height_range`"]);
}

#[test]
fn inspect_describes_a_heightmap() {
    let directory = TestDirectory::new();
    directory.write("valley.png", encode_png([96, 32], &create_codes([96, 32])));
    let report = directory.run_json(&["inspect", "valley.png"]);
    assert_eq!(report["kind"], "heightmap");
    assert_eq!(report["size"], serde_json::json!([96.0, 32.0]));
    assert_eq!(report["river"]["inflow"], "the left edge");
    let mut texels: Vec<_> =
        create_codes([96, 32]).iter().map(|&code| Vec4::splat(code.into()).with_w(1.0).as_dvec4()).collect();
    texels[0].x = f64::NAN;
    directory.write("valley.exr", encode_exr(&TestImage { width: 96, height: 32, texels }));
    let fraction = directory.run_json(&["inspect", "valley.exr"])["no_data_fraction"].as_f64().unwrap();
    assert_eq!((3072.0 * fraction).round(), 1.0);
    directory.write("grid.asc", GRID);
    let text = String::from_utf8(directory.run(&["inspect", "grid.asc"]).stdout).unwrap();
    assert!(["heightmap grid.asc", "1.5 to 6 m", "16.7%"].iter().all(|part| text.contains(part)), "{text}");
}

proptest! {
    #![proptest_config(create_config(128))]

    #[test]
    fn damaged_ascii_grid_is_read_or_refused(position in 0..GRID.len(), length in 0..6_usize, insertion in "[-0-9 \n.,e#a-zé]{0,4}") {
        let mut text = GRID.to_owned();
        text.replace_range(position..(position + length).min(GRID.len()), &insertion);
        match import_file("a.asc", &text, TerrainSettings::default()) {
            Ok(heightmap) => prop_assert!(heightmap.heightfield.heights().len() <= 8),
            Err(message) => prop_assert!(message.contains("a.asc")),
        }
    }
}
