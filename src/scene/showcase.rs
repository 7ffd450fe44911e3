//! The scenes that show a bare flow map, mesh or heightmap.

use super::environment::SceneEnvironment;
use super::flow_statistics::{FlowMapStatistics, SrgbError};
use super::model::{MeshSource, Scene, SceneMaterial, SceneTerrain, TerrainSource, TextureFile};
use super::motion_field::MotionField;
use super::source::Source;
use crate::material::{Crossfade, Flow, Pixels, Slot, Wrap};
use crate::terrain::TerrainSettings;

fn create_water_material(name: String, flow: Flow, flow_map: TextureFile) -> SceneMaterial {
    let main = TextureFile::new(Slot::Main, Source::Builtin("water.jpg".into()));
    let material = Flow { crossfade: Crossfade::Steady, ..flow }.into();
    SceneMaterial { name, material, textures: [(Slot::Main, main), (Slot::Flow, flow_map)].into() }
}

/// Decodes the flow map as its statistics suggest, and adds each assumption to `notes`.
pub fn create_flow_map_scene(source: &Source, pixels: &Pixels, notes: &mut Vec<String>) -> Scene {
    let statistics = FlowMapStatistics::measure(pixels);
    let mut flow = Flow::default();
    let mut flow_map = TextureFile::new(Slot::Flow, source.clone());
    flow_map.sampling.wrap =
        statistics.is_tileable.map(|tiles| if tiles { Wrap::Repeat } else { Wrap::Clamp });
    if statistics.srgb_error == Some(SrgbError::Encoded) {
        flow_map.srgb = true;
        notes.push(format!("{source}: seems saved through the sRGB curve, so it is shown with srgb = true"));
    } else if statistics.still_value != 0.5 {
        flow.flow_midpoint = statistics.still_value;
        notes.push(format!(
            "{source}: still water seems to be {0:.3}, so it is shown with flow_midpoint = {0:.3}",
            statistics.still_value
        ));
    }
    let field = MotionField::from_flow_map(pixels, &flow, flow_map.srgb);
    if field.has_flipped_axis() {
        notes.push(format!("{source}: {}", MotionField::describe_flipped_axis(flow.flow_axes)));
    }
    // The texture keeps its aspect ratio on a map that is not square.
    let size = pixels.size().as_vec2();
    flow.main_tiling = (size / size.min_element()).round();
    Scene::flat(create_water_material(source.stem(), field.tune_flow(flow), flow_map))
}

pub fn create_heightmap_scene(source: &Source) -> Scene {
    let terrain = SceneTerrain::new(TerrainSource::Heightmap(source.clone()), TerrainSettings::default());
    // A low sun shows the valleys of gentle land.
    let mut environment = SceneEnvironment::create_sunny();
    environment.lighting.sun_direction = glam::Vec3::new(-0.9, 0.33, 0.2);
    environment.lighting.sun_intensity = 14.0;
    Scene { terrain: Some(terrain), environment: Some(environment), ..Scene::default() }
}

pub fn create_mesh_scene(source: &Source) -> Scene {
    let flow_map = TextureFile::new(Slot::Flow, Source::Builtin("swirl.png".into()));
    let flow = Flow { strength: 0.1, speed: 0.6, ..Flow::default() };
    let mut material = create_water_material("water".into(), flow, flow_map);
    material.material.surface.double_sided = true;
    let mut scene = Scene::flat(material);
    for object in scene.objects.values_mut() {
        object.mesh = MeshSource::File { source: source.clone(), uv_set: 0 };
    }
    scene
}
