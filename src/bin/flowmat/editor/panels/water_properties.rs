//! The properties of the terrain, springs, sinks and rivers.

use egui::Ui;
use glam::Vec2;

use crate::document::{self, Item, round_length};
use crate::editor::form::{Field, show_hint, to_sentence_case};
use crate::editor::workspace::Workspace;
use flowmat::scene::{SceneSimulation, SceneTerrain, TerrainSource};
use flowmat::terrain::{Grid, Heightfield, RiverSpline, SampleAlignment, SplinePoint, TerrainSettings};

const MAX_DISCHARGE: f64 = 1e7;

/// The scales that fields are fitted to.
struct Scales {
    river_width: f64,
    /// The terrain's extent from its centre.
    half_extent: Option<Vec2>,
}

impl Scales {
    fn create_length_field<'a>(&self, label: &'a str, tooltip: &'a str) -> Field<'a> {
        let field = Field::new(label, tooltip).with_unit("m").with_usual_range(0.0..=3.0 * self.river_width);
        field.with_limits(
            SplinePoint::MIN_WIDTH.into()..=Grid::MAX_CELL_SIZE.min(SplinePoint::MAX_SIZE).into(),
        )
    }

    fn create_discharge_field<'a>(&self, tooltip: &'a str) -> Field<'a> {
        let field = Field::new("Flow rate", tooltip).with_unit("m³/s").with_limits(0.0..=MAX_DISCHARGE);
        field.with_usual_range(0.0..=self.river_width * self.river_width)
    }

    fn create_position_field<'a>(&self, tooltip: &'a str) -> Field<'a> {
        let limit = f64::from(Heightfield::MAX_HEIGHT);
        Field::new("Position", tooltip)
            .with_unit("m")
            .with_usual_range(0.0..=8.0 * self.river_width)
            .with_limits(-limit..=limit)
    }

    fn show_ground_position(&self, ui: &mut Ui, position: &mut Vec2) {
        let previous = *position;
        self.create_position_field("Along X and Z.").show_vector(ui, position.as_mut());
        if let Some(half_extent) = self.half_extent.filter(|_| *position != previous) {
            *position = clamp_to_terrain(*position, half_extent);
        }
    }
}

/// A simulation refuses a spring, a sink or a probe that lies outside its terrain.
fn clamp_to_terrain(position: Vec2, half_extent: Vec2) -> Vec2 {
    position.clamp(-0.999 * half_extent, 0.999 * half_extent)
}

/// `item` exists, and is none of the scene, an object and a material.
pub fn show_water_properties(ui: &mut Ui, workspace: &mut Workspace, item: Item) {
    let document = workspace.session.document();
    let extent = document.assets.terrain.as_ref().map(|terrain| terrain.heightfield.grid().extent());
    let scales = Scales {
        river_width: workspace.tools.settings.reference_width.into(),
        half_extent: extent.map(|extent| extent / 2.0),
    };
    let file_settings = workspace.derived_assets.file_settings();
    let has_changed = document::edit_settings(&mut workspace.session, |settings| {
        let previous = settings.clone();
        match (item, &mut settings.terrain, &mut settings.simulation) {
            (Item::Terrain, Some(terrain), simulation) => {
                show_terrain(ui, terrain, simulation.as_mut(), file_settings, extent)
            }
            (Item::Spring(index), _, Some(simulation)) => {
                let spring = &mut simulation.settings.sources[index];
                scales
                    .create_discharge_field("The water that it adds.")
                    .show_number(ui, &mut spring.discharge);
                scales
                    .create_length_field("Radius", "Of the disc over which the water is added.")
                    .show_number(ui, &mut spring.radius);
                scales.show_ground_position(ui, &mut spring.position);
            }
            (Item::Sink(index), _, Some(simulation)) => {
                let sink = &mut simulation.settings.sinks[index];
                scales
                    .create_length_field("Radius", "Of the disc in which all water is removed.")
                    .show_number(ui, &mut sink.radius);
                scales.show_ground_position(ui, &mut sink.position);
            }
            (Item::River(id), ..) => show_river(ui, &mut settings.rivers[id], &scales),
            (Item::RiverPoint(id, index), ..) => {
                let point = &mut settings.rivers[id].points[index];
                scales.create_length_field("Width", "Between the banks.").show_number(ui, &mut point.width);
                scales
                    .create_length_field("Depth", "Of the bed below the banks.")
                    .show_number(ui, &mut point.depth);
                scales
                    .create_position_field("The centre, at the height of the banks.")
                    .show_vector(ui, point.position.as_mut());
                ui.separator();
                show_river(ui, &mut settings.rivers[id], &scales);
            }
            _ => {}
        }
        *settings != previous
    });
    if has_changed {
        workspace.start_live_water();
    }
}

fn show_river(ui: &mut Ui, river: &mut RiverSpline, scales: &Scales) {
    let mut discharge = river.discharge.map(|discharge| [discharge]);
    let field = scales.create_discharge_field(
        "The water that enters at the first point. If it is not set, what half fills the channel.",
    );
    field.show_optional(ui, &mut discharge, [document::estimate_discharge(scales.river_width as f32)]);
    river.discharge = discharge.map(|[discharge]| discharge);
    if ui.button("Reverse Direction").on_hover_text("Water runs from the first point to the last.").clicked()
    {
        river.points.reverse();
    }
}

/// `file_settings` has the values that the file implies for the keys that `terrain` lacks.
fn show_terrain(
    ui: &mut Ui,
    terrain: &mut SceneTerrain,
    simulation: Option<&mut SceneSimulation>,
    file_settings: Option<TerrainSettings>,
    extent: Option<Vec2>,
) {
    let name = egui::Label::new(terrain.source.file().name()).truncate();
    Field::new("File", "It is never changed. Import or drop another to replace it.")
        .show_row(ui, |ui| ui.add(name));
    let Some(previous_size) = terrain.settings.size.or(extent) else { return };
    let mut size = previous_size;
    let field =
        Field::new("Size", "Along X and Z. Set it first: what stands on the terrain does not scale with it.")
            .with_unit("m");
    field
        .with_usual_range(0.0..=size.max_element().into())
        .with_limits(1.0..=1e6)
        .show_vector(ui, size.as_mut());
    if size != previous_size {
        terrain.settings.size = Some(size);
        if let Some(SceneSimulation { settings, .. }) = simulation {
            let springs = settings.sources.iter_mut().map(|spring| &mut spring.position);
            let sinks = settings.sinks.iter_mut().map(|sink| &mut sink.position);
            for position in springs.chain(sinks).chain(&mut settings.probes) {
                *position = clamp_to_terrain(*position, size / 2.0);
            }
        }
    }
    if let Some(previous_range) =
        terrain.settings.height_range.or(file_settings.and_then(|settings| settings.height_range))
    {
        let mut range = previous_range;
        let limit = f64::from(Heightfield::MAX_HEIGHT);
        let field = Field::new("Height range", "The heights of black and of white.")
            .with_unit("m")
            .with_limits(-limit..=limit);
        field
            .with_usual_range(0.0..=f64::from(round_length(size.max_element() / 2.0)))
            .show_vector(ui, &mut range);
        if range != previous_range && range[0] < range[1] && terrain.settings.height_scale.is_none() {
            terrain.settings.height_range = Some(range);
        }
    }
    if matches!(terrain.source, TerrainSource::Heightmap(_)) {
        let previous_samples = terrain
            .settings
            .samples
            .or(file_settings.and_then(|settings| settings.samples))
            .unwrap_or_default();
        let mut samples = previous_samples;
        let field = Field::new("Samples", "Game engines put samples on the corners of cells.");
        field.show_choice(ui, &mut samples, SampleAlignment::ALL, |samples| to_sentence_case(samples.name()));
        if samples != previous_samples {
            terrain.settings.samples = Some(samples);
        }
        Field::new("Flip rows", "Whether the file's first row is at +Z.")
            .show_checkbox(ui, &mut terrain.settings.flip_rows);
    }
    if !terrain.strokes.is_empty() {
        show_hint(ui, format!("Strokes that raise or lower it: {}", terrain.strokes.len()));
        if ui.button("Remove All Strokes").clicked() {
            terrain.strokes.clear();
        }
    }
}
