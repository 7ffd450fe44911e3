//! Draws large flat surfaces more cheaply, with the same result as plain shading.
//!
//! A view is cut into bands of rows, and each band of a group is drawn by one of three paths: the material's
//! shader as it is, the same with mipless samplers for magnified textures, or one fetch from a tile into which
//! the material is evaluated once a frame. `ShadingCache` is the whole interface.

mod cache;
mod cost_model;
mod mipless;
mod projection;
mod tile;

pub use cache::{BandPath, ShadingCache, ViewCache};
