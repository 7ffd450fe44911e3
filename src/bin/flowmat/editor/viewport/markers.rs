//! Draws springs, sinks and river splines, and finds the one under the pointer.

use egui::{Color32, FontId, Painter, Pos2};

use super::overlay::{paint_ground_circle, paint_polyline};
use super::projection::ViewProjection;
use crate::document::{Document, Item, locate_marker};
use crate::editor::selection::Selection;
use crate::editor::theme;
use crate::editor::tools::SceneTool;
use flowmat::scene::{Scene, SceneRiverId};
use flowmat::terrain::{Centerline, RiverNetwork};

pub const SPRING_COLOR: Color32 = Color32::from_rgb(70, 180, 255);
pub const SINK_COLOR: Color32 = Color32::from_rgb(200, 130, 255);
pub const RIVER_COLOR: Color32 = Color32::from_rgb(130, 235, 255);
/// In points.
const MARKER_RADIUS: f32 = 11.0;
const RIVER_POINT_RADIUS: f32 = 5.0;
const PICK_RADIUS: f32 = 12.0;

/// The centerlines of the scene's rivers, which are computed again only when those change.
#[derive(Default)]
pub struct Markers {
    rivers: flowmat::scene::IdList<SceneRiverId, flowmat::terrain::RiverSpline>,
    centerlines: Vec<(SceneRiverId, Centerline)>,
}

/// Springs, sinks, and the points of rivers.
fn list_markers(scene: &Scene) -> Vec<Item> {
    let mut items = vec![];
    if let Some(simulation) = &scene.simulation {
        items.extend((0..simulation.settings.sources.len()).map(Item::Spring));
        items.extend((0..simulation.settings.sinks.len()).map(Item::Sink));
    }
    for (id, river) in scene.rivers.iter() {
        items.extend((0..river.points.len()).map(|index| Item::RiverPoint(id, index)));
    }
    items
}

/// The marker nearest to `point`, if one is near enough.
pub fn pick_marker(document: &Document, view: &ViewProjection, point: Pos2) -> Option<Item> {
    let mut nearest = None;
    let mut nearest_distance = PICK_RADIUS;
    for item in list_markers(&document.scene) {
        if let Some(center) =
            locate_marker(document, item).and_then(|(position, _)| view.project_point(position))
            && center.distance(point) <= nearest_distance
        {
            nearest_distance = center.distance(point);
            nearest = Some(item);
        }
    }
    nearest
}

impl Markers {
    fn update_centerlines(&mut self, scene: &Scene) {
        if self.rivers == scene.rivers {
            return;
        }
        self.rivers.clone_from(&scene.rivers);
        self.centerlines.clear();
        let ids = Vec::from_iter(scene.rivers.ids());
        // The terrain's update reports an invalid network.
        if let Ok(network) = RiverNetwork::new(scene.rivers.values()) {
            for centerline in network.centerlines() {
                self.centerlines.push((ids[centerline.spline_index], centerline.clone()));
            }
        }
    }

    /// The river whose line passes near `point`, and the index that a new point would get there.
    pub fn pick_centerline(&self, view: &ViewProjection, point: Pos2) -> Option<(SceneRiverId, usize)> {
        for (id, centerline) in &self.centerlines {
            for [start, end] in centerline.sections.array_windows() {
                let Some((from, to)) =
                    view.project_point(start.position).zip(view.project_point(end.position))
                else {
                    continue;
                };
                let fraction =
                    ((point - from).dot(to - from) / from.distance_sq(to).max(1e-6)).clamp(0.0, 1.0);
                if from.lerp(to, fraction).distance(point) < PICK_RADIUS / 2.0 {
                    return Some((*id, start.span_index + 1));
                }
            }
        }
        None
    }

    pub fn paint(
        &mut self,
        painter: &Painter,
        view: &ViewProjection,
        document: &Document,
        selection: &Selection,
        hovered_item: Option<Item>,
    ) {
        self.update_centerlines(&document.scene);
        for (id, centerline) in &self.centerlines {
            let color = if selection.contains(Item::River(*id)) { theme::SELECTION } else { RIVER_COLOR };
            paint_polyline(painter, view, centerline.sections.iter().map(|section| section.position), color);
        }
        for item in list_markers(&document.scene) {
            let Some((position, radius)) = locate_marker(document, item) else { continue };
            let Some(center) = view.project_point(position) else { continue };
            let (color, icon) = match item {
                Item::Spring(_) => (SPRING_COLOR, Some(SceneTool::Spring.icon())),
                Item::Sink(_) => (SINK_COLOR, Some(SceneTool::Sink.icon())),
                _ => (RIVER_COLOR, None),
            };
            let is_selected = selection.contains(item);
            let outline_color = if is_selected { theme::SELECTION } else { color };
            if is_selected || hovered_item == Some(item) {
                paint_ground_circle(painter, view, document, position, radius, outline_color);
            }
            if let Some(icon) = icon {
                painter.circle(
                    center,
                    MARKER_RADIUS,
                    theme::BACKGROUND.gamma_multiply(0.85),
                    (2.0, outline_color),
                );
                painter.text(center, egui::Align2::CENTER_CENTER, icon, FontId::proportional(14.0), color);
            } else {
                painter.circle(center, RIVER_POINT_RADIUS, outline_color, (1.5, theme::BACKGROUND));
            }
        }
    }
}
