//! Effects that differ for each object, and the built-in noise of a dissolve.

use std::assert_matches;

use flowmat::Error;
use flowmat::material::{Blend, Flow, Material, ObjectEffects, Slot, Texture};
use glam::{DVec4, Mat4, Vec2, Vec3, dvec2, vec2, vec3, vec4};

use crate::gpu::fixture::RendererFixture;
use crate::gpu::gbuffer_fixture::add_material;
use crate::gpu::heap::ALLOCATIONS;
use crate::support::reference::BACKGROUND;
use crate::support::test_image::TestImage;

/// The transform of column `index` out of `count`.
fn create_column_transform(index: usize, count: usize) -> Mat4 {
    let width = 1.0 / count as f32;
    Mat4::from_translation(Vec3::X * ((index as f32 + 0.5) * width - 0.5))
        * Mat4::from_scale(vec3(width, 1.0, 1.0))
}

#[test]
fn objects_with_different_effects_share_one_draw() {
    const COUNT: usize = 200;
    let mut fixture = RendererFixture::gamma();
    let mut material = Material::from(Texture {});
    material.surface.blend = Blend::Alpha;
    let material = add_material(&mut fixture.renderer, material, &[]);
    let mut objects = vec![];
    let mut effects = vec![ObjectEffects::default(); COUNT];
    // The buffer of effects exists from the third frame on, and is outgrown later.
    for index in 0..COUNT {
        objects.push(
            fixture
                .renderer
                .add_object(fixture.quad, material, create_column_transform(index, COUNT))
                .unwrap(),
        );
        if index % 3 == 2 {
            let tint = vec4(index as f32 / COUNT as f32, 0.5, 1.0, 1.0);
            effects[index] =
                ObjectEffects { tint, opacity: 0.75, dissolve: f32::from(index % 2 == 0), phase: 0.1 };
            fixture.renderer.set_object_effects(objects[index], effects[index]).unwrap();
        }
        if index < 4 || index % 50 == 0 {
            fixture.draw_frame(0.0);
        }
    }
    // The new object reuses the index of the removed one, and must not inherit its effects.
    fixture.renderer.remove_object(objects[5]).unwrap();
    objects[5] =
        fixture.renderer.add_object(fixture.quad, material, create_column_transform(5, COUNT)).unwrap();
    effects[5] = ObjectEffects::default();
    assert_eq!(fixture.renderer.object_effects(objects[5]).unwrap(), effects[5]);
    assert_eq!(fixture.renderer.object_effects(objects[8]).unwrap(), effects[8]);

    assert_eq!(fixture.draw_frame(0.0), 1);
    let actual = fixture.render_image(0.0);
    let expected = TestImage::from_fn(actual.width, actual.height, |uv| {
        let object = effects[(uv.x * COUNT as f64) as usize];
        BACKGROUND
            .extend(1.0)
            .lerp(object.tint.as_dvec4(), f64::from(object.opacity * (1.0 - object.dissolve)))
    });
    actual.assert_close_to(&expected, "columns");

    for _ in 0..4 {
        fixture.draw_frame(0.5);
    }
    let allocation_count = ALLOCATIONS.get();
    fixture.draw_frame(1.0);
    assert_eq!(ALLOCATIONS.get(), allocation_count, "a frame in which only time moves");
}

#[test]
fn an_objects_phase_equals_the_same_phase_of_its_material() {
    let mut fixture = RendererFixture::gamma();
    let images = [(Slot::Main, &TestImage::waves(1, 0.45)), (Slot::Flow, &TestImage::waves(2, 0.2))];
    // The jump makes whole cycles count too.
    let flow = Flow { speed: 0.5, jump: vec2(0.25, 0.1), ..Flow::default() };
    let material = add_material(&mut fixture.renderer, flow, &images);
    let object = fixture.renderer.add_object(fixture.quad, material, Mat4::IDENTITY).unwrap();
    for (time, phase) in [(0.3, 0.4), (0.3, -3.3), (479.0, 2.7)] {
        fixture.renderer.set_material(material, Flow { phase: phase.into(), ..flow }).unwrap();
        fixture.renderer.set_object_effects(object, ObjectEffects::default()).unwrap();
        let expected = fixture.render_image(time);
        fixture.renderer.set_material(material, flow).unwrap();
        fixture
            .renderer
            .set_object_effects(object, ObjectEffects { phase, ..ObjectEffects::default() })
            .unwrap();
        fixture.render_image(time).assert_close_to(&expected, &format!("phase {phase} at {time} s"));
    }
}

#[test]
fn invalid_object_effects_are_refused_and_change_nothing() {
    let mut fixture = RendererFixture::gamma();
    let material = add_material(&mut fixture.renderer, Texture {}, &[]);
    let object = fixture.renderer.add_object(fixture.quad, material, Mat4::IDENTITY).unwrap();
    let effects = ObjectEffects { opacity: f32::NAN, ..ObjectEffects::default() };
    let message = fixture.renderer.set_object_effects(object, effects).unwrap_err().to_string();
    assert!(message.contains("`opacity`"), "{message}");
    assert_eq!(fixture.renderer.object_effects(object).unwrap(), ObjectEffects::default());
    fixture.renderer.remove_object(object).unwrap();
    assert_matches!(
        fixture.renderer.set_object_effects(object, ObjectEffects::default()),
        Err(Error::Stale(_))
    );
}

#[test]
fn the_built_in_noise_dissolves_in_proportion_and_tiles() {
    let mut fixture = RendererFixture::gamma();
    let mut material = Material::from(Texture {});
    material.surface.tiling = vec2(2.0, 1.0);
    material.surface.offset = Vec2::NEG_ONE;
    let id = add_material(&mut fixture.renderer, material, &[]);
    fixture.renderer.add_object(fixture.quad, id, Mat4::IDENTITY).unwrap();
    for (dissolve, tolerance) in
        [(0.0, 0.0), (0.1, 0.1), (0.3, 0.1), (0.5, 0.1), (0.7, 0.1), (0.9, 0.1), (1.0, 0.0)]
    {
        material.surface.effects.dissolve = dissolve;
        fixture.renderer.set_material(id, material).unwrap();
        let removed = fixture.render_image(0.0).map(|texel| DVec4::splat(f64::from(texel.x < 0.5)));
        let fraction = removed.compute_mean().x;
        assert!(
            (fraction - f64::from(dissolve)).abs() <= tolerance,
            "dissolve {dissolve} removes {fraction}"
        );
        let shifted =
            TestImage::from_fn(removed.width, removed.height, |uv| removed.sample(uv + dvec2(0.5, 0.0)));
        assert!(removed.difference(&shifted).0 < 0.1, "dissolve {dissolve} differs between two tiles");
    }
}
