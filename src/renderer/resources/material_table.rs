//! What merged draws need of materials: which of them can share a draw, and a buffer of their parameters.

use std::collections::HashMap;

use ash::vk;
use glam::DVec4;
use slotmap::{Key, SecondaryMap, SlotMap};

use super::materials::{GpuMaterial, PipelineState, PreparedMaterial};
use super::object_array::ObjectArray;
use crate::error::Result;
use crate::material::EFFECT_SLOTS;
use crate::material::effect_variant::EffectUniforms;
use crate::material::fixed_point_clock::encode_clock;
use crate::renderer::device::RenderDevice;
use crate::renderer::ids::MaterialId;
use crate::renderer::layouts::MATERIAL_TEXTURE_COUNT;
use crate::renderer::shader_interface::MaterialRecord;

slotmap::new_key_type! {
    /// Identifies the materials that differ only in what their records hold.
    pub struct MergeClassId;
}

/// All that a draw takes from a material besides its record. The steady statistics follow from the steady table.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct MergeKey {
    state: PipelineState,
    textures: [(vk::ImageView, vk::Sampler); MATERIAL_TEXTURE_COUNT],
    effect_textures: [(vk::ImageView, vk::Sampler); EFFECT_SLOTS.len()],
}

struct MergeClass {
    key: MergeKey,
    material_count: usize,
}

struct ClassMember {
    class: MergeClassId,
    /// As in `PreparedMaterial`.
    set_revision: u64,
}

#[derive(Default)]
pub struct MaterialTable {
    /// By material index. They are uploaded only while a view has a merged draw.
    pub records: ObjectArray<MaterialRecord>,
    classes: SlotMap<MergeClassId, MergeClass>,
    class_ids: HashMap<MergeKey, MergeClassId>,
    members: SecondaryMap<MaterialId, ClassMember>,
    /// Counts the changes of a material's class or descriptor set, each of which outdates merged batches.
    pub class_revision: u64,
}

/// The index of a material's record.
pub fn get_material_index(id: MaterialId) -> u32 {
    // The low half of a key is its index, which the map reuses, so indices stay dense.
    id.data().as_ffi() as u32
}

/// `parameters` are the kind's uniforms, padded with zeros.
pub fn create_record(entry: &GpuMaterial, parameters: &[u8], effects: EffectUniforms) -> MaterialRecord {
    let surface = &entry.material.surface;
    let definition = entry.material.kind.definition();
    let [first_rate, second_rate] = definition.get_clock_rates();
    let rates = DVec4::new(first_rate, second_rate, surface.effects.scroll.x, surface.effects.scroll.y);
    let start_positions = entry.clock.get_start_positions(definition);
    let mut record = MaterialRecord {
        tiling: surface.tiling,
        offset: surface.offset,
        effects,
        clocks: std::array::from_fn(|index| encode_clock(rates[index], start_positions[index])),
        clock_rates: rates.as_vec4(),
        ..MaterialRecord::default()
    };
    let record_parameters = bytemuck::bytes_of_mut(&mut record.parameters);
    record_parameters.copy_from_slice(&parameters[..record_parameters.len()]);
    record
}

impl MergeKey {
    fn new(prepared: &PreparedMaterial) -> Self {
        Self {
            state: prepared.state,
            textures: prepared.bindings.textures.map(|texture| (texture.view, texture.sampler)),
            effect_textures: prepared.bindings.effect_textures.map(|texture| (texture.view, texture.sampler)),
        }
    }
}

impl MaterialTable {
    /// Returns `None` for a material that cannot be merged.
    pub fn find_class(&self, id: MaterialId) -> Option<MergeClassId> {
        Some(self.members.get(id)?.class)
    }

    /// Stores a material of a mergeable kind that has just been prepared. One whose index is beyond the largest
    /// storage buffer is left out, and so has draws of its own.
    pub fn insert(
        &mut self,
        limits: &vk::PhysicalDeviceLimits,
        id: MaterialId,
        prepared: &PreparedMaterial,
        record: MaterialRecord,
    ) {
        let index = get_material_index(id) as usize;
        if index >= (1 << limits.max_storage_buffer_range.ilog2()) / size_of::<MaterialRecord>() {
            return;
        }
        self.records.grow(index + 1, MaterialRecord::default());
        self.records.set(index, record);

        let key = MergeKey::new(prepared);
        let set_revision = prepared.set_revision;
        if let Some(member) = self.members.get(id)
            && member.set_revision == set_revision
            && self.classes[member.class].key == key
        {
            return;
        }
        self.remove(id);
        let create_class = || self.classes.insert(MergeClass { key, material_count: 0 });
        let class = *self.class_ids.entry(key).or_insert_with(create_class);
        self.classes[class].material_count += 1;
        self.members.insert(id, ClassMember { class, set_revision });
    }

    pub fn remove(&mut self, id: MaterialId) {
        let Some(member) = self.members.remove(id) else { return };
        self.class_revision += 1;
        let class = &mut self.classes[member.class];
        class.material_count -= 1;
        if class.material_count == 0 {
            self.class_ids.remove(&class.key);
            self.classes.remove(member.class);
        }
    }

    /// Queues the upload of the records that changed.
    pub fn stage(&mut self, device: &mut RenderDevice) -> Result<()> {
        self.records.stage(device, "flowmat material table")
    }
}
