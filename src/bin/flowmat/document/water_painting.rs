//! Carries what is painted on the water, saved or not, from one of the editor's bakes to the next.

use std::sync::Arc;

use glam::UVec2;

use super::command::Command;
use super::model::{Document, get_solved_mask_key};
use super::paint_layer::{NewBake, has_painting, replay_with_mask};
use super::scene_edits::edit_settings;
use super::session::EditSession;
use flowmat::bake::{Cell, Mask};
use flowmat::material::{FlowAxes, Pixels, Slot, iter_coordinates};
use flowmat::scene::{Assets, FlowMapLink, Scene, SceneMaterialId, Source, WATER_OBJECT_NAME};

/// The material of the baked water.
pub fn find_water_material(scene: &Scene) -> Option<SceneMaterialId> {
    Some(scene.objects[scene.find_object(WATER_OBJECT_NAME)?].material)
}

fn find_water_map(scene: &Scene) -> Option<&Source> {
    Some(&scene.materials[find_water_material(scene)?].textures.get(&Slot::Flow)?.source)
}

/// The strokes and the mask of the water's flow map.
#[derive(Clone, PartialEq)]
pub struct WaterPainting {
    link: FlowMapLink,
    mask: Option<Arc<Pixels>>,
}

/// A [`WaterPainting`] on the flow map of a new bake.
pub struct RepaintedMap {
    previous_map: Source,
    link: FlowMapLink,
    /// The map, its mask and its solved mask.
    images: Vec<(Source, Arc<Pixels>)>,
    pub notes: Vec<String>,
}

impl WaterPainting {
    /// Returns `None` if nothing is painted.
    pub fn from_document(document: &Document) -> Option<Self> {
        let scene = &document.scene;
        let map = find_water_map(scene).filter(|map| has_painting(scene, map))?;
        let link = scene.find_flow_map_link(map)?.clone();
        let mask = link.mask.as_ref().and_then(|mask| document.assets.images.get(mask)).cloned();
        Some(Self { link, mask })
    }

    /// Paints on the water of `baked_scene`, whose new files are in `assets`. Returns `None` if the water has no
    /// new flow map.
    pub(super) fn repaint_map(&self, baked_scene: &Scene, assets: &Assets) -> Option<RepaintedMap> {
        let map = find_water_map(baked_scene)?;
        let mut pixels = Pixels::clone(assets.images.get(map)?);
        let size = pixels.size();
        let link = FlowMapLink { flow_map: map.clone(), ..self.link.clone() };
        let mut scene = baked_scene.clone();
        scene.set_flow_map_link(link.clone());
        let mesh = assets.meshes.get(&scene.objects[scene.find_object(WATER_OBJECT_NAME)?].mesh).cloned();
        let mask = self.mask.as_ref().map(|mask| resize_mask(mask, size));
        let bake = NewBake { scene: &scene, map, axes: FlowAxes::LeftDown, mesh, solved_mask: None };
        let report = replay_with_mask(&bake, mask.clone(), &mut pixels);

        let mut images = vec![(map.clone(), Arc::new(pixels))];
        if let Some((source, mask)) = link.mask.clone().zip(mask) {
            let create_water_mask = || Arc::new(Mask::new(size, Cell::Water).to_pixels());
            images.push((source, mask));
            images.push((get_solved_mask_key(map), report.solved_mask.unwrap_or_else(create_water_mask)));
        }
        Some(RepaintedMap { previous_map: self.link.flow_map.clone(), link, images, notes: report.notes })
    }
}

impl RepaintedMap {
    /// Adds the painting to the open undo step, in which the bake has replaced the water's map.
    pub(super) fn apply(self, session: &mut EditSession) {
        edit_settings(session, |settings| {
            settings.flow_maps.retain(|link| link.flow_map != self.previous_map);
            settings.flow_maps.push(self.link);
        });
        session.execute(self.images.into_iter().map(|(source, pixels)| Command::Image(source, Some(pixels))));
    }
}

/// Takes the nearest texel, since a mask has no intermediate values.
fn resize_mask(pixels: &Arc<Pixels>, size: UVec2) -> Arc<Pixels> {
    if pixels.size() == size {
        return pixels.clone();
    }
    let mut resized = Mask::new(size, Cell::Water).to_pixels();
    for position in iter_coordinates(size) {
        resized.set(position, pixels.at((2 * position + 1) * pixels.size() / (2 * size)));
    }
    Arc::new(resized)
}
