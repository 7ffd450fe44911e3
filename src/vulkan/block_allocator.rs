//! The built-in device memory allocator.
//!
//! gpu-allocator passes no `VkAllocationCallbacks` to Vulkan. So its copy of the device has two wrapped
//! functions, which take the callbacks from a thread-local variable.

use std::cell::Cell;
use std::ptr::{from_ref, null};

use ash::vk;
use gpu_allocator::vulkan::{Allocation, AllocationCreateDesc, AllocationScheme};
use gpu_allocator::vulkan::{Allocator, AllocatorCreateDesc};
use gpu_allocator::{AllocationError, AllocationSizes, MemoryLocation};

use super::host_allocator::{AllocationRequest, MemoryResource};

const MIN_BLOCK_SIZE: u64 = 4 << 20;
const MAX_BLOCK_SIZE: u64 = 32 << 20;

/// The driver's functions, and the callbacks to pass to them.
#[derive(Clone, Copy)]
struct MemoryFunctions {
    allocate_memory: vk::PFN_vkAllocateMemory,
    free_memory: vk::PFN_vkFreeMemory,
    callbacks: Option<vk::AllocationCallbacks<'static>>,
}

thread_local! {
    /// Those of the allocator that this thread last entered.
    static CURRENT_FUNCTIONS: Cell<Option<MemoryFunctions>> = const { Cell::new(None) };
}

unsafe extern "system" fn allocate_with_callbacks(
    device: vk::Device,
    info: *const vk::MemoryAllocateInfo,
    _: *const vk::AllocationCallbacks,
    memory: *mut vk::DeviceMemory,
) -> vk::Result {
    let Some(functions) = CURRENT_FUNCTIONS.get() else { return vk::Result::ERROR_UNKNOWN };
    let callbacks = functions.callbacks.as_ref().map_or(null(), from_ref);
    // SAFETY: the arguments are gpu-allocator's, for the device that `functions` belongs to.
    unsafe { (functions.allocate_memory)(device, info, callbacks, memory) }
}

unsafe extern "system" fn free_with_callbacks(
    device: vk::Device,
    memory: vk::DeviceMemory,
    _: *const vk::AllocationCallbacks,
) {
    let Some(functions) = CURRENT_FUNCTIONS.get() else { return };
    let callbacks = functions.callbacks.as_ref().map_or(null(), from_ref);
    // SAFETY: as in `allocate_with_callbacks`, which allocated `memory` with the same callbacks.
    unsafe { (functions.free_memory)(device, memory, callbacks) }
}

/// Suballocates blocks of `MIN_BLOCK_SIZE` to `MAX_BLOCK_SIZE` bytes.
pub struct BlockAllocator {
    allocator: Allocator,
    functions: MemoryFunctions,
}

impl BlockAllocator {
    pub fn new(
        instance: &ash::Instance,
        physical_device: vk::PhysicalDevice,
        device: &ash::Device,
        callbacks: Option<vk::AllocationCallbacks<'static>>,
    ) -> Result<Self, AllocationError> {
        let mut table = device.fp_v1_0().clone();
        let functions = MemoryFunctions {
            allocate_memory: std::mem::replace(&mut table.allocate_memory, allocate_with_callbacks),
            free_memory: std::mem::replace(&mut table.free_memory, free_with_callbacks),
            callbacks,
        };
        let allocator = Allocator::new(&AllocatorCreateDesc {
            instance: instance.clone(),
            device: ash::Device::from_parts_1_3(
                device.handle(),
                table,
                device.fp_v1_1().clone(),
                device.fp_v1_2().clone(),
                device.fp_v1_3().clone(),
            ),
            physical_device,
            debug_settings: Default::default(),
            buffer_device_address: false,
            allocation_sizes: AllocationSizes::new(MIN_BLOCK_SIZE, MIN_BLOCK_SIZE)
                .with_max_device_memblock_size(MAX_BLOCK_SIZE)
                .with_max_host_memblock_size(MAX_BLOCK_SIZE),
        })?;
        Ok(Self { allocator, functions })
    }

    pub fn allocate(&mut self, request: &AllocationRequest) -> Result<Allocation, AllocationError> {
        // `CpuToGpu` would prefer the device-local, host-visible heap, which may hold only 256 MiB.
        let is_mapped = request.required_flags.contains(vk::MemoryPropertyFlags::HOST_VISIBLE);
        CURRENT_FUNCTIONS.set(Some(self.functions));
        self.allocator.allocate(&AllocationCreateDesc {
            name: request.name,
            requirements: request.requirements,
            location: if is_mapped { MemoryLocation::GpuToCpu } else { MemoryLocation::GpuOnly },
            linear: matches!(request.resource, MemoryResource::Buffer(_)),
            allocation_scheme: AllocationScheme::GpuAllocatorManaged,
        })
    }

    pub fn free(&mut self, allocation: Allocation) {
        CURRENT_FUNCTIONS.set(Some(self.functions));
        // Freeing fails only for another allocator's memory.
        let _ = self.allocator.free(allocation);
    }

    /// The total size of the blocks in bytes.
    pub fn get_reserved_size(&self) -> u64 {
        self.allocator.capacity()
    }
}

impl Drop for BlockAllocator {
    fn drop(&mut self) {
        // The field `allocator` frees its blocks next.
        CURRENT_FUNCTIONS.set(Some(self.functions));
    }
}
