//! Readers of other programs' file formats.

pub mod heightmap;
pub mod images;
pub mod meshes;
pub mod unity;
