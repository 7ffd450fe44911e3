//! A Vulkan function table between a renderer and the host's device. It tracks the renderer's objects,
//! injects faults, and can report the minimum limits that Vulkan allows.
#![allow(clippy::undocumented_unsafe_blocks, reason = "the validation layer checks every call")]

mod faults;
mod hooks;
mod memory_types;
mod minimum_limits;
mod spirv;

use std::cell::RefCell;
use std::collections::HashMap;
use std::sync::Arc;

use ash::vk::{self, Handle};
use flowmat::Renderer;
use flowmat::renderer::{Features, HostAllocator, MemoryOptions, RendererDesc};

use super::host::Host;
pub use faults::Faults;

/// What the renderer is told that it runs on.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum DeviceProfile {
    /// The device as it is, with BC textures.
    Native,
    /// A discrete GPU with the limits and formats that Vulkan 1.1 requires, and no more.
    MinimumLimits,
    /// `Native`, on an instance created for Vulkan 1.0.
    Vulkan10Instance,
    /// `Native`, with a `pipelineFragmentShadingRate` whose rates are only recorded.
    ShadingRate,
}

/// What later calls need to know of an object.
enum TrackedObject {
    Buffer { size: u64 },
    Image { format: vk::Format, usage: vk::ImageUsageFlags, name: String },
    SetLayout(Vec<(vk::DescriptorType, vk::ShaderStageFlags, u32)>),
    Other,
}

struct State {
    loader: vk::PFN_vkGetInstanceProcAddr,
    instance: ash::Instance,
    device: ash::Device,
    profile: DeviceProfile,
    /// The device's single memory type is reported as those of `memory_types`.
    emulates_memory_types: bool,
    faults: Faults,
    live_objects: HashMap<(vk::ObjectType, u64), TrackedObject>,
    barriers: u64,
    fragment_sizes: Vec<[u32; 2]>,
    expects_allocation_callbacks: bool,
    /// A hook cannot panic, so it records limit and ownership violations here.
    violations: Vec<String>,
}

thread_local! {
    static STATE: RefCell<Option<State>> = const { RefCell::new(None) };
}

fn state<T>(body: impl FnOnce(&mut State) -> T) -> T {
    STATE.with_borrow_mut(|state| body(state.as_mut().unwrap()))
}

impl State {
    fn find_object<H: Handle>(&self, handle: H) -> Option<&TrackedObject> {
        self.live_objects.get(&(H::TYPE, handle.as_raw()))
    }

    fn check_allocation_callbacks(&mut self, function: &str, callbacks: *const vk::AllocationCallbacks) {
        if callbacks.is_null() == self.expects_allocation_callbacks {
            self.violations.push(format!("{function} got the allocation callbacks {callbacks:?}"));
        }
    }

    fn count(&self, kind: vk::ObjectType) -> usize {
        self.live_objects.keys().filter(|key| key.0 == kind).count()
    }
}

/// A host whose renderers go through the shim. A thread has one at a time. When dropped, it fails
/// the test if a renderer left an object behind or broke a limit.
pub struct Shim {
    /// For the renderers that are created next.
    pub allocator: Option<Arc<dyn HostAllocator>>,
    allocation_callbacks: Option<vk::AllocationCallbacks<'static>>,
    pub host: Host,
    pub profile: DeviceProfile,
    instance: ash::Instance,
    device: ash::Device,
}

impl Shim {
    pub fn new(profile: DeviceProfile) -> Self {
        let features = vk::PhysicalDeviceFeatures::default()
            .texture_compression_bc(profile != DeviceProfile::MinimumLimits);
        let api_version = if profile == DeviceProfile::Vulkan10Instance {
            vk::API_VERSION_1_0
        } else {
            vk::API_VERSION_1_1
        };
        let host = Host::create(features, api_version, api_version != vk::API_VERSION_1_0);
        let memory = unsafe { host.instance.get_physical_device_memory_properties(host.physical_device) };
        STATE.set(Some(State {
            loader: host.entry.static_fn().get_instance_proc_addr,
            instance: host.instance.clone(),
            device: host.device.clone(),
            profile,
            emulates_memory_types: memory.memory_type_count == 1,
            faults: Faults::default(),
            // Large enough never to grow, which would look like a leak.
            live_objects: HashMap::with_capacity(1 << 13),
            barriers: 0,
            fragment_sizes: vec![],
            expects_allocation_callbacks: false,
            violations: vec![],
        }));
        let loader = ash::StaticFn { get_instance_proc_addr: hooks::get_instance_proc_addr };
        let instance = unsafe { ash::Instance::load(&loader, host.instance.handle()) };
        let device = unsafe { ash::Device::load(instance.fp_v1_0(), host.device.handle()) };
        Self { allocator: None, allocation_callbacks: None, host, profile, instance, device }
    }

    /// Gives later renderers `callbacks`, and expects them in every call that takes any.
    pub fn set_allocation_callbacks(&mut self, callbacks: vk::AllocationCallbacks<'static>) {
        self.allocation_callbacks = Some(callbacks);
        state(|state| state.expects_allocation_callbacks = true);
    }

    pub fn renderer(&self) -> flowmat::Result<Renderer> {
        let memory = MemoryOptions {
            allocator: self.allocator.as_ref(),
            allocation_callbacks: self.allocation_callbacks.as_ref(),
        };
        let desc = RendererDesc { memory, ..self.host.desc(true) };
        let features = Features {
            bc_textures: self.profile != DeviceProfile::MinimumLimits,
            pipeline_shading_rate: self.profile == DeviceProfile::ShadingRate,
            ..desc.features
        };
        unsafe {
            Renderer::new(&RendererDesc { instance: &self.instance, device: &self.device, features, ..desc })
        }
    }

    /// A context for a simulation, whose calls go through the shim.
    pub fn create_context(&self) -> flowmat::Result<std::sync::Arc<flowmat::vulkan::Context>> {
        let desc = self.host.desc(true);
        unsafe {
            flowmat::vulkan::Context::new(
                &self.instance,
                desc.physical_device,
                &self.device,
                desc.pipeline_cache,
                desc.features,
            )
        }
    }

    /// How many Vulkan objects the renderers hold.
    pub fn get_object_count() -> usize {
        state(|state| state.live_objects.len())
    }

    /// The shading rates that were set since the last call.
    pub fn take_fragment_sizes() -> Vec<[u32; 2]> {
        state(|state| std::mem::take(&mut state.fragment_sizes))
    }

    pub fn get_pipeline_count() -> usize {
        state(|state| state.count(vk::ObjectType::PIPELINE))
    }

    /// The usage of a tile that a renderer holds, which is found by its debug name.
    pub fn get_tile_usage() -> Option<vk::ImageUsageFlags> {
        let written = vk::ImageUsageFlags::STORAGE | vk::ImageUsageFlags::COLOR_ATTACHMENT;
        state(|state| {
            state.live_objects.values().find_map(|object| match object {
                TrackedObject::Image { usage, name, .. } if name.ends_with(" tile") => Some(*usage & written),
                _ => None,
            })
        })
    }
}

impl Drop for Shim {
    fn drop(&mut self) {
        let State { live_objects, violations, .. } = STATE.take().unwrap();
        if !std::thread::panicking() {
            assert!(violations.is_empty(), "{:#?}", &violations[..violations.len().min(5)]);
            assert!(live_objects.is_empty(), "leaked: {:?}", live_objects.keys());
        }
    }
}
