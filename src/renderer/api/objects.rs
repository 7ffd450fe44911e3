//! The renderer's methods that add and move objects.

use glam::Mat4;

use crate::error::Result;
use crate::material::ObjectEffects;
use crate::renderer::Renderer;
use crate::renderer::ids::{MaterialId, MeshId, ObjectId};

/// # Objects
impl Renderer {
    /// Adds a visible object. `transform` takes the mesh into the world, and must be affine.
    pub fn add_object(&mut self, mesh: MeshId, material: MaterialId, transform: Mat4) -> Result<ObjectId> {
        self.state.resources.add_object(&self.state.device.context.limits, mesh, material, transform)
    }

    /// Moves an object.
    pub fn set_transform(&mut self, object: ObjectId, transform: Mat4) -> Result<()> {
        self.state.resources.set_transform(object, transform)
    }

    /// After a teleport: in the next frame the object's transform adds nothing to motion vectors.
    pub fn reset_object_motion(&mut self, object: ObjectId) -> Result<()> {
        self.state.resources.objects.reset_motion(object)
    }

    /// An object's effect controls.
    pub fn object_effects(&self, object: ObjectId) -> Result<ObjectEffects> {
        self.state.resources.objects.get_effects(object)
    }

    /// Sets an object's tint, opacity, dissolve and phase, which does not split its instanced draw. The first
    /// use of each among a material's objects changes that material's pipelines.
    pub fn set_object_effects(&mut self, object: ObjectId, effects: ObjectEffects) -> Result<()> {
        self.state.resources.set_object_effects(object, effects, self.state.device.color_space)
    }

    /// Shows or hides an object.
    pub fn set_visible(&mut self, object: ObjectId, visible: bool) -> Result<()> {
        self.state.resources.set_visible(object, visible)
    }

    /// Removes an object. Its mesh and material stay.
    pub fn remove_object(&mut self, object: ObjectId) -> Result<()> {
        self.state.resources.remove_object(object)
    }
}
