//! Applies the result of a bake to a document that may have been edited while the bake ran.

use std::path::Path;

use super::command::Command;
use super::material_edits::copy_flow_mapping;
use super::model::Document;
use super::path_spellings::visit_sources;
use super::scene_delta::SceneDelta;
use super::session::EditSession;
use super::water_painting::{RepaintedMap, WaterPainting};
use crate::error::Result;
use flowmat::scene::{Assets, LoadReport, Loader, Scene, WATER_OBJECT_NAME};

/// A scene before and after a bake, with the files that the bake added.
pub struct BakeResult {
    input: Scene,
    output: Scene,
    assets: Assets,
    report: LoadReport,
    /// What `repainted_map` was made from.
    painting: Option<WaterPainting>,
    repainted_map: Option<RepaintedMap>,
}

impl BakeResult {
    /// Reads the files that `output` refers to and `input` does not. `output` was derived from `input`.
    pub fn load(input: Scene, mut output: Scene) -> Result<Self> {
        adopt_live_material(&input, &mut output);
        let mut additions = Scene::default();
        for (id, material) in output.materials.iter() {
            if input.materials.get(id) != Some(material) {
                additions.materials.insert(id, material.clone());
            }
        }
        for (id, object) in output.objects.iter() {
            if input.objects.get(id) != Some(object) {
                additions.objects.insert(id, object.clone());
            }
        }
        let mut loader = Loader::default();
        let assets = loader.load_assets(&additions)?;
        Ok(Self {
            input,
            output,
            assets,
            report: loader.report().clone(),
            painting: None,
            repainted_map: None,
        })
    }

    pub fn painting(&self) -> Option<&WaterPainting> {
        self.painting.as_ref()
    }

    /// Repeats `painting` on the new flow map, instead of any earlier painting. It may take as long as a solve.
    pub fn set_painting(&mut self, painting: Option<WaterPainting>) {
        self.repainted_map =
            painting.as_ref().and_then(|painting| painting.repaint_map(&self.output, &self.assets));
        self.painting = painting;
    }

    /// What was repeated of the painting, and what could not be.
    pub fn painting_notes(&self) -> &[String] {
        self.repainted_map.as_ref().map_or(&[], |map| &map.notes)
    }

    /// Adds the result to the open undo step. Returns `false` if the water's inputs have changed since the
    /// bake began; live water then stays on.
    pub fn apply(self, session: &mut EditSession) -> bool {
        for (source, pixels) in self.assets.images {
            if !session.document().assets.images.contains_key(&source) {
                let fingerprint = self.report.files.get(&source).copied().unwrap_or_default();
                session.load_image(source, pixels, fingerprint);
            }
        }
        let mut merged: Document = session.document().clone();
        let is_current = have_equal_water_inputs(&self.input, &merged.scene);
        let mut changes = SceneDelta::new(&self.input, &self.output).apply_delta(&mut merged.scene);
        if let Some(simulation) = &mut merged.scene.simulation {
            simulation.live &= !is_current;
        }
        for (source, mesh) in self.assets.meshes {
            changes.meshes.insert(source.clone());
            merged.assets.meshes.insert(source, mesh);
        }
        session.execute(Command::from_changes(&merged, &changes));
        if let Some(repainted_map) = self.repainted_map {
            repainted_map.apply(session);
        }
        is_current
    }
}

/// A first bake creates a material. The one that the user has tuned on the live water replaces it.
fn adopt_live_material(input: &Scene, output: &mut Scene) {
    let Some(live_id) = input.simulation.as_ref().and_then(|simulation| simulation.material) else { return };
    let Some(water_id) = output.find_object(WATER_OBJECT_NAME) else { return };
    let baked_id = output.objects[water_id].material;
    if input.materials.get(baked_id).is_none()
        && let Some(baked_material) = output.materials.remove(baked_id)
    {
        copy_flow_mapping(&baked_material, &mut output.materials[live_id]);
        output.objects[water_id].material = live_id;
    }
}

fn have_equal_water_inputs(first: &Scene, second: &Scene) -> bool {
    let get_settings =
        |scene: &Scene| scene.simulation.as_ref().map(|simulation| simulation.settings.clone());
    let [first_obstacles, second_obstacles] =
        [first, second].map(|scene| scene.objects.values().filter(|object| object.obstacle));
    first.terrain == second.terrain
        && first.rivers == second.rivers
        && get_settings(first) == get_settings(second)
        && first_obstacles.eq(second_obstacles)
}

/// Whether `scene` refers to a file in `directory`.
pub fn refers_to_directory(scene: &Scene, directory: &Path) -> bool {
    let mut is_referred_to = false;
    visit_sources(&mut scene.clone(), |source| {
        is_referred_to |= source.path().is_some_and(|path| path.starts_with(directory));
    });
    is_referred_to
}
