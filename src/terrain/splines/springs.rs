//! Where water enters the rivers of a network, and how much.

use glam::{Vec2, Vec3Swizzles};

use super::centerline::{Centerline, CrossSection};
use super::network::RiverNetwork;
use crate::terrain::error::TerrainError;
use crate::terrain::grid::Edge;
use crate::terrain::heightfield::Heightfield;
use crate::terrain::rounding::round_to_two_digits;

/// At half the depth of a carved channel, the area over `width * depth` and the hydraulic radius over `depth`.
const AREA_FRACTION: f32 = 0.26;
const RADIUS_FRACTION: f32 = 0.4;
const MIN_SLOPE: f32 = 2e-4;
const MIN_MANNING: f32 = 0.01;
/// In metres a second.
const MAX_SPEED: f32 = 2.0;
/// The radius of a spring, in half widths.
const SPRING_RADIUS: f32 = 0.5;

/// A disc of a terrain through which a river is fed.
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
pub struct Spring {
    /// World X and Z of the centre.
    pub position: Vec2,
    /// In metres.
    pub radius: f32,
    /// In cubic metres a second.
    pub discharge: f32,
    centerline_index: usize,
    section_index: usize,
}

impl RiverNetwork {
    /// The cubic metres a second that enter the centerline `index`, apart from what other rivers bring.
    pub(super) fn get_discharge(&self, index: usize, manning: f32) -> f32 {
        let centerline = &self.centerlines()[index];
        match (centerline.discharge, self.get_origin(index)) {
            (Some(discharge), _) => discharge,
            (None, Some(_)) => 0.0,
            (None, None) => estimate_discharge(centerline, manning),
        }
    }

    /// Returns a spring for each river with a discharge, where it first lies inside `bed`.
    /// `manning` is the roughness by which a missing discharge is estimated.
    pub fn list_springs(&self, bed: &Heightfield, manning: f32) -> Result<Vec<Spring>, TerrainError> {
        let half_extent = 0.5 * bed.grid().extent();
        let mut springs = Vec::new();
        for (centerline_index, centerline) in self.centerlines().iter().enumerate() {
            let discharge = self.get_discharge(centerline_index, manning);
            if discharge == 0.0 {
                continue;
            }
            let has_data = |section: &CrossSection| bed.sample_height(section.position.xz()).is_some();
            let avoids_edges = |section: &CrossSection| {
                let margin = SPRING_RADIUS * section.half_width + 1.5 * bed.cell_size();
                (section.position.xz().abs() + margin).cmple(half_extent).all()
            };
            let sections = &centerline.sections;
            let section_index = sections
                .iter()
                .position(|section| avoids_edges(section) && has_data(section))
                .or_else(|| sections.iter().position(has_data))
                .ok_or(TerrainError::RiverOutside { index: centerline.spline_index, half_extent })?;
            let position = sections[section_index].position.xz();
            let radius = SPRING_RADIUS * sections[section_index].half_width;
            springs.push(Spring { position, radius, discharge, centerline_index, section_index });
        }
        Ok(springs)
    }

    /// Raises the cells of `edges` where a river enters `bed`, so that its spring does not drain
    /// backwards through an open boundary. `springs` is the result of [`list_springs`](Self::list_springs).
    pub fn close_inlets(&self, bed: &mut Heightfield, springs: &[Spring], edges: &[Edge]) {
        let grid = bed.grid();
        let mut raised_cells = Vec::new();
        for spring in springs {
            let Some(centerline) = self.centerlines().get(spring.centerline_index) else { continue };
            for section in centerline.sections.iter().take(spring.section_index + 1) {
                let radius = 1.5 * section.half_width + 2.0 * grid.cell_size().max_element();
                let center = section.position.xz();
                for &edge in edges {
                    let normal = edge.outward_offset().as_vec2();
                    if (center.dot(normal) - 0.5 * grid.extent().dot(normal.abs())).abs() > radius {
                        continue;
                    }
                    for index in grid.edge_indices(edge) {
                        if grid.cell_to_world(grid.index_to_cell(index)).distance(center) < radius {
                            raised_cells.push((index, section.position.y));
                        }
                    }
                }
            }
        }
        let [lowest, mut highest] = bed.height_range();
        let heights = bed.heights_mut();
        let mut has_raised_lowest = false;
        for (index, height) in raised_cells {
            if heights[index] < height {
                has_raised_lowest |= heights[index] == lowest;
                heights[index] = height;
                highest = highest.max(height);
            }
        }
        let lowest = if has_raised_lowest { heights.iter().copied().fold(highest, f32::min) } else { lowest };
        bed.set_height_range([lowest, highest]);
    }
}

/// By Manning's formula, the discharge that fills the median section to half its depth.
fn estimate_discharge(centerline: &Centerline, manning: f32) -> f32 {
    let compute_discharge = |[start, end]: &[CrossSection; 2]| {
        let length = start.position.distance(end.position).max(f32::MIN_POSITIVE);
        let slope = ((start.bed_height - end.bed_height) / length).max(MIN_SLOPE);
        let speed =
            (RADIUS_FRACTION * start.depth()).powf(2.0 / 3.0) * slope.sqrt() / manning.max(MIN_MANNING);
        AREA_FRACTION * 2.0 * start.half_width * start.depth() * speed.min(MAX_SPEED)
    };
    let mut discharges = Vec::from_iter(centerline.sections.array_windows().map(compute_discharge));
    let rank = discharges.len() / 2;
    let median = *discharges.select_nth_unstable_by(rank, f32::total_cmp).1;
    if median > 0.0 { round_to_two_digits(median) } else { 0.0 }
}
