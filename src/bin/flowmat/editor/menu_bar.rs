//! The File, Edit, Add, View and Help menus.

use egui::{Button, Ui};

use super::file_dialogs::DialogPurpose;
use super::form::{set_accessible_label, to_sentence_case};
use super::keys::Action;
use super::layout::Panel;
use super::workspace::Workspace;
use crate::diagram::Diagram;
use flowmat::mesh::Primitive;
use flowmat::scene::Source;

const MENU_WIDTH: f32 = 220.0;

pub fn show_menu_bar(ui: &mut Ui, workspace: &mut Workspace, actions: &mut Vec<Action>) {
    type ShowMenu = fn(&mut Ui, &mut Workspace, &mut Vec<Action>);
    let menus: [(&str, ShowMenu); 5] = [
        ("File", show_file_menu),
        ("Edit", show_edit_menu),
        ("Add", |ui, _, actions| show_add_menu(ui, actions)),
        ("View", show_view_menu),
        ("Help", show_help_menu),
    ];
    egui::MenuBar::new().ui(ui, |ui| {
        ui.spacing_mut().button_padding.x = 7.0;
        ui.spacing_mut().item_spacing.x = 0.0;
        for (title, show_menu) in menus {
            ui.menu_button(title, |ui| {
                ui.set_min_width(MENU_WIDTH);
                show_menu(ui, workspace, actions);
            });
        }
        ui.with_layout(egui::Layout::right_to_left(egui::Align::Center), |ui| {
            let source = &workspace.session.document().source;
            let suffix = if workspace.session.has_unsaved_work() { " (unsaved)" } else { "" };
            ui.add(
                egui::Label::new(egui::RichText::new(format!("{}{suffix}", source.name())).weak()).truncate(),
            )
            .on_hover_text(source.to_string());
        });
    });
}

fn show_toggle(ui: &mut Ui, label: &str, is_on: bool, action: Action, actions: &mut Vec<Action>) {
    let shortcut = action.format_shortcut(ui.ctx().os()).unwrap_or_default();
    let response = ui.add(Button::new(label).selected(is_on).shortcut_text(shortcut));
    set_accessible_label(&response, label);
    if response.clicked() {
        actions.push(action);
    }
}

fn show_entry(ui: &mut Ui, label: &str, action: Action, actions: &mut Vec<Action>) {
    show_toggle(ui, label, false, action, actions);
}

fn show_submenu(ui: &mut Ui, label: &str, add_contents: impl FnOnce(&mut Ui)) {
    set_accessible_label(&ui.menu_button(label, add_contents).response, label);
}

fn show_file_menu(ui: &mut Ui, workspace: &mut Workspace, actions: &mut Vec<Action>) {
    show_entry(ui, "Open…", Action::OpenDialog(DialogPurpose::Open), actions);
    let recent_files = &workspace.preferences.preferences().recent_files;
    let mut chosen_source = None;
    ui.add_enabled_ui(!recent_files.is_empty(), |ui| {
        show_submenu(ui, "Open Recent", |ui| {
            for path in recent_files {
                let source = Source::File(path.clone());
                let directory = path.parent().and_then(|parent| parent.file_name()).unwrap_or_default();
                let button = ui.add(Button::new(source.name()).shortcut_text(directory.to_string_lossy()));
                set_accessible_label(&button, &source.name());
                if button.on_hover_text(source.to_string()).clicked() {
                    chosen_source = Some(source);
                }
            }
        });
    });
    show_submenu(ui, "Open Example", |ui| {
        for source in Source::gallery() {
            if ui.button(to_sentence_case(&source.stem())).clicked() {
                chosen_source = Some(source);
            }
        }
    });
    if let Some(source) = chosen_source {
        workspace.open_scene(source);
    }
    show_entry(ui, "Import…", Action::OpenDialog(DialogPurpose::Import), actions);
    ui.separator();
    show_entry(ui, "Save", Action::Save, actions);
    show_entry(ui, "Save As…", Action::OpenDialog(DialogPurpose::SaveAs), actions);
    ui.separator();
    show_entry(ui, "Export…", Action::ShowPanel(Panel::Export), actions);
    show_entry(ui, "Save Screenshot", Action::Screenshot, actions);
    ui.separator();
    show_entry(ui, "Quit", Action::Quit, actions);
}

fn show_edit_menu(ui: &mut Ui, workspace: &mut Workspace, actions: &mut Vec<Action>) {
    ui.add_enabled_ui(workspace.session.can_undo(), |ui| show_entry(ui, "Undo", Action::Undo, actions));
    ui.add_enabled_ui(workspace.session.can_redo(), |ui| show_entry(ui, "Redo", Action::Redo, actions));
    ui.separator();
    ui.add_enabled_ui(workspace.selection.active_item().is_some(), |ui| show_item_menu(ui, actions));
    ui.separator();
    show_entry(ui, "New Flow Map", Action::NewMap, actions);
    show_entry(ui, "Make Incompressible", Action::MakeIncompressible, actions);
    show_entry(ui, "Try Next Flow Axes", Action::CycleAxes, actions);
}

/// The entries that apply to the selection.
pub fn show_item_menu(ui: &mut Ui, actions: &mut Vec<Action>) {
    show_entry(ui, "Rename", Action::Rename, actions);
    show_entry(ui, "Duplicate", Action::Duplicate, actions);
    show_entry(ui, "Delete", Action::Delete, actions);
}

pub fn show_add_menu(ui: &mut Ui, actions: &mut Vec<Action>) {
    for &primitive in Primitive::ALL {
        show_entry(ui, &to_sentence_case(primitive.name()), Action::AddShape(primitive), actions);
    }
    ui.separator();
    show_entry(ui, "Mesh, Heightmap or Texture…", Action::OpenDialog(DialogPurpose::Import), actions);
    show_entry(ui, "New Material", Action::AddMaterial, actions);
}

fn show_view_menu(ui: &mut Ui, workspace: &mut Workspace, actions: &mut Vec<Action>) {
    show_entry(ui, "Frame Selection", Action::FrameSelection, actions);
    show_entry(ui, "Reset View", Action::ResetView, actions);
    ui.separator();
    for diagram in Diagram::ALL {
        let is_on = workspace.diagram == Some(diagram);
        show_toggle(ui, &format!("{diagram:?} Overlay"), is_on, Action::ToggleDiagram(diagram), actions);
    }
    ui.separator();
    show_toggle(ui, "Pause", workspace.playback.is_paused, Action::TogglePause, actions);
    show_entry(ui, "Play Faster", Action::PlayFaster, actions);
    show_entry(ui, "Play Slower", Action::PlaySlower, actions);
    ui.separator();
    show_submenu(ui, "Panels", |ui| {
        for &panel in Panel::ALL {
            show_entry(ui, &panel.title(), Action::ShowPanel(panel), actions);
        }
    });
    show_toggle(ui, "Frame Statistics", workspace.is_statistics_visible, Action::ToggleStatistics, actions);
    show_entry(ui, "Hide All Panels", Action::TogglePanel, actions);
    show_entry(ui, "Reset Layout", Action::ResetLayout, actions);
    show_submenu(ui, "Interface Size", egui::gui_zoom::zoom_menu_buttons);
}

fn show_help_menu(ui: &mut Ui, workspace: &mut Workspace, actions: &mut Vec<Action>) {
    show_toggle(ui, "Keys and Mouse", workspace.is_help_visible, Action::ToggleHelp, actions);
    show_entry(ui, "Save RenderDoc Capture", Action::Capture, actions);
    ui.separator();
    ui.weak(concat!("flowmat ", env!("CARGO_PKG_VERSION")));
}
