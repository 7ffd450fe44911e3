//! The legend of the overlay, in a corner of the viewport.

use egui::{Align, Align2, Color32, Layout, Rect, RichText, Sense, Ui, vec2};

use crate::diagram::{Diagram, Legend, Quantity};

const BAR_SIZE: egui::Vec2 = vec2(200.0, 12.0);
const MARGIN: f32 = 12.0;
const SEGMENT_COUNT: u8 = 32;

/// `legend` is `None` if `diagram` has no scale or no data.
pub fn show_legend(context: &egui::Context, viewport: Rect, diagram: Diagram, legend: Option<Legend>) {
    let area = egui::Area::new("legend".into()).pivot(Align2::RIGHT_BOTTOM);
    area.fixed_pos(viewport.right_bottom() - egui::Vec2::splat(MARGIN)).interactable(false).show(
        context,
        |ui| {
            egui::Frame::popup(ui.style()).show(ui, |ui| {
                ui.set_width(BAR_SIZE.x.min(viewport.width() - 4.0 * MARGIN).max(40.0));
                match legend {
                    Some(legend) => show_scale(ui, legend),
                    None => drop(ui.label(diagram.describe_without_legend())),
                }
            });
        },
    );
}

fn show_scale(ui: &mut Ui, legend: Legend) {
    let quantity = legend.quantity;
    ui.label(RichText::new(format!("{quantity:?} ({})", quantity.unit())).strong());
    let (bar, _) = ui.allocate_exact_size(vec2(ui.available_width(), BAR_SIZE.y), Sense::hover());
    let mut mesh = egui::Mesh::default();
    for index in 0..=SEGMENT_COUNT {
        let fraction = f32::from(index) / f32::from(SEGMENT_COUNT);
        let [red, green, blue] = legend.get_color(fraction);
        for y in [0.0, 1.0] {
            mesh.colored_vertex(bar.lerp_inside(vec2(fraction, y)), Color32::from_rgb(red, green, blue));
        }
        if let Some(first) = (2 * u32::from(index)).checked_sub(2) {
            mesh.add_triangle(first, first + 1, first + 2);
            mesh.add_triangle(first + 1, first + 2, first + 3);
        }
    }
    ui.painter().add(mesh);
    ui.columns(3, |columns| {
        for (column, (fraction, align)) in
            columns.iter_mut().zip([(0.0, Align::Min), (0.5, Align::Center), (1.0, Align::Max)])
        {
            column.with_layout(Layout::top_down(align), |ui| {
                ui.label((fraction * legend.max_value).to_string())
            });
        }
    });
    if quantity == Quantity::Stretch {
        ui.label(RichText::new("At 100% the texture folds; lower the strength.").weak().small());
    }
}
