//! Properties that hold on any terrain and with any setting.

use std::cell::RefCell;

use flowmat::simulation::{
    Boundaries, Boundary, Domain, FlowField, Goal, SimulationSettings, Sink, SolverOptions, TileShape,
    WaterSource,
};
use flowmat::terrain::Heightfield;
use glam::Vec2;
use proptest::prelude::*;

use super::driver::{GRAVITY, SimulationHost, create_bed, create_walled_settings, measure_relative_error};
use crate::support::property::create_config;

/// Hills with white noise and cliffs, `relief` metres high.
fn create_rough_bed(seed: u64, size: [u32; 2], cell_size: [f32; 2], relief: f64) -> Heightfield {
    let mut random = fastrand::Rng::with_seed(seed);
    let phase = 6.0 * random.f64();
    create_bed(size, cell_size, |x, z| {
        let hills =
            (0.3 * x / f64::from(cell_size[0]) + phase).sin() * (0.2 * z / f64::from(cell_size[1])).cos();
        relief * (0.25 * hills + 0.4 * f64::from(hills > 0.3) + 0.1 * random.f64())
    })
}

fn measure_volume(field: &FlowField) -> f64 {
    field.depth.iter().map(|&depth| f64::from(depth)).sum::<f64>()
        * f64::from(field.grid.cell_size().element_product())
}

fn create_spring_settings() -> SimulationSettings {
    let source = WaterSource { position: Vec2::new(-9.0, 4.0), radius: 1.5, discharge: 12.0 };
    SimulationSettings { sources: vec![source], ..SimulationSettings::default() }
}

#[test]
fn walled_terrain_holds_exactly_what_a_source_gave() {
    let host = RefCell::new(SimulationHost::new());
    proptest!(create_config(6), |(
        seed: u64,
        size in [1u32..70, 1u32..70],
        cell_size in [0.3f32..2.0, 0.3f32..2.0],
        relief in 0.0..30.0,
        manning in prop_oneof![Just(0.0f32), 0.0f32..0.1],
        discharge in 0.01f32..40.0,
    )| {
        let mut settings = create_walled_settings(manning);
        settings.sources.push(WaterSource { position: Vec2::ZERO, radius: 1.0, discharge });
        let domain = Domain::new(create_rough_bed(seed, size, cell_size, relief), &settings).unwrap();
        let result = host.borrow_mut().run(domain, Goal::Duration(8.0));
        let field = &result.field;
        prop_assert!((measure_volume(field) / (8.0 * f64::from(discharge)) - 1.0).abs() < 1e-4);
        prop_assert!(result.volume_error.abs() < 1e-5, "volume error {}", result.volume_error);
        let max_depth = field.depth.iter().copied().fold(0.0, f32::max);
        let free_fall_speed = (2.0 * GRAVITY * (relief + f64::from(max_depth))).sqrt();
        for (&depth, velocity) in field.depth.iter().zip(&field.velocity) {
            prop_assert!(depth >= 0.0 && velocity.is_finite());
            prop_assert!(depth < 0.02 || f64::from(velocity.length()) < 2.0 * free_fall_speed);
        }
    });
}

#[test]
fn every_boundary_accounts_for_its_water_and_stays_finite() {
    let host = RefCell::new(SimulationHost::new());
    let boundary = prop_oneof![
        Just(Boundary::Open),
        Just(Boundary::Wall),
        (0.0f32..300.0).prop_map(Boundary::Discharge),
        (-5.0..12.0).prop_map(Boundary::Level),
    ];
    proptest!(create_config(6), |(
        seed: u64,
        size in [1u32..40, 1u32..40],
        [left, right, top, bottom] in prop::array::uniform4(boundary),
        manning in prop_oneof![Just(0.0f32), Just(0.03), Just(10.0)],
        level in 0.0..8.0,
    )| {
        let settings = SimulationSettings {
            manning,
            initial_level: Some(level),
            boundaries: Boundaries { left, right, top, bottom },
            sinks: vec![Sink { position: Vec2::ZERO, radius: 1.0 }],
            ..SimulationSettings::default()
        };
        let domain = Domain::new(create_rough_bed(seed, size, [1.0, 1.0], 10.0), &settings).unwrap();
        let result = host.borrow_mut().run(domain, Goal::Duration(10.0));
        prop_assert!(result.volume_error.abs() < 1e-4, "volume error {}", result.volume_error);
        prop_assert!(result.field.depth.iter().all(|depth| (0.0..1000.0).contains(depth)));
        prop_assert!(result.field.velocity.iter().all(|velocity| velocity.length() < 200.0));
    });
}

#[test]
fn result_is_the_same_however_batches_are_submitted() {
    let mut host = SimulationHost::new();
    let domain =
        Domain::new(create_rough_bed(3, [90, 70], [0.5, 0.5], 3.0), &create_spring_settings()).unwrap();
    let options = SolverOptions { foam: true, ..SolverOptions::default() };
    let first = host.try_run(domain.clone(), Goal::Duration(12.0), options, 64).unwrap();
    let second = host.try_run(domain, Goal::Duration(12.0), options, 3).unwrap();
    assert!(first.field.foam.iter().any(|&foam| foam > 0.5));
    assert!(first.field == second.field);
    assert_eq!(first.step_count, second.step_count);
}

/// One tile that covers the grid skips nothing and has no seam. The shapes include those of GPUs.
#[test]
fn tiles_leave_no_seam_and_skip_no_water() {
    let mut host = SimulationHost::new();
    let bed = create_bed([120, 70], [0.5, 0.5], |x, z| 0.3 * (0.5 * x).sin() * (0.4 * z).cos() - 0.05 * x);
    let domain = Domain::new(bed, &create_spring_settings()).unwrap();
    let mut run_with_shape = |invocation_count, lane_count, row_count| {
        let tile_shape = Some(TileShape { invocation_count, lane_count, row_count });
        let options = SolverOptions { tile_shape, ..SolverOptions::default() };
        host.try_run(domain.clone(), Goal::Duration(6.0), options, 64).unwrap().field
    };
    let expected = run_with_shape(32, 4, 128);
    assert!((1000..6000).contains(&expected.count_wet_cells()));
    for (invocation_count, lane_count, row_count) in [(32, 1, 4), (32, 2, 7), (8, 3, 2)] {
        let error = measure_relative_error(
            &run_with_shape(invocation_count, lane_count, row_count).depth,
            &expected.depth,
        );
        assert!(error < 1e-3, "{invocation_count}x{lane_count}x{row_count}: error {error}");
    }
}

#[test]
fn transposed_terrain_gives_the_transposed_flow() {
    let mut host = SimulationHost::new();
    let get_height = |x: f64, z: f64| 0.4 * (0.5 * x + 1.0).sin() * (0.3 * z).cos() - 0.04 * x;
    let mut settings = create_spring_settings();
    let bed = create_bed([60, 40], [0.5, 0.7], get_height);
    let field = host.run(Domain::new(bed, &settings).unwrap(), Goal::Duration(6.0)).field;
    // X becomes -Z and Z becomes -X, so that both the axes and their directions are exchanged.
    settings.sources[0].position = Vec2::new(-4.0, 9.0);
    let bed = create_bed([40, 60], [0.7, 0.5], |x, z| get_height(-z, -x));
    let transposed = host.run(Domain::new(bed, &settings).unwrap(), Goal::Duration(6.0)).field;
    let depth =
        Vec::from_iter((0..2400).map(|index| transposed.depth[(59 - index % 60) * 40 + 39 - index / 60]));
    let error = measure_relative_error(&depth, &field.depth);
    assert!(error < 0.01, "error {error}");
}
