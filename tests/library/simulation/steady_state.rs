//! Runs that go on until the flow is steady.

use flowmat::simulation::{Boundary, Domain, Goal, SimulationSettings, SolverOptions, WaterSource};
use glam::{UVec2, Vec2};

use super::driver::{SimulationHost, create_bed, create_walled_settings};

fn create_inflow_settings(discharge: f32) -> SimulationSettings {
    let mut settings = SimulationSettings::default();
    settings.boundaries.left = Boundary::Discharge(discharge);
    settings
}

/// A channel that falls towards +X, with a drop of 1.5 m at X = 0 and a hollow beside it.
fn get_valley_height(x: f64, z: f64) -> f64 {
    let hollow = if (x + 20.0).hypot(z - 14.0) < 1.6 { -9.0 } else { 0.0 };
    0.04 * z * z - 0.004 * x - 0.75 * (x / 1.5).tanh() + hollow
}

#[test]
fn steady_river_carries_its_discharge_and_foams_below_a_drop() {
    let bed = create_bed([128, 64], [0.5, 0.5], get_valley_height);
    let domain = Domain::new(bed, &create_inflow_settings(6.0)).unwrap();
    let options = SolverOptions { foam: true, ..SolverOptions::default() };
    let result = SimulationHost::new().try_run(domain, Goal::SteadyState, options, 64).unwrap();
    let field = &result.field;
    assert!(result.converged && result.volume_error.abs() < 1e-4, "volume error {}", result.volume_error);
    for column in 2..126 {
        let indices = (0..64).map(|row| row * 128 + column);
        let discharge: f32 = indices.map(|index| 0.5 * field.depth[index] * field.velocity[index].x).sum();
        assert!((discharge / 6.0 - 1.0).abs() < 0.03, "column {column} carries {discharge}");
    }
    let get_index = |x, z| field.grid.cell_to_index(field.grid.world_to_cell(Vec2::new(x, z)).unwrap());
    assert_eq!(field.depth[get_index(-20.0, 14.0)], 0.0, "the river never reaches the hollow");
    let foam = [-15.0, 1.0, 12.0, 28.0].map(|x| field.foam[get_index(x, 0.0)]);
    assert!(foam[0] < 0.05 && foam[1] > 0.7 && foam[2] > 0.1 && foam[3] < foam[2], "foam {foam:?}");
}

#[test]
fn lake_fills_to_its_sill_and_spills() {
    let bed = create_bed([60, 40], [2.0, 2.0], |x, z| {
        let basin = 6.0 * (1.0 - (x + 15.0).hypot(z) / 25.0).max(0.0);
        0.01 * z * z - 0.03 * (x - 20.0).max(0.0) - basin
    });
    let mut settings = SimulationSettings::default();
    settings.boundaries.left = Boundary::Wall;
    settings.sources.push(WaterSource { position: Vec2::new(-45.0, 0.0), radius: 3.0, discharge: 1.0 });
    let result = SimulationHost::new().run(Domain::new(bed, &settings).unwrap(), Goal::SteadyState);
    let index = result.field.grid.cell_to_index(UVec2::new(22, 20));
    let level = result.bed.heights()[index] + result.field.depth[index];
    assert!(result.converged && (0.05..0.5).contains(&level), "level {level}");
    // From dry, the spring would take over an hour to fill the basin's 3,900 cubic metres.
    assert!(result.simulated_seconds < 2000.0, "{} s", result.simulated_seconds);
}

#[test]
fn river_leaves_through_no_data_at_its_lower_end() {
    let bed = create_bed([70, 30], [1.0, 1.0], |x, z| {
        if x > 25.0 || z.abs() > 9.0 { f64::NAN } else { 0.03 * z * z - 0.01 * x }
    });
    let result =
        SimulationHost::new().run(Domain::new(bed, &create_inflow_settings(3.0)).unwrap(), Goal::SteadyState);
    let max_depth = result.field.depth.iter().copied().fold(0.0, f32::max);
    assert!(result.converged && (0.2..0.8).contains(&max_depth), "depth {max_depth}");
}

#[test]
fn probes_are_sampled_at_least_ten_times_a_second() {
    let mut settings = create_walled_settings(0.03);
    settings.initial_level = Some(2.0);
    settings.probes = vec![Vec2::new(-25.0, 0.0), Vec2::new(25.0, 0.0)];
    let bed = create_bed([8, 3], [10.0, 10.0], |x, _| 0.01 * x);
    let samples =
        SimulationHost::new().run(Domain::new(bed, &settings).unwrap(), Goal::Duration(40.0)).probe_samples;
    assert!(samples[0].time == 0.0 && samples[samples.len() - 1].time > 39.9);
    for (sample, next) in samples.iter().zip(&samples[2..]) {
        assert!(next.time > sample.time && next.time < sample.time + 0.1);
        assert!((sample.depth - [2.25, 1.75][sample.probe_index]).abs() < 1e-4);
    }
}
