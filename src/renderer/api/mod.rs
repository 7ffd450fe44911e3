//! The renderer's public methods, by what they act on.

mod light;
mod materials;
mod meshes;
mod objects;
mod outputs;
mod simulations;
mod targets;
mod textures;
