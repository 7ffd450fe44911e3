//! Opens wgpu's device with the extension that flowmat can use besides.

use anyhow::{Context, Result};
use flowmat::ash::{khr, vk};
use wgpu::hal::api::Vulkan;
use wgpu::hal::vulkan::CreateDeviceCallbackArgs;

use crate::gpu::Gpu;

/// Enables `pipelineFragmentShadingRate` if the device has it and `is_full_rate` is false. Returns whether it did.
pub fn open_device(device_name: &str, is_full_rate: bool) -> Result<(Gpu, bool)> {
    let (name, adapter) = Gpu::select_adapter(device_name)?;
    // SAFETY: nothing destroys the handle.
    let raw_adapter = unsafe { adapter.as_hal::<Vulkan>() }.context("the back end is not Vulkan")?;
    let capabilities = raw_adapter.physical_device_capabilities();
    let has_shading_rate = !is_full_rate && capabilities.supports_extension(khr::fragment_shading_rate::NAME);
    let mut feature =
        vk::PhysicalDeviceFragmentShadingRateFeaturesKHR::default().pipeline_fragment_shading_rate(true);
    let feature = &mut feature;
    let desc = wgpu::DeviceDescriptor::default();
    let callback: Box<wgpu::hal::vulkan::CreateDeviceCallback> =
        Box::new(move |arguments: CreateDeviceCallbackArgs| {
            if has_shading_rate {
                arguments.extensions.push(khr::fragment_shading_rate::NAME);
                *arguments.create_info = arguments.create_info.push_next(feature);
            }
        });
    // SAFETY: the callback only adds an extension that the device has, and the feature that it requires.
    let raw_device = unsafe {
        raw_adapter.open_with_callback(
            desc.required_features,
            &desc.required_limits,
            &desc.memory_hints,
            Some(callback),
        )
    }?;
    // SAFETY: the device was opened on this adapter, with the features of `desc`.
    let (device, queue) = unsafe { adapter.create_device_from_hal(raw_device, &desc) }?;
    Ok((Gpu { name, device, queue }, has_shading_rate))
}
