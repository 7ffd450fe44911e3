//! A small engine for the tests: Vulkan 1.1, no optional feature unless asked, validation on.
#![allow(clippy::undocumented_unsafe_blocks, reason = "the validation layer checks every call")]

mod canvas;
mod cube;
mod gbuffer;
mod layer;
mod resources;

use std::ffi::c_void;
use std::sync::Mutex;

use ash::{ext::debug_utils, vk};
use flowmat::Renderer;
use flowmat::material::ColorSpace;
use flowmat::renderer::{Features, Frame, RendererDesc};

pub use canvas::Canvas;
pub use gbuffer::{CLEAR_VALUE, GBuffer, GBufferDesc};
pub use layer::add_layer;
pub use resources::Image;

pub const IN_FLIGHT: u64 = 3;

type Cleanup = Box<dyn FnOnce(&ash::Device)>;

pub struct Host {
    pub entry: ash::Entry,
    pub instance: ash::Instance,
    pub physical_device: vk::PhysicalDevice,
    pub device: ash::Device,
    queue: vk::Queue,
    slots: Vec<(vk::CommandBuffer, vk::Fence)>,
    next_frame: u64,
    /// Run last to first, before the device goes.
    cleanup: Vec<Cleanup>,
    messenger: (debug_utils::Instance, vk::DebugUtilsMessengerEXT),
    messages: Box<Mutex<Vec<String>>>,
}

unsafe extern "system" fn record_message(
    _: vk::DebugUtilsMessageSeverityFlagsEXT,
    _: vk::DebugUtilsMessageTypeFlagsEXT,
    data: *const vk::DebugUtilsMessengerCallbackDataEXT,
    messages: *mut c_void,
) -> vk::Bool32 {
    let (text, messages) =
        unsafe { ((*data).message_as_c_str().unwrap(), &*messages.cast::<Mutex<Vec<String>>>()) };
    messages.lock().unwrap().push(text.to_string_lossy().into_owned());
    vk::FALSE
}

impl Host {
    pub fn new() -> Self {
        Self::with(Default::default())
    }

    pub fn with(features: vk::PhysicalDeviceFeatures) -> Self {
        Self::with_api_version(features, vk::API_VERSION_1_1)
    }

    pub fn with_api_version(features: vk::PhysicalDeviceFeatures, api_version: u32) -> Self {
        Self::create(features, api_version, false)
    }

    pub fn with_multiview() -> Self {
        Self::create(Default::default(), vk::API_VERSION_1_1, true)
    }

    pub fn create(features: vk::PhysicalDeviceFeatures, api_version: u32, has_multiview: bool) -> Self {
        use vk::{DebugUtilsMessageSeverityFlagsEXT as Severity, DebugUtilsMessageTypeFlagsEXT as Type};
        let entry = unsafe { ash::Entry::load() }.unwrap();
        let application = vk::ApplicationInfo::default().api_version(api_version);
        let (layers, extensions) = (
            [c"VK_LAYER_KHRONOS_validation".as_ptr()],
            [debug_utils::NAME.as_ptr(), ash::ext::validation_features::NAME.as_ptr()],
        );
        let mut checks = vk::ValidationFeaturesEXT::default()
            .enabled_validation_features(&[vk::ValidationFeatureEnableEXT::SYNCHRONIZATION_VALIDATION]);
        let info = vk::InstanceCreateInfo::default()
            .application_info(&application)
            .enabled_layer_names(&layers)
            .enabled_extension_names(&extensions)
            .push_next(&mut checks);
        let instance = unsafe { entry.create_instance(&info, None) }
            .expect("scripts/test installs the validation layer");
        let (messages, debug) =
            (Box::<Mutex<Vec<String>>>::default(), debug_utils::Instance::new(&entry, &instance));
        let info = vk::DebugUtilsMessengerCreateInfoEXT::default()
            .message_severity(Severity::WARNING | Severity::ERROR)
            .message_type(Type::VALIDATION | Type::PERFORMANCE)
            .pfn_user_callback(Some(record_message))
            .user_data((&raw const *messages).cast_mut().cast());
        let messenger = unsafe { debug.create_debug_utils_messenger(&info, None) }.unwrap();

        let is_selected = |&handle: &_| {
            let properties = unsafe { instance.get_physical_device_properties(handle) };
            properties
                .device_name_as_c_str()
                .unwrap()
                .to_string_lossy()
                .contains(&crate::support::get_device_name())
        };
        let physical_device =
            unsafe { instance.enumerate_physical_devices() }.unwrap().into_iter().find(is_selected).unwrap();
        let queues = [vk::DeviceQueueCreateInfo::default().queue_priorities(&[1.0])];
        let mut multiview = vk::PhysicalDeviceMultiviewFeatures::default().multiview(has_multiview);
        let mut dynamic_rendering =
            vk::PhysicalDeviceDynamicRenderingFeatures::default().dynamic_rendering(true);
        let mut info =
            vk::DeviceCreateInfo::default().queue_create_infos(&queues).enabled_features(&features);
        if has_multiview {
            info = info.push_next(&mut multiview);
        }
        if api_version >= vk::API_VERSION_1_3 {
            info = info.push_next(&mut dynamic_rendering);
        }
        let device = unsafe { instance.create_device(physical_device, &info, None) }.unwrap();
        let queue = unsafe { device.get_device_queue(0, 0) };
        let mut host = Self {
            entry,
            instance,
            physical_device,
            device,
            queue,
            slots: vec![],
            next_frame: 0,
            cleanup: vec![],
            messenger: (debug, messenger),
            messages,
        };

        let info =
            vk::CommandPoolCreateInfo::default().flags(vk::CommandPoolCreateFlags::RESET_COMMAND_BUFFER);
        let pool = host.track_handle(
            unsafe { host.device.create_command_pool(&info, None) },
            ash::Device::destroy_command_pool,
        );
        let info = vk::CommandBufferAllocateInfo::default()
            .command_pool(pool)
            .command_buffer_count(IN_FLIGHT as u32);
        for commands in unsafe { host.device.allocate_command_buffers(&info) }.unwrap() {
            let info = vk::FenceCreateInfo::default().flags(vk::FenceCreateFlags::SIGNALED);
            let fence = host
                .track_handle(unsafe { host.device.create_fence(&info, None) }, ash::Device::destroy_fence);
            host.slots.push((commands, fence));
        }
        host
    }

    /// Unwraps a new handle, and destroys it with the host.
    pub fn track_handle<T: Copy + 'static>(
        &mut self,
        made: ash::prelude::VkResult<T>,
        destroy: unsafe fn(&ash::Device, T, Option<&vk::AllocationCallbacks>),
    ) -> T {
        let handle = made.unwrap();
        self.cleanup.push(Box::new(move |device| unsafe { destroy(device, handle, None) }));
        handle
    }

    pub fn desc(&self, linear: bool) -> RendererDesc<'_> {
        RendererDesc {
            features: Features { debug_labels: true, ..Features::default() },
            color_space: if linear { ColorSpace::Linear } else { ColorSpace::Gamma },
            ..RendererDesc::new(&self.instance, self.physical_device, &self.device)
        }
    }

    pub fn create_renderer(&self, linear: bool) -> Renderer {
        unsafe { Renderer::new(&self.desc(linear)) }.unwrap()
    }

    /// Records and submits one frame, with up to `IN_FLIGHT` on the GPU.
    pub fn frame<T>(
        &mut self,
        time: f64,
        record: impl FnOnce(&ash::Device, vk::CommandBuffer, Frame) -> T,
    ) -> T {
        let (device, number) = (&self.device, self.next_frame);
        let (commands, fence) = self.slots[(number % IN_FLIGHT) as usize];
        self.next_frame += 1;
        unsafe {
            device.wait_for_fences(&[fence], true, u64::MAX).unwrap();
            device.reset_fences(&[fence]).unwrap();
            device.begin_command_buffer(commands, &Default::default()).unwrap();
            let result =
                record(device, commands, Frame { number, completed: number.checked_sub(IN_FLIGHT), time });
            device.end_command_buffer(commands).unwrap();
            device
                .queue_submit(self.queue, &[vk::SubmitInfo::default().command_buffers(&[commands])], fence)
                .unwrap();
            result
        }
    }

    /// Call it before a renderer is dropped.
    pub fn wait_idle(&self) {
        unsafe { self.device.device_wait_idle() }.unwrap();
    }
}

impl Drop for Host {
    fn drop(&mut self) {
        self.wait_idle();
        self.cleanup.drain(..).rev().for_each(|destroy| destroy(&self.device));
        unsafe {
            self.device.destroy_device(None);
            self.messenger.0.destroy_debug_utils_messenger(self.messenger.1, None);
            self.instance.destroy_instance(None);
        }
        let messages = self.messages.lock().unwrap();
        assert!(
            std::thread::panicking() || messages.is_empty(),
            "validation: {:#?}",
            &messages[..messages.len().min(5)]
        );
    }
}
