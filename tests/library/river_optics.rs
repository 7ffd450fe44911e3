//! How a river reflects, refracts and absorbs the scene around it, against the laws of optics.
#![allow(clippy::undocumented_unsafe_blocks, reason = "the validation layer checks every call")]

use std::f32::consts::{FRAC_PI_2, FRAC_PI_4};

use flowmat::material::{Blend, Environment, Material, Quality, River, Slot, Texture};
use flowmat::mesh::{Mesh, Primitive, Vertex};
use glam::{DVec3, DVec4, Mat4, Vec3, Vec4, dvec2, vec3, vec4};

use crate::gpu::lit_scene::{
    LitScene, SIDE, STILL_FLOW, assert_color_near, create_darkness, create_level_transform,
    create_plain_river, create_transform,
};
use crate::support::test_image::TestImage;

const REFRACTIVE_INDEX: f32 = 1.333;
/// What passes the surface at normal incidence.
const TRANSMISSION: f64 = 0.97;

fn create_dark_scene() -> LitScene {
    let mut scene = LitScene::new();
    scene.set_environment(create_darkness());
    scene
}

fn create_double_sided(river: River) -> Material {
    let mut material = Material::from(river);
    material.surface.double_sided = true;
    material
}

#[test]
fn the_scene_is_reflected_where_a_mirror_would_show_it() {
    let mut scene = create_dark_scene();
    scene.set_camera([0.0, 0.6, 4.0], Vec3::ZERO, 45.0);
    scene.add_lake(River { reflectance: 1.0, ..create_plain_river() });
    scene.add_solid(Primitive::Cube, [255, 0, 0], create_transform([0.0, 0.2, -1.0], [1.0, 0.4, 0.2]));
    scene.add_solid(Primitive::Cube, [0, 255, 0], create_transform([0.0, 0.7, -1.0], [1.0, 0.6, 0.2]));
    let mirrored_points =
        [[0.4, -0.1, -0.9], [0.0, -0.33, -0.9], [0.0, -0.47, -0.9], [0.6, -0.3, -0.9], [0.0, -1.1, -0.9]];
    let mirrored_colors = [DVec3::X, DVec3::X, DVec3::Y, DVec3::ZERO, DVec3::ZERO];
    for (quality, expected_colors) in [
        (Quality::High, mirrored_colors),
        (Quality::Medium, mirrored_colors),
        (Quality::Low, [DVec3::ZERO; 5]),
    ] {
        scene.fixture.renderer.set_quality(scene.fixture.view.target, quality).unwrap();
        for (actual, expected) in scene.render_points(mirrored_points).into_iter().zip(expected_colors) {
            assert_color_near(actual, expected, 0.02);
        }
    }
}

#[test]
fn a_reflection_that_leaves_the_screen_fades_to_the_sky() {
    let mut scene = create_dark_scene();
    scene.set_camera([0.0, 1.0, 4.0], [0.0, 0.0, 0.5], 45.0);
    scene.add_lake(River { reflectance: 1.0, ..create_plain_river() });
    scene.add_solid(Primitive::Quad, [255; 3], create_transform([0.0, 0.0, -2.0], [40.0, 40.0, 1.0]));
    let image = scene.render();
    let column = Vec::from_iter(image.texels.iter().skip(SIDE / 2).step_by(SIDE).map(|texel| texel.x));
    assert!(column[SIDE / 2] > 0.99 && column[SIDE - 1] < 0.01, "{column:?}");
    // The weight is a smoothstep of where the ray hits the wall, over a tenth of the viewport at its upper edge.
    let view = scene.fixture.view;
    let world_from_clip = (view.projection * view.view).inverse();
    let eye = view.view.inverse().w_axis.truncate();
    for (row, &actual) in column.iter().enumerate().skip(SIDE / 2) {
        let clip_y = 2.0 * (row as f32 + 0.5) / SIDE as f32 - 1.0;
        let direction = world_from_clip.project_point3(vec3(0.0, clip_y, 0.5)) - eye;
        let mirrored_hit = eye + direction * ((-2.0 - eye.z) / direction.z);
        let edge_distance = 1.0 - scene.project(mirrored_hit.with_y(-mirrored_hit.y)).y;
        let [min, max] = [-0.015, 0.015].map(|margin| {
            let progress = ((edge_distance + margin + 0.08) / 0.1).clamp(0.0, 1.0);
            progress * progress * (3.0 - 2.0 * progress)
        });
        assert!((min - 0.01..=max + 0.01).contains(&actual), "row {row}: {actual}; expected {min} to {max}");
    }
    assert!(column.iter().filter(|value| (0.05..0.95).contains(*value)).count() >= 3, "{column:?}");
}

#[test]
fn the_image_depends_on_neither_the_projections_convention_nor_the_distance_from_the_origin() {
    let mut scene = LitScene::new();
    scene.set_environment(Environment { sun_direction: vec3(0.0, 0.8, -1.0), ..Environment::default() });
    let camera_position = vec3(0.0, 1.0, 1.0);
    scene.set_camera(camera_position, Vec3::ZERO, 40.0);
    // Unlike a look-at matrix, this one holds any x without rounding, so only the renderer's error is measured.
    let create_view_matrix =
        |position: Vec3| Mat4::from_rotation_x(FRAC_PI_4) * Mat4::from_translation(-position);
    scene.fixture.view.view = create_view_matrix(camera_position);
    let transforms = [0.0, -0.5].map(|height| create_transform([0.0, height, 0.0], [4.0, 1.0, 4.0]));
    let river = River { clarity: 2.0, roughness: 0.1, foam_amount: 0.0, ..River::default() };
    let objects = [
        scene.add_object(Primitive::Plane, river, &[], transforms[0]).1,
        scene
            .add_object(
                Primitive::Plane,
                Texture {},
                &[(Slot::Main, &TestImage::white_noise(1, 32))],
                transforms[1],
            )
            .1,
    ];
    let expected = scene.render();
    let upright_view = scene.fixture.view;
    let assert_similar = |actual: &TestImage, description: &str| {
        let (mean_error, _) = actual.difference(&expected);
        assert!(mean_error < 1.0, "{description}: the mean error is {mean_error} codes");
    };

    // Android's pre-rotation turns clip space by a quarter.
    scene.fixture.view.projection = Mat4::from_rotation_z(FRAC_PI_2) * upright_view.projection;
    let rotated = scene.render();
    assert_similar(
        &TestImage::from_fn(SIDE, SIDE, |uv| rotated.sample(dvec2(uv.y, 1.0 - uv.x))),
        "pre-rotation",
    );

    // Lengyel's oblique near plane replaces the row that gives depth.
    let mut rows = upright_view.projection.transpose();
    rows.z_axis = vec4(0.1, 0.15, -0.6, -0.2);
    scene.fixture.view.projection = rows.transpose();
    assert_similar(&scene.render(), "an oblique near plane");

    let offset = Vec3::X * 100_000.0;
    scene.fixture.view.view = create_view_matrix(camera_position + offset);
    scene.fixture.view.projection = upright_view.projection;
    for (object, transform) in objects.into_iter().zip(transforms) {
        scene.fixture.renderer.set_transform(object, Mat4::from_translation(offset) * transform).unwrap();
    }
    scene.render().assert_close_to(&expected, "100 km from the origin");
}

#[test]
fn from_below_the_air_shows_inside_snells_window_and_only_the_water_absorbs() {
    let mut scene = LitScene::new();
    scene.set_environment(Environment {
        sky_color: Vec4::ONE,
        horizon_color: Vec4::ONE,
        sky_intensity: 1.0,
        ..create_darkness()
    });
    let (lake, _) = scene.add_lake(create_double_sided(create_plain_river()));
    scene.add_solid(Primitive::Plane, [255, 0, 0], create_level_transform(-3.0));
    scene.add_solid(Primitive::Cube, [0, 255, 0], create_transform([0.0, 9.0, 0.0], [8.0, 1.0, 8.0]));
    // The path under water counts for 0.3 of its length.
    let get_transmittance = |path_length: f64| 0.5f64.powf(0.3 * path_length);

    scene.set_camera([0.0, -1.0, 0.0], Vec3::ZERO, 110.0);
    let critical_angle = REFRACTIVE_INDEX.recip().asin();
    let [inside_x, outside_x] = [-0.04, 0.02].map(|offset| (critical_angle + offset).tan());
    let [above] = scene.render_points([[0.0; 3]]);
    // Towards the surface, the water scatters a tenth of `shallow_color`.
    let in_scattering = 0.1 * (1.0 - get_transmittance(1.0));
    assert_color_near(above, DVec3::Y * TRANSMISSION * get_transmittance(1.0) + in_scattering, 0.01);
    // Clear water scatters nothing, so only the sky is blue.
    scene.set_material(lake, create_double_sided(River { clarity: 1e4, ..create_plain_river() }));
    let [inside, outside] = scene.render_points([[inside_x, 0.0, 0.0], [outside_x, 0.0, 0.0]]);
    assert!(inside.z > 0.7 && outside.z < 0.01, "{inside} inside the window and {outside} outside it");
    scene.set_material(lake, create_double_sided(create_plain_river()));

    // The sunlight's path to the bed counts half as much again.
    scene.set_camera([0.0, -1.0, 0.0], Vec3::NEG_Y * 3.0, 40.0);
    assert_color_near(
        scene.render_points([[0.0, -3.0, 0.0]])[0],
        DVec3::X * get_transmittance(2.0 + 1.5),
        0.01,
    );
    scene.set_camera([30.0, -1.0, 0.0], [19.0, -3.0, 0.0], 40.0);
    assert_color_near(scene.render_points([[19.0, -3.0, 0.0]])[0], DVec3::X, 1e-3);
}

#[test]
fn a_transparent_object_is_absorbed_by_its_own_depth() {
    let mut scene = create_dark_scene();
    scene.set_camera([0.0, 3.0, 0.0], Vec3::ZERO, 40.0);
    scene.add_lake(create_plain_river());
    scene.add_solid(Primitive::Plane, [0; 3], create_level_transform(-20.0));
    let red = TestImage::solid([255, 0, 0, 153]);
    let (material, object) =
        scene.add_object(Primitive::Plane, Texture {}, &[(Slot::Main, &red)], Mat4::IDENTITY);
    for blend in [Blend::Alpha, Blend::Additive] {
        let mut transparent = Material::from(Texture {});
        transparent.surface.blend = blend;
        scene.set_material(material, transparent);
        for (height, visibility) in
            [(1.0, 1.0), (-1.0, TRANSMISSION / 2.0), (-2.0, TRANSMISSION / 4.0), (-21.0, 0.0)]
        {
            scene.fixture.renderer.set_transform(object, Mat4::from_translation(Vec3::Y * height)).unwrap();
            assert_color_near(scene.render_points([[0.0; 3]])[0], DVec3::X * 0.6 * visibility, 0.005);
        }
    }
}

#[test]
fn a_lake_shows_through_a_sheet_whichever_is_sorted_first() {
    let mut scene = create_dark_scene();
    scene.set_camera([0.0, 1.0, 4.0], [0.0, 0.5, 1.0], 40.0);
    scene.add_solid(Primitive::Plane, [255; 3], create_level_transform(-1.0));
    let emissive = River { emission: vec4(0.0, 1.0, 0.0, 1.0), clarity: 1e-3, ..create_plain_river() };
    let white = TestImage::solid([255; 4]);
    let (_, lake) = scene.add_object(Primitive::Plane, emissive, &[(Slot::Main, &white)], Mat4::IDENTITY);
    let sheet = River { clarity: 1e4, falls: 0.0, ..create_plain_river() };
    scene.add_object(Primitive::Quad, sheet, &[], Mat4::from_translation(vec3(0.0, 0.5, 1.0)));
    for center_z in [-5.0, 4.0] {
        let transform = create_transform([0.0, 0.0, center_z], [40.0, 1.0, 40.0]);
        scene.fixture.renderer.set_transform(lake, transform).unwrap();
        assert_color_near(scene.render_points([[0.0, 0.5, 1.0]])[0], DVec3::Y * TRANSMISSION, 0.01);
    }
}

#[test]
fn a_lake_shows_through_a_sheet_of_the_same_mesh() {
    let mut scene = create_dark_scene();
    scene.set_camera([0.0, 1.0, 4.0], [0.0, 0.5, 1.0], 40.0);
    scene.add_solid(Primitive::Plane, [0; 3], create_level_transform(-1.0));
    let emissive =
        River { emission: vec4(0.0, 0.5, 0.0, 1.0), clarity: 1e4, falls: 0.0, ..create_plain_river() };
    let parts = [
        (Primitive::Quad, Mat4::from_translation(vec3(0.0, 0.5, 1.0))),
        (Primitive::Plane, create_level_transform(0.0)),
    ];
    let mut vertices = vec![];
    let mut triangles = vec![];
    for (primitive, transform) in parts {
        let part = Mesh::from(primitive);
        let base = vertices.len() as u32;
        triangles.extend(part.triangles().iter().map(|triangle| triangle.map(|index| base + index)));
        for vertex in part.vertices() {
            vertices.push(Vertex { position: transform.transform_point3(vertex.position), ..*vertex });
        }
    }
    let mesh = Mesh::new(vertices, triangles).unwrap();
    scene.add_object(mesh, emissive, &[(Slot::Main, &TestImage::solid([255; 4]))], Mat4::IDENTITY);
    let [through_sheet, lake] = scene.render_points([[0.0, 0.5, 1.0], [0.8, 0.0, 1.0]]);
    assert!(lake.y > 0.2, "{lake}");
    assert_color_near(through_sheet, lake * (1.0 + TRANSMISSION), 0.01);
}

/// Renders rippled, double-sided water on `mesh` over a red bed.
fn render_rippled_lake(mesh: Mesh, eye_height: f32, compile_thread_count: usize) -> TestImage {
    let mut scene = LitScene::new();
    unsafe { scene.fixture.renderer.set_compile_thread_count(compile_thread_count) };
    scene.set_camera([0.0, eye_height, 4.0], Vec3::ZERO, 45.0);
    scene.add_solid(Primitive::Plane, [200, 40, 40], create_level_transform(-1.0));
    let river = create_double_sided(River { scene_reflection: 0.0, ..River::default() });
    scene.add_object(
        mesh,
        river,
        &[(Slot::Flow, &TestImage::solid(STILL_FLOW))],
        create_level_transform(0.0),
    );
    scene.render()
}

#[test]
fn the_shader_for_planar_meshes_matches_the_general_one_from_both_sides() {
    let plane = Mesh::from(Primitive::Plane);
    // No triangle uses the vertex that leaves the plane.
    let vertices = [plane.vertices(), &[Vertex { position: Vec3::Y, ..plane.vertices()[0] }]].concat();
    let non_planar = Mesh::new(vertices, plane.triangles().into()).unwrap();
    for eye_height in [2.0, -0.5] {
        let expected = render_rippled_lake(non_planar.clone(), eye_height, 1);
        render_rippled_lake(plane.clone(), eye_height, 1).assert_close_to(&expected, "the planar mesh");
    }
}

#[test]
fn pipelines_from_several_threads_draw_the_same_image() {
    let [expected, actual] = [1, 4].map(|count| render_rippled_lake(Primitive::Plane.into(), 2.0, count));
    assert_eq!(actual.texels, expected.texels);
}

#[test]
fn without_a_backdrop_the_depth_map_gives_the_opacity() {
    let mut scene = create_dark_scene();
    scene.set_camera([0.0, 30.0, 0.0], Vec3::ZERO, 10.0);
    unsafe { scene.fixture.renderer.set_backdrop(scene.fixture.view.target, None) }.unwrap();
    scene.add_solid(Primitive::Plane, [255; 3], create_level_transform(-5.0));
    let depths = TestImage::from_fn(6, 1, |uv| DVec4::splat((uv.x * 3.0).floor() / 2.0));
    let mut material = Material::from(River { backdrop: false, clarity: 0.5, ..create_plain_river() });
    material.surface.blend = Blend::Alpha;
    let transform = Mat4::from_scale(vec3(3.0, 1.0, 3.0));
    let (id, _) = scene.add_object(Primitive::Plane, material, &[(Slot::Depth, &depths)], transform);
    let points = [[-1.0, 0.0, 0.0], [0.0; 3], [1.0, 0.0, 0.0]];
    for (actual, expected) in
        scene.render_points(points).into_iter().zip([1.0, TRANSMISSION / 2.0, TRANSMISSION / 4.0])
    {
        assert_color_near(actual, DVec3::splat(expected), 0.01);
    }

    material.surface.blend = Blend::Opaque;
    scene.set_material(id, material);
    assert_eq!(scene.render_points(points), [DVec3::ONE, DVec3::ZERO, DVec3::ZERO]);
}

#[test]
fn caustics_redistribute_the_suns_light_on_the_bed() {
    let mut scene = LitScene::new();
    scene.set_camera([0.0, 3.0, 0.0], Vec3::ZERO, 40.0);
    scene.add_solid(Primitive::Plane, [128; 3], create_level_transform(-0.3));
    let river = River { clarity: 1e3, ripples: 0.5, caustics: 1.0, ..create_plain_river() };
    let flow_map = TestImage::solid(STILL_FLOW);
    scene.add_object(
        Primitive::Plane,
        river,
        &[(Slot::Flow, &flow_map)],
        Mat4::from_scale(vec3(4.0, 1.0, 4.0)),
    );
    scene.set_environment(create_darkness());
    let without_sun = scene.render();
    scene.set_environment(Environment { sun_intensity: 1e-2, ..create_darkness() });
    let with_sun = scene.render();
    assert!(without_sun.contrast() < 0.002 && with_sun.contrast() > 0.1, "{}", with_sun.contrast());
    assert_color_near(with_sun.compute_mean().truncate(), without_sun.compute_mean().truncate(), 0.04);
}

#[test]
fn the_bank_is_dark_only_up_to_the_wet_height() {
    let mut scene = create_dark_scene();
    scene.set_camera([0.0, 2.0, 3.0], Vec3::ZERO, 40.0);
    scene.add_solid(Primitive::Quad, [255; 3], Mat4::from_scale(Vec3::splat(4.0)));
    let (lake, _) = scene.add_lake(River { wet_height: 0.5, ..create_plain_river() });
    let points = [[0.0, 0.05, 0.0], [0.0, 0.55, 0.0]];
    let [wet, dry] = scene.render_points(points);
    assert_color_near(wet, DVec3::splat(0.55), 0.01);
    assert_eq!(dry, DVec3::ONE);
    scene.set_material(lake, create_plain_river());
    assert_eq!(scene.render_points(points), [DVec3::ONE; 2]);
}
