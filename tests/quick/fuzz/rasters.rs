//! Images, heightmaps and the saved state of a simulation.

use std::io::Cursor;

use flowmat::scene::{InitialWater, LoadReport, Source, read_heightmap};
use flowmat::terrain::{Grid, TerrainSettings};
use glam::{UVec2, Vec2};
use tiff::encoder::colortype::{ColorType, Gray32Float, GrayI16};
use tiff::encoder::{TiffEncoder, TiffValue};
use tiff::tags::Tag;

use crate::images::encode_mutation_corpus;
use crate::support::directory::TestDirectory;
use crate::support::image_files::{encode_dds, encode_ktx2};

const GRID: &str = "ncols 4\nnrows 3\nxllcorner 50\nyllcorner 40\ncellsize 0.5\nNODATA_value -1\n\
                    1 2 -1 4\n4 5 6 7\n7 8 8 9\n";
const PROJECTION: &str = "PROJCS[\"a\",GEOGCS[\"b\",UNIT[\"Degree\",0.017]],UNIT[\"Foot_US\",0.3048]],\n\
                          VERTCS[\"c\",UNIT[\"Meter\",1.0]]\n";

/// A GeoTIFF of 3x2 samples, with every tag that the reader interprets.
fn encode_geotiff<C: ColorType>(samples: [C::Inner; 6]) -> Vec<u8>
where
    [C::Inner]: TiffValue,
{
    let mut file = Cursor::new(Vec::new());
    let mut encoder = TiffEncoder::new(&mut file).unwrap();
    let mut image = encoder.new_image::<C>(3, 2).unwrap();
    let tags = image.encoder();
    tags.write_tag(Tag::ModelPixelScaleTag, &[0.001, 0.001, 0.0][..]).unwrap();
    tags.write_tag(Tag::ModelTiepointTag, &[0.0, 0.0, 0.0, 10.0, 60.0, 0.0][..]).unwrap();
    tags.write_tag(Tag::GeoKeyDirectoryTag, &[1_u16, 1, 0, 2, 1024, 0, 1, 2, 4099, 0, 1, 9002][..]).unwrap();
    tags.write_tag(Tag::GdalNodata, "3").unwrap();
    tags.write_tag(Tag::Unknown(42112), "<Item name=\"SCALE\">2</Item><Item name=\"OFFSET\">5</Item>")
        .unwrap();
    image.write_data(&samples).unwrap();
    file.into_inner()
}

#[test]
fn mutated_images_are_read_or_refused() {
    let directory = TestDirectory::new();
    directory.write("s.toml", "[materials.m]\nkind = 'flow'\nflow = 'image.jpg'\n");
    let mut files = encode_mutation_corpus();
    files.push(("signed DDS", encode_dds(37, [3, 2], 1, &[0x40; 24])));
    files.push(("ASTC", encode_ktx2(157, [5, 3], false, &[0x40; 32])));
    for (_, valid) in files {
        directory.assert_survives_mutations("s.toml", "image.jpg", &valid);
    }
}

#[test]
fn mutated_heightmaps_are_read_or_refused() {
    let directory = TestDirectory::new();
    let read = |name: &str| {
        let source = Source::new(directory.path(name));
        read_heightmap(&source, &TerrainSettings::default(), &mut LoadReport::default()).map(drop)
    };
    for (name, valid) in [
        ("a.asc", GRID.into()),
        ("a.tif", encode_geotiff::<GrayI16>([1, 2, 3, 4, 5, 6])),
        ("b.tif", encode_geotiff::<Gray32Float>([1.5, 2.0, 3.0, 4.0, 5.0, 6.0])),
        ("a.raw", Vec::from_iter((0..36_u16).flat_map(|index| (1000 * index).to_le_bytes()))),
        ("a.r8", Vec::from_iter(100..136)),
        ("a.r32", Vec::from_iter((0..36_u8).flat_map(|index| f32::from(index).to_le_bytes()))),
        ("N40W106.hgt", Vec::from_iter((200..236_i16).flat_map(i16::to_be_bytes))),
    ] {
        directory.assert_reader_survives_mutations(name, &valid, &|| read(name));
    }
    directory.count_refused_mutations("a.prj", PROJECTION.as_bytes(), 150, &|| read("a.asc"));
}

#[test]
fn mutated_simulation_state_is_read_or_refused() {
    let directory = TestDirectory::new();
    let field = encode_geotiff::<Gray32Float>([0.5, 0.0, 1.0, 2.0, 0.25, 0.0]);
    let read = || {
        let [depth, velocity] = ["depth.tif", "x.tif"].map(|name| Source::new(directory.path(name)));
        let water = InitialWater::read(&depth, Some(&[velocity, depth.clone()]), &mut LoadReport::default())?;
        let state = water.to_state(Grid::new(UVec2::splat(4), Vec2::ONE).unwrap());
        assert!(state.is_err() || state.is_ok_and(|state| state.depth.iter().all(|depth| depth.is_finite())));
        Ok(())
    };
    directory.write("x.tif", &field);
    for name in ["depth.tif", "x.tif"] {
        directory.assert_reader_survives_mutations(name, &field, &read);
    }
}
