//! The row of buttons below the menus.

use egui::{Button, RichText, Ui, vec2};
use egui_phosphor::regular as icons;

use super::file_dialogs::DialogPurpose;
use super::form::set_accessible_label;
use super::keys::Action;
use super::layout::Panel;
use super::playback::SPEED_RANGE;
use super::tools::SceneTool;
use super::widgets::create_drag_value;
use super::workspace::Workspace;
use crate::document::has_water;

const ICON_SIZE: f32 = 17.0;
const BUTTON_SIZE: f32 = 28.0;
/// Below this width in points, all buttons show only their icons.
const MIN_CAPTIONED_WIDTH: f32 = 1100.0;

struct ToolButton<'a> {
    icon: &'a str,
    label: &'a str,
    action: Action,
    has_caption: bool,
    is_selected: bool,
    is_enabled: bool,
}

impl<'a> ToolButton<'a> {
    fn new(icon: &'a str, label: &'a str, action: Action) -> Self {
        Self { icon, label, action, has_caption: false, is_selected: false, is_enabled: true }
    }

    fn with_caption(self) -> Self {
        Self { has_caption: true, ..self }
    }

    fn selected_if(self, is_selected: bool) -> Self {
        Self { is_selected, ..self }
    }

    fn enabled_if(self, is_enabled: bool) -> Self {
        Self { is_enabled, ..self }
    }

    /// Returns whether it was clicked.
    fn show(self, ui: &mut Ui, actions: &mut Vec<Action>) -> bool {
        let icon = RichText::new(self.icon).size(ICON_SIZE);
        let has_room = ui.ctx().content_rect().width() >= MIN_CAPTIONED_WIDTH;
        let button =
            if self.has_caption && has_room { Button::new((icon, self.label)) } else { Button::new(icon) };
        let button = button.selected(self.is_selected).frame_when_inactive(self.is_selected);
        let response = ui.add_enabled(self.is_enabled, button.min_size(vec2(BUTTON_SIZE, BUTTON_SIZE)));
        set_accessible_label(&response, self.label);
        let show_tooltip = |ui: &mut Ui| {
            ui.strong(self.label);
            ui.label(self.action.format_tooltip(ui.ctx().os()));
        };
        let is_clicked = response.on_hover_ui(show_tooltip).on_disabled_hover_ui(show_tooltip).clicked();
        if is_clicked {
            actions.push(self.action);
        }
        is_clicked
    }
}

pub fn show_toolbar(ui: &mut Ui, workspace: &mut Workspace, actions: &mut Vec<Action>) {
    ui.spacing_mut().interact_size.y = BUTTON_SIZE;
    ui.horizontal_wrapped(|ui| {
        ui.spacing_mut().item_spacing.x = 2.0;
        let session = &workspace.session;
        ToolButton::new(icons::FOLDER_OPEN, "Open", Action::OpenDialog(DialogPurpose::Open))
            .show(ui, actions);
        ToolButton::new(icons::FLOPPY_DISK, "Save scene", Action::Save).show(ui, actions);
        ToolButton::new(icons::ARROW_U_UP_LEFT, "Undo step", Action::Undo)
            .enabled_if(session.can_undo())
            .show(ui, actions);
        ToolButton::new(icons::ARROW_U_UP_RIGHT, "Redo step", Action::Redo)
            .enabled_if(session.can_redo())
            .show(ui, actions);
        ui.separator();
        let scene = &session.document().scene;
        for tools in [&SceneTool::TRANSFORM_TOOLS[..], &SceneTool::WATER_TOOLS] {
            for &tool in tools {
                let label = tool.label();
                let mut button = ToolButton::new(tool.icon(), &label, Action::UseTool(tool));
                button.has_caption = SceneTool::WATER_TOOLS.contains(&tool);
                let is_selected = !workspace.painter.is_active && workspace.tools.active_tool == tool;
                button
                    .selected_if(is_selected)
                    .enabled_if(scene.terrain.is_some() || !tool.needs_terrain())
                    .show(ui, actions);
            }
            ui.separator();
        }
        let live = ToolButton::new(icons::WAVES, "Live", Action::ToggleLiveWater).with_caption();
        live.selected_if(scene.has_live_water()).enabled_if(has_water(scene)).show(ui, actions);
        ToolButton::new(icons::LIGHTNING, "Bake", Action::Bake)
            .with_caption()
            .enabled_if(workspace.can_bake())
            .show(ui, actions);
        ui.separator();
        let brush =
            ToolButton::new(icons::PAINT_BRUSH, "Brush", Action::ToggleTool(workspace.painter.brush.tool));
        if brush.with_caption().selected_if(workspace.painter.is_active).show(ui, actions) {
            actions.push(Action::ShowPanel(Panel::Paint));
        }
        ui.separator();
        show_playback_controls(ui, workspace, actions);
    });
}

fn show_playback_controls(ui: &mut Ui, workspace: &mut Workspace, actions: &mut Vec<Action>) {
    let playback = &mut workspace.playback;
    let (icon, label) = if playback.is_paused { (icons::PLAY, "Play") } else { (icons::PAUSE, "Pause time") };
    ToolButton::new(icon, label, Action::TogglePause).show(ui, actions);
    ui.spacing_mut().interact_size = vec2(62.0, 22.0);
    let time = create_drag_value(&mut playback.time).speed(0.02).range(-1e9..=1e9);
    let time = ui.add(time.clamp_existing_to_range(false).fixed_decimals(2).suffix(" s"));
    set_accessible_label(&time.on_hover_text("The scene's time. Drag to scrub."), "Time");
    ui.spacing_mut().interact_size.x = 40.0;
    let drag_speed = playback.speed * 0.01;
    let speed = create_drag_value(&mut playback.speed).speed(drag_speed).range(SPEED_RANGE);
    let speed = ui.add(speed.max_decimals(2).suffix("×"));
    set_accessible_label(&speed.on_hover_text("How fast the scene's time passes."), "Playback speed");
}
