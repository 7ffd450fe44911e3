//! Packages for other engines: maps, meshes, a shader generated from `shaders/flowmat`, and import steps.

mod builder;
mod derived_textures;
mod engine;
mod entry_point;
mod groups;
mod kinds;
mod manifest;
mod materials;
mod model;
mod readme;
mod scenery;
mod shader;
mod textures;
mod unity_meta;
mod writer;

pub use builder::{PackageOptions, write_package};
pub use engine::Engine;
