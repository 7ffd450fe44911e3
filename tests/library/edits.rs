//! Small changes to a large state give what a fresh renderer gives.

use ash::vk::Format;
use flowmat::material::{Blend, Material, Pixels, Slot, Texels, Texture};
use flowmat::renderer::{MaterialId, ObjectId, TextureDesc, TextureId};
use glam::{DVec3, Mat4, vec3};
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::Index;

use crate::gpu::fixture::RendererFixture;
use crate::gpu::host::add_layer;
use crate::support::property::create_config;
use crate::support::reference::{Layer, decode};
use crate::support::test_image::TestImage;

fn add_textured_material(
    fixture: &mut RendererFixture,
    pixels: &Pixels,
    change: impl FnOnce(&mut Material),
) -> (MaterialId, TextureId) {
    let (mut material, renderer) = (Material::from(Texture {}), &mut fixture.renderer);
    change(&mut material);
    let texture = renderer.add_texture(&TextureDesc::color("main", pixels)).unwrap();
    (renderer.add_material("textured", material, &[(Slot::Main, texture)]).unwrap(), texture)
}

#[derive(Debug, Clone)]
enum ObjectEdit {
    Add,
    Remove,
    SetVisible(bool),
    HideAndShow,
    Move,
    /// Adds the only object of a rare material, or removes it.
    ToggleRare,
}

/// Generates an edit, the object and the material that it applies to, and a transform.
fn generate_edit() -> impl Strategy<Value = (ObjectEdit, Index, Index, Mat4)> {
    let edit = prop_oneof![
        3 => Just(ObjectEdit::Add),
        1 => Just(ObjectEdit::Remove),
        1 => any::<bool>().prop_map(ObjectEdit::SetVisible),
        1 => Just(ObjectEdit::HideAndShow),
        2 => Just(ObjectEdit::Move),
        1 => Just(ObjectEdit::ToggleRare),
    ];
    // Shrinking would give objects equal depths, whose order is undefined.
    let position = [-0.8f32..0.8, -0.5..0.5, 0.0..9.0].no_shrink();
    let transform = (position, prop::bool::weighted(0.025)).prop_map(|(position, is_mirrored)| {
        let width = if is_mirrored { -0.08 } else { 0.08 };
        Mat4::from_translation(position.into()) * Mat4::from_scale(vec3(width, 0.08, 1.0))
    });
    (edit, any::<Index>(), any::<Index>(), transform)
}

#[test]
fn a_few_objects_that_come_go_and_move_among_many_give_the_image_of_a_full_cull() {
    use Blend::*;
    // The last three are rare, so their groups come and go. Multiply makes the additive queue a sorted one.
    let blends = [Opaque, Opaque, Additive, Additive, Alpha, Alpha, Opaque, Multiply, Alpha];
    let generate_steps = vec(vec(generate_edit(), 1..5), 250);
    proptest!(create_config(1), |(initial in vec(generate_edit(), 500), steps in generate_steps)| {
        let mut fixtures = [(); 2].map(|()| RendererFixture::gamma());
        // Both renderers see the same calls, so they return the same ids.
        let [materials, _] = fixtures.each_mut().map(|fixture| {
            Vec::from_iter((0..).zip(blends).map(|(n, blend)| {
                let pixels = TestImage::solid([30 * n, 250 - 30 * n, 120 * (n % 3), 153]).to_pixels();
                add_textured_material(fixture, &pixels, |material| material.surface.blend = blend).0
            }))
        });
        let mut objects = vec![];
        let mut rare_object = None;
        for (step, edits) in [initial].into_iter().chain(steps).enumerate() {
            // Every other fifty steps add no sorted objects, and so only patch.
            let common_materials = &materials[..if step / 50 % 2 == 0 { 6 } else { 2 }];
            for (edit, object_index, material_index, transform) in edits {
                let edit = if step == 0 { ObjectEdit::Add } else { edit };
                let index = object_index.index(objects.len().max(1));
                let mut added = None;
                for RendererFixture { renderer, quad, .. } in &mut fixtures {
                    let mut add_object = |choices: &[MaterialId]| {
                        renderer.add_object(*quad, *material_index.get(choices), transform).unwrap()
                    };
                    match (&edit, rare_object) {
                        (ObjectEdit::Add, _) => added = Some(add_object(common_materials)),
                        (ObjectEdit::ToggleRare, None) => added = Some(add_object(&materials[6..])),
                        (ObjectEdit::ToggleRare, Some(object)) => renderer.remove_object(object).unwrap(),
                        (ObjectEdit::Remove, _) => renderer.remove_object(objects[index]).unwrap(),
                        (&ObjectEdit::SetVisible(is_visible), _) => {
                            renderer.set_visible(objects[index], is_visible).unwrap();
                        }
                        (ObjectEdit::HideAndShow, _) => {
                            renderer.set_visible(objects[index], false).unwrap();
                            renderer.set_visible(objects[index], true).unwrap();
                        }
                        (ObjectEdit::Move, _) => renderer.set_transform(objects[index], transform).unwrap(),
                    }
                }
                match edit {
                    ObjectEdit::ToggleRare => rare_object = added,
                    ObjectEdit::Remove => _ = objects.swap_remove(index),
                    _ => objects.extend(added),
                }
            }
            let [patched, culled] = &mut fixtures;
            // A camera that moves along its axis sees the same, but has to cull every object again.
            culled.view.view = Mat4::from_translation(vec3(0.0, 0.0, step as f32 * 1e-30));
            let (mean_error, _) = patched.render_image(0.0).difference(&culled.render_image(0.0));
            prop_assert_eq!(mean_error, 0.0, "step {}", step);
        }
    });
}

#[test]
fn updating_a_part_gives_the_mips_of_the_whole() {
    for (width, height) in [(256, 64), (200, 120), (131, 77)] {
        let mut random = fastrand::Rng::with_seed(1);
        let mut texels = Vec::from_iter((0..width * height).map(|_| [random.u8(..), 0, 0, 255]));
        let to_pixels = |texels: &[_]| Pixels::new(width, height, Texels::U8(texels.to_vec())).unwrap();
        let [mut updated, mut fresh] =
            [(); 2].map(|()| RendererFixture::new(false, (32, 32), Format::R8G8B8A8_UNORM));
        // A new texture's mips may be rounded otherwise than an update's.
        let add_updated_material = |fixture: &mut RendererFixture, pixels: &Pixels| {
            let (material, texture) = add_textured_material(fixture, pixels, |_| {});
            fixture.renderer.update_texture(texture, [0, 0], pixels).unwrap();
            (material, texture)
        };
        let (material, texture) = add_updated_material(&mut updated, &to_pixels(&texels));
        updated.draw_frame(0.0);
        for [x, y] in [[0, 0], [37, 15], [width - 23, height - 10]] {
            let part = Pixels::rgba8(23, 10, &[255; 23 * 10 * 4]).unwrap();
            updated.renderer.update_texture(texture, [x, y], &part).unwrap();
            (0..23 * 10).for_each(|n| texels[((y + n / 23) * width + x + n % 23) as usize] = [255; 4]);
        }
        let materials = [material, add_updated_material(&mut fresh, &to_pixels(&texels)).0];
        // Each doubling of the tiling reads the next level.
        for tiling in (0..9).map(|level| (1 << level) as f32 / 4.0) {
            let [actual, expected] =
                [(&mut updated, materials[0]), (&mut fresh, materials[1])].map(|(fixture, id)| {
                    let mut material = fixture.renderer.material(id).unwrap();
                    material.surface.tiling = glam::Vec2::splat(tiling);
                    fixture.renderer.set_material(id, material).unwrap();
                    let object = fixture.renderer.add_object(fixture.quad, id, Mat4::IDENTITY).unwrap();
                    let image = fixture.render_image(0.0);
                    fixture.renderer.remove_object(object).unwrap();
                    image
                });
            assert!(actual.difference(&expected).0 < 0.05, "{width}x{height}, tiled {tiling} times");
        }
    }
}

#[test]
fn the_staging_of_many_small_uploads_is_given_back() {
    let (mut fixture, pixels) = (RendererFixture::gamma(), TestImage::white_noise(1, 64).to_pixels());
    let texture = add_textured_material(&mut fixture, &pixels, |_| {}).1;
    (0..1000).for_each(|_| fixture.renderer.update_texture(texture, [0, 0], &pixels).unwrap());
    assert!(fixture.renderer.memory().used > 15 << 20);
    (0..24).for_each(|_| _ = fixture.draw_frame(0.0));
    assert!(fixture.renderer.memory().used < 2 << 20, "{:?}", fixture.renderer.memory());
}

#[test]
fn sixteen_bit_colours_are_decoded_and_their_alpha_is_not() {
    let mut fixture = RendererFixture::new(true, (4, 4), Format::R16G16B16A16_SFLOAT);
    let pixels = Pixels::new(1, 1, Texels::U16(vec![[1000, 30_000, 65_535, 20_000]])).unwrap();
    let (material, _) =
        add_textured_material(&mut fixture, &pixels, |material| material.surface.blend = Blend::Additive);
    let behind = fixture.render_image(0.0).texels[0];
    fixture.renderer.add_object(fixture.quad, material, Mat4::IDENTITY).unwrap();
    let added = (fixture.render_image(0.0).texels[0] - behind).truncate();
    let expected = decode(DVec3::new(1000.0, 30_000.0, 65_535.0) / 65535.0) * 20_000.0 / 65535.0;
    assert!(added.abs_diff_eq(expected, 5e-4), "{added} is not {expected}");
}

#[test]
fn an_srgb_texture_is_updated_only_with_pixels_of_its_own_precision() {
    let mut fixture = RendererFixture::new(true, (64, 64), Format::R8G8B8A8_SRGB);
    let [first, second] = [1, 2].map(|seed| TestImage::white_noise(seed, 64));
    let (material, texture) = add_textured_material(&mut fixture, &first.to_pixels(), |_| {});
    fixture.renderer.add_object(fixture.quad, material, Mat4::IDENTITY).unwrap();
    fixture.render_image(0.0).assert_close_to(&first, "as added");
    fixture.renderer.update_texture(texture, [0, 0], &second.to_pixels()).unwrap();
    fixture.render_image(0.0).assert_close_to(&second, "as updated");
    let sixteen_bit = Pixels::new(1, 1, Texels::U16(vec![[0; 4]])).unwrap();
    assert!(fixture.renderer.update_texture(texture, [0, 0], &sixteen_bit).is_err());
}

struct TrackedObject {
    id: ObjectId,
    material_index: usize,
    transform: Mat4,
    is_visible: bool,
}

/// Applies one edit a frame. Returns the objects that remain.
fn apply_edits_frame_by_frame(
    fixture: &mut RendererFixture,
    materials: &[MaterialId],
    edits: &[(ObjectEdit, Index, Index, Mat4)],
) -> Vec<TrackedObject> {
    let mut objects: Vec<TrackedObject> = vec![];
    for (step, (edit, object_index, material_index, transform)) in edits.iter().enumerate() {
        let renderer = &mut fixture.renderer;
        let transform = *transform * Mat4::from_scale(vec3(3.0, 2.5, 1.0));
        let index = object_index.index(objects.len().max(1));
        // The last quarter only moves objects, so that the draws are patched, not rebuilt.
        let edit = if 4 * step < 3 * edits.len() { edit } else { &ObjectEdit::Move };
        match *if objects.is_empty() { &ObjectEdit::Add } else { edit } {
            ObjectEdit::Add => {
                let material_index = material_index.index(materials.len());
                let id = renderer.add_object(fixture.quad, materials[material_index], transform).unwrap();
                objects.push(TrackedObject { id, material_index, transform, is_visible: true });
            }
            ObjectEdit::Remove => renderer.remove_object(objects.swap_remove(index).id).unwrap(),
            ObjectEdit::SetVisible(is_visible) => {
                objects[index].is_visible = is_visible;
                renderer.set_visible(objects[index].id, is_visible).unwrap();
            }
            ObjectEdit::Move => {
                objects[index].transform.w_axis = transform.w_axis;
                renderer.set_transform(objects[index].id, objects[index].transform).unwrap();
            }
            // The remaining edits replace the whole transform, which may mirror the object.
            ObjectEdit::HideAndShow | ObjectEdit::ToggleRare => {
                objects[index].transform = transform;
                renderer.set_transform(objects[index].id, transform).unwrap();
            }
        }
        fixture.draw_frame(1.0);
    }
    objects
}

#[test]
fn edits_on_any_frame_give_the_image_of_a_fresh_scene() {
    let layers =
        [Layer::flow(1), Layer::flow(2), Layer::water(3, 0.2), Layer { blend: "alpha", ..Layer::flow(4) }];
    proptest!(create_config(1), |(edits in vec(generate_edit(), 400))| {
        for material_count in [3, 4] {
            let mut edited = RendererFixture::gamma();
            let materials = layers.each_ref().map(|layer| add_layer(&mut edited.renderer, layer));
            let objects = apply_edits_frame_by_frame(&mut edited, &materials[..material_count], &edits);
            let mut fresh = RendererFixture::gamma();
            let materials = layers.each_ref().map(|layer| add_layer(&mut fresh.renderer, layer));
            for object in objects.iter().filter(|object| object.is_visible) {
                let material = materials[object.material_index];
                fresh.renderer.add_object(fresh.quad, material, object.transform).unwrap();
            }
            prop_assert!(edited.render_image(1.0).difference(&fresh.render_image(1.0)).0 < 0.01);
        }
    });
}
