//! Edited heightmaps in the format that they came in.

use std::io::Cursor;

use flowmat::glam::{UVec2, Vec2, vec2};
use flowmat::scene::{HeightmapFile, Source, edit_heightmap_file};
use flowmat::terrain::{Heightfield, SampleAlignment, TerrainSettings};
use image::{DynamicImage, ImageBuffer, ImageFormat, Luma, LumaA, Rgb};
use tiff::decoder::{Decoder, DecodingResult};
use tiff::encoder::colortype::{ColorType, Gray64Float, GrayI16};
use tiff::encoder::{Compression, TiffEncoder, TiffValue};
use tiff::tags::Tag;

use super::fixtures::{assert_close, import_file, sample_field};
use crate::support::directory::TestDirectory;
use crate::support::image_files::{encode_dds, encode_image, encode_ktx2};

const SIDE: u32 = 16;
const GEOREFERENCING_TAGS: [Tag; 4] =
    [Tag::ModelPixelScaleTag, Tag::ModelTiepointTag, Tag::GeoKeyDirectoryTag, Tag::GdalNodata];

/// From 0.4 to 0.85 of the full scale.
fn get_fraction(column: u32, row: u32) -> f32 {
    0.4 + 0.02 * column as f32 + 0.01 * row as f32
}

fn list_samples<T>(convert: impl Fn(f32) -> T) -> Vec<T> {
    (0..SIDE * SIDE).map(|index| convert(get_fraction(index % SIDE, index / SIDE))).collect()
}

fn is_in_trench(position: Vec2) -> bool {
    position.x > 0.0 && position.y < 0.0
}

/// Lowers the quadrant at +X and -Z by `depth`.
fn dig_trench(name: &str, contents: &[u8], settings: TerrainSettings, depth: f32) -> HeightmapFile {
    let directory = TestDirectory::new();
    directory.write(name, contents);
    directory.write("a.prj", "LOCAL_CS[\"a\"]");
    let file = edit_heightmap_file(&Source::new(directory.path(name)), &settings, |terrain, _| {
        let depths =
            sample_field(terrain.grid(), |position| if is_in_trench(position) { depth } else { 0.0 });
        let heights = terrain.heights().iter().zip(depths).map(|(height, depth)| height - depth);
        Heightfield::from_grid(terrain.grid(), heights.collect())
    });
    assert_eq!(directory.read(name), contents);
    file.unwrap().unwrap()
}

fn encode_geotiff<C: ColorType>(samples: &[C::Inner], row_step: f64) -> Vec<u8>
where
    [C::Inner]: TiffValue,
{
    let mut file = Cursor::new(Vec::new());
    let mut encoder = TiffEncoder::new(&mut file).unwrap().with_compression(Compression::Lzw);
    let mut image = encoder.new_image::<C>(SIDE, SIDE).unwrap();
    let tags = image.encoder();
    tags.write_tag(Tag::ModelPixelScaleTag, &[2.0, row_step, 0.0][..]).unwrap();
    tags.write_tag(Tag::ModelTiepointTag, &[0.0, 0.0, 0.0, 412_345.678, 4_512_345.678, 0.0][..]).unwrap();
    tags.write_tag(Tag::GeoKeyDirectoryTag, &[1_u16, 1, 0, 1, 3076, 0, 1, 9002][..]).unwrap();
    tags.write_tag(Tag::GdalNodata, "-9999").unwrap();
    image.write_data(samples).unwrap();
    file.into_inner()
}

#[test]
fn every_format_reads_back_with_the_edit() {
    let words = list_samples(|fraction| (fraction * 65535.0) as u16);
    let floats = list_samples(|fraction| fraction);
    let grey16 =
        DynamicImage::from(ImageBuffer::<Luma<u16>, _>::from_vec(SIDE, SIDE, words.clone()).unwrap());
    let grey8 = DynamicImage::from(grey16.to_luma8());
    let red = ImageBuffer::from_fn(SIDE, SIDE, |column, row| Rgb([get_fraction(column, row), 0.0, 0.0]));
    let big_endian = Vec::from_iter(words.iter().flat_map(|word| word.to_be_bytes()));
    let files = [
        ("a.png", encode_image(grey16.clone(), ImageFormat::Png), 1e-3),
        ("a.png", encode_image(grey16.to_rgba16(), ImageFormat::Png), 1e-3),
        ("a.tif", encode_image(grey16.to_rgb16(), ImageFormat::Tiff), 1e-3),
        ("a.tif", encode_image(grey8.clone(), ImageFormat::Tiff), 0.15),
        ("a.tga", encode_image(grey8.clone(), ImageFormat::Tga), 0.15),
        ("a.bmp", encode_image(grey8.to_rgb8(), ImageFormat::Bmp), 0.15),
        ("a.webp", encode_image(grey8.to_rgb8(), ImageFormat::WebP), 0.15),
        ("a.jpg", encode_image(grey8.clone(), ImageFormat::Jpeg), 0.3),
        ("a.exr", encode_image(red, ImageFormat::OpenExr), 1e-4),
        ("a.dds", encode_dds(56, [SIDE; 2], 1, bytemuck::cast_slice(&words)), 1e-3),
        ("a.ktx2", encode_ktx2(100, [SIDE; 2], true, bytemuck::cast_slice(&floats)), 1e-4),
        ("a.r8", grey8.into_bytes(), 0.15),
        ("a.r16", bytemuck::cast_slice(&words).to_vec(), 1e-3),
        ("a.raw", big_endian, 1e-3),
        ("a.r32", bytemuck::cast_slice(&floats).to_vec(), 1e-4),
    ];
    for (index, (name, contents, tolerance)) in files.into_iter().enumerate() {
        println!("{name}");
        let flip_rows = index % 2 == 0;
        let settings =
            TerrainSettings { height_range: Some([100.0, 120.0]), flip_rows, ..TerrainSettings::default() };
        let original = import_file(name, &contents, settings).unwrap();
        let file = dig_trench(name, &contents, settings, 3.0);
        let edited = import_file(name, &file.contents, settings).unwrap();
        assert_eq!((edited.format, &edited.sample_type), (original.format, &original.sample_type));
        assert_eq!((edited.settings, original.min_height), (original.settings, 100.0));
        assert_eq!(image::guess_format(&file.contents).ok(), image::guess_format(&contents).ok());
        let terrain = original.heightfield;
        let expected = sample_field(terrain.grid(), |position| {
            terrain.sample_height(position).unwrap() - if is_in_trench(position) { 3.0 } else { 0.0 }
        });
        assert_close(edited.heightfield.heights(), &expected, tolerance);
    }
}

#[test]
fn png_keeps_its_corner_samples_and_transparency_and_stops_at_code_zero() {
    let original = ImageBuffer::from_fn(5, 5, |column, _| {
        LumaA([1000 * column as u16, if column == 4 { 0 } else { 65535 }])
    });
    let settings = TerrainSettings {
        height_range: Some([0.0, 65.535]),
        samples: Some(SampleAlignment::Corners),
        ..TerrainSettings::default()
    };
    for (depth, code) in [(0.5, 2500), (50.0, 0)] {
        let file = dig_trench("a.png", &encode_image(original.clone(), ImageFormat::Png), settings, depth);
        let mut expected = original.clone();
        for cell in [UVec2::new(3, 0), UVec2::new(3, 1)] {
            expected[(cell.x, cell.y)][0] = code;
        }
        assert_eq!(image::load_from_memory(&file.contents).unwrap(), DynamicImage::from(expected));
    }
}

#[test]
fn geotiff_keeps_its_tags_unit_no_data_and_untouched_bits() {
    let mut samples = list_samples(|fraction| 5000.0 + f64::from(fraction) / 3.0);
    samples[SIDE as usize - 1] = -9999.0;
    for row_step in [2.0, -2.0] {
        let original = encode_geotiff::<Gray64Float>(&samples, row_step);
        let file = dig_trench("a.tif", &original, TerrainSettings::default(), 3.048);
        let mut decoder = Decoder::new(Cursor::new(&file.contents)).unwrap();
        for tag in GEOREFERENCING_TAGS {
            assert_eq!(
                decoder.get_tag(tag).unwrap(),
                Decoder::new(Cursor::new(&original)).unwrap().get_tag(tag).unwrap()
            );
        }
        let DecodingResult::F64(edited) = decoder.read_image().unwrap() else {
            panic!("expected 64-bit floats")
        };
        for (index, (&actual, &sample)) in (0..).zip(edited.iter().zip(&samples)) {
            let position = vec2((index % SIDE) as f32 - 7.5, ((index / SIDE) as f32 - 7.5) * row_step as f32);
            if is_in_trench(position) && sample != -9999.0 {
                assert!((actual - (sample - 10.0)).abs() < 2e-3, "{actual} is not 10 feet below {sample}");
            } else {
                assert_eq!(actual, sample);
            }
        }
    }
    let file =
        dig_trench("a.tif", &encode_geotiff::<GrayI16>(&[4; 256], 2.0), TerrainSettings::default(), 3.048);
    let edited = Decoder::new(Cursor::new(&file.contents)).unwrap().read_image().unwrap();
    assert!(matches!(edited, DecodingResult::I16(samples) if samples[7..9] == [4, -6]));
}

#[test]
fn ascii_grid_keeps_its_text_and_never_gains_no_data() {
    let header =
        "NCOLS 4\r\nNROWS 2\r\nxllcorner 412345.678\r\nyllcorner 12\r\ncellsize 5\r\nNODATA_value 0\r\n";
    for (rows, expected_rows) in [
        (
            " 7.50  7.50  7.50  0 # north\r\n1.0 2.0 3.0 4.0\r\n",
            " 7.50  7.50  5.5  0 # north\r\n1.0 2.0 3.0 4.0\r\n",
        ),
        ("1,5;1,5;2,25;9,5\r\n1,5;1,5;1,5;1,5", "1,5;1,5;0,25;7,5\r\n1,5;1,5;1,5;1,5"),
        ("2 2 2 2\r\n2 2 2 2\r\n", "2 2 1 1\r\n2 2 2 2\r\n"),
    ] {
        let file = dig_trench("a.asc", format!("{header}{rows}").as_bytes(), TerrainSettings::default(), 2.0);
        assert_eq!(String::from_utf8(file.contents).unwrap(), format!("{header}{expected_rows}"));
        assert_eq!(file.sidecars, [("prj", b"LOCAL_CS[\"a\"]".to_vec())]);
    }
}

#[test]
fn hgt_tile_keeps_its_voids() {
    let encode = |samples: [i16; 4]| Vec::from_iter(samples.into_iter().flat_map(i16::to_be_bytes));
    let file = dig_trench("N40W106.hgt", &encode([-32768, 1, 1, 1]), TerrainSettings::default(), 3.0);
    assert_eq!(file.contents, encode([-32768, -2, 1, 1]));
}
