//! One sampler for each combination of sampling and mode in use.

use std::collections::HashMap;
use std::sync::Arc;

use ash::vk;

use crate::error::Result;
use crate::image::{Filter, Sampling, Wrap};
use crate::vulkan::{Context, Owned};

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum SamplerMode {
    /// With all mip levels, and the anisotropy that the host enabled.
    Full,
    /// Without anisotropy, for shaders that select the mip level themselves.
    Isotropic,
    /// Reads only the first mip level.
    Mipless,
}

pub struct SamplerCache {
    context: Arc<Context>,
    samplers: HashMap<(Sampling, SamplerMode), Owned<vk::Sampler>>,
}

impl SamplerCache {
    pub fn new(context: &Arc<Context>) -> Self {
        Self { context: context.clone(), samplers: HashMap::new() }
    }

    pub fn get_or_create(&mut self, sampling: Sampling, mode: SamplerMode) -> Result<vk::Sampler> {
        if let Some(sampler) = self.samplers.get(&(sampling, mode)) {
            return Ok(**sampler);
        }
        let [address_mode_u, address_mode_v] = sampling.wrap.map(|wrap| match wrap {
            Wrap::Repeat => vk::SamplerAddressMode::REPEAT,
            Wrap::Clamp => vk::SamplerAddressMode::CLAMP_TO_EDGE,
            Wrap::Mirror => vk::SamplerAddressMode::MIRRORED_REPEAT,
        });
        let is_trilinear = sampling.filter == Filter::Linear;
        let filter = if sampling.filter == Filter::Point { vk::Filter::NEAREST } else { vk::Filter::LINEAR };
        let mipmap_mode =
            if is_trilinear { vk::SamplerMipmapMode::LINEAR } else { vk::SamplerMipmapMode::NEAREST };
        let anisotropy = if is_trilinear && mode != SamplerMode::Isotropic {
            self.context.features.anisotropy
        } else {
            1.0
        };
        let info = vk::SamplerCreateInfo::default()
            .mag_filter(filter)
            .min_filter(filter)
            .mipmap_mode(mipmap_mode)
            .address_mode_u(address_mode_u)
            .address_mode_v(address_mode_v)
            .anisotropy_enable(anisotropy > 1.0)
            .max_anisotropy(anisotropy)
            .max_lod(if mode == SamplerMode::Mipless { 0.0 } else { vk::LOD_CLAMP_NONE });
        let [wrap_u, wrap_v] = sampling.wrap.map(Wrap::name);
        let name = format!("flowmat sampler: {}, {wrap_u}, {wrap_v}", sampling.filter.name());
        let sampler = Owned::new(&self.context, &name, &info)?;
        Ok(**self.samplers.entry((sampling, mode)).or_insert(sampler))
    }
}
