//! Updates flow maps and land images whose mask differs from the one that they were solved for.

use std::sync::Arc;

use glam::UVec2;

use super::command::Command;
use super::error::EditError;
use super::flow_solver::{MapSolver, MaskBasis, Solution};
use super::land::{compute_land_texels, is_land_color};
use super::model::{Document, get_solved_mask_key};
use super::paint_layer::iter_map_objects;
use flowmat::material::{Pixels, iter_coordinates};
use flowmat::scene::{FlowMapLink, ImageRegion, SceneObjectId, Source};

pub struct MaskUpdate {
    /// If the solve failed, they update only the land image.
    pub commands: Vec<Command>,
    pub outcome: Result<(), EditError>,
}

/// The link of `map`, its mask and its solved mask, if both images are loaded and have the size of `map`.
fn find_masks<'a>(
    document: &'a Document,
    map: &Source,
) -> Option<(&'a FlowMapLink, &'a Arc<Pixels>, &'a Arc<Pixels>)> {
    let images = &document.assets.images;
    let link = document.scene.find_flow_map_link(map)?;
    let mask = images.get(link.mask.as_ref()?)?;
    let solved_mask = images.get(&get_solved_mask_key(map))?;
    let size = images.get(map)?.size();
    (mask.size() == size && solved_mask.size() == size).then_some((link, mask, solved_mask))
}

/// A flow map whose mask differs from the one that it was solved for.
pub struct OutdatedMap {
    pub map: Source,
    mask: Source,
}

impl OutdatedMap {
    /// The first object that shows the map.
    pub fn find_object(&self, document: &Document) -> Result<SceneObjectId, EditError> {
        let object = iter_map_objects(&document.scene, &self.map).next();
        object.map(|(id, _)| id).ok_or_else(|| EditError::UnusedMap { map: self.map.clone() })
    }

    /// The note for the user about an update that had `outcome`.
    pub fn describe_update(&self, outcome: Result<(), EditError>) -> String {
        let mask = &self.mask;
        match outcome {
            Ok(()) => format!(
                "{mask} has changed since {} was solved, so the flow and the land follow it; \
                 a save in the window writes them",
                self.map.name()
            ),
            Err(error) => format!("{mask}: {error}"),
        }
    }
}

pub fn list_outdated_maps(document: &Document) -> Vec<OutdatedMap> {
    let mut outdated_maps = vec![];
    for map in document.flow_maps().filter(|map| !map.srgb) {
        if let Some((link, mask, solved_mask)) = find_masks(document, &map.file.source)
            && !Arc::ptr_eq(mask, solved_mask)
            && mask != solved_mask
            && let Some(mask) = link.mask.clone()
        {
            outdated_maps.push(OutdatedMap { map: map.file.source.clone(), mask });
        }
    }
    outdated_maps
}

/// The commands that make `map` and its land image agree with its mask.
pub fn follow_mask(document: &Document, map: &Source, solver: Result<MapSolver, EditError>) -> MaskUpdate {
    let Some((link, mask, solved_mask)) = find_masks(document, map) else {
        return MaskUpdate { commands: vec![], outcome: Ok(()) };
    };
    let has_land_changed =
        |&position: &UVec2| is_land_color(mask.at(position)) != is_land_color(solved_mask.at(position));
    let changed_positions = Vec::from_iter(iter_coordinates(mask.size()).filter(has_land_changed));
    let mut commands = create_land_commands(document, link, mask, &changed_positions);

    let stored_pixels = &document.assets.images[map];
    let pixels = decompress(stored_pixels);
    let basis = solver.map(|solver| MaskBasis { map: pixels.clone(), mask: solved_mask.clone(), solver });
    let outcome = basis.and_then(|basis| basis.solve(mask.clone())).map(|solution| {
        if !Arc::ptr_eq(&pixels, stored_pixels) {
            commands.push(Command::Image(map.clone(), Some(pixels)));
        }
        commands.extend(create_solution_commands(map, &solution, solution.changed_region));
    });
    MaskUpdate { commands, outcome }
}

/// `pixels` itself unless it is block-compressed.
pub fn decompress(pixels: &Arc<Pixels>) -> Arc<Pixels> {
    match pixels.decompressed() {
        std::borrow::Cow::Borrowed(_) => pixels.clone(),
        std::borrow::Cow::Owned(decompressed) => Arc::new(decompressed),
    }
}

/// Commands that update the land image of `link` after `changed_positions` of `mask` became or ceased to
/// be land.
pub fn create_land_commands(
    document: &Document,
    link: &FlowMapLink,
    mask: &Pixels,
    changed_positions: &[UVec2],
) -> Vec<Command> {
    let Some(source) = link.land.as_ref().and_then(|land| document.find_image_key(land)) else {
        return vec![];
    };
    let texels = compute_land_texels(&document.assets.images[source], mask, changed_positions);
    Command::write_texels(document, source, &texels)
}

/// Commands that copy `region` of `solution` into the flow map `map` and its solved mask.
pub fn create_solution_commands(
    map: &Source,
    solution: &Solution,
    region: Option<ImageRegion>,
) -> Vec<Command> {
    let Some(region) = region else { return vec![] };
    let mut commands: Vec<Command> = Command::copy_tiles(map, &solution.map, region).collect();
    if let Some(mask) = &solution.mask {
        commands.extend(Command::copy_tiles(&get_solved_mask_key(map), mask, region));
    }
    commands
}
