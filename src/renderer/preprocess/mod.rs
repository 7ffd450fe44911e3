//! Textures that compute shaders derive from others, when a material first needs them and again when
//! their sources change.

pub mod autocorrelation;
pub mod channel_packing;
pub mod environment_map;
pub mod lazy_pipeline;
pub mod packed_readback;
pub mod preprocessor;
pub mod table_readback;
