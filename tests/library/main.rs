//! The Rust API and the shader includes on a GPU, under the validation layer.

#[path = "../support/mod.rs"]
pub mod support;

mod backdrop_copy;
mod current;
mod edits;
mod effects;
mod example;
mod faults;
mod gpu;
mod hlsl;
mod host_memory;
mod images;
mod lighting;
mod merged_draws;
mod mesh_updates;
mod minimum_limits;
mod outputs;
mod renderer;
mod river;
mod river_optics;
mod river_patterns;
mod scene_instance;
mod scene_soak;
mod section_culling;
mod shading_cache;
mod shading_rate;
mod simulation;
mod soak;
mod steady;
mod steady_table;
mod targets;
mod wgpu_example;
