//! The `texture` kind.

use crate::material::definition::{KindDeclaration, KindDefinition, ShadingContext, TextureSource};
use crate::material::slot::Slot;
use crate::parameter::parameters;

parameters! {
    /// The main texture as it is: for banks and backdrops.
    pub struct Texture {}
}

pub const DECLARATION: KindDeclaration = KindDeclaration {
    slots: &[Slot::Main],
    textures: &[TextureSource::UnwarpedSlot(Slot::Main)],
    ..KindDeclaration::DEFAULT
};

impl KindDefinition for Texture {
    type Uniforms = ();

    fn create_uniforms(&self, _context: ShadingContext) {}
}
