//! Flow on a triangle mesh: linear finite elements on the welded and refined surface, in world space.

mod ends;
mod error;
mod finite_elements;
mod flow;
mod geodesic;
mod map;
mod map_editing;
mod obstacles;
mod openings;
mod options;
mod rasterizer;
mod refinement;
mod region;
mod transport;
mod triangulation;
mod unwrapping;

pub use error::MeshBakeError;
pub use flow::{MeshFlow, bake_mesh};
pub use map::{FlowMetrics, MeshMap, VertexFlow};
pub use map_editing::{make_incompressible_on_mesh, reroute_on_mesh};
pub use options::{MeshOptions, Port};
pub use unwrapping::{has_usable_uvs, unwrap_mesh};
