//! The memory of one buffer or image.

use std::sync::Arc;

use ash::vk::MemoryPropertyFlags as Flags;

use super::allocator::Allocation;
use super::context::Context;
use super::host_allocator::{AllocationRequest, MemoryResource};
use crate::Result;
use crate::error::Call;

#[derive(Clone, Copy, PartialEq)]
pub enum MemoryLocation {
    Device,
    /// Coherent and mapped, and cached where the device has such memory.
    Host,
}

/// Owns the range of device memory that a resource is bound to.
pub struct Memory {
    allocation: Allocation,
    context: Arc<Context>,
}

impl Memory {
    /// Allocates memory for `resource` and binds it.
    ///
    /// # Safety
    /// `resource` belongs to the device of `context` and is not bound yet.
    pub unsafe fn bind(
        context: &Arc<Context>,
        name: &str,
        resource: MemoryResource,
        location: MemoryLocation,
    ) -> Result<Self> {
        let device = &context.device;
        let requirements = match resource {
            // SAFETY: passed on to the caller.
            MemoryResource::Buffer(buffer) => unsafe { device.get_buffer_memory_requirements(buffer) },
            // SAFETY: passed on to the caller.
            MemoryResource::Image(image) => unsafe { device.get_image_memory_requirements(image) },
        };
        let (required_flags, preferred_flags) = match location {
            MemoryLocation::Device => (Flags::empty(), Flags::DEVICE_LOCAL),
            MemoryLocation::Host => (Flags::HOST_VISIBLE | Flags::HOST_COHERENT, Flags::HOST_CACHED),
        };
        let request = AllocationRequest { name, resource, requirements, required_flags, preferred_flags };
        let memory = Self { allocation: context.allocator.allocate(&request)?, context: context.clone() };
        let range = memory.allocation.range;
        if !memory.allocation.is_host_owned() {
            context.set_debug_name(range.memory, "flowmat memory");
        }
        match resource {
            MemoryResource::Buffer(buffer) => {
                // SAFETY: the range meets the buffer's requirements and is bound to nothing else.
                unsafe { device.bind_buffer_memory(buffer, range.memory, range.offset) }
                    .call("vkBindBufferMemory")?;
            }
            MemoryResource::Image(image) => {
                // SAFETY: as for a buffer.
                unsafe { device.bind_image_memory(image, range.memory, range.offset) }
                    .call("vkBindImageMemory")?;
            }
        }
        Ok(memory)
    }

    /// The start of the range in the CPU's address space. It is valid for [`MemoryLocation::Host`].
    pub fn mapped_pointer(&self) -> *mut u8 {
        self.allocation.range.mapped
    }
}

impl Drop for Memory {
    fn drop(&mut self) {
        // SAFETY: the allocation is ours alone, and owners are dropped only when the GPU is done.
        unsafe { self.context.allocator.free(&mut self.allocation) }
    }
}
