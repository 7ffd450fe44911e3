//! The tools that work on the ground: placing, drawing rivers, sculpting, and dragging markers.

use egui::{Color32, Painter, Pos2};
use glam::{Vec3, Vec3Swizzles};

use super::markers::{Markers, RIVER_COLOR, SINK_COLOR, SPRING_COLOR};
use super::overlay::{paint_ground_circle, paint_polyline};
use super::projection::ViewProjection;
use crate::document::{self, EditError, Item, round_length};
use crate::editor::ground::raycast_terrain;
use crate::editor::picking::{Picker, round_position};
use crate::editor::tools::{SceneTool, ToolSettings};
use crate::editor::workspace::Workspace;
use flowmat::scene::SceneRiverId;
use flowmat::simulation::{Sink, WaterSource};
use flowmat::terrain::{BedStroke, SplinePoint};

/// How a river's point is placed in a scene without a terrain.
#[derive(Clone, Copy)]
struct RibbonPlacement {
    /// The point lies this far above the object under the pointer, which becomes its bed.
    depth: f32,
    /// Its height where there is no object.
    plane_height: f32,
}

/// The ground under `point`. `ribbon` is given for a river's point, which lies on the uncarved terrain.
fn find_ground(
    workspace: &Workspace,
    picker: &mut Picker,
    view: &ViewProjection,
    point: Pos2,
    ribbon: Option<RibbonPlacement>,
) -> Option<Vec3> {
    let ray = view.create_ray(point);
    let document = workspace.session.document();
    if let Some(terrain) = &document.assets.terrain {
        let uncarved = workspace.derived_assets.uncarved_terrain().filter(|_| ribbon.is_some());
        return raycast_terrain(uncarved.unwrap_or(&terrain.heightfield), ray.origin, ray.direction)
            .map(round_position);
    }
    let RibbonPlacement { depth, mut plane_height } = ribbon?;
    if let Some(bed) = picker.pick_bed(document, view.clip_from_world(), view.normalize_point(point)) {
        plane_height = bed.y + depth;
    }
    let distance = (plane_height - ray.origin.y) / ray.direction.y;
    let position = (ray.origin + ray.direction * distance).with_y(plane_height);
    let is_in_view = distance > 0.0 && distance < 100.0 * workspace.camera.distance();
    is_in_view.then(|| round_position(position))
}

/// The river that the next click extends, with its last point.
fn find_open_river(workspace: &Workspace) -> Option<(SceneRiverId, usize, SplinePoint)> {
    let Item::RiverPoint(id, index) = workspace.selection.active_item()? else { return None };
    let points = &workspace.session.document().scene.rivers.get(id)?.points;
    (index + 1 == points.len()).then(|| (id, index, points[index]))
}

/// Where the active tool would act for a pointer at `point`.
pub fn find_tool_position(
    workspace: &Workspace,
    picker: &mut Picker,
    view: &ViewProjection,
    point: Pos2,
) -> Option<Vec3> {
    let plane_height = find_open_river(workspace).map_or(0.0, |(_, _, last)| last.position.y);
    let ribbon = RibbonPlacement { depth: workspace.tools.settings.river_depth, plane_height };
    find_ground(
        workspace,
        picker,
        view,
        point,
        (workspace.tools.active_tool == SceneTool::River).then_some(ribbon),
    )
}

fn get_spring_radius(settings: &ToolSettings) -> f32 {
    round_length(settings.reference_width * 0.4)
}

/// Outlines what a click at `position` would create.
pub fn paint_tool_preview(painter: &Painter, view: &ViewProjection, workspace: &Workspace, position: Vec3) {
    let settings = &workspace.tools.settings;
    let (radius, color) = match workspace.tools.active_tool {
        SceneTool::Spring => (get_spring_radius(settings), SPRING_COLOR),
        SceneTool::Sink => (settings.sink_radius, SINK_COLOR),
        SceneTool::Boulder => (settings.boulder_size / 2.0, Color32::WHITE),
        SceneTool::River => (settings.river_width / 2.0, RIVER_COLOR),
        _ => (settings.stroke_radius, Color32::WHITE),
    };
    paint_ground_circle(painter, view, workspace.session.document(), position, radius, color);
    if workspace.tools.active_tool == SceneTool::River
        && let Some((_, _, last)) = find_open_river(workspace)
    {
        paint_polyline(painter, view, [last.position, position], color.gamma_multiply(0.6));
    }
}

/// Performs a click of a placing tool at `position`, which is under `point`.
pub fn add_tool_item(
    workspace: &mut Workspace,
    markers: &Markers,
    view: &ViewProjection,
    point: Pos2,
    position: Vec3,
) -> Result<(), EditError> {
    let settings = workspace.tools.settings;
    let item = match workspace.tools.active_tool {
        SceneTool::Spring => {
            let spring = WaterSource {
                position: position.xz(),
                radius: get_spring_radius(&settings),
                discharge: settings.discharge,
            };
            document::add_spring(&mut workspace.session, spring)
        }
        SceneTool::Sink => document::add_sink(
            &mut workspace.session,
            Sink { position: position.xz(), radius: settings.sink_radius },
        ),
        SceneTool::Boulder => document::add_boulder(&mut workspace.session, position, settings.boulder_size)?,
        _ => {
            let mut new_point =
                SplinePoint { position, width: settings.river_width, depth: settings.river_depth };
            let mut target = find_open_river(workspace).map(|(id, index, _)| (id, index + 1));
            if let Some((id, index)) = markers.pick_centerline(view, point)
                && target.is_none_or(|(open_id, _)| open_id == id)
            {
                let points = &workspace.session.document().scene.rivers[id].points;
                let index = index.min(points.len() - 1);
                new_point.width = round_length(points[index - 1].width.midpoint(points[index].width));
                new_point.depth = round_length(points[index - 1].depth.midpoint(points[index].depth));
                target = Some((id, index));
            }
            document::add_river_point(&mut workspace.session, target, new_point)
        }
    };
    // The water's material stays in the panel, since its preset is chosen next.
    workspace.selection.replace([item]);
    document::start_live_water(&mut workspace.session)
}

pub fn begin_stroke(workspace: &mut Workspace, position: Vec3) -> Result<(), EditError> {
    let settings = workspace.tools.settings;
    let sign = if workspace.tools.active_tool == SceneTool::Raise { 1.0 } else { -1.0 };
    let stroke = BedStroke {
        points: vec![position.xz()],
        radius: settings.stroke_radius,
        height: sign * settings.stroke_height,
    };
    document::add_bed_stroke(&mut workspace.session, stroke);
    document::start_live_water(&mut workspace.session)
}

/// Moves a marker to the ground under `point`. A river's point keeps its height above the ground.
pub fn drag_marker(
    workspace: &mut Workspace,
    picker: &mut Picker,
    view: &ViewProjection,
    item: Item,
    point: Pos2,
) -> Result<(), EditError> {
    let Some((previous, _)) = document::locate_marker(workspace.session.document(), item) else {
        return Ok(());
    };
    let mut ribbon = None;
    if let Item::RiverPoint(id, index) = item {
        let depth = workspace.session.document().scene.rivers[id].points[index].depth;
        ribbon = Some(RibbonPlacement { depth, plane_height: previous.y });
    }
    let Some(mut position) = find_ground(workspace, picker, view, point, ribbon) else {
        return Ok(());
    };
    if let Some(ground_height) =
        workspace.derived_assets.uncarved_terrain().and_then(|terrain| terrain.sample_height(previous.xz()))
    {
        position.y += previous.y - ground_height;
    }
    document::move_marker(&mut workspace.session, item, round_position(position));
    document::start_live_water(&mut workspace.session)
}
