//! Tests that need a display server: the window, and captures. They run under the validation layer.

#[path = "../support/mod.rs"]
pub mod support;

mod clipboard;
mod desktop;
mod gpu_faults;
mod help;
mod keyboard;
mod mock_loader;
mod paint;
mod painting_fixture;
mod renderdoc;
mod shader_reload;
mod soak;
mod viewer;
mod wayland;
