//! The units of GeoTIFF files, `.prj` files and SRTM tiles.

use std::io::Cursor;

use flowmat::scene::{Heightmap, LoadReport, Source, read_heightmap};
use flowmat::terrain::TerrainSettings;
use tiff::encoder::colortype::{ColorType, Gray16, Gray32Float, GrayI16};
use tiff::encoder::{TiffEncoder, TiffValue};
use tiff::tags::Tag;

use super::fixtures::{assert_close, import_file};
use crate::support::directory::TestDirectory;

/// The lengths in metres of a thousandth of a degree of longitude and of latitude at 60 degrees north.
const MILLIDEGREE_AT_60: [f32; 2] = [55.800, 111.412];

/// A GeoTIFF of 2x2 samples.
#[derive(Default)]
struct GeoTiff<'a> {
    cell_size: [f64; 2],
    north: f64,
    /// Pairs of a GeoKey and its value.
    keys: &'a [[u16; 2]],
    no_data: Option<&'a str>,
    metadata: Option<&'a str>,
}

impl GeoTiff<'_> {
    fn import<C: ColorType>(&self, samples: [C::Inner; 4]) -> Heightmap
    where
        [C::Inner]: TiffValue,
    {
        let mut file = Cursor::new(Vec::new());
        let mut encoder = TiffEncoder::new(&mut file).unwrap();
        let mut image = encoder.new_image::<C>(2, 2).unwrap();
        let mut directory = vec![1, 1, 0, self.keys.len() as u16];
        directory.extend(self.keys.iter().flat_map(|&[key, value]| [key, 0, 1, value]));
        let tags = image.encoder();
        tags.write_tag(Tag::ModelPixelScaleTag, &[self.cell_size[0], self.cell_size[1], 0.0][..]).unwrap();
        tags.write_tag(Tag::ModelTiepointTag, &[0.0, 0.0, 0.0, 10.0, self.north, 0.0][..]).unwrap();
        tags.write_tag(Tag::GeoKeyDirectoryTag, &directory[..]).unwrap();
        for (tag, text) in [(Tag::GdalNodata, self.no_data), (Tag::Unknown(42112), self.metadata)] {
            if let Some(text) = text {
                tags.write_tag(tag, text).unwrap();
            }
        }
        image.write_data(&samples).unwrap();
        import_file("a.tif", file.into_inner(), TerrainSettings::default()).unwrap()
    }
}

#[track_caller]
fn assert_terrain(heightmap: &Heightmap, cell_size: [f32; 2], heights: [f32; 4]) {
    assert_close(&heightmap.heightfield.cell_size().to_array(), &cell_size, 2e-3);
    assert_close(heightmap.heightfield.heights(), &heights, 1e-4);
}

#[test]
fn geotiff_in_feet_is_converted() {
    let mut file =
        GeoTiff { cell_size: [5.0, 5.0], keys: &[[3076, 9002]], no_data: Some("-5"), ..GeoTiff::default() };
    let samples = [10.0, -5.0, 100.0, f32::MIN];
    assert_terrain(&file.import::<Gray32Float>(samples), [1.524; 2], [3.048, f32::NAN, 30.48, f32::NAN]);
    file.keys = &[[3076, 9002], [4099, 9001]];
    assert_terrain(&file.import::<Gray32Float>(samples), [1.524; 2], [10.0, f32::NAN, 100.0, f32::NAN]);
}

#[test]
fn geographic_cells_are_oblong() {
    let file = GeoTiff { cell_size: [0.001, 0.001], north: 60.001, keys: &[[1024, 2]], ..GeoTiff::default() };
    let heightmap = file.import::<GrayI16>([-20, 10, -32768, 50]);
    assert_terrain(&heightmap, MILLIDEGREE_AT_60, [-20.0, 10.0, f32::NAN, 50.0]);
    assert_eq!(heightmap.smoothed_step, Some(1.0));
}

#[test]
fn web_mercator_cells_shrink_with_latitude() {
    let file =
        GeoTiff { cell_size: [10.0, 10.0], north: 8_399_738.0, keys: &[[3072, 3857]], ..GeoTiff::default() };
    assert_terrain(&file.import::<Gray32Float>([1.0; 4]), [5.0; 2], [1.0; 4]);
}

#[test]
fn scaled_integers_and_south_up_rows_are_read() {
    let metadata = r#"<GDALMetadata><Item name="OFFSET" sample="0" role="offset">200</Item>
        <Item name="SCALE" sample="0" role="scale">0.01</Item></GDALMetadata>"#;
    let file = GeoTiff { cell_size: [2.0, -2.0], metadata: Some(metadata), ..GeoTiff::default() };
    assert_terrain(&file.import::<Gray16>([1, 2, 300, 400]), [2.0; 2], [203.0, 204.0, 200.01, 200.02]);
}

#[test]
fn ascii_grid_takes_its_units_from_the_projection_file() {
    let feet = r#"PROJCS["x",GEOGCS["y",UNIT["Degree",0.01745]],PROJECTION["z"],UNIT["Foot",0.3048]]"#;
    let heights = [10.0, 20.0, 30.0, 40.0];
    for (cell_size, projection, expected_cell_size, height_scale) in [
        (5.0, feet.to_owned(), [1.524; 2], 0.3048),
        (5.0, format!(r#"{feet},VERTCS["v",UNIT["Meter",1.0]]"#), [1.524; 2], 1.0),
        (5.0, "Projection UTM\nZunits FEET\nUnits METERS\n".into(), [5.0; 2], 0.3048),
        (0.001, r#"GEOGCS["y",UNIT["Degree",0.01745]]"#.into(), MILLIDEGREE_AT_60, 1.0),
        (0.001, String::new(), MILLIDEGREE_AT_60, 1.0),
    ] {
        let directory = TestDirectory::new();
        directory.write(
            "a.asc",
            format!("ncols 2\nnrows 2\nxllcorner 10\nyllcorner 59.999\ncellsize {cell_size}\n10 20\n30 40\n"),
        );
        directory.write("a.prj", projection);
        let source = Source::new(directory.path("a.asc"));
        let heightmap =
            read_heightmap(&source, &TerrainSettings::default(), &mut LoadReport::default()).unwrap();
        assert_terrain(&heightmap, expected_cell_size, heights.map(|height| height * height_scale));
    }
}

#[test]
fn flume_with_centimeter_cells_is_not_geographic() {
    let text = "ncols 2\nnrows 2\nxllcorner 0\nyllcorner 0\ncellsize 0.01\n0.1 0.11\n0.1 0.12\n";
    assert_terrain(
        &import_file("a.asc", text, TerrainSettings::default()).unwrap(),
        [0.01; 2],
        [0.1, 0.11, 0.1, 0.12],
    );
}

#[test]
fn srtm_tile_takes_its_latitude_from_its_name() {
    let bytes = [100_i16, 200, -32768, 400].map(i16::to_be_bytes).concat();
    let terrain = import_file("S01W070.hgt", bytes, TerrainSettings::default()).unwrap().heightfield;
    assert_close(&terrain.cell_size().to_array(), &[111_315.0, 110_574.0], 5.0);
    assert_close(terrain.heights(), &[100.0, 200.0, f32::NAN, 400.0], 0.0);
}
