//! The meshes and maps that the `terrain` material draws a heightfield with.

mod builder;
mod landform;
mod mesh;
mod plane;
mod shape_map;

pub use builder::{Preview, PreviewChunk, PreviewSettings, create_preview};
