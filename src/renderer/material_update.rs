//! Brings the GPU state of changed materials up to date: preprocessing, uniforms and descriptor sets.

use std::collections::HashSet;

use super::device::RenderDevice;
use super::ids::MaterialId;
use super::pipelines::shaders::find_merged_shaders;
use super::preprocess::preprocessor::{DerivedTextures, TexturePreprocessor};
use super::resources::material_table::create_record;
use super::resources::materials::{
    GpuMaterial, MaterialBindings, PreparedMaterial, TextureBinding, UnwarpedTexture,
};
use super::resources::store::Resources;
use super::resources::textures::Textures;
use super::shader_inputs::ShaderInputs;
use super::shader_interface::MaterialHeader;
use crate::error::Result;
use crate::material::definition::TextureSource;
use crate::material::effect_variant::{EffectUniforms, has_default_uvs};
use crate::material::{EFFECT_SLOTS, Material};

/// Prepares every dirty material. One that fails stays dirty for the next frame.
pub fn update_materials(
    device: &mut RenderDevice,
    resources: &mut Resources,
    preprocessor: &mut TexturePreprocessor,
) -> Result<()> {
    update_culling_margins(resources);
    while let Some(&id) = resources.materials.dirty_materials.last() {
        update_material(device, resources, preprocessor, id)?;
        resources.materials.dirty_materials.pop();
    }
    preprocessor.remove_unused(device, &mut resources.textures);
    Ok(())
}

fn update_culling_margins(resources: &mut Resources) {
    let mut changed_materials = HashSet::new();
    for &id in &resources.materials.dirty_materials {
        let Some(entry) = resources.materials.entries.get_mut(id) else { continue };
        let margin = entry.material.kind.definition().get_max_displacement();
        if entry.culling_margin != margin {
            entry.culling_margin = margin;
            changed_materials.insert(id);
        }
    }
    if !changed_materials.is_empty() {
        resources.refresh_bounds(|key| changed_materials.contains(&key.material));
    }
}

fn update_material(
    device: &mut RenderDevice,
    resources: &mut Resources,
    preprocessor: &mut TexturePreprocessor,
    id: MaterialId,
) -> Result<()> {
    let Resources { textures, materials, material_table, objects, .. } = resources;
    let Some(entry) = materials.entries.get_mut(id) else { return Ok(()) };
    let derived = preprocessor.derive_textures(device, textures, entry)?;
    let Material { kind, surface } = &entry.material;
    let header = MaterialHeader { tiling: surface.tiling, offset: surface.offset };
    let parameters = entry.with_context(device, textures, |context| kind.encode_uniforms(context));
    let effects = EffectUniforms::new(&entry.material, device.color_space);
    let sections = [bytemuck::bytes_of(&header), &parameters, bytemuck::bytes_of(&effects)];
    device.uploads.write_concatenated(&entry.uniform_buffer, 0, &sections)?;

    let state = entry.compute_state(device, textures);
    let queue = entry.material.queue();
    let shader_inputs = create_shader_inputs(textures, entry, &derived);
    let bindings = create_bindings(textures, entry, &derived, &shader_inputs);
    let revision = entry.revision + 1;
    objects.are_batches_outdated |=
        entry.prepared.as_ref().is_some_and(|old| old.state != state || old.queue != queue);
    match &mut entry.prepared {
        Some(prepared) if !entry.are_slots_dirty && prepared.bindings == bindings => {
            prepared.state = state;
            prepared.queue = queue;
            prepared.shader_inputs = shader_inputs;
        }
        _ => {
            let set = bindings.allocate_set(&device.layouts, &entry.name.to_string_lossy())?;
            let prepared =
                PreparedMaterial { set, state, queue, set_revision: revision, bindings, shader_inputs };
            device.deletion_queue.replace(&mut entry.prepared, Some(prepared));
        }
    }
    if find_merged_shaders(state.kind_index).is_some() {
        let record = create_record(entry, &parameters, effects);
        material_table.insert(&device.context.limits, id, entry.get_prepared()?, record);
    } else {
        material_table.remove(id);
    }
    textures.transfer_use(entry.packed_texture, derived.packed_texture);
    entry.packed_texture = derived.packed_texture;
    entry.revision = revision;
    entry.is_dirty = false;
    entry.are_slots_dirty = false;
    Ok(())
}

/// A descriptor that a pipeline does not read must be valid all the same, so each has a placeholder.
fn create_shader_inputs(textures: &Textures, entry: &GpuMaterial, derived: &DerivedTextures) -> ShaderInputs {
    let get_descriptor = |texture| textures.get_or_white(texture).descriptor();
    let mut inputs = ShaderInputs::new(
        entry.uniform_buffer.handle(),
        |slot| get_descriptor(entry.find_texture(slot)),
        derived.lut.map_or(get_descriptor(None), |lut| lut.descriptor),
        derived.lut.map_or(&entry.uniform_buffer, |lut| &lut.statistics).handle(),
    );
    if derived.packed_texture.is_some() {
        inputs.main = get_descriptor(derived.packed_texture);
    }
    inputs
}

fn create_bindings(
    textures: &Textures,
    entry: &GpuMaterial,
    derived: &DerivedTextures,
    shader_inputs: &ShaderInputs,
) -> MaterialBindings {
    let bind_texture = |id| TextureBinding::from_descriptor(textures.get_or_white(id).descriptor());
    // At other coordinates, the material's uv does not predict a texture's mip level.
    let is_predictable = has_default_uvs(&entry.material.surface.effects);
    let describe_unwarped = |slot| {
        let texture = &textures.entries[entry.find_texture(slot).filter(|_| is_predictable)?];
        Some(UnwarpedTexture { sampling: texture.sampling, max_side: texture.max_side()? })
    };
    let sources = entry.material.kind.declaration().textures;
    let texture_bindings = std::array::from_fn(|index| match sources.get(index) {
        Some(&TextureSource::Slot(slot)) => bind_texture(entry.find_texture(slot)),
        Some(&TextureSource::UnwarpedSlot(slot)) => {
            TextureBinding { unwarped: describe_unwarped(slot), ..bind_texture(entry.find_texture(slot)) }
        }
        Some(TextureSource::Packed) => bind_texture(derived.packed_texture),
        Some(TextureSource::Embedded) => bind_texture(derived.embedded_texture),
        Some(TextureSource::SteadyTable) => TextureBinding::from_descriptor(shader_inputs.table),
        None => bind_texture(None),
    });
    MaterialBindings {
        uniforms: shader_inputs.uniforms,
        textures: texture_bindings,
        statistics: shader_inputs.statistics,
        effect_textures: EFFECT_SLOTS.map(|slot| bind_texture(entry.find_texture(slot))),
    }
}
