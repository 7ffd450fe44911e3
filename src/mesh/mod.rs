//! Triangle meshes as plain data. The world is right-handed with Y up, and v runs up.

#[cfg(any(feature = "bake", feature = "terrain"))]
mod disjoint_set;
mod locator;
mod overlap;
mod sections;
mod shapes;
mod sheet;
mod triangle_mesh;

#[cfg(any(feature = "bake", feature = "terrain"))]
pub(crate) use disjoint_set::DisjointSet;
pub use locator::{Locator, Spot};
pub(crate) use overlap::has_overhang;
pub(crate) use sections::Sections;
pub use shapes::Primitive;
pub(crate) use sheet::{Footprint, Sheet};
pub use triangle_mesh::{Bounds, Mesh, Vertex, inverse_of_placement};
