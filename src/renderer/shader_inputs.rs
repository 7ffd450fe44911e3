//! A material's descriptors for the host's own shaders, by the names of the slots that kinds share.

use ash::vk;

use crate::material::Slot;

/// What a shader of the host's binds in order to run a material's GLSL function itself.
#[derive(Debug, Clone, Copy)]
#[non_exhaustive]
pub struct ShaderInputs {
    /// A uniform block: `vec2 tiling; vec2 offset;` and then the kind's struct, such as `FlowmatFlow`.
    pub uniforms: vk::Buffer,
    /// The main texture with its sampler, or the packed texture of a kind that has one.
    pub main: vk::DescriptorImageInfo,
    /// The flow map.
    pub flow: vk::DescriptorImageInfo,
    /// The noise.
    pub noise: vk::DescriptorImageInfo,
    /// The steady cross-fade's table, if the material uses one. Otherwise it is white.
    pub table: vk::DescriptorImageInfo,
    /// The uniform block that goes with the table: one `FlowmatStatistics`.
    pub statistics: vk::Buffer,
}

impl ShaderInputs {
    pub(super) fn new(
        uniforms: vk::Buffer,
        get_slot_descriptor: impl Fn(Slot) -> vk::DescriptorImageInfo,
        table: vk::DescriptorImageInfo,
        statistics: vk::Buffer,
    ) -> Self {
        let [main, flow, noise] = [Slot::Main, Slot::Flow, Slot::Noise].map(get_slot_descriptor);
        Self { uniforms, main, flow, noise, table, statistics }
    }
}
