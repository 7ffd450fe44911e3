//! A grid of cells with one material each, against the CPU reference.
#![allow(clippy::undocumented_unsafe_blocks, reason = "the validation layer checks every call")]

use ash::vk::Format;
use flowmat::Renderer;
use flowmat::material::{Blend, Crossfade, Flow, MAX_TIME, Material, Slot, Texture};
use flowmat::mesh::Primitive;
use flowmat::renderer::{MaterialId, MeshId, ObjectId, Queues, TextureDesc, TextureId};
use glam::{DVec2, Mat4, Vec3, Vec4, dvec2, dvec4};

use crate::gpu::fixture::RendererFixture;
use crate::gpu::heap::ALLOCATIONS;
use crate::gpu::shim::{DeviceProfile, Faults, Shim};
use crate::support::reference::{Layer, LayerKind};
use crate::support::test_image::TestImage;

const COLUMN_COUNT: usize = 4;
const CELL_COUNT: usize = COLUMN_COUNT * COLUMN_COUNT;
const SIZE: (usize, usize) = (384, 384);

fn get_cell_transform(cell: usize) -> Mat4 {
    let corner = dvec2((cell % COLUMN_COUNT) as f64, (cell / COLUMN_COUNT) as f64);
    let center = (corner + 0.5) / COLUMN_COUNT as f64 - 0.5;
    let scale = Vec3::splat(1.0 / COLUMN_COUNT as f32);
    Mat4::from_translation(center.as_vec2().extend(0.0)) * Mat4::from_scale(scale)
}

fn add_texture(renderer: &mut Renderer, image: &TestImage) -> TextureId {
    renderer.add_texture(&TextureDesc::data("shared", &image.to_pixels())).unwrap()
}

fn create_cell_flow(cell: usize) -> Flow {
    Flow { speed: 0.173 * (cell as f64 - 7.0), strength: 0.1 + 0.02 * cell as f32, ..Flow::default() }
}

fn get_cell_offset(cell: usize) -> DVec2 {
    dvec2(0.125, 0.3125) * cell as f64
}

/// Adds a material of `create_cell_flow` and an object for each cell.
fn add_grid(renderer: &mut Renderer, quad: MeshId) -> Vec<(MaterialId, ObjectId)> {
    let layer = Layer::flow(1);
    let LayerKind::Flow { map, .. } = &layer.kind else { unreachable!() };
    let textures =
        [(Slot::Main, add_texture(renderer, &layer.main)), (Slot::Flow, add_texture(renderer, map))];
    let mut cells = vec![];
    for cell in 0..CELL_COUNT {
        let mut material = Material::from(create_cell_flow(cell));
        material.surface.offset = get_cell_offset(cell).as_vec2();
        let material = renderer.add_material("cell", material, &textures).unwrap();
        cells.push((material, renderer.add_object(quad, material, get_cell_transform(cell)).unwrap()));
    }
    cells
}

fn render_grid_reference(time: f64) -> TestImage {
    let layers = Vec::from_iter((0..CELL_COUNT).map(|cell| {
        let mut layer = Layer { offset: get_cell_offset(cell), ..Layer::flow(1) };
        let LayerKind::Flow { speed, reach, .. } = &mut layer.kind else { unreachable!() };
        *speed = create_cell_flow(cell).speed;
        *reach = DVec2::splat(create_cell_flow(cell).strength.into());
        layer
    }));
    let shaders = Vec::from_iter(layers.iter().map(|layer| layer.shader(time, false)));
    TestImage::from_fn(SIZE.0, SIZE.1, |uv| {
        let position = uv * COLUMN_COUNT as f64;
        shaders[position.y as usize * COLUMN_COUNT + position.x as usize](position.fract_gl())
    })
}

fn create_fixture() -> RendererFixture {
    RendererFixture::new(false, SIZE, Format::R8G8B8A8_UNORM)
}

#[test]
fn one_draw_follows_the_maths_at_any_time_and_allocates_nothing() {
    let mut fixture = create_fixture();
    add_grid(&mut fixture.renderer, fixture.quad);
    for time in [0.0, 7.3, -41.7, 2.6e6 + 0.37, 0.999 * MAX_TIME, -0.999 * MAX_TIME] {
        fixture.render_image(time).assert_close_to(&render_grid_reference(time), &format!("at {time} s"));
    }
    let allocation_count = ALLOCATIONS.get();
    assert_eq!(fixture.draw_frame(8.0), 1);
    assert_eq!(ALLOCATIONS.get(), allocation_count);
}

/// Without a cross-fade, the phases 0 and 0.999 give different images.
#[test]
fn a_clock_at_a_whole_cycle_has_started_the_next() {
    let mut fixture = create_fixture();
    for (cell, (material, _)) in add_grid(&mut fixture.renderer, fixture.quad).into_iter().enumerate() {
        let flow = Flow { speed: 10.0 * (cell as f64 - 7.0), crossfade: Crossfade::None, ..Flow::default() };
        fixture.renderer.set_material(material, flow).unwrap();
    }
    let main = Layer::flow(1).main;
    let expected = TestImage::from_fn(SIZE.0, SIZE.1, |uv| main.sample(uv * COLUMN_COUNT as f64));
    for time in [0.0, 0.1, 0.3, -0.7, 1000.0] {
        fixture.render_image(time).assert_close_to(&expected, &format!("at {time} s"));
    }
    assert_eq!(fixture.draw_frame(0.0), 1);
}

#[test]
fn thousands_of_materials_and_sorted_objects_take_one_draw_each() {
    let mut fixture = create_fixture();
    let mut random = fastrand::Rng::with_seed(1);
    // Half of the objects are outside the view.
    let mut create_transform = || {
        let position = Vec3::new(2.0 * random.f32() - 1.0, random.f32() - 0.5, random.f32());
        Mat4::from_translation(position) * Mat4::from_scale(Vec3::splat(0.004))
    };
    for (blend, material_count, object_count) in [(Blend::Opaque, 2000, 2000), (Blend::Alpha, 8, 4000)] {
        let materials = Vec::from_iter((0..material_count).map(|index| {
            let mut material = Material::from(create_cell_flow(index));
            material.surface.blend = blend;
            fixture.renderer.add_material("", material, &[]).unwrap()
        }));
        for index in 0..object_count {
            fixture
                .renderer
                .add_object(fixture.quad, materials[index % material_count], create_transform())
                .unwrap();
        }
    }
    assert_eq!(fixture.draw_frame(0.0), 2);
}

#[test]
fn opaque_surfaces_at_one_depth_keep_their_order() {
    let mut fixture = create_fixture();
    let textures = [[255; 4], [255, 255, 0, 255]]
        .map(|codes| add_texture(&mut fixture.renderer, &TestImage::solid(codes)));
    // The two textures alternate, and the last surface has the first.
    for index in 0..=20 {
        let mut material = Material::from(Texture {});
        material.surface.effects.tint = Vec4::new(0.04 * index as f32, 0.4, 0.6, 1.0);
        let material =
            fixture.renderer.add_material("", material, &[(Slot::Main, textures[index % 2])]).unwrap();
        fixture.renderer.add_object(fixture.quad, material, get_cell_transform(0)).unwrap();
    }
    let actual = fixture.render_image(0.0).sample(DVec2::splat(0.1));
    assert!(actual.abs_diff_eq(dvec4(0.8, 0.4, 0.6, 1.0), 0.01), "{actual}");
}

#[test]
fn removing_materials_after_prepare_leaves_the_draw_intact() {
    let mut fixture = create_fixture();
    let cells = add_grid(&mut fixture.renderer, fixture.quad);
    let RendererFixture { renderer, host, canvas, view, .. } = &mut fixture;
    host.frame(3.0, |device, commands, frame| unsafe {
        renderer.prepare(commands, frame, &[*view]).unwrap();
        for &(material, object) in &cells[..CELL_COUNT - 1] {
            renderer.remove_object(object).unwrap();
            renderer.remove_material(material).unwrap();
        }
        canvas.pass(device, commands, || renderer.draw(commands, view.target, Queues::All)).unwrap();
    });
    host.read(canvas.color, 0).assert_close_to(&render_grid_reference(3.0), "in that frame");
    assert_eq!(fixture.draw_frame(3.0), 1);
}

#[test]
fn a_merged_draw_is_compiled_in_advance_fits_the_minimum_limits_and_survives_each_fault() {
    let mut shim = Shim::new(DeviceProfile::MinimumLimits);
    Faults::separate_blocks();
    let canvas = shim.host.create_canvas(SIZE, Format::R16G16B16A16_SFLOAT);
    let mut renderer = shim.renderer().unwrap();
    let view = canvas.add_flat_view(&mut renderer);
    let quad = renderer.add_mesh("quad", &Primitive::Quad.into()).unwrap();
    add_grid(&mut renderer, quad);
    renderer.compile(view.target).unwrap();
    let pipeline_count = Shim::get_pipeline_count();

    assert_eq!(Faults::fail_each(|| shim.host.draw_frame(&mut renderer, canvas, view, 3.0)), 1);
    assert!(Faults::get_snapshot().injected.contains_key("vkCreateBuffer"));
    assert_eq!(Shim::get_pipeline_count(), pipeline_count);
    shim.host.read(canvas.color, 0).assert_close_to(&render_grid_reference(3.0), "after the faults");
}
