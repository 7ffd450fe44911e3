//! Shows each panel in its tab, and stores their arrangement.

use egui::{Rect, Ui, WidgetInfo, WidgetType};
use egui_dock::{DockArea, DockState, TabStyle, TabViewer};

use super::export::ExportPanel;
use super::material::show_material_panel;
use super::outliner::Outliner;
use super::properties::show_properties_panel;
use super::textures::Thumbnails;
use super::water::show_water_panel;
use crate::editor::keys::Action;
use crate::editor::layout::{Layout, Panel};
use crate::editor::map_panel::MapContext;
use crate::editor::paint_panel::show_paint_panel;
use crate::editor::theme;
use crate::editor::viewport::Viewport;
use crate::editor::workspace::Workspace;
use crate::host::target_formats::is_flat_scene;

#[derive(Default)]
struct PanelStates {
    outliner: Outliner,
    thumbnails: Thumbnails,
    export: ExportPanel,
}

pub struct Dock {
    state: DockState<Panel>,
    /// The arrangement that was last stored.
    stored_layout: Layout,
    panels: PanelStates,
}

impl Dock {
    pub fn new(layout: &Layout) -> Self {
        let state = layout.create_dock();
        Self { stored_layout: Layout::from_dock(&state), state, panels: PanelStates::default() }
    }

    pub fn show(
        &mut self,
        ui: &mut Ui,
        workspace: &mut Workspace,
        viewport: &mut Viewport,
        actions: &mut Vec<Action>,
    ) {
        if let Some(path) = workspace.requested_panel.take().and_then(|panel| self.state.find_tab(&panel)) {
            // The path was just found, so it is valid.
            let _ = self.state.set_active_tab(path);
        }
        let mut viewer = PanelViewer { workspace, viewport, panels: &mut self.panels, actions };
        DockArea::new(&mut self.state)
            .style(theme::create_dock_style(ui.style()))
            .tab_context_menus(false)
            .show_leaf_collapse_buttons(false)
            .show_leaf_close_all_buttons(false)
            .show_inside(ui, &mut viewer);
        if actions.contains(&Action::ResetLayout) {
            self.state = Layout::default().create_dock();
        }
        let layout = Layout::from_dock(&self.state);
        if layout != self.stored_layout && !ui.input(|input| input.pointer.any_down()) {
            self.stored_layout = layout.clone();
            workspace.preferences.set_layout(layout);
        }
    }
}

struct PanelViewer<'a> {
    workspace: &'a mut Workspace,
    viewport: &'a mut Viewport,
    panels: &'a mut PanelStates,
    actions: &'a mut Vec<Action>,
}

/// A flat view stretches its quad over the viewport, which therefore takes the shape of the flow map.
fn fit_viewport(available: Rect, workspace: &Workspace) -> Rect {
    if !workspace.camera.is_flat() {
        return available;
    }
    let document = workspace.session.document();
    let map = document.flow_maps().next().filter(|_| is_flat_scene(&document.scene));
    let size = egui::Vec2::from(map.map_or([1.0; 2], |map| map.pixels.size().as_vec2().to_array()));
    Rect::from_center_size(available.center(), size * (available.size() / size).min_elem())
}

impl TabViewer for PanelViewer<'_> {
    type Tab = Panel;

    fn id(&mut self, panel: &mut Panel) -> egui::Id {
        egui::Id::new(*panel)
    }

    fn title(&mut self, panel: &mut Panel) -> egui::WidgetText {
        panel.title().into()
    }

    fn ui(&mut self, ui: &mut Ui, panel: &mut Panel) {
        let Self { workspace, viewport, panels, actions } = self;
        // An edit in another panel may have removed a selected item.
        workspace.selection.retain_existing(&workspace.session.document().scene);
        match panel {
            Panel::Viewport => viewport.show(ui, fit_viewport(ui.max_rect(), workspace), workspace),
            Panel::Map => {
                let material = workspace.selected_material();
                let Workspace { session, flow_editor, painter, map_panel, .. } = workspace;
                let outcome = map_panel
                    .show(ui, MapContext { document: session.document(), material, flow_editor, painter });
                workspace.report_painting(outcome);
            }
            Panel::Outliner => panels.outliner.show(ui, workspace, actions),
            Panel::Properties => show_properties_panel(ui, workspace),
            Panel::Material => show_material_panel(ui, workspace, &mut panels.thumbnails, actions),
            Panel::Water => show_water_panel(ui, workspace, actions),
            Panel::Paint => show_paint_panel(ui, workspace, actions),
            Panel::Export => panels.export.show(ui, workspace, actions),
        }
    }

    fn on_tab_button(&mut self, panel: &mut Panel, response: &egui::Response) {
        response
            .widget_info(|| WidgetInfo::labeled(WidgetType::Button, true, format!("{} tab", panel.title())));
    }

    fn is_closeable(&self, _: &Panel) -> bool {
        false
    }

    fn allowed_in_windows(&self, _: &mut Panel) -> bool {
        false
    }

    fn clear_background(&self, panel: &Panel) -> bool {
        *panel != Panel::Viewport
    }

    fn scroll_bars(&self, panel: &Panel) -> [bool; 2] {
        [false, !matches!(panel, Panel::Viewport | Panel::Map | Panel::Outliner)]
    }

    fn tab_style_override(&self, panel: &Panel, style: &TabStyle) -> Option<TabStyle> {
        let mut style = (*panel == Panel::Viewport).then(|| style.clone())?;
        style.tab_body.inner_margin = egui::Margin::ZERO;
        Some(style)
    }
}
