//! How the step shader divides a grid among workgroups.

use glam::UVec2;

use super::error::{SimulationError, check_range};
use super::layout::{LEFT_HALO, RIGHT_HALO, WORKGROUP_SIZE};
use crate::vulkan::Context;

/// The part of the grid that one workgroup advances. It affects speed, and results only by rounding.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct TileShape {
    /// The workgroup size, from 4 to 128.
    pub invocation_count: u32,
    /// The adjacent columns of each invocation, from 1 to 4.
    pub lane_count: u32,
    /// From 2 to 256.
    pub row_count: u32,
}

impl TileShape {
    /// Selects a shape for the device and a state image of `image_size`.
    pub(super) fn select(image_size: UVec2, context: &Context) -> Self {
        if context.software {
            // Memory operations dominate here, and four lanes need the fewest for each cell.
            let invocation_count = get_subgroup_size(context).unwrap_or(16);
            return Self { invocation_count, lane_count: 4, row_count: 32 };
        }
        // Short tiles repeat more halo rows, but give a small grid enough workgroups to fill a GPU.
        let row_count = (image_size.element_product().isqrt() / 128).clamp(4, 32);
        Self { invocation_count: 32, lane_count: 1, row_count }
    }

    /// Whether the workgroup is one subgroup that can use shuffles instead of shared memory.
    pub(super) fn uses_shuffles(self, context: &Context) -> bool {
        get_subgroup_size(context) == Some(self.invocation_count)
    }

    pub(super) fn validate(self) -> Result<(), SimulationError> {
        check_range("invocation_count", self.invocation_count, 4.0, WORKGROUP_SIZE.into())?;
        check_range("lane_count", self.lane_count, 1.0, 4.0)?;
        check_range("row_count", self.row_count, 2.0, 256.0)
    }

    /// Whether one pipeline serves both shapes.
    pub(super) fn has_same_columns(self, other: Self) -> bool {
        self.invocation_count == other.invocation_count && self.lane_count == other.lane_count
    }

    /// The texels that a workgroup writes.
    pub(super) fn tile_size(self) -> UVec2 {
        UVec2::new(self.invocation_count * self.lane_count - LEFT_HALO - RIGHT_HALO, self.row_count)
    }
}

/// The subgroup size of a software device with shuffles, where they are three times as fast as shared memory.
fn get_subgroup_size(context: &Context) -> Option<u32> {
    context.shuffle_subgroup_size().filter(|size| context.software && (4..=WORKGROUP_SIZE).contains(size))
}
