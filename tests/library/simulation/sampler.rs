//! Gameplay queries of baked and live water.

use std::sync::Arc;

use flowmat::material::{Flow, Pixels, Sampling};
use flowmat::mesh::{Locator, Mesh, Primitive};
use flowmat::simulation::{BakedSurface, FlowField, WaterSample, WaterSampler};
use glam::{Mat4, Quat, Vec2, vec2, vec3};

use super::driver::{create_basin, create_bed, sample_grid};
use super::live_fixture::{FRAME_DURATION, LiveFixture, assert_near};

#[test]
fn field_is_interpolated_up_to_the_shore() {
    let get_bed = |x: f64, z: f64| if x < -9.0 { f64::NAN } else { 0.1 * x + 0.03 * z };
    let bed = create_bed([40, 23], [0.5, 0.7], get_bed);
    let grid = bed.grid();
    let depth = sample_grid(grid, |x, z| (0.5 - get_bed(x, z)).max(0.0));
    let velocity = (0..grid.cell_count()).map(|index| grid.cell_to_world(grid.index_to_cell(index)).perp());
    let field = FlowField { grid, depth, velocity: velocity.collect(), foam: Vec::new() };
    let sampler = WaterSampler::from_field(&bed, &field).unwrap();

    let mut random = fastrand::Rng::with_seed(3);
    let points =
        Vec::from_iter((0..2000).map(|_| vec2(18.0 * random.f32() - 8.5, 15.0 * random.f32() - 7.5)));
    let mut samples = vec![WaterSample::default(); points.len()];
    sampler.sample(&points, &mut samples).unwrap();
    for (point, sample) in points.iter().zip(&samples) {
        let bed_height = get_bed(point.x.into(), point.y.into());
        assert_near(sample.height, bed_height.max(0.5), 0.006);
        assert_near(sample.depth, (0.5 - bed_height).max(0.0), 0.006);
        if sample.depth > 0.1 {
            assert!(sample.velocity.abs_diff_eq(point.perp(), 1e-4), "{sample:?} at {point}");
        }
    }
    for point in [vec2(-9.5, 0.0), vec2(0.0, 9.0), Vec2::NAN] {
        let sample = sampler.sample_point(point);
        assert!(sample.height.is_nan() && sample.depth == 0.0 && sample.velocity == Vec2::ZERO);
    }
    assert!(sampler.sample(&points, &mut samples[1..]).is_err());
}

#[test]
fn highest_baked_surface_gives_its_height_and_the_velocity_that_it_shows() {
    let create_surface = |height: f32, side: f32| BakedSurface {
        locator: Arc::new(Locator::new(Mesh::from(Primitive::Plane))),
        transform: Mat4::from_scale_rotation_translation(
            vec3(side, 1.0, side),
            Quat::IDENTITY,
            vec3(0.0, height, 0.0),
        ),
        material: Flow { speed: 0.5, strength: 0.2, ..Flow::default() }.into(),
        // Right and up in uv.
        flow_map: Arc::new(Pixels::rgba8(1, 1, &[0, 0, 0, 255]).unwrap()),
        sampling: Sampling::default(),
        srgb: false,
    };
    let bed = Arc::new(create_bed([20, 4], [1.0, 1.0], |x, _| 0.25 * x));
    let sampler =
        WaterSampler::from_surfaces(vec![create_surface(3.0, 2.0), create_surface(1.0, 16.0)], Some(bed));
    for (point, height, depth, speed) in [
        (vec2(0.4, 0.3), 3.0, 2.9, 0.2),
        (vec2(-4.0, 1.0), 1.0, 2.0, 1.6),
        (vec2(6.0, 1.0), 1.5, 0.0, 0.0),
        (vec2(-9.0, 1.0), -2.25, 0.0, 0.0),
    ] {
        let sample = sampler.sample_point(point);
        assert_near(sample.height, height, 1e-5);
        assert_near(sample.depth, depth, 1e-5);
        assert!(sample.velocity.abs_diff_eq(vec2(speed, -speed), 1e-5), "{sample:?} at {point}");
    }
    assert_eq!(sampler.sample_point(vec2(0.0, 5.0)).depth, f32::INFINITY);
}

#[test]
fn queried_cells_of_a_large_grid_are_current_and_the_others_follow() {
    // The 256 tiles take four frames to read back in turn.
    let bed = create_bed([256, 256], [1.0, 1.0], |_, _| 0.0);
    let mut fixture = LiveFixture::new(&create_basin(bed, |x, z| 1.0 + 0.002 * (x + z)));
    let sampler = fixture.water.sampler();
    let queried_point = vec2(50.5, 70.5);
    assert_near(sampler.sample_point(queried_point).depth, 1.242, 1e-5);
    fixture.run_frame(0.0);
    for _ in 0..8 {
        fixture.run_frame(FRAME_DURATION);
        // The first step accelerates for one and a half.
        let duration =
            if fixture.water.time() > 0.0 { fixture.water.time() + 0.5 * FRAME_DURATION } else { 0.0 };
        assert_near(sampler.sample_point(queried_point).velocity.x, -9.81 * 0.002 * duration, 2e-5);
    }
    fixture.complete_frames();
    fixture.complete_frames();
    let expected_speed = sampler.sample_point(queried_point).velocity.x;
    for z in [-100.5, -30.5, 30.5, 100.5] {
        assert_near(sampler.sample_point(vec2(-60.5, z)).velocity.x, expected_speed.into(), 2e-5);
    }
}
