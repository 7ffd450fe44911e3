//! Descriptor sets of one layout, from pools that grow. A set is written once, when it is allocated,
//! and is recycled when it is dropped.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use ash::vk;

use super::context::Context;
use super::owned::Owned;
use crate::Result;
use crate::error::Call;

const SETS_PER_POOL: usize = 32;

/// What one binding refers to.
#[derive(Debug, Clone, Copy)]
pub enum Descriptor {
    /// A whole buffer.
    Buffer(vk::Buffer),
    /// A view of a buffer as texels.
    TexelBuffer(vk::BufferView),
    /// An image view, with its sampler if the descriptor type has one.
    Image(vk::DescriptorImageInfo),
}

impl Descriptor {
    /// Describes a storage image, in the `GENERAL` layout.
    pub fn from_storage_image(view: vk::ImageView) -> Self {
        Self::Image(
            vk::DescriptorImageInfo::default().image_view(view).image_layout(vk::ImageLayout::GENERAL),
        )
    }
}

/// A set layout and a growing list of pools for it.
pub struct DescriptorPools {
    /// The layout of every set.
    pub layout: Owned<vk::DescriptorSetLayout>,
    name: &'static str,
    types: &'static [vk::DescriptorType],
    free_list: Arc<Mutex<FreeList>>,
}

#[derive(Default)]
struct FreeList {
    pools: Vec<Owned<vk::DescriptorPool>>,
    sets: Vec<vk::DescriptorSet>,
}

/// A descriptor set that returns to the free list when dropped.
pub struct DescriptorSet {
    /// The Vulkan handle.
    pub handle: vk::DescriptorSet,
    free_list: Arc<Mutex<FreeList>>,
}

fn lock(free_list: &Mutex<FreeList>) -> MutexGuard<'_, FreeList> {
    free_list.lock().unwrap_or_else(PoisonError::into_inner)
}

impl DescriptorPools {
    /// Creates a layout in which binding `n` has `types[n]`.
    pub fn new(
        context: &Arc<Context>,
        name: &'static str,
        stages: vk::ShaderStageFlags,
        types: &'static [vk::DescriptorType],
    ) -> Result<Self> {
        let bindings = Vec::from_iter((0..).zip(types).map(|(binding, &ty)| {
            vk::DescriptorSetLayoutBinding::default()
                .binding(binding)
                .descriptor_type(ty)
                .descriptor_count(1)
                .stage_flags(stages)
        }));
        let info = vk::DescriptorSetLayoutCreateInfo::default().bindings(&bindings);
        Ok(Self { layout: Owned::new(context, name, &info)?, name, types, free_list: Arc::default() })
    }

    /// Allocates a set and writes one descriptor to each binding.
    pub fn allocate_set(&self, name: &str, descriptors: &[Descriptor]) -> Result<DescriptorSet> {
        let context = &self.layout.context;
        let set = DescriptorSet { handle: self.pop_free_set()?, free_list: self.free_list.clone() };
        context.set_debug_name(set.handle, name);
        for ((binding, &ty), &descriptor) in (0..).zip(self.types).zip(descriptors) {
            let write = vk::WriteDescriptorSet::default()
                .dst_set(set.handle)
                .dst_binding(binding)
                .descriptor_type(ty);
            let (buffers, buffer_views, images);
            let write = match descriptor {
                Descriptor::Buffer(buffer) => {
                    buffers = [vk::DescriptorBufferInfo { buffer, offset: 0, range: vk::WHOLE_SIZE }];
                    write.buffer_info(&buffers)
                }
                Descriptor::TexelBuffer(view) => {
                    buffer_views = [view];
                    write.texel_buffer_view(&buffer_views)
                }
                Descriptor::Image(image) => {
                    images = [image];
                    write.image_info(&images)
                }
            };
            // SAFETY: a free set is in no pending command buffer, and the handles are live.
            unsafe { context.device.update_descriptor_sets(&[write], &[]) };
        }
        Ok(set)
    }

    fn pop_free_set(&self) -> Result<vk::DescriptorSet> {
        let context = &self.layout.context;
        let mut free_list = lock(&self.free_list);
        loop {
            if let Some(set) = free_list.sets.pop() {
                return Ok(set);
            }
            let descriptor_count = SETS_PER_POOL as u32;
            let sizes = self.types.iter().map(|&ty| vk::DescriptorPoolSize { ty, descriptor_count });
            let sizes = Vec::from_iter(sizes);
            let info = vk::DescriptorPoolCreateInfo::default().max_sets(descriptor_count).pool_sizes(&sizes);
            let pool = Owned::<vk::DescriptorPool>::new(context, self.name, &info)?;
            let layouts = [*self.layout; SETS_PER_POOL];
            let info = vk::DescriptorSetAllocateInfo::default().descriptor_pool(*pool).set_layouts(&layouts);
            // SAFETY: the pool is new, and sized for exactly these sets.
            let sets = unsafe { context.device.allocate_descriptor_sets(&info) };
            free_list.sets.extend(sets.call("vkAllocateDescriptorSets")?);
            for &set in &free_list.sets {
                context.set_debug_name(set, self.name);
            }
            free_list.pools.push(pool);
        }
    }
}

impl Drop for DescriptorSet {
    fn drop(&mut self) {
        lock(&self.free_list).sets.push(self.handle);
    }
}
