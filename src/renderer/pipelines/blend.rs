//! The fixed-function blend state of each blend mode.

use ash::vk::{self, BlendFactor as Factor};

use super::pass_layout::PassLayout;
use crate::material::Blend;

pub fn create_blend_state(blend: Blend) -> vk::PipelineColorBlendAttachmentState {
    let [source_color, destination_color, source_alpha, destination_alpha] = match blend {
        Blend::Opaque => [Factor::ONE, Factor::ZERO, Factor::ONE, Factor::ZERO],
        Blend::Alpha => {
            [Factor::SRC_ALPHA, Factor::ONE_MINUS_SRC_ALPHA, Factor::ONE, Factor::ONE_MINUS_SRC_ALPHA]
        }
        Blend::Additive => [Factor::SRC_ALPHA, Factor::ONE, Factor::ZERO, Factor::ONE],
        Blend::Multiply => [Factor::DST_COLOR, Factor::ZERO, Factor::ZERO, Factor::ONE],
    };
    vk::PipelineColorBlendAttachmentState::default()
        .blend_enable(blend != Blend::Opaque)
        .src_color_blend_factor(source_color)
        .dst_color_blend_factor(destination_color)
        .src_alpha_blend_factor(source_alpha)
        .dst_alpha_blend_factor(destination_alpha)
        .color_write_mask(vk::ColorComponentFlags::RGBA)
}

/// Returns the state of each colour attachment of a pass. All that are written have the same.
pub fn create_attachment_states(
    blend: Blend,
    layout: &PassLayout,
) -> Vec<vk::PipelineColorBlendAttachmentState> {
    let attachments = layout.options.attachments;
    let mut written_state = create_blend_state(blend);
    // A blend needs alpha as its factor, so it cannot also write a roughness there.
    if blend != Blend::Opaque && attachments.is_roughness_packed() {
        written_state.color_write_mask &= !vk::ColorComponentFlags::A;
    }
    let mut states = vec![Default::default(); layout.pass.color_attachment_count()];
    for index in attachments.list_indices() {
        states[index as usize] = written_state;
    }
    states
}
