//! Descriptor sets whose unwarped textures have samplers without mip levels.
//!
//! Selecting a mip level is a third of a software sampler's work. Hardware does it at no cost, so
//! these sets exist only on software devices.

use slotmap::SecondaryMap;

use crate::error::Result;
use crate::renderer::device::RenderDevice;
use crate::renderer::ids::MaterialId;
use crate::renderer::resources::materials::{GpuMaterial, PreparedMaterial};
use crate::renderer::samplers::SamplerMode;
use crate::vulkan::DescriptorSet;

struct MiplessSet {
    set: DescriptorSet,
    /// Up to this uv distance between neighbouring pixels, the set gives the same result as the material's own.
    max_uv_step: f64,
    /// The `PreparedMaterial::set_revision` that it was derived from.
    set_revision: u64,
}

#[derive(Default)]
pub struct MiplessSets {
    sets: SecondaryMap<MaterialId, MiplessSet>,
}

impl MiplessSets {
    /// Creates or renews the material's set, if it would gain from one.
    pub fn update(
        &mut self,
        device: &mut RenderDevice,
        id: MaterialId,
        material: &GpuMaterial,
    ) -> Result<()> {
        let prepared = material.get_prepared()?;
        if !device.context.software || self.find_current(id, prepared).is_some() {
            return Ok(());
        }
        self.remove(device, id);
        let mut bindings = prepared.bindings;
        let mut max_side = 0;
        for texture in &mut bindings.textures {
            if let Some(unwarped) = texture.unwarped {
                texture.sampler = device.samplers.get_or_create(unwarped.sampling, SamplerMode::Mipless)?;
                max_side = max_side.max(unwarped.max_side);
            }
        }
        if max_side > 0 {
            let set = bindings.allocate_set(&device.layouts, &material.name.to_string_lossy())?;
            let max_uv_step = f64::from(max_side).recip();
            self.sets.insert(id, MiplessSet { set, max_uv_step, set_revision: prepared.set_revision });
        }
        Ok(())
    }

    fn find_current(&self, id: MaterialId, prepared: &PreparedMaterial) -> Option<&MiplessSet> {
        self.sets.get(id).filter(|mipless| mipless.set_revision == prepared.set_revision)
    }

    /// Returns the material's set if it is up to date, and valid for pixels that are `uv_step` apart.
    pub fn find_set(
        &self,
        id: MaterialId,
        prepared: &PreparedMaterial,
        uv_step: f64,
    ) -> Option<&DescriptorSet> {
        self.find_current(id, prepared)
            .filter(|mipless| uv_step <= mipless.max_uv_step)
            .map(|mipless| &mipless.set)
    }

    pub fn remove(&mut self, device: &mut RenderDevice, id: MaterialId) {
        if let Some(mipless) = self.sets.remove(id) {
            device.deletion_queue.push(mipless);
        }
    }
}
