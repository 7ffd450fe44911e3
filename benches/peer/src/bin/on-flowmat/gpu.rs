//! A plain Vulkan device with one frame in flight.

use std::cell::RefCell;
use std::time::Instant;

use anyhow::{Context, Result};
use flowmat::ash::{self, prelude::VkResult, vk};
use peer::run::{anisotropy, choose_device};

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

pub(crate) struct Gpu {
    pub name: String,
    pub instance: ash::Instance,
    pub physical: vk::PhysicalDevice,
    pub device: ash::Device,
    queue: vk::Queue,
    commands: vk::CommandBuffer,
    fence: vk::Fence,
    cleanup: Cleanup,
}

impl Gpu {
    pub fn new(wanted: &str) -> Result<Self> {
        let cleanup = Cleanup::default();
        // SAFETY: this loads the system's Vulkan loader, which `cleanup` keeps until the instance is gone.
        let entry = unsafe { ash::Entry::load() }?;
        let application = vk::ApplicationInfo::default().api_version(vk::API_VERSION_1_1);
        let info = vk::InstanceCreateInfo::default().application_info(&application);
        // SAFETY: every pointer in `info` outlives the call.
        let instance = unsafe { entry.create_instance(&info, None) }.context("cannot start Vulkan")?;
        let owner = instance.clone();
        cleanup.push(move || drop(entry));
        // SAFETY: all that is made from it is pushed later, and so destroyed sooner.
        cleanup.push(move || unsafe { owner.destroy_instance(None) });

        let (name, (physical, family)) = choose_device(wanted, devices(&instance)?)?;
        let queues =
            [vk::DeviceQueueCreateInfo::default().queue_family_index(family).queue_priorities(&[1.0])];
        let features = vk::PhysicalDeviceFeatures::default().sampler_anisotropy(anisotropy(&name) > 1);
        let info = vk::DeviceCreateInfo::default().queue_create_infos(&queues).enabled_features(&features);
        // SAFETY: the family is this device's.
        let device = unsafe { instance.create_device(physical, &info, None) }?;
        let owner = device.clone();
        // SAFETY: as for the instance.
        cleanup.push(move || unsafe { owner.destroy_device(None) });
        // SAFETY: the device was created with this queue.
        let queue = unsafe { device.get_device_queue(family, 0) };

        let (commands, fence) = Default::default();
        let mut gpu = Self { name, instance, physical, device, queue, commands, fence, cleanup };
        let pool = vk::CommandPoolCreateInfo::default()
            .flags(vk::CommandPoolCreateFlags::RESET_COMMAND_BUFFER)
            .queue_family_index(family);
        // SAFETY: the descriptions are complete, and each handle goes with its own destructor.
        unsafe {
            let pool =
                gpu.own(gpu.device.create_command_pool(&pool, None), ash::Device::destroy_command_pool)?;
            let info = vk::CommandBufferAllocateInfo::default().command_pool(pool).command_buffer_count(1);
            gpu.commands = gpu.device.allocate_command_buffers(&info)?[0];
            gpu.fence =
                gpu.own(gpu.device.create_fence(&Default::default(), None), ash::Device::destroy_fence)?;
        }
        Ok(gpu)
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
        // SAFETY: the caller vouches for the handle, and `submit` leaves the GPU idle.
        self.cleanup.push(move || unsafe { destroy(&device, handle, None) });
        Ok(handle)
    }

    /// Records commands, runs them and waits. Returns when the recording was done.
    pub fn submit(&self, record: impl FnOnce(vk::CommandBuffer) -> Result<()>) -> Result<Instant> {
        let info = vk::CommandBufferBeginInfo::default().flags(vk::CommandBufferUsageFlags::ONE_TIME_SUBMIT);
        // SAFETY: the last submission has finished.
        unsafe { self.device.begin_command_buffer(self.commands, &info) }?;
        record(self.commands)?;
        // SAFETY: the buffer is recording, outside any pass.
        unsafe { self.device.end_command_buffer(self.commands) }?;
        let (recorded, buffers) = (Instant::now(), [self.commands]);
        // SAFETY: the fence is unsignalled, and only this thread uses the queue.
        unsafe {
            self.device.queue_submit(
                self.queue,
                &[vk::SubmitInfo::default().command_buffers(&buffers)],
                self.fence,
            )?;
            self.device.wait_for_fences(&[self.fence], true, u64::MAX)?;
            self.device.reset_fences(&[self.fence])?;
        }
        Ok(recorded)
    }

    pub fn memory(
        &self,
        needs: vk::MemoryRequirements,
        flags: vk::MemoryPropertyFlags,
    ) -> Result<vk::DeviceMemory> {
        // SAFETY: a plain query.
        let types =
            unsafe { self.instance.get_physical_device_memory_properties(self.physical) }.memory_types;
        let fits = |&index: &usize| {
            needs.memory_type_bits >> index & 1 == 1 && types[index].property_flags.contains(flags)
        };
        let index = (0..types.len()).find(fits).context("the device has no suitable memory")?;
        let info =
            vk::MemoryAllocateInfo::default().allocation_size(needs.size).memory_type_index(index as u32);
        // SAFETY: the type is one of the device's.
        unsafe { self.own(self.device.allocate_memory(&info, None), ash::Device::free_memory) }
    }
}

/// A device and its queue family for graphics and compute.
type Candidate = (vk::PhysicalDevice, u32);

fn devices(instance: &ash::Instance) -> Result<Vec<(String, bool, Candidate)>> {
    let describe = |device| {
        // SAFETY: a plain query.
        let properties = unsafe { instance.get_physical_device_properties(device) };
        // SAFETY: a plain query.
        let families = unsafe { instance.get_physical_device_queue_family_properties(device) };
        let needed = vk::QueueFlags::GRAPHICS | vk::QueueFlags::COMPUTE;
        let family = families.iter().position(|family| family.queue_flags.contains(needed))?;
        let name = properties.device_name_as_c_str().ok()?.to_string_lossy().into_owned();
        Some((name, properties.device_type == vk::PhysicalDeviceType::CPU, (device, family as u32)))
    };
    // SAFETY: a plain query.
    Ok(unsafe { instance.enumerate_physical_devices() }?.into_iter().filter_map(describe).collect())
}
