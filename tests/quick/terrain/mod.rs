//! Heightfields, their import, drainage and meshes.

mod drainage;
mod fixtures;
mod georeferencing;
mod heightfield;
mod heightmap_writing;
mod import;
mod meshes;
mod obstacles;
mod ribbons;
mod river;
mod splines;
mod strokes;
