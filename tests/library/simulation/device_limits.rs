//! The solver on a device with Vulkan 1.1's minimum limits, and on one whose calls fail.

use std::assert_matches;

use flowmat::simulation::{
    Boundary, Domain, Goal, RunResult, Simulation, SimulationError, SimulationRun, SimulationSettings,
    SolverOptions,
};
use flowmat::terrain::Grid;
use flowmat::vulkan::Commands;
use glam::{UVec2, Vec2};

use super::driver::{SimulationHost, create_bed, measure_relative_error, run_on_host};
use crate::gpu::shim::{DeviceProfile, Faults, Shim};

const OPTIONS: SolverOptions = SolverOptions { foam: true, tile_shape: None };

fn create_domain() -> Domain {
    let mut settings = SimulationSettings { probes: vec![Vec2::ZERO], ..SimulationSettings::default() };
    settings.boundaries.left = Boundary::Discharge(3.0);
    Domain::new(create_bed([50, 20], [0.5, 0.5], |x, z| 0.05 * z * z - 0.02 * x), &settings).unwrap()
}

/// With `has_faults`, fails each Vulkan call of `call` in turn.
fn run_call<T>(has_faults: bool, mut call: impl FnMut() -> Result<T, SimulationError>) -> T {
    if !has_faults {
        return call().unwrap();
    }
    Faults::fail_each(|| match call() {
        Err(SimulationError::Device(error)) => Err(error),
        outcome => Ok(outcome.unwrap()),
    })
}

/// Finds a steady state on several grids, and checks that the run leaves no Vulkan object.
fn run_levels(shim: &mut Shim, has_faults: bool) -> RunResult {
    let mut settings = SimulationSettings::default();
    settings.boundaries.left = Boundary::Discharge(20.0);
    let domain =
        Domain::new(create_bed([64, 32], [1.0, 1.0], |x, z| 0.006 * z * z - 0.01 * x), &settings).unwrap();
    let context = shim.create_context().unwrap();
    let mut run =
        run_call(has_faults, || SimulationRun::new(&context, domain.clone(), Goal::SteadyState, OPTIONS));
    assert!(run.status().grid_size.x < 64, "it starts on the finest grid");
    let result = loop {
        let result = shim.host.frame(0.0, |_, command_buffer, frame| {
            // SAFETY: the host is recording this buffer.
            let commands = unsafe { Commands::new(&context, command_buffer) };
            run_call(has_faults, || run.record(commands, frame, 64))
        });
        if let Some(result) = result {
            break result;
        }
    };
    shim.host.wait_idle();
    drop((run, context));
    assert_eq!(Shim::get_object_count(), 0);
    result
}

#[test]
fn coarse_levels_give_the_same_flow_with_faults_and_on_minimum_limits() {
    let native = run_levels(&mut Shim::new(DeviceProfile::Native), false);
    let mut shim = Shim::new(DeviceProfile::MinimumLimits);
    let expected = run_levels(&mut shim, false);
    assert!(expected.converged && measure_relative_error(&expected.field.depth, &native.field.depth) < 1e-2);
    Faults::separate_blocks();
    assert!(run_levels(&mut shim, true).field == expected.field);
    assert!(Faults::get_snapshot().total() > 100);
}

#[test]
fn minimum_limits_give_the_same_flow_and_bound_the_grid() {
    let expected = SimulationHost::new().try_run(create_domain(), Goal::Duration(5.0), OPTIONS, 64).unwrap();
    let mut shim = Shim::new(DeviceProfile::MinimumLimits);
    let context = shim.create_context().unwrap();
    let actual =
        run_on_host(&mut shim.host, &context, create_domain(), Goal::Duration(5.0), OPTIONS, 64).unwrap();
    assert!(measure_relative_error(&actual.field.depth, &expected.field.depth) < 1e-3);

    let check_width =
        |width| Simulation::check_capacity(&context, Grid::new(UVec2::new(width, 1), Vec2::ONE).unwrap());
    assert_matches!(check_width(4092), Ok(()));
    assert_matches!(check_width(4093), Err(SimulationError::GridSize { max_side: 4092, .. }));
}

#[test]
fn grid_is_refused_exactly_when_it_exceeds_the_device_memory() {
    let host = SimulationHost::new();
    for side in [1000u32, 4000, 8000, 16000] {
        let outcome =
            Simulation::check_capacity(&host.context, Grid::new(UVec2::splat(side), Vec2::ONE).unwrap());
        let is_too_large = u64::from(side + 4).pow(2) * 56 > host.context.device_local_heap_size();
        assert_eq!(matches!(outcome, Err(SimulationError::DeviceMemory { .. })), is_too_large, "side {side}");
    }
}

#[test]
fn failed_creation_leaks_nothing_and_can_be_repeated() {
    let shim = Shim::new(DeviceProfile::Native);
    let context = shim.create_context().unwrap();
    let domain = create_domain();
    drop(run_call(true, || Simulation::new(&context, &domain, OPTIONS)));
    assert!(Faults::get_snapshot().total() > 40);
    drop(context);
    assert_eq!(Shim::get_object_count(), 0);
}
