//! The C API. cbindgen turns this module into include/flowmat.h, so its rustdoc is the C manual,
//! and the overview in cbindgen.toml is the safety contract of every function.
//!
//! A pointer to one value arrives as an `Option` of a reference. An enum arrives as `MaybeUninit`,
//! because C may store any number in it.

#![allow(clippy::missing_safety_doc)]

// The header lists functions in this order; the blank lines keep rustfmt from sorting it.
pub mod status;

pub mod version;

pub mod allocator;

pub mod renderer;

pub mod textures;

pub mod compressed_textures;

pub mod steady_table;

pub mod meshes;

pub mod materials;

pub mod objects;

pub mod effects;

pub mod targets;

pub mod target_options;

pub mod lighting;

pub mod backdrop;

pub mod archive;

pub mod scenes;

pub mod frame;

pub mod outputs;

pub mod locators;

pub mod currents;

pub mod water_fields;

pub mod water_samplers;

pub mod simulations;

pub mod water_edits;

pub mod scene_water;

pub mod rivers;

pub mod baking;

mod arguments;
mod handle_ids;
mod loaded_scene;
mod query_state;
pub mod registry;
