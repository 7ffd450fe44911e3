//! Live water in a scene instance, and queries of a scene's baked water.

use std::assert_matches;
use std::sync::Arc;

use ash::vk::Format;
use flowmat::Error;
use flowmat::material::{Kind, Slot};
use flowmat::scene::{
    Assets, ChangeSet, Loader, Scene, SceneInstance, Source, create_baked_sampler, read_field,
};
use flowmat::simulation::WaterSource;
use flowmat::terrain::Heightfield;
use glam::{Vec2, vec2};

use super::live_fixture::{LiveFixture, assert_near};
use crate::gpu::fixture::RendererFixture;
use crate::support::directory::TestDirectory;

const POOL_SCENE: &str = r#"
[terrain]
heightmap = "flat.asc"

[simulation]
live = true
material = "water"
initial_level = 1
boundaries = { left = "wall", right = "wall", top = "wall", bottom = "wall" }

[materials.water]
kind = "river"
foam = "builtin:noise.png"
clarity = 3

[[objects]]
name = "block"
mesh = "cube"
material = "water"
obstacle = true
position = [2, 0, 0]
scale = [2, 3, 2]
"#;

struct SceneFixture {
    scene: Scene,
    assets: Assets,
    instance: SceneInstance,
    live: LiveFixture,
}

impl SceneFixture {
    fn new(scene: Scene, assets: Assets) -> Self {
        let mut gpu = RendererFixture::new(true, (16, 16), Format::R8G8B8A8_SRGB);
        let instance = SceneInstance::new(&mut gpu.renderer, &scene, &assets).unwrap();
        let live = LiveFixture { water: instance.live_water().unwrap().clone(), gpu, time: 0.0 };
        Self { scene, assets, instance, live }
    }

    fn apply_changes(&mut self, changes: &ChangeSet) -> flowmat::Result<()> {
        self.instance.apply_changes(&mut self.live.gpu.renderer, &self.scene, &self.assets, changes)
    }

    fn get_bed_height(&self, point: Vec2) -> f32 {
        let sample = self.live.water.sampler().sample_point(point);
        sample.height - sample.depth
    }
}

fn open_flat_scene(text: &str) -> SceneFixture {
    let directory = TestDirectory::new();
    let header = "ncols 20\nnrows 10\nxllcorner 0\nyllcorner 0\ncellsize 0.5\n";
    directory.write("flat.asc", &(header.to_owned() + &("0 ".repeat(20) + "\n").repeat(10)));
    directory.write("scene.toml", text);
    let (scene, assets, _) = Loader::default().open(&Source::new(directory.path("scene.toml"))).unwrap();
    SceneFixture::new(scene, assets)
}

#[test]
fn spline_feeds_live_water_at_its_discharge() {
    let mut fixture = open_flat_scene(
        "[terrain]
heightmap = 'flat.asc'
[simulation]
live = true
[[rivers]]
discharge = 0.4
points = [{ position = [-3, 0, 0], width = 2, depth = 1 }, { position = [3, -0.1, 0], width = 2, depth = 1 }]",
    );
    fixture.live.run_for(1.0);
    assert_near(fixture.live.measure_volume(), 0.4, 0.01);
}

#[test]
fn water_keeps_running_through_change_sets_and_restarts_on_request() {
    let mut fixture = open_flat_scene(POOL_SCENE);
    assert_near(fixture.live.measure_volume(), 46.0, 1e-4);

    let block = fixture.scene.find_object("block").unwrap();
    let material = fixture.scene.objects[block].material;
    fixture.scene.objects[block].position.x = -2.0;
    let source = WaterSource { position: vec2(4.0, 0.0), radius: 0.5, discharge: 1.0 };
    fixture.scene.simulation.as_mut().unwrap().settings.sources.push(source);
    fixture.scene.materials[material].textures.remove(&Slot::Foam);
    let terrain = fixture.assets.terrain.as_mut().unwrap();
    terrain.heightfield =
        Arc::new(Heightfield::from_grid(terrain.heightfield.grid(), vec![-0.5; 200]).unwrap());
    let mut changes = ChangeSet { settings: true, terrain: true, ..ChangeSet::from_object(block) };
    changes.materials.insert(material);
    fixture.apply_changes(&changes).unwrap();
    fixture.live.run_for(2.0);
    assert_near(fixture.live.measure_volume(), 46.0 + fixture.live.water.time(), 1e-3);
    assert_near(fixture.live.water.time(), 2.0, 0.02);
    assert_near(fixture.get_bed_height(vec2(-2.0, 0.0)), 1.5, 1e-5);
    assert_near(fixture.get_bed_height(vec2(2.0, 0.0)), -0.5, 1e-5);
    let drawn_material = fixture.live.gpu.renderer.material(fixture.live.water.material()).unwrap();
    assert_matches!(drawn_material.kind, Kind::River(river) if river.clarity == 3.0);

    fixture.scene.simulation.as_mut().unwrap().settings.sources[0].position.x = 50.0;
    assert_matches!(fixture.apply_changes(&changes), Err(Error::Invalid(message)) if message.contains("source 0"));
    fixture.scene.simulation.as_mut().unwrap().settings.sources.clear();
    fixture.apply_changes(&changes).unwrap();

    let SceneFixture { scene, assets, instance, live } = &mut fixture;
    instance.restart_live_water(&mut live.gpu.renderer, scene, assets).unwrap();
    live.water = instance.live_water().unwrap().clone();
    assert_near(live.measure_volume(), 1.5 * 46.0, 1e-4);
    instance.remove(&mut live.gpu.renderer).unwrap();
    assert!(instance.live_water().is_none() && live.gpu.renderer.material(live.water.material()).is_err());
}

#[test]
fn baked_scene_can_be_queried_and_continues_as_live_water() {
    let mut loader = Loader::default();
    let (mut scene, assets, _) = loader.open(&Source::new("builtin:river.toml")).unwrap();
    let depth_source = scene.terrain.as_ref().unwrap().water_depth.as_ref().unwrap();
    let (size, depths) = read_field(depth_source, &mut Default::default()).unwrap();
    let grid = assets.terrain.as_ref().unwrap().heightfield.grid().with_size(size).unwrap();
    let baked_sampler = create_baked_sampler(&scene, &assets).unwrap();
    scene.simulation.as_mut().unwrap().live = true;
    let mut fixture = SceneFixture::new(scene, assets);
    fixture.live.run_for(0.3);

    let live_sampler = fixture.live.water.sampler();
    let mut errors = [0.0; 3];
    let mut speed_sum = 0.0;
    let deep_indices = Vec::from_iter((0..depths.len()).step_by(7).filter(|&index| depths[index] > 0.2));
    for &index in &deep_indices {
        let point = grid.cell_to_world(grid.index_to_cell(index));
        let baked = baked_sampler.sample_point(point);
        let live = live_sampler.sample_point(point);
        errors[0] += (baked.depth - depths[index]).abs();
        errors[1] += (live.height - baked.height).abs();
        speed_sum += baked.velocity.length();
        errors[2] += (live.velocity - baked.velocity).length();
    }
    // The baked flow is a time average, which the eddies of live water soon leave.
    assert!(errors[2] < 0.25 * speed_sum, "{errors:?} and {speed_sum}");
    let errors = errors.map(|error| error / deep_indices.len() as f32);
    assert!(deep_indices.len() > 100 && errors[0] < 0.01 && errors[1] < 0.02, "{errors:?}");
}
