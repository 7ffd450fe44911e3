//! The view of the scene: navigation, picking, gizmos, and the tools that work in it.

mod gizmo;
mod markers;
mod navigation;
mod overlay;
mod projection;
mod tool_options;
mod water_tools;
mod widget;

pub use widget::Viewport;
