//! Every call of live water with injected faults, on minimum limits, and at random for many frames.

use std::sync::Arc;

use ash::vk::Format;
use fastrand::Rng;
use flowmat::material::Flow;
use flowmat::mesh::Primitive;
use flowmat::renderer::{ObjectId, Queues, View};
use flowmat::simulation::{
    Boundaries, Boundary, FlowField, Hull, Impulse, LiveOptions, LiveWater, ObstacleId, Sink, WaterSource,
};
use flowmat::{Renderer, Result};
use glam::{Mat4, UVec2, Vec2, Vec3, vec2, vec3};

use super::driver::{create_basin, create_bed, measure_relative_error};
use super::live_fixture::FRAME_DURATION;
use crate::gpu::heap::LIVE_BYTES;
use crate::gpu::host::{Canvas, IN_FLIGHT};
use crate::gpu::shim::{DeviceProfile, Faults, Shim};

struct LiveScenario {
    renderer: Renderer,
    canvas: Canvas,
    view: View,
    time: f64,
    has_faults: bool,
    shim: Shim,
}

struct DrawnWater {
    water: LiveWater,
    object: ObjectId,
    obstacle: ObstacleId,
}

fn run_call<T>(has_faults: bool, mut call: impl FnMut() -> Result<T>) -> T {
    if has_faults { Faults::fail_each(call) } else { call().unwrap() }
}

impl LiveScenario {
    fn new(profile: DeviceProfile, has_faults: bool) -> Self {
        let mut shim = Shim::new(profile);
        Faults::separate_blocks();
        let canvas = shim.host.create_canvas((16, 16), Format::R8G8B8A8_SRGB);
        let mut renderer = shim.renderer().unwrap();
        let mut view = canvas.add_flat_view(&mut renderer);
        view.view = Mat4::from_scale(Vec3::splat(0.05)) * Mat4::from_rotation_x(1.0);
        Self { renderer, canvas, view, time: 0.0, has_faults, shim }
    }

    fn add_water(&mut self) -> DrawnWater {
        let domain =
            create_basin(create_bed([37, 20], [0.5, 0.5], |x, _| 0.05 * x), |x, _| (0.3 - 0.05 * x).max(0.0));
        let water = run_call(self.has_faults, || {
            Ok(LiveWater::new(&mut self.renderer, &domain, LiveOptions::default())?)
        });
        // It reads the flow map too, and compiles far faster than a river.
        self.renderer.set_material(water.material(), Flow::default()).unwrap();
        let object = self.renderer.add_object(water.mesh(), water.material(), Mat4::IDENTITY).unwrap();
        let obstacle = water.add_obstacle(Arc::new(Primitive::Cube.into()), Mat4::IDENTITY).unwrap();
        DrawnWater { water, object, obstacle }
    }

    fn remove_water(&mut self, drawn: DrawnWater) {
        self.renderer.remove_object(drawn.object).unwrap();
        drawn.water.remove(&mut self.renderer).unwrap();
    }

    fn draw_frame(&mut self, duration: f64, records_simulations_first: bool) {
        self.time += duration;
        let Self { renderer, canvas, view, has_faults, .. } = self;
        // SAFETY: the host is recording this buffer, and submits it.
        self.shim.host.frame(self.time, |device, commands, frame| unsafe {
            if records_simulations_first {
                run_call(*has_faults, || renderer.record_simulations(commands, frame));
            }
            run_call(*has_faults, || renderer.prepare(commands, frame, &[*view]));
            canvas.pass(device, commands, || renderer.draw(commands, view.target, Queues::All).unwrap());
        });
    }

    fn complete_frames(&mut self) {
        for _ in 0..=IN_FLIGHT {
            self.draw_frame(0.0, false);
        }
    }
}

impl Drop for LiveScenario {
    fn drop(&mut self) {
        self.shim.host.wait_idle();
    }
}

const EDIT_KIND_COUNT: u32 = 12;

fn apply_edit(drawn: &DrawnWater, kind: u32, random: &mut Rng) {
    let water = &drawn.water;
    let position = vec2(16.0 * random.f32() - 8.0, 8.0 * random.f32() - 4.0);
    let boundary =
        [Boundary::Open, Boundary::Wall, Boundary::Discharge(0.5), Boundary::Level(0.2)][random.usize(..4)];
    let hull = Hull { position, velocity: Vec2::X, length: 3.0, width: 2.0, draft: 0.1, ..Hull::default() };
    let result = match kind {
        0 => water.set_sources(&[WaterSource { position, radius: 1.0, discharge: 1.0 }]),
        1 => water.set_sinks(&[Sink { position, radius: random.f32() }]),
        2 => water.set_boundaries(Boundaries::uniform(boundary)),
        3 => water.set_manning(0.05 * random.f32()),
        4 => water.set_bed(UVec2::new(random.u32(..34), 0), UVec2::splat(4), &[random.f32() - 0.5; 16]),
        5 => water.set_obstacle_transform(
            drawn.obstacle,
            Mat4::from_translation(vec3(position.x, 0.0, position.y)),
        ),
        6 => water.set_hulls(&[hull]),
        7 => water.add_impulse(Impulse { position, radius: 2.0, radial_speed: 1.0, ..Impulse::default() }),
        8 => water.set_time_scale(1.0 + random.f32()),
        9 => water.set_target_time(random.bool().then(|| water.time() + 0.2)),
        10 => {
            water.request_state();
            Ok(())
        }
        _ => {
            let sample = water.sampler().sample_point(position);
            assert!(sample.height.is_finite() && sample.depth >= 0.0 && sample.velocity.is_finite());
            water.take_state();
            Ok(())
        }
    };
    result.unwrap();
}

fn run_scenario(profile: DeviceProfile, has_faults: bool) -> FlowField {
    let mut scenario = LiveScenario::new(profile, has_faults);
    let drawn = scenario.add_water();
    let mut random = Rng::with_seed(1);
    for index in 0..2 * EDIT_KIND_COUNT {
        apply_edit(&drawn, index % EDIT_KIND_COUNT, &mut random);
        scenario.draw_frame(2.0 * FRAME_DURATION, index % 2 == 1);
    }
    drawn.water.remove_obstacle(drawn.obstacle).unwrap();
    drawn.water.request_state();
    scenario.complete_frames();
    let state = drawn.water.take_state().unwrap();
    scenario.remove_water(drawn);
    scenario.complete_frames();
    assert_eq!(Faults::get_snapshot().total() > 80, has_faults);
    state
}

#[test]
fn faults_and_minimum_limits_do_not_change_the_flow() {
    let expected = run_scenario(DeviceProfile::MinimumLimits, false);
    assert!(run_scenario(DeviceProfile::MinimumLimits, true) == expected);
    assert!(
        measure_relative_error(&run_scenario(DeviceProfile::Native, false).depth, &expected.depth) < 1e-3
    );
}

#[test]
fn random_calls_keep_memory_flat() {
    // The heap is counted for each thread, so parallel work must stay on this one.
    rayon::ThreadPoolBuilder::new().num_threads(1).build().unwrap().install(|| {
        let mut scenario = LiveScenario::new(DeviceProfile::Native, false);
        let mut run_round = || {
            let mut random = Rng::with_seed(2);
            let mut waters = Vec::new();
            for frame_index in 0..60 {
                if frame_index % 40 == 0 {
                    waters.push(scenario.add_water());
                } else if frame_index == 50 {
                    scenario.remove_water(waters.remove(0));
                }
                for _ in 0..random.u8(..4) {
                    apply_edit(
                        &waters[random.usize(..waters.len())],
                        random.u32(..EDIT_KIND_COUNT),
                        &mut random,
                    );
                }
                scenario.has_faults = frame_index % 40 != 0 && random.bool();
                scenario.draw_frame(0.05 * random.f64() - 0.01, random.bool());
                scenario.has_faults = false;
            }
            for drawn in waters {
                scenario.remove_water(drawn);
            }
            scenario.complete_frames();
            (scenario.renderer.memory().used, Shim::get_object_count(), LIVE_BYTES.get())
        };
        // Caches fill up within a few rounds, whereas even a small leak grows each time.
        let mut usages = Vec::with_capacity(7);
        usages.push(run_round());
        let is_flat = (0..6).any(|index| {
            usages.push(run_round());
            usages[index] == usages[index + 1]
        });
        assert!(is_flat, "{usages:?}");
    });
}
