//! Turns boundaries, sources and sinks into the list of cells that exchange water with the outside.

use std::collections::BTreeMap;

use glam::{UVec2, Vec2};

use super::error::{SimulationError, check_range};
use super::layout::{
    BOUNDARY_CLOSED, BOUNDARY_DISCHARGE, BOUNDARY_LEVEL, BOUNDARY_OPEN, ForcedCell, GRAVITY, PADDING,
    SINK_FLAG, WET_FLAG,
};
use super::settings::{Boundaries, Boundary, SimulationSettings};
use crate::terrain::{Edge, Grid, Heightfield, find_no_data_outlets};

/// One dispatch covers at most this many forced cells.
const MAX_FORCED_CELL_COUNT: usize = 8_000_000;
/// The bed beyond an open edge falls at least this steeply, so that it never dams the river.
const MIN_OUTFLOW_SLOPE: f32 = 0.002;
/// The distance in cells over which the slope towards an open edge is measured.
const SLOPE_CELL_COUNT: i32 = 8;
/// The Froude number at which a discharge enters; it sets how wide the inflow is.
const INFLOW_FROUDE_NUMBER: f64 = 0.5;

/// The cells of a grid that exchange water with the outside.
#[derive(Clone, Default)]
pub struct Forcing {
    /// By field index.
    pub cells: BTreeMap<usize, ForcedCell>,
    /// Field indices with the cubic metres a second that enter there.
    pub inflows: Vec<(usize, f32)>,
    /// The field indices at which water can leave.
    pub outlets: Vec<usize>,
}

impl Forcing {
    pub fn new(bed: &Heightfield, settings: &SimulationSettings) -> Result<Self, SimulationError> {
        let mut forcing = Self::from_boundaries(bed, settings)?;
        forcing.add_sources_and_sinks(bed, settings)?;
        Ok(forcing)
    }

    /// The cells along the edges, and those at which a river runs into no-data.
    pub fn from_boundaries(
        bed: &Heightfield,
        settings: &SimulationSettings,
    ) -> Result<Self, SimulationError> {
        let mut forcing = Self::default();
        // Still water between four walls is no river, and must not drain through a hole in the data.
        let is_closed =
            settings.sources.is_empty() && settings.boundaries == Boundaries::uniform(Boundary::Wall);
        if !is_closed {
            for field_index in find_no_data_outlets(bed) {
                forcing.add_sink_cell(bed, field_index)?;
            }
        }
        for edge in Edge::ALL {
            forcing.add_boundary(bed, edge, settings.boundaries.get(edge), settings.manning)?;
        }
        Ok(forcing)
    }

    /// Of `bed`, only the grid and the no-data cells matter.
    pub fn add_sources_and_sinks(
        &mut self,
        bed: &Heightfield,
        settings: &SimulationSettings,
    ) -> Result<(), SimulationError> {
        let cell_area = bed.cell_size().element_product();
        for (index, source) in settings.sources.iter().enumerate() {
            let centre = locate_cell(bed, "source", index, source.position)?;
            let disc = find_disc_cells(bed, centre, source.position, source.radius)?;
            let cell_discharge = source.discharge / disc.len() as f32;
            for field_index in disc {
                let cell = self.get_cell(bed, field_index)?;
                cell.source_rate += cell_discharge / cell_area;
                let was_outlet = cell.flags & SINK_FLAG != 0;
                cell.flags = cell.flags & !SINK_FLAG | WET_FLAG;
                if was_outlet {
                    self.outlets.retain(|&outlet| outlet != field_index);
                }
                self.add_inflow(field_index, cell_discharge);
            }
        }
        for (index, sink) in settings.sinks.iter().enumerate() {
            let centre = locate_cell(bed, "sink", index, sink.position)?;
            for field_index in find_disc_cells(bed, centre, sink.position, sink.radius)? {
                self.add_sink_cell(bed, field_index)?;
            }
        }
        Ok(())
    }

    /// Closes each side that has a boundary in `previous` and none here.
    pub fn close_removed_boundaries(&mut self, previous: &Self) {
        for (&field_index, previous_cell) in &previous.cells {
            for edge in Edge::ALL {
                if previous_cell.get_boundary_kind(edge) != 0 {
                    let blank_cell = ForcedCell { texel: previous_cell.texel, ..ForcedCell::default() };
                    let cell = self.cells.entry(field_index).or_insert(blank_cell);
                    if cell.get_boundary_kind(edge) == 0 {
                        cell.set_boundary(edge, BOUNDARY_CLOSED, 0.0);
                    }
                }
            }
        }
    }

    /// The signal rate at which the water that a source adds in one step itself allows that step.
    pub fn compute_source_signal_rate(&self, grid: Grid) -> f32 {
        let max_source_rate = self.cells.values().map(|cell| cell.source_rate).fold(0.0, f32::max);
        (GRAVITY * max_source_rate * grid.cell_size().recip().length_squared()).cbrt()
    }

    /// The field indices at which water can enter.
    pub fn list_feeding_cells(&self) -> Vec<usize> {
        let mut indices = Vec::from_iter(self.inflows.iter().map(|inflow| inflow.0));
        for (&index, cell) in &self.cells {
            if Edge::ALL.into_iter().any(|edge| cell.get_boundary_kind(edge) == BOUNDARY_LEVEL) {
                indices.push(index);
            }
        }
        indices
    }

    fn add_sink_cell(&mut self, bed: &Heightfield, field_index: usize) -> Result<(), SimulationError> {
        self.get_cell(bed, field_index)?.flags |= SINK_FLAG;
        self.outlets.push(field_index);
        Ok(())
    }

    fn add_inflow(&mut self, field_index: usize, discharge: f32) {
        if discharge > 0.0 {
            self.inflows.push((field_index, discharge));
        }
    }

    fn get_cell(
        &mut self,
        bed: &Heightfield,
        field_index: usize,
    ) -> Result<&mut ForcedCell, SimulationError> {
        check_cell_count(self.cells.len())?;
        let texel = (bed.grid().index_to_cell(field_index) + PADDING).to_array();
        Ok(self.cells.entry(field_index).or_insert(ForcedCell { texel, ..ForcedCell::default() }))
    }

    fn set_side(
        &mut self,
        bed: &Heightfield,
        field_index: usize,
        edge: Edge,
        kind: u32,
        value: f32,
    ) -> Result<(), SimulationError> {
        self.get_cell(bed, field_index)?.set_boundary(edge, kind, value);
        Ok(())
    }

    fn add_boundary(
        &mut self,
        bed: &Heightfield,
        edge: Edge,
        boundary: Boundary,
        manning: f32,
    ) -> Result<(), SimulationError> {
        let heights = bed.heights();
        let edge_indices = Vec::from_iter(bed.grid().edge_indices(edge));
        let valid_indices = edge_indices.iter().copied().filter(|&index| !heights[index].is_nan());
        match boundary {
            Boundary::Wall | Boundary::Discharge(0.0) => {}
            Boundary::Open => {
                for index in valid_indices {
                    let slope_factor = measure_outward_slope(bed, index, edge).sqrt() / manning.max(1e-6);
                    self.set_side(bed, index, edge, BOUNDARY_OPEN, slope_factor)?;
                    self.outlets.push(index);
                }
            }
            Boundary::Level(level) => {
                for index in valid_indices {
                    let depth = (level - f64::from(heights[index])).max(0.0);
                    self.set_side(bed, index, edge, BOUNDARY_LEVEL, depth as f32)?;
                    self.outlets.push(index);
                }
            }
            Boundary::Discharge(discharge) => {
                let face_length = bed.cell_size().dot(edge.outward_offset().as_vec2().perp()).abs();
                let profile = Vec::from_iter(edge_indices.iter().map(|&index| heights[index]));
                let unit_discharges = distribute_discharge(&profile, f64::from(discharge / face_length));
                if unit_discharges.is_empty() {
                    return Err(SimulationError::NoDataEdge { edge: edge.name() });
                }
                for (offset, unit_discharge) in unit_discharges {
                    self.set_side(bed, edge_indices[offset], edge, BOUNDARY_DISCHARGE, unit_discharge)?;
                    self.add_inflow(edge_indices[offset], unit_discharge * face_length);
                }
            }
        }
        Ok(())
    }
}

/// Returns the cell that contains `position`, which must have data.
pub fn locate_cell(
    bed: &Heightfield,
    kind: &'static str,
    index: usize,
    position: Vec2,
) -> Result<UVec2, SimulationError> {
    let grid = bed.grid();
    let cell = grid.world_to_cell(position).filter(|&cell| !bed.heights()[grid.cell_to_index(cell)].is_nan());
    cell.ok_or(SimulationError::Position { kind, index, position, half_extent: 0.5 * grid.extent() })
}

fn check_cell_count(cell_count: usize) -> Result<(), SimulationError> {
    check_range("cell count of sources and sinks", cell_count as f64, 0.0, MAX_FORCED_CELL_COUNT as f64)
}

/// The field indices of `centre` and of every cell with data whose centre is in the disc.
fn find_disc_cells(
    bed: &Heightfield,
    centre: UVec2,
    position: Vec2,
    radius: f32,
) -> Result<Vec<usize>, SimulationError> {
    let grid = bed.grid();
    let reach = (radius / grid.cell_size()).ceil().as_uvec2();
    let first = centre.saturating_sub(reach);
    let last = centre.saturating_add(reach).min(grid.size() - 1);
    let mut indices = Vec::new();
    for row in first.y..=last.y {
        for column in first.x..=last.x {
            let cell = UVec2::new(column, row);
            let index = grid.cell_to_index(cell);
            let is_inside = cell == centre || grid.cell_to_world(cell).distance(position) <= radius;
            if is_inside && !bed.heights()[index].is_nan() {
                indices.push(index);
            }
        }
        check_cell_count(indices.len())?;
    }
    Ok(indices)
}

/// How steeply the bed falls towards `edge` at one of its cells.
fn measure_outward_slope(bed: &Heightfield, index: usize, edge: Edge) -> f32 {
    let grid = bed.grid();
    let cell = grid.index_to_cell(index).as_ivec2();
    let spacing = grid.cell_size().dot(edge.outward_offset().as_vec2()).abs();
    for cell_count in (1..=SLOPE_CELL_COUNT).rev() {
        if let Some(inner_index) = grid.find_index(cell - cell_count * edge.outward_offset()) {
            let fall = bed.heights()[inner_index] - bed.heights()[index];
            // `max` also replaces the NaN of a no-data cell.
            return (fall / (cell_count as f32 * spacing)).max(MIN_OUTFLOW_SLOPE);
        }
    }
    MIN_OUTFLOW_SLOPE
}

/// Spreads `total`, a sum of unit discharges, over the channel around the lowest point of a
/// cross-section. Returns offsets into `profile` with their unit discharges; none if all is no-data.
fn distribute_discharge(profile: &[f32], total: f64) -> Vec<(usize, f32)> {
    let valid_offsets = (0..profile.len()).filter(|&offset| !profile[offset].is_nan());
    let Some(lowest) = valid_offsets.min_by(|&a, &b| profile[a].total_cmp(&profile[b])) else {
        return Vec::new();
    };
    let speed_factor = INFLOW_FROUDE_NUMBER * f64::from(GRAVITY).sqrt();
    let compute_unit_discharges = |max_depth: f64| {
        let get_depth = |offset: usize| max_depth - (f64::from(profile[offset]) - f64::from(profile[lowest]));
        let before = (0..lowest).rev().take_while(|&offset| get_depth(offset) > 0.0);
        let after = (lowest..profile.len()).take_while(|&offset| get_depth(offset) > 0.0);
        Vec::from_iter(before.chain(after).map(|offset| (offset, speed_factor * get_depth(offset).powf(1.5))))
    };
    let sum_discharges = |discharges: &[(usize, f64)]| discharges.iter().map(|entry| entry.1).sum::<f64>();

    // The lowest cell alone conveys `total` at the upper bound.
    let mut lower_depth = 0.0;
    let mut upper_depth = (total / speed_factor).powf(2.0 / 3.0);
    for _ in 0..40 {
        let depth = 0.5 * (lower_depth + upper_depth);
        if sum_discharges(&compute_unit_discharges(depth)) < total {
            lower_depth = depth;
        } else {
            upper_depth = depth;
        }
    }
    let mut discharges = compute_unit_discharges(upper_depth);
    discharges.retain(|entry| entry.1 > 1e-6 * total);
    let scale = total / sum_discharges(&discharges);
    Vec::from_iter(discharges.into_iter().map(|(offset, discharge)| (offset, (discharge * scale) as f32)))
}
