//! Diagrams of simulated water that has no flow map file.

use super::heatmap::{Legend, Quantity, ScalarField, measure_stretch};
use super::{Diagram, PixelField};
use crate::document::FlowMap;
use flowmat::material::{Flow, FlowAxes, Pixels, Slot};
use flowmat::scene::{Source, TextureFile};
use flowmat::simulation::{self, FlowField};

impl Diagram {
    /// Draws `field` in the uv space of its grid, for a material whose `speed` is `cycle_rate`. A heatmap has the
    /// scale `legend` if that is given, and is returned with its scale.
    pub fn draw_flow_field(
        self,
        field: &FlowField,
        cycle_rate: f64,
        legend: Option<Legend>,
    ) -> Option<(Pixels, Option<Legend>)> {
        let Some(quantity) = self.quantity() else {
            return Some((visit_flow_map(field, 1.0, |map| PixelField::new(map)?.draw_arrows())??, None));
        };
        let create_field = |get_value: &dyn Fn(usize) -> f32| {
            let mut values = Vec::with_capacity(field.depth.len());
            for (index, &depth) in field.depth.iter().enumerate() {
                values.push(if depth > FlowField::WET_DEPTH { get_value(index) } else { 0.0 });
            }
            ScalarField { size: field.grid.size(), values }
        };
        let values = match quantity {
            Quantity::Depth => create_field(&|index| field.depth[index]),
            Quantity::Speed => create_field(&|index| field.velocity[index].length()),
            Quantity::Foam => create_field(&|index| 100.0 * field.foam[index]),
            Quantity::Stretch => visit_flow_map(field, cycle_rate, measure_stretch)?,
        };
        let legend = legend.unwrap_or_else(|| Legend::new(quantity, [&values].into_iter()));
        Some((legend.draw_heatmap(&values)?, Some(legend)))
    }
}

/// Calls `visit` with the flow map that moves a material at the true speed of `field`.
fn visit_flow_map<Output>(
    field: &FlowField,
    cycle_rate: f64,
    visit: impl FnOnce(FlowMap) -> Output,
) -> Option<Output> {
    let encoded = simulation::FlowMap::new(field).ok()?;
    let strength = if cycle_rate == 0.0 { 0.0 } else { encoded.full_scale / cycle_rate as f32 };
    let flow = Flow { speed: cycle_rate, strength, flow_axes: FlowAxes::LeftDown, ..Flow::default() };
    let file = TextureFile::new(Slot::Flow, Source::Builtin("live water".into()));
    Some(visit(FlowMap { file: &file, pixels: &encoded.pixels, flow, srgb: false }))
}
