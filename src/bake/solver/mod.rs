//! Solves Poisson problems on a subset of a grid's texels, or on any graph.

mod cholesky;
mod coarsening;
mod conjugate_gradient;
mod graph_coarsening;
mod laplacian;
mod multigrid;
mod node_values;

pub(crate) use crate::mesh::DisjointSet;
pub use conjugate_gradient::{Progress, ignore_progress, report_progress, solve};
pub use laplacian::{DirichletLink, GraphLink, NodeRow, SparseLaplacian, merge_parallel_links};
pub use node_values::NodeValues;
