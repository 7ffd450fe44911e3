//! From stored samples and settings to heights in metres.

use glam::{UVec2, Vec2, Vec3Swizzles};

use super::raster::{Encoding, Raster};
use crate::mesh::Mesh;
use crate::parallel;
use crate::scene::error::Problem;
use crate::terrain::{
    Grid, Heightfield, SampleAlignment, TerrainSettings, dequantize, rasterize_mesh, round_to_two_digits,
};

/// The default height range, as a fraction of the terrain's longer side.
const DEFAULT_RELIEF: f32 = 0.125;
/// The sample counts of Unreal's recommended landscapes. Other engines use a power of two plus one.
const UNREAL_SAMPLE_COUNTS: [u32; 7] = [127, 253, 505, 1009, 2017, 4033, 8129];
/// The range of the default cell count along the longer side of a mesh.
const MIN_MESH_SIDE: f32 = 512.0;
const MAX_MESH_SIDE: f32 = 2048.0;

/// A terrain that was read from a file.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Heightmap {
    /// The heights.
    pub heightfield: Heightfield,
    /// The lowest height that the file can store, which may be negative infinity.
    pub min_height: f32,
    /// The given settings, with each default that was assumed. They read the same terrain again.
    pub settings: TerrainSettings,
    /// The name of the file's format.
    pub format: &'static str,
    /// What a sample is, such as `16-bit codes`.
    pub sample_type: String,
    /// The height in metres of one quantization step, if terraces were smoothed.
    pub smoothed_step: Option<f32>,
    /// What was assumed.
    pub notes: Vec<String>,
}

/// How the samples of a raster relate to a terrain.
#[derive(Clone, Copy)]
pub struct SampleMapping {
    pub grid: Grid,
    /// A height in metres is `value * scale + offset`.
    pub scale: f64,
    pub offset: f64,
    /// The lowest and the highest value that can be stored as a height.
    pub value_range: [f32; 2],
    /// Whether the file stores the rows in reverse.
    pub is_flipped: bool,
    is_terraced: bool,
}

impl SampleMapping {
    pub fn convert_to_metres(&self, values: &mut [f32]) {
        let Self { scale, offset, .. } = *self;
        if scale != 1.0 || offset != 0.0 {
            parallel::update_elements(values, |_, value| {
                *value = (f64::from(*value) * scale + offset) as f32
            });
        }
    }

    pub fn get_min_height(&self) -> f32 {
        let [first, last] = self.value_range.map(|value| f64::from(value) * self.scale + self.offset);
        first.min(last) as f32
    }
}

/// Masks and orients the values of `raster`, completes `settings`, and returns the values without terraces.
pub fn map_samples(
    raster: &mut Raster,
    settings: &mut TerrainSettings,
) -> Result<(SampleMapping, Vec<f32>), Problem> {
    raster.mask_no_data(settings.no_data);
    let is_flipped = raster.is_bottom_up != settings.flip_rows;
    if is_flipped {
        raster.flip_rows();
    }
    let has_scale = settings.size.is_some() || raster.cell_size.is_some();
    let grid = resolve_grid(raster, settings)?;
    let (scale, offset) = resolve_height_mapping(raster, settings, grid, has_scale);
    let mut value_range = raster.value_range;
    if raster.encoding != Encoding::Floats
        && settings.no_data.or(raster.no_data) == Some(value_range[0].into())
    {
        value_range[0] += 1.0;
    }

    // A step of a decimetre or less, as in scaled integers, is as fine as 16-bit codes.
    let is_terraced = match raster.encoding {
        Encoding::Codes(bit_depth) => bit_depth <= 8,
        Encoding::Integers => scale > 0.1,
        Encoding::Floats => false,
    };
    let values = std::mem::take(&mut raster.values);
    let values = if is_terraced { dequantize(raster.size, &values)? } else { values };
    Ok((SampleMapping { grid, scale, offset, value_range, is_flipped, is_terraced }, values))
}

pub fn convert_raster(mut raster: Raster, mut settings: TerrainSettings) -> Result<Heightmap, Problem> {
    let (mapping, mut heights) = map_samples(&mut raster, &mut settings)?;
    if mapping.grid.size() != raster.size {
        heights = average_corners(&heights, raster.size);
    }
    mapping.convert_to_metres(&mut heights);
    Ok(Heightmap {
        heightfield: Heightfield::from_grid(mapping.grid, heights)?,
        min_height: mapping.get_min_height(),
        settings,
        format: raster.format,
        sample_type: match raster.encoding {
            Encoding::Codes(bit_depth) => format!("{bit_depth}-bit codes"),
            Encoding::Integers => "integers".into(),
            Encoding::Floats => "floats".into(),
        },
        smoothed_step: mapping.is_terraced.then_some(mapping.scale as f32),
        notes: raster.notes,
    })
}

fn resolve_grid(raster: &mut Raster, settings: &mut TerrainSettings) -> Result<Grid, Problem> {
    let is_engine_size =
        |count: u32| (count > 32 && (count - 1).is_power_of_two()) || UNREAL_SAMPLE_COUNTS.contains(&count);
    let has_scale = settings.size.is_some() || raster.cell_size.is_some();
    if !has_scale
        && settings.samples.is_none()
        && is_engine_size(raster.size.x)
        && is_engine_size(raster.size.y)
    {
        settings.samples = Some(SampleAlignment::Corners);
        raster.notes.push(format!(
            "{}x{} is the size of an engine's terrain; assuming `samples = \"corners\"`",
            raster.size.x, raster.size.y
        ));
    }
    let size = raster.size - u32::from(settings.samples == Some(SampleAlignment::Corners));
    if !has_scale {
        settings.size = Some(size.as_vec2());
        raster.notes.push(format!("the file states no scale; assuming cells of 1 m, so `size = {size}`"));
    }
    let cell_size = settings.size.map(|extent| extent / size.as_vec2()).or(raster.cell_size);
    Ok(Grid::new(size, cell_size.unwrap_or(Vec2::ONE))?)
}

/// The scale and the offset from stored values to metres.
fn resolve_height_mapping(
    raster: &mut Raster,
    settings: &mut TerrainSettings,
    grid: Grid,
    has_scale: bool,
) -> (f64, f64) {
    if let Some(scale) = settings.height_scale {
        return (scale.into(), 0.0);
    }
    let is_georeferenced = raster.cell_size.is_some();
    if is_georeferenced && settings.height_range.is_none() && raster.encoding == Encoding::Codes(16) {
        raster.encoding = Encoding::Integers;
    }
    // The value that `height_range` maps to its upper end, if the file is relative to a range.
    let full_scale = match raster.encoding {
        Encoding::Codes(_) if is_georeferenced && settings.height_range.is_none() => None,
        Encoding::Codes(bit_depth) => Some(f64::from((1_u32 << bit_depth) - 1)),
        Encoding::Floats if settings.height_range.is_some() || !has_scale => {
            // Filters overshoot a little.
            let [lowest, highest] = raster.find_value_range();
            (lowest >= -0.05 && highest <= 1.05).then_some(1.0)
        }
        Encoding::Floats | Encoding::Integers => None,
    };
    let Some(full_scale) = full_scale else {
        if settings.height_range.is_some() {
            raster.notes.push(
                "`height_range` is ignored, because the file holds heights; `height_scale` scales them"
                    .into(),
            );
        }
        return (raster.height_scale, raster.height_offset);
    };
    raster.value_range = [0.0, full_scale as f32];
    let [low, high] = *settings.height_range.get_or_insert_with(|| {
        let high = round_to_two_digits(DEFAULT_RELIEF * grid.extent().max_element());
        raster.notes.push(format!("the file states no heights; assuming `height_range = [0, {high}]`"));
        [0.0, high]
    });
    ((f64::from(high) - f64::from(low)) / full_scale, low.into())
}

/// The mean of each cell's four corners.
fn average_corners(samples: &[f32], sample_counts: UVec2) -> Vec<f32> {
    let stride = sample_counts.x as usize;
    let mut heights = vec![0.0; (stride - 1) * (sample_counts.y as usize - 1)];
    parallel::update_rows(&mut heights, stride - 1, |row_index, row| {
        let corners = &samples[row_index * stride..];
        for (column, height) in row.iter_mut().enumerate() {
            let sum: f64 =
                [0, 1, stride, stride + 1].iter().map(|offset| f64::from(corners[column + offset])).sum();
            *height = (0.25 * sum) as f32;
        }
    });
    heights
}

/// The mesh keeps its coordinates, so that the water lines up with it: the grid is the smallest
/// around the origin that contains it, or has the extent `settings.size`.
pub fn convert_mesh(mesh: &Mesh, settings: TerrainSettings) -> Result<Heightmap, Problem> {
    let bounds = mesh.bounds();
    let mesh_extent = (bounds.max - bounds.min).xz();
    let extent = settings.size.unwrap_or(2.0 * bounds.max.abs().max(bounds.min.abs()).xz());
    if mesh_extent.min_element() <= 0.0 {
        return Err(Problem::Invalid(format!(
            "the mesh spans {mesh_extent} m along X and Z; expected a terrain with +Y up"
        )));
    }
    let side = (mesh.triangles().len() as f32).sqrt().clamp(MIN_MESH_SIDE, MAX_MESH_SIDE);
    let cell_size = mesh_extent.min(extent).max_element() / side;
    let size = settings.resolution.unwrap_or((extent / cell_size).round().as_uvec2().max(UVec2::ONE));
    if settings.resolution.is_none() && size.max_element() as f32 > 2.0 * MAX_MESH_SIDE + 1.0 {
        return Err(Problem::TooLarge(format!(
            "the mesh spans {} to {} along X and Z, but a terrain is centred on the origin; move the mesh there",
            bounds.min.xz(),
            bounds.max.xz()
        )));
    }
    Ok(Heightmap {
        heightfield: rasterize_mesh(mesh, Grid::new(size, extent / size.as_vec2())?)?,
        min_height: f32::NEG_INFINITY,
        settings,
        format: "mesh",
        sample_type: format!("{} triangles", mesh.triangles().len()),
        smoothed_step: None,
        notes: Vec::new(),
    })
}
