//! The `terrain` kind.

use glam::{Vec3, Vec4, vec4};

use crate::material::definition::{
    KindDeclaration, KindDefinition, ShadingContext, TextureSource, VertexAttributes, combine_options,
};
use crate::material::slot::{Slot, declare_slots};
use crate::parameter::parameters;
use crate::shader_block::shader_block;
use crate::shader_constants::materials::terrain::{
    TERRAIN_HAS_GROUND_DETAIL, TERRAIN_HAS_LANDFORM, TERRAIN_HAS_ROCK_DETAIL, TERRAIN_HAS_SHAPE,
};

parameters! {
    /// Lit ground: grass, soil and rock by slope, and gravel and wet banks along water. It needs no uvs.
    pub struct Terrain {
        /// The colour of lush grass and of moss.
        grass_color: Vec4 = vec4(0.23, 0.32, 0.15, 1.0), group "Color";
        /// The colour of grass on crests and far from water.
        dry_grass_color: Vec4 = vec4(0.48, 0.47, 0.27, 1.0), group "Color";
        /// The colour of the slopes between grass and rock.
        soil_color: Vec4 = vec4(0.36, 0.3, 0.22, 1.0), group "Color";
        /// The colour of the bed and the beaches.
        gravel_color: Vec4 = vec4(0.48, 0.44, 0.37, 1.0), group "Color";
        /// The colour of cliffs and boulders.
        rock_color: Vec4 = vec4(0.42, 0.41, 0.385, 1.0), group "Color";
        /// The rise over run from which ground is bare rock. At 0 all of it is.
        rock_slope: f32 = 0.9, usually 0.0..=2.0, group "Color";
        /// How much of the upper side of rock is overgrown.
        moss: f32 = 0.38, usually 0.0..=1.0, group "Color";
        /// How dark and glossy the ground is beside water.
        wetness: f32 = 0.8, usually 0.0..=1.0, group "Lighting";
        /// Multiplies the slopes of the detail textures.
        bump: f32 = 1.0, usually 0.0..=2.0, group "Lighting";
        /// The side of one repeat of `ground_detail`.
        detail_size: f32 = 2.0, usually 0.5..=20.0, unit "m", group "Texture mapping";
    }
}

declare_slots! {
    /// A terrain's outline, normals and height above water, from its preview.
    Shape { name: "shape", is_color: false, sort_key: 20 }
    /// A terrain's boulders, hollows, sky visibility and distance from water, from its preview.
    Landform { name: "landform", is_color: false, sort_key: 21 }
    /// The slope of gravel in red and green, its tone in blue, and the tone of grass in alpha.
    GroundDetail { name: "ground_detail", is_color: false, sort_key: 22 }
    /// The slope of rock in red and green, its tone in blue, and noise in alpha.
    RockDetail { name: "rock_detail", is_color: false, sort_key: 23 }
}

pub const DECLARATION: KindDeclaration = KindDeclaration {
    slots: &[Slot::Shape, Slot::Landform, Slot::GroundDetail, Slot::RockDetail],
    textures: &[
        TextureSource::Slot(Slot::Shape),
        TextureSource::Slot(Slot::Landform),
        TextureSource::Slot(Slot::GroundDetail),
        TextureSource::Slot(Slot::RockDetail),
    ],
    attributes: VertexAttributes { normal: true, ..VertexAttributes::NONE },
    is_lit: true,
    ..KindDeclaration::DEFAULT
};

shader_block! {
    /// `Terrain` in shaders/materials/terrain.glsl.
    pub struct TerrainUniforms {
        grass_color: Vec3,
        rock_slope: f32,
        dry_grass_color: Vec3,
        inverse_detail_size: f32,
        soil_color: Vec3,
        moss: f32,
        gravel_color: Vec3,
        wetness: f32,
        rock_color: Vec3,
        bump: f32,
    }
}

impl KindDefinition for Terrain {
    type Uniforms = TerrainUniforms;

    fn create_uniforms(&self, context: ShadingContext) -> TerrainUniforms {
        let decode_color = |color| context.color_space.decode(color).truncate();
        TerrainUniforms {
            grass_color: decode_color(self.grass_color),
            rock_slope: self.rock_slope,
            dry_grass_color: decode_color(self.dry_grass_color),
            inverse_detail_size: 1.0 / self.detail_size.max(1e-6),
            soil_color: decode_color(self.soil_color),
            moss: self.moss.max(0.0),
            gravel_color: decode_color(self.gravel_color),
            wetness: self.wetness.clamp(0.0, 1.0),
            rock_color: decode_color(self.rock_color),
            bump: self.bump,
        }
    }

    fn select_variant(&self, context: ShadingContext) -> u32 {
        let has_texture = |slot| (context.find_texture)(slot).is_some();
        combine_options(&[
            (TERRAIN_HAS_SHAPE, has_texture(Slot::Shape)),
            (TERRAIN_HAS_LANDFORM, has_texture(Slot::Landform)),
            (TERRAIN_HAS_GROUND_DETAIL, has_texture(Slot::GroundDetail)),
            (TERRAIN_HAS_ROCK_DETAIL, has_texture(Slot::RockDetail)),
        ])
    }
}
