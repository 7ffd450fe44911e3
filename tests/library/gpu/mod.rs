//! The Vulkan host that embeds the library in these tests, and its instrumentation.

pub mod api_scenario;
pub mod fixture;
pub mod gbuffer_fixture;
pub mod host;
pub mod lit_scene;
pub mod shim;

pub use crate::support::heap;
