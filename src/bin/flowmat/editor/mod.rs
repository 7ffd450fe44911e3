//! The window: its event loop, panels and tools. They read the document and execute commands on it.

mod application;
mod baker;
mod close_dialog;
mod derived_assets;
mod dispatch;
mod display_scene;
mod exit;
mod exporter;
mod file_actions;
mod file_dialogs;
mod form;
mod frame_statistics;
mod ground;
mod importer;
mod interface;
mod jobs;
mod keys;
mod layout;
mod legend;
mod live_overlay;
mod map_image;
mod map_panel;
mod menu_bar;
mod messages;
mod paint_panel;
mod painter;
mod panels;
mod picking;
mod playback;
mod preferences;
mod reloader;
mod scene_actions;
mod scene_view;
mod selection;
mod shader_reloader;
mod status_bar;
mod theme;
mod toolbar;
mod tools;
mod ui_renderer;
mod ui_textures;
mod viewport;
mod widgets;
mod window;
mod window_renderer;
mod workspace;
#[cfg(target_os = "linux")]
mod x11;

#[cfg(test)]
mod tests;

pub use application::{ViewOptions, run};
