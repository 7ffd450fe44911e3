use std::sync::Arc;

use ash::{prelude::VkResult, vk};

use super::context::Context;
use super::owned::{DeviceObject, Owned};
use super::shader_override::resolve_spirv;
use crate::Result;

/// Includes the SPIR-V that build.rs made of an entry point. The arguments are concatenated into its name.
macro_rules! include_spirv {
    ($($name:expr),+) => {
        include_bytes!(concat!(env!("OUT_DIR"), "/", $($name,)+ ".spv"))
    };
}
pub(crate) use include_spirv;

/// What a graphics pipeline draws into.
#[derive(Debug, Clone, Copy)]
pub enum Output<'a> {
    /// A render pass and a subpass index.
    Subpass(vk::RenderPass, u32),
    /// The attachment formats of dynamic rendering.
    Formats {
        /// One for each colour attachment.
        colors: &'a [vk::Format],
        /// `UNDEFINED` without a depth attachment.
        depth: vk::Format,
        /// `UNDEFINED` without a stencil attachment.
        stencil: vk::Format,
    },
}

/// A pipeline that draws triangle lists, with the viewport and scissor left dynamic.
pub struct PipelineDesc<'a> {
    /// The debug name.
    pub name: &'a str,
    /// The pipeline layout.
    pub layout: vk::PipelineLayout,
    /// The vertex shader's SPIR-V.
    pub vertex: &'a [u8],
    /// The fragment shader's SPIR-V.
    pub fragment: &'a [u8],
    /// Specialization constant `n` of both stages.
    pub constants: &'a [u32],
    /// The vertex bindings and attributes.
    pub vertex_input: vk::PipelineVertexInputStateCreateInfo<'a>,
    /// The faces that are culled.
    pub cull_mode: vk::CullModeFlags,
    /// The winding of front faces.
    pub front_face: vk::FrontFace,
    /// The rasterization sample count.
    pub samples: vk::SampleCountFlags,
    /// The depth and stencil state.
    pub depth: vk::PipelineDepthStencilStateCreateInfo<'a>,
    /// The blend state of each colour attachment.
    pub attachments: &'a [vk::PipelineColorBlendAttachmentState],
    /// The render pass or attachment formats.
    pub output: Output<'a>,
}

/// The state that few pipelines need.
#[derive(Debug, Clone, Copy, Default)]
pub struct PipelineExtras {
    /// The constant and the slope factor.
    pub depth_bias: [f32; 2],
    /// For dynamic rendering. A subpass has its own.
    pub view_mask: u32,
    /// The fragment shading rate is dynamic state. It needs `Features::pipeline_shading_rate`.
    pub has_dynamic_shading_rate: bool,
}

impl PipelineDesc<'_> {
    /// Compiles the pipeline.
    pub fn build(&self, context: &Arc<Context>) -> Result<Owned<vk::Pipeline>> {
        self.build_with(context, PipelineExtras::default())
    }

    /// Compiles the pipeline with the state of `extras`.
    pub fn build_with(&self, context: &Arc<Context>, extras: PipelineExtras) -> Result<Owned<vk::Pipeline>> {
        let vertex = shader_module(context, self.name, self.vertex)?;
        let fragment = shader_module(context, self.name, self.fragment)?;
        let entries = constant_entries(self.constants);
        let constants = specialization(&entries, self.constants);
        let stages = [
            stage(vk::ShaderStageFlags::VERTEX, *vertex, &constants),
            stage(vk::ShaderStageFlags::FRAGMENT, *fragment, &constants),
        ];
        let assembly = vk::PipelineInputAssemblyStateCreateInfo::default()
            .topology(vk::PrimitiveTopology::TRIANGLE_LIST);
        let viewport = vk::PipelineViewportStateCreateInfo::default().viewport_count(1).scissor_count(1);
        let raster = vk::PipelineRasterizationStateCreateInfo::default()
            .cull_mode(self.cull_mode)
            .front_face(self.front_face)
            .depth_bias_enable(extras.depth_bias != [0.0; 2])
            .depth_bias_constant_factor(extras.depth_bias[0])
            .depth_bias_slope_factor(extras.depth_bias[1])
            .line_width(1.0);
        let multisample =
            vk::PipelineMultisampleStateCreateInfo::default().rasterization_samples(self.samples);
        let blend = vk::PipelineColorBlendStateCreateInfo::default().attachments(self.attachments);
        let mut dynamic_states = vec![vk::DynamicState::VIEWPORT, vk::DynamicState::SCISSOR];
        if extras.has_dynamic_shading_rate {
            dynamic_states.push(vk::DynamicState::FRAGMENT_SHADING_RATE_KHR);
        }
        let dynamic = vk::PipelineDynamicStateCreateInfo::default().dynamic_states(&dynamic_states);
        let info = vk::GraphicsPipelineCreateInfo::default()
            .stages(&stages)
            .vertex_input_state(&self.vertex_input)
            .input_assembly_state(&assembly)
            .viewport_state(&viewport)
            .rasterization_state(&raster)
            .multisample_state(&multisample)
            .depth_stencil_state(&self.depth)
            .color_blend_state(&blend)
            .dynamic_state(&dynamic)
            .layout(self.layout);
        let mut rendering;
        let info = match self.output {
            Output::Subpass(render_pass, subpass) => info.render_pass(render_pass).subpass(subpass),
            Output::Formats { colors, depth, stencil } => {
                rendering = vk::PipelineRenderingCreateInfo::default()
                    .view_mask(extras.view_mask)
                    .color_attachment_formats(colors)
                    .depth_attachment_format(depth)
                    .stencil_attachment_format(stencil);
                info.push_next(&mut rendering)
            }
        };
        Owned::new(context, self.name, &PipelineInfo::Graphics(info))
    }
}

/// Compiles a compute shader, with specialization constant `n` set to `constants[n]`.
pub fn create_compute_pipeline(
    context: &Arc<Context>,
    name: &str,
    layout: vk::PipelineLayout,
    spirv: &[u8],
    constants: &[u32],
) -> Result<Owned<vk::Pipeline>> {
    let (module, entries) = (shader_module(context, name, spirv)?, constant_entries(constants));
    let constants = specialization(&entries, constants);
    let stage = stage(vk::ShaderStageFlags::COMPUTE, *module, &constants);
    Owned::new(
        context,
        name,
        &PipelineInfo::Compute(vk::ComputePipelineCreateInfo::default().stage(stage).layout(layout)),
    )
}

/// Creates a layout with one push constant range of `push_size` bytes.
pub fn create_pipeline_layout(
    context: &Arc<Context>,
    name: &str,
    sets: &[vk::DescriptorSetLayout],
    push_stage: vk::ShaderStageFlags,
    push_size: usize,
) -> Result<Owned<vk::PipelineLayout>> {
    let push = [vk::PushConstantRange { stage_flags: push_stage, offset: 0, size: push_size as u32 }];
    let info = vk::PipelineLayoutCreateInfo::default().set_layouts(sets).push_constant_ranges(&push);
    Owned::new(context, name, &info)
}

fn shader_module(context: &Arc<Context>, name: &str, spirv: &[u8]) -> Result<Owned<vk::ShaderModule>> {
    // Included bytes have no alignment, so they are copied into words.
    let words = bytemuck::pod_collect_to_vec(&resolve_spirv(spirv));
    Owned::new(context, name, &vk::ShaderModuleCreateInfo::default().code(&words))
}

fn constant_entries(constants: &[u32]) -> Vec<vk::SpecializationMapEntry> {
    let entry = |id| vk::SpecializationMapEntry { constant_id: id, offset: 4 * id, size: 4 };
    (0..constants.len() as u32).map(entry).collect()
}

fn specialization<'a>(
    entries: &'a [vk::SpecializationMapEntry],
    constants: &'a [u32],
) -> vk::SpecializationInfo<'a> {
    vk::SpecializationInfo::default().map_entries(entries).data(bytemuck::cast_slice(constants))
}

fn stage<'a>(
    stage: vk::ShaderStageFlags,
    module: vk::ShaderModule,
    constants: &'a vk::SpecializationInfo,
) -> vk::PipelineShaderStageCreateInfo<'a> {
    vk::PipelineShaderStageCreateInfo::default()
        .stage(stage)
        .module(module)
        .name(c"main")
        .specialization_info(constants)
}

/// The create info of either pipeline type.
pub enum PipelineInfo<'a> {
    /// For a graphics pipeline.
    Graphics(vk::GraphicsPipelineCreateInfo<'a>),
    /// For a compute pipeline.
    Compute(vk::ComputePipelineCreateInfo<'a>),
}

impl DeviceObject for vk::Pipeline {
    type Info<'a> = PipelineInfo<'a>;
    const CREATE: &str = "vkCreate*Pipelines";

    unsafe fn create(context: &Context, info: &PipelineInfo) -> VkResult<Self> {
        let device = &context.device;
        let cache = context.pipeline_cache;
        let callbacks = context.allocation_callbacks();
        // SAFETY: passed on to the caller.
        let result = unsafe {
            match info {
                PipelineInfo::Compute(info) => device.create_compute_pipelines(cache, &[*info], callbacks),
                PipelineInfo::Graphics(info) => device.create_graphics_pipelines(cache, &[*info], callbacks),
            }
        };
        result.map(|pipelines| pipelines[0]).map_err(|(_, result)| result)
    }

    unsafe fn destroy(self, context: &Context) {
        // SAFETY: passed on to the caller.
        unsafe { context.device.destroy_pipeline(self, context.allocation_callbacks()) }
    }
}
