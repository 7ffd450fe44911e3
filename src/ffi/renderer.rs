//! Creating and destroying renderers.

use std::mem::{MaybeUninit, offset_of};
use std::sync::Arc;

use ash::vk::{
    self, AllocationCallbacks as VkAllocationCallbacks, Device as VkDevice, Handle, Instance as VkInstance,
    PhysicalDevice as VkPhysicalDevice, PipelineCache as VkPipelineCache,
};

use super::allocator::{CallbackAllocator, FlowmatAllocator};
use super::arguments::{choose, required};
use super::registry::{self, FlowmatRenderer, modify_renderer, read_renderer_into};
use super::status::{FlowmatResult, guard};
use super::version::{Extensible, FLOWMAT_VERSION, HeaderVersion};
use crate::Renderer;
use crate::error::ensure;
use crate::material::ColorSpace;
use crate::renderer::{Features, HostAllocator, MemoryOptions, MemoryUse, RendererDesc};

/// C's nullable function pointer. cbindgen.toml gives it its Vulkan name.
pub type Loader = Option<vk::PFN_vkGetInstanceProcAddr>;

/// The space in which materials filter, shade and blend.
#[repr(C)]
#[derive(Clone, Copy)]
pub enum FlowmatColorSpace {
    /// Colours are decoded from sRGB first.
    FlowmatColorSpaceLinear,
    /// Nothing is converted.
    FlowmatColorSpaceGamma,
}

/// The optional things that you enabled. None is needed.
#[repr(C)]
pub struct FlowmatFeatures {
    /// `VK_EXT_debug_utils` is enabled on the instance: objects get names and draws get labels.
    pub debug_labels: bool,
    /// `textureCompressionBC` is enabled.
    pub bc_textures: bool,
    /// `independentBlend` is enabled. A target with several colour attachments needs it.
    pub independent_blend: bool,
    /// The anisotropy to filter with. Above 1 it needs `samplerAnisotropy`.
    pub anisotropy: f32,
}

/// Your device, and the choices that hold for a renderer's whole life.
#[repr(C)]
pub struct FlowmatRendererDesc {
    /// Created for Vulkan 1.1 or later.
    pub instance: VkInstance,
    /// The one that `device` was created on.
    pub physical_device: VkPhysicalDevice,
    /// Needs no optional feature or extension.
    pub device: VkDevice,
    /// Every Vulkan function is found through it; flowmat links to no loader.
    pub get_instance_proc_addr: Loader,
    /// Used for every pipeline. May be null.
    pub pipeline_cache: VkPipelineCache,
    /// The optional things that you enabled.
    pub features: FlowmatFeatures,
    /// The space in which materials shade.
    pub color_space: MaybeUninit<FlowmatColorSpace>,
    /// Supplies the memory of every buffer and image. If it is null, flowmat allocates its own blocks.
    pub allocator: *const FlowmatAllocator,
    /// Passed to every Vulkan call that takes them. May be null. `pUserData` outlives the renderer.
    pub allocation_callbacks: *const VkAllocationCallbacks<'static>,
    /// `pipelineFragmentShadingRate` of `VK_KHR_fragment_shading_rate` is enabled. In a viewport of 6 million
    /// pixels or more, a refractive river is then shaded once for every two pixels of a row.
    pub pipeline_shading_rate: bool,
}

// SAFETY: every field is a handle, a nullable pointer, a number, a `bool` or an unchecked enum.
unsafe impl Extensible for FlowmatRendererDesc {
    const OLD_SIZES: &[(HeaderVersion, usize)] =
        &[(HeaderVersion::V0_1, offset_of!(Self, color_space) + size_of::<FlowmatColorSpace>())];
}

/// How much Vulkan memory a renderer holds.
#[repr(C)]
#[derive(Default)]
pub struct FlowmatMemoryUse {
    /// Bytes allocated from the driver, or from your allocator.
    pub reserved: u64,
    /// The part of them that holds resources.
    pub used: u64,
}

/// Use flowmat_create_renderer(), which calls this with `FLOWMAT_VERSION`. A binding for another language
/// passes the version of the header that it was made from. Fails if that is newer than the library.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn flowmat_create_renderer_with_version(
    header_version: u32,
    desc: *const FlowmatRendererDesc,
    renderer: Option<&mut MaybeUninit<FlowmatRenderer>>,
) -> FlowmatResult {
    use FlowmatColorSpace::*;
    guard(|| {
        let created = required(renderer, "renderer")?.write(FlowmatRenderer::default());
        let header_version = HeaderVersion::new(header_version)?;
        // SAFETY: the header asks this of the host.
        let desc = unsafe { header_version.read_struct(desc, "desc") }?;
        ensure!(!desc.instance.is_null(), Invalid, "`instance` is null");
        ensure!(!desc.physical_device.is_null(), Invalid, "`physical_device` is null");
        ensure!(!desc.device.is_null(), Invalid, "`device` is null");
        let get_instance_proc_addr = required(desc.get_instance_proc_addr, "get_instance_proc_addr")?;
        let spaces =
            [(FlowmatColorSpaceLinear, ColorSpace::Linear), (FlowmatColorSpaceGamma, ColorSpace::Gamma)];
        let color_space = choose(desc.color_space, "color_space", &spaces)?;
        let FlowmatFeatures { debug_labels, bc_textures, independent_blend, anisotropy } = desc.features;
        // SAFETY: the host vouches for the loader and the instance.
        let instance =
            unsafe { ash::Instance::load(&ash::StaticFn { get_instance_proc_addr }, desc.instance) };
        // SAFETY: and for the device.
        let device = unsafe { ash::Device::load(instance.fp_v1_0(), desc.device) };
        let mut allocator: Option<Arc<dyn HostAllocator>> = None;
        // SAFETY: the pointer is null or valid, as the header requires.
        if let Some(callbacks) = unsafe { desc.allocator.as_ref() } {
            allocator = Some(Arc::new(CallbackAllocator::new(callbacks)?));
        }
        // SAFETY: likewise.
        let allocation_callbacks = unsafe { desc.allocation_callbacks.as_ref() };
        let desc = RendererDesc {
            memory: MemoryOptions { allocator: allocator.as_ref(), allocation_callbacks },
            pipeline_cache: desc.pipeline_cache,
            features: Features {
                debug_labels,
                bc_textures,
                independent_blend,
                pipeline_shading_rate: desc.pipeline_shading_rate,
                anisotropy,
            },
            color_space,
            ..RendererDesc::new(&instance, desc.physical_device, &device)
        };
        // SAFETY: the header asks the same of the host.
        *created = registry::insert_renderer(unsafe { Renderer::new(&desc) }?, color_space, header_version)?;
        Ok(())
    })
}

/// The header's inline function of this name, for callers in Rust.
pub unsafe fn flowmat_create_renderer(
    desc: *const FlowmatRendererDesc,
    renderer: Option<&mut MaybeUninit<FlowmatRenderer>>,
) -> FlowmatResult {
    // SAFETY: passed on to the caller.
    unsafe { flowmat_create_renderer_with_version(FLOWMAT_VERSION, desc, renderer) }
}

/// The symbol that programs compiled with the header of 0.1 call, which had no version macro.
///
/// cbindgen:ignore
#[unsafe(export_name = "flowmat_create_renderer")]
unsafe extern "C" fn create_renderer_for_0_1(
    desc: *const FlowmatRendererDesc,
    renderer: Option<&mut MaybeUninit<FlowmatRenderer>>,
) -> FlowmatResult {
    // SAFETY: passed on to the caller.
    unsafe { flowmat_create_renderer_with_version(HeaderVersion::V0_1.0, desc, renderer) }
}

/// Destroys a renderer and everything in it. The GPU must have finished every frame that it
/// recorded.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn flowmat_destroy_renderer(renderer: FlowmatRenderer) -> FlowmatResult {
    guard(|| registry::remove_renderer(renderer))
}

/// Switches the shading cache, which is on at first. It draws large flat surfaces more cheaply and with
/// the same result, at a cost of up to 85 MiB for each target.
#[unsafe(no_mangle)]
pub extern "C" fn flowmat_set_shading_cache_enabled(
    renderer: FlowmatRenderer,
    enabled: bool,
) -> FlowmatResult {
    modify_renderer(renderer, |entry| {
        entry.renderer.set_shading_cache_enabled(enabled);
        Ok(())
    })
}

/// Lets flowmat_compile() and flowmat_prepare() create draw pipelines on up to `thread_count` threads, yours
/// included. The default is 1. The other threads end before the call returns. Above 1, the pipeline cache must not be
/// externally synchronized, and the allocation callbacks must be thread-safe.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn flowmat_set_compile_thread_count(
    renderer: FlowmatRenderer,
    thread_count: u32,
) -> FlowmatResult {
    modify_renderer(renderer, |entry| {
        // SAFETY: the header asks the same of the host.
        unsafe { entry.renderer.set_compile_thread_count(thread_count as usize) };
        Ok(())
    })
}

/// Reports the Vulkan memory held, staging buffers included.
#[unsafe(no_mangle)]
pub extern "C" fn flowmat_get_memory_use(
    renderer: FlowmatRenderer,
    memory: Option<&mut MaybeUninit<FlowmatMemoryUse>>,
) -> FlowmatResult {
    read_renderer_into(renderer, memory, |entry| {
        let MemoryUse { reserved, used } = entry.renderer.memory();
        Ok(FlowmatMemoryUse { reserved, used })
    })
}
