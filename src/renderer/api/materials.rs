//! The renderer's methods that add and edit materials.

use crate::error::Result;
use crate::material::{Material, Phases, Slot};
use crate::renderer::Renderer;
use crate::renderer::ids::{MaterialId, TextureId};
use crate::renderer::shader_inputs::ShaderInputs;

/// # Materials
impl Renderer {
    /// Adds a material with its textures. The name labels its draws in debuggers.
    pub fn add_material(
        &mut self,
        name: &str,
        material: impl Into<Material>,
        textures: &[(Slot, TextureId)],
    ) -> Result<MaterialId> {
        let resources = &mut self.state.resources;
        resources.materials.add(&self.state.device, &mut resources.textures, name, material.into(), textures)
    }

    /// A material's present parameters.
    pub fn material(&self, material: MaterialId) -> Result<Material> {
        Ok(self.state.resources.materials.get(material)?.material)
    }

    /// Changes a material's parameters, or its kind. A new speed carries on from the phase of the
    /// last prepared frame, so the animation does not jump.
    pub fn set_material(&mut self, id: MaterialId, material: impl Into<Material>) -> Result<()> {
        let current_time = self.state.prepared_frame.map(|frame| frame.time);
        self.state.resources.materials.set_parameters(id, material.into(), current_time)
    }

    /// Puts a texture in a material's slot, or empties the slot.
    pub fn set_texture(
        &mut self,
        material: MaterialId,
        slot: Slot,
        texture: Option<TextureId>,
    ) -> Result<()> {
        let resources = &mut self.state.resources;
        resources.materials.set_texture(&mut resources.textures, material, slot, texture)
    }

    /// The wrapped phases that a material shows at a time, after any changes of its speed.
    pub fn phases(&self, material: MaterialId, time: f64) -> Result<Phases> {
        Ok(self.state.resources.materials.get(material)?.get_phases(time))
    }

    /// A material's parameters and textures, for the host's own descriptor sets. They are those of
    /// the last [`prepare`](Self::prepare), so ask again after one that follows a change.
    pub fn shader_inputs(&self, material: MaterialId) -> Result<ShaderInputs> {
        self.state.get_shader_inputs(material)
    }

    /// Removes a material that no object uses. Its textures stay.
    pub fn remove_material(&mut self, material: MaterialId) -> Result<()> {
        self.state.remove_material(material)
    }
}
