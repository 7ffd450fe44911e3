//! The pipelines that evaluate a material into an output.

use std::collections::HashMap;

use ash::vk;

use super::blend::create_blend_state;
use super::shaders::{FULLSCREEN_VERTEX, get_shaders};
use crate::error::Result;
use crate::material::Blend;
use crate::material::effect_variant::EffectVariant;
use crate::renderer::device::RenderDevice;
use crate::renderer::resources::materials::PipelineState;
use crate::renderer::resources::outputs::{Method, OutputLayout};
use crate::renderer::shader_interface::SpecializationConstants;
use crate::vulkan::{Output, Owned, PipelineDesc, create_compute_pipeline};

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct FillPipelineKey {
    layout: OutputLayout,
    kind_index: Option<usize>,
    options: u32,
    effects: EffectVariant,
}

#[derive(Default)]
pub struct FillPipelines {
    pipelines: HashMap<FillPipelineKey, Owned<vk::Pipeline>>,
}

impl FillPipelineKey {
    fn new(layout: OutputLayout, state: PipelineState) -> Self {
        Self {
            layout,
            kind_index: state.kind_index,
            options: state.options,
            effects: state.effects.restrict_to_fill(),
        }
    }

    fn compile_pipeline(self, device: &mut RenderDevice) -> Result<Owned<vk::Pipeline>> {
        let OutputLayout { format, encoding, method } = self.layout;
        let shaders = get_shaders(self.kind_index);
        let name = &format!("flowmat fill: {}", shaders.name);
        let constants = SpecializationConstants {
            options: self.options,
            effects: self.effects.bits,
            uv_sources: self.effects.uv_sources,
            color_conversion: encoding.select_conversion(device.color_space),
            ..SpecializationConstants::default()
        };
        if method == Method::Compute {
            let spirv =
                if format == vk::Format::R8G8B8A8_UNORM { shaders.fill_rgba8 } else { shaders.fill_rgba16f };
            return create_compute_pipeline(
                &device.context,
                name,
                *device.layouts.fill,
                spirv,
                constants.as_words(),
            );
        }
        let desc = PipelineDesc {
            name,
            layout: *device.layouts.fill,
            vertex: FULLSCREEN_VERTEX,
            fragment: shaders.fill_fragment,
            constants: constants.as_words(),
            vertex_input: Default::default(),
            cull_mode: vk::CullModeFlags::NONE,
            front_face: Default::default(),
            samples: vk::SampleCountFlags::TYPE_1,
            depth: Default::default(),
            attachments: &[create_blend_state(Blend::Opaque)],
            output: Output::Subpass(device.layouts.get_fill_render_pass(format)?, 0),
        };
        desc.build(&device.context)
    }
}

impl FillPipelines {
    pub fn ensure_compiled(
        &mut self,
        device: &mut RenderDevice,
        layout: OutputLayout,
        state: PipelineState,
    ) -> Result<()> {
        let key = FillPipelineKey::new(layout, state);
        if self.find_pipeline(layout, state).is_none() {
            self.pipelines.insert(key, key.compile_pipeline(device)?);
        }
        Ok(())
    }

    pub fn find_pipeline(&self, layout: OutputLayout, state: PipelineState) -> Option<vk::Pipeline> {
        self.pipelines.get(&FillPipelineKey::new(layout, state)).map(|pipeline| **pipeline)
    }
}
