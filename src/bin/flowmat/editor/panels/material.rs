//! The material panel. Its rows are generated from the parameters' metadata.

use egui::{Button, Color32, Ui, vec2};
use glam::Vec3;

use super::properties::show_name_field;
use super::textures::{Thumbnails, show_texture_slots};
use crate::document::{self, Command, Item};
use crate::editor::form::{Field, show_group, show_hint, show_parameter, to_sentence_case};
use crate::editor::keys::Action;
use crate::editor::layout::Panel;
use crate::editor::workspace::Workspace;
use flowmat::material::{Kind, Parameter};
use flowmat::scene::{SceneMaterial, SceneMaterialId};

/// Groups are listed in this order, and any others after them.
const GROUP_ORDER: &[&str] =
    &["Color", "Motion", "Transparency", "Ripples", "Foam", "Reflection", "Emission"];
/// The groups that start open, and precede the textures.
const OPEN_GROUP_COUNT: usize = 2;
const DEFAULT_GROUP: &str = "Other";
const PRESET_COLUMN_COUNT: usize = 3;

pub fn show_material_panel(
    ui: &mut Ui,
    workspace: &mut Workspace,
    thumbnails: &mut Thumbnails,
    actions: &mut Vec<Action>,
) {
    let Some(mut id) = workspace.selected_material() else {
        return show_hint(ui, "The scene has no material yet. Placing a spring or a boulder adds one.");
    };
    let materials = &workspace.session.document().scene.materials;
    let previous_id = id;
    let field = Field::new(
        "Showing",
        "The material that this panel edits. Clicking an object also chooses its material.",
    );
    field.show_choice(ui, &mut id, materials.ids(), |option| materials[option].name.clone());
    let name = materials[id].name.clone();
    if id != previous_id {
        workspace.select_material(id);
    }
    ui.push_id(id, |ui| {
        show_name_field(ui, workspace, Item::Material(id), &name, Panel::Material);
        show_kind_choice(ui, workspace, id);
    });
    ui.add_space(4.0);
    show_group(ui, "Presets", true, |ui| show_presets(ui, workspace, id));
    let groups = list_groups(workspace.session.document().scene.materials[id].material.parameters());
    let (first_groups, other_groups) = groups.split_at(groups.len().min(OPEN_GROUP_COUNT));
    for (title, parameters) in first_groups {
        show_group(ui, title, true, |ui| show_parameters(ui, workspace, id, parameters));
    }
    show_group(ui, "Textures", true, |ui| show_texture_slots(ui, workspace, id, thumbnails, actions));
    for (title, parameters) in other_groups {
        show_group(ui, title, false, |ui| show_parameters(ui, workspace, id, parameters));
    }
}

fn show_kind_choice(ui: &mut Ui, workspace: &mut Workspace, id: SceneMaterialId) {
    let current = &workspace.session.document().scene.materials[id];
    let mut kind_name = current.material.kind.name();
    let field =
        Field::new("Kind", "The shader. A change keeps the textures and the values that both kinds have.");
    field.show_choice(ui, &mut kind_name, Kind::NAMES.iter().copied(), to_sentence_case);
    if kind_name != current.material.kind.name() {
        let changed = document::change_kind(current, kind_name);
        workspace.session.execute([Command::set_material(id, changed)]);
    }
}

fn list_groups(
    parameters: impl Iterator<Item = &'static Parameter>,
) -> Vec<(&'static str, Vec<&'static Parameter>)> {
    let mut groups: Vec<(&str, Vec<&Parameter>)> = vec![];
    for parameter in parameters {
        let title = parameter.group.unwrap_or(DEFAULT_GROUP);
        match groups.iter_mut().find(|(other_title, _)| *other_title == title) {
            Some((_, members)) => members.push(parameter),
            None => groups.push((title, vec![parameter])),
        }
    }
    groups
        .sort_by_key(|(title, _)| GROUP_ORDER.iter().position(|other| other == title).unwrap_or(usize::MAX));
    groups
}

fn show_parameters(ui: &mut Ui, workspace: &mut Workspace, id: SceneMaterialId, parameters: &[&Parameter]) {
    let mut entry = workspace.session.document().scene.materials[id].clone();
    let material = &mut entry.material;
    let default = document::create_default_material(material.kind.name()).unwrap_or(*material);
    ui.push_id(id, |ui| {
        for parameter in parameters {
            if let (Ok(value), Ok(default_value)) =
                (material.get(parameter.name), default.get(parameter.name))
                && let Some(new_value) = show_parameter(ui, parameter, &value, &default_value)
            {
                // A value that the material refuses leaves it unchanged.
                let _ = material.set(parameter.name, &new_value);
            }
        }
    });
    workspace.session.execute([Command::set_material(id, entry)]);
}

fn show_presets(ui: &mut Ui, workspace: &mut Workspace, id: SceneMaterialId) {
    let presets = Vec::from_iter(document::list_presets());
    let spacing = ui.spacing().item_spacing.y;
    let width = (ui.available_width() + spacing) / PRESET_COLUMN_COUNT as f32 - spacing;
    for row in presets.chunks(PRESET_COLUMN_COUNT) {
        ui.horizontal(|ui| {
            ui.spacing_mut().item_spacing.x = spacing;
            ui.spacing_mut().button_padding.x = 1.0;
            for preset in row {
                let button =
                    ui.add_sized([width.floor().max(1.0), 30.0], Button::new(&preset.name).truncate());
                let mut swatch = button.rect.shrink2(vec2(3.0, 2.0));
                swatch.set_top(swatch.bottom() - 3.0);
                ui.painter().rect_filled(swatch, 1.5, get_swatch_color(preset));
                if button.on_hover_text("Replaces the look, and keeps the flow map and the speed.").clicked()
                {
                    let outcome = document::apply_preset(&mut workspace.session, id, preset);
                    workspace.show_refusal(outcome);
                }
            }
        });
    }
}

/// The water's colour, mixed with that of its foam. The presets that glow state their hue as that of the foam.
fn get_swatch_color(preset: &SceneMaterial) -> Color32 {
    let Kind::River(river) = &preset.material.kind else { return Color32::WHITE };
    let is_glowing = river.emission.truncate() != Vec3::ZERO;
    let foam_weight = if is_glowing { 1.0 } else { (river.foam_amount - 0.5).clamp(0.0, 1.0) };
    let color = river.shallow_color.midpoint(river.deep_color).lerp(river.foam_color, foam_weight);
    let [red, green, blue, _] = color.to_array().map(|channel| (channel * 255.0) as u8);
    Color32::from_rgb(red, green, blue)
}
