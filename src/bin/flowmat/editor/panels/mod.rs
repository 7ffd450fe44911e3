//! The panels that dock beside the viewport.

mod dock;
mod export;
mod material;
mod outliner;
mod properties;
mod textures;
mod water;
mod water_properties;

pub use dock::Dock;
