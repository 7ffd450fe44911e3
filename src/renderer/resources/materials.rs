//! Materials: their parameters and slots as the host set them, and their state as last prepared.

use std::ffi::CString;

use ash::vk;
use glam::{DVec2, Vec2};
use slotmap::SlotMap;

use super::textures::Textures;
use crate::error::{Error, Result, ensure};
use crate::image::Sampling;
use crate::material::definition::{Refraction, ShadingContext, VertexAttributes};
use crate::material::effect_variant::{EffectUniforms, EffectVariant, select_attributes};
use crate::material::{Blend, Clock, EFFECT_SLOTS, MAX_UNIFORMS_SIZE, Material, Phases, Slot};
use crate::renderer::device::RenderDevice;
use crate::renderer::ids::{MaterialId, TextureId};
use crate::renderer::layouts::{
    FIRST_EFFECT_BINDING, Layouts, MATERIAL_BINDING_COUNT, MATERIAL_TEXTURE_COUNT,
};
use crate::renderer::shader_inputs::ShaderInputs;
use crate::renderer::shader_interface::{ForwardConstants, MaterialHeader};
use crate::shader_constants::passes::contract::MATERIAL_EFFECTS_OFFSET;
use crate::vulkan::{Buffer, Context, Descriptor, DescriptorSet};

const _: () = assert!(size_of::<MaterialHeader>() + MAX_UNIFORMS_SIZE == MATERIAL_EFFECTS_OFFSET as usize);

/// The part of a material that its pipelines depend on.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct PipelineState {
    /// The index of the kind, or `None` for the shader that samples a cached tile.
    pub kind_index: Option<usize>,
    pub options: u32,
    pub effects: EffectVariant,
    pub attributes: VertexAttributes,
    pub reads_backdrop: bool,
    pub is_lit: bool,
    pub is_displaced: bool,
    pub refraction: Option<Refraction>,
    pub blend: Blend,
    pub is_double_sided: bool,
    /// The draw takes each instance's parameters from the material table. No material's own state has it.
    pub is_merged: bool,
}

impl PipelineState {
    /// Whether it shows the backdrop and writes depth, and so would hide whatever else lies behind it.
    pub fn is_occluder(self) -> bool {
        self.refraction.is_some() && self.reads_backdrop && self.blend == Blend::Opaque
    }
}

/// One texture of a material's descriptor set.
#[derive(Clone, Copy, PartialEq)]
pub struct TextureBinding {
    pub view: vk::ImageView,
    pub sampler: vk::Sampler,
    /// Set if the kind samples it without warping and its size is known.
    pub unwarped: Option<UnwarpedTexture>,
}

#[derive(Clone, Copy, PartialEq)]
pub struct UnwarpedTexture {
    pub sampling: Sampling,
    pub max_side: u32,
}

/// The contents of a material's descriptor set.
#[derive(Clone, Copy, PartialEq)]
pub struct MaterialBindings {
    pub uniforms: vk::Buffer,
    pub textures: [TextureBinding; MATERIAL_TEXTURE_COUNT],
    pub statistics: vk::Buffer,
    pub effect_textures: [TextureBinding; EFFECT_SLOTS.len()],
}

/// A material as of the last prepared frame.
pub struct PreparedMaterial {
    pub set: DescriptorSet,
    pub state: PipelineState,
    pub queue: i32,
    /// The material's `revision` when `set` was written.
    pub set_revision: u64,
    pub bindings: MaterialBindings,
    pub shader_inputs: ShaderInputs,
}

pub struct GpuMaterial {
    pub name: CString,
    pub material: Material,
    /// The filled slots. After a change of kind, some may be slots that the new kind lacks.
    slots: Vec<(Slot, TextureId)>,
    pub clock: Clock,
    /// The object effects that any of its objects has used. They stay on, so that animating one through
    /// its default does not switch pipelines.
    object_effect_bits: u32,
    pub uniform_buffer: Buffer,
    pub prepared: Option<PreparedMaterial>,
    /// Counts its prepared changes.
    pub revision: u64,
    /// It is in `Materials::dirty_materials`.
    pub is_dirty: bool,
    /// Handles cannot show a changed slot, since a driver may give a new view the handle of an old one.
    pub are_slots_dirty: bool,
    pub packed_texture: Option<TextureId>,
    /// The vertex displacement that its objects' bounding spheres allow for.
    pub culling_margin: f32,
    pub use_count: usize,
}

#[derive(Default)]
pub struct Materials {
    pub entries: SlotMap<MaterialId, GpuMaterial>,
    /// Those that the next frame must prepare. Some may have been removed since.
    pub dirty_materials: Vec<MaterialId>,
}

impl PipelineState {
    pub fn without_effects(self) -> Self {
        Self { effects: EffectVariant::default(), ..self }
    }
}

impl TextureBinding {
    pub fn from_descriptor(descriptor: vk::DescriptorImageInfo) -> Self {
        Self { view: descriptor.image_view, sampler: descriptor.sampler, unwarped: None }
    }

    fn to_descriptor(self) -> Descriptor {
        Descriptor::Image(vk::DescriptorImageInfo {
            sampler: self.sampler,
            image_view: self.view,
            image_layout: vk::ImageLayout::SHADER_READ_ONLY_OPTIMAL,
        })
    }
}

impl MaterialBindings {
    pub fn allocate_set(&self, layouts: &Layouts, name: &str) -> Result<DescriptorSet> {
        let mut descriptors = [Descriptor::Buffer(self.uniforms); MATERIAL_BINDING_COUNT];
        descriptors[1..=MATERIAL_TEXTURE_COUNT]
            .copy_from_slice(&self.textures.map(TextureBinding::to_descriptor));
        descriptors[MATERIAL_TEXTURE_COUNT + 1] = Descriptor::Buffer(self.statistics);
        descriptors[FIRST_EFFECT_BINDING..]
            .copy_from_slice(&self.effect_textures.map(TextureBinding::to_descriptor));
        layouts.material_sets.allocate_set(name, &descriptors)
    }
}

impl GpuMaterial {
    pub fn get_prepared(&self) -> Result<&PreparedMaterial> {
        self.prepared
            .as_ref()
            .ok_or_else(|| Error::Invalid("the material has not been through `prepare` yet".into()))
    }

    pub fn get_phases(&self, time: f64) -> Phases {
        self.clock.get_phases(self.material.kind.definition(), time)
    }

    pub fn get_scroll(&self, time: f64) -> Vec2 {
        self.clock.get_scroll(self.material.surface.effects.scroll, time)
    }

    /// `previous_time` is that of the frame to which motion vectors refer, if the target has them.
    pub fn create_forward_constants(&self, time: f64, previous_time: Option<f64>) -> ForwardConstants {
        let mut constants = ForwardConstants {
            time: self.get_phases(time),
            scroll: self.get_scroll(time),
            ..ForwardConstants::default()
        };
        if let Some(previous_time) = previous_time {
            let time_step = time - previous_time;
            let clock_rates = DVec2::from(self.material.kind.definition().get_clock_rates());
            constants.previous_time = self.get_phases(previous_time);
            constants.scroll_step = (self.material.surface.effects.scroll * time_step).as_vec2();
            constants.clock_step = (clock_rates * time_step).as_vec2();
        }
        constants
    }

    pub fn find_texture(&self, slot: Slot) -> Option<TextureId> {
        self.slots.iter().find(|(filled_slot, _)| *filled_slot == slot).map(|&(_, texture)| texture)
    }

    /// Calls `query` with the context of this material's present textures.
    pub fn with_context<T>(
        &self,
        device: &RenderDevice,
        textures: &Textures,
        query: impl FnOnce(ShadingContext) -> T,
    ) -> T {
        let find_texture = |slot| {
            let texture = self.find_texture(slot).filter(|_| self.material.slots().contains(&slot))?;
            Some(textures.entries[texture].properties)
        };
        let anisotropy = device.context.features.anisotropy;
        query(ShadingContext { color_space: device.color_space, anisotropy, find_texture: &find_texture })
    }

    /// Derives the pipeline state from the present parameters, which may not have been prepared yet.
    pub fn compute_state(&self, device: &RenderDevice, textures: &Textures) -> PipelineState {
        let Material { kind, surface } = &self.material;
        let select_effects =
            |context: ShadingContext| EffectVariant::new(&self.material, context, self.object_effect_bits);
        let mut effects = self.with_context(device, textures, select_effects);
        if self.clock.has_scroll_offset() {
            effects = effects.with_scroll();
        }
        PipelineState {
            kind_index: Some(kind.index()),
            options: self.with_context(device, textures, |context| kind.definition().select_variant(context)),
            effects,
            attributes: select_attributes(&self.material, effects),
            reads_backdrop: self.material.reads_backdrop(),
            is_lit: kind.declaration().is_lit,
            refraction: kind.definition().get_refraction(),
            is_displaced: kind.definition().get_max_displacement() > 0.0,
            blend: surface.blend,
            is_double_sided: surface.double_sided,
            is_merged: false,
        }
    }

    pub fn list_textures(&self) -> impl Iterator<Item = TextureId> {
        self.slots.iter().map(|&(_, texture)| texture)
    }
}

fn validate_slot(textures: &Textures, material: &Material, slot: Slot, texture: TextureId) -> Result<()> {
    let kind_name = material.kind.name();
    ensure!(material.slots().contains(&slot), Invalid, "a {kind_name} material has no {} slot", slot.name());
    textures.get(texture)?;
    Ok(())
}

impl Materials {
    pub fn get(&self, id: MaterialId) -> Result<&GpuMaterial> {
        self.entries.get(id).ok_or(Error::Stale("material"))
    }

    fn mark_dirty(&mut self, id: MaterialId) -> &mut GpuMaterial {
        let entry = &mut self.entries[id];
        if !entry.is_dirty {
            entry.is_dirty = true;
            self.dirty_materials.push(id);
        }
        entry
    }

    pub fn add(
        &mut self,
        device: &RenderDevice,
        textures: &mut Textures,
        name: &str,
        material: Material,
        slots: &[(Slot, TextureId)],
    ) -> Result<MaterialId> {
        material.validate()?;
        for &(slot, texture) in slots {
            validate_slot(textures, &material, slot, texture)?;
        }
        let size = u64::from(MATERIAL_EFFECTS_OFFSET) + size_of::<EffectUniforms>() as u64;
        let uniform_buffer =
            Buffer::device_local(&device.context, name, size, vk::BufferUsageFlags::UNIFORM_BUFFER)?;
        let id = self.entries.insert(GpuMaterial {
            name: Context::create_label(name),
            material,
            slots: vec![],
            clock: Clock::default(),
            object_effect_bits: 0,
            uniform_buffer,
            prepared: None,
            revision: 0,
            is_dirty: false,
            are_slots_dirty: false,
            packed_texture: None,
            culling_margin: 0.0,
            use_count: 0,
        });
        self.mark_dirty(id);
        for &(slot, texture) in slots {
            self.set_texture(textures, id, slot, Some(texture))?;
        }
        Ok(id)
    }

    /// `current_time` is that of the last prepared frame, at which a change of speed keeps the phase.
    pub fn set_parameters(
        &mut self,
        id: MaterialId,
        material: Material,
        current_time: Option<f64>,
    ) -> Result<()> {
        material.validate()?;
        if self.get(id)?.material == material {
            return Ok(());
        }
        let entry = self.mark_dirty(id);
        if let Some(time) = current_time
            && entry.prepared.is_some()
        {
            entry.clock.rebase(entry.material.kind.definition(), material.kind.definition(), time);
            entry.clock.rebase_scroll(
                entry.material.surface.effects.scroll,
                material.surface.effects.scroll,
                time,
            );
        }
        entry.material = material;
        Ok(())
    }

    /// Switches on the bits of `EFFECTS` that one of the material's objects needs.
    pub fn enable_object_effects(&mut self, id: MaterialId, bits: u32) {
        if bits & !self.entries[id].object_effect_bits != 0 {
            self.mark_dirty(id).object_effect_bits |= bits;
        }
    }

    pub fn set_texture(
        &mut self,
        textures: &mut Textures,
        id: MaterialId,
        slot: Slot,
        texture: Option<TextureId>,
    ) -> Result<()> {
        let entry = self.get(id)?;
        if let Some(texture) = texture {
            validate_slot(textures, &entry.material, slot, texture)?;
        }
        let old_texture = entry.find_texture(slot);
        if old_texture == texture {
            return Ok(());
        }
        textures.transfer_use(old_texture, texture);
        let entry = self.mark_dirty(id);
        entry.are_slots_dirty = true;
        entry.slots.retain(|(filled_slot, _)| *filled_slot != slot);
        entry.slots.extend(texture.map(|texture| (slot, texture)));
        Ok(())
    }

    pub fn remove(
        &mut self,
        device: &mut RenderDevice,
        textures: &mut Textures,
        id: MaterialId,
    ) -> Result<()> {
        let entry = self.get(id)?;
        if entry.use_count > 0 {
            return Err(Error::InUse("material"));
        }
        for texture in entry.list_textures().chain(entry.packed_texture) {
            textures.transfer_use(Some(texture), None);
        }
        device.deletion_queue.push(self.entries.remove(id));
        Ok(())
    }
}
