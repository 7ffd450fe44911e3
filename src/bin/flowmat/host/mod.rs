//! The command's Vulkan host: instance, device, render targets and frame submission.

mod attachment;
pub mod camera;
pub mod capture;
pub mod device_recovery;
pub mod gpu;
mod lighting;
mod live_water;
pub mod offline_renderer;
pub mod render_targets;
pub mod scene_renderer;
mod screen_pass;
mod shadow_map;
mod sky;
pub mod swapchain;
pub mod target_formats;
mod water_layer;
