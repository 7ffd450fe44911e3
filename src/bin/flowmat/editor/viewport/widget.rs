//! Gives the pointer's input in the viewport to the brush, a tool, the gizmo or the camera.

use egui::{Pos2, Rect, Response, Sense, Ui, WidgetInfo, WidgetType};
use glam::Vec3Swizzles;

use super::gizmo::ObjectGizmo;
use super::markers::{Markers, pick_marker};
use super::navigation::Navigator;
use super::overlay::paint_object_bounds;
use super::projection::ViewProjection;
use super::tool_options::show_tool_options;
use super::water_tools::{add_tool_item, begin_stroke, drag_marker, find_tool_position, paint_tool_preview};
use crate::document::{self, EditError, ImportTarget, Item};
use crate::editor::painter::PaintInput;
use crate::editor::picking::{Picker, is_baked_water, round_position};
use crate::editor::tools::{Drag, SceneTool};
use crate::editor::workspace::Workspace;

#[derive(Default)]
pub struct Viewport {
    /// `None` if it was not shown in this frame.
    view: Option<ViewProjection>,
    navigator: Navigator,
    gizmo: ObjectGizmo,
    markers: Markers,
    picker: Picker,
    /// A popup was open when the frame began, so a click only closes that.
    had_popup: bool,
}

impl Viewport {
    pub fn rect(&self) -> Option<Rect> {
        self.view.map(|view| view.rect)
    }

    pub fn begin_frame(&mut self, had_popup: bool) {
        self.view = None;
        self.had_popup = had_popup;
    }

    pub fn show(&mut self, ui: &mut Ui, rect: Rect, workspace: &mut Workspace) {
        if !rect.is_positive() {
            return;
        }
        let response = ui.interact(rect, egui::Id::new("viewport"), Sense::click_and_drag());
        response.widget_info(|| WidgetInfo::labeled(WidgetType::Other, true, "Scene view"));
        let is_primary_taken = workspace.painter.is_active || workspace.tools.drag.is_some();
        self.navigator.move_camera(&mut workspace.camera, &response, is_primary_taken);
        let view = ViewProjection::new(&workspace.camera, rect, ui.pixels_per_point());
        self.view = Some(view);
        if workspace.is_confirming_close() {
            return;
        }
        let document = workspace.session.document();
        let input = PaintInput { response: &response, document, flow_editor: &mut workspace.flow_editor };
        let outcome = workspace.painter.track_scene_pointer(input, view.clip_from_world());
        if outcome.object.is_none()
            && self.is_brush_pressed_on_live_water(&response, &view, workspace)
            && workspace.can_bake()
        {
            workspace.baker.start_bake(workspace.session.document());
            workspace.messages.show_notice("baking the water, so that it can be painted");
        }
        workspace.report_painting(outcome);
        if !workspace.painter.is_active {
            workspace.fit_tools_to_scene();
            let outcome = self.run_scene_tool(&ui.painter_at(rect), &response, &view, workspace);
            workspace.show_refusal(outcome);
            show_tool_options(ui.ctx(), rect, &mut workspace.tools);
        }
        if !ui.input(|input| input.pointer.primary_down()) {
            workspace.tools.drag = None;
        }
    }

    fn is_brush_pressed_on_live_water(
        &mut self,
        response: &Response,
        view: &ViewProjection,
        workspace: &Workspace,
    ) -> bool {
        let scene = &workspace.session.document().scene;
        let is_pressed =
            response.ctx.input(|input| input.pointer.primary_pressed() && !input.modifiers.shift);
        if !is_pressed || self.had_popup || !workspace.painter.is_active || !scene.has_live_water() {
            return false;
        }
        // Live water has no mesh to pick, but it lies on the terrain.
        match response.hover_pos().and_then(|point| self.pick_item(view, point, workspace)) {
            Some((Item::Object(id), _)) => is_baked_water(&scene.objects[id]),
            hit => hit.is_some(),
        }
    }

    fn run_scene_tool(
        &mut self,
        painter: &egui::Painter,
        response: &Response,
        view: &ViewProjection,
        workspace: &mut Workspace,
    ) -> Result<(), EditError> {
        let is_hovered = response.hovered() && !self.had_popup;
        let hover_point = response.hover_pos().filter(|_| is_hovered);
        let tool = workspace.tools.active_tool;
        let document = workspace.session.document();
        let hovered_marker =
            hover_point.filter(|_| !tool.is_sculpting()).and_then(|point| pick_marker(document, view, point));
        for id in workspace.selection.list_objects() {
            paint_object_bounds(painter, view, document, id);
        }
        self.markers.paint(painter, view, document, &workspace.selection, hovered_marker);
        self.gizmo.show(painter, view, is_hovered && hovered_marker.is_none(), workspace);
        let is_water_tool = SceneTool::WATER_TOOLS.contains(&tool);
        let tool_position = hover_point
            .filter(|_| is_water_tool && hovered_marker.is_none())
            .and_then(|point| find_tool_position(workspace, &mut self.picker, view, point));
        if let Some(position) =
            tool_position.filter(|_| !matches!(workspace.tools.drag, Some(Drag::Marker(_))))
        {
            paint_tool_preview(painter, view, workspace, position);
        }
        if hovered_marker.is_some() {
            response.ctx.set_cursor_icon(egui::CursorIcon::Grab);
        }
        if response.secondary_clicked() && tool == SceneTool::River {
            workspace.selection.replace([]);
        }

        let Some(point) = response.interact_pointer_pos() else { return Ok(()) };
        let modifiers = response.ctx.input(|input| input.modifiers);
        let is_pressed =
            is_hovered && !modifiers.shift && response.ctx.input(|input| input.pointer.primary_pressed());
        let is_clicked = response.clicked() && !self.had_popup;
        match (workspace.tools.drag, hovered_marker, tool_position) {
            (Some(Drag::Marker(item)), ..) if response.dragged() || response.drag_stopped() => {
                drag_marker(workspace, &mut self.picker, view, item, point)?
            }
            (Some(Drag::Stroke), _, Some(position)) => {
                document::extend_bed_stroke(&mut workspace.session, position.xz())
            }
            (Some(_), ..) => {}
            (None, Some(item), _) if is_pressed => {
                workspace.selection.replace([item]);
                workspace.tools.drag = Some(Drag::Marker(item));
            }
            (None, _, Some(position)) if tool.is_sculpting() && is_pressed => {
                workspace.tools.drag = Some(Drag::Stroke);
                begin_stroke(workspace, position)?;
            }
            (None, _, Some(position)) if is_clicked && !tool.is_sculpting() => {
                add_tool_item(workspace, &self.markers, view, point, position)?
            }
            (None, ..) if is_clicked && !is_water_tool => {
                let river = self.markers.pick_centerline(view, point).map(|(id, _)| Item::River(id));
                match hovered_marker.or(river).or_else(|| Some(self.pick_item(view, point, workspace)?.0)) {
                    Some(item) if modifiers.command || modifiers.shift => workspace.selection.toggle(item),
                    Some(item) => workspace.select_item(item),
                    None => workspace.selection.replace([]),
                }
            }
            _ => {}
        }
        // The panels that were laid out before the viewport show its edits in the next frame.
        response.ctx.request_repaint();
        Ok(())
    }

    /// The nearest object or the terrain under `point`, with the world position there.
    fn pick_item(
        &mut self,
        view: &ViewProjection,
        point: Pos2,
        workspace: &Workspace,
    ) -> Option<(Item, glam::Vec3)> {
        self.picker.pick_item(
            workspace.session.document(),
            view.clip_from_world(),
            view.normalize_point(point),
        )
    }

    /// What lies under the pointer, or else the centre of the view and the selected material.
    pub fn find_drop_target(&mut self, context: &egui::Context, workspace: &Workspace) -> ImportTarget {
        let mut target =
            ImportTarget { position: workspace.find_placement(), material: workspace.selected_material() };
        if let Some(view) = self.view
            && let Some(point) = context.pointer_hover_pos().filter(|point| view.rect.contains(*point))
            && let Some((item, position)) = self.pick_item(&view, point, workspace)
        {
            target.position = round_position(position);
            if let Item::Object(id) = item {
                target.material = Some(workspace.session.document().scene.objects[id].material);
            }
        }
        target
    }
}
