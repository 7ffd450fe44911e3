//! Flowing-surface materials on Vulkan.
//!
//! Data moves one way: files become plain data ([`material`], [`mesh`], [`image`]), a [`Renderer`] keeps
//! that data on the GPU, and records draws into a command buffer that the host owns and submits.

pub use {ash, glam};

#[cfg(feature = "bake")]
pub mod bake;
mod error;
#[cfg(feature = "capi")]
#[doc(hidden)]
pub mod ffi;
#[doc = include_str!("../docs/embedding.md")]
pub mod guide {
    #[doc = include_str!("../docs/lighting.md")]
    pub mod lighting {}
    #[cfg(feature = "terrain")]
    #[doc = include_str!("../docs/live-water.md")]
    pub mod live_water {}
    #[doc = include_str!("../docs/memory.md")]
    pub mod memory {}
    #[cfg(feature = "terrain")]
    #[doc = include_str!("../docs/splines.md")]
    pub mod splines {}
    #[doc = include_str!("../docs/effects.md")]
    pub mod effects {}
    #[doc = include_str!("../docs/targets.md")]
    pub mod targets {}
    #[doc = include_str!("../docs/wgpu.md")]
    pub mod wgpu {}
}
pub mod image;
pub mod material;
pub mod mesh;
mod parallel;
mod parameter;
#[cfg(test)]
#[path = "../tests/support/property.rs"]
pub mod property;
pub mod renderer;
#[cfg(feature = "scene")]
pub mod scene;
mod shader_block;
mod shader_constants;
#[cfg(test)]
mod shader_reflection;
#[cfg(feature = "terrain")]
pub mod simulation;
pub mod terrain;
pub mod vulkan;

pub use error::{Error, Result};
pub use renderer::Renderer;
