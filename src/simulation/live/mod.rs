//! Shallow water that runs in a renderer's frames, and is drawn from the device's own state.

mod bed;
mod disturbance;
mod inputs;
mod material;
mod pacing;
mod surface;
mod task;
mod transfer;
mod water;

pub use bed::ObstacleId;
pub use disturbance::{Hull, Impulse};
pub use water::{LiveOptions, LiveWater};
