//! The whole API on the Vulkan Memory Allocator, and with `VkAllocationCallbacks`.
#![allow(clippy::undocumented_unsafe_blocks, reason = "the validation layer checks every call")]

use std::alloc::{GlobalAlloc, Layout, System};
use std::collections::HashMap;
use std::ffi::c_void;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Mutex};

use ash::prelude::VkResult;
use ash::vk;
use flowmat::mesh::{Mesh, Primitive};
use flowmat::renderer::{AllocationRequest, HostAllocation, HostAllocator, MemoryResource};
use flowmat::{Error, Renderer};
use vk_mem::Alloc;

use crate::gpu::api_scenario::{ApiScenario, FaultMode};
use crate::gpu::host::Host;
use crate::gpu::shim::{DeviceProfile, Shim};

struct VmaAllocator {
    allocator: vk_mem::Allocator,
    allocations: Mutex<HashMap<u64, vk_mem::Allocation>>,
    next_id: AtomicU64,
    /// Applied to each result.
    corrupt: fn(HostAllocation) -> HostAllocation,
    max_allocation_count: usize,
}

impl VmaAllocator {
    fn new(host: &Host) -> Self {
        let info = vk_mem::AllocatorCreateInfo::new(&host.instance, &host.device, host.physical_device);
        Self {
            allocator: unsafe { vk_mem::Allocator::new(info) }.unwrap(),
            allocations: Mutex::default(),
            next_id: AtomicU64::new(0),
            corrupt: std::convert::identity,
            max_allocation_count: usize::MAX,
        }
    }

    fn count_allocations(&self) -> usize {
        self.allocations.lock().unwrap().len()
    }
}

unsafe impl HostAllocator for VmaAllocator {
    fn allocate(&self, request: &AllocationRequest) -> VkResult<HostAllocation> {
        if self.count_allocations() >= self.max_allocation_count {
            return Err(vk::Result::ERROR_OUT_OF_DEVICE_MEMORY);
        }
        let mut info = vk_mem::AllocationCreateInfo {
            required_flags: request.required_flags,
            preferred_flags: request.preferred_flags,
            ..Default::default()
        };
        if request.required_flags.contains(vk::MemoryPropertyFlags::HOST_VISIBLE) {
            info.flags = vk_mem::AllocationCreateFlags::MAPPED;
        }
        let allocation = match request.resource {
            MemoryResource::Buffer(buffer) => unsafe {
                self.allocator.allocate_memory_for_buffer(buffer, &info)
            },
            MemoryResource::Image(image) => unsafe { self.allocator.allocate_memory_for_image(image, &info) },
        }?;
        let range = self.allocator.get_allocation_info(&allocation);
        let id = self.next_id.fetch_add(1, Relaxed);
        self.allocations.lock().unwrap().insert(id, allocation);
        let mapped = range.mapped_data.cast();
        Ok((self.corrupt)(HostAllocation { memory: range.device_memory, offset: range.offset, mapped, id }))
    }

    unsafe fn free(&self, allocation: &HostAllocation) {
        let mut allocation = self.allocations.lock().unwrap().remove(&allocation.id).unwrap();
        unsafe { self.allocator.free_memory(&mut allocation) };
    }
}

#[test]
fn on_vma_every_feature_gives_the_same_images_and_frees_every_allocation() {
    let mut shim = Shim::new(DeviceProfile::Native);
    let resources = ApiScenario::create_resources(&mut shim);
    let expected = ApiScenario::run(&mut shim, &resources, FaultMode::StopAtFirst).unwrap();
    let allocator = Arc::new(VmaAllocator::new(&shim.host));
    shim.allocator = Some(allocator.clone());
    let actual = ApiScenario::run(&mut shim, &resources, FaultMode::StopAtFirst).unwrap();
    assert!(actual.images == expected.images);
    assert!(allocator.next_id.load(Relaxed) > 50);
    assert_eq!(allocator.count_allocations(), 0);

    let renderer = shim.renderer().unwrap();
    let statistics = allocator.allocator.calculate_statistics().unwrap();
    assert_eq!(renderer.memory().used, statistics.total.statistics.allocationBytes);
    shim.allocator = None;
}

#[test]
fn an_allocator_that_fails_or_breaks_its_contract_gives_an_error_and_leaks_nothing() {
    let mut shim = Shim::new(DeviceProfile::Native);
    let create_allocator = || VmaAllocator::new(&shim.host);
    let cases = [
        ("OUT_OF_DEVICE_MEMORY", VmaAllocator { max_allocation_count: 10, ..create_allocator() }),
        (
            "`offset`",
            VmaAllocator { corrupt: |range| HostAllocation { offset: 1, ..range }, ..create_allocator() },
        ),
        (
            "`mapped`",
            VmaAllocator {
                corrupt: |range| HostAllocation { mapped: std::ptr::null_mut(), ..range },
                ..create_allocator()
            },
        ),
    ];
    for (expected, allocator) in cases {
        let allocator = Arc::new(allocator);
        shim.allocator = Some(allocator.clone());
        let mesh = Mesh::from(Primitive::Quad);
        let add_meshes =
            |mut renderer: Renderer| (0..20).try_for_each(|_| renderer.add_mesh("quad", &mesh).map(drop));
        let error = shim.renderer().and_then(add_meshes).unwrap_err();
        assert!(matches!(error, Error::Memory { .. } | Error::Invalid(_)));
        assert!(error.to_string().contains(expected), "{error}");
        assert_eq!(allocator.count_allocations(), 0);
        shim.allocator = None;
    }
}

/// The state behind the allocation callbacks.
#[derive(Default)]
struct HostHeap {
    layouts_by_address: Mutex<HashMap<usize, Layout>>,
    allocation_count: AtomicU64,
}

unsafe extern "system" fn allocate_host_memory(
    heap: *mut c_void,
    size: usize,
    alignment: usize,
    _: vk::SystemAllocationScope,
) -> *mut c_void {
    let heap = unsafe { &*heap.cast::<HostHeap>() };
    let layout = Layout::from_size_align(size.max(1), alignment).unwrap();
    let pointer = unsafe { System.alloc(layout) };
    heap.layouts_by_address.lock().unwrap().insert(pointer.addr(), layout);
    heap.allocation_count.fetch_add(1, Relaxed);
    pointer.cast()
}

unsafe extern "system" fn reallocate_host_memory(
    heap: *mut c_void,
    original: *mut c_void,
    size: usize,
    alignment: usize,
    scope: vk::SystemAllocationScope,
) -> *mut c_void {
    let layouts = unsafe { &(*heap.cast::<HostHeap>()).layouts_by_address };
    let old_size = layouts.lock().unwrap().get(&original.addr()).map_or(0, Layout::size);
    unsafe {
        let pointer = allocate_host_memory(heap, size, alignment, scope);
        pointer.cast::<u8>().copy_from(original.cast(), size.min(old_size));
        free_host_memory(heap, original);
        pointer
    }
}

unsafe extern "system" fn free_host_memory(heap: *mut c_void, pointer: *mut c_void) {
    let heap = unsafe { &*heap.cast::<HostHeap>() };
    if let Some(layout) = heap.layouts_by_address.lock().unwrap().remove(&pointer.addr()) {
        unsafe { System.dealloc(pointer.cast(), layout) };
    }
}

/// The shim checks that each call has them.
#[test]
fn allocation_callbacks_reach_every_call_that_takes_them() {
    let heap = HostHeap::default();
    let mut shim = Shim::new(DeviceProfile::Native);
    let resources = ApiScenario::create_resources(&mut shim);
    shim.set_allocation_callbacks(
        vk::AllocationCallbacks::default()
            .user_data((&raw const heap).cast_mut().cast())
            .pfn_allocation(Some(allocate_host_memory))
            .pfn_reallocation(Some(reallocate_host_memory))
            .pfn_free(Some(free_host_memory)),
    );
    ApiScenario::run(&mut shim, &resources, FaultMode::StopAtFirst).unwrap();
    drop(shim);
    assert!(heap.allocation_count.load(Relaxed) > 50);
    assert_eq!(heap.layouts_by_address.lock().unwrap().len(), 0);
}
