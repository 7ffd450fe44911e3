//! What a host provides for the renderer: an instance, a device, a queue and frames in flight.

mod adapter;
mod device;
mod frames;
mod instance;
mod pipeline_cache;

pub use adapter::Adapter;
pub use device::{Gpu, GpuOptions};
pub use frames::{Frames, PresentSemaphores};
pub use instance::{Instance, check_validation_messages, preload_drivers_during};
