//! The mesh and the flow map that live water is drawn from.

use std::f32::consts::FRAC_PI_2;

use flowmat::material::{Pixels, Slot, Texture};
use flowmat::renderer::{Attachments, MaterialId, TextureDesc};
use flowmat::simulation::{FlowField, LiveOptions, LiveWater, Sink, WaterSource};
use glam::{DVec2, Mat4, UVec2, Vec2, Vec3, dvec2, vec2};

use super::driver::{create_basin, create_bed, measure_relative_error};
use super::live_fixture::{FRAME_DURATION, IMAGE_SIDE, LiveFixture, assert_near};
use crate::gpu::gbuffer_fixture::GBufferFixture;
use crate::gpu::host::IN_FLIGHT;

/// The side of the terrains, in metres.
const EXTENT: f32 = 16.0;

/// Makes the view look down on the whole terrain, with -Z at the top.
fn look_down(fixture: &mut LiveFixture) {
    fixture.gpu.view.view = Mat4::from_scale(Vec3::splat(1.0 / EXTENT)) * Mat4::from_rotation_x(FRAC_PI_2);
}

fn add_color_material(fixture: &mut LiveFixture, color: [u8; 4]) -> MaterialId {
    let renderer = &mut fixture.gpu.renderer;
    let texture =
        renderer.add_texture(&TextureDesc::color("", &Pixels::rgba8(1, 1, &color).unwrap())).unwrap();
    renderer.add_material("", Texture::default(), &[(Slot::Main, texture)]).unwrap()
}

#[test]
fn surface_meets_an_oblique_bank_along_its_contour() {
    // Cells are eight pixels wide, so a shore that followed them would be far off.
    let get_bed = |x: f64, z: f64| 0.2 * x + 0.07 * z;
    let bed = create_bed([16, 16], [1.0, 1.0], get_bed);
    let mut fixture = LiveFixture::new(&create_basin(bed, |x, z| (0.3 - get_bed(x, z)).max(0.0)));
    look_down(&mut fixture);
    let red = add_color_material(&mut fixture, [255, 0, 0, 255]);
    let blue = add_color_material(&mut fixture, [0, 0, 255, 255]);
    let bank = Mat4::from_cols(
        EXTENT * glam::vec4(1.0, 0.2, 0.0, 0.0),
        EXTENT * glam::vec4(0.0, -0.07, -1.0, 0.0),
        glam::Vec4::Y,
        glam::Vec4::W,
    );
    fixture.gpu.renderer.add_object(fixture.gpu.quad, red, bank).unwrap();
    fixture.gpu.renderer.add_object(fixture.water.mesh(), blue, Mat4::IDENTITY).unwrap();
    fixture.run_for(0.2);
    let image = fixture.gpu.render_image(fixture.time);
    for index in 0..IMAGE_SIDE * IMAGE_SIDE {
        let uv = (dvec2((index % IMAGE_SIDE) as f64, (index / IMAGE_SIDE) as f64) + 0.5) / IMAGE_SIDE as f64;
        let position = (uv - 0.5) * dvec2(1.0, -1.0) * f64::from(EXTENT);
        let depth = 0.3 - get_bed(position.x, position.y);
        // The outermost half cell has no neighbour to continue into.
        if depth.abs() > 0.01 && position.y.abs() < 7.5 {
            assert_near(image.sample(uv).z, f64::from(depth > 0.0), 0.01);
        }
    }
}

#[test]
fn textures_hold_the_true_velocity_and_the_depth() {
    let velocity = vec2(1.5, -0.8);
    let mut domain = create_basin(create_bed([32, 16], [0.5, 0.5], |_, _| 0.0), |_, _| 0.0);
    let grid = domain.grid();
    let state =
        FlowField { grid, depth: vec![0.6; 512], velocity: vec![velocity; 512], foam: vec![0.4; 512] };
    domain.set_initial_state(state).unwrap();
    let mut fixture = LiveFixture::new(&domain);
    look_down(&mut fixture);
    let renderer = &mut fixture.gpu.renderer;
    let material = renderer.add_material("", Texture::default(), &[]).unwrap();
    renderer.add_object(fixture.water.mesh(), material, Mat4::IDENTITY).unwrap();
    let [flow_texel, depth_texel] =
        [fixture.water.flow_texture(), fixture.water.depth_texture()].map(|texture| {
            fixture.gpu.renderer.set_texture(material, Slot::Main, Some(texture)).unwrap();
            fixture.gpu.render_image(0.0).sample(DVec2::splat(0.5))
        });
    assert_near(flow_texel.z, 0.4, 0.005);
    assert_near(depth_texel.x, 0.6, 0.005);
    let river = fixture.gpu.renderer.material(fixture.water.material()).unwrap();
    let flow = river.flow().unwrap();
    let uv_velocity = flow.motion(flow_texel.as_vec4(), false) * flow.strength * flow.speed as f32;
    assert!(
        (uv_velocity * grid.extent() * Vec2::new(1.0, -1.0)).abs_diff_eq(velocity, 0.03),
        "{uv_velocity}"
    );
}

#[test]
fn motion_vectors_hold_the_rise_of_the_surface_for_one_frame() {
    let mut fixture =
        GBufferFixture::new(2, Attachments { color: Some(0), motion: Some(1), ..Attachments::NONE });
    fixture.view.view = Mat4::from_scale(Vec3::splat(1.0 / EXTENT)) * Mat4::from_rotation_x(0.6);
    let domain = create_basin(create_bed([16, 16], [1.0, 1.0], |_, _| -1.0), |_, _| 1.0);
    let water = LiveWater::new(&mut fixture.renderer, &domain, LiveOptions::default()).unwrap();
    let material = fixture.renderer.add_material("", Texture::default(), &[]).unwrap();
    fixture.renderer.add_object(water.mesh(), material, Mat4::IDENTITY).unwrap();
    water.set_sources(&[WaterSource { position: Vec2::ZERO, radius: EXTENT, discharge: 1000.0 }]).unwrap();
    let mut render_motion = |time| fixture.render(time)[1].sample(DVec2::splat(0.5));
    assert_near(render_motion(0.0).y, 0.0, 1e-6);
    let motion = render_motion(3.0 * FRAME_DURATION);
    for _ in 0..=IN_FLIGHT {
        assert_near(render_motion(3.0 * FRAME_DURATION).y, 0.0, 1e-6);
    }

    let rise = water.sampler().sample_point(Vec2::ZERO).height;
    assert!(rise > 0.1, "{rise}");
    let ndc_motion = (fixture.view.projection * fixture.view.view).transform_vector3(rise * Vec3::Y);
    assert_near(motion.y, f64::from(0.5 * ndc_motion.y), 2e-5);
    assert_near(motion.x, 0.0, 1e-6);
}

#[test]
fn skipping_dry_tiles_changes_neither_the_water_nor_its_mesh() {
    let bed = create_bed([128, 128], [0.125, 0.125], |x, z| -0.1 * (x + z));
    let domain = create_basin(bed, |x, z| if x.hypot(z + 6.0) < 1.0 { 0.4 } else { 0.0 });
    let [sparse, dense] = [false, true].map(|is_dense| {
        let mut fixture = LiveFixture::new(&domain);
        look_down(&mut fixture);
        let material = fixture.gpu.renderer.add_material("", Texture::default(), &[]).unwrap();
        fixture.gpu.renderer.set_texture(material, Slot::Main, Some(fixture.water.depth_texture())).unwrap();
        fixture.gpu.renderer.add_object(fixture.water.mesh(), material, Mat4::IDENTITY).unwrap();
        let mut images = vec![];
        for frame_index in 0..120 {
            let water = &fixture.water;
            // A change of the sinks makes the following steps visit every tile. This one is never reached.
            let dry_sink = Sink { position: Vec2::splat(-7.5), radius: 0.2 + 0.001 * frame_index as f32 };
            // From frame 100 the other drains a pool at once.
            let drain = Sink { position: vec2(-5.0, 5.0), radius: 4.0 };
            if is_dense || frame_index == 100 {
                water.set_sinks(&[dry_sink, drain][..1 + usize::from(frame_index >= 100)]).unwrap();
            }
            match frame_index {
                // Both are far from the water.
                13 => water.set_bed(UVec2::new(20, 100), UVec2::splat(8), &[-1.0; 64]).unwrap(),
                42 => water
                    .set_sources(&[WaterSource { position: vec2(-5.0, 5.0), radius: 0.3, discharge: 0.2 }])
                    .unwrap(),
                _ => {}
            }
            fixture.run_frame(FRAME_DURATION * f64::from(frame_index % 4));
            if frame_index % 20 == 19 {
                images.push(fixture.gpu.render_image(fixture.time));
            }
        }
        (fixture.save_state(), images)
    });
    let error = measure_relative_error(&sparse.0.depth, &dense.0.depth);
    assert!(error < 1e-3, "{error}");
    assert!(dense.1[0].difference(&dense.1[5]).0 > 0.5, "the water has not moved");
    for (index, (actual, expected)) in sparse.1.iter().zip(&dense.1).enumerate() {
        actual.assert_close_to(expected, &format!("image {index}"));
    }
}
