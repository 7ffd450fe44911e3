//! Translates the effect controls of materials and objects into the constants and uniforms of
//! shaders/flowmat/effects.glsl.

use glam::{DVec2, Vec2, Vec4};

use super::definition::{ShadingContext, VertexAttributes, combine_options};
use super::effects::{Effects, ObjectEffects, SlotUv, UvSource, VertexColor};
use super::instance::Material;
use super::slot::Slot;
use crate::image::ColorSpace;
use crate::shader_block::shader_block;
use crate::shader_constants::flowmat::effects as glsl;

/// The effects that scale the colour by a factor that does not depend on uv or time.
const SCALING_EFFECTS: u32 = glsl::FLOWMAT_EFFECT_TINT
    | glsl::FLOWMAT_EFFECT_VERTEX_TINT
    | glsl::FLOWMAT_EFFECT_OBJECT_TINT
    | glsl::FLOWMAT_EFFECT_SOFT_EDGE;
const OBJECT_EFFECTS: u32 = glsl::FLOWMAT_EFFECT_OBJECT_TINT
    | glsl::FLOWMAT_EFFECT_OBJECT_DISSOLVE
    | glsl::FLOWMAT_EFFECT_OBJECT_PHASE;
const VERTEX_EFFECTS: u32 = glsl::FLOWMAT_EFFECT_VERTEX_TINT | glsl::FLOWMAT_EFFECT_VERTEX_FLOW;

shader_block! {
    /// `FlowmatMaterialEffects` in GLSL.
    pub struct EffectUniforms {
        tint: Vec4,
        dissolve_color: Vec4,
        pixel_grid: Vec2,
        clocks_per_phase: Vec2,
        scroll_per_phase: Vec2,
        dissolve: f32,
        dissolve_edge: f32,
        inverse_soft_edge: f32,
        _padding: [f32; 2],
        _last_padding: f32,
    }
}

shader_block! {
    /// `FlowmatObjectEffects` in GLSL.
    pub struct ObjectEffectRecord {
        tint: Vec4,
        dissolve: f32,
        phase: f32,
        _padding: Vec2,
    }
}

/// The specialization constants `EFFECTS` and `UV_SOURCES`. The default has no effect.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct EffectVariant {
    pub bits: u32,
    pub uv_sources: u32,
}

fn combine_tint(color_space: ColorSpace, tint: Vec4, opacity: f32) -> Vec4 {
    color_space.decode(tint) * Vec4::ONE.with_w(opacity)
}

fn encode_uv_source(source: SlotUv) -> u32 {
    match source {
        SlotUv::Material => glsl::FLOWMAT_UV_SOURCE_DEFAULT,
        SlotUv::First => glsl::FLOWMAT_UV_SOURCE_FIRST,
        SlotUv::Second => glsl::FLOWMAT_UV_SOURCE_SECOND,
        SlotUv::World => glsl::FLOWMAT_UV_SOURCE_WORLD,
        SlotUv::Box => glsl::FLOWMAT_UV_SOURCE_BOX,
    }
}

/// Lists each field of `UV_SOURCES` with its value.
fn list_uv_fields(effects: &Effects) -> [(u32, SlotUv); 6] {
    let is_default = effects.uv_source == UvSource::First;
    [
        (
            glsl::FLOWMAT_UV_FIELD_MATERIAL,
            if is_default { SlotUv::Material } else { effects.uv_source.into() },
        ),
        (glsl::FLOWMAT_UV_FIELD_MAIN, effects.main_uv),
        (glsl::FLOWMAT_UV_FIELD_FLOW, effects.flow_uv),
        (glsl::FLOWMAT_UV_FIELD_NOISE, effects.noise_uv),
        (glsl::FLOWMAT_UV_FIELD_MASK, effects.mask_uv),
        (glsl::FLOWMAT_UV_FIELD_DISSOLVE, effects.dissolve_uv),
    ]
}

/// Whether every slot is read at the mesh's first uv under the material's tiling and offset.
pub fn has_default_uvs(effects: &Effects) -> bool {
    list_uv_fields(effects).iter().all(|&(_, source)| source == SlotUv::Material)
}

/// The optional vertex attributes that a material's kind or its effects read.
pub fn select_attributes(material: &Material, variant: EffectVariant) -> VertexAttributes {
    let declared = material.kind.declaration().attributes;
    let uv_fields = list_uv_fields(&material.surface.effects);
    VertexAttributes {
        normal: declared.normal,
        color: declared.color || variant.bits & VERTEX_EFFECTS != 0,
        second_uv: declared.second_uv || uv_fields.iter().any(|&(_, source)| source == SlotUv::Second),
    }
}

/// Returns the bits of `EFFECTS` that a material needs in order to draw an object with `effects`.
pub fn select_object_effect_bits(effects: &ObjectEffects) -> u32 {
    combine_options(&[
        (glsl::FLOWMAT_EFFECT_OBJECT_TINT, effects.tint != Vec4::ONE || effects.opacity != 1.0),
        (glsl::FLOWMAT_EFFECT_OBJECT_DISSOLVE, effects.dissolve != 0.0),
        (glsl::FLOWMAT_EFFECT_OBJECT_PHASE, effects.phase != 0.0),
    ])
}

impl EffectVariant {
    pub fn new(material: &Material, context: ShadingContext, object_effect_bits: u32) -> Self {
        let effects = material.get_effects();
        let has_texture = |slot| (context.find_texture)(slot).is_some();
        let bits = combine_options(&[
            (glsl::FLOWMAT_EFFECT_TINT, effects.tint != Vec4::ONE || effects.opacity != 1.0),
            (glsl::FLOWMAT_EFFECT_MASK, has_texture(Slot::Mask)),
            (glsl::FLOWMAT_EFFECT_SCROLL, effects.scroll != DVec2::ZERO),
            (glsl::FLOWMAT_EFFECT_VERTEX_TINT, effects.vertex_color == VertexColor::Tint),
            (glsl::FLOWMAT_EFFECT_VERTEX_FLOW, effects.vertex_color == VertexColor::Flow),
            (glsl::FLOWMAT_EFFECT_DISSOLVE, effects.dissolve > 0.0),
            (glsl::FLOWMAT_EFFECT_DISSOLVE_NOISE, has_texture(Slot::DissolveNoise)),
            (glsl::FLOWMAT_EFFECT_SOFT_EDGE, material.has_soft_edge()),
            (glsl::FLOWMAT_EFFECT_PIXEL_GRID, effects.pixel_grid.max_element() > 0.0),
        ]);
        let mut uv_sources = 0;
        for (field, source) in list_uv_fields(&effects) {
            uv_sources |= encode_uv_source(source) << (field * glsl::FLOWMAT_UV_FIELD_WIDTH);
        }
        Self { bits: bits | object_effect_bits, uv_sources }
    }

    /// Adds the scroll, for a material that has stopped scrolling at an offset.
    pub fn with_scroll(self) -> Self {
        Self { bits: self.bits | glsl::FLOWMAT_EFFECT_SCROLL, ..self }
    }

    /// Without the effects that need a mesh, an object or a scene.
    pub fn restrict_to_fill(self) -> Self {
        Self { bits: self.bits & !(OBJECT_EFFECTS | VERTEX_EFFECTS | glsl::FLOWMAT_EFFECT_SOFT_EDGE), ..self }
    }

    /// Whether applying it to a tile of the plain kind gives the same image as applying it to the kind.
    pub fn is_tileable(self) -> bool {
        self.bits & !SCALING_EFFECTS == 0 && self.uv_sources == 0
    }
}

impl EffectUniforms {
    pub fn new(material: &Material, color_space: ColorSpace) -> Self {
        let effects = material.get_effects();
        let max_scroll = effects.scroll.abs().max_element();
        Self {
            tint: combine_tint(color_space, effects.tint, effects.opacity),
            dissolve_color: color_space.decode(effects.dissolve_color),
            pixel_grid: effects.pixel_grid,
            clocks_per_phase: Vec2::from(material.kind.definition().get_clocks_per_phase()),
            scroll_per_phase: if max_scroll > 0.0 {
                (effects.scroll / max_scroll).as_vec2()
            } else {
                Vec2::ZERO
            },
            dissolve: effects.dissolve,
            dissolve_edge: effects.dissolve_edge,
            inverse_soft_edge: effects.soft_edge.max(1e-9).recip(),
            ..Self::default()
        }
    }
}

impl ObjectEffectRecord {
    pub const NEUTRAL: Self = Self { tint: Vec4::ONE, dissolve: 0.0, phase: 0.0, _padding: Vec2::ZERO };

    pub fn new(effects: &ObjectEffects, color_space: ColorSpace) -> Self {
        Self {
            tint: combine_tint(color_space, effects.tint, effects.opacity),
            dissolve: effects.dissolve,
            phase: effects.phase,
            ..Self::NEUTRAL
        }
    }
}
