use std::sync::Arc;

use ash::vk;

use super::context::Context;
use crate::Result;
use crate::error::Call;

/// A handle that a device creates from an info struct and later destroys.
pub trait DeviceObject: vk::Handle + Copy {
    /// The create info.
    type Info<'a>;
    /// The name of the Vulkan function, for errors.
    const CREATE: &str;
    /// Creates the object.
    ///
    /// # Safety
    /// `info` is valid for the device.
    unsafe fn create(context: &Context, info: &Self::Info<'_>) -> ash::prelude::VkResult<Self>;
    /// Destroys the object.
    ///
    /// # Safety
    /// The handle was created from `context` and is no longer in use.
    unsafe fn destroy(self, context: &Context);
}

/// Owns one Vulkan object, and dereferences to its handle.
pub struct Owned<T: DeviceObject> {
    handle: T,
    /// The context that created it.
    pub context: Arc<Context>,
}

impl<T: DeviceObject> Owned<T> {
    /// Creates the object and sets its debug name.
    pub fn new(context: &Arc<Context>, name: &str, info: &T::Info<'_>) -> Result<Self> {
        // SAFETY: ash's builders keep `info`'s pointers alive, and the contract of `Context::new`
        // makes its handles and values valid.
        let handle = unsafe { T::create(context, info) }.call(T::CREATE)?;
        context.set_debug_name(handle, name);
        Ok(Self { handle, context: context.clone() })
    }
}

impl<T: DeviceObject> std::ops::Deref for Owned<T> {
    type Target = T;
    fn deref(&self) -> &T {
        &self.handle
    }
}

impl<T: DeviceObject> Drop for Owned<T> {
    fn drop(&mut self) {
        // SAFETY: the handle is ours alone, and owners are dropped only when the GPU is done.
        unsafe { self.handle.destroy(&self.context) }
    }
}

macro_rules! device_objects {
    ($($handle:ident: $info:ident, $create:ident, $destroy:ident;)+) => {$(
        impl DeviceObject for vk::$handle {
            type Info<'a> = vk::$info<'a>;
            const CREATE: &str = concat!("vkCreate", stringify!($handle));

            unsafe fn create(context: &Context, info: &Self::Info<'_>) -> ash::prelude::VkResult<Self> {
                // SAFETY: passed on to the caller.
                unsafe { context.device.$create(info, context.allocation_callbacks()) }
            }

            unsafe fn destroy(self, context: &Context) {
                // SAFETY: passed on to the caller.
                unsafe { context.device.$destroy(self, context.allocation_callbacks()) }
            }
        }
    )+};
}

device_objects! {
    Buffer: BufferCreateInfo, create_buffer, destroy_buffer;
    BufferView: BufferViewCreateInfo, create_buffer_view, destroy_buffer_view;
    CommandPool: CommandPoolCreateInfo, create_command_pool, destroy_command_pool;
    DescriptorPool: DescriptorPoolCreateInfo, create_descriptor_pool, destroy_descriptor_pool;
    DescriptorSetLayout: DescriptorSetLayoutCreateInfo, create_descriptor_set_layout, destroy_descriptor_set_layout;
    Fence: FenceCreateInfo, create_fence, destroy_fence;
    Framebuffer: FramebufferCreateInfo, create_framebuffer, destroy_framebuffer;
    Image: ImageCreateInfo, create_image, destroy_image;
    ImageView: ImageViewCreateInfo, create_image_view, destroy_image_view;
    PipelineLayout: PipelineLayoutCreateInfo, create_pipeline_layout, destroy_pipeline_layout;
    QueryPool: QueryPoolCreateInfo, create_query_pool, destroy_query_pool;
    RenderPass: RenderPassCreateInfo, create_render_pass, destroy_render_pass;
    Sampler: SamplerCreateInfo, create_sampler, destroy_sampler;
    Semaphore: SemaphoreCreateInfo, create_semaphore, destroy_semaphore;
    ShaderModule: ShaderModuleCreateInfo, create_shader_module, destroy_shader_module;
}
