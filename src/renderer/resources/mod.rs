//! What the host adds to a renderer: textures, meshes, materials, objects and outputs.

pub mod formats;
pub mod host_mesh;
pub mod material_table;
pub mod materials;
pub mod meshes;
pub mod object_array;
pub mod objects;
pub mod outputs;
pub mod store;
pub mod textures;
pub mod transform_history;
