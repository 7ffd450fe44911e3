//! What a scene draws, with the materials of the parts that name none, and searches of its contents.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use glam::{Vec2, Vec4};

use super::model::{
    FlowMapLink, MeshSource, Scene, SceneMaterial, SceneMaterialId, SceneObjectId, TextureFile,
    WATER_OBJECT_NAME,
};
use super::source::Source;
use crate::material::{Environment, FlowBlue, Material, River, Terrain, VertexColor};
use crate::terrain::RiverSpline;

/// Draws a ribbon that is not baked, by the directions in its vertex colours.
pub(super) static RIBBON_MATERIAL: LazyLock<Material> = LazyLock::new(|| {
    let mut river = River {
        clarity: 0.0,
        shallow_color: Vec4::new(0.45, 0.8, 0.78, 1.0),
        deep_color: Vec4::new(0.03, 0.33, 0.42, 1.0),
        fast: 1.0,
        ..River::default()
    };
    river.flow.flow_blue = FlowBlue::Foam;
    river.flow.main_tiling = Vec2::ONE;
    river.flow.speed = 0.6;
    river.flow.strength = 0.5;
    let mut material = Material::from(river);
    material.surface.double_sided = true;
    material.surface.effects.vertex_color = VertexColor::Flow;
    material
});

/// Draws a terrain that names no material.
pub(super) static DEFAULT_TERRAIN_MATERIAL: LazyLock<SceneMaterial> = LazyLock::new(|| SceneMaterial {
    name: "terrain".into(),
    material: Terrain::default().into(),
    textures: BTreeMap::new(),
});

/// Stands for the material of live water that names none.
static DEFAULT_WATER_MATERIAL: LazyLock<Material> = LazyLock::new(|| River::default().into());

impl Scene {
    /// Iterates over the textures of all materials.
    pub fn textures(&self) -> impl Iterator<Item = &TextureFile> {
        self.materials.values().flat_map(|material| material.textures.values())
    }

    /// Iterates over the material of the terrain, of the ribbon and of each object.
    pub fn drawn_materials(&self) -> impl Iterator<Item = &Material> {
        let get_material = |id| Some(&self.materials.get(id)?.material);
        let terrain_material = self.terrain.as_ref().and_then(|terrain| match terrain.material {
            Some(id) => get_material(id),
            None => Some(&DEFAULT_TERRAIN_MATERIAL.material),
        });
        let object_materials = self.objects.values().filter_map(move |object| get_material(object.material));
        let water_material = self.has_live_water().then(|| {
            self.find_live_water_material().and_then(get_material).unwrap_or(&DEFAULT_WATER_MATERIAL)
        });
        let ribbon_material = self.draws_ribbon().then(|| &*RIBBON_MATERIAL);
        terrain_material.into_iter().chain(ribbon_material).chain(object_materials).chain(water_material)
    }

    /// The light of [`environment`](Self::environment), or the default daylight.
    pub fn get_lighting(&self) -> Environment {
        self.environment.as_ref().map(|environment| environment.lighting).unwrap_or_default()
    }

    /// Whether its rivers are drawn as a ribbon: it has no terrain, and they are not baked yet.
    pub fn draws_ribbon(&self) -> bool {
        self.terrain.is_none()
            && self.rivers.values().any(RiverSpline::has_length)
            && self.find_object(WATER_OBJECT_NAME).is_none()
    }

    /// Whether a sky is drawn instead of the background. Land has one by default.
    pub fn has_sky(&self) -> bool {
        let is_outdoors = self.environment.is_some() || self.terrain.is_some() || self.level.is_some();
        let sky = self.environment.as_ref().and_then(|environment| environment.sky);
        sky.unwrap_or(is_outdoors && self.background == Self::default().background)
    }

    /// Iterates over the names of the nodes of [`level`](Self::level) that objects show.
    pub fn list_replaced_nodes(&self) -> impl Iterator<Item = &str> {
        self.objects.values().filter_map(|object| match (&object.mesh, &self.level) {
            (MeshSource::Node { source, name, .. }, Some(level)) if source.is_same_file(level) => {
                Some(name.as_str())
            }
            _ => None,
        })
    }

    /// Whether the water of [`simulation`](Self::simulation) runs while the scene is shown.
    pub fn has_live_water(&self) -> bool {
        self.simulation.as_ref().is_some_and(|simulation| simulation.live)
    }

    /// Returns the material that draws live water: the one that it names, or else that of the baked water.
    pub fn find_live_water_material(&self) -> Option<SceneMaterialId> {
        let find_baked_material = || Some(self.objects[self.find_object(WATER_OBJECT_NAME)?].material);
        let id = self.simulation.as_ref()?.material.or_else(find_baked_material)?;
        self.materials.get(id).and(Some(id))
    }

    /// Returns the id of the material named `name`, by linear search.
    pub fn find_material(&self, name: &str) -> Option<SceneMaterialId> {
        let (id, _) = self.materials.iter().find(|(_, material)| material.name == name)?;
        Some(id)
    }

    /// Returns the id of the object named `name`, by linear search.
    pub fn find_object(&self, name: &str) -> Option<SceneObjectId> {
        let (id, _) = self.objects.iter().find(|(_, object)| object.name.as_deref() == Some(name))?;
        Some(id)
    }

    /// Returns the link of `flow_map`, under any spelling of its path.
    pub fn find_flow_map_link(&self, flow_map: &Source) -> Option<&FlowMapLink> {
        self.flow_maps.iter().find(|link| link.flow_map.is_same_file(flow_map))
    }
}
