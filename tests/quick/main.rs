//! Tests that need no GPU and no display: file readers, solvers and the commands that do not render.

#[path = "../support/mod.rs"]
pub mod support;

mod architecture;
mod asset_sources;
mod bake;
mod convert;
mod convert_map;
mod exr;
mod fuzz;
mod header;
mod image_comparison;
mod images;
mod inspect;
mod mesh_formats;
mod meshes;
mod scene_batches;
mod scene_environment;
mod scene_files;
mod scene_rivers;
mod scene_saving;
mod scene_terrain;
mod schema;
mod spirv;
mod terrain;
mod tiff;
mod unity;
