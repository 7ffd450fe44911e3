//! Device memory from the host's allocator or the built-in one.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use ash::vk::{self, Handle};

use super::block_allocator::BlockAllocator;
use super::host_allocator::{AllocationRequest, HostAllocation, HostAllocator, MemoryOptions};
use crate::error::ensure;
use crate::{Error, Result};

enum Backend {
    Host(Arc<dyn HostAllocator>),
    BuiltIn(Box<Mutex<BlockAllocator>>),
}

pub struct Allocator {
    backend: Backend,
    used_size: AtomicU64,
}

/// A range of device memory, to be returned to [`Allocator::free`].
pub struct Allocation {
    pub range: HostAllocation,
    size: u64,
    built_in: Option<gpu_allocator::vulkan::Allocation>,
}

impl Allocation {
    /// Whether the block belongs to the host's allocator.
    pub fn is_host_owned(&self) -> bool {
        self.built_in.is_none()
    }
}

fn lock_allocator(allocator: &Mutex<BlockAllocator>) -> MutexGuard<'_, BlockAllocator> {
    allocator.lock().unwrap_or_else(PoisonError::into_inner)
}

fn create_memory_error(name: &str, cause: impl ToString) -> Error {
    Error::Memory { name: name.into(), cause: cause.to_string() }
}

impl Allocator {
    pub fn new(
        instance: &ash::Instance,
        physical_device: vk::PhysicalDevice,
        device: &ash::Device,
        options: MemoryOptions,
    ) -> Result<Self> {
        let backend = match options.allocator {
            Some(allocator) => Backend::Host(allocator.clone()),
            None => {
                let callbacks = options.allocation_callbacks.copied();
                let allocator = BlockAllocator::new(instance, physical_device, device, callbacks)
                    .map_err(|cause| create_memory_error("the allocator", cause))?;
                Backend::BuiltIn(Box::new(Mutex::new(allocator)))
            }
        };
        Ok(Self { backend, used_size: AtomicU64::new(0) })
    }

    pub fn allocate(&self, request: &AllocationRequest) -> Result<Allocation> {
        let size = request.requirements.size;
        let allocation = match &self.backend {
            Backend::Host(allocator) => {
                Allocation { range: allocate_from_host(&**allocator, request)?, size, built_in: None }
            }
            Backend::BuiltIn(allocator) => {
                let allocation = lock_allocator(allocator)
                    .allocate(request)
                    .map_err(|cause| create_memory_error(request.name, cause))?;
                let range = HostAllocation {
                    // SAFETY: the handle is only named, and bound to at this allocation's offset.
                    memory: unsafe { allocation.memory() },
                    offset: allocation.offset(),
                    mapped: allocation.mapped_ptr().map_or_default(|pointer| pointer.as_ptr().cast()),
                    id: 0,
                };
                Allocation { range, size, built_in: Some(allocation) }
            }
        };
        self.used_size.fetch_add(size, Relaxed);
        Ok(allocation)
    }

    /// # Safety
    /// `allocation` came from this allocator, is freed once, and is no longer in use.
    pub unsafe fn free(&self, allocation: &mut Allocation) {
        self.used_size.fetch_sub(allocation.size, Relaxed);
        match &self.backend {
            // SAFETY: passed on to the caller.
            Backend::Host(allocator) => unsafe { allocator.free(&allocation.range) },
            Backend::BuiltIn(allocator) => {
                lock_allocator(allocator).free(allocation.built_in.take().unwrap_or_default());
            }
        }
    }

    /// The total size of all allocations in bytes.
    pub fn get_used_size(&self) -> u64 {
        self.used_size.load(Relaxed)
    }

    /// The bytes taken from the driver, or from the host's allocator.
    pub fn get_reserved_size(&self) -> u64 {
        match &self.backend {
            Backend::Host(_) => self.get_used_size(),
            Backend::BuiltIn(allocator) => lock_allocator(allocator).get_reserved_size(),
        }
    }
}

fn allocate_from_host(allocator: &dyn HostAllocator, request: &AllocationRequest) -> Result<HostAllocation> {
    let allocation = allocator.allocate(request).map_err(|result| {
        create_memory_error(request.name, format!("the host's allocator returned {result:?}"))
    })?;
    if let Err(error) = validate_allocation(&allocation, request) {
        // SAFETY: it was just allocated, and nothing is bound to it.
        unsafe { allocator.free(&allocation) };
        return Err(error);
    }
    Ok(allocation)
}

fn validate_allocation(allocation: &HostAllocation, request: &AllocationRequest) -> Result<()> {
    let name = request.name;
    let offset = allocation.offset;
    let alignment = request.requirements.alignment;
    ensure!(!allocation.memory.is_null(), Invalid, "the host's allocator returned null `memory` for {name}");
    ensure!(
        offset.is_multiple_of(alignment),
        Invalid,
        "the host's allocator returned `offset` {offset} for {name}; expected a multiple of {alignment}"
    );
    ensure!(
        !allocation.mapped.is_null()
            || !request.required_flags.contains(vk::MemoryPropertyFlags::HOST_VISIBLE),
        Invalid,
        "the host's allocator returned null `mapped` for {name}, which requires HOST_VISIBLE"
    );
    Ok(())
}
