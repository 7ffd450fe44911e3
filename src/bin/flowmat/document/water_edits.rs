//! Edits that add and move what feeds and shapes the water.

use std::sync::Arc;

use glam::{Vec2, Vec3, Vec3Swizzles, vec3};

use super::error::EditError;
use super::item::Item;
use super::model::Document;
use super::scene_edits::{
    add_material, add_object, edit_settings, edit_simulation, find_or_add_stone_material,
};
use super::session::EditSession;
use flowmat::scene::{ListId, LoadReport, MeshSource, Object, Scene, SceneMaterial, SceneRiverId, Source};
use flowmat::simulation::{LiveWater, Sink, WaterSource};
use flowmat::terrain::{BedStroke, Grid, RiverSpline, SplinePoint};

/// The width of a typical river, as a fraction of the terrain's longer side.
const RIVER_WIDTH_FRACTION: f32 = 1.0 / 16.0;
const MIN_RIVER_WIDTH_CELL_COUNT: f32 = 4.0;
/// In metres.
const MAX_RIVER_DEPTH: f32 = 2.0;
const RIVER_WIDTH_PER_DEPTH: f32 = 8.0;
/// In metres a second.
const RIVER_SPEED: f32 = 1.5;
/// Live water on a terrain longer than this many metres runs faster than real time, in proportion.
const REAL_TIME_EXTENT: f32 = 60.0;
const MAX_DEFAULT_TIME_SCALE: f32 = 8.0;
/// The angle in degrees between successive boulders, by which no two look alike.
const GOLDEN_ANGLE: f32 = 137.5;

/// Rounds to two significant digits, which keeps the scene file readable.
pub fn round_length(length: f32) -> f32 {
    format!("{length:.1e}").parse().unwrap_or(length)
}

/// The width of a river that suits a terrain.
pub fn estimate_river_width(grid: Grid) -> f32 {
    let min_width = MIN_RIVER_WIDTH_CELL_COUNT * grid.cell_size().max_element();
    round_length((grid.extent().max_element() * RIVER_WIDTH_FRACTION).max(min_width))
}

/// The cubic metres a second that fill a channel of `width`.
pub fn estimate_discharge(width: f32) -> f32 {
    round_length(width * (width / RIVER_WIDTH_PER_DEPTH).min(MAX_RIVER_DEPTH) * RIVER_SPEED)
}

/// Whether anything feeds the scene's terrain with water.
pub fn has_water(scene: &Scene) -> bool {
    let is_fed = scene
        .simulation
        .as_ref()
        .is_some_and(|simulation| simulation.settings.has_water() || simulation.initial_depth.is_some());
    scene.terrain.is_some() && (is_fed || scene.rivers.values().any(RiverSpline::has_length))
}

/// Shows live water, so that an edit of its inputs has a visible effect. Does nothing without water.
pub fn start_live_water(session: &mut EditSession) -> Result<(), EditError> {
    let document = session.document();
    if !has_water(&document.scene) || document.scene.has_live_water() {
        return Ok(());
    }
    let Some(grid) = document.assets.terrain.as_ref().map(|terrain| terrain.heightfield.grid()) else {
        return Ok(());
    };
    if document.scene.find_live_water_material().is_none() {
        let material = LiveWater::create_default_material(grid);
        let material = add_material(
            session,
            SceneMaterial { name: "river".into(), material, textures: Default::default() },
        )?;
        edit_simulation(session, |simulation| {
            simulation.material = Some(material);
            simulation.time_scale =
                (grid.extent().max_element() / REAL_TIME_EXTENT).round().clamp(1.0, MAX_DEFAULT_TIME_SCALE);
        });
    }
    edit_simulation(session, |simulation| simulation.live = true);
    Ok(())
}

pub fn add_spring(session: &mut EditSession, spring: WaterSource) -> Item {
    edit_simulation(session, |simulation| {
        simulation.settings.sources.push(spring);
        Item::Spring(simulation.settings.sources.len() - 1)
    })
}

pub fn add_sink(session: &mut EditSession, sink: Sink) -> Item {
    edit_simulation(session, |simulation| {
        simulation.settings.sinks.push(sink);
        Item::Sink(simulation.settings.sinks.len() - 1)
    })
}

/// An obstacle about `size` across, partly sunk into the ground at `position`.
pub fn add_boulder(session: &mut EditSession, position: Vec3, size: f32) -> Result<Item, EditError> {
    let source = MeshSource::File { source: Source::Builtin("boulder.glb".into()), uv_set: 0 };
    let mesh = Arc::new(source.read_geometry(&mut LoadReport::default())?);
    let material = find_or_add_stone_material(session)?;
    let angle = (session.document().scene.objects.next_id().index() % 360) as f32 * GOLDEN_ANGLE;
    let object = Object {
        name: Some("boulder".into()),
        position: position + Vec3::Y * round_length(0.15 * size),
        rotation: vec3(angle % 40.0 - 20.0, angle % 360.0, 0.0),
        scale: (vec3(1.15, 0.9, 0.95) * size).map(round_length),
        obstacle: true,
        ..Object::new(source, material)
    };
    Ok(Item::Object(add_object(session, object, mesh)))
}

/// Inserts `point` at `index` of a river, or starts a new river with it.
pub fn add_river_point(
    session: &mut EditSession,
    target: Option<(SceneRiverId, usize)>,
    point: SplinePoint,
) -> Item {
    edit_settings(session, |settings| {
        let (id, index) = target.unwrap_or_else(|| (settings.rivers.push(RiverSpline::default()), 0));
        settings.rivers[id].points.insert(index, point);
        Item::RiverPoint(id, index)
    })
}

pub fn add_bed_stroke(session: &mut EditSession, stroke: BedStroke) {
    edit_settings(session, |settings| settings.terrain.as_mut().map(|terrain| terrain.strokes.push(stroke)));
}

/// Appends `point` to the last stroke, if it lies far enough from the previous one to matter.
pub fn extend_bed_stroke(session: &mut EditSession, point: Vec2) {
    edit_settings(session, |settings| {
        if let Some(stroke) = settings.terrain.as_mut().and_then(|terrain| terrain.strokes.last_mut())
            && stroke.points.last().is_none_or(|last| last.distance(point) > stroke.radius / 3.0)
        {
            stroke.points.push(point);
        }
    });
}

/// The world position and the radius of a spring, a sink or a river's point.
pub fn locate_marker(document: &Document, item: Item) -> Option<(Vec3, f32)> {
    let scene = &document.scene;
    let settings = scene.simulation.as_ref().map(|simulation| &simulation.settings);
    let (position, radius) = match item {
        Item::Spring(index) => settings?.sources.get(index).map(|spring| (spring.position, spring.radius))?,
        Item::Sink(index) => settings?.sinks.get(index).map(|sink| (sink.position, sink.radius))?,
        Item::RiverPoint(id, index) => {
            return scene.rivers.get(id)?.points.get(index).map(|point| (point.position, point.width / 2.0));
        }
        _ => return None,
    };
    let terrain = &document.assets.terrain.as_ref()?.heightfield;
    let height = terrain.sample_height(position).unwrap_or(terrain.height_range()[0]);
    Some((vec3(position.x, height, position.y), radius))
}

/// Springs and sinks take only X and Z of `position`.
pub fn move_marker(session: &mut EditSession, item: Item, position: Vec3) {
    if !item.exists_in(&session.document().scene) {
        return;
    }
    match item {
        Item::Spring(index) => {
            edit_simulation(session, |simulation| simulation.settings.sources[index].position = position.xz())
        }
        Item::Sink(index) => {
            edit_simulation(session, |simulation| simulation.settings.sinks[index].position = position.xz())
        }
        Item::RiverPoint(id, index) => {
            edit_settings(session, |settings| settings.rivers[id].points[index].position = position)
        }
        _ => {}
    }
}
