//! Mesh files to one [`Mesh`](crate::mesh::Mesh), and glTF files to levels.

mod builder;
mod draco;
mod fbx;
mod gltf;
mod gltf_file;
mod gltf_materials;
mod gltf_surface;
mod level;
mod meshopt;
mod obj;
mod obj_statements;
mod reader;

pub use level::read_level;
pub use reader::{is_mesh, is_mesh_file, read, read_geometry, read_node};
