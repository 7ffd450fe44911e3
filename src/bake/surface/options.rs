//! The parameters of a bake on a mesh.

use std::sync::Arc;

use glam::{UVec2, Vec3};

use super::error::MeshBakeError;
use crate::bake::potential::Options;
use crate::mesh::Mesh;

/// In metres a second squared.
pub const STANDARD_GRAVITY: f32 = 9.81;
pub const MAX_MAP_SIDE: u32 = 16384;

/// A point at which water enters or leaves.
///
/// On or near the mesh's border it opens the side that it lies on; elsewhere it is a spring or a drain.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Port {
    /// In the mesh's space. It is moved to the nearest point of the surface.
    pub position: Vec3,
    /// Half its width. `None` chooses it from the width of the channel.
    pub radius: Option<f32>,
    /// If all inflows have one, they share the water in these proportions, and otherwise by width.
    /// The same holds for outflows.
    pub discharge: Option<f32>,
}

impl Port {
    /// A port with the default radius and discharge.
    pub fn new(position: Vec3) -> Self {
        Self { position, radius: None, discharge: None }
    }
}

/// The parameters of [`bake_mesh`](super::bake_mesh).
#[derive(Debug, Clone, PartialEq)]
pub struct MeshOptions {
    /// The size of the map. `None` gives about a million texels that are square on the surface.
    pub size: Option<UVec2>,
    /// How much banks and obstacles slow the water, from 0 for ideal flow to 1.
    pub drag: f32,
    /// The acceleration along -Y. At 0 the water neither speeds up as it falls nor foams where it lands.
    pub gravity: f32,
    /// The typical speed of level water. `None` scales it with the square root of the channel's width,
    /// so that the map does not depend on the mesh's unit.
    pub speed: Option<f32>,
    /// Without any, water enters at the highest end of the border, and at the ends of tributaries.
    pub inflows: Vec<Port>,
    /// Without any, water leaves at the lowest end of the border, and at the ends of falling branches.
    pub outflows: Vec<Port>,
    /// Meshes in the same space. Water does not cross the lines along which they cut the surface.
    pub obstacles: Vec<Arc<Mesh>>,
}

impl Default for MeshOptions {
    fn default() -> Self {
        Self {
            size: None,
            drag: Options::default().drag,
            gravity: STANDARD_GRAVITY,
            speed: None,
            inflows: vec![],
            outflows: vec![],
            obstacles: vec![],
        }
    }
}

impl MeshOptions {
    pub(super) fn validate(&self) -> Result<(), MeshBakeError> {
        check_range("drag", self.drag, 0.0..=1.0, "0 to 1")?;
        check_range("gravity", self.gravity, 0.0..=1e6, "0 to 1e6")?;
        for side in self.size.iter().flat_map(UVec2::to_array) {
            check_range("size", side as f32, 1.0..=MAX_MAP_SIDE as f32, "1 to 16384 texels a side")?;
        }
        if let Some(speed) = self.speed {
            check_range("speed", speed, 1e-6..=1e6, "1e-6 to 1e6")?;
        }
        for port in self.inflows.iter().chain(&self.outflows) {
            for coordinate in port.position.to_array() {
                check_range("position", coordinate, f32::MIN..=f32::MAX, "a finite number")?;
            }
            if let Some(radius) = port.radius {
                check_range("radius", radius, f32::MIN_POSITIVE..=f32::MAX, "a finite number above 0")?;
            }
            if let Some(discharge) = port.discharge {
                check_range("discharge", discharge, 0.0..=1e12, "0 to 1e12")?;
            }
        }
        Ok(())
    }
}

fn check_range(
    name: &'static str,
    actual: f32,
    range: std::ops::RangeInclusive<f32>,
    expected: &'static str,
) -> Result<(), MeshBakeError> {
    if range.contains(&actual) {
        Ok(())
    } else {
        Err(MeshBakeError::InvalidOption { name, actual, expected })
    }
}
