//! `flowmat devices`: lists the Vulkan devices.

use crate::error::Result;
use crate::host::gpu::{Adapter, GpuOptions, Instance};
use crate::output;

pub fn run(gpu_options: &GpuOptions) -> Result<()> {
    let instance = Instance::new(gpu_options.validate, &[])?;
    let adapters = Adapter::enumerate(&instance, None)?;
    let selected = Adapter::select(&adapters, gpu_options.device.as_deref()).ok();
    let mut text = String::new();
    for (index, adapter) in adapters.iter().enumerate() {
        text += &format!("{index}: {adapter}");
        if let Some(reason) = adapter.unusable_reason {
            text += &format!(", unusable: {reason}");
        } else if selected.is_some_and(|selected| selected.handle == adapter.handle) {
            text += ", chosen";
        }
        text.push('\n');
    }
    output::print(&text)
}
