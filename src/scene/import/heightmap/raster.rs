//! What a decoder finds in a heightmap file.

use glam::{UVec2, Vec2};

use crate::scene::error::Problem;
use crate::terrain::{Grid, TerrainError};

/// What the stored values are.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Encoding {
    /// Unsigned codes of this many bits, which span a height range.
    Codes(u32),
    /// Heights that are rounded to whole units.
    Integers,
    /// Heights, or fractions of a height range.
    Floats,
}

/// The samples of a file as they are stored, with what the file states about them.
pub struct Raster {
    /// The format's name, for display.
    pub format: &'static str,
    pub size: UVec2,
    /// In row-major order. NaN is no-data.
    pub values: Vec<f32>,
    pub encoding: Encoding,
    /// The lowest and the highest value that a sample can store.
    pub value_range: [f32; 2],
    /// In metres.
    pub cell_size: Option<Vec2>,
    /// A height in metres is `value * height_scale + height_offset`.
    pub height_scale: f64,
    pub height_offset: f64,
    pub no_data: Option<f64>,
    /// Whether the first row is the southernmost.
    pub is_bottom_up: bool,
    /// What the decoder had to assume.
    pub notes: Vec<String>,
}

impl Raster {
    /// A raster with no georeferencing.
    pub fn new(format: &'static str, size: UVec2, values: Vec<f32>, encoding: Encoding) -> Self {
        Self {
            format,
            size,
            values,
            encoding,
            value_range: match encoding {
                Encoding::Codes(bit_depth) => [0.0, ((1_u32 << bit_depth) - 1) as f32],
                Encoding::Integers | Encoding::Floats => [f32::NEG_INFINITY, f32::INFINITY],
            },
            cell_size: None,
            height_scale: 1.0,
            height_offset: 0.0,
            no_data: None,
            is_bottom_up: false,
            notes: Vec::new(),
        }
    }

    /// Replaces the no-data value with NaN. `no_data` overrides the file's own.
    pub fn mask_no_data(&mut self, no_data: Option<f64>) {
        /// What GIS programs store for no-data, often without declaring it.
        const SENTINELS: [f32; 5] = [-9999.0, -32767.0, -32768.0, -99999.0, -999999.0];
        let no_data = no_data.or(self.no_data).map_or(f32::NAN, |value| value as f32);
        for value in &mut self.values {
            if *value == no_data || value.abs() > 1e30 || (*value < -9000.0 && SENTINELS.contains(value)) {
                *value = f32::NAN;
            }
        }
    }

    /// The lowest and the highest value. Without data, the lowest is the greater.
    pub fn find_value_range(&self) -> [f32; 2] {
        let lowest = self.values.iter().copied().fold(f32::INFINITY, f32::min);
        let highest = self.values.iter().copied().fold(f32::NEG_INFINITY, f32::max);
        [lowest, highest]
    }

    pub fn flip_rows(&mut self) {
        self.values.reverse();
        for row in self.values.chunks_mut(self.size.x as usize) {
            row.reverse();
        }
    }
}

/// Called on a header's size, before anything of that size is allocated.
pub fn validate_size(size: UVec2) -> Result<UVec2, Problem> {
    Ok(Grid::new(size, Vec2::ONE)?.size())
}

impl From<TerrainError> for Problem {
    fn from(error: TerrainError) -> Self {
        match error {
            TerrainError::GridSize { actual, .. } if actual.min_element() > 0 => {
                Self::TooLarge(error.to_string())
            }
            _ => Self::Invalid(error.to_string()),
        }
    }
}
