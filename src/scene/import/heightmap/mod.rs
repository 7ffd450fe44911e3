//! Heightmap files to a [`Heightfield`](crate::terrain::Heightfield), and back.

mod ascii_grid;
mod conversion;
mod geotiff;
mod image;
mod projection;
mod raster;
mod raw;
mod reader;
mod writer;

pub use conversion::Heightmap;
pub use reader::{has_heightmap_format, is_heightmap_file, read_field, read_heightmap};
pub use writer::{HeightmapFile, edit_heightmap_file};
