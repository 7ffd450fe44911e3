//! The minimum device that Vulkan 1.1 allows, from the specification's tables of required limits and
//! formats. The validation layer sees the real device, so the checks against this one are here.

use std::sync::LazyLock;

use ash::vk::{self, DescriptorType as D, Format, FormatFeatureFlags as F, ImageUsageFlags as Usage};

use super::spirv::ShaderRequirements;
use super::{DeviceProfile, State, TrackedObject};

/// Any limit that is not named is zero, which no renderer could work with.
static LIMITS: LazyLock<vk::PhysicalDeviceLimits> = LazyLock::new(|| vk::PhysicalDeviceLimits {
    max_image_dimension2_d: 4096,
    max_texel_buffer_elements: 65536,
    max_uniform_buffer_range: 16384,
    max_storage_buffer_range: 1 << 27,
    max_push_constants_size: 128,
    max_memory_allocation_count: 4096,
    max_sampler_allocation_count: 4000,
    buffer_image_granularity: 131_072,
    max_bound_descriptor_sets: 4,
    max_per_stage_descriptor_samplers: 16,
    max_per_stage_descriptor_uniform_buffers: 12,
    max_per_stage_descriptor_storage_buffers: 4,
    max_per_stage_descriptor_sampled_images: 16,
    max_per_stage_descriptor_storage_images: 4,
    max_vertex_input_attributes: 16,
    max_vertex_input_bindings: 16,
    max_vertex_input_attribute_offset: 2047,
    max_vertex_input_binding_stride: 2048,
    max_vertex_output_components: 64,
    max_fragment_input_components: 64,
    max_compute_shared_memory_size: 16384,
    max_compute_work_group_count: [65535; 3],
    max_compute_work_group_invocations: 128,
    max_compute_work_group_size: [128, 128, 64],
    max_draw_indexed_index_value: (1 << 24) - 1,
    max_sampler_anisotropy: 1.0,
    max_viewport_dimensions: [4096; 2],
    viewport_bounds_range: [-8192.0, 8191.0],
    max_framebuffer_width: 4096,
    max_framebuffer_height: 4096,
    framebuffer_color_sample_counts: vk::SampleCountFlags::TYPE_1 | vk::SampleCountFlags::TYPE_4,
    max_color_attachments: 4,
    non_coherent_atom_size: 256,
    ..Default::default()
});
const MAX_ALLOCATION: u64 = 1 << 30;

pub fn get_properties(real: vk::PhysicalDeviceProperties) -> vk::PhysicalDeviceProperties {
    real.api_version(vk::API_VERSION_1_1).device_type(vk::PhysicalDeviceType::DISCRETE_GPU).limits(*LIMITS)
}

/// A format that is not named has no feature, even where Vulkan requires some.
pub fn get_format_properties(format: Format) -> vk::FormatProperties {
    let copied = F::SAMPLED_IMAGE | F::TRANSFER_SRC | F::TRANSFER_DST | F::BLIT_SRC;
    let drawn = copied | F::COLOR_ATTACHMENT | F::BLIT_DST;
    let blended = drawn | F::SAMPLED_IMAGE_FILTER_LINEAR | F::COLOR_ATTACHMENT_BLEND;
    let (image, buffer) = match format {
        Format::R8G8B8A8_UNORM | Format::R16G16B16A16_SFLOAT => {
            (blended | F::STORAGE_IMAGE, F::VERTEX_BUFFER)
        }
        Format::R8G8B8A8_SRGB => (blended, F::empty()),
        Format::R32_UINT | Format::R32_SFLOAT | Format::R32G32_SFLOAT | Format::R32G32B32A32_SFLOAT => {
            (drawn | F::STORAGE_IMAGE, F::VERTEX_BUFFER)
        }
        Format::R16G16B16A16_UNORM | Format::R16G16B16A16_SNORM | Format::R32G32B32_SFLOAT => {
            (F::empty(), F::VERTEX_BUFFER)
        }
        Format::D32_SFLOAT => (F::SAMPLED_IMAGE | F::BLIT_SRC, F::empty()),
        _ => (F::empty(), F::empty()),
    };
    vk::FormatProperties::default().optimal_tiling_features(image).buffer_features(buffer)
}

impl State {
    fn require(&mut self, condition: bool, violation: std::fmt::Arguments) {
        if !condition && self.profile == DeviceProfile::MinimumLimits {
            self.violations.push(violation.to_string());
        }
    }

    fn require_at_most(&mut self, description: &str, used: u64, limit: impl Into<u64>) {
        let limit = limit.into();
        self.require(used <= limit, format_args!("{description}: {used} is over {limit}"));
    }

    fn require_features(&mut self, of: Format, needed: F) {
        self.require(
            get_format_properties(of).optimal_tiling_features.contains(needed),
            format_args!("{of:?} lacks {needed:?}"),
        );
    }
}

/// An array that a Vulkan call was given.
pub fn to_slice<'a, T>(first: *const T, count: u32) -> &'a [T] {
    if count == 0 { &[] } else { unsafe { std::slice::from_raw_parts(first, count as usize) } }
}

pub fn check_memory(state: &mut State, info: &vk::MemoryAllocateInfo) -> TrackedObject {
    let count = state.count(vk::ObjectType::DEVICE_MEMORY) as u64 + 1;
    state.require_at_most("allocations", count, LIMITS.max_memory_allocation_count);
    state.require_at_most("bytes of an allocation", info.allocation_size, MAX_ALLOCATION);
    TrackedObject::Other
}

pub fn check_sampler(state: &mut State, info: &vk::SamplerCreateInfo) -> TrackedObject {
    let count = state.count(vk::ObjectType::SAMPLER) as u64 + 1;
    state.require_at_most("samplers", count, LIMITS.max_sampler_allocation_count);
    state.require(info.anisotropy_enable == vk::FALSE, format_args!("a sampler is anisotropic"));
    TrackedObject::Other
}

pub fn track_buffer(_: &mut State, info: &vk::BufferCreateInfo) -> TrackedObject {
    TrackedObject::Buffer { size: info.size }
}

pub fn check_image(state: &mut State, info: &vk::ImageCreateInfo) -> TrackedObject {
    let &vk::ImageCreateInfo { format, usage, extent, tiling, .. } = info;
    state.require_at_most(
        "an image's side",
        extent.width.max(extent.height).into(),
        LIMITS.max_image_dimension2_d,
    );
    state.require(tiling == vk::ImageTiling::OPTIMAL, format_args!("an image is linear"));
    // The simulation fetches its 32-bit float storage images without a sampler. All others are filtered.
    let is_simulation_image =
        usage.contains(Usage::STORAGE) && matches!(format, Format::R32_SFLOAT | Format::R32G32B32A32_SFLOAT);
    let uses = [
        (Usage::SAMPLED, if is_simulation_image { F::SAMPLED_IMAGE } else { F::SAMPLED_IMAGE_FILTER_LINEAR }),
        (Usage::STORAGE, F::STORAGE_IMAGE),
        (Usage::COLOR_ATTACHMENT, F::COLOR_ATTACHMENT),
    ];
    for (_, needed) in uses.into_iter().filter(|&(used, _)| usage.contains(used)) {
        state.require_features(format, needed);
    }
    TrackedObject::Image { format, usage, name: String::new() }
}

pub fn check_blit(state: &mut State, image: vk::Image) {
    if let Some(&TrackedObject::Image { format, .. }) = state.find_object(image) {
        state.require_features(format, F::BLIT_SRC | F::BLIT_DST | F::SAMPLED_IMAGE_FILTER_LINEAR);
    }
}

pub fn check_framebuffer(state: &mut State, info: &vk::FramebufferCreateInfo) -> TrackedObject {
    state.require_at_most("a framebuffer's width", info.width.into(), LIMITS.max_framebuffer_width);
    state.require_at_most("a framebuffer's height", info.height.into(), LIMITS.max_framebuffer_height);
    TrackedObject::Other
}

pub fn check_render_pass(state: &mut State, info: &vk::RenderPassCreateInfo) -> TrackedObject {
    for attachment in to_slice(info.p_attachments, info.attachment_count) {
        state.require_features(attachment.format, F::COLOR_ATTACHMENT);
    }
    TrackedObject::Other
}

pub fn track_set_layout(_: &mut State, info: &vk::DescriptorSetLayoutCreateInfo) -> TrackedObject {
    let bindings = to_slice(info.p_bindings, info.binding_count).iter();
    TrackedObject::SetLayout(
        bindings.map(|it| (it.descriptor_type, it.stage_flags, it.descriptor_count)).collect(),
    )
}

pub fn check_buffer_view(state: &mut State, info: &vk::BufferViewCreateInfo) -> TrackedObject {
    // No texel is larger than 16 bytes, which the renderer's have.
    state.require_at_most("texels of a buffer view", info.range / 16, LIMITS.max_texel_buffer_elements);
    TrackedObject::Other
}

pub fn check_pipeline_layout(state: &mut State, info: &vk::PipelineLayoutCreateInfo) -> TrackedObject {
    state.require_at_most("descriptor sets", info.set_layout_count.into(), LIMITS.max_bound_descriptor_sets);
    for range in to_slice(info.p_push_constant_ranges, info.push_constant_range_count) {
        state.require_at_most(
            "push constants",
            (range.offset + range.size).into(),
            LIMITS.max_push_constants_size,
        );
    }
    let sets = to_slice(info.p_set_layouts, info.set_layout_count).iter();
    let bindings = Vec::from_iter(sets.flat_map(|&set| match state.find_object(set) {
        Some(TrackedObject::SetLayout(bindings)) => bindings.clone(),
        _ => vec![],
    }));
    let sampled_types = [D::COMBINED_IMAGE_SAMPLER, D::SAMPLED_IMAGE, D::UNIFORM_TEXEL_BUFFER];
    let limits: [(&[D], u32); _] = [
        (&[D::COMBINED_IMAGE_SAMPLER], LIMITS.max_per_stage_descriptor_samplers),
        (&sampled_types, LIMITS.max_per_stage_descriptor_sampled_images),
        (&[D::UNIFORM_BUFFER], LIMITS.max_per_stage_descriptor_uniform_buffers),
        (&[D::STORAGE_BUFFER], LIMITS.max_per_stage_descriptor_storage_buffers),
        (&[D::STORAGE_IMAGE], LIMITS.max_per_stage_descriptor_storage_images),
    ];
    for &(kind, stages, _) in &bindings {
        if !limits.iter().any(|(types, _)| types.contains(&kind)) {
            state.violations.push(format!("no limit covers {kind:?}"));
        }
        for (types, limit) in limits.into_iter().filter(|(types, _)| types.contains(&kind)) {
            // Bindings that share any stage are counted together, which can only be too strict.
            let overlapping =
                bindings.iter().filter(|other| types.contains(&other.0) && other.1.intersects(stages));
            let descriptor_count = overlapping.map(|binding| u64::from(binding.2)).sum();
            state.require_at_most(&format!("{types:?} in {stages:?}"), descriptor_count, limit);
        }
    }
    TrackedObject::Other
}

pub fn check_descriptor(state: &mut State, write: &vk::WriteDescriptorSet) {
    let limit = match write.descriptor_type {
        D::UNIFORM_BUFFER => LIMITS.max_uniform_buffer_range,
        D::STORAGE_BUFFER => LIMITS.max_storage_buffer_range,
        _ => return,
    };
    for part in to_slice(write.p_buffer_info, write.descriptor_count) {
        if let Some(&TrackedObject::Buffer { size }) = state.find_object(part.buffer) {
            state.require_at_most("a buffer's range", part.range.min(size - part.offset), limit);
        }
    }
}

pub fn check_shader(state: &mut State, info: &vk::ShaderModuleCreateInfo) -> TrackedObject {
    let ShaderRequirements { workgroup, shared_bytes, locations } =
        ShaderRequirements::from_spirv(to_slice(info.p_code, info.code_size as u32 / 4));
    for (side, limit) in workgroup.into_iter().zip(LIMITS.max_compute_work_group_size) {
        state.require_at_most("a workgroup's side", side, limit);
    }
    state.require_at_most(
        "a workgroup",
        workgroup.iter().product(),
        LIMITS.max_compute_work_group_invocations,
    );
    state.require_at_most("shared memory", shared_bytes, LIMITS.max_compute_shared_memory_size);
    state.require_at_most("components between stages", 4 * locations, LIMITS.max_vertex_output_components);
    TrackedObject::Other
}

pub fn check_dispatch(state: &mut State, groups: [u32; 3]) {
    for (count, limit) in groups.into_iter().zip(LIMITS.max_compute_work_group_count) {
        state.require_at_most("workgroups", count.into(), limit);
    }
}

pub fn check_graphics_pipeline(state: &mut State, info: &vk::GraphicsPipelineCreateInfo) -> TrackedObject {
    let input = unsafe { &*info.p_vertex_input_state };
    for it in to_slice(input.p_vertex_binding_descriptions, input.vertex_binding_description_count) {
        state.require_at_most("vertex bindings", u64::from(it.binding) + 1, LIMITS.max_vertex_input_bindings);
        state.require_at_most("a vertex stride", it.stride.into(), LIMITS.max_vertex_input_binding_stride);
    }
    for it in to_slice(input.p_vertex_attribute_descriptions, input.vertex_attribute_description_count) {
        state.require_at_most(
            "vertex attributes",
            u64::from(it.location) + 1,
            LIMITS.max_vertex_input_attributes,
        );
        state.require_at_most(
            "an attribute's offset",
            it.offset.into(),
            LIMITS.max_vertex_input_attribute_offset,
        );
        let readable = get_format_properties(it.format).buffer_features.contains(F::VERTEX_BUFFER);
        state.require(readable, format_args!("vertices of {:?}", it.format));
    }
    TrackedObject::Other
}
