use std::ffi::CString;
use std::sync::Arc;

use ash::{ext::debug_utils, vk};

use super::allocator::Allocator;
use super::host_allocator::MemoryOptions;
use crate::Result;
use crate::error::ensure;

/// The optional things that the host enabled. The default, none, is enough.
#[derive(Debug, Clone, Copy, Default)]
pub struct Features {
    /// `VK_EXT_debug_utils` is enabled on the instance: objects get names and draws get labels.
    pub debug_labels: bool,
    /// `textureCompressionBC` is enabled. Without it, BC textures are decompressed.
    pub bc_textures: bool,
    /// `independentBlend` is enabled. A target with several colour attachments needs it.
    pub independent_blend: bool,
    /// `pipelineFragmentShadingRate` of `VK_KHR_fragment_shading_rate` is enabled. In a viewport of 6 million
    /// pixels or more, a refractive river is then shaded once for every two pixels of a row.
    pub pipeline_shading_rate: bool,
    /// The anisotropy to filter with. Above 1 it needs `samplerAnisotropy`.
    pub anisotropy: f32,
}

/// A borrowed device, its capabilities and an allocator on it.
pub struct Context {
    /// The borrowed device.
    pub device: ash::Device,
    /// The limits of the physical device.
    pub limits: vk::PhysicalDeviceLimits,
    /// Whether the device is a CPU, whose costs differ from those of a GPU.
    pub software: bool,
    /// The optional features that the host enabled.
    pub features: Features,
    /// Used for every pipeline; may be null.
    pub pipeline_cache: vk::PipelineCache,
    pub(super) debug: Option<debug_utils::Device>,
    pub(super) rendering: ash::khr::dynamic_rendering::Device,
    pub(super) shading_rate: ash::khr::fragment_shading_rate::Device,
    instance: ash::Instance,
    physical_device: vk::PhysicalDevice,
    pub(crate) allocator: Allocator,
    allocation_callbacks: Option<vk::AllocationCallbacks<'static>>,
}

impl Context {
    /// Creates an allocator on the host's device.
    ///
    /// # Safety
    /// - The handles belong together and outlive the context, and `features` are enabled.
    /// - Every call in this module that uses the context gets arguments that satisfy Vulkan's valid usage.
    /// - An object created from the context is dropped only after the device has finished using it.
    pub unsafe fn new(
        instance: &ash::Instance,
        physical_device: vk::PhysicalDevice,
        device: &ash::Device,
        pipeline_cache: vk::PipelineCache,
        features: Features,
    ) -> Result<Arc<Self>> {
        let memory = MemoryOptions::default();
        // SAFETY: passed on to the caller.
        unsafe { Self::with_memory(instance, physical_device, device, pipeline_cache, features, memory) }
    }

    /// Like [`new`](Self::new), with the host's allocator or allocation callbacks.
    ///
    /// # Safety
    /// As for `new`. The allocation callbacks are valid until the context is dropped.
    pub unsafe fn with_memory(
        instance: &ash::Instance,
        physical_device: vk::PhysicalDevice,
        device: &ash::Device,
        pipeline_cache: vk::PipelineCache,
        features: Features,
        memory: MemoryOptions,
    ) -> Result<Arc<Self>> {
        let allocator = Allocator::new(instance, physical_device, device, memory)?;
        // SAFETY: the caller vouches for both handles.
        let properties = unsafe { instance.get_physical_device_properties(physical_device) };
        ensure!(properties.api_version >= vk::API_VERSION_1_1, Unsupported, "flowmat needs Vulkan 1.1");
        let anisotropy = features.anisotropy.min(properties.limits.max_sampler_anisotropy).max(1.0);
        Ok(Arc::new(Self {
            device: device.clone(),
            limits: properties.limits,
            software: properties.device_type == vk::PhysicalDeviceType::CPU,
            // `min` turns NaN into the device's limit, which must not switch the feature on.
            features: Features {
                anisotropy: if features.anisotropy > 1.0 { anisotropy } else { 1.0 },
                ..features
            },
            pipeline_cache,
            debug: features.debug_labels.then(|| debug_utils::Device::new(instance, device)),
            rendering: ash::khr::dynamic_rendering::Device::new(instance, device),
            shading_rate: ash::khr::fragment_shading_rate::Device::new(instance, device),
            instance: instance.clone(),
            physical_device,
            allocator,
            allocation_callbacks: memory.allocation_callbacks.copied(),
        }))
    }

    /// The features that the device supports for `format`.
    pub fn format_properties(&self, format: vk::Format) -> vk::FormatProperties {
        // SAFETY: both handles outlive the context.
        unsafe { self.instance.get_physical_device_format_properties(self.physical_device, format) }
    }

    /// The subgroup size, if compute shaders can shuffle within it. The instance must be for Vulkan 1.1.
    pub fn shuffle_subgroup_size(&self) -> Option<u32> {
        let mut subgroup = vk::PhysicalDeviceSubgroupProperties::default();
        let mut properties = vk::PhysicalDeviceProperties2::default().push_next(&mut subgroup);
        // SAFETY: both handles outlive the context, and its contract covers the instance's version.
        unsafe { self.instance.get_physical_device_properties2(self.physical_device, &mut properties) };
        let is_supported = subgroup.supported_stages.contains(vk::ShaderStageFlags::COMPUTE)
            && subgroup.supported_operations.contains(vk::SubgroupFeatureFlags::SHUFFLE);
        is_supported.then_some(subgroup.subgroup_size)
    }

    /// The size in bytes of the largest device-local memory heap.
    pub fn device_local_heap_size(&self) -> u64 {
        // SAFETY: both handles outlive the context.
        let memory = unsafe { self.instance.get_physical_device_memory_properties(self.physical_device) };
        let heaps = memory.memory_heaps_as_slice().iter();
        let local_heaps = heaps.filter(|heap| heap.flags.contains(vk::MemoryHeapFlags::DEVICE_LOCAL));
        local_heaps.map(|heap| heap.size).max().unwrap_or(0)
    }

    /// Whether optimally tiled images of `format` have all of `features`.
    pub fn supports(&self, format: vk::Format, features: vk::FormatFeatureFlags) -> bool {
        self.format_properties(format).optimal_tiling_features.contains(features)
    }

    /// Gives an object the name that debuggers show.
    pub fn set_debug_name(&self, handle: impl vk::Handle, name: &str) {
        let Some(debug) = &self.debug else { return };
        let name = Self::create_label(name);
        let info = vk::DebugUtilsObjectNameInfoEXT::default().object_handle(handle).object_name(&name);
        // SAFETY: the extension is enabled and the handle is this device's. A name that does not
        // stick does no harm, so the result is dropped.
        let _ = unsafe { debug.set_debug_utils_object_name(&info) };
    }

    /// Converts any text to a C string, replacing NUL with a space.
    pub fn create_label(text: &str) -> CString {
        CString::new(text.replace('\0', " ")).unwrap_or_default()
    }

    /// The callbacks for every Vulkan call that takes them.
    pub fn allocation_callbacks(&self) -> Option<&vk::AllocationCallbacks<'static>> {
        self.allocation_callbacks.as_ref()
    }
}
