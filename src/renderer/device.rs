//! The host's device, and the services on it that every part of the renderer uses.

use std::fmt::Display;
use std::sync::Arc;

use ash::vk;

use super::layouts::Layouts;
use super::samplers::SamplerCache;
use crate::error::Result;
use crate::image::ColorSpace;
use crate::vulkan::{Buffer, Context, DeletionQueue, Features, MemoryOptions, UploadQueue};

const MIN_GROWABLE_BUFFER_SIZE: u64 = 4096;

/// The host's device, and the choices that hold for a renderer's whole life.
#[derive(Clone, Copy)]
pub struct RendererDesc<'a> {
    /// Created for Vulkan 1.1 or later.
    pub instance: &'a ash::Instance,
    /// The one that `device` was created on.
    pub physical_device: vk::PhysicalDevice,
    /// Needs no optional feature or extension.
    pub device: &'a ash::Device,
    /// Used for every pipeline. May be null.
    pub pipeline_cache: vk::PipelineCache,
    /// The optional things that the host enabled.
    pub features: Features,
    /// The space in which materials shade.
    pub color_space: ColorSpace,
    /// The host's allocator and allocation callbacks.
    pub memory: MemoryOptions<'a>,
}

impl<'a> RendererDesc<'a> {
    /// Linear colour, no optional feature and no pipeline cache.
    pub fn new(
        instance: &'a ash::Instance,
        physical_device: vk::PhysicalDevice,
        device: &'a ash::Device,
    ) -> Self {
        Self {
            instance,
            physical_device,
            device,
            pipeline_cache: vk::PipelineCache::null(),
            features: Features::default(),
            color_space: ColorSpace::Linear,
            memory: MemoryOptions::default(),
        }
    }

    /// Creates a context on the host's device, with its features and memory options.
    ///
    /// # Safety
    /// As for [`Context::with_memory`].
    pub unsafe fn create_context(&self) -> Result<Arc<Context>> {
        let &Self { instance, physical_device, device, pipeline_cache, features, memory, .. } = self;
        // SAFETY: passed on to the caller.
        unsafe { Context::with_memory(instance, physical_device, device, pipeline_cache, features, memory) }
    }
}

/// How much Vulkan memory a renderer holds.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct MemoryUse {
    /// Bytes allocated from the driver, or from the host's allocator.
    pub reserved: u64,
    /// The part of them that holds resources.
    pub used: u64,
}

pub struct RenderDevice {
    pub context: Arc<Context>,
    pub color_space: ColorSpace,
    pub layouts: Layouts,
    pub samplers: SamplerCache,
    pub uploads: UploadQueue,
    pub deletion_queue: DeletionQueue,
}

impl RenderDevice {
    /// # Safety
    /// As for `Renderer::new`.
    pub unsafe fn new(desc: &RendererDesc) -> Result<Self> {
        // SAFETY: passed on to the caller. The deletion queue keeps objects alive while frames use them.
        let context = unsafe { desc.create_context() }?;
        Ok(Self {
            color_space: desc.color_space,
            layouts: Layouts::new(&context)?,
            samplers: SamplerCache::new(&context),
            uploads: UploadQueue::new(&context),
            deletion_queue: DeletionQueue::default(),
            context,
        })
    }

    pub fn get_memory_use(&self) -> MemoryUse {
        let allocator = &self.context.allocator;
        MemoryUse { reserved: allocator.get_reserved_size(), used: allocator.get_used_size() }
    }

    /// Replaces `buffer` if it holds fewer than `size` bytes. Returns whether it did, which loses the contents.
    pub fn grow_buffer(
        &mut self,
        buffer: &mut Option<Buffer>,
        name: impl Display,
        size: usize,
        usage: vk::BufferUsageFlags,
    ) -> Result<bool> {
        if buffer.as_ref().is_some_and(|buffer| buffer.size >= size as u64) {
            return Ok(false);
        }
        let capacity = (size as u64).next_power_of_two().max(MIN_GROWABLE_BUFFER_SIZE);
        let new_buffer = Buffer::device_local(&self.context, &name.to_string(), capacity, usage)?;
        self.deletion_queue.replace(buffer, Some(new_buffer));
        Ok(true)
    }
}
