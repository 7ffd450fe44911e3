//! The host's device memory allocator, as callbacks.

use std::ffi::{c_char, c_void};

use ash::vk::{
    self, Buffer as VkBuffer, DeviceMemory as VkDeviceMemory, Image as VkImage,
    MemoryPropertyFlags as VkMemoryPropertyFlags, MemoryRequirements as VkMemoryRequirements,
    Result as VkResult,
};

use super::arguments::required;
use crate::Result;

use crate::vulkan::{AllocationRequest, Context, HostAllocation, HostAllocator, MemoryResource};

/// The memory that one buffer or image needs.
#[repr(C)]
pub struct FlowmatAllocationRequest {
    /// The debug name of the resource. Valid during the callback.
    pub name: *const c_char,
    /// The buffer that the memory is for, or null.
    pub buffer: VkBuffer,
    /// The optimally tiled image that the memory is for, or null.
    pub image: VkImage,
    /// As Vulkan reports them for that buffer or image.
    pub requirements: VkMemoryRequirements,
    /// The memory type must have these. With `HOST_VISIBLE`, the allocation must be mapped.
    pub required_flags: VkMemoryPropertyFlags,
    /// The memory type should have these.
    pub preferred_flags: VkMemoryPropertyFlags,
}

/// A range of device memory from your allocator. flowmat binds the buffer or image to it.
#[repr(C)]
pub struct FlowmatAllocation {
    /// The block that holds the range.
    pub memory: VkDeviceMemory,
    /// The start of the range in `memory`, in bytes.
    pub offset: u64,
    /// The address of the start of the range, if `HOST_VISIBLE` was required.
    pub mapped: *mut c_void,
    /// Passed back to `deallocate` unchanged: a `VmaAllocation`, for example.
    pub user_data: *mut c_void,
}

/// Your device memory allocator. The callbacks run on the thread of the flowmat call that needs them, and
/// must not call flowmat.
#[repr(C)]
pub struct FlowmatAllocator {
    /// The first argument of both callbacks. It outlives the renderer.
    pub user_data: *mut c_void,
    /// Fills in `allocation` and returns `VK_SUCCESS`, or returns an error.
    pub allocate: Option<
        unsafe extern "C" fn(
            user_data: *mut c_void,
            request: *const FlowmatAllocationRequest,
            allocation: *mut FlowmatAllocation,
        ) -> VkResult,
    >,
    /// Frees an allocation that the GPU no longer uses.
    pub deallocate:
        Option<unsafe extern "C" fn(user_data: *mut c_void, allocation: *const FlowmatAllocation)>,
}

/// A `FlowmatAllocator` with both callbacks present.
pub(super) struct CallbackAllocator {
    user_data: *mut c_void,
    allocate: unsafe extern "C" fn(
        *mut c_void,
        *const FlowmatAllocationRequest,
        *mut FlowmatAllocation,
    ) -> VkResult,
    deallocate: unsafe extern "C" fn(*mut c_void, *const FlowmatAllocation),
}

// SAFETY: the header tells the host that the callbacks run on any thread that calls flowmat.
unsafe impl Send for CallbackAllocator {}
// SAFETY: as for `Send`.
unsafe impl Sync for CallbackAllocator {}

impl CallbackAllocator {
    pub fn new(allocator: &FlowmatAllocator) -> Result<Self> {
        Ok(Self {
            user_data: allocator.user_data,
            allocate: required(allocator.allocate, "allocator.allocate")?,
            deallocate: required(allocator.deallocate, "allocator.deallocate")?,
        })
    }
}

// SAFETY: the header requires of the callbacks what the trait requires.
unsafe impl HostAllocator for CallbackAllocator {
    fn allocate(&self, request: &AllocationRequest) -> ash::prelude::VkResult<HostAllocation> {
        let name = Context::create_label(request.name);
        let mut c_request = FlowmatAllocationRequest {
            name: name.as_ptr(),
            buffer: vk::Buffer::null(),
            image: vk::Image::null(),
            requirements: request.requirements,
            required_flags: request.required_flags,
            preferred_flags: request.preferred_flags,
        };
        match request.resource {
            MemoryResource::Buffer(buffer) => c_request.buffer = buffer,
            MemoryResource::Image(image) => c_request.image = image,
        }
        let mut allocation = FlowmatAllocation {
            memory: vk::DeviceMemory::null(),
            offset: 0,
            mapped: std::ptr::null_mut(),
            user_data: std::ptr::null_mut(),
        };
        // SAFETY: both pointers are valid during the call.
        unsafe { (self.allocate)(self.user_data, &c_request, &mut allocation) }.result()?;
        Ok(HostAllocation {
            memory: allocation.memory,
            offset: allocation.offset,
            mapped: allocation.mapped.cast(),
            id: allocation.user_data.expose_provenance() as u64,
        })
    }

    unsafe fn free(&self, allocation: &HostAllocation) {
        let c_allocation = FlowmatAllocation {
            memory: allocation.memory,
            offset: allocation.offset,
            mapped: allocation.mapped.cast(),
            user_data: std::ptr::with_exposed_provenance_mut(allocation.id as usize),
        };
        // SAFETY: `allocate` returned these values, and the caller frees them once.
        unsafe { (self.deallocate)(self.user_data, &c_allocation) }
    }
}
