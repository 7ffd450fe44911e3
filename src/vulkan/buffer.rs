use std::sync::Arc;

use ash::vk;

use super::context::Context;
use super::host_allocator::MemoryResource;
use super::memory::{Memory, MemoryLocation};
use super::owned::Owned;
use crate::Result;

/// A buffer with its memory.
pub struct Buffer {
    buffer: Owned<vk::Buffer>,
    memory: Memory,
    location: MemoryLocation,
    /// In bytes.
    pub size: u64,
}

impl Buffer {
    /// Creates a buffer in device-local memory, with `TRANSFER_DST` added to `usage`.
    pub fn device_local(
        context: &Arc<Context>,
        name: &str,
        size: u64,
        usage: vk::BufferUsageFlags,
    ) -> Result<Self> {
        let usage = usage | vk::BufferUsageFlags::TRANSFER_DST;
        Self::new(context, name, size, usage, MemoryLocation::Device)
    }

    /// Creates a mapped transfer source. It is in host memory.
    pub fn staging(context: &Arc<Context>, name: &str, size: u64) -> Result<Self> {
        Self::new(context, name, size, vk::BufferUsageFlags::TRANSFER_SRC, MemoryLocation::Host)
    }

    /// Creates a mapped transfer destination in cached host memory.
    pub fn host_cached(context: &Arc<Context>, name: &str, size: u64) -> Result<Self> {
        Self::new(context, name, size, vk::BufferUsageFlags::TRANSFER_DST, MemoryLocation::Host)
    }

    /// Creates a mapped storage buffer and transfer source in cached host memory.
    pub fn host_storage(context: &Arc<Context>, name: &str, size: u64) -> Result<Self> {
        let usage = vk::BufferUsageFlags::STORAGE_BUFFER | vk::BufferUsageFlags::TRANSFER_SRC;
        Self::new(context, name, size, usage, MemoryLocation::Host)
    }

    fn new(
        context: &Arc<Context>,
        name: &str,
        size: u64,
        usage: vk::BufferUsageFlags,
        location: MemoryLocation,
    ) -> Result<Self> {
        let info = vk::BufferCreateInfo::default().size(size).usage(usage);
        let buffer = Owned::<vk::Buffer>::new(context, name, &info)?;
        // SAFETY: the buffer was just created on this device.
        let memory = unsafe { Memory::bind(context, name, MemoryResource::Buffer(*buffer), location) }?;
        Ok(Self { buffer, memory, location, size })
    }

    /// The Vulkan handle.
    pub fn handle(&self) -> vk::Buffer {
        *self.buffer
    }

    /// The contents of a host-visible buffer; empty for a device-local one.
    pub fn bytes(&self) -> &[u8] {
        if self.location == MemoryLocation::Device {
            return &[];
        }
        // SAFETY: host memory stays mapped while the buffer lives, and holds at least `size` bytes.
        unsafe { std::slice::from_raw_parts(self.memory.mapped_pointer(), self.size as usize) }
    }

    /// Like [`bytes`](Self::bytes), for writing.
    pub fn mapped(&mut self) -> &mut [u8] {
        if self.location == MemoryLocation::Device {
            return &mut [];
        }
        // SAFETY: as in `bytes`, and `self` is borrowed exclusively.
        unsafe { std::slice::from_raw_parts_mut(self.memory.mapped_pointer(), self.size as usize) }
    }
}
