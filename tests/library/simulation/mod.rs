//! The shallow-water solver, recorded into the test host's frames.

mod closed_forms;
mod conservation;
mod device_limits;
mod driver;
mod live_drawing;
mod live_faults;
mod live_fixture;
mod live_scene;
mod live_water;
mod sampler;
mod steady_state;
