//! The descriptor set layouts and pipeline layouts of the passes.

use std::collections::HashMap;
use std::sync::Arc;

use ash::vk::{self, DescriptorType, ShaderStageFlags as Stage};

use super::shader_interface::{FillConstants, ForwardConstants};
use crate::error::Result;
use crate::material::EFFECT_SLOTS;
use crate::shader_constants::passes::contract;
use crate::vulkan::{Access, Context, DescriptorPools, Owned, create_pipeline_layout};

pub const MATERIAL_TEXTURE_COUNT: usize = contract::MATERIAL_TEXTURE_COUNT as usize;
/// The stages that read the push constants of the forward pass.
pub const FORWARD_STAGES: Stage = Stage::from_raw(Stage::VERTEX.as_raw() | Stage::FRAGMENT.as_raw());
/// The stages that read the push constants of the render-to-texture pass.
pub const FILL_STAGES: Stage = Stage::from_raw(Stage::FRAGMENT.as_raw() | Stage::COMPUTE.as_raw());

/// The view's uniforms, the transforms, the images of shaders/passes/view.glsl, and the transforms again as texels.
pub const VIEW_BINDINGS: [DescriptorType; 10] = {
    let mut bindings = [DescriptorType::COMBINED_IMAGE_SAMPLER; _];
    bindings[0] = DescriptorType::UNIFORM_BUFFER;
    bindings[1] = DescriptorType::STORAGE_BUFFER;
    bindings[9] = DescriptorType::UNIFORM_TEXEL_BUFFER;
    bindings
};

/// The previous camera, the previous transforms, the effect controls of objects, and the material table.
pub const OBJECT_BINDINGS: [DescriptorType; 4] = {
    let mut bindings = [DescriptorType::STORAGE_BUFFER; _];
    bindings[0] = DescriptorType::UNIFORM_BUFFER;
    bindings
};

pub const FIRST_EFFECT_BINDING: usize = MATERIAL_TEXTURE_COUNT + 2;
pub const MATERIAL_BINDING_COUNT: usize = FIRST_EFFECT_BINDING + EFFECT_SLOTS.len();

/// The material's uniforms, its kind's textures, the statistics of its steady table, and the effects' textures.
pub const MATERIAL_BINDINGS: [DescriptorType; MATERIAL_BINDING_COUNT] = {
    let mut bindings = [DescriptorType::COMBINED_IMAGE_SAMPLER; MATERIAL_BINDING_COUNT];
    bindings[0] = DescriptorType::UNIFORM_BUFFER;
    bindings[MATERIAL_TEXTURE_COUNT + 1] = DescriptorType::UNIFORM_BUFFER;
    bindings
};

pub struct Layouts {
    /// Set 0 of the forward pass.
    pub view_sets: DescriptorPools,
    /// Set 1 of every pass.
    pub material_sets: DescriptorPools,
    /// Set 2 of the forward pass.
    pub object_sets: DescriptorPools,
    /// Set 0 of a fill by compute shader.
    pub output_sets: DescriptorPools,
    pub forward: Owned<vk::PipelineLayout>,
    pub fill: Owned<vk::PipelineLayout>,
    fill_render_passes: HashMap<vk::Format, Owned<vk::RenderPass>>,
}

impl Layouts {
    pub fn new(context: &Arc<Context>) -> Result<Self> {
        let view_sets = DescriptorPools::new(context, "flowmat view", FORWARD_STAGES, &VIEW_BINDINGS)?;
        let material_stages = FORWARD_STAGES | FILL_STAGES;
        let material_sets =
            DescriptorPools::new(context, "flowmat material", material_stages, &MATERIAL_BINDINGS)?;
        let object_sets = DescriptorPools::new(context, "flowmat objects", FORWARD_STAGES, &OBJECT_BINDINGS)?;
        let output_sets = DescriptorPools::new(
            context,
            "flowmat output",
            Stage::COMPUTE,
            &[DescriptorType::STORAGE_IMAGE],
        )?;

        let set_layouts = [*view_sets.layout, *material_sets.layout, *object_sets.layout];
        let push_size = size_of::<ForwardConstants>();
        let forward =
            create_pipeline_layout(context, "flowmat draw", &set_layouts, FORWARD_STAGES, push_size)?;
        let set_layouts = [*output_sets.layout, *material_sets.layout];
        let push_size = size_of::<FillConstants>();
        let fill = create_pipeline_layout(context, "flowmat fill", &set_layouts, FILL_STAGES, push_size)?;
        Ok(Self {
            view_sets,
            material_sets,
            object_sets,
            output_sets,
            forward,
            fill,
            fill_render_passes: HashMap::new(),
        })
    }

    /// Returns the render pass of a fill by fragment shader, which it creates on first use.
    pub fn get_fill_render_pass(&mut self, format: vk::Format) -> Result<vk::RenderPass> {
        if let Some(render_pass) = self.fill_render_passes.get(&format) {
            return Ok(**render_pass);
        }
        let layout = Access::COLOR_ATTACHMENT.layout;
        let attachments = [vk::AttachmentDescription::default()
            .format(format)
            .samples(vk::SampleCountFlags::TYPE_1)
            .load_op(vk::AttachmentLoadOp::DONT_CARE)
            .stencil_load_op(vk::AttachmentLoadOp::DONT_CARE)
            .stencil_store_op(vk::AttachmentStoreOp::DONT_CARE)
            .initial_layout(layout)
            .final_layout(layout)];
        let color_references = [vk::AttachmentReference { attachment: 0, layout }];
        let subpasses = [vk::SubpassDescription::default().color_attachments(&color_references)];
        let info = vk::RenderPassCreateInfo::default().attachments(&attachments).subpasses(&subpasses);
        let render_pass = Owned::new(&self.fill.context, "flowmat fill", &info)?;
        Ok(**self.fill_render_passes.entry(format).or_insert(render_pass))
    }
}
