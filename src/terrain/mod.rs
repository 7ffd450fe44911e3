//! Heightfields, their drainage, and the meshes and maps that are derived from them.
//!
//! Units are metres. A terrain is centred on the origin; column 0 is at -X and row 0 at -Z. A
//! *field* is a slice with one value for each cell of a [`Grid`], in row-major order.

mod error;
mod glb;
mod grid;
mod heightfield;
mod recognition;
mod resample;
mod settings;

pub use error::TerrainError;
pub use glb::encode_glb;
pub use grid::{Edge, Grid};
pub use heightfield::Heightfield;
pub use recognition::is_heightmap;
pub use resample::resample_field;
pub use settings::{RawFormat, SampleAlignment, TerrainSettings};

#[cfg(feature = "terrain")]
mod channel;
#[cfg(feature = "terrain")]
mod dequantize;
#[cfg(feature = "terrain")]
mod distance;
#[cfg(feature = "terrain")]
mod drainage;
#[cfg(feature = "terrain")]
mod outlets;
#[cfg(feature = "terrain")]
mod preview;
#[cfg(feature = "terrain")]
mod rasterize;
#[cfg(feature = "terrain")]
mod rims;
#[cfg(feature = "terrain")]
mod river;
#[cfg(feature = "terrain")]
mod rounding;
#[cfg(feature = "terrain")]
mod simplify;
#[cfg(feature = "terrain")]
mod splines;
#[cfg(feature = "terrain")]
mod strokes;
#[cfg(feature = "terrain")]
mod valley;
#[cfg(feature = "terrain")]
mod water_mesh;

#[cfg(feature = "bake")]
pub(crate) use distance::compute_texel_distances;
#[cfg(feature = "scene")]
pub(crate) use rounding::{round_to_two_digits, round_to_two_digits_f64};
#[cfg(feature = "terrain")]
pub use {
    channel::estimate_initial_depth,
    dequantize::dequantize,
    distance::{compute_distances, compute_shore_distances},
    drainage::Drainage,
    outlets::find_no_data_outlets,
    preview::{Preview, PreviewChunk, PreviewSettings, create_preview},
    rasterize::{add_obstacles, rasterize_mesh},
    river::{Inflow, RiverChoice, RiverSettings, choose_river},
    splines::{
        Centerline, CrossSection, Ribbon, RibbonEnd, RiverCarver, RiverNetwork, RiverSpline, SectionIndex,
        SplinePoint, Spring,
    },
    strokes::{BedStroke, find_changed_cells, unite_cell_ranges},
    water_mesh::{WaterMeshSettings, create_water_mesh},
};
