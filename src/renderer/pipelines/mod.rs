//! Pass layouts, and the pipelines compiled for them.

mod blend;
pub mod cache;
pub mod forward;
pub mod pass_layout;
pub mod render_to_texture;
pub mod shaders;
mod spirv_patch;
pub mod stage;
pub mod target_options;
mod varyings;
