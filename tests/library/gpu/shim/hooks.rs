//! The functions that stand in for Vulkan's. The rest of the table is the real one.

use std::ffi::{CStr, c_char, c_void};

use ash::vk::{self, Handle};

use super::{DeviceProfile, State, TrackedObject, memory_types, minimum_limits, state};

type Allocator<'a> = *const vk::AllocationCallbacks<'a>;

/// Just over the renderer's first block of memory.
const TOO_LARGE_TO_SHARE: u64 = (4 << 20) + 4096;

/// Defines each hook, and `find_hook`, which finds one by name. A hook's body sees the state, and `real`,
/// which makes the call as it came.
macro_rules! hooks {
    (|$state:ident, $real:ident| $(
        $name:literal $table:ident.$function:ident($($argument:ident: $type:ty),*) $(-> $result:ty)? $body:block
    )+) => {
        fn find_hook(name: &CStr) -> vk::PFN_vkVoidFunction {
            $(
                unsafe extern "system" fn $function($($argument: $type),*) $(-> $result)? {
                    state(|$state| unsafe {
                        let function = $state.$table.fp_v1_0().$function;
                        let $real = || function($($argument),*);
                        $body
                    })
                }
                if name.to_bytes() == $name.as_bytes() {
                    return erase_signature($function as *const ());
                }
            )+
            None
        }
    };
}

/// The same for the pairs that create and destroy. `$check` sees each object that is made.
macro_rules! objects {
    ($($names:expr, $handle:ident: $info:ident, $create:ident, $destroy:ident, $check:path;)+) => {
        fn find_object_hook(name: &CStr) -> vk::PFN_vkVoidFunction {
            $(
                unsafe extern "system" fn $create(
                    device: vk::Device, info: *const vk::$info, allocator: Allocator, handle_pointer: *mut vk::$handle,
                ) -> vk::Result {
                    state(|state| unsafe {
                        state.check_allocation_callbacks($names[0], allocator);
                        let function = state.device.fp_v1_0().$create;
                        let real = || function(device, info, allocator, handle_pointer);
                        state.create($names[0], handle_pointer, real, |state| $check(state, &*info))
                    })
                }
                unsafe extern "system" fn $destroy(device: vk::Device, handle: vk::$handle, allocator: Allocator) {
                    state(|state| {
                        state.check_allocation_callbacks($names[1], allocator);
                        state.untrack_object(handle);
                        unsafe { (state.device.fp_v1_0().$destroy)(device, handle, allocator) }
                    })
                }
                if let Some(index) = $names.iter().position(|known| name.to_bytes() == known.as_bytes()) {
                    return erase_signature([$create as *const (), $destroy as *const ()][index]);
                }
            )+
            None
        }
    };
}

macro_rules! names {
    ($handle:literal) => {
        [concat!("vkCreate", $handle), concat!("vkDestroy", $handle)]
    };
}

objects! {
    names!("Buffer"), Buffer: BufferCreateInfo, create_buffer, destroy_buffer, minimum_limits::track_buffer;
    names!("BufferView"), BufferView: BufferViewCreateInfo, create_buffer_view, destroy_buffer_view, minimum_limits::check_buffer_view;
    names!("DescriptorPool"), DescriptorPool: DescriptorPoolCreateInfo, create_descriptor_pool, destroy_descriptor_pool, track_unchecked;
    names!("DescriptorSetLayout"), DescriptorSetLayout: DescriptorSetLayoutCreateInfo, create_descriptor_set_layout, destroy_descriptor_set_layout, minimum_limits::track_set_layout;
    names!("Framebuffer"), Framebuffer: FramebufferCreateInfo, create_framebuffer, destroy_framebuffer, minimum_limits::check_framebuffer;
    names!("Image"), Image: ImageCreateInfo, create_image, destroy_image, minimum_limits::check_image;
    names!("ImageView"), ImageView: ImageViewCreateInfo, create_image_view, destroy_image_view, track_unchecked;
    names!("PipelineLayout"), PipelineLayout: PipelineLayoutCreateInfo, create_pipeline_layout, destroy_pipeline_layout, minimum_limits::check_pipeline_layout;
    names!("RenderPass"), RenderPass: RenderPassCreateInfo, create_render_pass, destroy_render_pass, minimum_limits::check_render_pass;
    names!("Sampler"), Sampler: SamplerCreateInfo, create_sampler, destroy_sampler, minimum_limits::check_sampler;
    names!("ShaderModule"), ShaderModule: ShaderModuleCreateInfo, create_shader_module, destroy_shader_module, minimum_limits::check_shader;
}

hooks! { |state, real|
    "vkGetPhysicalDeviceMemoryProperties" instance.get_physical_device_memory_properties(
        device: vk::PhysicalDevice, properties: *mut vk::PhysicalDeviceMemoryProperties
    ) {
        if state.emulates_memory_types { *properties = memory_types::create_memory_properties() } else { real() }
    }
    "vkAllocateMemory" device.allocate_memory(
        device: vk::Device, info: *const vk::MemoryAllocateInfo, allocator: Allocator, handle_pointer: *mut vk::DeviceMemory
    ) -> vk::Result {
        state.check_allocation_callbacks("vkAllocateMemory", allocator);
        let allocate = state.device.fp_v1_0().allocate_memory;
        let emulates_memory_types = state.emulates_memory_types;
        if emulates_memory_types && (*info).memory_type_index == memory_types::BAR_TYPE_INDEX {
            state.violations.push("allocated from the device-local, host-visible heap".into());
        }
        let translated_info = (*info).memory_type_index(0);
        let call = || if emulates_memory_types { allocate(device, &translated_info, allocator, handle_pointer) } else { real() };
        state.create("vkAllocateMemory", handle_pointer, call, |state| minimum_limits::check_memory(state, &*info))
    }
    "vkFreeMemory" device.free_memory(device: vk::Device, memory: vk::DeviceMemory, allocator: Allocator) {
        state.check_allocation_callbacks("vkFreeMemory", allocator);
        state.untrack_object(memory);
        real()
    }
    "vkCreateGraphicsPipelines" device.create_graphics_pipelines(
        device: vk::Device, cache: vk::PipelineCache, count: u32, info: *const vk::GraphicsPipelineCreateInfo,
        allocator: Allocator, handle_pointer: *mut vk::Pipeline
    ) -> vk::Result {
        state.check_allocation_callbacks("vkCreateGraphicsPipelines", allocator);
        let dynamic_state = *(*info).p_dynamic_state;
        let mut dynamic_states = minimum_limits::to_slice(dynamic_state.p_dynamic_states, dynamic_state.dynamic_state_count).to_vec();
        dynamic_states.retain(|&dynamic| dynamic != vk::DynamicState::FRAGMENT_SHADING_RATE_KHR);
        let full_rate_state = dynamic_state.dynamic_states(&dynamic_states);
        let full_rate_info = (*info).dynamic_state(&full_rate_state);
        let create = state.device.fp_v1_0().create_graphics_pipelines;
        let emulates_rate = state.profile == DeviceProfile::ShadingRate;
        let call = || if emulates_rate { create(device, cache, 1, &full_rate_info, allocator, handle_pointer) } else { real() };
        state.create("vkCreateGraphicsPipelines", handle_pointer, call, |state| minimum_limits::check_graphics_pipeline(state, &*info))
    }
    "vkCreateComputePipelines" device.create_compute_pipelines(
        device: vk::Device, cache: vk::PipelineCache, count: u32, info: *const vk::ComputePipelineCreateInfo,
        allocator: Allocator, handle_pointer: *mut vk::Pipeline
    ) -> vk::Result {
        state.check_allocation_callbacks("vkCreateComputePipelines", allocator);
        state.create("vkCreateComputePipelines", handle_pointer, real, |_| TrackedObject::Other)
    }
    "vkDestroyPipeline" device.destroy_pipeline(device: vk::Device, pipeline: vk::Pipeline, allocator: Allocator) {
        state.check_allocation_callbacks("vkDestroyPipeline", allocator);
        state.untrack_object(pipeline);
        real()
    }
    "vkAllocateDescriptorSets" device.allocate_descriptor_sets(
        device: vk::Device, info: *const vk::DescriptorSetAllocateInfo, sets: *mut vk::DescriptorSet
    ) -> vk::Result {
        state.faults.take_fault("vkAllocateDescriptorSets").unwrap_or_else(real)
    }
    "vkBindBufferMemory" device.bind_buffer_memory(
        device: vk::Device, buffer: vk::Buffer, memory: vk::DeviceMemory, offset: u64
    ) -> vk::Result {
        state.faults.take_fault("vkBindBufferMemory").unwrap_or_else(real)
    }
    "vkBindImageMemory" device.bind_image_memory(
        device: vk::Device, image: vk::Image, memory: vk::DeviceMemory, offset: u64
    ) -> vk::Result {
        state.faults.take_fault("vkBindImageMemory").unwrap_or_else(real)
    }
    "vkMapMemory" device.map_memory(
        device: vk::Device, memory: vk::DeviceMemory, offset: u64, size: u64, flags: vk::MemoryMapFlags,
        bytes: *mut *mut c_void
    ) -> vk::Result {
        state.faults.take_fault("vkMapMemory").unwrap_or_else(real)
    }
    "vkGetBufferMemoryRequirements" device.get_buffer_memory_requirements(
        device: vk::Device, buffer: vk::Buffer, needs: *mut vk::MemoryRequirements
    ) {
        real();
        state.adjust_requirements(&mut *needs)
    }
    "vkGetImageMemoryRequirements" device.get_image_memory_requirements(
        device: vk::Device, image: vk::Image, needs: *mut vk::MemoryRequirements
    ) {
        real();
        state.adjust_requirements(&mut *needs)
    }
    "vkUpdateDescriptorSets" device.update_descriptor_sets(
        device: vk::Device, count: u32, writes: *const vk::WriteDescriptorSet, copy_count: u32,
        copies: *const vk::CopyDescriptorSet
    ) {
        minimum_limits::to_slice(writes, count).iter().for_each(|write| minimum_limits::check_descriptor(state, write));
        real()
    }
    "vkCmdPipelineBarrier" device.cmd_pipeline_barrier(
        commands: vk::CommandBuffer, from: vk::PipelineStageFlags, to: vk::PipelineStageFlags,
        flags: vk::DependencyFlags, memory_count: u32, memory: *const vk::MemoryBarrier, buffer_count: u32,
        buffers: *const vk::BufferMemoryBarrier, image_count: u32, images: *const vk::ImageMemoryBarrier
    ) {
        state.barriers += 1;
        real()
    }
    "vkCmdBlitImage" device.cmd_blit_image(
        commands: vk::CommandBuffer, source: vk::Image, from: vk::ImageLayout, target: vk::Image,
        to: vk::ImageLayout, count: u32, regions: *const vk::ImageBlit, filter: vk::Filter
    ) {
        minimum_limits::check_blit(state, source);
        real()
    }
    "vkCmdDispatch" device.cmd_dispatch(commands: vk::CommandBuffer, x: u32, y: u32, z: u32) {
        minimum_limits::check_dispatch(state, [x, y, z]);
        real()
    }
    "vkGetPhysicalDeviceProperties" instance.get_physical_device_properties(
        device: vk::PhysicalDevice, properties: *mut vk::PhysicalDeviceProperties
    ) {
        real();
        if state.profile == DeviceProfile::MinimumLimits {
            *properties = minimum_limits::get_properties(*properties);
        }
    }
    "vkGetPhysicalDeviceFormatProperties" instance.get_physical_device_format_properties(
        device: vk::PhysicalDevice, format: vk::Format, properties: *mut vk::FormatProperties
    ) {
        if state.profile == DeviceProfile::MinimumLimits { *properties = minimum_limits::get_format_properties(format) } else { real() }
    }
}

impl State {
    unsafe fn create<H: Handle + Copy>(
        &mut self,
        function: &'static str,
        handle: *mut H,
        real: impl FnOnce() -> vk::Result,
        check: impl FnOnce(&mut Self) -> TrackedObject,
    ) -> vk::Result {
        let full = |room| self.count(H::TYPE) >= room;
        if H::TYPE == vk::ObjectType::DEVICE_MEMORY && self.faults.room.is_some_and(full) {
            return vk::Result::ERROR_OUT_OF_DEVICE_MEMORY;
        }
        let result = self.faults.take_fault(function).unwrap_or_else(real);
        if result == vk::Result::SUCCESS {
            let handle_pointer = check(self);
            self.live_objects.insert((H::TYPE, unsafe { *handle }.as_raw()), handle_pointer);
        }
        result
    }

    fn untrack_object<H: Handle>(&mut self, handle: H) {
        if self.live_objects.remove(&(H::TYPE, handle.as_raw())).is_none() {
            self.violations.push(format!("destroyed a {:?} that it does not own", H::TYPE));
        }
    }

    fn adjust_requirements(&self, needs: &mut vk::MemoryRequirements) {
        if self.emulates_memory_types {
            needs.memory_type_bits = memory_types::ALL_TYPE_BITS;
        }
        if self.faults.separate_blocks {
            needs.size = needs.size.max(TOO_LARGE_TO_SHARE);
        }
    }
}

fn track_unchecked<T>(_: &mut State, _: &T) -> TrackedObject {
    TrackedObject::Other
}

fn erase_signature(function: *const ()) -> vk::PFN_vkVoidFunction {
    unsafe { std::mem::transmute(function) }
}

/// A name that does not stick is no error, so while a fault is due none does.
unsafe extern "system" fn name_object(
    device: vk::Device,
    info: *const vk::DebugUtilsObjectNameInfoEXT,
) -> vk::Result {
    state(|state| unsafe {
        let key = ((*info).object_type, (*info).object_handle);
        if let Some(TrackedObject::Image { name, .. }) = state.live_objects.get_mut(&key) {
            *name = CStr::from_ptr((*info).p_object_name).to_string_lossy().into_owned();
        }
        if state.faults.is_armed() {
            return vk::Result::ERROR_OUT_OF_HOST_MEMORY;
        }
        let real = state.instance.get_device_proc_addr(device, c"vkSetDebugUtilsObjectNameEXT".as_ptr());
        std::mem::transmute::<vk::PFN_vkVoidFunction, vk::PFN_vkSetDebugUtilsObjectNameEXT>(real)(
            device, info,
        )
    })
}

unsafe extern "system" fn record_fragment_size(
    _: vk::CommandBuffer,
    size: *const vk::Extent2D,
    _: *const [vk::FragmentShadingRateCombinerOpKHR; 2],
) {
    let vk::Extent2D { width, height } = unsafe { *size };
    state(|state| state.fragment_sizes.push([width, height]));
}

unsafe fn find_any_hook(name: *const c_char) -> vk::PFN_vkVoidFunction {
    let name = unsafe { CStr::from_ptr(name) };
    match name.to_bytes() {
        b"vkGetDeviceProcAddr" => erase_signature(get_device_proc_addr as *const ()),
        b"vkSetDebugUtilsObjectNameEXT" => erase_signature(name_object as *const ()),
        b"vkCmdSetFragmentShadingRateKHR" => erase_signature(record_fragment_size as *const ()),
        _ => find_hook(name).or(find_object_hook(name)),
    }
}

pub unsafe extern "system" fn get_instance_proc_addr(
    instance: vk::Instance,
    name: *const c_char,
) -> vk::PFN_vkVoidFunction {
    unsafe { find_any_hook(name).or(state(|state| (state.loader)(instance, name))) }
}

unsafe extern "system" fn get_device_proc_addr(
    device: vk::Device,
    name: *const c_char,
) -> vk::PFN_vkVoidFunction {
    unsafe { find_any_hook(name).or(state(|state| state.instance.get_device_proc_addr(device, name))) }
}
