//! Live water against closed forms, under the edits that a host makes.

use std::assert_matches;
use std::f64::consts::PI;
use std::sync::Arc;

use flowmat::Error;
use flowmat::mesh::{Mesh, Primitive};
use flowmat::simulation::{
    Boundaries, Boundary, Domain, Hull, Impulse, LiveOptions, LiveWater, SimulationError, SimulationSettings,
    Sink, WaterSource,
};
use glam::{Mat4, Quat, UVec2, Vec2, Vec3, vec2, vec3};

use super::driver::{GRAVITY, create_basin, create_bed, create_walled_settings, measure_relative_error};
use super::live_fixture::{FRAME_DURATION, LiveFixture, assert_near};

fn create_pool(size: [u32; 2], cell_size: f32, depth: f64) -> Domain {
    create_basin(create_bed(size, [cell_size; 2], |_, _| 0.0), |_, _| depth)
}

fn create_cube() -> Arc<Mesh> {
    Arc::new(Primitive::Cube.into())
}

fn create_transform(size: Vec3, centre: Vec3) -> Mat4 {
    Mat4::from_scale_rotation_translation(size, Quat::IDENTITY, centre)
}

#[test]
fn dam_holds_until_it_is_removed_and_then_floods_as_ritter_predicts() {
    let bed = create_bed([200, 4], [0.2, 0.2], |_, _| 0.0);
    let mut fixture = LiveFixture::new(&create_basin(bed, |x, _| if x < 0.6 { 1.0 } else { 0.0 }));
    let transform = create_transform(vec3(1.0, 4.0, 10.0), vec3(0.5, 0.0, 0.0));
    let dam = fixture.water.add_obstacle(create_cube(), transform).unwrap();
    fixture.run_for(0.5);
    let sampler = fixture.water.sampler();
    assert_near(sampler.sample_point(vec2(-0.5, 0.0)).height, 1.0, 1e-6);
    assert_near(sampler.sample_point(vec2(0.5, 0.0)).height, 2.0, 1e-6);
    assert_eq!(sampler.sample_point(vec2(2.0, 0.0)).depth, 0.0);

    fixture.water.remove_obstacle(dam).unwrap();
    fixture.run_for(2.5);
    assert_near(fixture.water.time(), 3.0, FRAME_DURATION);
    let celerity = GRAVITY.sqrt();
    for x in [-6.0, -3.0, 0.0, 3.0, 6.0] {
        let sample = sampler.sample_point(vec2(x as f32, 0.0));
        assert_near(sample.depth, (2.0 * celerity - x / 2.5).powi(2) / (9.0 * GRAVITY), 0.015);
        assert_near(sample.velocity.x, 2.0 / 3.0 * (celerity + x / 2.5), 0.08);
    }
}

#[test]
fn moved_source_fills_each_basin_by_its_discharge_and_a_sink_drains_one() {
    let bed = create_bed([40, 20], [0.5, 0.5], |x, _| if x.abs() < 1.0 { 5.0 } else { 0.0 });
    let mut fixture = LiveFixture::new(&Domain::new(bed, &create_walled_settings(0.03)).unwrap());
    for (x, discharge) in [(-5.0, 2.0), (5.0, 3.0)] {
        fixture.water.set_sources(&[WaterSource { position: vec2(x, 0.0), radius: 1.0, discharge }]).unwrap();
        fixture.run_for(1.0);
    }
    fixture.water.set_sources(&[]).unwrap();
    fixture.run_for(0.2);
    let measure_halves = |fixture: &mut LiveFixture| {
        let mut volumes = [0.0; 2];
        for (index, depth) in fixture.save_state().depth.into_iter().enumerate() {
            volumes[index % 40 / 20] += 0.25 * f64::from(depth);
        }
        volumes
    };
    let [left_volume, right_volume] = measure_halves(&mut fixture);
    assert_near(left_volume, 2.0, 1e-4);
    assert_near(right_volume, 3.0, 1e-4);

    fixture.water.set_sinks(&[Sink { position: vec2(-5.0, 0.0), radius: 7.0 }]).unwrap();
    fixture.run_for(0.1);
    let [left_volume, right_volume] = measure_halves(&mut fixture);
    assert_eq!(left_volume, 0.0);
    assert!(right_volume > 0.5 && right_volume < 3.0, "{right_volume}");
}

#[test]
fn opened_edge_drains_and_closed_edge_holds() {
    let mut fixture = LiveFixture::new(&create_pool([100, 10], 0.1, 1.0));
    let walls = Boundaries::uniform(Boundary::Wall);
    fixture.water.set_boundaries(Boundaries { left: Boundary::Open, ..walls }).unwrap();
    fixture.run_for(1.0);
    // The outflow of a dam break is 8/27 of the celerity times the depth.
    assert_near(fixture.measure_volume(), 10.0 - 8.0 / 27.0 * GRAVITY.sqrt(), 0.06);
    fixture.water.set_boundaries(walls).unwrap();
    fixture.run_for(0.1);
    let volume = fixture.measure_volume();
    fixture.run_for(1.0);
    assert_near(fixture.measure_volume(), volume, 1e-4);
}

#[test]
fn random_edits_conserve_water() {
    let mut random = fastrand::Rng::with_seed(17);
    let bed = create_bed([45, 37], [0.5, 0.4], |x, z| 0.4 * (0.5 * x).sin() * (0.7 * z).cos());
    let mut fixture = LiveFixture::new(&create_basin(bed, |x, _| if x < 4.0 { 1.0 } else { 0.0 }));
    let expected_volume = fixture.measure_volume();
    let water = fixture.water.clone();
    let obstacle = water.add_obstacle(create_cube(), Mat4::IDENTITY).unwrap();
    for _ in 0..40 {
        let mut get_vector = |limit: f32| limit * (2.0 * vec2(random.f32(), random.f32()) - 1.0);
        let position = get_vector(12.0);
        let size = get_vector(6.0);
        let transform = create_transform(vec3(size.x, 6.0, size.y), vec3(position.x, 0.0, position.y));
        water.set_obstacle_transform(obstacle, transform).unwrap();
        let [position, velocity, heading] = [12.0, 8.0, 1.0].map(&mut get_vector);
        water
            .set_hulls(&[Hull { position, velocity, heading, length: 5.0, width: 2.0, draft: 1.5 }])
            .unwrap();
        let [position, velocity] = [12.0, 20.0].map(&mut get_vector);
        water
            .add_impulse(Impulse { position, velocity, radius: 2.0, radial_speed: 10.0, foam: 1.0 })
            .unwrap();
        let origin = UVec2::new(random.u32(0..=40), random.u32(0..=32));
        water.set_bed(origin, UVec2::splat(5), &[4.0 * random.f32() - 2.0; 25]).unwrap();
        for _ in 0..4 {
            fixture.run_frame(2.0 * FRAME_DURATION * random.f64());
        }
    }
    assert_near(fixture.measure_volume(), expected_volume, 1e-5 * expected_volume);
}

#[test]
fn raised_bed_displaces_its_volume() {
    let mut fixture = LiveFixture::new(&create_pool([24, 4], 0.5, 1.0));
    fixture.water.set_manning(0.3).unwrap();
    fixture.water.set_time_scale(20.0).unwrap();
    fixture.run_frame(0.0);
    fixture.water.set_bed(UVec2::ZERO, UVec2::new(8, 4), &[3.0; 32]).unwrap();
    fixture.run_for(6.0);
    let sampler = fixture.water.sampler();
    assert_near(sampler.sample_point(vec2(2.0, 0.0)).height, 1.5, 0.02);
    let plateau = sampler.sample_point(vec2(-4.0, 0.0));
    assert_near(plateau.height - plateau.depth, 3.0, 1e-5);
}

#[test]
fn impulse_adds_its_momentum_and_a_splash_spreads_at_the_wave_speed() {
    let domain = create_pool([96, 96], 0.25, 1.0);
    let mut fixture = LiveFixture::new(&domain);
    let impulse = Impulse { radius: 2.0, velocity: vec2(0.1, -0.2), ..Impulse::default() };
    fixture.water.add_impulse(impulse).unwrap();
    fixture.run_for(0.5);
    let state = fixture.save_state();
    let momentum: Vec2 =
        state.depth.iter().zip(&state.velocity).map(|(depth, velocity)| depth * velocity).sum();
    // The weight (1 - r²)² integrates to a third of the disc's area.
    assert_near(momentum.x / 16.0, 0.1 * PI * 4.0 / 3.0, 0.004);
    assert_near(momentum.y / 16.0, -0.2 * PI * 4.0 / 3.0, 0.008);

    let mut fixture = LiveFixture::new(&domain);
    fixture.water.add_impulse(Impulse { radius: 2.0, radial_speed: 0.1, ..Impulse::default() }).unwrap();
    let sampler = fixture.water.sampler();
    let radii = [0, 1].map(|_| {
        fixture.run_for(1.5);
        [Vec2::X, Vec2::NEG_Y, vec2(-0.6, 0.8)].map(|direction| {
            let get_height = |radius: &f32| sampler.sample_point(direction * radius).height;
            let radii = (0..230).map(|index| 0.05 * index as f32);
            radii.max_by(|first, second| get_height(first).total_cmp(&get_height(second))).unwrap()
        })
    });
    for (early_radius, late_radius) in radii[0].into_iter().zip(radii[1]) {
        assert_near((late_radius - early_radius) / 1.5, GRAVITY.sqrt(), 0.2);
    }
}

#[test]
fn fast_hull_leaves_foam_and_a_wake_at_the_mach_angle() {
    let mut fixture = LiveFixture::new(&create_pool([128, 80], 0.25, 0.5));
    let speed = 2.0 * (0.5 * GRAVITY as f32).sqrt();
    let velocity = vec2(speed, 0.0);
    let mut hull = Hull { velocity, length: 2.0, width: 2.0, draft: 0.03, ..Hull::default() };
    fixture.run_frame(0.0);
    for frame_index in 0..=330 {
        hull.position.x = -12.0 + speed * frame_index as f32 / 60.0;
        fixture.water.set_hulls(&[hull]).unwrap();
        fixture.run_frame(FRAME_DURATION);
    }
    let state = fixture.save_state();
    let get_index = |x, z| state.grid.cell_to_index(state.grid.world_to_cell(vec2(x, z)).unwrap());
    let find_crest = |z: f32| {
        let get_depth = |x: &f32| state.depth[get_index(*x, z)];
        let positions = (0..80).map(|index| hull.position.x - 0.25 * index as f32);
        positions.max_by(|first, second| get_depth(first).total_cmp(&get_depth(second))).unwrap()
    };
    // At a Froude number of 2, the crest makes an angle of 30 degrees with the course.
    for side in [-1.0, 1.0] {
        assert_near((find_crest(2.1 * side) - find_crest(6.1 * side)) / 4.0, 3f64.sqrt(), 0.15);
    }
    assert!(state.foam[get_index(hull.position.x - 4.0, 0.1)] > 0.4);
    assert!(state.foam[get_index(hull.position.x - 4.0, 3.0)] < 1e-3);
    assert_eq!(state.depth[get_index(hull.position.x + 3.0, 5.0)], 0.5);
}

#[test]
fn resting_hull_lowers_the_surface_by_its_draft() {
    let mut fixture = LiveFixture::new(&create_pool([33, 33], 0.25, 1.0));
    fixture.water.set_time_scale(10.0).unwrap();
    let hull = Hull { heading: vec2(1.0, 1.0), length: 6.0, width: 3.0, draft: 0.3, ..Hull::default() };
    fixture.water.set_hulls(&[hull]).unwrap();
    fixture.run_for(6.0);
    let get_height = |x, z| fixture.water.sampler().sample_point(vec2(x, z)).height;
    let level = get_height(3.5, -3.5);
    assert_near(level, 1.0 + 0.3 * PI * 4.5 / 3.0 / 8.25f64.powi(2), 0.003);
    assert_near(level - get_height(0.0, 0.0), 0.3, 0.005);
    assert_near(level - get_height(1.0, 1.0), 0.3 * (1.0 - 2.0f64 / 9.0).powi(2), 0.005);
    assert_near(level - get_height(1.5, -1.5), 0.0, 0.005);
}

fn create_stream() -> Domain {
    let mut settings = SimulationSettings::default();
    settings.boundaries.left = Boundary::Discharge(3.0);
    Domain::new(create_bed([50, 20], [0.4, 0.4], |x, z| 0.08 * z * z - 0.06 * x), &settings).unwrap()
}

#[test]
fn saved_state_resumes_the_flow() {
    let mut original = LiveFixture::new(&create_stream());
    original.run_for(4.0);
    let state = original.save_state();
    assert!(state.foam.iter().any(|&coverage| coverage > 0.1));
    let mut domain = create_stream();
    domain.set_initial_state(state.clone()).unwrap();
    let mut restored = LiveFixture::new(&domain);
    let restored_state = restored.save_state();
    assert_eq!(restored_state.depth, state.depth);
    assert!(measure_relative_error(&restored_state.foam, &state.foam) < 0.1);

    original.run_for(1.0);
    restored.run_for(1.0);
    let error = measure_relative_error(&restored.save_state().depth, &original.save_state().depth);
    assert!(error < 0.02, "{error}");
}

#[test]
fn frame_rate_does_not_change_the_flow() {
    let states = [20, 144].map(|frame_rate| {
        let mut fixture = LiveFixture::new(&create_stream());
        fixture.run_frame(0.0);
        for _ in 0..2 * frame_rate {
            fixture.run_frame(1.0 / f64::from(frame_rate));
        }
        fixture.save_state()
    });
    assert_eq!(states[0].depth, states[1].depth);
}

#[test]
fn simulated_time_follows_the_frames_or_the_target() {
    // The stable step is about a third of a frame.
    let mut fixture = LiveFixture::new(&create_pool([8, 8], 0.05, 3.0));
    fixture.run_for(1.0);
    assert_near(fixture.water.time(), 1.0, 0.006);
    for duration in [100.0, -50.0] {
        fixture.run_frame(duration);
    }
    fixture.run_for(0.5);
    assert_near(fixture.water.time(), 1.5 + 8.0 * 0.9 * 0.05 / (6.0 * GRAVITY).sqrt(), 0.01);

    fixture.water.set_target_time(Some(3.0)).unwrap();
    while fixture.water.count_missing_steps() > 0 {
        fixture.run_frame(0.0);
    }
    fixture.run_for(0.2);
    assert_near(fixture.water.time(), 3.0, 0.006);
    fixture.water.set_target_time(None).unwrap();
    fixture.water.set_time_scale(0.0).unwrap();
    fixture.run_for(0.2);
    assert_near(fixture.water.time(), 3.0, 0.006);
}

#[test]
fn invalid_edits_are_refused_and_change_nothing() {
    let mut fixture = LiveFixture::new(&create_pool([8, 8], 1.0, 1.0));
    let water = fixture.water.clone();
    let source = WaterSource { position: vec2(5.0, 0.0), radius: 1.0, discharge: 1.0 };
    assert_matches!(water.set_sources(&[source]), Err(SimulationError::Position { .. }));
    assert_matches!(
        water.set_bed(UVec2::splat(7), UVec2::splat(2), &[0.0; 4]),
        Err(SimulationError::Region { .. })
    );
    assert_matches!(water.set_bed(UVec2::ZERO, UVec2::ONE, &[]), Err(SimulationError::Terrain(_)));
    let range_errors = [
        water.set_bed(UVec2::ZERO, UVec2::ONE, &[f32::INFINITY]),
        water.set_hulls(&[Hull { draft: f32::NAN, ..Hull::default() }]),
        water.set_hulls(&[Hull::default(); 257]),
        water.add_impulse(Impulse { velocity: Vec2::splat(1e9), ..Impulse::default() }),
        water.add_obstacle(create_cube(), Mat4::NAN).map(drop),
        water.set_time_scale(-1.0),
        water.set_target_time(Some(f64::NAN)),
    ];
    for result in range_errors {
        assert_matches!(result, Err(SimulationError::Range { .. }));
    }
    assert_matches!(water.remove_obstacle(Default::default()), Err(SimulationError::Device(Error::Stale(_))));
    water
        .add_impulse(Impulse { position: Vec2::splat(-1e9), radial_speed: 5.0, ..Impulse::default() })
        .unwrap();
    fixture.run_for(0.1);
    assert_eq!(fixture.save_state().depth, [1.0; 64]);

    let renderer = &mut fixture.gpu.renderer;
    let result = LiveWater::new(renderer, &create_pool([2049, 2], 1.0, 1.0), LiveOptions::default());
    assert_matches!(result.err(), Some(SimulationError::GridSize { max_side: 2048, .. }));
    let object = renderer.add_object(water.mesh(), water.material(), Mat4::IDENTITY).unwrap();
    assert_matches!(water.remove(renderer), Err(Error::InUse(_)));
    renderer.remove_object(object).unwrap();
    water.remove(renderer).unwrap();
    assert_matches!(water.remove(renderer), Err(Error::Stale(_)));
    fixture.complete_frames();
}
