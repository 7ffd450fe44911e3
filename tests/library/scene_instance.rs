//! `SceneInstance`: after any change set, the renderer draws what a new instance would.

use std::sync::{Arc, LazyLock};

use flowmat::Error;
use flowmat::material::{Blend, Lit, Material, Pixels, Slot, Texture};
use flowmat::mesh::{Mesh, Primitive};
use flowmat::scene::{
    Assets, ChangeSet, ImageRegion, MeshSource, Object, Scene, SceneEnvironment, SceneInstance,
    SceneMaterial, SceneMaterialId, SceneTerrain, Source, TerrainAssets, TerrainSource, TextureFile,
};
use flowmat::terrain::Heightfield;
use glam::{Mat4, UVec2, Vec2, Vec3, Vec4, uvec2, vec3};
use proptest::prelude::*;

use crate::gpu::fixture::RendererFixture;
use crate::support::property::create_config;
use crate::support::test_image::TestImage;

const QUAD: MeshSource = MeshSource::Primitive(Primitive::Quad);
const IMAGE_COUNT: usize = 3;

/// A ramp that faces the camera, and the same after a regional update.
static TERRAINS: LazyLock<[TerrainAssets; 2]> = LazyLock::new(|| {
    let create_heightfield = |bump: f32| {
        let mut heights = Vec::from_iter((0..64).map(|index| 0.3 - 0.1 * (index / 8) as f32));
        heights[27] += bump;
        Arc::new(Heightfield::new(UVec2::splat(8), Vec2::splat(0.1), heights).unwrap())
    };
    let original = TerrainAssets::new(create_heightfield(0.0), None).unwrap();
    let mut updated = original.clone();
    updated.update_heights(create_heightfield(0.2), uvec2(3, 3)..uvec2(4, 4)).unwrap();
    [original, updated]
});

fn get_image_source(index: usize) -> Source {
    Source::new(format!("{}.png", index % IMAGE_COUNT))
}

fn create_material(name: String, image_index: usize) -> SceneMaterial {
    let mut material = Material::from(Texture::default());
    // Additive draws commute, so the image does not depend on the order of objects.
    material.surface.blend = Blend::Additive;
    let texture = TextureFile::new(Slot::Main, get_image_source(image_index));
    SceneMaterial { name, material, textures: [(Slot::Main, texture)].into() }
}

/// Creates a scene with the material `water` on the object `pond`.
fn create_scene() -> (Scene, Assets) {
    let mut scene = Scene::flat(create_material("water".into(), 0));
    scene.objects.values_mut().next().unwrap().name = Some("pond".into());
    let mut assets = Assets::default();
    assets.meshes.insert(QUAD, Arc::new(Primitive::Quad.into()));
    for index in 0..IMAGE_COUNT {
        assets.images.insert(get_image_source(index), create_image(index as u64, 8));
    }
    (scene, assets)
}

fn create_image(seed: u64, side: usize) -> Arc<Pixels> {
    Arc::new(TestImage::white_noise(seed, side).map(|color| (color * 0.3).with_w(1.0)).to_pixels())
}

/// Applies one edit, and returns its change set.
fn apply_edit(scene: &mut Scene, assets: &mut Assets, operation: u8, choice: usize) -> ChangeSet {
    let material_id: SceneMaterialId = scene.materials.ids().nth(choice % scene.materials.len()).unwrap();
    let object_id = scene.objects.ids().nth(choice % scene.objects.len().max(1));
    let source = get_image_source(choice);
    let mut changes = ChangeSet::default();
    match (operation, object_id) {
        (0, _) => {
            let id = scene.materials.push(create_material(String::new(), choice));
            scene.materials[id].name = format!("{id:?}");
            changes.materials.insert(id);
        }
        (1, _) if scene.materials.len() > 1 => {
            for (id, object) in scene.objects.clone().iter() {
                if object.material == material_id {
                    scene.objects.remove(id);
                    changes.objects.insert(id);
                }
            }
            changes.terrain =
                scene.terrain.take_if(|terrain| terrain.material == Some(material_id)).is_some();
            scene.materials.remove(material_id);
            changes.materials.insert(material_id);
        }
        (2, _) => {
            let entry = &mut scene.materials[material_id];
            *entry = create_material(entry.name.clone(), choice / 7);
            entry.material.surface.offset.x = choice as f32 / 100.0;
            changes.materials.insert(material_id);
        }
        (3, _) => {
            let object = Object { scale: Vec3::splat(0.5), ..Object::new(QUAD, material_id) };
            changes.objects.insert(scene.objects.push(object));
        }
        (4, Some(id)) => {
            scene.objects.remove(id);
            changes.objects.insert(id);
        }
        (5, Some(id)) => {
            scene.objects[id].position.x = choice as f32 / 300.0;
            scene.objects[id].material = material_id;
            changes.objects.insert(id);
        }
        (6, _) => {
            let origin = uvec2(choice as u32 % 8, 3);
            Arc::make_mut(assets.images.get_mut(&source).unwrap()).set(origin, Vec4::ONE);
            changes.add_image_region(source, ImageRegion { origin, end: origin + UVec2::ONE });
        }
        (7, _) => {
            assets.images.insert(source.clone(), create_image(choice as u64, 8 + choice % 2 * 8));
            changes.add_image(source);
        }
        (8, _) => {
            let shape = [Primitive::Sphere, Primitive::Quad][choice % 2];
            assets.meshes.insert(QUAD, Arc::new(Mesh::from(shape)));
            changes.meshes.insert(QUAD);
        }
        (9 | 10, _) => {
            let terrain = SceneTerrain::new(TerrainSource::Heightmap(source), Default::default());
            scene.terrain =
                Some(SceneTerrain { material: (operation == 9).then_some(material_id), ..terrain });
            assets.terrain = Some(TERRAINS[choice % 2].clone());
            changes.terrain = true;
        }
        (11, _) => changes.terrain = scene.terrain.take().is_some(),
        _ => {}
    }
    changes
}

proptest! {
    #![proptest_config(create_config(8))]

    #[test]
    fn change_sets_give_the_image_of_a_new_instance(
        steps in prop::collection::vec(prop::collection::vec((0..12u8, 0..100usize), 1..4), 10),
    ) {
        let mut fixture = RendererFixture::gamma();
        let mut reference = RendererFixture::gamma();
        let (mut scene, mut assets) = create_scene();
        let mut instance = SceneInstance::new(&mut fixture.renderer, &scene, &assets).unwrap();
        for (step_index, edits) in steps.into_iter().enumerate() {
            let mut changes = ChangeSet::default();
            for (operation, choice) in edits {
                changes.merge(apply_edit(&mut scene, &mut assets, operation, choice));
            }
            if step_index % 4 == 3 {
                instance.synchronize(&mut fixture.renderer, &scene, &assets).unwrap();
            } else {
                instance.apply_changes(&mut fixture.renderer, &scene, &assets, &changes).unwrap();
            }
            let mut new_instance = SceneInstance::new(&mut reference.renderer, &scene, &assets).unwrap();
            fixture.render_image(0.0).assert_close_to(&reference.render_image(0.0), &format!("{changes:?}"));
            new_instance.remove(&mut reference.renderer).unwrap();
        }
    }
}

#[test]
fn a_regional_terrain_update_gives_the_image_of_a_new_instance() {
    let mut fixture = RendererFixture::gamma();
    let (mut scene, mut assets) = create_scene();
    apply_edit(&mut scene, &mut assets, 10, 0);
    let mut instance = SceneInstance::new(&mut fixture.renderer, &scene, &assets).unwrap();
    let original = fixture.render_image(0.0);
    let changes = apply_edit(&mut scene, &mut assets, 10, 1);
    instance.apply_changes(&mut fixture.renderer, &scene, &assets, &changes).unwrap();
    let updated = fixture.render_image(0.0);
    assert!(updated.find_mismatch(&original).is_some());
    instance.remove(&mut fixture.renderer).unwrap();
    SceneInstance::new(&mut fixture.renderer, &scene, &assets).unwrap();
    updated.assert_close_to(&fixture.render_image(0.0), "the updated terrain");
}

#[test]
fn a_target_follows_the_environment_map_until_the_instance_is_removed() {
    let mut fixture = RendererFixture::gamma();
    let (mut scene, mut assets) = create_scene();
    scene.materials.values_mut().next().unwrap().material = Lit::default().into();
    let mut environment =
        SceneEnvironment { map: Some(Source::new("sky.hdr")), ..SceneEnvironment::default() };
    environment.lighting.sun_intensity = 0.0;
    scene.environment = Some(environment);
    let mut instance = SceneInstance::default();
    for (channel, codes) in [[255, 0, 0, 255], [0, 255, 0, 255]].into_iter().enumerate() {
        assets.environment_map = Some(Arc::new(TestImage::solid(codes).to_pixels()));
        instance.synchronize(&mut fixture.renderer, &scene, &assets).unwrap();
        if channel == 0 {
            instance.apply_environment(&mut fixture.renderer, &scene, fixture.view.target).unwrap();
        }
        let mean = fixture.render_image(0.0).compute_mean();
        assert!(mean[channel] > 0.1 && mean[1 - channel] < 0.01, "under {codes:?} the quad is {mean}");
    }
    instance.remove(&mut fixture.renderer).unwrap();
    assert_eq!(fixture.draw_frame(0.0), 0);
}

#[test]
fn a_host_finds_materials_and_objects_by_name() {
    let mut fixture = RendererFixture::gamma();
    let (scene, assets) = create_scene();
    let mut instance = SceneInstance::new(&mut fixture.renderer, &scene, &assets).unwrap();
    assert!(assets.images.values().all(|pixels| Arc::strong_count(pixels) == 1));
    let material = instance.find_material("water").unwrap();
    let object = instance.find_object("pond").unwrap();
    assert_eq!(Some(material), instance.material(scene.find_material("water").unwrap()));
    assert_eq!(Some(object), instance.object(scene.find_object("pond").unwrap()));
    assert_eq!(fixture.draw_frame(0.0), 1);
    fixture.renderer.set_visible(object, false).unwrap();
    assert_eq!(fixture.draw_frame(0.0), 0);
    fixture.renderer.set_visible(object, true).unwrap();
    instance
        .set_transform(&mut fixture.renderer, &scene, Mat4::from_translation(vec3(9.0, 0.0, 0.0)))
        .unwrap();
    assert_eq!(fixture.draw_frame(0.0), 0, "the scene was moved out of the view");

    instance.remove(&mut fixture.renderer).unwrap();
    assert!(instance.find_material("water").is_none() && instance.find_object("pond").is_none());
    assert!(matches!(fixture.renderer.material(material), Err(Error::Stale(_))));
}

#[test]
fn a_reload_keeps_materials_by_name() {
    let mut fixture = RendererFixture::gamma();
    let (scene, assets) = create_scene();
    let mut instance = SceneInstance::new(&mut fixture.renderer, &scene, &assets).unwrap();
    let water = instance.find_material("water");
    let mut reloaded = Scene::flat(create_material("lava".into(), 1));
    let new_id = reloaded.materials.push(create_material("water".into(), 2));
    instance.synchronize(&mut fixture.renderer, &reloaded, &assets).unwrap();
    assert_eq!(instance.material(new_id), water);
    assert_eq!(instance.find_object("pond"), None);
}

#[test]
fn a_failed_update_keeps_the_image_and_leaks_nothing() {
    let mut fixture = RendererFixture::gamma();
    let settle_memory = |fixture: &mut RendererFixture| {
        for _ in 0..6 {
            fixture.draw_frame(0.0);
        }
        fixture.renderer.memory().used
    };
    let (mut scene, mut assets) = create_scene();
    let mut instance = SceneInstance::new(&mut fixture.renderer, &scene, &assets).unwrap();
    let expected = fixture.render_image(0.0);
    let memory_before = settle_memory(&mut fixture);

    let mut changes = ChangeSet::default();
    for (operation, choice) in [(2, 7), (0, 2)] {
        changes.merge(apply_edit(&mut scene, &mut assets, operation, choice));
    }
    let missing_image = assets.images.remove(&get_image_source(2)).unwrap();
    let error = instance.apply_changes(&mut fixture.renderer, &scene, &assets, &changes).unwrap_err();
    assert!(error.to_string().contains("2.png"), "{error}");
    assert!(SceneInstance::new(&mut fixture.renderer, &scene, &assets).is_err());
    fixture.render_image(0.0).assert_close_to(&expected, "after the failure");
    assert_eq!(settle_memory(&mut fixture), memory_before);

    assets.images.insert(get_image_source(2), missing_image);
    instance.apply_changes(&mut fixture.renderer, &scene, &assets, &changes).unwrap();
    assert!(fixture.render_image(0.0).find_mismatch(&expected).is_some());
}
