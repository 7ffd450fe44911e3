//! The instance, the device and frames in flight.

use std::cell::RefCell;
use std::ffi::c_void;
use std::sync::atomic::{AtomicUsize, Ordering};

use ash::{ext, prelude::VkResult, vk};

use super::Result;

pub const FRAMES_IN_FLIGHT: u64 = 3;

/// Global, because the last messages come while the instance is destroyed.
static VALIDATION_MESSAGES: AtomicUsize = AtomicUsize::new(0);

/// What to destroy, last to first.
#[derive(Default)]
struct Cleanup(RefCell<Vec<Box<dyn FnOnce()>>>);

impl Cleanup {
    fn push(&self, destroy: impl FnOnce() + 'static) {
        self.0.borrow_mut().push(Box::new(destroy));
    }
}

impl Drop for Cleanup {
    fn drop(&mut self) {
        self.0.get_mut().drain(..).rev().for_each(|destroy| destroy());
    }
}

pub struct Gpu {
    pub instance: ash::Instance,
    pub physical: vk::PhysicalDevice,
    pub device: ash::Device,
    queue: vk::Queue,
    slots: Vec<(vk::CommandBuffer, vk::Fence)>,
    cleanup: Cleanup,
}

impl Gpu {
    pub fn new(name: &str, validate: bool) -> Result<Self> {
        let cleanup = Cleanup::default();
        let instance = create_instance(validate, &cleanup)?;
        let (physical, family) = choose_device(&instance, name)?;
        let queues =
            [vk::DeviceQueueCreateInfo::default().queue_family_index(family).queue_priorities(&[1.0])];
        let info = vk::DeviceCreateInfo::default().queue_create_infos(&queues);
        // SAFETY: the family is this device's.
        let device = unsafe { instance.create_device(physical, &info, None) }?;
        let owner = device.clone();
        // SAFETY: all that is made from it is pushed later, and so destroyed sooner.
        cleanup.push(move || unsafe { owner.destroy_device(None) });
        // SAFETY: the device was created with this queue.
        let queue = unsafe { device.get_device_queue(family, 0) };
        let mut gpu = Self { instance, physical, device, queue, slots: vec![], cleanup };
        gpu.slots = (0..FRAMES_IN_FLIGHT).map(|_| gpu.slot(family)).collect::<Result<_>>()?;
        Ok(gpu)
    }

    fn slot(&self, family: u32) -> Result<(vk::CommandBuffer, vk::Fence)> {
        let pool = vk::CommandPoolCreateInfo::default()
            .flags(vk::CommandPoolCreateFlags::RESET_COMMAND_BUFFER)
            .queue_family_index(family);
        let fence = vk::FenceCreateInfo::default().flags(vk::FenceCreateFlags::SIGNALED);
        // SAFETY: the descriptions are complete, and each handle goes with its own destructor.
        unsafe {
            let pool =
                self.own(self.device.create_command_pool(&pool, None), ash::Device::destroy_command_pool)?;
            let fence = self.own(self.device.create_fence(&fence, None), ash::Device::destroy_fence)?;
            let info = vk::CommandBufferAllocateInfo::default().command_pool(pool).command_buffer_count(1);
            Ok((self.device.allocate_command_buffers(&info)?[0], fence))
        }
    }

    /// Destroys a new handle just before the device.
    ///
    /// # Safety
    /// The handle is this device's, and nothing else destroys it.
    pub unsafe fn own<T: Copy + 'static>(
        &self,
        made: VkResult<T>,
        destroy: unsafe fn(&ash::Device, T, Option<&vk::AllocationCallbacks>),
    ) -> Result<T> {
        let (handle, device) = (made?, self.device.clone());
        // SAFETY: the caller vouches for the handle, and `run` leaves the GPU idle.
        self.cleanup.push(move || unsafe { destroy(&device, handle, None) });
        Ok(handle)
    }

    /// Records and submits numbered frames, several in flight, then waits for them all.
    pub fn run(
        &self,
        frames: u64,
        mut record: impl FnMut(vk::CommandBuffer, u64) -> Result<()>,
    ) -> Result<()> {
        let outcome = (0..frames).try_for_each(|number| -> Result<()> {
            let (commands, fence) = self.slots[(number % FRAMES_IN_FLIGHT) as usize];
            // SAFETY: once the fence is signalled, the slot's last frame has finished.
            unsafe {
                self.device.wait_for_fences(&[fence], true, u64::MAX)?;
                self.device.begin_command_buffer(commands, &Default::default())?;
            }
            record(commands, number)?;
            // SAFETY: the buffer is recording, and only this thread uses the queue.
            unsafe {
                self.device.end_command_buffer(commands)?;
                self.device.reset_fences(&[fence])?;
                let buffers = [commands];
                let submit = vk::SubmitInfo::default().command_buffers(&buffers);
                Ok(self.device.queue_submit(self.queue, &[submit], fence)?)
            }
        });
        // SAFETY: only this thread uses the queue.
        unsafe { self.device.device_wait_idle() }?;
        outcome
    }
}

fn create_instance(validate: bool, cleanup: &Cleanup) -> Result<ash::Instance> {
    use vk::{DebugUtilsMessageSeverityFlagsEXT as Severity, DebugUtilsMessageTypeFlagsEXT as Type};
    // SAFETY: this loads the system's Vulkan loader, which `cleanup` keeps until the instance is gone.
    let entry = unsafe { ash::Entry::load() }?;
    let application = vk::ApplicationInfo::default().api_version(vk::API_VERSION_1_1);
    let layers = [c"VK_LAYER_KHRONOS_validation".as_ptr()];
    let extensions = [ext::debug_utils::NAME.as_ptr(), ext::validation_features::NAME.as_ptr()];
    let mut checks = vk::ValidationFeaturesEXT::default()
        .enabled_validation_features(&[vk::ValidationFeatureEnableEXT::SYNCHRONIZATION_VALIDATION]);
    let mut info = vk::InstanceCreateInfo::default().application_info(&application);
    if validate {
        info = info.enabled_layer_names(&layers).enabled_extension_names(&extensions).push_next(&mut checks);
    }
    // SAFETY: every pointer in `info` outlives the call.
    let instance = unsafe { entry.create_instance(&info, None) }
        .map_err(|error| format!("cannot start Vulkan: {error}"))?;
    let (debug, owner) = (ext::debug_utils::Instance::new(&entry, &instance), instance.clone());
    cleanup.push(move || drop(entry));
    // SAFETY: all that is made from it is pushed later, and so destroyed sooner.
    cleanup.push(move || unsafe { owner.destroy_instance(None) });
    if validate {
        let info = vk::DebugUtilsMessengerCreateInfoEXT::default()
            .message_severity(Severity::WARNING | Severity::ERROR)
            .message_type(Type::VALIDATION | Type::PERFORMANCE)
            .pfn_user_callback(Some(report));
        // SAFETY: the extension is enabled.
        let messenger = unsafe { debug.create_debug_utils_messenger(&info, None) }?;
        // SAFETY: the instance is still there.
        cleanup.push(move || unsafe { debug.destroy_debug_utils_messenger(messenger, None) });
    }
    Ok(instance)
}

/// The first device with `name` in its own, and its queue family for graphics and compute.
fn choose_device(instance: &ash::Instance, name: &str) -> Result<(vk::PhysicalDevice, u32)> {
    let mut seen = vec![];
    // SAFETY: a plain query.
    for device in unsafe { instance.enumerate_physical_devices() }? {
        // SAFETY: a plain query.
        let properties = unsafe { instance.get_physical_device_properties(device) };
        // SAFETY: a plain query.
        let families = unsafe { instance.get_physical_device_queue_family_properties(device) };
        let needed = vk::QueueFlags::GRAPHICS | vk::QueueFlags::COMPUTE;
        let Some(family) = families.iter().position(|f| f.queue_flags.contains(needed)) else { continue };
        let full_name = properties.device_name_as_c_str()?.to_string_lossy().into_owned();
        if full_name.to_lowercase().contains(&name.to_lowercase()) {
            return Ok((device, family as u32));
        }
        seen.push(full_name);
    }
    Err(format!("no device is named like {name:?}; there are {seen:?}").into())
}

unsafe extern "system" fn report(
    _: vk::DebugUtilsMessageSeverityFlagsEXT,
    _: vk::DebugUtilsMessageTypeFlagsEXT,
    data: *const vk::DebugUtilsMessengerCallbackDataEXT,
    _: *mut c_void,
) -> vk::Bool32 {
    // SAFETY: the layer passes a valid struct whose strings live through the call.
    let message = unsafe { (*data).message_as_c_str() }.unwrap_or_default();
    eprintln!("validation: {}", message.to_string_lossy());
    VALIDATION_MESSAGES.fetch_add(1, Ordering::Relaxed);
    vk::FALSE
}

/// Fails if the validation layer has reported anything.
pub fn validation_verdict() -> Result<()> {
    match VALIDATION_MESSAGES.load(Ordering::Relaxed) {
        0 => Ok(()),
        count => Err(format!("the validation layer gave {count} messages").into()),
    }
}
