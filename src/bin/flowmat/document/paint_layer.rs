//! The painting that lies over a baked flow map, and its replay on a new bake.

use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::sync::Arc;

use super::brush::Effect;
use super::command::Command;
use super::error::EditError;
use super::flow_solver::{MapSolver, MaskBasis};
use super::mask_loading::read_mask;
use super::paint_surface::{PaintSurface, SurfaceKey};
use super::stroke_painter::{Canvas, StrokePainter};
use flowmat::bake::{Cell, Mask};
use flowmat::material::{Flow, FlowAxes, FlowBlue, Pixels, Slot};
use flowmat::mesh::Mesh;
use flowmat::scene::{
    FlowMapLink, Loader, MeshSource, Object, Scene, SceneObjectId, Source, Stroke, StrokeTool,
};

/// The objects whose material has the flow map `map`, in the order that a stroke's `object_index` counts.
pub fn iter_map_objects<'a>(
    scene: &'a Scene,
    map: &Source,
) -> impl Iterator<Item = (SceneObjectId, &'a Object)> + use<'a> {
    let mut materials = vec![];
    for (id, material) in scene.materials.iter() {
        if material.textures.get(&Slot::Flow).is_some_and(|texture| texture.source.is_same_file(map)) {
            materials.push(id);
        }
    }
    scene.objects.iter().filter(move |(_, object)| materials.contains(&object.material))
}

pub fn get_strokes<'a>(scene: &'a Scene, map: &Source) -> &'a [Arc<Stroke>] {
    scene.find_flow_map_link(map).map_or(&[], |link| &link.strokes)
}

/// The command that changes the strokes of `map`.
pub fn edit_strokes(scene: &Scene, map: &Source, edit: impl FnOnce(&mut Vec<Arc<Stroke>>)) -> Command {
    let mut link = scene.find_flow_map_link(map).cloned().unwrap_or_else(|| FlowMapLink::new(map.clone()));
    edit(&mut link.strokes);
    Command::set_link(scene, link)
}

/// A new bake of a flow map that a scene shows.
pub struct NewBake<'a> {
    pub scene: &'a Scene,
    pub map: &'a Source,
    pub axes: FlowAxes,
    /// The mesh that it was baked for, if that replaces the mesh files of the map's objects.
    pub mesh: Option<Arc<Mesh>>,
    /// The mask that was baked, if it was one. Otherwise the scene's mask file holds painted land.
    pub solved_mask: Option<&'a Mask>,
}

/// What a replay did, besides changing the map.
#[derive(Default)]
pub struct ReplayReport {
    /// For the user. They include what could not be repeated.
    pub notes: Vec<String>,
    /// The painted mask, if the map was solved for it.
    pub solved_mask: Option<Arc<Pixels>>,
}

/// Repeats the scene's painting on `pixels`, the new contents of the map: first the mask, then the strokes.
/// Returns notes for the user, which include what could not be repeated.
pub fn replay_painting(bake: &NewBake, pixels: &mut Pixels) -> Vec<String> {
    replay_with_mask(bake, None, pixels).notes
}

/// Like [`replay_painting`]. `painted_mask` replaces the contents of the mask's file, and has the size of `pixels`.
pub fn replay_with_mask(
    bake: &NewBake,
    painted_mask: Option<Arc<Pixels>>,
    pixels: &mut Pixels,
) -> ReplayReport {
    let mut report = ReplayReport::default();
    if let Err(error) = replay_layers(bake, painted_mask, pixels, &mut report) {
        report.notes.push(format!("the painting of {} was not repeated: {error}", bake.map.name()));
    }
    report
}

/// Whether a bake of `map` has anything to repeat.
pub fn has_painting(scene: &Scene, map: &Source) -> bool {
    scene.find_flow_map_link(map).is_some_and(|link| !link.strokes.is_empty() || link.mask.is_some())
}

fn replay_layers(
    bake: &NewBake,
    painted_mask: Option<Arc<Pixels>>,
    pixels: &mut Pixels,
    report: &mut ReplayReport,
) -> Result<(), EditError> {
    let notes = &mut report.notes;
    let scene = bake.scene;
    let objects = Vec::from_iter(iter_map_objects(scene, bake.map).map(|(_, object)| object));
    let strokes = get_strokes(scene, bake.map);
    let Some(material) = objects.first().map(|object| &scene.materials[object.material]) else {
        return Ok(());
    };
    let Some(&flow) = material.material.flow() else { return Ok(()) };
    let flow = Flow { flow_axes: bake.axes, flow_midpoint: 0.5, flow_blue: FlowBlue::Foam, ..flow };
    let wrap = material.textures[&Slot::Flow].sampling.wrap;
    let size = pixels.size();
    let mut surfaces: HashMap<u32, Arc<PaintSurface>> = HashMap::new();
    let mut get_solver = |index: u32| -> Result<MapSolver, EditError> {
        if let Entry::Vacant(entry) = surfaces.entry(index) {
            let object = objects.get(index as usize).unwrap_or(&objects[0]);
            let key = SurfaceKey::new(scene, object, load_mesh(bake, object)?, size);
            entry.insert(Arc::new(PaintSurface::new(key)));
        }
        Ok(MapSolver::new(surfaces[&index].clone(), flow, wrap))
    };

    let create_water_mask = || Arc::new(Mask::new(size, Cell::Water).to_pixels());
    let mut mask = bake.solved_mask.filter(|_| !strokes.is_empty()).map(|mask| Arc::new(mask.to_pixels()));
    if bake.solved_mask.is_none()
        && let Some(source) = scene.find_flow_map_link(bake.map).and_then(|link| link.mask.as_ref())
    {
        let basis =
            MaskBasis { map: Arc::new(pixels.clone()), mask: create_water_mask(), solver: get_solver(0)? };
        let read_file = || read_mask(source, size).map(|mask| Arc::new(mask.to_pixels()));
        match painted_mask.map_or_else(read_file, Ok).and_then(|mask| basis.solve(mask)) {
            Ok(solution) => {
                *pixels = solution.map;
                mask = solution.mask;
                report.solved_mask.clone_from(&mask);
                notes.push(format!("kept the land and water that are painted in {}", source.name()));
            }
            Err(error) => {
                notes.push(format!("what is painted in {} was not repeated: {error}", source.name()))
            }
        }
    }
    for stroke in strokes {
        let solver = get_solver(stroke.object_index)?;
        if stroke.tool == StrokeTool::Incompressible {
            *pixels =
                solver.make_incompressible(pixels, &mask.clone().unwrap_or_else(create_water_mask))?.map;
            continue;
        }
        let mut painter = StrokePainter::new(
            solver.surface,
            Effect::Flow(stroke.tool),
            stroke.settings,
            stroke.radius,
            wrap,
        );
        for &point in &stroke.points {
            painter.add_point(point);
        }
        while !painter.is_finished() {
            if let Some((origin, tile)) =
                painter.paint_next_tile(Canvas { pixels, flow, mask: mask.as_deref() })
            {
                pixels.paste(origin.into(), &tile);
            }
        }
    }
    if !strokes.is_empty() {
        let plural = if strokes.len() == 1 { "" } else { "s" };
        notes.push(format!("repeated {} painted stroke{plural} on {}", strokes.len(), bake.map.name()));
    }
    Ok(())
}

fn load_mesh(bake: &NewBake, object: &Object) -> Result<Arc<Mesh>, EditError> {
    if let Some(mesh) = bake.mesh.as_ref().filter(|_| !matches!(object.mesh, MeshSource::Primitive(_))) {
        return Ok(mesh.clone());
    }
    let scene = Scene { objects: [object.clone()].into_iter().collect(), ..Scene::default() };
    Ok(Loader::default().load_assets(&scene)?.meshes[&object.mesh].clone())
}
