//! The solver against exact solutions of the shallow-water equations.

use std::f64::consts::{PI, TAU};

use flowmat::simulation::{Boundary, Domain, Goal};
use glam::Vec2;

use super::driver::{
    GRAVITY, SimulationHost, create_basin, create_bed, create_walled_settings, measure_relative_error,
    sample_grid,
};

#[test]
fn lake_with_islands_stays_at_rest_at_altitude() {
    let bed = create_bed([70, 45], [0.5, 0.8], |x, z| {
        if (x - 5.0).hypot(z) < 2.0 { f64::NAN } else { 2499.0 + 1.5 * (0.7 * x).sin() * (0.4 * z).cos() }
    });
    let expected = Vec::from_iter(bed.heights().iter().map(|height| (2500.0 - height).max(0.0)));
    let mut settings = create_walled_settings(0.0);
    settings.initial_level = Some(2500.0);
    let field = SimulationHost::new().run(Domain::new(bed, &settings).unwrap(), Goal::Duration(10.0)).field;
    for (index, expected_depth) in expected.into_iter().enumerate() {
        assert!((field.depth[index] - expected_depth).abs() < 1e-5, "depth of cell {index}");
        assert!(field.velocity[index].length() < 1e-4, "velocity of cell {index}");
    }
}

/// Ritter's solution on a dry bed, along each axis and in each direction.
#[test]
fn dam_break_on_a_dry_bed_follows_ritter() {
    let mut host = SimulationHost::new();
    let celerity = GRAVITY.sqrt();
    for (size, direction) in
        [([160, 3], [1.0, 0.0]), ([160, 3], [-1.0, 0.0]), ([3, 160], [0.0, 1.0]), ([3, 160], [0.0, -1.0])]
    {
        let get_distance = |x: f64, z: f64| x * direction[0] + z * direction[1];
        let bed = create_bed(size, [0.25, 0.25], |_, _| 0.0);
        let expected = sample_grid(bed.grid(), |x, z| {
            ((2.0 * celerity - get_distance(x, z) / 2.5).clamp(0.0, 3.0 * celerity) / 3.0).powi(2) / GRAVITY
        });
        let result =
            host.run(create_basin(bed, |x, z| f64::from(get_distance(x, z) < 0.0)), Goal::Duration(2.5));
        let error = measure_relative_error(&result.field.depth, &expected);
        assert!(error < 0.008, "direction {direction:?}: error {error}");
        assert_eq!(result.simulated_seconds, 2.5);
    }
}

/// Stoker's solution: the plateau and the shock speed hold only if momentum is conserved.
#[test]
fn dam_break_on_a_wet_bed_follows_stoker() {
    let upstream_celerity = (GRAVITY * 2.0).sqrt();
    let get_velocity = |depth: f64| 2.0 * (upstream_celerity - (GRAVITY * depth).sqrt());
    let mut plateau = 1.0f64;
    for _ in 0..200 {
        plateau += 0.1
            * (get_velocity(plateau)
                - (plateau - 0.4) * (GRAVITY / 2.0 * (1.0 / plateau + 1.0 / 0.4)).sqrt());
    }
    let shock_position = 3.0 * plateau * get_velocity(plateau) / (plateau - 0.4);
    let bed = create_bed([160, 3], [0.25, 0.25], |_, _| 0.0);
    let expected = sample_grid(bed.grid(), |x, _| {
        let rarefaction =
            ((2.0 * upstream_celerity - x / 3.0).clamp(0.0, 3.0 * upstream_celerity) / 3.0).powi(2) / GRAVITY;
        if x > shock_position { 0.4 } else { rarefaction.max(plateau) }
    });
    let domain = create_basin(bed, |x, _| if x < 0.0 { 2.0 } else { 0.4 });
    let error = measure_relative_error(
        &SimulationHost::new().run(domain, Goal::Duration(3.0)).field.depth,
        &expected,
    );
    assert!(error < 0.006, "error {error}");
}

/// Thacker's planar oscillation in a parabolic bowl moves both shorelines.
#[test]
fn oscillation_in_a_parabolic_bowl_follows_thacker() {
    let get_height = |x: f64| 2.0 * (x / 20.0).powi(2);
    let frequency = (2.0 * GRAVITY * 2.0).sqrt() / 20.0;
    let get_depth = |x: f64, time: f64| (2.0 - get_height(x - 4.0 * (frequency * time).cos())).max(0.0);
    let bed = create_bed([200, 3], [0.3, 0.3], |x, _| get_height(x));
    let duration = 1.4 * TAU / frequency;
    let expected = sample_grid(bed.grid(), |x, _| get_depth(x, duration));
    let field = SimulationHost::new()
        .run(create_basin(bed, |x, _| get_depth(x, 0.0)), Goal::Duration(duration))
        .field;
    let error = measure_relative_error(&field.depth, &expected);
    assert!(error < 0.01, "error {error}");
}

/// A small standing wave, whose shape returns after each period.
#[test]
fn error_of_a_standing_wave_falls_with_the_square_of_the_cell_size() {
    let mut host = SimulationHost::new();
    let wave_number = PI / 10.0;
    let period = TAU / (wave_number * (2.0 * GRAVITY).sqrt());
    let mut measure_error = |side: u32| {
        let get_mode = |x: f64, z: f64| (wave_number * x).cos() * (wave_number * z).cos();
        let bed = create_bed([side; 2], [20.0 / side as f32; 2], |_, _| 0.0);
        let mode = sample_grid(bed.grid(), get_mode);
        let domain = create_basin(bed, |x, z| 1.0 + 0.001 * get_mode(x, z));
        let depth = host.run(domain, Goal::Duration(3.0 * period)).field.depth;
        measure_relative_error(&Vec::from_iter(depth.iter().map(|depth| 1000.0 * (depth - 1.0))), &mode)
    };
    let errors = [measure_error(8), measure_error(16), measure_error(32)];
    assert!(errors[0] > 3.0 * errors[1] && errors[1] > 3.0 * errors[2], "errors {errors:?}");
}

/// Manning's formula, for a river and for a sheet that is thinner than the fall of one cell.
#[test]
fn uniform_flow_reaches_the_normal_depth_up_to_an_open_edge() {
    let mut host = SimulationHost::new();
    for (slope, unit_discharge) in [(0.004, 0.8), (0.08, 0.025)] {
        let bed = create_bed([3, 80], [1.0, 2.0], |_, z| slope * z);
        let mut settings = create_walled_settings(0.04);
        settings.boundaries.bottom = Boundary::Discharge(3.0 * unit_discharge as f32);
        settings.boundaries.top = Boundary::Open;
        let field = host.run(Domain::new(bed, &settings).unwrap(), Goal::Duration(500.0)).field;
        let depth = (0.04 * unit_discharge / f64::sqrt(slope)).powf(0.6);
        let velocity = Vec2::new(0.0, -(unit_discharge / depth) as f32);
        for index in 0..3 * 50 {
            assert!(
                (f64::from(field.depth[index]) / depth - 1.0).abs() < 0.01,
                "slope {slope}, cell {index}"
            );
            assert!(
                field.velocity[index].distance(velocity) < 0.01 * velocity.length(),
                "slope {slope}, cell {index}"
            );
        }
    }
}

/// Subcritical flow over a bump keeps Bernoulli's energy, below a boundary that holds its level.
#[test]
fn flow_over_a_bump_keeps_its_energy() {
    let get_height = |x: f64| (0.2 - 0.05 * x * x).max(0.0);
    let bed = create_bed([80, 2], [0.2, 0.2], |x, _| get_height(x));
    let get_kinetic_head = |depth: f64| (1.0 / depth).powi(2) / (2.0 * GRAVITY);
    let expected = sample_grid(bed.grid(), |x, _| {
        (0..50).fold(1.0, |depth, _| 1.0 + get_kinetic_head(1.0) - get_height(x) - get_kinetic_head(depth))
    });
    let mut settings = create_walled_settings(0.0);
    settings.initial_level = Some(1.0);
    settings.boundaries.left = Boundary::Discharge(0.4);
    settings.boundaries.right = Boundary::Level(1.0);
    let field = SimulationHost::new().run(Domain::new(bed, &settings).unwrap(), Goal::Duration(150.0)).field;
    let error = measure_relative_error(&field.depth, &expected);
    assert!(error < 0.004, "error {error}");
}
