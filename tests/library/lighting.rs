//! The light that a host gives a target, against closed forms and the model in double precision.
#![allow(clippy::undocumented_unsafe_blocks, reason = "the validation layer checks every call")]

use std::assert_matches;
use std::f32::consts::{FRAC_PI_2, PI};
use std::f64::consts::TAU;

use ash::vk::{Format, ImageView};
use flowmat::Error;
use flowmat::material::{Blend, Environment, Lit, Material, PointLight, Quality, River, Slot, Texture};
use flowmat::mesh::Primitive;
use flowmat::renderer::{Depth, EnvironmentMap, PlanarReflection, SunShadow};
use glam::camera::rh::proj::vulkan::orthographic;
use glam::camera::rh::view::look_at_mat4;
use glam::{DVec2, DVec3, DVec4, Mat4, Quat, Vec3, Vec4, dvec2, dvec3, dvec4, vec3, vec4};

use crate::gpu::lit_scene::{
    LitScene, SIDE, assert_color_near, create_darkness, create_level_transform, create_plain_river,
};
use crate::support::lighting_reference::{LightingReference, SurfaceSample};
use crate::support::reference::encode;
use crate::support::test_image::TestImage;

const MATTE: Lit = Lit { color: Vec4::ONE, roughness: 1.0, translucency: 0.0 };

fn create_mirror() -> River {
    River { reflectance: 1.0, ..create_plain_river() }
}

#[test]
fn sun_sky_point_lights_and_fog_match_the_reference() {
    let mut scene = LitScene::new();
    scene.set_camera([0.0, 2.0, 0.0], Vec3::ZERO, 90.0);
    let lighting = LightingReference {
        environment: Environment {
            sun_direction: vec3(0.5, 0.8, -0.2),
            sun_color: vec4(1.0, 0.7, 0.4, 1.0),
            sun_intensity: 1.5,
            sky_intensity: 0.6,
            ambient_color: vec4(0.1, 0.3, 0.1, 1.0),
            up: vec3(0.6, 1.0, 0.0),
            fog_color: vec4(0.6, 0.2, 0.5, 1.0),
            fog_density: 0.12,
            ..Environment::default()
        },
        point_lights: vec![
            PointLight { position: vec3(-1.0, 0.8, 1.0), color: Vec3::X, intensity: 1.0, range: 2.0 },
            PointLight {
                position: vec3(1.0, 1.0, 0.5),
                color: vec3(0.2, 0.5, 1.0),
                intensity: 2.0,
                range: 9.0,
            },
        ],
    };
    scene.set_environment(lighting.environment);
    scene.fixture.renderer.set_point_lights(scene.fixture.view.target, &lighting.point_lights).unwrap();
    let (material, _) = scene.add_object(Primitive::Plane, MATTE, &[], create_level_transform(0.0));
    for roughness in [0.5, 1.0] {
        scene.set_material(material, Lit { color: vec4(0.5, 0.5, 0.5, 1.0), roughness, ..MATTE });
        let expected = TestImage::from_fn(SIDE, SIDE, |uv| {
            let position = dvec3(uv.x - 0.5, 0.0, 0.5 - uv.y) * 4.0;
            let to_eye = DVec3::Y * 2.0 - position;
            let surface = SurfaceSample {
                position,
                normal: DVec3::Y,
                geometric_normal: DVec3::Y,
                to_eye: to_eye.normalize(),
                albedo: DVec3::splat(0.214),
                roughness: f64::from(roughness).powi(2),
                reflectance: 0.04,
                diffuse_wrap: 0.0,
            };
            encode(lighting.apply_fog(lighting.shade(&surface).color, to_eye.length())).extend(1.0)
        });
        let actual = scene.render().map(|color| encode(color.truncate()).extend(1.0));
        actual.assert_close_to(&expected, &format!("roughness {roughness}"));
    }
}

#[test]
fn fog_fades_each_blend_to_its_neutral_color() {
    let mut scene = LitScene::new();
    scene.set_camera([0.0, 2.0, 0.0], Vec3::ZERO, 30.0);
    scene.set_environment(Environment {
        fog_color: vec4(1.0, 0.0, 0.0, 1.0),
        fog_density: 0.5,
        ..create_darkness()
    });
    scene.add_solid(Primitive::Plane, [0, 255, 0], create_level_transform(0.0));
    let blue = TestImage::solid([0, 0, 255, 255]);
    let (layer, _) =
        scene.add_object(Primitive::Plane, Texture {}, &[(Slot::Main, &blue)], create_level_transform(1.0));
    let transmittance = (-0.5f64).exp();
    let ground = DVec3::X.lerp(DVec3::Y, transmittance.powi(2));
    for (blend, expected) in [
        (Blend::Alpha, DVec3::X.lerp(DVec3::Z, transmittance)),
        (Blend::Additive, ground + DVec3::Z * transmittance),
        (Blend::Multiply, ground * DVec3::ONE.lerp(DVec3::Z, transmittance)),
    ] {
        let mut material = Material::from(Texture {});
        material.surface.blend = blend;
        scene.set_material(layer, material);
        assert_color_near(scene.render_points([[0.0; 3]])[0], expected, 0.003);
    }
}

/// A radiance that is linear in the direction. Its irradiance is pi times that of two thirds of the normal.
fn get_linear_radiance(direction: DVec3) -> DVec3 {
    0.5 + 0.45 * direction
}

fn create_equirectangular_map(get_radiance: impl Fn(DVec3) -> DVec3) -> TestImage {
    TestImage::from_fn(128, 64, |uv| {
        let azimuth = DVec2::from_angle((uv.x - 0.5) * TAU);
        let elevation = DVec2::from_angle((uv.y - 0.5) * TAU / 2.0);
        get_radiance(dvec3(azimuth.y * elevation.x, elevation.y, -azimuth.x * elevation.x)).extend(1.0)
    })
}

/// Returns the colours of a mirror and of a matte surface that face `normal`, seen along it.
fn probe_environment(scene: &mut LitScene, normal: Vec3) -> [DVec3; 2] {
    scene.set_camera(normal * 2.0, Vec3::ZERO, 10.0);
    let transform = Mat4::from_quat(Quat::from_rotation_arc(Vec3::Z, normal));
    [Material::from(create_mirror()), MATTE.into()].map(|material| {
        let (_, object) = scene.add_object(Primitive::Quad, material, &[], transform);
        let [color] = scene.render_points([[0.0; 3]]);
        scene.fixture.renderer.remove_object(object).unwrap();
        color
    })
}

#[test]
fn an_equirectangular_map_gives_its_radiance_and_its_irradiance() {
    let mut scene = LitScene::new();
    let target = scene.fixture.view.target;
    let texture = scene.add_data_texture(&TestImage::from_fn(128, 64, |_| DVec4::W));
    unsafe {
        scene.fixture.renderer.set_environment_map(target, Some(EnvironmentMap::Equirectangular(texture)))
    }
    .unwrap();
    scene.render();
    let pixels = create_equirectangular_map(get_linear_radiance).to_pixels();
    scene.fixture.renderer.update_texture(texture, [0, 0], &pixels).unwrap();

    let mut random = fastrand::Rng::with_seed(1);
    for up in [Vec3::Y, Vec3::Y, Vec3::Y, Vec3::Z, Vec3::Z] {
        scene.set_environment(Environment { sky_intensity: 2.0, up, ..create_darkness() });
        let normal = (vec3(random.f32(), random.f32(), random.f32()) - 0.5).normalize();
        let map_direction = (Quat::from_rotation_arc(up, Vec3::Y) * normal).as_dvec3();
        let [mirror, matte] = probe_environment(&mut scene, normal);
        assert_color_near(mirror / 2.0, get_linear_radiance(map_direction), 0.015);
        assert_color_near(matte / 2.0, get_linear_radiance(map_direction * 2.0 / 3.0), 0.04);
    }
    assert_matches!(scene.fixture.renderer.remove_texture(texture), Err(Error::InUse("texture")));
    scene.fixture.renderer.remove_target(target).unwrap();
    scene.fixture.renderer.remove_texture(texture).unwrap();
}

#[test]
fn a_cube_map_gives_its_faces_and_their_form_factors() {
    // The form factor from a cube's centre to the face that a surface faces.
    const FACING_FORM_FACTOR: f64 = 0.5541;
    let mut scene = LitScene::new();
    scene.set_environment(Environment { sky_intensity: 1.0, ..create_darkness() });
    let cube =
        scene.fixture.host.create_cube([Vec3::X, Vec3::ZERO, Vec3::Y, Vec3::ZERO, Vec3::Z, Vec3::ZERO]);
    let map = Some(EnvironmentMap::Cube(cube));
    unsafe { scene.fixture.renderer.set_environment_map(scene.fixture.view.target, map) }.unwrap();
    for normal in Vec3::AXES {
        let [mirror, matte] = probe_environment(&mut scene, normal);
        assert_color_near(mirror, normal.as_dvec3(), 0.01);
        let side_form_factor = (1.0 - FACING_FORM_FACTOR) / 4.0;
        let expected = side_form_factor + normal.as_dvec3() * (FACING_FORM_FACTOR - side_form_factor);
        assert_color_near(matte, expected, 0.05);
    }
}

#[test]
fn roughness_blurs_and_dims_the_reflection() {
    let mut scene = LitScene::new();
    scene.set_environment(Environment { sky_intensity: 1.0, ..create_darkness() });
    let stripes =
        create_equirectangular_map(|direction| DVec3::splat(0.5 + 0.5 * (20.0 * direction.x).sin()));
    let map = Some(EnvironmentMap::Equirectangular(scene.add_data_texture(&stripes)));
    unsafe { scene.fixture.renderer.set_environment_map(scene.fixture.view.target, map) }.unwrap();
    let (lake, _) = scene.add_lake(create_plain_river());
    scene.set_camera([0.0, 1.0, 5.0], Vec3::ZERO, 20.0);
    let measurements = [0.02, 0.2, 1.0].map(|roughness| {
        scene.set_material(lake, River { roughness, clarity: 1e-3, ..create_plain_river() });
        let image = scene.render();
        let row = TestImage::from_fn(SIDE, 1, |uv| image.sample(dvec2(uv.x, 0.5)));
        dvec2(row.compute_mean().x, row.contrast() / row.compute_mean().x)
    });
    let [smooth, medium, rough] = measurements;
    assert!(smooth.cmpgt(medium * 1.2).all() && medium.x > rough.x, "{measurements:?}");
    assert!((rough.x - 0.03 * 0.5).abs() < 0.003 && rough.y < 0.05, "{measurements:?}");
}

#[test]
fn a_shadow_map_or_a_mask_removes_only_the_sun() {
    let mut scene = LitScene::new();
    let target = scene.fixture.view.target;
    scene.set_camera([0.0, 4.0, 0.0], Vec3::ZERO, 90.0);
    scene.add_object(Primitive::Plane, MATTE, &[], create_level_transform(0.0));
    let environment = Environment { sun_direction: Vec3::Y, ..Environment::default() };
    scene.set_environment(Environment { sun_intensity: 0.0, ..environment });
    let [shadowed] = scene.render_points([[0.0; 3]]);
    scene.set_environment(environment);
    let [lit] = scene.render_points([[0.0; 3]]);

    // The map spans -2 to 2, with the ground at depth 0.5 and an occluder over the quadrant of -X and -Z.
    let sun_view = look_at_mat4(Vec3::Y, Vec3::ZERO, Vec3::NEG_Z);
    let is_occluded = |uv: DVec2| uv.x < 0.5 && uv.y > 0.5;
    let mut upload = |side, inside, outside| {
        let image =
            TestImage::from_fn(side, side, |uv| DVec4::splat(if is_occluded(uv) { inside } else { outside }));
        scene.fixture.host.upload(&image, Format::R8G8B8A8_UNORM).view
    };
    let create_projection = |near, far| orthographic(-2.0, 2.0, -2.0, 2.0, near, far) * sun_view;
    let shadows = [
        (
            SunShadow::from_map(upload(32, 0.3, 0.6), create_projection(0.0, 2.0), Depth::Normal),
            Quality::High,
        ),
        (
            SunShadow::from_map(upload(32, 0.7, 0.4), create_projection(2.0, 0.0), Depth::Reversed),
            Quality::Low,
        ),
        (SunShadow::from_mask(upload(SIDE, 0.0, 1.0)), Quality::High),
    ];
    for (index, (shadow, quality)) in shadows.into_iter().enumerate() {
        unsafe { scene.fixture.renderer.set_sun_shadow(target, Some(shadow)) }.unwrap();
        scene.fixture.renderer.set_quality(target, quality).unwrap();
        let [inside, right, below, edge, outside] = scene.render_points([
            [-1.0, 0.0, -1.0],
            [1.0, 0.0, -1.0],
            [-1.0, 0.0, 1.0],
            [0.0, 0.0, -1.0],
            [-3.0, 0.0, -3.0],
        ]);
        assert_color_near(inside, shadowed, 0.02);
        assert_color_near(right, lit, 0.02);
        assert_color_near(below, lit, 0.02);
        assert_color_near(edge, lit.midpoint(shadowed), 0.02);
        assert_color_near(outside, if index == 2 { shadowed } else { lit }, 0.03);
    }
}

#[test]
fn the_wide_shadow_filter_is_a_box_of_three_texels() {
    const MAP_SIDE: usize = 16;
    let mut scene = LitScene::new();
    scene.set_camera([0.0, 2.0, 0.0], Vec3::ZERO, 90.0);
    scene.add_object(Primitive::Plane, MATTE, &[], create_level_transform(0.0));
    scene.set_environment(Environment { sun_direction: Vec3::Y, sun_intensity: PI, ..create_darkness() });
    let lit = scene.render();

    // The map covers exactly what the camera sees. Its shadows are blocks of 2x2 texels.
    let mut rng = fastrand::Rng::with_seed(1);
    let are_blocks_lit = Vec::from_iter((0..MAP_SIDE * MAP_SIDE / 4).map(|_| rng.u8(..4) > 0));
    let is_lit = |uv: DVec2| {
        let block = (uv.clamp(DVec2::ZERO, DVec2::splat(0.999)) * (MAP_SIDE / 2) as f64).as_uvec2();
        are_blocks_lit[block.y as usize * MAP_SIDE / 2 + block.x as usize]
    };
    let depths =
        TestImage::from_fn(MAP_SIDE, MAP_SIDE, |uv| DVec4::splat(if is_lit(uv) { 0.6 } else { 0.3 }));
    let view = scene.fixture.host.upload(&depths, Format::R8G8B8A8_UNORM).view;
    let sun_view = look_at_mat4(Vec3::Y, Vec3::ZERO, Vec3::NEG_Z);
    let shadow =
        SunShadow::from_map(view, orthographic(-2.0, 2.0, -2.0, 2.0, 0.0, 2.0) * sun_view, Depth::Normal);
    unsafe { scene.fixture.renderer.set_sun_shadow(scene.fixture.view.target, Some(shadow)) }.unwrap();

    let expected = TestImage::from_fn(SIDE, SIDE, |uv| {
        let center = uv * MAP_SIDE as f64;
        let mut lit_area = 0.0;
        for index in 0..25 {
            let texel = center.floor() + dvec2(f64::from(index % 5), f64::from(index / 5)) - 1.5;
            let overlap = (2.0 - (texel - center).abs()).clamp(DVec2::ZERO, DVec2::ONE);
            lit_area += overlap.element_product() * f64::from(is_lit(texel / MAP_SIDE as f64));
        }
        lit.sample(uv) * lit_area / 9.0
    });
    for (index, (actual, expected)) in scene.render().texels.iter().zip(&expected.texels).enumerate() {
        assert!((actual.x - expected.x).abs() < 0.03, "pixel {index}: {}; expected {}", actual.x, expected.x);
    }
}

#[test]
fn a_planar_reflection_replaces_the_sky_on_its_plane_where_it_has_alpha() {
    let mut scene = LitScene::new();
    scene.set_camera([0.0, 2.0, 3.0], Vec3::ZERO, 40.0);
    scene.set_environment(create_darkness());
    let (_, lake) = scene.add_lake(create_mirror());
    let reflected =
        TestImage::from_fn(SIDE, SIDE, |uv| dvec4(uv.x, uv.y, 0.0, f64::from(uv.x < 0.75))).quantize();
    let view = scene.fixture.view;
    let reflection = PlanarReflection {
        view: scene.fixture.host.upload(&reflected, Format::R8G8B8A8_UNORM).view,
        clip_from_world: view.projection * view.view * Mat4::from_scale(vec3(1.0, -1.0, 1.0)),
        plane: Vec4::Y * 3.0,
    };
    unsafe { scene.fixture.renderer.set_planar_reflection(view.target, Some(reflection)) }.unwrap();
    scene.render().assert_close_to(&reflected.map(|texel| texel * texel.w), "the mirror");

    scene.fixture.renderer.set_transform(lake, create_level_transform(-1.0)).unwrap();
    assert_color_near(scene.render_points([[0.0; 3]])[0], DVec3::ZERO, 1e-3);
}

#[test]
fn a_rivers_own_light_overrides_the_views() {
    let mut scene = LitScene::new();
    scene.set_camera([0.0, 2.0, 3.0], Vec3::ZERO, 40.0);
    let environment = Environment {
        sun_direction: vec3(0.0, 0.5, -1.0),
        sun_color: vec4(1.0, 0.2, 0.2, 1.0),
        sky_color: vec4(0.1, 0.8, 0.1, 1.0),
        horizon_color: vec4(0.9, 0.9, 0.1, 1.0),
        sun_intensity: PI / 2.0,
        ..Environment::default()
    };
    scene.set_environment(environment);
    let river = River { roughness: 0.2, ..River::default() };
    let (lake, _) = scene.add_lake(river);
    let expected = scene.render();

    let Environment { sun_direction, sun_color, sky_color, horizon_color, sun_intensity, .. } = environment;
    scene.set_environment(Environment { sun_intensity, ..Environment::default() });
    assert!(scene.render().find_mismatch(&expected).is_some());
    scene.set_material(lake, River { sun_direction, sun_color, sky_color, horizon_color, ..river });
    scene.render().assert_close_to(&expected, "the river's own keys");
}

#[test]
fn invalid_light_is_refused_with_its_name() {
    let mut scene = LitScene::new();
    let target = scene.fixture.view.target;
    let view = scene.fixture.canvas.color.view;
    let renderer = &mut scene.fixture.renderer;
    let light = PointLight { position: Vec3::ZERO, color: Vec3::ONE, intensity: 1.0, range: FRAC_PI_2 };
    let reflection = PlanarReflection { view, clip_from_world: Mat4::IDENTITY, plane: Vec4::W };
    let results = unsafe {
        [
            (
                renderer.set_environment(target, &Environment { fog_density: f32::NAN, ..create_darkness() }),
                "fog_density",
            ),
            (renderer.set_point_lights(target, &[light; 9]), "got 9"),
            (
                renderer.set_point_lights(target, &[light, PointLight { range: 0.0, ..light }]),
                "point light 1",
            ),
            (
                renderer.set_point_lights(target, &[PointLight { intensity: f32::NAN, ..light }]),
                "point light 0",
            ),
            (renderer.set_sun_shadow(target, Some(SunShadow::from_mask(ImageView::null()))), "`view`"),
            (
                renderer.set_sun_shadow(target, Some(SunShadow::from_map(view, Mat4::NAN, Depth::Normal))),
                "clip_from_world",
            ),
            (renderer.set_planar_reflection(target, Some(reflection)), "`plane`"),
            (renderer.set_environment_map(target, Some(EnvironmentMap::Cube(ImageView::null()))), "cube"),
            (
                renderer
                    .set_environment_map(target, Some(EnvironmentMap::Equirectangular(Default::default()))),
                "texture",
            ),
        ]
    };
    for (result, expected) in results {
        let message = result.unwrap_err().to_string();
        assert!(message.contains(expected), "{message:?} lacks {expected:?}");
    }
}
