//! Flow through a mask or over a mesh, on the CPU.
//!
//! ```
//! use flowmat::bake::{Cell, Edge, Mask, Options, bake};
//!
//! let mut mask = Mask::new(flowmat::glam::uvec2(64, 32), Cell::Water);
//! mask.open_edges(Edge::Left, Edge::Right);
//! let baked = bake(&mask, Options::default(), &|_| {})?;
//! assert!(baked.motion.iter().all(|motion| motion.x > 0.99));
//! # Ok::<(), flowmat::bake::BakeError>(())
//! ```

mod channels;
mod color_regions;
mod color_roles;
mod correction;
mod dilation;
mod distance_field;
mod error;
mod field;
mod foam;
mod inference;
mod interpretation;
mod mask;
mod mask_color;
mod open_edges;
mod palette;
mod poisson;
mod potential;
mod projection;
mod rerouting;
mod solver;
mod surface;

pub use crate::terrain::Edge;
pub use error::{BakeError, MaskError};
pub use field::Baked;
pub use inference::infer_mask;
pub use interpretation::{InterpretedMask, interpret_mask};
pub use mask::{Cell, Mask};
pub use mask_color::{MaskColor, ParseMaskColorError};
pub use open_edges::{EdgeGap, OpenEdges, bake_with_open_edges};
pub use potential::{Options, bake};
pub use projection::{make_incompressible, make_incompressible_with_progress};
pub use rerouting::{reroute, reroute_with_progress};
pub use surface::{
    FlowMetrics, MeshBakeError, MeshFlow, MeshMap, MeshOptions, Port, VertexFlow, bake_mesh, has_usable_uvs,
    make_incompressible_on_mesh, reroute_on_mesh, unwrap_mesh,
};
