//! The `lit` kind.

use glam::{Vec2, Vec4};

use crate::material::definition::{
    KindDeclaration, KindDefinition, ShadingContext, TextureSource, VertexAttributes,
};
use crate::material::slot::Slot;
use crate::parameter::parameters;
use crate::shader_block::shader_block;
use crate::shader_constants::materials::lit::LIT_TRANSLUCENT;

parameters! {
    /// A surface under the view's light: for the land and the props around water.
    pub struct Lit {
        /// Multiplies the main texture and the mesh's vertex colours.
        color: Vec4 = Vec4::ONE, group "Color";
        /// From 0 for a polished surface to 1 for a matte one.
        roughness: f32 = 0.9, usually 0.0..=1.0, group "Lighting";
        /// How much light passes through a thin surface, such as a leaf. Above 0 there is no highlight.
        translucency: f32 = 0.0, usually 0.0..=1.0, group "Lighting";
    }
}

pub const DECLARATION: KindDeclaration = KindDeclaration {
    slots: &[Slot::Main],
    textures: &[TextureSource::Slot(Slot::Main)],
    attributes: VertexAttributes { normal: true, color: true, ..VertexAttributes::NONE },
    is_lit: true,
    ..KindDeclaration::DEFAULT
};

shader_block! {
    /// `Lit` in shaders/materials/lit.glsl.
    pub struct LitUniforms {
        color: Vec4,
        roughness: f32,
        translucency: f32,
        _padding: Vec2,
    }
}

impl KindDefinition for Lit {
    type Uniforms = LitUniforms;

    fn create_uniforms(&self, context: ShadingContext) -> LitUniforms {
        LitUniforms {
            color: context.color_space.decode(self.color),
            roughness: self.roughness.clamp(0.15, 1.0).powi(2),
            translucency: self.translucency.clamp(0.0, 1.0),
            _padding: Vec2::ZERO,
        }
    }

    fn select_variant(&self, _context: ShadingContext) -> u32 {
        if self.translucency > 0.0 { LIT_TRANSLUCENT } else { 0 }
    }
}
