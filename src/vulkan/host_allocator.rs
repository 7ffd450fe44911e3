//! The interface through which a host supplies memory.

use std::sync::Arc;

use ash::prelude::VkResult;
use ash::vk;

/// Where flowmat gets memory. By default it has its own device memory allocator, and leaves the
/// driver's host allocations to the driver.
#[derive(Clone, Copy, Default)]
pub struct MemoryOptions<'a> {
    /// Supplies the memory of every buffer and image.
    pub allocator: Option<&'a Arc<dyn HostAllocator>>,
    /// Passed to every Vulkan call that takes them. They are copied, and `p_user_data` must outlive the renderer.
    pub allocation_callbacks: Option<&'a vk::AllocationCallbacks<'static>>,
}

/// The resource that an allocation is for.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum MemoryResource {
    /// A buffer.
    Buffer(vk::Buffer),
    /// An optimally tiled image.
    Image(vk::Image),
}

/// The memory that one buffer or image needs.
#[derive(Debug, Clone, Copy)]
#[non_exhaustive]
pub struct AllocationRequest<'a> {
    /// The debug name of the resource.
    pub name: &'a str,
    /// The resource, which flowmat binds to the allocation.
    pub resource: MemoryResource,
    /// As Vulkan reports them for `resource`.
    pub requirements: vk::MemoryRequirements,
    /// The memory type must have these. With `HOST_VISIBLE`, the allocation must be mapped.
    pub required_flags: vk::MemoryPropertyFlags,
    /// The memory type should have these.
    pub preferred_flags: vk::MemoryPropertyFlags,
}

/// A range of device memory from a [`HostAllocator`].
#[derive(Debug, Clone, Copy)]
pub struct HostAllocation {
    /// The block that holds the range.
    pub memory: vk::DeviceMemory,
    /// The start of the range in `memory`, in bytes.
    pub offset: u64,
    /// The address of the start of the range, if `HOST_VISIBLE` was required.
    pub mapped: *mut u8,
    /// Identifies the allocation to [`HostAllocator::free`].
    pub id: u64,
}

// SAFETY: a mapping of device memory is valid on every thread.
unsafe impl Send for HostAllocation {}
// SAFETY: as for `Send`.
unsafe impl Sync for HostAllocation {}

/// The host's device memory allocator.
///
/// # Safety
/// An allocation satisfies its request, overlaps no other, and stays valid and mapped until it is freed.
pub unsafe trait HostAllocator: Send + Sync {
    /// Allocates memory for `request.resource`, without binding it.
    fn allocate(&self, request: &AllocationRequest) -> VkResult<HostAllocation>;

    /// Frees an allocation.
    ///
    /// # Safety
    /// `allocation` came from this allocator, is freed once, and is no longer in use.
    unsafe fn free(&self, allocation: &HostAllocation);
}
