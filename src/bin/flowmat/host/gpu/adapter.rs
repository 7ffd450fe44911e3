//! The physical devices, and the choice among them.

use std::fmt;

use ash::{khr, vk};
use flowmat::vulkan::Call;

use super::instance::{Instance, REQUIRED_API_VERSION, contains_extension};
use crate::error::{AppError, Result};

/// Device types with their names, best first.
const DEVICE_TYPES: [(vk::PhysicalDeviceType, &str); 4] = [
    (vk::PhysicalDeviceType::DISCRETE_GPU, "discrete GPU"),
    (vk::PhysicalDeviceType::INTEGRATED_GPU, "integrated GPU"),
    (vk::PhysicalDeviceType::VIRTUAL_GPU, "virtual GPU"),
    (vk::PhysicalDeviceType::CPU, "software"),
];

#[derive(Clone, Default)]
pub struct Adapter {
    pub handle: vk::PhysicalDevice,
    pub name: String,
    pub device_type: vk::PhysicalDeviceType,
    pub api_version: u32,
    pub features: vk::PhysicalDeviceFeatures,
    /// Whether it has anisotropic filtering that is correct.
    pub has_anisotropy: bool,
    /// Whether it has `VK_KHR_fragment_shading_rate`, which always includes `pipelineFragmentShadingRate`.
    pub has_shading_rate: bool,
    pub is_portability_subset: bool,
    pub queue_family_index: u32,
    pub timestamp_bits: u32,
    /// Why the command cannot use it.
    pub unusable_reason: Option<&'static str>,
}

impl Adapter {
    pub fn enumerate(instance: &Instance, surface: Option<vk::SurfaceKHR>) -> Result<Vec<Self>> {
        // SAFETY: a query without preconditions.
        let handles = match unsafe { instance.enumerate_physical_devices() } {
            // Some loaders report drivers that found no hardware in this way.
            Err(vk::Result::ERROR_INITIALIZATION_FAILED) => vec![],
            result => result.call("vkEnumeratePhysicalDevices")?,
        };
        if handles.is_empty() {
            return Err(AppError::NoDriver);
        }
        handles.into_iter().map(|handle| Self::query(instance, handle, surface)).collect()
    }

    fn query(
        instance: &Instance,
        handle: vk::PhysicalDevice,
        surface: Option<vk::SurfaceKHR>,
    ) -> Result<Self> {
        // SAFETY: `instance` enumerated `handle`.
        let properties = unsafe { instance.get_physical_device_properties(handle) };
        // SAFETY: as above.
        let features = unsafe { instance.get_physical_device_features(handle) };
        // SAFETY: as above.
        let extensions = unsafe { instance.enumerate_device_extension_properties(handle) }
            .call("vkEnumerateDeviceExtensionProperties")?;
        let mut queue_family = None;
        if surface.is_none() || contains_extension(&extensions, khr::swapchain::NAME) {
            queue_family = find_queue_family(instance, handle, surface)?;
        }
        let unusable_reason = if properties.api_version < REQUIRED_API_VERSION {
            Some("its driver lacks Vulkan 1.2")
        } else if !contains_extension(&extensions, khr::dynamic_rendering::NAME) {
            // The extension, because under RenderDoc even a 1.3 driver may report 1.2.
            Some("its driver lacks VK_KHR_dynamic_rendering")
        } else if queue_family.is_none() {
            Some(if surface.is_some() { "it cannot draw to this window" } else { "it has no graphics queue" })
        } else {
            None
        };
        let (queue_family_index, queue_properties) = queue_family.unwrap_or_default();
        let name = properties.device_name_as_c_str().unwrap_or_default().to_string_lossy().into_owned();
        Ok(Self {
            handle,
            device_type: properties.device_type,
            api_version: properties.api_version,
            features,
            // lavapipe's anisotropic filter is wrong by up to 12 codes, even when it magnifies.
            has_anisotropy: features.sampler_anisotropy == vk::TRUE && !name.starts_with("llvmpipe"),
            name,
            has_shading_rate: contains_extension(&extensions, khr::fragment_shading_rate::NAME),
            is_portability_subset: contains_extension(&extensions, khr::portability_subset::NAME),
            queue_family_index,
            timestamp_bits: queue_properties.timestamp_valid_bits,
            unusable_reason,
        })
    }

    /// The best usable adapter, among those that match `selector` if it is given.
    pub fn select<'a>(adapters: &'a [Self], selector: Option<&str>) -> Result<&'a Self> {
        let is_match = |index: usize, adapter: &Self| {
            selector.is_none_or(|selector| match selector.parse::<usize>() {
                // One digit is always an index. More may be a model number, as in 4090.
                Ok(number) if number < adapters.len().max(10) => index == number,
                _ => adapter.to_string().to_lowercase().contains(&selector.to_lowercase()),
            })
        };
        let candidates = adapters.iter().enumerate().filter(|&(index, adapter)| is_match(index, adapter));
        let best = candidates.min_by_key(|(_, adapter)| (adapter.unusable_reason.is_some(), adapter.rank()));
        let Some((_, adapter)) = best else {
            return Err(AppError::NoDevice(format!("no device matches `{}`", selector.unwrap_or_default())));
        };
        if let Some(reason) = adapter.unusable_reason {
            return Err(AppError::NoDevice(format!("cannot use {}: {reason}", adapter.name)));
        }
        Ok(adapter)
    }

    fn rank(&self) -> usize {
        DEVICE_TYPES.iter().position(|&(known, _)| known == self.device_type).unwrap_or(DEVICE_TYPES.len())
    }
}

/// The first family with graphics and compute that can present to `surface`.
fn find_queue_family(
    instance: &Instance,
    handle: vk::PhysicalDevice,
    surface: Option<vk::SurfaceKHR>,
) -> Result<Option<(u32, vk::QueueFamilyProperties)>> {
    // SAFETY: `instance` enumerated `handle`.
    let families = unsafe { instance.get_physical_device_queue_family_properties(handle) };
    for (index, family) in (0..).zip(families) {
        if !family.queue_flags.contains(vk::QueueFlags::GRAPHICS | vk::QueueFlags::COMPUTE) {
            continue;
        }
        let Some(surface) = surface else { return Ok(Some((index, family))) };
        // SAFETY: the surface belongs to `instance`, and the family to this device.
        let can_present = unsafe {
            instance.surface_functions().get_physical_device_surface_support(handle, index, surface)
        }
        .call("vkGetPhysicalDeviceSurfaceSupportKHR")?;
        if can_present {
            return Ok(Some((index, family)));
        }
    }
    Ok(None)
}

impl fmt::Display for Adapter {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let major = vk::api_version_major(self.api_version);
        let minor = vk::api_version_minor(self.api_version);
        let device_type = DEVICE_TYPES.get(self.rank()).map_or("other", |(_, name)| name);
        write!(formatter, "{} ({device_type}, Vulkan {major}.{minor})", self.name)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn discrete_gpu_is_preferred_unless_another_is_named() {
        let create_adapter = |name: &str, rank: usize, unusable_reason| Adapter {
            name: name.into(),
            device_type: DEVICE_TYPES[rank].0,
            unusable_reason,
            ..Adapter::default()
        };
        let adapters = [
            create_adapter("llvmpipe", 3, None),
            create_adapter("Old 1", 0, Some("old")),
            create_adapter("Card 4090", 0, None),
        ];
        let select =
            |selector| Adapter::select(&adapters, selector).map(|adapter| adapter.name.as_str()).ok();
        assert_eq!(select(None), Some("Card 4090"));
        assert_eq!(select(Some("4090")), Some("Card 4090"));
        assert_eq!(select(Some("0")), Some("llvmpipe"));
        assert_eq!(select(Some("LLVM")), Some("llvmpipe"));
        assert_eq!([select(Some("1")), select(Some("9")), select(Some("absent"))], [None, None, None]);
    }
}
