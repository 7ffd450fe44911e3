//! The panel of the brushes, the painted layer and the overlays.

use egui::{Button, Color32, Sense, Ui, pos2, vec2};

use super::form::{Field, show_group, show_hint, show_wide_button, to_sentence_case};
use super::keys::Action;
use super::painter::{MAX_BRUSH_SIZE, MIN_BRUSH_SIZE};
use super::theme;
use super::workspace::Workspace;
use crate::diagram::Diagram;
use crate::document::{Tool, compute_falloff, edit_strokes, get_strokes};
use flowmat::scene::{BrushSettings, Falloff};

const PROFILE_HEIGHT: f32 = 30.0;

pub fn show_paint_panel(ui: &mut Ui, workspace: &mut Workspace, actions: &mut Vec<Action>) {
    let painter = &workspace.painter;
    let active_tool = painter.is_active.then_some(painter.brush.tool);
    let create_button =
        |&tool: &Tool| (format!("{tool:?}"), active_tool == Some(tool), Action::ToggleTool(tool));
    show_group(ui, "Flow brushes", true, |ui| {
        show_button_grid(ui, 3, Tool::FLOW_TOOLS.iter().map(create_button), actions)
    });
    show_group(ui, "Land and water", true, |ui| {
        show_button_grid(ui, 4, Tool::MASK_TOOLS.iter().map(create_button), actions)
    });
    show_group(ui, "Brush settings", true, |ui| show_brush_settings(ui, workspace));
    show_group(ui, "Painted layer", true, |ui| show_layer(ui, workspace, actions));
    let create_button = |diagram: Diagram| {
        let label = if diagram == Diagram::Arrows { "Arrows".into() } else { format!("{diagram:?} map") };
        (label, workspace.diagram == Some(diagram), Action::ToggleDiagram(diagram))
    };
    show_group(ui, "Overlays", true, |ui| {
        show_button_grid(ui, 3, Diagram::ALL.into_iter().map(create_button), actions)
    });
}

/// Each button is its label, whether it is selected, and its action.
fn show_button_grid(
    ui: &mut Ui,
    column_count: usize,
    buttons: impl Iterator<Item = (String, bool, Action)>,
    actions: &mut Vec<Action>,
) {
    let gap = 3.0;
    let width = ((ui.available_width() + gap) / column_count as f32 - gap).floor();
    for row in Vec::from_iter(buttons).chunks(column_count) {
        ui.horizontal(|ui| {
            ui.spacing_mut().item_spacing.x = gap;
            ui.spacing_mut().button_padding.x = 1.0;
            for (label, is_selected, action) in row {
                let button =
                    ui.add_sized([width, 24.0], Button::new(label).selected(*is_selected).truncate());
                if button.on_hover_text(action.format_tooltip(ui.ctx().os())).clicked() {
                    actions.push(*action);
                }
            }
        });
    }
}

fn show_percentage(ui: &mut Ui, field: Field, fraction: &mut f32) {
    let mut percentage = (*fraction * 1e3).round() / 10.0;
    let shown_percentage = percentage;
    field
        .with_unit("%")
        .with_usual_range(0.0..=100.0)
        .with_limits(0.0..=100.0)
        .show_number(ui, &mut percentage);
    if percentage != shown_percentage {
        *fraction = percentage / 100.0;
    }
}

fn show_brush_settings(ui: &mut Ui, workspace: &mut Workspace) {
    let document = workspace.session.document();
    let object = workspace
        .selected_material()
        .and_then(|material| workspace.flow_editor.find_material_object(document, material).ok());
    let target = object.and_then(|object| workspace.flow_editor.get_target(document, object).ok());
    let reference_length = target.map_or(1.0, |target| target.solver.surface.reference_length);
    let painter = &mut workspace.painter;
    let brush = &mut painter.brush;
    let mut radius = brush.size * reference_length;
    let [min_radius, max_radius] =
        [MIN_BRUSH_SIZE, MAX_BRUSH_SIZE].map(|size| f64::from(size * reference_length));
    Field::new("Radius", "The radius on the surface. [ and ] change it too")
        .with_unit("m")
        .with_usual_range(min_radius..=max_radius)
        .with_limits(min_radius..=max_radius)
        .show_number(ui, &mut radius);
    if radius != brush.size * reference_length {
        brush.size = radius / reference_length;
    }
    let settings = &mut brush.settings;
    if !brush.tool.paints_mask() {
        show_percentage(
            ui,
            Field::new("Strength", "How much of the full effect one pass has"),
            &mut settings.strength,
        );
        let hardness = Field::new("Hardness", "The part of the radius in which the effect does not fall off");
        show_percentage(ui, hardness, &mut settings.hardness);
        let falloff = Field::new("Falloff", "How the effect fades towards the rim");
        falloff.show_choice(ui, &mut settings.falloff, Falloff::ALL.iter().copied(), |falloff| {
            to_sentence_case(falloff.name())
        });
        show_profile(ui, settings);
    }
    if matches!(brush.tool, Tool::Comb | Tool::Swirl) {
        Field::new("Keep speed", "Turn the water without changing its speed")
            .show_checkbox(ui, &mut settings.keeps_speed);
        if !settings.keeps_speed {
            show_percentage(
                ui,
                Field::new("Water speed", "The speed to paint, within the map's range"),
                &mut settings.speed,
            );
        }
    }
    Field::new("Pen pressure", "A pen's pressure scales the strength, or the radius of land and water")
        .show_checkbox(ui, &mut painter.uses_pressure);
}

/// Plots the brush's effect across its diameter.
fn show_profile(ui: &mut Ui, settings: &BrushSettings) {
    let (rect, _) = ui.allocate_exact_size(vec2(ui.available_width(), PROFILE_HEIGHT), Sense::hover());
    ui.painter().rect_filled(rect, 3.0, theme::BACKGROUND);
    let rect = rect.shrink(4.0);
    let mut points = vec![rect.left_bottom()];
    for step in 0..=64u8 {
        let fraction = f32::from(step) / 64.0;
        let weight = settings.strength * compute_falloff(settings, (2.0 * fraction - 1.0).abs());
        points.push(pos2(rect.left() + fraction * rect.width(), rect.bottom() - weight * rect.height()));
    }
    points.push(rect.right_bottom());
    ui.painter().line(points, (1.5, theme::ACCENT.lerp_to_gamma(Color32::WHITE, 0.3)));
}

fn show_layer(ui: &mut Ui, workspace: &mut Workspace, actions: &mut Vec<Action>) {
    let document = workspace.session.document();
    let material = workspace.selected_material().map(|id| &document.scene.materials[id]);
    let map = material.and_then(|material| document.flow_map(material)).map(|map| map.file.source.clone());
    let stroke_count = map.as_ref().map_or(0, |map| get_strokes(&document.scene, map).len());
    match (&map, stroke_count) {
        _ if workspace.is_live_water_selected() => show_hint(
            ui,
            "The water is live. Painting lies over its bake, and shows again after the next one.",
        ),
        (None, _) => show_hint(ui, "The selected material has no flow map to paint on."),
        (Some(map), 0) => {
            show_hint(ui, format!("No strokes on {}. A new bake keeps what you paint.", map.name()))
        }
        (Some(map), 1) => show_hint(ui, format!("1 stroke on {}. A new bake keeps it.", map.name())),
        (Some(map), _) => {
            show_hint(ui, format!("{stroke_count} strokes on {}. A new bake keeps them.", map.name()))
        }
    }
    let buttons = [("Make incompressible", Action::MakeIncompressible), ("New map", Action::NewMap)];
    show_button_grid(
        ui,
        2,
        buttons.into_iter().map(|(label, action)| (label.into(), false, action)),
        actions,
    );
    if let Some(map) = map.filter(|_| stroke_count > 0) {
        let button = show_wide_button(ui, Button::new("Merge strokes into map"));
        if button.on_hover_text("The map stays as it is, and the next bake replaces all of it").clicked() {
            let command = edit_strokes(&document.scene, &map, Vec::clear);
            workspace.session.execute([command]);
        }
    }
}
