//! The logical device and its queue.

use std::sync::Arc;

use ash::{khr, vk};
use flowmat::material::Quality;
use flowmat::vulkan::{Call, Context, Features};

use super::adapter::Adapter;
use super::instance::Instance;
use super::pipeline_cache::PipelineCacheFile;
use crate::error::Result;
use crate::output::print_stderr;

#[derive(Debug, Clone)]
pub struct GpuOptions {
    /// An index in `flowmat devices`, or part of a name.
    pub device: Option<String>,
    /// Samples a pixel. `None` leaves the choice to the command.
    pub msaa: Option<u32>,
    pub anisotropy: u8,
    pub quality: Quality,
    /// Frames are shown or timed as they are drawn. Those for a file are shaded at the full rate.
    pub allows_coarse_shading: bool,
    pub validate: bool,
}

/// A device with one queue. Whatever is created on it holds an `Arc<Gpu>` as its last field.
pub struct Gpu {
    pub context: Arc<Context>,
    pub queue: vk::Queue,
    pub adapter: Adapter,
    /// Of lit materials and of shadows.
    pub quality: Quality,
    _pipeline_cache: PipelineCacheFile,
    _device: OwnedDevice,
    pub instance: Arc<Instance>,
}

struct OwnedDevice(ash::Device);

impl Gpu {
    pub fn new_headless(options: &GpuOptions) -> Result<Arc<Self>> {
        Self::new(Instance::new(options.validate, &[])?, None, options)
    }

    /// Selects the best device, or the requested one, that can present to `surface`.
    pub fn new(
        instance: Arc<Instance>,
        surface: Option<vk::SurfaceKHR>,
        options: &GpuOptions,
    ) -> Result<Arc<Self>> {
        let adapters = Adapter::enumerate(&instance, surface)?;
        let adapter = Adapter::select(&adapters, options.device.as_deref())?.clone();
        print_stderr!("device: {adapter}");

        let pipeline_shading_rate = options.allows_coarse_shading && adapter.has_shading_rate;
        let device = create_device(&instance, &adapter, surface.is_some(), pipeline_shading_rate)?;
        // SAFETY: the device was created with one queue of this family.
        let queue = unsafe { device.0.get_device_queue(adapter.queue_family_index, 0) };
        let features = Features {
            debug_labels: instance.has_debug_utils,
            bc_textures: adapter.features.texture_compression_bc == vk::TRUE,
            independent_blend: false,
            pipeline_shading_rate,
            anisotropy: if adapter.has_anisotropy { options.anisotropy.into() } else { 1.0 },
        };
        // SAFETY: the adapter belongs to the instance.
        let properties = unsafe { instance.get_physical_device_properties(adapter.handle) };
        // SAFETY: `Gpu` drops the cache before the device.
        let pipeline_cache = unsafe { PipelineCacheFile::open(&device.0, &properties) }?;
        // SAFETY: `create_device` enabled the features, and `Gpu` drops the context before the device.
        let context =
            unsafe { Context::new(&instance, adapter.handle, &device.0, pipeline_cache.handle, features) }?;
        context.set_debug_name(queue, "flowmat queue");
        context.set_debug_name(pipeline_cache.handle, "flowmat pipeline cache");
        Ok(Arc::new(Self {
            context,
            queue,
            adapter,
            quality: options.quality,
            _pipeline_cache: pipeline_cache,
            _device: device,
            instance,
        }))
    }

    /// Returns when no resource is in use, which also holds for a lost device.
    pub fn wait_idle(&self) {
        // SAFETY: only one thread uses the queue.
        let _ = unsafe { self.context.device.device_wait_idle() };
    }
}

fn create_device(
    instance: &Instance,
    adapter: &Adapter,
    is_presenting: bool,
    has_shading_rate: bool,
) -> Result<OwnedDevice> {
    let mut extensions = vec![khr::dynamic_rendering::NAME.as_ptr()];
    if is_presenting {
        extensions.push(khr::swapchain::NAME.as_ptr());
    }
    let features = vk::PhysicalDeviceFeatures::default()
        .sampler_anisotropy(adapter.has_anisotropy)
        .texture_compression_bc(adapter.features.texture_compression_bc == vk::TRUE)
        .full_draw_index_uint32(adapter.features.full_draw_index_uint32 == vk::TRUE);
    let mut dynamic_rendering = vk::PhysicalDeviceDynamicRenderingFeatures::default().dynamic_rendering(true);
    let queue_infos = [vk::DeviceQueueCreateInfo::default()
        .queue_family_index(adapter.queue_family_index)
        .queue_priorities(&[1.0])];
    let mut info = vk::DeviceCreateInfo::default()
        .queue_create_infos(&queue_infos)
        .enabled_features(&features)
        .push_next(&mut dynamic_rendering);
    let mut shading_rate =
        vk::PhysicalDeviceFragmentShadingRateFeaturesKHR::default().pipeline_fragment_shading_rate(true);
    if has_shading_rate {
        extensions.push(khr::fragment_shading_rate::NAME.as_ptr());
        info = info.push_next(&mut shading_rate);
    }
    // On such a device even core behaviour, like a view's swizzle, is off unless it is enabled.
    let mut portability = vk::PhysicalDevicePortabilitySubsetFeaturesKHR::default();
    if adapter.is_portability_subset {
        extensions.push(khr::portability_subset::NAME.as_ptr());
        let mut supported = vk::PhysicalDeviceFeatures2::default().push_next(&mut portability);
        // SAFETY: a query of an extension that the adapter has.
        unsafe { instance.get_physical_device_features2(adapter.handle, &mut supported) };
        info = info.push_next(&mut portability);
    }
    let info = info.enabled_extension_names(&extensions);
    // SAFETY: the adapter reported this queue family and these features and extensions.
    let device = unsafe { instance.create_device(adapter.handle, &info, None) }.call("vkCreateDevice")?;
    Ok(OwnedDevice(device))
}

impl Drop for OwnedDevice {
    fn drop(&mut self) {
        // SAFETY: everything created on the device holds the `Gpu`, so all of it is destroyed.
        unsafe { self.0.destroy_device(None) }
    }
}
