//! How the samples of a heightmap file map to a terrain.

use glam::{UVec2, Vec2};

use super::error::{TerrainError, check_parameter};
use super::grid::Grid;
use super::heightfield::Heightfield;

/// Where the samples of a heightmap lie on the terrain.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash)]
pub enum SampleAlignment {
    /// A sample is the centre of a cell: N samples give N cells.
    #[default]
    Centers,
    /// A sample is a corner, as in game engines: N samples give N - 1 cells over the same extent.
    Corners,
}

impl SampleAlignment {
    /// Every alignment.
    pub const ALL: [Self; 2] = [Self::Centers, Self::Corners];

    /// The name in scene files.
    pub fn name(self) -> &'static str {
        match self {
            Self::Centers => "centers",
            Self::Corners => "corners",
        }
    }
}

/// The sample type of a file without a header.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum RawFormat {
    /// Unsigned 8-bit codes.
    U8,
    /// Unsigned 16-bit codes, little-endian.
    U16Le,
    /// Unsigned 16-bit codes, big-endian.
    U16Be,
    /// 32-bit floats, little-endian.
    F32Le,
}

impl RawFormat {
    /// Every format.
    pub const ALL: [Self; 4] = [Self::U8, Self::U16Le, Self::U16Be, Self::F32Le];

    /// The name in scene files.
    pub fn name(self) -> &'static str {
        match self {
            Self::U8 => "u8",
            Self::U16Le => "u16le",
            Self::U16Be => "u16be",
            Self::F32Le => "f32le",
        }
    }
}

/// The keys of a scene's `[terrain]` table, except its file. `None` takes the value from the
/// file, or else a default.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct TerrainSettings {
    /// The extent along X and Z, in metres.
    pub size: Option<Vec2>,
    /// The heights of the lowest and the highest integer code, or of 0 and 1 in a normalized
    /// float file.
    pub height_range: Option<[f32; 2]>,
    /// Metres for each unit of a file that holds heights, such as 0.3048 for feet.
    pub height_scale: Option<f32>,
    /// Where the samples lie.
    pub samples: Option<SampleAlignment>,
    /// The stored value that marks no-data.
    pub no_data: Option<f64>,
    /// The column and row counts of a RAW file, or of the raster of a mesh.
    pub resolution: Option<UVec2>,
    /// The sample type of a RAW file.
    pub raw_format: Option<RawFormat>,
    /// Whether the file's first row is at +Z.
    pub flip_rows: bool,
}

impl TerrainSettings {
    /// Fails with a [`TerrainError::Parameter`] that names the first invalid key.
    pub fn validate(&self) -> Result<(), TerrainError> {
        if let Some(size) = self.size {
            let is_valid = size.is_finite() && size.min_element() > 0.0;
            check_parameter(is_valid, "size", size, "two positive lengths in metres")?;
        }
        if let Some([low, high]) = self.height_range {
            let is_valid = -Heightfield::MAX_HEIGHT <= low && low < high && high <= Heightfield::MAX_HEIGHT;
            let expected = "[low, high] in metres with low < high, within 1000 km of 0";
            check_parameter(is_valid, "height_range", Vec2::new(low, high), expected)?;
        }
        if let Some(scale) = self.height_scale {
            check_parameter(scale.is_finite() && scale > 0.0, "height_scale", scale, "a positive number")?;
            let expected = "either `height_scale` or `height_range`, not both";
            check_parameter(self.height_range.is_none(), "height_scale", scale, expected)?;
        }
        if let Some(resolution) = self.resolution {
            let is_valid = resolution.min_element() >= 1 && resolution.max_element() <= Grid::MAX_SIDE;
            check_parameter(is_valid, "resolution", resolution, "two counts within the limit of 1 to 16384")?;
        }
        Ok(())
    }
}
