//! The engine's own geometry and pipeline: a plain slab, and a panel whose shader includes flowmat's GLSL.

use ash::vk::{self, ShaderStageFlags as Stage};
use glam::Mat4;
use shaderc::ShaderKind;

use super::gpu::Gpu;
use super::{Result, SAMPLES, SIZE, Texture};

/// Built in, so that the program runs anywhere. A crate that depends on flowmat finds these
/// files in `DEP_FLOWMAT_SHADERS` instead: see docs/embedding.md.
const INCLUDES: [(&str, &str); 2] = [
    ("flowmat/flow.glsl", include_str!("../../../shaders/flowmat/flow.glsl")),
    ("common.glsl", include_str!("../../../shaders/flowmat/common.glsl")),
];

/// Left, bottom, right, top and z of each rectangle, and how much it flows.
const RECTANGLES: [[f32; 6]; 2] =
    [[-0.375, -0.25, -0.125, 0.25, 0.4, 0.0], [0.0, -0.25, 0.375, 0.25, 0.1, 1.0]];

/// The push constants of props.vert and props.frag.
#[repr(C)]
#[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
struct Push {
    camera: Mat4,
    phases: [f32; 4],
}

pub struct Props {
    layout: vk::PipelineLayout,
    pipeline: vk::Pipeline,
    set: vk::DescriptorSet,
    vertices: vk::Buffer,
}

impl Props {
    pub fn new(gpu: &Gpu, render_pass: vk::RenderPass, textures: [Texture; 2]) -> Result<Self> {
        let corners = RECTANGLES.map(|[left, bottom, right, top, z, flowing]| {
            [(left, bottom), (right, bottom), (right, top), (left, bottom), (right, top), (left, top)]
                .map(|(x, y)| [x, y, z, flowing])
        });
        let (vertices, _) = gpu.buffer(bytemuck::bytes_of(&corners), vk::BufferUsageFlags::VERTEX_BUFFER)?;
        let (set_layout, set) = create_set(gpu, textures)?;
        let push = [vk::PushConstantRange::default()
            .stage_flags(Stage::ALL_GRAPHICS)
            .size(size_of::<Push>() as u32)];
        let sets = [set_layout];
        let info = vk::PipelineLayoutCreateInfo::default().set_layouts(&sets).push_constant_ranges(&push);
        // SAFETY: every pointer in `info` outlives the call.
        let layout = unsafe {
            gpu.own(gpu.device.create_pipeline_layout(&info, None), ash::Device::destroy_pipeline_layout)
        }?;
        Ok(Self { layout, pipeline: create_pipeline(gpu, render_pass, layout)?, set, vertices })
    }

    /// Binds all that it needs, so it does not matter what was drawn before.
    pub fn draw(&self, gpu: &Gpu, commands: vk::CommandBuffer, camera: Mat4, phases: [f32; 4]) {
        let (device, point, push) = (&gpu.device, vk::PipelineBindPoint::GRAPHICS, Push { camera, phases });
        // SAFETY: `commands` is recording inside the pass that the pipeline was made for.
        unsafe {
            device.cmd_bind_pipeline(commands, point, self.pipeline);
            device.cmd_bind_descriptor_sets(commands, point, self.layout, 0, &[self.set], &[]);
            device.cmd_push_constants(
                commands,
                self.layout,
                Stage::ALL_GRAPHICS,
                0,
                bytemuck::bytes_of(&push),
            );
            device.cmd_bind_vertex_buffers(commands, 0, &[self.vertices], &[0]);
            device.cmd_draw(commands, 6 * RECTANGLES.len() as u32, 1, 0, 0);
        }
    }
}

fn create_set(gpu: &Gpu, textures: [Texture; 2]) -> Result<(vk::DescriptorSetLayout, vk::DescriptorSet)> {
    let (device, ty) = (&gpu.device, vk::DescriptorType::COMBINED_IMAGE_SAMPLER);
    let sampler =
        vk::SamplerCreateInfo::default().mag_filter(vk::Filter::LINEAR).min_filter(vk::Filter::LINEAR);
    let binding = vk::DescriptorSetLayoutBinding::default().descriptor_type(ty).descriptor_count(1);
    let bindings = [0, 1].map(|index| binding.binding(index).stage_flags(Stage::FRAGMENT));
    let layout = vk::DescriptorSetLayoutCreateInfo::default().bindings(&bindings);
    let sizes = [vk::DescriptorPoolSize { ty, descriptor_count: 2 }];
    let pool = vk::DescriptorPoolCreateInfo::default().max_sets(1).pool_sizes(&sizes);
    // SAFETY: the descriptions are complete, and each handle goes with its own destructor.
    let (sampler, layouts, pool) = unsafe {
        (
            gpu.own(device.create_sampler(&sampler, None), ash::Device::destroy_sampler)?,
            [gpu.own(
                device.create_descriptor_set_layout(&layout, None),
                ash::Device::destroy_descriptor_set_layout,
            )?],
            gpu.own(device.create_descriptor_pool(&pool, None), ash::Device::destroy_descriptor_pool)?,
        )
    };
    let info = vk::DescriptorSetAllocateInfo::default().descriptor_pool(pool).set_layouts(&layouts);
    // SAFETY: the pool has room for this set.
    let set = unsafe { device.allocate_descriptor_sets(&info) }?[0];
    let image_layout = vk::ImageLayout::SHADER_READ_ONLY_OPTIMAL;
    let images =
        textures.map(|texture| vk::DescriptorImageInfo { sampler, image_view: texture.view, image_layout });
    let write = vk::WriteDescriptorSet::default().dst_set(set).descriptor_type(ty).image_info(&images);
    // SAFETY: the set is new, and the write runs on from binding 0 into the like binding 1.
    unsafe { device.update_descriptor_sets(&[write], &[]) };
    Ok((layouts[0], set))
}

fn compile(gpu: &Gpu, name: &str, source: &str, kind: ShaderKind) -> Result<vk::ShaderModule> {
    let mut options = shaderc::CompileOptions::new()?;
    options.set_include_callback(|name, _, _, _| {
        let (_, content) = INCLUDES.iter().find(|(known, _)| *known == name).ok_or("no such file")?;
        Ok(shaderc::ResolvedInclude { resolved_name: name.into(), content: content.to_string() })
    });
    let spirv = shaderc::Compiler::new()?.compile_into_spirv(source, kind, name, "main", Some(&options))?;
    let info = vk::ShaderModuleCreateInfo::default().code(spirv.as_binary());
    // SAFETY: the code is valid SPIR-V.
    unsafe { gpu.own(gpu.device.create_shader_module(&info, None), ash::Device::destroy_shader_module) }
}

fn create_pipeline(
    gpu: &Gpu,
    render_pass: vk::RenderPass,
    layout: vk::PipelineLayout,
) -> Result<vk::Pipeline> {
    let vertex = compile(gpu, "props.vert", include_str!("props.vert"), ShaderKind::Vertex)?;
    let fragment = compile(gpu, "props.frag", include_str!("props.frag"), ShaderKind::Fragment)?;
    let stages = [(Stage::VERTEX, vertex), (Stage::FRAGMENT, fragment)].map(|(stage, module)| {
        vk::PipelineShaderStageCreateInfo::default().stage(stage).module(module).name(c"main")
    });
    let bindings = [vk::VertexInputBindingDescription::default().stride(size_of::<[f32; 4]>() as u32)];
    let attributes = [vk::VertexInputAttributeDescription::default().format(vk::Format::R32G32B32A32_SFLOAT)];
    let input = vk::PipelineVertexInputStateCreateInfo::default()
        .vertex_binding_descriptions(&bindings)
        .vertex_attribute_descriptions(&attributes);
    let assembly =
        vk::PipelineInputAssemblyStateCreateInfo::default().topology(vk::PrimitiveTopology::TRIANGLE_LIST);
    let viewports =
        [vk::Viewport::default().width(SIZE.width as f32).height(SIZE.height as f32).max_depth(1.0)];
    let scissors = [SIZE.into()];
    let viewport = vk::PipelineViewportStateCreateInfo::default().viewports(&viewports).scissors(&scissors);
    let raster = vk::PipelineRasterizationStateCreateInfo::default().line_width(1.0);
    let multisample = vk::PipelineMultisampleStateCreateInfo::default().rasterization_samples(SAMPLES);
    let depth = vk::PipelineDepthStencilStateCreateInfo::default()
        .depth_test_enable(true)
        .depth_write_enable(true)
        .depth_compare_op(vk::CompareOp::LESS);
    let attachments =
        [vk::PipelineColorBlendAttachmentState::default().color_write_mask(vk::ColorComponentFlags::RGBA)];
    let blend = vk::PipelineColorBlendStateCreateInfo::default().attachments(&attachments);
    let info = vk::GraphicsPipelineCreateInfo::default()
        .stages(&stages)
        .vertex_input_state(&input)
        .input_assembly_state(&assembly)
        .viewport_state(&viewport)
        .rasterization_state(&raster)
        .multisample_state(&multisample)
        .depth_stencil_state(&depth)
        .color_blend_state(&blend)
        .layout(layout)
        .render_pass(render_pass);
    // SAFETY: every pointer in `info` outlives the call.
    unsafe {
        let made = gpu.device.create_graphics_pipelines(vk::PipelineCache::null(), &[info], None);
        gpu.own(made.map(|all| all[0]).map_err(|(_, error)| error), ash::Device::destroy_pipeline)
    }
}
