//! The water panel: live water, the bake, and the simulation's settings.

use egui::{Button, Ui};

use crate::document;
use crate::editor::form::{Field, show_group, show_hint, show_wide_button, to_sentence_case};
use crate::editor::keys::Action;
use crate::editor::theme;
use crate::editor::workspace::Workspace;
use flowmat::scene::SceneSimulation;
use flowmat::simulation::{Boundary, LiveWater};
use flowmat::terrain::{Edge, Grid, Heightfield};

pub fn show_water_panel(ui: &mut Ui, workspace: &mut Workspace, actions: &mut Vec<Action>) {
    let document = workspace.session.document();
    let scene = &document.scene;
    let hint = if scene.terrain.is_none() && !scene.rivers.is_empty() {
        "The rivers are a ribbon of water. Bake gives it a mesh and a flow map; bake again after you edit a river."
    } else if scene.terrain.is_none() {
        "Open a heightmap to run water over it. Without one, the River tool draws a ribbon of water."
    } else if !document::has_water(scene) {
        "Place a spring or draw a river. Without either, Bake chooses a river for the main valley."
    } else if scene.has_live_water() {
        "The water is live and follows your edits. Bake it to get the steady flow's maps and mesh."
    } else {
        "The water is baked. An edit of a spring, a boulder, a river or the bed makes it live again."
    };
    show_hint(ui, hint);
    let bake_button = ui.add_enabled_ui(workspace.can_bake(), |ui| {
        show_wide_button(ui, Button::new("Bake the Water").fill(theme::ACCENT))
    });
    if bake_button.inner.clicked() {
        actions.push(Action::Bake);
    }
    let Some(terrain) = document.assets.terrain.as_ref().filter(|_| scene.terrain.is_some()) else { return };
    ui.add_space(4.0);
    let previous = scene.simulation.clone().unwrap_or_default();
    let mut simulation = previous.clone();
    show_group(ui, "Live water", true, |ui| {
        let field =
            Field::new("Time scale", "Simulated seconds for each second of the scene's time.").with_unit("×");
        field
            .with_usual_range(0.0..=16.0)
            .with_limits(0.0..=LiveWater::MAX_TIME_SCALE.into())
            .show_number(ui, &mut simulation.time_scale);
        if ui.add_enabled(simulation.live, Button::new("Restart the Water")).clicked() {
            actions.push(Action::RestartWater);
        }
    });
    show_group(ui, "Simulation", true, |ui| {
        show_simulation_settings(ui, &mut simulation, &terrain.heightfield)
    });
    show_group(ui, "Edges", true, |ui| {
        for edge in Edge::ALL {
            let boundaries = &mut simulation.settings.boundaries;
            boundaries.set(
                edge,
                ui.push_id(edge.name(), |ui| {
                    show_boundary(ui, edge, boundaries.get(edge), &terrain.heightfield)
                })
                .inner,
            );
        }
    });
    if simulation != previous {
        let has_new_inputs = simulation.settings != previous.settings;
        document::edit_simulation(&mut workspace.session, |current| *current = simulation);
        if has_new_inputs {
            workspace.start_live_water();
        }
    }
}

fn create_level_field<'a>(label: &'a str, tooltip: &'a str, terrain: &Heightfield) -> Field<'a> {
    let [lowest, highest] = terrain.height_range().map(f64::from);
    let limit = f64::from(Heightfield::MAX_HEIGHT);
    Field::new(label, tooltip)
        .with_unit("m")
        .with_usual_range(lowest..=highest.max(lowest + 1.0))
        .with_limits(-limit..=limit)
}

/// A tenth of the way up the terrain.
fn get_default_level(terrain: &Heightfield) -> f64 {
    let [lowest, highest] = terrain.height_range().map(f64::from);
    ((lowest + 0.1 * (highest - lowest)) * 100.0).round() / 100.0
}

fn show_simulation_settings(ui: &mut Ui, simulation: &mut SceneSimulation, terrain: &Heightfield) {
    let settings = &mut simulation.settings;
    let field =
        Field::new("Bed roughness", "Manning's coefficient: 0.03 for a river, 0.1 for a choked stream.")
            .with_unit("s/m⅓");
    field.with_usual_range(0.0..=0.15).with_limits(0.0..=10.0).show_number(ui, &mut settings.manning);

    let native_size = terrain.cell_size().max_element();
    let extent = terrain.grid().extent();
    let min_size = (extent.max_element() / Grid::MAX_SIDE as f32).max(Grid::MIN_CELL_SIZE);
    let mut cell_size = settings.cell_size.map(|size| [size]);
    let field = Field::new(
        "Cell size",
        "Half the size gives finer eddies, at eight times the cost. If it is not set, one cell a texel.",
    );
    let field = field.with_unit("m").with_usual_range(0.0..=4.0 * f64::from(native_size));
    field.with_limits(min_size.into()..=extent.min_element().into()).show_optional(
        ui,
        &mut cell_size,
        [native_size],
    );
    settings.cell_size = cell_size.map(|[size]| size);

    if simulation.initial_depth.is_none() {
        let mut level = settings.initial_level.map(|level| [level]);
        let field =
            create_level_field("Initial level", "All ground below this height starts under water.", terrain);
        field.show_optional(ui, &mut level, [get_default_level(terrain)]);
        settings.initial_level = level.map(|[level]| level);
    }
}

fn show_boundary(ui: &mut Ui, edge: Edge, current: Boundary, terrain: &Heightfield) -> Boundary {
    let default_discharge = document::estimate_discharge(document::estimate_river_width(terrain.grid()));
    let mut options = [
        Boundary::Open,
        Boundary::Wall,
        Boundary::Discharge(default_discharge),
        Boundary::Level(get_default_level(terrain)),
    ];
    for option in &mut options {
        if std::mem::discriminant(option) == std::mem::discriminant(&current) {
            *option = current;
        }
    }
    let get_name = |boundary| match boundary {
        Boundary::Open => "Open".to_owned(),
        Boundary::Wall => "Wall".to_owned(),
        Boundary::Discharge(_) => "Inflow".to_owned(),
        Boundary::Level(_) => "Fixed level".to_owned(),
    };
    let label = format!("{} edge", to_sentence_case(edge.name()));
    let mut boundary = current;
    let tooltip = "Left is -X and top is -Z, as in the heightmap. Water leaves through an open edge.";
    Field::new(&label, tooltip).show_choice(ui, &mut boundary, options, get_name);
    match &mut boundary {
        Boundary::Discharge(discharge) => {
            let field =
                Field::new("Inflow rate", "It enters through the lowest part of the edge.").with_unit("m³/s");
            field
                .with_usual_range(0.0..=5.0 * f64::from(default_discharge))
                .with_limits(0.0..=1e7)
                .show_number(ui, discharge);
        }
        Boundary::Level(level) => {
            create_level_field("Water level", "The water is held at this height.", terrain)
                .show_number(ui, level)
        }
        Boundary::Open | Boundary::Wall => {}
    }
    boundary
}
