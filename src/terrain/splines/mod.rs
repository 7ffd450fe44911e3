//! Rivers from splines: a network of centerlines, which carves a terrain or becomes a ribbon mesh.

mod carver;
mod centerline;
mod containment;
mod network;
mod ribbon;
mod segment;
mod segmentation;
mod spline;
mod springs;

pub use carver::RiverCarver;
pub use centerline::{Centerline, CrossSection};
pub use network::{RiverNetwork, SectionIndex};
pub use ribbon::{Ribbon, RibbonEnd};
pub use spline::{RiverSpline, SplinePoint};
pub use springs::Spring;
