//! The shading cache gives the same image as plain shading, and is never needed.

use ash::vk::Format;
use flowmat::material::Flow;
use flowmat::mesh::Primitive;
use flowmat::renderer::Queues;
use glam::camera::rh::{proj::vulkan::perspective, view::look_at_mat4};
use glam::{DVec2, Mat4, Vec3, vec3};

use crate::gpu::fixture::RendererFixture;
use crate::gpu::heap::ALLOCATIONS;
use crate::gpu::host::add_layer;
use crate::gpu::shim::{DeviceProfile, Faults, Shim};
use crate::support::reference::{self, Layer};
use crate::support::test_image::TestImage;

/// Large enough for a tile to pay.
fn size() -> (usize, usize) {
    if crate::support::get_device_name() == "llvmpipe" { (1024, 576) } else { (3840, 2160) }
}

fn fixture(linear: bool) -> RendererFixture {
    RendererFixture::new(linear, size(), if linear { Format::R8G8B8A8_SRGB } else { Format::R8G8B8A8_UNORM })
}

fn tiled(layer: Layer, texels: usize) -> Layer {
    let main = TestImage::from_fn(texels, texels, |uv| layer.main.sample(uv)).quantize();
    Layer { main, tiling: DVec2::new(9.0, 7.0), offset: DVec2::new(0.3, -0.2), ..layer }
}

/// Nothing else that a frame makes is as large.
fn holds_a_tile(fixture: &mut RendererFixture, before: u64) -> bool {
    (0..4).for_each(|_| _ = fixture.draw_frame(0.0));
    fixture.renderer.memory().used > before + (600 << 10)
}

/// The memory in use with the layer out of view.
fn add_unseen(fixture: &mut RendererFixture, layer: &Layer) -> (flowmat::renderer::MaterialId, u64) {
    let (material, _) = fixture.add(layer);
    fixture.view.view = Mat4::from_translation(Vec3::X * 9.0);
    fixture.draw_frame(0.0);
    fixture.view.view = Mat4::IDENTITY;
    (material, fixture.renderer.memory().used)
}

#[test]
fn a_repeating_material_is_drawn_from_a_tile_that_follows_the_maths() {
    for (layer, linear) in [(Layer::flow(1), true), (Layer::flow(2), false), (Layer::water(3, 0.2), true)] {
        let (mut fixture, layer) = (fixture(linear), [tiled(layer, 128)]);
        let (_, before) = add_unseen(&mut fixture, &layer[0]);
        assert!(holds_a_tile(&mut fixture, before));
        fixture
            .render_image(7.0)
            .assert_close_to(&reference::render(&layer, size(), 7.0, linear), layer[0].blend);

        let before = ALLOCATIONS.get();
        fixture.draw_frame(8.0);
        assert_eq!(ALLOCATIONS.get(), before, "a frame in which only time moves");
    }
}

#[test]
fn a_material_that_stops_repeating_gives_up_its_tile() {
    let (mut fixture, mut layer) = (fixture(false), [tiled(Layer::flow(1), 128)]);
    let (id, before) = add_unseen(&mut fixture, &layer[0]);
    assert!(holds_a_tile(&mut fixture, before));

    let mut material = fixture.renderer.material(id).unwrap();
    material.kind = flowmat::material::Kind::Flow(Flow { main_tiling: [0.7; 2].into(), ..Flow::default() });
    fixture.renderer.set_material(id, material).unwrap();
    let reference::LayerKind::Flow { main_tiling, .. } = &mut layer[0].kind else { unreachable!() };
    *main_tiling = DVec2::splat(0.7);
    fixture
        .render_image(3.0)
        .assert_close_to(&reference::render(&layer, size(), 3.0, false), "after the change");
    assert!(!holds_a_tile(&mut fixture, before));
}

#[test]
fn switching_the_cache_frees_and_restores_the_tile_and_keeps_the_image() {
    let mut fixture = fixture(true);
    let layers = [tiled(Layer::flow(1), 128)];
    let (_, memory_without_tile) = add_unseen(&mut fixture, &layers[0]);
    let expected = reference::render(&layers, size(), 3.0, true);
    for is_enabled in [true, false, true] {
        fixture.renderer.set_shading_cache_enabled(is_enabled);
        assert_eq!(holds_a_tile(&mut fixture, memory_without_tile), is_enabled);
        fixture.render_image(3.0).assert_close_to(&expected, &format!("cache enabled: {is_enabled}"));
    }
    // A mesh that is no longer flat has no use for the tile.
    fixture.renderer.update_mesh(fixture.quad, &Primitive::Cube.into()).unwrap();
    assert!(!holds_a_tile(&mut fixture, memory_without_tile));
}

#[test]
fn whichever_call_fails_for_a_tile_the_frame_is_shaded_plainly() {
    let mut shim = Shim::new(DeviceProfile::Native);
    Faults::separate_blocks();
    let canvas = shim.host.create_canvas(size(), Format::R8G8B8A8_SRGB);
    let mut renderer = shim.renderer().unwrap();
    let view = canvas.add_flat_view(&mut renderer);
    let quad = renderer.add_mesh("quad", &Primitive::Quad.into()).unwrap();
    let material = add_layer(&mut renderer, &tiled(Layer::flow(1), 128));
    renderer.add_object(quad, material, Mat4::IDENTITY).unwrap();
    // For a material that does not repeat, the cache creates all that it needs but the tile.
    let tileable = renderer.material(material).unwrap();
    renderer.set_material(material, Flow { main_tiling: [0.7; 2].into(), ..Flow::default() }).unwrap();
    shim.host.draw_frame(&mut renderer, canvas, view, 3.0).unwrap();
    renderer.set_material(material, tileable).unwrap();
    renderer.set_shading_cache_enabled(false);
    shim.host.draw_frame(&mut renderer, canvas, view, 3.0).unwrap();
    let expected = shim.host.read(canvas.color, 0).downsample(4);

    let mut countdown = 0;
    let mut max_object_count = Shim::get_object_count();
    while Shim::get_tile_usage().is_none() {
        // Outlasts the delay that follows a failed allocation, and makes the cache select its paths again.
        renderer.set_shading_cache_enabled(false);
        for _ in 0..64 {
            shim.host.frame(0.0, |_, _, _| ());
        }
        renderer.set_shading_cache_enabled(true);
        Faults::arm(Some(countdown));
        shim.host.draw_frame(&mut renderer, canvas, view, 3.0).unwrap();
        Faults::arm(None);
        assert_eq!(Faults::take_injected().is_some(), Shim::get_tile_usage().is_none());
        shim.host
            .read(canvas.color, 0)
            .downsample(4)
            .assert_close_to(&expected, &format!("call {countdown}"));
        // What an attempt keeps is not created again, so the next one's calls are numbered anew.
        countdown = if Shim::get_object_count() > max_object_count { 0 } else { countdown + 1 };
        max_object_count = max_object_count.max(Shim::get_object_count());
    }
    let injected = Faults::get_snapshot().injected;
    for function in ["vkAllocateMemory", "vkCreateImage", "vkCreateGraphicsPipelines"] {
        assert!(injected.contains_key(function), "{function} never failed: {injected:?}");
    }
}

#[test]
fn a_tiled_view_survives_a_change_that_a_later_prepare_takes_in() {
    let (mut fixture, layer) = (fixture(false), [tiled(Layer::flow(1), 128)]);
    let (id, before) = add_unseen(&mut fixture, &layer[0]);
    assert!(holds_a_tile(&mut fixture, before));

    let RendererFixture { renderer, host, canvas, view, .. } = &mut fixture;
    let mut material = renderer.material(id).unwrap();
    material.surface.double_sided ^= true;
    #[expect(clippy::undocumented_unsafe_blocks, reason = "the validation layer checks every call")]
    host.frame(3.0, |device, commands, frame| unsafe {
        renderer.prepare(commands, frame, &[*view]).unwrap();
        renderer.set_material(id, material).unwrap();
        renderer.prepare(commands, frame, &[]).unwrap();
        canvas.pass(device, commands, || renderer.draw(commands, view.target, Queues::All)).unwrap();
    });
    host.read(canvas.color, 0)
        .assert_close_to(&reference::render(&layer, size(), 3.0, false), "in that frame");
}

#[test]
fn a_small_texture_that_warping_squeezes_stays_sharp_up_close() {
    for layer in [Layer::flow(1), Layer::water(2, 0.2)] {
        let layer = Layer { main: TestImage::white_noise(3, 32), ..layer };
        let [chosen, plain] = [true, false].map(|is_cache_enabled| {
            let mut fixture = fixture(true);
            fixture.renderer.set_shading_cache_enabled(is_cache_enabled);
            fixture.add(&layer);
            fixture.render_image(7.0)
        });
        assert!(plain.contrast() > 0.01);
        chosen.assert_close_to(&plain, layer.blend);
    }
}

/// Each image is compared with that of plain shading, so no switch between the paths is visible.
#[test]
fn a_ground_plane_looks_the_same_from_near_and_far() {
    let layer = Layer { tiling: DVec2::splat(16.0), ..tiled(Layer::flow(1), 1024) };
    let mut fixtures = [true, false].map(|is_cache_enabled| {
        let mut fixture = fixture(true);
        let renderer = &mut fixture.renderer;
        renderer.set_shading_cache_enabled(is_cache_enabled);
        let mesh = renderer.add_mesh("ground", &Primitive::Plane.into()).unwrap();
        let material = add_layer(renderer, &layer);
        renderer.add_object(mesh, material, Mat4::from_scale(Vec3::splat(100.0))).unwrap();
        fixture.view.projection = perspective(1.0, 16.0 / 9.0, 0.1, 300.0);
        fixture
    });
    let mut split = 0;
    for height in [0.5, 3.0, 8.0, 20.0, 45.0] {
        let [(draws, fast), (plain_draws, plain)] = fixtures.each_mut().map(|fixture| {
            fixture.view.view = look_at_mat4(vec3(3.0, height, 30.0), vec3(0.0, 0.0, 20.0), Vec3::Y);
            (fixture.draw_frame(2.0), fixture.render_image(2.0))
        });
        assert_eq!(plain_draws, 1);
        assert!(fast.difference(&plain).0 < 1.0);
        fast.downsample(8).assert_close_to(&plain.downsample(8), &format!("from a height of {height}"));
        split += u32::from(draws > 1);
    }
    assert!(split > 0, "no view was drawn by more than one path");
}
