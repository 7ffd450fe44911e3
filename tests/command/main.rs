//! The commands that render without a display, under the validation layer.

#[path = "../support/mod.rs"]
pub mod support;

mod bad_input;
mod bake;
mod bare_map;
mod effects;
mod export;
mod export_faults;
mod live_water;
mod materials;
mod meshes;
mod pipeline_cache;
mod preview;
mod river;
mod river_images;
mod simulate;
mod splines;
mod unity;
