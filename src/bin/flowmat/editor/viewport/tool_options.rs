//! The settings of the active water tool, in a corner of the viewport.

use egui::{Rect, Ui, vec2};

use crate::editor::form::Field;
use crate::editor::tools::{SceneTool, Tools};
use flowmat::terrain::SplinePoint;

const WIDTH: f32 = 190.0;

pub fn show_tool_options(context: &egui::Context, viewport: Rect, tools: &mut Tools) {
    if SceneTool::TRANSFORM_TOOLS.contains(&tools.active_tool) {
        return;
    }
    let area = egui::Area::new("tool options".into()).fixed_pos(viewport.min + vec2(8.0, 8.0));
    area.show(context, |ui| {
        egui::Frame::popup(ui.style()).shadow(egui::Shadow::NONE).show(ui, |ui| {
            ui.set_width(WIDTH);
            show_fields(ui, tools);
        });
    });
}

fn show_fields(ui: &mut Ui, tools: &mut Tools) {
    let settings = &mut tools.settings;
    let width = f64::from(settings.reference_width);
    let create_length_field = |label, tooltip, usual_width_count: f64| {
        let field =
            Field::new(label, tooltip).with_unit("m").with_usual_range(0.0..=usual_width_count * width);
        field.with_limits(SplinePoint::MIN_WIDTH.into()..=SplinePoint::MAX_SIZE.into())
    };
    match tools.active_tool {
        SceneTool::Spring => {
            let field = Field::new("New flow", "The water that the next spring adds.").with_unit("m³/s");
            field
                .with_usual_range(0.0..=width * width)
                .with_limits(0.0..=1e7)
                .show_number(ui, &mut settings.discharge);
        }
        SceneTool::Sink => create_length_field("New radius", "Of the next sink.", 2.0)
            .show_number(ui, &mut settings.sink_radius),
        SceneTool::Boulder => create_length_field("New size", "Of the next boulder.", 2.0)
            .show_number(ui, &mut settings.boulder_size),
        SceneTool::River => {
            create_length_field("New width", "Between the banks at the next point.", 3.0)
                .show_number(ui, &mut settings.river_width);
            create_length_field("New depth", "Of the bed below the next point.", 1.0)
                .show_number(ui, &mut settings.river_depth);
        }
        _ => {
            create_length_field("Brush radius", "Where a stroke has faded out.", 3.0)
                .show_number(ui, &mut settings.stroke_radius);
            create_length_field("Amount", "How far one stroke moves the ground.", 1.0)
                .show_number(ui, &mut settings.stroke_height);
        }
    }
}
