//! The errors of a bake on a mesh.

use glam::{Vec2, Vec3};

use crate::bake::error::BakeError;

/// Why no flow could be computed on a mesh, or stored in its uv space.
#[derive(Debug, Clone, Copy, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum MeshBakeError {
    /// An option is out of range.
    #[error("`{name}` is {actual}; expected {expected}")]
    InvalidOption {
        /// The name of the option.
        name: &'static str,
        /// Its value.
        actual: f32,
        /// Its range.
        expected: &'static str,
    },
    /// Every triangle is degenerate.
    #[error("none of the mesh's {triangle_count} triangles has an area")]
    NoArea {
        /// The number of triangles given.
        triangle_count: usize,
    },
    /// Heights do not tell where the water enters.
    #[error("the mesh is level, so the direction of the flow is ambiguous; give an inflow or an outflow")]
    Level,
    /// An inflow or outflow is not on the mesh.
    #[error("the point {position} is {distance} from the mesh; expected at most {max_distance}")]
    PortTooFar {
        /// The point as given.
        position: Vec3,
        /// Its distance from the surface.
        distance: f32,
        /// The largest distance that is accepted.
        max_distance: f32,
    },
    /// No part of the surface has both an inflow and a distinct outflow.
    #[error(
        "no water connects an inflow to an outflow: they coincide, lie on separate pieces, or an obstacle dams the mesh"
    )]
    Blocked,
    /// Most of the surface has no area in uv space.
    #[error("the uvs of {percent}% of the surface have no area")]
    CollapsedUvs {
        /// The percentage of the surface's area.
        percent: u32,
    },
    /// Different parts of the surface share texels.
    #[error("the uvs overlap: about {percent}% of them are used more than once, for example near uv ({:.3}, {:.3})", example.x, example.y)]
    OverlappingUvs {
        /// The percentage of the area in uv space.
        percent: u32,
        /// A uv that several triangles cover.
        example: Vec2,
    },
    /// The solver failed or was cancelled.
    #[error(transparent)]
    Solver(#[from] BakeError),
}
