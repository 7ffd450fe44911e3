//! Lays out one frame of the user interface, and routes its input.

use std::time::Duration;

use egui::{Event, Frame, Key, Margin, Modifiers, Rect, Ui, vec2};

use super::close_dialog::show_close_dialog;
use super::file_actions::import_path;
use super::frame_statistics::FrameStatistics;
use super::keys::{self, Action};
use super::legend::show_legend;
use super::menu_bar::show_menu_bar;
use super::panels::Dock;
use super::status_bar::show_status_bar;
use super::theme;
use super::toolbar::show_toolbar;
use super::viewport::Viewport;
use super::workspace::Workspace;

/// A window smaller than this, in points, has no room for panels.
const MIN_PANEL_WINDOW_SIZE: egui::Vec2 = vec2(480.0, 320.0);
/// How often the progress of background work is shown while nothing else causes a frame.
const PROGRESS_INTERVAL: Duration = Duration::from_millis(200);
const ESCAPE_EVENT: Event = Event::Key {
    key: Key::Escape,
    physical_key: None,
    pressed: true,
    repeat: false,
    modifiers: Modifiers::NONE,
};

pub struct Interface {
    dock: Dock,
    viewport: Viewport,
    /// A text field had the keyboard when the last frame ended. egui releases it on Escape before a frame is
    /// laid out, so that frame cannot tell.
    was_typing: bool,
    /// Likewise for an open popup.
    had_popup: bool,
    /// Escape ended typing in the last frame.
    was_typing_cancelled: bool,
}

impl Interface {
    pub fn new(workspace: &Workspace) -> Self {
        Self {
            dock: Dock::new(&workspace.preferences.preferences().layout),
            viewport: Viewport::default(),
            was_typing: false,
            had_popup: false,
            was_typing_cancelled: false,
        }
    }

    /// Where the last frame left room for the scene, in points.
    pub fn viewport_rect(&self) -> Option<Rect> {
        self.viewport.rect()
    }

    /// Appends the actions that the user requested to `actions`.
    pub fn show(
        &mut self,
        ui: &mut Ui,
        workspace: &mut Workspace,
        statistics: FrameStatistics,
        actions: &mut Vec<Action>,
    ) {
        let context = &ui.ctx().clone();
        workspace.selection.retain_existing(&workspace.session.document().scene);
        actions.extend(workspace.take_ready_actions());
        if workspace.is_confirming_close() {
            if let Some(choice) = show_close_dialog(context, &workspace.session.document().source.name()) {
                workspace.resolve_close(choice);
                context.request_repaint();
            }
        } else if !self.was_typing && workspace.renaming_panel.is_none() && !context.text_edit_focused() {
            let pressed = keys::read_actions(context);
            actions.extend(pressed.into_iter().filter(|&action| action != Action::Cancel || !self.had_popup));
        }
        let is_escape_pressed = context.input(|input| input.key_pressed(Key::Escape));
        // A `DragValue` commits its text in both of the two frames after it loses focus, unless it sees
        // Escape in that frame.
        if self.was_typing_cancelled {
            context.input_mut(|input| input.events.push(ESCAPE_EVENT));
        }

        let window_rect = ui.max_rect();
        self.viewport.begin_frame(self.had_popup);
        let has_room =
            window_rect.width() >= MIN_PANEL_WINDOW_SIZE.x && window_rect.height() >= MIN_PANEL_WINDOW_SIZE.y;
        if workspace.is_panel_visible && has_room {
            self.show_panels(ui, workspace, statistics, actions);
        } else {
            self.viewport.show(ui, window_rect, workspace);
        }
        if workspace.is_help_visible {
            keys::show_help(context, &mut workspace.is_help_visible);
        }
        // A texture's row has already taken a file that was dropped on it.
        for file in context.input_mut(|input| std::mem::take(&mut input.raw.dropped_files)) {
            let target = self.viewport.find_drop_target(context, workspace);
            import_path(workspace, file.path(), target);
        }
        if !workspace.list_jobs().is_empty() {
            context.request_repaint_after(PROGRESS_INTERVAL);
        }
        let message_rect = self.viewport.rect().unwrap_or(window_rect);
        workspace.messages.show(context, message_rect);
        if let Some((diagram, viewport)) = workspace.get_visible_diagram().zip(self.viewport.rect()) {
            let legend = workspace.get_legend();
            if legend.is_some() || !workspace.live_overlay.is_starting() {
                show_legend(context, viewport, diagram, legend);
            }
        }

        workspace.renaming_panel = None;
        workspace.is_pointer_down = context.input(|input| input.pointer.any_down());
        workspace.poll_solver();
        workspace.defer_screenshots(actions);
        workspace.commit_if_idle();
        self.was_typing_cancelled = self.was_typing && is_escape_pressed;
        self.was_typing = context.text_edit_focused();
        self.had_popup = egui::Popup::is_any_open(context);
    }

    fn show_panels(
        &mut self,
        ui: &mut Ui,
        workspace: &mut Workspace,
        statistics: FrameStatistics,
        actions: &mut Vec<Action>,
    ) {
        let create_frame = |fill| Frame::new().fill(fill).inner_margin(Margin::symmetric(6, 2));
        let menu_bar = egui::Panel::top("menu bar").frame(create_frame(theme::BACKGROUND));
        menu_bar.show_separator_line(false).show(ui, |ui| show_menu_bar(ui, workspace, actions));
        let toolbar = egui::Panel::top("toolbar").frame(create_frame(theme::PANEL));
        toolbar.show_separator_line(false).show(ui, |ui| show_toolbar(ui, workspace, actions));
        let status_bar =
            egui::Panel::bottom("status bar").exact_size(26.0).frame(create_frame(theme::BACKGROUND));
        status_bar
            .show_separator_line(false)
            .show(ui, |ui| show_status_bar(ui, workspace, statistics, actions));
        egui::CentralPanel::no_frame()
            .show(ui, |ui| self.dock.show(ui, workspace, &mut self.viewport, actions));
    }
}
